"""Which rows repeat an earlier one that was kept, in memory that is linear in the rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simext import _core
from simext._matrix import Array, Matrix
from simext._measures import Measure
from simext._search.copies import distinct_rows
from simext._search.engine import Asked, Engine
from simext._search.functions import paired, pairwise
from simext._search.results import Pairs

# A join may list this many pairs, and so many more for each query; past that its rows are halved.
# A cluster of n near-copies has n²/2, nearly all between rows that will be dropped.
SPARE_PAIRS, PAIRS_A_QUERY = 1 << 18, 4
# A row's share of terms that others have is judged to within one of these.
SHARE_STEPS = 64


@dataclass(frozen=True)
class Repeats:
    """A row repeats another if its score with it, as the query, reaches the threshold.

    No row may be empty, and the measure must have any statistics that it needs.
    """

    measure: Measure
    threshold: float
    n_jobs: int | None
    progress: bool = False

    def keep(self, rows: Matrix) -> Array:
        """Going through in order, whether each row repeats none that was kept."""
        firsts, inverse = distinct_rows(rows)
        keep = firsts[inverse] == np.arange(len(inverse))
        # Under a measure such as dot, a row need not be close to its own copy.
        copied = np.unique(inverse[~keep])
        some = rows.take(firsts[copied])
        own_scores = paired(some, some, self.measure, n_jobs=self.n_jobs)
        keep |= np.isin(inverse, copied[~self.measure.reaches(own_scores, self.threshold)])
        keep[keep] = self._keep_distinct(rows if keep.all() else rows.take(np.flatnonzero(keep)))
        return keep

    def closest(
        self, queries: Matrix, rows: Matrix, before: Array | None = None
    ) -> tuple[Array, Array]:
        """For each query, the closest row that it repeats and their score, or -1 and NaN.

        With `before`, query i looks only at the rows before before[i].
        """
        n = queries.shape[0]
        found, scores = np.full(n, -1), np.full(n, np.nan)
        if not n or not rows.shape[0]:
            return found, scores
        firsts, _ = distinct_rows(rows)
        rows = rows if len(firsts) == rows.shape[0] else rows.take(firsts)
        engine, spans = Engine.build(self.measure, rows, None, self.n_jobs, queries), [(0, n)]
        while spans:
            begin, end = spans.pop()
            some = queries.slice(begin, end)
            if (pairs := self._join(engine, some)) is not None:
                asked, columns, values = pairs
            elif before is None:
                asked = np.arange(end - begin)
                columns, values = map(np.ravel, engine.top_k(some, 1, None, self.n_jobs))
            else:
                spans += [(begin, (begin + end) // 2), ((begin + end) // 2, end)]
                continue
            asked, columns = asked + begin, firsts[columns]
            counted = self.measure.reaches(values, self.threshold)
            places = np.flatnonzero(counted if before is None else columns < before[asked])
            best = places[np.diff(asked[places], prepend=-1) > 0]  # each query's first pair
            found[asked[best]], scores[asked[best]] = columns[best], values[best]
        return found, scores

    def could_match(self, rows: Matrix, is_shared: Array) -> Array:
        """False for rows too few of whose columns are `is_shared` with any other row."""
        sizes = np.diff(rows.indptr)
        if not self.measure.on_presence:
            return sizes > 0
        shared = np.diff(np.flatnonzero(is_shared.take(rows.indices)).searchsorted(rows.indptr))
        return (sizes > 0) & (shared * SHARE_STEPS > self._share_too_low * sizes)

    @cached_property
    def _share_too_low(self) -> int:
        """In steps. Measures on presence are ratios of counts, and no row is closer to a row than
        one that has just its shared terms."""
        parts, whole = np.tri(SHARE_STEPS + 1, SHARE_STEPS, -1), np.ones((1, SHARE_STEPS))
        scores = pairwise(whole, parts, self.measure), pairwise(parts, whole, self.measure).T
        return int((~self.measure.reaches(np.vstack(scores), self.threshold).any(axis=0)).sum()) - 1

    def _keep_distinct(self, rows: Matrix) -> Array:
        n = rows.shape[0]
        if n < 2:
            return np.ones(n, bool)
        pairs = self._join(Engine.build(self.measure, rows, None, self.n_jobs), range(n))
        if pairs is not None:
            return _core.keep_firsts(pairs.rows, pairs.columns, n, self.measure.symmetric)
        head, tail = rows.slice(0, n // 2), rows.slice(n // 2, n)
        in_head = self._keep_distinct(head)
        in_tail = self.closest(tail, head.take(np.flatnonzero(in_head)))[0] < 0
        in_tail[in_tail] = self._keep_distinct(tail.take(np.flatnonzero(in_tail)))
        return np.append(in_head, in_tail)

    def _join(self, engine: Engine, queries: Asked) -> Pairs | None:
        """None if there are too many. One query never has."""
        n = engine.count_queries(queries)
        most = SPARE_PAIRS + PAIRS_A_QUERY * n + engine.n_rows
        try:
            return engine.join(
                queries, self.threshold, None, self.n_jobs, self.progress, max_pairs=most
            )
        except MemoryError:
            if n == 1:
                raise
            return None
