"""`nestedlogit`: a binary logit for each of a set of nested dichotomies."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from catreg.arrays import Context, Contrasts, StartValues, TableLike, VectorArgument
from catreg.core.call import Call, get_active_call, record_call
from catreg.core.model import TrainingState
from catreg.core.parameters import deduplicate_labels, list_design_parameters
from catreg.data.arguments import DataArguments, make_data_arguments
from catreg.data.frame import ModelFrame
from catreg.data.frame_spec import FrameSpec
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.estimation.pipeline import fit_specification
from catreg.estimation.responses import (
    drop_zero_weight_cases,
    parse_model_formula,
    require_few_parameters,
)
from catreg.estimation.statistics import build_estimate, compute_fit_statistics
from catreg.formula.formulas import Formula
from catreg.formula.syntax import Name, list_variable_names
from catreg.formula.values import Factor, as_factor, respell_levels
from catreg.models.binary.estimator import GlmEstimator
from catreg.models.binary.families import binomial, merge_control
from catreg.models.binary.glm import glm
from catreg.models.binary.response import BinomialData
from catreg.models.binary.result import Glm
from catreg.models.nested.dichotomies import (
    Dichotomies,
    DichotomiesLike,
    Dichotomy,
    as_dichotomies,
)
from catreg.models.nested.result import NestedLogit
from catreg.models.nested.spec import DichotomyData, DichotomyDistribution, DichotomySpec
from catreg.optimize.joint import JointSolution

PRINTED_ARGUMENTS = ("data", "weights", "offset", "control", "epsilon", "maxit", "firth")
"""The arguments of `nestedlogit` that each component's `Call:` line repeats."""


@record_call
def nestedlogit(
    formula: str | Formula,
    dichotomies: DichotomiesLike,
    data: TableLike | None = None,
    subset: VectorArgument | None = None,
    contrasts: Contrasts | None = None,
    *,
    weights: VectorArgument | None = None,
    na_action: str | None = None,
    start: StartValues | None = None,
    offset: VectorArgument | None = None,
    control: Mapping[str, float] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    firth: bool = False,
    optimizer: str | None = None,
    context: Context | None = None,
) -> NestedLogit:
    """Fit logits for nested dichotomies, like R's ``nestedLogit::nestedLogit``.

    Each dichotomy is a ``glm`` on the cases that it divides, and an outcome's probability is the
    product along its branch. For McFadden's nested logit, see ``mlogit``.

    Parameters
    ----------
    formula
        R's formula. The response is a factor, strings or integers.
    dichotomies
        The result of ``logits`` or ``continuationLogits``, or any input of ``as_dichotomies``.
    data, subset, contrasts, weights, na_action, offset
        As in ``glm``.
    start
        Initial coefficients in the shape of ``coef``, or one vector for all the dichotomies.
    control, epsilon, maxit, firth, optimizer, context
        As in ``glm``, for each dichotomy.

    Returns
    -------
    NestedLogit
        The fit; ``models`` returns the ``glm`` of each dichotomy.

    Examples
    --------
    >>> splits = logits(work=dichotomy("not.work", ["parttime", "fulltime"]),
    ...                 full=dichotomy("parttime", "fulltime"))
    >>> coef(nestedlogit("partic ~ hincome", splits, data("Womenlf"))).round(3)
                  work   full
    (Intercept)  0.233  1.558
    hincome     -0.041 -0.080
    """
    splits = as_dichotomies(dichotomies)
    estimator = GlmEstimator(
        formula=parse_model_formula(formula),
        start=start,
        optimizer=optimizer,
        r_family=binomial(),
        uses_firth=firth,
    ).apply_control(merge_control(control, epsilon, maxit))
    arguments = make_data_arguments(
        data,
        weights=weights,
        subset=subset,
        offset=offset,
        na_action=na_action,
        contrasts=contrasts,
        context=context,
    )
    return _fit_dichotomies(estimator, splits, arguments)


nestedLogit = nestedlogit


def _fit_dichotomies(
    estimator: GlmEstimator, dichotomies: Dichotomies, arguments: DataArguments
) -> NestedLogit:
    """Apply `estimator` to each dichotomy, on one model frame, and join the results."""
    call = get_active_call()
    spec, data = _build_model_spec(
        estimator.formula, dichotomies, call.complete_arguments(arguments)
    )
    starts = _split_start(estimator.start, len(dichotomies), len(spec.designs[0].columns))
    components = {
        name: _fit_component(replace(estimator, start=start), spec, data.frame, name, call)
        for name, start in zip(dichotomies, starts, strict=True)
    }
    response = Factor(drop_zero_weight_cases(data.frame, data.response.codes), spec.outcomes)
    case_indices = tuple(
        np.flatnonzero(response.map_levels([x in split.levels for x in spec.outcomes], False))
        for split in dichotomies.splits.values()
    )
    solutions = tuple(fit.solution for fit in components.values())
    solution = JointSolution.from_solutions(solutions, case_indices, len(response.codes))
    df_residual = sum(fit.statistics.df_residual for fit in components.values())
    statistics = replace(compute_fit_statistics(data, solution), df_residual=df_residual)
    return NestedLogit(
        call=call,
        spec=spec,
        estimate=build_estimate(solution, statistics),
        training=TrainingState(data, solution),
        components=components,
    )


def _build_model_spec(
    formula: Formula, dichotomies: Dichotomies, arguments: DataArguments
) -> tuple[DichotomySpec, DichotomyData]:
    terms = formula.expand_terms(arguments.columns)
    frame, (design,) = arguments.build_designs(formula.response, [terms])
    response = _read_response(frame, formula.response_label, dichotomies)
    require_few_parameters(
        len(dichotomies) * len(design.columns),
        f"There are {len(dichotomies)} dichotomies. {design.describe_widest_term()}",
    )
    template = "{equation}:{column}"
    parameters = [p for name in dichotomies for p in list_design_parameters(design, template, name)]
    spec = DichotomySpec(
        formula=formula.expand_dot(arguments.columns),
        frame_spec=FrameSpec.from_frame(frame),
        designs=(design,),
        family=DichotomyDistribution(dichotomies, response.levels),
        parameters=deduplicate_labels(parameters),
        outcomes=response.levels,
    )
    return spec, DichotomyData(frame=frame, response=response)


def _read_response(frame: ModelFrame, label: str, dichotomies: Dichotomies) -> Factor:
    levels = dichotomies.levels
    response = respell_levels(as_factor(frame[label]), levels)
    used_levels = response.list_used_levels(frame.weights)
    if absent_levels := [level for level in levels if level not in used_levels]:
        raise CatregError(
            f"The dichotomies name {format_list(absent_levels)}, but {label} has no such value in "
            f"the rows used. {format_suggestion(absent_levels[0], used_levels)}"
        )
    if uncovered_levels := [level for level in used_levels if level not in levels]:
        raise CatregError(
            f"The dichotomies omit the level {format_list(uncovered_levels)} of {label}. "
            "Add it to them, or drop its rows with subset=."
        )
    return response.set_levels(used_levels)


def _split_start(
    start: StartValues | None, dichotomy_count: int, column_count: int
) -> list[StartValues | None]:
    if start is None or np.asarray(start).size != dichotomy_count * column_count:
        return [start] * dichotomy_count
    values = np.asarray(start, float)
    return list(values.T if values.ndim == 2 else values.reshape(dichotomy_count, column_count))


def _fit_component(
    estimator: GlmEstimator, spec: DichotomySpec, frame: ModelFrame, name: str, call: Call
) -> Glm:
    """Return the `glm` that R fits for the dichotomy `name`, with a call that can be rerun."""
    split, formula = spec.family.dichotomies[name], Formula(Name(name), spec.formula.parts)
    data = _build_component_data(frame, spec.formula.response_label, split, formula, name)
    arguments = {key: x for key, x in call.arguments.items() if key != "dichotomies"} | {
        "formula": formula,
        "family": binomial,
        "data": data.frame.environment.data,
        "start": estimator.start,
    }
    expressions = {key: x for key, x in call.expressions.items() if key in PRINTED_ARGUMENTS} | {
        "formula": formula.expression,
        "family": Name("binomial"),
        "contrasts": Name("contrasts"),
    }
    glm_call = replace(call, function=glm, arguments=arguments, expressions=expressions)
    glm_spec = estimator.make_spec(formula, spec.frame_spec, spec.designs[0], split.side_labels)
    return fit_specification(estimator, glm_spec, data, glm_call)


def _build_component_data(
    frame: ModelFrame, response_label: str, split: Dichotomy, formula: Formula, name: str
) -> BinomialData:
    """As in R, the response is a new column `name`, which is NA for levels outside `split`."""
    if name in frame.environment.data and any(
        name in list_variable_names(x) for x in frame.variables.values()
    ):
        raise CatregError(
            f"The dichotomy {name} has the name of a variable of the model. Rename it."
        )
    response = respell_levels(as_factor(frame.values[response_label]), sorted(split.levels))
    codes = [split.level_codes.get(level, np.nan) for level in response.levels]
    column = response.map_levels(codes, np.nan)
    row_indices = frame.cases.indices
    proportions = column.take(row_indices)
    is_included = ~np.isnan(proportions)
    omitted_indices = np.concatenate(
        [frame.cases.omitted_indices, row_indices.compress(~is_included)]
    )
    included = frame.select_rows(is_included)
    data = frame.environment.data.assign(**{name: column})
    included = replace(
        included,
        cases=replace(included.cases, omitted_indices=np.sort(omitted_indices, kind="stable")),
        environment=replace(frame.environment, data=data),
        values={**frame.values, formula.response_label: column},
        variables={**frame.variables, formula.response_label: Name(name)},
    )
    return BinomialData(frame=included, proportions=proportions.compress(is_included))
