"""`anova`: the sequential analysis of deviance of one fit, or the comparison of several."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from catreg.arrays import Array, Mask
from catreg.core.keyword_aliases import accept_fit_or_object
from catreg.core.model import FittedModel
from catreg.errors import CatregError, match_argument
from catreg.formatting.reports import Report, Table
from catreg.inference.comparability import find_model_names, format_model_lines, require_same_cases
from catreg.inference.components import tabulate_by_component
from catreg.inference.distributions import compute_chi_squared_p, compute_f_p
from catreg.inference.nesting import warn_unless_nested
from catreg.inference.penalized import apply_common_penalty
from catreg.inference.score_tests import compute_nested_score_statistic, compute_score_statistic
from catreg.inference.term_sets import mask_term_parameters
from catreg.inference.working_weights import has_same_variance

ANOVA_TESTS = ("Chisq", "LRT", "F", "Rao", "Cp", "none")


@accept_fit_or_object
def anova(
    fit: FittedModel,
    *others: FittedModel,
    test: str | bool | None = None,
    type: str | int | None = None,
) -> Report:
    """Compare nested fits, or add the terms of one fit sequentially, like R's `anova`.

    Parameters
    ----------
    fit, *others
        Fits to the same rows.
    test
        "Chisq" (or "LRT"), "F", "Rao", "Cp" or "none". The default is "F" if the dispersion is
        estimated, and otherwise "Chisq".
    type
        "I", "II" or "III", for the models whose `anova` has that argument in R. For one `clm`
        the tests are Wald tests.

    Returns
    -------
    Report
        R's table for the model, with a row for each fit or each term.

    Examples
    --------
    >>> full = glm("partic != 'not.work' ~ hincome + children", binomial, data("Womenlf"))
    >>> anova(update(full, ". ~ . - hincome"), full)["Deviance"].round(3).tolist()
    [nan, 4.826]
    """
    fits = [fit, *others]
    require_same_cases(fits, "anova")
    if test is None or test is True:
        test = "Chisq" if np.isinf(fit.estimate.test_df) else "F"
    test = match_argument("test", test or "none", ANOVA_TESTS)
    if others:
        return _compare_fits(fits, find_model_names(fits), test)
    if report := fit.layout.build_anova(None if type is None else str(type)):
        return report
    if type not in (None, "I", 1, "1"):
        raise CatregError(f"anova() adds terms sequentially. For type={type!r}, use Anova().")
    heading = [" Analysis of Deviance Tables", *_format_sequential_heading(fit)]
    return tabulate_by_component(fits, partial(_build_sequential_table, test), heading)


def _compare_fits(fits: Sequence[FittedModel], names: Sequence[str], test: str) -> Report:
    report = None
    if len({fit.layout.comparison_key for fit in fits}) == 1:
        report = fits[0].layout.build_comparison(apply_common_penalty(fits), names, test)
    if report is None and not all(has_same_variance(fits[0], fit) for fit in fits):
        raise CatregError(
            "anova() compares deviances, so it requires fits of the same family. Use AIC(), or "
            "lrtest() if one family is a special case of the other."
        )
    if test not in ("none", "Cp"):
        # A model-specific comparison sorts the fits by rank.
        warn_unless_nested(sorted(fits, key=lambda fit: fit.rank) if report else fits)
    heading = [" Analysis of Deviance Tables", *(f" {x}" for x in format_model_lines(fits)), ""]
    return report or tabulate_by_component(fits, partial(_build_comparison_table, test), heading)


def _format_sequential_heading(fit: FittedModel) -> list[str]:
    return [
        *("", f"Model: {fit.layout.description}"),
        *("", f"Response: {fit.formula.response_label}"),
        *("", "Terms added sequentially (first to last)", "", ""),
    ]


def _build_sequential_table(test: str, fit: FittedModel) -> Table:
    terms = fit.spec.terms
    submodels = [fit.refit_without_terms(terms[i:]) for i in range(len(terms) + 1)]
    deviances: Array = np.array([fit.statistics.compute_deviance(x) for x in submodels])
    residual_df = _compute_residual_df(fit, [submodel.rank for submodel in submodels])
    columns: dict[str, Array] = {
        "Df": _compute_decreases(residual_df),
        "Deviance": np.maximum(_compute_decreases(deviances), 0),
        "Resid. Df": residual_df,
        "Resid. Dev": deviances,
    }
    if test == "Rao":
        is_estimated: Mask = ~np.isnan(fit.estimates)
        statistics = [np.nan]
        for i, submodel in enumerate(submodels[:-1]):
            is_free: Mask = is_estimated & ~mask_term_parameters(fit, terms[i + 1 :])
            statistics.append(compute_score_statistic(fit, submodel.coefficients, is_free))
        columns["Rao"] = np.array(statistics)
    columns |= _compute_test_columns(columns, test, fit)
    frame = pd.DataFrame(columns, ["NULL", *(term.label for term in terms)])
    return Table(frame, ["Analysis of Deviance Table", *_format_sequential_heading(fit)])


def _build_comparison_table(test: str, *fits: FittedModel) -> Table:
    # Fitters differ in how they count observations and in the zero of the deviance. Use the first.
    first = fits[0]
    residual_df = _compute_residual_df(first, [fit.rank for fit in fits])
    values = [fit.statistics.objective_value for fit in apply_common_penalty(fits)]
    deviances: Array = np.array(
        [replace(first.statistics, objective_value=value).deviance for value in values]
    )
    columns: dict[str, Array] = {
        "Resid. Df": residual_df,
        "Resid. Dev": deviances,
        "Df": _compute_decreases(residual_df),
        "Deviance": _compute_decreases(deviances),
    }
    if test == "Rao":
        statistics = [compute_nested_score_statistic(*pair) for pair in pairwise(fits)]
        columns["Rao"] = np.array([np.nan, *statistics])
    columns |= _compute_test_columns(columns, test, max(fits, key=lambda fit: fit.rank))
    frame = pd.DataFrame(columns, range(1, len(fits) + 1))
    return Table(frame, ["Analysis of Deviance Table", "", *format_model_lines(fits)])


def _compute_residual_df(fit: FittedModel, ranks: Sequence[int]) -> Array:
    """Return the residual df that models of these `ranks` have on the cases of `fit`."""
    return np.array([fit.statistics.df_residual + fit.rank - rank for rank in ranks], float)


def _compute_test_columns(
    columns: dict[str, Array], test: str, largest: FittedModel
) -> dict[str, Array]:
    dispersion, test_df = largest.statistics.dispersion, largest.estimate.test_df
    if test == "none":
        return {}
    if test == "Cp":
        ranks: Array = largest.statistics.df_residual + largest.rank - columns["Resid. Df"]
        return {"Cp": columns["Resid. Dev"] + 2 * dispersion * ranks}
    signs: Array = np.sign(columns["Df"])
    df: Array = np.abs(columns["Df"])
    statistics: Array = columns["Rao" if test == "Rao" else "Deviance"] / dispersion * signs
    statistics[statistics < -1e-8] = np.nan
    statistics[df == 0] = np.nan
    if test != "F":
        return {"Pr(>Chi)": compute_chi_squared_p(statistics, df)}
    ratios: Array = statistics / df
    if np.isinf(test_df):
        return {"F": ratios, "Pr(>F)": compute_chi_squared_p(statistics, df)}
    return {"F": ratios, "Pr(>F)": compute_f_p(ratios, df, test_df)}


def _compute_decreases(values: Array) -> Array:
    """Return the previous value minus each value; NaN for the first."""
    differences: Array = np.diff(values, prepend=np.nan)
    return -differences
