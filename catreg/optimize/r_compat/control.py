"""The settings of R's optimizers."""

from dataclasses import dataclass

import numpy as np

SQRT_EPSILON = float(np.sqrt(np.finfo(float).eps))


@dataclass(frozen=True)
class ROptimizerControl:
    """The fields have the names and defaults of the `control` argument of R's `optim`."""

    maxit: int = 100
    """The iteration limit."""
    reltol: float = SQRT_EPSILON
    """The tolerance for the change in the objective; each optimizer scales it as R does."""
    abstol: float = -np.inf
    """The tolerance for the negative log-likelihood or, in `mlogit`, for the Newton decrement."""
    trace: bool = False
    """Whether to print the progress."""
