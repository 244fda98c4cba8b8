"""Searches and indexes. Times include each side's transposing or index building."""

import copy
import os
from functools import partial
from unittest import mock

import numpy as np
import similaripy
import sp_matmul_rs
import sparse_dot_topn
from harness import THREADS, Case
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances, paired_cosine_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from workloads import texts, tfidf, zipf

import simext

top_k = partial(simext.top_k, n_jobs=THREADS)


def product_peers(X, Y, k, threshold=0, unit=True):
    def operands():
        left = X if unit else normalize(X)
        return left, (left if Y is None else Y if unit else normalize(Y)).T.tocsr()

    options = {"threshold": threshold, "n_threads": THREADS}
    return {
        "sp_matmul_rs": lambda: sp_matmul_rs.sp_matmul_topn(*operands(), k, sort=True, **options),
        "sparse_dot_topn": lambda: sparse_dot_topn.sp_matmul_topn(
            *operands(), k, sort=True, **options
        ),
        "similaripy": lambda: similaripy.dot_product(
            *operands(), k=k, threshold=threshold, verbose=False, num_threads=THREADS
        ),
    }


def same_best_scores(ours, theirs, own_rows):
    """Peers list only positive scores, and list a row as its own neighbour."""
    theirs = sparse.csr_matrix(theirs) if sparse.issparse(theirs) else 1 - theirs[0]
    for i in range(0, len(ours.scores), len(ours.scores) // 200 + 1):
        scores = np.sort(theirs[i].data if sparse.issparse(theirs) else theirs[i])[::-1]
        scores = scores[scores > 1e-6][own_rows:]
        if not np.allclose(ours.scores[i, : len(scores)], scores, atol=1e-4):
            return False
    return True


def cosine(name, X, Y=None, k=10, unit=True, isa="", with_sklearn=False):
    peers = product_peers(X, Y, k, unit=unit)
    if with_sklearn:
        model = NearestNeighbors(n_neighbors=k, metric="cosine", n_jobs=THREADS)
        peers["scikit-learn"] = lambda: model.fit(X if Y is None else Y).kneighbors(X)

    def ours():
        with mock.patch.dict(os.environ, SIMEXT_ISA=isa):
            return top_k(X, Y, k)

    return Case(
        name,
        ours if isa else partial(top_k, X, Y, k),
        peers,
        partial(same_best_scores, own_rows=Y is None),
    )


def headline():
    """Top-10 cosine"""
    yield cosine("R8", tfidf("r8"), with_sklearn=True)
    yield cosine("20NG", tfidf("20ng"))
    yield cosine("20NG, all words", tfidf("20ng", None))
    yield cosine("BBC", tfidf("bbc"))
    yield cosine("WordNet glosses", tfidf("glosses")[:20_000], tfidf("glosses"))
    words = tfidf("words", characters=True)
    yield cosine("WordNet words, character 3-grams", words[:20_000], words)
    yield cosine("a million sentences", tfidf("sentences")[:20_000], tfidf("sentences"))
    all_words = tfidf("sentences", None)
    yield cosine("the same, all words, 2,000 queries", all_words[:2000], all_words)
    yield cosine("20NG, AVX2", tfidf("20ng"), isa="avx2")
    yield cosine("20NG, portable", tfidf("20ng"), isa="portable")


def generated():
    """Top-10 cosine on generated rows"""
    for n in (100, 1000, 10_000):
        yield cosine(f"{n:,} rows", zipf(n, width=5 * n), with_sklearn=n < 5000)
    for n in (100_000, 1_000_000):
        yield cosine(f"{n:,} rows, 20,000 queries", zipf(n)[:20_000], zipf(n))
    yield cosine("20,000 copies of 20 rows", zipf(1000)[np.arange(20_000) % 20])
    ties = normalize(sparse.hstack([np.ones((20_000, 1)), sparse.eye(20_000)], "csr", np.float32))
    yield cosine("20,000 rows that all tie", ties)
    dense = normalize(np.random.default_rng(0).normal(size=(4000, 64)).astype(np.float32))
    yield cosine("4,000 full rows of 64 signed values", sparse.csr_matrix(dense))


def varied():
    """Top-k cosine on other inputs"""
    news, counts = tfidf("20ng"), CountVectorizer(dtype=np.float32).fit_transform(texts("webkb"))
    yield cosine("20NG, float64", news.astype(np.float64))
    yield cosine("20NG, k = 1", news[1::2], news[::2], k=1)
    yield cosine("20NG, k = 100", news, k=100)
    yield cosine("20NG, k = 1,000", news, k=1000)
    yield cosine("20NG, one half against the other", news[1::2], news[::2])
    yield cosine("20NG against 100 rows", news, news[::189])
    yield cosine("WebKB, counts", counts, unit=False)
    yield cosine("WebKB, binary", counts.sign(), unit=False)
    yield cosine("BBC, character 3-grams", tfidf("bbc", characters=True))
    yield cosine(
        "R8, 2²⁰ hashed signed columns", HashingVectorizer(dtype=np.float32).transform(texts("r8"))
    )


def few_queries():
    """One top-10 call with few queries"""
    glosses, news, sentences = tfidf("glosses"), tfidf("20ng"), tfidf("sentences")
    yield cosine("20NG, 1 query", news[:1], news)
    yield cosine("20NG, 100 queries", news[::189], news)
    yield cosine("a million sentences, 10 queries", sentences[:10], sentences)
    for n in (10, 100, 1000, 5000):
        yield cosine(
            f"WordNet glosses, {n:,} queries", glosses[:: glosses.shape[0] // n][:n], glosses
        )


def stb(s):
    a, b = s.x_shared / s.x_sum, s.y_shared / s.y_sum
    return a * b * (1 - (1 - a) * (1 - b))


def measures():
    """Top-10 on 20NG under other measures"""
    X = tfidf("20ng")
    for name in ("stb", "pdsm", "shared_surprisal"):
        yield Case(name, partial(top_k, X, measure=name), {"our cosine": partial(top_k, X)})
    mine = simext.define_measure("mine", stb)
    yield Case(
        "stb by define_measure",
        partial(top_k, X, measure=mine),
        {"our stb": partial(top_k, X, measure="stb")},
        lambda a, b: np.allclose(a.scores, b.scores),
    )
    peer = partial(similaripy.jaccard, X, k=10, binary=True, verbose=False, num_threads=THREADS)
    yield Case(
        "jaccard",
        partial(top_k, X, measure="jaccard"),
        {"similaripy": peer},
        partial(same_best_scores, own_rows=True),
    )
    model, some = NearestNeighbors(n_neighbors=10, metric="manhattan", n_jobs=THREADS), X[:500]
    yield Case(
        "manhattan, 500 queries",
        partial(top_k, some, X, measure="manhattan"),
        # It gives wrong distances for unsorted columns.
        {"scikit-learn": lambda: model.fit(X.sorted_indices()).kneighbors(some.sorted_indices())},
        lambda ours, theirs: np.allclose(ours.scores, theirs[0], atol=1e-3),
    )


def tables():
    """Every score"""
    close = partial(np.allclose, atol=2e-3)
    for name, X in (("R8", tfidf("r8")), ("100 rows", zipf(100, width=500))):
        for measure, plain in (
            ("cosine", cosine_similarity),
            ("euclidean", euclidean_distances),
            ("manhattan", None),
        )[: 3 if name == "R8" else 1]:
            threaded = partial(
                pairwise_distances, X.sorted_indices(), metric=measure, n_jobs=THREADS
            )
            peers = {"scikit-learn": partial(plain, X) if plain else partial(threaded, n_jobs=1)}
            peers["scikit-learn, threaded"] = (
                (lambda call=threaded: 1 - call()) if measure == "cosine" else threaded
            )
            yield Case(
                f"pairwise {measure}, {name}",
                partial(simext.pairwise, X, measure=measure, n_jobs=THREADS),
                peers,
                close,
            )
    X, Y = tfidf("20ng")[::2], tfidf("20ng")[1::2]
    yield Case(
        "paired cosine, 20NG",
        partial(simext.paired, X, Y, n_jobs=THREADS),
        {"scikit-learn": lambda: 1 - paired_cosine_distances(X, Y)},
        close,
    )


def joins():
    """Self-join at 0.8"""

    def same_count(ours, theirs):
        return abs(sparse.triu(theirs > 0.8, 1).nnz - len(ours.rows)) <= 0.002 * len(ours.rows)

    # The peers need a cap on each row's pairs; 100 loses none here.
    for name, X in (
        ("20NG", tfidf("20ng")),
        ("WordNet words' 3-grams", tfidf("words", characters=True)),
    ):
        yield Case(
            f"{name}, cosine",
            partial(simext.join, X, threshold=0.8, n_jobs=THREADS),
            product_peers(X, None, 100, 0.8),
            same_count,
        )
        jaccard = partial(
            similaripy.jaccard,
            X,
            k=100,
            threshold=0.8,
            binary=True,
            verbose=False,
            num_threads=THREADS,
        )
        yield Case(
            f"{name}, jaccard",
            partial(simext.join, X, None, "jaccard", threshold=0.8, n_jobs=THREADS),
            {"similaripy": jaccard},
        )


def indexes():
    """A built index of 20NG"""
    X = tfidf("20ng")
    index, transposed, queries = (
        simext.Index(X, n_jobs=THREADS),
        X.T.tocsr(),
        [X[i] for i in range(0, X.shape[0], 189)],
    )

    def best(scores):
        return scores.indices[np.argpartition(-scores.data, 10)[:10]]

    yield Case(
        "100 queries, one at a time",
        lambda: [index.top_k(query) for query in queries],
        {"SciPy": lambda: [best(query @ transposed) for query in queries]},
    )
    more = X[:100]

    def add_and_search():
        grown = copy.copy(index)
        grown.add(more)
        return grown.top_k(queries[0])

    yield Case(
        "add 100 rows, then search one",
        add_and_search,
        {"our rebuild": lambda: simext.Index(X, n_jobs=THREADS).top_k(queries[0])},
    )
    grown = simext.Index(X[:-5000], n_jobs=THREADS)
    for begin in range(X.shape[0] - 5000, X.shape[0], 5):
        grown.add(X[begin : begin + 5])
    yield Case(
        "top-10 after 1,000 small adds",
        grown.top_k,
        {"our fresh index": index.top_k},
        np.array_equal,
    )

    news = texts("20ng")
    by_text, vectorizer = simext.TextIndex(news, n_jobs=THREADS), TfidfVectorizer(sublinear_tf=True)
    terms, subjects = vectorizer.fit_transform(news).T.tocsr(), [text[:80] for text in news[::189]]
    yield Case(
        "TextIndex: 100 short queries, one at a time",
        lambda: [by_text.top_k([query]) for query in subjects],
        {
            "scikit-learn and SciPy": lambda: [
                best(vectorizer.transform([query]) @ terms) for query in subjects
            ]
        },
    )

    def add_texts():
        grown = copy.copy(by_text)
        grown.add(news[:100])
        return grown.top_k(subjects[:1])

    yield Case(
        "TextIndex: copy, add 100, search one",
        add_texts,
        {"our rebuild": lambda: simext.TextIndex(news, n_jobs=THREADS).top_k(subjects[:1])},
    )


def threads():
    """Two threads"""
    for name, X, Y in (
        ("20NG, all words", tfidf("20ng", None), None),
        ("1,000,000 rows", zipf(1_000_000)[:20_000], zipf(1_000_000)),
    ):
        yield Case(
            name,
            partial(top_k, X, Y),
            {"our one thread": partial(top_k, X, Y, n_jobs=1)},
            np.array_equal,
        )
