"""Convert a table, a matrix or classifying vectors to labelled counts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arrays import Array
from catreg.data.scope import find_caller_name
from catreg.descriptive.cross_table import CrossTable
from catreg.errors import CatregError, emit_warning
from catreg.formula.inputs.alignment import align_columns
from catreg.formula.inputs.columns import as_value
from catreg.formula.values import as_factor

MAX_CELL_COUNT = 10_000_000

type ClassifyingVector = ArrayLike | pd.Series | pd.Categorical
type CountsArgument = CrossTable | pd.DataFrame | ClassifyingVector


@dataclass(frozen=True, eq=False)
class LabelledCounts:
    values: Array
    axes: tuple[pd.Index, ...]
    data_name: str

    def label_cells(self, values: Array) -> pd.DataFrame | pd.Series:
        """Label `values`, which has one element for each cell of a one-way or two-way table."""
        if len(self.axes) == 1:
            return pd.Series(values.ravel(), self.axes[0])
        return pd.DataFrame(values.reshape(self.values.shape), self.axes[0], self.axes[1])

    def require_dimensions(self, dimension_count: int, vector_names: str) -> None:
        if self.values.ndim != dimension_count or min(self.values.shape[:2]) < 2:
            raise CatregError(
                f"The table has shape {self.values.shape}, but the test requires {dimension_count} "
                f"dimensions with at least 2 rows and 2 columns. Pass such a table as x, or the "
                f"vectors {vector_names}."
            )

    def round_values(self) -> Array:
        """Return the counts as integers, with a warning if that changes them."""
        rounded = np.round(self.values)
        if not np.allclose(rounded, self.values, rtol=0, atol=1e-7):
            emit_warning("x has fractional counts, which were rounded to integers.")
        if rounded.sum() > np.iinfo(np.int32).max:
            raise CatregError("The total of x exceeds 2^31 - 1. Use an asymptotic test.")
        return np.asarray(rounded, dtype=np.int64)


def read_counts(
    x: CountsArgument, *, keeps_unused_levels: bool = False, **vectors: ClassifyingVector | None
) -> LabelledCounts:
    """Return the counts in `x`, or the cross-classification of `x` and `vectors`."""
    supplied = {name: vector for name, vector in vectors.items() if vector is not None}
    if supplied:
        return _cross_classify({"x": x, **supplied}, keeps_unused_levels)
    try:
        values = np.array(x.counts if isinstance(x, CrossTable) else x, dtype=float)
    except TypeError, ValueError:
        raise CatregError(
            "x must hold numeric counts. Tabulate it with table() or xtabs(), or pass one vector "
            "for each classifying variable."
        ) from None
    if not (np.isfinite(values).all() and (values >= 0).all() and values.any()):
        raise CatregError("The counts in x must be finite and nonnegative, with a positive total.")
    axes: list[pd.Index]
    if isinstance(x, CrossTable):
        axes = [pd.Index(levels, name=name or None) for name, levels in x.levels.items()]
    elif isinstance(x, pd.DataFrame | pd.Series):
        axes = list(x.axes)
    else:
        axes = [pd.RangeIndex(length) for length in values.shape]
    return LabelledCounts(values, tuple(axes), _find_label(x, "x"))


def _find_label(value: object, default: str) -> str:
    series_name = value.name if isinstance(value, pd.Series) else None
    return find_caller_name(value) or (default if series_name is None else str(series_name))


def _cross_classify(vectors: Mapping[str, object], keeps_unused_levels: bool) -> LabelledCounts:
    for name, vector in vectors.items():
        if isinstance(vector, CrossTable) or np.ndim(vector) != 1:  # type: ignore[arg-type]
            raise CatregError(
                f"{name} must be a vector when {' and '.join(vectors)} are passed. Pass a table "
                "as x alone, and the other arguments by name."
            )
    factors = [as_factor(as_value(x)) for x in align_columns(vectors, "vectors").values()]
    lengths = [len(factor) for factor in factors]
    if len(set(lengths)) > 1:
        raise CatregError(f"{' and '.join(vectors)} must have equal lengths, not {lengths}.")
    is_complete = np.all([factor.codes >= 0 for factor in factors], axis=0)
    if not is_complete.any():
        raise CatregError(f"{' and '.join(vectors)} have no complete case.")
    factors = [factor[is_complete] for factor in factors]
    if not keeps_unused_levels:
        factors = [factor.drop_unused_levels() for factor in factors]
    shape = [len(factor.levels) for factor in factors]
    if math.prod(shape) > MAX_CELL_COUNT:
        raise CatregError(f"The table would have over {MAX_CELL_COUNT:,} cells. Merge levels.")
    cell_indices = np.ravel_multi_index([factor.codes for factor in factors], shape)
    values = np.bincount(cell_indices, minlength=math.prod(shape)).reshape(shape)
    labels = [_find_label(vector, name) for name, vector in vectors.items()]
    axes = [pd.Index(x.levels, name=label) for x, label in zip(factors, labels, strict=True)]
    return LabelledCounts(values.astype(float), tuple(axes), " and ".join(labels))
