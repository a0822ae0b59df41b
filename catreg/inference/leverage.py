"""The leverage corrections of the covariances HC2 to HC5, for models with one residual per case."""

import numpy as np

from catreg.arrays import Array, Integers
from catreg.core.model import FittedModel
from catreg.errors import CatregError
from catreg.inference.clusters import sum_by_cluster
from catreg.inference.working_weights import build_whitened_design, compute_working_weights

CLUSTER_LEVERAGE_POWERS = {"HC2": 0.5, "HC3": 1.0}
"""The power of I - H by which the residuals of a cluster are divided."""
MAX_LEVERAGE = 1 - 1e-7


def compute_leverage_divisors(fit: FittedModel, counts: Array, hc_type: str) -> Array:
    """Return the power of 1 - leverage by which each case's squared score is divided."""
    X, weights = _build_working_design(fit, hc_type)
    squared_norms: Array = (X**2).sum(axis=1)
    leverages: Array = squared_norms * weights / counts
    ratios: Array = leverages * counts.sum() / fit.rank
    powers: dict[str, Array | int] = {
        "HC2": 1,
        "HC3": 2,
        "HC4": np.minimum(ratios, 4),
        "HC4m": np.minimum(ratios, 1) + np.minimum(ratios, 1.5),
        "HC5": np.minimum(ratios, max(4, 0.7 * float(ratios.max()))) / 2,
    }
    return _compute_leverage_complement(leverages) ** powers[hc_type]


def compute_cluster_corrections(
    fit: FittedModel, scores: Array, counts: Array, codes: Integers, hc_type: str
) -> Array:
    """Return the change in each cluster's score sum when a power of I - H scales its residuals.

    H is X (X'WX)^-1 X'W within the cluster, as in R. Its power is computed from the cluster's
    X'WX, which is much smaller.
    """
    X, weights = _build_working_design(fit, hc_type)
    boundaries: Integers = np.bincount(codes).cumsum()[:-1]
    cluster_cases: list[Integers] = np.split(np.argsort(codes), boundaries)

    def compute_gram_matrices(case_weights: Array) -> Array:
        matrices: list[Array] = [X[i].T * case_weights[i] @ X[i] for i in cluster_cases]
        return np.array(matrices)

    eigenvalues, eigenvectors = np.linalg.eigh(compute_gram_matrices(weights))
    leverages: Array = np.maximum(eigenvalues, 1e-8)
    inflation: Array = _compute_leverage_complement(leverages) ** -CLUSTER_LEVERAGE_POWERS[hc_type]
    multipliers: Array = (inflation - 1) / leverages
    relative_weights: Array = weights / counts
    sums = sum_by_cluster(scores * relative_weights[:, None], codes)
    rotated_sums: Array = eigenvectors.swapaxes(1, 2) @ sums[..., None]
    scaled_vectors: Array = eigenvectors * multipliers[:, None]
    corrections: Array = compute_gram_matrices(counts) @ scaled_vectors @ rotated_sums
    return corrections[..., 0]


def _build_working_design(fit: FittedModel, hc_type: str) -> tuple[Array, Array]:
    """Return the whitened design, of shape (cases, rank), and the working weights."""
    if not fit.spec.family.mean_sums_to_one:
        predictor, is_positive = fit.build_predictor(), fit.training_data.weights > 0
        X = build_whitened_design(fit, predictor)
        return X[is_positive], compute_working_weights(fit, predictor)[is_positive]
    if len(fit.outcomes) != 2:
        raise CatregError(
            f"type={hc_type!r} requires one leverage for each row, which only a model of two "
            'outcomes has. Use type="HC0" or "HC1", or Boot().'
        )
    predictor, coefficients = fit.build_predictor(), fit.estimate.coefficients
    prior_weights, tiny = fit.training_data.weights, np.finfo(float).tiny
    mean_derivatives = predictor.differentiate_mean(coefficients)
    densities: Array = np.abs(mean_derivatives[0, 1])
    densities = np.maximum(densities, tiny)
    jacobian = predictor.compute_jacobian(coefficients, mean_derivatives)
    design: Array = jacobian[:, 1] / densities[:, None]
    variances: Array = np.maximum(predictor(coefficients).prod(axis=1), tiny)
    weights: Array = prior_weights * densities**2 / variances
    is_positive = prior_weights > 0
    return design[is_positive] @ fit.solution.finite_covariance_factor, weights[is_positive]


def _compute_leverage_complement(leverages: Array) -> Array:
    if leverages.max(initial=0) > MAX_LEVERAGE:
        raise CatregError(
            "A row or cluster has leverage 1, so it alone determines a coefficient. "
            'Use type="HC0" or "HC1".'
        )
    return 1 - leverages
