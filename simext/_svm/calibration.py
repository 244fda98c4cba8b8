"""Decisions as probabilities: the softmax of a rising curve that is learnt from held-out rows.

A straight line would be temperature scaling (Guo et al. 2017). But the hinge crowds the losing
classes together near -1, where a small difference says more than it does near the top.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from simext._matrix import Array

N_FOLDS = 5
# Folds are trained until this many rows are held out, which settles a few slopes well enough.
FEWEST_HELD_OUT, MOST_HELD_OUT = 500, 4000
# Rows times classes whose decisions are held at once.
MAX_CELLS = 1 << 22
# The curve is straight between these decisions.
KNOTS = (-np.inf, -1, -0.5, 0, np.inf)
# What a handful of rows falls back on. The corpora in docs/classifying.md give 1.5 to 12.
USUAL_SLOPE = 4.0
# Newton's method stops when a step promises less than this in log likelihood.
LEAST_GAIN, MAX_STEPS = 1e-2, 50


def held_out_rows(labels: Array, copies: Array, usable: Array) -> list[Array]:
    """The rows to hold out of each trial. Rows with one number in `copies` stay together.

    Each class is spread evenly over the folds, and always keeps a row to learn from.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(usable))
    firsts = rows[np.sort(np.unique(copies[rows], return_index=True)[1])]
    firsts = firsts[np.argsort(labels[firsts], kind="stable")]
    most = min(MOST_HELD_OUT, max(MAX_CELLS // (labels.max() + 1), FEWEST_HELD_OUT))
    n_folds = max(N_FOLDS, -(-len(rows) // most))
    folds = np.full(copies.max() + 1, -1)
    folds[copies[firsts]] = np.arange(len(firsts)) % n_folds
    folds[copies[rows[np.unique(labels[rows], return_index=True)[1]]]] = -1
    n_trials = min(N_FOLDS, -(-FEWEST_HELD_OUT * n_folds // len(rows)))
    trials = (np.flatnonzero(usable & (folds[copies] == fold)) for fold in range(n_trials))
    return [trial for trial in trials if len(trial)]


def for_each_class(decisions: Array) -> Array:
    """Two classes have one machine, whose decision they share."""
    return np.hstack([-decisions, decisions]) / 2 if decisions.shape[1] == 1 else decisions


def softmax(scores: Array) -> Array:
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _stretches(decisions: Array) -> Array:
    """Each decision as a sum of its parts between knots."""
    return np.array([decisions.clip(low, high) - min(high, 0) for low, high in pairwise(KNOTS)])


def curved(decisions: Array, slopes: Array) -> Array:
    """Scores in the decisions' order, whose softmax is the probabilities."""
    return np.einsum("s,src->rc", slopes, _stretches(decisions))


def learn_slopes(decisions: Array, labels: Array, weights: Array) -> Array:
    """The likeliest slopes, with a gamma prior that keeps each finite and above 0."""
    slopes = np.full(len(KNOTS) - 1, USUAL_SLOPE)
    if not len(labels):
        return slopes
    stretches, weights = _stretches(decisions), weights / weights.mean()
    stretches -= stretches[:, np.arange(len(labels)), labels][..., None]  # so the right class has 0

    def attempt(slopes: Array) -> tuple[float, Array]:
        """The loss, and the probabilities."""
        scores = np.einsum("s,src->rc", slopes.astype(stretches.dtype), stretches)
        shares = softmax(scores)
        surprises = scores.max(axis=1) - np.log(shares.max(axis=1))
        return (weights * surprises).sum() + (slopes / USUAL_SLOPE - np.log(slopes)).sum(), shares

    loss, shares = attempt(slopes)
    for _ in range(MAX_STEPS):
        shared = stretches * shares
        means = shared.sum(axis=2, dtype=np.float64)
        spreads = np.einsum("src,trc->str", shared, stretches) - means[:, None] * means
        gradient = (means * weights).sum(axis=1) + 1 / USUAL_SLOPE - 1 / slopes
        step = np.linalg.solve((spreads * weights).sum(axis=2) + np.diag(slopes**-2), gradient)
        while (step * gradient).sum() > LEAST_GAIN:
            if (step < slopes).all() and (found := attempt(slopes - step))[0] < loss:
                break
            step /= 2
        else:
            break
        slopes, (loss, shares) = slopes - step, found
    return slopes
