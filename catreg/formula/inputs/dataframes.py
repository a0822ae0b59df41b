"""Convert the tables and columns of other libraries, dicts and records to pandas."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
lazy import narwhals
lazy import pyarrow

from catreg.errors import CatregError
from catreg.formula.inputs.alignment import align_columns

CONVERSION_ERRORS = (ValueError, TypeError, NotImplementedError, OverflowError)


@runtime_checkable
class SupportsCellRows(Protocol):
    """A contingency table, whose type is defined in a higher layer."""

    counts: Any

    def as_data_frame(self) -> pd.DataFrame: ...


@dataclass
class UnsupportedValue:
    """Fills a column that cannot be converted. It is unhashable, so it cannot become a level."""

    dtype: str


class StorageOrderDtype(pd.CategoricalDtype):
    """Marks an unordered Arrow dictionary, whose order of categories need not be the user's."""

    @classmethod
    def _from_categorical_dtype(
        cls, dtype: pd.CategoricalDtype, categories: Any = None, ordered: bool | None = None
    ) -> pd.CategoricalDtype:
        """Override pandas, so that ``pd.Categorical(column, categories)`` removes the mark."""
        ordered = dtype.ordered if ordered is None else ordered
        if categories is None:
            return cls(dtype.categories, ordered)
        return pd.CategoricalDtype(categories, ordered)

    def update_dtype(self, dtype: Any) -> pd.CategoricalDtype:
        """Override pandas, so that ``astype`` removes the mark only if `dtype` has categories."""
        if isinstance(dtype, str):
            return self
        if isinstance(dtype, StorageOrderDtype):
            return dtype
        return self._from_categorical_dtype(self, dtype.categories, dtype.ordered)


def copy_to_dataframe(data: object, argument: str = "data") -> pd.DataFrame:
    """Return a copy-on-write DataFrame that later changes to `data` do not affect."""
    if isinstance(data, pd.DataFrame):
        frame = data.copy(deep=False)
    elif isinstance(data, Mapping):
        frame = _convert_mapping(data, argument)
    elif isinstance(data, np.ndarray) and data.dtype.names:
        frame = pd.DataFrame(data, copy=True)
    elif isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        frame = pd.DataFrame(data)
    elif isinstance(data, pd.Series) and argument == "newdata":
        frame = pd.DataFrame([data])
    elif isinstance(data, SupportsCellRows):
        frame = data.as_data_frame()
    else:
        frame = _convert_foreign_table(data, argument)
    if frame.columns.dtype != "str" or frame.columns.hasnans:
        frame.columns = pd.Index([_format_column_name(name) for name in frame.columns], dtype="str")
    return frame


def has_storage_order(column: pd.Series) -> bool:
    """Whether the column is, or was converted from, an unordered Arrow dictionary."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return getattr(column.dtype.pyarrow_dtype, "ordered", None) is False
    return isinstance(column.dtype, StorageOrderDtype)


def mark_storage_order(frame: pd.DataFrame) -> None:
    """Mark, in place, the unordered categoricals of a frame that was converted from Arrow."""
    for index, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered:
            codes, marked_dtype = (
                frame.iloc[:, index].cat.codes,
                StorageOrderDtype(dtype.categories),
            )
            frame.isetitem(index, pd.Categorical.from_codes(codes, dtype=marked_dtype))


def as_vector(source: Any) -> Any:
    """Convert a polars or Arrow column to a pandas array; return other objects unchanged."""
    if type(source).__module__.partition(".")[0] not in ("polars", "pyarrow"):
        return source
    column = narwhals.from_native(source, series_only=True, pass_through=True)
    if isinstance(column, narwhals.Series):
        return copy_to_dataframe(column.to_frame().to_native()).iloc[:, 0].array
    if not hasattr(source, "dictionary_encode"):
        return source
    return as_vector(pyarrow.chunked_array([source]))


def _format_column_name(name: object) -> str:
    """Formulas require string names: 0 becomes `0`, and ("price", "bus") becomes price.bus."""
    return ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _convert_mapping(columns: Mapping[Any, Any], argument: str) -> pd.DataFrame:
    columns = align_columns(columns, argument)
    try:
        vectors = {name: as_vector(column) for name, column in columns.items()}
        is_one_row = not any(map(pd.api.types.is_list_like, vectors.values()))
        return pd.DataFrame([vectors] if is_one_row and vectors else vectors)
    except (ValueError, TypeError) as error:
        raise CatregError(f"The columns of {argument} do not form a table: {error}.") from None


def _convert_foreign_table(data: object, argument: str) -> pd.DataFrame:
    table: object = narwhals.from_native(data, pass_through=True)
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    if not isinstance(table, narwhals.DataFrame):
        hint = ""
        if isinstance(data, str | PathLike):
            hint = (
                " The formula comes first." if " ~ " in str(data) else " Read it with read_data()."
            )
        raise CatregError(
            f"{argument} must be a data frame or a dict of columns, "
            f"not {type(data).__name__}.{hint}"
        )
    try:
        frame = _convert_table(table)
    except ImportError:
        raise CatregError(f"Reading {argument} needs pyarrow: pip install pyarrow.") from None
    if table.implementation.is_polars():
        for name, dtype in table.schema.items():
            # In polars, only an Enum declares levels; the order of a Categorical is arbitrary.
            if dtype == narwhals.Enum:
                frame[name] = frame[name].cat.as_unordered()
            elif dtype == narwhals.Categorical:
                frame[name] = frame[name].astype("str")
    elif table.implementation.is_pyarrow():
        mark_storage_order(frame)
    return frame


def _convert_table(table: narwhals.DataFrame[Any]) -> pd.DataFrame:
    """Convert a narwhals frame. A column of a type that pandas lacks fails only if it is used."""
    with suppress(*CONVERSION_ERRORS):
        return table.to_pandas()
    return pd.DataFrame({name: _convert_column(table[name]) for name in table.columns})


def _convert_column(column: narwhals.Series[Any]) -> Any:
    with suppress(*CONVERSION_ERRORS):
        return column.to_pandas().array
    with suppress(*CONVERSION_ERRORS):
        return pd.Series(column.to_list())
    return np.full(len(column), UnsupportedValue(str(column.dtype)))
