"""Measures as Python objects. The built-in ones are read from the C table."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, ClassVar, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from simext import _core
from simext._base.public import public
from simext._matrix import Array, Matrix, MatrixLike, as_matrix
from simext._measures.interface import Queries, Scorer


class Statistics(NamedTuple):
    """simext_statistics: what smtp and it_sim know of a corpus."""

    n_rows: int = 0
    n_columns: int = 0
    columns: Array = np.empty(0, np.int32)
    counts: Array = np.empty(0)
    means: Array = np.empty(0)
    deviations: Array = np.empty(0)


class Parameters(dict[str, float]):
    """A dict that cannot be changed, since one Measure serves every caller."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a measure cannot be changed; make another with simext.measure(name, ...)")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@public
@dataclass(frozen=True, eq=False, repr=False)
class Measure:
    """A way to score two rows. Get one from `measure`, `measures` or `define_measure`.

    Attributes
    ----------
    name, formula : str
    higher_is_closer : bool
        `direction` says the same as "higher" or "lower".
    range : (float, float)
        The lowest and highest score.
    symmetric, allows_negative : bool
    parameters : dict
    centre : str
        The rule by which k-means and the centroid classifier make its centres.
    """

    name: str
    formula: str
    higher_is_closer: bool
    range: tuple[float, float]
    symmetric: bool
    allows_negative: bool
    centre: str
    needs_statistics: bool = False
    parameters: dict[str, float] = field(default_factory=dict)
    statistics: Statistics | None = None
    residuals: Array | None = None  # of the statistics' means, for counting more rows
    # As in simext_measure_info.
    on_presence: bool = False
    reads_width: bool = False
    squared_loss: bool = False
    embedding: str | None = None
    built_in: ClassVar[bool] = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", Parameters(self.parameters))
        for array in self.statistics[2:] if self.statistics else ():
            array.flags.writeable = False

    def __getstate__(self) -> dict[str, Any]:
        statistics = self.statistics and tuple(self.statistics)
        kept = {name: getattr(self, name) for name in ("name", "parameters", "residuals")}
        return kept | {"statistics": statistics}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The traits come from this release's table, whichever release made the pickle."""
        usual = measure(state["name"], **state["parameters"])
        self.__dict__.update(
            vars(usual.with_statistics(state["statistics"], state.get("residuals")))
        )

    def with_statistics(
        self, statistics: tuple[Any, ...] | None, residuals: Array | None = None
    ) -> Measure:
        named = Statistics(*statistics) if statistics else None
        return replace(self, statistics=named, residuals=residuals)

    @property
    def direction(self) -> str:
        return "higher" if self.higher_is_closer else "lower"

    @property
    def sign(self) -> float:
        """Scores times this are higher where rows are closer."""
        return 1.0 if self.higher_is_closer else -1.0

    def to_distance(self, scores: ArrayLike) -> Array:
        """Scores as distances: unchanged if lower is closer, else the highest score minus each."""
        if not self.higher_is_closer:
            return np.asarray(scores, np.float64)
        if not math.isfinite(self.range[1]):
            raise ValueError(f"{self} has no highest score, so it cannot be made a distance")
        return np.maximum(self.range[1] - np.asarray(scores, np.float64), 0.0)

    def to_loss(self, scores: Array) -> Array:
        """Distances, or negated scores for a measure that has none."""
        has_distance = not self.higher_is_closer or math.isfinite(self.range[1])
        return self.to_distance(scores) if has_distance else -scores

    def scorer(self, corpus: Iterable[Matrix] = ()) -> Scorer:
        """The object that makes searchable rows. `corpus` gives statistics if none are fixed."""
        return self._native(corpus)

    def _native(self, corpus: Iterable[Matrix] = ()) -> _core.Scorer:
        scorer = _core.Scorer(self.name, self.parameters)
        if self.statistics is not None:
            scorer.set_statistics(*self.statistics)
        elif self.needs_statistics:
            _observe(scorer, corpus)
        return scorer

    def fitted(self, corpus: Matrix) -> Measure:
        """This measure with its corpus statistics fixed, if it needs any and has none."""
        if self.statistics is not None or not self.needs_statistics:
            return self
        return self.observing(corpus)

    def observing(self, more: Matrix) -> Measure:
        """This measure with more rows counted in its statistics."""
        scorer = self._native()
        if self.residuals is not None:
            scorer.set_residuals(self.residuals)
        _observe(scorer, [more])
        statistics = Statistics(*scorer.get_statistics())
        return self.with_statistics(statistics, scorer.get_residuals(len(statistics.means)))

    def no_overlap_score(self, width: int) -> float | None:
        """What every pair without a shared term scores, or None if that depends on the rows."""
        score = self.scorer().no_overlap_score(max(width, 2))
        return None if math.isnan(score) else score

    def is_evidence(self, scores: Array, width: int) -> Array:
        """False for fillers: rows that are listed although they share no term with the query."""
        filler = self.no_overlap_score(width)
        return (self.sign * scores > -np.inf) & (filler is None or scores != filler)

    def reaches(self, scores: Array, threshold: float) -> Array:
        """Whether each score passes a join's threshold."""
        slack = 4 * np.finfo(float).eps * abs(threshold) if math.isfinite(threshold) else 0
        return self.sign * scores >= self.sign * threshold - slack

    def __str__(self) -> str:
        usual = _BUILT_IN[self.name].parameters if self.parameters else {}
        changed = [
            f"{key}={value:.12g}" for key, value in self.parameters.items() if value != usual[key]
        ]
        return f"{self.name}({', '.join(changed)})" if changed else self.name

    def __repr__(self) -> str:
        return f"<measure {self}>"

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Measure) and self.built_in and other.built_in):
            return self is other
        same = (self.name, self.parameters) == (other.name, other.parameters)
        return same and self.statistics is other.statistics

    def __hash__(self) -> int:
        return hash(self.name)

    def __deepcopy__(self, memo: object) -> Measure:
        return self  # it never changes, and scikit-learn's clone would copy the statistics


MeasureLike = str | Measure


def _observe(scorer: _core.Scorer, corpus: Iterable[Matrix]) -> None:
    for matrix in corpus:
        # In steps, so that Ctrl-C is heard.
        step = _core.segment_rows(matrix.shape[0], len(matrix.values))
        for begin in range(0, matrix.shape[0], step):
            indptr = matrix.indptr[begin : begin + step + 1]
            scorer.observe(matrix._replace(indptr=indptr, shape=(len(indptr) - 1, matrix.shape[1])))


_TABLE = {entry["name"]: entry for entry in _core.describe_measures()}
_BUILT_IN = {
    name: Measure(
        **{**entry, "parameters": {key: pair[0] for key, pair in entry["parameters"].items()}}
    )
    for name, entry in _TABLE.items()
}


OTHER_NAMES: dict[str, tuple[str, dict[str, float]]] = {
    "containment": ("tversky", {"alpha": 1, "beta": 0}),
    "ruzicka": ("weighted_jaccard", {}),
    "extended_jaccard": ("tanimoto", {}),
    "blab_sm": ("blab", {}),
    "stb_sm": ("stb", {}),
    "improved_sqrt_cosine": ("isc", {}),
    "bhattacharyya_coefficient": ("isc", {}),
}


def measures() -> list[Measure]:
    """The built-in measures, with their default parameters.

    >>> [m.name for m in measures() if not m.symmetric]
    ['tversky', 'kl', 'cross_entropy']
    """
    return [measure(name) for name in _BUILT_IN]


def measure(name: str, *, reference: MatrixLike = None, **parameters: float) -> Measure:
    """A built-in measure with its parameters set. It goes wherever a name goes.

    Parameters
    ----------
    name : str
        A name, or a name with parameters as in ``"blab(alpha=.3, beta=.7)"``.
    reference : matrix, optional
        The corpus whose statistics smtp and it_sim use, in place of the searched rows.

    Examples
    --------
    >>> measure("smtp", penalty=0.01)
    <measure smtp(penalty=0.01)>
    """
    if "(" in name:
        name, written = parse_call(name)
        parameters = written | parameters
    if other := OTHER_NAMES.get(re.sub(r"[ -]", "_", name.lower())):
        name, parameters = other[0], other[1] | parameters
    if name not in _BUILT_IN:
        raise ValueError(f"unknown measure {name!r}; the measures are {', '.join(_BUILT_IN)}")
    allowed = _TABLE[name]["parameters"]
    for key, value in parameters.items():
        if key not in allowed:
            valid = f"its parameters are {', '.join(allowed)}" if allowed else "it takes none"
            raise ValueError(f"{name} has no parameter {key!r}; {valid}")
        if not isinstance(value, Real) or not (value == 0 or 1e-100 <= value <= allowed[key][1]):
            raise ValueError(f"{name}'s {key} must be from 0 to {allowed[key][1]:g}, not {value!r}")
    usual = _BUILT_IN[name]
    chosen = replace(
        usual, parameters=usual.parameters | {k: float(v) for k, v in parameters.items()}
    )
    if parameters and usual.higher_is_closer:
        # Parameters can move the highest score, which is that of a row with itself.
        one, score = as_matrix([[1.0]]), np.empty(1)
        chosen.scorer([one]).rows(one, 0, 1).paired(Queries(None, 0, 1), score)
        chosen = replace(chosen, range=(usual.range[0], float(score[0])))
    return chosen if reference is None else chosen.fitted(as_matrix(reference, "reference"))


def parse_call(text: str) -> tuple[str, dict[str, float]]:
    try:
        match ast.parse(text.strip(), mode="eval").body:
            case ast.Call(func=ast.Name(id=name), args=[], keywords=keywords):
                return name, {str(word.arg): ast.literal_eval(word.value) for word in keywords}
    except (SyntaxError, ValueError):
        pass
    raise ValueError(f"cannot read the measure {text!r}; write it like blab(alpha=.3,beta=.7)")


def as_measure(given: MeasureLike) -> Measure:
    if isinstance(given, Measure):
        return given
    if not isinstance(given, str):
        raise TypeError(
            f"measure must be a name or a Measure, not {given!r}; define_measure makes one "
            "from a function"
        )
    return _BUILT_IN.get(given) or measure(given)
