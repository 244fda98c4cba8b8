"""Indexes of texts: BM25 beside bm25s, a growing index, and `simext similar` beside its engine."""

import copy
from functools import partial

import numpy as np
from harness import THREADS, Case, command
from workloads import path, sentences_file, texts

import simext

N_QUERIES = 2000
K1 = 1.2
# bm25s's own tokens, without stop words or stems.
bm25_index = partial(simext.TextIndex, weighting="bm25", min_length=2, n_jobs=THREADS)


def keyword_queries(lines):
    """2 to 6 words of a line each."""
    random = np.random.default_rng(0)
    chosen = (lines[i].split() for i in random.integers(len(lines), size=N_QUERIES))
    return [" ".join(random.permutation(words)[: random.integers(2, 7)]) for words in chosen]


def bm25():
    """BM25 on the sentences, from texts to results"""
    import bm25s

    lines, quiet = texts("sentences"), {"show_progress": False}

    def peer_index():
        peer = bm25s.BM25(k1=K1, backend="numba")
        peer.index(bm25s.tokenize(lines, stopwords=None, **quiet), **quiet)
        return peer

    def peer_search():
        tokens = bm25s.tokenize(queries, stopwords=None, return_ids=False, **quiet)
        return peer.retrieve(tokens, k=10, n_threads=THREADS, **quiet).scores * (K1 + 1)

    def agree(ours, theirs):
        """The two cut a few texts differently, such as those with "C++" or no word."""
        return np.isclose(ours, theirs, rtol=0.05).all(axis=1).mean() > 0.9

    yield Case("build the index", partial(bm25_index, lines), {"bm25s": peer_index})
    index, peer, queries = bm25_index(lines), peer_index(), keyword_queries(lines)
    peer_search()  # numba compiles it
    yield Case(
        f"top-10 of {N_QUERIES:,} queries of 2 to 6 words",
        lambda: index.top_k(queries).scores,
        {"bm25s with numba": peer_search},
        agree,
    )


def growing():
    """A TextIndex of 20NG that gains 100 texts singly"""
    old, new = np.split(np.array(texts("20ng"), object), [-100])
    index = simext.TextIndex(old, n_jobs=THREADS)

    def grow(searching):
        grown = copy.copy(index)
        for text in new:
            if searching:
                grown.top_k([text])
            grown.add([text])
        return grown.top_k(new[:1])

    rebuild = {"our rebuild, once": partial(simext.TextIndex, texts("20ng"), n_jobs=THREADS)}
    yield Case("add each, then search once", partial(grow, False), rebuild)
    yield Case("search for each, then add it", partial(grow, True), rebuild)


def similar():
    """`simext similar --k 5` from start to exit, beside the search inside it"""
    for name, file in (("20ng", path("20ng")), ("sentences", sentences_file())):
        words = ["-m", "simext", "similar", file, "--k", "5", "--jobs", str(THREADS)]
        yield Case(
            name,
            partial(command, *words),
            {
                "our index and search": lambda name=name: simext.TextIndex(
                    texts(name), n_jobs=THREADS
                ).top_k(k=5)
            },
        )
