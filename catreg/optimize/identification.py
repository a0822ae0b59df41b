"""The null space of the information matrix, and the coefficients that it leaves unidentified."""

from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array, Mask
from catreg.objectives.base import Objective
from catreg.optimize.problem import Subspace

SCORE_TOLERANCE = 1e-7
INFORMATION_TOLERANCE = 1e-5
COSINE_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Singularity:
    unidentified: Mask
    """The coefficients that the data does not determine."""
    complement: Array
    """(free parameters, rank): directions in the subspace where the information is nonsingular."""
    scale_direction: Array | None = None
    """The direction in which the coefficients diverge, if a scale effect is unbounded."""
    scale_changes: Array | None = None
    """Each case's change in log scale along `scale_direction`; zero for the regular cases."""
    information: Array | None = None
    """The information of the regular cases, if a scale effect is unbounded."""


@np.errstate(all="ignore")
def find_null_directions(
    objective: Objective, space: Subspace, point: Array, information: Array
) -> Array:
    """Return (free parameters, nullity): directions with zero curvature and zero scores.

    The information is singular only at the exact maximum, whereas the scores are rank deficient
    near it too, for any weights. Scores alone also vanish at a zero variance, which has curvature.
    """
    scales = compute_information_scales(objective, information)[:, None]
    scaled_null_space: Array = find_score_null_space(objective, space, point) / scales
    candidates: Array = scales * np.linalg.qr(scaled_null_space)[0]
    eigenvalues, eigenvectors = np.linalg.eigh(candidates.T @ information @ candidates)
    return np.asarray(candidates @ eigenvectors[:, np.abs(eigenvalues) < INFORMATION_TOLERANCE])


@np.errstate(all="ignore")
def find_score_null_space(objective: Objective, space: Subspace, point: Array) -> Array:
    """Return (free parameters, nullity): the directions in which every case's score is zero."""
    r_factor = np.zeros((len(point), len(point)))
    for block in objective.blocks:
        scores = (block.compute_scores(space.to_theta(point)) / block.weights).T
        scores = scores if space.axes is None else scores @ space.axes
        # Row scaling preserves the rank, and keeps an outlier from dominating the other cases.
        scores = scores / np.abs(scores).max(axis=1, initial=1, keepdims=True)
        r_factor = np.asarray(np.linalg.qr(np.vstack([r_factor, scores]), mode="r"))
    if not np.isfinite(r_factor).all():
        return np.empty((len(point), 0))
    norms: Array = np.maximum(np.linalg.norm(r_factor, axis=0), 1)
    _, singular_values, vectors = np.linalg.svd(r_factor / norms)
    return np.asarray((vectors[singular_values < SCORE_TOLERANCE] / norms).T)


def compute_information_scales(objective: Objective, information: Array) -> Array:
    """Return factors that scale `information` to a unit diagonal, except for rounding errors."""
    diagonal: Array = np.abs(np.diag(information))
    return np.asarray(np.maximum(diagonal, objective.weights.min()) ** -0.5)


def compute_max_inflation(information: Array, inverse_factor: Array) -> float:
    """Return the largest variance inflation factor, which is invariant to units and weights."""
    variances: Array = (inverse_factor**2).sum(axis=1)
    return float((variances * information.diagonal()).max(initial=0))


def describe_singularity(space: Subspace, directions: Array, scales: Array) -> Singularity:
    """Mark as unidentified each coefficient that is not orthogonal to `directions`."""
    axes, singular_values, _ = np.linalg.svd(_normalize_columns(directions / scales[:, None]))
    nullity = int((singular_values > 1e-3).sum())
    cosines: Array = _normalize_columns((space.to_free * scales).T).T @ axes[:, :nullity]
    unidentified = np.zeros(len(space.free), bool)
    unidentified[space.free] = np.linalg.norm(cosines, axis=1) > COSINE_TOLERANCE
    return Singularity(unidentified, scales[:, None] * axes[:, nullity:])


def _normalize_columns(matrix: Array) -> Array:
    return np.asarray(matrix / np.linalg.norm(matrix, axis=0))
