"""``tidy`` and ``glance``: a model's coefficients and its fit statistics as plain frames."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol, cast, runtime_checkable

import numpy as np
import pandas as pd

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.diagnostics.pseudo_r2 import FitMeasures
from catreg.errors import CatregError, match_argument
from catreg.formatting.reports import Report
from catreg.formatting.statistics import P_VALUE_HEADER
from catreg.inference.covariance import VcovArgument, parse_vcov
from catreg.inference.criteria import AIC, BIC
from catreg.inference.distributions import compute_critical_value, compute_f_p
from catreg.inference.intervals import compute_parameter_intervals, resolve_interval_method
from catreg.inference.penalized import compute_ratio_p_values
from catreg.inference.profile import compute_profile_limits
from catreg.tables.estimates import (
    LIMIT_COLUMNS,
    REGRESSION_BLOCKS,
    build_block_mask,
    build_coefficient_table,
    build_wald_table,
    exponentiate_estimates,
)
from catreg.tables.fit_sets import FitSet

BROOM_COLUMN_PATTERNS = {
    "estimate": r"Estimate|Value",
    "std.error": r"Std\. Error|SE",
    "statistic": r"[ztF][ -]value|F|(LR )?Chisq|LR[ .]stat\.?|X2",
    "p.value": rf"({P_VALUE_HEADER.pattern}).*|probability",
    "df": r"Df",
    "df.residual": r"Res(id)?\. ?[Dd]f",
    "deviance": r"Deviance",
    "residual.deviance": r"Resid\. Dev",
    "sumsq": r"Sum Sq",
    "term": r"Model",
}
"""By broom's column name, a pattern for the corresponding headers of R's reports."""


@runtime_checkable
class SupportsSourceFit(Protocol):
    """A report that describes one fit, such as its summary."""

    @property
    def fit(self) -> object: ...


def tidy(
    x: Report | pd.DataFrame,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    *,
    vcov: VcovArgument = None,
    conf_type: str | None = None,
    p_values: bool = False,
) -> pd.DataFrame:
    """Return the coefficients of a fit, or the tests of a report, like R's ``broom::tidy``.

    Parameters
    ----------
    x
        A fit, the result of ``one_vs_rest``, a report, or a report's frame.
    conf_int
        Whether to add the intervals of ``confint``. Thresholds have no profile intervals.
    conf_level
        The level of those intervals.
    exponentiate
        Whether to exponentiate estimates and limits. ``std.error`` stays on the log scale.
    vcov
        The covariance of a fit, as in ``coeftest``. It implies Wald tests and intervals.
    conf_type
        "profile" or "Wald"; by default, the method of ``confint``.
    p_values
        Whether to add likelihood-ratio p-values for ``polr``, which has none by default.

    Returns
    -------
    DataFrame
        A row for each coefficient or test, with broom's column names.

    Examples
    --------
    >>> tidy(multinom("partic ~ hincome", data("Womenlf")), exponentiate=True).round(3)
        y.level         term  estimate  std.error  statistic  p.value
    0  not.work  (Intercept)     0.749      0.358     -0.808    0.419
    1  not.work      hincome     1.087      0.025      3.320    0.001
    2  parttime  (Intercept)     0.183      0.475     -3.580    0.000
    3  parttime      hincome     1.094      0.031      2.937    0.003
    """
    require_flag("conf_int", conf_int)
    require_flag("exponentiate", exponentiate)
    require_flag("p_values", p_values)
    vcov = parse_vcov(vcov)
    if isinstance(x, FittedModel | FitSet):
        tidy_fit = partial(
            _tidy_fit,
            conf_int=conf_int,
            level=conf_level,
            exponentiate=exponentiate,
            vcov=vcov,
            method=conf_type and match_argument("conf_type", conf_type, ("profile", "Wald")),
            p_values=p_values,
        )
        return _stack_tables("y.level", x.fits, tidy_fit) if isinstance(x, FitSet) else tidy_fit(x)
    if not isinstance(x, Report | pd.DataFrame):
        raise CatregError(f"tidy() takes a fitted model or a report, not {type(x).__name__}.")
    if vcov is not None:
        raise CatregError(
            "vcov does not apply to a report. Pass it to the function that created the report."
        )
    return _tidy_report(x, conf_level if conf_int else None, exponentiate)


def glance(x: FittedModel | FitSet) -> pd.DataFrame:
    """Return the fit statistics that R's ``broom::glance`` reports for the model.

    Parameters
    ----------
    x
        A fit, or the result of ``one_vs_rest``.

    Returns
    -------
    DataFrame
        One row, or for ``nestedlogit`` and ``one_vs_rest`` a row for each binary fit.

    Examples
    --------
    >>> glance(clm("rating ~ temp + contact", data("wine"))).round(2)
       edf     AIC     BIC  logLik  df.residual  nobs
    0    6  184.98  198.64  -86.49           66    72
    """
    if isinstance(x, FitSet):
        return _stack_tables("y.level", x.fits, glance)
    require_fit(x, "glance")
    if components := get_components(x):
        return _stack_tables(x.layout.conventions.equation_column, components, glance)
    return pd.DataFrame(
        {name: [GLANCE_STATISTICS[name](x)] for name in x.layout.conventions.glance}
    )


def _compute_mcfadden(fit: FittedModel) -> float:
    """NaN for a continuous response, where the measure depends on the unit."""
    return np.nan if fit.statistics.estimates_dispersion else FitMeasures(fit).mcfadden


def _compute_equal_probability_loglik(fit: FittedModel) -> float:
    """With all coefficients at zero, only the offered alternatives have nonzero probability."""
    is_offered = fit.build_predictor()(np.zeros(len(fit.spec.parameters))) != 0
    return float(-fit.training_data.weights @ np.log(is_offered.sum(axis=1)))


class SupportsVarianceAnalysis(Protocol):
    """The layout of a least-squares fit."""

    r_squared: float
    adjusted_r_squared: float
    f_test: tuple[float, float, float]


def _get_variance_analysis(fit: FittedModel) -> SupportsVarianceAnalysis:
    return cast(SupportsVarianceAnalysis, fit.layout)


GLANCE_STATISTICS: Mapping[str, Callable[[FittedModel], float]] = {
    "edf": lambda fit: fit.rank,
    "logLik": lambda fit: fit.loglik,
    "AIC": AIC,
    "BIC": BIC,
    "deviance": lambda fit: fit.statistics.deviance,
    "df.residual": lambda fit: fit.statistics.df_residual,
    "nobs": lambda fit: fit.statistics.nobs,
    "null.deviance": lambda fit: fit.statistics.compute_deviance(fit.null),
    "df.null": lambda fit: fit.statistics.df_residual + fit.rank - fit.null.rank,
    "r.squared": lambda fit: _get_variance_analysis(fit).r_squared,
    "adj.r.squared": lambda fit: _get_variance_analysis(fit).adjusted_r_squared,
    "sigma": lambda fit: fit.statistics.dispersion**0.5,
    "statistic": lambda fit: _get_variance_analysis(fit).f_test[0],
    "p.value": lambda fit: float(compute_f_p(*_get_variance_analysis(fit).f_test)),
    "df": lambda fit: _get_variance_analysis(fit).f_test[1] or np.nan,
    "rho2": _compute_mcfadden,
    "rho20": lambda fit: 1 - fit.loglik / _compute_equal_probability_loglik(fit),
}


def _stack_tables(
    column: str, fits: Mapping[str, FittedModel], build_table: Callable[[FittedModel], pd.DataFrame]
) -> pd.DataFrame:
    tables = {name: build_table(fit) for name, fit in fits.items()}
    stacked = pd.concat(tables, names=[column, None])
    return stacked.reset_index(column).reset_index(drop=True)


def _tidy_fit(
    fit: FittedModel,
    *,
    conf_int: bool,
    level: float,
    exponentiate: bool,
    vcov: VcovArgument,
    method: str | None,
    p_values: bool,
) -> pd.DataFrame:
    if method == "Wald":
        table = build_wald_table(fit, vcov, level).drop(columns=LIMIT_COLUMNS)
    else:
        table = build_coefficient_table(fit, vcov, level, with_limits=False)
    if conf_int:
        table[LIMIT_COLUMNS] = _compute_limits(fit, level, method, vcov)
    if exponentiate:
        table = exponentiate_estimates(table, build_block_mask(fit, *REGRESSION_BLOCKS))
    if not fit.layout.conventions.has_p_values:
        if not p_values:
            table = table.drop(columns="p.value")
        elif vcov is None:
            table["p.value"] = compute_ratio_p_values(fit, ~fit.spec.intercept_mask)
    return _insert_term_columns(fit, table.reset_index(drop=True))


def _insert_term_columns(fit: FittedModel, table: pd.DataFrame) -> pd.DataFrame:
    conventions, parameters = fit.layout.conventions, fit.spec.parameters
    if conventions.equation_column:
        table.insert(0, "term", conventions.list_term_names(parameters))
        table.insert(0, conventions.equation_column, [p.equation for p in parameters])
    else:
        table.insert(0, "term", [p.printed_label for p in parameters])
    if conventions.coef_types:
        table["coef.type"] = [conventions.coef_types.get(p.block, p.block) for p in parameters]
        # broom lists no random effects for an ordinal model.
        return table[build_block_mask(fit, *REGRESSION_BLOCKS, "link")]
    return table


def _compute_limits(
    fit: FittedModel, level: float, method: str | None, vcov: VcovArgument
) -> Array:
    method = resolve_interval_method(fit, method, vcov)
    has_interval = ~build_block_mask(fit, "threshold", "nominal") | (method == "Wald")
    intervals = compute_parameter_intervals(
        fit, np.flatnonzero(has_interval).tolist(), level, method, vcov
    )
    return intervals.reindex(fit.spec.labels).to_numpy()


def _tidy_report(x: Report | pd.DataFrame, level: float | None, exponentiate: bool) -> pd.DataFrame:
    frame = x if isinstance(x, pd.DataFrame) else x.to_frame()
    new_names = {
        next((c for c in frame.columns if re.fullmatch(pattern, str(c))), None): name
        for name, pattern in BROOM_COLUMN_PATTERNS.items()
        if name not in frame.columns
    }
    table = frame.rename(columns=new_names)
    if (level is not None or exponentiate) and not {"estimate", "std.error"} <= set(table):
        raise CatregError("conf_int and exponentiate do not apply: x has no estimates.")
    if level is not None:
        if "Pr(>|t|)" in frame:
            raise CatregError("x lacks the df of its t tests. Call tidy(fit, conf_int=True).")
        margin = compute_critical_value(level) * table["std.error"]
        table["conf.low"], table["conf.high"] = table.estimate - margin, table.estimate + margin
        fit = x.fit if isinstance(x, SupportsSourceFit) else None
        if isinstance(fit, FittedModel) and fit.estimate.is_penalized:
            table[LIMIT_COLUMNS] = compute_profile_limits(fit, range(len(frame)), level)
    if exponentiate:
        table = exponentiate_estimates(table)
    if table.index.nlevels > 1:
        table = table.rename_axis([x or "response" for x in table.index.names[:-1]] + [None])
        table = table.reset_index(table.index.names[:-1])
    if "term" not in table and not (table.index.dtype.kind == "i" and 0 in table.index):
        # The rows of a comparison are numbered, and its heading lists the model of each number.
        models = dict(re.findall(r"^ ?Model (\d+): (.*)", str(x), re.MULTILINE))
        terms = [models.get(str(row), str(row)) for row in table.index]
        table.insert(frame.index.nlevels - 1, "term", terms)
    return table.reset_index(drop=True)
