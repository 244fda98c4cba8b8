import os
from pathlib import Path

import pytest
from reproduce_papers import read

import simext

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
