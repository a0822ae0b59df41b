"""The scatterplot smoother of the diagnostic plots."""

import numpy as np

from catreg.arrays import Array

DEFAULT_SPAN = 2 / 3
GRID_SIZE = 50


def compute_local_regression(x: Array, y: Array, span: float = DEFAULT_SPAN) -> tuple[Array, Array]:
    """Return a grid over `x`, and on it the local linear fit of `y` with tricube weights.

    Each fit uses the nearest `span` of the points. There are no robustness iterations, which would
    discount the rarer outcome of a binary response.
    """
    is_finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[is_finite], y[is_finite]
    grid = np.unique(x)
    if len(grid) > GRID_SIZE:
        grid = np.linspace(grid[0], grid[-1], GRID_SIZE)
    neighbor_index = min(len(x), max(2, int(span * len(x)))) - 1
    fitted = np.empty(len(grid))
    for i, center in enumerate(grid):
        distances = np.abs(x - center)
        radius = 1.001 * np.partition(distances, neighbor_index)[neighbor_index]
        weights = (1 - np.minimum(distances / radius, 1) ** 3) ** 3 if radius else distances == 0
        mean_x, mean_y = np.average(x, weights=weights), np.average(y, weights=weights)
        variance = np.average((x - mean_x) ** 2, weights=weights)
        covariance = np.average((x - mean_x) * (y - mean_y), weights=weights)
        slope = covariance / variance if variance > (1e-3 * radius) ** 2 > 0 else 0
        fitted[i] = mean_y + slope * (center - mean_x)
    return grid, fitted
