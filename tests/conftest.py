import os
from functools import cache
from pathlib import Path

import pytest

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
def corpora():
    """A function from a large corpus's name to its path."""
    folder = os.environ.get("SIMEXT_CORPORA")
    if not folder:
        pytest.skip("set SIMEXT_CORPORA to the folder of the large corpora")
    return lambda name: Path(folder) / f"{name}.jsonl.gz"


@pytest.fixture(scope="session")
def large(corpora):
    """A function from a large corpus's name to the corpus."""
    return cache(lambda name: simext.read_corpus(corpora(name)))


@pytest.fixture(scope="session")
def sample():
    return simext.read_corpus(SAMPLE)
