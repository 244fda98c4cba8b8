"""Term weighting: what is learnt from a corpus's counts, and how it is applied to rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from simext._matrix import Array, Matrix, stack
from simext._measures import Measure
from simext._measures.built_in import parse_call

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
# How slowly a term's count saturates, and how far a text's length counts against it: as in Lucene.
BM25 = {"k1": 1.2, "b": 0.75}
# Documents' worth of doubt about a term's classes, spread evenly over them.
ENTROPY_SMOOTHING = 2.0


def check_weighting(scheme: Any, norm: str | None = "auto") -> None:
    if not isinstance(scheme, str) or name_of(scheme) not in SCHEMES:
        raise ValueError(f"weighting must be one of {', '.join(SCHEMES)}, not {scheme!r}")
    if name_of(scheme) == "bm25":
        bm25_parameters(scheme)
    elif scheme not in SCHEMES:
        raise ValueError(f"only bm25 takes parameters, so write {name_of(scheme)}, not {scheme!r}")
    if norm not in NORMS:
        raise ValueError(f"norm must be auto, l1, l2 or None, not {norm!r}")


def check_unlabelled(job: str, measure: Measure, scheme: Any, norm: str | None = "auto") -> None:
    """For a job that takes only texts, and makes their rows itself."""
    check_weighting(scheme, norm)
    if scheme == "entropy":
        raise ValueError(f"entropy weighting is supervised, and {job} takes no labels")
    if measure.statistics is not None:
        raise ValueError(f"{job} numbers its own columns, so its measure cannot have a reference")


def name_of(scheme: str) -> str:
    return scheme.partition("(")[0].strip()


@lru_cache(maxsize=16)
def bm25_parameters(scheme: str) -> tuple[float, float]:
    """k1 and b, from "bm25" or the like of "bm25(k1=1.5,b=.5)"."""
    try:
        k1, b = (BM25 | (parse_call(scheme)[1] if "(" in scheme else {})).values()
    except ValueError:
        raise ValueError(
            f"cannot read the weighting {scheme!r}; write it like bm25(k1=1.2,b=.75)"
        ) from None
    if not (isinstance(k1, Real) and isinstance(b, Real) and 0 <= k1 < math.inf and 0 <= b <= 1):
        raise ValueError(f"bm25 needs k1 of at least 0 and b from 0 to 1, not {scheme!r}")
    return float(k1), float(b)


def column_totals(parts: Sequence[Matrix], of_values: bool = False) -> Array:
    """Each column's number of rows, or the sum of its values."""
    totals = np.zeros(parts[0].shape[1], float if of_values else np.int64)
    for part in parts:
        np.add.at(totals, part.indices, part.values if of_values else 1)
    return totals


def row_totals(indptr: Array, values: Array, then: Callable[[Array], Array] = np.asarray) -> Array:
    """`then` of each row's sum, repeated for each of its values."""
    lengths = np.diff(indptr)
    filled = lengths > 0
    sums = np.add.reduceat(values, indptr[:-1][filled])
    return np.repeat(then(sums), lengths[filled])


def heaviest(totals: Array, n: int) -> Array:
    """The n columns of highest total, rising. Ties go to the lowest."""
    return np.sort(np.argsort(-totals, kind="stable")[:n])


def rarity(scheme: str, frequencies: Array, n_rows: int) -> Array:
    """The weight of terms that are in this many of n_rows rows."""
    if scheme in ("tfidf", "sublinear"):
        return np.log((1 + n_rows) / (1 + frequencies)) + 1
    if name_of(scheme) == "bm25":
        return np.log1p((n_rows - frequencies + 0.5) / (frequencies + 0.5))
    if scheme == "blab":
        return np.log(np.maximum(n_rows / (frequencies + 1), 1))
    return np.ones(len(frequencies))


def class_purity(counts: Matrix, labels: Array) -> Array:
    """1 - the normalised entropy of each term's classes, as if the classes were of equal size."""
    sizes = np.bincount(labels)
    n_classes, n = np.count_nonzero(sizes), len(labels)
    if n_classes < 2:
        raise ValueError("entropy weighting needs labels of at least 2 classes")
    # As a product, which counts a class at a time and needs no sort. Both sides have 32-bit types.
    members = Matrix(np.arange(n + 1), labels, np.ones(n, np.int32), (n, len(sizes))).to_scipy()
    present = counts._replace(values=np.ones(len(counts.values), np.int32)).to_scipy()
    table = members.T.tocsr() @ present
    shares = table.data * np.repeat(n / n_classes / np.maximum(sizes, 1), np.diff(table.indptr))
    # Classes without the term all hold the same small share, so the table can stay sparse.
    floor, terms, width = (
        ENTROPY_SMOOTHING / n_classes,
        table.indices.astype(np.intp),
        counts.shape[1],
    )
    totals = np.bincount(terms, shares, width) + ENTROPY_SMOOTHING
    shares += floor
    sums = np.bincount(terms, shares * np.log(shares) - floor * np.log(floor), width)
    entropy = np.log(totals) - (sums + ENTROPY_SMOOTHING * np.log(floor)) / totals
    return np.maximum(1 - entropy / np.log(n_classes), 0)


@dataclass(frozen=True)
class Weighting:
    scheme: str  # as it was written, with any parameters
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
        n_rows = sum(part.shape[0] for part in parts)
        n_tokens = sum(float(part.values.sum()) for part in parts)
        learnt = cls.of_totals(scheme, norm, frequencies, n_rows, n_tokens)
        if scheme == "entropy":
            if labels is None or len(labels) != n_rows:
                raise ValueError("entropy weighting is supervised: it needs a label for each text")
            learnt.term_weights[:-1] = class_purity(stack(parts), labels)
        return learnt

    @classmethod
    def of_totals(
        cls, scheme: str, norm: str | None, frequencies: Array, n_rows: int, n_tokens: float
    ) -> Weighting:
        """What can be learnt without labels."""
        # Terms far outnumber their frequencies, so each frequency's weight is worked out once.
        table = rarity(scheme, np.arange(frequencies.max(initial=0) + 1), n_rows)
        weights = np.full(len(frequencies) + 1, table[0])
        table.take(frequencies, out=weights[:-1], mode="clip")
        norm = SCHEMES[name_of(scheme)] if norm == "auto" else norm
        return cls(scheme, norm, weights, n_tokens / n_rows if n_tokens else 1.0)

    def local(self, counts: Matrix) -> Array:
        """The factor of each value's weight that comes from its own text, in a new array.

        It is worked out in place, since fresh memory costs more than the arithmetic.
        """
        values = counts.values.astype(np.float64)
        if self.scheme == "binary":
            values.fill(1)
        elif self.scheme in ("sublinear", "entropy"):
            np.log(values, out=values)
            values += 1
        elif self.scheme == "blab":
            values /= row_totals(counts.indptr, values)
        elif name_of(self.scheme) == "bm25":
            (k1, b), mean = bm25_parameters(self.scheme), self.mean_length
            below = row_totals(counts.indptr, values, lambda n: k1 * (1 - b + b * (n / mean)))
            below += values
            values *= k1 + 1
            values /= below
        return values

    def rarities(self, counts: Matrix) -> Array:
        """The factor that comes from the corpus."""
        return self.term_weights.take(counts.indices, mode="clip")

    def apply(self, counts: Matrix) -> Matrix:
        values = self.local(counts)
        values *= self.rarities(counts)
        weighted = counts._replace(values=values)
        if not values.all():
            weighted = weighted.keep(values != 0)
        indptr, _, values, _ = weighted
        if self.norm == "l1":
            values /= row_totals(indptr, values)
        elif self.norm == "l2":
            values /= row_totals(indptr, values**2, np.sqrt)
        return weighted
