"""The printout of `car::S` for each layout. Where car has none, it is the layout's summary."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch

import numpy as np
import pandas as pd

from catreg.core.layout import Layout
from catreg.core.model import FittedModel
from catreg.formatting.layout import format_named_vector, format_number_matrix
from catreg.formatting.numbers import (
    format_number,
    format_numbers,
    format_p_values,
    resolve_summary_digits,
)
from catreg.formatting.statistics import format_coefficient_table
from catreg.inference.coefficient_tests import compute_coefficient_tests
from catreg.inference.covariance import compute_wald_statistic
from catreg.inference.criteria import AIC, BIC, logLik
from catreg.inference.distributions import compute_f_p
from catreg.settings import get_option
from catreg.summaries.glm import GlmLayout
from catreg.summaries.linear import LinearLayout
from catreg.summaries.multinom import MultinomLayout
from catreg.summaries.polr import PolrLayout

Z_HEADERS = ("Estimate", "Std. Error", "z value", "Pr(>|z|)")


@dataclass(frozen=True, eq=False)
class CarSummaryParts:
    """The optional parts of the printout."""

    has_header: bool
    notes: Sequence[str]
    """The lines after the call."""
    correlation_lines: Sequence[str]
    ratios: pd.DataFrame | None
    """The exponentiated estimates and limits, indexed by parameter label."""


def has_ratio_link(layout: Layout) -> bool:
    """Return whether `layout` is that of a `glm` whose exponentiated coefficients are ratios."""
    return isinstance(layout, GlmLayout) and layout.link_name in ("logit", "log")


def group_by_outcome(fit: FittedModel) -> dict[str, list[int]]:
    """Return the parameter indices of each equation of a multinomial logit model."""
    groups: dict[str, list[int]] = {}
    for index, parameter in enumerate(fit.spec.parameters):
        groups.setdefault(parameter.equation or fit.outcomes[-1], []).append(index)
    return groups


def format_car_summary(fit: FittedModel, parts: CarSummaryParts, digits: int | None) -> list[str]:
    return _format_layout(fit.layout, parts, digits)


@singledispatch
def _format_layout(layout: Layout, parts: CarSummaryParts, digits: int | None) -> list[str]:
    lines = layout.format_summary(digits)
    return [
        *lines,
        *parts.notes,
        *parts.correlation_lines,
        *_format_ratios("Exponentiated Coefficients and Confidence Bounds", parts.ratios),
    ]


@_format_layout.register
def _format_glm(layout: GlmLayout, parts: CarSummaryParts, digits: int | None) -> list[str]:
    if type(layout).format_summary is not GlmLayout.format_summary:
        # A derived model's own summary has statistics that this printout lacks.
        return _format_layout.dispatch(Layout)(layout, parts, digits)
    fit, digits = layout.fit, resolve_summary_digits(3, digits)
    statistics, indices = fit.statistics, range(len(fit.spec.parameters))
    deviances = format_numbers([layout.null_deviance, statistics.deviance], max(5, digits + 1))
    df = format_numbers([layout.df_null, statistics.df_residual], digits=15)
    dispersion = format_number(statistics.dispersion)
    return [
        *_format_header(fit, parts),
        f"Coefficients:{layout.format_aliased_count(indices)}",
        *(layout.format_table(indices, digits) if indices else []),
        "",
        f"(Dispersion parameter for {layout.family_name} family taken to be {dispersion})",
        "",
        f"    Null deviance: {deviances[0]}  on {df[0]}  degrees of freedom",
        f"Residual deviance: {deviances[1]}  on {df[1]}  degrees of freedom",
        *(f"  {note}" for note in layout.format_omission_note()),
        *_format_criteria(fit),
        "",
        f"Number of Fisher Scoring iterations: {fit.estimate.convergence.iterations}",
        *parts.correlation_lines,
        *_format_ratios("Exponentiated Coefficients and Confidence Bounds", parts.ratios),
    ]


@_format_layout.register
def _format_linear(layout: LinearLayout, parts: CarSummaryParts, digits: int | None) -> list[str]:
    fit, digits = layout.fit, resolve_summary_digits(3, digits)
    indices, residual_df = range(len(fit.spec.parameters)), fit.statistics.df_residual
    sigma = format_number(fit.statistics.dispersion**0.5, digits)
    lines = [
        *_format_header(fit, parts),
        f"Coefficients:{layout.format_aliased_count(indices)}",
        *(layout.format_table(indices, digits) if indices else []),
        "",
        f"Residual standard deviation: {sigma} on {residual_df} degrees of freedom",
        *(f"  {note}" for note in layout.format_omission_note()),
    ]
    # The Wald form of the F test also holds for a supplied covariance.
    is_slope = ~fit.spec.intercept_mask
    factor = fit.estimate.covariance_factor[is_slope]
    statistic, df = compute_wald_statistic(fit.estimates[is_slope], factor)
    if df:
        (p_value,) = format_p_values([float(compute_f_p(statistic / df, df, residual_df))], digits)
        r_squared, ratio = (
            f"{x:{digits + 1}.{digits}g}" for x in (layout.r_squared, statistic / df)
        )
        lines.append(f"Multiple R-squared: {r_squared}")
        lines.append(f"F-statistic: {ratio} on {df} and {residual_df} DF,  p-value: {p_value}")
    return [
        *lines,
        *format_named_vector(["AIC", "BIC"], [f"{x:.2f}" for x in (AIC(fit), BIC(fit))]),
        *parts.correlation_lines,
        *_format_ratios("Exponentiated Coefficients and Confidence Bounds", parts.ratios),
    ]


@_format_layout.register
def _format_polr(layout: PolrLayout, parts: CarSummaryParts, digits: int | None) -> list[str]:
    fit, digits = layout.fit, resolve_summary_digits(3, digits)
    lines = _format_header(fit, parts)
    for title, block in (" Coefficients:", "location"), (" Intercepts (Thresholds):", "threshold"):
        if indices := fit.spec.find_parameters(block):
            labels = [fit.spec.labels[i] for i in indices]
            lines += [title, *_format_tests(fit, indices, labels, digits), ""]
    return [
        *lines,
        f"Residual Deviance: {format_number(fit.statistics.deviance, nsmall=2)}",
        *_format_criteria(fit),
        *parts.correlation_lines,
        *_format_ratios(" Exponentiated Coefficients", parts.ratios),
    ]


@_format_layout.register
def _format_multinom(
    layout: MultinomLayout, parts: CarSummaryParts, digits: int | None
) -> list[str]:
    fit, digits = layout.fit, resolve_summary_digits(3, digits)
    tests, ratios = [], []
    for outcome, indices in group_by_outcome(fit).items():
        columns = [fit.spec.parameters[i].column for i in indices]
        tests += ["", f"  {outcome}", *_format_tests(fit, indices, columns, digits)]
        if parts.ratios is not None:
            values, headers = parts.ratios.to_numpy()[indices], list(parts.ratios.columns)
            ratios += ["", f"  {outcome}", *format_number_matrix(columns, headers, values, digits)]
    return [
        *_format_header(fit, parts),
        "Coefficients:",
        *tests,
        "",
        f"Residual Deviance: {format_number(fit.statistics.deviance, digits)}",
        *_format_criteria(fit),
        *parts.correlation_lines,
        *(["", "Exponentiated Coefficients:", *ratios] if ratios else []),
    ]


def _format_header(fit: FittedModel, parts: CarSummaryParts) -> list[str]:
    if not parts.has_header:
        return [*parts.notes, ""]
    text = " ".join(["Call:", *(line.strip() for line in fit.call.format_lines())])
    lines = textwrap.wrap(
        text,
        get_option("width") - 1,
        subsequent_indent=" " * (text.index("(") + 1),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [*lines, *parts.notes, ""]


def _format_tests(
    fit: FittedModel, indices: Sequence[int], labels: Sequence[str], digits: int
) -> list[str]:
    values = compute_coefficient_tests(fit)[indices]
    return format_coefficient_table(labels, Z_HEADERS, values, digits)


def _format_criteria(fit: FittedModel) -> list[str]:
    loglik = logLik(fit)
    cells = ["NA" if np.isnan(x) else f"{x:.2f}" for x in (loglik, AIC(fit), BIC(fit))]
    cells.insert(1, str(loglik.df))
    return ["", *format_named_vector(["logLik", "df", "AIC", "BIC"], cells)]


def _format_ratios(title: str, ratios: pd.DataFrame | None) -> list[str]:
    if ratios is None or ratios.empty:
        return []
    rows, headers = list(ratios.index), list(ratios.columns)
    return ["", title, *format_number_matrix(rows, headers, ratios.to_numpy())]
