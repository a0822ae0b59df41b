"""The design arrays of a choice model, whose linear predictors are the alternatives' utilities."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from catreg.arrays import Array, Integers, Mask
from catreg.data.numeric.blocks import Block


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceBlock(Block):
    """`response.values` is an (alternatives, cases) mask of the chosen alternatives.

    `theta` holds the generic coefficients, then each alternative's coefficients in turn. Any
    further parameters are auxiliary: each is one more linear predictor, constant over the cases.
    """

    generic: Array
    """(columns, alternatives, cases), with one coefficient for all alternatives."""
    individual: Array
    """(columns, cases), with a coefficient for each alternative."""
    specific: Array
    """(columns, alternatives, cases), with a coefficient for each alternative."""
    has_coefficient: Mask
    """(alternatives, individual and specific columns)"""
    offset: Array | None = None
    """(alternatives, cases); minus infinity where an alternative is not offered."""

    case_fields: ClassVar[tuple[str, ...]] = ("generic", "individual", "specific", "offset")
    design_fields = ("generic", "individual", "specific")

    @property
    def alternative_count(self) -> int:
        return len(self.has_coefficient)

    @property
    def coefficient_count(self) -> int:
        """The number of parameters in the utilities."""
        return len(self.generic) + int(self.has_coefficient.sum())

    def multiply_columns(self, theta: Array) -> Array:
        """Return (alternatives, cases): the utilities without `offset`, whether offered or not."""
        generic_count, individual_count = len(self.generic), len(self.individual)
        coefficients = np.zeros(self.has_coefficient.shape)
        coefficients[self.has_coefficient] = theta[generic_count : self.coefficient_count]
        utilities: Array = coefficients[:, :individual_count] @ self.individual
        utilities += theta[:generic_count] @ self.generic.transpose(1, 0, 2)
        if len(self.specific):
            utilities += np.einsum("jk,kjn->jn", coefficients[:, individual_count:], self.specific)
        return utilities

    def compute_utilities(self, theta: Array) -> Array:
        utilities = self.multiply_columns(theta)
        if self.offset is not None:
            utilities += self.offset
        return utilities

    def multiply_design(self, theta: Array) -> Array:
        """An alternative that is not offered has minus infinity here too."""
        utilities = self.multiply_columns(theta)
        if self.offset is not None:
            utilities[np.isneginf(self.offset)] = -np.inf
        return self._append_auxiliary(utilities, theta)

    def compute_linear_predictors(self, theta: Array) -> Array:
        return self._append_auxiliary(self.compute_utilities(theta), theta)

    def compute_gradient(self, score: Array) -> Array:
        score, auxiliary = score[: self.alternative_count], score[self.alternative_count :]

        def sum_by_alternative(columns: Array) -> Array:
            return np.asarray(columns.transpose(1, 0, 2) @ score[:, :, None])[:, :, 0]

        generic = sum_by_alternative(self.generic).sum(axis=0)
        others = np.concatenate([score @ self.individual.T, sum_by_alternative(self.specific)], 1)
        return np.concatenate([generic, others[self.has_coefficient], auxiliary.sum(axis=1)])

    def compute_case_gradients(self, score: Array) -> Array:
        score, auxiliary = score[: self.alternative_count], score[self.alternative_count :]
        others = [self.select_alternative_columns(j) * x for j, x in enumerate(score)]
        return np.concatenate([np.einsum("kjn,jn->kn", self.generic, score), *others, auxiliary])

    def build_jacobian(self) -> Array:
        """Return (coefficients, alternatives, cases): the derivatives of the utilities."""
        jacobian = np.zeros((self.coefficient_count, *self.response.values.shape))
        start = len(self.generic)
        jacobian[:start] = self.generic
        for j, stop in enumerate(start + np.cumsum(self.has_coefficient.sum(axis=1))):
            jacobian[start:stop, j] = self.select_alternative_columns(j)
            start = stop
        return jacobian

    def select_alternative_columns(self, alternative: int) -> Array:
        """Return (columns, cases) for the coefficients that belong to `alternative` alone."""
        columns = np.concatenate([self.individual, self.specific[:, alternative]])
        return np.asarray(columns[self.has_coefficient[alternative]])

    def convert_to[B: ChoiceBlock](self, block_type: type[B], **arrays: Any) -> B:
        """Return a block of a subclass that shares these arrays and has the additional `arrays`."""
        shared = {x.name: getattr(self, x.name) for x in fields(self) if x.init}
        return block_type(**shared, **arrays)

    def _append_auxiliary(self, utilities: Array, theta: Array) -> Array:
        if not len(auxiliary := theta[self.coefficient_count :, None]):
            return utilities
        return np.vstack([utilities, np.broadcast_to(auxiliary, (len(auxiliary), self.case_count))])


@dataclass(frozen=True, eq=False, kw_only=True)
class SimulationBlock(ChoiceBlock):
    """Each case belongs to a unit, a respondent or the case itself, that has its own draws."""

    unit_indices: Integers

    case_fields = (*ChoiceBlock.case_fields, "unit_indices")


def find_unchosen_indices(chosen_indices: Integers, alternative_count: int) -> Integers:
    """Return (alternatives - 1, cases): each case's other alternatives, in increasing order."""
    indices = np.arange(alternative_count - 1)[:, None]
    return indices + (indices >= chosen_indices)
