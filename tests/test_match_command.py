"""simext match."""

import json
import subprocess
import sys

import pytest
from conftest import rows

LEFT = 'id,name,country\n007,"Müller, GmbH",DE\n1.50,Acme Ltd,NA\n003,,DE\n004,Zebra,UK\n'
RIGHT = "code,firm,land,id\n01,ACME LTD.,UK,1e3\n02,Muller GmbH,DE,\n03,Acme Ltda,NA,null\n"
FILES = {"a_csv": LEFT, "b_csv": RIGHT}
BOTH = ("match", "a.csv", "b.csv", "--left-on", "name", "--right-on", "firm")


def test_every_cell_is_written_as_typed(run):
    status, out, err = run(*BOTH, **FILES)
    assert (status, out) == (
        0,
        "id,name,country,code,firm,land,id_right,score\n"
        '007,"Müller, GmbH",DE,02,Muller GmbH,DE,,1.0\n'
        "1.50,Acme Ltd,NA,01,ACME LTD.,UK,1e3,1.0\n"
        "003,,DE,,,,,\n"
        "004,Zebra,UK,,,,,\n",
    )
    assert "read 4 texts from a.csv" in err and err.endswith("matched 2 of 4 rows\n")


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        (["--equal", "country=land"], ["02", "03", "", ""]),
        (["-k", "all"], ["02", "01", "03", "", ""]),
        (["-k", "2", "--threshold", "1"], ["02", "01", "", ""]),
        (["--one-to-one", "--measure", "jaccard", "--tokens", "words"], ["02", "01", "", ""]),
        (["--no-strip-accents", "--threshold", "1"], ["", "01", "", ""]),
        (
            ["--left-on", "country", "--right-on", "land", "--weights", "1,9"],
            ["02", "03", "02", "01"],
        ),
    ],
)
def test_options(run, options, codes):
    assert [row[3] for row in rows(run(*BOTH, *options, **FILES)[1])] == codes


def test_one_table_is_grouped(run, tmp_path):
    status, out, _ = run("match", "b.csv", "--on", "firm", "-o", "out.jsonl", **FILES)
    found = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert [(row["code"], row["group"], row["group_firm"]) for row in found] == [
        ("01", 0, "ACME LTD."),
        ("02", 1, "Muller GmbH"),
        ("03", 0, "ACME LTD."),
    ]
    assert status == 0 and out.endswith("2 groups\n")
    assert run("match", "b.csv", "--on", "firm", "--equal", "land")[2].endswith("3 groups\n")


def test_lines_and_repeated_names(run):
    files = {"a_csv": "name,x,x\nAcme,1,=2+2\n", "b_txt": "Bolt\nacme\n"}
    out = run("match", "a.csv", "b.txt", "--on", "name", **files)[1]
    assert out == "name,x,x_again,text,score\nAcme,1,'=2+2,acme,1.0\n"
    assert rows(run("match", "b.txt", "b.txt")[1])[0] == ["Bolt", "Bolt", "1.0"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.csv", "b.csv", "--on", "name"], "firm"),
        (["a.csv", "b.csv", "--on", "id", "--left-on", "name"], "either --on"),
        (["a.csv", "--on", "name", "--one-to-one"], "need RIGHT"),
        (["a.csv", "--equal", "country"], "--on"),
        (["a.csv", "--on", "name", "--threshold", "80"], "no score is above 1"),
        (["a.csv", "b.csv", "--on", "id", "-o", "b.csv"], "already an input"),
    ],
)
def test_errors(run, arguments, message):
    status, out, err = run("match", *arguments, **FILES)
    assert (status, out, err.count("\n")) == (1, "", 1) and message in err


def test_it_does_not_guess_between_columns(run):
    status, _, err = run("match", "a.csv", a_csv="id,name,description\n1,Acme,makes anvils\n")
    assert status == 1 and "--on" in err


def test_no_heavy_import(tmp_path):
    (tmp_path / "a.csv").write_text(LEFT, "utf-8")
    code = (
        "import sys, simext.cli; assert not simext.cli.main(sys.argv[1:]); "
        "assert not {'sklearn', 'pandas', 'narwhals'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", code, "match", tmp_path / "a.csv", "--on", "name"]
    subprocess.run(command, check=True, capture_output=True)
