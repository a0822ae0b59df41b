"""The specification and the training data of a choice model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask, TableLike
from catreg.core.case_data import CaseData, TrainingData
from catreg.core.parameters import Parameter, deduplicate_labels
from catreg.core.predictor import LinearPredictorTerm, Predictor
from catreg.core.spec import ModelSpec
from catreg.data.choice.opposite import restore_original_signs
from catreg.data.choice.sets import ChoiceIndex, ChoiceSets
from catreg.data.frame import ModelFrame
from catreg.data.numeric.blocks import Response
from catreg.data.numeric.choice_block import ChoiceBlock
from catreg.data.numeric.dataset import Dataset
from catreg.data.rows.cases import Cases
from catreg.estimation.estimator import Parametrization
from catreg.families.base import Distribution
from catreg.families.conditional_logit import ConditionalLogit, SupportsLogsum
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.models.choice.data_format import ChoiceDataFormat
from catreg.models.choice.design import ChoiceDesign
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem
from catreg.optimize.r_compat import ROptimizerControl, run_mlogit_optimizer
from catreg.optimize.solution import SingleSolution

R_CONTROL = ROptimizerControl(maxit=2000, reltol=1e-8, abstol=1e-6)


@dataclass(frozen=True, eq=False)
class LinearUtilities:
    """The conditioned utilities of the cases of positive weight, which every choice model has."""

    block: ChoiceBlock
    parametrization: Parametrization
    uses_r_optimizer: bool

    @cached_property
    def logit_solution(self) -> SingleSolution:
        """The conditional logit, regardless of the arguments `start` and `iterlim`."""
        return self._fit_logit(self.block)

    def compute_logit_start(self) -> Array:
        """Return the logit's estimates, from which other models start; R's ignore the weights."""
        chosen, weights = self.block.response.values, self.block.response.weights
        if not self.uses_r_optimizer or (weights == 1).all():
            return self.logit_solution.coefficients.copy()
        unweighted = replace(self.block, response=Response(chosen, np.ones(len(weights))))
        return self._fit_logit(unweighted).coefficients

    def _fit_logit(self, block: ChoiceBlock) -> SingleSolution:
        optimizer = partial(run_mlogit_optimizer, R_CONTROL) if self.uses_r_optimizer else None
        objective = BlockSum(Dataset((block,)), ConditionalLogit())
        return maximize_problem(Problem(objective, *self.parametrization, r_optimizer=optimizer))


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceSetData(CaseData):
    """`frame` holds the long rows, and `sets` groups them into cases."""

    sets: ChoiceSets

    @property
    def cases(self) -> Cases:
        return self.sets.cases


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceTrainingData(ChoiceSetData, TrainingData):
    chosen: Mask
    """(alternatives, cases)"""
    set_weights: Array
    case_column: str
    utilities: LinearUtilities

    @property
    def observed(self) -> Array:
        return self.chosen.T.astype(float)

    @property
    def weights(self) -> Array:
        return self.set_weights

    @property
    def case_rows(self) -> Integers:
        return self.sets.table.T[self.chosen.T]

    @property
    def row_case_labels(self) -> pd.Series:
        return self.frame.environment.data[self.case_column]


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceSpec(ModelSpec):
    """The linear predictors are the utilities, and then any auxiliary parameters of `family`."""

    design: ChoiceDesign
    choice_index: ChoiceIndex
    data_format: ChoiceDataFormat
    data_alternatives: tuple[str, ...]
    """Those of the data, including any that the fit excludes."""
    negated_columns: tuple[str, ...]
    """The columns that `dfidx` had negated; the model frame holds their original values."""
    sign_ranges: Mapping[str, tuple[float, float]]
    """By numeric input column, the signs of its minimum and maximum."""
    method: str
    """R's name of the optimization method."""
    choice_counts: Integers
    """How many sets chose each alternative, without weights."""
    orphaned_set_count: int
    """Sets that were dropped because `subset` selected some of their rows, but not the chosen."""
    incomplete_row_count: int
    """Rows of the fitted sets that count as not offered, because they have missing values."""

    @property
    def has_intercepts(self) -> bool:
        return self.design.has_intercepts

    @property
    def has_constant(self) -> bool:
        """Without intercepts, the null model gives the offered alternatives equal probabilities."""
        return True

    @property
    def is_binary(self) -> bool:
        return False

    @property
    def assumes_iia(self) -> bool:
        return isinstance(self.family, ConditionalLogit)

    def convert_newdata(self, newdata: TableLike) -> pd.DataFrame:
        """Return long rows with original signs; wide data is reshaped as the training data was."""
        data, index = copy_to_dataframe(newdata, "newdata"), self.choice_index
        varying = self.data_format.varying_columns
        if varying is not None and all(name in data for name in varying):
            data, _ = self.data_format.convert_to_long(data, None)
        elif (
            index.alternative in data
            and index.case not in data
            and data.index.nlevels == 1
            and data[index.alternative].is_unique
        ):
            data[index.case] = 1
        data = restore_original_signs(
            index.add_index_columns(data), self._sign_frame, self.negated_columns
        )
        if not self.incomplete_row_count:
            return data
        # The fit treated incomplete rows as alternatives that are not offered; so do predictions.
        return _drop_incomplete_rows(data, index.case, self.predictor_names)

    def evaluate_newdata(
        self, newdata: TableLike, training_frame: ModelFrame | None
    ) -> ChoiceSetData:
        data = self.convert_newdata(newdata)
        frame = self.frame_spec.evaluate_newdata(data, self.variable_labels, training_frame)
        sets = ChoiceSets.from_frame(data, self.choice_index, self.outcomes)
        return ChoiceSetData(frame=frame, sets=sets)

    def build_predictor(self, data: CaseData) -> Predictor:
        assert isinstance(data, ChoiceSetData)
        arrays, family = self.design.build_arrays(data.frame, data.sets), self.family
        offset = np.zeros((len(self.outcomes), 1)) if arrays.offset is None else arrays.offset
        logsum = family.compute_logsum if isinstance(family, SupportsLogsum) else None
        terms = self.design.build_utility_terms(arrays)
        utilities = Predictor(data.cases, terms, offset, family.compute_mean, logsum)
        return self._append_auxiliary_predictors(utilities)

    def extend_model[S: ChoiceSpec](
        self,
        spec_type: type[S],
        family: Distribution,
        auxiliary_parameters: Sequence[Parameter],
        **new_fields: Any,
    ) -> S:
        """Return the specification of a model with the same utilities and another `family`."""
        parameters = deduplicate_labels([*self.parameters, *auxiliary_parameters])
        values = {x.name: getattr(self, x.name) for x in fields(self)}
        values.update(new_fields, family=family, parameters=parameters)
        return spec_type(**values)

    def _append_auxiliary_predictors(self, utilities: Predictor) -> Predictor:
        indices = np.arange(len(self.design.parameters), len(self.parameters))
        return append_parameters(utilities, indices, np.ones(len(indices)))

    @cached_property
    def _sign_frame(self) -> pd.DataFrame:
        return pd.DataFrame(dict(self.sign_ranges))


def append_parameters(predictor: Predictor, indices: Integers, scales: Array) -> Predictor:
    """Add the parameters at `indices`, times their `scales`, as further linear predictors."""
    if not len(indices):
        return predictor
    shape = 1, len(predictor.cases)
    terms = [
        LinearPredictorTerm(np.broadcast_to(scale, shape), np.array([[i]]), slice(row, row + 1))
        for row, (i, scale) in enumerate(zip(indices, scales, strict=True), len(predictor.offset))
    ]
    offset = np.pad(predictor.offset, ((0, len(terms)), (0, 0)))
    return replace(predictor, terms=(*predictor.terms, *terms), offset=offset)


def _drop_incomplete_rows(data: pd.DataFrame, case: str, names: Iterable[str]) -> pd.DataFrame:
    """Drop the rows with a missing value in `names`, unless that would leave their set empty."""
    is_incomplete = data[[name for name in names if name in data]].isna().to_numpy().any(axis=1)
    if not is_incomplete.any():
        return data
    has_complete_row = data[case].isin(data[case][~is_incomplete]).to_numpy()
    return data[~(is_incomplete & has_complete_row)]
