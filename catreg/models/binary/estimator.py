"""The steps of the fitting pipeline for a generalized linear model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.core.parameters import deduplicate_labels, list_design_parameters
from catreg.data.arguments import DataArguments
from catreg.data.checks.level_order import has_implicit_levels
from catreg.data.design import Design
from catreg.data.frame_spec import FrameSpec
from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.data.numeric.compaction import build_fitting_matrix
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError
from catreg.estimation.diagnosis import warn_fit_problems
from catreg.estimation.estimator import Estimator, Parametrization
from catreg.estimation.responses import (
    drop_zero_weight_cases,
    get_case_weights,
    require_few_parameters,
)
from catreg.families.barrier import BarrierFamily, list_attainable_limits
from catreg.families.binomial import Binomial
from catreg.families.exponential import ExponentialDispersion
from catreg.formula.formulas import Formula
from catreg.models.binary.boundary import warn_boundary_maximum
from catreg.models.binary.families import GlmFamily
from catreg.models.binary.numeric_response import GlmData, read_numeric_response
from catreg.models.binary.response import BinomialData, read_binomial_response
from catreg.models.binary.result import Glm
from catreg.models.binary.spec import DispersionStatistics, GlmSpec, GlmStatistics
from catreg.models.binary.starts import compute_scales, compute_start
from catreg.objectives.base import Objective
from catreg.objectives.block_sum import BlockSum
from catreg.objectives.firth import evaluate_firth_penalty
from catreg.optimize.conditioning import precondition_design
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem, ROptimizer
from catreg.optimize.r_compat import ROptimizerControl, run_glm_optimizer
from catreg.optimize.solution import SingleSolution, Solution

R_MAX_ITERATIONS = 25
R_EPSILON = 1e-8


@dataclass(frozen=True, eq=False, kw_only=True)
class GlmEstimator(Estimator[GlmSpec, GlmData, EquationBlock, Glm]):
    r_family: GlmFamily
    r_epsilon: float = R_EPSILON
    uses_firth: bool = False
    allows_aliasing: bool = True

    result_type = Glm

    def apply_control(self, control: Mapping[str, float]) -> GlmEstimator:
        """Return the estimator with the `epsilon` and `maxit` of `control`."""
        # The pipeline validates that maxit is an integer.
        max_iterations = cast(int | None, control.get("maxit"))
        epsilon = control.get("epsilon", R_EPSILON)
        return replace(self, max_iterations=max_iterations, r_epsilon=epsilon)

    def build_model_spec(self, arguments: DataArguments) -> tuple[GlmSpec, GlmData]:
        formula = self.formula
        terms = formula.expand_terms(arguments.columns)
        frame, (design,) = arguments.build_designs(formula.response, [terms])
        require_few_parameters(
            sum(design.term_column_counts) + design.terms.intercept, design.describe_widest_term()
        )
        label, is_binomial = formula.response_label, self.r_family.is_binomial
        data: GlmData
        outcomes: tuple[str, ...]
        if is_binomial:
            data, outcomes = read_binomial_response(frame, label, not self.r_family.is_quasi)
        else:
            data, outcomes = read_numeric_response(frame, label, self.r_family), (label,)
        spec = self.make_spec(
            formula.expand_dot(arguments.columns),
            FrameSpec.from_frame(frame),
            design,
            outcomes,
            is_binomial and has_implicit_levels(frame, label),
        )
        return spec, data

    def make_spec(
        self,
        formula: Formula,
        frame_spec: FrameSpec,
        design: Design,
        outcomes: tuple[str, ...],
        has_implicit_levels: bool = False,
    ) -> GlmSpec:
        """Return the specification for a `design` that is already built."""
        return GlmSpec(
            formula=formula,
            frame_spec=frame_spec,
            designs=(design,),
            family=self.r_family.build_distribution(),
            parameters=deduplicate_labels(list_design_parameters(design)),
            outcomes=outcomes,
            r_family=self.r_family,
            has_implicit_levels=has_implicit_levels,
        )

    def build_dataset(
        self, spec: GlmSpec, data: GlmData
    ) -> tuple[Dataset[EquationBlock], Parametrization]:
        (design,), frame = spec.designs, data.frame.select_positive_weight_rows()
        y, weights = drop_zero_weight_cases(data.frame, data.y), get_case_weights(frame)
        mean = weights @ y / weights.sum() if len(frame) else 0
        lower, upper = self.r_family.variance_function.mean_range
        if not len(frame) or y.max() == lower or y.min() == upper:
            value = spec.outcomes[int(mean > 0)] if spec.is_binary else int(mean > 0)
            raise CatregError(
                f"The response {spec.formula.response_label} is always "
                f"{value!r} in the rows used, so there is nothing to "
                "model. Check data, subset and weights."
            )
        basis = precondition_design(build_fitting_matrix(design, frame), design.terms.intercept)
        offset = design.compute_vector_offset(frame)
        block = EquationBlock(
            response=Response(y, weights),
            X=basis.columns,
            offset=None if offset is None else offset[None],
        )
        start = np.zeros(len(basis.columns))
        if isinstance(spec.family, ExponentialDispersion):
            start = compute_start(spec.family, block, float(mean), bool(design.terms.intercept))
        elif design.terms.intercept:
            start[0] = spec.family.link.quantile(np.clip(mean, 1e-15, 1 - 1e-15))
            start[0] -= 0 if offset is None else offset.mean()
        return Dataset((block,)), Parametrization(basis.coefficient_transform, basis.aliased, start)

    def build_objective(self, spec: GlmSpec, dataset: Dataset[EquationBlock]) -> Objective:
        if isinstance(spec.family, Binomial) or not list_attainable_limits(spec.family):
            return BlockSum(dataset, spec.family)
        total = dataset.map_reduce(lambda x: float(x.response.weights @ x.response.values))
        return BlockSum(dataset, BarrierFamily(spec.family, total / dataset.weights.sum()))

    def build_r_optimizer(self, spec: GlmSpec, data: GlmData, trace: bool) -> ROptimizer:
        max_iterations = R_MAX_ITERATIONS if self.max_iterations is None else self.max_iterations
        trials = data.trials if isinstance(data, BinomialData) else None
        trials = None if trials is None else drop_zero_weight_cases(data.frame, trials)
        return partial(
            run_glm_optimizer, ROptimizerControl(max_iterations, self.r_epsilon), trials=trials
        )

    def maximize_problem(self, spec: GlmSpec, data: GlmData, problem: Problem) -> SingleSolution:
        if isinstance(spec.family, ExponentialDispersion):
            y, weights = drop_zero_weight_cases(data.frame, data.y), problem.objective.weights
            has_dispersion = self.r_family.dispersion_type != "fixed"
            value_scale, parameter_scale = compute_scales(spec.family, y, weights, has_dispersion)
            problem = replace(problem, value_scale=value_scale, parameter_scale=parameter_scale)
        penalty = evaluate_firth_penalty if self.uses_firth else None
        return maximize_problem(replace(problem, penalty=penalty))

    def compute_statistics(self, spec: GlmSpec, data: GlmData, solution: Solution) -> GlmStatistics:
        weights, is_quasi = data.frame.weights, self.r_family.is_quasi
        nobs = len(data.cases) if weights is None else int(np.count_nonzero(weights))
        df_residual = nobs - solution.rank
        saturated_value, loglik_constant = self._compute_constants(spec, data)
        dispersion = 1.0
        if self.r_family.dispersion_type != "fixed":
            chi_squared = _compute_dispersion_numerator(spec.family, solution)
            dispersion = chi_squared / df_residual if df_residual else np.nan
        make_statistics: Callable[..., GlmStatistics] = GlmStatistics
        if self.r_family.dispersion_type == "estimated":
            make_statistics = partial(
                DispersionStatistics,
                variance_function=self.r_family.variance_function,
                weight_sum=float(data.weights.sum()),
            )
        return make_statistics(
            objective_value=solution.loglik,
            rank=solution.rank,
            nobs=nobs,
            df_residual=df_residual,
            omitted_count=len(data.cases.omitted_indices),
            loglik_constant=np.nan if is_quasi else loglik_constant,
            saturated_value=saturated_value,
            dispersion=dispersion,
            unscaled_covariance_factor=solution.finite_covariance_factor,
        )

    def diagnose_fit(self, fit: Glm) -> None:
        allows_firth = self.r_family.is_binomial and self.r_family.link == "logit"
        warn_fit_problems(fit, remedy="pass firth=True" if allows_firth else "")
        solution = cast(SingleSolution, fit.solution)
        problem = solution.problem
        if isinstance(problem.objective, BlockSum) and isinstance(
            problem.objective.family, BarrierFamily
        ):
            if problem.r_optimizer:
                solution = maximize_problem(replace(problem, r_optimizer=None))
            warn_boundary_maximum(fit, problem.objective.family, solution.coefficients)
        if not self.allows_aliasing and fit.rank < len(fit.spec.parameters):
            raise CatregError("Some columns are aliased, and singular_ok is False. Drop them.")

    def _compute_constants(self, spec: GlmSpec, data: GlmData) -> tuple[float, float]:
        """Return the saturated model's objective value, and the log-likelihood's constant."""
        if isinstance(data, BinomialData):
            return _compute_likelihood_constants(data)
        y, weights = (drop_zero_weight_cases(data.frame, x) for x in (data.y, data.weights))
        saturated_value = spec.family.compute_saturated_value(y, weights)
        if self.r_family.is_quasi:
            return saturated_value, np.nan
        return saturated_value, self.r_family.variance_function.compute_loglik_constant(y, weights)


def _compute_likelihood_constants(data: BinomialData) -> tuple[float, float]:
    """Return the saturated model's objective value, and the log of the binomial coefficients."""
    # Only cases with both successes and failures contribute.
    is_mixed = (data.proportions > 0) & (data.proportions < 1)
    if not is_mixed.any():
        return 0.0, 0.0
    indices = np.flatnonzero(is_mixed & (data.weights > 0))
    y, weights = data.proportions[indices], data.weights[indices]
    trials = weights if data.trials is None else data.trials[indices]
    k, n = np.round(trials * y), np.round(trials)
    log_binomials: Array = -np.log1p(n) - scipy.special.betaln(k + 1, n - k + 1)
    saturated: Array = y * np.log(y) + (1 - y) * np.log1p(-y)
    return float(weights @ saturated), float(weights / trials @ log_binomials)


def _compute_dispersion_numerator(
    family: Binomial | ExponentialDispersion, solution: Solution
) -> float:
    """Return Pearson's chi-squared statistic, or under `optimizer="R"` R's version of it."""
    assert isinstance(solution, SingleSolution)
    objective, theta = solution.problem.objective, solution.theta
    assert isinstance(objective, BlockSum)
    previous_theta = solution.r_result.previous_theta if solution.r_result else None

    def sum_squares(block: EquationBlock) -> float:
        eta, y = block.compute_linear_predictors(theta)[0], block.response.values
        if previous_theta is None:
            squares = family.compute_residuals(eta, y, "pearson") ** 2
        else:
            # R weights the final working residuals by the previous iteration's working weights.
            previous_eta = block.compute_linear_predictors(previous_theta)[0]
            squares = family.compute_residuals(eta, y, "working") ** 2
            squares *= family.compute_working_weights(previous_eta)
        return float(block.response.weights @ squares)

    return objective.dataset.map_reduce(sum_squares)
