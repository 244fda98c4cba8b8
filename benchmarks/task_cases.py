"""Whole tasks: vectorizing, estimators, studies, the command line and C."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import THREADS, Case, command
from scipy import sparse
from sklearn import neighbors
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from workloads import corpus, path, texts, tfidf

import simext

HERE = Path(__file__).parent
Vectorizer = partial(simext.TextVectorizer, n_jobs=THREADS)
FIRST_CALL = f"""
import sys, timeit, scipy.sparse
from simext import top_k
X = scipy.sparse.load_npz(sys.argv[1])
print(timeit.timeit(lambda: top_k(X, n_jobs={THREADS}), number=1))
"""


def vectorizers():
    """Vectorizing 20NG"""
    from nltk import NLTKWordTokenizer, WordNetLemmatizer

    news, cut, lemmatize = (
        texts("20ng"),
        NLTKWordTokenizer().tokenize,
        WordNetLemmatizer().lemmatize,
    )
    by_nltk = {
        "tokenizer": lambda text: [lemmatize(word) for word in cut(text) if word.isalpha()],
        "token_pattern": None,
    }
    for name, ours, theirs, inputs in (
        ("words", {}, {"stop_words": "english", "sublinear_tf": True}, news),
        (
            "character 3-grams",
            {"tokens": "chars"},
            {"analyzer": "char", "ngram_range": (3, 3)},
            news,
        ),
        ("lemmas of 4,000 texts", {"normalize_words": "lemma"}, by_nltk, news[:4000]),
        ("100 texts", {}, {"stop_words": "english"}, news[:100]),
    ):
        peer = "NLTK and scikit-learn" if theirs is by_nltk else "scikit-learn"
        yield Case(
            name,
            partial(Vectorizer(**ours).fit_transform, inputs),
            {peer: partial(TfidfVectorizer(**theirs).fit_transform, inputs)},
        )
    ours, theirs, short = (
        Vectorizer().fit(news),
        TfidfVectorizer().fit(news),
        ["the quick brown fox"],
    )
    yield Case(
        "transform one short text",
        partial(ours.transform, short),
        {"scikit-learn": partial(theirs.transform, short)},
    )


def estimators():
    """Estimators on 20NG"""
    X, y = tfidf("20ng"), np.array(corpus("20ng").labels)

    def classify(model, step, X=X, y=y):
        train, labels, test = X[::step], y[::step], X[1::step]
        return lambda: model.fit(train, labels).predict(test)

    for name, step in (("", 2), (", 100 rows", 189)):
        ours, theirs = (
            simext.KNeighborsClassifier(10, n_jobs=THREADS),
            neighbors.KNeighborsClassifier(10, metric="cosine", n_jobs=THREADS),
        )
        yield Case(
            f"KNeighborsClassifier{name}",
            classify(ours, step),
            {"scikit-learn": classify(theirs, step)},
        )
    # scikit-learn's makes the rows dense, which 20NG is too large for.
    small = (2, tfidf("r8"), np.array(corpus("r8").labels))
    ours, theirs = simext.CentroidClassifier(n_jobs=THREADS), neighbors.NearestCentroid()
    yield Case(
        "CentroidClassifier, on R8",
        classify(ours, *small),
        {"scikit-learn": classify(theirs, *small)},
    )
    ours, theirs = (
        simext.KNeighborsTransformer(n_jobs=THREADS),
        neighbors.KNeighborsTransformer(metric="cosine", n_jobs=THREADS),
    )
    yield Case(
        "KNeighborsTransformer, half the rows",
        partial(ours.fit_transform, X[::2]),
        {"scikit-learn": partial(theirs.fit_transform, X[::2])},
    )


def plain_loop(name, vectorizer):
    X, y = (
        vectorizer(stop_words="english").fit_transform(texts(name)).astype(float),
        np.array(corpus(name).labels),
    )
    train, test, train_labels, test_labels = train_test_split(
        X, y, test_size=0.3, random_state=42, stratify=y
    )
    for metric in ("cosine", "euclidean", "manhattan"):
        for k in range(1, 120, 2):
            neighbors.KNeighborsClassifier(k, metric=metric).fit(train, train_labels).score(
                test, test_labels
            )


def studies():
    """A paper's whole experiment (8 measures, 8 feature counts) beside a loop over 3 measures"""
    ours = partial(simext.compare, corpus("webkb"), protocol="blab", n_jobs=THREADS)
    peer = partial(plain_loop, "webkb", TfidfVectorizer)
    yield Case("the BLAB-SM paper's, on WebKB", ours, {"scikit-learn": peer})


def commands():
    """The command line, from start to exit, beside a script"""
    for name, file in (
        ("200 texts", HERE.parent / "examples/sample.jsonl"),
        ("20NG", path("20ng")),
    ):
        for job, more in (
            ("similar", []),
            ("classify", [file]),
            ("cluster", ["--k", 20]),
        ):
            ours = partial(command, "-m", "simext", job, file, *more, "--jobs", THREADS)
            yield Case(
                f"{job}, {name}",
                ours,
                {"script": partial(command, HERE / "peer_script.py", job, file)},
                self_timed=True,
            )


def from_c():
    """Top-10 cosine from C, as the first call in a process on both sides"""
    flags = subprocess.check_output(
        [sys.executable, "-m", "simext", "config", "--cflags", "--libs"], text=True
    ).split()
    with tempfile.TemporaryDirectory() as folder:
        program, file = Path(folder) / "search", Path(folder) / "matrix"
        saved = file.with_suffix(".npz")
        in_python = [sys.executable, "-c", FIRST_CALL, saved]
        subprocess.run(
            ["cc", "-O2", HERE.parent / "examples/search.c", "-pthread", *flags, "-o", program],
            check=True,
        )

        def in_c():
            return float(
                subprocess.run(
                    [program, file, "cosine", "10", str(THREADS)], capture_output=True, check=True
                ).stderr.split()[0]
            )

        for name, X in (("R8", tfidf("r8")), ("20NG", tfidf("20ng"))):
            file.write_bytes(
                b"".join(
                    array.tobytes()
                    for array in (
                        np.int64([*X.shape, X.nnz]),
                        np.int64(X.indptr),
                        X.indices,
                        X.data,
                    )
                )
            )
            sparse.save_npz(saved, X, compressed=False)
            yield Case(
                name,
                in_c,
                {"our Python": lambda: float(subprocess.check_output(in_python))},
                self_timed=True,
            )
