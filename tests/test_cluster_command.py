"""simext cluster, and describe_clusters."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLE, rows
from selectolax.lexbor import LexborHTMLParser

import simext
from simext.metrics import nmi
from simext.text._topics import find_languages

# For each language, its small words and two topics.
WORDS = {
    "german": (
        "der die und mit nicht auch eine für",
        "ofen mehl teig brot",
        "zug gleis bahn fahrt",
    ),
    "russian": (
        "что был как для она они уже или",
        "печь мука тесто хлеб",
        "поезд путь вагон рельс",
    ),
    "english": ("the and with not also for this that", "oven flour dough loaf", "rail car sea war"),
}


def written_in(language, n=60):
    """Texts on two topics in turn. Their small words split them another way."""
    random, (small, *topics) = np.random.default_rng(0), map(str.split, WORDS[language])
    return [
        " ".join([*random.choice(small[i < n / 2 :: 2], 9), *random.choice(topics[i % 2], 3)])
        for i in range(n)
    ]


def clusters_in(out):
    return [int(row[1]) for row in rows(out)]


def test_cluster(run):
    status, out, err = run(
        "cluster",
        "a.tsv",
        "--k",
        "2",
        a_tsv="x\tred fox\nx\tred hen fox\ny\tblue sea\ny\tblue sky sea\n",
    )
    clusters = [row[1] for row in rows(out)]
    assert status == 0 and clusters[0] == clusters[1] != clusters[2] == clusters[3]
    assert "terms:   fox, red, hen" in err and "central: " in err and "purity 1.000" in err


def test_without_k(run, sample):
    status, out, err = run("cluster", SAMPLE)
    sizes = np.bincount(clusters_in(out)).tolist()
    assert status == 0 and f"found {len(sizes)} clusters" in err
    assert sizes == sorted(sizes, reverse=True) and nmi(sample.labels, clusters_in(out)) > 0.55
    assert run("cluster", SAMPLE, "--k", "auto", "--jobs", 3)[1] == out


def test_a_named_measure_has_the_last_word(run):
    plain, moved, named = (
        run("cluster", SAMPLE, "--k", 9, *more)[1]
        for more in (["--no-bottleneck"], [], ["--measure", "cosine"])
    )
    assert named == plain != moved


@pytest.mark.parametrize("language", WORDS)
def test_any_language(run, language):
    _, out, err = run("cluster", "a.txt", "--k", 2, a_txt="\n".join(written_in(language)))
    assert f"stop words: {language}\n" in err
    assert nmi(np.arange(60) % 2, clusters_in(out)) == pytest.approx(1)
    small = set(WORDS[language][0].split())
    assert not small & set(re.findall(r"\w+", "".join(re.findall("terms: .*", err))))
    assert "stop words" not in run("cluster", "a.txt", "--k", 2, "--stop-words", "none")[2]


def test_languages_are_found():
    assert find_languages(written_in("german") + written_in("english", 20)) == ["german", "english"]
    assert find_languages(["sea son era", "die hat", "a b c d e i o s y"]) == []


@pytest.mark.parametrize("measure", ["cosine", "euclidean"])
def test_texts_with_no_terms(run, measure):
    texts = "id,text\na,---\nb,blue sea\nc,red fox\nd,\ne,red hen fox\n"
    _, out, err = run("cluster", "a.csv", "--k", 2, "--measure", measure, a_csv=texts)
    assert rows(out) == [["a", "0"], ["b", "1"], ["c", "0"], ["d", "0"], ["e", "0"]]
    assert "read 5 texts from a.csv" in err and "1 blank, 1 more with no terms" in err
    assert "central: c" in err or "central: e" in err


def test_a_text_keeps_its_only_terms(run):
    _, out, err = run("cluster", "a.txt", "--k", 3, a_txt="yes\n" * 200 + "nope\nnope\nunsure\n")
    assert clusters_in(out) == [0] * 200 + [1, 1, 2] and "0 with no terms" in err


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["a.txt", "--k", 3], "only 2 texts with any term"),
        (["a.txt", "--k", 0], "--k must be"),
        (["b.txt"], "no text has any term"),
        (["a.txt", "--report", "a.txt"], "already an input"),
        (["a.txt", "--report", "c.csv"], "already an input or output"),
    ],
)
def test_mistakes(run, more, message):
    files = {"a_txt": "red fox\n---\nblue sea\n", "b_txt": "---\n???\n"}
    status, _, err = run("cluster", *more, "-o", "c.csv", **files)
    assert status == 1 and message in err and err.count("\n") == 1
    assert not Path("c.csv").exists() and Path("a.txt").read_text() == files["a_txt"]


@pytest.mark.parametrize("n", [0, 2, 60])
def test_report(run, n):
    texts = [*written_in("english", n), "oven </title><script>alert(1)</script> \x01"]
    status, out, _ = run(
        "cluster", "a.txt", "--keep-html", "--report", "a.html", a_txt="\n".join(texts)
    )
    page, sizes = LexborHTMLParser(Path("a.html").read_text("utf-8")), np.bincount(clusters_in(out))
    assert status == 0 and not page.css("script") and "<script>alert" in page.text()
    assert [len(group.css("circle")) for group in page.css("svg g")] == sizes.tolist()
    assert all(0 < float(dot.attributes["cx"]) < 1000 for dot in page.css("circle"))
    for card, size in zip(page.css("section"), sizes, strict=True):
        assert f" {size} text" in card.css_first("h3").text() and card.css("li")


def test_scikit_learn_is_not_imported():
    script = "import sys, simext.cli as c; sys.exit(c.main() or 'sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, "cluster", SAMPLE], check=True)


def test_describe_clusters(sample):
    texts, labels = sample.texts[::3], np.array(sample.labels[::3])
    vectorizer = simext.TextVectorizer()
    X = vectorizer.fit_transform(texts).toarray()
    found = simext.describe_clusters(pd.Series(texts)[::-1], labels[::-1], 4, stop_words="english")
    assert pd.DataFrame(found)["cluster"].tolist() == sorted(set(labels))
    for one in found:
        members = labels == one["cluster"]
        mean = X[members].mean(axis=0)
        lift = dict(zip(vectorizer.get_feature_names_out(), mean - X.mean(axis=0), strict=True))
        assert [lift[term] for term in one["terms"]] == pytest.approx(
            sorted(lift.values(), reverse=True)[:4]
        )
        assert one["size"] == members.sum()
        assert one["text"] == texts[::-1][one["central"]] == texts[(X @ mean * members).argmax()]


def test_describe_odd_clusters():
    blank, sea = simext.describe_clusters(["", "?", "deep sea"], [-1, 7, 7], measure="euclidean")
    assert blank == {"cluster": -1, "size": 1, "terms": [], "central": 0, "text": ""}
    assert (sea["terms"], sea["central"]) == (["deep", "sea"], 2)
    assert simext.describe_clusters([], []) == []
    assert simext.describe_clusters(["?"], [0])[0]["terms"] == []
    with pytest.raises(ValueError, match="2 texts, but clusters for 1"):
        simext.describe_clusters(["red fox", "deep sea"], [0])
