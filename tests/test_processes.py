"""Being a good guest: imports, threads, fork, Ctrl-C and output."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from brute_force import random_rows
from numpy.testing import assert_array_equal

import simext
from simext._base import limits
from simext._base.threads import count_threads
from simext._matrix import as_matrix
from simext._search.engine import Engine

X, LONG = random_rows(4000, 2000, 30, 0), random_rows(40_000, 50, 6, 1)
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
    cancelled, expected = [], search()

    def search_after_the_signal(queries, *outputs):
        """Waits for the flag that the core polls, so that only a core that reads it can stop."""
        if queries.begin == 0:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        deadline = time.monotonic() + 10
        while not queries.cancel[0] and time.monotonic() < deadline:
            time.sleep(0.001)
        try:
            rows.top_k(queries, *outputs)
            cancelled.append(False)
        except ValueError as error:
            cancelled.append(str(error) == "cancelled")

    engine = Engine.build(simext.measure("cosine"), as_matrix(LONG), 10, n_jobs)
    rows, engine.rows = engine.rows, SimpleNamespace(top_k=search_after_the_signal)
    with pytest.raises(KeyboardInterrupt):
        engine.top_k(range(engine.n_rows), 10, None, n_jobs)
    assert 0 < len(cancelled) <= n_jobs + 1 and all(cancelled)
    assert_array_equal(search(), expected)


def test_joblib_and_containers_limit_threads(monkeypatch, tmp_path, request):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with joblib.parallel_config(n_jobs=5):
        assert (count_threads(None), count_threads(3)) == (5, 3)
    files = {
        "own": "0::/jobs/one",
        "jobs/cpu.max": "50000 100000",
        "jobs/one/cpu.max": "max 100000",
        "jobs/memory.max": "900000000",
        "jobs/memory.current": "850000000",
        "jobs/memory.stat": "anon 830000000\ninactive_file 20000000",
    }
    (tmp_path / "jobs/one").mkdir(parents=True)
    for name, content in files.items():
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(limits, "GROUPS", tmp_path)
    monkeypatch.setattr(limits, "OWN_GROUPS", tmp_path / "own")
    limits.allowed_cores.cache_clear()
    request.addfinalizer(limits.allowed_cores.cache_clear)
    assert count_threads(None) == 1
    with pytest.raises(MemoryError, match="needs 0.1 GB, and 0.1 GB are free"):
        simext.pairwise(X)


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
