"""DAMisc's plots of probabilities averaged over the training cases."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Unpack, overload

import numpy as np
lazy from matplotlib.figure import Figure

from catreg.arrays import Array, TableLike
from catreg.core.model import FittedModel
from catreg.inference.covariance import VcovArgument
from catreg.plots.canvas import PlotOutput
from catreg.plots.keywords import CurveKeywords
from catreg.plots.options import OptionalAxes, parse_options
from catreg.plots.results import draw_result
from catreg.prediction.damisc import simulate_average_effect
from catreg.prediction.engine.case_frames import DeriveArgument
from catreg.prediction.engine.estimate_table import EstimateTable
from catreg.prediction.engine.intervals import SeedArgument


class AverageEffectKeywords(CurveKeywords, total=False):
    level: float
    vcov: VcovArgument
    seed: SeedArgument
    derive: DeriveArgument
    x_var: str | None


@overload
def ordAveEffPlot[Output: PlotOutput = Figure](
    obj: FittedModel,
    varname: str,
    data: TableLike | None = None,
    R: int = 1500,
    nvals: int = 25,
    plot: Literal[True] = True,
    *,
    ax: Output | None = None,
    **keywords: Unpack[AverageEffectKeywords],
) -> Output: ...
@overload
def ordAveEffPlot(
    obj: FittedModel,
    varname: str,
    data: TableLike | None = None,
    R: int = 1500,
    nvals: int = 25,
    *,
    plot: Literal[False],
    ax: OptionalAxes = None,
    **keywords: Unpack[AverageEffectKeywords],
) -> EstimateTable: ...
@overload
def ordAveEffPlot(
    obj: FittedModel,
    varname: str,
    data: TableLike | None = None,
    R: int = 1500,
    nvals: int = 25,
    plot: bool = True,
    *,
    ax: OptionalAxes = None,
    **keywords: Unpack[AverageEffectKeywords],
) -> PlotOutput | EstimateTable: ...
def ordAveEffPlot(
    obj: FittedModel,
    varname: str,
    data: TableLike | None = None,
    R: int = 1500,
    nvals: int = 25,
    plot: bool = True,
    *,
    ax: PlotOutput | None = None,
    **keywords: Unpack[AverageEffectKeywords],
) -> PlotOutput | EstimateTable:
    """Plot average probabilities over one predictor, like R's ``DAMisc::ordAveEffPlot``.

    The line is the mean over the draws. It is an average of cases, not the curve of a typical case.

    Parameters
    ----------
    obj
        A fit of any model.
    varname
        The predictor to vary. The other predictors keep their observed values.
    data
        Ignored: the average is always over the training cases.
    R
        The number of draws of the coefficients. The band is between their quantiles.
    nvals
        The number of values of a numeric predictor.
    plot
        If False, return the table and draw nothing.
    ax
        The matplotlib axes for a plot of one panel. By default, a new figure is created.
    **keywords
        ``level`` (0.95 by default), ``vcov``, ``seed``, ``derive``, and the appearance options of
        ``plot``.

    Returns
    -------
    Figure, Axes or DataFrame
        The new figure, or ``ax``, or a table of ``mean``, ``lower``, ``upper``, ``y`` and ``s``.

    Examples
    --------
    >>> fit = polr("Improved ~ Treatment + Age", data("Arthritis"))
    >>> ordAveEffPlot(fit, "Age", nvals=5, plot=False, seed=1).shape
    (15, 5)
    """
    return _plot_average_effect(obj, varname, R, nvals, np.mean, plot, ax, keywords)


@overload
def mnlAveEffPlot[Output: PlotOutput = Figure](
    obj: FittedModel,
    varname: str,
    data: TableLike | None = None,
    R: int = 1500,
    nvals: int = 25,
    plot: Literal[True] = True,
    *,
    ax: Output | None = None,
    **keywords: Unpack[AverageEffectKeywords],
) -> Output: ...
@overload
def mnlAveEffPlot(
    obj: FittedModel,
    varname: str,
    data: TableLike | None = None,
    R: int = 1500,
    nvals: int = 25,
    *,
    plot: Literal[False],
    ax: OptionalAxes = None,
    **keywords: Unpack[AverageEffectKeywords],
) -> EstimateTable: ...
@overload
def mnlAveEffPlot(
    obj: FittedModel,
    varname: str,
    data: TableLike | None = None,
    R: int = 1500,
    nvals: int = 25,
    plot: bool = True,
    *,
    ax: OptionalAxes = None,
    **keywords: Unpack[AverageEffectKeywords],
) -> PlotOutput | EstimateTable: ...
def mnlAveEffPlot(
    obj: FittedModel,
    varname: str,
    data: TableLike | None = None,
    R: int = 1500,
    nvals: int = 25,
    plot: bool = True,
    *,
    ax: PlotOutput | None = None,
    **keywords: Unpack[AverageEffectKeywords],
) -> PlotOutput | EstimateTable:
    """Plot average probabilities over one predictor, like R's ``DAMisc::mnlAveEffPlot``.

    Unlike in ``ordAveEffPlot``, the line is the median over the draws. Its column is still named
    ``mean``, and need not sum to one over the outcomes.

    Parameters
    ----------
    obj
        A fit of any model.
    varname
        The predictor to vary. The other predictors keep their observed values.
    data
        Ignored: the average is always over the training cases.
    R
        The number of draws of the coefficients. The band is between their quantiles.
    nvals
        The number of values of a numeric predictor.
    plot
        If False, return the table and draw nothing.
    ax
        The matplotlib axes for a plot of one panel. By default, a new figure is created.
    **keywords
        ``level`` (0.95 by default), ``vcov``, ``seed``, ``derive``, and the appearance options of
        ``plot``.

    Returns
    -------
    Figure, Axes or DataFrame
        The new figure, or ``ax``, or a table of ``mean``, ``lower``, ``upper``, ``y`` and ``s``.

    Examples
    --------
    >>> fit = multinom("partic ~ hincome + children", data("Womenlf"))
    >>> len(mnlAveEffPlot(fit, "hincome", R=200, seed=1).axes)
    3
    """
    return _plot_average_effect(obj, varname, R, nvals, np.median, plot, ax, keywords)


def _plot_average_effect(
    fit: FittedModel,
    varname: str,
    draw_count: int,
    value_count: int,
    summarize_draws: Callable[..., Array],
    plot: bool,
    ax: PlotOutput | None,
    keywords: AverageEffectKeywords,
) -> PlotOutput | EstimateTable:
    level, vcov = keywords.pop("level", 0.95), keywords.pop("vcov", None)
    seed, derive = keywords.pop("seed", None), keywords.pop("derive", None)
    options = parse_options(keywords, AverageEffectKeywords, ["R", "nvals", "plot"], ax=ax)
    table = simulate_average_effect(
        fit,
        varname,
        draw_count,
        value_count,
        summarize_draws,
        level=level,
        vcov=vcov,
        seed=seed,
        derive=derive,
    )
    if not plot:
        return table
    if options.ylab is None and fit.spec.family.mean_sums_to_one:
        options = replace(options, ylab="Average probability")
    return draw_result(table, options, "panels")
