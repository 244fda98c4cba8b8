"""An index that takes texts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from simext._base.archive import Archive
from simext._base.files import Path
from simext._base.public import public
from simext._base.threads import count_threads
from simext._index import storage
from simext._index.index import BaseIndex
from simext._index.listing import share_terms
from simext._index.search import Search
from simext._index.state import State
from simext._matrix import Array, Matrix, stack
from simext._measures import MeasureLike, as_measure
from simext._search.engine import Asked
from simext._search.results import Neighbors, Pairs
from simext.text._analyzer import Analyzer
from simext.text._term_weights import TermWeights, afresh, compact, in_use, revised
from simext.text._vocabulary import Vocabulary
from simext.text._weighting import check_unlabelled, name_of

Texts = Iterable[str] | range | None


@public
class TextIndex(BaseIndex[TermWeights]):
    """`Index` for texts: search, de-duplicate, add, remove, save.

    The vocabulary grows with `add`, and a query's unknown words count against a match. The term
    weights follow every change, so that scores stay within 0.03 of a fresh index's.

    Parameters
    ----------
    texts : iterable of str
    measure : str or Measure, optional
        The default is "cosine", or "dot" under the weighting "bm25". Those two together rank as
        BM25: a query is only counted, not weighted. Any other measure weighs both texts alike.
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
        measure: MeasureLike | None = None,
        *,
        weighting: str = "sublinear",
        norm: str | None = "auto",
        n_jobs: int | None = None,
        progress: bool = False,
        **analysis: Any,
    ) -> None:
        if measure is None:
            measure = "dot" if _is_bm25(weighting, norm) else "cosine"
        self.measure, self.weighting, self.norm = as_measure(measure), weighting, norm
        self.n_jobs = n_jobs
        check_unlabelled("a TextIndex", self.measure, weighting, norm)
        analyzer = Analyzer.of({"stop_words": None, "min_length": 1} | analysis)
        analyzer = replace(analyzer, matching=True)
        vocabulary, parts = analyzer.count(texts, n_jobs, progress).learn()
        counts = compact(parts)
        n, weights = counts.shape[0], self._learn(counts, analyzer, vocabulary)
        self._hold(State.of(counts, np.arange(n), n, self.measure, weights, n_jobs))

    def _learn(self, counts: Matrix, analyzer: Analyzer, vocabulary: Vocabulary) -> TermWeights:
        ranks = _is_bm25(self.weighting, self.norm) and self.measure.embedding == "plain"
        alike = not ranks or _is_from_0_1(analyzer)
        return TermWeights.of(counts, analyzer, vocabulary, self.weighting, self.norm, alike)

    def __repr__(self) -> str:
        under = self.measure if self._state.weights.alike else self.weighting
        return f"<TextIndex of {len(self):,} texts under {under}>"

    # ---- Searching ----

    def top_k(
        self,
        texts: Texts = None,
        k: int = 10,
        *,
        where: ArrayLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Neighbors:
        """As `Index.top_k`. Blank texts are left out under measures such as euclidean, where
        texts that share nothing do not all come last.
        """
        search = self._search(where, n_jobs, progress, self.measure.no_overlap_score(2) is None)
        return search.top_k(_asked(search, texts), k)

    def join(
        self,
        texts: Texts = None,
        *,
        threshold: float,
        where: ArrayLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Pairs:
        """As `Index.join`, but a blank text is in no pair. BM25 is not symmetric."""
        search = self._search(where, n_jobs, progress)
        return search.join(_asked(search, texts), threshold)

    def shares_terms(self, texts: Iterable[str] | range, ids: Array) -> Array:
        """For each id in `top_k(texts).indices`, whether its text has a term of the query's."""
        search = self._search()
        places = search.state.places_of(np.ravel(ids)).reshape(np.shape(ids))
        return share_terms(search, search.counts(_asked(search, texts)), places)

    def _search(
        self,
        where: ArrayLike | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
        needs_terms: bool = True,
    ) -> Search:
        state = self._settled()
        needs_terms = needs_terms and not _is_from_0_1(state.weights.analyzer)
        return Search.of(state, where, n_jobs or self.n_jobs, progress, needs_terms)

    # ---- Changing: the weights catch up at the next search ----

    def add(self, texts: Iterable[str]) -> Array:
        """Adds texts and returns their ids. If any is refused, none is added."""
        with self._changing:
            old = self._state
            counts, new_terms = old.weights.count(texts, self.n_jobs)
            if counts.shape[0]:
                weights = replace(old.weights, vocabulary=old.weights.vocabulary.plus(new_terms))
                self._state = replace(old.added(compact([counts])), weights=weights, stale=True)
            return np.arange(old.next_id, self._state.next_id)

    def refresh(self) -> None:
        """Learns all term weights again, so that scores are exactly those of a fresh index."""
        with self._changing:
            self._state = afresh(self._state, self.measure, self.n_jobs)

    def _after_removing(self, state: State[TermWeights]) -> State[TermWeights]:
        return self._settle(state) if state.has_many_removed else replace(state, stale=True)

    def _settle(self, state: State[TermWeights]) -> State[TermWeights]:
        patched = None if self._learns_from_rows else revised(state, self.n_jobs)
        return afresh(state, self.measure, self.n_jobs) if patched is None else patched

    # ---- Saving ----

    def save(self, path: Path) -> None:
        """Writes the index to one file, without the texts, or the words of removed ones."""
        self._save(path, {}, {})

    def _save(
        self, path: Path, more_header: dict[str, Any], more_arrays: Mapping[str, Array]
    ) -> None:
        saved, header, terms, term_weights = self._contents()
        arrays = {f"vocabulary_{name}": array for name, array in terms.items()}
        arrays |= {"term_weights": term_weights, **more_arrays}
        storage.write(path, "TextIndex", saved, header | more_header, arrays)

    def _contents(self) -> tuple[storage.Saved, dict[str, Any], dict[str, Array], Array]:
        state = self._settled()
        weighting, (counts, vocabulary, columns) = state.weights.weighting, in_use(state)
        header = {
            "analysis": state.weights.analyzer.settings(),
            "weighting": self.weighting,
            "norm": self.norm,
            "mean_length": weighting.mean_length,
        }
        saved = storage.Saved(counts, state.measure, state.live_ids, state.next_id)
        return saved, header, vocabulary.to_arrays(), weighting.term_weights[np.append(columns, -1)]

    @classmethod
    def load(cls, path: Path, *, n_jobs: int | None = None) -> Self:
        """Reads what `save` wrote. A damaged file is a ValueError."""
        self = cls.__new__(cls)
        count_threads(n_jobs)  # so that a bad one is not blamed on the file
        with storage.reading(path, "TextIndex") as archive:
            saved, vocabulary = storage.unpack(archive), _read_vocabulary(archive)
            weights = archive.array("term_weights", np.float64, shape=(len(vocabulary) + 1,))
            _check_counts(saved.matrix, len(vocabulary), weights)
            self._restore(saved, archive.header, vocabulary, weights, n_jobs)
        return self

    def _restore(
        self,
        saved: storage.Saved,
        header: Mapping[str, Any],
        vocabulary: Vocabulary,
        term_weights: Array,
        n_jobs: int | None,
    ) -> None:
        """With the weights as they were saved, so that the scores are the same too."""
        self.measure, self.n_jobs = saved.measure.with_statistics(None), n_jobs
        self.weighting, self.norm = header["weighting"], header["norm"]
        check_unlabelled("a TextIndex", self.measure, self.weighting, self.norm)
        counts = compact([saved.matrix._replace(shape=(len(saved.ids), len(vocabulary)))])
        weights = self._learn(counts, Analyzer.restored(header["analysis"]), vocabulary)
        weights.weighting = replace(
            weights.weighting, term_weights=term_weights, mean_length=float(header["mean_length"])
        )
        if saved.measure.statistics:
            weights.n_columns = saved.measure.statistics.n_columns
        self._hold(State.of(counts, saved.ids, saved.next_id, self.measure, weights, n_jobs))

    def __getstate__(self) -> dict[str, Any]:
        saved, *rest = self._contents()
        return {"contents": (saved.to_plain(), *rest), "n_jobs": self.n_jobs}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        if "contents" in pickled:
            plain, header, terms, weights = pickled["contents"]
            saved, vocabulary = storage.Saved.from_plain(*plain), Vocabulary.from_arrays(terms)
        else:
            saved, header, vocabulary, weights = _contents_of_0_1(pickled)
        self._restore(saved, header, vocabulary, weights, pickled["n_jobs"])


def _asked(search: Search, texts: Texts) -> Asked | None:
    if texts is None or isinstance(texts, range):
        return texts
    weights: TermWeights = search.state.weights
    return weights.count(texts, search.n_jobs)[0]


def _is_bm25(weighting: str, norm: str | None) -> bool:
    return name_of(str(weighting)) == "bm25" and norm in ("auto", None)


def _is_from_0_1(analyzer: Analyzer) -> bool:
    """Such an index keeps its answers: it weighs queries under bm25, and lists blank texts."""
    return not analyzer.matching


def _read_vocabulary(archive: Archive) -> Vocabulary:
    if archive.header["version"] == 1:
        return Vocabulary(archive.header["terms"])
    return Vocabulary.read(archive.array, "vocabulary")


def _check_counts(counts: Matrix, n_terms: int, term_weights: Array) -> None:
    if counts.indices.max(initial=-1) >= n_terms:
        raise ValueError("a column has no term")
    if not 1 <= counts.values.min(initial=1) <= counts.values.max(initial=1) < 2**32:
        raise ValueError("a count is out of range")
    if not (np.isfinite(term_weights) & (term_weights >= 0)).all():
        raise ValueError("a term's weight is out of range")


def _contents_of_0_1(
    pickled: dict[str, Any],
) -> tuple[storage.Saved, dict[str, Any], Vocabulary, Array]:
    """Its pickles name a `State` in this module, which here only carries the old fields."""
    old = vars(pickled["_state"])
    index, counts, weighting = old["index"], stack(old["counts"]), old["weighting"]
    n_added = counts.shape[0] - len(old["first_ids"])
    ids = np.append(old["first_ids"], np.arange(old["next_id"] - n_added, old["next_id"]))
    live = counts.take(ids.searchsorted(index.ids))
    header = pickled | {
        "analysis": pickled["_analyzer"].settings(),
        "mean_length": weighting.mean_length,
    }
    saved = storage.Saved(live, index.measure, index.ids, old["next_id"])
    return saved, header, Vocabulary(list(old["vocabulary"])), weighting.term_weights
