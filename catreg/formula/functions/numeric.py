"""Functions of numbers: elementwise functions, and the statistics that summarize a column."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import scipy

from catreg.arrays import Array
from catreg.errors import CatregError, match_argument
from catreg.formula.functions.operators import apply_elementwise
from catreg.formula.functions.registry import read_flag, read_number, register_function
from catreg.formula.values import Matrix, Value, as_numbers

EPSILON = np.finfo(float).eps
ZERO, ONE = np.zeros(1), np.ones(1)
NUMPY_FUNCTION_NAMES = (
    *("abs", "sign", "sqrt", "exp", "expm1", "log10", "log2", "log1p", "floor", "trunc"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    *("asinh", "acosh", "atanh"),
)
ELEMENTWISE: dict[str, Callable[[Array], Any]] = {
    **{name: getattr(np, name) for name in NUMPY_FUNCTION_NAMES},
    "ceiling": np.ceil,
    "gamma": lambda x: scipy.special.gamma(x),
    "lgamma": lambda x: scipy.special.gammaln(x),
    "digamma": lambda x: scipy.special.digamma(x),
    "factorial": lambda x: scipy.special.gamma(x + 1),
    "lfactorial": lambda x: scipy.special.gammaln(x + 1),
    "sinpi": lambda x: np.sin(np.pi * x),
    "cospi": lambda x: np.cos(np.pi * x),
    "logit": lambda x: scipy.special.logit(x),
}
STATISTICS: dict[str, Callable[[Array], Any]] = {
    "median": np.median,
    "var": lambda x: np.var(x, ddof=1) if len(x) > 1 else np.nan,
    "sd": lambda x: np.std(x, ddof=1) if len(x) > 1 else np.nan,
    "IQR": lambda x: np.ptp(np.quantile(x, [0.25, 0.75])),
    "mad": lambda x: 1.4826 * np.median(np.abs(x - np.median(x))),
}
VARIADIC_STATISTICS: dict[str, Callable[[Array], Any]] = {
    "min": np.min,
    "max": np.max,
    "sum": np.sum,
    "prod": np.prod,
    "range": lambda x: [x.min(), x.max()],
}
# Hyndman and Fan's (1996) plotting positions (k - a) / (n + 1 - a - b), by R's type.
PLOTTING_POSITIONS = {
    4: (0, 1),
    5: (0.5, 0.5),
    6: (0, 0),
    7: (1, 1),
    8: (1 / 3, 1 / 3),
    9: (3 / 8, 3 / 8),
}


def _register_elementwise(name: str, operation: Callable[..., Array]) -> None:
    register_function(name)(lambda x: apply_elementwise(operation, x))


def _register_statistic(name: str, statistic: Callable[[Array], Any], is_variadic: bool) -> None:
    def summarize_vector(x: Value, *, na_rm: Value | None = None) -> Array:
        result: Array = np.atleast_1d(
            statistic(_select_non_missing(as_numbers(x), read_flag(na_rm)))
        )
        return result

    def summarize_vectors(*values: Value, na_rm: Value | None = None) -> Array:
        return summarize_vector(np.concatenate([as_numbers(x) for x in values]), na_rm=na_rm)

    register_function(name, is_statistic=True)(
        summarize_vectors if is_variadic else summarize_vector
    )


for _name, _operation in ELEMENTWISE.items():
    _register_elementwise(_name, _operation)
for _name, _statistic in (STATISTICS | VARIADIC_STATISTICS).items():
    _register_statistic(_name, _statistic, is_variadic=_name in VARIADIC_STATISTICS)


@register_function("cumsum", is_positional=True)
def accumulate_sum(x: Value) -> Value:
    return apply_elementwise(np.cumsum, x)


@register_function("diff", is_positional=True)
def compute_differences(x: Value) -> Value:
    return apply_elementwise(np.diff, x)


@register_function("log", "logb")
def compute_logarithm(x: Value, base: Value | None = None) -> Value:
    if base is None:
        return apply_elementwise(np.log, x)
    return apply_elementwise(lambda values, b: np.log(values) / np.log(b), x, base)


@register_function("atan2")
def compute_arctangent(y: Value, x: Value) -> Value:
    return apply_elementwise(np.arctan2, y, x)


@register_function("choose")
def compute_binomial_coefficient(n: Value, k: Value) -> Value:
    return apply_elementwise(scipy.special.binom, n, k)


@register_function("pnorm")
def compute_normal_cdf(q: Value, mean: Value = ZERO, sd: Value = ONE) -> Value:
    return apply_elementwise(lambda x, m, s: scipy.special.ndtr((x - m) / s), q, mean, sd)


@register_function("qnorm")
def compute_normal_quantile(p: Value, mean: Value = ZERO, sd: Value = ONE) -> Value:
    return apply_elementwise(lambda x, m, s: m + s * scipy.special.ndtri(x), p, mean, sd)


@register_function("plogis")
def compute_logistic_cdf(q: Value, location: Value = ZERO, scale: Value = ONE) -> Value:
    return apply_elementwise(lambda x, m, s: scipy.special.expit((x - m) / s), q, location, scale)


@register_function("qlogis")
def compute_logistic_quantile(p: Value, location: Value = ZERO, scale: Value = ONE) -> Value:
    return apply_elementwise(lambda x, m, s: m + s * scipy.special.logit(x), p, location, scale)


@register_function("rowSums")
def compute_row_sums(x: Value, na_rm: Value | None = None) -> Array:
    if not isinstance(x, Matrix):
        raise CatregError("it takes several columns, as in cbind(a, b).")
    return np.asarray((np.nansum if read_flag(na_rm) else np.sum)(x.columns, axis=0))


@register_function("rowMeans")
def compute_row_means(x: Matrix, na_rm: Value | None = None) -> Array:
    return np.asarray(compute_row_sums(x, na_rm) / np.sum(~np.isnan(x.columns), axis=0))


@register_function("round")
def round_decimals(x: Value, digits: Value | None = None) -> Value:
    decimals = int(read_number(digits, 0))

    def round_values(values: Array) -> Array:
        if decimals <= 0:
            return np.round(values, decimals)
        # Scaling can create a tie, as in 0.15 * 10; the unscaled distances break it.
        scaled = values * 10.0**decimals
        down, up = np.floor(scaled) / 10.0**decimals, np.ceil(scaled) / 10.0**decimals
        below, above = values - down, up - values
        return np.where(
            below < above, down, np.where(above < below, up, np.round(values, decimals))
        )

    return apply_elementwise(round_values, x)


@register_function("signif")
def round_significant_digits(x: Value, digits: Value | None = None) -> Value:
    def round_values(values: Array) -> Array:
        power = read_number(digits, 6) - 1 - np.floor(np.log10(np.abs(np.where(values, values, 1))))
        up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)
        return np.asarray(np.round(values * up / down) * down / up)

    return apply_elementwise(round_values, x)


@register_function("pmin")
def compute_parallel_minimum(*values: Value, na_rm: Value | None = None) -> Value:
    return apply_elementwise(
        lambda *xs: reduce(np.fmin if read_flag(na_rm) else np.minimum, xs), *values
    )


@register_function("pmax")
def compute_parallel_maximum(*values: Value, na_rm: Value | None = None) -> Value:
    return apply_elementwise(
        lambda *xs: reduce(np.fmax if read_flag(na_rm) else np.maximum, xs), *values
    )


@register_function("quantile", is_statistic=True)
def compute_quantiles(
    x: Value,
    probs: Value | None = None,
    na_rm: Value | None = None,
    names: Value | None = None,
    type: Value | None = None,
) -> Array:
    probabilities = np.linspace(0, 1, 5) if probs is None else as_numbers(probs)
    if not np.all((probabilities >= 0) & (probabilities <= 1)):
        raise CatregError("its probs must be from 0 to 1.")
    sorted_values = np.sort(_select_non_missing(as_numbers(x), read_flag(na_rm)))
    quantile_type = match_argument("type", int(read_number(type, 7)), PLOTTING_POSITIONS)
    a, b = PLOTTING_POSITIONS[quantile_type]
    # Not np.quantile: its last digit differs from R's, which moves rows across the breaks of cut().
    rank = np.clip(a + probabilities * (len(sorted_values) + 1 - a - b), 1, len(sorted_values))
    if quantile_type != 7:
        rank = np.maximum(rank, np.floor(rank * (1 + 4 * EPSILON)))  # 87.99999999999999 is 88
    low, high = (
        sorted_values[np.floor(rank).astype(int) - 1],
        sorted_values[np.ceil(rank).astype(int) - 1],
    )
    interpolated: Array = (1 - rank % 1) * low + rank % 1 * high
    return np.asarray(np.where(low == high, low, interpolated))


@register_function("mean", is_statistic=True)
def compute_mean(x: Value, trim: Value | None = None, na_rm: Value | None = None) -> Array:
    values = _select_non_missing(as_numbers(x), read_flag(na_rm))
    if trimmed_count := min(
        int(len(values) * max(read_number(trim, 0), 0)), (len(values) - 1) // 2
    ):
        values = np.sort(values)[trimmed_count:-trimmed_count]
    return np.array([values.mean()])


@register_function("weighted.mean", is_statistic=True)
def compute_weighted_mean(x: Value, w: Value, *, na_rm: Value | None = None) -> Array:
    values, weights = as_numbers(x), as_numbers(w)
    total = _select_non_missing(values * weights, read_flag(na_rm)).sum()
    return np.array([total / weights[~np.isnan(values)].sum()])


def _select_non_missing(values: Array, drop_missing: bool) -> Array:
    non_missing = values[~np.isnan(values)]
    if len(non_missing) < len(values) and not drop_missing:
        raise CatregError("its data has missing values. Add na.rm = TRUE.")
    if not len(non_missing):
        raise CatregError("its data has no values.")
    return non_missing
