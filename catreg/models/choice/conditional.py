"""The estimator of the conditional logit, and the steps that all choice models share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from catreg.arrays import Array, Mask
from catreg.core.estimate import FitStatistics
from catreg.core.model import FittedModel
from catreg.core.parameters import deduplicate_labels
from catreg.data.arguments import DataArguments, parse_data_expression
from catreg.data.checks.predictors import find_similar_levels
from catreg.data.choice.opposite import (
    get_negated_columns,
    negate_columns,
    negate_names,
    parse_opposite,
)
from catreg.data.choice.response import decode_chosen_rows
from catreg.data.choice.sets import ChoiceIndex, ChoiceSets
from catreg.data.design import Design
from catreg.data.frame import ModelFrame
from catreg.data.frame_spec import FrameSpec
from catreg.data.numeric.blocks import Response
from catreg.data.numeric.choice_block import ChoiceBlock
from catreg.data.numeric.dataset import Dataset
from catreg.data.rows.vectors import add_row_numbers
from catreg.errors import CatregError, emit_warning, format_list
from catreg.estimation.diagnosis import warn_fit_problems
from catreg.estimation.estimator import Estimator, Parametrization
from catreg.estimation.responses import require_few_parameters
from catreg.estimation.statistics import compute_fit_statistics
from catreg.families.conditional_logit import ConditionalLogit
from catreg.formula.deparse import deparse_expression
from catreg.formula.inputs.columns import as_value
from catreg.formula.syntax import Name
from catreg.formula.values import as_factor
from catreg.models.choice.choice_sets import (
    AlternativeName,
    compute_set_weights,
    count_incomplete_rows,
    count_orphaned_sets,
    order_alternatives,
    select_usable_sets,
)
from catreg.models.choice.data_format import ChoiceDataFormat
from catreg.models.choice.design import ChoiceDesign
from catreg.models.choice.result import Mlogit
from catreg.models.choice.spec import ChoiceSpec, ChoiceTrainingData, LinearUtilities
from catreg.optimize.problem import ROptimizer
from catreg.optimize.r_compat import ROptimizerControl, run_mlogit_optimizer
from catreg.optimize.solution import Solution
from catreg.settings import resolve_optimizer


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceEstimator[S: ChoiceSpec, B: ChoiceBlock, F: FittedModel](
    Estimator[S, ChoiceTrainingData, B, F]
):
    data_format: ChoiceDataFormat
    choice_column: str | None
    opposite_columns: str | Sequence[str] | None
    alternative_subset: Sequence[AlternativeName] | None
    reference: AlternativeName | None
    r_control: ROptimizerControl
    method: str = "nr"

    @property
    def uses_r_optimizer(self) -> bool:
        return resolve_optimizer(self.optimizer) == "R"

    def build_logit_spec(self, arguments: DataArguments) -> tuple[ChoiceSpec, ChoiceTrainingData]:
        """Return the conditional logit, whose conditioned utilities the other models extend."""
        arguments, data, index = self._convert_to_long(arguments)
        negated_columns = get_negated_columns(data)
        negated = dict.fromkeys([*negated_columns, *parse_opposite(self.opposite_columns, data)])
        if negated_columns:
            data = negate_columns(data, negated_columns, marked=())
            arguments = _negate_data_expressions(arguments, data, negated_columns)
        identifiers = (*arguments.identifiers, index.case, index.alternative)
        arguments = replace(arguments, data=data, identifiers=identifiers)
        columns = [x for x in data.columns if x not in (index.case, index.alternative, index.panel)]
        frame, designs, has_intercepts = self._build_designs(arguments, columns, list(negated))

        all_sets, label = ChoiceSets.from_frame(data, index), self.formula.response_label
        row_alternatives = as_factor(as_value(data[index.alternative]))
        case_codes = all_sets.get_case_codes(len(data))
        is_chosen = decode_chosen_rows(frame.values[label], row_alternatives, case_codes, label)
        chosen = all_sets.gather_rows(is_chosen, False)
        has_subset = arguments.subset is not None
        orphaned_set_count = count_orphaned_sets(all_sets, chosen, frame) if has_subset else 0
        sets, chosen, weights = self._select_sets(all_sets, chosen, frame)
        if arguments.row_mask is None and (similar := find_similar_levels(sets.alternatives)):
            emit_warning(
                f"{index.alternative} has alternatives that differ only by case or spaces: "
                f"{format_list(similar)}. Merge them in the data, or rename them if they do differ."
            )
        if sets.offered.sum() < len(frame):
            frame = frame.select_rows(np.isin(frame.cases.indices, sets.table))

        design = ChoiceDesign(tuple(designs), has_intercepts, sets.alternatives)
        _require_few_coefficients(design)
        frame_spec = FrameSpec.from_frame(frame)
        inputs = frame_spec.list_input_columns(x for part in designs for x in part.variables)
        spec = ChoiceSpec(
            formula=self.formula.expand_dot(columns),
            frame_spec=frame_spec,
            designs=design.designs,
            family=ConditionalLogit(),
            parameters=deduplicate_labels(design.parameters),
            outcomes=sets.alternatives,
            design=design,
            choice_index=index,
            data_format=self.data_format,
            data_alternatives=all_sets.alternatives,
            negated_columns=negated_columns,
            sign_ranges=_compute_sign_ranges(data, [*inputs, *negated_columns]),
            method=self.method,
            choice_counts=np.array([np.count_nonzero(x) for x in chosen]),
            orphaned_set_count=orphaned_set_count,
            incomplete_row_count=count_incomplete_rows(sets, frame, index.case),
        )
        is_used = weights > 0
        arrays = design.build_arrays(frame, sets.select_cases(is_used))
        response = Response(chosen if is_used.all() else chosen[:, is_used], weights[is_used])
        block, parametrization = design.precondition_arrays(arrays, response)
        utilities = LinearUtilities(block, parametrization, self.uses_r_optimizer)
        return spec, ChoiceTrainingData(
            frame=frame,
            sets=sets,
            chosen=chosen,
            set_weights=weights,
            case_column=index.case,
            utilities=utilities,
        )

    def build_r_optimizer(self, spec: S, data: ChoiceTrainingData, trace: bool) -> ROptimizer:
        return partial(run_mlogit_optimizer, self.r_control, method=self.method)

    def compute_statistics(
        self, spec: S, data: ChoiceTrainingData, solution: Solution
    ) -> FitStatistics:
        return compute_fit_statistics(data, solution, nobs=data.utilities.block.case_count)

    def diagnose_fit(self, fit: F) -> None:
        hint = "Drop them; or, if one does not vary within choice sets, move it after the first |."
        warn_fit_problems(fit, aliasing_hint=hint)

    def _convert_to_long(
        self, arguments: DataArguments
    ) -> tuple[DataArguments, pd.DataFrame, ChoiceIndex]:
        if (data := arguments.data) is None:
            raise CatregError("mlogit() needs data: long data with idx=, or the result of dfidx().")
        choice_column = self.choice_column
        if not self.data_format.is_wide:
            return arguments, *self.data_format.convert_to_long(data, choice_column)
        if choice_column is None and isinstance(self.formula.response, Name):
            choice_column = self.formula.response.name
        data, index = self.data_format.convert_to_long(add_row_numbers(data), choice_column)
        arguments = arguments.replace_reshaped_data(data)
        assert arguments.data is not None
        return arguments, arguments.data, index

    def _build_designs(
        self, arguments: DataArguments, columns: Sequence[str], negated: Sequence[str]
    ) -> tuple[ModelFrame, list[Design], bool]:
        """Return the frame, the design of each part, and whether the model has intercepts."""
        parts = [self.formula.expand_terms(columns, part) for part in range(3)]
        # As in R, the second part determines the intercepts, or the first if it is the only one.
        has_intercepts = parts[min(len(self.formula.parts), 2) - 1].intercept
        parts = [
            replace(
                part,
                intercept=True,
                variables={k: negate_names(x, negated) for k, x in part.variables.items()},
            )
            for part in parts
        ]
        return *arguments.build_designs(self.formula.response, parts), has_intercepts

    def _select_sets(
        self, sets: ChoiceSets, chosen: Mask, frame: ModelFrame
    ) -> tuple[ChoiceSets, Mask, Array]:
        """Return the usable sets with the reference first, their choices and their weights."""
        label = self.formula.response_label
        sets, chosen = select_usable_sets(sets, chosen, frame, label, self.alternative_subset)
        alternatives = order_alternatives(sets, self.reference, label)
        if alternatives != list(sets.alternatives):
            chosen = chosen[[sets.alternatives.index(name) for name in alternatives]]
            sets = sets.select_alternatives(alternatives)
        weights = compute_set_weights(frame, sets)
        if sets.offered.sum(axis=0)[weights > 0].max() < 2:
            raise CatregError(
                "No set offers more than one alternative, so there is no choice to model. Check "
                "idx, subset and missing values."
            )
        return sets, chosen, weights


@dataclass(frozen=True, eq=False, kw_only=True)
class ConditionalLogitEstimator(ChoiceEstimator[ChoiceSpec, ChoiceBlock, Mlogit]):
    result_type = Mlogit

    def build_model_spec(self, arguments: DataArguments) -> tuple[ChoiceSpec, ChoiceTrainingData]:
        return self.build_logit_spec(arguments)

    def build_dataset(
        self, spec: ChoiceSpec, data: ChoiceTrainingData
    ) -> tuple[Dataset[ChoiceBlock], Parametrization]:
        return Dataset((data.utilities.block,)), data.utilities.parametrization


def _negate_data_expressions(
    arguments: DataArguments, data: pd.DataFrame, names: Sequence[str]
) -> DataArguments:
    """`subset` and `weights` refer to the columns as they were passed, with `names` negated."""

    def negate_argument(value: object) -> object:
        if not isinstance(value, str):
            return value
        expression = parse_data_expression(value, list(data.columns))
        return deparse_expression(negate_names(expression, names))

    subset, weights = negate_argument(arguments.subset), negate_argument(arguments.weights)
    return replace(arguments, subset=subset, weights=weights)


def _require_few_coefficients(design: ChoiceDesign) -> None:
    generic_count, *other_counts = (len(x.columns) for x in design.designs)
    alternative_count = len(design.alternatives)
    require_few_parameters(
        generic_count + alternative_count * (design.has_intercepts + sum(other_counts) - 2),
        f"There are {alternative_count} alternatives.",
    )


def _compute_sign_ranges(
    data: pd.DataFrame, names: Iterable[str]
) -> dict[str, tuple[float, float]]:
    ranges = {}
    for name in names:
        if name in data and pd.api.types.is_numeric_dtype(column := data[name]):
            values = np.asarray(column.array)
            if values.dtype.kind not in "iuf":
                values = column.to_numpy(float, na_value=np.nan)
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
            ranges[name] = float(np.sign(low)), float(np.sign(high))
    return ranges
