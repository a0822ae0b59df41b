"""An equivalent model with centred scale columns, for predictors far from zero, such as a year."""

from dataclasses import dataclass, replace

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.dataset import Dataset
from catreg.data.numeric.scaled_block import ScaledBlock
from catreg.objectives.base import Objective
from catreg.objectives.block_sum import DatasetObjective


def collect_scaled_cases(objective: Objective) -> ScaledBlock | None:
    """Return all the cases of `objective` as one block, or None if it has no scale columns."""
    if not isinstance(objective, DatasetObjective):
        return None
    partition = objective.dataset.partitions[0]
    if not isinstance(partition, ScaledBlock) or not len(partition.scale):
        return None
    cases: ScaledBlock = objective.dataset.collect_cases()
    return cases


def shift_scale(objective: Objective, column_origins: Array, offset_change: float) -> Objective:
    """Subtract `column_origins` from the scale columns, and add `offset_change` to their offset."""
    assert isinstance(objective, DatasetObjective)
    partitions = [
        x.shift_scale(column_origins, offset_change) for x in objective.dataset.partitions
    ]
    return replace(objective, dataset=Dataset(tuple(partitions)))


@dataclass(frozen=True, eq=False)
class CentredScale:
    """Its thresholds and slopes are the original ones divided by the mean case's scale."""

    objective: Objective
    means: Array
    mean_offset: float

    def compute_log_factor(self, theta: Array) -> float:
        return float(self.means @ theta[-len(self.means) :]) + self.mean_offset

    @np.errstate(all="ignore")
    def convert_theta(self, theta: Array, to_centred: bool) -> Array:
        factor = np.exp(self.compute_log_factor(theta) * (-1 if to_centred else 1))
        return np.append(theta[: -len(self.means)] * factor, theta[-len(self.means) :])


def centre_scale(objective: Objective) -> CentredScale | None:
    """Return None if the scale columns are near zero, or a location offset prevents centring."""
    if (cases := collect_scaled_cases(objective)) is None or cases.offset is not None:
        return None
    means = cases.scale.mean(axis=1)
    if np.all(np.abs(means) <= np.ptp(cases.scale, axis=1)):
        return None
    mean_offset = 0.0 if cases.scale_offset is None else float(cases.scale_offset.mean())
    return CentredScale(shift_scale(objective, means, -mean_offset), means, mean_offset)
