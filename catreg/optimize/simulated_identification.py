"""Parameters of a simulated likelihood that only differences between draws would identify."""

from dataclasses import replace

import numpy as np

from catreg.arrays import Array
from catreg.objectives.base import Objective
from catreg.objectives.draws import Draws
from catreg.objectives.mixed_logit import MixedLogitObjective
from catreg.objectives.probit import ProbitObjective
from catreg.optimize.identification import find_score_null_space
from catreg.optimize.problem import Subspace

MIN_DRAW_COUNT = 8
"""With fewer, common draws would confound a standard deviation with its mean."""
SAMPLE_UNIT_COUNT = 100


def find_unidentified_variances(objective: Objective, space: Subspace, point: Array) -> Array:
    """Return (free parameters, nullity); with common draws, scores have the exact model's rank."""
    if not isinstance(objective, MixedLogitObjective):
        return np.empty((len(point), 0))
    if objective.draws.draw_count < MIN_DRAW_COUNT:
        return np.empty((len(point), 0))
    common = replace(objective, draws=_repeat_first_unit(objective.draws))
    # The rank is lower at special values, such as a zero variance, so a generic point is used.
    theta, start = space.to_theta(point).copy(), objective.coefficient_count
    theta[start:] = np.linspace(0.3, 0.7, len(theta) - start)
    point = space.to_point(theta)
    units = np.concatenate([block.unit_indices for block in objective.dataset.partitions])
    sample = common.select_cases(np.flatnonzero(units < units.min() + SAMPLE_UNIT_COUNT))
    null_space = find_score_null_space(sample, space, point)
    return find_score_null_space(common, space, point) if null_space.size else null_space


def is_probit_overparameterized(objective: Objective, parameter_count: int) -> bool:
    """Whether there are more parameters than free probabilities in the distinct choice sets."""
    if not isinstance(objective, ProbitObjective):
        return False
    cases = objective.dataset.collect_cases()
    arrays = [cases.generic, cases.individual, cases.specific, cases.offset]
    rows = np.vstack([x.reshape(-1, cases.case_count) for x in arrays if x is not None])
    return all(
        np.unique(subset, axis=1).shape[1] * (cases.alternative_count - 1) < parameter_count
        for subset in (rows[:, :SAMPLE_UNIT_COUNT], rows)
    )


def _repeat_first_unit(draws: Draws) -> Draws:
    variates = draws.select_units(np.zeros(1, np.intp))
    return Draws(lambda units: np.repeat(variates, len(units), axis=0), draws.shape)
