"""What a study is asked to try."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from simext._measures import Measure

Features = int | str  # a number of terms, or "all"


@dataclass
class Plan:
    """compare's arguments, checked. An empty list or None asks for the study's own default."""

    measures: Sequence[Measure]
    weightings: Sequence[str]
    features: Sequence[Features]
    ks: Sequence[int]
    folds: int | None
    weights: str | None
    metric: str | None
    alpha: float
    seed: int | None
    analysis: dict[str, Any]
    n_jobs: int | None
    progress: bool

    def refuse(self, study: str, *names: str) -> None:
        for name in names:
            if getattr(self, name):
                given = ", ".join(self.analysis) if name == "analysis" else name
                raise ValueError(f"{study} does not take {given}")


Advance = Callable[[int], object]
