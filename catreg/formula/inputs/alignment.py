"""Match vectors passed separately from `data` to its rows, by index label or by position."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Integers
from catreg.errors import CatregError, format_list


def align_vector(
    vector: Any, index: pd.Index, argument: str, data: pd.DataFrame | None = None
) -> Any:
    """Return one value of `vector` for each label of `index`, in that order.

    A Series is matched by label and returned as a pandas array; a DataFrame is matched likewise
    and stays a DataFrame. Any other sequence is matched by position and returned unchanged.
    A wrong length or an ambiguous index is an error that names `argument`. `data` is the frame
    that `index` labels; a Series that copies one of its columns is not ambiguous.
    """
    if has_ambiguous_default_index(vector, index):
        return _resolve_default_index(vector, index, argument, data).array
    if isinstance(vector, pd.Series | pd.DataFrame):
        if (indices := _match_rows(vector, index, argument)) is not None:
            vector = vector.take(indices)
        return vector.array if isinstance(vector, pd.Series) else vector.set_axis(index)
    if len(vector) != len(index):
        raise CatregError(f"{argument} has {len(vector)} values for {len(index)} rows.")
    return vector


def has_all_labels(vector: Any, index: pd.Index) -> bool:
    """Whether ``vector`` is a Series or DataFrame that has every label of ``index``."""
    if not isinstance(vector, pd.Series | pd.DataFrame):
        return False
    labels = _select_levels(index, vector.index)
    return labels is not None and bool(labels.isin(vector.index).all())


def has_ambiguous_default_index(vector: object, index: pd.Index) -> bool:
    """Whether `vector` is a Series indexed 0..n-1, and `index` permutes those labels."""
    if not isinstance(vector, pd.Series) or len(vector) != len(index) or vector.index.equals(index):
        return False
    is_default = vector.index.equals(pd.RangeIndex(len(index)))
    return is_default and index.nlevels == 1 and index.is_unique and has_all_labels(vector, index)


def align_columns(columns: Mapping[Any, Any], argument: str) -> dict[Any, Any]:
    """Match the Series in a dict of columns by label, to the first of the longest."""
    series = {name: x for name, x in columns.items() if isinstance(x, pd.Series)}
    index = max((x.index for x in series.values()), key=len, default=None)
    if index is None or all(x.index.equals(index) for x in series.values()):
        return dict(columns)
    aligned = dict(columns)
    unlabelled = [name for name, x in columns.items() if name not in series and np.ndim(x)]
    for name, column in series.items():
        label = f"{argument}[{name!r}]"
        is_partial = len(column) < len(index) and has_all_labels(index.to_series(), column.index)
        if is_partial and column.index.is_unique:
            aligned[name] = column.reindex(index)
            continue
        indices = _match_rows(column, index, label)
        if unlabelled and indices is not None:
            raise CatregError(
                f"The Series in {argument} have their index labels in different orders, so the "
                f"order of {format_list(unlabelled)} is ambiguous. Pass all as Series or as arrays."
            )
        aligned[name] = (column if indices is None else column.take(indices)).set_axis(index)
    return aligned


def _match_rows(
    vector: pd.Series | pd.DataFrame, index: pd.Index, argument: str
) -> Integers | None:
    """Return the integer index in ``vector`` of each row, or None if it is already in row order."""
    vector_index, has_row_count = vector.index, len(vector) == len(index)
    if vector_index.equals(index):
        return None
    labels = _select_levels(index, vector_index)
    if labels is None:
        problem = f"has {vector_index.nlevels} levels, but the data's has {index.nlevels}"
    elif vector_index.equals(labels):
        return None
    else:
        shared_indices = np.flatnonzero(vector_index.isin(labels))
        is_found = labels.isin(vector_index)
        is_unique = vector_index[shared_indices].is_unique
        if is_unique and is_found.all():
            indices = shared_indices[vector_index[shared_indices].get_indexer_for(labels)]
            is_one_to_one = len(shared_indices) == len(index)
            if (
                is_one_to_one
                or not has_row_count
                or _have_equal_values(vector, vector.take(indices))
            ):
                return np.asarray(indices)
            problem = (
                f"is unique, but the data's repeats {format_list(labels[labels.duplicated()])}"
            )
        elif has_row_count and _is_positional(vector_index, labels, shared_indices):
            return None
        elif is_found.all():
            problem = f"repeats {format_list(vector_index[vector_index.duplicated()].unique())}"
        else:
            problem = f"lacks the data's labels {format_list(labels[~is_found].unique())}"
    if not has_row_count:
        raise CatregError(
            f"{argument} has {len(vector)} values for {len(index)} rows, and its index {problem}. "
            "Pass one value for each row, or make it a column of the data."
        )
    raise _make_ambiguity_error(argument, problem)


def _resolve_default_index(
    vector: pd.Series, index: pd.Index, argument: str, data: pd.DataFrame | None
) -> pd.Series:
    """Return `vector` in row order. Its index may be labels or, in `Series(array)`, positions."""
    by_label = vector.take(vector.index.get_indexer_for(index))
    if _have_equal_values(by_label, vector):
        return vector
    column = None if data is None or vector.name is None else data.get(str(vector.name))
    if isinstance(column, pd.Series):
        for candidate in by_label, vector:
            if _have_equal_values(candidate, column):
                return candidate
    raise _make_ambiguity_error(
        argument, f"is the default 0 to {len(index) - 1}, which the data has in another order"
    )


def _make_ambiguity_error(argument: str, problem: str) -> CatregError:
    return CatregError(
        f"{argument} can be matched to the rows by index label or by position: its index "
        f"{problem}. Use .to_numpy() to match by position; to match by label, give it the data's "
        "index, as with .reindex(data.index), or make it a column of the data."
    )


def _select_levels(index: pd.Index, other: pd.Index) -> pd.Index | None:
    """Return the levels of ``index`` that correspond to those of ``other``, if there are any."""
    names: list[Any] = list(other.names)
    is_named = None not in names and all(list(index.names).count(name) == 1 for name in names)
    if index.nlevels > 1 and is_named and names != list(index.names):
        levels = [index.get_level_values(name) for name in names]
        return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
    return index if index.nlevels == other.nlevels else None


def _is_positional(vector_index: pd.Index, labels: pd.Index, shared_indices: Integers) -> bool:
    """Whether no label contradicts a match by position."""
    # Row numbers from 0 (pandas) and from 1 (R and the bundled data) both mean positions.
    ranges = [pd.RangeIndex(start, start + len(labels)) for start in (0, 1)]
    if all(any(x.equals(numbers) for numbers in ranges) for x in (vector_index, labels)):
        return True
    return not len(shared_indices) or vector_index[shared_indices].equals(labels[shared_indices])


def _have_equal_values(left: pd.Series | pd.DataFrame, right: pd.Series | pd.DataFrame) -> bool:
    """Compare by position, whatever the dtypes; missing values are equal."""
    is_missing = left.isna().to_numpy()
    return np.array_equal(is_missing, right.isna().to_numpy()) and np.array_equal(
        left.to_numpy()[~is_missing], right.to_numpy()[~is_missing]
    )
