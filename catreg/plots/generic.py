"""The generic `plot`, which dispatches on the type of its first argument."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Unpack, overload, runtime_checkable

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from catreg.core.model import FittedModel
from catreg.diagnostics.parallel_slopes import Brant
from catreg.diagnostics.roc_curve import RocCurve
from catreg.errors import CatregError
from catreg.inference.covariance import VcovArgument
from catreg.plots.canvas import PlotOutput
from catreg.plots.facets import PredictionResult
from catreg.plots.fits import PredictorsArgument, plot_fit
from catreg.plots.keywords import (
    BandKeywords,
    CurveKeywords,
    FigureKeywords,
    ForestKeywords,
    Numbers,
    ScatterKeywords,
)
from catreg.plots.parallel_slopes import plot_brant
from catreg.plots.residuals import plot_residuals
from catreg.plots.results import plot_effect_list, plot_frame, plot_result
from catreg.plots.roc import plot_roc
from catreg.plots.tree import SupportsSplits, plot_tree
from catreg.prediction.effect_displays.results import Eff, EffList
from catreg.prediction.engine.case_frames import DeriveArgument
from catreg.prediction.engine.curves import Curves
from catreg.prediction.engine.estimate_table import EstimateTable
from catreg.prediction.engine.intervals import SeedArgument


@runtime_checkable
class SupportsPlot(Protocol):
    """A result that draws itself: `plot(x, ...)` returns `x.plot(...)`."""

    def plot(self, *args: Any, **keywords: Any) -> PlotOutput: ...


# `Output` is the type of `ax`, and defaults to Figure without it; this halves the overloads.
@overload
def plot[Output: PlotOutput = Figure](
    x: FittedModel,
    x_var: PredictorsArgument | None = None,
    others: Mapping[str, Any] | None = None,
    *,
    by: PredictorsArgument = (),
    n_x_values: int = 100,
    typical: str = "reference",
    conf_level: float | None = 0.95,
    digits_main: int = 4,
    vcov: VcovArgument = None,
    sims: int | None = None,
    seed: SeedArgument = None,
    derive: DeriveArgument = None,
    ax: Output | None = None,
    **keywords: Unpack[CurveKeywords],
) -> Output: ...
@overload
def plot[Output: PlotOutput = Figure](
    x: FittedModel,
    which: int | Sequence[int],
    *,
    caption: str | Sequence[str] = ...,
    id_n: int = 3,
    labels_id: Sequence[object] | pd.Series | None = None,
    qqline: bool = True,
    cook_levels: Numbers = (0.5, 1.0),
    add_smooth: bool = True,
    ax: Output | None = None,
    **keywords: Unpack[ScatterKeywords],
) -> Output: ...
@overload
def plot[Output: PlotOutput = Figure](
    x: PredictionResult,
    x_var: str | None = None,
    *,
    ax: Output | None = None,
    **keywords: Unpack[CurveKeywords],
) -> Output: ...
@overload
def plot[Output: PlotOutput = Figure](
    x: EffList,
    selection: int | str | None = None,
    rows: int | None = None,
    cols: int | None = None,
    *,
    x_var: str | None = None,
    ax: Output | None = None,
    **keywords: Unpack[CurveKeywords],
) -> Output: ...
@overload
def plot[Output: PlotOutput = Figure](
    x: Brant, level: float = 0.95, *, ax: Output | None = None, **keywords: Unpack[BandKeywords]
) -> Output: ...
@overload
def plot[Output: PlotOutput = Figure](
    x: pd.DataFrame,
    columns: Sequence[str] | None = None,
    *,
    color: str | None = None,
    cardinality_threshold: int = 15,
    ax: Output | None = None,
    **keywords: Unpack[ForestKeywords],
) -> Output: ...
@overload
def plot[Output: PlotOutput = Figure](
    x: SupportsSplits, *, ax: Output | None = None, **keywords: Unpack[FigureKeywords]
) -> Output: ...
@overload
def plot[Output: PlotOutput = Figure](
    x: RocCurve, *, ax: Output | None = None, **keywords: Any
) -> Output: ...
@overload
def plot(x: SupportsPlot, *args: Any, **keywords: Any) -> PlotOutput: ...
def plot(x: object, *args: Any, **keywords: Any) -> PlotOutput:
    """Plot a fit or a result, like R's ``plot``.

    For a fit of any model, draw each outcome's probability and its confidence band against a
    predictor, as ``nestedLogit`` does. Labels are plain text, never mathtext.

    Parameters
    ----------
    x
        A fit; a result of ``Effect``, ``predictorEffects``, ``allEffects``, ``ggpredict``,
        ``predictions``, ``slopes``, ``comparisons``, ``brant`` or ``roc``; a set of dichotomies;
        a table with ``estimate``, ``conf.low`` and ``conf.high``; any other frame, for ``pairs``;
        or any other result that has a ``plot`` method.
    *args, **keywords
        The parameters below that apply to ``x``, and R's appearance options: ``main``, ``xlab``,
        ``ylim``, ``col``, ``lty``, ``legend``, ``rug``, ``multiline``, ``axes`` and others.
    x_var
        The variable on the x axis. For a fit, also a list of predictors or a dict of their
        values; the default is each predictor in turn.
    others
        For a fit, the values of other predictors by name. The title lists all the fixed values.
    by
        For a fit, the predictors that get panels.
    n_x_values, typical, digits_main
        For a fit, the number of points on a numeric axis, the rule for the values of the remaining
        predictors ("reference", "mean" or "central"), and the significant digits in the title.
    conf_level, vcov, sims, seed
        For a fit, the level of the bands (None omits them), their covariance, and the number and
        seed of the draws that replace the delta method.
    derive
        For a fit, the rules that recompute columns from others. A caption lists those applied.
    which
        For a generalized linear model, the numbers of R's diagnostic plots to draw instead: 1,
        residuals; 2, their quantiles; 3, scale and location; 4, Cook's distances; 5 and 6,
        residuals and Cook's distances against leverage.
    caption, id_n, labels_id, qqline, cook_levels, add_smooth
        With ``which``: the six titles, the number of labeled cases, the labels of all cases,
        whether plot 2 has a line, the contours of plot 5, and whether to draw smooths.
    selection, rows, cols
        For a list of effects, the name or one-based index of one effect, and the grid's shape.
    level
        For a result of ``brant``, the confidence level.
    style
        "lines" overlays the outcomes, "panels" separates them, and "stacked" stacks them.
    ax
        The matplotlib axes for a plot of one panel. By default, a new figure is created.

    Returns
    -------
    Figure or Axes
        The new figure, or ``ax``.

    Examples
    --------
    >>> fit = multinom("partic ~ hincome + children", data("Womenlf"))
    >>> plot(fit, "hincome", others={"children": "absent"}).axes[0].get_title()
    'children = absent'
    >>> len(plot(Effect(["hincome", "children"], fit), style="stacked").axes)
    2
    """
    match x:
        case FittedModel() if "which" in keywords:
            return plot_residuals(x, *args, **keywords)
        case FittedModel() if args and _is_plot_selection(args[0]):
            return plot_residuals(x, *args, **keywords)
        case FittedModel():
            return plot_fit(x, *args, **keywords)
        case Eff() | EstimateTable() | Curves():
            return plot_result(x, *args, **keywords)
        case EffList():
            return plot_effect_list(x, *args, **keywords)
        case RocCurve():
            return plot_roc(x, *args, **keywords)
        case Brant():
            return plot_brant(x, *args, **keywords)
        # The `plot` attribute of pandas objects is an accessor class, not a method.
        case SupportsPlot() if inspect.ismethod(x.plot):
            output: PlotOutput = x.plot(*args, **keywords)
            return output
        case pd.DataFrame():
            return plot_frame(x, *args, **keywords)
        case SupportsSplits():
            return plot_tree(x, *args, **keywords)
    raise CatregError(
        "plot() takes a fitted model, its effects, predictions or slopes, a result of brant(), "
        f"dichotomies or a data frame, not {type(x).__name__}."
    )


def _is_plot_selection(argument: object) -> bool:
    """Whether a positional argument is R's `which`, and not the names of predictors."""
    values = list(argument) if isinstance(argument, list | tuple | range) else [argument]
    return bool(values) and all(isinstance(value, int | np.integer) for value in values)
