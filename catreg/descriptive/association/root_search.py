"""Root search at the default tolerance of R's `uniroot`.

The method is that of Brent (1973), Algorithms for Minimization without Derivatives, chapter 4.
scipy's variant takes other steps, which shows in the printed digits at this tolerance.
"""

import math
import sys
from collections.abc import Callable

EPSILON = sys.float_info.epsilon
R_TOLERANCE = EPSILON**0.25


def find_coarse_root(function: Callable[[float], float], lower: float, upper: float) -> float:
    """Return a root of `function`, which has opposite signs at `lower` and `upper`."""
    # b is the best point, a is the previous one, and the root is between b and c.
    a, b, fa, fb = lower, upper, function(lower), function(upper)
    c, fc = a, fa
    while True:
        previous_step = b - a
        if abs(fc) < abs(fb):
            a, b, c, fa, fb, fc = b, c, b, fb, fc, fb
        tolerance = 2 * EPSILON * abs(b) + R_TOLERANCE / 2
        step = (c - b) / 2
        if abs(step) <= tolerance or fb == 0:
            return b
        if abs(previous_step) >= tolerance and abs(fa) > abs(fb):
            candidate = -fb * (b - a) / (fb - fa)
            if fa != fc:
                # The second-order term of inverse quadratic interpolation.
                curvature = ((c - a) / (fc - fa) - (b - a) / (fb - fa)) / (fc - fb)
                candidate += curvature * fa * fb
            max_step = min(1.5 * abs(step) - tolerance / 2, abs(previous_step) / 2)
            if candidate * step >= 0 and abs(candidate) < max_step:
                step = candidate
        a, fa = b, fb
        b += math.copysign(max(abs(step), tolerance), step)
        fb = function(b)
        if fb * fc > 0:
            c, fc = a, fa
