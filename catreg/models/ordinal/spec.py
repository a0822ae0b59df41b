"""The specification and the training data of a cumulative link model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catreg.arrays import Array, Integers, Mask
from catreg.core.capabilities import ColumnRole, Extension
from catreg.core.case_data import CaseData, TrainingData
from catreg.core.predictor import LinearPredictorTerm, Predictor
from catreg.core.spec import ModelSpec
from catreg.data.frame import ModelFrame
from catreg.estimation.responses import encode_one_hot
from catreg.families.cumulative import Cumulative
from catreg.families.links import Link
from catreg.formula.values import Factor
from catreg.models.ordinal.extension import extend_cumulative
from catreg.objectives.base import Objective


@dataclass(frozen=True, eq=False, kw_only=True)
class OrdinalData(TrainingData):
    response: Factor

    @property
    def observed(self) -> Array:
        return encode_one_hot(self.response).T.astype(float)


@dataclass(frozen=True, eq=False, kw_only=True)
class CumulativeSpec(ModelSpec):
    """`designs` are those of the location, nominal and scale terms, each with an intercept."""

    family: Cumulative
    location_sign: int = -1
    nominal_sign: int = 1
    """The signs with which these effects are added to the thresholds."""

    @property
    def is_ordinal(self) -> bool:
        return True

    @property
    def has_nominal_terms(self) -> bool:
        return bool(self.designs[1].terms.terms)

    @property
    def latent_link(self) -> Link | None:
        return None if self.has_nominal_terms else self.family.link

    @property
    def extendable_roles(self) -> tuple[ColumnRole, ...]:
        return "nominal", "location", "scale"

    def extend_objective(
        self, objective: Objective, theta: Array, role: ColumnRole, columns: Array
    ) -> Extension:
        return extend_cumulative(objective, theta, role, columns)

    def build_predictor(self, data: CaseData) -> Predictor:
        """The linear predictors are the threshold parameters, the location and the log scale."""
        frame, (location, _, scale) = data.frame, self.designs
        row = len(self.family.thresholds.parameter_names)
        threshold_indices, location_indices, scale_indices = self._parameter_indices
        X, Z = location.build_matrix(frame)[1:], scale.build_matrix(frame)[1:]
        terms = (
            LinearPredictorTerm(self.build_nominal_matrix(frame), threshold_indices, slice(0, row)),
            LinearPredictorTerm(
                X if self.location_sign < 0 else -X, location_indices, slice(row, row + 1)
            ),
            LinearPredictorTerm(Z, scale_indices, slice(row + 1, row + 2)),
        )
        has_offset = location.terms.offsets or scale.terms.offsets
        offset = np.zeros((row + 2, len(frame) if has_offset else 1))
        for index, design in (row, location), (row + 1, scale):
            if design.terms.offsets:
                offset[index] = design.compute_vector_offset(frame)
        return Predictor(
            data.cases,
            terms,
            offset,
            self.family.compute_mean,
            compute_predictor_scales=_compute_predictor_units
            if scale.terms.terms or scale.terms.offsets
            else None,
            invariant_direction=self._invariant_direction,
        )

    def build_nominal_matrix(self, frame: ModelFrame) -> Array:
        """Return the nominal design, with `nominal_sign` applied to all but its intercept."""
        columns = self.designs[1].build_matrix(frame)
        columns[1:] *= self.nominal_sign
        return columns

    def find_crossed_cases(self, predictor: Predictor, coefficients: Array) -> Mask:
        """Mark the cases whose thresholds are not increasing, because of nominal effects."""
        limits = self.family.compute_limits(predictor.compute_linear_predictors(coefficients))
        return np.asarray((np.diff(limits, axis=0) < 0).any(axis=0))

    @cached_property
    def _parameter_indices(self) -> tuple[Integers, Integers, Integers]:
        shape = -1, len(self.family.thresholds.parameter_names)
        return (
            np.reshape(self.find_parameters("threshold", "nominal"), shape).T,
            np.array([self.find_parameters("location")], np.intp),
            np.array([self.find_parameters("scale")], np.intp),
        )

    @cached_property
    def _invariant_direction(self) -> Array | None:
        """The change that shifts all thresholds and the location equally, if there is one."""
        shift = self.family.thresholds.find_common_shift()
        return None if shift is None else np.array([*shift.round(12), 1, 0])


def _compute_predictor_units(linear_predictors: Array) -> Array:
    """The thresholds and the location are in multiples of the scale, which may be far from 1."""
    units = np.ones(linear_predictors.shape)
    units[:-1] = np.exp(linear_predictors[-1])
    return units
