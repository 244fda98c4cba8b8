"""Texts to sparse rows, as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from simext._base.public import public
from simext._matrix import Array
from simext.text._analyzer import Analyzer
from simext.text._vectorizer import Vectorizer
from simext.text._vocabulary import Vocabulary
from simext.text._weighting import Weighting


class TextEstimator(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


@public
class TextVectorizer(Vectorizer, TransformerMixin, TextEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns texts into weighted term vectors, reading them once, in threads.

    Texts are put in Unicode form NFKC and case-folded. Words that are too short or are stop words
    are dropped, the rest are normalised, and then n-grams are formed.

    Parameters
    ----------
    weighting : str
        "count", "binary", "tfidf" (scikit-learn's), "sublinear" (the same on 1 + ln tf), "bm25" or
        "bm25(k1=1.2,b=.75)", "blab" (the BLAB-SM paper's eq. 9), or "entropy", which needs labels.
    stop_words : str, collection of str, or None
        "english", another language of NLTK's, or the words, in any case. Character n-grams keep
        them.
    normalize_words : str, mapping, callable or None
        "lemma" (WordNet's nouns), "stem" (Snowball) or "synonym" (the first word of the first
        WordNet sense). A word that a mapping or callable turns into "" or None is dropped.
    tokens : str or callable
        "words": runs of letters, digits and "_", or character pairs in scripts without spaces.
        "letters": the BLAB-SM and STB-SM papers' rule, which drops "year-end" and "b2b" whole.
        "letter_runs": runs of letters. "chars": character n-grams. "word_chars": the same within
        words. A callable takes a folded text and returns its tokens.
    ngram_range : (int, int), optional
        By default (1, 1) for words and (3, 3) for characters.
    lowercase : bool
    strip_accents : bool
        Read "Café" as "Cafe", and "Łódź" as "Lodz".
    min_length : int
        The fewest characters in a word.
    language : str, optional
        The stemmer's. By default that of `stop_words`, or English.
    min_df, max_df : int or float
        Keep terms that are in this many texts, or this share of them.
    max_features : int, optional
        Keep only the most frequent terms.
    norm : "auto", "l2", "l1" or None
        "auto" is "l2" for tfidf, sublinear and entropy, and None for the others.
    dtype : NumPy type
    n_jobs : int, optional
    progress : bool

    Attributes
    ----------
    vocabulary_ : dict
        Each term's column. Terms are in sorted order. It is made when first read.
    idf_ : array
        Each term's weight.

    Examples
    --------
    >>> vectorizer = TextVectorizer("count", normalize_words="lemma")
    >>> vectorizer.fit_transform(["The geese and a goose", "Two doses"]).toarray().tolist()
    [[0.0, 2.0, 0.0], [1.0, 0.0, 1.0]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['dose', 'goose', 'two']
    """

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        """Terms that `fit` did not keep are dropped."""
        check_is_fitted(self, "idf_")
        return super().transform(X)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self, "idf_")
        return super().get_feature_names_out()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if state.pop("idf_", None) is not None:
            state.pop("vocabulary_", None)
            state["_analyzer"] = self._analyzer.settings()
            state["_vocabulary"] = self._vocabulary.to_arrays()
            state["_weighting"] = vars(self._weighting)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "vocabulary_" in state:  # as 0.1.0 pickled it
            state["_vocabulary"] = Vocabulary(state["vocabulary_"])
        elif "_vocabulary" in state:
            state["_analyzer"] = Analyzer.restored(state["_analyzer"])
            state["_vocabulary"] = Vocabulary.from_arrays(state["_vocabulary"])
            state["_weighting"] = Weighting(**state["_weighting"])
            state["idf_"] = state["_weighting"].term_weights[:-1]
        super().__setstate__(state)
