"""Term weights."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer

from simext import TextVectorizer


def test_other_weightings(sample):
    tf = CountVectorizer().fit_transform(sample.texts).toarray()
    df, length, labels = (tf > 0).sum(0), tf.sum(1, keepdims=True), np.array(sample.labels)
    by_class = np.array([(tf[labels == label] > 0).sum(0) for label in set(labels)]) + 2 / 5
    by_class /= by_class.sum(0)
    entropy = np.where(tf, 1 + np.log(np.maximum(tf, 1)), 0) * (
        1 + (by_class * np.log(by_class)).sum(0) / np.log(5)
    )
    expected = {
        "bm25": np.log(1 + (200 - df + 0.5) / (df + 0.5))
        * tf
        * 2.2
        / (tf + 1.2 * (0.25 + 0.75 * length / length.mean())),
        "blab": tf / length * np.maximum(np.log(200 / (df + 1)), 0),
        "entropy": entropy / np.linalg.norm(entropy, axis=1, keepdims=True),
    }
    for weighting, matrix in expected.items():
        assert_allclose(
            TextVectorizer(weighting, None).fit_transform(sample.texts, labels).toarray(),
            matrix,
            atol=1e-12,
        )
    assert TextVectorizer("blab").fit_transform(["aa bb", "aa", "aa"]).nnz == 1


def test_bm25_takes_k1_and_b(sample):
    tf = CountVectorizer().fit_transform(sample.texts).toarray()
    df, length = (tf > 0).sum(0), tf.sum(1, keepdims=True)
    idf = np.log(1 + (200 - df + 0.5) / (df + 0.5))
    for weighting, expected in {
        "bm25(k1=2, b=.5)": idf * tf * 3 / (tf + 1 + length / length.mean()),
        "bm25(b=0)": idf * tf * 2.2 / (tf + 1.2),
        "bm25(k1=0)": idf * (tf > 0),
    }.items():
        assert_allclose(
            TextVectorizer(weighting, None).fit_transform(sample.texts).toarray(), expected
        )


@pytest.mark.parametrize(
    ("weighting", "message"),
    [
        ("bm25(k=1)", "write it like"),
        ("bm25(1.2, .75)", "write it like"),
        ("bm25(b=1", "write it like"),
        ("bm25(b=2)", "b from 0 to 1"),
        ("bm25(k1=-1)", "at least 0"),
        ("bm25(k1='a')", "at least 0"),
        ("tfidf(b=1)", "only bm25"),
        ("bm26", "one of"),
        (None, "one of"),
    ],
)
def test_bad_weightings(weighting, message):
    with pytest.raises(ValueError, match=message):
        TextVectorizer(weighting).fit(["red fox"])
