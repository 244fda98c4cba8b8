"""Reading users' documents from files and folders."""

from simext.corpus._read import read_corpus
from simext.corpus._records import Corpus

__all__ = ["Corpus", "read_corpus"]
