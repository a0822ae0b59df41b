"""What the models without IIA share: they add auxiliary parameters to the conditional logit."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from catreg.arrays import Array, Integers
from catreg.core.model import FittedModel
from catreg.core.parameters import ModelTerm
from catreg.data.numeric.choice_block import ChoiceBlock
from catreg.errors import CatregError
from catreg.estimation.estimator import Parametrization
from catreg.models.choice.conditional import ChoiceEstimator
from catreg.models.choice.result import Mlogit
from catreg.models.choice.spec import ChoiceSpec, ChoiceTrainingData, LinearUtilities
from catreg.objectives.base import Objective
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem, ROptimizerResult, Subspace
from catreg.optimize.r_compat import ROptimizerControl, run_mlogit_optimizer
from catreg.optimize.solution import PointEstimate, SingleSolution

WARM_START_CONTROL = ROptimizerControl(maxit=100, reltol=1e-4, abstol=1e-2)
"""R's optimizer runs to these tolerances first, so that the local maximum is the same as R's."""
MAX_NEWTON_ITERATIONS = 30
"""The default limit after the warm start, from which a finite maximum takes only a few."""


class ConstantUtilitiesError(CatregError):
    """The utilities are intercepts alone, so that auxiliary parameters are not identified."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ExtendedMlogit[S: ChoiceSpec](Mlogit[S]):
    requires_terms: ClassVar[bool] = True
    """Whether the auxiliary parameters are unidentified in a model of intercepts alone."""

    def refit_without_terms(self, terms: Sequence[ModelTerm]) -> PointEstimate:
        if self.requires_terms and terms and set(terms) == set(self.spec.terms):
            return self.solution.refit_constrained(self.spec.intercept_mask)
        return super().refit_without_terms(terms)

    def _fit_null_model(self) -> PointEstimate:
        """Intercepts reproduce the observed shares under any errors, so this is the logit's."""
        solution, logit = self.solution, self.training_data.utilities.logit_solution
        assert isinstance(solution, SingleSolution)
        is_intercept = self.spec.intercept_mask[: len(logit.coefficients)]
        null = logit.refit_constrained(is_intercept)
        coefficients = np.array(solution.problem.null_values)
        coefficients[self.spec.intercept_mask] = null.coefficients[is_intercept]
        return replace(null, coefficients=coefficients)


@dataclass(frozen=True, eq=False, kw_only=True)
class ExtendedEstimator[S: ChoiceSpec, B: ChoiceBlock, F: FittedModel](ChoiceEstimator[S, B, F]):
    @abstractmethod
    def build_null_values(self, spec: S) -> Array:
        """Return the value of each parameter at which it drops out of the model."""

    def build_coarse_objective(self, objective: Objective) -> Objective | None:
        """Return a cheaper approximation of `objective` for the warm start, if there is one."""
        return None

    def find_maximum(self, spec: S, problem: Problem) -> SingleSolution:
        return maximize_problem(problem)

    def maximize_problem(
        self, spec: S, data: ChoiceTrainingData, problem: Problem
    ) -> SingleSolution:
        problem = replace(problem, uses_multistart=False, null_values=self.build_null_values(spec))
        if self.method != "nr":
            max_iterations = min(self.r_control.maxit, WARM_START_CONTROL.maxit)
            control = replace(WARM_START_CONTROL, maxit=max_iterations)
            coarse_objective = self.build_coarse_objective(problem.objective)
            warm_start = partial(_run_warm_start, control, self.method, coarse_objective)
            problem = replace(problem, warm_start_optimizer=warm_start)
            if self.max_iterations is None and problem.r_optimizer is None:
                problem = replace(problem, max_iterations=MAX_NEWTON_ITERATIONS)
        return _inherit_separation(self.find_maximum(spec, problem), data.utilities.logit_solution)


def require_varying_utilities(spec: ChoiceSpec, utilities: LinearUtilities, argument: str) -> None:
    estimable = np.flatnonzero(~utilities.parametrization.aliased)
    has_terms = any(spec.parameters[i].term for i in estimable)
    if spec.has_intercepts and utilities.block.offset is None and not has_terms:
        raise ConstantUtilitiesError(
            f"Intercepts alone reproduce the shares, so the parameters of {argument} cannot be "
            "estimated. This fit is the plain logit; add a variable to the formula."
        )


def extend_parametrization(
    utilities: LinearUtilities,
    start: Array,
    auxiliary_indices: Integers | None = None,
    scales: Array | float = 1.0,
) -> Parametrization:
    """Append to `theta` the coefficients at `auxiliary_indices`, times `scales`.

    `start` has all the coefficients; by default, those after the utilities' are the auxiliary ones.
    """
    transform, aliased, _ = utilities.parametrization
    row_count, added_count = len(transform), len(start) - len(aliased)
    if auxiliary_indices is None:
        auxiliary_indices = np.arange(len(aliased), len(start))
    transform = np.pad(transform, ((0, len(auxiliary_indices)), (0, added_count)))
    # A coefficient of the utilities that becomes auxiliary is removed from their linear part.
    transform[:, auxiliary_indices] = 0
    transform[np.arange(row_count, len(transform)), auxiliary_indices] = scales
    theta = transform @ np.nan_to_num(start)
    return Parametrization(transform, np.pad(aliased, (0, added_count)), theta)


def _run_warm_start(
    control: ROptimizerControl,
    method: str,
    coarse_objective: Objective | None,
    problem: Problem,
    space: Subspace,
) -> ROptimizerResult:
    if coarse_objective is not None:
        problem = replace(problem, objective=coarse_objective)
    return run_mlogit_optimizer(control, problem, space, method, requires_curvature=True)


def _inherit_separation(solution: SingleSolution, logit: SingleSolution) -> SingleSolution:
    """Separation lies in the utilities, and the logit's diagnosis names only their coefficients."""
    if (separation := logit.separation) is None:
        return solution
    auxiliary_count = len(solution.coefficients) - len(logit.coefficients)
    infinite = np.append(separation.infinite, np.full(auxiliary_count, separation.is_complete))
    causes = np.pad(separation.causes, (0, auxiliary_count))
    separation = replace(separation, infinite=infinite, causes=causes)
    return replace(solution, separation=separation, infinite=infinite)
