"""The steps of the fitting pipeline that differ by model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from catreg.arrays import Array, Mask, StartValues
from catreg.core.case_data import TrainingData
from catreg.core.estimate import FitStatistics
from catreg.core.model import FittedModel
from catreg.core.spec import ModelSpec
from catreg.data.arguments import DataArguments
from catreg.data.numeric.blocks import Block
from catreg.data.numeric.dataset import Dataset
from catreg.estimation.diagnosis import warn_fit_problems
from catreg.estimation.statistics import compute_fit_statistics
from catreg.families.base import Family
from catreg.formula.formulas import Formula
from catreg.objectives.base import Objective
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem, ROptimizer
from catreg.optimize.solution import SingleSolution, Solution


class Parametrization(NamedTuple):
    """The conditioned coordinates of a dataset: `theta = coefficient_transform @ coefficients`."""

    coefficient_transform: Array
    aliased: Mask
    start: Array
    """A theta at which the objective is finite."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimator[S: ModelSpec, D: TrainingData, B: Block, F: FittedModel](ABC):
    """A fitter's arguments other than the data, with the steps that `fit_model` calls in order."""

    formula: Formula
    start: StartValues | None = None
    optimizer: str | None = None
    max_iterations: int | None = None
    """For Newton's method; None for its default."""
    trace: bool = False
    """Whether R's optimizer prints its progress."""

    @abstractmethod
    def build_model_spec(self, arguments: DataArguments) -> tuple[S, D]:
        """Learn the levels and transform state, and evaluate the variables."""

    @abstractmethod
    def build_dataset(self, spec: S, data: D) -> tuple[Dataset[B], Parametrization]:
        """Return the conditioned arrays of the cases of positive weight."""

    def build_objective(self, spec: S, dataset: Dataset[B]) -> Objective:
        assert isinstance(spec.family, Family)
        return BlockSum(dataset, spec.family)

    def build_r_optimizer(self, spec: S, data: D, trace: bool) -> ROptimizer | None:
        """Return the optimizer for `optimizer="R"`, or None if R reaches the exact maximum."""
        return None

    def maximize_problem(self, spec: S, data: D, problem: Problem) -> SingleSolution:
        """Override this to add a penalty or start points to `problem`."""
        return maximize_problem(problem)

    def compute_statistics(self, spec: S, data: D, solution: Solution) -> FitStatistics:
        return compute_fit_statistics(data, solution)

    @property
    @abstractmethod
    def result_type(self) -> Callable[..., F]: ...

    def diagnose_fit(self, fit: F) -> None:
        """Warn about aliasing, separation and convergence."""
        warn_fit_problems(fit)
