"""The printout of `car::brief` for a data frame: its first and last rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from catreg.arguments import require_count
from catreg.errors import CatregError
from catreg.formatting.layout import format_matrix, pad_cells
from catreg.formatting.objects import format_column
from catreg.formatting.reports import Table, format_labels

ELLIPSIS = ". . ."
CLASS_TAGS = {"i": "[i]", "u": "[i]", "f": "[n]", "b": "[l]", "M": "[D]"}


def build_frame_excerpt(
    frame: pd.DataFrame,
    rows: Sequence[int] | None,
    cols: Sequence[int] | None,
    has_elided_counts: bool,
    has_classes: bool,
) -> Table:
    """`rows` and `cols` are the numbers to show at the start and at the end."""
    row_count, column_count = frame.shape
    if rows is None:
        rows = (row_count, 0) if row_count <= 10 else (3, 2)
    row_indices, row_gap = _select_ends("rows", rows, row_count)
    cols = (column_count, 0) if cols is None else cols
    column_indices, column_gap = _select_ends("cols", cols, column_count)
    excerpt = frame.iloc[row_indices, column_indices]
    counts = {"rows": row_count - len(row_indices), "columns": column_count - len(column_indices)}
    omitted = " and ".join(f"{count} {name}" for name, count in counts.items() if count)
    note = f" ({omitted} omitted)" if omitted and has_elided_counts else ""
    # R numbers rows from 1 where pandas, by default, numbers them from 0.
    is_default = isinstance(frame.index, pd.RangeIndex) and frame.index.equals(
        pd.RangeIndex(row_count)
    )
    row_labels = [""] * has_classes + format_labels(
        excerpt.index + 1 if is_default else excerpt.index
    )

    def format_excerpt(table: pd.DataFrame, digits: int | None) -> list[str]:
        headers = format_labels(table.columns)
        columns = [_format_cells(column, digits, has_classes) for _, column in table.items()]
        if column_gap is not None:
            headers.insert(column_gap, ELLIPSIS)
            columns.insert(column_gap, [""] * len(row_labels))
        lines = format_matrix(row_labels, headers, columns)
        if row_gap is not None:
            # A wide frame wraps into several blocks of equal height.
            for start in reversed(range(0, len(lines), len(row_labels) + 1)):
                lines.insert(start + 1 + has_classes + row_gap, ELLIPSIS)
        return lines

    return Table(excerpt, [f"{row_count} x {column_count} data.frame{note}"], format_excerpt)


def _select_ends(name: str, counts: Sequence[int], length: int) -> tuple[list[int], int | None]:
    """Return the indices to show, and the index of the ellipsis among them if any are omitted."""
    if np.shape(counts) != (2,):
        raise CatregError(f"{name}={counts!r} must be two counts, such as [3, 2].")
    first_count, last_count = (require_count(name, count, 0) for count in counts)
    if first_count + last_count >= length:
        return list(range(length)), None
    return [*range(first_count), *range(length - last_count, length)], first_count


def _format_cells(column: pd.Series, digits: int | None, has_class: bool) -> list[str]:
    is_factor = isinstance(column.dtype, pd.CategoricalDtype)
    tag = "[f]" if is_factor else CLASS_TAGS.get(column.dtype.kind, "[c]")
    cells = format_column(column, digits)
    if is_factor:
        cells = pad_cells([tag, *cells])[1:]
    return [tag, *cells] if has_class else cells
