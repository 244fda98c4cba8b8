"""Times every measure, weighting, call and kind of row, and lists the cells furthest from their
fellows. A cliff that nobody thought to time shows up here.

    python benchmarks/sweep.py [--only WORD ...] [--show N] [--write]

Each WORD names a measure, weighting, call or kind. Needs SIMEXT_CORPORA and SIMEXT_SENTENCES.
"""

import argparse
import itertools
import warnings
from functools import partial

import numpy as np
from harness import THREADS, duration, fill, seconds
from tabulate import tabulate
from workloads import texts

import simext

KINDS = {
    "names": ("names", 30_000, {"tokens": "word_chars"}),
    "sentences": ("sentences", 30_000, {"stop_words": None}),
    "articles": ("20ng", 6000, {}),
}
WEIGHTINGS = ("tfidf", "count", "binary")
CALLS = ("top-k", "loose join", "tight join", "pairwise", "k-means")
# The most pairs that each join returns, for each row.
PAIRS_A_ROW = {"loose join": 1, "tight join": 0.05}


def rows(kind, weighting):
    name, n, options = KINDS[kind]
    distinct = list(dict.fromkeys(texts(name)))
    some = distinct[:: max(len(distinct) // n, 1)][:n]
    X = simext.TextVectorizer(weighting, **options).fit_transform(some)
    return X[np.diff(X.indptr) > 0]


def threshold_for(measure, nearest, n_pairs):
    """The loosest that gives no more pairs, judged from each row's nearest."""
    keys = -np.sort(-measure.sign * nearest.scores, axis=None)
    refused = keys[int(n_pairs * (1 + measure.symmetric))]
    passing = keys[keys > refused + 1e-9 * abs(refused)]
    return measure.sign * passing[-1] if len(passing) else None


def job(call, X, measure, nearest):
    """None where ties allow no join of that size."""
    if call == "top-k":
        return partial(simext.top_k, X, None, 10, measure, n_jobs=THREADS)
    if call == "pairwise":
        return partial(simext.pairwise, X[:300], X, measure, n_jobs=THREADS)
    if call == "k-means":
        model = simext.KMeans(20, measure, init=X[::97][:20], max_iter=5, tol=0, n_jobs=THREADS)
        return partial(model.fit, X)
    threshold = threshold_for(measure, nearest, PAIRS_A_ROW[call] * X.shape[0])
    if threshold is None:
        return None
    return partial(simext.join, X, None, measure, threshold=threshold, n_jobs=THREADS)


def sweep(only):
    def chosen(names, always=None):
        return [name for name in names if name in only or name == always or not set(names) & only]

    measures = chosen([measure.name for measure in simext.measures()], "cosine")
    times = {}
    for kind, weighting in itertools.product(chosen(KINDS), chosen(WEIGHTINGS)):
        X = rows(kind, weighting)
        for measure in map(simext.measure, measures):
            nearest = simext.top_k(X, None, 20, measure)
            for call in chosen(CALLS, "top-k"):
                if timed := job(call, X, measure, nearest):
                    first = seconds(timed, False)[0]
                    second = seconds(timed, False)[0] if first < 0.3 else first
                    times[kind, weighting, call, measure.name] = min(first, second)
    return times


def beside_fellows(times):
    """A join's fellow is its measure's top-10. Any other call's is that call under cosine."""
    for (kind, weighting, call, name), taken in times.items():
        fellow = ("top-k", name) if "join" in call else (call, "cosine")
        yield taken / times[kind, weighting, *fellow], call, name, weighting, kind, taken


def table(cells, n_shown):
    lines = []
    for call in CALLS:
        ranked = sorted((cell for cell in cells if cell[1] == call), reverse=True)
        if ranked:
            worst = (
                f"{name}, {weighting}, {kind}: {ratio:.1f}x ({duration(taken)})"
                for ratio, _, name, weighting, kind, taken in ranked[:n_shown]
            )
            median, ninth = np.percentile([cell[0] for cell in ranked], [50, 90])
            fellow = "its top-10" if "join" in call else "cosine"
            lines.append([call, len(ranked), fellow, f"{median:.2f}x", f"{ninth:.2f}x", worst])
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD")
    parser.add_argument("--show", type=int, default=3, metavar="N", help="cells for each call")
    parser.add_argument("--write", action="store_true", help="put it in docs/performance.md")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # some measures leave clusters empty
    cells = list(beside_fellows(sweep(set(options.only))))
    header = ["call", "cells", "time over", "median", "9 in 10", "worst"]
    print(tabulate([[*a, "\n".join(b)] for *a, b in table(cells, options.show)], header))
    if options.write:
        lines = [[*figures, "; ".join(worst)] for *figures, worst in table(cells, 3)]
        fill("performance.md", "sweep", tabulate(lines, header, "github"))


if __name__ == "__main__":
    main()
