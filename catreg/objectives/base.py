"""The interface between a log-likelihood and the optimizer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Self

from catreg.arrays import Array, Integers
from catreg.families.base import Derivatives


class Objective(ABC):
    """A log-likelihood of weighted cases, as a function of the conditioned parameters `theta`."""

    @property
    @abstractmethod
    def weights(self) -> Array:
        """Each case's weight, which is positive."""

    @property
    @abstractmethod
    def is_concave(self) -> bool: ...

    @property
    @abstractmethod
    def blocks(self) -> Sequence[Self]:
        """Objectives of consecutive cases, which bound the memory of results per case."""

    @abstractmethod
    def evaluate(self, theta: Array, order: int) -> Derivatives:
        """Return the value and its derivatives up to `order`."""

    @abstractmethod
    def compute_scores(self, theta: Array) -> Array:
        """Return (parameters, cases): each case's weighted gradient."""

    @abstractmethod
    def compute_margins(self, direction: Array) -> Array:
        """Return the family's margins for a move of `theta` along `direction`."""

    @abstractmethod
    def select_cases(self, indices: Integers) -> Self:
        """Return the objective of the cases at `indices`."""

    @abstractmethod
    def multiply_weights(self, multipliers: Array) -> Self:
        """Multiply each case's weight, and drop the cases whose multiplier is zero."""

    @property
    @abstractmethod
    def has_outliers(self) -> bool: ...

    @abstractmethod
    def transform_designs(self, function: Callable[[Array], Array]) -> Self:
        """Apply `function`, which acts on each case separately, to each design array."""

    @property
    def case_count(self) -> int:
        return len(self.weights)

    @property
    def relaxations(self) -> list[Self]:
        """Smoother objectives, whose maxima in turn approach that of this one."""
        return []

    def compute_reported_information(self, theta: Array, observed: Array) -> Array:
        """Return the inverse of the covariance; that is `observed` itself by default."""
        return observed
