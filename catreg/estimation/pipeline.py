"""`fit_model`: specification, dataset, objective, maximum, estimate, fitted model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from catreg.arguments import require_count
from catreg.arrays import Array, StartValues
from catreg.core.call import Call, get_active_call
from catreg.core.case_data import TrainingData
from catreg.core.model import FittedModel, TrainingState
from catreg.core.spec import ModelSpec
from catreg.data.arguments import DataArguments
from catreg.data.numeric.blocks import Block
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError, format_list
from catreg.estimation.estimator import Estimator, Parametrization
from catreg.estimation.statistics import build_estimate
from catreg.objectives.base import Objective
from catreg.optimize.problem import Problem
from catreg.optimize.solution import SingleSolution
from catreg.settings import resolve_optimizer


def fit_model[S: ModelSpec, D: TrainingData, B: Block, F: FittedModel](
    estimator: Estimator[S, D, B, F], arguments: DataArguments
) -> F:
    """Run the pipeline for the fitter that `record_call` is executing."""
    call = get_active_call()
    spec, data = estimator.build_model_spec(call.complete_arguments(arguments))
    return fit_specification(estimator, spec, data, call)


def fit_specification[S: ModelSpec, D: TrainingData, B: Block, F: FittedModel](
    estimator: Estimator[S, D, B, F], spec: S, data: D, call: Call
) -> F:
    """Run the steps after `build_model_spec`; a composite model does so for each component."""
    dataset, parametrization = estimator.build_dataset(spec, data)
    return fit_dataset(estimator, spec, data, dataset, parametrization, call)


def fit_dataset[S: ModelSpec, D: TrainingData, B: Block, F: FittedModel](
    estimator: Estimator[S, D, B, F],
    spec: S,
    data: D,
    dataset: Dataset[B],
    parametrization: Parametrization,
    call: Call,
) -> F:
    """Run the steps that do not depend on how `dataset` is partitioned."""
    objective = estimator.build_objective(spec, dataset)
    solution = _maximize_objective(estimator, spec, data, objective, parametrization)
    estimate = build_estimate(solution, estimator.compute_statistics(spec, data, solution))
    training = TrainingState(data, solution)
    fit = estimator.result_type(call=call, spec=spec, estimate=estimate, training=training)
    estimator.diagnose_fit(fit)
    return fit


def parse_start(start: StartValues | None, labels: Sequence[str]) -> Array | None:
    """Return `start` in the order of `labels`, with zero for a missing value."""
    if start is None:
        return None
    if isinstance(start, Mapping | pd.Series) and set(labels) <= set(start.keys()):
        start = [start[label] for label in labels]
    values = pd.to_numeric(np.ravel(np.asarray(start)), errors="coerce").astype(float)
    if len(values) != len(labels):
        raise CatregError(
            f"start has {len(values)} values, but needs {len(labels)}: for {format_list(labels)}."
        )
    return np.asarray(np.nan_to_num(values))


def _maximize_objective[S: ModelSpec, D: TrainingData, B: Block, F: FittedModel](
    estimator: Estimator[S, D, B, F],
    spec: S,
    data: D,
    objective: Objective,
    parametrization: Parametrization,
) -> SingleSolution:
    problem = Problem(objective, *parametrization, parse_start(estimator.start, spec.labels))
    max_iterations = problem.max_iterations
    if estimator.max_iterations is not None:
        max_iterations = require_count("The iteration limit", estimator.max_iterations, 0)
    uses_r = resolve_optimizer(estimator.optimizer) == "R"
    r_optimizer = estimator.build_r_optimizer(spec, data, estimator.trace) if uses_r else None
    if r_optimizer is None:
        problem = replace(problem, max_iterations=max_iterations)
        return estimator.maximize_problem(spec, data, problem)
    solution = estimator.maximize_problem(spec, data, replace(problem, r_optimizer=r_optimizer))
    if not estimator.trace:
        return solution
    # Refits print no trace.
    quiet_optimizer = estimator.build_r_optimizer(spec, data, trace=False)
    return replace(solution, problem=replace(solution.problem, r_optimizer=quiet_optimizer))
