"""simext similar."""

import json

import pytest
from conftest import rows


@pytest.mark.parametrize("measure", ["jaccard", "euclidean", "kl"])
def test_similar_leaves_out_what_shares_nothing(run, measure):
    out = run(
        "similar", "c.txt", "--measure", measure, c_txt="red fox\nThe Who\nred hen\nowl\nthe end\n"
    )[1]
    assert [row[:2] for row in rows(out)] == [["0", "2"], ["1", "4"], ["2", "0"], ["4", "1"]]


def test_similar(run, monkeypatch):
    monkeypatch.setattr("simext.cli._similar.BATCH", 2)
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
