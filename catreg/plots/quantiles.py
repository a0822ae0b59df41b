"""Normal and half-normal quantile plots."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, Unpack, overload

import numpy as np
import pandas as pd
import scipy
lazy from matplotlib import pyplot

from catreg.arguments import require_count, require_flag
from catreg.arrays import Array
from catreg.errors import CatregError
from catreg.plots.canvas import PlotOutput
from catreg.plots.keywords import Numbers, ScatterKeywords
from catreg.plots.options import OptionalAxes, parse_options
from catreg.plots.palette import REFERENCE_COLOR, build_line_styles
from catreg.plots.scatter import (
    configure_axes,
    create_panels,
    draw_points,
    find_largest,
    label_points,
)

type Sample = Numbers | pd.Series

QUANTILE_METHODS = (
    *("inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf"),
    *("hazen", "weibull", "linear", "median_unbiased", "normal_unbiased"),
)
"""numpy's names for R's quantile types 1 to 9."""


@overload
def qqnorm(
    y: Sample,
    *,
    plot_it: Literal[True] = True,
    datax: bool = False,
    ax: OptionalAxes = None,
    **keywords: Unpack[ScatterKeywords],
) -> PlotOutput: ...
@overload
def qqnorm(y: Sample, *, plot_it: Literal[False], datax: bool = False) -> pd.DataFrame: ...
def qqnorm(
    y: Sample,
    *,
    plot_it: bool = True,
    datax: bool = False,
    ax: OptionalAxes = None,
    **keywords: Unpack[ScatterKeywords],
) -> PlotOutput | pd.DataFrame:
    """Plot a sample against the quantiles of the normal distribution, like R's ``qqnorm``.

    Parameters
    ----------
    y
        The numbers, such as residuals. Missing values are omitted.
    plot_it
        False returns the coordinates instead of a plot.
    datax
        Whether the sample is on the x axis. As in R, ``ylab`` and ``ylim`` refer to the sample.
    ax
        The matplotlib axes. By default, a new figure is created.
    **keywords
        Appearance options, such as ``main``, ``ylab`` and ``pch``.

    Returns
    -------
    Figure, Axes or DataFrame
        The new figure or ``ax``; with ``plot_it=False``, the columns ``x`` and ``y``.

    Examples
    --------
    >>> qqnorm([3.0, 1.0, 2.0], plot_it=False)["x"].round(3).tolist()
    [0.869, -0.869, 0.0]
    """
    require_flag("plot_it", plot_it)
    require_flag("datax", datax)
    options = parse_options(keywords, ScatterKeywords, ["plot_it", "datax"], ax=ax)
    sample = _parse_sample("y", y)
    quantiles = scipy.stats.norm.ppf(compute_plotting_positions(sample))
    coordinates = (sample, quantiles) if datax else (quantiles, sample)
    if not plot_it:
        index = y.index if isinstance(y, pd.Series) else None
        return pd.DataFrame(np.column_stack(coordinates), index, ["x", "y"])
    labels = ["Theoretical Quantiles", "Sample Quantiles"]
    if datax:
        labels.reverse()
        options = replace(
            options, xlab=options.ylab, ylab=options.xlab, xlim=options.ylim, ylim=options.xlim
        )
    canvas, (panel,) = create_panels(1, options, "Normal Q-Q Plot")
    draw_points(panel, coordinates[0], coordinates[1], options)
    configure_axes(panel, options, *labels)
    return canvas.finalize()


def qqline(
    y: Sample,
    datax: bool = False,
    distribution: Callable[[Array], Numbers] | None = None,
    probs: Numbers = (0.25, 0.75),
    qtype: int = 7,
    *,
    ax: OptionalAxes = None,
    **keywords: Unpack[ScatterKeywords],
) -> PlotOutput:
    """Add the line through two quantiles to a quantile plot, like R's ``qqline``.

    Parameters
    ----------
    y
        The sample that ``qqnorm`` plotted.
    datax
        Whether the sample is on the x axis.
    distribution
        The quantile function of the reference distribution; by default, the normal.
    probs
        The two probabilities whose quantiles define the line.
    qtype
        R's type of sample quantile, from 1 to 9.
    ax
        The matplotlib axes; by default, pyplot's current axes.
    **keywords
        The line's ``col``, ``lty`` and ``lwd``.

    Returns
    -------
    Figure or Axes
        The current figure, or ``ax``.

    Examples
    --------
    >>> figure = qqnorm([3.0, 1.0, 2.0, 7.0])
    >>> qqline([3.0, 1.0, 2.0, 7.0]) is figure
    True
    """
    require_flag("datax", datax)
    options = parse_options(keywords, ScatterKeywords, ["datax", "probs", "qtype"], ax=ax)
    sample, probabilities = _parse_sample("y", y), _parse_sample("probs", probs)
    if len(set(probabilities)) != 2 or len(probs) != 2 or not all(0 < p < 1 for p in probabilities):
        raise CatregError(f"probs={probs!r} must be two distinct numbers between 0 and 1.")
    method = QUANTILE_METHODS[require_count("qtype", qtype, 1, 9) - 1]
    if ax is None and not (pyplot.get_fignums() and pyplot.gcf().axes):
        raise CatregError("qqline() adds to an existing plot. Call qqnorm() first, or pass ax.")
    observed = np.nanquantile(sample, probabilities, method=method)  # type: ignore[call-overload]
    theoretical = np.asarray((distribution or scipy.stats.norm.ppf)(probabilities), float)
    first, second = np.column_stack([theoretical, observed])[:, :: -1 if datax else 1].tolist()
    color = REFERENCE_COLOR if options.col is None else options.col
    style = build_line_styles([""], False, replace(options, col=color, lwd=options.lwd or 1.2))[0]
    (ax or pyplot.gca()).axline(tuple(first), tuple(second), **style._replace(marker="")._asdict())
    return ax or pyplot.gcf()


def halfnorm(
    x: Sample,
    nlab: int = 2,
    labs: Sequence[object] | pd.Series | pd.Index | None = None,
    *,
    ax: OptionalAxes = None,
    **keywords: Unpack[ScatterKeywords],
) -> PlotOutput:
    """Plot absolute values against half-normal quantiles, like R's ``faraway::halfnorm``.

    Parameters
    ----------
    x
        The numbers, such as leverages or residuals. Missing values are omitted.
    nlab
        The number of largest values to label.
    labs
        A label for each value; by default, the index of a Series, or the numbers from 1.
    ax
        The matplotlib axes. By default, a new figure is created.
    **keywords
        Appearance options, such as ``main`` and ``ylab``.

    Returns
    -------
    Figure or Axes
        The new figure, or ``ax``.

    Examples
    --------
    >>> [text.get_text() for text in halfnorm([0.1, -4.0, 0.3], nlab=1).axes[0].texts]
    ['2']
    """
    options = parse_options(keywords, ScatterKeywords, ["nlab", "labs"], ax=ax)
    values = np.abs(_parse_sample("x", x))
    indices = find_largest(require_count("nlab", nlab, 0), values)
    if labs is None:
        labs = x.index if isinstance(x, pd.Series) else range(1, len(values) + 1)
    if isinstance(labs, str) or not np.iterable(labs) or len(labs) != len(values):
        raise CatregError(f"labs must have one element for each of the {len(values)} values of x.")
    count = np.count_nonzero(~np.isnan(values))
    quantiles = scipy.stats.norm.ppf((count + _compute_ranks(values)) / (2 * count + 1))
    canvas, (panel,) = create_panels(1, options)
    draw_points(panel, quantiles, values, options)
    configure_axes(panel, options, "Half-normal quantiles", "Sorted Data")
    label_points(panel, quantiles, values, pd.Index(list(labs)), indices)
    return canvas.finalize()


def compute_plotting_positions(values: Array) -> Array:
    """Return R's `ppoints` in the order of `values`, with NaN where they are missing."""
    count = np.count_nonzero(~np.isnan(values))
    offset = 3 / 8 if count <= 10 else 1 / 2
    return np.asarray((_compute_ranks(values) - offset) / (count + 1 - 2 * offset))


def _compute_ranks(values: Array) -> Array:
    return pd.Series(values).rank(method="first").to_numpy(float)


def _parse_sample(argument: str, values: Sample) -> Array:
    try:
        sample = pd.Series(values).to_numpy(float, na_value=np.nan)
    except TypeError, ValueError:
        raise CatregError(
            f"{argument} must be one vector of numbers, such as residuals(fit), but this "
            f"{type(values).__name__} is not."
        ) from None
    if not np.isfinite(sample).any():
        raise CatregError(f"{argument} has no finite values.")
    return sample
