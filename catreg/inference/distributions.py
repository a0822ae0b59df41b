"""Tail probabilities and quantiles. They use scipy.special, which imports faster than stats."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from catreg.arrays import Array
from catreg.core.estimate import Estimate
from catreg.errors import CatregError


def compute_chi_squared_p(statistic: ArrayLike, df: ArrayLike) -> Array:
    """Return the upper tail probability; NaN where `df` is not positive."""
    return np.asarray(scipy.special.chdtrc(_mask_nonpositive(df), np.maximum(statistic, 0)))


def compute_f_p(statistic: ArrayLike, df: ArrayLike, residual_df: ArrayLike) -> Array:
    """Return the upper tail probability; NaN where `df` is not positive."""
    ratio: Array = np.maximum(statistic, 0)
    return np.asarray(scipy.special.fdtrc(_mask_nonpositive(df), residual_df, ratio))


def compute_two_sided_p(statistic: ArrayLike, df: float = np.inf) -> Array:
    """Return the p-value of a t test, or of a z test if `df` is infinite."""
    quantile: Array = -np.abs(np.asarray(statistic))
    tail = scipy.special.ndtr(quantile) if np.isinf(df) else scipy.special.stdtr(df, quantile)
    return np.asarray(2 * tail)


def compute_critical_value(level: float, df: float = np.inf) -> float:
    """Return the half-width of a two-sided interval, in standard errors."""
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise CatregError(f"level={level!r} must be between 0 and 1, such as 0.95.")
    tail = (1 + level) / 2
    return float(scipy.special.ndtri(tail) if np.isinf(df) else scipy.special.stdtrit(df, tail))


def resolve_denominator_df(estimate: Estimate) -> float:
    """Return `test_df` for a t or F test. Where it is infinite, R uses the residual df."""
    return estimate.statistics.df_residual if np.isinf(estimate.test_df) else estimate.test_df


def _mask_nonpositive(df: ArrayLike) -> Array:
    values: Array = np.asarray(df, float)
    return np.where(values > 0, values, np.nan)
