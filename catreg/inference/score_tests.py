"""Rao's score statistic."""

import numpy as np

from catreg.arrays import Array, Mask
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.errors import CatregError, emit_warning
from catreg.inference.comparability import list_parameter_keys
from catreg.inference.components import split_by_component


def compute_score_statistic(fit: FittedModel, coefficients: Array, free: Mask) -> float:
    """Return the statistic for the `free` parameters of `fit`, at a submodel's `coefficients`."""
    if components := get_components(fit):
        values, masks = split_by_component(fit, coefficients), split_by_component(fit, free)
        return sum(compute_score_statistic(x, values[x], masks[x]) for x in components.values())
    gradient, information = fit.solution.evaluate_subspace(coefficients, free)
    diagonal: Array = np.abs(information.diagonal())
    diagonal = np.maximum(diagonal, np.finfo(float).tiny)
    scales: Array = np.sqrt(diagonal)
    normalized: Array = information / np.outer(scales, scales)
    eigenvalues, eigenvectors = np.linalg.eigh(normalized)
    if eigenvalues.min(initial=0) < -1e-8:
        emit_warning(
            'The likelihood is not concave at the smaller model, so test="Rao" gives NA. '
            'Use test="Chisq".'
        )
        return np.nan
    is_positive: Mask = eigenvalues > 1e-12 * eigenvalues.max(initial=0)
    rotated_gradient: Array = gradient / scales @ eigenvectors[:, is_positive]
    contributions: Array = rotated_gradient**2 / eigenvalues[is_positive]
    return float(contributions.sum())


def compute_nested_score_statistic(first: FittedModel, second: FittedModel) -> float:
    """Return the statistic for two nested fits, with a negative sign if `first` is the larger."""
    smaller, larger = (first, second) if first.rank <= second.rank else (second, first)
    estimates = dict(zip(list_parameter_keys(smaller), smaller.estimates, strict=True))
    keys = list_parameter_keys(larger)
    if not estimates.keys() <= set(keys):
        raise CatregError(
            'test="Rao" requires the coefficients of one model to be a subset of the other\'s.'
        )
    coefficients = np.array([estimates.get(key, 0.0) for key in keys])
    statistic = compute_score_statistic(larger, coefficients, ~np.isnan(larger.estimates))
    return statistic if smaller is first else -statistic
