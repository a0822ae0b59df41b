"""The draws over which simulated likelihoods average: Halton's, or R's pseudo-random numbers."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from catreg.arrays import Array, Integers

MAX_CACHED_CELLS = 2**22
"""Up to this number of variates are cached; more are regenerated in each evaluation."""


@dataclass(frozen=True)
class HaltonSequence:
    """As in R, each unit takes the next `draw_count` points of one sequence."""

    draw_count: int
    primes: tuple[int, ...]
    skip_counts: tuple[int, ...]
    shifts: tuple[float, ...]

    def __call__(self, unit_indices: Integers) -> Array:
        indices = unit_indices[:, None] * self.draw_count + np.arange(self.draw_count)
        uniforms = np.empty((len(unit_indices), len(self.primes), self.draw_count))
        for k, prime in enumerate(self.primes):
            points = compute_radical_inverse(indices + self.skip_counts[k], prime)
            uniforms[:, k] = points + self.shifts[k]
        uniforms -= uniforms >= 1
        return np.maximum(uniforms, 1e-12, out=uniforms)


@dataclass(frozen=True, eq=False)
class Draws:
    """Fixed variates for each unit, which is a respondent or a case."""

    generate_uniforms: Callable[[Integers], Array]
    """Maps unit indices to a new (units, dimensions, draws) array of values between 0 and 1."""
    shape: tuple[int, int, int]
    quantile_functions: tuple[Callable[[Array], Array], ...] = ()
    """For each dimension; empty for uniform variates."""
    negated_dimensions: tuple[int, ...] = ()

    @property
    def draw_count(self) -> int:
        return self.shape[2]

    def select_units(self, unit_indices: Integers) -> Array:
        """Return (units, dimensions, draws)."""
        if np.prod(self.shape) > MAX_CACHED_CELLS:
            return self._generate_variates(unit_indices)
        return self._cached_variates[unit_indices]

    def _generate_variates(self, unit_indices: Integers) -> Array:
        variates = self.generate_uniforms(unit_indices)
        for k, compute_quantile in enumerate(self.quantile_functions):
            variates[:, k] = compute_quantile(variates[:, k])
        variates[:, list(self.negated_dimensions)] *= -1
        return variates

    @cached_property
    def _cached_variates(self) -> Array:
        return self._generate_variates(np.arange(self.shape[0]))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def list_primes(prime_count: int) -> tuple[int, ...]:
    return tuple(itertools.islice(filter(is_prime, itertools.count(2)), prime_count))


def is_prime(n: int) -> bool:
    return n > 1 and all(n % k for k in range(2, int(n**0.5) + 1))


def compute_radical_inverse(indices: Integers, base: int) -> Array:
    """Reflect the digits of `indices` about the radix point, several at a time by table lookup."""
    table: Array = np.zeros(1)
    while len(table) < 500:
        table = (table + np.arange(base)[:, None] / (base * len(table))).ravel()
    result, scale = np.zeros(indices.shape), 1.0
    while indices.any():
        indices, digits = np.divmod(indices, len(table))
        result += (table * scale).take(digits)
        scale /= len(table)
    return result


def generate_r_uniforms(seed: int, size: int) -> Array:
    """Return R's `set.seed(seed); runif(size)`: a Mersenne Twister with a congruential seeding."""
    state, words = seed, []
    for _ in range(51 + 624):
        state = (69069 * state + 1) % 2**32
        words.append(state)
    twister = np.random.MT19937()
    twister.state = {
        "bit_generator": "MT19937",
        "state": {"key": np.array(words[51:], np.uint32), "pos": 624},
    }
    return np.asarray(np.maximum(twister.random_raw(size), 0.5) / 2**32)


def generate_r_normal_probabilities(seed: int, size: int) -> Array:
    """Return R's `pnorm(rnorm(size))`, which combines two uniforms for precision in the tails."""
    high, low = generate_r_uniforms(seed, 2 * size).reshape(-1, 2).T
    return np.asarray((np.floor(high * 2**27) + low) / 2**27)
