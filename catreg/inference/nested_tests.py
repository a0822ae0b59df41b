"""`lrtest`, `waldtest` and `change_in_coef`: comparisons along a sequence of nested models."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from itertools import pairwise
from numbers import Integral

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask
from catreg.core.capabilities import get_components, get_link
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.formatting.reports import Report, Table
from catreg.inference.comparability import (
    format_model_lines,
    list_offset_labels,
    list_parameter_keys,
    require_same_cases,
)
from catreg.inference.components import split_by_component, tabulate_by_component
from catreg.inference.covariance import (
    VcovArgument,
    parse_vcov_arguments,
    resolve_covariance_factor,
)
from catreg.inference.criteria import logLik
from catreg.inference.distributions import compute_chi_squared_p, resolve_denominator_df
from catreg.inference.hypotheses import WALD_TESTS, compute_joint_wald, compute_wald_columns
from catreg.inference.nesting import warn_unless_nested
from catreg.inference.penalized import apply_common_penalty
from catreg.inference.term_sets import ModelFormulas

type ModelArgument = FittedModel | str | int | Sequence[str | int] | None
"""A fit, an `update` formula, or terms to drop by label or one-based index; None drops all."""
type NameFunction = Callable[[FittedModel], str]


def lrtest(object: FittedModel, *others: ModelArgument, name: NameFunction | None = None) -> Report:
    """Compare nested models by their likelihood ratio, like R's `lmtest::lrtest`.

    Parameters
    ----------
    object
        The first fit.
    *others
        Each is a fit, or a change to the preceding model: a formula, or terms to drop, by label
        or one-based index. By default, all terms are dropped. Refits use the same rows.
    name
        Computes the heading's label of a fit; by default, its formula.

    Returns
    -------
    Report
        A row for each model, with its test against the preceding model.

    Examples
    --------
    >>> lrtest(clm("rating ~ temp + contact", data("wine")), "contact")["Chisq"].round(3).tolist()
    [nan, 11.043]
    """
    fits = _build_model_sequence("lrtest", object, others)
    if not all(fit.statistics.has_likelihood for fit in fits):
        raise CatregError(
            'A quasi-likelihood has no likelihood-ratio test. Use anova(test="F") or waldtest().'
        )
    heading = _format_heading("Likelihood ratio test", fits, name)
    build_table = partial(_build_ratio_table, heading, warn_unless_nested(fits))
    return tabulate_by_component(fits, build_table, [*heading, ""], blank_line_count=1)


def waldtest(
    object: FittedModel,
    *others: ModelArgument,
    vcov: VcovArgument = None,
    test: str | None = None,
    name: NameFunction | None = None,
    vcov_: VcovArgument = None,
) -> Report:
    """Compare nested models by Wald tests, like R's `lmtest::waldtest`.

    Parameters
    ----------
    object, *others, name
        As in `lrtest`.
    vcov, vcov_
        The covariance of the larger model of each pair, as in `coeftest`. With more than two
        models it cannot be a matrix.
    test
        "Chisq" or "F". As in R, the default is "F" only for `glm`.

    Returns
    -------
    Report
        A row for each model, with its test against the preceding model.

    Examples
    --------
    >>> fit = clm("rating ~ temp + contact", data("wine"))
    >>> waldtest(fit, "temp", vcov=sandwich)["Chisq"].round(2).tolist()
    [nan, 26.57]
    """
    fits, vcov = (
        _build_model_sequence("waldtest", object, others),
        parse_vcov_arguments(vcov, vcov_),
    )
    test = match_argument("test", test or object.layout.tool_defaults.wald_test, WALD_TESTS)
    if len(fits) > 2 and vcov is not None and not callable(vcov):
        raise CatregError("With more than two models, vcov must be a function, such as sandwich.")
    parents = {x: fit for fit in fits for x in (fit, *get_components(fit).values())}

    @cache
    def compute_factors(fit: FittedModel) -> dict[FittedModel, Array]:
        return split_by_component(fit, resolve_covariance_factor(fit, vcov))

    heading = _format_heading("Wald test", fits, name)
    build_table = partial(
        _build_wald_table, heading, test, lambda x: compute_factors(parents[x])[x]
    )
    report = tabulate_by_component(fits, build_table, [*heading, ""], blank_line_count=1)
    warn_unless_nested(fits)
    return report


def change_in_coef(full: FittedModel, reduced: ModelArgument) -> pd.DataFrame:
    """Return the percentage change in each coefficient when other terms are dropped.

    Hosmer and Lemeshow retain a variable whose removal changes another coefficient by more than
    20%. R has no function for this.

    Parameters
    ----------
    full
        The fit with all the terms.
    reduced
        A fit to the same rows or, as in `lrtest`, a formula or the terms to drop.

    Returns
    -------
    DataFrame
        For each common coefficient except intercepts and thresholds, both estimates and
        100 (reduced - full) / full.

    Examples
    --------
    >>> fit = glm("partic != 'not.work' ~ hincome + children", binomial, data("Womenlf"))
    >>> change_in_coef(fit, "hincome").round(3)
                      full  reduced  percent.change
    childrenpresent -1.576   -1.565          -0.696
    """
    _, smaller = _build_model_sequence("change_in_coef", full, [reduced])
    if smaller.rank > full.rank:
        raise CatregError("change_in_coef() takes the full model first, and then the reduced one.")
    reduced_estimates = dict(zip(list_parameter_keys(smaller), smaller.estimates, strict=True))
    full_rows = zip(full.spec.parameters, list_parameter_keys(full), full.estimates, strict=True)
    pairs = {
        parameter.label: (estimate, reduced_estimates[key])
        for parameter, key, estimate in full_rows
        if parameter.term and key in reduced_estimates
    }
    if not pairs:
        raise CatregError("The two models share no coefficient except intercepts and thresholds.")
    table = pd.DataFrame(np.array(list(pairs.values())), list(pairs), ["full", "reduced"])
    table["percent.change"] = 100 * (table["reduced"] - table["full"]) / table["full"]
    return table


def _build_model_sequence(
    tool: str, first: FittedModel, others: Sequence[ModelArgument]
) -> list[FittedModel]:
    fits = [require_fit(first, tool)]
    for other in others or [None]:
        fits.append(other if isinstance(other, FittedModel) else _apply_change(fits[-1], other))
    require_same_cases(fits, tool)
    return fits


def _apply_change(fit: FittedModel, change: object) -> FittedModel:
    if isinstance(change, str) and "~" in change:
        return fit.refit_same_rows(change)
    formulas = ModelFormulas(fit.spec.formulas)
    terms = formulas.main_terms if change is None else []
    for item in [] if change is None else np.array(change, object).ravel():
        if isinstance(item, str):
            terms += formulas.parse_scope(item)
        elif isinstance(item, Integral) and 1 <= int(item) <= len(formulas.terms):
            terms.append(formulas.terms[int(item) - 1])
        else:
            raise CatregError(
                f"Cannot compare the model with {item!r}. Pass a fit, a formula, or terms by "
                f"label or by index from 1 to {len(formulas.terms)}."
            )
    return formulas.apply_change("-", formulas.match_terms(terms)).refit_model(fit)


def _format_heading(
    title: str, fits: Sequence[FittedModel], name: NameFunction | None
) -> list[str]:
    if name is None:
        return [title, "", *format_model_lines(fits)]
    if not callable(name):
        raise CatregError("name must be a function that returns the label of a fit.")
    return [title, "", *(f"Model {i}: {name(fit)}" for i, fit in enumerate(fits, 1))]


def _build_ratio_table(heading: list[str], are_spaces_nested: bool, *fits: FittedModel) -> Table:
    ranks: Array = np.array([logLik(fit).df for fit in fits], float)
    logliks: Array = np.array([fit.loglik for fit in apply_common_penalty(fits)])
    df: Array = np.diff(ranks, prepend=np.nan)
    statistics: Array = 2 * np.diff(logliks, prepend=np.nan)
    tolerances: Array = 1e-6 * (1 + np.abs(logliks))
    is_larger_worse: Mask = statistics * np.sign(df) < -tolerances
    if are_spaces_nested and is_larger_worse.any():
        emit_warning(
            "The larger model has the lower likelihood, so the models are not nested. Compare them "
            "by AIC()."
        )
    statistics = np.abs(statistics)
    p_values = compute_chi_squared_p(statistics, np.abs(df))
    p_values[is_larger_worse] = np.nan
    columns = {"#Df": ranks, "LogLik": logliks, "Df": df, "Chisq": statistics}
    return Table(pd.DataFrame(columns | {"Pr(>Chisq)": p_values}, range(1, len(fits) + 1)), heading)


def _build_wald_table(
    heading: list[str], test: str, get_factor: Callable[[FittedModel], Array], *fits: FittedModel
) -> Table:
    statistics, denominator_df = [np.nan], [np.nan]
    for pair in pairwise(fits):
        smaller, larger = sorted(pair, key=lambda fit: (fit.rank, len(fit.spec.labels)))
        indices = _find_extra_parameters(smaller, larger)
        values, factor = larger.estimates[indices], get_factor(larger)[indices]
        statistics.append(compute_joint_wald(values, factor, larger.rank - smaller.rank))
        denominator_df.append(resolve_denominator_df(larger.estimate))
    residual_df: Array = np.array([fit.statistics.df_residual for fit in fits], float)
    df: Array = -np.diff(residual_df, prepend=np.nan)
    tests = compute_wald_columns(test, np.array(statistics), np.abs(df), np.array(denominator_df))
    columns = {"Res.Df": residual_df, "Df": df} | tests
    return Table(pd.DataFrame(columns, range(1, len(fits) + 1)), heading)


def _find_extra_parameters(smaller: FittedModel, larger: FittedModel) -> Integers:
    """Return the indices in `larger` of the parameters that `smaller` fixes at zero."""
    smaller_indices, larger_indices = map(_index_estimated_parameters, (smaller, larger))
    is_same_kind = _describe_model_kind(smaller) == _describe_model_kind(larger)
    if not (is_same_kind and smaller_indices.keys() <= larger_indices.keys()):
        raise CatregError(
            "waldtest() requires one model to equal the other with some coefficients at zero. "
            "Use lrtest() if they are nested in another way, and otherwise AIC()."
        )
    return np.array([i for key, i in larger_indices.items() if key not in smaller_indices], int)


def _index_estimated_parameters(fit: FittedModel) -> dict[Hashable, int]:
    is_aliased = np.isnan(fit.estimate.coefficients)
    return {key: i for i, key in enumerate(list_parameter_keys(fit)) if not is_aliased[i]}


def _describe_model_kind(fit: FittedModel) -> tuple[str, ...]:
    """Return what must agree, besides the parameters, for one fit to restrict another."""
    link, description = get_link(fit), fit.layout.description
    if fit.layout.tool_defaults.auxiliary_parameter_count:
        # The parenthesized estimate of theta differs between nested fits.
        description = re.sub(r"\([^)]*\)", "", description, count=1)
    return description, "" if link is None else link.name, *list_offset_labels(fit)
