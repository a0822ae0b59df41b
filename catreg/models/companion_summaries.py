"""`S`, `brief` and `sumary`: the summaries that the car and faraway packages print."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import cast

import numpy as np
import pandas as pd

from catreg.arguments import require_count, require_defaults, require_flag
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError
from catreg.formatting.layout import format_matrix, format_named_numbers
from catreg.formatting.numbers import format_numbers, zap_small
from catreg.formatting.reports import Report, Table
from catreg.inference.coefficients import select_reported_indices
from catreg.inference.covariance import (
    VcovArgument,
    parse_vcov_arguments,
    resolve_covariance_factor,
)
from catreg.inference.intervals import compute_parameter_intervals, resolve_interval_method
from catreg.inference.profile_interpolation import interpolate_profile_limits
from catreg.inference.term_sets import ModelFormulas, ScopeArgument, map_fitted_terms
from catreg.models.generic_protocols import SupportsResiduals
from catreg.models.generics import residuals, summary
from catreg.summaries.brief_frames import build_frame_excerpt
from catreg.summaries.car_summaries import CarSummaryParts, format_car_summary, has_ratio_link
from catreg.summaries.short_summaries import build_brief_table, build_sumary_table
from catreg.summaries.summary import Summary

DEFAULT_HEAD_ROW_COUNT = 6


def S(
    object: FittedModel | pd.DataFrame,
    brief: bool = False,
    exponentiate: bool | None = None,
    dispersion: float | None = None,
    correlation: bool = False,
    symbolic_cor: bool = False,
    vcov: VcovArgument = None,
    header: bool = True,
    resid_summary: bool = False,
    *,
    vcov_: VcovArgument = None,
) -> Report:
    """Summarize a fit with z tests, information criteria and ratios, like R's `car::S`.

    For a model to which car gives no layout, the table is that of `summary`.

    Parameters
    ----------
    object
        A fitted model, or a data frame, whose text columns are summarized as factors.
    brief
        Whether to omit the call and, by default, the exponentiated coefficients.
    exponentiate
        Whether to add exponentiated coefficients with 95% limits. By default, a `glm` with the
        logit or log link has them. The limits are those of `confint`, or Wald's with `vcov` or
        `dispersion`. Under `optimizer="R"`, profile limits are interpolated as in R.
    dispersion
        A known dispersion, which scales the covariance.
    correlation
        Whether to add the correlations of the estimates.
    symbolic_cor
        Only R's default is supported.
    vcov, vcov_
        A covariance, as in `coeftest`.
    header
        Whether to print the call.
    resid_summary
        Whether to add the quartiles of the deviance residuals.

    Returns
    -------
    Report
        For a fit, its `coefficients` is the table of estimates.

    Examples
    --------
    >>> print(str(S(glm("lfp ~ k5", binomial, data("Mroz")))).splitlines()[-4])
    Exponentiated Coefficients and Confidence Bounds
    """
    flags = {"brief": brief, "correlation": correlation, "resid_summary": resid_summary}
    for name, flag in (flags | {"header": header}).items():
        require_flag(name, flag)
    require_defaults({"symbolic_cor": symbolic_cor}, symbolic_cor=False)
    vcov = parse_vcov_arguments(vcov, vcov_)
    if isinstance(object, pd.DataFrame):
        _reject_arguments(
            "a data frame",
            exponentiate=exponentiate,
            dispersion=dispersion,
            vcov=vcov,
            correlation=correlation or None,
            resid_summary=resid_summary or None,
        )
        if brief:
            return build_frame_excerpt(object, None, None, True, True)
        is_text = {name: pd.api.types.is_string_dtype(x) for name, x in object.items()}
        return summary(object.astype({name: "category" for name in is_text if is_text[name]}))
    original = require_fit(object, "S")
    fit = _replace_covariance(original, vcov, dispersion)
    if exponentiate is None:
        exponentiate = has_ratio_link(fit.layout) and not brief
    require_flag("exponentiate", exponentiate)
    notes = [] if vcov is None else ["Standard errors computed from the supplied covariance"]
    parts = CarSummaryParts(
        has_header=header and not brief,
        notes=notes + (_format_residual_quartiles(original) if resid_summary and not brief else []),
        correlation_lines=_format_correlations(fit) if correlation else [],
        ratios=_tabulate_ratios(fit, None if fit is original else "Wald") if exponentiate else None,
    )
    return Summary(fit, formatter=partial(format_car_summary, fit, parts))


def brief(
    object: FittedModel | pd.DataFrame,
    terms: ScopeArgument | None = None,
    intercept: bool | None = None,
    pvalues: bool = False,
    digits: int = 3,
    horizontal: bool = True,
    vcov: VcovArgument = None,
    dispersion: float | None = None,
    exponentiate: bool | None = None,
    *,
    vcov_: VcovArgument = None,
    rows: Sequence[int] | None = None,
    cols: Sequence[int] | None = None,
    head: bool | int = False,
    tail: bool | int = False,
    elided: bool = True,
    classes: bool = True,
) -> Table:
    """Abbreviate a fit or a data frame, like R's `car::brief`.

    Parameters
    ----------
    object
        A fitted model or a data frame.
    terms
        The terms to show, as a one-sided formula; all by default.
    intercept
        Whether to show intercepts and thresholds; by default, only without `terms`.
    pvalues
        Whether to add p-values.
    digits
        The number of significant digits for a fit.
    horizontal
        Whether each coefficient is printed as a column.
    vcov, vcov_, dispersion
        As in `S`.
    exponentiate
        Whether to add exponentiated coefficients. By default, `multinom`, `polr` and a `glm` with
        the logit or log link have them.
    rows, cols
        For a data frame, the numbers of rows and of columns to show at the start and at the end.
    head, tail
        Instead of `rows`, the number of first or last rows; True means 6.
    elided, classes
        For a data frame, whether to print the omitted counts, and the type of each column.

    Returns
    -------
    Table
        A row for each coefficient, or the selected rows of the data frame.

    Examples
    --------
    >>> brief(glm("lfp ~ k5 + wc", binomial, data("Mroz")), "~ wc")
                  wcyes
    Estimate      0.818
    Std. Error    0.180
    exp(Estimate) 2.267
    """
    flags = {"pvalues": pvalues, "horizontal": horizontal, "elided": elided, "classes": classes}
    for name, flag in (flags | {"intercept": intercept, "exponentiate": exponentiate}).items():
        require_flag(name, False if flag is None else flag)
    vcov = parse_vcov_arguments(vcov, vcov_)
    if isinstance(object, pd.DataFrame):
        _reject_arguments(
            "a data frame",
            terms=terms,
            intercept=intercept,
            pvalues=pvalues or None,
            vcov=vcov,
            dispersion=dispersion,
            exponentiate=exponentiate,
        )
        return build_frame_excerpt(object, _resolve_rows(rows, head, tail), cols, elided, classes)
    fit = _replace_covariance(require_fit(object, "brief"), vcov, dispersion)
    _reject_arguments("a fit", rows=rows, cols=cols, head=head or None, tail=tail or None)
    is_shown = np.full(len(fit.spec.parameters), terms is None)
    if terms is not None:
        formulas, fitted_terms = ModelFormulas(fit.spec.formulas), map_fitted_terms(fit)
        for term in formulas.match_terms(formulas.parse_scope(terms)):
            is_shown |= fitted_terms[term].members
    is_shown[fit.spec.intercept_mask] = terms is None if intercept is None else intercept
    return build_brief_table(
        fit,
        np.flatnonzero(is_shown & ~np.isnan(fit.estimates)).tolist(),
        has_p_values=pvalues,
        has_ratios=exponentiate,
        has_footer=terms is None,
        is_horizontal=horizontal,
        default_digits=require_count("digits", digits, 1, 22),
    )


def sumary(object: FittedModel, dispersion: float | None = None) -> Table:
    """Summarize a fit by its coefficient tests and deviances, like R's `faraway::sumary`.

    Parameters
    ----------
    object
        A fitted model.
    dispersion
        A known dispersion, which scales the covariance.

    Returns
    -------
    Table
        A row for each estimated coefficient.

    Examples
    --------
    >>> sumary(glm("lfp ~ k5", binomial, data("Mroz")), dispersion=2)["z value"].round(2).tolist()
    [4.11, -3.93]
    """
    return build_sumary_table(_replace_covariance(require_fit(object, "sumary"), None, dispersion))


def _reject_arguments(kind: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise CatregError(f"{name} does not apply to {kind}. Omit it.")


def _resolve_rows(
    rows: Sequence[int] | None, head: bool | int, tail: bool | int
) -> Sequence[int] | None:
    if (rows is not None) + bool(head) + bool(tail) > 1:
        raise CatregError("Pass only one of rows, head and tail.")
    if not (head or tail):
        return rows
    return [DEFAULT_HEAD_ROW_COUNT if count is True else int(count) for count in (head, tail)]


def _replace_covariance(
    fit: FittedModel, vcov: VcovArgument, dispersion: float | None
) -> FittedModel:
    """Return `fit` with Wald tests from `vcov` or from a known `dispersion`, if either is given."""
    if vcov is None and dispersion is None:
        return fit
    if vcov is not None and dispersion is not None:
        raise CatregError("vcov and dispersion both determine the covariance. Pass only one.")
    factor, estimate = resolve_covariance_factor(fit, vcov), fit.estimate
    if dispersion is not None:
        if not (isinstance(dispersion, Real) and 0 < dispersion < np.inf):
            raise CatregError(f"dispersion={dispersion!r} must be a positive number.")
        factor = factor * np.sqrt(dispersion / fit.statistics.dispersion)
        statistics = replace(fit.statistics, dispersion=dispersion)
        estimate = replace(estimate, statistics=statistics, test_df=np.inf)
    return fit.replace_estimate(
        replace(estimate, finite_covariance_factor=factor, is_penalized=False, p_values=None)
    )


def _tabulate_ratios(fit: FittedModel, method: str | None) -> pd.DataFrame:
    indices = select_reported_indices(fit, None, ("threshold",))
    table = compute_parameter_intervals(fit, indices, method=method)
    if _retraces_profile(fit, method):
        limits = table.to_numpy(copy=True)
        for row in np.flatnonzero(np.isfinite(limits).all(axis=1)):
            interpolated = interpolate_profile_limits(fit, indices[row], 0.95)
            limits[row] = np.where(np.isnan(interpolated), limits[row], interpolated)
        table = pd.DataFrame(limits, table.index, table.columns)
    table.insert(0, "Estimate", fit.estimates[indices])
    with np.errstate(over="ignore"):
        return table.apply(np.exp)


def _retraces_profile(fit: FittedModel, method: str | None) -> bool:
    """Return whether the limits are interpolated as in R, instead of solved exactly."""
    return (
        fit.call.arguments.get("optimizer") == "R"
        and resolve_interval_method(fit, method) == "profile"
        and not (fit.estimate.is_penalized or fit.estimate.convergence.infinite.any())
    )


def _format_correlations(fit: FittedModel) -> list[str]:
    indices = np.flatnonzero(~np.isnan(fit.estimates))
    if len(indices) < 2:
        return []
    unit_rows = fit.estimate.covariance_factor[indices] / fit.standard_errors[indices, None]
    cells = np.reshape(
        format_numbers((unit_rows @ unit_rows.T).round(2).ravel(), nsmall=2), (len(indices), -1)
    )
    columns = np.where(np.tri(len(indices), k=-1, dtype=bool), cells, "")[1:, :-1].T.tolist()
    labels = [fit.spec.labels[i] for i in indices]
    table = format_matrix(labels[1:], labels[:-1], columns, right=False)
    return ["", "Correlation of Coefficients:", *table]


def _format_residual_quartiles(fit: FittedModel) -> list[str]:
    model = cast("SupportsResiduals[..., pd.Series]", fit)
    quartiles = np.nanquantile(residuals(model, type="deviance"), [0, 0.25, 0.5, 0.75, 1])
    names, values = ["Min", "1Q", "Median", "3Q", "Max"], zap_small(quartiles.tolist(), 5)
    return ["Deviance Residuals:", *format_named_numbers(names, values, 4, gap=2)]
