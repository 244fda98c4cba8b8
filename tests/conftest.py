import csv
import io
import os
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from reproduce_papers import read

import simext
from simext.cli import main

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "examples" / "sample.jsonl"


@pytest.fixture(params=["portable", "avx2", "avx512"])
def isa(request, monkeypatch):
    monkeypatch.setenv("SIMEXT_ISA", request.param)
    try:
        assert simext.isa() == request.param
    except ValueError:
        pytest.skip(f"this processor lacks {request.param}")


@pytest.fixture(scope="session")
def large():
    """A function from a large corpus's name to the corpus."""
    if not os.environ.get("SIMEXT_CORPORA"):
        pytest.skip("set SIMEXT_CORPORA to the folder of the large corpora")
    return read


@pytest.fixture(scope="session")
def sample():
    return simext.read_corpus(SAMPLE)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_text(content, "utf-8", newline="")
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def rows(text):
    return list(csv.reader(io.StringIO(text)))[1:]


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(processes=True, **options) as cluster, Client(cluster) as client:
        yield client


def spread(client, matrix, n):
    """Uneven blocks, one of them empty, which the cluster can make again."""
    ends = [0, 3, 3, *np.linspace(50, matrix.shape[0], n - 2).astype(int)]
    return [client.submit(lambda block: block, matrix[a:b], pure=False) for a, b in pairwise(ends)]
