"""An index that takes texts."""

from __future__ import annotations

import copy
import threading
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, fields, replace
from itertools import compress, count
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from simext._base.files import Path
from simext._base.threads import count_threads
from simext._index import Index, storage
from simext._matrix import MAX_COLUMNS, Array, Matrix, stack
from simext._measures import Measure, MeasureLike, Statistics, as_measure
from simext._search.functions import paired
from simext._search.results import Neighbors, Pairs
from simext.text._analyzer import Analyzer
from simext.text._weighting import Weighting, check_weighting, rarity

Queries = Iterable[str] | range | None

# Term weights are learnt again once this share of the texts has changed, and after every change
# while that is cheap.
REFRESH_SHARE = 0.1
SMALL_INDEX = 1000


@dataclass(frozen=True)
class State:
    index: Index
    weighting: Weighting
    # Shared with later states, and grown by them, until a refresh drops terms from it.
    vocabulary: dict[str, int]
    counts: tuple[Matrix, ...]  # may include removed texts
    first_ids: Array  # of the rows in counts[0]; the others have the latest ids
    next_id: int
    n_changes: int  # since the weights were learnt

    @property
    def n_terms(self) -> int:
        return len(self.weighting.term_weights) - 1

    @property
    def ids(self) -> Array:
        """Of the rows in `counts`."""
        n_added = sum(part.shape[0] for part in self.counts[1:])
        return np.append(self.first_ids, np.arange(self.next_id - n_added, self.next_id))

    def live_counts(self) -> Matrix:
        return stack(self.counts).take(np.searchsorted(self.ids, self.index.ids))


class TextIndex:
    """`Index` for texts: search, de-duplicate, add, remove, save.

    The vocabulary grows with `add`, and a query's unknown words count against a match. IDF is
    learnt again after any change while the index has up to 1,000 texts; above that, when a tenth
    of them have changed, or on `refresh`.

    Parameters
    ----------
    texts : iterable of str
    measure : str or Measure
    weighting, norm
        As in `TextVectorizer`, but not "entropy".
    n_jobs : int, optional
    progress : bool
    **analysis
        TextVectorizer's tokens, ngram_range, lowercase, strip_accents, min_length, stop_words,
        normalize_words and language. Here every word is kept by default, since "not" can be the
        whole difference.

    Examples
    --------
    >>> index = TextIndex(["red fox", "grey owl"], "jaccard")
    >>> found = index.top_k(["red fox owl elk"], k=1)
    >>> found.indices.tolist(), found.scores.tolist()
    ([[0]], [[0.5]])
    """

    def __init__(
        self,
        texts: Iterable[str] = (),
        measure: MeasureLike = "cosine",
        *,
        weighting: str = "sublinear",
        norm: str | None = "auto",
        n_jobs: int | None = None,
        progress: bool = False,
        **analysis: Any,
    ) -> None:
        check_weighting(weighting, norm)
        self._configure(
            as_measure(measure),
            weighting,
            norm,
            {"stop_words": None, "min_length": 1} | analysis,
            n_jobs,
        )
        if self.measure.statistics is not None:
            raise ValueError(
                "a TextIndex numbers its own columns, so its measure cannot have a reference"
            )
        terms, parts = self._analyzer.count(texts, n_jobs, progress).sorted_counts()
        counts = stack(parts)
        counts = counts._replace(shape=(counts.shape[0], MAX_COLUMNS))
        self._state = self._learnt(
            counts, np.arange(counts.shape[0]), counts.shape[0], dict(zip(terms, count()))
        )

    def _configure(
        self,
        measure: Measure,
        weighting: str,
        norm: str | None,
        analysis: Mapping[str, Any],
        n_jobs: int | None,
    ) -> None:
        self.measure, self.weighting, self.norm, self.n_jobs = measure, weighting, norm, n_jobs
        self._analyzer = Analyzer.of(analysis)
        self._changing = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        with self._changing:
            state = replace(self._state, vocabulary=self._state.vocabulary.copy())
        return self.__dict__ | {"_changing": None, "_state": state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_changing": threading.Lock()}

    def __len__(self) -> int:
        return len(self._state.index)

    def __repr__(self) -> str:
        return f"<TextIndex of {len(self):,} texts under {self.measure}>"

    @property
    def ids(self) -> Array:
        """The ids of the texts in the index, rising."""
        return self._state.index.ids

    # ---- Searching ----

    def top_k(self, texts: Queries = None, k: int = 10, **options: Any) -> Neighbors:
        """As `Index.top_k`, with its options."""
        state = self._state
        return state.index.top_k(self._rows(state, texts), k, **options)

    def join(self, texts: Queries = None, *, threshold: float, **options: Any) -> Pairs:
        """As `Index.join`, with its options."""
        state = self._state
        return state.index.join(self._rows(state, texts), threshold=threshold, **options)

    def shares_terms(self, texts: Iterable[str] | range, ids: Array) -> Array:
        """For each id in `top_k(texts).indices`, whether its text has a term of the query's."""
        state = self._state
        stored = state.counts[0] if len(state.counts) == 1 else stack(state.counts)
        if isinstance(texts, range):
            queries = stored.take(
                np.searchsorted(state.ids, np.intersect1d(state.index.ids, texts))
            )
        else:
            queries = self._counts(state, texts)[0]
        shared = np.empty(ids.shape, bool)
        for rank, places in enumerate(np.searchsorted(state.ids, ids).T):
            shared[:, rank] = (
                paired(queries, stored.take(places), "jaccard", n_jobs=self.n_jobs) > 0
            )
        return shared

    def _rows(self, state: State, texts: Queries) -> Matrix | range | None:
        if texts is None or isinstance(texts, range):
            return texts
        return state.weighting.apply(self._counts(state, texts)[0])

    def _counts(self, state: State, texts: Iterable[str]) -> tuple[Matrix, dict[str, int]]:
        """The texts' counts, and the columns given to terms that the index lacks."""
        counted = self._analyzer.count(texts, self.n_jobs)
        columns = counted.columns_in(state.vocabulary)
        # What a later add put in the vocabulary is past this state's terms.
        unknown = np.flatnonzero((columns < 0) | (columns >= state.n_terms)).tolist()
        new = dict(zip(sorted({counted.terms[i] for i in unknown} - {""}), count(state.n_terms)))
        columns[unknown] = [new.get(counted.terms[i], -1) for i in unknown]
        return stack(counted.to_matrices(columns, MAX_COLUMNS)), new

    # ---- Changing ----

    def add(self, texts: Iterable[str]) -> Array:
        """Adds texts and returns their ids. If any is refused, none is added."""
        with self._changing:
            old = self._state
            counts, new = self._counts(old, texts)
            frequencies = np.bincount(counts.indices[counts.indices >= old.n_terms] - old.n_terms)
            weights = rarity(self.weighting, frequencies, len(old.index) + counts.shape[0])
            weighting = replace(
                old.weighting, term_weights=np.insert(old.weighting.term_weights, -1, weights)
            )
            index = copy.copy(old.index)
            ids = index.add(weighting.apply(counts))
            state = replace(
                old,
                index=index,
                weighting=weighting,
                counts=(*old.counts, counts),
                next_id=old.next_id + len(ids),
                n_changes=old.n_changes + len(ids),
            )
            if self._is_due(state):
                state = self._refreshed(replace(state, vocabulary=old.vocabulary | new))
            else:
                old.vocabulary.update(new)
            self._state = state
        return ids

    def remove(self, ids: ArrayLike | Set[int]) -> None:
        """Removes the texts with these ids. If any is not in the index, none is removed."""
        with self._changing:
            old = self._state
            index = copy.copy(old.index)
            index.remove(ids)
            state = replace(old, index=index, n_changes=old.n_changes + len(old.index) - len(index))
            self._state = self._refreshed(state) if self._is_due(state) else state

    def refresh(self) -> None:
        """Learns the term weights again, and forgets the words that only removed texts had."""
        with self._changing:
            self._state = self._refreshed(self._state)

    def _is_due(self, state: State) -> bool:
        n = len(state.index)
        return n <= SMALL_INDEX or state.n_changes >= REFRESH_SHARE * n

    def _refreshed(self, state: State) -> State:
        counts, vocabulary = state.live_counts(), state.vocabulary
        used = np.zeros(state.n_terms, bool)
        used[counts.indices] = True
        if not used.all():
            vocabulary = dict(zip(compress(vocabulary, used.tolist()), count()))
            counts = counts._replace(indices=np.cumsum(used, dtype=np.int32)[counts.indices] - 1)
        return self._learnt(counts, state.index.ids, state.next_id, vocabulary)

    def _learnt(
        self, counts: Matrix, ids: Array, next_id: int, vocabulary: dict[str, int]
    ) -> State:
        frequencies = np.bincount(counts.indices)
        weighting = Weighting.learn(self.weighting, self.norm, [counts], frequencies=frequencies)
        measure = self.measure
        if measure.reads_width:
            # These read the width: give them the vocabulary's, not the columns kept for new words.
            measure = replace(measure, statistics=Statistics(n_columns=max(len(vocabulary), 2)))
        index = Index._restore(weighting.apply(counts), measure, ids, next_id, self.n_jobs)
        return State(index, weighting, vocabulary, (counts,), ids, next_id, 0)

    # ---- Saving ----

    def save(self, path: Path) -> None:
        """Writes the index to one file. The texts themselves are not kept."""
        with self._changing:
            state, terms = self._state, list(self._state.vocabulary)
        settings = {
            field.name: _plain(field.name, getattr(self._analyzer, field.name))
            for field in fields(Analyzer)
        }
        header = {
            "analysis": settings,
            "weighting": self.weighting,
            "norm": state.weighting.norm,
            "mean_length": state.weighting.mean_length,
            "n_changes": state.n_changes,
            "terms": terms,
        }
        saved = storage.Saved(
            state.live_counts(), state.index.measure, state.index.ids, state.next_id
        )
        storage.write(
            path, "TextIndex", saved, header, {"term_weights": state.weighting.term_weights}
        )

    @classmethod
    def load(cls, path: Path, *, n_jobs: int | None = None) -> Self:
        """Reads what `save` wrote. A damaged file is a ValueError."""
        self = cls.__new__(cls)
        count_threads(n_jobs)  # so that a bad one is not blamed on the file
        with storage.reading(path, "TextIndex") as (saved, header, arrays):
            check_weighting(header["weighting"], header["norm"])
            self._configure(
                replace(saved.measure, statistics=None),
                header["weighting"],
                header["norm"],
                header["analysis"],
                n_jobs,
            )
            vocabulary = dict(zip(header["terms"], count()))
            weights = arrays.read("term_weights", np.float64, length=len(vocabulary) + 1)
            weighting = Weighting(self.weighting, self.norm, weights, float(header["mean_length"]))
            if saved.matrix.indices.max(initial=-1) >= len(vocabulary):
                raise ValueError("a column has no term")
            index = Index._restore(weighting.apply(saved.matrix), *saved[1:], n_jobs)
            self._state = State(
                index,
                weighting,
                vocabulary,
                (saved.matrix,),
                saved.ids,
                saved.next_id,
                int(header["n_changes"]),
            )
        return self


def _plain(name: str, setting: Any) -> Any:
    if callable(setting):
        raise ValueError(
            f"cannot save this index: {name} is a Python function, and index files hold no code"
        )
    return setting.item() if isinstance(setting, np.generic) else setting
