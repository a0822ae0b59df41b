"""Rendering of predictions: one grid of panels, or several grids side by side."""

import math
from collections.abc import Sequence

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.patches import Patch
lazy from scipy.special import expit, logit

from catreg.arrays import Array
from catreg.plots.canvas import Canvas, Legend, PlotOutput
from catreg.plots.facets import Facets, Panel, convert_to_coordinates
from catreg.plots.marks import draw_overlaid, draw_rug, draw_stacked
from catreg.plots.options import Limits, PlotOptions
from catreg.plots.palette import FOREGROUND_COLOR, REFERENCE_COLOR, REFERENCE_LINE
from catreg.plots.text import (
    PLAIN_TEXT,
    arrange_level_labels,
    measure_height,
    measure_rotated_height,
    set_date_ticks,
    set_level_ticks,
    set_numeric_ticks,
    wrap_text,
)
from catreg.prediction.engine.curves import MEAN_QUANTITY, TERM_COLUMN

LARGE_PANEL, MEDIUM_PANEL, SMALL_PANEL = (5.4, 3.6), (3.4, 2.9), (2.7, 2.1)
"""Widths and heights in inches."""
LOGIT_TICKS = (0.0001, 0.001, 0.01, 0.1, 0.25)


def draw_displays(
    displays: Sequence[Facets],
    options: PlotOptions,
    title: str = "",
    displays_per_row: int | None = None,
) -> PlotOutput:
    """Draw one legend if all `displays` have the same entries, and otherwise one beside each."""
    origins, shape = _pack_grids([display.shape for display in displays], displays_per_row)
    legends = [_build_legend(display) if options.legend else None for display in displays]
    is_legend_shared = len({legend and (legend.title, *legend.labels) for legend in legends}) == 1
    legend_width = 0 if is_legend_shared else shape[1] * max(x.size[0] for x in legends if x)
    default_width, height = (
        LARGE_PANEL if shape == (1, 1) else MEDIUM_PANEL if max(shape) <= 3 else SMALL_PANEL
    )
    titles = [wrap_text(panel.top_label, 0.85 * default_width) for x in displays for panel in x]
    tick_height = max(
        measure_rotated_height(*_arrange_x_labels(x, default_width - 0.4)) for x in displays
    )
    row_height = height + measure_height(titles) + tick_height
    size = default_width * shape[1] + legend_width + 0.5, row_height * shape[0] + 0.3
    shared_legend = legends[0] if is_legend_shared else None
    canvas = Canvas(options, shape, size, shared_legend, title, _merge_notes(displays))
    width = (canvas.width - legend_width - 0.5) / shape[1]
    for display, (first_row, left), legend in zip(displays, origins, legends, strict=True):
        panels = list(display)
        occupied = {(panel.row, panel.column) for panel in panels}
        limits = _compute_y_limits(
            displays if display.curves.is_probability else [display], options
        )
        for panel in panels:
            ax = canvas.add_panel(first_row + panel.row, left + panel.column)
            _draw_panel(ax, display, panel, width, height)
            is_bottom = (panel.row + 1, panel.column) not in occupied
            _configure_x_axis(ax, display, width, is_bottom)
            _configure_y_axis(ax, display, limits, height, is_leftmost=panel.column == 0)
            canvas.draw_grid(ax, "y" if display.x_factor else "both")
            is_top_right = (panel.row, panel.column) == (0, display.shape[1] - 1)
            if legend and not is_legend_shared and is_top_right:
                legend.draw_on_axes(ax, options)
    return canvas.finalize()


def _merge_notes(displays: Sequence[Facets]) -> list[str]:
    """Keep the last occurrence of each note, so that their common closing line stays last."""
    notes = [note for display in displays for note in display.curves.notes]
    return list(dict.fromkeys(reversed(notes)))[::-1]


def _pack_grids(
    shapes: Sequence[tuple[int, int]], grids_per_row: int | None
) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """Pack grids into rows by first fit. Return their top left cells, and the overall shape."""
    widths = [column_count for _, column_count in shapes]
    target_row_count = math.ceil(sum(widths) / (3 if sum(widths) <= 9 else 4))
    max_width = max(math.ceil(sum(widths) / target_row_count), *widths)

    def sum_widths(row: list[int]) -> int:
        return sum(widths[i] for i in row)

    def has_capacity(row: list[int], width: int) -> bool:
        return len(row) < grids_per_row if grids_per_row else sum_widths(row) + width <= max_width

    rows: list[list[int]] = []
    for i, width in enumerate(widths):
        row = next((row for row in rows if has_capacity(row, width)), [])
        if not row:
            rows.append(row)
        row.append(i)
    origins: dict[int, tuple[int, int]] = {}
    first_row = 0
    for row in rows:
        origins |= {i: (first_row, sum_widths(row[:j])) for j, i in enumerate(row)}
        first_row += max(shapes[i][0] for i in row)
    return [origins[i] for i in range(len(shapes))], (first_row, max(map(sum_widths, rows)))


def _build_legend(display: Facets) -> Legend | None:
    styles = display.line_styles
    if display.line_variable is None or len(styles) < 2:
        return None
    name, levels = display.line_variable.name, display.line_variable.factor.levels
    if display.style == "stacked":
        return Legend(name, levels[::-1], [Patch(color=style.color) for style in styles[::-1]])
    overrides = {} if display.x_factor else {"marker": ""}
    return Legend(name, levels, [style.create_legend_handle(**overrides) for style in styles])


def _draw_panel(ax: Axes, display: Facets, panel: Panel, width: float, height: float) -> None:
    is_stacked = display.style == "stacked"
    if panel.traces:
        draw_traces = draw_stacked if is_stacked else draw_overlaid
        draw_traces(ax, panel.traces, display.x_factor is not None, display.options)
    observed = display.curves.observed.get(display.x.name)
    if display.options.rug and observed is not None and display.x_factor is None:
        x, color = display.x_coordinates, "white" if is_stacked else FOREGROUND_COLOR
        draw_rug(ax, convert_to_coordinates(observed), x.min(), x.max(), color)
    if panel.top_label:
        ax.set_title(wrap_text(panel.top_label, 0.85 * width), size="medium", **PLAIN_TEXT)
    if panel.right_label:
        ax.annotate(
            wrap_text(panel.right_label, 0.85 * height),
            xy=(1, 0.5),
            xytext=(6, 0),
            xycoords="axes fraction",
            textcoords="offset points",
            rotation=-90,
            va="center",
            ma="center",
            **PLAIN_TEXT,
        )


def _arrange_x_labels(display: Facets, width: float) -> tuple[list[str], float]:
    """Return the tick labels and their angle; for a numeric axis, a placeholder to measure."""
    if display.x_factor is None:
        return ["0"], 0
    labels, angle = arrange_level_labels(display.x_factor.levels, width)
    return labels, angle if display.options.rotx is None else display.options.rotx


def _configure_x_axis(ax: Axes, display: Facets, width: float, is_bottom: bool) -> None:
    options, low, high = display.options, display.x_coordinates.min(), display.x_coordinates.max()
    if display.x_factor:
        set_level_ticks(ax.xaxis, *_arrange_x_labels(display, width - 0.4))
        ax.set_xlim(-0.5, high + 0.5)
    else:
        ax.tick_params(axis="x", rotation=options.rotx or 0)
        if display.x.dtype.kind == "M":
            set_date_ticks(ax.xaxis, width)
        else:
            set_numeric_ticks(ax.xaxis, max(abs(low), abs(high)), width - 0.4)
        if low < high and display.style == "stacked":
            ax.set_xlim(low, high)
    if options.xlim is not None:
        ax.set_xlim(options.xlim)
    ax.tick_params(labelbottom=is_bottom)
    if is_bottom:
        label = display.x.name if options.xlab is None else options.xlab
        ax.set_xlabel(wrap_text(label, width), **PLAIN_TEXT)


def _compute_y_limits(displays: Sequence[Facets], options: PlotOptions) -> Limits | None:
    """Probabilities share an axis that includes zero, so that small changes are not magnified."""
    if options.ylim is not None:
        return options.ylim
    if displays[0].style == "stacked":
        return 0, 1
    if TERM_COLUMN in (variable.name for variable in displays[0].panel_variables):
        return None
    has_intervals = options.confint and options.ci_style != "none"
    values: Array = np.concatenate(
        [x.values[: 3 if has_intervals else 1].ravel() for x in displays]
    )
    if options.type == "logit":
        values = logit(values.clip(1e-9, 1 - 1e-9))
    values = values[np.isfinite(values)]
    if displays[0].curves.quantity != MEAN_QUANTITY or not values.size:
        values = np.append(values, list(displays[0].reference_lines.values()) or 0)
    margin = 0.05 * (np.ptp(values) or 1)
    low, high = values.min() - margin, values.max() + margin
    return (expit(low), expit(high)) if options.type == "logit" else (low, high)


def _configure_y_axis(
    ax: Axes, display: Facets, limits: Limits | None, height: float, is_leftmost: bool
) -> None:
    options = display.options
    if options.type == "logit":
        ax.set_yscale("logit")
        ticks = [*LOGIT_TICKS, 0.5, *(1 - p for p in LOGIT_TICKS)]
        ax.set_yticks(ticks, [f"{p:g}" for p in ticks])
        ax.set_yticks([], minor=True)
    if options.yticks is not None:
        ax.set_yticks(list(options.yticks), [f"{y:g}" for y in options.yticks])
    for label, y in display.reference_lines.items():
        ax.axhline(y, **REFERENCE_LINE)
        ax.text(
            0.01,
            y,
            label,
            color=REFERENCE_COLOR,
            size="small",
            va="bottom",
            transform=ax.get_yaxis_transform(),
            clip_on=True,
            **PLAIN_TEXT,
        )
    if limits is not None:
        ax.set_ylim(limits)
        ax.tick_params(labelleft=is_leftmost)
    if is_leftmost:
        label = _format_y_label(display) if options.ylab is None else options.ylab
        ax.set_ylabel(wrap_text(label, height), **PLAIN_TEXT)


def _format_y_label(display: Facets) -> str:
    curves, outcomes = display.curves, display.outcome.factor.levels
    label = curves.quantity
    if len(outcomes) == 1 and curves.is_probability:
        events = {"TRUE": curves.response, "success": "success"}
        label += " of " + events.get(outcomes[0], f"{curves.response} = {outcomes[0]}")
    elif label == MEAN_QUANTITY:
        label += f" of {curves.response}"
    return f"{label} (logit scale)" if display.options.type == "logit" else label
