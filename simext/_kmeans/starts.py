"""First centres for k-means, from single rows."""

from __future__ import annotations

import math

import numpy as np

from simext import _core
from simext._kmeans.centres import Members, make_centres
from simext._kmeans.lloyd import Block
from simext._matrix import Array, Matrix
from simext._search.engine import Engine


class Seeder:
    def __init__(self, block: Block, random: np.random.RandomState) -> None:
        self.block, self.random = block, random
        # A row with no terms is no use as a centre, unless there are no others.
        self.chances = block.weights * np.where(np.diff(block.matrix.indptr) > 0, 1, 1e-12)
        self.engine: Engine | None = None

    def random_rows(self, k: int) -> Matrix:
        chances = self.chances + 1e-300
        return self._centres(
            self.random.choice(len(chances), k, replace=False, p=chances / chances.sum())
        )

    def spread_rows(self, k: int) -> Matrix:
        """Greedy k-means++: of a few rows drawn by distance, take the one that helps most."""
        chosen = [self._draw(self.chances, 1)[0]]
        nearest = self._gaps(np.array(chosen))[0]
        for _ in range(k - 1):
            trials = self._draw(nearest * self.chances, 2 + int(math.log(k)))
            gaps = np.minimum(nearest, self._gaps(trials))
            best = np.argmin((gaps * self.chances).sum(axis=1))
            chosen.append(trials[best])
            nearest = gaps[best]
            nearest[trials[best]] = 0
        return self._centres(np.array(chosen))

    def _draw(self, chances: Array, n: int) -> Array:
        running = np.cumsum(chances if chances.any() else self.chances)
        return np.searchsorted(running, self.random.random_sample(n) * running[-1], side="right")

    def _gaps(self, rows: Array) -> Array:
        """How far every row is from each of these: finite, and not below 0."""
        block = self.block
        if self.engine is None:
            self.engine = Engine.build(block.measure, block.matrix, _core.EVERY_ROW, block.n_jobs)
        gaps = block.measure.to_loss(self.engine.pairwise(block.matrix.take(rows), block.n_jobs))
        finite = np.isfinite(gaps)
        gaps = np.where(finite, gaps, 2 * abs(gaps[finite]).max(initial=1))
        gaps -= np.minimum(gaps.min(axis=1, keepdims=True), 0)
        return gaps**2 if block.measure.squared_loss else gaps

    def _centres(self, rows: Array) -> Matrix:
        block = self.block
        members = Members(block.matrix.take(rows), np.ones(len(rows)), block.rule, 1)
        totals = members.totals(np.arange(len(rows)), len(rows), block.rule.cut)
        totals.size = len(rows) * block.members.size / block.weights.sum()
        return make_centres(totals, block.rule)
