"""McFadden's nested logit, in the form that is consistent with utility maximization."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from catreg.arrays import Array, Integers
from catreg.data.numeric.blocks import CaseInformation, Response
from catreg.data.numeric.choice_block import ChoiceBlock
from catreg.data.numeric.products import compute_gram, normalize_utilities
from catreg.families.base import NOT_COMPUTED, CaseDerivatives, Derivatives, Family
from catreg.families.conditional_logit import compute_utility_margins

UNOFFERED_UTILITY = -1e300
"""Finite, so that a nest with no offered alternative does not give NaN."""


class _Stages(NamedTuple):
    """A choice in two stages: of a nest, and of an alternative within it."""

    elasticities: Array
    """(nests, cases or 1)"""
    scaled_utilities: Array
    """(alternatives, cases): divided by the nest's elasticity; zero if not offered."""
    conditional_p: Array
    """(alternatives, cases): the probability given the nest."""
    inclusive_values: Array
    """(nests, cases): the log-sum-exp of `scaled_utilities`; zero if the nest offers nothing."""
    nest_p: Array
    """(nests, cases)"""
    logsum: Array


class _InformationTerms(NamedTuple):
    """The information is the weighted Gram matrices of two Jacobians, plus a cross term."""

    conditional_jacobian: Array
    """(parameters, alternatives, cases): of log P(alternative | nest)."""
    conditional_weights: Array
    nest_jacobian: Array
    """(parameters, nests, cases): of log P(nest)."""
    nest_weights: Array


@dataclass(frozen=True, eq=False)
class NestedChoiceLogit(Family[ChoiceBlock]):
    """The linear predictors are the utilities, then the elasticity parameters."""

    nest_indices: Integers
    """For each alternative."""
    elasticity_map: Array
    """(nests, parameters): 1 where a nest has that elasticity. A row of zeros fixes it at 1."""
    min_inclusive_value: float | None = None
    """If set, the score treats a lower inclusive value as zero. That retraces an error of R."""

    @cached_property
    def membership(self) -> Array:
        """(nests, alternatives)"""
        return np.asarray(np.arange(len(self.elasticity_map))[:, None] == self.nest_indices, float)

    @property
    def is_concave(self) -> bool:
        return False

    def compute_elasticities(self, parameters: Array) -> Array:
        """Map (parameters, any) to (nests, any)."""
        return np.asarray(1 + self.elasticity_map @ (parameters - 1))

    def compute_mean(self, linear_predictors: Array) -> Array:
        stages = self._compute_stages(*self._split_predictors(linear_predictors))
        return np.asarray(stages.conditional_p * stages.nest_p[self.nest_indices])

    def compute_logsum(self, linear_predictors: Array) -> Array:
        return self._compute_stages(*self._split_predictors(linear_predictors)).logsum[None]

    def compute_margins(self, change: Array, response: Response) -> Array:
        return compute_utility_margins(change, response)

    def evaluate_cases(
        self, linear_predictors: Array, response: Response, order: int
    ) -> CaseDerivatives:
        stages = self._compute_stages(*self._split_predictors(linear_predictors))
        chosen_nests = self.membership @ response.values
        loglik = response.weights * self._compute_log_p(stages, response, chosen_nests)
        score = self._compute_score(stages, response, chosen_nests)
        if order < 2:
            return CaseDerivatives(loglik, score)
        utility_count = len(self.nest_indices)
        identity = np.eye(utility_count)[:, :, None] * np.ones(len(loglik))
        terms = self._compute_information_terms(stages, response, chosen_nests, identity)
        lower, upper = terms.conditional_jacobian, terms.nest_jacobian
        information = np.einsum("ajn,bjn,jn->abn", lower, lower, terms.conditional_weights)
        information += np.einsum("amn,bmn,mn->abn", upper, upper, terms.nest_weights)
        weights = response.values * response.weights / stages.elasticities[self.nest_indices]
        cross = np.einsum("ajn,jn,jb->abn", lower, weights, self.elasticity_map[self.nest_indices])
        information[:, utility_count:] += cross
        information[utility_count:] += cross.transpose(1, 0, 2)
        rows, columns = np.triu_indices(len(score))
        return CaseDerivatives(
            loglik, score, CaseInformation(rows, columns, information[rows, columns])
        )

    def evaluate_block(self, block: ChoiceBlock, theta: Array, order: int) -> Derivatives:
        response, coefficient_count = block.response, block.coefficient_count
        utilities, parameters = block.compute_utilities(theta), theta[coefficient_count:, None]
        stages = self._compute_stages(utilities, parameters)
        chosen_nests = self.membership @ response.values
        value = response.weights @ self._compute_log_p(stages, response, chosen_nests)
        if not order:
            return Derivatives(value, NOT_COMPUTED, NOT_COMPUTED)
        gradient = block.compute_gradient(self._compute_score(stages, response, chosen_nests))
        if order == 1:
            return Derivatives(value, gradient, NOT_COMPUTED)
        terms = self._compute_information_terms(
            stages, response, chosen_nests, block.build_jacobian()
        )
        lower, upper = terms.conditional_jacobian, terms.nest_jacobian
        information = compute_gram(lower.reshape(len(theta), -1), terms.conditional_weights.ravel())
        information += compute_gram(upper.reshape(len(theta), -1), terms.nest_weights.ravel())
        cross = np.einsum("kjn,jn->kj", lower, response.values * response.weights)
        cross = cross @ (self.elasticity_map / stages.elasticities)[self.nest_indices]
        information[:, coefficient_count:] += cross
        information[coefficient_count:] += cross.T
        return Derivatives(value, gradient, information)

    def _split_predictors(self, linear_predictors: Array) -> list[Array]:
        return np.split(linear_predictors, [len(self.nest_indices)])

    def _compute_stages(self, utilities: Array, parameters: Array) -> _Stages:
        elasticities, is_unoffered = self.compute_elasticities(parameters), np.isneginf(utilities)
        scaled = np.where(is_unoffered, 0, utilities) / elasticities[self.nest_indices]
        conditional_p = np.where(is_unoffered, UNOFFERED_UTILITY, scaled)
        inclusive_values = np.empty((len(elasticities), utilities.shape[1]))
        for nest, is_member in enumerate(self.membership > 0):
            p = conditional_p[is_member]
            inclusive_values[nest] = normalize_utilities(p, implicit_zero=False)
            conditional_p[is_member] = p
        is_empty = self.membership @ ~is_unoffered == 0
        inclusive_values[is_empty] = 0
        nest_p = np.where(is_empty, -np.inf, elasticities * inclusive_values)
        logsum = normalize_utilities(nest_p, implicit_zero=False)
        return _Stages(elasticities, scaled, conditional_p, inclusive_values, nest_p, logsum)

    def _compute_log_p(self, stages: _Stages, response: Response, chosen_nests: Array) -> Array:
        log_p: Array = np.einsum("jn,jn->n", stages.scaled_utilities, response.values)
        log_p -= stages.logsum
        nest_terms = (stages.elasticities - 1) * stages.inclusive_values
        log_p += np.einsum("mn,mn->n", nest_terms, chosen_nests)
        return log_p

    def _compute_score(self, stages: _Stages, response: Response, chosen_nests: Array) -> Array:
        """Return each case's weighted derivatives in the utilities and the elasticities."""
        elasticities, residuals = stages.elasticities, chosen_nests - stages.nest_p
        multipliers: Array = (residuals - chosen_nests / elasticities)[self.nest_indices]
        utility_score: Array = response.values / elasticities[self.nest_indices]
        utility_score += stages.conditional_p * multipliers
        nest_score: Array = residuals * stages.inclusive_values
        if self.min_inclusive_value is not None:
            nest_score[stages.inclusive_values < self.min_inclusive_value] = 0
        nest_score -= self.membership @ (utility_score * stages.scaled_utilities)
        score = np.vstack([utility_score, self.elasticity_map.T @ nest_score])
        score *= response.weights
        return score

    def _compute_information_terms(
        self, stages: _Stages, response: Response, chosen_nests: Array, utility_jacobian: Array
    ) -> _InformationTerms:
        elasticities, nest_indices = stages.elasticities, self.nest_indices
        elasticity_jacobian = -self.elasticity_map[nest_indices].T[:, :, None]
        lower = np.concatenate([utility_jacobian, elasticity_jacobian * stages.scaled_utilities])
        lower /= elasticities[nest_indices]
        upper: Array = self.membership @ (lower * stages.conditional_p)
        lower -= upper[:, nest_indices]
        upper *= elasticities
        upper[len(utility_jacobian) :] += (
            self.elasticity_map.T[:, :, None] * stages.inclusive_values
        )
        upper -= np.einsum("kmn,mn->kn", upper, stages.nest_p)[:, None]
        multipliers: Array = chosen_nests - (chosen_nests - stages.nest_p) * elasticities
        conditional_weights = stages.conditional_p * multipliers[nest_indices] * response.weights
        nest_weights = stages.nest_p * response.weights
        return _InformationTerms(lower, conditional_weights, upper, nest_weights)
