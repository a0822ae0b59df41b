"""`Anova`: type II and type III tests of each term."""

from collections.abc import Callable, Mapping
from functools import cache, partial

import numpy as np
import pandas as pd

from catreg.arrays import Array, Mask
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.core.parameters import ModelTerm
from catreg.core.requirements import require_fit
from catreg.core.residuals import compute_pearson_chi_squared
from catreg.errors import CatregError, emit_warning, format_list, match_argument
from catreg.formatting.reports import Report, Table
from catreg.formula.values import Factor
from catreg.inference.comparability import validate_singular_ok
from catreg.inference.components import split_by_component, tabulate_by_component
from catreg.inference.covariance import (
    VcovArgument,
    compute_wald_statistic,
    parse_vcov_arguments,
    resolve_covariance_factor,
)
from catreg.inference.distributions import (
    compute_chi_squared_p,
    compute_f_p,
    resolve_denominator_df,
)
from catreg.inference.term_sets import mask_term_parameters
from catreg.optimize.solution import PointEstimate

ANOVA_TYPES = {"II": "II", "2": "II", "III": "III", "3": "III"}
ERROR_ESTIMATES = {
    "pearson": "Pearson residuals",
    "dispersion": "estimated dispersion",
    "deviance": "deviance",
}


def Anova(
    mod: FittedModel,
    type: str | int = "II",
    test_statistic: str | None = None,
    vcov: VcovArgument = None,
    test: str | None = None,
    *,
    vcov_: VcovArgument = None,
    singular_ok: bool = True,
    error_estimate: str | None = None,
) -> Report:
    """Test each term given the other terms, like R's `car::Anova`. Refits use the same rows.

    Parameters
    ----------
    mod
        A fitted model.
    type
        "II" or 2 tests a term after all the others except those that contain it; "III" or 3,
        after all the others.
    test_statistic, test
        "LR", "Wald" or "F". The default is "Wald" with `vcov` and, as in R, for `clm`; otherwise
        it is "LR". For `lm` it is always "F".
    vcov, vcov_
        The covariance of Wald tests, as in `coeftest`.
    singular_ok
        If False, aliased coefficients in `mod` raise `CatregError`.
    error_estimate
        The denominator of an F test: "pearson" (the default), "dispersion" or "deviance".

    Returns
    -------
    Report
        A row for each term, with its statistic, degrees of freedom and p-value.

    Examples
    --------
    >>> Anova(polr("Improved ~ Sex + Treatment", data("Arthritis")))["LR Chisq"].round(2).tolist()
    [6.58, 16.08]
    """
    fit, vcov = require_fit(mod, "Anova"), parse_vcov_arguments(vcov, vcov_)
    anova_type = ANOVA_TYPES[match_argument("type", str(type), ANOVA_TYPES)]
    validate_singular_ok(fit, singular_ok)
    defaults = fit.layout.tool_defaults
    default_test = defaults.term_test if vcov is None or defaults.is_least_squares else "Wald"
    test = match_argument(
        "test_statistic", test_statistic or test or default_test, ("LR", "Wald", "Chisq", "F")
    )
    if error_estimate is not None and test != "F":
        raise CatregError('Only F tests use error_estimate. Pass test_statistic="F", or omit it.')
    error_estimate = match_argument("error_estimate", error_estimate or "pearson", ERROR_ESTIMATES)
    if error_estimate == "dispersion" and fit.statistics.dispersion == 1:
        emit_warning("The dispersion is estimated from the Pearson residuals, not taken as 1.")
        error_estimate = "pearson"
    if test == "F" and defaults.is_least_squares:
        factors = split_by_component(fit, resolve_covariance_factor(fit, vcov))
        build_table = partial(_build_variance_table, anova_type, factors, vcov is not None)
    elif test in ("Wald", "Chisq"):
        factors = split_by_component(fit, resolve_covariance_factor(fit, vcov))
        build_table = partial(_build_wald_table, anova_type, factors)
    elif vcov is not None:
        raise CatregError('Only Wald tests use vcov. Pass test_statistic="Wald", or omit vcov.')
    else:
        # The combined table reuses the refits of the components.
        compute_changes = cache(partial(_compute_deviance_changes, anova_type))
        build_table = partial(
            _build_deviance_table, anova_type, test, error_estimate, compute_changes
        )
    if anova_type == "III":
        _warn_contrast_dependence(fit)
    heading = [f" Analysis of Deviance Tables (Type {anova_type} tests)", ""]
    return tabulate_by_component([fit], build_table, heading)


def _list_excluded_terms(fit: FittedModel, term: ModelTerm, anova_type: str) -> list[ModelTerm]:
    """Return the terms for which the test of `term` does not adjust."""
    return [x for x in fit.spec.terms if anova_type == "II" and x.contains_term(term)]


def _format_heading(fit: FittedModel, anova_type: str) -> list[str]:
    title = f"Analysis of Deviance Table (Type {anova_type} tests)"
    return [title, "", f"Response: {fit.formula.response_label}"]


def _compute_deviance_changes(anova_type: str, fit: FittedModel) -> Array:
    """Return (2, terms): the increase in deviance and the decrease in rank without each term."""

    @cache
    def refit_without(terms: frozenset[ModelTerm]) -> PointEstimate:
        return fit.refit_without_terms(list(terms))

    changes = np.empty((2, len(fit.spec.terms)))
    for i, term in enumerate(fit.spec.terms):
        excluded_terms = frozenset(_list_excluded_terms(fit, term, anova_type))
        larger, smaller = refit_without(excluded_terms), refit_without(excluded_terms | {term})
        changes[:, i] = max(2 * (larger.loglik - smaller.loglik), 0), larger.rank - smaller.rank
    return changes


def _build_deviance_table(
    anova_type: str,
    test: str,
    error_estimate: str,
    compute_changes: Callable[[FittedModel], Array],
    fit: FittedModel,
) -> Table:
    changes: Array = np.sum([compute_changes(x) for x in get_components(fit).values() or [fit]], 0)
    df: Array = changes[1]
    deviances: Array = np.where(df > 0, changes[0], np.nan)
    labels, heading = [term.label for term in fit.spec.terms], _format_heading(fit, anova_type)
    columns: dict[str, Array]
    if test == "LR":
        statistics: Array = deviances / fit.statistics.dispersion
        p_values = compute_chi_squared_p(statistics, df)
        columns = {"LR Chisq": statistics, "Df": df, "Pr(>Chisq)": p_values}
        return Table(pd.DataFrame(columns, labels), heading)
    residual_df, error_sum = fit.statistics.df_residual, fit.statistics.deviance
    if error_estimate == "pearson":
        error_sum = compute_pearson_chi_squared(fit)
    elif error_estimate == "dispersion":
        error_sum = fit.statistics.dispersion * residual_df
    ratios: Array = deviances / np.maximum(df, 1) / (error_sum / residual_df)
    p_values = compute_f_p(ratios, df, resolve_denominator_df(fit.estimate))
    columns = {
        "Sum Sq": np.append(deviances, error_sum),
        "Df": np.append(df, residual_df),
        "F value" if anova_type == "II" else "F values": np.append(ratios, np.nan),
        "Pr(>F)": np.append(p_values, np.nan),
    }
    heading += [f"Error estimate based on {ERROR_ESTIMATES[error_estimate]}", ""]
    return Table(pd.DataFrame(columns, [*labels, "Residuals"]), heading)


def _build_wald_table(
    anova_type: str, factors: Mapping[FittedModel, Array], fit: FittedModel
) -> Table:
    def compute_joint_test(terms: list[ModelTerm]) -> Array:
        mask = mask_term_parameters(fit, terms)
        return np.array(compute_wald_statistic(fit.estimates[mask], factors[fit][mask]))

    terms = fit.spec.terms
    is_location: Mask = np.array([p.block == "location" for p in fit.spec.parameters], bool)
    is_intercept: Mask = fit.spec.intercept_mask & is_location
    if anova_type == "III" and is_intercept.any():
        terms = [ModelTerm((), "", is_intercept), *terms]
    tests: Array = np.empty((2, len(terms)))
    for i, term in enumerate(terms):
        excluded_terms = _list_excluded_terms(fit, term, anova_type)
        tests[:, i] = compute_joint_test([term, *excluded_terms])
        tests[:, i] -= compute_joint_test(excluded_terms)
    df: Array = tests[1]
    statistics: Array = np.where(df > 0, tests[0], np.nan)
    columns = {"Df": df, "Chisq": statistics, "Pr(>Chisq)": compute_chi_squared_p(statistics, df)}
    frame = pd.DataFrame(columns, [term.label for term in terms])
    return Table(frame, _format_heading(fit, anova_type))


def _build_variance_table(
    anova_type: str, factors: Mapping[FittedModel, Array], has_vcov: bool, fit: FittedModel
) -> Table:
    """Return the F tests of a least-squares fit, which are Wald statistics divided by their df."""
    tests, statistics = _build_wald_table(anova_type, factors, fit).frame, fit.statistics
    df, chi_squared = tests["Df"].to_numpy(), tests["Chisq"].to_numpy()
    ratios: Array = chi_squared / np.maximum(df, 1)
    columns = {
        "Sum Sq": np.append(chi_squared * statistics.dispersion, statistics.deviance),
        "Df": np.append(df, statistics.df_residual),
        "F" if has_vcov else "F value": np.append(ratios, np.nan),
        "Pr(>F)": np.append(compute_f_p(ratios, df, statistics.df_residual), np.nan),
    }
    frame = pd.DataFrame(columns, [*tests.index, "Residuals"])
    heading = _format_heading(fit, anova_type)
    if has_vcov:
        return Table(frame.drop(columns="Sum Sq"), heading)
    return Table(frame, [f"Anova Table (Type {anova_type} tests)", *heading[1:]])


def _warn_contrast_dependence(fit: FittedModel) -> None:
    """A type III test evaluates a term where the contrasts that it interacts with are zero."""
    term_labels: dict[str, None] = {}
    factor_labels: dict[str, None] = {}
    for design in fit.spec.designs:
        for interaction, codings in zip(design.terms.terms, design.codings, strict=True):
            for label, coding in codings.items():
                value = fit.spec.frame_spec.prototypes[label]
                margins = [x for x in design.terms.terms if set(x) <= set(interaction) - {label}]
                level_count = len(value.levels) if isinstance(value, Factor) else 2
                is_categorical = coding.indicator_indices is not None or coding.matrix is not None
                if not (margins and is_categorical and len(coding.names) < level_count):
                    continue
                if not np.allclose(coding.build_level_matrix(level_count).sum(axis=1), 0):
                    term_labels |= dict.fromkeys(":".join(margin) for margin in margins)
                    factor_labels[label] = None
    if term_labels:
        contrasts = dict.fromkeys(factor_labels, "contr.sum")
        emit_warning(
            f"The type III tests of {format_list(term_labels)} depend on the contrasts of "
            f"{format_list(factor_labels)}: treatment contrasts test the effect at the reference "
            f'level only. Refit with contrasts={contrasts}, or use type="II".'
        )
