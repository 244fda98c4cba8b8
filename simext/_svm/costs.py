"""Which side of each machine a row is on, and what a mistake on it costs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from simext._matrix import Array

ClassWeight = Mapping[Any, float] | str | None


def check_positive(value: Any, name: str) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise ValueError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


class Costs(NamedTuple):
    """Two classes need one machine, which is for the second. Class weights act as LinearSVC's."""

    labels: Array  # each row's class, or a table of booleans with a column for each label
    rows: Array  # 2 C times each row's weight
    members: Array  # by machine, the weight of its own class's rows
    others: Array  # and of the rest

    @classmethod
    def of(
        cls, labels: Array, classes: Array, C: float, class_weight: ClassWeight, weights: Array
    ) -> Costs:
        rows, ones = 2 * check_positive(C, "C") * weights, np.ones(len(classes))
        if labels.ndim == 2:
            sizes = (labels * weights[:, None]).sum(axis=0)
            if class_weight != "balanced":
                return cls(labels, rows, _given_weights(class_weight, classes), ones)
            return cls(labels, rows, *_balanced(np.array([sizes, weights.sum() - sizes])))
        sizes = np.bincount(labels, weights, len(classes))
        if np.count_nonzero(sizes) < 2:
            raise ValueError(
                "a classifier needs at least 2 classes, and the data has only one class: "
                f"{classes.tolist()[sizes.argmax()]!r}"
            )
        chosen = (
            _balanced(sizes)
            if class_weight == "balanced"
            else _given_weights(class_weight, classes)
        )
        if len(classes) == 2:
            return cls(labels[:, None] == 1, rows, chosen[1:], chosen[:1])
        return cls(labels, rows, chosen, ones)

    @property
    def n_machines(self) -> int:
        return len(self.members)

    def signed(self, machines: slice) -> Array:
        """As svm.h's costs, with a column for each of these machines."""
        if self.labels.ndim == 2:
            inside = self.labels[:, machines]
        else:
            inside = self.labels[:, None] == np.arange(machines.start, machines.stop)
        return np.where(inside, self.members[machines], -self.others[machines]) * self.rows[:, None]


def _balanced(sizes: Array) -> Array:
    return sizes.mean(axis=0) / np.where(sizes > 0, sizes, 1)


def _given_weights(given: ClassWeight, classes: Array) -> Array:
    if not isinstance(given, Mapping | None):
        raise ValueError(f'class_weight must be None, "balanced" or a dict, not {given!r}')
    given, names = given or {}, classes.tolist()
    # A fold of a cross-validation may lack a class, so other keys alone are no error.
    if (strange := set(given) - set(names)) and not set(names) <= set(given):
        raise ValueError(f"class_weight names {strange.pop()!r}, which is not a class of y")
    weights = np.array([given.get(name, 1) for name in names], np.float64)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"class_weight must hold numbers of at least 0, not {given!r}")
    return weights
