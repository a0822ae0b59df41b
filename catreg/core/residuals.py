"""Residuals of the training cases, from the family's formulas."""

import numpy as np

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor


def compute_fitted_mean(fit: FittedModel) -> Array:
    """Return (cases, outcomes)."""
    return fit.build_predictor()(fit.estimate.coefficients)


def compute_pearson_residuals(fit: FittedModel) -> Array:
    """Return (cases, outcomes), scaled by the square roots of the weights."""
    data, mean = fit.training_data, compute_fitted_mean(fit)
    residuals = fit.spec.family.compute_pearson_residuals(data.observed, mean)
    return np.asarray(residuals * np.sqrt(data.weights)[:, None])


def compute_pearson_chi_squared(fit: FittedModel) -> float:
    return float((compute_pearson_residuals(fit)[fit.training_data.weights > 0] ** 2).sum())


@np.errstate(all="ignore")
def compute_deviance_residuals(fit: FittedModel, predictor: Predictor | None = None) -> Array:
    """Return the square root of each case's deviance, without a sign.

    A caller that already has `fit.build_predictor()` passes it, to avoid rebuilding the design.
    """
    data, family = fit.training_data, fit.spec.family
    predictor = predictor or fit.build_predictor()
    linear_predictors = predictor.compute_linear_predictors(fit.estimate.coefficients)
    log_mean = family.compute_log_mean(linear_predictors).T
    deviances: Array = data.weights * family.compute_unit_deviance(data.observed, log_mean)
    return np.sqrt(deviances)
