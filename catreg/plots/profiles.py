"""The plot of profile likelihoods: a panel for each coefficient."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.interpolate import CubicSpline

from catreg.arrays import Array
from catreg.plots.canvas import Canvas, PlotOutput, compute_grid_shape
from catreg.plots.options import PlotOptions
from catreg.plots.palette import REFERENCE_LINE, build_line_styles
from catreg.plots.text import PLAIN_TEXT


class ProfileCurve(NamedTuple):
    values: Array
    roots: Array
    estimate: float
    standard_error: float


class ProfileAxis(NamedTuple):
    """The quantity on the vertical axis: the root statistic, or else the likelihood."""

    root_label: str | None
    is_log: bool
    max_loglik: float | None
    """None for the likelihood relative to its maximum."""

    @property
    def label(self) -> str:
        prefix = "Relative profile" if self.max_loglik is None else "Profile"
        return self.root_label or f"{prefix} {'log-' * self.is_log}likelihood"

    def transform_roots(self, roots: Array) -> Array:
        if self.root_label:
            return roots
        loglik: Array = (self.max_loglik or 0) - roots**2 / 2
        return loglik if self.is_log else np.exp(loglik)


def draw_profiles(
    curves: Mapping[str, ProfileCurve],
    axis: ProfileAxis,
    critical_values: Sequence[float],
    has_approximation: bool,
    point_count: int,
    options: PlotOptions,
) -> PlotOutput:
    row_count, column_count = shape = compute_grid_shape(len(curves), options)
    canvas = Canvas(options, shape, (max(3.2 * column_count, 4.5), 3.0 * row_count))
    style = build_line_styles(["profile"], False, options)[0]
    limits = axis.transform_roots(np.outer([-1, 1], critical_values).ravel())
    for i, (label, curve) in enumerate(curves.items()):
        ax = canvas.add_panel(*divmod(i, column_count))
        x = np.linspace(curve.values[0], curve.values[-1], point_count)
        roots = CubicSpline(curve.values, curve.roots)(x) if len(curve.values) > 1 else 0 * x
        y = axis.transform_roots(roots)
        ax.plot(x, y, color=style.color, linewidth=style.linewidth, linestyle=style.linestyle)
        if has_approximation:
            y = axis.transform_roots((x - curve.estimate) / curve.standard_error)
            ax.plot(x, y, color=style.color, linewidth=1, linestyle=":")
        for limit in np.unique(limits):
            ax.axhline(limit, **REFERENCE_LINE)
        ax.set(xlim=options.xlim or ax.get_xlim(), ylim=options.ylim or ax.get_ylim())
        canvas.draw_grid(ax, "both")
        ax.set_xlabel(label if options.xlab is None else options.xlab, **PLAIN_TEXT)
        if i % column_count == 0:
            ax.set_ylabel(axis.label if options.ylab is None else options.ylab, **PLAIN_TEXT)
    return canvas.finalize()
