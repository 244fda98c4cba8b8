"""simext similar."""

import json
import tracemalloc

import numpy as np
import pytest
from conftest import rows
from numpy.testing import assert_allclose
from test_text_index import zipf_texts

import simext


@pytest.mark.parametrize("measure", ["jaccard", "euclidean", "kl"])
def test_similar_leaves_out_what_shares_nothing(run, measure):
    out = run(
        "similar", "c.txt", "--measure", measure, c_txt="red fox\nThe Who\nred hen\nowl\nthe end\n"
    )[1]
    assert [row[:2] for row in rows(out)] == [["0", "2"], ["1", "4"], ["2", "0"], ["4", "1"]]


def test_similar(run, monkeypatch):
    monkeypatch.setattr("simext._index.listing.FIRST_BATCH", 2)
    out = run(
        "similar",
        "c.txt",
        "q.txt",
        "--measure",
        "jaccard",
        "--format",
        "jsonl",
        c_txt="red fox\n",
        q_txt="a\nb\nred fox owl elk\n",
    )[1]
    assert json.loads(out) == {"id": "2", "match": "0", "score": 0.5}
    across = run("similar", "c.txt", "--threshold", "1", c_txt="a\nb\nc\na\n")[1]
    assert rows(across) == [["0", "3", "1.0"]]
    names = "drug is safe\ndrug is not safe\nAcme Widgets Ltd\nACME Widgets Ltd.\nAcme Widget Ltd\n"
    assert [
        row[:2] for row in rows(run("similar", "c.txt", "--threshold", ".95", c_txt=names)[1])
    ] == [["2", "3"]]
    groups = rows(
        run(
            "similar", "c.txt", "--groups", "--tokens", "chars", "--threshold", ".7", "--show-text"
        )[1]
    )
    assert groups == [["0", str(i), name] for i, name in enumerate(names.splitlines()) if i > 1]


def table(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts)


@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize("measure", ["euclidean", "manhattan", "kl", "cosine"])
def test_the_nearest_of_those_that_share_a_term(run, measure, own):
    texts = [*zipf_texts(300, 0), "", " "]
    X = simext.TextVectorizer("count", None, min_length=1).fit_transform(texts)
    sign, shared = simext.measure(measure).sign, (X @ X.T).toarray() > 0
    if own:
        np.fill_diagonal(shared, False)
    scores = simext.pairwise(X, measure=measure)
    best = np.argsort(np.where(shared, -sign * scores, np.nan), kind="stable")[:, :3]
    expected = [(i, j, scores[i, j]) for i, line in enumerate(best) for j in line if shared[i, j]]
    files, options = ["c.jsonl"] * (2 - own), ["--measure", measure, "--weighting", "count"]
    _, out, err = run("similar", *files, *options, "-k", 3, c_jsonl=table(texts))
    assert_allclose(np.array(rows(out), float), expected, atol=1e-6)
    assert err.count("302 texts") == err.count("2 blank") == len(files)


def test_a_rule_among_articles_takes_no_place(run, sample):
    texts = table([*sample.texts, "---", ""])
    out = run("similar", "c.jsonl", "--measure", "euclidean", "--k", 1, c_jsonl=texts)[1]
    assert len(rows(out)) == len(sample.texts)


@pytest.mark.parametrize("groups", [[], ["--groups"]])
def test_bare_and_blank_texts_are_not_duplicates(run, groups):
    texts, options = table(["👍👍", "???", "😡", "", "", " "]), ["--measure", "euclidean"]
    status, out, _ = run("similar", "c.jsonl", *options, "--threshold", 1.1, *groups, c_jsonl=texts)
    assert (status, rows(out)) == (0, [])


@pytest.mark.parametrize(
    ("measure", "weighting", "threshold"),
    [
        ("cosine", "sublinear", 0.6),
        ("dot", "count", 6),
        ("dot", "bm25", 12),
        ("tversky", "binary", 0.7),
        ("it_sim", "count", 0.6),
    ],
)
def test_pairs_and_groups_are_those_of_one_join(run, measure, weighting, threshold):
    texts = [*zipf_texts(300, 0), "", "lone", "lone", "", *zipf_texts(300, 0)[:40]]
    pairs = simext.TextIndex(texts, measure, weighting=weighting).join(threshold=threshold)
    options = ["--measure", measure, "--weighting", weighting, "--threshold", threshold]
    listed = rows(run("similar", "c.jsonl", *options, c_jsonl=table(texts))[1])
    assert_allclose(np.array(listed, float), np.transpose(pairs), atol=1e-6)
    groups = enumerate(simext.duplicate_groups(pairs))
    expected = [[str(number), str(i)] for number, group in groups for i in group]
    assert rows(run("similar", "c.jsonl", *options, "--groups")[1]) == expected != []


def test_bm25_ranks_matches_and_cosine_groups_them(run):
    files = {"c_txt": "a b\na c\na d\ne f\n", "q_txt": "e zz\n"}
    out = run("similar", "c.txt", "q.txt", "--weighting", "bm25", **files)[1]
    assert rows(out) == [["0", "3", "1.203973"]]
    assert rows(run("similar", "c.txt", "--weighting", "bm25", "--groups")[1]) == []


def test_identical_lines_are_one_group_in_little_memory(run):
    tracemalloc.start()
    out = run("similar", "c.txt", "--groups", c_txt="the same line\n" * 50_000)[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows(out) == [["0", str(i)] for i in range(50_000)]
    assert peak < 60e6


def test_the_queries_may_follow_an_option(run):
    out = run("similar", "c.txt", "--k", "3", "q.txt", c_txt="owl\nred fox\n", q_txt="red fox\n")[1]
    assert rows(out) == [["0", "1", "1.0"]]


@pytest.mark.parametrize("options", [["--k", "0"], ["--k", "2", "--threshold", "nan"]])
def test_a_bad_number_is_refused_before_any_output(run, options):
    status, out, error = run("similar", "c.txt", *options, c_txt="red fox\nred hen\n")
    assert (status, out) == (1, "")
    assert f"{options[-2]} must be" in error
