"""The command line."""

import csv
import io
import json
import subprocess
import sys

import pytest
from conftest import SAMPLE

import simext
from simext.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_text(content, "utf-8")
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def rows(text):
    return list(csv.reader(io.StringIO(text)))[1:]


def test_the_main_job():
    done = subprocess.run(
        [sys.executable, "-m", "simext", "compare", SAMPLE], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "") and "leads with accuracy" in done.stdout


def test_compare_options(run, tmp_path):
    status, out, _ = run(
        "compare",
        SAMPLE,
        "--measures",
        "cosine,blab(alpha=.3,beta=.7)",
        "stb",
        "--features",
        "99,all",
        "--k",
        "1",
        "3",
        "--folds",
        "2",
        "--csv",
        "a.csv",
        "--json",
        "--report",
        "a.html",
    )
    assert (
        status == 0
        and len(json.loads(out)["scores"]) == len(rows((tmp_path / "a.csv").read_text())) == 24
    )
    assert "blab(alpha=0.3, beta=0.7)" in (tmp_path / "a.html").read_text("utf-8")


def test_measures(run):
    assert all(measure.formula in run("measures")[1] for measure in simext.measures())


def test_classify(run):
    train = "text,kind\nthe,=1+1\nred fox,-1\nred hen,-1\nblue sea,+1\ngreen ink,=1+1\n"
    status, out, err = run(
        "classify",
        "t.csv",
        "n.txt",
        "--label-column",
        "kind",
        "--measure",
        "euclidean",
        "--k",
        "1",
        t_csv=train,
        n_txt="a fox\nthe sea\nink\n",
    )
    assert (status, err) == (0, "") and rows(out) == [
        ["0", "-1", "1.0"],
        ["1", "+1", "1.0"],
        ["2", "'=1+1", "1.0"],
    ]
    assert (
        run("classify", SAMPLE, SAMPLE, "--k", "1", "-o", "out.jsonl")[1]
        == "accuracy 1.0000 on 200 labelled texts\n"
    )


def test_classify_says_what_it_could_not_judge(run):
    files = {"t_tsv": "0\tfox\n1\tred hen\n1\tblue sea\n", "n_tsv": "1.0\tzyzzyva\n"}
    _, out, err = run("classify", "t.tsv", "n.tsv", "--measure", "euclidean", **files)
    assert rows(out) == [["0", "1", "0.6667"]]
    assert "1 texts have no term" in err and "no accuracy" in err


def test_accents_and_tab_separated_output(run, tmp_path):
    names = "Café Müller™\nCafe Muller\nCafe Royal\n"
    run("similar", "c.txt", "--strip-accents", "--threshold", "1", "-o", "o.tsv", c_txt=names)
    assert (tmp_path / "o.tsv").read_text() == "id\tmatch\tscore\n0\t1\t1.0\n"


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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "missing.csv"], "missing.csv: No such file"),
        (["compare", "a.txt"], "no labels"),
        (["compare", SAMPLE, "--measures", "cosin"], "the measures are"),
        (["compare", SAMPLE, "--csv", "no/such.csv"], "no such folder"),
        (["compare", SAMPLE, "--k", "x"], "invalid"),
        (["cluster", "a.txt", "--k", "9", "-o", "kept.csv"], "only 1 texts"),
        (["cluster", "a.txt"], "required"),
        (["similar", "a.txt", "-o", "./a.txt"], "already an input"),
        (["similar", ".", "-o", "a.txt"], "in the input folder"),
        (["similar", "a.txt", "-o", "out.xlsx"], "cannot write a .xlsx"),
        (["similar", "a.txt", "-o", "new/"], "no such folder"),
        (["similar", "a.txt", "--threshold", "80"], "above 1"),
        (["compare", "--json", "b.tsv", SAMPLE], "would overwrite the corpus"),
        (["compare", "--measures", "cosine", "b.tsv"], "put it before"),
        (["similar", "a.txt", "--groups", "--measure", "manhattan"], "needs a --threshold"),
    ],
)
def test_errors_are_one_line_and_lose_nothing(run, tmp_path, arguments, message):
    status, out, err = run(
        *arguments, a_txt="some text\n", kept_csv="earlier", b_tsv="x\tred fox\n"
    )
    assert status != 0 and out == "" and err.count("\n") == 1 and message in err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.txt": "some text\n",
        "kept.csv": "earlier",
        "b.tsv": "x\tred fox\n",
    }
