"""Term weighting: what is learnt from a corpus's counts, and how it is applied to rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from simext._matrix import Array, Matrix, stack

# Each scheme with the norm that it has by default.
SCHEMES = {
    "count": None,
    "binary": None,
    "tfidf": "l2",
    "sublinear": "l2",
    "bm25": None,
    "blab": None,
    "entropy": "l2",
}
NORMS = ("auto", "l1", "l2", None)
BM25_K1, BM25_B = 1.2, 0.75
# Documents' worth of doubt about a term's classes, spread evenly over them.
ENTROPY_SMOOTHING = 2.0


def check_weighting(scheme: str, norm: str | None = "auto") -> None:
    if scheme not in SCHEMES:
        raise ValueError(f"weighting must be one of {', '.join(SCHEMES)}, not {scheme!r}")
    if norm not in NORMS:
        raise ValueError(f"norm must be auto, l1, l2 or None, not {norm!r}")


def column_totals(parts: Sequence[Matrix], of_values: bool = False) -> Array:
    """Each column's number of rows, or the sum of its values."""
    totals = np.zeros(parts[0].shape[1], float if of_values else np.int64)
    for part in parts:
        np.add.at(totals, part.indices, part.values if of_values else 1)
    return totals


def row_totals(indptr: Array, values: Array) -> Array:
    """Each row's sum, repeated for each of its values."""
    lengths = np.diff(indptr)
    filled = lengths > 0
    return np.repeat(np.add.reduceat(values, indptr[:-1][filled]), lengths[filled])


def heaviest(totals: Array, n: int) -> Array:
    """The n columns of highest total, rising. Ties go to the lowest."""
    return np.sort(np.argsort(-totals, kind="stable")[:n])


def rarity(scheme: str, frequencies: Array, n_rows: int) -> Array:
    """The weight of terms that are in this many of n_rows rows."""
    if scheme in ("tfidf", "sublinear"):
        return np.log((1 + n_rows) / (1 + frequencies)) + 1
    if scheme == "bm25":
        return np.log1p((n_rows - frequencies + 0.5) / (frequencies + 0.5))
    if scheme == "blab":
        return np.log(np.maximum(n_rows / (frequencies + 1), 1))
    return np.ones(len(frequencies))


def class_purity(counts: Matrix, labels: Array) -> Array:
    """1 - the normalised entropy of each term's classes, as if the classes were of equal size."""
    sizes = np.bincount(labels)
    n_classes = np.count_nonzero(sizes)
    if n_classes < 2:
        raise ValueError("entropy weighting needs labels of at least 2 classes")
    rows = np.repeat(labels, np.diff(counts.indptr))
    shares = sparse.csr_array(
        (len(labels) / n_classes / sizes[rows], (counts.indices, rows)),
        shape=(counts.shape[1], len(sizes)),
    )
    # Classes without the term all hold the same small share, so the table can stay sparse.
    floor, totals = ENTROPY_SMOOTHING / n_classes, shares.sum(axis=1) + ENTROPY_SMOOTHING
    shares.data = (shares.data + floor) * np.log(shares.data + floor) - floor * np.log(floor)
    entropy = np.log(totals) - (shares.sum(axis=1) + ENTROPY_SMOOTHING * np.log(floor)) / totals
    return np.maximum(1 - entropy / np.log(n_classes), 0)


@dataclass(frozen=True)
class Weighting:
    scheme: str
    norm: str | None
    term_weights: Array  # columns past the end take the last weight
    mean_length: float

    @classmethod
    def learn(
        cls,
        scheme: str,
        norm: str | None,
        parts: Sequence[Matrix],
        labels: Array | None = None,
        frequencies: Array | None = None,
    ) -> Weighting:
        """From counts. There is one more weight than terms, for those that no row has."""
        frequencies = column_totals(parts) if frequencies is None else frequencies
        n_rows, n_tokens = (
            sum(part.shape[0] for part in parts),
            sum(part.values.sum() for part in parts),
        )
        weights = rarity(scheme, np.append(frequencies, 0), n_rows)
        if scheme == "entropy":
            if labels is None or len(labels) != n_rows:
                raise ValueError("entropy weighting is supervised: it needs a label for each text")
            weights[:-1] = class_purity(stack(parts), labels)
        return cls(
            scheme,
            SCHEMES[scheme] if norm == "auto" else norm,
            weights,
            float(n_tokens / n_rows) if n_tokens else 1.0,
        )

    def apply(self, counts: Matrix) -> Matrix:
        values = counts.values
        if self.scheme == "binary":
            values = np.ones(len(values))
        elif self.scheme in ("sublinear", "entropy"):
            values = np.log(values) + 1
        elif self.scheme == "blab":
            values = values / row_totals(counts.indptr, values)
        elif self.scheme == "bm25":
            lengths = row_totals(counts.indptr, values) / self.mean_length
            values = values * (BM25_K1 + 1) / (values + BM25_K1 * (1 - BM25_B + BM25_B * lengths))
        weighted = counts._replace(
            values=values * self.term_weights.take(counts.indices, mode="clip")
        )
        if not weighted.values.all():
            weighted = weighted.keep(weighted.values != 0)
        indptr, _, values, _ = weighted
        if self.norm:
            values /= (
                row_totals(indptr, values)
                if self.norm == "l1"
                else np.sqrt(row_totals(indptr, values**2))
            )
        return weighted
