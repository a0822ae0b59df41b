"""Draws of the coefficients from their normal approximation, and the limits on their number.

A scale model divides its other coefficients by `exp(z @ zeta)`. Shifting `z` multiplies them by an
exponential of `zeta`, so they are approximately normal only if `z` is centred.
"""

from itertools import compress

import numpy as np

from catreg.arguments import require_count
from catreg.arrays import Array, Mask
from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_list

MAX_DRAWS = 1_000_000
MAX_DRAW_CELLS = 100_000_000
"""Draws times coefficients."""
MAX_LINEAR_LOG_SCALE = 0.5
"""The standard deviation of `z @ zeta` at the mean of `z`, up to which `exp` counts as linear."""


def require_draw_count(name: str, draw_count: object, column_count: int) -> int:
    max_draw_count = min(MAX_DRAWS, MAX_DRAW_CELLS // max(column_count, 1))
    return require_count(name, draw_count, 2, max_draw_count)


def draw_coefficients(
    fit: FittedModel, factor: Array, draw_count: object, generator: np.random.Generator
) -> Array:
    """Return (draws, coefficients) with covariance `factor @ factor.T`; zero where aliased."""
    draw_count = require_draw_count("The number of draws", draw_count, len(factor))
    is_unidentified: Mask = np.asarray(np.isnan(factor).any(axis=1))
    if is_unidentified.any():
        raise CatregError(
            f"{format_list(compress(fit.spec.labels, is_unidentified))} have no standard error, "
            "so the coefficients cannot be simulated. Remove those parameters from the model."
        )
    estimates: Array = np.nan_to_num(fit.estimate.coefficients)
    deviations: Array = generator.standard_normal((draw_count, factor.shape[1])) @ factor.T
    draws: Array = estimates + deviations
    if not (is_scale := _find_scale_parameters(fit)).any():
        return draws
    log_factors: Array = np.outer(deviations @ _compute_scale_means(fit, is_scale), ~is_scale)
    centred_draws: Array = draws - estimates * log_factors
    return np.asarray(centred_draws * np.exp(log_factors))


def linearize_replicates(fit: FittedModel, replicates: Array) -> Array:
    """Invert the map of `draw_coefficients`, so that the covariance suits the delta method."""
    if not (is_scale := _find_scale_parameters(fit)).any():
        return replicates
    estimates = fit.estimate.coefficients
    deviations: Array = np.nan_to_num(replicates - estimates)
    log_scales: Array = deviations @ _compute_scale_means(fit, is_scale)
    if log_scales.std() <= MAX_LINEAR_LOG_SCALE:
        return replicates
    log_factors: Array = np.outer(log_scales, ~is_scale)
    centred_replicates: Array = replicates * np.exp(-log_factors)
    return np.asarray(centred_replicates + estimates * log_factors)


def _find_scale_parameters(fit: FittedModel) -> Mask:
    return np.array([parameter.block == "scale" for parameter in fit.spec.parameters], bool)


def _compute_scale_means(fit: FittedModel, is_scale: Mask) -> Array:
    """Return the weighted mean of each scale parameter's column, and zero for other parameters."""
    means = np.zeros(len(is_scale))
    for X, parameter_indices, _ in fit.build_predictor().terms:
        if parameter_indices.size and is_scale[parameter_indices].all():
            means[parameter_indices] = np.average(X, axis=1, weights=fit.training_data.weights)
    return means
