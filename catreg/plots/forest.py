"""Forest plots: labeled rows of estimates and intervals, for coefficients and average effects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from catreg.arrays import Array, Mask
from catreg.errors import CatregError
from catreg.formula.values import Factor
from catreg.plots.canvas import Canvas, Legend, PlotOutput, compute_grid_shape
from catreg.plots.options import Limits, PlotOptions
from catreg.plots.palette import GRID_COLOR, REFERENCE_LINE, LineStyle, build_line_styles
from catreg.plots.text import PLAIN_TEXT, measure_height, measure_width, set_level_ticks, wrap_text


@dataclass(frozen=True, eq=False)
class Forest:
    values: Array
    """(estimates, 3): each estimate, and its lower and upper limits."""
    rows: Factor
    series: Factor
    panels: Factor
    quantity: str
    series_name: str = ""
    null: float | None = 0
    """The value that means no effect."""
    notes: Sequence[str] = ()

    @property
    def is_ratio(self) -> bool:
        """Ratios have a logarithmic axis."""
        return self.null == 1


def factorize_labels(labels: Iterable[str], is_ordered: bool = False) -> Factor:
    """Return a factor whose levels are in order of first occurrence."""
    codes, levels = pd.factorize(pd.Series(labels))
    return Factor(codes, tuple(levels), "ordered" if is_ordered else "factor")


def build_constant_factor(length: int) -> Factor:
    """Return a factor with one unlabeled level."""
    return Factor(np.zeros(length, int), ("",))


def draw_forest(forest: Forest, options: PlotOptions) -> PlotOutput:
    rows, series, panels = forest.rows, forest.series, forest.panels
    styles = build_line_styles(series.levels, series.kind == "ordered", options)
    handles = [style.create_legend_handle(linestyle="-") for style in styles]
    legend = Legend(forest.series_name, series.levels, handles) if len(handles) > 1 else None
    by_row = pd.Series(series.codes).groupby([panels.codes, rows.codes])
    max_per_row = by_row.size().max()
    # The estimates of a row are centered on it, whatever their number.
    centered_ranks: Array = (by_row.rank() - (by_row.transform("size") + 1) / 2).to_numpy()
    y: Array = rows.codes + centered_ranks * 0.8 / (max_per_row + 1)

    labels = [wrap_text(level, 2.6) for level in rows.levels]
    row_count, column_count = shape = compute_grid_shape(len(panels.levels), options)
    width = 5.0 if column_count == 1 else 3.0
    row_spacing = max(0.2 + 0.15 * max_per_row, measure_height(labels) + 0.15)
    height = max(1.4, row_spacing * len(labels)) + 0.8
    size = column_count * width + measure_width(labels) + 0.3, row_count * height
    limits = _compute_x_limits(forest, options)
    x_label = wrap_text(forest.quantity if options.xlab is None else options.xlab, width)
    canvas = Canvas(options, shape, size, legend, notes=forest.notes)
    for i, title in enumerate(panels.levels):
        ax, is_leftmost = canvas.add_panel(*divmod(i, column_count)), i % column_count == 0
        for code, (label, style) in enumerate(zip(series.levels, styles, strict=True)):
            mask = (panels.codes == i) & (series.codes == code)
            _draw_intervals(ax, y[mask], forest.values[mask], style, limits, options, label)
        _configure_x_axis(ax, forest, limits)
        set_level_ticks(ax.yaxis, labels)
        ax.set_ylim(len(labels) - 0.5, -0.5)
        ax.tick_params(axis="y", length=0, labelleft=is_leftmost)
        if max_per_row > 1:
            separators = np.arange(1, len(labels)) - 0.5
            ax.hlines(separators, *limits, color=GRID_COLOR, linewidth=0.8, zorder=0)
        canvas.draw_grid(ax, "x")
        ax.set_title(wrap_text(title, 0.85 * width), size="medium" if title else None, **PLAIN_TEXT)
        ax.set_xlabel(x_label, **PLAIN_TEXT)
        if options.ylab and is_leftmost:
            ax.set_ylabel(options.ylab, **PLAIN_TEXT)
    return canvas.finalize()


def _compute_x_limits(forest: Forest, options: PlotOptions) -> Limits:
    if options.xlim is not None:
        if forest.is_ratio and min(options.xlim) <= 0:
            raise CatregError(
                f"Ratios have a logarithmic axis, so xlim={options.xlim!r} must be positive."
            )
        return options.xlim
    values: Array = np.append(forest.values[:, : 3 if options.confint else 1], forest.null or 0)
    if forest.is_ratio:
        values = np.log(values[values > 0])
    values = values[np.isfinite(values)]
    margin = 0.06 * (np.ptp(values) or 1)
    limits: Array = np.array([values.min() - margin, values.max() + margin])
    low, high = np.exp(limits.clip(-200, 200)) if forest.is_ratio else limits
    return low, high


def _draw_intervals(
    ax: Axes,
    y: Array,
    values: Array,
    style: LineStyle,
    limits: Limits,
    options: PlotOptions,
    label: str,
) -> None:
    """An arrow marks a value outside `limits`, such as an infinite estimate."""
    low, high = sorted(limits)
    values = values if options.confint else values[:, :1]
    is_visible: Mask = (low <= values[:, 0]) & (values[:, 0] <= high)
    if options.confint:
        lower, upper = values[:, 1:].clip(low, high).T
        ax.hlines(y, lower, upper, color=style.color, linewidth=style.linewidth)
    ax.plot(values[is_visible, 0], y[is_visible], style.marker, color=style.color, label=label)
    for limit, marker, is_outside in (low, "<", values < low), (high, ">", values > high):
        if len(arrow_y := y[is_outside.any(axis=1)]):
            arrow_x = [limit] * len(arrow_y)
            ax.plot(arrow_x, arrow_y, marker, color=style.color, fillstyle="none", clip_on=False)


def _configure_x_axis(ax: Axes, forest: Forest, limits: Limits) -> None:
    linear_locator = MaxNLocator(6, steps=[1, 2, 5, 10])
    if forest.is_ratio:
        ax.set_xscale("log")
        decades = abs(np.log10(limits[1] / limits[0]))
        multiples = (1, 2, 5) if decades < 2.2 else (1, 3) if decades < 3.2 else (1,)
        log_locator = LogLocator(subs=multiples, numticks=7)
        ax.xaxis.set_major_locator(linear_locator if decades < 0.9 else log_locator)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        ax.xaxis.set_major_locator(linear_locator)
    if forest.null is not None:
        ax.axvline(forest.null, **REFERENCE_LINE)
    ax.set_xlim(limits)
