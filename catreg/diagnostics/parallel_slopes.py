"""`brant`: a Wald test that the slopes are equal at every threshold of an ordered response."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from catreg.arrays import Array, Mask
from catreg.core.capabilities import get_latent_link
from catreg.core.model import FittedModel
from catreg.diagnostics.requirements import require_ordered_outcomes
from catreg.errors import CatregError, emit_warning, format_list
from catreg.estimation.binary_splits import BinarySplits, fit_binary_splits
from catreg.estimation.empty_cells import MAX_REPORTED_CELLS, find_empty_cells
from catreg.families.links import Link
from catreg.formatting.numbers import format_number
from catreg.formatting.reports import Report
from catreg.formula.terms import Term
from catreg.inference.distributions import compute_chi_squared_p

OMNIBUS = "Omnibus"
CHARACTERS_PER_TAB = 7
SIGN_WINDOW_RADIUS = 500
"""The number of cases on each side of the one from which the sign convention is inferred."""


@dataclass(frozen=True, eq=False, repr=False)
class Brant(Report):
    tests: pd.DataFrame
    slopes: pd.DataFrame
    """A row for each coefficient (`term`) and `split`: the binary model's `estimate` and
    `std.error`, and the ordinal model's `common` and `common.std.error`."""

    def format_lines(self, digits: int | None = None) -> list[str]:
        spans = [-(-len(name) // CHARACTERS_PER_TAB) for name in self.tests.index]
        tab_count = max(2, *spans)
        rows = [
            name
            + "\t" * (tab_count + 1 - span)
            + "\t".join(format_number(round(x, digits or 2)) for x in values)
            for name, span, values in zip(self.tests.index, spans, self.tests.values, strict=True)
        ]
        rule = "-" * (28 + 8 * tab_count)
        header = "Test for" + "\t" * (tab_count - 1) + "\t".join(self.tests.columns)
        return [rule, header, rule, *rows, rule, "", "H0: Parallel Regression Assumption holds"]

    def to_frame(self) -> pd.DataFrame:
        return self.tests.copy()


def brant(model: FittedModel, by_var: bool = False) -> Brant:
    """Run Brant's test of parallel slopes (proportional odds), like R's ``brant::brant``.

    It fits a binary model at each threshold, with the link and weights of ``model``, and compares
    their slopes. A small probability is evidence against parallel slopes.

    Parameters
    ----------
    model
        A cumulative fit with parallel slopes and at least three outcomes.
    by_var
        Whether to test terms instead of single coefficients.

    Returns
    -------
    Brant
        ``tests`` has the statistics, and ``slopes`` the estimates of the binary models. A
        statistic is NaN, with a warning, if its covariance estimate is not positive definite.

    Examples
    --------
    >>> test = brant(polr("Improved ~ Sex + Treatment + Age", data("Arthritis")))
    >>> test["X2"].round(2).to_dict()
    {'Omnibus': 3.03, 'SexMale': 1.77, 'TreatmentTreated': 0.0, 'Age': 1.02}
    """
    link = _require_parallel_slopes(model)
    splits, design = fit_binary_splits(model, link.mirror), model.spec.designs[0]
    is_estimated = ~np.isnan(splits.solutions[0].coefficients)
    slope_indices = [j for j, term in enumerate(design.column_terms) if term and is_estimated[j]]
    names = [":".join(term) for term in design.column_terms] if by_var else design.columns
    hypotheses = {OMNIBUS: slope_indices}
    for j in slope_indices:
        hypotheses.setdefault(names[j], []).append(j)
    statistics = _compute_equality_statistics(splits, list(hypotheses.values()))
    df = [(len(splits.solutions) - 1) * len(indices) for indices in hypotheses.values()]
    undefined_rows = [name for name, x in zip(hypotheses, statistics, strict=True) if np.isnan(x)]
    problems = (
        _describe_fit_problem(model, splits, names),
        _describe_undefined_rows(splits, undefined_rows),
    )
    if any(problems):
        emit_warning(" ".join(filter(None, problems)))
    tests = {"X2": statistics, "df": df, "probability": compute_chi_squared_p(statistics, df)}
    slopes = _tabulate_slopes(model, splits, slope_indices)
    return Brant(pd.DataFrame(tests, list(hypotheses)), slopes)


def _require_parallel_slopes(fit: FittedModel) -> Link:
    """Return the link of the latent variable."""
    require_ordered_outcomes(fit, "brant", "Its slopes are not assumed to be parallel.")
    if len(fit.outcomes) < 3:
        raise CatregError("brant() compares thresholds, but two outcomes have only one.")
    is_common = np.array([p.block == "location" and not p.equation for p in fit.spec.parameters])
    if nonparallel := [term.label for term in fit.spec.terms if not is_common[term.members].all()]:
        raise CatregError(
            f"brant() needs parallel slopes, but the model has {format_list(nonparallel)}. "
            "Use nominal_test(), or refit without those nonparallel effects."
        )
    if not any(np.isfinite(fit.estimates[term.members]).any() for term in fit.spec.terms):
        raise CatregError("brant() compares slopes, but the model has none. Add a predictor.")
    if (link := get_latent_link(fit)) is None:
        raise CatregError(
            "brant() needs a cumulative model with parallel slopes, such as polr(). Compare this "
            "one with its non-parallel version by lrtest()."
        )
    return link


def _compute_equality_statistics(splits: BinarySplits, hypotheses: list[list[int]]) -> list[float]:
    """Test, for each list of design columns, that its coefficients are equal in all splits."""
    differences: Array = np.diff(splits.thetas, axis=0)
    covariance: Array = np.diff(np.diff(splits.compute_joint_covariance(), axis=0), axis=1)
    statistics = []
    for column_indices in hypotheses:
        basis = splits.build_coefficient_basis(column_indices)
        values: Array = (differences @ basis.T).ravel()
        blocks: Array = basis @ covariance @ basis.T
        matrix = blocks.swapaxes(1, 2).reshape(len(values), -1)
        statistics.append(_compute_definite_form(values, matrix))
    return statistics


def _compute_definite_form(values: Array, covariance: Array) -> float:
    """Return v' V^-1 v, or NaN unless V is positive definite."""
    if not np.isfinite(covariance).all():
        return np.nan
    try:
        whitened: Array = np.linalg.solve(np.linalg.cholesky(covariance), values)
    except np.linalg.LinAlgError:
        return np.nan
    return float(whitened @ whitened)


def _tabulate_slopes(
    fit: FittedModel, splits: BinarySplits, slope_indices: list[int]
) -> pd.DataFrame:
    """All slopes are signed so that a positive value favors higher outcomes."""
    solutions = splits.solutions
    columns = [fit.spec.designs[0].columns[j] for j in slope_indices]
    index_by_column = {p.column: i for i, p in enumerate(fit.spec.parameters) if p.term}
    parameter_indices = np.repeat([index_by_column[column] for column in columns], len(solutions))
    factors = [solution.covariance_factor[slope_indices] for solution in solutions]
    sign = _infer_slope_sign(fit, parameter_indices[0], slope_indices[0])
    table = {
        "term": np.repeat(columns, len(solutions)),
        "split": [f"{low}|{high}" for low, high in pairwise(fit.outcomes)] * len(columns),
        "estimate": np.ravel([solution.coefficients[slope_indices] for solution in solutions], "F"),
        "std.error": np.linalg.norm(factors, axis=2).ravel("F"),
        "common": sign * fit.estimates[parameter_indices],
        "common.std.error": fit.standard_errors[parameter_indices],
    }
    return pd.DataFrame(table)


def _infer_slope_sign(fit: FittedModel, parameter_index: int, column_index: int) -> float:
    """Return 1 if a larger slope favors higher outcomes, and -1 under the opposite convention."""
    column = fit.spec.designs[0].build_matrix(fit.training_data.frame)[column_index]
    max_index, perturbed = int(np.abs(column).argmax()), fit.estimates
    perturbed[parameter_index] += 1 / abs(column[max_index])
    window = slice(max(max_index - SIGN_WINDOW_RADIUS, 0), max_index + SIGN_WINDOW_RADIUS)
    predictor = fit.build_predictor().select_cases(window)
    changes: Array = column[window] @ (predictor(perturbed) - predictor(fit.estimates))
    return float(np.sign(changes @ np.arange(len(changes))))


def _describe_fit_problem(fit: FittedModel, splits: BinarySplits, names: Sequence[str]) -> str:
    """Describe separation or non-convergence of the binary models; empty if there is neither."""
    terms = fit.spec.designs[0].column_terms
    is_infinite: Mask = np.any([solution.infinite for solution in splits.solutions], axis=0)
    if column_indices := [j for j in np.flatnonzero(is_infinite).tolist() if terms[j]]:
        separating_terms = dict.fromkeys(terms[j] for j in column_indices)
        cells = [cell for term in separating_terms for cell in _describe_empty_cells(fit, term)]
        detail = f": {'; '.join(cells[:MAX_REPORTED_CELLS])}" if cells else ""
        return (
            f"A binary model of brant() is separated{detail}. The omnibus row and those of "
            f"{format_list(dict.fromkeys(names[j] for j in column_indices))} are unreliable. "
            "Merge sparse levels, or use nominal_test()."
        )
    if not all(solution.converged for solution in splits.solutions):
        return "A binary model of brant() did not converge. Use nominal_test() instead."
    return ""


def _describe_empty_cells(fit: FittedModel, term: Term) -> list[str]:
    """Only an absent lowest or highest outcome separates a binary model."""
    return [
        f"no row has {' and '.join(f'{label} = {level}' for label, level in levels.items())} "
        f"with {fit.formula.response_label} = {outcome}"
        for levels, absent_outcomes in find_empty_cells(fit, term)
        for outcome in absent_outcomes
        if outcome in (fit.outcomes[0], fit.outcomes[-1])
    ]


def _describe_undefined_rows(splits: BinarySplits, row_names: Sequence[str]) -> str:
    if not row_names:
        return ""
    # Each case's term in the covariance is positive semidefinite unless its fitted curves cross.
    crossing_count = splits.count_crossing_cases()
    cause = (
        f"the fitted curves of the binary models cross, which gives {crossing_count} of the cases "
        "a negative probability of some outcome"
        if crossing_count
        else "the binary models do not determine the differences between their slopes"
    )
    return (
        f"The X2 of {format_list(row_names)} in brant() is NaN, because its covariance estimate "
        f"is not positive definite: {cause}. Simplify the model, or merge sparse outcomes."
    )
