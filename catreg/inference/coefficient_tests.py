"""Tests of single coefficients: the table in every summary, `coeftest` and `coefci`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError
from catreg.formatting.reports import Table, format_labels
from catreg.formatting.statistics import format_coefficient_table
from catreg.inference.coefficients import (
    ParmArgument,
    build_interval_frame,
    compute_wald_limits,
    select_reported_indices,
)
from catreg.inference.covariance import VcovArgument, parse_vcov_arguments, resolve_standard_errors
from catreg.inference.distributions import compute_two_sided_p, resolve_denominator_df
from catreg.inference.penalized import (
    compute_ratio_p_values,
    format_penalized_note,
    uses_penalized_tests,
)
from catreg.inference.profile import compute_profile_limits


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PenalizedTests(Table):
    """Holds the fit, from which `tidy` computes the matching profile intervals."""

    fit: FittedModel


def compute_coefficient_tests(fit: FittedModel, column_count: int = 4) -> Array:
    """Return the first `column_count` of: estimates, standard errors, their ratios, p-values."""
    estimate = fit.estimate
    columns = [estimate.coefficients, estimate.standard_errors]
    with np.errstate(all="ignore"):
        columns.append(columns[0] / columns[1])
    if column_count == 4 and estimate.is_penalized:
        columns.append(compute_ratio_p_values(fit))
    elif column_count == 4:
        columns.append(compute_two_sided_p(columns[2], estimate.test_df))
    return np.column_stack(columns[:column_count])


def coeftest(
    x: FittedModel,
    vcov: VcovArgument = None,
    df: float | None = None,
    *,
    vcov_: VcovArgument = None,
    **vcov_options: object,
) -> Table:
    """Test each parameter against zero, including thresholds, like R's `lmtest::coeftest`.

    These are Wald tests. With `firth=True` and no `vcov`, the p-values are those of penalized
    likelihood-ratio tests.

    Parameters
    ----------
    x
        A fitted model.
    vcov, vcov_
        A name such as "HC0", a cluster formula, a matrix, or a function of the fit. `vcov_` is
        R's `vcov.`.
    df
        The degrees of freedom of t tests, or `np.inf` for z tests. As in R, the default gives
        t tests for `clm` and `mlogit`, and otherwise z tests.
    **vcov_options
        Keyword arguments for `vcov`, if it is a function.

    Returns
    -------
    Table
        A row for each parameter: its estimate, standard error, test statistic and p-value.

    Examples
    --------
    >>> fit = glm("partic != 'not.work' ~ hincome", binomial, data("Womenlf"))
    >>> coeftest(fit, vcov=vcovCL, cluster="~ region")["Std. Error"].round(4).tolist()
    [0.245, 0.0188]
    """
    fit, vcov = require_fit(x, "coeftest"), _bind_options("coeftest", vcov, vcov_, vcov_options)
    df, standard_errors = _resolve_df(fit, df), resolve_standard_errors(fit, vcov)
    with np.errstate(all="ignore"):
        statistics: Array = fit.estimates / standard_errors
    distribution = "z" if np.isinf(df) else "t"
    columns = {
        "Estimate": fit.estimates,
        "Std. Error": standard_errors,
        f"{distribution} value": statistics,
        f"Pr(>|{distribution}|)": compute_two_sided_p(statistics, df),
    }
    frame = pd.DataFrame(columns, fit.spec.labels).iloc[select_reported_indices(fit)]
    heading = [f"{distribution} test of coefficients:", ""]
    if not uses_penalized_tests(fit, vcov):
        return Table(frame, heading, _format_tests)
    frame[frame.columns[-1]] = compute_ratio_p_values(fit)
    return PenalizedTests(frame, heading, _format_tests, ["", *format_penalized_note()], fit=fit)


def coefci(
    x: FittedModel,
    parm: ParmArgument = None,
    level: float = 0.95,
    vcov: VcovArgument = None,
    df: float | None = None,
    *,
    vcov_: VcovArgument = None,
    **vcov_options: object,
) -> pd.DataFrame:
    """Return the confidence intervals that match `coeftest`, like R's `lmtest::coefci`.

    Parameters
    ----------
    x
        A fitted model.
    parm
        Labels, one-based indices or design columns; by default, the rows of `coeftest`.
    level
        The confidence level.
    vcov, vcov_, df, **vcov_options
        As in `coeftest`.

    Returns
    -------
    DataFrame
        The lower and upper limit of each parameter.

    Examples
    --------
    >>> coefci(polr("Improved ~ Age", data("Arthritis")), "Age", vcov=sandwich).round(3)
         2.5 %  97.5 %
    Age   0.01   0.074
    """
    fit, vcov = require_fit(x, "coefci"), _bind_options("coefci", vcov, vcov_, vcov_options)
    df, indices = _resolve_df(fit, df), select_reported_indices(fit, parm)
    if uses_penalized_tests(fit, vcov):
        limits = compute_profile_limits(fit, indices, level)
    else:
        standard_errors = resolve_standard_errors(fit, vcov)
        limits = compute_wald_limits(fit.estimates, standard_errors, level, df)[indices]
    return build_interval_frame(limits, [fit.spec.labels[i] for i in indices], level)


def _bind_options(
    tool: str, vcov: VcovArgument, vcov_: VcovArgument, options: Mapping[str, object]
) -> VcovArgument:
    """Parse the covariance argument, and bind `options` to it if it was passed as a function."""
    covariance = parse_vcov_arguments(vcov, vcov_)
    if not options:
        return covariance
    if callable(covariance) and (callable(vcov) or callable(vcov_)):
        return partial(covariance, **options)
    raise TypeError(
        f"{tool}() got an unexpected keyword argument {next(iter(options))!r}. "
        "It accepts additional arguments only if vcov is a function."
    )


def _resolve_df(fit: FittedModel, df: object) -> float:
    if df is None:
        # lmtest departs from summary() twice: t for some models, and z for any dispersion.
        if fit.layout.tool_defaults.uses_t:
            df = resolve_denominator_df(fit.estimate)
        else:
            df = np.inf if fit.statistics.estimates_dispersion else fit.estimate.test_df
    if not isinstance(df, Real):
        raise CatregError(f"df={df!r} must be a number; np.inf gives the normal distribution.")
    return float(df) if float(df) > 0 else np.inf


def _format_tests(frame: pd.DataFrame, digits: int | None) -> list[str]:
    return format_coefficient_table(
        format_labels(frame.index), format_labels(frame.columns), frame.to_numpy(), digits
    )
