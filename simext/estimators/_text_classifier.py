"""Texts to labels, as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from simext._base.checks import check_k
from simext._base.files import Path
from simext._base.public import public
from simext._matrix import Array
from simext._svm.calibration import softmax
from simext._svm.costs import ClassWeight
from simext.estimators._vectorizer import TextEstimator
from simext.text._analyzer import OPTIONS, Tokens
from simext.text._classifier import Answers, TextModel
from simext.text._explain import explain
from simext.text._features import OPENING, as_texts
from simext.text._lexicon import Normalizer, StopWords


@public
class TextClassifier(ClassifierMixin, TextEstimator):
    """Classifies texts in any language, with calibrated probabilities, and shows its reasons.

    It is a linear support vector machine on each text's words, its word pairs, and the character
    4-grams of its opening. A text with no known word gets the classes' shares of the training
    texts.

    Parameters
    ----------
    C : float
        What a mistake on a training text costs. Lower values suit noisy labels.
    class_weight : dict or "balanced", optional
        Multiplies C for each class's texts. The probabilities then lean towards those classes.
    opening : int
        How many of a text's first characters give 4-grams; 0 for none.
    ngram_range : (int, int), optional
        By default (1, 2) for words.
    stop_words, normalize_words, tokens, lowercase, strip_accents, min_length, language
        As in `TextVectorizer`, but by default every word is kept.
    n_jobs : int, optional
    progress : bool

    Attributes
    ----------
    classes_ : array

    Examples
    --------
    >>> model = TextClassifier().fit(["a good film", "not good at all"], ["for", "against"])
    >>> model.predict(["not good"]).tolist()
    ['against']
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        class_weight: ClassWeight = None,
        opening: int = OPENING,
        ngram_range: tuple[int, int] | None = None,
        stop_words: StopWords = None,
        normalize_words: Normalizer = None,
        tokens: Tokens = "words",
        lowercase: bool = True,
        strip_accents: bool = False,
        min_length: int = 1,
        language: str | None = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.C = C
        self.class_weight = class_weight
        self.opening = opening
        self.ngram_range = ngram_range
        self.stop_words = stop_words
        self.normalize_words = normalize_words
        self.tokens = tokens
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.min_length = min_length
        self.language = language
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> Self:
        settings = self.get_params()
        options = {name: settings.pop(name) for name in OPTIONS}
        self._model = TextModel.train(
            as_texts(X), y, options, sample_weight=sample_weight, **settings
        )
        self.classes_ = self._model.classes
        return self

    def _answers(self, X: Iterable[str]) -> Iterator[Answers]:
        check_is_fitted(self)
        return self._model.answers(as_texts(X), self.n_jobs, self.progress)

    def predict(self, X: Iterable[str]) -> Array:
        labels = np.concatenate([answers.labels for answers in self._answers(X)])
        return self.classes_[labels]

    def predict_proba(self, X: Iterable[str]) -> Array:
        return np.concatenate([softmax(answers.scores) for answers in self._answers(X)])

    def decision_function(self, X: Iterable[str]) -> Array:
        """Scores whose softmax is `predict_proba`; for two classes, the log odds of the second."""
        scores = np.concatenate([answers.scores for answers in self._answers(X)])
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def explain(self, X: Iterable[str], k: int = 5) -> list[dict[str, Any]]:
        """For each text, the k terms and the k training texts that did most for its label.

        Each dict has "label", "confidence", "terms" as (term, weight), and "examples" as
        (position in the training texts, its opening, weight). A weight is what that term or text
        added to the decision of the label's machine, whose margin is 1.
        """
        k = check_k(k)
        return [
            one
            for answers in self._answers(X)
            for one in explain(self._model, answers, k, self.n_jobs)
        ]

    def save(self, path: Path) -> None:
        """Writes the model to one file. An earlier file there stays whole until this one is."""
        check_is_fitted(self)
        # JSON would turn a dict's numbers into strings.
        weights: Any = self.class_weight
        weights = list(weights.items()) if isinstance(weights, Mapping) else weights
        self._model.save(path, {"C": self.C, "class_weight": weights})

    @classmethod
    def load(cls, path: Path, *, n_jobs: int | None = None) -> Self:
        """Reads what `save` or `simext classify --save` wrote. A damaged file is a ValueError."""
        model, settings = TextModel.load(path)
        weights = settings.get("class_weight")
        loaded = cls(
            settings.get("C", 1.0),
            class_weight=dict(weights) if isinstance(weights, list) else weights,
            opening=model.reader.opening,
            n_jobs=n_jobs,
            **{name: getattr(model.reader.analyzer, name) for name in OPTIONS},
        )
        loaded._model, loaded.classes_ = model, model.classes
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | {"_model": self._model.state()} if "_model" in state else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_model" in state:
            header, arrays = state["_model"]
            self._model = TextModel.restored(header, lambda name, *_, **__: arrays[name])
