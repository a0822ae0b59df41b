"""R's optimizers, which reproduce R's digits and therefore stop before the exact maximum."""

from catreg.optimize.r_compat.control import SQRT_EPSILON, ROptimizerControl
from catreg.optimize.r_compat.glm import run_glm_optimizer
from catreg.optimize.r_compat.mlogit import run_mlogit_optimizer
from catreg.optimize.r_compat.multinom import run_multinom_optimizer
from catreg.optimize.r_compat.polr import run_polr_optimizer

__all__ = [
    "SQRT_EPSILON",
    "ROptimizerControl",
    "run_glm_optimizer",
    "run_mlogit_optimizer",
    "run_multinom_optimizer",
    "run_polr_optimizer",
]
