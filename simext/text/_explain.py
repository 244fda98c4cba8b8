"""Why a text got its label. A decision is a sum over terms, and also one over training texts."""

from __future__ import annotations

from collections import defaultdict
from itertools import chain, pairwise
from string import punctuation
from typing import Any

import numpy as np
from scipy import sparse

from simext._matrix import Array, Matrix, stack
from simext._search.functions import top_k
from simext._svm.linear import native
from simext.text._classifier import Answers, TextModel
from simext.text._features import WORDS, opening_of

Explanation = dict[str, Any]


def explain(model: TextModel, answers: Answers, k: int, n_jobs: int | None) -> list[Explanation]:
    """As TextClassifier.explain."""
    labels, rows = answers.labels, model.rows.to_scipy()
    found: list[Explanation] = [
        {"label": label, "confidence": confidence, "terms": [], "examples": []}
        for label, confidence in zip(
            model.classes[labels].tolist(), answers.confidences.tolist(), strict=True
        )
    ]
    for label in np.unique(labels[answers.known]):
        asked = np.flatnonzero((labels == label) & answers.known)
        duals = model.duals[:, [label]] if len(model.classes) > 2 else model.duals * (2 * label - 1)
        terms = native(answers.terms.take(asked))
        folded = model.folded(terms)
        weights = rows[duals.indices].T @ duals.data.astype(np.float64)
        parts = terms._replace(values=folded.values * weights[folded.indices])
        texts = [answers.texts[i] for i in asked.tolist()]
        for i, best in zip(
            asked.tolist(), _best_terms(model, texts, parts, k, n_jobs), strict=True
        ):
            found[i]["terms"] = best
        members, pulls = duals.indices[duals.data > 0], duals.data[duals.data > 0]
        closest = top_k(folded, sparse.diags_array(pulls) @ rows[members], k, "dot", n_jobs=n_jobs)
        for i, places, scores in zip(
            asked.tolist(), members[closest.indices].tolist(), closest.scores.tolist(), strict=True
        ):
            found[i]["examples"] = [
                (int(model.positions[place]), model.openings[place], score)
                for place, score in zip(places, scores, strict=True)
                if score > 0
            ]
    return found


def _best_terms(
    model: TextModel, texts: list[str], parts: Matrix, k: int, n_jobs: int | None
) -> list[list[tuple[str, float]]]:
    """`parts` are what each term and piece adds. A piece is credited to the word that holds it."""
    reader, n_terms = model.reader, len(model.reader.terms)
    table = parts.to_scipy()
    split = [opening_of(text, reader.opening).split() for text in texts]
    owners = np.repeat(np.arange(len(texts)), list(map(len, split)))
    chunks = list(chain.from_iterable(split))
    held = stack(reader.cut(chunks, n_jobs)).to_scipy()
    # A piece's part is shared out among its occurrences in the text.
    texts_of = _by_owner(owners, len(texts))
    each = table[:, n_terms:].multiply((texts_of @ held).power(-1.0)).tocsr()
    lines = np.repeat(np.arange(len(chunks)), np.diff(held.indptr))
    credits = np.bincount(lines, held.data * each[owners[lines], held.indices], len(chunks))
    # A run of characters between spaces may hold several words, such as "isn't", or none.
    words = stack(reader.analyzer.count(chunks, n_jobs).counts_in(reader.terms))
    words = words.keep(model.kinds[words.indices] == WORDS).to_scipy()
    n_words = words.sum(axis=1)
    totals = (
        table[:, :n_terms] + texts_of @ sparse.diags_array(credits / np.maximum(n_words, 1)) @ words
    )
    others = [defaultdict[str, float](float) for _ in texts]
    for i in np.flatnonzero((n_words == 0) & (credits > 0)).tolist():
        others[owners[i]][chunks[i].casefold().strip(punctuation) or chunks[i]] += float(credits[i])
    best = []
    for (begin, end), unknown in zip(pairwise(totals.indptr.tolist()), others, strict=True):
        places = begin + np.argsort(-totals.data[begin:end], kind="stable")[:k]
        names = reader.terms.names(totals.indices[places])
        pairs = [*zip(names, totals.data[places].tolist(), strict=True), *unknown.items()]
        best.append([pair for pair in sorted(pairs, key=lambda pair: -pair[1])[:k] if pair[1] > 0])
    return best


def _by_owner(owners: Array, n: int) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(len(owners)), (owners, np.arange(len(owners)))), (n, len(owners))
    )
