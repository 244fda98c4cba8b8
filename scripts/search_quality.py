"""Writes the table of retrieval quality in docs/searching.md. Needs bm25s and SIMEXT_CORPORA."""

import gzip
import json
import os
import tempfile
from pathlib import Path

import numpy as np
from pages import fill
from tabulate import tabulate

import simext
from simext import cli

K = 10


def cranfield():
    """The abstracts and their ids, then the queries and the ids that are relevant to each."""
    folder = Path(os.environ["SIMEXT_CORPORA"]).parent / "retrieval"
    abstracts, queries = (
        list(
            map(
                json.loads, gzip.decompress((folder / f"{name}.jsonl.gz").read_bytes()).splitlines()
            )
        )
        for name in ("cranfield", "cranfield-queries")
    )
    return (
        [abstract["text"] for abstract in abstracts],
        np.array([abstract["id"] for abstract in abstracts]),
        [query["text"] for query in queries],
        [query["relevant"] for query in queries],
    )


def ndcg(found, relevant):
    gains = 1 / np.log2(np.arange(K) + 2)
    return np.mean(
        [
            gains[np.isin(ids, right)].sum() / gains[: len(right)].sum()
            for ids, right in zip(found, relevant, strict=True)
        ]
    )


def by_command(texts, queries):
    with tempfile.TemporaryDirectory() as folder:
        corpus, found = Path(folder) / "corpus.jsonl", Path(folder) / "found.jsonl"
        corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        cli.main(["search", str(corpus), *queries, "--output", str(found)])
        results = map(json.loads, found.read_text("utf-8").splitlines())
    return np.reshape([int(result["id"]) for result in results], (-1, K))


def by_bm25s(texts, queries):
    import bm25s
    import Stemmer

    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    peer = bm25s.BM25()
    peer.index(bm25s.tokenize(texts, **options), show_progress=False)
    return peer.retrieve(bm25s.tokenize(queries, **options), k=K, show_progress=False).documents


def main():
    texts, ids, queries, relevant = cranfield()
    usual = {"weighting": "bm25", "stop_words": "english", "normalize_words": "stem"}
    rankings = {"`simext search`": by_command(texts, queries)} | {
        name: simext.TextIndex(texts, **usual | changes).top_k(queries, K).indices
        for name, changes in {
            "`TextIndex`: BM25, stems, English stop words": {},
            "with `bm25(k1=1.5)`": {"weighting": "bm25(k1=1.5)"},
            "with no stop words": {"stop_words": None},
            "with no stems": {"normalize_words": None},
            "with `sublinear` and cosine": {"weighting": "sublinear"},
        }.items()
    }
    rankings["bm25s with stems and its stop words (k1 = 1.5)"] = by_bm25s(texts, queries)
    rows = [(name, ndcg(ids[found], relevant)) for name, found in rankings.items()]
    fill(
        "searching.md", "quality", tabulate(rows, ["ranking", "nDCG@10"], "github", floatfmt=".3f")
    )


if __name__ == "__main__":
    main()
