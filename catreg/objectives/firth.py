"""Firth's (1993) penalty for logit models: half the log-determinant of the information."""

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.data.numeric.blocks import EquationBlock
from catreg.families.base import NOT_COMPUTED, Derivatives
from catreg.objectives.block_sum import BlockSum


def evaluate_firth_penalty(
    objective: BlockSum[EquationBlock], theta: Array, order: int
) -> Derivatives:
    """Return the penalty with a zero Hessian; the line search absorbs that small error."""
    cholesky, failed = scipy.linalg.lapack.dpotrf(objective.evaluate(theta, 2).information)
    information = np.zeros(cholesky.shape) if order == 2 else NOT_COMPUTED
    if failed:
        return Derivatives(-np.inf, np.zeros(len(theta)) if order else NOT_COMPUTED, information)
    value = float(np.log(np.diag(cholesky)).sum())
    if not order:
        return Derivatives(value, NOT_COMPUTED, NOT_COMPUTED)
    covariance_factor = scipy.linalg.lapack.dtrtri(cholesky)[0]

    def compute_block_gradient(block: EquationBlock) -> Array:
        p = objective.family.compute_mean(block.compute_linear_predictors(theta))[1:]
        # Inner products of these rows are the covariances of each case's linear predictors.
        factors = covariance_factor.reshape(len(p), len(block.X), -1).transpose(0, 2, 1) @ block.X
        mean = np.einsum("jn,jrn->rn", p, factors)
        variances = ((factors - mean) ** 2).sum(axis=1)
        mean_variance = (p * variances).sum(axis=0) + (1 - p.sum(axis=0)) * (mean**2).sum(axis=0)
        return block.compute_gradient(block.response.weights * p * (variances - mean_variance) / 2)

    return Derivatives(value, objective.dataset.map_reduce(compute_block_gradient), information)
