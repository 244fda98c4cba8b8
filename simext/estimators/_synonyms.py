"""The classifier of "A Synonym-based Approach for the Semantic Indexing of Texts"."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from simext._base.labels import encode_labels
from simext._base.public import public
from simext._matrix import Array, Matrix, stack
from simext._measures import MeasureLike, as_measure
from simext._search.votes import NOBODY, Voters, commonest, has_terms
from simext.estimators._vectorizer import TextEstimator
from simext.text._analyzer import Analyzer
from simext.text._weighting import Weighting, check_weighting

# A discriminating term is in at most this share of any other class's texts. Without it, the
# paper's rule picks words such as "which" that only just miss being popular elsewhere.
RARE_ELSEWHERE = 0.4
# What each such term adds to a class's closeness, as a share of the best score.
BONUS = 0.05


class Terms(NamedTuple):
    """What the two learning steps found, as columns."""

    dropped: tuple[int, ...]
    discriminating: tuple[tuple[int, int], ...]  # (column, class)


@public
class SynonymClassifier(ClassifierMixin, TextEstimator):
    """Gives a text the class of the nearest training text, once words are replaced by synonyms.

    Parameters
    ----------
    measure : str or Measure
    synonyms : bool
        Replace each word by the alphabetically first word of its first WordNet sense.
    trim : bool
        First drop words of 3 letters or fewer.
    drop_common : bool
        Drop non-characterising terms: those popular in several classes.
    emphasize : bool
        Favour a class for each of its discriminating terms that the text has: those popular in
        that class, and in at most 40% of any other's texts. Each adds 5% of the best score.
    popularity : float
        A term is popular in a class if it is in more than this share of its texts.
    weighting : str
        As in `TextVectorizer`. The paper uses "count".
    n_jobs : int, optional

    Attributes
    ----------
    classes_ : array
    non_characterizing_terms_ : list of str
    discriminating_terms_ : dict from class to list of str

    Examples
    --------
    >>> model = SynonymClassifier().fit(["a fast automobile", "a slow movie"], ["cars", "films"])
    >>> model.predict(["my film"]).tolist()
    ['films']
    """

    def __init__(
        self,
        measure: MeasureLike = "cosine",
        *,
        synonyms: bool = True,
        trim: bool = True,
        drop_common: bool = True,
        emphasize: bool = True,
        popularity: float = 0.8,
        weighting: str = "sublinear",
        n_jobs: int | None = None,
    ) -> None:
        self.measure = measure
        self.synonyms = synonyms
        self.trim = trim
        self.drop_common = drop_common
        self.emphasize = emphasize
        self.popularity = popularity
        self.weighting = weighting
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[str], y: Any) -> Self:
        check_weighting(self.weighting)
        if not 0 <= self.popularity <= 1:
            raise ValueError(f"popularity must be from 0 to 1, not {self.popularity!r}")
        self._analyzer = Analyzer(
            "letter_runs",
            min_length=4 if self.trim else 1,
            stop_words=None,
            normalize_words="synonym" if self.synonyms else None,
        )
        names, parts = self._analyzer.count(X, self.n_jobs).sorted_counts()
        self.classes_, self._labels = encode_labels(y)
        self._counts = stack(parts)
        if len(self._labels) != self._counts.shape[0] or not names:
            raise ValueError(
                f"fit needs a label for each text, and some words; got {self._counts.shape[0]} "
                f"texts, {len(self._labels)} labels and {len(names)} words"
            )
        self._vocabulary = dict(zip(names, count()))
        self._terms = self._find_terms(*self._class_frequencies())
        self.non_characterizing_terms_ = [names[column] for column in self._terms.dropped]
        self.discriminating_terms_ = {
            name: [names[column] for column, owner in self._terms.discriminating if owner == label]
            for label, name in enumerate(self.classes_.tolist())
        }
        self._model = self._build(self._terms)
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if state.pop("_model", None):
            state["_analyzer"] = self._analyzer.settings()
            state["_counts"], state["_terms"] = tuple(self._counts), tuple(self._terms)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_terms" in state:
            if isinstance(state["_analyzer"], dict):
                self._analyzer = Analyzer.restored(state["_analyzer"])
            self._counts, self._terms = Matrix(*self._counts), Terms(*self._terms)
            self._model = self._build(self._terms)

    def predict(self, X: Iterable[str]) -> Array:
        """Words that no training text has are dropped."""
        check_is_fitted(self, "classes_")
        counted = self._analyzer.count(X, self.n_jobs)
        counts = stack(counted.counts_in(self._vocabulary))
        return self.classes_[self._nearest(self._terms, *self._model, counts)]

    def leave_one_out(self) -> Array:
        """Each training text's class as a fit on all the others would predict it.

        Only for weightings and measures that learn nothing from the corpus; for others, use
        scikit-learn's cross_val_predict.
        """
        check_is_fitted(self, "classes_")
        measure = as_measure(self.measure)
        if (
            self.weighting not in ("count", "binary")
            or measure.needs_statistics
            or (measure.built_in and measure.reads_width)
        ):
            raise ValueError(
                "leave_one_out needs count or binary weighting, and a measure that reads only "
                "the two rows"
            )
        columns, frequencies, sizes = self._class_frequencies(slack=1)
        shared = np.bincount(self._counts.indices) > 1
        predicted, models = np.empty(len(self._labels), int), {}
        for i, label in enumerate(self._labels):
            row, own = self._counts.slice(i, i + 1), np.arange(len(sizes)) == label
            terms = self._find_terms(
                columns, frequencies - np.outer(own, np.isin(columns, row.indices)), sizes - own
            )
            if terms.dropped not in models:
                models[terms.dropped] = self._build(terms)
            predicted[i] = self._nearest(
                terms, *models[terms.dropped], row.keep(shared[row.indices]), i
            )[0]
        return self.classes_[predicted]

    def _class_frequencies(self, slack: int = 0) -> tuple[Array, Array, Array]:
        """The columns that may be popular somewhere, their texts in each class, and class sizes."""
        sizes = np.bincount(self._labels)
        rows = np.repeat(self._labels, np.diff(self._counts.indptr))
        table = sparse.csr_array((np.ones(len(rows)), (rows, self._counts.indices))).tocoo()
        columns = np.unique(table.col[table.data > self.popularity * (sizes[table.row] - slack)])
        return (
            columns,
            table.tocsc()[:, columns].toarray() if len(columns) else np.zeros((len(sizes), 0)),
            sizes,
        )

    def _find_terms(self, columns: Array, frequencies: Array, sizes: Array) -> Terms:
        sizes = sizes[: len(frequencies), None]
        popular = frequencies > self.popularity * sizes
        dropped = (popular.sum(axis=0) > 1) & self.drop_common
        alone = ((frequencies > RARE_ELSEWHERE * sizes) | popular).sum(axis=0) == 1
        owners, places = np.nonzero(popular & alone & self.emphasize)
        return Terms(
            tuple(columns[dropped].tolist()),
            tuple(zip(columns[places].tolist(), owners.tolist(), strict=True)),
        )

    def _build(self, terms: Terms) -> tuple[Weighting, Voters | None]:
        counts = _without(self._counts, terms.dropped)
        weighting = Weighting.learn(self.weighting, "auto", [counts], self._labels)
        rows = weighting.apply(counts)
        return weighting, Voters.of(rows, self.measure, self.n_jobs) if has_terms(
            rows
        ).any() else None

    def _nearest(
        self,
        terms: Terms,
        weighting: Weighting,
        voters: Voters | None,
        counts: Matrix,
        left_out: int = NOBODY,
    ) -> Array:
        rows = weighting.apply(_without(counts, terms.dropped))
        allowed = np.arange(len(self._labels)) != left_out
        labels = np.full(rows.shape[0], commonest(self._labels[allowed]))
        if voters is None:
            return labels
        index, measure = voters.rows, voters.rows.measure
        own = None if left_out == NOBODY else np.array([left_out])
        nearest, scores = (found[:, 0] for found in voters.search(rows, 1, own))
        informed = nearest != NOBODY
        labels[informed] = self._labels[nearest[informed]]
        keys = measure.sign * scores
        for label in sorted({owner for _, owner in terms.discriminating}):
            present = np.isin(
                counts.indices, [column for column, owner in terms.discriminating if owner == label]
            )
            n_present = np.diff(counts.keep(present).indptr)
            asked, members = (
                np.flatnonzero(informed & (n_present > 0)),
                allowed & (self._labels == label),
            )
            if len(asked) and members[index.ids].any():
                closeness = (
                    measure.sign * index.top_k(rows.take(asked), 1, where=members).scores[:, 0]
                )
                closeness += BONUS * n_present[asked] * abs(scores[asked])
                labels[asked[closeness > keys[asked]]] = label
                keys[asked] = np.maximum(keys[asked], closeness)
        return labels


def _without(counts: Matrix, columns: tuple[int, ...]) -> Matrix:
    return counts.keep(~np.isin(counts.indices, columns))
