"""compare: its scores, its verdict and its outputs."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

import simext
from simext.study._verdict import sentence


@pytest.mark.parametrize(
    ("weighting", "features"), [("sublinear", "all"), ("entropy", "all"), ("bm25", 300)]
)
def test_scores_are_those_of_a_pipeline(sample, weighting, features):
    texts = [f"{text} filler" for text in sample.texts]  # so that no row is left empty
    study = simext.compare(
        texts,
        sample.labels,
        measures="smtp",
        weightings=weighting,
        features=features,
        k=[1, 9],
        folds=4,
    )
    for k, rows in pd.DataFrame(study.scores).groupby("k"):
        model = make_pipeline(
            simext.TextVectorizer(weighting, max_features=None if features == "all" else features),
            simext.KNeighborsClassifier(k, "smtp"),
        )
        assert_allclose(
            rows.accuracy,
            cross_val_score(
                model, texts, sample.labels, cv=StratifiedKFold(4, shuffle=True, random_state=0)
            ),
        )


def test_k_is_chosen_inside_the_training_part(sample):
    texts, labels = np.array(sample.texts), np.array(sample.labels)
    study = simext.compare(texts, labels, measures="euclidean", k=[1, 4, 12], folds=2)
    for fold, (train, _) in enumerate(
        StratifiedKFold(2, shuffle=True, random_state=0).split(texts, labels)
    ):
        search = GridSearchCV(
            simext.KNeighborsClassifier(measure="euclidean"),
            {"n_neighbors": [1, 4, 12]},
            cv=LeaveOneOut(),
        )
        best = search.fit(
            simext.TextVectorizer().fit_transform(texts[train]), labels[train]
        ).best_params_["n_neighbors"]
        assert [row["k"] for row in study.scores if row["chosen"] and row["fold"] == fold] == [best]


def test_default_study(sample):
    study = simext.compare(sample.texts, sample.labels)
    rows = {row["measure"]: row for row in study.ranking}
    assert {"dice", "tversky", "cover", "blab"} <= set(rows["jaccard"]["alike"]) and "stb" in rows
    assert all(
        measure.name in str(study)
        for measure in simext.measures()
        if measure.name != "shared_surprisal"
    )
    assert (
        f"{study.ranking[0]['measure']} leads" in study.verdict
        and rows["manhattan"]["p"] is not None
    )
    assert study.confusions[0].counts.trace() / 200 == pytest.approx(study.ranking[0]["accuracy"])


def test_sentences():
    assert sentence("c", "f1", 0.5, {"a": None, "b": 0.2, "d": 0.01}, 0.05) == (
        "On c, a leads with f1 0.500, but cannot be told from b at the 0.05 level. It is better "
        "than the remaining one."
    )
    assert "better than every other" in sentence("c", "f1", 0.5, {"a": None, "b": 0.01}, 0.05)


def test_equally_good_classifiers_are_seldom_told_apart():
    from simulate_verdict import false_verdicts

    assert false_verdicts(trials=60) <= 6


def test_a_class_of_one_and_a_text_with_no_terms(sample):
    study = simext.compare(
        [*sample.texts, "the", "lone text"],
        [*sample.labels, "baking", "rare"],
        measures="euclidean",
        k=1,
    )
    assert "'rare'" in study.notes[0] and study.ranking[0]["accuracy"] > 0.5


def test_several_corpora_and_clustering(sample):
    half = simext.Corpus(sample.texts[::2], sample.labels[::2], sample.ids[::2])
    study = simext.compare(
        {"all": sample, "half": half},
        task="cluster",
        measures=["cosine", "stb", "jaccard"],
        folds=3,
    )
    rows = simext.TextVectorizer().fit_transform(sample.texts)
    assert study.scores[1]["nmi"] == simext.metrics.nmi(
        sample.labels, simext.KMeans(5, n_init=1, random_state=1).fit_predict(rows)
    )
    assert len(study.scores) == 18 and "Friedman" in study.verdict


@pytest.mark.parametrize(
    ("options", "n_rows"),
    [
        ({"protocol": "blab"}, 8 * 8 * 60),
        ({"protocol": "stb", "task": "cluster", "folds": 2}, 8 * 2 * 2 * 2),
        ({"protocol": "synonym", "measures": "cover"}, 8),
        ({"measures": ["cosine", "kl"], "features": [50, "all"], "k": [1, 5], "folds": 2}, 16),
    ],
)
def test_outputs_keep_text_as_text(sample, options, n_rows):
    labels = [
        {"baking": "<script>$\\x$", "hiking": "猫"}.get(label, label) for label in sample.labels
    ]
    study = simext.compare(
        {"=1+<script>": simext.Corpus(sample.texts, labels, sample.ids)}, **options
    )
    files = {kind: io.StringIO() for kind in ("csv", "json", "report")}
    for kind, file in files.items():
        getattr(study, f"write_{kind}")(file)
    table, page = pd.read_csv(io.StringIO(files["csv"].getvalue())), files["report"].getvalue()
    assert len(table) == len(json.loads(files["json"].getvalue())["scores"]) == n_rows
    assert set(table.corpus) == {"'=1+<script>"}
    assert (
        "<script" not in page + study._repr_html_() and "<img" in page and 'src="http' not in page
    )


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (None, {}, "no labels"),
        (list("aab"), {}, "4 texts but 3 labels"),
        (["a", None, "b", "b"], {}, "document 1"),
        (list("aaaa"), {}, "at least 2 classes"),
        (list("abcd"), {}, "only one document"),
        (list("aaab"), {"protocol": "blab"}, "class 'b' has one document"),
        (list("aabb"), {"protocol": "blab", "weightings": "bm25"}, "does not take weightings"),
        (list("aabb"), {"task": "cluster", "weightings": "entropy"}, "reads the labels"),
        (list("aabb"), {"metric": "auc"}, "metric must be"),
        (list("aabb"), {"mesures": "dot"}, "mesures"),
    ],
)
def test_mistakes_are_named(labels, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        simext.compare(["some words"] * 4, labels, **options)
