"""Functions of the coefficients: predictions per case, their averages, and ratios of either.

Each gives its values at many coefficient vectors, for simulation, and its Jacobian, for the delta
method. All process blocks of cases, so memory does not grow with cases times draws.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy

from catreg.arrays import Array, Integers
from catreg.core.predictor import Predictor

BLOCK_CELLS = 2**15
"""The size of a block, in cases times draws or cases times coefficients."""
MAX_DENSE_GROUPS = 16
"""Up to this number of groups, sums use a dense (groups, cases) matrix of weights."""
MIN_ONE_SIDED_CASES = 2000
"""In a sum of this many cases, rounding errors cancel, so one-sided differences suffice."""
MIN_PROBABILITY = 1e-200
"""Keeps the logarithm finite for an unavailable alternative."""


class ElementwiseFunction(NamedTuple):
    apply: Callable[[Array], Array]
    derivative: Callable[[Array], Array]


IDENTITY = ElementwiseFunction(lambda x: x, np.ones_like)
LOG = ElementwiseFunction(
    lambda p: np.log(np.maximum(p, MIN_PROBABILITY)), lambda p: 1 / np.maximum(p, MIN_PROBABILITY)
)
LOGIT = ElementwiseFunction(lambda p: scipy.special.logit(p), lambda p: 1 / (p * (1 - p)))
EXP = ElementwiseFunction(np.exp, np.exp)
EXPM1 = ElementwiseFunction(np.expm1, np.exp)


class Estimand(ABC):
    @abstractmethod
    def evaluate_draws(self, draws: Array) -> Array:
        """Return (outcomes, draws, rows), for `draws` of shape (draws, coefficients)."""

    @abstractmethod
    def evaluate_jacobian(self, coefficients: Array) -> Array:
        """Return (rows, outcomes, coefficients)."""

    def evaluate_point(self, coefficients: Array) -> Array:
        """Return (rows, outcomes)."""
        return self.evaluate_draws(coefficients[None])[:, 0].T

    def split_rows(self, cells_per_row: int) -> Iterator[Estimand]:
        """Yield consecutive blocks of rows, each of about `BLOCK_CELLS` cells."""
        yield self


@dataclass(frozen=True, eq=False)
class CaseEstimand(Estimand):
    """Each case's prediction or, for two predictors, `multiplier * (link(p2) - link(p1))`."""

    predictors: tuple[Predictor, ...]
    link: ElementwiseFunction = IDENTITY
    multiplier: Array | None = None
    """(outcomes or 1, cases)"""

    def __len__(self) -> int:
        return len(self.predictors[0].cases)

    def evaluate_draws(self, draws: Array) -> Array:
        *baseline, last = (self.link.apply(x.predict_draws(draws)) for x in self.predictors)
        values = last - baseline[0] if baseline else last
        return values if self.multiplier is None else values * self.multiplier[:, None]

    def evaluate_jacobian(self, coefficients: Array) -> Array:
        parts = self._compute_slopes(coefficients, is_summed=False)
        return np.asarray(sum(x.compute_jacobian(coefficients, slopes) for x, slopes in parts))

    def compute_summed_jacobian(self, coefficients: Array, weights: Array) -> Array:
        parts = self._compute_slopes(coefficients, is_summed=True)
        jacobians = (x.compute_summed_jacobian(coefficients, weights, s) for x, s in parts)
        return np.asarray(sum(jacobians))

    def list_blocks(self, cells_per_row: int) -> list[slice]:
        block_size = max(1, BLOCK_CELLS // cells_per_row)
        return [slice(start, start + block_size) for start in range(0, len(self), block_size)]

    def select_cases(self, block: slice) -> Self:
        predictors = tuple(x.select_cases(block) for x in self.predictors)
        multiplier = None if self.multiplier is None else self.multiplier[:, block]
        return type(self)(predictors, self.link, multiplier)

    def split_rows(self, cells_per_row: int) -> Iterator[Estimand]:
        return map(self.select_cases, self.list_blocks(cells_per_row))

    def _compute_slopes(
        self, coefficients: Array, is_summed: bool
    ) -> Iterator[tuple[Predictor, Array]]:
        """Yield each predictor, and the derivatives with respect to its linear predictors."""
        for sign, predictor in zip((1, -1), reversed(self.predictors), strict=False):
            if predictor.mean_sums_to_one and not is_summed:
                slopes = predictor.differentiate_mean(coefficients)
            else:
                one_sided = is_summed and len(self) >= MIN_ONE_SIDED_CASES
                slopes = predictor.differentiate_inverse_link(coefficients, one_sided)
            if self.link is not IDENTITY:
                slopes *= self.link.derivative(predictor(coefficients).T)
            yield predictor, slopes * (sign if self.multiplier is None else sign * self.multiplier)


class CaseGroups(NamedTuple):
    codes: Integers
    """The group of each case."""
    weights: Array
    """They sum to one within each group."""
    group_count: int

    @classmethod
    def from_weights(cls, weights: Array, codes: Integers | None = None) -> CaseGroups:
        codes = np.zeros(len(weights), np.intp) if codes is None else codes
        totals = np.bincount(codes, weights)
        with np.errstate(invalid="ignore"):
            return cls(codes, weights / totals[codes], len(totals))

    def sum_weighted(self, values: Array, block: slice = slice(None)) -> Array:
        """Reduce (..., cases) to (..., groups). A NaN propagates only to its group."""
        if self.group_count == 1:
            return np.asarray(values @ self.weights[block, None])
        codes = self.codes[block]
        order = np.argsort(codes, kind="stable")
        present, starts = np.unique(codes[order], return_index=True)
        sums = np.zeros((*values.shape[:-1], self.group_count))
        sums[..., present] = np.add.reduceat((values * self.weights[block])[..., order], starts, -1)
        return sums


@dataclass(frozen=True, eq=False)
class AverageEstimand(Estimand):
    """The weighted mean within each group."""

    per_case: CaseEstimand
    groups: CaseGroups

    def evaluate_draws(self, draws: Array) -> Array:
        sums = (
            self.groups.sum_weighted(self.per_case.select_cases(block).evaluate_draws(draws), block)
            for block in self.per_case.list_blocks(len(draws))
        )
        return np.asarray(sum(sums))

    def evaluate_jacobian(self, coefficients: Array) -> Array:
        is_dense = self.groups.group_count <= MAX_DENSE_GROUPS
        blocks = self.per_case.list_blocks(4 if is_dense else len(coefficients))
        return np.asarray(sum(self._compute_block_jacobian(coefficients, x) for x in blocks))

    def _compute_block_jacobian(self, coefficients: Array, block: slice) -> Array:
        per_case, (codes, weights, group_count) = self.per_case.select_cases(block), self.groups
        if group_count <= MAX_DENSE_GROUPS:
            dense_weights = (codes[block] == np.arange(group_count)[:, None]) * weights[block]
            jacobian = per_case.compute_summed_jacobian(coefficients, dense_weights)
            # The dense product would propagate one case's NaN to every group.
            if group_count == 1 or not np.isnan(jacobian).any():
                return jacobian
        return self.groups.sum_weighted(per_case.evaluate_jacobian(coefficients).T, block).T


@dataclass(frozen=True, eq=False)
class RatioEstimand(Estimand):
    """`transform(link(numerator) - link(denominator))`"""

    denominator: Estimand
    numerator: Estimand
    link: ElementwiseFunction
    transform: ElementwiseFunction

    def evaluate_draws(self, draws: Array) -> Array:
        low, high = self.denominator.evaluate_draws(draws), self.numerator.evaluate_draws(draws)
        return self.transform.apply(self._subtract_links(low, high))

    def evaluate_jacobian(self, coefficients: Array) -> Array:
        first, second, link = self.denominator, self.numerator, self.link
        low, high = first.evaluate_point(coefficients), second.evaluate_point(coefficients)
        jacobian = link.derivative(high)[..., None] * second.evaluate_jacobian(coefficients)
        jacobian -= link.derivative(low)[..., None] * first.evaluate_jacobian(coefficients)
        outer_slope = self.transform.derivative(self._subtract_links(low, high))
        return np.asarray(outer_slope[..., None] * jacobian)

    def split_rows(self, cells_per_row: int) -> Iterator[Estimand]:
        blocks = (x.split_rows(cells_per_row) for x in (self.denominator, self.numerator))
        for denominator, numerator in zip(*blocks, strict=True):
            yield replace(self, denominator=denominator, numerator=numerator)

    def _subtract_links(self, low: Array, high: Array) -> Array:
        return np.where(low == 0, np.nan, self.link.apply(high) - self.link.apply(low))


def average_by_group(per_case: CaseEstimand, groups: CaseGroups | None) -> Estimand:
    """Return `per_case` itself if `groups` is None."""
    return per_case if groups is None else AverageEstimand(per_case, groups)
