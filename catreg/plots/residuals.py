"""The six diagnostic plots of R's `plot.lm`, which `plot(fit, which=)` draws."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
import scipy
lazy from matplotlib.axes import Axes

from catreg.arguments import require_count, require_flag
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.working_residuals import extract_case_values
from catreg.diagnostics.influence import cooks_distance, rstandard
from catreg.diagnostics.outliers import is_least_squares_fit, resolve_case_labels
from catreg.diagnostics.working_regression import WorkingRegression
from catreg.errors import CatregError
from catreg.plots.canvas import PlotOutput
from catreg.plots.keywords import Numbers, ScatterKeywords
from catreg.plots.options import OptionalAxes, parse_options
from catreg.plots.palette import REFERENCE_COLOR, REFERENCE_LINE
from catreg.plots.quantiles import compute_plotting_positions
from catreg.plots.scatter import (
    configure_axes,
    create_panels,
    draw_points,
    draw_smooth,
    find_largest,
    label_points,
)
from catreg.plots.text import PLAIN_TEXT

CAPTIONS = (
    *("Residuals vs Fitted", "Q-Q Residuals", "Scale-Location", "Cook's distance"),
    *("Residuals vs Leverage", "Cook's dist vs Leverage / (1 - Leverage)"),
)
PARAMETERS = ("which", "caption", "id_n", "labels_id", "qqline", "cook_levels", "add_smooth")


def plot_residuals(
    fit: FittedModel,
    which: int | Sequence[int],
    *,
    caption: str | Sequence[str] = CAPTIONS,
    id_n: int = 3,
    labels_id: Sequence[object] | pd.Series | None = None,
    qqline: bool = True,
    cook_levels: Numbers = (0.5, 1.0),
    add_smooth: bool = True,
    ax: OptionalAxes = None,
    **keywords: Unpack[ScatterKeywords],
) -> PlotOutput:
    regression = WorkingRegression.from_fit(fit, "plot(which=)")
    options = parse_options(keywords, ScatterKeywords, PARAMETERS, ax=ax)
    numbers = np.ravel(which).tolist()
    if not numbers or not all(number in range(1, 7) for number in numbers):
        raise CatregError(f"which={which!r} must contain integers from 1 to 6.")
    require_flag("qqline", qqline)
    require_flag("add_smooth", add_smooth)
    levels = np.ravel(cook_levels)
    if levels.dtype.kind not in "iuf" or not (levels > 0).all():
        raise CatregError(f"cook_levels={cook_levels!r} must contain positive numbers.")
    label_count = require_count("id_n", id_n, 0)
    labels = resolve_case_labels(fit, labels_id, "labels_id")
    captions = [caption] * 6 if isinstance(caption, str) else [*caption, *[""] * 6]
    numbers = sorted(set(map(int, numbers)))
    canvas, axes = create_panels(len(numbers), options)
    for panel, number in zip(axes, numbers, strict=True):
        x, y, extremity, x_label, y_label = _compute_coordinates(regression, number)
        draw_points(panel, x, y, options)
        if add_smooth and number not in (2, 4):
            draw_smooth(panel, x, y)
        if number in (1, 5):
            panel.axhline(0, **REFERENCE_LINE)
        if number == 2 and qqline and np.isfinite(y).sum() > 1:
            first, second = np.nanquantile([x, y], [0.25, 0.75], axis=1).tolist()
            panel.axline(tuple(first), tuple(second), **REFERENCE_LINE)
        if number == 4:
            panel.vlines(x, 0, y, color=REFERENCE_COLOR, linewidth=0.6, zorder=1)
        if number == 5:
            _draw_cook_contours(panel, levels, int(regression.is_estimated.sum()))
        configure_axes(panel, options, x_label, y_label)
        label_points(panel, x, y, labels, find_largest(label_count, extremity))
        panel.set_title(captions[number - 1], size="medium", **PLAIN_TEXT)
    return canvas.finalize()


@np.errstate(all="ignore")
def _compute_coordinates(
    regression: WorkingRegression, number: int
) -> tuple[Array, Array, Array, str, str]:
    """Return x, y, the criterion for labeling a case, and the labels of the axes."""
    fit, eta, leverage = regression.fit, regression.linear_predictor, regression.leverage
    is_linear = is_least_squares_fit(fit)
    fitted_label = "Fitted values" if is_linear else "Predicted values"
    residual_label = "Standardized residuals" if is_linear else "Std. Pearson resid."

    def mask_excluded(values: Array) -> Array:
        return np.where(regression.is_included, values, np.nan)

    if number == 1:
        y = mask_excluded(regression.compute_residuals("response" if is_linear else "pearson"))
        return eta, y, np.abs(y), fitted_label, "Residuals" if is_linear else "Pearson Residuals"
    residual_type = "deviance" if number == 2 else "pearson"
    residuals = mask_excluded(extract_case_values(fit, rstandard(fit, residual_type)))
    magnitudes = np.abs(residuals)
    if number == 2 and is_linear:
        x = scipy.stats.norm.ppf(compute_plotting_positions(residuals))
        return x, residuals, magnitudes, "Theoretical Quantiles", residual_label
    if number == 2:
        x = scipy.stats.halfnorm.ppf(compute_plotting_positions(magnitudes))
        return x, magnitudes, magnitudes, "Theoretical Quantiles", "|Std. Deviance resid.|"
    if number == 3:
        return eta, np.sqrt(magnitudes), magnitudes, fitted_label, f"sqrt(|{residual_label}|)"
    distances = mask_excluded(extract_case_values(fit, cooks_distance(fit)))
    if number == 4:
        return np.arange(1.0, len(eta) + 1), distances, distances, "Obs. number", "Cook's distance"
    if number == 5:
        return leverage, residuals, distances, "Leverage", residual_label
    odds = leverage / (1 - leverage)
    return odds, distances, distances, "Leverage / (1 - Leverage)", "Cook's distance"


def _draw_cook_contours(ax: Axes, levels: Array, rank: int) -> None:
    """Draw the curves of constant Cook's distance, without extending the limits of the axes."""
    max_leverage, (bottom, top) = ax.get_xlim()[1], ax.get_ylim()
    ax.set(xlim=(0, max_leverage), ylim=(bottom, top))
    leverage = np.linspace(0.01, 1, 100) * min(max_leverage, 1)
    for level in levels:
        residuals = np.sqrt(level * rank * (1 - leverage) / leverage)
        for y in residuals, -residuals:
            ax.plot(leverage, y, color=REFERENCE_COLOR, linewidth=1, linestyle=":")
            if bottom < y[-1] < top:
                ax.text(leverage[-1], y[-1], f"{level:g}", size="x-small", color=REFERENCE_COLOR)
