"""Scale effects whose profile likelihood has no maximum. They change no separation margin."""

from dataclasses import replace

import numpy as np
import scipy

from catreg.arrays import Array, Integers, Mask
from catreg.families.base import Derivatives
from catreg.optimize.centred_scale import collect_scaled_cases
from catreg.optimize.identification import (
    Singularity,
    compute_information_scales,
    describe_singularity,
    find_null_directions,
)
from catreg.optimize.newton import (
    ConvergenceCriteria,
    OptimizeResult,
    has_finite_derivatives,
    maximize_newton,
)
from catreg.optimize.problem import Problem, Subspace

MAX_WEAK_INFORMATION = 3e-3
"""Per case, about its log scale. A typical case has about 1."""
MAX_LOG_SCALE_ERROR = 100
PROBE_DISTANCES = (1.0, 3.0, 6.0)
"""Increases in the range of the log scale, over which the profile must not decrease."""


@np.errstate(all="ignore")
def find_unbounded_scale(problem: Problem, space: Subspace, point: Array) -> Singularity | None:
    """The scale parameters are the last of theta, and depend on no other coefficient."""
    objective = problem.objective
    if (cases := collect_scaled_cases(objective)) is None:
        return None
    design, weights = cases.scale, objective.weights
    to_scale = (np.eye(len(point)) if space.axes is None else space.axes)[-len(design) :]
    linear_axes = scipy.linalg.null_space(to_scale)
    evaluate = space.restrict_function(objective.evaluate)
    criteria = ConvergenceCriteria(
        max_newton_decrement=1e-14 * weights.sum(), max_step=np.inf, max_iterations=60
    )

    def maximize_at_fixed_scale(start: Array) -> OptimizeResult:
        linear_space = replace(space, origin=start, axes=linear_axes)
        origin = np.zeros(linear_axes.shape[1])
        result = maximize_newton(linear_space.restrict_function(evaluate), origin, criteria)
        return replace(result, theta=linear_space.to_theta(result.theta))

    point = maximize_at_fixed_scale(point).theta
    if not has_finite_derivatives(optimum := evaluate(point, 2)):
        return None
    units = compute_information_scales(objective, optimum.information)
    profile = _compute_profile_information(optimum.information, units, linear_axes, to_scale)
    centred: Array = design - (design @ weights / weights.sum())[:, None]
    metric = (centred * weights) @ centred.T
    eigenvalues, eigenvectors = scipy.linalg.eigh(profile, metric)
    order = np.argsort(np.abs(eigenvalues))
    tolerance = 1e-10 * weights.sum()

    def is_divergent(direction: Array) -> bool:
        step, previous, previous_distance = direction / np.ptp(direction @ design), point, 0.0
        for distance in PROBE_DISTANCES:
            start = previous + (distance - previous_distance) * step @ to_scale
            probe = maximize_at_fixed_scale(start)
            if not probe.derivatives.value > optimum.value - tolerance:
                return False
            previous, previous_distance = probe.theta, distance
        # On a ridge, the profile is also constant in the opposite direction.
        opposite = maximize_at_fixed_scale(point - direction @ to_scale)
        return bool(opposite.derivatives.value < optimum.value - 100 * tolerance)

    for weak_count in range(int((np.abs(eigenvalues) < MAX_WEAK_INFORMATION).sum()), 0, -1):
        weak_axes = eigenvectors[:, order[:weak_count]]
        direction = weak_axes @ (weak_axes.T @ metric @ to_scale @ point)
        if is_divergent(direction):
            coefficients = np.zeros(len(space.free))
            coefficients[space.free] = space.to_free @ (direction @ to_scale)
            changes = _centre_on_regular_cases(direction @ design, cases.response.values)
            return _describe_divergence(problem, space, coefficients, changes)
    return None


def find_undetermined_scales(problem: Problem, covariance_factor: Array) -> Mask:
    """Under separation, mark the scale coefficients whose cases are all predicted perfectly."""
    if (cases := collect_scaled_cases(problem.objective)) is None:
        return np.zeros(len(covariance_factor), bool)
    transform = problem.coefficient_transform[-len(cases.scale) :]
    is_scale, ranges = transform.any(axis=0), np.zeros(len(covariance_factor))
    ranges[is_scale] = np.ptp(transform[:, is_scale].T @ cases.scale, axis=1)
    errors = np.hypot.reduce(covariance_factor, axis=1) * np.sqrt(problem.objective.weights.min())
    return np.asarray(errors * ranges > MAX_LOG_SCALE_ERROR)


def _compute_profile_information(
    information: Array, units: Array, linear_axes: Array, to_scale: Array
) -> Array:
    """Return the information about the scale parameters when the others are profiled out."""
    axes: Array = np.linalg.qr(linear_axes / units[:, None])[0] * units[:, None]
    inverse: Array = np.linalg.pinv(axes.T @ information @ axes, 1e-12, hermitian=True)
    tangents: Array = to_scale.T - axes @ inverse @ axes.T @ information @ to_scale.T
    return np.asarray(tangents.T @ information @ tangents)


def _centre_on_regular_cases(changes: Array, codes: Integers) -> Array:
    """Only relative scales matter. The reference group has the most outcomes, then most cases."""
    changes = changes / np.ptp(changes)
    groups = np.unique(np.round(changes * 20), return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, codes.max() + 1))
    np.add.at(counts, (groups, codes), 1)
    reference = np.lexsort([counts.sum(axis=1), (counts > 0).sum(axis=1)])[-1]
    changes -= np.median(changes[groups == reference])
    return np.asarray(np.where(np.abs(changes) > 0.03, changes, 0))


def _describe_divergence(
    problem: Problem, space: Subspace, direction: Array, changes: Array
) -> Singularity:
    """A case whose scale is zero or infinite has no regular information, so it is omitted."""
    regular = problem.objective.select_cases(np.flatnonzero(changes == 0))
    criteria = ConvergenceCriteria(
        max_newton_decrement=1e-14 * regular.weights.sum(), max_step=np.inf, max_iterations=50
    )
    evaluate = space.restrict_function(regular.evaluate)
    damping = 1e-5 * regular.weights.sum() * np.eye(len(space.to_free))

    def evaluate_damped(point: Array, order: int) -> Derivatives:
        """Levenberg's damping keeps the steps from drifting along a ridge."""
        derivatives = evaluate(point, order)
        if order < 2:
            return derivatives
        return replace(derivatives, information=derivatives.information + damping)

    point = maximize_newton(evaluate_damped, space.to_point(problem.start), criteria).theta
    information = evaluate(point, 2).information
    null_space = find_null_directions(regular, space, point, information)
    singularity = describe_singularity(
        space, null_space, compute_information_scales(regular, information)
    )
    magnitudes = np.abs(direction) * np.linalg.norm(problem.coefficient_transform, axis=0)
    is_diverging = magnitudes > 0.03 * magnitudes.max()
    return Singularity(
        singularity.unidentified | is_diverging,
        singularity.complement,
        direction * is_diverging,
        changes,
        information,
    )
