"""The one driver for threads, progress and Ctrl-C."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from numbers import Integral
from typing import TypeVar

import numpy as np

from simext._base.limits import allowed_cores
from simext._matrix import Array

Item = TypeVar("Item")
Result = TypeVar("Result")

# In seconds of estimated work. Threads take about 0.2 ms to start and stop.
WORTH_THREADS = 5e-4
# A job on one thread still runs beside the caller past this, so that Ctrl-C can reach it.
WORTH_WATCHING = 2e-2
LONGEST_WAIT = 0.1
# Rows in a block: more would only delay progress and Ctrl-C.
MAX_BLOCK = 4096
# Each block costs a few microseconds to start. A progress bar should move at least this often.
MOST_BLOCKS, SHOWN_STEPS = 100, 50


def count_threads(n_jobs: int | None) -> int:
    """None is what joblib's `parallel_config` says, or else every core that the process may use.

    -1, -2, ... count back, as in joblib.
    """
    if n_jobs is None and (joblib := sys.modules.get("joblib.parallel")):
        n_jobs = joblib.get_active_backend()[1]
    if n_jobs is not None:
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
        if n_jobs > 0:
            return int(n_jobs)
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    cores = int(min(cores, allowed_cores()))
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if cap.isdecimal() and int(cap) > 0:
        cores = min(cores, int(cap))
    return cores if n_jobs is None else max(cores + 1 + n_jobs, 1)


@contextmanager
def progress_bar(shown: bool, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Gives the function that moves the bar on."""
    if not shown:
        yield lambda _: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=f" {unit}", leave=False) as bar:
        yield bar.update


def _outcome(future: Future[Result]) -> Result:
    """An endless wait is deaf to Ctrl-C on Windows, and once polars has set its own handler."""
    while not future.done():
        wait([future], LONGEST_WAIT)
    return future.result()


def in_threads(
    task: Callable[[Item, Array | None], Result],
    items: Iterable[Item],
    threads: int,
    ahead: int = 16,
    cancel: Array | None = None,
) -> Generator[Result, None, None]:
    """Yields task(item, cancel) in order, with up to `ahead` items a thread in hand.

    `cancel` is the flag that the C core polls. The pool lives for this call only: one that was
    kept would hang in a forked child.
    """
    cancel = np.zeros(1, np.int32) if cancel is None else cancel
    waiting: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            waiting.append(pool.submit(task, item, cancel))
            if len(waiting) > ahead * threads:
                yield _outcome(waiting.popleft())
        while waiting:
            yield _outcome(waiting.popleft())
    except BaseException:
        cancel[0] = 1
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _spans(n: int, fewest: int, most: int, shares: int) -> list[tuple[int, int]]:
    """Long blocks first, which reuse the cache; short ones last, so that threads end together."""
    spans, begin = [], 0
    while begin < n:
        end = min(begin + min(max((n - begin) // shares, fewest, 1), most), n)
        spans.append((begin, end))
        begin = end
    return spans or [(0, 0)]


def run_blocks(
    task: Callable[[int, int, Array | None], Result],
    n: int,
    seconds: float,
    n_jobs: int | None,
    progress: bool = False,
    block: int | None = None,
    cancel: Array | None = None,
    unit: str = "rows",
) -> list[Result]:
    """Runs task(begin, end, cancel) over n rows. `seconds` is a rough guess at the whole job."""
    threads = count_threads(n_jobs)
    inline = seconds < (WORTH_THREADS if threads > 1 else WORTH_WATCHING)
    if block is not None:
        spans = _spans(n, block, block, 1)
    else:
        fewest = (
            n if inline else max(int(n * WORTH_THREADS / seconds / 2), n // (MOST_BLOCKS * threads))
        )
        spans = _spans(n, fewest, MAX_BLOCK, SHOWN_STEPS if progress else 2 * threads)
    if len(spans) == 1 and not progress and seconds < WORTH_WATCHING:
        return [task(0, n, None)]
    if inline:
        outcomes = (task(*span, None) for span in spans)
    else:
        outcomes = in_threads(
            lambda span, cancel: task(*span, cancel), spans, threads, cancel=cancel
        )
    results = []
    with closing(outcomes), progress_bar(progress, n, unit) as advance:
        for outcome, (begin, end) in zip(outcomes, spans, strict=True):
            results.append(outcome)
            advance(end - begin)
    return results


class Threads:
    """simext_threads: for a call that cuts its own work into tasks. They must poll `cancel`."""

    def __init__(self, n_jobs: int | None, progress: bool = False) -> None:
        self.count, self.progress = count_threads(n_jobs), progress
        self.cancel = np.zeros(1, np.int32)

    def run(self, task: Callable[[int], Result], n: int, seconds: float) -> list[Result]:
        shown = self.progress and n > self.count
        return run_blocks(
            lambda i, *_: task(i), n, seconds, self.count, shown, 1, self.cancel, "blocks"
        )
