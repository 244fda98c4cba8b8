"""simext compare."""

import json
import shlex
import subprocess
import sys

import pytest
from conftest import SAMPLE, rows


def test_the_main_job():
    done = subprocess.run(
        [sys.executable, "-m", "simext", "compare", SAMPLE], capture_output=True, text=True
    )
    assert done.returncode == 0 and "leads with accuracy" in done.stdout
    assert done.stderr.startswith("read 200 texts") and done.stderr.count("\n") == 1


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


MINE = """
import simext
power = 0.5
ochiai = simext.define_measure("mine", lambda s: s.shared / (s.x_terms * s.y_terms) ** power)
"""


def test_an_own_measure_and_the_lines_that_use_it(run, sample):
    table = "said,hobby\n,baking\nthe,hiking\n" + "".join(
        f'"{text}",{label}\n' for text, label in zip(sample.texts, sample.labels, strict=True)
    )
    status, out, err = run(
        *shlex.split(
            "compare a.csv --text-column said --label-column hobby --measures my.py:ochiai "
            "--baseline manhattan --stop-words english,none --folds 3 --no-reference"
        ),
        my_py=MINE,
        a_csv=table,
    )
    assert status == 0 and "1 blank, 1 more with no terms" in err
    assert "mine [stop_words=english] is better than manhattan" in out
    python, command = out.splitlines()[-2:]
    exec(python, names := {})
    (expected,) = names["model"].fit(sample.texts, sample.labels).predict(["bake the dough"])
    status, out, _ = run(*shlex.split(command)[1:], NEW="bake the dough\n")
    assert status == 0 and expected == "baking" and expected in rows(out)[0]


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        ("my.py", "my.py:NAME"),
        ("my.py:power", "it has ochiai"),
        ("none.py:x", "cannot run none.py"),
        ("bad.py:x", "ZeroDivisionError"),
    ],
)
def test_mistakes_with_an_own_measure(run, measure, message):
    status, _, err = run("compare", SAMPLE, "--measures", measure, my_py=MINE, bad_py="1 / 0")
    assert status and message in err and err.count("\n") == 1
