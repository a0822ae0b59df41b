"""Preconditioning of a design matrix, and the detection of its aliased columns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from catreg.arrays import Array, Integers, Mask
from catreg.data.numeric.blocks import OUTLIER_RATIO
from catreg.data.numeric.compact import Columns, CompactDesign, get_dense_columns
from catreg.data.numeric.products import compute_gram
from catreg.optimize.newton import compute_equilibration_scales
from catreg.optimize.outliers import compute_row_scales, isolate_outliers, replace_outliers
from catreg.parallel import run_parallel, split_rows, sum_over

ALIAS_TOLERANCE = 1e-11
"""As in R's `glm`: the minimum norm of a column's residual, relative to the column's norm."""
MIN_SAMPLE_ROWS = 2048
MIN_RELATIVE_PIVOT = 1e-3


@dataclass(frozen=True, eq=False)
class Basis[C: (Array, Columns)]:
    """The design equals `coefficient_transform.T @ columns`."""

    columns: C
    coefficient_transform: Array
    """Maps the design's coefficients to those of `columns`."""
    aliased: Mask


def precondition_design[C: (Array, Columns)](X: C, intercept: bool) -> Basis[C]:
    """Center and scale (columns, rows) in place, and orthogonalize them if still ill-conditioned.

    With `intercept`, the first column is all ones and is not changed.
    """
    if isinstance(X, CompactDesign):
        return _precondition_compact(X, intercept)
    transform = _standardize_columns(X, intercept)
    if _is_well_conditioned(X, transform):
        basis = Basis(X, transform, np.zeros(len(X), bool))
    else:
        basis = _orthogonalize_columns(X, transform)
    if np.abs(basis.columns[:, :: _choose_sample_stride(X)]).max(initial=0) > OUTLIER_RATIO:
        isolate_outliers(basis.columns, basis.coefficient_transform)
    return basis


def find_independent_columns(columns: Array, tolerances: Array) -> Mask:
    """Mark each column whose Gram-Schmidt residual has a norm above its tolerance."""
    is_independent = np.zeros(columns.shape[1], bool)
    axes = np.empty((min(columns.shape), len(columns)))
    rank = 0
    for j, column in enumerate(columns.T):
        # Reorthogonalization removes the rounding error of the first pass.
        for _ in range(2):
            column = column - (axes[:rank] @ column) @ axes[:rank]
        norm = np.linalg.norm(column)
        if norm > tolerances[j] and rank < len(axes):
            axes[rank], is_independent[j] = column / norm, True
            rank += 1
    return is_independent


def resolve_aliasing(transform: Array, information: Array, order: Integers) -> tuple[Array, Mask]:
    """Detect aliasing between designs, from the null space of `information`.

    Parameters that come earlier in `order` are retained. Return the coefficient transform with the
    aliased columns as combinations of the retained ones, and the mask of the aliased.
    """
    scales = compute_equilibration_scales(information)
    eigenvalues, eigenvectors = np.linalg.eigh(information * scales * scales[:, None])
    is_null: Mask = ~(eigenvalues > 1e-11 * eigenvalues.max(initial=0))
    axes: Array = np.linalg.qr(eigenvectors[:, is_null] * scales[:, None], mode="complete")[0]
    projected: Array = axes[:, is_null.sum() :].T @ transform
    is_retained = np.zeros(len(order), bool)
    tolerances: Array = 1e-9 * np.linalg.norm(transform[:, order], axis=0)
    is_retained[order] = find_independent_columns(projected[:, order], tolerances)
    norms: Array = np.linalg.norm(projected[:, is_retained], axis=0)
    combinations = np.linalg.lstsq(projected[:, is_retained] / norms, projected[:, ~is_retained])[0]
    resolved = transform.copy()
    resolved[:, ~is_retained] = transform[:, is_retained] / norms @ combinations
    return resolved, ~is_retained


def is_safely_definite(gram: Array) -> bool:
    """Return whether every Cholesky pivot of `gram` is large relative to its diagonal element."""
    factor, error_code = scipy.linalg.lapack.dpotrf(gram)
    pivots: Array = np.diag(factor) ** 2
    return not error_code and bool(np.all(pivots > MIN_RELATIVE_PIVOT * np.diag(gram)))


def _precondition_compact(X: CompactDesign, intercept: bool) -> Basis[Any]:
    """Keep the indicators as codes, unless the design is ill-conditioned or rank deficient."""
    dense = precondition_design(X.dense, intercept)
    if not dense.aliased.any():
        transform = np.eye(len(X))
        transform[X.dense_indices[:, None], X.dense_indices] = dense.coefficient_transform
        if _is_well_conditioned(columns := replace(X, dense=dense.columns), transform):
            return Basis(columns, transform, np.zeros(len(X), bool))
    original = replace(X, dense=dense.coefficient_transform.T @ dense.columns)
    return precondition_design(np.asarray(original), intercept)


def _orthogonalize_columns(X: Array, transform: Array) -> Basis[Any]:
    """Overwrite the leading columns of `X` with an orthogonal basis, by a blockwise QR."""
    blocks = split_rows(X.shape[1], len(X))
    r_factor = np.empty((0, len(X)))
    for block in blocks:
        rows = (X[:, block] / compute_row_scales(X[:, block])).T
        r_factor = np.asarray(np.linalg.qr(np.vstack([r_factor, rows]), mode="r"))
    r_factor /= np.sqrt(X.shape[1])
    norms: Array = np.linalg.norm(r_factor @ transform, axis=0) / np.diag(transform)
    is_independent = find_independent_columns(r_factor, ALIAS_TOLERANCE * norms)
    axes, reduced_factor = np.linalg.qr(r_factor[:, is_independent])
    signs: Array = np.sign(np.diag(reduced_factor))
    whitening: Array = reduced_factor
    if is_independent.any():
        whitening = scipy.linalg.lapack.dtrtri(reduced_factor * signs[:, None])[0].T

    def whiten_block(block: slice) -> None:
        X[: len(whitening), block] = whitening @ X[is_independent, block]

    run_parallel(whiten_block, blocks)
    # An aliased column's components along later columns are rounding errors.
    is_earlier: Mask = np.flatnonzero(is_independent)[:, None] <= np.arange(len(X))
    components: Array = (axes * signs).T @ r_factor * is_earlier
    return Basis(X[: len(whitening)], components @ transform, ~is_independent)


def _standardize_columns(X: Array, intercept: bool) -> Array:
    """Center and scale in place, and return the transform. Indicators keep their zeros."""
    sample = replace_outliers(X[:, :: _choose_sample_stride(X)])
    means: Array = sample.mean(axis=1)
    magnitudes: Array = np.abs(sample).max(axis=1)
    for j in np.flatnonzero(magnitudes == 0):
        magnitudes[j] = np.abs(X[j]).max() or 1
    deviations: Array = (sample / magnitudes[:, None]).std(axis=1) * magnitudes
    is_indicator: Mask = np.asarray(((sample == 0) | (sample == magnitudes[:, None])).all(axis=1))
    centers: Array = np.where(intercept & ~is_indicator & (np.abs(means) > deviations), means, 0)
    root_mean_squares: Array = np.hypot(deviations, means - centers)
    scales: Array = np.where(is_indicator | (deviations == 0), magnitudes, root_mean_squares)
    # Scaling by a power of two is exact.
    exponents: Array = np.round(np.log2(scales))
    scales = np.exp2(exponents)
    column_indices = np.flatnonzero((centers != 0) | (scales != 1))

    def standardize_block(block: slice) -> None:
        for j in column_indices:
            column = X[j, block]
            if centers[j]:
                column -= centers[j]
            column *= 1 / scales[j]

    run_parallel(standardize_block, split_rows(X.shape[1], 1))
    transform = np.diag(scales)
    transform[:1] += centers
    return transform


def _is_well_conditioned(X: Columns, transform: Array) -> bool:
    def compute_block_gram(rows: slice) -> Array:
        # Without row scaling, a row with outliers in two columns would make them appear collinear.
        block = X[:, rows]
        return compute_gram(block, compute_row_scales(get_dense_columns(block)) ** -2.0)

    # Centering can turn the rounding error of a constant into an apparently independent column.
    if np.any(np.diag(transform) < 1e3 * ALIAS_TOLERANCE * np.abs(transform[:1])):
        return False
    # Independence on a sample of rows implies independence on all, so most fits skip a full pass.
    sample = X[:, :: _choose_sample_stride(X)]
    if not len(X) or is_safely_definite(compute_gram(sample, np.ones(sample.shape[1]))):
        return True
    return is_safely_definite(
        sum_over(compute_block_gram, split_rows(X.shape[1], X.size // X.shape[1]))
    )


def _choose_sample_stride(X: Columns) -> int:
    return max(1, X.shape[1] // max(MIN_SAMPLE_ROWS, 8 * len(X))) | 1
