"""Timing ours beside its peers, in one run."""

import ctypes
import gc
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "scripts"))

from pages import DOCS as DOCS
from pages import fill as fill

THREADS = 2
# In seconds: a longer call is timed only once, and a longer peer is not weighed.
RUN_ONCE, NOT_WEIGHED = 3, 20


@dataclass
class Case:
    name: str
    ours: Callable
    peers: dict[str, Callable]
    # Whether our result and a peer's are the same answer.
    agree: Callable | None = None
    # The calls return their own time, in seconds, and run in another process.
    self_timed: bool = False


def seconds(call, self_timed):
    started = time.perf_counter()
    result = call()
    return (result if self_timed else time.perf_counter() - started), result


def command(*words):
    """The seconds that Python takes with these arguments, from start to exit."""
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return seconds(partial(run, [sys.executable, *map(str, words)]), False)[0]


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def _status(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def peak_megabytes(call):
    """The most resident memory during the call, above that before it. Linux only."""
    with suppress(OSError, AttributeError):
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = _status("VmRSS")
        call()
        return round(_status("VmHWM") - before)
    return "-"


def measure(case):
    """Each side's best time. The contenders take turns, so that both meet the same noise."""
    best, answer = {}, None
    # So that no contender pays for the collector's walks through the corpora.
    gc.collect()
    gc.freeze()
    for name, call in {"ours": case.ours, **case.peers}.items():
        gc.collect()
        best[name], result = seconds(call, case.self_timed)
        if name == "ours":
            answer = result
        elif case.agree and not case.agree(answer, result):
            raise AssertionError(f"{case.name}: {name} gives another answer")
    del answer, result
    fastest = min(best[name] for name in case.peers)
    contenders = {
        name: call
        for name, call in case.peers.items()
        if best[name] < min(max(1.5 * fastest, 0.02), RUN_ONCE)
    }
    deadline = time.perf_counter() + 1
    for turn in range(60 if best["ours"] < RUN_ONCE else 0):
        if turn >= 2 and time.perf_counter() > deadline:
            break
        for name, call in {"ours": case.ours, **contenders}.items():
            # Short calls are repeated at once. The first meets cold caches, and the last
            # contender's threads, which may still be spinning.
            repeats = 20 if best[name] < 1e-3 else 3 if best[name] < 0.2 else 1
            best[name] = min(
                best[name], *(seconds(call, case.self_timed)[0] for _ in range(repeats))
            )
    peer = min(case.peers, key=best.get)
    return {"job": case.name, "seconds": best["ours"], "peer": peer, "peer_seconds": best[peer]}


def memory(case, row):
    """Ours, and that of the peer in a timed row unless it is too slow to run again."""
    if case.self_timed:
        return ""
    theirs = peak_megabytes(case.peers[row["peer"]]) if row["peer_seconds"] < NOT_WEIGHED else "-"
    return f"{peak_megabytes(case.ours)} / {theirs}"
