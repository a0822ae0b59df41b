"""Refits with additional columns, which start at a fit's estimates and reuse its design."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from catreg.arrays import Array, Integers, Mask
from catreg.core.capabilities import ColumnRole, Extension, SupportsExtension
from catreg.core.model import FittedModel
from catreg.data.numeric.compact import Columns
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError
from catreg.objectives.base import Objective
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.conditioning import precondition_design
from catreg.optimize.newton import ConvergenceCriteria, maximize_newton
from catreg.optimize.problem import Problem
from catreg.optimize.solution import SingleSolution

MIN_CASES_FOR_HESSIAN_REUSE = 10_000


class ExtendedFit(NamedTuple):
    loglik: float
    """NaN if no maximum was found."""
    rank: int
    min_probability: float = 0.0
    """Negative where nominal effects make thresholds cross."""


class Extender(NamedTuple):
    """Refits `objective`, whose maximum is `theta`, with columns added in `role`."""

    spec: SupportsExtension
    objective: Objective
    theta: Array
    role: ColumnRole

    def select_cases(self, indices: Integers, weights: Array) -> Extender:
        """Use the cases at `indices`, which may repeat, with new `weights`."""
        objective = self.objective.select_cases(indices)
        return self._replace(objective=objective.multiply_weights(weights / objective.weights))

    def fit_with_columns(self, columns: Array) -> ExtendedFit:
        """`columns` has shape (columns, cases of positive weight)."""
        extension = self.spec.extend_objective(self.objective, self.theta, self.role, columns)
        return _maximize_extension(extension)


def make_extender(fit: FittedModel, tool: str, role: ColumnRole) -> Extender:
    spec, solution = fit.spec, fit.solution
    if not (
        isinstance(spec, SupportsExtension)
        and role in spec.extendable_roles
        and isinstance(solution, SingleSolution)
        and not fit.estimate.is_penalized
    ):
        raise CatregError(
            f"{tool}() adds {role} effects to a maximum-likelihood fit of polr() or clm()"
            f"{' or glm()' * (role == 'location')}, and cannot add them to this one. Refit it so."
        )
    return Extender(spec, solution.problem.objective, solution.theta, role)


def extend_single_equation(objective: Objective, theta: Array, columns: Array) -> Extension:
    """Append `columns` to the design of a model with one linear predictor."""
    assert isinstance(objective, BlockSum)
    block = objective.dataset.collect_cases()
    new_columns = columns[find_new_columns(block.X, columns, has_constant=False)]
    dataset = Dataset((replace(block, X=np.vstack([block.X, new_columns])),))
    start = np.pad(theta, (0, len(new_columns)))
    return Extension(replace(objective, dataset=dataset), start, np.ones(len(start), bool))


def find_new_columns(existing: Columns, columns: Columns, has_constant: bool = True) -> Mask:
    """Mark the `columns` that a constant, `existing` and the earlier `columns` do not span."""
    stacked = np.vstack([np.ones((int(has_constant), columns.shape[1])), existing, columns])
    aliased = precondition_design(stacked, has_constant).aliased
    return np.asarray(~aliased[len(stacked) - len(columns) :])


def _maximize_extension(extension: Extension) -> ExtendedFit:
    objective, start, free, compute_min_probability = extension
    space = Problem(objective, np.eye(len(start)), ~free, start).build_subspace(free, start)
    function, point = space.restrict_function(objective.evaluate), space.to_point(start)
    information = function(point, 2).information
    if np.linalg.matrix_rank(information, hermitian=True, rtol=1e-11) < len(point):
        return ExtendedFit(np.nan, len(point), compute_min_probability(start))
    # The estimates may diverge under separation, but the log-likelihood still converges.
    criteria = ConvergenceCriteria(
        1e-13 * objective.weights.sum(), max_step=np.inf, needs_information=False
    )
    reuses_hessian = objective.case_count > MIN_CASES_FOR_HESSIAN_REUSE
    result = maximize_newton(function, point, criteria, information if reuses_hessian else None)
    loglik = result.derivatives.value if result.converged else np.nan
    return ExtendedFit(loglik, len(point), compute_min_probability(space.to_theta(result.theta)))
