"""Predictions, comparisons and slopes, as in R's marginaleffects package."""

from typing import Unpack

from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import match_argument
from catreg.prediction.engine.estimate_table import EstimateTable
from catreg.prediction.marginaleffects.arguments import (
    ByArgument,
    MarginalOptions,
    NewdataArgument,
    VariablesArgument,
)
from catreg.prediction.marginaleffects.comparisons import COMPARISONS, SLOPES, Comparison, Slope
from catreg.prediction.marginaleffects.table_builder import MarginalTableBuilder


def predictions(
    model: FittedModel,
    newdata: NewdataArgument = None,
    variables: VariablesArgument = None,
    *,
    by: ByArgument = False,
    **options: Unpack[MarginalOptions],
) -> EstimateTable:
    """Compute each case's probability of each outcome, like R's ``marginaleffects::predictions``.

    Parameters
    ----------
    model
        Any fitted model.
    newdata
        A table, a ``datagrid``, "mean", "median" or "balanced"; by default, the training data.
    variables
        Names, or a dict of values. All cases are repeated at each combination of the values.
    by
        The columns within which to average, or True for one average.
    **options
        vcov
            A matrix, a function of the fit, a name such as "HC0", clusters as "~ id",
            "simulation", or False for no intervals.
        conf_level, level
            The confidence level (0.95); ``level`` takes precedence.
        type
            "response" or "probs"; for a binary model, also "link" or "invlink(link)".
        wts
            The weights of averages: a column name or numbers. False ignores the fit's weights.
        transform
            "exp", "ln", or a function that is applied to the estimates and their limits.
        hypothesis
            A null value, equations such as "b2 - b1 = 0", a formula such as "~ pairwise", or a
            weight for each row of the result.
        df
            The degrees of freedom of tests and intervals (infinite), or "residual".
        sims, seed
            The number of draws for simulated intervals, and their seed.
        derive
            Rules for columns that are computed from others, as in ``{"d": "abs(a - b)"}``.
        byfun, cross, equivalence
            Only R's defaults are supported.
        numderiv
            Accepted so that R calls run; it has no effect.

    Returns
    -------
    DataFrame
        With R's columns and printout. The limits of probabilities are within [0, 1].

    Examples
    --------
    >>> fit = polr("Improved ~ Age + Sex", data("Arthritis"))
    >>> predictions(fit, datagrid(Age=30))[["group", "estimate", "conf.low"]].round(3)
        group  estimate  conf.low
    0    None     0.678     0.461
    1    Some     0.141     0.049
    2  Marked     0.180     0.027
    """
    require_fit(model, "predictions")
    return MarginalTableBuilder(model, newdata, variables, by, **options).build_predictions()


def avg_predictions(
    model: FittedModel,
    newdata: NewdataArgument = None,
    variables: VariablesArgument = None,
    *,
    by: ByArgument = True,
    **options: Unpack[MarginalOptions],
) -> EstimateTable:
    """Compute average probabilities, like R's ``marginaleffects::avg_predictions``.

    Unlike R's, the averages use the fit's weights, unless ``wts=False``.

    Parameters
    ----------
    model, newdata, variables, by, **options
        As in ``predictions``.

    Returns
    -------
    DataFrame
        With a row for each outcome and group.

    Examples
    --------
    >>> fit = polr("Improved ~ Age + Sex", data("Arthritis"))
    >>> avg_predictions(fit, variables="Sex")["estimate"].round(2).tolist()
    [0.44, 0.66, 0.18, 0.14, 0.38, 0.2]
    """
    return predictions(require_fit(model, "avg_predictions"), newdata, variables, by=by, **options)


def comparisons(
    model: FittedModel,
    newdata: NewdataArgument = None,
    variables: VariablesArgument = None,
    comparison: str = "difference",
    *,
    by: ByArgument = False,
    eps: float | None = None,
    **options: Unpack[MarginalOptions],
) -> EstimateTable:
    """Compare each case's probabilities at two values of a variable, like R's ``comparisons``.

    Parameters
    ----------
    model, newdata, by, **options
        As in ``predictions``.
    variables
        Names, or a dict of changes. By default, numbers increase by 1 and levels are compared with
        the first. A number takes a step, two values, "sd", "2sd", "iqr" or "minmax"; a factor
        takes two levels, "sequential" or "pairwise". An alternative-specific variable changes for
        one alternative at a time, named as in "price:bus".
    comparison
        "difference", "ratio", "lnratio", "lnor", "lift", or a ``slope`` of ``slopes``.
    eps
        As in ``slopes``, if ``comparison`` is a slope.

    Returns
    -------
    DataFrame
        With a row for each outcome, contrast and case.

    Examples
    --------
    >>> fit = polr("Improved ~ Age + Sex", data("Arthritis"))
    >>> comparisons(fit, "mean", {"Age": 10})["estimate"].round(3).tolist()
    [-0.099, -0.001, 0.101]
    """
    require_fit(model, "comparisons")
    if isinstance(comparison, str) and "avg" in comparison:  # R's "ratioavg" and the like
        comparison, by = comparison.split("avg")[0], True if by is False else by
    methods: dict[str, Comparison | Slope] = {**COMPARISONS, **SLOPES}
    method = methods[match_argument("comparison", comparison, methods)]
    builder = MarginalTableBuilder(model, newdata, variables, by, **options)
    return builder.build_contrasts(method, eps)


def avg_comparisons(
    model: FittedModel,
    newdata: NewdataArgument = None,
    variables: VariablesArgument = None,
    comparison: str = "difference",
    *,
    by: ByArgument = True,
    eps: float | None = None,
    **options: Unpack[MarginalOptions],
) -> EstimateTable:
    """Compute average changes in probability, like R's ``marginaleffects::avg_comparisons``.

    An average ratio is a ratio of averages. Averages use the fit's weights, unless ``wts=False``.

    Parameters
    ----------
    model, newdata, variables, comparison, by, eps, **options
        As in ``comparisons``.

    Returns
    -------
    DataFrame
        With a row for each outcome, contrast and group.

    Examples
    --------
    >>> fit = polr("Improved ~ Age + Sex", data("Arthritis"))
    >>> avg_comparisons(fit, variables="Sex")["estimate"].round(3).tolist()
    [0.211, -0.034, -0.177]
    """
    require_fit(model, "avg_comparisons")
    return comparisons(model, newdata, variables, comparison, by=by, eps=eps, **options)


def slopes(
    model: FittedModel,
    newdata: NewdataArgument = None,
    variables: VariablesArgument = None,
    *,
    by: ByArgument = False,
    slope: str = "dydx",
    eps: float | None = None,
    **options: Unpack[MarginalOptions],
) -> EstimateTable:
    """Differentiate each case's probabilities, like R's ``marginaleffects::slopes``.

    Factors, 0/1 variables and numbers that enter only through step functions get differences.

    Parameters
    ----------
    model, newdata, by, **options
        As in ``predictions``.
    variables
        The names of the predictors; by default, all. A dict is read as in ``comparisons``.
    slope
        "dydx", or an elasticity: "eyex", "eydx" or "dyex".
    eps
        The step of a central difference that replaces the derivative.

    Returns
    -------
    DataFrame
        With a row for each outcome, variable and case.

    Examples
    --------
    >>> fit = polr("Improved ~ Age + Sex", data("Arthritis"))
    >>> slopes(fit, datagrid(Age=40), "Age")["estimate"].round(4).tolist()
    [-0.0102, 0.0023, 0.0078]
    """
    builder = MarginalTableBuilder(require_fit(model, "slopes"), newdata, variables, by, **options)
    return builder.build_contrasts(SLOPES[match_argument("slope", slope, SLOPES)], eps)


def avg_slopes(
    model: FittedModel,
    newdata: NewdataArgument = None,
    variables: VariablesArgument = None,
    *,
    by: ByArgument = True,
    slope: str = "dydx",
    eps: float | None = None,
    **options: Unpack[MarginalOptions],
) -> EstimateTable:
    """Compute average marginal effects, like R's ``marginaleffects::avg_slopes``.

    Unlike R's, the averages use the fit's weights, unless ``wts=False``.

    Parameters
    ----------
    model, newdata, variables, by, slope, eps, **options
        As in ``slopes``.

    Returns
    -------
    DataFrame
        With a row for each outcome, variable and group.

    Examples
    --------
    >>> fit = polr("Improved ~ Age + Sex", data("Arthritis"))
    >>> avg_slopes(fit, variables="Age")[["group", "estimate", "std.error"]].round(4)
        group  estimate  std.error
    0    None   -0.0094     0.0036
    1    Some    0.0010     0.0007
    2  Marked    0.0084     0.0034
    """
    require_fit(model, "avg_slopes")
    return slopes(model, newdata, variables, by=by, slope=slope, eps=eps, **options)
