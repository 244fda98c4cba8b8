"""The command line."""

import gzip
import io
import json
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas
import pytest
from conftest import SAMPLE, rows

import simext
from simext._base.exports import Writer
from simext.cli import _options


def test_measures(run):
    assert all(measure.formula in run("measures")[1] for measure in simext.measures())


def test_accents_and_tab_separated_output(run, tmp_path):
    names = "Café Müller™\nCafe Muller\nCafe Royal\n"
    run("similar", "c.txt", "--strip-accents", "--threshold", "1", "-o", "o.tsv", c_txt=names)
    assert (tmp_path / "o.tsv").read_text() == "id\tmatch\tscore\n0\t1\t1.0\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "missing.csv"], "missing.csv: No such file"),
        (["compare", "a.txt"], "no labels"),
        (["compare", SAMPLE, "--measures", "cosin"], "the measures are"),
        (["compare", SAMPLE, "--csv", "no/such.csv"], "no such folder"),
        (["compare", SAMPLE, "--k", "x"], "invalid"),
        (["cluster", "a.txt", "--k", "9", "-o", "kept.csv"], "only 1 texts"),
        (["cluster"], "required"),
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


def parsed(*arguments, **defaults):
    parser = ArgumentParser()
    _options.add_model_options(parser, **defaults)
    return parser.parse_args(arguments)


def test_a_command_sets_its_own_defaults():
    own = {"measure": "jaccard", "ngrams": "3", "strip_accents": True}
    options = parsed(**own)
    assert (options.measure, options.weighting, options.given) == ("jaccard", "sublinear", set())
    assert _options.analysis(options) == {"ngram_range": (3, 3), "strip_accents": True}
    options = parsed("--measure", "jaccard", "--no-strip-accents", "--stop-words", "none", **own)
    assert options.given == {"measure", "strip_accents", "stop_words"}
    assert _options.analysis(options).items() > {("strip_accents", False), ("stop_words", None)}


def test_the_summary_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("id,title,body,topic\n1,Fox,a red one,x\n2,,,y\n3,,---,y\n")
    _options.tell_read(parsed(), _options.read("a.csv", parsed()), 2)
    assert capsys.readouterr().err == (
        "read 3 texts from a.csv (text: title + body; label: topic; id: id): 1 blank, "
        "1 more with no terms\n"
    )


@pytest.mark.parametrize(
    ("name", "content", "works"),
    [
        ("b_csv", "name,city\nAcme Ltd,Leeds\n", False),
        ("b_csv", "text,city\nAcme Ltd,Leeds\n", False),
        ("b_csv", "id,supplier,price\n0,Acme Ltd,5\n", True),
        ("b_csv", "supplier\nAcme Ltd\n", True),
        ("b_csv", "Bolt Co\nAcme Ltd\n", False),
        ("b_txt", "Acme Ltd\n", True),
    ],
)
def test_a_second_file_may_lack_the_column_if_it_has_one_text(run, name, content, works):
    files = {"a_csv": "vendor,city\nBolt Co,York\nAcme Ltd,Hull\n", name: content}
    status, out, err = run(
        "similar", "a.csv", name.replace("_", "."), "--text-column", "vendor", **files
    )
    if works:
        assert rows(out) == [["0", "1", "1.0"]]
    else:
        assert status == 1 and "b.csv: no column is named 'vendor'" in err


def test_unclear_labels_stop_only_the_commands_that_need_them(run):
    content = "text,topic,sentiment\nred fox,a,b\nred hen,a,c\n"
    assert len(rows(run("similar", "a.csv", a_csv=content)[1])) == 2
    status, _, err = run("classify", "a.csv", "a.csv")
    assert status == 1 and "--label-column" in err


@pytest.mark.parametrize("name", ["o.csv", "o.tsv", "o.jsonl"])
def test_gzipped_output(run, name):
    for path in (name, f"{name}.gz"):
        assert run("similar", "a.txt", "-o", path, a_txt="red fox\nred hen\n")[0] == 0
    assert gzip.decompress(Path(f"{name}.gz").read_bytes()) == Path(name).read_bytes()


def test_kept_records(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"in/x/1": "one", "in/y/2": "<p>two</p>", "a.csv": "text\n=a\nb\n"}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, newline="")

    def kept(path, output, keep=()):
        options = parsed("-o", output)
        with _options.kept_records(options, _options.stream(path, options)) as write:
            write(keep)
        return Path(output).read_bytes()

    assert gzip.decompress(kept("a.csv", "o.csv.gz", [True, False])) == b"text\n=a\n"
    record = {"id": "y/2", "label": "y", "text": "<p>two</p>"}
    assert json.loads(kept("in", "o.jsonl", [False, True])) == record
    with pytest.raises(ValueError, match="name the output .csv, not .jsonl"):
        kept("a.csv", "o.jsonl")
    with pytest.raises(ValueError, match="written as one table"):
        kept("in", "clean")


CELLS = [
    "red fox\r=1+1",
    'a "b", c;\t\n',
    "",
    " x",
    "-1",
    "+1.5e3",
    "é\0",
    "-" + "9" * 200_000 + " x",
]


@pytest.mark.parametrize("style", ["csv", "tsv", "jsonl"])
def test_cells_come_back_as_text(style):
    file = io.StringIO(newline="")
    columns = [CELLS, np.arange(8), np.arange(8) / 4, [None, True, np.inf, "=A1", 1, 2, 3, 4]]
    Writer(file, style).columns(["=a", "b", "c", "d"], [columns, [[]] * 4])
    file.seek(0)
    if style == "jsonl":
        found = [list(json.loads(line).values()) for line in file]
        last = [None, True, "inf", "=A1", 1, 2, 3, 4]
        assert found == list(map(list, zip(CELLS, *columns[1:3], last, strict=True)))
    else:
        delimiter = ",\t"[style == "tsv"]
        found = pandas.read_csv(
            file, sep=delimiter, dtype=str, keep_default_na=False, nrows=6
        ).to_dict("list")
        assert found["'=a"] == CELLS[:6] and found["d"] == ["", "True", "inf", "'=A1", "1", "2"]
        assert file.getvalue().endswith(delimiter.join([f"'{CELLS[-1]}", "7", "1.75", "4\n"]))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a shell and /dev/full")
@pytest.mark.parametrize(
    ("redirection", "message"),
    [(">&-", "standard output is closed"), (">/dev/full", "cannot write the output")],
)
def test_output_that_cannot_be_written(redirection, message):
    command = f'"$0" -m simext measures {redirection}'
    done = subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and message in done.stderr


def test_a_gzipped_table_on_standard_input():
    done = subprocess.run(
        [sys.executable, "-m", "simext", "similar", "-", "--threshold", "1"],
        input=gzip.compress(b"text,stars\nred fox,1\nowl,2\nred fox,5\n"),
        capture_output=True,
    )
    assert rows(done.stdout.decode()) == [["0", "2", "1.0"]]
