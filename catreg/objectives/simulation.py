"""What the simulated log-likelihoods of choice models share."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.choice_block import SimulationBlock
from catreg.families.conditional_logit import compute_utility_margins
from catreg.objectives.block_sum import DatasetObjective
from catreg.objectives.draws import Draws


@dataclass(frozen=True, eq=False)
class SimulationObjective[B: SimulationBlock](DatasetObjective[B]):
    """Probabilities averaged over fixed `draws`. Separation is that of the linear utilities."""

    draws: Draws

    @property
    def is_concave(self) -> bool:
        return False

    @property
    def coefficient_count(self) -> int:
        """The number of parameters in the utilities, which come first in `theta`."""
        return self.dataset.partitions[0].coefficient_count

    def compute_margins(self, direction: Array) -> Array:
        margins = [
            compute_utility_margins(block.multiply_design(direction), block.response)
            for block in self.dataset.partitions
        ]
        return np.concatenate(margins, axis=-1)

    def __getstate__(self) -> dict[str, Any]:
        # Cached batches repeat the data, and are rebuilt on demand.
        return {field.name: getattr(self, field.name) for field in fields(self)}
