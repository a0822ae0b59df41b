"""Warnings about a finished fit: aliasing, separation, singular information and convergence."""

from itertools import compress

import numpy as np

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.errors import emit_warning, format_list
from catreg.estimation.empty_cells import (
    MAX_REPORTED_CELLS,
    extract_case_factor,
    find_empty_cells,
    find_zero_cells,
)
from catreg.formula.terms import Term
from catreg.optimize.identification import Singularity
from catreg.optimize.separation import Separation
from catreg.optimize.solution import SingleSolution

MAX_LOGLIK_SHORTFALL = 1e-3
"""How far below the maximum R's optimizer may stop without a warning."""


def warn_fit_problems(fit: FittedModel, remedy: str = "", aliasing_hint: str = "") -> None:
    """`remedy` extends the advice on separation; `aliasing_hint` replaces that on aliasing."""
    solution, response = fit.solution, fit.formula.response_label
    assert isinstance(solution, SingleSolution)
    if aliased := fit.aliased_columns:
        emit_warning(
            f"In the model of {response}, the coefficients of {format_list(aliased, max_count=20)} "
            "are NA: those columns are constant, or linear combinations of earlier columns. "
            f"{aliasing_hint or 'Drop them from the formula.'}"
        )
    if solution.separation:
        emit_warning(_describe_separation(fit, solution.separation, remedy))
    elif solution.singularity:
        emit_warning(_describe_singularity(fit, solution.singularity, solution.problem.is_concave))
    elif not solution.converged:
        emit_warning(
            f"The model of {response} did not converge in {solution.iterations} iterations, so its "
            "estimates are unreliable. Increase the iteration limit, pass other values for start, "
            "or simplify the model."
        )
    elif not solution.loglik_deficit <= MAX_LOGLIK_SHORTFALL:
        emit_warning(
            f"R's optimizer stopped {solution.loglik_deficit:.3g} log-likelihood units short of "
            f'the maximum for {response}. Omit optimizer="R" to reach it.'
        )


def _describe_singularity(fit: FittedModel, singularity: Singularity, is_concave: bool) -> str:
    response = fit.formula.response_label
    names = format_list(compress(fit.spec.labels, singularity.unidentified), max_count=20)
    if singularity.scale_direction is not None and singularity.scale_changes is not None:
        limits = _describe_scale_limits(fit, singularity.scale_direction, singularity.scale_changes)
        return (
            f"The model of {response} has an unbounded scale effect: {'; '.join(limits)}. The data "
            f"does not determine {names}, so their standard errors are NaN and the fit has not "
            "converged. Merge sparse levels, or drop the term from scale."
        )
    cause = (
        "the fitted probabilities that depend on them are 0 or 1 to machine precision, so the "
        "data is nearly separated"
        if is_concave
        else "other values of them give the same likelihood"
    )
    return (
        f"The model of {response} has a singular information matrix, and does not identify "
        f"{names}: {cause}. Their standard errors are NaN and the fit has not converged. Drop one "
        "of these parameters, or simplify the model."
    )


def _describe_scale_limits(fit: FittedModel, direction: Array, scale_changes: Array) -> list[str]:
    """Describe each diverging coefficient, then each level in which every case's scale diverges."""
    diverging = [(p, x) for p, x in zip(fit.spec.parameters, direction, strict=True) if x]
    limits = [f"{p.label!r} tends to {'plus' if x > 0 else 'minus'} infinity" for p, x in diverging]
    for label in dict.fromkeys(label for p, _ in diverging for label in p.term):
        if (factor := extract_case_factor(fit, label)) is None:
            continue
        codes = factor.codes[fit.training_data.weights > 0]
        for code in np.setdiff1d(codes, codes[scale_changes == 0]):
            limit = "infinity" if scale_changes[codes == code].mean() > 0 else "zero"
            level = factor.levels[code]
            limits.append(f"where {label} is {level!r} the relative scale tends to {limit}")
    return limits


def _describe_separation(fit: FittedModel, separation: Separation, remedy: str) -> str:
    separating = compress(fit.spec.parameters, separation.causes)
    terms = list(dict.fromkeys(parameter.term for parameter in separating if parameter.term))
    causes = f" by {format_list(':'.join(term) for term in terms)}" if terms else ""
    infinite = format_list(compress(fit.spec.labels, separation.infinite), max_count=12)
    if len(fit.outcomes) == 1:
        cells = [cell for term in terms for cell in _describe_zero_cells(fit, term)]
        rows = fit.training_data.cases.index[fit.training_data.weights > 0][separation.cases]
        return (
            f"Separation of {fit.formula.response_label}{causes}: "
            + "".join(f"{cell}; " for cell in cells[:MAX_REPORTED_CELLS])
            + f"the fitted mean tends to a limit of its range in {len(rows)} rows "
            f"({format_list(rows.tolist(), max_count=6)}). There is no finite estimate for "
            f"{infinite}, so ignore those values and their standard errors. "
            "Merge sparse levels or drop the term."
        )
    cells = [cell for term in terms for cell in _describe_empty_cells(fit, term)]
    if unobserved := list(compress(fit.outcomes, ~fit.training_data.counts.any(axis=0))):
        cells.insert(0, f"{format_list(unobserved)} never occurs")
    detail = (
        "; ".join(cells[:MAX_REPORTED_CELLS])
        or f"some outcome has a fitted probability of 0 in {separation.cases.sum()} cases"
    )
    return (
        f"{'Complete' if separation.is_complete else 'Quasi-complete'} separation of "
        f"{fit.formula.response_label}{causes}: {detail}. There is no finite estimate for "
        f"{infinite}, so ignore those values and their standard errors. "
        f"Merge sparse levels or drop the term{remedy and f', or {remedy}'}."
    )


def _describe_zero_cells(fit: FittedModel, term: Term) -> list[str]:
    conditions = (
        " and ".join(f"{label} is {level!r}" for label, level in levels.items())
        for levels in find_zero_cells(fit, term)
    )
    return [f"where {condition} it is always 0" for condition in conditions]


def _describe_empty_cells(fit: FittedModel, term: Term) -> list[str]:
    has_parallel_slopes = fit.spec.is_ordinal and not any(
        parameter.term == term and parameter.equation for parameter in fit.spec.parameters
    )
    descriptions = []
    for levels, absent in find_empty_cells(fit, term):
        observed = [outcome for outcome in fit.outcomes if outcome not in absent]
        # A parallel slope diverges only if all the cases have the lowest or the highest outcome.
        if has_parallel_slopes and observed not in ([fit.outcomes[0]], [fit.outcomes[-1]]):
            continue
        condition = " and ".join(f"{label} is {level!r}" for label, level in levels.items())
        adverb, outcomes = ("always", observed) if len(observed) == 1 else ("never", absent)
        descriptions.append(f"where {condition} it is {adverb} {format_list(outcomes)}")
    return descriptions
