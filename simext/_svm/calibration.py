"""Decisions as probabilities: their softmax, at a sharpness learnt from held-out rows."""

from __future__ import annotations

import numpy as np

from simext._matrix import Array

N_FOLDS = 5
# Folds are trained until this many rows are held out, which settles one number well enough.
FEWEST_HELD_OUT, MOST_HELD_OUT = 500, 4000
# Rows times classes whose decisions are held at once.
MAX_CELLS = 1 << 22
# What a handful of rows falls back on. The corpora in docs/classifying.md give 2.5 to 7.
USUAL_SHARPNESS = 4.0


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


def learn_sharpness(scores: Array, labels: Array, weights: Array) -> float:
    """The likeliest factor (Guo et al. 2017), with a log-normal prior so that it stays finite."""
    if not len(labels):
        return USUAL_SHARPNESS
    right, weights = scores[np.arange(len(labels)), labels], weights / weights.mean()
    low, high = -6.0, 4.0  # logarithms of the factor over the usual one
    while high - low > 1e-3:
        middle = (low + high) / 2
        factor = USUAL_SHARPNESS * np.exp(middle)
        expected = (softmax(float(factor) * scores) * scores).sum(axis=1)
        too_sharp = factor * (weights * (expected - right)).sum() + middle > 0
        low, high = (low, middle) if too_sharp else (middle, high)
    return float(factor)
