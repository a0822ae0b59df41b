"""Combinations of factor levels in which some outcome never occurs: a cause of separation."""

from typing import NamedTuple

import numpy as np

from catreg.core.model import FittedModel
from catreg.formula.terms import Term
from catreg.formula.values import Factor

MAX_REPORTED_CELLS = 6


class EmptyCells(NamedTuple):
    levels: dict[str, str]
    """The level of each factor, by variable label."""
    absent_outcomes: list[str]


def find_empty_cells(fit: FittedModel, term: Term) -> list[EmptyCells]:
    """Cross-tabulate the outcomes with the factors and 0/1 variables of `term`."""
    factors = {label: x for label in term if (x := extract_case_factor(fit, label)) is not None}
    if not factors:
        return []
    codes = np.array([factor.codes for factor in factors.values()])
    patterns, pattern_indices = np.unique(codes, axis=1, return_inverse=True)
    table = np.array([np.bincount(pattern_indices, x) for x in fit.training_data.counts.T])
    return [
        EmptyCells(
            {label: factors[label].levels[i] for label, i in zip(factors, pattern, strict=True)},
            [outcome for outcome, total in zip(fit.outcomes, totals, strict=True) if not total],
        )
        for pattern, totals in zip(patterns.T, table.T, strict=True)
        if totals.any() and not totals.all()
    ]


def find_zero_cells(fit: FittedModel, term: Term) -> list[dict[str, str]]:
    """Return the combinations of the levels of `term` in which a numeric response is always 0."""
    factors = {label: x for label in term if (x := extract_case_factor(fit, label)) is not None}
    if not factors:
        return []
    data = fit.training_data
    codes = np.array([factor.codes for factor in factors.values()])
    patterns, pattern_indices = np.unique(codes, axis=1, return_inverse=True)
    totals, weights = (np.bincount(pattern_indices, x) for x in (data.counts[:, 0], data.weights))
    return [
        {label: factors[label].levels[i] for label, i in zip(factors, pattern, strict=True)}
        for pattern in patterns.T[(totals == 0) & (weights > 0)]
    ]


def extract_case_factor(fit: FittedModel, label: str) -> Factor | None:
    """Return variable `label` for each case, or None unless it is a factor or a 0/1 variable."""
    value = fit.training_data.frame.values[label][fit.training_data.case_rows]
    if isinstance(value, np.ndarray) and np.isin(value, (0, 1)).all():
        return Factor(value.astype(np.int8), ("0", "1"))
    return value if isinstance(value, Factor) else None
