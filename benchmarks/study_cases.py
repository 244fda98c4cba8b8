"""The default study beside 0.1.0's. SIMEXT_OLD_PYTHON is a Python with that release installed."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from harness import THREADS, Case
from workloads import path

PROGRAM = f"""
import sys, time, simext
corpus, started = simext.read_corpus(sys.argv[1]), time.perf_counter()
simext.compare(corpus, n_jobs={THREADS})
print(time.perf_counter() - started)
"""


def study_seconds(python, file, environment):
    with tempfile.TemporaryDirectory() as folder:  # in a checkout, its own code would be imported
        words = [python, "-c", PROGRAM, os.path.abspath(file)]
        return float(subprocess.check_output(words, cwd=folder, env=environment))


def default_study():
    """The default study with its reference row, which may take no longer than 0.1.0's without"""
    if old := os.environ.get("SIMEXT_OLD_PYTHON"):
        apart = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        yield Case(
            "R8",
            partial(study_seconds, sys.executable, path("r8"), os.environ),
            {"0.1.0": partial(study_seconds, old, path("r8"), apart)},
            self_timed=True,
        )
