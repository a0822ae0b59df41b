"""Slopes by the chain rule: the derivative of the inverse link along that of the design.

The two stages have separate steps, so the units of a variable never reach the inverse link.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array
from catreg.core.predictor import ONE_SIDED_STEP, Predictor
from catreg.prediction.engine.estimands import IDENTITY, MIN_ONE_SIDED_CASES, CaseEstimand

# On the scale of the linear predictors. A second difference needs the larger step.
FIRST_DIFFERENCE_STEP = 2.0**-14
SECOND_DIFFERENCE_STEP = 2.0**-12
CANCELLATION_THRESHOLD = 0.999


@dataclass(frozen=True, eq=False)
class DerivativeEstimand(CaseEstimand):
    """`multiplier` times the derivative of `link(mean)`, from a predictor and its tangent."""

    @np.errstate(all="ignore")
    def evaluate_draws(self, draws: Array) -> Array:
        predictor = self.predictors[0]
        eta, direction = (
            x.compute_draw_predictors(draws).reshape(len(x.offset), -1) for x in self.predictors
        )
        shift, step = _scale_direction(predictor, eta, direction, FIRST_DIFFERENCE_STEP)
        low, high = predictor.inverse_link(eta - shift), predictor.inverse_link(eta + shift)
        values: Array = _correct_cancellation(predictor, high - low, high) / (2 * step)
        if self.link is not IDENTITY:
            values *= self.link.derivative((low + high) / 2)
        values = values.reshape(len(values), len(draws), len(self))
        return values if self.multiplier is None else values * self.multiplier[:, None]

    def _compute_slopes(
        self, coefficients: Array, is_summed: bool
    ) -> Iterator[tuple[Predictor, Array]]:
        predictor, tangent = self.predictors
        eta, direction = (x.compute_linear_predictors(coefficients) for x in self.predictors)
        shift, step = _scale_direction(predictor, eta, direction, SECOND_DIFFERENCE_STEP)
        one_sided = is_summed and len(self) >= MIN_ONE_SIDED_CASES and self.link is IDENTITY
        inner_step = ONE_SIDED_STEP if one_sided else SECOND_DIFFERENCE_STEP / 2

        def differentiate_at(point: Array) -> Array:
            slopes = predictor.differentiate_at_predictors(point, inner_step, one_sided)
            if one_sided:
                return slopes
            means = predictor.inverse_link(point)
            slopes = _correct_cancellation(predictor, slopes, means)
            return np.asarray(slopes * self.link.derivative(means))

        low, high = differentiate_at(eta - shift), differentiate_at(eta + shift)
        multiplier = 0.5 if self.multiplier is None else self.multiplier / 2
        yield predictor, (high - low) * (multiplier / step)
        yield tangent, (high + low) * multiplier


def _scale_direction(
    predictor: Predictor, eta: Array, direction: Array, max_shift: float
) -> tuple[Array, Array]:
    """Return a shift along `direction` whose largest element is `max_shift`, and its step."""
    norms = np.abs(direction / predictor.compute_step_scales(eta)).max(axis=0)
    norms[norms == 0] = 1
    return direction / norms * max_shift, max_shift / norms


def _correct_cancellation(predictor: Predictor, changes: Array, means: Array) -> Array:
    """Replace the change in a probability near one by minus the sum of the other changes."""
    if not predictor.mean_sums_to_one or not (is_large := means > CANCELLATION_THRESHOLD).any():
        return changes
    return np.where(is_large, -(changes * ~is_large).sum(axis=-2, keepdims=True), changes)
