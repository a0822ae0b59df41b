"""Additional nominal, location or scale columns in the conditioned design of a cumulative model."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from catreg.arrays import Array, Mask
from catreg.core.capabilities import ColumnRole, Extension
from catreg.data.numeric.blocks import Response
from catreg.data.numeric.dataset import Dataset
from catreg.estimation.extension import find_new_columns
from catreg.families.cumulative import Cumulative, CumulativeBlock
from catreg.families.interval import compute_category_probabilities
from catreg.families.links import Link
from catreg.objectives.base import Objective
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.conditioning import precondition_design


def extend_cumulative(
    objective: Objective, theta: Array, role: ColumnRole, columns: Array
) -> Extension:
    assert isinstance(objective, BlockSum)
    block, family = objective.dataset.collect_cases(), objective.family
    assert isinstance(family, Cumulative)
    can_shift = family.thresholds.find_common_shift() is not None
    # Centring leaves the model unchanged only if other parameters can absorb the means.
    can_centre = {"nominal": True, "location": can_shift, "scale": block.offset is None}[role]
    block, start = _append_columns(block, theta, role, columns, can_centre)
    family = replace(family, has_scale_effects=len(block.scale) > 0)
    return Extension(
        BlockSum(Dataset((block,)), family),
        start,
        _find_free_parameters(block, can_shift),
        partial(_compute_min_probability, block, family.link),
    )


def _append_columns(
    block: CumulativeBlock, theta: Array, role: ColumnRole, columns: Array, can_centre: bool
) -> tuple[CumulativeBlock, Array]:
    """Return the block with the linearly independent `columns`, and `theta` with their zeros."""
    existing = getattr(block, role)
    intercept = np.ones((int(can_centre), block.case_count))
    design = np.vstack([intercept, columns[find_new_columns(existing, columns)]])
    new_columns = precondition_design(design, can_centre).columns[len(intercept) :]
    index, parameters_per_column = {
        "nominal": (block.threshold_parameter_count, block.structure.shape[1]),
        "location": (len(theta) - len(block.scale), 1),
        "scale": (len(theta), 1),
    }[role]
    changes: dict[str, Any] = {role: np.vstack([existing, new_columns])}
    zeros = np.zeros(parameters_per_column * len(new_columns))
    return replace(block, **changes), np.insert(theta, index, zeros)


def _find_free_parameters(block: CumulativeBlock, can_shift: bool) -> Mask:
    """Mark all parameters but the slopes that nominal effects make redundant."""
    slopes = np.ones(len(block.location), bool)
    if len(block.nominal) and can_shift:
        slopes = find_new_columns(block.nominal, block.location)
    return np.pad(slopes, (block.threshold_parameter_count, len(block.scale)), constant_values=True)


def _compute_min_probability(block: CumulativeBlock, link: Link, theta: Array) -> float:
    if not len(block.nominal):
        return 0.0
    limits = []
    for code in range(len(block.structure)):
        response = Response(np.full(block.case_count, code), block.response.weights)
        upper, _, *log_scale = replace(block, response=response).compute_linear_predictors(theta)
        limits.append(upper * np.exp(-log_scale[0]) if log_scale else upper)
    return float(compute_category_probabilities(link, np.array(limits)).min())
