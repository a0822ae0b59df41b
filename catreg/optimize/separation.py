"""Exact detection of separation: directions that make some margins positive and none negative."""

from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array, Mask
from catreg.objectives.base import Objective
from catreg.optimize.linear_program import FEASIBILITY_TOLERANCE, MarginProgram
from catreg.optimize.problem import Subspace

MIN_INFORMATION_EIGENVALUE = 1e-2
"""Per unit of the smallest weight. A direction with more information cannot diverge."""
MIN_POSITIVE_MARGIN = 10 * FEASIBILITY_TOLERANCE


@dataclass(frozen=True, eq=False)
class Separation:
    infinite: Mask
    """The coefficients that have no finite estimate."""
    causes: Mask
    """A small subset of `infinite` that is sufficient for the separation."""
    cases: Mask
    """The cases in which the probability of some outcome tends to zero."""
    is_complete: bool


def find_separation(
    objective: Objective, space: Subspace, point: Array, information: Array | None
) -> Separation | None:
    """Pass `information` only if the gradient vanishes at `point`; it restricts the search."""
    full_program = MarginProgram(objective, _get_axes(space))
    if information is None:
        candidates = np.eye(full_program.dimension)
    else:
        candidates = _find_candidate_directions(full_program, information)
    if not candidates.size:
        return None
    program = MarginProgram(objective, full_program.axes @ candidates)
    if not (separated := _find_separable_margins(program, point @ candidates)).any():
        return None
    # The margins that cannot be separated determine the finite part of the estimate.
    divergent = candidates @ _compute_null_space(program, ~separated)
    is_complete = divergent.shape[1] == full_program.dimension
    if not is_complete:
        # Scale effects change no margin but are finite, so their directions are removed.
        program = MarginProgram(objective, full_program.axes @ divergent)
        eigenvalues, eigenvectors = program.decompose_margin_gram(separated)
        divergent = divergent @ eigenvectors[:, eigenvalues > 1e-10 * eigenvalues.max()]
    infinite, causes = np.zeros((2, len(space.free)), bool)
    norms: Array = np.linalg.norm(_build_normalized_transform(space) @ divergent, axis=1)
    infinite[space.free] = norms > 1e-6 * norms.max()
    program = _build_coefficient_program(objective, space, infinite)
    if (direction := program.find_sparse_direction(separated)) is None:
        causes[infinite] = True
    else:
        causes[infinite] = np.abs(direction) > 1e-6 * np.abs(direction).max()
    return Separation(infinite, causes, separated.max(axis=0), is_complete)


def is_unbounded(
    objective: Objective, space: Subspace, infinite: Mask, index: int, sign: int
) -> bool:
    """Return whether coefficient `index` can tend to `sign` * infinity at no loss of likelihood."""
    coefficients = sign * (np.flatnonzero(infinite) == index)
    direction = _build_coefficient_program(objective, space, infinite).maximize_linear(coefficients)
    return bool(coefficients @ direction > 1e-5)


def _find_candidate_directions(program: MarginProgram, information: Array) -> Array:
    """Return a basis of the directions that leave all constrained margins at zero.

    A margin is constrained if no direction of negligible information changes it.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(information)
    threshold = MIN_INFORMATION_EIGENVALUE * program.objective.weights.min()
    weak_directions: Array = eigenvectors[:, eigenvalues < threshold]
    if not weak_directions.size:
        return weak_directions
    probes = np.random.default_rng(0).normal(size=(3, weak_directions.shape[1])) @ weak_directions.T
    is_zero = [np.abs(program.compute_margins(probe)) < MIN_POSITIVE_MARGIN for probe in probes]
    return _compute_null_space(program, np.all(is_zero, axis=0))


def _find_separable_margins(program: MarginProgram, initial_direction: Array) -> Mask:
    """Mark each margin that a feasible direction makes positive.

    The optimizer's last iterate, passed as `initial_direction`, often separates all of them.
    """
    margins = program.compute_margins(initial_direction / (np.abs(initial_direction).max() or 1))
    separated: Mask = (margins > MIN_POSITIVE_MARGIN) & (margins.min() > -FEASIBILITY_TOLERANCE)
    while (
        np.abs(gradient := program.sum_margin_gradients(~separated)).max() > FEASIBILITY_TOLERANCE
    ):
        margins = program.compute_margins(program.maximize_linear(gradient))
        if not (newly_separated := (margins > MIN_POSITIVE_MARGIN) & ~separated).any():
            break
        separated |= newly_separated
    return separated


def _compute_null_space(program: MarginProgram, mask: Mask) -> Array:
    """Return a basis of the directions that change none of the margins in `mask`."""
    eigenvalues, eigenvectors = program.decompose_margin_gram(mask)
    return eigenvectors[:, eigenvalues <= 1e-10 * max(eigenvalues.max(), 1e-3)]


def _build_coefficient_program(objective: Objective, space: Subspace, mask: Mask) -> MarginProgram:
    """Return the program whose variables are the coefficients in `mask`."""
    to_point = np.linalg.pinv(_build_normalized_transform(space))
    return MarginProgram(objective, _get_axes(space) @ to_point[:, mask[space.free]])


def _get_axes(space: Subspace) -> Array:
    return np.eye(len(space.to_free)) if space.axes is None else space.axes


def _build_normalized_transform(space: Subspace) -> Array:
    """Map a point to the free coefficients, each on the scale of the conditioned design."""
    return np.asarray(space.to_free / np.linalg.norm(space.to_free, axis=1, keepdims=True))
