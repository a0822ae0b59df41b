"""The random coefficients of a mixed logit, as functions of its parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arrays import Array, Integers
from catreg.families.mixed_logit import MIXING_DISTRIBUTIONS, Mixing
from catreg.formatting.numbers import format_number
from catreg.formatting.reports import Report

SUMMARY_LABELS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")


@dataclass(frozen=True, repr=False)
class RandomCoefficient(Report):
    """`mean + sigma * variate`, or its exponential. The fields are those of R's `rpar`."""

    name: str
    dist: str
    mean: float
    sigma: float

    def quantile(self, p: ArrayLike) -> Array:
        variate = MIXING_DISTRIBUTIONS[self.dist].compute_quantile(np.asarray(p, float))
        values = self.mean + abs(self.sigma) * variate
        return np.asarray(np.exp(values) if self.dist == "ln" else values)

    def expectation(self) -> float:
        return float(np.exp(self.mean + self.sigma**2 / 2)) if self.dist == "ln" else self.mean

    def stdev(self) -> float:
        if self.dist == "ln":
            return self.expectation() * float(np.sqrt(np.expm1(self.sigma**2)))
        return abs(self.sigma) * MIXING_DISTRIBUTIONS[self.dist].standard_deviation

    def divide_by(self, divisor: float) -> Self:
        """Return the distribution of the coefficient divided by a positive `divisor`."""
        if self.dist == "ln":
            return replace(self, mean=self.mean - float(np.log(divisor)))
        return replace(self, mean=self.mean / divisor, sigma=self.sigma / divisor)

    @np.errstate(all="ignore")
    def summary(self) -> pd.Series:
        quartiles = self.quantile(np.linspace(0, 1, 5))
        return pd.Series(np.insert(quartiles, 3, self.expectation()), list(SUMMARY_LABELS))

    def to_frame(self) -> pd.DataFrame:
        return self.summary().to_frame(self.name).T

    def format_lines(self, digits: int | None = None) -> list[str]:
        distribution = MIXING_DISTRIBUTIONS[self.dist]
        location, scale = (
            f"{format_number(round(value, 3), digits)} ({name})"
            for value, name in zip(
                (self.mean, self.sigma), distribution.parameter_names, strict=True
            )
        )
        return [f"{distribution.name} distribution with parameters {location} and {scale}"]


@dataclass(frozen=True, eq=False, kw_only=True)
class RandomCoefficientMap:
    """Where the parameters of `mixing` lie among a model's parameters."""

    mixing: Mixing
    distributions: Mapping[str, str]
    """By label, R's code of each distribution, in the order of the argument `rpar`."""
    labels: list[str]
    """The random coefficients, in the order of `mixing`."""
    location_indices: Integers
    """For each of `labels`, the index of its mean, center or meanlog."""
    parameter_indices: Integers
    """For each parameter of `mixing`, its index."""

    def build_factor(self, estimates: Array) -> Array:
        """Return the lower-triangular matrix that multiplies the standard variates."""
        return self.mixing.build_matrix(estimates[self.parameter_indices])[:, 1:]

    def describe_coefficients(self, estimates: Array) -> dict[str, RandomCoefficient]:
        factor, means = self.build_factor(estimates), estimates[self.location_indices]
        # R shows an uncorrelated standard deviation with the sign of its estimate.
        is_correlated = np.count_nonzero(factor, axis=1) > 1
        sigmas = np.where(is_correlated, np.linalg.norm(factor, axis=1), factor.sum(axis=1))
        coefficients = {
            label: RandomCoefficient(label, self.distributions[label], float(mean), float(sigma))
            for label, mean, sigma in zip(self.labels, means, sigmas, strict=True)
        }
        return {label: coefficients[label] for label in self.distributions}

    def compute_covariance(self, estimates: Array) -> pd.DataFrame:
        """For a log-normal coefficient, this is the covariance of its logarithm."""
        deviations = [MIXING_DISTRIBUTIONS[code].standard_deviation for code in self.mixing.codes]
        factor, order = self.build_factor(estimates) * deviations, list(self.distributions)
        return pd.DataFrame(factor @ factor.T, self.labels, self.labels).loc[order, order]
