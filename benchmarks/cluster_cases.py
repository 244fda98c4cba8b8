"""Clustering."""

from functools import partial

import numpy as np
from harness import THREADS, Case
from sklearn import cluster
from sklearn.feature_extraction.text import CountVectorizer
from workloads import texts, tfidf

import simext

ours = partial(simext.KMeans, random_state=0, n_jobs=THREADS)


def clustering():
    """KMeans on 20NG, with k = 20 unless said"""
    from sib import SIB

    X = simext.TextVectorizer().fit_transform(texts("20ng"))
    counts = CountVectorizer(stop_words="english", min_df=2, max_df=0.5).fit_transform(
        texts("20ng")
    )
    sib = {"sib-clustering": partial(SIB(20, n_init=4, n_jobs=THREADS, random_state=0).fit, counts)}
    yield Case("default fit", partial(ours(20).fit, X), sib)
    yield Case("with bottleneck moves", partial(ours(20, bottleneck=True).fit, X), sib)
    spread = {"our k-means++, 3 starts": partial(ours(20, init="k-means++").fit, X)}
    for k in (20, "auto"):
        yield Case(f"default fit, k = {k}", partial(ours(k).fit, X), spread)


def clustering_passes():
    """20 passes on 20NG's sorted float32 rows, from 20 dense centres"""
    X = tfidf("20ng").sorted_indices()
    init = X[np.random.default_rng(0).choice(X.shape[0], 20, replace=False)].toarray()
    options = {"init": init, "n_init": 1, "max_iter": 20, "tol": 0}
    for measure in ("euclidean", "cosine"):
        yield Case(
            measure,
            partial(ours(20, measure, **options).fit, X),
            {"scikit-learn": partial(cluster.KMeans(20, **options).fit, X)},
        )


def clustering_sentences():
    """KMeans on a million sentences, with k = 100"""
    X = simext.TextVectorizer().fit_transform(texts("sentences"))
    yield Case(
        "default fit",
        partial(ours(100).fit, X),
        {"MiniBatchKMeans": partial(cluster.MiniBatchKMeans(100, random_state=0).fit, X)},
        lambda model, _: 1 - model.inertia_ / X.shape[0] >= 0.18,
    )
