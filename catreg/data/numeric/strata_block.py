"""The design arrays of matched data, in which a case is a stratum of several rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import Block, Response


@dataclass(frozen=True, eq=False, kw_only=True)
class StrataBlock(Block):
    """Strata padded to a common size. `response.values` is a (rows, strata) mask of the events."""

    X: Array
    """(columns, rows, strata); zero in the padding."""
    offset: Array
    """(rows, strata); minus infinity in the padding."""

    case_fields = ("X", "offset")
    design_fields = ("X",)

    def multiply_design(self, theta: Array) -> Array:
        """The padding has minus infinity here too."""
        return np.where(np.isneginf(self.offset), -np.inf, np.tensordot(theta, self.X, 1))

    def compute_linear_predictors(self, theta: Array) -> Array:
        return np.asarray(np.tensordot(theta, self.X, 1) + self.offset)

    def compute_case_gradients(self, score: Array) -> Array:
        return np.asarray(np.einsum("kjn,jn->kn", self.X, score))

    def compute_gradient(self, score: Array) -> Array:
        return np.tensordot(self.X, score, 2)

    @property
    def cells_per_case(self) -> int:
        """This includes the table of the recursion, which has rows times events cells."""
        max_event_count = int(self.response.values.sum(axis=0).max(initial=0))
        return super().cells_per_case + len(self.offset) * max_event_count

    def concatenate_with(self, others: Sequence[Self]) -> Self:
        row_count = max(len(block.offset) for block in (self, *others))
        first, *rest = (block._pad_rows(row_count) for block in (self, *others))
        return Block.concatenate_with(first, rest)

    def _pad_rows(self, row_count: int) -> Self:
        widths = (0, row_count - len(self.offset)), (0, 0)
        return replace(
            self,
            response=Response(np.pad(self.response.values, widths), self.response.weights),
            X=np.pad(self.X, ((0, 0), *widths)),
            offset=np.pad(self.offset, widths, constant_values=-np.inf),
        )
