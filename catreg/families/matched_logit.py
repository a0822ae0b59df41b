"""The logistic likelihood of a stratum, conditional on its number of events.

The denominator sums over all subsets of that size. It obeys the recursion of Gail, Lubin and
Rubinstein (1981), B(j, k) = B(j - 1, k) + exp(eta_j) B(j - 1, k - 1), for k events in j rows.
Read backwards, the recursion is a Markov chain that selects a subset row by row, so that the
derivatives are sums of probabilities and cannot overflow.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from catreg.arrays import Array, Integers
from catreg.data.numeric.blocks import Response
from catreg.data.numeric.strata_block import StrataBlock
from catreg.errors import CatregError
from catreg.families.base import NOT_COMPUTED, CaseDerivatives, Derivatives, Family

LOG_ZERO = -1e300
"""Finite, so that the difference between two unreachable states is not NaN."""
MAX_MARGIN_CELLS = 50_000_000
NO_MEAN_MESSAGE = (
    "This operation needs each row's probability or independent rows, but clogit() conditions on "
    "the number of events in each stratum, and estimates no intercepts. Use the odds ratios of "
    'tidy(fit, exponentiate=True), or predict(fit, type="risk").'
)


class SubsetChain(NamedTuple):
    """The arrays are (rows, events, strata): row j, with k + 1 events among the rows up to j."""

    log_denominator: Array
    """(strata,)"""
    log_odds: Array
    """That row j is one of those events."""
    event_counts: Integers

    def compute_selection_probabilities(self) -> Array:
        """Return the probability that the chain reaches each state and selects its row."""
        selected: Array = scipy.special.expit(self.log_odds)
        states = (np.arange(1, selected.shape[1] + 1)[:, None] == self.event_counts).astype(float)
        for j in reversed(range(len(selected))):
            selected[j] *= states
            states *= scipy.special.expit(-self.log_odds[j])
            states[:-1] += selected[j, 1:]
        return selected


def build_subset_chain(linear_predictors: Array, event_counts: Integers) -> SubsetChain:
    """Run the recursion on (rows, strata) `linear_predictors`, for all strata at once."""
    row_count, stratum_count = linear_predictors.shape
    log_sums = np.full((event_counts.max() + 1, stratum_count), LOG_ZERO)
    log_sums[0] = 0
    log_odds = np.empty((row_count, len(log_sums) - 1, stratum_count))
    for j, eta in enumerate(linear_predictors):
        with_row = log_sums[:-1] + eta
        log_odds[j] = with_row - log_sums[1:]
        log_sums[1:] = np.logaddexp(log_sums[1:], with_row)
    return SubsetChain(log_sums[event_counts, np.arange(stratum_count)], log_odds, event_counts)


@dataclass(frozen=True, eq=False)
class MatchedLogit(Family[StrataBlock]):
    """The linear predictors are those of a stratum's rows; minus infinity in the padding."""

    max_pair_count: int
    """The largest product of a stratum's numbers of events and of non-events."""

    def compute_mean(self, linear_predictors: Array) -> Array:
        raise CatregError(NO_MEAN_MESSAGE)

    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        """The information is not formed by row; `evaluate_block` computes it by column."""
        if order == 2:
            raise CatregError(NO_MEAN_MESSAGE)
        return _evaluate_chain(linear_predictors, response, order)[0]

    def evaluate_block(self, block: StrataBlock, theta: Array, order: int) -> Derivatives:
        linear_predictors = block.compute_linear_predictors(theta)
        derivatives, chain, selected = _evaluate_chain(linear_predictors, block.response, order)
        return Derivatives(
            float(derivatives.loglik.sum()),
            block.compute_gradient(derivatives.score) if order else NOT_COMPUTED,
            _compute_information(block, chain, selected) if order == 2 else NOT_COMPUTED,
        )

    def compute_margins(self, change: Array, response: Response) -> Array:
        """Return the difference for each pair of an event and a non-event, padded with zeros."""
        stratum_count = change.shape[1]
        if self.max_pair_count * stratum_count > MAX_MARGIN_CELLS:
            raise CatregError(
                "The estimates appear to diverge, and the test for separation would compare more "
                f"than {MAX_MARGIN_CELLS:,} pairs of rows. Merge sparse levels, or drop the terms "
                "that predict the response perfectly within strata."
            )
        is_event = response.values
        event_counts, sizes = is_event.sum(axis=0), (~np.isneginf(change)).sum(axis=0)
        # The stable sort puts the events first, and leaves the padding last.
        ordered = np.take_along_axis(change, np.argsort(~is_event, axis=0, kind="stable"), axis=0)
        non_events, events = np.divmod(np.arange(self.max_pair_count)[:, None], event_counts)
        non_events += event_counts
        non_events = np.where(non_events < sizes, non_events, events)
        strata = np.arange(stratum_count)
        return np.asarray(ordered[events, strata] - ordered[non_events, strata])


def _evaluate_chain(
    linear_predictors: Array, response: Response, order: int
) -> tuple[CaseDerivatives, SubsetChain, Array]:
    is_event, weights = response.values, response.weights
    chain = build_subset_chain(linear_predictors, is_event.sum(axis=0))
    loglik = weights * (linear_predictors.sum(axis=0, where=is_event) - chain.log_denominator)
    if not order:
        return CaseDerivatives(loglik), chain, NOT_COMPUTED
    selected = chain.compute_selection_probabilities()
    return CaseDerivatives(loglik, weights * (is_event - selected.sum(axis=1))), chain, selected


def _compute_information(block: StrataBlock, chain: SubsetChain, selected: Array) -> Array:
    """Return the covariance of the events' column sums, by the law of total variance."""
    column_count, (_, max_event_count, stratum_count) = len(block.X), selected.shape
    means = np.zeros((column_count, max_event_count + 1, stratum_count))
    information = np.zeros((column_count, column_count))
    for j, log_odds in enumerate(chain.log_odds):
        differences = means[:, :-1] + block.X[:, j, None] - means[:, 1:]
        variances = selected[j] * scipy.special.expit(-log_odds) * block.response.weights
        scaled = (differences * np.sqrt(variances)).reshape(column_count, log_odds.size)
        information += scaled @ scaled.T
        means[:, 1:] += differences * scipy.special.expit(log_odds)
    return information
