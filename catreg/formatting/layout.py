"""R's layout of vectors and matrices of strings, wrapped at the ``width`` option."""

import unicodedata
from collections.abc import Iterable, Sequence

from catreg.arrays import Array
from catreg.formatting.numbers import format_numbers
from catreg.settings import get_option

WHITESPACE_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t"})


def measure_width(text: str) -> int:
    """Return the number of terminal columns that `text` occupies."""
    if text.isascii():
        return len(text)
    visible = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def pad_text(text: str, width: int, right: bool = True) -> str:
    spaces = " " * (width - measure_width(text))
    return spaces + text if right else text + spaces


def pad_cells(cells: Sequence[str], right: bool = False) -> list[str]:
    """Pad `cells` to a common width, as R's ``format`` does; `right` aligns them to the right."""
    cells = _escape_whitespace(cells)
    width = max(map(measure_width, cells), default=0)
    return [pad_text(cell, width, right) for cell in cells]


def _escape_whitespace(cells: Sequence[str]) -> list[str]:
    return [cell if cell.isprintable() else cell.translate(WHITESPACE_ESCAPES) for cell in cells]


def format_named_vector(names: Sequence[str], cells: Sequence[str], gap: int = 1) -> list[str]:
    """Print `names` above `cells`, in columns of equal width that are `gap` spaces apart."""
    names = _escape_whitespace(names)
    width = max(map(measure_width, [*names, *cells]), default=0)
    cells_per_line = max(1, get_option("width") // (width + gap))
    return [
        (" " * gap).join(pad_text(cell, width) for cell in row[start : start + cells_per_line])
        for start in range(0, len(cells), cells_per_line)
        for row in (names, cells)
    ]


def format_unnamed_vector(cells: Sequence[str], right: bool = True) -> list[str]:
    """Start each line with the index of its first element, such as ``[1]``."""
    cells = pad_cells(cells, right)
    index_width = len(str(len(cells))) + 2
    cells_per_line = max(1, (get_option("width") - index_width) // (measure_width(cells[0]) + 1))
    return [
        " ".join([f"[{start + 1}]".rjust(index_width), *cells[start : start + cells_per_line]])
        for start in range(0, len(cells), cells_per_line)
    ]


def format_matrix(
    rows: Sequence[str],
    headers: Sequence[str],
    columns: Iterable[Sequence[str]],
    right: bool = True,
    row_title: str = "",
    column_title: str | None = None,
) -> list[str]:
    """Print `columns` beside the labels `rows`; columns beyond the width start a new block."""
    label_column = pad_cells([row_title, *rows])
    blocks = [[label_column]]
    line_width = label_width = measure_width(label_column[0])
    max_width = get_option("width")
    for header, cells in zip(headers, columns, strict=True):
        column = pad_cells([header, *cells], right)
        width = measure_width(column[0]) + 1
        if line_width + width >= max_width and len(blocks[-1]) > 1:
            blocks.append([label_column])
            line_width = label_width
        blocks[-1].append(column)
        line_width += width
    title = [] if column_title is None else [f"{' ' * label_width}{column_title}"]
    return [line for block in blocks for line in (*title, *map(" ".join, zip(*block, strict=True)))]


def format_named_numbers(
    names: Sequence[str], values: Iterable[float], digits: int | None = None, gap: int = 1
) -> list[str]:
    return format_named_vector(names, format_numbers(values, digits), gap)


def format_number_matrix(
    rows: Sequence[str], headers: Sequence[str], values: Array, digits: int | None = None
) -> list[str]:
    """Format each column of `values` separately, as R prints a numeric matrix."""
    return format_matrix(
        rows, headers, [format_numbers(column, digits) for column in values.T.tolist()]
    )
