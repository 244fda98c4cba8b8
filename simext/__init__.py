"""Fast, exact similarity between sparse text vectors under any measure."""

import pkgutil
import sys

# In a checkout this folder hides the installed package, which holds the compiled modules.
__path__ = pkgutil.extend_path(__path__, __name__)

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simext._base.linking import get_include, get_library_dirs
from simext._core import isa
from simext._index import Index
from simext._measures import Measure, measure, measures
from simext._measures.formulas import define_measure
from simext._search.functions import join, paired, pairwise, top_k
from simext._search.groups import duplicate_groups
from simext._search.results import Neighbors, Pairs

if TYPE_CHECKING:
    from simext import dask as dask
    from simext import metrics as metrics
    from simext import stats as stats
    from simext.corpus import Corpus as Corpus
    from simext.corpus import read_corpus as read_corpus
    from simext.estimators._centroids import CentroidClassifier as CentroidClassifier
    from simext.estimators._centroids import KMeans as KMeans
    from simext.estimators._kernel import KernelClassifier as KernelClassifier
    from simext.estimators._neighbors import KNeighborsClassifier as KNeighborsClassifier
    from simext.estimators._neighbors import KNeighborsTransformer as KNeighborsTransformer
    from simext.estimators._synonyms import SynonymClassifier as SynonymClassifier
    from simext.estimators._text_classifier import TextClassifier as TextClassifier
    from simext.estimators._vectorizer import TextVectorizer as TextVectorizer
    from simext.study._compare import compare as compare
    from simext.study._result import Study as Study
    from simext.tables._match import match as match
    from simext.text._clusters import describe_clusters as describe_clusters
    from simext.text._dedupe import Duplicates as Duplicates
    from simext.text._dedupe import dedupe as dedupe
    from simext.text._index import TextIndex as TextIndex

__version__ = "0.2.0"

# Where pickles made by 0.1.0 look for user-defined measures and for results.
sys.modules["simext._formulas"] = sys.modules["simext._measures.formulas"]
sys.modules["simext._results"] = sys.modules["simext._search.results"]

# Loaded on first use, because most of these import scikit-learn, which takes most of a second.
_LATER = {
    "Corpus": "corpus",
    "read_corpus": "corpus",
    "CentroidClassifier": "estimators._centroids",
    "KMeans": "estimators._centroids",
    "KNeighborsClassifier": "estimators._neighbors",
    "KNeighborsTransformer": "estimators._neighbors",
    "SynonymClassifier": "estimators._synonyms",
    "TextVectorizer": "estimators._vectorizer",
    "compare": "study._compare",
    "Study": "study._result",
    "TextIndex": "text._index",
    "KernelClassifier": "estimators._kernel",
    "TextClassifier": "estimators._text_classifier",
    "dedupe": "text._dedupe",
    "Duplicates": "text._dedupe",
    "describe_clusters": "text._clusters",
    "match": "tables._match",
}
_MODULES = ("dask", "metrics", "stats")

__all__ = [
    "Index",
    "Measure",
    "Neighbors",
    "Pairs",
    "define_measure",
    "duplicate_groups",
    "get_include",
    "get_library_dirs",
    "isa",
    "join",
    "measure",
    "measures",
    "paired",
    "pairwise",
    "top_k",
]
__all__ += _LATER


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"simext.{name}")
    if name in _LATER:
        return getattr(import_module(f"simext.{_LATER[name]}"), name)
    raise AttributeError(f"module 'simext' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
