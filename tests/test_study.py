"""compare: its scores, its verdict and its outputs."""

import base64
import io
import json
import pickle
import re
import tracemalloc
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from test_pickles import private_paths

import simext
from simext.study._cells import Labelled
from simext.study._validation import paired_scores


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
    assert not rows["manhattan"]["tied"] and "better than manhattan" in study.verdict
    for row in study.ranking:
        assert row["tied"] == (row["interval"][0] <= 0 <= row["interval"][1])
        assert row["difference"] == pytest.approx(row["accuracy"] - study.ranking[0]["accuracy"])
    assert study.confusions[0].counts.trace() / 200 == pytest.approx(study.ranking[0]["accuracy"])


def test_equally_good_classifiers_are_seldom_told_apart():
    from simulate_verdict import pool, verdicts

    drawn = pool(200, "balanced", "unrelated", 40)
    assert verdicts(*drawn, 100).all(axis=1).sum() >= 92
    assert verdicts(*drawn, 20, gap=0.3)[:, 0].sum() <= 1


def noise(n, seed=0):
    words = np.random.default_rng(seed).integers(0, 300, (n, 25))
    return [" ".join(f"w{word}" for word in text[: 5 + i % 20]) for i, text in enumerate(words)]


def test_copies_stay_in_one_fold():
    texts, labels = noise(300), np.random.default_rng(1).integers(0, 2, 300).tolist()
    copies = [f" {text.upper()}!" for text in texts]
    study = simext.compare(texts + copies, labels * 2, measures="cosine", reference=False)
    assert study.ranking[0]["accuracy"] == pytest.approx(0.5, abs=0.08)
    assert study.corpora[0]["copies"] == 300 and "300 texts are copies" in str(study)


def test_copies_sway_neither_k_nor_the_test(sample):
    options = {"measures": ["cosine", "overlap"], "reference": False}
    once = simext.compare(sample, **options).ranking
    thrice = simext.compare(sample.texts * 3, sample.labels * 3, **options).ranking
    assert thrice[0]["k"] >= 10
    assert np.ptp(thrice[1]["interval"]) > 0.8 * np.ptp(once[1]["interval"])


def test_memory_does_not_grow_with_the_square_of_the_classes():
    texts = [f"word{i // 2} other{i}" for i in range(8000)]
    simext.compare(texts[:8], np.arange(8) // 2, measures="cosine")  # the imports are not counted
    tracemalloc.start()
    study = simext.compare(texts, np.arange(8000) // 2, measures="cosine")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert study.ranking[0]["accuracy"] == 1 and peak < 4000**2 * 8 / 4


def test_measures_that_rank_alike_are_searched_once():
    texts, labels, calls = noise(1000), np.arange(1000) % 3, []

    def twice_dice(sums):
        calls.append(1)
        return 4 * sums.shared / (sums.x_terms + sums.y_terms)

    mine = simext.define_measure("mine", twice_dice, symmetric=True)
    alone = simext.compare(texts, labels, measures=mine, reference=False, n_jobs=1)
    n_calls = len(calls)
    both = simext.compare(texts, labels, measures=["dice", mine], reference=False, n_jobs=1)
    assert both.ranking[0]["alike"] == ["mine"] and len(calls) < 1.6 * n_calls
    assert [row["accuracy"] for row in both.scores if row["measure"] == "mine"] == [
        row["accuracy"] for row in alone.scores
    ]


def test_baseline(sample):
    study = simext.compare(sample, measures=["jaccard", "manhattan", "stb"], baseline="dice")
    rows = {row["name"]: row for row in study.ranking}
    for name in ("manhattan", "stb"):
        difference = rows[name]["accuracy"] - rows["dice"]["accuracy"]
        low, high = rows[name]["baseline_interval"]
        assert low < difference < high and rows[name]["baseline_difference"] == pytest.approx(
            difference
        )
    assert rows["manhattan"]["baseline_p"] < 0.05 < rows["stb"]["baseline_p"]
    for words in (
        "manhattan is worse than dice",
        "stb cannot be told from dice",
        "jaccard ranks as",
    ):
        assert words in study.verdict


def test_each_candidate_is_its_pipeline_and_the_verdict_builds_the_winner(sample):
    study = simext.compare(
        sample,
        measures="cosine",
        classifiers=["knn", "centroid", "kernel"],
        stop_words=["english", None],
        ngram_range=[(1, 1), (1, 2)],
        normalize_words="stem",
        k=7,
        folds=3,
        metric="f1",
    )
    folds = StratifiedKFold(3, shuffle=True, random_state=0)

    def score(model):
        predicted = cross_val_predict(model, sample.texts, sample.labels, cv=folds)
        return f1_score(sample.labels, predicted, average="macro")

    models = {
        "knn": simext.KNeighborsClassifier(7),
        "centroid": simext.CentroidClassifier(),
        "kernel": simext.KernelClassifier(),
    }
    assert len(study.ranking) == 4 * len(models)
    for row in study.ranking:
        terms = simext.TextVectorizer(
            stop_words=None if "stop_words=none" in row["terms"] else "english",
            ngram_range=(1, 2 if "ngram_range=1-2" in row["terms"] else 1),
            normalize_words="stem",
        )
        assert row["f1"] == pytest.approx(score(make_pipeline(terms, models[row["classifier"]])))
    assert study.reference[0]["f1"] == pytest.approx(score(simext.TextClassifier()))
    exec(re.search("(?m)^import .*", study.verdict)[0], names := {})
    assert score(names["model"]) == pytest.approx(study.ranking[0]["f1"])
    again = eval(study.call, {"simext": simext, "corpus": sample})
    assert again.verdict == study.verdict and study.settings["version"] == simext.__version__


def test_a_measure_that_is_no_kernel(sample):
    options = {"classifiers": "kernel", "folds": 2, "reference": False}
    study = simext.compare(sample, measures=["kl", "tanimoto"], **options)
    assert [row["name"] for row in study.ranking] == ["tanimoto"] and "kl" in study.notes[0]
    assert not study.reference and "TextClassifier" not in str(study)
    with pytest.raises(ValueError, match="cannot serve as a kernel"):
        simext.compare(sample, measures="kl", **options)


def test_a_list_of_stop_words_is_one_setting(sample):
    options = {"stop_words": ["the", "a"], "ngram_range": [1, 2], "reference": False}
    assert len(simext.compare(sample, measures="cosine", folds=2, **options).ranking) == 1


def test_other_metrics_have_the_spread_of_a_bootstrap():
    random = np.random.default_rng(0)
    truth = random.choice(3, 3000, p=[0.8, 0.15, 0.05])
    guess = np.where(random.random(3000) < 0.8, truth, 0)
    values = paired_scores(Labelled("", [], list("abc"), truth), np.arange(3000), guess, "f1")
    again = [simext.metrics.f1(truth[i], guess[i]) for i in random.integers(0, 3000, (300, 3000))]
    assert values.mean() == pytest.approx(f1_score(truth, guess, average="macro"))
    assert values.std() / len(values) ** 0.5 == pytest.approx(np.std(again), rel=0.2)


def test_across_corpora_and_pickles(sample):
    corpora = {
        name: simext.Corpus(sample.texts[i::2], sample.labels[i::2], sample.ids[i::2])
        for i, name in enumerate("abcd")
    }
    study = simext.compare(corpora, measures=["cosine", "stb", "manhattan"], folds=3)
    scores = pd.DataFrame(study.ranking).pivot(index="corpus", columns="name", values="accuracy")
    assert study.across["mean_ranks"] == scores.rank(axis=1, ascending=False).mean().to_dict()
    assert study.across["critical_difference"] == pytest.approx(2.343 * 0.5**0.5, abs=1e-3)
    copy = pickle.loads(pickle.dumps(study))
    assert str(copy) == str(study) and not private_paths(study)
    copy.write_report(page := io.StringIO())
    assert "Nemenyi" in page.getvalue() and "the mean over 3 folds" in page.getvalue()


def test_the_chart_against_k_holds_the_other_settings(sample):
    from simext.study._figures import Figures

    study = simext.compare(sample, measures="cosine", features=[20, "all"], k=[1, 9], folds=2)
    (_, _), (against_k, _), *_ = Figures(study).details()
    scores = pd.DataFrame(study.scores).query("features == 'all'").groupby("k").accuracy.mean()
    assert_allclose(against_k.axes[0].lines[0].get_ydata(), scores)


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
        sample.labels,
        simext.KMeans(5, init="k-means++", n_init=1, random_state=1).fit_predict(rows),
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
        {"baking": "<script>$\\x$", "hiking": "猫", "cycling": "a\x01\ud800"}.get(label, label)
        for label in sample.labels
    ]
    study = simext.compare(
        {"=1+<script>": simext.Corpus(sample.texts, labels, sample.ids)}, **options
    )
    files = {kind: io.StringIO() for kind in ("csv", "json", "report")}
    for kind, file in files.items():
        getattr(study, f"write_{kind}")(file)
    table, page = pd.read_csv(io.StringIO(files["csv"].getvalue())), files["report"].getvalue()
    assert len(table) == len(json.loads(files["json"].getvalue())["scores"]) == n_rows
    assert set(table.corpus) == {"'=1+<script>"} and "\x01" not in page
    for image in re.findall('base64,([^"]*)', page):
        assert ElementTree.fromstring(base64.b64decode(image)).tag.endswith("svg")
    assert (
        "<script" not in page + study._repr_html_() and "<img" in page and 'src="http' not in page
    )


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (None, {}, "no labels"),
        (list("aab"), {}, "4 texts but 3 labels"),
        (["a", None, "b", "b"], {}, "document 1"),
        (["a", np.nan, "b", "b"], {}, "document 1"),
        ([0.5, 0.5, 1.5, 1.5], {}, "continuous"),
        (list("aabb"), {"baseline": "cosine [bm25]"}, "baseline must be"),
        (list("aabb"), {"baseline": "dot", "protocol": "stb"}, "does not take baseline"),
        (list("aabb"), {"classifiers": "svm"}, "classifiers must be"),
        (list("aabb"), {"tokens": []}, "nothing to try"),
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
        simext.compare(["some words", "more words", "red fox", "red hen"], labels, **options)
