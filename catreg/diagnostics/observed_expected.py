"""Observed and expected outcomes, by case and by group of cases."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.residuals import compute_fitted_mean
from catreg.data.numeric.compact import sum_by_code
from catreg.diagnostics.grouping import GroupAssignment
from catreg.errors import CatregError


@dataclass(frozen=True, eq=False)
class ObservedExpected:
    """The response and the fitted probabilities of the cases of positive weight."""

    outcomes: tuple[str, ...]
    weights: Array
    proportions: Array
    """(cases, outcomes)"""
    probabilities: Array
    """(cases, outcomes)"""

    @classmethod
    def from_fit(cls, fit: FittedModel) -> Self:
        if not fit.spec.family.mean_sums_to_one:
            raise CatregError(
                "This tool compares observed outcomes with their probabilities, but the fit models "
                f"the mean of {fit.formula.response_label}. Use saturated_test() or rstandard()."
            )
        data = fit.training_data
        rows = slice(None) if data.weights.all() else data.weights > 0
        probabilities = compute_fitted_mean(fit)
        return cls(fit.outcomes, data.weights[rows], data.observed[rows], probabilities[rows])

    @cached_property
    def counts(self) -> Array:
        return np.asarray(self.proportions * self.weights[:, None])

    @cached_property
    def outcome_totals(self) -> Array:
        return np.asarray(self.weights @ self.proportions)

    @property
    def total_weight(self) -> float:
        return float(self.weights.sum())

    @property
    def ordinal_scores(self) -> Array:
        """Each case's expected category, numbered from 1."""
        return np.asarray(self.probabilities @ np.arange(1.0, len(self.outcomes) + 1))

    @property
    def modal_proportion(self) -> float:
        return float(self.outcome_totals.max() / self.total_weight)

    @property
    def accuracy(self) -> float:
        return float(compute_accuracy(self.counts, self.probabilities))

    def sum_by_group(self, assignment: GroupAssignment) -> GroupedCounts:
        case_indices, groups, weights, warning = assignment
        observed, expected = (
            sum_by_code(groups, groups.max() + 1, values.T[:, case_indices] * weights)
            for values in (self.proportions, self.probabilities)
        )
        return GroupedCounts(self.outcomes, observed, expected, warning)


@dataclass(frozen=True, eq=False)
class GroupedCounts:
    outcomes: tuple[str, ...]
    observed: Array
    """(groups, outcomes)"""
    expected: Array
    """(groups, outcomes)"""
    grouping_warning: str

    @property
    def group_count(self) -> int:
        return len(self.observed)

    @property
    def nonzero_expected(self) -> Array:
        """An alternative that is unavailable to every case of a group is a structural zero."""
        return np.asarray(self.expected[self.expected != 0])

    @property
    def free_cell_count(self) -> int:
        """The number of cells that can vary when each group's total is fixed."""
        return len(self.nonzero_expected) - self.group_count

    @property
    def pearson_residuals(self) -> Array:
        differences: Array = self.observed - self.expected
        with np.errstate(all="ignore"):
            residuals: Array = differences / np.sqrt(self.expected)
        return np.where(differences == 0, 0, residuals)

    @property
    def pearson_chi_squared(self) -> float:
        return float(np.sum(self.pearson_residuals**2))

    @property
    def deviance(self) -> float:
        return max(float(2 * scipy.special.rel_entr(self.observed, self.expected).sum()), 0.0)

    @property
    def warning(self) -> str:
        """Why a chi-squared test on these counts is unreliable; empty if it is not."""
        if self.grouping_warning or not (sparse_count := np.sum(self.nonzero_expected < 1)):
            return self.grouping_warning
        return (
            f"{sparse_count} of the {len(self.nonzero_expected)} expected counts are below 1, so "
            "the chi-squared approximation may be poor. Fewer groups would help."
        )

    def label_cells(self, values: Array) -> pd.DataFrame:
        index = pd.RangeIndex(1, self.group_count + 1, name="group")
        return pd.DataFrame(values, index, list(self.outcomes))


def compute_accuracy(counts: Array, probabilities: Array) -> Array:
    """Return the proportion of cases whose most probable outcome is the observed one.

    `probabilities` is (cases, outcomes), or (draws, cases, outcomes).
    """
    correct_counts = counts[np.arange(len(counts)), probabilities.argmax(axis=-1)]
    return np.asarray(correct_counts.sum(axis=-1) / counts.sum())


def compute_error_reduction(accuracy: Array | float, baseline_accuracy: Array | float) -> Array:
    """Return the proportional reduction in error; NaN where the baseline has no errors."""
    baseline_error = 1 - np.asarray(baseline_accuracy)
    return np.asarray(1 - (1 - accuracy) / np.where(baseline_error > 0, baseline_error, np.nan))
