"""The pipeline steps that `polr`, `clm` and `clmm` share: from formulas to a conditioned block."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.core.parameters import Parameter, deduplicate_labels, list_design_parameters
from catreg.data.arguments import DataArguments
from catreg.data.checks.level_order import require_ordinal_response
from catreg.data.design import Design
from catreg.data.frame import ModelFrame
from catreg.data.frame_spec import FrameSpec
from catreg.data.numeric.blocks import Response
from catreg.data.numeric.compaction import build_fitting_matrix
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError, emit_warning
from catreg.estimation.estimator import Parametrization
from catreg.estimation.responses import (
    drop_zero_weight_cases,
    get_case_weights,
    read_categorical_response,
    require_few_parameters,
)
from catreg.families.cumulative import Cumulative, CumulativeBlock
from catreg.families.links import Link
from catreg.families.thresholds import Thresholds, build_thresholds
from catreg.formula.formulas import Formula
from catreg.formula.random_effects import reject_random_effects
from catreg.formula.syntax import ONE
from catreg.formula.terms import INTERCEPT, Terms, expand_terms
from catreg.models.ordinal.spec import CumulativeSpec, OrdinalData
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.conditioning import (
    Basis,
    is_safely_definite,
    precondition_design,
    resolve_aliasing,
)
from catreg.optimize.starts import sample_cases


class SpecFields(TypedDict):
    """The constructor arguments that every `CumulativeSpec` takes."""

    formula: Formula
    frame_spec: FrameSpec
    designs: tuple[Design, ...]
    family: Cumulative
    parameters: tuple[Parameter, ...]
    outcomes: tuple[str, ...]


def evaluate_formulas(
    formula: Formula,
    parts: Sequence[Terms],
    arguments: DataArguments,
    link: Link,
    threshold_kind: str = "flexible",
    *,
    slopes_first: bool = False,
    extra_parameters: Sequence[Parameter] = (),
) -> tuple[SpecFields, OrdinalData]:
    """`parts` are the location terms, then optionally the nominal and the scale terms."""
    parts = [*map(_restore_intercept, parts), *[expand_terms(ONE)] * (3 - len(parts))]
    frame, designs = arguments.build_designs(formula.response, parts)
    require_ordinal_response(frame, formula.response_label)
    response = read_categorical_response(frame, formula.response_label)
    thresholds = build_thresholds(threshold_kind, response.levels)
    parameters = _list_parameters(designs, thresholds, slopes_first)
    fields = SpecFields(
        formula=formula.expand_dot(arguments.columns),
        frame_spec=FrameSpec.from_frame(frame),
        designs=tuple(designs),
        family=Cumulative(link, thresholds),
        parameters=deduplicate_labels([*parameters, *extra_parameters]),
        outcomes=response.levels,
    )
    return fields, OrdinalData(frame=frame, response=response)


def build_cumulative_block(
    spec: CumulativeSpec, data: OrdinalData
) -> tuple[CumulativeBlock, Parametrization]:
    """The parametrization covers the threshold, nominal, location and scale parameters."""
    frame, thresholds = data.frame.select_positive_weight_rows(), spec.family.thresholds
    nominal = _precondition_nominal(spec.designs[1], frame)
    scale = _precondition_scale(spec.designs[2], frame)
    location, absorbed_means = _precondition_location(spec.designs[0], frame, thresholds)
    codes = drop_zero_weight_cases(data.frame, data.response.codes).astype(np.intp)
    block = CumulativeBlock(
        response=Response(codes, get_case_weights(frame)),
        structure=thresholds.structure,
        location=location.columns,
        nominal=nominal.columns,
        scale=scale.columns,
        offset=spec.designs[0].compute_vector_offset(frame),
        scale_offset=spec.designs[2].compute_vector_offset(frame),
    )
    threshold_count = len(thresholds.parameter_names)
    nominal_transform = np.kron(nominal.coefficient_transform, np.eye(threshold_count))
    transform = scipy.linalg.block_diag(
        nominal_transform, location.coefficient_transform, scale.coefficient_transform
    )
    first_slope = nominal_transform.shape[1]
    first_scale = first_slope + len(location.aliased)
    transform[:threshold_count, first_slope:first_scale] = absorbed_means
    nominal_aliased = np.repeat(nominal.aliased, threshold_count)
    aliased = np.concatenate([nominal_aliased, location.aliased, scale.aliased])
    start = np.zeros(len(transform))
    start[:threshold_count] = _compute_start_thresholds(spec.family, data, block.offset)
    if len(nominal.columns):
        # A nominal effect can alias a slope, which neither design shows alone.
        linear = np.s_[: len(transform) - len(scale.columns), :first_scale]
        information = _compute_unscaled_information(block, spec.family, start[linear[0]])
        transform[linear], aliased[:first_scale] = resolve_aliasing(
            transform[linear], information, np.arange(first_scale)
        )
    transform[:, threshold_count:first_slope] *= spec.nominal_sign
    transform[:, first_slope:first_scale] *= -spec.location_sign
    if spec.parameters[0].block == "location":
        order = np.roll(np.arange(len(aliased)), -threshold_count)
        transform, aliased = transform[:, order], aliased[order]
    return block, Parametrization(transform, aliased, start)


def _restore_intercept(terms: Terms) -> Terms:
    reject_random_effects(terms)
    if terms.intercept:
        return terms
    emit_warning(
        "The thresholds are this model's intercepts, so removing the intercept has no effect."
    )
    return replace(terms, intercept=True)


def _list_parameters(
    designs: Sequence[Design], thresholds: Thresholds, slopes_first: bool
) -> list[Parameter]:
    (location, nominal, scale), names = designs, thresholds.parameter_names
    require_few_parameters(
        len(names) * len(nominal.columns) + len(location.columns) + len(scale.columns),
        nominal.describe_widest_term() or location.describe_widest_term(),
    )
    if nominal.terms.offsets:
        raise CatregError("nominal cannot have an offset. Put it in the formula or in scale.")
    threshold_parameters = [
        Parameter(
            f"{name}.{column}" if nominal.terms.terms else name,
            name if column == INTERCEPT else column,
            term,
            name,
            "nominal" if term else "threshold",
            "nominal" if term else "",
        )
        for column, term in zip(nominal.columns, nominal.column_terms, strict=True)
        for name in names
    ]
    slopes = list_design_parameters(location)[1:]
    if slopes_first:
        return [*slopes, *threshold_parameters]
    scales = list_design_parameters(scale, "scale.{column}", block="scale", part="scale")[1:]
    return [*threshold_parameters, *slopes, *scales]


def _precondition_location(
    design: Design, frame: ModelFrame, thresholds: Thresholds
) -> tuple[Basis[Any], Array]:
    """Also return the rows of the transform by which the thresholds absorb the columns' means."""
    X = build_fitting_matrix(design, frame)
    if (shift := thresholds.find_common_shift()) is None:
        zeros = np.zeros((len(thresholds.parameter_names), len(X) - 1))
        return precondition_design(X[1:], intercept=False), zeros
    basis = precondition_design(X, intercept=True)
    slopes = Basis(basis.columns[1:], basis.coefficient_transform[1:, 1:], basis.aliased[1:])
    return slopes, -np.outer(shift, basis.coefficient_transform[0, 1:])


def _precondition_nominal(design: Design, frame: ModelFrame) -> Basis[Array]:
    """The transform includes the intercept, but the columns omit it."""
    if not design.terms.terms:
        return Basis(np.empty((0, len(frame))), np.ones((1, 1)), np.zeros(1, bool))
    basis = precondition_design(design.build_matrix(frame), intercept=True)
    return replace(basis, columns=basis.columns[1:])


def _precondition_scale(design: Design, frame: ModelFrame) -> Basis[Array]:
    """A constant column is aliased, but there is no intercept that would permit centring."""
    if not design.terms.terms:
        return Basis(np.empty((0, len(frame))), np.empty((0, 0)), np.zeros(0, bool))
    X = design.build_matrix(frame)
    aliased = precondition_design(X.copy(), intercept=True).aliased[1:]
    basis = precondition_design(X[1:][~aliased], intercept=False)
    transform = np.zeros((len(basis.columns), len(aliased)))
    transform[:, ~aliased] = basis.coefficient_transform
    return Basis(basis.columns, transform, aliased)


def _compute_start_thresholds(family: Cumulative, data: OrdinalData, offset: Array | None) -> Array:
    totals = np.cumsum(data.response.count_levels(data.frame.weights))
    quantiles = family.link.quantile(totals[:-1] / totals[-1])
    return family.thresholds.fit_parameters(
        quantiles if offset is None else quantiles + offset.mean()
    )


def _compute_unscaled_information(
    block: CumulativeBlock, family: Cumulative, theta: Array
) -> Array:
    """Use a sample of the cases if that already has full rank."""
    block = replace(block, scale=block.scale[:0], scale_offset=None, offset=None)
    objective = BlockSum(Dataset((block,)), family)
    information = sample_cases(objective, len(theta)).evaluate(theta, 2).information
    return (
        information if is_safely_definite(information) else objective.evaluate(theta, 2).information
    )
