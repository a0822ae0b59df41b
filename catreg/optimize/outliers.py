"""Predictor values that are orders of magnitude beyond the rest of their column."""

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import OUTLIER_RATIO
from catreg.objectives.base import Objective

MIN_RELATIVE_DISTANCE = 1e-10


def replace_outliers(sample: Array, ratio: float = OUTLIER_RATIO) -> Array:
    """Return (columns, rows) with each outlier set to a median; `sample` if it has no outliers."""
    subsample = np.sort(sample[:, :: max(1, sample.shape[1] // 15)], axis=1)
    medians = subsample[:, subsample.shape[1] // 2, None]
    distances = np.abs(sample - medians)
    is_negligible = distances * ratio < distances.max(axis=1, keepdims=True)
    is_negligible &= distances > 0
    if not is_negligible.any():
        return sample
    cleaned = sample
    for j in np.flatnonzero(2 * is_negligible.sum(axis=1) > (distances > 0).sum(axis=1)):
        median_distance = np.median(distances[j, distances[j] > 0])
        if median_distance > MIN_RELATIVE_DISTANCE * max(1, abs(medians[j, 0])):
            cleaned = sample.copy() if cleaned is sample else cleaned
            cleaned[j, distances[j] > ratio * median_distance] = medians[j, 0]
    return cleaned


def compute_row_scales(X: Array) -> Array:
    """Return divisors that scale the outlying rows of a standardized design to magnitude 1."""
    magnitudes = np.abs(X).max(axis=0, initial=0)
    return np.where(magnitudes > OUTLIER_RATIO, magnitudes, 1)


def isolate_outliers(X: Array, coefficient_transform: Array) -> None:
    """Apply Gaussian elimination in place, to confine each row's outliers to few columns.

    Extreme curvature along a coordinate axis is harmless; in an oblique direction, its rounding
    error exceeds the curvature in the other directions.
    """
    rows = np.flatnonzero(compute_row_scales(X) > 1)
    remaining_columns = list(range(len(X)))
    while len(remaining_columns) > 1:
        magnitudes = np.abs(X[np.ix_(remaining_columns, rows)])
        if magnitudes.max(initial=0) <= OUTLIER_RATIO:
            return
        column_index, row_index = np.unravel_index(magnitudes.argmax(), magnitudes.shape)
        pivot, row = remaining_columns.pop(column_index), rows[row_index]
        for j in remaining_columns:
            if abs(X[j, row]) > OUTLIER_RATIO:
                ratio = X[j, row] / X[pivot, row]
                X[j] -= ratio * X[pivot]
                coefficient_transform[pivot] += ratio * coefficient_transform[j]


def shrink_outliers(objective: Objective, limit: float) -> Objective:
    """Scale each case's outliers by one factor, so that none exceeds `limit`."""

    def shrink_design(design: Array) -> Array:
        magnitudes = np.abs(design)
        case_maxima = magnitudes.max(axis=tuple(range(design.ndim - 1)), initial=limit)
        return np.where(magnitudes > OUTLIER_RATIO, design * (limit / case_maxima), design)

    return objective.transform_designs(shrink_design)


def is_step_negligible(objective: Objective, theta: Array, next_theta: Array) -> bool:
    """Test the margins, because a short step can change an outlier's linear predictor greatly."""
    change = objective.compute_margins(next_theta - theta)
    tolerances: Array = 1e-6 * (1 + np.abs(objective.compute_margins(theta)))
    return bool(np.all(np.abs(change) < tolerances))
