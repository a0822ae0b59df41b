"""`clmm`: cumulative link models with a random intercept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import scipy

from catreg.arguments import require_defaults
from catreg.arrays import Context, Contrasts, Integers, StartValues, TableLike, VectorArgument
from catreg.core.call import record_call
from catreg.core.parameters import Parameter
from catreg.data.arguments import DataArguments, make_data_arguments
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.estimation.diagnosis import warn_fit_problems
from catreg.estimation.estimator import Estimator, Parametrization
from catreg.estimation.pipeline import fit_model
from catreg.estimation.responses import drop_zero_weight_cases, parse_model_formula
from catreg.families.links import LINKS, Link
from catreg.formula.formulas import Formula
from catreg.models.ordinal.construction import build_cumulative_block, evaluate_formulas
from catreg.models.ordinal.controls import CLMM_CONTROL_NAMES, parse_control
from catreg.models.ordinal.random_effects import Clmm, ClmmSpec, GroupedData
from catreg.models.ordinal.random_terms import build_grouping_factor, split_random_intercept
from catreg.objectives.base import Objective
from catreg.objectives.group_integrals import GroupedBlock
from catreg.objectives.quadrature import RandomInterceptQuadrature
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem
from catreg.optimize.solution import SingleSolution

MAX_NODE_COUNT = 100
MIN_NONZERO_SD = 1e-5
SD_PARAMETER = Parameter("ST1", "ST1", block="random")


@record_call
def clmm(
    formula: str | Formula,
    data: TableLike | None = None,
    weights: VectorArgument | None = None,
    start: StartValues | None = None,
    subset: VectorArgument | None = None,
    *,
    na_action: str | None = None,
    contrasts: Contrasts | None = None,
    Hess: bool = True,
    model: bool = True,
    link: str = "logit",
    doFit: bool = True,
    control: Mapping[str, object] | None = None,
    nAGQ: int = 1,
    threshold: str = "flexible",
    optimizer: str | None = None,
    context: Context | None = None,
) -> Clmm:
    """Fit a cumulative link model with a random intercept, like R's ``ordinal::clmm``.

    The model is F^-1(P(Y <= j | u)) = theta_j - x'b - u, with a normal u for each group.
    ``fitted`` includes each group's estimated u. Predictions and effects are conditional on
    u = 0; they are not averages over groups.

    Parameters
    ----------
    formula
        R's formula, with one term ``(1 | group)`` or ``(1 | a:b)``.
    data
        The table that holds the variables.
    weights, subset
        R text that is evaluated in ``data``, or one value for each row. Weights count cases.
    na_action
        "omit", "exclude" or "fail"; by default, the option of that name.
    contrasts
        By factor, the name of a contrast function or a matrix.
    start
        Initial values in the order of ``vcov``; the last is the log of the standard deviation.
    link, threshold
        As in ``clm``.
    control
        Settings from ``clmm_control``.
    nAGQ
        1 for Laplace's approximation, 2 to 100 for that many adaptive quadrature nodes, or -2 to
        -100 for non-adaptive nodes.
    Hess, model
        Accepted so that R calls run; they have no effect.
    doFit
        Only True is supported.
    optimizer
        "newton" or "R"; both give the exact maximum of the approximation.
    context
        Values and functions that ``formula`` may name.

    Returns
    -------
    Clmm
        The fit, with R's fields ``alpha``, ``beta``, ``ST``, ``info`` and others, and ``sd``.

    Examples
    --------
    >>> fit = clmm("rating ~ temp + contact + (1 | judge)", data("wine"))
    >>> fit.beta.round(3).to_dict()
    {'tempwarm': 3.063, 'contactyes': 1.835}
    """
    require_defaults({"doFit": doFit}, doFit=True)
    estimator = ClmmEstimator(
        formula=_parse_mixed_formula(formula),
        start=start,
        optimizer=optimizer,
        max_iterations=parse_control(control, CLMM_CONTROL_NAMES).get("iter_max"),
        link=LINKS[match_argument("link", link, LINKS)],
        threshold_kind=threshold,
        nAGQ=_validate_node_count(nAGQ),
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
class ClmmEstimator(Estimator[ClmmSpec, GroupedData, GroupedBlock, Clmm]):
    link: Link
    threshold_kind: str
    nAGQ: int

    result_type = Clmm

    def build_model_spec(self, arguments: DataArguments) -> tuple[ClmmSpec, GroupedData]:
        fixed_terms, labels = split_random_intercept(self.formula.expand_terms(arguments.columns))
        fields, data = evaluate_formulas(
            self.formula,
            [fixed_terms],
            arguments,
            self.link,
            self.threshold_kind,
            extra_parameters=[SD_PARAMETER],
        )
        groups = build_grouping_factor(data.frame, labels)
        spec = ClmmSpec(
            **fields, group_name=":".join(labels), group_count=len(groups.levels), nAGQ=self.nAGQ
        )
        return spec, GroupedData(frame=data.frame, response=data.response, groups=groups)

    def build_dataset(
        self, spec: ClmmSpec, data: GroupedData
    ) -> tuple[Dataset[GroupedBlock], Parametrization]:
        fixed, (transform, aliased, start) = build_cumulative_block(spec, data)
        groups = drop_zero_weight_cases(data.frame, data.groups.codes).astype(np.intp)
        _require_variation_within_groups(fixed.response.values, groups, spec.group_name)
        block = GroupedBlock(
            response=fixed.response,
            structure=fixed.structure,
            location=fixed.location,
            nominal=fixed.nominal,
            scale=fixed.scale,
            offset=fixed.offset,
            groups=groups,
        )
        transform = scipy.linalg.block_diag(transform, np.eye(1))
        parametrization = Parametrization(transform, np.append(aliased, False), np.append(start, 1))
        return Dataset((block,)), parametrization

    def build_objective(self, spec: ClmmSpec, dataset: Dataset[GroupedBlock]) -> Objective:
        return RandomInterceptQuadrature(dataset, spec.family, abs(spec.nAGQ), spec.nAGQ > 0)

    def maximize_problem(
        self, spec: ClmmSpec, data: GroupedData, problem: Problem
    ) -> SingleSolution:
        assert isinstance(problem.objective, RandomInterceptQuadrature)
        if (start := problem.user_start) is not None:
            # R's start ends with the log of the standard deviation.
            start = np.append(start[:-1], np.exp(start[-1].clip(-10, 10)))
        information = problem.objective.approximate_information(problem.start)
        problem = replace(
            problem, user_start=start, uses_multistart=False, initial_information=information
        )
        return _normalize_sd_sign(maximize_problem(problem))

    def diagnose_fit(self, fit: Clmm) -> None:
        if fit.converged and not fit.sd:
            emit_warning(
                f"The variance between levels of {fit.spec.group_name} is estimated at zero: they "
                "differ no more than expected by chance. The other estimates and their standard "
                "errors are those of clm() without the random intercept."
            )
        warn_fit_problems(fit)


def _validate_node_count(nAGQ: object) -> int:
    value = float(nAGQ) if isinstance(nAGQ, Real) else np.nan
    if not (value.is_integer() and 1 <= abs(value) <= MAX_NODE_COUNT) or value == -1:
        raise CatregError(
            f"nAGQ={nAGQ!r} must be an integer: 1 (Laplace) to {MAX_NODE_COUNT} adaptive "
            f"quadrature nodes, or -2 to -{MAX_NODE_COUNT} for non-adaptive nodes."
        )
    return int(value)


def _parse_mixed_formula(formula: str | Formula) -> Formula:
    parsed = parse_model_formula(formula, parts=4)
    if len(parsed.parts) > 1:
        raise CatregError('Put the random intercept in parentheses: "y ~ x + (1 | group)".')
    return parsed


def _require_variation_within_groups(codes: Integers, groups: Integers, group_name: str) -> None:
    last_code_by_group = np.empty(groups.max() + 1, np.intp)
    last_code_by_group[groups] = codes
    if np.array_equal(last_code_by_group[groups], codes):
        raise CatregError(
            f"The response never varies within a level of {group_name}, so the variance between "
            "levels has no finite estimate. Use a coarser grouping, or clm()."
        )


def _normalize_sd_sign(solution: SingleSolution) -> SingleSolution:
    """The likelihood is even in the standard deviation; report it as positive or exactly zero."""
    fixed, sd = solution.coefficients[:-1], solution.coefficients[-1]
    if abs(sd) < MIN_NONZERO_SD:
        return replace(solution, coefficients=np.append(fixed, 0.0))
    if sd > 0:
        return solution
    start = np.append(np.nan_to_num(fixed), -sd)
    mirrored = maximize_problem(replace(solution.problem, user_start=start))
    problem = replace(mirrored.problem, user_start=solution.problem.user_start)
    return replace(mirrored, iterations=solution.iterations, problem=problem)
