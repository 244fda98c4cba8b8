"""Term weights."""

import numpy as np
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
