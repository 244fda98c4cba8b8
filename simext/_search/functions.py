"""The four search functions."""

from __future__ import annotations

import numpy as np

from simext import _core
from simext._base.checks import check_k
from simext._base.threads import run_blocks
from simext._matrix import Array, MatrixLike, as_matrix, check_width
from simext._measures import MeasureLike, as_measure
from simext._measures.interface import Queries
from simext._search.engine import PER_VALUE, ROW_VALUES, Asked, Engine
from simext._search.results import Neighbors, Pairs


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

    seconds = PER_VALUE * (len(left.values) + len(right.values) + 2 * ROW_VALUES * len(scores))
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
    k = check_k(k)
    if Y is not None:
        chosen, queries = as_measure(measure), as_matrix(X)
        return Engine.top_k_once(chosen, queries, as_matrix(Y, "Y"), k, n_jobs, progress)
    engine, own = _open(X, None, measure, k, n_jobs)
    return engine.top_k(own, k, None, n_jobs, progress)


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
