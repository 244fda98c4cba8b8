"""Texts to sparse rows."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import count
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from simext._base.checks import check_k
from simext._base.labels import encode_labels
from simext._matrix import Array, Matrix, select_columns, stack
from simext.text._analyzer import OPTIONS, Analyzer, Tokens
from simext.text._counted import drain, map_batches
from simext.text._lexicon import Normalizer, StopWords
from simext.text._weighting import Weighting, check_weighting, column_totals, heaviest


class Vectorizer:
    """TextVectorizer without scikit-learn, whose import would be most of a small command's time."""

    def __init__(
        self,
        weighting: str = "sublinear",
        stop_words: StopWords = "english",
        normalize_words: Normalizer = None,
        *,
        tokens: Tokens = "words",
        ngram_range: tuple[int, int] | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        min_length: int = 2,
        language: str | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        norm: str | None = "auto",
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.weighting = weighting
        self.stop_words = stop_words
        self.normalize_words = normalize_words
        self.tokens = tokens
        self.ngram_range = ngram_range
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.min_length = min_length
        self.language = language
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.norm = norm
        self.dtype = dtype
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        self._learn(X, y)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sparse.csr_matrix:
        counts = drain(self._learn(X, y))
        return self._assemble(
            list(map_batches(lambda part, _: self._weigh(part), counts, self.n_jobs))
        )

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        counted = self._analyzer.count(X, self.n_jobs, self.progress)
        return self._assemble(counted.counts_in(self._vocabulary, self._weigh))

    def get_feature_names_out(self) -> Array:
        return np.array(self._vocabulary.names(), object)

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        return dict(zip(self._vocabulary.names(), count()))

    def _learn(self, X: Iterable[str], y: Any) -> list[Matrix]:
        """Fits, and returns the texts' counts."""
        check_weighting(self.weighting, self.norm)
        whole = self.weighting in ("count", "binary") and self.norm in ("auto", None)
        if np.dtype(self.dtype).kind != "f" and not whole:
            raise ValueError(f"dtype {np.dtype(self.dtype)} cannot hold {self.weighting} weights")
        analyzer = Analyzer(**{name: getattr(self, name) for name in OPTIONS})
        vocabulary, parts = analyzer.count(X, self.n_jobs, self.progress).learn()
        frequencies = column_totals(parts)
        kept = self._chosen_terms(parts, frequencies)
        if len(kept) < len(vocabulary):
            vocabulary, frequencies = vocabulary.take(kept), frequencies[kept]
            parts = select_columns(parts, kept)
        labels = encode_labels(y)[1] if self.weighting == "entropy" and y is not None else None
        self._weighting = Weighting.learn(self.weighting, self.norm, parts, labels, frequencies)
        self._analyzer, self._vocabulary = analyzer, vocabulary
        self.idf_ = self._weighting.term_weights[:-1]
        vars(self).pop("vocabulary_", None)
        return parts

    def _chosen_terms(self, parts: list[Matrix], frequencies: Array) -> Array:
        n = sum(part.shape[0] for part in parts)
        if not len(frequencies):
            raise ValueError(
                f"the {n} texts have no terms; they may hold only stop words or short words"
            )
        kept = np.flatnonzero(
            (frequencies >= _as_count("min_df", self.min_df, n))
            & (frequencies <= _as_count("max_df", self.max_df, n))
        )
        if not len(kept):
            raise ValueError(f"no term is within min_df={self.min_df} and max_df={self.max_df}")
        if self.max_features is None:
            return kept
        return kept[
            heaviest(
                column_totals(parts, of_values=True)[kept],
                check_k(self.max_features, "max_features"),
            )
        ]

    def _weigh(self, counts: Matrix) -> Matrix:
        rows = self._weighting.apply(counts)
        values = rows.values.astype(self.dtype, copy=False)
        if values.dtype.kind in "iu" and (values != rows.values).any():
            raise ValueError(
                f"a count of {rows.values.max():.0f} does not fit dtype {values.dtype}"
            )
        return rows._replace(values=values)

    def _assemble(self, parts: list[Matrix]) -> sparse.csr_matrix:
        indptr, indices, values, shape = parts[0] if len(parts) == 1 else stack(parts)
        return sparse.csr_matrix((values, indices, indptr), shape=shape)


def _as_count(name: str, value: Any, n: int) -> float:
    if isinstance(value, Integral) and int(value) >= 0:
        return int(value)
    if isinstance(value, Real) and 0 <= float(value) <= 1:
        return float(value) * n
    raise ValueError(f"{name} must be a number of texts, or a share from 0.0 to 1.0, not {value!r}")
