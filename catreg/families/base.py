"""The interface of a response distribution."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.data.numeric.blocks import Block, CaseInformation, Response

NOT_COMPUTED = np.empty(0)
NO_INFORMATION = CaseInformation(NOT_COMPUTED, NOT_COMPUTED, NOT_COMPUTED)
MIN_VARIANCE = np.finfo(float).tiny


@dataclass(slots=True)
class Derivatives:
    """A log-likelihood, with its gradient if `order >= 1` and negative Hessian if `order == 2`."""

    value: float
    gradient: Array
    information: Array

    def __add__(self, other: Derivatives) -> Derivatives:
        return Derivatives(
            self.value + other.value,
            self.gradient + other.gradient,
            self.information + other.information,
        )


class CaseDerivatives(NamedTuple):
    """Each case's weighted log-likelihood, and its derivatives in the linear predictors."""

    loglik: Array
    score: Array = NOT_COMPUTED
    """(predictors, cases)"""
    information: CaseInformation = NO_INFORMATION


class Distribution(ABC):
    """The part of a family that predictions and residuals need.

    The default residuals are those of a categorical response, whose mean is a probability vector.
    """

    mean_sums_to_one: ClassVar[bool] = True

    @abstractmethod
    def compute_mean(self, linear_predictors: Array) -> Array:
        """Map (predictors, cases) to (outcomes, cases)."""

    def compute_log_mean(self, linear_predictors: Array) -> Array:
        return np.log(self.compute_mean(linear_predictors))

    def compute_pearson_residuals(self, observed: Array, mean: Array) -> Array:
        """Return (cases, outcomes) residuals for unit weights, from two arrays of that shape."""
        return np.asarray((observed - mean) / np.sqrt(np.maximum(mean, MIN_VARIANCE)))

    def compute_unit_deviance(self, observed: Array, log_mean: Array) -> Array:
        """Return each case's deviance for unit weights, from two (cases, outcomes) arrays."""
        saturated = scipy.special.xlogy(observed, observed)
        terms = saturated - observed * np.where(observed > 0, log_mean, 0)
        return np.asarray(2 * np.maximum(terms.sum(axis=1), 0))


class Family[B: Block](Distribution):
    """A log-likelihood per case. `B` is the type of block that supplies its linear predictors."""

    @abstractmethod
    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        """Return derivatives up to `order`. This may overwrite `linear_predictors`."""

    @abstractmethod
    def compute_margins(self, change: Array, response: Response) -> Array:
        """Return (any, cases): how much a `change` in the linear predictors favors `response`.

        Margins are linear in `change`. If none is negative and some are positive, the likelihood
        has no finite maximum along it: the data is separated.
        """

    @property
    def is_concave(self) -> bool:
        return True

    @property
    def covariance_family(self) -> Self:
        """The variant whose information matrix is the inverse of the reported covariance."""
        return self

    @property
    def relaxations(self) -> list[Self]:
        """Smoother variants, whose maxima in turn approach that of this family."""
        return []

    def evaluate_block(self, block: B, theta: Array, order: int) -> Derivatives:
        """Apply the chain rule. A family may override this with fused code, for speed."""
        linear_predictors = block.compute_linear_predictors(theta)
        loglik, score, information = self.evaluate_cases(linear_predictors, block.response, order)
        return Derivatives(
            float(loglik.sum()),
            block.compute_gradient(score) if order else NOT_COMPUTED,
            block.compute_information(information, len(score)) if order == 2 else NOT_COMPUTED,
        )
