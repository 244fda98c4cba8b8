"""The inputs. Those from real text need SIMEXT_CORPORA, or NLTK's WordNet data."""

import gzip
import os
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

import simext


def path(name):
    if "SIMEXT_CORPORA" not in os.environ:
        raise LookupError("SIMEXT_CORPORA is not set")
    return Path(os.environ["SIMEXT_CORPORA"]) / f"{name}.jsonl.gz"


def sentences_file():
    """About a million real sentences, one a line."""
    if "SIMEXT_SENTENCES" not in os.environ:
        raise LookupError("SIMEXT_SENTENCES is not set")
    return Path(os.environ["SIMEXT_SENTENCES"])


@cache
def corpus(name):
    return simext.read_corpus(path(name))


@cache
def texts(name):
    if name == "names":
        return (
            gzip.decompress(path("r8").with_name("names.txt.gz").read_bytes()).decode().splitlines()
        )
    if name == "sentences":
        return sentences_file().read_text("utf-8").splitlines()
    if name not in ("glosses", "words"):
        return corpus(name).texts
    from nltk.corpus import wordnet

    if name == "glosses":
        return [sense.definition() for sense in wordnet.all_synsets()]
    return [word.replace("_", " ") for word in wordnet.words()]


@cache
def tfidf(name, stop_words="english", characters=False):
    """scikit-learn's float32 TF-IDF, with the unsorted columns that it gives."""
    options = (
        {"analyzer": "char_wb", "ngram_range": (3, 3)} if characters else {"stop_words": stop_words}
    )
    return TfidfVectorizer(dtype=np.float32, **options).fit_transform(texts(name))


@cache
def zipf(n, terms=30, width=500_000, seed=0):
    """TF-IDF of texts whose words follow Zipf's law, less the 100 commonest."""
    random = np.random.default_rng(seed)
    lengths = 1 + (terms * random.lognormal(-0.18, 0.6, n)).astype(int)
    columns = (100 * (1 + width / 100) ** random.random(lengths.sum())).astype(np.int32) - 100
    counts = sparse.csr_matrix(
        (np.ones(len(columns), np.float32), columns, np.append(0, lengths.cumsum())),
        shape=(n, width),
    )
    counts.sum_duplicates()
    return TfidfTransformer().fit_transform(counts)
