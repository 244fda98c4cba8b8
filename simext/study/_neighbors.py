"""One fold of kNN under each measure. Measures that rank alike are searched once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from time import perf_counter

import numpy as np

from simext._matrix import Array, Matrix, stack
from simext._measures import Measure
from simext._search.results import Neighbors
from simext._search.votes import NOBODY, Voters, has_terms, winners_at
from simext.metrics import score_predictions
from simext.study._plan import Plan

# k is chosen by leaving out, one at a time, up to this many training texts. Their search is
# over half of a large study's time.
CHOOSING_TEXTS = 1000
# A text that is left out takes its copies along. The search goes at most this much deeper for them.
MOST_COPIES = 100
# Measures that differ often agree on the nearest few, so a search lists at least this many.
LEAST_DEPTH = 10
# Two measures are compared on about this many neighbours a fold, which bounds the memory held.
COMPARED = 100_000
# Once they have agreed on this many, the second is searched no more.
ENOUGH_AGREEMENT = 20_000
# Scores this close, relatively, may have been put in order by rounding alone.
ROUNDING = 1e-9


class Alike:
    """Which measures find the same neighbours, but for the order of ties, in every fold so far."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self.firsts = dict.fromkeys(measures, measures[0])
        self._agreed = dict.fromkeys(measures, 0)
        self._seen: dict[Measure, tuple[Measure, Array]] = {}
        self._alone: set[Measure] = set()  # those that none is still being compared with

    def is_settled(self, measure: Measure) -> bool:
        return self._agreed[measure] >= ENOUGH_AGREEMENT

    def observe(self, measure: Measure, found: Neighbors) -> None:
        """Call it for the measures in their order, and then `end_fold`."""
        if measure in self._alone:
            return
        ranks, before = _ranks(found), self.firsts[measure]
        for other, (its_before, its_ranks) in self._seen.items():
            if its_before is before and np.array_equal(ranks, its_ranks):
                self.firsts[measure] = other
                self._agreed[measure] += int((ranks >= 0).sum())
                return
        self.firsts[measure], self._agreed[measure] = measure, 0
        self._seen[measure] = before, ranks

    def end_fold(self) -> None:
        self._seen.clear()
        unsettled = (first for one, first in self.firsts.items() if not self.is_settled(one))
        self._alone = {first for first, n in Counter(unsettled).items() if n == 1}


def _ranks(found: Neighbors) -> Array:
    """Each neighbour with its rank as one number, in an order that does not depend on ties."""
    indices, scores = (one[:: found.indices.size // COMPARED + 1] for one in found)
    level = np.isclose(scores[:, :-1], scores[:, 1:], rtol=ROUNDING, atol=0)
    ranks = np.pad(~level, [(0, 0), (1, 0)]).cumsum(axis=1)
    # Those of the last rank may tie with others that were not listed, so any would do.
    codes = np.where(ranks == ranks[:, -1:], NOBODY - 1, (ranks << 32) + indices)
    return np.sort(np.where(indices == NOBODY, NOBODY, codes), axis=1)


def vote(
    train: Matrix,
    test: Matrix,
    labels: Array,
    groups: Array,
    ks: Sequence[int],
    fold: int,
    alike: Alike,
    plan: Plan,
) -> Iterator[tuple[Measure, Array, int, float]]:
    """Each measure, its line of predictions for each k, the line chosen, and its seconds.

    `labels` and `groups` are the training rows'.
    """
    n_test, n_classes = test.shape[0], labels.max() + 1
    order = np.random.default_rng([plan.random_state or 0, fold]).permutation
    # With one k there is nothing to choose, but the first fold still shows which measures differ.
    n_left_out = CHOOSING_TEXTS if len(ks) > 1 or fold == 0 else 1
    left_out = order(np.flatnonzero(has_terms(train)))[:n_left_out]
    queries = stack([test, train.take(left_out)])
    n_copies = np.bincount(groups)[groups[left_out]]
    depth = max(*ks, LEAST_DEPTH) + min(
        int(np.median(n_copies)) if len(left_out) else 1, MOST_COPIES
    )
    results: dict[Measure, tuple[Array, int, float]] = {}
    for measure in plan.measures:
        if alike.is_settled(measure):
            yield measure, *results[alike.firsts[measure]]
            continue
        started = perf_counter()
        found = Voters.of(train, measure, plan.n_jobs).search(queries, depth, n_jobs=plan.n_jobs)
        seconds = perf_counter() - started
        alike.observe(measure, found)
        started = perf_counter()
        _drop_copies(found.indices[n_test:], groups, groups[left_out])
        winners = winners_at(found.indices[:, : max(ks)], labels, ks, str(plan.weights))
        trial = score_predictions(labels[left_out], winners[:, n_test:], n_classes)
        seconds += perf_counter() - started
        results[measure] = winners[:, :n_test], int(trial[str(plan.metric)].argmax()), seconds
        yield measure, *results[measure]
    alike.end_fold()


def _drop_copies(neighbors: Array, groups: Array, own: Array) -> None:
    """Takes each row and its copies out of its own list and closes the gaps, in place."""
    dropped = groups[neighbors] == own[:, None]
    neighbors[dropped] = NOBODY
    neighbors[:] = np.take_along_axis(neighbors, np.argsort(dropped, axis=1, kind="stable"), 1)
