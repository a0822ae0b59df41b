"""The mixed logit: the distributions of random coefficients, and population probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import scipy

from catreg.arrays import Array, Integers, Mask
from catreg.data.numeric.products import normalize_utilities
from catreg.families.base import Distribution
from catreg.families.integration import build_lattice, map_batches


def _compute_normal_quantile(p: Array) -> Array:
    return np.asarray(scipy.special.ndtri(p))


def _compute_uniform_quantile(p: Array) -> Array:
    return np.asarray(2 * p - 1)


def _compute_triangular_quantile(p: Array) -> Array:
    return np.where(p < 0.5, np.sqrt(2 * p) - 1, 1 - np.sqrt(2 - 2 * p))


class MixingDistribution(NamedTuple):
    """A coefficient's distribution, through a standard variate that is symmetric about zero."""

    name: str
    parameter_names: tuple[str, str]
    compute_quantile: Callable[[Array], Array]
    standard_deviation: float


MIXING_DISTRIBUTIONS = {
    "n": MixingDistribution("normal", ("mean", "sd"), _compute_normal_quantile, 1.0),
    "ln": MixingDistribution("log-normal", ("meanlog", "sdlog"), _compute_normal_quantile, 1.0),
    "u": MixingDistribution("uniform", ("center", "span"), _compute_uniform_quantile, 3**-0.5),
    "t": MixingDistribution(
        "triangular", ("center", "span"), _compute_triangular_quantile, 6**-0.5
    ),
}
"""By R's code."""


@dataclass(frozen=True, eq=False)
class Mixing:
    """A coefficient's random part is a sum of parameters times variates, or its exponential."""

    codes: tuple[str, ...]
    """For each random coefficient, its key in `MIXING_DISTRIBUTIONS`."""
    coefficient_indices: Integers
    """For each parameter, its random coefficient."""
    variate_indices: Integers
    """For each parameter, its variate; variate 0 is the constant 1, which carries a meanlog."""

    @cached_property
    def is_log_normal(self) -> Mask:
        return np.array([code == "ln" for code in self.codes])

    @cached_property
    def multipliers(self) -> tuple[Integers, Integers]:
        """The distinct factors of the parameters' derivatives, and each parameter's index in them.

        A derivative is the coefficient's column times a variate, and for a log-normal also times
        the random part. A factor is thus a pair (coefficient or -1, variate); the first is 1.
        """
        indices = self.coefficient_indices
        log_normal_indices = np.where(self.is_log_normal[indices], indices, -1)
        pairs = np.vstack([[-1, 0], np.column_stack([log_normal_indices, self.variate_indices])])
        distinct, inverse = np.unique(pairs, axis=0, return_inverse=True)
        return distinct.T, inverse.ravel()[1:]

    def build_matrix(self, parameters: Array) -> Array:
        """Map (..., parameters) to (..., coefficients, variates)."""
        matrix = np.zeros((*parameters.shape[:-1], len(self.codes), len(self.codes) + 1))
        matrix[..., self.coefficient_indices, self.variate_indices] = parameters
        return matrix

    def compute_random_parts(self, parameters: Array, variates: Array) -> Array:
        """Map (units, variates, draws) to (units, coefficients, draws)."""
        parts: Array = self.build_matrix(parameters) @ variates
        if self.is_log_normal.any():
            parts[:, self.is_log_normal] = np.exp(parts[:, self.is_log_normal])
        return parts


@dataclass(frozen=True, eq=False)
class MixedLogit(Distribution):
    """Logit probabilities, averaged over the coefficients on a lattice that all cases share.

    The linear predictors are the utilities at the location parameters, the parameters of
    `mixing`, and each random coefficient's column for every alternative.
    """

    mixing: Mixing
    alternative_count: int
    location_shifts: Array
    """For each random coefficient, what the utilities add to its location parameter."""

    def compute_mean(self, linear_predictors: Array) -> Array:
        def average_probabilities(batch: Array) -> Array:
            normalize_utilities(p := self._compute_utilities(batch), implicit_zero=False)
            return np.asarray(p.mean(axis=2))

        return self._map_cases(average_probabilities, linear_predictors, self.alternative_count)

    def compute_logsum(self, linear_predictors: Array) -> Array:
        def average_logsum(batch: Array) -> Array:
            logsum = normalize_utilities(self._compute_utilities(batch), implicit_zero=False)
            return np.asarray(logsum.mean(axis=1))

        return self._map_cases(average_logsum, linear_predictors, 1)

    def _map_cases(
        self, function: Callable[[Array], Array], values: Array, row_count: int
    ) -> Array:
        point_count = _build_lattice_variates(self.mixing.codes).shape[1]
        return map_batches(function, values, row_count, self.alternative_count * point_count)

    def _compute_utilities(self, linear_predictors: Array) -> Array:
        """Return (alternatives, cases, points)."""
        mixing, is_log = self.mixing, self.mixing.is_log_normal
        bounds = [self.alternative_count, self.alternative_count + len(mixing.variate_indices)]
        locations, parameters, columns = np.split(linear_predictors, bounds)
        matrix, variates = mixing.build_matrix(parameters.T), _build_lattice_variates(mixing.codes)
        columns = columns.reshape(len(is_log), *locations.shape)
        slopes = np.einsum("gjn,ngv->jnv", columns[~is_log], matrix[:, ~is_log])
        utilities: Array = slopes @ variates + locations[:, :, None]
        for k in np.flatnonzero(is_log):
            # `locations` includes the column times the shifted meanlog, which is subtracted here.
            deviations: Array = np.exp(matrix[:, k] @ variates)
            deviations -= matrix[:, k, :1] + self.location_shifts[k]
            utilities += columns[k, :, :, None] * deviations
        return utilities


@cache
def _build_lattice_variates(codes: tuple[str, ...]) -> Array:
    """Return (variates, points), beginning with the constant."""
    lattice = build_lattice(len(codes))
    pairs = zip(codes, lattice, strict=True)
    variates = [MIXING_DISTRIBUTIONS[code].compute_quantile(p) for code, p in pairs]
    return np.array([np.ones(lattice.shape[1]), *variates])
