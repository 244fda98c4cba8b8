"""Being a good guest: imports, threads, fork, Ctrl-C and output."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from brute_force import random_rows
from numpy.testing import assert_array_equal

import simext
from simext._base.threads import count_threads

X = random_rows(4000, 2000, 30, 0)
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def search(_=None):
    return simext.top_k(X, n_jobs=2).indices


def test_import_is_light():
    code = (
        "import sys, simext; simext.TextIndex(['a b'], stop_words='english', "
        "normalize_words='synonym');"
        "assert not {'sklearn', 'nltk'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("command", ["classify", "similar"])
def test_commands_that_start_without_scikit_learn(command, tmp_path):
    file = tmp_path / "pets.tsv"
    file.write_text("label\ttext\ncat\tsoft fur\ndog\tloud bark\n")
    code = "import sys, simext.cli; assert simext.cli.main() == 0 and 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, command, file, file], check=True)


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork_after_threads():
    before, expected = threading.active_count(), search()
    assert threading.active_count() == before
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for found in pool.map_async(search, range(2)).get(60):
            assert_array_equal(found, expected)


def test_one_index_from_eight_threads():
    index = simext.Index(X, "smtp")
    with ThreadPoolExecutor(8) as pool:
        for k, found in enumerate(pool.map(lambda k: index.top_k(X[:300], 1 + 20 * k), range(8))):
            assert_array_equal(found.scores, simext.top_k(X[:300], X, 1 + 20 * k, "smtp").scores)


@posix
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c(n_jobs, request):
    # A background job inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    # Left alone, this search would run for many minutes.
    long, expected = random_rows(400_000, 50, 6, 1), search()
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        simext.top_k(long, measure="shared_surprisal", n_jobs=n_jobs)
    assert_array_equal(search(), expected)


def test_thread_count(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [count_threads(n) for n in (None, -1, -5, 3)] == [1, 1, 1, 3]


def test_silent_unless_asked(capfd):
    quiet = search()
    assert capfd.readouterr() == ("", "")
    assert_array_equal(simext.top_k(X, progress=True).indices, quiet)
    assert "rows" in capfd.readouterr().err


def test_unknown_instruction_set(monkeypatch):
    monkeypatch.setenv("SIMEXT_ISA", "sse9")
    with pytest.raises(ValueError, match="SIMEXT_ISA"):
        simext.pairwise(np.eye(2))
