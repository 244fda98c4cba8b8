"""The four search functions."""

from __future__ import annotations

import numpy as np

from simext import _core
from simext._base.checks import check_k
from simext._base.threads import run_blocks
from simext._matrix import Array, Matrix, MatrixLike, as_matrix, check_width
from simext._measures import Measure, MeasureLike, as_measure
from simext._measures.interface import Queries
from simext._search.engine import PER_VALUE, Asked, Engine
from simext._search.results import Neighbors, Pairs

# So few queries do not repay indexing so many values.
FEW_QUERIES, MANY_VALUES = 60, 50_000


def _open(
    X: MatrixLike, Y: MatrixLike, measure: MeasureLike, k: int | None, n_jobs: int | None
) -> tuple[Engine, Asked]:
    chosen, queries = as_measure(measure), as_matrix(X)
    if Y is None:
        return Engine.build(chosen, queries, k, n_jobs), range(queries.shape[0])
    return Engine.build(chosen, as_matrix(Y, "Y"), k, n_jobs, queries), queries


def pairwise(
    X: MatrixLike,
    Y: MatrixLike = None,
    measure: MeasureLike = "cosine",
    *,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Array:
    """The score of every row of X with every row of Y, as a dense float64 array.

    Parameters
    ----------
    X, Y : sparse or dense matrices of one width
        Y=None means X against itself.
    measure : str or Measure
    n_jobs : int, optional
        Threads. The default is every core the process may use, up to OMP_NUM_THREADS.
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> pairwise([[1, 1, 0], [0, 1, 1]], measure="dice").tolist()
    [[1.0, 0.5], [0.5, 1.0]]
    """
    engine, queries = _open(X, Y, measure, _core.EVERY_ROW, n_jobs)
    return engine.pairwise(queries, n_jobs, progress)


def paired(
    X: MatrixLike,
    Y: MatrixLike,
    measure: MeasureLike = "cosine",
    *,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Array:
    """The score of row i of X with row i of Y, for each i. The arguments are `pairwise`'s.

    >>> paired([[3, 0], [1, 1]], [[0, 4], [1, 1]], "euclidean").tolist()
    [5.0, 0.0]
    """
    chosen, left, right = as_measure(measure), as_matrix(X), as_matrix(Y, "Y")
    check_width(left, right.shape[1])
    if left.shape[0] != right.shape[0]:
        raise ValueError(f"X has {left.shape[0]} rows and Y has {right.shape[0]}; they must match")
    scorer, scores = chosen.scorer([right]), np.empty(left.shape[0])

    def score(begin: int, end: int, cancel: Array | None) -> None:
        queries = Queries(scorer.rows(left, begin, end), 0, end - begin, cancel=cancel)
        scorer.rows(right, begin, end).paired(queries, scores[begin:end])

    seconds = PER_VALUE * (len(left.values) + len(right.values) + 20 * len(scores))
    run_blocks(score, len(scores), seconds, n_jobs, progress)
    return scores


def top_k(
    X: MatrixLike,
    Y: MatrixLike = None,
    k: int = 10,
    measure: MeasureLike = "cosine",
    *,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Neighbors:
    """The k rows of Y closest to each row of X: best score first, then lowest row number.

    Rows that share no term with the query are candidates too. With Y=None each row is left out
    of its own list. k is clipped to the number of candidates. The other arguments are
    `pairwise`'s.

    >>> top_k([[1, 0]], [[-1, 0], [1, 1], [0, 1]], k=2).indices.tolist()
    [[1, 2]]
    """
    k, chosen, X = check_k(k), as_measure(measure), as_matrix(X)
    if Y is not None and X.shape[0] <= FEW_QUERIES and chosen.symmetric and chosen.built_in:
        Y = as_matrix(Y, "Y")
        # A scan pays for every pair, so among short rows an index repays itself sooner.
        if len(Y.values) > max(MANY_VALUES, 2 * (X.shape[0] - 10) * Y.shape[0]):
            return _top_k_by_scanning(X, Y, k, chosen, n_jobs, progress)
    engine, queries = _open(X, Y, chosen, k, n_jobs)
    return engine.top_k(queries, k, None, n_jobs, progress)


def _top_k_by_scanning(
    X: Matrix, Y: Matrix, k: int, measure: Measure, n_jobs: int | None, progress: bool
) -> Neighbors:
    """Indexes the queries and passes Y by them; a symmetric measure gives the same bits."""
    check_width(X, Y.shape[1])
    scores = pairwise(Y, X, measure.fitted(Y), n_jobs=n_jobs, progress=progress).T
    indices = np.empty((len(scores), min(k, Y.shape[0])), np.int64)
    for line, best in zip(scores, indices, strict=True):
        _core.select(measure.sign * line[None], len(best), best)
    return Neighbors(indices, np.take_along_axis(scores, indices, 1))


def join(
    X: MatrixLike,
    Y: MatrixLike = None,
    measure: MeasureLike = "cosine",
    *,
    threshold: float,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Pairs:
    """Every pair at least as close as `threshold`, give or take 4 ulps.

    With Y=None no row is paired with itself, and a symmetric measure lists each pair once, lower
    row first. The other arguments are `pairwise`'s.

    >>> pairs = join([[1, 2], [5, 0], [2, 1]], threshold=0.8)
    >>> pairs.rows.tolist(), pairs.columns.tolist()
    ([0, 1], [2, 2])
    """
    engine, queries = _open(X, Y, measure, None, n_jobs)
    pairs = engine.join(queries, threshold, None, n_jobs, progress)
    pairs.self_join |= X is Y
    return pairs
