"""The working weights and variance function of a model with one mean for each case."""

from typing import Protocol, runtime_checkable

import numpy as np

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor

PROBE_MEANS = np.array([[0.25], [0.5]])
"""Valid in every family, and sufficient to distinguish their variance functions."""


class NamedLink(Protocol):
    @property
    def name(self) -> str: ...


@runtime_checkable
class SupportsMeanLink(Protocol):
    """A family whose mean is a function of one linear predictor."""

    @property
    def mean_link(self) -> NamedLink: ...

    def compute_working_weights(self, eta: Array) -> Array: ...


def compute_working_weights(fit: FittedModel, predictor: Predictor) -> Array:
    """Return each case's expected information on its linear predictor, at a dispersion of 1."""
    return _evaluate_working_weights(fit, predictor, fit.solution.information_coefficients)


def rescale_scores(fit: FittedModel, scores: Array) -> Array:
    """Give the rows of positive weight the working weights of R's penultimate iterate, if any."""
    solution = fit.solution
    if fit.spec.family.mean_sums_to_one or np.array_equal(
        solution.information_coefficients, solution.coefficients, equal_nan=True
    ):
        return scores
    predictor = fit.build_predictor()
    final_weights = _evaluate_working_weights(fit, predictor, solution.coefficients)
    ratios = compute_working_weights(fit, predictor) / np.where(final_weights > 0, final_weights, 1)
    return np.asarray(scores * ratios[fit.training_data.weights > 0, None])


def _evaluate_working_weights(fit: FittedModel, predictor: Predictor, coefficients: Array) -> Array:
    family, weights = fit.spec.family, fit.training_data.weights
    assert isinstance(family, SupportsMeanLink)
    eta = predictor.compute_linear_predictors(coefficients)[0]
    return np.asarray(weights * np.where(weights > 0, family.compute_working_weights(eta), 0))


def build_whitened_design(fit: FittedModel, predictor: Predictor) -> Array:
    """Return (cases, rank): the design times a factor of the inverse information."""
    unit_slopes = np.ones((1, 1, len(predictor.cases)))
    design = predictor.compute_jacobian(fit.estimates, unit_slopes)[:, 0]
    return np.asarray(design @ fit.solution.finite_covariance_factor)


def has_constant_variance(fit: FittedModel) -> bool:
    """Whether the variance does not depend on the mean, so that the fit is by least squares."""
    return not fit.spec.family.mean_sums_to_one and np.allclose(_evaluate_variances(fit), 1)


def has_same_variance(first: FittedModel, second: FittedModel) -> bool:
    """Whether the deviances of two fits to one response are on the same scale."""
    if first.spec.family.mean_sums_to_one or second.spec.family.mean_sums_to_one:
        return True
    return np.allclose(_evaluate_variances(first), _evaluate_variances(second))


def _evaluate_variances(fit: FittedModel) -> Array:
    return fit.spec.family.compute_pearson_residuals(PROBE_MEANS + 1, PROBE_MEANS) ** -2.0
