"""The lines, bands, bars and rug inside one panel of a plot of predictions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes
lazy from scipy.interpolate import CubicSpline
lazy from scipy.special import expit, logit

from catreg.arrays import Array
from catreg.plots.options import PlotOptions
from catreg.plots.palette import MAX_SOLID_LINES, LineStyle

SPLINE_POINT_COUNTS = range(4, 12)
"""With this few points, straight segments would show corners that the model does not have."""
SPLINE_STEPS_PER_INTERVAL = 24
RUG_RESOLUTION = 1000


class Trace(NamedTuple):
    x: Array
    """In increasing order; the codes of a factor."""
    values: Array
    """(3, points): the estimates, and their lower and upper limits."""
    label: str
    line_style: LineStyle


def draw_overlaid(ax: Axes, traces: Sequence[Trace], is_factor: bool, options: PlotOptions) -> None:
    ci_style = options.ci_style if options.confint else "none"
    for i, (x, values, label, style) in enumerate(traces):
        is_discrete = is_factor or len(x) == 1
        if is_factor:
            x = x + (i - (len(traces) - 1) / 2) * min(0.12, 0.6 / len(traces))
        curve_x, curve_values = (
            (x, values) if is_discrete else _interpolate_curves(x, values, options)
        )
        if is_factor and len(traces) <= MAX_SOLID_LINES:
            connector: dict[str, Any] = {"linewidth": style.linewidth / 2, "alpha": 0.45}
            ax.plot(x, values[0], color=style.color, linestyle=style.linestyle, **connector)
        if is_discrete:
            ax.plot(x, values[0], style.marker, color=style.color, label=label)
        else:
            ax.plot(curve_x, curve_values[0], label=label, **style._replace(marker="")._asdict())
            if len(curve_x) > len(x):
                ax.plot(x, values[0], ".", color=style.color)
        limits = curve_values[1:]
        if ci_style == "bars" or (ci_style == "auto" and is_discrete):
            ax.vlines(x, *values[1:], color=style.color, linewidth=0.8 * style.linewidth)
        elif ci_style == "lines":
            ax.plot(curve_x, limits.T, color=style.color, linestyle=":", linewidth=1)
        elif ci_style != "none":
            alpha = options.conf_alpha
            ax.fill_between(curve_x, *limits, color=style.color, alpha=alpha, linewidth=0)


def draw_stacked(ax: Axes, traces: Sequence[Trace], is_factor: bool, options: PlotOptions) -> None:
    """The first outcome is at the bottom."""
    x, probabilities = traces[0].x, np.array([trace.values[0] for trace in traces])
    is_discrete = is_factor or len(x) == 1
    if not is_discrete:
        curve_x, curve_values = _interpolate_curves(x, probabilities, options)
        if len(traces) > 1:
            # Separate splines do not preserve the sum over the outcomes.
            total = np.interp(curve_x, x, probabilities.sum(axis=0))
            curve_values = curve_values * total / curve_values.sum(axis=0)
        x, probabilities = curve_x, curve_values
    for trace, height, upper_edge in zip(
        traces, probabilities, probabilities.cumsum(axis=0), strict=True
    ):
        fill: dict[str, Any] = {
            "facecolor": trace.line_style.color,
            "edgecolor": "white",
            "linewidth": 0.6,
        }
        if is_discrete:
            ax.bar(x, height, 0.7, upper_edge - height, label=trace.label, **fill)
        else:
            ax.fill_between(x, upper_edge - height, upper_edge, label=trace.label, **fill)


def draw_rug(ax: Axes, observed: Array, low: float, high: float, color: str) -> None:
    """Values that would share a pixel get one mark."""
    visible = observed[(low <= observed) & (observed <= high)]
    bins = np.round((visible - low) / (high - low or 1) * RUG_RESOLUTION)
    x = visible[np.unique(bins, return_index=True)[1]]
    transform = ax.get_xaxis_transform()
    ax.vlines(x, 0, 0.025, color=color, linewidth=0.7, alpha=0.6, transform=transform, gid="rug")


def _interpolate_curves(
    x: Array, probabilities: Array, options: PlotOptions
) -> tuple[Array, Array]:
    """Evaluate a spline on the logit scale, which keeps it within (0, 1), where one applies."""
    has_values = ~np.isnan(probabilities).all(axis=1)
    values = probabilities[has_values]
    is_interior = np.all((values > 0) & (values < 1))
    if not (options.use_splines and len(x) in SPLINE_POINT_COUNTS and is_interior):
        return x, probabilities
    steps: Array = np.arange(SPLINE_STEPS_PER_INTERVAL * (len(x) - 1) + 1)
    curve_x = np.interp(steps / SPLINE_STEPS_PER_INTERVAL, np.arange(len(x)), x)
    curve_values = np.full((len(probabilities), len(curve_x)), np.nan)
    curve_values[has_values] = expit(CubicSpline(x, logit(values), axis=1)(curve_x))
    return curve_x, curve_values
