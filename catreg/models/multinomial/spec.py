"""The specification of a multinomial logit."""

from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array
from catreg.core.capabilities import ColumnRole, Extension
from catreg.core.case_data import CaseData
from catreg.core.predictor import Predictor, build_equation_terms
from catreg.core.spec import ModelSpec
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError
from catreg.estimation.extension import extend_single_equation
from catreg.families.links import LINKS, Link
from catreg.objectives.base import Objective


@dataclass(frozen=True, eq=False, kw_only=True)
class MultinomSpec(ModelSpec):
    level_indices: list[int]
    """Each outcome's index among the response's levels; the reference comes first."""
    has_vector_results: bool
    """R returns vectors for a factor of two levels, but matrices for two columns of counts."""
    has_implicit_levels: bool

    def build_predictor(self, data: CaseData) -> Predictor:
        X, offset = self.designs[0].build_matrix(data.frame), self.compute_offset(data.frame)
        terms = build_equation_terms(X, len(self.outcomes) - 1, offset)
        return Predictor(data.cases, *terms, self.family.compute_mean)

    def compute_offset(self, frame: ModelFrame) -> Array | None:
        """Return (equations, cases), relative to the reference outcome."""
        if (offset := self.designs[0].compute_offset(frame)) is None:
            return None
        reference, *others = self.level_indices
        if offset.ndim == 1 and self.is_binary:
            return offset[None]
        if offset.ndim == 1 or len(offset) != len(self.outcomes):
            raise CatregError(
                f"The offset needs a column for each of the {len(self.outcomes)} outcomes, "
                "as in offset(cbind(0, a, b))."
            )
        return np.asarray(offset[others] - offset[reference])

    @property
    def assumes_iia(self) -> bool:
        return True

    @property
    def latent_link(self) -> Link | None:
        return LINKS["logit"] if self.is_binary else None

    @property
    def extendable_roles(self) -> tuple[ColumnRole, ...]:
        return ("location",) if self.is_binary else ()

    def extend_objective(
        self, objective: Objective, theta: Array, role: ColumnRole, columns: Array
    ) -> Extension:
        return extend_single_equation(objective, theta, columns)
