"""simext classify."""

import json

import numpy as np
import pytest
from conftest import SAMPLE, rows
from sklearn.metrics import precision_recall_fscore_support
from sklearn.pipeline import make_pipeline

import simext

TRAIN = "id,text,label\nf,red fox,wild\nh,red hen,wild\ns,blue sea,wet\n"


def test_the_default_is_text_classifier(run, sample):
    model = simext.TextClassifier().fit(sample.texts, sample.labels)
    texts = ["the chain fell off", "a dense loaf", "zyzzyva"]
    status, out, err = run("classify", SAMPLE, "n.txt", n_txt="\n".join(texts))
    assert status == 0 and [row[1] for row in rows(out)] == model.predict(texts).tolist()
    assert [float(row[2]) for row in rows(out)] == pytest.approx(
        model.predict_proba(texts).max(axis=1), abs=1e-4
    )
    assert "read 200 texts" in err and "read 3 texts" in err and "1 have no term" in err


def test_a_saved_model_gives_the_same_labels_and_reasons(run):
    files = {"t_csv": TRAIN, "n_txt": "a fox\nthe seas of blue\nzyzzyva\n"}
    _, out, _ = run("classify", "t.csv", "--explain", "n.txt", **files)
    assert out.startswith("id,label,confidence,terms,example_ids,example\n")
    assert [row[3:] for row in rows(out)] == [
        ["fox", "f", "red fox"],
        ["blue; seas", "s", "blue sea"],
        [""] * 3,
    ]
    assert run("classify", "t.csv", "--save", "m")[:2] == (0, "")
    assert run("classify", "m", "n.txt", "--explain")[1] == out
    assert simext.TextClassifier.load("m").predict(["a fox"]) == "wild"


def test_a_model_saved_in_python(run):
    simext.TextClassifier().fit(["red fox", "blue sea"], [7, 9]).save("m")
    _, out, err = run("classify", "m", "n.csv", "--explain", n_csv="text,label\nblue,9\n")
    assert rows(out)[0][1::3] == ["9", "1"] and "accuracy 1.0000" in err


@pytest.mark.parametrize("more", [[], ["--k", "3"]])
def test_min_confidence(run, more):
    files = {"t_csv": TRAIN, "n_csv": "text,label\nred fox,Wild\nzyzzyva,wet\n"}
    _, out, err = run(
        "classify", "t.csv", "n.csv", "--min-confidence", ".7", "--format", "jsonl", *more, **files
    )
    assert [json.loads(line)["label"] for line in out.splitlines()] == ["wild", None]
    assert "accuracy 1.0000 on 1 labelled texts that got a label" in err


def test_precision_and_recall(run, sample):
    lines = (
        json.dumps({"text": t[:12], "label": y})
        for t, y in zip(sample.texts, sample.labels, strict=True)
    )
    _, out, err = run("classify", SAMPLE, "n.jsonl", n_jsonl="\n".join(lines))
    expected = precision_recall_fscore_support(sample.labels, [row[1] for row in rows(out)])
    table = err.partition("  label\n")[2].splitlines()[:-1]
    found = np.array([line.split()[:3] for line in table], float).T
    assert found == pytest.approx(np.array(expected)[[0, 1, 3]], abs=1e-4) and found.min() < 0.9


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("t.csv", "give NEW"),
        ("t.csv t.csv --k 1 --explain", "not for a vote"),
        ("t.csv t.csv --min-confidence 80", "from 0 to 1"),
        ("t.csv --save t.csv", "write over"),
        ("t.csv t.csv --save o.csv -o o.csv", "choose another"),
        ("m t.csv --k 1", "is a saved model"),
        ("m t.csv --ngrams 1", "is a saved model"),
        ("m t.csv -o m", "choose another"),
        ("cut t.csv", "damaged"),
    ],
)
def test_refusals(run, tmp_path, arguments, cause):
    run("classify", "t.csv", "--save", "m", t_csv=TRAIN)
    (tmp_path / "cut").write_bytes((tmp_path / "m").read_bytes()[:500])
    status, out, err = run("classify", *arguments.split())
    assert (status, out, err.count("\n")) == (1, "", 1) and cause in err
    assert (tmp_path / "t.csv").read_text() == TRAIN


@pytest.mark.parametrize("measure", ["cosine", "manhattan", "euclidean"])
def test_the_vote_is_the_estimators(run, measure):
    texts, labels = ["the", "fox", "red hen hen", "blue sea"], ["=1+1", "-1", "+1", "+1"]
    asked = ["a fox", "the sea", "zyzzyva", "the"]
    train = "text,kind\n" + "".join(f"{t},{y}\n" for t, y in zip(texts, labels, strict=True))
    options = ["--label-column", "kind", "--measure", measure, "--k", "1"]
    _, out, err = run("classify", "t.csv", "n.txt", *options, t_csv=train, n_txt="\n".join(asked))
    model = make_pipeline(simext.TextVectorizer(), simext.KNeighborsClassifier(1, measure))
    assert model.fit(texts, labels).predict(asked).tolist() == ["-1", "+1", "+1", "+1"]
    assert [row[1:] for row in rows(out)] == [["-1", "1.0"], ["+1", "1.0"], *[["+1", "0.5"]] * 2]
    assert "1 with no terms" in err


def test_labels_that_cannot_be_judged(run):
    _, _, err = run("classify", "t.csv", "n.csv", t_csv=TRAIN, n_csv="text,label\nfox,1\n")
    assert "no accuracy" in err
