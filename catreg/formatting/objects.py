"""Print pandas objects and plain values as R prints their counterparts."""

from typing import Any, cast

import numpy as np
import pandas as pd

from catreg.formatting.layout import format_matrix, format_named_vector, format_unnamed_vector
from catreg.formatting.numbers import format_numbers
from catreg.formatting.reports import Report, format_labels


def rprint(x: object, digits: int | None = None) -> None:
    """Print a number, vector, matrix, frame or report like R's ``print(x, digits=)``.

    Parameters
    ----------
    x
        A scalar, sequence, dict, array, series, frame, report or fit.
    digits
        The minimum number of significant digits; by default, the option of that name.

    Returns
    -------
    None
        The text is written to standard output.

    Examples
    --------
    >>> rprint(pd.Series({"low": 0.123456, "high": 12.5}), digits=3)
       low   high
     0.123 12.500
    """
    lines = x.format_text(digits).split("\n") if isinstance(x, Report) else format_object(x, digits)
    print("\n".join(line.rstrip() for line in lines))


def format_frame(frame: pd.DataFrame, digits: int | None = None, missing: str = "NA") -> list[str]:
    """Format `frame` as R prints a data frame, with `missing` in place of NA."""
    texts = (format_column(column, digits) for _, column in frame.items())
    columns = [[missing if cell.strip() == "NA" else cell for cell in column] for column in texts]
    return format_matrix(_format_row_names(frame.index), format_labels(frame.columns), columns)


def format_column(column: pd.Series, digits: int | None = None) -> list[str]:
    if column.dtype.kind == "f":
        return format_numbers(column.to_numpy(float, na_value=np.nan), digits)
    missing = "NA" if column.dtype.kind in "iub" else "<NA>"
    texts = (str(x).upper() if isinstance(x, bool | np.bool_) else str(x) for x in column)
    return [missing if is_na else text for is_na, text in zip(column.isna(), texts, strict=True)]


def _format_row_names(index: pd.Index) -> list[str]:
    """R numbers rows from 1 where pandas, by default, numbers them from 0."""
    is_default = isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
    return format_labels(index + 1 if is_default else index)


def format_object(x: object, digits: int | None) -> list[str]:
    """Format a frame, a matrix, or any value from which pandas can construct a series."""
    if isinstance(x, pd.DataFrame):
        return format_frame(x, digits)
    if isinstance(x, np.ndarray) and x.ndim == 2:
        rows = [f"[{i + 1},]".rjust(len(str(len(x))) + 3) for i in range(len(x))]
        headers = [f"[,{j + 1}]" for j in range(x.shape[1])]
        return format_matrix(
            rows, headers, [format_column(pd.Series(column), digits) for column in x.T]
        )
    vector = pd.Series(cast(Any, x))
    if vector.empty:
        return ["numeric(0)"]
    texts = format_column(vector, digits)
    if isinstance(vector.dtype, pd.CategoricalDtype):
        levels = (" < " if vector.cat.ordered else " ").join(format_labels(vector.cat.categories))
        return [*format_unnamed_vector(texts, right=False), f"Levels: {levels}"]
    has_strings = vector.dtype.kind not in "fiub"
    if has_strings:
        texts = ["NA" if text == "<NA>" else f'"{text}"' for text in texts]
    if isinstance(x, pd.Series | dict):
        return format_named_vector(_format_row_names(vector.index), texts)
    return format_unnamed_vector(texts, right=not has_strings)
