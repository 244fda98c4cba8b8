"""Built-in and user-defined measures, and the one interface that both meet."""

from simext._measures.built_in import (
    Measure,
    MeasureLike,
    Statistics,
    as_measure,
    measure,
    measures,
)

__all__ = ["Measure", "MeasureLike", "Statistics", "as_measure", "measure", "measures"]
