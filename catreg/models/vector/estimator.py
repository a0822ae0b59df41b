"""The fitting steps of `vglm`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy
from numpy.typing import ArrayLike

from catreg.arrays import Array, Mask
from catreg.core.estimate import FitStatistics
from catreg.core.parameters import deduplicate_labels
from catreg.data.arguments import DataArguments
from catreg.data.checks.level_order import has_implicit_levels, require_ordinal_response
from catreg.data.frame_spec import FrameSpec
from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.data.numeric.compaction import build_fitting_matrix
from catreg.data.numeric.dataset import Dataset
from catreg.data.numeric.products import compute_gram
from catreg.errors import CatregError
from catreg.estimation.diagnosis import warn_fit_problems
from catreg.estimation.estimator import Estimator, Parametrization
from catreg.estimation.responses import (
    drop_zero_weight_cases,
    get_case_weights,
    read_count_response,
    require_few_parameters,
)
from catreg.estimation.statistics import compute_fit_statistics
from catreg.formula.random_effects import reject_random_effects
from catreg.formula.values import Matrix
from catreg.models.vector.constraints import build_constraint_matrices, list_constrained_parameters
from catreg.models.vector.result import Vglm, warn_crossing_predictors
from catreg.models.vector.spec import VglmData, VglmSpec
from catreg.models.vector.vglm_family import VglmFamily
from catreg.objectives.base import Objective
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.conditioning import find_independent_columns, precondition_design
from catreg.optimize.problem import ROptimizer
from catreg.optimize.r_compat import ROptimizerControl
from catreg.optimize.r_compat.vglm import compute_initial_probabilities, run_vglm_optimizer
from catreg.optimize.solution import Solution


@dataclass(frozen=True, eq=False, kw_only=True)
class VglmEstimator(Estimator[VglmSpec, VglmData, EquationBlock, Vglm]):
    family: VglmFamily
    constraints: Mapping[str, ArrayLike] | None
    r_control: ROptimizerControl

    result_type = Vglm

    def build_model_spec(self, arguments: DataArguments) -> tuple[VglmSpec, VglmData]:
        formula, family, label = self.formula, self.family, self.formula.response_label
        terms = formula.expand_terms(arguments.columns)
        reject_random_effects(terms)
        frame, (design,) = arguments.build_designs(formula.response, [terms])
        if family.is_ordinal:
            require_ordinal_response(frame, label)
        response = frame[label]
        trial_counts = response.columns.sum(axis=0) if isinstance(response, Matrix) else None
        frame, proportions, outcomes = read_count_response(frame, label)
        distribution, predictor_count = family.build_distribution(outcomes), len(outcomes) - 1
        require_few_parameters(
            predictor_count * len(design.columns),
            f"The response has {len(outcomes)} levels. {design.describe_widest_term()}",
        )
        matrices = build_constraint_matrices(
            design, family, self.constraints, predictor_count, arguments.columns
        )
        equations = [
            str(number) if family.is_ordinal else outcomes[contrast.event.outcome_index]
            for number, contrast in enumerate(distribution.contrasts, 1)
        ]
        if not (parameters := list_constrained_parameters(design, matrices, equations)):
            raise CatregError("The model has no coefficients. Keep the intercept, or add a term.")
        spec = VglmSpec(
            formula=formula.expand_dot(arguments.columns),
            frame_spec=FrameSpec.from_frame(frame),
            designs=(design,),
            family=distribution,
            parameters=deduplicate_labels(parameters),
            outcomes=outcomes,
            family_argument=family,
            constraint_matrices=matrices,
            has_implicit_levels=not family.is_ordinal and has_implicit_levels(frame, label),
        )
        return spec, VglmData(frame=frame, proportions=proportions, trial_counts=trial_counts)

    def build_dataset(
        self, spec: VglmSpec, data: VglmData
    ) -> tuple[Dataset[EquationBlock], Parametrization]:
        """`theta` holds the unconstrained slopes of the base family; constraints are a subspace."""
        (design,), predictor_transform = spec.designs, spec.family.predictor_transform
        frame = data.frame.select_positive_weight_rows()
        basis = precondition_design(build_fitting_matrix(design, frame), design.terms.intercept)
        offset = spec.compute_offset(frame)
        block = EquationBlock(
            response=_build_response(spec, data),
            X=basis.columns,
            equation_count=spec.predictor_count,
            offset=None if offset is None else predictor_transform @ offset,
        )
        slopes: Array = basis.coefficient_transform @ spec.constraint_tensor
        transform = np.tensordot(predictor_transform, slopes, 1).reshape(-1, len(spec.parameters))
        aliased = _find_aliased_parameters(transform, spec.constraint_tensor, basis.aliased)
        start = _compute_start(spec, block, transform[:, ~aliased])
        return Dataset((block,)), Parametrization(transform, aliased, start)

    def build_objective(self, spec: VglmSpec, dataset: Dataset[EquationBlock]) -> Objective:
        return BlockSum(dataset, spec.family.base_family)

    def build_r_optimizer(self, spec: VglmSpec, data: VglmData, trace: bool) -> ROptimizer:
        trial_counts = data.trial_counts
        if trial_counts is not None:
            trial_counts = drop_zero_weight_cases(data.frame, trial_counts)
        response = _build_response(spec, data)
        probabilities = compute_initial_probabilities(spec.family, response, trial_counts)
        return partial(run_vglm_optimizer, spec.family, probabilities, self.r_control)

    def compute_statistics(
        self, spec: VglmSpec, data: VglmData, solution: Solution
    ) -> FitStatistics:
        """As in VGAM, a row of positive weight is one observation for each linear predictor."""
        weights = data.weights
        row_count = int(np.count_nonzero(weights))
        statistics = replace(
            compute_fit_statistics(data, solution, nobs=row_count),
            df_residual=row_count * spec.predictor_count - solution.rank,
        )
        if (trial_counts := data.trial_counts) is None:
            return statistics
        proportions, gammaln = data.proportions, scipy.special.gammaln
        log_coefficients: Array = gammaln(trial_counts + 1)
        log_coefficients -= gammaln(proportions * trial_counts + 1).sum(axis=0)
        prior_weights: Array = weights / np.where(trial_counts > 0, trial_counts, 1)
        saturated_logliks: Array = scipy.special.xlogy(proportions, proportions).sum(axis=0)
        return replace(
            statistics,
            loglik_constant=float(log_coefficients @ prior_weights),
            saturated_value=float(saturated_logliks @ weights),
        )

    def diagnose_fit(self, fit: Vglm) -> None:
        spec = fit.spec
        if spec.family.is_cumulative:
            is_crossing = spec.find_crossing_cases(fit.build_predictor(), fit.estimate.coefficients)
            if is_crossing.any():
                warn_crossing_predictors(f"{is_crossing.sum()} of the fitted rows")
        can_constrain = spec.predictor_count > 1 and not self.family.parallel
        warn_fit_problems(fit, remedy="make it parallel" if can_constrain else "")


def _build_response(spec: VglmSpec, data: VglmData) -> Response:
    """Return the cases of positive weight, with the outcomes in the base family's order."""
    proportions = drop_zero_weight_cases(data.frame, data.proportions)
    weights = drop_zero_weight_cases(data.frame, get_case_weights(data.frame))
    return Response(spec.family.reorder_outcomes(proportions), weights)


def _find_aliased_parameters(
    transform: Array, constraint_tensor: Array, aliased_columns: Mask
) -> Mask:
    """An aliased column still has estimable parameters if its constraint matrix differs."""
    is_candidate: Mask = constraint_tensor[:, aliased_columns].any(axis=(0, 1))
    if not is_candidate.any():
        return is_candidate
    tolerances: Array = 1e-8 * is_candidate * np.linalg.norm(transform, axis=0)
    return ~find_independent_columns(transform, tolerances)


def _compute_start(spec: VglmSpec, block: EquationBlock, transform: Array) -> Array:
    """Project the theta that gives every case the marginal proportions onto the constraints."""
    X, weights = block.X, block.response.weights
    totals: Array = block.response.values @ weights
    eta = spec.family.invert_base_mean(totals[:, None] / totals.sum())
    if block.offset is not None:
        eta = eta - block.offset.mean(axis=1, keepdims=True)
    constant: Array = (
        np.eye(1, len(X))
        if spec.designs[0].terms.intercept
        else np.linalg.lstsq(compute_gram(X, weights), X @ weights)[0]
    )
    axes: Array = np.linalg.qr(transform)[0]
    start: Array = axes @ ((eta * constant).ravel() @ axes)
    if spec.family.is_cumulative:
        differences: Array = np.diff(block.compute_linear_predictors(start), axis=0)
        if not (differences > 1e-9).all():
            raise CatregError(
                "Cumulative probabilities need distinct intercepts, which these constraints or "
                'offsets do not allow. Keep the intercept, and write parallel="TRUE ~ x - 1" '
                'instead of "TRUE ~ x", which makes the intercept parallel too.'
            )
    return start
