"""What a study is asked to try."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from simext._measures import Measure, MeasureLike

Features = int | str  # a number of terms, or "all"
Advance = Callable[[int], object]


@dataclass
class Plan:
    """compare's arguments, checked. An empty list or None asks for the study's own default."""

    task: str
    protocol: str | None
    measures: Sequence[Measure]
    weightings: Sequence[str]
    features: Sequence[Features]
    classifiers: Sequence[str]
    k: Sequence[int]
    baseline: MeasureLike | None
    reference: bool | None
    folds: int | None
    weights: str | None
    metric: str | None
    alpha: float
    random_state: int | None
    analysis: dict[str, Any]
    n_jobs: int | None
    progress: bool

    def refuse(self, study: str, *names: str) -> None:
        for name in names:
            if getattr(self, name):
                given = ", ".join(self.analysis) if name == "analysis" else name
                raise ValueError(f"{study} does not take {given}")

    @property
    def arguments(self) -> dict[str, Any]:
        """Those that decide the result, as compare takes them."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in ("analysis", "n_jobs", "progress") and value not in (None, [])
        } | self.analysis
