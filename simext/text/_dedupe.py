"""Dropping the texts that repeat others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from simext._base.public import public
from simext._matrix import Array, Matrix, stack
from simext._measures import Measure, MeasureLike, as_measure
from simext._search.repeats import Repeats
from simext.text._analyzer import Analyzer, in_batches
from simext.text._counted import drain, map_batches
from simext.text._weighting import Weighting, check_unlabelled, column_totals

THRESHOLD = 0.8
# Every word counts, since "not" can be the whole difference.
TERMS = {"ngram_range": (3, 3), "stop_words": None, "min_length": 1}


@public
class Duplicates(NamedTuple):
    """What `dedupe` found, with one entry for each text.

    `keep` is a boolean mask. A dropped text's `original` is the position of the closest kept text
    before it, or of the closest in `against`, and `scores` has their score. A kept text has -1 and
    NaN.
    """

    keep: Array
    original: Array
    scores: Array


def dedupe(
    texts: Iterable[str],
    threshold: float | None = None,
    against: Iterable[str] | None = None,
    *,
    measure: MeasureLike = "jaccard",
    weighting: str = "sublinear",
    n_jobs: int | None = None,
    progress: bool = False,
    **analysis: Any,
) -> Duplicates:
    """Finds copies and near-copies, exactly.

    Going through in order, a text is dropped if it is as close as `threshold` to one that was kept.
    A text that is too short or too bare for any term is one term itself. Blank texts are kept.

    Parameters
    ----------
    texts : iterable of str
        Read once. Only their terms are held.
    threshold : float, optional
        By default 0.8, under a measure by which copies score 1. Others need one.
    against : iterable of str, optional
        Drop the texts that are close to one of these, and no others.
    measure : str or Measure
        Under an asymmetric one, the text that may be dropped is the query.
    weighting : str
        As in `TextVectorizer`, learnt from both lists. Measures on presence, as Jaccard, ignore it.
    n_jobs : int, optional
    progress : bool
    **analysis
        TextVectorizer's tokens, ngram_range, lowercase, strip_accents, min_length, stop_words,
        normalize_words and language. By default the terms are 3-grams of all words.

    Examples
    --------
    >>> found = dedupe(["The fox ran off.", "An owl sat still.", "the fox ran off"])
    >>> found.keep.tolist(), found.original.tolist()
    ([True, True, False], [-1, -1, 0])
    """
    job = Dedupe.of(threshold, measure, weighting, analysis, n_jobs, progress)
    return job.run(texts, against)[0]


class Candidates(NamedTuple):
    """Of some texts, those that could be close to another."""

    rows: Matrix
    positions: Array  # among the texts
    n_texts: int

    def take(self, wanted: Array) -> Candidates:
        places = np.flatnonzero(wanted)
        return Candidates(self.rows.take(places), self.positions[places], self.n_texts)

    def split(self, n: int) -> tuple[Candidates, Candidates]:
        """Those among the first n texts, and among the others."""
        rows, positions, n_texts = self
        edge = int(positions.searchsorted(n))
        return (
            Candidates(rows.slice(0, edge), positions[:edge], n),
            Candidates(rows.slice(edge, len(positions)), positions[edge:] - n, n_texts - n),
        )


@dataclass(frozen=True)
class Dedupe:
    """The steps of `dedupe`, which Dask takes a partition at a time."""

    analyzer: Analyzer
    weighting: str
    repeats: Repeats

    @classmethod
    def of(
        cls,
        threshold: float | None,
        measure: MeasureLike,
        weighting: str,
        analysis: Mapping[str, Any],
        n_jobs: int | None,
        progress: bool = False,
    ) -> Dedupe:
        chosen = as_measure(measure)
        check_unlabelled("dedupe", chosen, weighting)
        analyzer = replace(Analyzer.of({**TERMS, **analysis}), matching=True)
        repeats = Repeats(chosen, _checked(threshold, chosen), n_jobs, progress)
        return cls(analyzer, weighting, repeats)

    def run(
        self, texts: Iterable[str], against: Iterable[str] | None
    ) -> tuple[Duplicates, list[int]]:
        """Also gives the number of texts with no terms, in each of the two lists."""
        n = 0

        def batches() -> Iterator[list[str]]:
            nonlocal n
            for _, batch in in_batches(texts):
                n += len(batch)
                yield batch
            if against is not None:
                yield from (batch for _, batch in in_batches(against, "against"))

        n_jobs, progress = self.repeats.n_jobs, self.repeats.progress
        both = chain.from_iterable(batches())
        parts = self.analyzer.count(both, n_jobs, progress, named=False).learn()[1]
        is_empty = np.concatenate([np.diff(part.indptr) == 0 for part in parts])
        n_tokens = sum(float(part.values.sum()) for part in parts)
        found = self.candidates(parts, column_totals(parts), len(is_empty), n_tokens)
        job = self.under(self.repeats.measure.fitted(found.rows))
        own, others = found.split(n)
        duplicates = job.within(own) if against is None else job.against(own, others)
        return duplicates, [int(one.sum()) for one in np.split(is_empty, [n])]

    def under(self, measure: Measure) -> Dedupe:
        return replace(self, repeats=replace(self.repeats, measure=measure))

    def candidates(
        self, counts: list[Matrix], frequencies: Array, n_texts: int, n_tokens: float
    ) -> Candidates:
        """Uses up the counts. The totals are the whole corpus's."""
        is_shared, weighting = frequencies > 1, None
        if not self.repeats.measure.on_presence:
            weighting = Weighting.of_totals(self.weighting, "auto", frequencies, n_texts, n_tokens)

        def choose(part: Matrix, _: object) -> tuple[Matrix, Array]:
            rows = weighting.apply(part) if weighting else part
            wanted = self.repeats.could_match(rows, is_shared)
            return rows.take(np.flatnonzero(wanted)), wanted

        parts, masks = zip(*map_batches(choose, drain(counts), self.repeats.n_jobs), strict=True)
        wanted = np.concatenate(masks)
        return Candidates(stack(parts), np.flatnonzero(wanted), len(wanted))

    def against(self, texts: Candidates, others: Candidates) -> Duplicates:
        return _duplicates(texts, others, *self.repeats.closest(texts.rows, others.rows))

    def within(self, texts: Candidates, still_in: Array | None = None) -> Duplicates:
        """Texts that are not `still_in` are dropped anyway, and may get an original here."""
        keep = (
            np.ones(len(texts.positions), bool) if still_in is None else still_in[texts.positions]
        )
        keep[keep] = self.repeats.keep(texts.rows if keep.all() else texts.take(keep).rows)
        kept, dropped = texts.take(keep), texts.take(~keep)
        before = kept.positions.searchsorted(dropped.positions)
        return _duplicates(dropped, kept, *self.repeats.closest(dropped.rows, kept.rows, before))


def _duplicates(texts: Candidates, others: Candidates, found: Array, scores: Array) -> Duplicates:
    original, all_scores = np.full(texts.n_texts, -1), np.full(texts.n_texts, np.nan)
    original[texts.positions] = np.append(others.positions, -1)[found]
    all_scores[texts.positions] = scores
    return Duplicates(original < 0, original, all_scores)


def usual_threshold(measure: Measure, job: str, option: str) -> float:
    """There is one only where copies score 1."""
    if not measure.higher_is_closer or measure.range[1] != 1:
        raise ValueError(f"{job} under {measure} needs a {option}")
    return THRESHOLD


def _checked(threshold: Any, measure: Measure) -> float:
    lowest, highest = measure.range
    if threshold is None:
        return usual_threshold(measure, "dedupe", "threshold")
    if not isinstance(threshold, Real):
        raise TypeError(f"threshold must be a number, not {threshold!r:.40}")
    if not lowest <= float(threshold) <= highest:
        raise ValueError(
            f"threshold must be from {lowest:g} to {highest:g} under {measure}, not {threshold}"
        )
    return float(threshold)
