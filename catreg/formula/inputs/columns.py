"""Convert pandas columns, arrays and scalars to R values."""

from typing import Any

import numpy as np
import pandas as pd

from catreg.errors import CatregError, format_list
from catreg.formula.deparse import deparse_number
from catreg.formula.inputs.dataframes import as_vector
from catreg.formula.values import (
    Dates,
    Factor,
    Matrix,
    Value,
    make_character_vector,
    make_dates,
    make_logical_vector,
)

NUMERIC_INFERRED_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
TIME_INFERRED_TYPES = {"date", "datetime", "datetime64"}


def as_value(source: Any) -> Value:
    """Convert a column, array, list or scalar. Dates and durations become seconds."""
    if isinstance(source, Factor | Matrix):
        return source
    if isinstance(source, pd.DataFrame):
        return Matrix(source.to_numpy(float).T, tuple(map(str, source.columns)))
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return Matrix(source.T.astype(float), tuple(str(j + 1) for j in range(source.shape[1])))
    column = source if isinstance(source, pd.Series) else pd.Series(as_vector(source))
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return column.to_numpy(float if dtype.kind == "f" or not dtype.isnative else None)
    if isinstance(dtype, pd.CategoricalDtype):
        levels = tuple(_format_levels(dtype.categories))
        codes = column.array.codes  # type: ignore[attr-defined]
        factor = Factor(codes, levels, "ordered" if dtype.ordered else "factor")
        return factor.set_levels(dict.fromkeys(levels))
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type"):
        return as_value(column.array.__arrow_array__().to_pandas())  # type: ignore[attr-defined]
    inferred_type = pd.api.types.infer_dtype(column) if dtype.kind == "O" else ""
    if dtype.kind == "b" or inferred_type == "boolean":
        missing_mask = column.isna().to_numpy()
        return make_logical_vector(
            column.to_numpy(bool, na_value=False) if missing_mask.any() else column.to_numpy(bool),
            missing_mask,
        )
    if dtype.kind in "fiu" or inferred_type in NUMERIC_INFERRED_TYPES:
        return column.to_numpy(float, na_value=np.nan)
    if dtype.kind == "M" or inferred_type in TIME_INFERRED_TYPES:
        return as_times(column).to_seconds()
    if dtype.kind == "m" or inferred_type == "timedelta":
        return np.asarray(pd.TimedeltaIndex(column).total_seconds())
    return _factorize_strings(column)


def is_time(column: pd.Series) -> bool:
    """Whether the column holds dates, times or durations."""
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) in {*TIME_INFERRED_TYPES, "timedelta"}
    return column.dtype.kind in "Mm"


def is_duration(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column).startswith("timedelta") or column.dtype.kind == "m"


def as_times(column: pd.Series) -> Dates:
    return make_dates(pd.DatetimeIndex(column))


def format_level(level: object) -> str:
    if isinstance(level, bool | np.bool_):
        return str(level).upper()
    return deparse_number(level) if isinstance(level, float) else str(level)


def _format_levels(uniques: pd.Index) -> list[str]:
    if isinstance(uniques.dtype, pd.StringDtype):
        return uniques.tolist()
    if isinstance(uniques, pd.DatetimeIndex):
        return uniques.astype(str).tolist()
    return [x if type(x) is str else format_level(x) for x in uniques.tolist()]


def _factorize_strings(column: pd.Series) -> Factor:
    try:
        codes, uniques = pd.factorize(column)
    except TypeError, NotImplementedError:
        uniques = None
    if uniques is None or column.dtype.kind == "c":
        raise CatregError(f"it holds {format_list(column.iloc[:1])}, not numbers or text.")
    return make_character_vector(codes, _format_levels(pd.Index(uniques)))
