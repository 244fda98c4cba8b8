"""simext compare."""

import json
import subprocess
import sys

from conftest import SAMPLE, rows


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
