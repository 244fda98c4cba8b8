"""The rows to be matched, as distinct records that can be scored against each other."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist
from scipy import sparse

from simext._base.threads import run_blocks
from simext._matrix import Array, as_matrix, stack
from simext._measures import Measure
from simext._search.functions import paired, pairwise
from simext.tables._values import as_texts, folded, number_texts, number_together
from simext.text._analyzer import Analyzer
from simext.text._weighting import Weighting, rarity

# A column's name, and its cells: those of the left table, then those of the right.
Cells = tuple[Any, Sequence[Any]]

# One typing error can spoil all the 3-grams of a short value, so where values have fewer
# characters than this on average, 2-grams are taken too.
SHORT = 10
# In other columns, errors leave so few 3-grams of a value up to this long that it is easily missed.
FRAGILE = 12
# A few rows cannot show that an n-gram is common, so rarity is judged as if there were this many
# more, which lack it.
UNSEEN_ROWS = 100
# Each edit keeps this share of the edit similarity: a few edits are typing errors, and many are
# another name, however long the rest is.
KEPT_PER_EDIT = 0.92
# Any two texts can be lined up a little, so edit similarity below this means nothing.
CHANCE = 0.4
# Past this many characters, a few edits leave nearly all the n-grams whole.
LONGEST_EDITED = 256
MOST_EDITS = int(math.log(CHANCE, KEPT_PER_EDIT))
# By the longer text's length and the number of edits. It is 0 for nulls, and past either limit.
EDIT_SIMILARITY = np.pad(
    [
        [(1 - edits / length) * KEPT_PER_EDIT**edits for edits in range(MOST_EDITS + 1)]
        for length in range(1, LONGEST_EDITED + 1)
    ],
    [(1, 1), (0, 1)],
)
# A rough cost in seconds, which only decides how work is spread over threads.
PER_PAIR = 2e-7
# Pairs whose rows or texts are gathered at a time.
PAIRS_AT_ONCE = 1 << 14


class Field:
    """One compared column. Values that fold to the same text are one value."""

    def __init__(self, cells: Cells, options: dict[str, Any], n_jobs: int | None) -> None:
        spellings, self.spelling_of_row = as_texts(cells[1], cells[0])
        folding = {name: options.get(name, True) for name in ("lowercase", "strip_accents")}
        texts, values = number_texts(folded(spellings, **folding))
        self.value_of_row, self.n_jobs = values[self.spelling_of_row], n_jobs
        # A null is value -1, so each of these ends with a blank.
        self.unspaced = np.array([text.replace(" ", "") for text in texts] + [""], object)
        self.lengths = np.fromiter(map(len, self.unspaced), np.int64, len(self.unspaced))
        usual: dict[str, Any] = {"tokens": "word_chars", "stop_words": None, "min_length": 1}
        if options.get("tokens", "word_chars") == "word_chars" and self.lengths.sum() < SHORT * len(
            texts
        ):
            usual["ngram_range"] = (2, 3)
        self.fragile = (self.lengths <= FRAGILE) & ("ngram_range" not in usual)
        analyzer = replace(Analyzer.of(usual | options), matching=True)
        counts = stack(analyzer.count([*texts, ""], n_jobs, named=False).learn()[1])
        frequencies = np.bincount(counts.indices, minlength=counts.shape[1] + 1)
        weights = rarity("sublinear", frequencies, len(texts) + UNSEEN_ROWS)
        self.rows = Weighting("sublinear", "l2", weights, 1.0).apply(counts).to_scipy()

    def information(self, sides: Array) -> float:
        """How well it tells rows apart: its values' entropy, less as more of them are null."""
        filled = self.value_of_row >= 0
        if not filled.any():
            return 0.0
        shares = np.bincount(self.value_of_row[filled]) / filled.sum()
        share_filled = min(filled[sides == side].mean() for side in np.unique(sides))
        return float((1 - shares @ np.log(shares)) * share_filled)

    def scores(self, a: Array, b: Array, measure: Measure | str) -> Array:
        scores = np.empty(len(a))

        def score(begin: int, end: int, _: object) -> None:
            span = slice(begin, end)
            scores[span] = paired(self.rows[a[span]], self.rows[b[span]], measure, n_jobs=1)

        if len(a):
            block = max(PAIRS_AT_ONCE * SHORT // max(int(self.lengths.mean()), SHORT), 1)
            run_blocks(score, len(a), 10 * PER_PAIR * len(a), self.n_jobs, block=block)
        return scores

    def edit_scores(self, a: Array, b: Array, floors: Array | float) -> Array:
        """Edit similarity, or 0 where that is below the floor or below chance."""
        floors = np.broadcast_to(np.maximum(floors, CHANCE), a.shape)
        scores = np.zeros(len(a))

        def score(begin: int, end: int, _: object) -> None:
            x, y, floor = a[begin:end], b[begin:end], floors[begin:end]
            longer = np.maximum(self.lengths[x], self.lengths[y]).clip(max=LONGEST_EDITED + 1)
            # The difference in length is the fewest edits there can be.
            fewest = np.abs(self.lengths[x] - self.lengths[y]).clip(max=MOST_EDITS + 1)
            some = np.flatnonzero(EDIT_SIMILARITY[longer, fewest] >= floor)
            texts = self.unspaced[x[some]].tolist(), self.unspaced[y[some]].tolist()
            edits = cpdist(*texts, scorer=OSA.distance, score_cutoff=MOST_EDITS, dtype=np.int64)
            found = EDIT_SIMILARITY[longer[some], edits]
            scores[begin + some] = found * (found >= floor[some])

        run_blocks(score, len(a), PER_PAIR * len(a), self.n_jobs, block=PAIRS_AT_ONCE)
        return scores


def score_sharing(share: float, measure: Measure) -> float:
    """What two texts of 20 n-grams each score if this share of those is common to both."""
    terms = np.arange(40)
    one, other = terms < 20, np.roll(terms < 20, round(20 * (1 - share)))
    # With the third row, all terms are equally rare for the measures that ask.
    rows = np.array([one, other, ~other]) / np.sqrt(20)
    measure = replace(measure, statistics=None) if measure.built_in else measure
    return float(pairwise(rows[:1], rows[1:], measure)[0, 0])


class Records:
    """Rows of one table that agree in every compared column are one record, and are scored once.

    Records are numbered in order of their first rows, so the left table's come first.
    """

    def __init__(
        self,
        compared: Sequence[Cells],
        equal: Sequence[Cells],
        n_left: int,
        weights: Sequence[float] | None,
        measure: Measure | None,
        analysis: dict[str, Any],
        n_jobs: int | None,
    ) -> None:
        self.measure, self.n_jobs = measure, n_jobs
        self.fields = [Field(cells, analysis, n_jobs) for cells in compared]
        self.n_rows = len(compared[0][1])
        sides = (np.arange(self.n_rows) >= n_left).astype(np.int64)
        if weights is None:
            several = len(compared) > 1
            weights = [field.information(sides) if several else 1 for field in self.fields]
        self.weights = np.divide(weights, sum(weights) or 1)

        blocks = [np.zeros(self.n_rows, np.int64), *map(_exact_values, equal)]
        values = [field.value_of_row for field in self.fields]
        # The other rows are in no record.
        self.rows = np.flatnonzero((np.min(blocks, axis=0) >= 0) & (np.max(values, axis=0) >= 0))
        block = number_together(*(column[self.rows] for column in blocks))
        content = number_together(block, *(column[self.rows] for column in values))
        self.of_row = number_together(sides[self.rows], content)
        _, firsts, self.sizes = np.unique(self.of_row, return_index=True, return_counts=True)
        self.block, self.content = block[firsts], content[firsts]
        self.values = [column[self.rows[firsts]] for column in values]
        self.n_left = int(np.searchsorted(self.rows[firsts], n_left))

        # The rows that are searched. Their products are the weighted means of the cosines.
        parts = [field.rows[v] for field, v in zip(self.fields, self.values, strict=True)]
        self.searched_by: Measure | str = "dot"
        self.fragile = self.fields[0].fragile[self.values[0]] & (len(parts) == 1 and not measure)
        if len(parts) > 1:
            scaled = [part * np.sqrt(w) for part, w in zip(parts, self.weights, strict=True)]
            self.matrix = sparse.hstack(scaled, format="csr")
        else:
            self.matrix = parts[0]
            self.searched_by = _fitted(measure, self.fields[0]) if measure else "cosine"

    def __len__(self) -> int:
        return len(self.sizes)

    def scores(self, a: Array, b: Array, found: Array, floor: float) -> Array:
        """The scores of pairs of records, from what the search found. Those that are below the
        floor may come out lower still.
        """
        if len(self.fields) == 1:
            if self.measure:
                return found
            (field,), (values,) = self.fields, self.values
            edited = field.edit_scores(values[a], values[b], np.maximum(found, floor))
            return np.maximum(found, edited)
        scores = np.zeros(len(a)) if self.measure else found.copy()
        for field, values, weight in zip(self.fields, self.values, self.weights, strict=True):
            x, y = values[a], values[b]
            if weight and self.measure:
                own = field.scores(x, y, _fitted(self.measure, field))
                scores += weight * np.where((x < 0) | (y < 0), score_sharing(0, self.measure), own)
            elif weight:
                edited = field.edit_scores(x, y, 0.0)
                near = np.flatnonzero((edited > 0) & (x != y))
                cosines = field.scores(x[near], y[near], "cosine")
                scores[near] += weight * np.maximum(edited[near] - cosines, 0)
        # So that agreeing in every column is 1, however the weights add up.
        return scores.round(12)

    def share_filled(self) -> Array:
        """For each record, the weight of the columns in which it is not null."""
        return (self.weights @ (np.array(self.values) >= 0)).round(12)


def _fitted(measure: Measure, field: Field) -> Measure:
    return measure.fitted(as_matrix(field.rows))


def _exact_values(cells: Cells) -> Array:
    texts, places = as_texts(cells[1], cells[0])
    return number_texts(texts)[1][places]
