"""The weights of a TextIndex, and how they follow its changes.

Rows and queries always use the same weight for a term, so that copies score as copies. When a
term's weight has drifted too far from the one that a fresh index would give, it takes that one, and
only the rows that hold it are built again.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from simext._index.state import State, Weights
from simext._matrix import Array, Matrix, stack
from simext._measures import Measure
from simext.text._analyzer import Analyzer
from simext.text._counted import drain
from simext.text._vocabulary import Vocabulary
from simext.text._weighting import Weighting, column_totals, name_of

# If no weight is off by more than this share, no cosine is off by more than about as much.
DRIFT = 0.025
# For what moves scores that have no top, and may be in the tens: their term weights, BM25's mean
# length, and the number of terms that kl smooths over.
SLIGHT_DRIFT = 0.001
# Up to this many texts, learning everything again costs about as much as finding what drifted.
SMALL_INDEX = 1000


@dataclass
class TermWeights(Weights):
    analyzer: Analyzer
    vocabulary: Vocabulary
    weighting: Weighting
    # False under BM25. A query's counts then carry the rarities, so that no row depends on those.
    alike: bool = field()
    n_columns: int = field()
    # The totals of the rows that `counted` marks, by place.
    frequencies: Array
    n_tokens: float
    counted: Array
    n_revisions: int = 0  # rows built again since all were

    @classmethod
    def of(
        cls,
        counts: Matrix,
        analyzer: Analyzer,
        vocabulary: Vocabulary,
        scheme: str,
        norm: str | None,
        alike: bool,
    ) -> TermWeights:
        n, frequencies, n_tokens = counts.shape[0], column_totals([counts]), _n_tokens(counts)
        weighting = Weighting.of_totals(scheme, norm, frequencies, n, n_tokens)
        width, counted = _width(frequencies), np.ones(n, bool)
        return cls(analyzer, vocabulary, weighting, alike, width, frequencies, n_tokens, counted)

    def of_rows(self, stored: Matrix) -> Matrix:
        if self.alike:
            return self.weighting.apply(stored)
        return stored._replace(values=self.weighting.local(stored))

    def of_queries(self, given: Matrix) -> Matrix:
        if self.alike:
            return self.weighting.apply(given)
        return given._replace(values=given.values * self.weighting.rarities(given))

    def count(self, texts: Iterable[str], n_jobs: int | None) -> tuple[Matrix, list[str]]:
        """The texts' counts, and the unknown terms, whose columns follow the vocabulary's."""
        counted = self.analyzer.count(texts, n_jobs)
        columns, unknown = counted.columns_adding(self.vocabulary)
        parts = counted.to_matrices(columns, len(self.vocabulary) + len(unknown))
        return parts[0] if len(parts) == 1 else compact(parts), unknown


def compact(parts: list[Matrix]) -> Matrix:
    """Counts in one matrix, of the smallest type that holds them. Uses up the list."""
    kind = np.min_scalar_type(int(max(part.values.max(initial=0) for part in parts)))
    return stack([part._replace(values=part.values.astype(kind)) for part in drain(parts)])


def in_use(state: State[TermWeights]) -> tuple[Matrix, Vocabulary, Array]:
    """The counts and terms without those of removed texts, and the columns that are left."""
    counts, vocabulary = state.live_rows(), state.weights.vocabulary
    used = np.zeros(len(vocabulary), bool)
    used[counts.indices] = True
    columns = np.flatnonzero(used)
    if len(columns) < len(vocabulary):
        counts = counts._replace(indices=np.cumsum(used, dtype=np.int32)[counts.indices] - 1)
        vocabulary = vocabulary.take(columns)
    return counts._replace(shape=(counts.shape[0], len(columns))), vocabulary, columns


def afresh(state: State[TermWeights], measure: Measure, n_jobs: int | None) -> State[TermWeights]:
    old, (counts, vocabulary, _) = state.weights, in_use(state)
    scheme, norm = old.weighting.scheme, old.weighting.norm
    weights = TermWeights.of(counts, old.analyzer, vocabulary, scheme, norm, old.alike)
    return State.of(counts, state.live_ids, state.next_id, measure, weights, n_jobs)


def revised(state: State[TermWeights], n_jobs: int | None) -> State[TermWeights] | None:
    """The state with its weights brought up to date, or None if it had better be made afresh."""
    if len(state) <= SMALL_INDEX or state.has_many_removed:
        return None
    weights, measure, old = _recounted(state), state.measure, state.weights.weighting
    frequencies = weights.frequencies
    fresh = Weighting.of_totals(old.scheme, old.norm, frequencies, len(state), weights.n_tokens)
    if name_of(old.scheme) == "bm25" and _off(old.mean_length, fresh.mean_length, SLIGHT_DRIFT):
        return None
    if measure.reads_width and _off(weights.n_columns, _width(frequencies), SLIGHT_DRIFT):
        return None

    drifted = np.empty(0, np.int64)
    if weights.alike:
        share = DRIFT if math.isfinite(measure.range[1]) else SLIGHT_DRIFT
        in_rows, n = old.term_weights[:-1], len(old.term_weights) - 1
        held, off = frequencies[:n] > 0, _off(in_rows, fresh.term_weights[:n], share)
        np.copyto(fresh.term_weights[:n], in_rows, where=held & ~off)
        drifted = np.flatnonzero(held & off)
    if frequencies[drifted].sum() > len(state):
        return None
    places = state.to_revise(drifted)
    # Each revision builds the earlier ones' rows too, until that has cost as much as building all.
    n_revisions = weights.n_revisions + (len(places) if len(drifted) else 0)
    if n_revisions > len(state):
        return None
    weighting = replace(fresh, mean_length=old.mean_length)
    weights = replace(weights, weighting=weighting, n_revisions=n_revisions)
    state = replace(state, weights=weights, stale=False)
    if len(drifted) and len(places):
        state = replace(state, revised=state.only(places, places, n_jobs))
    return state.built(n_jobs)


def _recounted(state: State[TermWeights]) -> TermWeights:
    old, n = state.weights, len(state.ids)
    alive = np.ones(n, bool) if state.alive is None else state.alive
    counted = np.append(old.counted, np.zeros(n - len(old.counted), bool))
    frequencies, n_tokens = np.zeros(len(old.vocabulary), np.int64), old.n_tokens
    frequencies[: len(old.frequencies)] = old.frequencies
    for sign, changed in ((1, alive & ~counted), (-1, counted & ~alive)):
        counts = state.take(np.flatnonzero(changed))
        np.add.at(frequencies, counts.indices, sign)
        n_tokens += sign * _n_tokens(counts)
    return replace(old, frequencies=frequencies, n_tokens=n_tokens, counted=alive)


def _off(used: Array | float, right: Array | float, share: float) -> Array:
    return np.abs(used - right) > share * right


def _n_tokens(counts: Matrix) -> float:
    return float(counts.values.sum())


def _width(frequencies: Array) -> int:
    """Smoothing needs at least two columns."""
    return max(int(np.count_nonzero(frequencies)), 2)
