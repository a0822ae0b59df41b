"""A block with scale effects, which the optimizer centres and checks for divergence."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import Block


@dataclass(frozen=True, eq=False, kw_only=True)
class ScaledBlock(Block):
    """The last parameters give a log scale; the scale divides the other linear predictors.

    `response.values` is each case's category code.
    """

    scale: Array
    """(columns, cases), without an intercept."""
    scale_offset: Array | None = None
    offset: Array | None = None
    """The location offset, which has no coefficient that could absorb a change of scale."""

    def shift_scale(self, column_origins: Array, offset_change: float) -> Self:
        """Subtract `column_origins` from the scale columns, and add to the scale offset."""
        offset = self.scale_offset
        if offset_change:
            offset = offset_change + (np.zeros(self.case_count) if offset is None else offset)
        return replace(self, scale=self.scale - column_origins[:, None], scale_offset=offset)
