"""``kable``: any report or frame as a table for a document."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.descriptive.cross_table import CrossTable
from catreg.errors import CatregError
from catreg.formatting.objects import format_column
from catreg.formatting.reports import Report, format_labels
from catreg.tables.knitr_layout import render_knitr_table
from catreg.tables.markup import ALIGNMENTS, Markup, TextTable, convert_to_strings

DEFAULT_DIGITS = 7


def kable(
    x: Report | pd.DataFrame | pd.Series | Array,
    format: str = "markdown",
    digits: int | Sequence[int] = DEFAULT_DIGITS,
    row_names: bool | None = None,
    col_names: Sequence[str] | None = None,
    align: str | Sequence[str] | None = None,
    caption: str | None = None,
    *,
    escape: bool = True,
    booktabs: bool = False,
    na: str = "NA",
) -> Markup:
    """Render a table as Markdown, HTML, LaTeX or text, like R's ``knitr::kable``.

    Parameters
    ----------
    x
        A report, fit, frame, series, or array of one or two dimensions.
    format
        "markdown" (or "pipe"), "html", "latex" or "text" (or "simple").
    digits
        The maximum number of decimals, for all columns or for each.
    row_names
        Whether to show the index; by default, unless it only numbers the rows.
    col_names
        Headers that replace the column labels.
    align
        "l", "c" or "r", for all columns or for each; by default, "r" for numbers and else "l".
    caption
        The title of the table.
    escape
        Whether to escape the characters that ``format`` would interpret as markup.
    booktabs
        Whether a LaTeX table uses the rules of the package ``booktabs``.
    na
        The text of a missing value.

    Returns
    -------
    str
        The table. A notebook renders Markdown and HTML.

    Examples
    --------
    >>> kable(Anova(polr("Improved ~ Sex + Age", data("Arthritis"))), digits=3)
    |    | LR Chisq| Df| Pr(>Chisq)|
    |:---|--------:|--:|----------:|
    |Sex |    3.513|  1|      0.061|
    |Age |    5.943|  1|      0.015|
    """
    frame = _convert_to_frame(x)
    require_flag("escape", escape)
    require_flag("booktabs", booktabs)
    if row_names is None:
        row_names = not _is_row_number_index(frame.index)
    require_flag("row_names", row_names)

    column_count, values = frame.shape[1], [column for _, column in frame.items()]
    decimals = _parse_digits(digits, column_count)
    columns = [_format_cells(column, n, na) for column, n in zip(values, decimals, strict=True)]
    headers = [format_labels(pd.Index(x if isinstance(x, tuple) else [x])) for x in frame.columns]
    alignments = ["r" if column.dtype.kind in "fiu" else "l" for column in values]
    if row_names:
        levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
        columns = [*map(format_labels, levels), *columns]
        headers = [*([str(level.name or " ")] for level in levels), *headers]
        alignments = ["l"] * len(levels) + alignments
    if col_names is not None:
        new_headers = [[name] for name in convert_to_strings(col_names)]
        headers = _override_defaults("col_names", headers, new_headers, column_count)
    if align is not None:
        letters = _parse_alignments(align, column_count)
        alignments = _override_defaults("align", alignments, letters, column_count)
    rows = list(zip(*columns, strict=True))
    table = TextTable(headers, rows, alignments, caption and str(caption))
    return render_knitr_table(table, format, escape, booktabs)


def _convert_to_frame(x: object) -> pd.DataFrame:
    if isinstance(x, pd.Series):
        x = x.to_frame("x" if x.name is None else x.name)
    elif isinstance(x, CrossTable):
        x = x.to_frame().rename_axis(index=None) if x.ndim == 2 else x.as_data_frame()
    elif isinstance(x, Report):
        x = x.to_frame()
    elif isinstance(x, np.ndarray) and x.ndim in (1, 2):
        x = pd.DataFrame(x).rename(columns=lambda _: "")
    if not isinstance(x, pd.DataFrame):
        raise CatregError(f"kable() takes a report, a frame or a series, not {type(x).__name__}.")
    if not x.shape[1]:
        raise CatregError("kable() needs at least one column, but x has none.")
    return x


def _parse_digits(digits: int | Sequence[int], column_count: int) -> list[int]:
    values = np.ravel(np.array(digits, object)).tolist()
    if not all(isinstance(value, Integral) for value in values):
        raise CatregError(f"digits={digits!r} must be an integer, or an integer for each column.")
    defaults = [DEFAULT_DIGITS] * column_count
    decimals = [int(value) for value in values] * (1 if np.ndim(digits) else column_count)
    return _override_defaults("digits", defaults, decimals, column_count)


def _parse_alignments(align: str | Sequence[str], column_count: int) -> list[str]:
    letters = list("".join(convert_to_strings(align)))
    if not set(letters) <= set(ALIGNMENTS):
        raise CatregError(f'align={align!r} must contain only "l", "c" and "r".')
    return letters * column_count if len(letters) == 1 else letters


def _override_defaults[T](
    argument: str, defaults: list[T], overrides: list[T], column_count: int
) -> list[T]:
    """`overrides` covers the `column_count` columns of values, and optionally the row names."""
    if len(overrides) not in (column_count, len(defaults)):
        raise CatregError(
            f"{argument} has {len(overrides)} entries, but there are {column_count} columns."
        )
    return defaults[: len(defaults) - len(overrides)] + overrides


def _format_cells(column: pd.Series, decimals: int, na: str) -> list[str]:
    if column.dtype.kind == "f":
        column = column.map(lambda x: round(x, decimals), na_action="ignore").astype(float)
    texts = format_column(column, None if decimals == DEFAULT_DIGITS else 15)
    return [na if is_na else text.strip() for is_na, text in zip(column.isna(), texts, strict=True)]


def _is_row_number_index(index: pd.Index) -> bool:
    ranges = (pd.RangeIndex(start, start + len(index)) for start in (0, 1))
    return index.name is None and any(map(index.equals, ranges))
