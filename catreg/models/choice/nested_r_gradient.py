"""The inexact gradient on which R's `mlogit` runs its optimizer for a nested logit.

Where a nest's sum of exponentiated utilities is below 1e-20, the derivative in its elasticity
omits the term of the inclusive value. R's line search can then fail short of the maximum.
"""

from dataclasses import dataclass, replace

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.choice_block import ChoiceBlock
from catreg.data.numeric.dataset import Dataset
from catreg.families.nested_logit import NestedChoiceLogit
from catreg.models.choice.spec import ChoiceSpec, ChoiceTrainingData
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.problem import Problem, ROptimizer, ROptimizerResult, Subspace

R_MIN_INCLUSIVE_VALUE = float(np.log(1e-20))


@dataclass(frozen=True, eq=False, kw_only=True)
class UncenteredChoiceBlock(ChoiceBlock):
    """Restores the term, common to a case's utilities, that preconditioning subtracts."""

    common_columns: Array
    """(coefficients, cases)"""

    case_fields = (*ChoiceBlock.case_fields, "common_columns")

    def multiply_columns(self, theta: Array) -> Array:
        common = theta[: self.coefficient_count] @ self.common_columns
        return np.asarray(super().multiply_columns(theta) + common)


def compute_common_columns(spec: ChoiceSpec, data: ChoiceTrainingData) -> Array:
    """Return the derivatives in `theta` of the first utility, original minus conditioned."""
    design, block = spec.design, data.utilities.block
    transform, aliased, _ = data.utilities.parametrization
    arrays = design.build_arrays(data.frame, data.sets.select_cases(data.weights > 0))
    original = np.zeros((len(aliased), block.case_count))
    for X, parameters, rows in design.build_utility_terms(arrays):
        if rows.start == 0:
            original[parameters[0]] = X
    is_first = np.zeros(block.response.values.shape)
    is_first[0] = 1
    to_coefficients = np.linalg.pinv(transform[:, ~aliased])
    return np.asarray(
        to_coefficients.T @ original[~aliased] - block.compute_case_gradients(is_first)
    )


def run_with_r_gradient(
    optimizer: ROptimizer, common_columns: Array, problem: Problem, space: Subspace
) -> ROptimizerResult:
    objective = problem.objective
    assert isinstance(objective, BlockSum) and isinstance(objective.family, NestedChoiceLogit)
    family = replace(objective.family, min_inclusive_value=R_MIN_INCLUSIVE_VALUE)
    block = objective.dataset.collect_cases().convert_to(
        UncenteredChoiceBlock, common_columns=common_columns
    )
    return optimizer(replace(problem, objective=BlockSum(Dataset((block,)), family)), space)
