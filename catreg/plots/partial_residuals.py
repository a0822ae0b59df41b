"""Partial residuals and their smooth, on the panels of an effect plot."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from scipy.interpolate import make_interp_spline

from catreg.arrays import Array, Integers
from catreg.plots.canvas import PlotOutput
from catreg.plots.facets import Facets, convert_to_coordinates
from catreg.plots.palette import build_line_styles
from catreg.plots.scatter import MAX_VECTOR_POINTS, SMOOTH_COLOR
from catreg.plots.smoothing import compute_local_regression
from catreg.prediction.effect_displays.results import Eff

JITTER_WIDTH = 0.3


def draw_partial_residuals(
    output: PlotOutput, effects: Sequence[Eff], displays: Sequence[Facets]
) -> None:
    """`output` has the panels of `displays`, in their order."""
    axes = [output] if isinstance(output, Axes) else list(output.axes)
    remaining_axes, has_points = iter(axes), False
    for effect, display in zip(effects, displays, strict=True):
        panels = [next(remaining_axes) for _ in display]
        if effect.working_residuals and display.options.partial_residuals:
            _draw_effect_residuals(panels, effect, display)
            has_points = True
            _extend_y_limits(panels, display)
    if has_points and displays[0].curves.is_probability:
        _extend_y_limits(axes, displays[0])


def _draw_effect_residuals(axes: Sequence[Axes], effect: Eff, display: Facets) -> None:
    """Add each case's working residual to the curve whose conditioning values are nearest."""
    assert effect.working_residuals is not None
    residuals, inverse_link = effect.working_residuals
    table, observed, options = display.curves.table, display.curves.observed, display.options
    link = effect.fit.to_numpy()[table.index]
    conditions = [name for name in display.curves.focal if name != display.x.name]
    case_rows = {name: _find_nearest_rows(table[name], observed[name]) for name in conditions}
    x = _compute_case_coordinates(display)
    rows = np.arange(len(table))
    curves = table.groupby(conditions, observed=True).indices.values() if conditions else [rows]
    for curve_rows in map(np.asarray, curves):
        first, is_member = curve_rows[0], ~np.isnan(x)
        for name, nearest in case_rows.items():
            is_member &= (nearest >= 0) & (
                table[name].to_numpy()[nearest] == table[name].iloc[first]
            )
        ordered = curve_rows[np.argsort(display.x_coordinates[curve_rows])]
        if not is_member.any() or not np.isfinite(link[ordered]).all():
            continue
        degree = min(1, len(ordered) - 1)
        curve = make_interp_spline(display.x_coordinates[ordered], link[ordered], degree)
        case_x = x[is_member]
        case_y: Array = curve(case_x) + residuals.to_numpy()[is_member]
        panel_index = 0
        for variable in reversed(display.panel_variables):
            panel_index = panel_index * len(variable.factor.levels) + variable.factor.codes[first]
        ax, line_color = (
            axes[panel_index],
            display.line_styles[display.color_factor.codes[first]].color,
        )
        has_many_lines = len(display.line_styles) > 1
        point_style, smooth_style = (
            build_line_styles(
                [""], False, replace(options, col=[color], pch=options.residuals_pch)
            )[0]
            for color in (
                options.residuals_color or line_color,
                options.residuals_smooth_color or (line_color if has_many_lines else SMOOTH_COLOR),
            )
        )
        jitter = np.random.default_rng(0).uniform(-0.5, 0.5, len(case_x)) * JITTER_WIDTH
        with np.errstate(all="ignore"):
            ax.scatter(
                case_x + (jitter if display.x_factor else 0),
                inverse_link(case_y[None])[-1],
                s=12 * options.residuals_cex**2,
                color=point_style.color,
                marker=point_style.marker,
                alpha=0.35,
                linewidths=0.5,
                rasterized=len(x) > MAX_VECTOR_POINTS,
                gid="residuals",
            )
            if options.smooth_residuals and display.x_factor is None:
                grid, smooth = compute_local_regression(case_x, case_y, options.span)
                y = inverse_link(smooth[None])[-1]
                ax.plot(grid, y, color=smooth_style.color, linestyle="--", gid="smooth")


def _compute_case_coordinates(display: Facets) -> Array:
    """Return NaN for a case whose level is not on the x axis."""
    observed = display.curves.observed[display.x.name]
    if display.x_factor is None:
        return convert_to_coordinates(observed)
    rows = _find_nearest_rows(display.x, observed)
    return np.where(rows >= 0, display.x_coordinates[rows], np.nan)


def _find_nearest_rows(grid: pd.Series, observed: pd.Series) -> Integers:
    """Return a row of `grid` for each observed value; -1 for a level that is not in it."""
    rows = np.flatnonzero(~grid.duplicated())
    values = grid.iloc[rows]
    if grid.dtype.kind not in "fiuM":
        matches = pd.Index(values.tolist()).get_indexer(pd.Index(observed.tolist()))
        return np.asarray(np.where(matches >= 0, rows[matches], -1))
    coordinates = convert_to_coordinates(values)
    order = np.argsort(coordinates)
    midpoints = (coordinates[order][1:] + coordinates[order][:-1]) / 2
    return np.asarray(rows[order][np.searchsorted(midpoints, convert_to_coordinates(observed))])


def _extend_y_limits(axes: Sequence[Axes], display: Facets) -> None:
    """Give `axes` common limits that include their residuals, unless `ylim` is set."""
    if display.options.ylim is not None:
        return
    points = [x for ax in axes for x in ax.collections if x.get_gid() == "residuals"]
    values = [np.asarray(x.get_offsets())[:, 1] for x in points]
    y: Array = np.concatenate([*values, *(ax.get_ylim() for ax in axes)])
    y = y[np.isfinite(y)]
    if display.options.type == "logit":
        y = y.clip(1e-9, 1 - 1e-9)
    for ax in axes:
        ax.set_ylim(y.min(), y.max())
