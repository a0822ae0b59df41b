"""The estimates, tests and confidence limits that every table of coefficients contains."""

from itertools import compress

import numpy as np
import pandas as pd

from catreg.arrays import Array, Mask
from catreg.core.model import FittedModel
from catreg.inference.covariance import VcovArgument, resolve_standard_errors
from catreg.inference.distributions import compute_critical_value, compute_two_sided_p
from catreg.inference.penalized import compute_ratio_p_values, uses_penalized_tests
from catreg.inference.profile import compute_profile_limits

LIMIT_COLUMNS = ["conf.low", "conf.high"]
REGRESSION_BLOCKS = ("location", "threshold", "nominal", "scale")
"""Other parameters, such as a random effect's standard deviation, are not logarithms of ratios."""


def build_coefficient_table(
    fit: FittedModel, vcov: VcovArgument = None, level: float = 0.95, with_limits: bool = True
) -> pd.DataFrame:
    """Return a row for each parameter, indexed by its label, with broom's column names.

    Tests and intervals are Wald's or, under ``firth=True``, those of the penalized likelihood.
    """
    table = build_wald_table(fit, vcov, level)
    if uses_penalized_tests(fit, vcov):
        table["p.value"] = compute_ratio_p_values(fit)
        if with_limits:
            table[LIMIT_COLUMNS] = compute_profile_limits(fit, range(len(table)), level)
    return table if with_limits else table.drop(columns=LIMIT_COLUMNS)


def build_wald_table(fit: FittedModel, vcov: VcovArgument, level: float) -> pd.DataFrame:
    estimate, errors = fit.estimate, resolve_standard_errors(fit, vcov)
    table = compute_wald_tests(estimate.coefficients, errors, estimate.test_df, level)
    return table.set_axis(fit.spec.labels)


@np.errstate(all="ignore")
def compute_wald_tests(values: Array, errors: Array, df: float, level: float) -> pd.DataFrame:
    """Test `values` against zero with their standard `errors`; an infinite `df` gives z tests."""
    errors = np.where(np.isnan(values), np.nan, errors)
    margin = compute_critical_value(level, df) * errors
    columns = {"estimate": values, "std.error": errors, "statistic": values / errors}
    columns["p.value"] = compute_two_sided_p(columns["statistic"], df)
    return pd.DataFrame(columns | {"conf.low": values - margin, "conf.high": values + margin})


@np.errstate(all="ignore")
def exponentiate_estimates(
    table: pd.DataFrame, row_mask: Mask | None = None, with_errors: bool = False
) -> pd.DataFrame:
    """Exponentiate the estimates and limits in `row_mask`, by default all.

    `with_errors` also transforms the standard errors, by the delta method.
    """
    row_mask = np.ones(len(table), bool) if row_mask is None else row_mask
    logs = table.filter(["estimate", *LIMIT_COLUMNS])
    columns = {name: np.where(row_mask, np.exp(logs[name]), logs[name]) for name in logs.columns}
    if with_errors:
        derivatives: Array = np.where(row_mask, columns["estimate"], 1)
        columns["std.error"] = table["std.error"].to_numpy() * derivatives
    return table.assign(**columns)


def build_block_mask(fit: FittedModel, *blocks: str) -> Mask:
    """Return whether each parameter is in one of `blocks`."""
    return np.array([parameter.block in blocks for parameter in fit.spec.parameters], bool)


def format_convergence_warning(fit: FittedModel) -> str:
    """Return the note that accompanies unreliable estimates, or an empty string."""
    convergence = fit.estimate.convergence
    if labels := list(compress(fit.spec.labels, convergence.infinite)):
        return f"No finite estimate, because of separation: {', '.join(labels)}"
    if labels := list(compress(fit.spec.labels, convergence.unidentified)):
        return f"Not identified, or unbounded (singular information matrix): {', '.join(labels)}"
    if not convergence.converged:
        return "The fit did not converge: these are not maximum-likelihood estimates."
    return ""
