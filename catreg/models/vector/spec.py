"""The specification and the training data of `vglm`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catreg.arrays import Array, Mask
from catreg.core.capabilities import ColumnRole, Extension
from catreg.core.case_data import CaseData, CategoricalData
from catreg.core.predictor import LinearPredictorTerm, Predictor
from catreg.core.spec import ModelSpec
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError
from catreg.estimation.extension import extend_single_equation
from catreg.families.links import LINKS, Link
from catreg.families.multinomial import Multinomial
from catreg.families.nonparallel import NonparallelCumulative
from catreg.families.vector import VectorDistribution
from catreg.formula.terms import Term
from catreg.models.vector.constraints import build_constraint_tensor
from catreg.models.vector.vglm_family import VglmFamily
from catreg.objectives.base import Objective


@dataclass(frozen=True, eq=False, kw_only=True)
class VglmData(CategoricalData):
    trial_counts: Array | None
    """Each case's total, if the response is a matrix of counts."""


@dataclass(frozen=True, eq=False, kw_only=True)
class VglmSpec(ModelSpec):
    family: VectorDistribution
    family_argument: VglmFamily
    constraint_matrices: Mapping[Term, Array]
    has_implicit_levels: bool

    def build_predictor(self, data: CaseData) -> Predictor:
        X, terms = self.designs[0].build_matrix(data.frame), []
        for j, constraint in enumerate(self.constraint_tensor):
            columns, parameters = np.nonzero(constraint)
            multipliers = constraint[columns, parameters]
            is_identity = np.array_equal(columns, np.arange(len(X))) and np.all(multipliers == 1)
            scaled_columns = X if is_identity else X[columns] * multipliers[:, None]
            terms.append(LinearPredictorTerm(scaled_columns, parameters[None], slice(j, j + 1)))
        if (offset := self.compute_offset(data.frame)) is None:
            offset = np.zeros((self.predictor_count, 1))
        return Predictor(data.cases, tuple(terms), offset, self.family.compute_mean)

    def compute_offset(self, frame: ModelFrame) -> Array | None:
        """Return (linear predictors, cases); a single column applies to every predictor."""
        if (offset := self.designs[0].compute_offset(frame)) is None:
            return None
        if offset.ndim > 1 and len(offset) != self.predictor_count:
            raise CatregError(
                f"The offset has {len(offset)} columns. Pass one, or one for each of the "
                f"{self.predictor_count} linear predictors."
            )
        return np.broadcast_to(offset, (self.predictor_count, len(frame)))

    def find_crossing_cases(self, predictor: Predictor, coefficients: Array) -> Mask:
        """Mark the cases whose cumulative predictors are out of order."""
        limits = self.family.predictor_transform @ predictor.compute_linear_predictors(coefficients)
        return np.asarray((np.diff(limits, axis=0) < 0).any(axis=0))

    @property
    def predictor_count(self) -> int:
        return len(self.family.contrasts)

    @cached_property
    def predictor_labels(self) -> tuple[str, ...]:
        return tuple(
            self.family_argument.format_predictor_label(contrast, self.outcomes)
            for contrast in self.family.contrasts
        )

    @cached_property
    def constraint_tensor(self) -> Array:
        """(linear predictors, design columns, parameters)"""
        return build_constraint_tensor(
            self.designs[0], self.constraint_matrices, self.predictor_count
        )

    @property
    def is_ordinal(self) -> bool:
        return self.family_argument.is_ordinal

    @property
    def assumes_iia(self) -> bool:
        return not self.is_ordinal and all(parameter.equation for parameter in self.parameters)

    @property
    def latent_link(self) -> Link | None:
        if self._is_binary_logit:
            return LINKS["logit"]
        if not isinstance(family := self.family.base_family, NonparallelCumulative):
            return None
        slope_matrices = (matrix for term, matrix in self.constraint_matrices.items() if term)
        return family.link if all(np.all(x == x[0]) for x in slope_matrices) else None

    @property
    def extendable_roles(self) -> tuple[ColumnRole, ...]:
        return ("location",) if self._is_binary_logit else ()

    @property
    def _is_binary_logit(self) -> bool:
        return self.is_binary and isinstance(self.family.base_family, Multinomial)

    def extend_objective(
        self, objective: Objective, theta: Array, role: ColumnRole, columns: Array
    ) -> Extension:
        return extend_single_equation(objective, theta, columns)
