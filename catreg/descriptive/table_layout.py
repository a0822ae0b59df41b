"""R's printout of a contingency table."""

from collections.abc import Sequence

import numpy as np

from catreg.arrays import Array
from catreg.formatting.layout import format_matrix, format_named_vector, measure_width, pad_cells
from catreg.formatting.numbers import format_numbers


def format_cells(counts: Array, digits: int | None, missing: str = "") -> Array:
    """Format all cells with a common notation; numbers also have a common width."""
    values = counts.ravel().tolist()
    if counts.dtype.kind == "b":
        texts = [str(x).upper() for x in values]
    elif counts.dtype.kind == "f":
        texts = format_numbers(values, digits)
        if np.isnan(counts).any():
            texts = pad_cells([missing if x.strip() == "NA" else x for x in texts], right=True)
    else:
        texts = pad_cells([str(x) for x in values], right=True)
    return np.array(texts, object).reshape(counts.shape)


def format_table(
    counts: Array, levels: Sequence[Sequence[str]], titles: Sequence[str | None], digits: int | None
) -> list[str]:
    """Print one matrix for each combination of the variables after the second."""
    if not counts.size:
        return [f"< table of extent {' x '.join(map(str, counts.shape))} >"]
    cells = format_cells(counts, digits)
    if counts.ndim == 1:
        return [titles[0] or "", *format_named_vector(levels[0], cells.tolist())]
    row_title, column_title, rows = titles[0] or "", titles[1], levels[0]
    if titles[0] is not None or column_title is not None:
        indent = max(2, measure_width(row_title) - max(map(measure_width, rows)))
        rows, column_title = [" " * indent + row for row in rows], column_title or ""
    lines = []
    for reversed_index in np.ndindex(counts.shape[:1:-1]):
        layer_index = reversed_index[::-1]
        if layer_index:
            layers = zip(titles[2:], levels[2:], layer_index, strict=True)
            labels = (x[i] if title is None else f"{title} = {x[i]}" for title, x, i in layers)
            lines += [", , " + ", ".join(labels), ""]
        columns = cells[:, :, *layer_index].T.tolist()
        lines += [*format_matrix(rows, levels[1], columns, True, row_title, column_title), ""]
    return lines
