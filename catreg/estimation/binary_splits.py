"""Auxiliary binary fits of an ordered response, dichotomized at each threshold."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.data.numeric.compaction import build_fitting_matrix
from catreg.data.numeric.dataset import Dataset
from catreg.data.numeric.products import compute_gram
from catreg.families.binomial import Binomial
from catreg.families.links import Link
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.conditioning import precondition_design
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem
from catreg.optimize.solution import SingleSolution


@dataclass(frozen=True, eq=False)
class BinarySplits:
    """Models of exceeding each threshold, which share one conditioned design."""

    solutions: list[SingleSolution]
    """From the lowest threshold to the highest."""
    dataset: Dataset[EquationBlock]
    """That of any one split; only the response values differ."""
    link: Link

    @property
    def thetas(self) -> Array:
        """(splits, rank): the estimates in the conditioned coordinates."""
        return np.array([solution.theta for solution in self.solutions])

    def build_coefficient_basis(self, column_indices: list[int]) -> Array:
        """Return orthonormal rows B such that B theta = 0 iff those coefficients are zero."""
        space = self.solutions[0].space
        rows = space.to_free[np.cumsum(space.free)[column_indices] - 1]
        return np.asarray(np.linalg.qr(rows.T)[0].T)

    def compute_joint_covariance(self) -> Array:
        """Return (splits, splits, rank, rank): Brant's (1990) covariance of `thetas`.

        In raw coefficients, rounding would destroy it for powers of an uncentered variable.
        """
        pairs, thetas = list(combinations(range(len(self.solutions)), 2)), self.thetas

        def compute_score_covariances(block: EquationBlock) -> Array:
            eta = _compute_linear_predictors(block, thetas)
            # The scores of splits j < k have covariance f_j / P_j times f_k / (1 - P_k).
            lower = block.response.weights * self.link.evaluate_lower_tail(eta)[1]
            upper = self.link.mirror.evaluate_lower_tail(-eta)[1]
            return np.array([compute_gram(block.X, lower[j] * upper[k]) for j, k in pairs])

        factors = [x.problem.coefficient_transform @ x.covariance_factor for x in self.solutions]
        breads = [factor @ factor.T for factor in factors]
        covariance = np.empty((len(breads), len(breads), *breads[0].shape))
        for j, bread in enumerate(breads):
            covariance[j, j] = bread
        meats = self.dataset.map_reduce(compute_score_covariances)
        for (j, k), meat in zip(pairs, meats, strict=True):
            covariance[j, k] = breads[j] @ meat @ breads[k]
            covariance[k, j] = covariance[j, k].T
        return covariance

    def count_crossing_cases(self) -> int:
        """Count the cases that are more likely to exceed a higher threshold than a lower one."""
        thetas = self.thetas

        def count_in_block(block: EquationBlock) -> int:
            increments: Array = np.diff(_compute_linear_predictors(block, thetas), axis=0)
            return int((increments > 0).any(axis=0).sum())

        return self.dataset.map_reduce(count_in_block)


def fit_binary_splits(fit: FittedModel, link: Link) -> BinarySplits:
    """Fit the main design of `fit`, with its weights and offset, at each threshold."""
    data, design = fit.training_data, fit.spec.designs[0]
    frame, has_weight = data.frame.select_positive_weight_rows(), data.weights > 0
    basis = precondition_design(build_fitting_matrix(design, frame), intercept=True)
    weights, offset = data.weights[has_weight], design.compute_vector_offset(frame)
    observed = data.observed.T if has_weight.all() else data.observed.T[:, has_weight]
    solutions, proportions_above = [], np.zeros(len(weights))
    for proportions in observed[:0:-1]:
        proportions_above = proportions_above + proportions
        block = EquationBlock(
            response=Response(proportions_above, weights),
            X=basis.columns,
            offset=None if offset is None else offset[None],
        )
        dataset = Dataset((block,))
        start = np.zeros(len(basis.columns))
        start[0] = link.quantile(weights @ proportions_above / weights.sum())
        start[0] -= 0 if offset is None else offset.mean()
        objective = BlockSum(dataset, Binomial(link))
        problem = Problem(objective, basis.coefficient_transform, basis.aliased, start)
        solutions.append(maximize_problem(problem))
    return BinarySplits(solutions[::-1], dataset, link)


def _compute_linear_predictors(block: EquationBlock, thetas: Array) -> Array:
    """Return (splits, cases)."""
    return np.asarray(thetas @ block.X + (0 if block.offset is None else block.offset))
