"""dedupe, as a task for each pair of partitions.

Each partition is cut into terms once. A term's column is then the one that the first partition to
have it gave it, so no worker holds the whole vocabulary. A partition's texts are checked against
what each earlier one kept, and then against each other.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask import delayed
from distributed import Future

from simext._matrix import MAX_COLUMNS, Array, Matrix, stack
from simext._measures import Measure, MeasureLike, Statistics
from simext.dask._blocks import check_blocks, merge_tree, with_statistics
from simext.text._dedupe import Candidates, Dedupe, Duplicates
from simext.text._vocabulary import Vocabulary
from simext.text._weighting import column_totals


class Terms(NamedTuple):
    """A partition's terms, each with the number of texts that have it and a column."""

    vocabulary: Vocabulary
    frequencies: Array
    columns: Array


def dedupe(
    blocks: Sequence[Future],
    threshold: float | None = None,
    against: Sequence[Future] | None = None,
    *,
    measure: MeasureLike = "jaccard",
    weighting: str = "sublinear",
    n_jobs: int | None = 1,
    **analysis: Any,
) -> list[Future]:
    """As `simext.dedupe`, for futures of lists of texts.

    Gives a future of `Duplicates` for each block. Originals are numbered through all the blocks.
    """
    job = Dedupe.of(threshold, measure, weighting, analysis, n_jobs)
    check_blocks(blocks, "blocks")
    if against is not None:
        check_blocks(against, "against")
    client, n = blocks[0].client, len(blocks)
    counted = client.compute([delayed(_count)(job, block) for block in [*blocks, *(against or ())]])
    heights, widths, tokens = zip(*client.gather(client.map(_sizes, counted)), strict=True)
    if sum(widths) > MAX_COLUMNS:
        raise ValueError(f"the blocks have {sum(widths):,} terms; the limit is {MAX_COLUMNS:,}")

    first_columns = np.cumsum([0, *widths]).tolist()
    own = [delayed(_terms)(*part) for part in zip(counted, first_columns, strict=False)]
    texts, n_new = [], []
    for i, terms in enumerate(own):
        for other in own[:i] + own[i + 1 :]:
            terms = delayed(_merged)(terms, other, n_jobs)
        totals = sum(heights), sum(tokens), sum(widths)
        texts.append(delayed(_candidates)(job, counted[i], terms, *totals))
        n_new.append(delayed(_count_from)(terms, first_columns[i]))
    fitted = with_statistics(job.repeats.measure, [part.rows for part in texts])
    shared = delayed(_under)(job, fitted, delayed(sum)(n_new))

    searched = [] if against is None else texts[n:]
    firsts = np.cumsum([0, *heights[0 if against is None else n :]]).tolist()
    results = []
    for i, part in enumerate(texts[:n]):
        found = [
            delayed(_against)(shared, part, *one) for one in zip(searched, firsts, strict=False)
        ]
        result = (
            merge_tree(partial(_closest, sign=job.repeats.measure.sign), found) if found else None
        )
        if against is None:
            result = delayed(_within)(shared, part, result, firsts[i])
            searched.append(delayed(_kept)(part, result))
        results.append(result)
    return client.compute(results)


def _count(job: Dedupe, texts: Iterable[str]) -> tuple[Vocabulary, Matrix]:
    vocabulary, parts = job.analyzer.count(texts, job.repeats.n_jobs).learn()
    return vocabulary, stack(parts)


def _sizes(counted: tuple[Vocabulary, Matrix]) -> tuple[int, int, float]:
    return *counted[1].shape, float(counted[1].values.sum())


def _terms(counted: tuple[Vocabulary, Matrix], first: int) -> Terms:
    vocabulary, counts = counted
    columns = np.arange(first, first + len(vocabulary), dtype=np.int32)
    return Terms(vocabulary, column_totals([counts]), columns)


def _merged(terms: Terms, other: Terms, n_jobs: int | None) -> Terms:
    places = other.vocabulary.find_all(terms.vocabulary, n_jobs)
    frequencies = terms.frequencies + np.append(other.frequencies, 0)[places]
    columns = np.minimum(terms.columns, np.append(other.columns, np.int32(MAX_COLUMNS))[places])
    return Terms(terms.vocabulary, frequencies, columns)


def _count_from(terms: Terms, first: int) -> int:
    return int((terms.columns >= first).sum())


def _candidates(
    job: Dedupe,
    counted: tuple[Vocabulary, Matrix],
    terms: Terms,
    n_texts: int,
    n_tokens: float,
    width: int,
) -> Candidates:
    found = job.candidates([counted[1]], terms.frequencies, n_texts, n_tokens)
    indptr, indices, values, (height, _) = found.rows
    return found._replace(rows=Matrix(indptr, terms.columns[indices], values, (height, width)))


def _under(job: Dedupe, measure: Measure, n_terms: int) -> Dedupe:
    """Columns are left unused where blocks share a term, so they outnumber the terms."""
    if measure.reads_width:
        measure = replace(measure, statistics=Statistics(n_columns=n_terms))
    return job.under(measure)


def _numbered_from(found: Duplicates, first: int) -> Duplicates:
    return found._replace(original=np.where(found.keep, -1, found.original + first))


def _against(job: Dedupe, texts: Candidates, others: Candidates, first: int) -> Duplicates:
    return _numbered_from(job.against(texts, others), first)


def _within(job: Dedupe, texts: Candidates, earlier: Duplicates | None, first: int) -> Duplicates:
    found = _numbered_from(job.within(texts, None if earlier is None else earlier.keep), first)
    return found if earlier is None else _closest([earlier, found], job.repeats.measure.sign)


def _kept(texts: Candidates, found: Duplicates) -> Candidates:
    return texts.take(found.keep[texts.positions])


def _closest(parts: list[Duplicates], sign: float) -> Duplicates:
    """Ties go to the earlier part."""
    _, original, scores = parts[0]
    for part in parts[1:]:
        closer = (original < 0) | (sign * part.scores > sign * scores)
        original = np.where(closer, part.original, original)
        scores = np.where(closer, part.scores, scores)
    return Duplicates(original < 0, original, scores)
