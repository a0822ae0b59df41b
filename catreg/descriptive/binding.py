"""``cbind`` and ``rbind``: combine vectors and tables by position."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from catreg.errors import CatregError, emit_warning, format_list


class BindingOperand(NamedTuple):
    """An argument as a table; a vector is one column, whatever the direction of binding."""

    frame: pd.DataFrame
    is_vector: bool
    has_labels: bool


def cbind(*values: object, deparse_level: int = 1, **named_values: object) -> pd.DataFrame:
    """Combine vectors and tables as columns, like R's ``cbind``.

    Parameters
    ----------
    *values
        Scalars, vectors, matrices and tables, matched by position and not by label. A shorter
        one is repeated if its length divides the row count. None is omitted.
    deparse_level
        0 discards the names of Series; 1 and 2 use them as column labels.
    **named_values
        Further values, placed after ``values``. A keyword labels a vector; a table keeps its
        own column labels.

    Returns
    -------
    pandas.DataFrame
        With the index of the first labelled argument of full length. A column without a label
        is named by its position, as in "V2".

    Examples
    --------
    >>> cbind(pd.Series([1, 2], ["a", "b"], name="x"), y=0)
       x  y
    a  1  0
    b  2  0
    """
    operands = _read_operands("cbind", values, named_values, deparse_level)
    frames = _align_operands("cbind", operands)
    if not frames:
        return pd.DataFrame()
    result = pd.concat([frame.reset_index(drop=True) for frame in frames], axis=1)
    labels = [label for frame in frames for label in frame.columns]
    result.columns = pd.Index([f"V{j}" if x == "" else x for j, x in enumerate(labels, 1)])
    return result.set_axis(frames[0].index)


def rbind(*values: object, deparse_level: int = 1, **named_values: object) -> pd.DataFrame:
    """Combine vectors and tables as rows, like R's ``rbind``.

    Parameters
    ----------
    *values
        Scalars, vectors, matrices and tables. The columns of DataFrames are matched by label,
        and all others by position. A shorter vector is repeated if its length divides the
        column count. None is omitted.
    deparse_level
        0 discards the names of Series; 1 and 2 use them as row labels.
    **named_values
        Further values, placed after ``values``. A keyword labels a vector; a table keeps its
        own row labels.

    Returns
    -------
    pandas.DataFrame
        A row without a label is numbered by its position, counted from 1.

    Examples
    --------
    >>> rbind(low=pd.Series({"a": 1, "b": 2}), high=[3, 4])
          a  b
    low   1  2
    high  3  4
    """
    operands = _read_operands("rbind", values, named_values, deparse_level)
    tables = [x.frame for x in operands if not x.is_vector and x.has_labels]
    if not operands:
        return pd.DataFrame()
    rows, headers = [], []
    for frame, is_vector, has_labels in operands:
        if not is_vector and has_labels:
            frame = _match_columns(frame, tables[0].columns)
        elif not is_vector:
            frame = frame.set_axis([""] * len(frame))
        rows.append(frame)
        # A table contributes only its header, because a transpose would discard its dtypes.
        header = frame if is_vector else pd.DataFrame(index=frame.columns)
        headers.append(BindingOperand(header, is_vector, has_labels))
    aligned = _align_operands("rbind", headers)
    columns = aligned[0].index
    if any(
        not x.is_vector and row.shape[1] != len(columns)
        for x, row in zip(operands, rows, strict=True)
    ):
        raise CatregError(f"rbind() needs {len(columns)} columns in every table. Select them.")
    blocks = [
        (vector.T.infer_objects() if x.is_vector else row).set_axis(range(len(columns)), axis=1)
        for x, row, vector in zip(operands, rows, aligned, strict=True)
    ]
    result = pd.concat(_merge_categories(blocks))
    if not any(x.has_labels for x in operands):
        columns = pd.Index([f"V{j}" for j in columns])
    labels = [i if label == "" else label for i, label in enumerate(result.index, 1)]
    return result.set_axis(labels).set_axis(columns, axis=1)


def _read_operands(
    function: str, values: Sequence[object], named_values: Mapping[str, object], deparse_level: int
) -> list[BindingOperand]:
    if deparse_level not in (0, 1, 2):
        raise CatregError(f"deparse_level must be 0, 1 or 2, not {deparse_level!r}.")
    arguments = [*(("", value) for value in values), *named_values.items()]
    operands = [
        _read_operand(function, name, value, bool(deparse_level))
        for name, value in arguments
        if value is not None
    ]
    return [x for x in operands if x.frame.size] or operands


def _read_operand(function: str, name: str, value: Any, uses_name: bool) -> BindingOperand:
    is_fit = hasattr(value, "estimate") and hasattr(value, "spec")
    if not isinstance(value, pd.Series | pd.Index | pd.DataFrame) and not is_fit:
        if hasattr(value, "to_frame"):
            value = value.to_frame()
        elif isinstance(value, Mapping):
            is_flat = all(map(pd.api.types.is_scalar, value.values()))
            value = pd.Series(value) if is_flat else cbind(**{str(k): value[k] for k in value})
    if isinstance(value, pd.DataFrame):
        return BindingOperand(value, False, True)
    if isinstance(value, pd.Series):
        label = name or (value.name if uses_name and value.name is not None else "")
        return BindingOperand(value.to_frame(label), True, True)
    if pd.api.types.is_scalar(value) or getattr(value, "ndim", None) == 0:
        value = [np.asarray(value)[()]]
    if isinstance(value, Sequence) or hasattr(value, "__array__"):
        try:
            dimension_count = np.ndim(value)
        except ValueError:
            dimension_count = 0
        if dimension_count == 1:
            return BindingOperand(pd.Series(value).to_frame(name), True, False)
        if dimension_count == 2:
            frame = pd.DataFrame(np.asarray(value))
            return BindingOperand(frame.set_axis([""] * frame.shape[1], axis=1), False, False)
    raise CatregError(
        f"{function}() takes scalars, vectors and two-dimensional tables, not this "
        f"{type(value).__name__}. For a fit, pass coef(fit) or another of its results."
    )


def _align_operands(function: str, operands: Sequence[BindingOperand]) -> list[pd.DataFrame]:
    """Recycle each frame to the common length, and give all of them one index."""
    length = max((len(x.frame) for x in operands), default=0)
    indexes = [x.frame.index for x in operands if x.has_labels and len(x.frame) == length]
    index = indexes[0] if indexes else pd.RangeIndex(1, length + 1)
    warn_if_reordered(function, indexes)
    for operand in operands:
        if len(operand.frame) != length and length % len(operand.frame):
            raise CatregError(
                f"{function}() cannot combine the lengths {len(operand.frame)} and {length}. Pass "
                "arguments of equal length; a fit omits rows with missing values unless "
                'na_action="na.exclude".'
            )
    return [
        x.frame.iloc[np.arange(length) % max(len(x.frame), 1)].set_axis(index) for x in operands
    ]


def warn_if_reordered(function: str, indexes: Sequence[pd.Index]) -> None:
    """Warn where matching by position, as in R, differs from pandas' alignment by label."""
    if any(not x.equals(indexes[0]) and set(x) == set(indexes[0]) for x in indexes[1:]):
        emit_warning(
            f"The arguments of {function}() have the same labels in different orders, and are "
            "matched by position, as in R. To match them by label, call reindex() first."
        )


def _match_columns(frame: pd.DataFrame, columns: pd.Index) -> pd.DataFrame:
    if frame.columns.equals(columns):
        return frame
    if set(frame.columns) != set(columns) or not (columns.is_unique and frame.columns.is_unique):
        raise CatregError(
            f"rbind() matches columns by label, but one table has {format_list(columns)} and "
            f"another {format_list(frame.columns)}. Rename them, or pass to_numpy() of one."
        )
    return frame[columns]


def _merge_categories(blocks: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Keep a factor of the first block categorical, with new levels appended, as in R."""
    for position, dtype in enumerate(blocks[0].dtypes):
        if not isinstance(dtype, pd.CategoricalDtype):
            continue
        columns = [block[position].astype("category") for block in blocks]
        levels = dict.fromkeys(level for x in columns for level in x.cat.categories)
        for block, column in zip(blocks, columns, strict=True):
            block[position] = column.cat.set_categories(list(levels), ordered=dtype.ordered)
    return blocks
