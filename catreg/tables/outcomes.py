"""Coefficients by outcome: a matrix with significance stars, and contrasts between outcomes."""

from itertools import combinations, permutations

import numpy as np
import pandas as pd

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit, require_probabilities
from catreg.errors import CatregError, suppress_warnings
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Table
from catreg.inference.covariance import VcovArgument, resolve_covariance_factor
from catreg.inference.penalized import format_penalized_note, uses_penalized_tests
from catreg.tables.estimates import (
    LIMIT_COLUMNS,
    build_coefficient_table,
    compute_wald_tests,
    exponentiate_estimates,
)

REFERENCE_INDEX = -1
"""Stands for the coefficient of the reference outcome, a zero appended to the others."""


def mnlSig(
    obj: FittedModel,
    pval: float = 0.05,
    two_sided: bool = True,
    flag_sig: bool = True,
    insig_blank: bool = False,
    *,
    vcov: VcovArgument = None,
) -> Table:
    """Mark the significant coefficients with a star, like R's ``DAMisc::mnlSig``.

    Parameters
    ----------
    obj
        A fitted model.
    pval
        The significance level. The p-values are those of ``coeftest``, without an adjustment for
        multiple tests.
    two_sided
        If false, the p-values are halved.
    flag_sig
        Whether to append a star to the significant coefficients.
    insig_blank
        Whether to leave the other cells empty.
    vcov
        The covariance, as in ``coeftest``.

    Returns
    -------
    Table
        Strings, with a row for each outcome or dichotomy; other models have one row.

    Examples
    --------
    >>> mnlSig(multinom("partic ~ hincome", data("Womenlf")))
             (Intercept) hincome
    not.work     -0.290   0.084*
    parttime     -1.701*  0.090*
    """
    require_fit(obj, "mnlSig")
    require_flag("two_sided", two_sided)
    require_flag("flag_sig", flag_sig)
    require_flag("insig_blank", insig_blank)
    if not (isinstance(pval, float) and 0 < pval < 1):
        raise CatregError(f"pval={pval!r} must be between 0 and 1, such as 0.05.")
    table = build_coefficient_table(obj, vcov, with_limits=False)
    conventions, parameters = obj.layout.conventions, obj.spec.parameters
    equations = [p.equation if conventions.equation_column else "" for p in parameters]
    table.index = pd.MultiIndex.from_arrays([equations, conventions.list_term_names(parameters)])
    estimates, p_values = (table[name].unstack(sort=False) for name in ("estimate", "p.value"))
    is_significant = p_values / (1 if two_sided else 2) < pval
    cells = estimates.map(lambda x: "NA" if np.isnan(x) else f"{x:.3f}")
    if flag_sig:
        cells += is_significant.map(lambda has_star: "*" if has_star else "")
    cells = cells.where(is_significant, "") if insig_blank else cells
    footer = ["", *format_penalized_note()] if uses_penalized_tests(obj, vcov) else []
    return Table(cells, formatter=_format_starred_frame, footer=footer)


def _format_starred_frame(frame: pd.DataFrame, digits: int | None) -> list[str]:
    return format_frame(frame.map(lambda x: x if x.endswith("*") else f"{x} "))


def outcome_contrasts(
    fit: FittedModel,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    *,
    both_ways: bool = False,
    vcov: VcovArgument = None,
) -> pd.DataFrame:
    """Contrast the coefficients of every pair of outcomes, like Stata's ``listcoef``.

    In R, this requires ``relevel`` and a refit.

    Parameters
    ----------
    fit
        A model with a reference outcome. For ``mlogit``, only the intercepts and the
        case-specific variables are contrasted.
    conf_level
        The level of the confidence intervals.
    exponentiate
        Whether to return ratios. ``std.error`` stays on the log scale.
    both_ways
        Whether to list each pair in both orders.
    vcov
        The covariance, as in ``coeftest``.

    Returns
    -------
    DataFrame
        For each ``term``, the coefficient that ``outcome`` would have with ``versus`` as the
        reference, with the columns of ``tidy``.

    Examples
    --------
    >>> fit = multinom("partic ~ hincome", data("Womenlf"))
    >>> outcome_contrasts(fit).query("term == 'hincome'").iloc[:, :5].round(3)
        outcome    versus     term  estimate  std.error
    1  not.work  fulltime  hincome     0.084      0.025
    3  parttime  fulltime  hincome     0.090      0.031
    5  parttime  not.work  hincome     0.007      0.023
    """
    require_probabilities(fit, "outcome_contrasts")
    require_flag("exponentiate", exponentiate)
    require_flag("both_ways", both_ways)
    outcomes, term_indices = _index_coefficients(fit)
    coefficients: Array = np.append(fit.estimate.coefficients, 0)
    factor: Array = np.pad(resolve_covariance_factor(fit, vcov), ((0, 1), (0, 0)))
    pairs = (permutations if both_ways else combinations)(range(len(outcomes)), 2)
    rows = [
        (outcomes[j], outcomes[k], term, indices[j], indices[k])
        for k, j in pairs
        for term, indices in term_indices.items()
    ]
    names = pd.DataFrame(rows, columns=["outcome", "versus", "term", "plus", "minus"])
    plus, minus = (names.pop(side).to_numpy() for side in ("plus", "minus"))
    differences: Array = coefficients[plus] - coefficients[minus]
    errors: Array = np.linalg.norm(factor[plus] - factor[minus], axis=1)
    tests = compute_wald_tests(differences, errors, fit.estimate.test_df, conf_level)
    if uses_penalized_tests(fit, vcov):
        columns = ["p.value", *LIMIT_COLUMNS]
        for versus, group in names.groupby("versus", sort=False):
            table = _tabulate_with_reference(fit, str(versus), conf_level)
            keys = pd.MultiIndex.from_frame(group[["outcome", "term"]])
            tests.loc[group.index, columns] = table.loc[keys, columns].to_numpy()
    return names.join(exponentiate_estimates(tests) if exponentiate else tests)


def _tabulate_with_reference(fit: FittedModel, reference: str, level: float) -> pd.DataFrame:
    """Return the tests by outcome and term. Firth's fit is invariant to the choice of reference."""
    if reference != fit.layout.conventions.reference:
        with suppress_warnings():
            fit = fit.refit_same_rows(ref=reference)
    outcomes, term_indices = _index_coefficients(fit)
    keys = pd.MultiIndex.from_product([list(term_indices), outcomes[1:]]).swaplevel()
    rows = [index for indices in term_indices.values() for index in indices[1:]]
    return build_coefficient_table(fit, level=level).iloc[rows].set_axis(keys)


def _index_coefficients(fit: FittedModel) -> tuple[list[str], dict[str, list[int]]]:
    """Return the outcomes, reference first, and by term the index of each one's coefficient."""
    reference, conventions = fit.layout.conventions.reference, fit.layout.conventions
    term_indices: dict[str, list[int]] = {}
    terms = conventions.list_term_names(fit.spec.parameters)
    for i, (p, term) in enumerate(zip(fit.spec.parameters, terms, strict=True)):
        if p.equation and p.block == "location":
            key = term if conventions.equation_column else p.column
            term_indices.setdefault(key, [REFERENCE_INDEX]).append(i)
    term_indices = {key: x for key, x in term_indices.items() if len(x) == len(fit.outcomes)}
    if reference is None or not term_indices:
        raise CatregError(
            "outcome_contrasts() needs coefficients that compare each outcome with a reference, "
            f"and this model ({fit.layout.description}) has none. Fit multinom(), or compare "
            "probabilities with avg_comparisons()."
        )
    return [reference, *(x for x in fit.outcomes if x != reference)], term_indices
