"""The array operations that dominate the cost of evaluating a likelihood.

For small products, `@` holds the global interpreter lock, whereas `np.dot` releases it.
"""

from itertools import pairwise

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.compact import Columns, CompactDesign, Indicators, sum_by_code

MAX_PRODUCT_BUFFER_SIZE = 2**19


def compute_gram(X: Columns, weights: Array) -> Array:
    """Return X diag(weights) X', for X of shape (columns, cases)."""
    if isinstance(X, CompactDesign):
        return compute_grams(X, weights[None])[:, :, 0]
    if weights.min(initial=0) < 0:
        if weights.max() > 0:
            return np.asarray(np.dot(X * weights, X.T))
        return -compute_gram(X, -weights)
    # An array times its diagonal transpose lets BLAS compute one triangle only.
    weighted = X * np.sqrt(weights)
    return np.asarray(np.dot(weighted, weighted.T))


def compute_grams(X: Columns, weights: Array) -> Array:
    """Return (columns, columns, rows): `compute_gram` for each row of `weights`."""
    if isinstance(X, CompactDesign):
        return _compute_compact_grams(X, weights)
    if 2 * len(weights) <= len(X) or len(weights) == 1:
        return np.stack([compute_gram(X, row) for row in weights], axis=-1)
    # With many rows of weights, it is faster to multiply each pair of columns only once.
    column_indices = np.arange(len(X))
    # np.triu_indices gives the same pairs, but its overhead is significant in a small fit.
    first, second = np.nonzero(column_indices[:, None] <= column_indices)
    chunk_size = max(256, MAX_PRODUCT_BUFFER_SIZE // max(len(first), 1))
    sums = np.zeros((len(first), len(weights)))
    products = np.empty((len(first), min(chunk_size, X.shape[1])))
    for start in range(0, X.shape[1], chunk_size):
        chunk, stop = X[:, start : start + chunk_size], 0
        for a, column in enumerate(chunk):
            stop += len(X) - a
            np.multiply(chunk[a:], column, out=products[stop - len(X) + a : stop, : len(column)])
        sums += products[:, : chunk.shape[1]] @ weights[:, start : start + chunk_size].T
    result = np.empty((len(X), len(X), len(weights)))
    result[first, second] = result[second, first] = sums
    return result


def _compute_compact_grams(X: CompactDesign, weights: Array) -> Array:
    result = np.zeros((len(X), len(X), len(weights)))
    result[X.dense_indices[:, None], X.dense_indices] = compute_grams(X.dense, weights)
    for factor_index, factor in enumerate(X.factors):
        cross_products = _sum_products_by_level(factor, X.dense, weights)
        result[factor.column_slice, X.dense_indices] = cross_products
        result[X.dense_indices, factor.column_slice] = cross_products.transpose(1, 0, 2)
        diagonal = np.arange(factor.column_slice.start, factor.column_slice.stop)
        result[diagonal, diagonal] = sum_by_code(factor.index_codes, factor.bin_count, weights)[1:]
        for other in X.factors[:factor_index]:
            cells = factor.index_codes * other.bin_count + other.index_codes
            table = sum_by_code(cells, factor.bin_count * other.bin_count, weights)
            table = table.reshape(factor.bin_count, other.bin_count, -1)[1:, 1:]
            result[factor.column_slice, other.column_slice] = table
            result[other.column_slice, factor.column_slice] = table.transpose(1, 0, 2)
    return result


def _sum_products_by_level(factor: Indicators, dense: Array, weights: Array) -> Array:
    """Return (levels, dense columns, rows of weights): the weighted sums within each level."""
    stops = np.bincount(factor.index_codes, minlength=factor.bin_count).cumsum()
    order = np.argsort(factor.codes, kind="stable")[stops[0] :]
    dense = dense.take(order, axis=1, mode="clip")
    weights = weights.take(order, axis=1, mode="clip")
    runs = pairwise((stops - stops[0]).tolist())
    return np.array([dense[:, a:b] @ weights[:, a:b].T for a, b in runs])


def normalize_utilities(utilities: Array, implicit_zero: bool) -> Array:
    """Apply the softmax to (outcomes, cases) in place, and return the log normalizer.

    With `implicit_zero`, an additional outcome that is not stored has utility zero.
    """
    shift: Array | float = 0.0
    maxima = utilities if implicit_zero else utilities.max(axis=0)
    if not (maxima.max(initial=0) < 600 and (implicit_zero or maxima.min(initial=0) > -600)):
        shift = utilities.max(axis=0, initial=0 if implicit_zero else -np.inf)
        utilities -= shift
    np.exp(utilities, out=utilities)
    total = utilities.sum(axis=0)
    if implicit_zero:
        total += np.exp(-shift)
    utilities *= 1 / total
    return np.asarray(np.log(total) + shift)
