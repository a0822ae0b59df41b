"""The multinomial probit, by the simulator of Geweke, Hajivassiliou and Keane (GHK)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from catreg.arrays import Array, Integers
from catreg.families.base import Distribution
from catreg.families.integration import build_lattice, map_batches

MAX_DEVIATE = 30.0
"""A normal deviate whose tail probability is negligible, yet far from underflow."""


@dataclass(frozen=True, eq=False)
class MultinomialProbit(Distribution):
    """The linear predictors are the utilities, then the free entries of a Cholesky factor.

    The factor is that of the covariance of the errors minus the first alternative's error.
    """

    alternative_count: int

    @property
    def free_entries(self) -> tuple[Integers, Integers]:
        """The parameters' rows and columns. The first entry is fixed at 1, to set the scale."""
        columns, rows = np.triu_indices(self.alternative_count - 1)
        return rows[1:], columns[1:]

    @property
    def iid_parameters(self) -> Array:
        """The parameters under which the errors are independent and have equal variances."""
        covariance = (1 + np.eye(self.alternative_count - 1)) / 2
        return np.linalg.cholesky(covariance)[self.free_entries]

    def compute_difference_covariance(self, parameters: Array, reference: int) -> Array:
        """Map (parameters, any) to (others, others, any), for the errors minus `reference`'s."""
        shape = self.alternative_count, self.alternative_count - 1, parameters.shape[1]
        factor = np.zeros(shape, parameters.dtype)
        factor[1, 0] = 1
        factor[1:][self.free_entries] = parameters
        differences = np.delete(factor, reference, axis=0) - factor[reference]
        return np.asarray(np.einsum("akn,bkn->abn", differences, differences))

    def compute_mean(self, linear_predictors: Array) -> Array:
        """Average over a lattice that all cases share, and normalize the sum to one."""
        lattice = build_lattice(self.alternative_count - 2)

        def compute_probabilities(batch: Array) -> Array:
            utilities, parameters = np.split(batch, [self.alternative_count])
            p = np.empty(utilities.shape)
            for j, utility in enumerate(utilities):
                factor = factorize_cholesky(self.compute_difference_covariance(parameters, j))
                margins = utility - np.delete(utilities, j, axis=0)
                p[j] = simulate_ghk(margins, factor, lattice[:, None]).product.mean(axis=1)
            p[np.isneginf(utilities)] = 0
            return np.asarray(p / p.sum(axis=0))

        cells_per_case = self.alternative_count * lattice.shape[1]
        return map_batches(
            compute_probabilities, linear_predictors, self.alternative_count, cells_per_case
        )


def factorize_cholesky(covariance: Array) -> Array:
    """Factorize (rows, columns, any). Unlike LAPACK, this is analytic and gives NaN on failure."""
    factor = np.zeros_like(covariance)
    for k in range(len(factor)):
        column = covariance[k:, k] - np.einsum("aln,ln->an", factor[k:, :k], factor[k, :k])
        factor[k:, k] = column / np.sqrt(column[0])
    return factor


class GhkTrace(NamedTuple):
    """The simulator's steps, one per unchosen alternative; each is (cases, draws or 1)."""

    bounds: list[Array]
    probabilities: list[Array]
    deviates: list[Array]
    product: Array


def simulate_ghk(margins: Array, factor: Array, uniforms: Array) -> GhkTrace:
    """Simulate P(`factor` @ z < `margins`) for normal z, drawing each z below its bound in turn.

    `margins` is (others, cases), `factor` is (others, others, cases), and `uniforms` is
    (others - 1, cases or 1, draws).
    """
    bounds, probabilities, product = [], [], np.ones(1)
    deviates: list[Array] = []
    for k, margin in enumerate(margins):
        slack = margin[:, None] - sum(factor[k, j, :, None] * z for j, z in enumerate(deviates))
        bounds.append(np.clip(slack / factor[k, k, :, None], -MAX_DEVIATE, MAX_DEVIATE))
        probabilities.append(scipy.special.ndtr(bounds[k]))
        product = product * probabilities[k]
        if k < len(uniforms):
            deviates.append(scipy.special.ndtri(uniforms[k] * probabilities[k]))
    return GhkTrace(bounds, probabilities, deviates, product)


def differentiate_ghk(
    trace: GhkTrace, factor: Array, uniforms: Array, weights: Array
) -> tuple[Array, Array]:
    """Backpropagate `weights` times the mean product to the margins and to `factor`."""
    weighted_product = trace.product * (weights[:, None] / trace.product.shape[1])
    margin_gradient, factor_gradient = np.empty(factor.shape[1:]), np.zeros(factor.shape)
    deviate_gradient = np.zeros(uniforms.shape)
    for k in reversed(range(len(factor))):
        p_gradient = weighted_product / trace.probabilities[k]
        if k < len(uniforms):
            p_gradient += deviate_gradient[k] * uniforms[k] / _compute_pdf(trace.deviates[k])
        slack_gradient = p_gradient * (_compute_pdf(trace.bounds[k]) / factor[k, k, :, None])
        margin_gradient[k] = slack_gradient.sum(axis=1)
        for j, z in enumerate([*trace.deviates[:k], trace.bounds[k]]):
            factor_gradient[k, j] = -np.einsum("nr,nr->n", slack_gradient, z)
        deviate_gradient[:k] -= factor[k, :k, :, None] * slack_gradient
    return margin_gradient, factor_gradient


def _compute_pdf(z: Array) -> Array:
    return np.asarray(np.exp(-0.5 * z * z) * (2 * np.pi) ** -0.5)
