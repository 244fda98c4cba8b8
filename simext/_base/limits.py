"""What a container lets this process use, from Linux's control groups."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

GROUPS, OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _settings(controller: str, *names: str) -> Iterator[list[str]]:
    """The words in these files, for this process's group and each above it that has them.

    Version 1 has a tree for each controller, and version 2 one tree, whose controller is "".
    """
    with suppress(OSError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                for folder in (own, *own.parents):
                    with suppress(OSError):
                        files = (GROUPS / controller / folder / name for name in names)
                        yield " ".join(file.read_text() for file in files).split()


@cache
def allowed_cores() -> float:
    quotas = [*_settings("", "cpu.max"), *_settings("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min(
        (math.ceil(int(quota) / int(period)) for quota, period in quotas if quota.isdecimal()),
        default=math.inf,
    )


def allowed_bytes() -> float:
    """How much more memory it may take. Files in the cache give way, so they count as free."""
    groups = [
        *_settings("", "memory.max", "memory.current", "memory.stat"),
        *_settings("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "memory.stat"),
    ]
    room = math.inf
    for limit, used, *words in groups:
        if limit.isdecimal():
            stat = dict(zip(words[::2], map(int, words[1::2]), strict=True))
            cached = sum(
                stat.get(f"total_{name}", stat.get(name, 0))
                for name in ("inactive_file", "active_file")
            )
            room = min(room, int(limit) - int(used) + cached)
    return room
