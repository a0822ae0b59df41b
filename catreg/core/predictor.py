"""The mean on fixed data as a function of the coefficients, with its derivatives.

Every model is a few linear predictors and an inverse link that maps them to each case's mean. A
Jacobian therefore costs one inverse link per linear predictor, not one prediction per coefficient.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from catreg.arrays import Array, Integers, Rows
from catreg.data.rows.cases import Cases

# Powers of two are added to a large linear predictor without rounding.
CENTRAL_STEP = 2.0**-17
ONE_SIDED_STEP = 2.0**-21
MAX_JACOBIAN_CELLS = 2**20


class LinearPredictorTerm(NamedTuple):
    """`linear_predictors[rows] += coefficients[parameters] @ X`"""

    X: Array
    """(columns, cases), in the original units of the design."""
    parameters: Integers
    """(rows, columns): indices of coefficients."""
    rows: slice


@dataclass(frozen=True, eq=False)
class Predictor:
    cases: Cases
    terms: tuple[LinearPredictorTerm, ...]
    offset: Array
    """(predictors, cases), or (predictors, 1)."""
    inverse_link: Callable[[Array], Array]
    """Maps (predictors, cases) to (outcomes, cases)."""
    logsum: Callable[[Array], Array] | None = None
    """In a choice model, maps (predictors, cases) to (1, cases): the expected maximum utility."""
    compute_predictor_scales: Callable[[Array], Array] | None = None
    """Maps (predictors, cases) to the scale on which the inverse link varies; None means 1."""
    invariant_direction: Array | None = None
    """(predictors,): a direction that leaves the mean constant. Its last nonzero element is 1."""
    mean_sums_to_one: bool = False
    """Lets derivatives use that constraint to avoid cancellation. Set it from the family."""

    def __call__(self, coefficients: Array) -> Array:
        """Return (cases, outcomes)."""
        with np.errstate(all="ignore"):
            return self.inverse_link(self.compute_linear_predictors(coefficients)).T

    def replace_inverse_link(self, inverse_link: Callable[[Array], Array]) -> Predictor:
        """Return another function of the same linear predictors."""
        return replace(
            self, inverse_link=inverse_link, invariant_direction=None, mean_sums_to_one=False
        )

    def select_cases(self, indices: Rows) -> Predictor:
        return replace(
            self,
            cases=Cases(self.cases.labels, self.cases.indices[indices]),
            terms=tuple(term._replace(X=term.X[:, indices]) for term in self.terms),
            offset=self.offset if self.offset.shape[1] == 1 else self.offset[:, indices],
        )

    def average_consecutive_cases(self, weights: Array) -> Predictor:
        """Merge each `len(weights)` cases into one, by a weighted sum of linear predictors."""
        case_count = len(self.cases) // len(weights)

        def average_columns(X: Array) -> Array:
            return np.asarray(X.reshape(len(X), case_count, len(weights)) @ weights)

        return replace(
            self,
            cases=Cases(self.cases.labels[:case_count]),
            terms=tuple(term._replace(X=average_columns(term.X)) for term in self.terms),
            offset=self.offset if self.offset.shape[1] == 1 else average_columns(self.offset),
        )

    @np.errstate(all="ignore")
    def predict_draws(self, draws: Array) -> Array:
        """Return (outcomes, draws, cases), for `draws` of shape (draws, coefficients)."""
        eta = self.compute_draw_predictors(draws)
        means = self.inverse_link(eta.reshape(len(eta), -1))
        return means.reshape(len(means), *eta.shape[1:])

    def compute_draw_predictors(self, draws: Array) -> Array:
        """Return the linear predictors as (predictors, draws, cases)."""
        draws = np.nan_to_num(draws)
        eta = np.empty((len(self.offset), len(draws), len(self.cases)))
        eta[:] = self.offset[:, None]
        for X, parameters, rows in self.terms:
            eta[rows] += draws[:, parameters].swapaxes(0, 1) @ X
        return eta

    def compute_linear_predictors(self, coefficients: Array) -> Array:
        """Return (predictors, cases). An aliased coefficient counts as zero."""
        coefficients = np.nan_to_num(coefficients)
        eta = np.empty((len(self.offset), len(self.cases)))
        eta[:] = self.offset
        for X, parameters, rows in self.terms:
            eta[rows] += coefficients[parameters] @ X
        return eta

    def compute_step_scales(self, eta: Array) -> Array:
        """Return `units` rounded to powers of two, as (predictors, cases) or (predictors, 1)."""
        if self.compute_predictor_scales is None:
            return np.ones((len(eta), 1))
        return np.ldexp(0.5, np.frexp(self.compute_predictor_scales(eta))[1])

    def differentiate_inverse_link(self, coefficients: Array, one_sided: bool = False) -> Array:
        """Return (predictors, outcomes, cases); zero for a predictor without coefficients.

        One-sided differences are accurate to six digits instead of ten, at half the cost.
        """
        eta = self.compute_linear_predictors(coefficients)
        step = ONE_SIDED_STEP if one_sided else CENTRAL_STEP
        return self.differentiate_at_predictors(eta, step, one_sided)

    @np.errstate(all="ignore")
    def differentiate_at_predictors(self, eta: Array, step: float, one_sided: bool) -> Array:
        """Differentiate the inverse link at the linear predictors `eta`."""
        means = self.inverse_link(eta if one_sided else eta[:, :1])
        slopes = np.zeros((len(eta), len(means), eta.shape[1]))
        steps = step * self.compute_step_scales(eta)
        active_rows = {i for term in self.terms if len(term.X) for i in range(len(eta))[term.rows]}
        implied_row = (
            None
            if self.invariant_direction is None
            else int(np.flatnonzero(self.invariant_direction)[-1])
        )
        for i in active_rows - {implied_row}:
            shift = np.zeros(steps.shape)
            shift[i] = steps[i]
            lower = means if one_sided else self.inverse_link(eta - shift)
            slopes[i] = self.inverse_link(eta + shift) - lower
        slopes /= steps[:, None] * (1 if one_sided else 2)
        if self.invariant_direction is not None:
            # Exact cancellation matters where an uncentred column makes the variance of eta huge.
            slopes[implied_row] = -np.tensordot(self.invariant_direction, slopes, 1)
        return slopes

    def differentiate_mean(self, coefficients: Array) -> Array:
        """Like `differentiate_inverse_link`, but only for a mean that sums to one."""
        slopes = self.differentiate_inverse_link(coefficients)
        # The slope of a probability near one suffers cancellation; the other slopes do not.
        largest = np.nan_to_num(self(coefficients)).argmax(axis=1)
        is_largest: Array = largest == np.arange(slopes.shape[1])[:, None]
        return np.where(is_largest, -(slopes * ~is_largest).sum(axis=1, keepdims=True), slopes)

    def compute_jacobian(self, coefficients: Array, slopes: Array | None = None) -> Array:
        """Return (cases, outcomes, coefficients)."""
        slopes = self.differentiate_inverse_link(coefficients) if slopes is None else slopes
        jacobian = np.zeros((len(coefficients), *slopes.shape[1:]))
        for X, parameters, rows in self.terms:
            for indices, slope in zip(parameters, slopes[rows], strict=True):
                jacobian[indices] += X[:, None] * slope
        return jacobian.T

    def compute_summed_jacobian(
        self, coefficients: Array, weights: Array, slopes: Array | None = None
    ) -> Array:
        """Return (sums, outcomes, coefficients), for `weights` of shape (sums, cases)."""
        slopes = self.differentiate_inverse_link(coefficients) if slopes is None else slopes
        jacobian = np.zeros((len(weights), slopes.shape[1], len(coefficients)))
        for X, parameters, rows in self.terms:
            for indices, slope in zip(parameters, slopes[rows], strict=True):
                jacobian[:, :, indices] += (weights[:, None] * slope) @ X.T
        return jacobian

    def compute_standard_errors(
        self, coefficients: Array, covariance_factor: Array, sums_to_one: bool
    ) -> Array:
        """Return (cases, outcomes) by the delta method.

        `sums_to_one` states that the values of the inverse link sum to one over the outcomes.
        """
        differentiate = self.differentiate_mean if sums_to_one else self.differentiate_inverse_link
        slopes = differentiate(coefficients)
        errors = np.empty((len(self.cases), slopes.shape[1]))
        cells_per_case = max(1, slopes.shape[1] * len(covariance_factor))
        block_size = max(1, MAX_JACOBIAN_CELLS // cells_per_case)
        for start in range(0, len(errors), block_size):
            block = slice(start, start + block_size)
            jacobian = self.select_cases(block).compute_jacobian(coefficients, slopes[:, :, block])
            errors[block] = np.linalg.norm(jacobian @ covariance_factor, axis=2)
        return errors


def build_equation_terms(
    X: Array, equation_count: int, offset: Array | None, first_index: int = 0
) -> tuple[tuple[LinearPredictorTerm, ...], Array]:
    """Return the terms and the offset of equations that share the design `X`."""
    parameters = first_index + np.arange(equation_count * len(X)).reshape(equation_count, len(X))
    if offset is None:
        offsets = np.zeros((equation_count, 1))
    else:
        offsets = np.broadcast_to(offset, (equation_count, X.shape[1]))
    return (LinearPredictorTerm(X, parameters, slice(0, equation_count)),), offsets
