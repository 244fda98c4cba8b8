"""Times simext beside its peers, and checks that the answers agree.

    python benchmarks/run.py [GROUP ...] [--write]

Groups whose data is missing are skipped. --write also measures memory, and puts the results in
docs/performance.md.
"""

import argparse
import json
import os
import subprocess
import sys
import warnings

# These slow down the peers' BLAS, and must go before NumPy loads.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)
os.environ["OMP_NUM_THREADS"] = "2"

import classify_cases as classify
import cluster_cases as cluster
import dedupe_cases as dedupe
import index_cases as index
import match_cases as match
import reading_cases as reading
import search_cases as search
import task_cases as tasks
from harness import DOCS, duration, fill, measure, memory
from tabulate import tabulate

GROUPS = {
    group.__name__: group
    for group in (
        search.headline,
        search.generated,
        search.varied,
        search.few_queries,
        search.measures,
        search.tables,
        search.joins,
        search.indexes,
        search.threads,
        index.growing,
        index.bm25,
        index.similar,
        tasks.vectorizers,
        dedupe.ngrams,
        dedupe.deduplicating,
        match.matching,
        match.matching_many,
        classify.classifying,
        classify.classifying_growth,
        classify.kernel_machines,
        tasks.estimators,
        cluster.clustering,
        cluster.clustering_passes,
        cluster.clustering_sentences,
        tasks.studies,
        reading.reading,
        reading.writing,
        tasks.commands,
        tasks.from_c,
    )
}
# The groups whose memory is measured too.
WEIGHED = ("headline", "generated", "joins", "ngrams", "deduplicating")


def cells(row):
    ratio = row["peer_seconds"] / row["seconds"]
    return [
        row["job"],
        duration(row["seconds"]),
        row["peer"],
        duration(row["peer_seconds"]),
        f"{ratio:.{2 if ratio < 2 else 1}f}x",
        row.get("memory", ""),
    ]


def draw(results):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = [
        (f"{'join: ' * (name == 'joins')}{row['job']}", row["peer_seconds"] / row["seconds"])
        for name in ("headline", "varied", "joins")
        for row in results[name]
    ]
    with rc_context(
        {"svg.fonttype": "none", "svg.hashsalt": "simext", "font.family": "sans-serif"}
    ):
        axes = Figure((8, 0.26 * len(rows) + 1), layout="constrained").subplots()
        bars = axes.barh(
            range(len(rows)), [ratio for _, ratio in rows], tick_label=[name for name, _ in rows]
        )
        axes.bar_label(bars, fmt="%.1fx", padding=3)
        axes.axvline(1, color="black", linewidth=1)
        axes.set(
            xlabel="cosine search: times as fast as the fastest peer", ylim=(len(rows) - 0.4, -0.6)
        )
        axes.spines[["top", "right"]].set_visible(False)
        axes.figure.savefig(DOCS / "performance.svg", metadata={"Date": None, "Creator": None})


def write(results):
    header = ["job", "simext", "against", "its time", "speed-up", "peak MB, each"]
    for name, rows in results.items():
        width = 5 + (name in WEIGHED)
        lines = [cells(row)[:width] for row in rows]
        table = tabulate(lines, header[:width], "github", disable_numparse=True)
        fill("performance.md", name, f"### {GROUPS[name].__doc__}\n\n{table}")
    if {"headline", "varied", "joins"} <= set(results):
        draw(results)


def add_memory(results):
    """In a second process, whose allocator gives memory back at once. That would skew times."""
    allocator = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "65536"}
    command = [sys.executable, __file__, "--weigh"]
    return json.loads(
        subprocess.check_output(
            command, input=json.dumps(results), env=os.environ | allocator, text=True
        )
    )


def weigh(results):
    for name, rows in results.items():
        for case, row in zip(GROUPS[name](), rows, strict=True):
            row["memory"] = memory(case, row)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--weigh", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"unknown groups {sorted(unknown)}; there are {', '.join(GROUPS)}")
    warnings.simplefilter("ignore", UserWarning)
    if options.weigh:
        json.dump(weigh(json.load(sys.stdin)), sys.stdout)
        return
    results = {}
    for name in options.groups or GROUPS:
        print(f"\n{GROUPS[name].__doc__}")
        rows = []
        try:
            for case in GROUPS[name]():
                rows.append(measure(case))
                print("{:38} {:>9}   {:24} {:>9} {:>8}".format(*cells(rows[-1])), flush=True)
        except LookupError as error:
            print("skipped:", " ".join(str(error).replace("*", "").split())[:90])
        else:
            results[name] = rows
            if options.write:
                write(results)  # now, in case a later group fails
    if options.write:
        write(add_memory({name: results[name] for name in WEIGHED if name in results}))


if __name__ == "__main__":
    main()
