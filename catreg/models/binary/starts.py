"""The start point and the units of a `glm` in the exponential dispersion family."""

import numpy as np

from catreg.arrays import Array
from catreg.data.numeric.blocks import CaseInformation, EquationBlock
from catreg.families.binomial import FIRST_PREDICTOR
from catreg.families.exponential import ExponentialDispersion
from catreg.families.mean_links import PowerLink

MIN_RELATIVE_DISPERSION = 1e-10
"""Relative to the squared mean. Below it, rounding error dominates the convergence tolerance."""


@np.errstate(all="ignore")
def compute_start(
    family: ExponentialDispersion, block: EquationBlock, mean: float, has_intercept: bool
) -> Array:
    """Return a theta whose fitted values are near the mean response, `mean`."""
    link, weights, start = family.mean_link, block.response.weights, np.zeros(len(block.X))
    eta = float(link.compute_predictor(np.array(mean)))
    if not np.isfinite(eta):
        eta = 1.0
    if block.offset is not None:
        offset = block.offset[0]
        if link.name == "log":
            eta -= offset.max() + np.log(weights @ np.exp(offset - offset.max()) / weights.sum())
        else:
            is_bounded = isinstance(link, PowerLink) or family.variance.mean_range[0] == 0
            eta -= offset.min() if is_bounded else offset.mean()
    if has_intercept:
        start[0] = eta
    elif len(start):
        # The least-squares approximation of a constant linear predictor.
        information = CaseInformation(FIRST_PREDICTOR, FIRST_PREDICTOR, weights[None])
        gram, totals = (
            block.compute_information(information, 1),
            block.compute_gradient(weights[None]),
        )
        start = eta * np.linalg.lstsq(gram, totals)[0]
    return start


@np.errstate(all="ignore")
def compute_scales(
    family: ExponentialDispersion, y: Array, weights: Array, has_dispersion: bool
) -> tuple[float, float]:
    """Return the magnitudes of one case's objective and of the linear predictor."""
    if not has_dispersion and family.mean_link.name == "log":
        return 1.0, 1.0
    link, mean = family.mean_link, np.average(y, weights=weights)
    magnitude = np.array(np.average(np.abs(y), weights=weights))
    value_scale = 1.0
    if has_dispersion:
        spread = max(
            np.average((y - mean) ** 2, weights=weights), MIN_RELATIVE_DISPERSION * mean**2
        )
        value_scale = float(spread / family.variance.compute_variance(magnitude))
    has_units = isinstance(link, PowerLink) or link.name == "identity"
    parameter_scale = float(link.compute_predictor(magnitude)) if has_units else 1.0
    value_scale, parameter_scale = (
        x if 0 < x < np.inf else 1.0 for x in (value_scale, parameter_scale)
    )
    return value_scale, parameter_scale
