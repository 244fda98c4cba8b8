"""simext search."""

import io
import json

import pytest
from conftest import SAMPLE, rows
from numpy.testing import assert_allclose
from search_quality import cranfield, ndcg

import simext

FILLER = "Nothing much happened on that day. " * 20
CORPUS = "".join(
    json.dumps({"id": name, "text": text}) + "\n"
    for name, text in {
        "007": "The foxes\nwere hunting",
        "long": f"A fox. {FILLER} Then the fox hunted an owl. {FILLER}",
        "blank": "",
        "sum": "=1+1 owls",
        "猫": "今天天气很好。" * 40 + "我喜欢猫。" + "今天天气很好。" * 40,
    }.items()
)


def test_it_ranks_by_bm25_with_stems(run, sample):
    queries = ["baking loaves", "watering the plants"]
    status, out, err = run("search", SAMPLE, "-k", 2, *queries)
    index = simext.TextIndex(sample.texts, weighting="bm25", normalize_words="stem")
    ids, scores = index.top_k(["baking loaves", "watering plants"], 2)
    assert (status, out.splitlines()[0]) == (0, "query,rank,id,score,snippet")
    assert [row[:3] for row in rows(out)] == [
        [query, str(rank), sample.ids[i]]
        for query, line in zip(queries, ids, strict=True)
        for rank, i in enumerate(line, 1)
    ]
    assert_allclose([float(row[3]) for row in rows(out)], scores.ravel(), atol=1e-6)
    assert f"{len(sample.texts)} texts" in err


def test_stop_words_count_only_in_a_query_of_nothing_else(run):
    run("search", "c.txt", "--save", "kept", c_txt="The Who played\nthe C++ band\nC\n👍\n")
    for corpus in ("c.txt", "kept"):
        found = rows(run("search", corpus, "the who", "the zebra", "the c++", "👍")[1])
        assert [row[0] + row[2] for row in found] == ["the who0", "the who1", "the c++1", "👍3"]
    assert len(rows(run("search", "c.txt", "the zebra", "--stop-words", "none")[1])) == 2


def test_cranfield(run, large):
    texts, ids, queries, relevant = cranfield()
    corpus = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    found = [int(row[2]) for row in rows(run("search", "c.jsonl", *queries, c_jsonl=corpus)[1])]
    assert ndcg(ids[found].reshape(-1, 10), relevant) >= 0.385


def test_snippets_hold_the_matching_words(run):
    found = rows(
        run("search", "c.jsonl", "fox hunts", "owl", "zebra", "", "喜欢", c_jsonl=CORPUS)[1]
    )
    assert [row[2] for row in found] == ["007", "long", "sum", "long", "猫"]
    short, long, formula, _, unspaced = (row[4] for row in found)
    assert (short, formula) == ("The foxes were hunting", "'=1+1 owls")
    for snippet, words in ((long, "fox hunted"), (unspaced, "喜欢")):
        assert words in snippet and snippet[0] == snippet[-1] == "…" and len(snippet) < 165


def test_a_saved_index_and_queries_from_standard_input(run, monkeypatch, tmp_path):
    expected = run("search", "c.jsonl", "hunted", "owls", "猫", c_jsonl=CORPUS)[1]
    assert run("search", "c.jsonl", "--save", "kept")[:2] == (0, "")
    (tmp_path / "c.jsonl").unlink()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("owls\r\n\n猫".encode())))
    assert run("search", "kept", "hunted", "-")[1] == expected
    index = simext.TextIndex.load("kept")
    index.remove([0])
    index.save("plain")
    assert [(row[2], row[4]) for row in rows(run("search", "plain", "hunted")[1])] == [("1", "")]


@pytest.mark.parametrize(
    ("options", "query"),
    [
        (["--tokens", "word_chars"], "Hauser"),
        (["--language", "german"], "will"),
        (["--stop-words", "german"], "Haus"),
        (["--measure", "manhattan", "--weighting", "count"], "alten"),
    ],
)
def test_options_replace_the_defaults(run, options, query):
    out = run("search", "c.txt", query, *options, c_txt="Katze\nEr will die alten Häuser\n")[1]
    assert [row[2] for row in rows(out)] == ["1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["c.txt"], "give a QUERY"),
        (["-", "-"], "not both"),
        (["c.txt", "fox", "-k", "0"], "--k must be"),
        (["c.txt", "--save", "c.txt"], "choose another file"),
        (["c.txt", "fox", "--save", "out", "-o", "out"], "choose another file"),
        (["kept", "fox", "--stop-words", "none"], "--stop-words is for"),
        (["short", "fox"], "damaged"),
    ],
)
def test_refusals(run, tmp_path, arguments, message):
    run("search", "c.txt", "--save", "kept", c_txt="red fox\n")
    (tmp_path / "short").write_bytes((tmp_path / "kept").read_bytes()[:300])
    status, out, err = run("search", *arguments)
    assert (status, out, message in err, err.count("\n")) == (1, "", True, 1)
    assert (tmp_path / "c.txt").read_text() == "red fox\n"


def test_a_language_with_stop_words_but_no_stemmer(run):
    out = run("search", "c.txt", "in pes", "--stop-words", "slovene", c_txt="mačka in miš\npes\n")[
        1
    ]
    assert [row[2] for row in rows(out)] == ["1"]
