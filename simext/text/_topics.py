"""Texts in any language as rows for finding topics."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from simext._matrix import Matrix, select_columns, stack
from simext.text._analyzer import Analyzer
from simext.text._counted import map_batches
from simext.text._lexicon import language_stop_words, shipped
from simext.text._vocabulary import Vocabulary
from simext.text._weighting import Weighting, check_weighting, column_totals

# Enough of a corpus to tell its languages by.
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 500, 1000
# A language's stop words are 15% to 50% of its text, and under 1% of another's. A few words that
# happen to be on a list do not make a language.
LEAST_SHARE, FEWEST_WORDS = 0.03, 5
# Words such as "could" and "never" may matter to a search, but not to a topic.
LONGER_LISTS = {"english": "english-extended"}
# A term of one text links it to no other, and one that nearly all have is boilerplate. In a small
# corpus such terms may be all that there is.
FEWEST_TEXTS, MOST_TEXTS, SMALL_CORPUS = 2, 0.9, 100


def find_languages(texts: Sequence[str]) -> list[str]:
    """The languages whose stop words the texts are full of, commonest first."""
    some = texts[:: len(texts) // SAMPLE_TEXTS + 1]
    analyzer = Analyzer(stop_words=None, min_length=1)
    vocabulary, parts = analyzer.count([text[:SAMPLE_CHARACTERS] for text in some], 1).learn()
    counts = column_totals(parts, of_values=True)
    # Single letters are on many lists, and in every kind of text.
    left = {word: n for word, n in zip(vocabulary.names(), counts, strict=True) if word[1:]}
    names = [name for name in shipped("stopwords").namelist() if name not in LONGER_LISTS.values()]
    found: list[str] = []
    while True:
        seen = {name: left.keys() & language_stop_words(name) for name in names}
        totals = {name: sum(left[word] for word in seen[name]) for name in names}
        best = max(names, key=lambda name: (len(seen[name]) >= FEWEST_WORDS) * totals[name])
        if len(seen[best]) < FEWEST_WORDS or totals[best] < LEAST_SHARE * counts.sum():
            return found
        found.append(best)
        left = {word: n for word, n in left.items() if word not in seen[best]}


def stop_words_for(languages: Sequence[str]) -> dict[str, Any]:
    """The options for terms that suit these languages; with none, the usual ones."""
    lists = (language_stop_words(LONGER_LISTS.get(name, name)) for name in languages)
    # In pieces, since finding whole phrases such as "isn't" is slow.
    words = re.findall(r"[^\s'’.^-]+", " ".join(word for listed in lists for word in listed))
    return {"stop_words": words, "language": languages[0]} if languages else {}


def topic_rows(
    texts: Sequence[str],
    analyzer: Analyzer,
    weighting: str = "sublinear",
    n_jobs: int | None = None,
    progress: bool = False,
) -> tuple[Matrix, Vocabulary]:
    """Without the rarest and commonest terms, but for those of a text that has no others."""
    check_weighting(weighting)
    vocabulary, parts = analyzer.count(texts, n_jobs, progress).learn()
    frequencies = column_totals(parts)
    if len(texts) >= SMALL_CORPUS:
        useful = (frequencies >= FEWEST_TEXTS) & (frequencies <= MOST_TEXTS * len(texts))

        def prune(part: Matrix, _: object) -> Matrix:
            kept = useful[part.indices]
            bare = np.diff(np.flatnonzero(kept).searchsorted(part.indptr)) == 0
            return part.keep(kept | np.repeat(bare, np.diff(part.indptr)))

        parts = list(map_batches(prune, parts, n_jobs))
        used = np.flatnonzero(column_totals(parts))
        vocabulary, frequencies = vocabulary.take(used), frequencies[used]
        parts = select_columns(parts, used)
    weights = Weighting.learn(weighting, "auto", parts, None, frequencies)
    return stack(list(map_batches(lambda part, _: weights.apply(part), parts, n_jobs))), vocabulary
