"""R's tables of estimates and tests: ``printCoefmat`` and the printing of ``anova`` objects."""

import math
import re
import textwrap
from collections.abc import Sequence

from catreg.arrays import Array
from catreg.formatting.layout import format_matrix, pad_cells
from catreg.formatting.numbers import (
    format_numbers,
    format_p_values,
    resolve_summary_digits,
    zap_small,
)
from catreg.settings import get_option

STAR_THRESHOLDS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
LEGEND = "0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
P_VALUE_HEADER = re.compile(r"(Pr|P)\(|p[ .-]value")


def format_coefficient_table(
    rows: Sequence[str],
    headers: Sequence[str],
    values: Array,
    digits: int | None = None,
    *,
    estimates: Sequence[int] = (0, 1),
    statistics: Sequence[int] = (2,),
    zapped: Sequence[int] = (),
    missing: str = "NA",
    legend: bool = True,
    has_p_values: bool = False,
) -> list[str]:
    """Lay out a table as R's ``printCoefmat`` does.

    `estimates`, `statistics` and `zapped` are column indices. The `estimates` have a common number
    of decimals, as do the test `statistics`; negligible values in `zapped` print as zero. If the
    last header matches `P_VALUE_HEADER`, or with `has_p_values`, that column gets stars.
    """
    digits = resolve_summary_digits(2, digits)
    test_digits = max(1, min(5, digits - 1))
    columns: list[list[float]] = values.astype(float).T.tolist()
    p_values = columns.pop() if has_p_values or P_VALUE_HEADER.match(headers[-1]) else None
    for j in zapped:
        columns[j] = zap_small(columns[j], digits)

    cells: list[list[str]] = [[] for _ in columns]
    magnitudes = [abs(x) for j in estimates for x in columns[j] if x and math.isfinite(x)]
    decimals = max(1, digits - 1 - math.floor(math.log10(min(magnitudes, default=1))))
    for indices, group_decimals in (estimates, decimals), (statistics, test_digits):
        joint_cells = format_numbers(
            [round(x, group_decimals) for j in indices for x in columns[j]], digits
        )
        for k, j in enumerate(indices):
            cells[j] = joint_cells[k * len(rows) : (k + 1) * len(rows)]
    for j, column in enumerate(columns):
        cells[j] = cells[j] or format_numbers(column, digits)

    marks: list[str] = []
    if p_values is not None:
        columns.append(p_values)
        cells.append(format_p_values(p_values, test_digits))
        if get_option("show_signif_stars") and any(p < 0.1 for p in p_values):
            marks = pad_cells([_format_stars(p) for p in p_values])
    cells = [
        [missing if math.isnan(x) else cell for x, cell in zip(column, texts, strict=True)]
        for column, texts in zip(columns, cells, strict=True)
    ]
    if not marks:
        return format_matrix(rows, headers, cells)
    lines = format_matrix(rows, [*headers, ""], [*cells, marks])
    return lines + _format_legend() if legend else lines


def format_anova_table(
    rows: Sequence[str], headers: Sequence[str], values: Array, digits: int | None = None
) -> list[str]:
    """Lay out tests as R prints an ``anova``; the headers determine the rounding."""

    def find_columns(pattern: str) -> list[int]:
        return [j for j, header in enumerate(headers) if re.fullmatch(pattern, header)]

    statistics = find_columns(r".( [vV]alue)?|Cp|Chisq")
    unrounded = [*statistics, *find_columns(r".*Df|(Pr|P)\(.*")]
    zapped = [j for j in range(len(headers)) if j not in unrounded]
    return format_coefficient_table(
        rows,
        headers,
        values,
        digits,
        estimates=(),
        statistics=statistics,
        zapped=zapped,
        missing="",
    )


def _format_stars(p: float) -> str:
    return next((mark for threshold, mark in STAR_THRESHOLDS if p <= threshold), "")


def _format_legend() -> list[str]:
    line = f"Signif. codes:  {LEGEND}"
    if len(line) <= get_option("width"):
        return ["---", line]
    if len(LEGEND) <= get_option("width"):
        return ["---", "Signif. codes:", LEGEND]
    return [
        "---",
        "Signif. codes:",
        *(f"  {x}" for x in textwrap.wrap(LEGEND, get_option("width") - 5)),
    ]
