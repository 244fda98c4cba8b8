"""Choosing among scored records: each row's best, pairs taken one to one, or groups."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from simext import _core
from simext._base.memory import allocate
from simext._matrix import Array
from simext._measures import as_measure
from simext._search.groups import average_linkage, strengths
from simext._search.results import Pairs
from simext.tables._candidates import Links, nearest
from simext.tables._records import Records, score_sharing
from simext.tables._values import number_together

Job = Literal["best", "one_to_one", "groups"]

# More than half, so that one of two words or of two equal columns is not enough. Other measures
# take what they give to texts that share this much of their n-grams.
THRESHOLD = 0.55
# Less will do for one column taken one to one, where a wrong match must first beat the right one.
ONE_TO_ONE_THRESHOLD = 0.5
# In a large table some row is always half like any other, by a common word. So by default a match
# below SURE must also lead the cosine of the RIVAL-th nearest record by LEAD.
SURE, RIVAL, LEAD = 0.8, 5, 0.15
# The nearest records by n-grams that are scored at first. Where even the last of those is close
# enough and more are wanted, the search is repeated for WIDENING times as many.
CANDIDATES = 20
WIDENING = 8
# A fragile value gets this many times the candidates.
FOR_FRAGILE = 4
# Widening for groups and for one to one stops at this many pairs, which bounds their memory.
MOST_PAIRS = 4_000_000


class Matcher:
    """Does one job, by the method of that name. Right rows are numbered after the left ones."""

    def __init__(self, records: Records, threshold: float | None, job: Job, progress: bool) -> None:
        self.records, self.grouping, self.progress = records, job == "groups", progress
        self.measure = records.measure or as_measure("cosine")
        self.by_default = threshold is None and not records.measure
        if threshold is None:
            is_lower = job == "one_to_one" and len(records.fields) == 1
            share = ONE_TO_ONE_THRESHOLD if is_lower else THRESHOLD
            threshold = score_sharing(share, records.measure) if records.measure else share
        self.threshold = threshold
        self.left, self.right = np.split(np.arange(len(records)), [records.n_left])
        # The rows of record r are members[starts[r]:starts[r] + sizes[r]].
        self.members = records.rows[np.argsort(records.of_row, kind="stable")]
        self.starts = np.cumsum(records.sizes) - records.sizes

    def best(self, k: int) -> Links:
        """Each left row's k best right rows, best first."""
        sizes = self.records.sizes
        twins = self._twins() if k == 1 else Links.stack([])
        asked = np.setdiff1d(self.left, twins.a, assume_unique=True)
        links = Links.stack([twins, self._search(asked, self.right, k, math.inf, self.by_default)])
        links = links.take(np.lexsort((*self._merit(links), links.a)))
        # The right rows that each pair of records gives, and then each left row's turn at them.
        counts = np.clip(k - _running_totals(links.a, sizes[links.b]), 0, sizes[links.b])
        n_pairs = int(counts @ sizes[links.a])
        allocate((n_pairs, 8), [np.int64], "lower k, or use a stricter threshold")
        pair, place = _spread(counts)
        links = Links(links.a, self.starts[links.b], links.scores).take(pair)
        links = links._replace(b=self.members[links.b + place])
        pair, place = _spread(sizes[links.a])
        links = links.take(pair)
        return links._replace(a=self.members[self.starts[links.a] + place])

    def one_to_one(self) -> Links:
        """Pairs of rows, best first, in which no row is used twice."""
        spare, taken, counts = self.records.sizes.astype(np.int64), [], []

        def take(links: Links) -> None:
            links = links.take(np.lexsort((links.a, *self._merit(links))))
            times = _core.take_in_turn(links.a, links.b, spare)
            taken.append(links.take(times > 0))
            counts.append(times[times > 0])

        take(self._twins())
        asked, n = self.left[spare[self.left] > 0], CANDIDATES
        while len(asked):
            links, crowded = self._scored(asked, self.right[spare[self.right] > 0], n)
            take(links)
            # These lost all their candidates to others, and may have more.
            asked = crowded[spare[crowded] > 0]
            n = max(min(n * WIDENING, MOST_PAIRS // max(len(asked), 1)), CANDIDATES)
        links = Links.stack(taken).take(_spread(np.concatenate(counts))[0])
        a, b = (
            self.members[self.starts[side] + _running_totals(side, np.ones_like(side))]
            for side in links[:2]
        )
        return Links(a, b, links.scores)

    def groups(self) -> tuple[Array, Array]:
        """Each row's group, numbered in order of appearance, and that group's central row."""
        records, everyone = self.records, self.left
        links = self._search(everyone, everyone, len(records), MOST_PAIRS)
        shape, direction = (len(records), len(records)), self.measure.higher_is_closer
        graph, least = strengths(Pairs.of(*links, shape, True, self.threshold, direction), None)
        labels = average_linkage(graph, least, records.sizes)

        # The central record has the best total score with its group's rows, its own among them.
        edges = graph.tocoo()
        inside = edges.data * records.sizes[edges.col] * (labels[edges.row] == labels[edges.col])
        totals = np.bincount(edges.row, inside, len(records))
        # Of that record's rows, the first with its commonest spelling.
        spellings = (field.spelling_of_row[records.rows] for field in records.fields)
        spelling = number_together(records.of_row, *spellings)
        uses = np.bincount(spelling)[spelling]
        order = np.lexsort((-uses, records.of_row, -totals.round(9)[records.of_row]))
        group_of_row = labels[records.of_row]
        _, firsts, places = np.unique(group_of_row[order], return_index=True, return_inverse=True)
        central = np.arange(records.n_rows)
        central[records.rows[order]] = records.rows[order[firsts]][places]
        # Copies that are too full of nulls to match each other stay apart.
        matched = records.share_filled() == 1
        matched[links.a[self._close(links.scores)]] = True
        alone = records.rows[~matched[records.of_row]]
        central[alone] = alone
        return number_together(central), central

    def _twins(self) -> Links:
        """The pairs that agree in every column. Nothing beats them, so they need no search."""
        records = self.records
        if records.measure:
            return Links.stack([])
        _, a, b = np.intersect1d(
            records.content[self.left], records.content[self.right], True, return_indices=True
        )
        links = Links(self.left[a], self.right[b], records.share_filled()[a])
        return links.take(links.scores == 1)

    def _merit(self, links: Links) -> tuple[Array, ...]:
        """Sort keys, last first: the best score, then the same text, then the first row."""
        differ = self.records.content[links.a] != self.records.content[links.b]
        return links.b, differ, -self.measure.sign * links.scores

    def _related(self, scores: Array) -> Array:
        return self.measure.is_evidence(scores, self.records.matrix.shape[1])

    def _close(self, scores: Array) -> Array:
        return self._related(scores) & self.measure.reaches(scores, self.threshold)

    def _scored(
        self, queries: Array, targets: Array, n: int, must_lead: bool = False
    ) -> tuple[Links, Array]:
        """The close pairs among each query's n nearest, and the queries that may have more.

        Groups get the other pairs too, which count towards their means.
        """
        records = self.records
        fragile = records.fragile & (n == CANDIDATES and not self.grouping)
        found = Links.stack(
            [
                nearest(records, queries[~fragile[queries]], targets, n, self.progress),
                nearest(records, queries[fragile[queries]], targets, n * FOR_FRAGILE, False),
            ]
        )
        scores = records.scores(*found, 0.0 if self.grouping else self.threshold)
        close = self._close(scores)
        lasts = np.flatnonzero(np.diff(found.a, append=-1))
        counts = np.diff(lasts, prepend=-1)
        if must_lead:
            rivals = found.scores.take(lasts - counts + RIVAL, mode="clip") * (counts >= RIVAL)
            close &= scores >= np.minimum(rivals + LEAD, SURE).repeat(counts)
        crowded = np.sort(found.a[lasts[(counts >= n) & close[lasts]]])
        kept = self._related(scores) if self.grouping else close
        return found._replace(scores=scores).take(kept), crowded

    def _search(
        self, queries: Array, targets: Array, k: int, most_pairs: float, must_lead: bool = False
    ) -> Links:
        """As `_scored`, widened until each query has k candidates or no more are close."""
        parts: list[Links] = []
        n = CANDIDATES
        while True:
            links, queries = self._scored(queries, targets, n, must_lead)
            wider = int(min(n * WIDENING, k + CANDIDATES, most_pairs / max(len(queries), 1)))
            if not len(queries) or n >= k or wider <= n:
                return Links.stack([*parts, links])
            parts.append(links.take(~np.isin(links.a, queries)))
            n = wider


def _spread(counts: Array) -> tuple[Array, Array]:
    """Each i, counts[i] times, beside 0, 1, ... counts[i] - 1."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def _running_totals(keys: Array, amounts: Array) -> Array:
    """For each entry, the sum of the amounts of earlier entries with its key."""
    order = np.argsort(keys, kind="stable")
    before = np.cumsum(amounts[order]) - amounts[order]
    totals = np.empty_like(before)
    totals[order] = before - before[np.searchsorted(keys[order], keys[order])]
    return totals
