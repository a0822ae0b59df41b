"""VGAM's categorical distributions, each a linear reparametrization of one of three families."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from catreg.arrays import Array
from catreg.families.base import Distribution
from catreg.families.links import Link
from catreg.families.multinomial import Multinomial
from catreg.families.nonparallel import NonparallelCumulative
from catreg.families.sequential import StoppingRatio


class OutcomeEvent(NamedTuple):
    """An event such as `Y <= j`."""

    relation: str
    outcome_index: int


class OutcomeContrast(NamedTuple):
    """What one linear predictor models: `event`, given `condition` or relative to `baseline`."""

    event: OutcomeEvent
    condition: OutcomeEvent | None = None
    baseline: OutcomeEvent | None = None


@dataclass(frozen=True, eq=False)
class VectorDistribution(Distribution):
    """A distribution with one linear predictor for each of `contrasts`."""

    contrasts: tuple[OutcomeContrast, ...]
    base_family: Multinomial | StoppingRatio | NonparallelCumulative
    """Supplies the likelihood. Its link is mirrored where `predictor_transform` changes signs."""
    predictor_transform: Array
    """Maps this distribution's linear predictors to those of `base_family`."""
    is_reversed: bool = False
    """Whether `base_family` orders the outcomes from last to first."""

    def compute_mean(self, linear_predictors: Array) -> Array:
        mean = self.base_family.compute_mean(self.predictor_transform @ linear_predictors)
        return self.reorder_outcomes(mean)

    def reorder_outcomes(self, by_outcome: Array) -> Array:
        """Convert between the order of the response's levels and that of `base_family`."""
        return np.ascontiguousarray(by_outcome[::-1]) if self.is_reversed else by_outcome

    def invert_base_mean(self, probabilities: Array) -> Array:
        """Return the linear predictors at which `base_family` has these `probabilities`."""
        if isinstance(self.base_family, Multinomial):
            return np.asarray(np.log(probabilities[1:] / probabilities[0]))
        return self.base_family.invert_mean(probabilities)

    @property
    def is_cumulative(self) -> bool:
        """Only cumulative predictors give negative probabilities when they cross."""
        return isinstance(self.base_family, NonparallelCumulative)


def build_multinomial_distribution(outcome_count: int, reference_index: int) -> VectorDistribution:
    others = [j for j in range(outcome_count) if j != reference_index]
    utilities, baseline = np.eye(outcome_count)[:, others], OutcomeEvent("=", reference_index)
    contrasts = tuple(OutcomeContrast(OutcomeEvent("=", j), baseline=baseline) for j in others)
    return VectorDistribution(contrasts, Multinomial(), utilities[1:] - utilities[0])


def build_adjacent_distribution(outcome_count: int, reverse: bool) -> VectorDistribution:
    contrasts = tuple(
        OutcomeContrast(
            OutcomeEvent("=", j + (not reverse)), baseline=OutcomeEvent("=", j + reverse)
        )
        for j in range(outcome_count - 1)
    )
    transform = np.tri(outcome_count - 1) * (-1 if reverse else 1)
    return VectorDistribution(contrasts, Multinomial(), transform)


def build_sequential_distribution(
    outcome_count: int, reverse: bool, link: Link, models_stopping: bool
) -> VectorDistribution:
    """Model the conditional probability of stopping at each outcome, or else of continuing."""
    relation = "<" if reverse else ">"
    contrasts = tuple(
        OutcomeContrast(
            OutcomeEvent("=" if models_stopping else relation, j),
            condition=OutcomeEvent(f"{relation}=", j),
        )
        for j in range(reverse, outcome_count - 1 + reverse)
    )
    permutation = np.eye(outcome_count - 1)[:: -1 if reverse else 1]
    if models_stopping:
        return VectorDistribution(contrasts, StoppingRatio(link), permutation, reverse)
    return VectorDistribution(contrasts, StoppingRatio(link.mirror), -permutation, reverse)


def build_cumulative_distribution(
    outcome_count: int, reverse: bool, link: Link
) -> VectorDistribution:
    contrasts = tuple(
        OutcomeContrast(OutcomeEvent(">=" if reverse else "<=", j + reverse))
        for j in range(outcome_count - 1)
    )
    identity = np.eye(outcome_count - 1)
    if reverse:
        return VectorDistribution(contrasts, NonparallelCumulative(link.mirror), -identity)
    return VectorDistribution(contrasts, NonparallelCumulative(link), identity)
