"""Word n-grams and de-duplicating. The MinHash peer is approximate, so answers are not compared."""

import tempfile
from functools import partial
from pathlib import Path

import minhash
from harness import THREADS, Case, command
from sklearn.feature_extraction.text import TfidfVectorizer
from workloads import sentences_file, texts

import simext

dedupe = partial(simext.dedupe, n_jobs=THREADS)


def ngrams():
    """Word n-grams of 20NG"""
    news = texts("20ng")
    for name, sizes in (("pairs", (2, 2)), ("words and pairs", (1, 2)), ("3-grams", (3, 3))):
        ours = simext.TextVectorizer("tfidf", None, ngram_range=sizes, n_jobs=THREADS)
        theirs = TfidfVectorizer(ngram_range=sizes)
        yield Case(
            name,
            partial(ours.fit_transform, news),
            {"scikit-learn": partial(theirs.fit_transform, news)},
        )
    yield Case(
        "transform to 3-grams",
        partial(ours.fit(news[::2]).transform, news[1::2]),
        {"scikit-learn": partial(theirs.fit(news[::2]).transform, news[1::2])},
    )


def deduplicating():
    """De-duplicating by word 3-grams at Jaccard 0.8"""
    news, sentences = texts("20ng"), texts("sentences")
    for name, some in (
        ("20NG", news),
        ("a tenth of the sentences", sentences[: len(sentences) // 10]),
        ("a million sentences", sentences),
        ("50,000 near-copies of one text", [f"{news[0][:300]} {i}" for i in range(50_000)]),
    ):
        yield Case(name, partial(dedupe, some), {"rensa": partial(minhash.by_rensa, some)})
    with tempfile.TemporaryDirectory() as folder:
        source, clean = sentences_file(), Path(folder) / "clean.txt"
        yield Case(
            "`simext dedupe`, a million sentences",
            partial(command, "-m", "simext", "dedupe", source, "-o", clean),
            {"rensa": partial(command, minhash.__file__, source, clean)},
            self_timed=True,
        )
