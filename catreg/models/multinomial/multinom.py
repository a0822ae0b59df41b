"""`multinom`: the multinomial logit."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from catreg.arguments import require_defaults
from catreg.arrays import Context, Contrasts, StartValues, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.core.case_data import CategoricalData
from catreg.core.estimate import FitStatistics
from catreg.core.parameters import deduplicate_labels, list_design_parameters
from catreg.data.arguments import DataArguments, make_data_arguments
from catreg.data.checks.level_order import has_implicit_levels
from catreg.data.frame_spec import FrameSpec
from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.data.numeric.compaction import build_fitting_matrix
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError, format_suggestion
from catreg.estimation.diagnosis import warn_fit_problems
from catreg.estimation.estimator import Estimator, Parametrization
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import (
    drop_zero_weight_cases,
    get_case_weights,
    parse_model_formula,
    read_count_response,
    require_few_parameters,
)
from catreg.estimation.statistics import compute_fit_statistics
from catreg.families.multinomial import Multinomial
from catreg.formula.formulas import Formula
from catreg.formula.inputs.columns import format_level
from catreg.formula.values import Matrix
from catreg.models.multinomial.result import Multinom
from catreg.models.multinomial.spec import MultinomSpec
from catreg.objectives.firth import evaluate_firth_penalty
from catreg.optimize.conditioning import precondition_design
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem, ROptimizer
from catreg.optimize.r_compat import ROptimizerControl, run_multinom_optimizer
from catreg.optimize.solution import SingleSolution, Solution

R_MAX_ITERATIONS = 100


@record_call
def multinom(
    formula: str | Formula,
    data: TableLike | None = None,
    weights: VectorArgument | None = None,
    subset: VectorArgument | None = None,
    na_action: str | None = None,
    contrasts: Contrasts | None = None,
    *,
    Hess: bool = False,
    summ: int = 0,
    censored: bool = False,
    model: bool = False,
    ref: str | float | None = None,
    start: StartValues | None = None,
    decay: float = 0,
    maxit: int | None = None,
    reltol: float = 1e-8,
    abstol: float = 1e-4,
    MaxNWts: int = 1000,
    trace: bool = False,
    firth: bool = False,
    optimizer: str | None = None,
    context: Context | None = None,
) -> Multinom:
    """Fit a multinomial logit, like R's ``nnet::multinom``: log(P(j) / P(reference)) = x'b_j.

    Parameters
    ----------
    formula
        R's formula. The response is a factor, strings, integers, or counts from ``cbind``.
    data
        The table that holds the variables.
    weights, subset
        R text that is evaluated in ``data``, or one value for each row.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    contrasts
        By factor, the name of a contrast function or a matrix.
    Hess, model, MaxNWts
        Accepted so that R calls run; they have no effect.
    summ, censored, decay
        Only R's defaults are supported.
    ref
        The reference level; by default, the first.
    start
        Initial coefficients, by label or in the order of ``vcov``.
    maxit
        The iteration limit; by default 200, or 100 under ``optimizer="R"``.
    reltol, abstol, trace
        The tolerances and the progress output of ``optimizer="R"``.
    firth
        Whether to apply Firth's penalty, which gives finite estimates under separation.
    optimizer
        "newton" for the exact maximum, or "R" for R's digits; by default, the option of that name.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    Multinom
        The fit, with R's fields ``lev``, ``edf``, ``deviance``, ``AIC`` and ``convergence``.

    Examples
    --------
    >>> coef(multinom("partic ~ hincome", data("Womenlf"), ref="not.work")).round(3)
              (Intercept)  hincome
    fulltime        0.290   -0.084
    parttime       -1.411    0.007
    """
    require_defaults(
        {"summ": summ, "censored": censored, "decay": decay}, summ=0, censored=False, decay=0
    )
    estimator = MultinomEstimator(
        formula=parse_model_formula(formula),
        start=start,
        optimizer=optimizer,
        max_iterations=maxit,
        trace=trace,
        reference=ref,
        uses_firth=firth,
        r_control=ROptimizerControl(R_MAX_ITERATIONS if maxit is None else maxit, reltol, abstol),
    )
    arguments = make_data_arguments(
        data,
        weights=weights,
        subset=subset,
        na_action=na_action,
        contrasts=contrasts,
        context=context,
    )
    return fit_model(estimator, arguments)


@dataclass(frozen=True, eq=False, kw_only=True)
class MultinomEstimator(Estimator[MultinomSpec, CategoricalData, EquationBlock, Multinom]):
    reference: str | float | None
    uses_firth: bool
    r_control: ROptimizerControl

    result_type = Multinom

    def build_model_spec(self, arguments: DataArguments) -> tuple[MultinomSpec, CategoricalData]:
        formula, label = self.formula, self.formula.response_label
        terms = formula.expand_terms(arguments.columns)
        frame, (design,) = arguments.build_designs(formula.response, [terms])
        frame, proportions, levels = read_count_response(frame, label)
        order = _order_levels(levels, self.reference)
        outcomes = tuple(levels[j] for j in order)
        require_few_parameters(
            (len(outcomes) - 1) * len(design.columns),
            f"The response has {len(outcomes)} levels. {design.describe_widest_term()}",
        )
        has_vector_results = len(outcomes) == 2 and not isinstance(frame.values[label], Matrix)
        template = "{column}" if has_vector_results else "{equation}:{column}"
        parameters = [p for x in outcomes[1:] for p in list_design_parameters(design, template, x)]
        spec = MultinomSpec(
            formula=formula.expand_dot(arguments.columns),
            frame_spec=FrameSpec.from_frame(frame),
            designs=(design,),
            family=Multinomial(),
            parameters=deduplicate_labels(parameters),
            outcomes=outcomes,
            level_indices=order,
            has_vector_results=has_vector_results,
            has_implicit_levels=has_implicit_levels(frame, label),
        )
        proportions = proportions[order] if order[0] else proportions
        return spec, CategoricalData(frame=frame, proportions=proportions)

    def build_dataset(
        self, spec: MultinomSpec, data: CategoricalData
    ) -> tuple[Dataset[EquationBlock], Parametrization]:
        (design,), equation_count = spec.designs, len(spec.outcomes) - 1
        frame = data.frame.select_positive_weight_rows()
        basis = precondition_design(build_fitting_matrix(design, frame), design.terms.intercept)
        proportions = drop_zero_weight_cases(data.frame, data.proportions)
        block = EquationBlock(
            response=Response(proportions, get_case_weights(frame)),
            X=basis.columns,
            equation_count=equation_count,
            offset=spec.compute_offset(frame),
        )
        start = np.zeros((equation_count, len(basis.columns)))
        if design.terms.intercept:
            totals = np.array([block.response.weights @ x for x in proportions])
            start[:, 0] = np.log(totals[1:] / totals[0])
        transform = np.kron(np.eye(equation_count), basis.coefficient_transform)
        aliased = np.tile(basis.aliased, equation_count)
        return Dataset((block,)), Parametrization(transform, aliased, start.ravel())

    def build_r_optimizer(
        self, spec: MultinomSpec, data: CategoricalData, trace: bool
    ) -> ROptimizer:
        return partial(run_multinom_optimizer, replace(self.r_control, trace=trace))

    def maximize_problem(
        self, spec: MultinomSpec, data: CategoricalData, problem: Problem
    ) -> SingleSolution:
        penalty = evaluate_firth_penalty if self.uses_firth else None
        return maximize_problem(replace(problem, penalty=penalty))

    def compute_statistics(
        self, spec: MultinomSpec, data: CategoricalData, solution: Solution
    ) -> FitStatistics:
        cell_count = int(np.count_nonzero(data.weights)) * (len(spec.outcomes) - 1)
        statistics = compute_fit_statistics(data, solution)
        return replace(statistics, df_residual=cell_count - solution.rank)

    def diagnose_fit(self, fit: Multinom) -> None:
        warn_fit_problems(fit, remedy="pass firth=True")


def _order_levels(levels: tuple[str, ...], reference: str | float | None) -> list[int]:
    """Return the indices of `levels`, with that of `reference` first."""
    if reference is not None and format_level(reference) not in levels:
        suggestion = format_suggestion(reference, levels)
        raise CatregError(f"ref={reference!r} is not a level of the response. {suggestion}")
    first = 0 if reference is None else levels.index(format_level(reference))
    return [first, *(j for j in range(len(levels)) if j != first)]
