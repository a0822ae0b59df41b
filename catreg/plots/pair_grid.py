"""The grid of all pairs of a table's numeric and categorical columns."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import Patch

from catreg.arrays import TableLike
from catreg.errors import CatregError, format_suggestion
from catreg.formula.inputs.columns import as_value
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.values import Factor, Value, as_factor, as_numbers
from catreg.plots.canvas import Canvas, Legend
from catreg.plots.forest import build_constant_factor
from catreg.plots.keywords import LegendKeywords
from catreg.plots.options import Limits, parse_options
from catreg.plots.pair_panels import ColorGroup, PairColumn, draw_histogram, draw_pair
from catreg.plots.palette import build_line_styles
from catreg.plots.text import (
    PLAIN_TEXT,
    arrange_level_labels,
    measure_height,
    measure_rotated_height,
    measure_width,
    set_level_ticks,
    set_numeric_ticks,
    wrap_text,
)

MIN_PANEL_SIZE = 1.7
"""In inches."""
MAX_COLUMNS = 12


def pairs(
    data: TableLike,
    columns: Sequence[str] | None = None,
    *,
    color: str | None = None,
    cardinality_threshold: int = 15,
    **keywords: Unpack[LegendKeywords],
) -> Figure:
    """Plot every pair of columns, like R's ``pairs`` and ``GGally::ggpairs``.

    The diagonal has histograms and bar charts. Below it are scatter plots, box plots, and squares
    with areas proportional to counts; above it are correlations, strip plots, and the counts. A
    panel uses the unweighted rows in which both its columns are observed. Factors, and numeric
    columns with few distinct values, are jittered.

    Parameters
    ----------
    data
        A data frame, or another table.
    columns
        The names of at most 12 columns. The default is all columns.
    color
        The name of a column whose levels get different colors.
    cardinality_threshold
        The maximum number of levels of a factor.
    **keywords
        The options of ``plot`` for the figure size, the title, the colors and the legend.

    Returns
    -------
    Figure

    Examples
    --------
    >>> figure = pairs(data("Womenlf"), ["hincome", "children"], color="partic")
    >>> len(figure.axes)
    4
    """
    parameters = "columns", "color", "cardinality_threshold"
    options = parse_options(keywords, LegendKeywords, parameters)
    frame = copy_to_dataframe(data)
    names = list(frame.columns if columns is None else np.atleast_1d(np.array(columns, object)))
    if not 0 < len(names) <= MAX_COLUMNS or frame.empty:
        raise CatregError(
            f"pairs() needs at least 1 row and 1 to {MAX_COLUMNS} columns, but has {len(frame)} "
            f"rows and {len(names)} columns. Select columns with columns=[...]."
        )
    variables = [_build_column(frame, name, cardinality_threshold) for name in names]
    factor = build_constant_factor(len(frame))
    if color is not None:
        factor = _validate_levels(
            color, as_factor(_read_column(frame, color)), cardinality_threshold
        )
    group_width = 0.8 / len(factor.levels)
    dodged_groups = [
        ColorGroup(factor.codes == i, style.color, (i + 0.5) * group_width - 0.4, group_width)
        for i, style in enumerate(
            build_line_styles(factor.levels, factor.kind == "ordered", options)
        )
    ]
    centered_groups = [group._replace(offset=0, width=0.8) for group in dodged_groups]
    handles = [Patch(color=group.color) for group in dodged_groups]
    legend = None if color is None else Legend(str(color), factor.levels, handles)

    column_count = len(variables)
    panel_size, grid_size = _compute_sizes(variables)
    canvas = Canvas(options, (column_count, column_count), grid_size, legend)
    for i, y in enumerate(variables):
        for j, x in enumerate(variables):
            ax = canvas.add_panel(i, j)
            if i == j:
                draw_histogram(ax, x, dodged_groups)
            else:
                groups = centered_groups if str(color) in (x.name, y.name) else dodged_groups
                draw_pair(ax, x, y, groups, is_below_diagonal=i > j)
            # The first row starts with a diagonal panel, so its y ticks go on the right.
            has_y_ticks = j == (0 if i else column_count - 1)
            is_bottom = i == column_count - 1
            _configure_axes(ax, x, None if i == j else y, panel_size, is_bottom, has_y_ticks)
            if has_y_ticks and i == 0:
                ax.yaxis.set_tick_params(left=False, labelleft=False, right=True, labelright=True)
            if j == 0:
                ax.set_ylabel(wrap_text(y.name, panel_size), **PLAIN_TEXT)
    canvas.figure.align_labels()
    canvas.finalize()
    return canvas.figure


ggpairs = pairs


def _read_column(frame: pd.DataFrame, name: str) -> Value:
    if list(frame.columns).count(name) != 1:
        raise CatregError(
            f"data must have exactly one column named {name!r}. "
            f"{format_suggestion(name, frame.columns)}"
        )
    return as_value(frame[name])


def _validate_levels(name: str, factor: Factor, max_levels: int) -> Factor:
    """Return `factor` without its unused levels."""
    factor = factor.drop_unused_levels()
    if not 0 < len(factor.levels) <= max_levels:
        raise CatregError(
            f"{name!r} has {len(factor.levels)} levels, but a panel shows 1 to {max_levels}. "
            "Omit the column, or increase cardinality_threshold."
        )
    return factor


def _build_column(frame: pd.DataFrame, name: str, max_levels: int) -> PairColumn:
    value = _read_column(frame, name)
    if isinstance(value, Factor):
        factor = _validate_levels(name, value, max_levels)
        codes = np.where(factor.codes < 0, np.nan, factor.codes)
        return PairColumn(str(name), codes, factor.levels)
    numbers = as_numbers(value)
    if not np.isfinite(numbers).any():
        raise CatregError(f"{name!r} has no finite values. Omit it from columns=[...].")
    return PairColumn(str(name), np.where(np.isfinite(numbers), numbers, np.nan))


def _compute_sizes(columns: Sequence[PairColumn]) -> tuple[float, tuple[float, float]]:
    """Return the side of a panel, and the size of the grid with its labels, in inches."""
    y_labels = [_wrap_y_labels(column) for column in columns]
    label_heights = [
        len(column.levels) * measure_height(labels)
        for column, labels in zip(columns, y_labels, strict=True)
    ]
    panel_size = max(MIN_PANEL_SIZE, 5 / len(columns), *label_heights)
    left, right = max(map(measure_width, y_labels)), measure_width(y_labels[0])
    bottom = max(
        measure_rotated_height(*arrange_level_labels(column.levels or ["0"], 0.9 * panel_size))
        for column in columns
    )
    side = panel_size * len(columns)
    return panel_size, (side + left + right + 0.5, side + bottom + 0.5)


def _wrap_y_labels(column: PairColumn) -> list[str]:
    """For a numeric column, return a placeholder to measure."""
    return [wrap_text(level, 1.8) for level in column.levels] or ["0000"]


def _compute_limits(column: PairColumn) -> Limits:
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    margin = 0.6 if column.levels else 0.1 * (high - low or max(1, abs(high)))
    return low - margin, high + margin


def _configure_axes(
    ax: Axes,
    x: PairColumn,
    y: PairColumn | None,
    panel_size: float,
    is_bottom: bool,
    has_y_ticks: bool,
) -> None:
    ax.spines[:].set(visible=True, color="#BBBBBB")
    ax.set_xlim(_compute_limits(x))
    if y is not None:
        ax.set_ylim(*sorted(_compute_limits(y), reverse=bool(y.levels)))
    for axis, column, has_ticks in (ax.xaxis, x, is_bottom), (ax.yaxis, y, has_y_ticks):
        if column is None or not has_ticks:
            axis.set_ticks([])
        elif not column.levels:
            set_numeric_ticks(axis, np.abs(_compute_limits(column)).max(), panel_size)
        elif axis is ax.xaxis:
            set_level_ticks(axis, *arrange_level_labels(column.levels, 0.9 * panel_size))
        else:
            set_level_ticks(axis, _wrap_y_labels(column))
    if is_bottom:
        ax.set_xlabel(wrap_text(x.name, panel_size), **PLAIN_TEXT)
