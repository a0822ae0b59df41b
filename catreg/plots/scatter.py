"""The panels, points and point labels that the diagnostic plots share."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from catreg.arguments import require_count, require_flag
from catreg.arrays import Array, Integers
from catreg.core.model import FittedModel
from catreg.diagnostics.outliers import resolve_case_labels
from catreg.errors import CatregError, match_argument
from catreg.formatting.reports import format_labels
from catreg.plots.canvas import Canvas, compute_grid_shape
from catreg.plots.facets import MAX_PANELS
from catreg.plots.options import PlotOptions
from catreg.plots.palette import FOREGROUND_COLOR, QUALITATIVE_COLORS, build_line_styles
from catreg.plots.smoothing import DEFAULT_SPAN, compute_local_regression
from catreg.plots.text import PLAIN_TEXT, wrap_text
from catreg.prediction.effect_displays.arguments import merge_options

type IdArgument = bool | Mapping[str, Any]
"""car's `id`: a flag, or a dict with `n` and `labels`."""

SMOOTH_COLOR = QUALITATIVE_COLORS[1]
MAX_VECTOR_POINTS = 5000


class PointLabels(NamedTuple):
    label_count: int
    labels: pd.Index


def parse_id(fit: FittedModel, id: IdArgument, method: str | None = None) -> PointLabels:
    """`method` is the name of the plot's rule for selecting cases, the only one it supports."""
    if not isinstance(id, Mapping):
        require_flag("id", id)
        id = {} if id else {"n": 0}
    style = dict.fromkeys(("cex", "col", "location"))
    settings = merge_options("id", id, n=2, labels=None, method=method, **style)
    if settings["method"] is not None:
        if method is None:
            raise CatregError("This plot does not support id['method']. Omit it.")
        match_argument("id['method']", settings["method"], [method])
    labels = resolve_case_labels(fit, settings["labels"], "id['labels']")
    return PointLabels(require_count("id['n']", settings["n"], 0), labels)


def create_panels(
    panel_count: int, options: PlotOptions, title: str = "", is_stacked: bool = False
) -> tuple[Canvas, list[Axes]]:
    """Arrange the panels in a nearly square grid or, with `is_stacked`, in one column."""
    if panel_count > MAX_PANELS:
        raise CatregError(
            f"This plot would have {panel_count} panels; the maximum is {MAX_PANELS}. "
            "Select fewer with terms=."
        )
    if options.layout is None:
        column_count = 1 if is_stacked else math.ceil(math.sqrt(panel_count))
        options = replace(options, layout=(column_count, panel_count))
    row_count, column_count = shape = compute_grid_shape(panel_count, options)
    width, height = (5.6, 4.2) if panel_count == 1 else (7.0, 2.0) if is_stacked else (3.8, 3.1)
    canvas = Canvas(options, shape, (column_count * width, row_count * height), title=title)
    axes = [canvas.add_panel(*divmod(i, column_count)) for i in range(panel_count)]
    for ax in axes:
        canvas.draw_grid(ax, "both")
    return canvas, axes


def configure_axes(ax: Axes, options: PlotOptions, x_label: str, y_label: str) -> None:
    """Apply the limits and labels of `options`; `x_label` and `y_label` are the defaults."""
    ax.set_xlabel(wrap_text(x_label if options.xlab is None else options.xlab, 3.4), **PLAIN_TEXT)
    ax.set_ylabel(wrap_text(y_label if options.ylab is None else options.ylab, 2.8), **PLAIN_TEXT)
    if options.xlim is not None:
        ax.set_xlim(options.xlim)
    if options.ylim is not None:
        ax.set_ylim(options.ylim)


def draw_points(ax: Axes, x: Array, y: Array, options: PlotOptions) -> None:
    """`col` and `pch` may have a value for each point."""
    is_per_point = np.ndim(options.col) > 0 or np.ndim(options.pch) > 0  # type: ignore[arg-type]
    colors = QUALITATIVE_COLORS[0] if options.col is None else options.col
    point_options = replace(options, col=colors, pch="o" if options.pch is None else options.pch)
    styles = build_line_styles([""] * (len(x) if is_per_point else 1), False, point_options)
    markers = np.broadcast_to([style.marker for style in styles], len(x))
    for marker in np.unique(markers):
        indices = np.flatnonzero(markers == marker)
        ax.scatter(
            x[indices],
            y[indices],
            s=16,
            color=[styles[i].color for i in indices] if is_per_point else styles[0].color,
            marker=str(marker),
            alpha=0.6,
            linewidths=0.6,
            rasterized=len(x) > MAX_VECTOR_POINTS,
            gid="points",
        )


def draw_smooth(ax: Axes, x: Array, y: Array, span: float = DEFAULT_SPAN) -> None:
    ax.plot(*compute_local_regression(x, y, span), color=SMOOTH_COLOR, linewidth=1.6, gid="smooth")


def find_largest(count: int, *criteria: Array) -> Integers:
    """Return the sorted indices of the `count` largest values of any criterion, without NaN."""
    rankings = [np.argsort(-x, kind="stable")[: min(count, (~np.isnan(x)).sum())] for x in criteria]
    return np.unique(np.concatenate(rankings))


def label_points(ax: Axes, x: Array, y: Array, labels: pd.Index, indices: Integers) -> None:
    """Write each label on the side that faces the center. Coincident points share one text."""
    texts: dict[tuple[float, float], list[str]] = {}
    for i, label in zip(indices, format_labels(labels[indices]), strict=True):
        texts.setdefault((float(x[i]), float(y[i])), []).append(label)
    for point, point_labels in texts.items():
        is_right = point[0] > np.mean(ax.get_xlim())
        ax.annotate(
            ", ".join(point_labels),
            point,
            (-5 if is_right else 5, 0),
            textcoords="offset points",
            ha="right" if is_right else "left",
            va="center",
            size="small",
            color=FOREGROUND_COLOR,
            **PLAIN_TEXT,
        )
