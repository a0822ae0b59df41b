"""car's plots of leverage, Studentized residuals and Cook's distances."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Unpack

import numpy as np
import pandas as pd

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.working_residuals import extract_case_values
from catreg.diagnostics.influence import cooks_distance
from catreg.diagnostics.outliers import compute_outlier_statistics
from catreg.diagnostics.working_regression import WorkingRegression
from catreg.errors import CatregError, match_argument
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Table
from catreg.plots.canvas import PlotOutput
from catreg.plots.keywords import Color, ScatterKeywords
from catreg.plots.options import OptionalAxes, parse_options
from catreg.plots.palette import FOREGROUND_COLOR, GRID_COLOR, REFERENCE_LINE, build_line_styles
from catreg.plots.scatter import (
    IdArgument,
    configure_axes,
    create_panels,
    draw_points,
    find_largest,
    label_points,
    parse_id,
)

INDEX_LABELS = {
    "cook": "Cook's distance",
    "studentized": "Studentized residuals",
    "bonf": "Bonferroni p-value",
    "hat": "hat-values",
}


@dataclass(frozen=True, eq=False, repr=False)
class LabeledCases(Table):
    """The cases that a plot labels, with the plot in ``figure``."""

    figure: PlotOutput = field(kw_only=True)


def influencePlot(
    model: FittedModel,
    scale: float = 10,
    *,
    id: IdArgument = True,
    fill: bool = True,
    fill_col: Color | int | None = None,
    fill_alpha: float = 0.5,
    ax: OptionalAxes = None,
    **keywords: Unpack[ScatterKeywords],
) -> LabeledCases:
    """Plot Studentized residuals against leverages, like R's ``car::influencePlot``.

    The area of a circle is proportional to Cook's distance. The vertical lines are at twice and
    three times the mean leverage.

    Parameters
    ----------
    model
        A generalized linear model.
    scale
        The size of the largest circle.
    id
        Whether to label the two cases with the largest value of each measure, or a dict with their
        number ``n`` and the ``labels`` of all cases.
    fill, fill_col, fill_alpha
        Whether to fill the circles, their color, and the opacity of the largest.
    ax
        The matplotlib axes. By default, a new figure is created.
    **keywords
        Appearance options, such as ``main``, ``xlab`` and ``ylim``.

    Returns
    -------
    LabeledCases
        The columns ``StudRes``, ``Hat`` and ``CookD`` of the labeled cases; ``figure`` is the plot.

    Examples
    --------
    >>> influencePlot(glm("survived ~ age + sex", binomial, data("Donner"))).shape
    (5, 3)
    """
    regression = WorkingRegression.from_fit(model, "influencePlot()")
    options = parse_options(keywords, ScatterKeywords, ["scale", "id", "fill"], ax=ax)
    require_flag("fill", fill)
    if not (isinstance(scale, Real) and 0 < scale <= 100):
        raise CatregError(f"scale={scale!r} must be a number above 0 and at most 100.")
    if not (isinstance(fill_alpha, Real) and 0 <= fill_alpha <= 1):
        raise CatregError(f"fill_alpha={fill_alpha!r} must be between 0 and 1.")
    label_count, labels = parse_id(model, id, "noteworthy")
    measures = _compute_measures(regression)
    residuals, leverage, distances = measures["studentized"], measures["hat"], measures["cook"]
    sizes = np.nan_to_num(distances) / (np.nan_to_num(distances).max() or 1)
    color_options = options if fill_col is None else replace(options, col=fill_col)
    color = build_line_styles([""], False, color_options)[0].color
    canvas, (panel,) = create_panels(1, options)
    areas = sizes * (4 * scale) ** 2
    if fill:
        panel.scatter(leverage, residuals, areas, color=color, alpha=fill_alpha * sizes, lw=0)
    panel.scatter(leverage, residuals, areas, fc="none", ec=FOREGROUND_COLOR, lw=0.6, gid="points")
    panel.margins(0.1)
    for x in np.array([2, 3]) * np.nanmean(leverage):
        if x <= np.nanmax(leverage):
            panel.axvline(x, **REFERENCE_LINE)
    for y in -2, 0, 2:
        panel.axhline(y, **REFERENCE_LINE)
    configure_axes(panel, options, "Hat-Values", "Studentized Residuals")
    indices = find_largest(label_count, np.abs(residuals), leverage, distances)
    label_points(panel, leverage, residuals, labels, indices)
    table = pd.DataFrame({"StudRes": residuals, "Hat": leverage, "CookD": distances}, labels)
    return LabeledCases(table.iloc[indices], formatter=format_frame, figure=canvas.finalize())


def influenceIndexPlot(
    model: FittedModel,
    vars: str | Sequence[str] = ("Cook", "Studentized", "Bonf", "hat"),
    id: IdArgument = True,
    *,
    ax: OptionalAxes = None,
    **keywords: Unpack[ScatterKeywords],
) -> PlotOutput:
    """Plot influence measures against the case number, like R's ``car::influenceIndexPlot``.

    Parameters
    ----------
    model
        A generalized linear model.
    vars
        The measures, among "Cook", "Studentized", "Bonf" and "hat"; a prefix in any case suffices.
    id
        Whether to label the two most extreme cases of each panel, or a dict with their number
        ``n`` and the ``labels`` of all cases.
    ax
        The matplotlib axes for a single measure. By default, a new figure is created.
    **keywords
        Appearance options, such as ``main``, ``grid`` and ``col``.

    Returns
    -------
    Figure or Axes
        The new figure, or ``ax``.

    Examples
    --------
    >>> fit = glm("survived ~ age + sex", binomial, data("Donner"))
    >>> len(influenceIndexPlot(fit, vars=["Cook", "hat"]).axes)
    2
    """
    regression = WorkingRegression.from_fit(model, "influenceIndexPlot()")
    options = parse_options(keywords, ScatterKeywords, ["vars", "id"], ax=ax)
    names = [_match_measure(name) for name in np.atleast_1d(vars).tolist()]
    if not names:
        raise CatregError('vars is empty. Pass at least one measure, such as "Cook".')
    label_count, labels = parse_id(model, id, "y")
    measures, x = _compute_measures(regression), np.arange(1.0, len(labels) + 1)
    canvas, axes = create_panels(len(names), options, "Diagnostic Plots", is_stacked=True)
    for panel, name in zip(axes, names, strict=True):
        y = measures[name]
        if name != "bonf":
            panel.vlines(x, 0, y, color=GRID_COLOR, linewidth=1, zorder=1)
        draw_points(panel, x, y, options)
        configure_axes(panel, options, "Index" if panel is axes[-1] else "", INDEX_LABELS[name])
        extremity = np.where(y < 1, -y, np.nan) if name == "bonf" else np.abs(y)
        label_points(panel, x, y, labels, find_largest(label_count, extremity))
    return canvas.finalize()


def _match_measure(name: object) -> str:
    prefix = str(name).lower()
    matches = [key for key in INDEX_LABELS if prefix and key.startswith(prefix)]
    return matches[0] if matches else match_argument("vars", prefix, list(INDEX_LABELS))


def _compute_measures(regression: WorkingRegression) -> dict[str, Array]:
    """Return the measures by the keys of `INDEX_LABELS`, with NaN for cases of weight zero."""
    residuals, _, adjusted = compute_outlier_statistics(regression)
    distances = extract_case_values(regression.fit, cooks_distance(regression.fit))
    measures = distances, residuals, np.minimum(adjusted, 1), regression.leverage
    return {
        name: np.where(regression.is_included, values, np.nan)
        for name, values in zip(INDEX_LABELS, measures, strict=True)
    }
