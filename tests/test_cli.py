"""The command line."""

import pytest
from conftest import SAMPLE

import simext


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
