"""`prop_test` and `prop_trend_test`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.data.scope import find_caller_name
from catreg.descriptive.association.inputs import CountsArgument, read_counts
from catreg.descriptive.association.pearson import MIN_EXPECTED_COUNT
from catreg.descriptive.association.result import ALTERNATIVES, AssociationTest, require_between
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.formatting.layout import format_named_numbers
from catreg.formatting.numbers import format_number
from catreg.settings import get_option


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ProportionsTest(AssociationTest):
    """A test of several groups, whose `estimate` and `null_value` have an element for each."""

    estimate: pd.Series  # type: ignore[assignment]
    null_value: pd.Series | None = None  # type: ignore[assignment]

    def format_lines(self, digits: int | None = None) -> list[str]:
        digits = digits or int(get_option("digits"))
        lines = AssociationTest.format_lines(self._drop_vectors(), digits)
        for title, values in (
            ("null values:", self.null_value),
            ("sample estimates:", self.estimate),
        ):
            if values is not None:
                lines += [title, *format_named_numbers(list(values.index), list(values), digits)]
        return lines

    def to_frame(self) -> pd.DataFrame:
        estimates = {f"estimate{i}": [x] for i, x in enumerate(self.estimate, 1)}
        return pd.DataFrame(estimates).join(self._drop_vectors().to_frame())

    def _drop_vectors(self) -> AssociationTest:
        fields: dict[str, Any] = vars(self) | {"estimate": None, "null_value": None}
        return AssociationTest(**fields)


def prop_test(
    x: CountsArgument,
    n: ArrayLike | pd.Series | None = None,
    p: ArrayLike | pd.Series | None = None,
    alternative: str = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> AssociationTest:
    """Test that proportions are equal, or have given values, like R's ``prop.test``.

    Parameters
    ----------
    x
        The number of successes in each group, or a table whose two columns hold the successes
        and the failures.
    n
        The number of trials in each group, unless ``x`` is such a table.
    p
        The probability of each group under the null hypothesis; for one group, 0.5 by default.
    alternative
        "two.sided"; for one proportion or the difference of two, also "less" or "greater".
    conf_level
        The level of Wilson's interval for one proportion, or Wald's for the difference of two.
    correct
        Whether to apply Yates' continuity correction to one or two groups.

    Returns
    -------
    AssociationTest
        With ``statistic``, ``parameter``, ``p_value``, ``conf_int`` and ``estimate``, which is a
        Series for several groups.

    Examples
    --------
    >>> round(prop_test([28, 14], [41, 43]).statistic, 3)
    9.339
    """
    alternative = match_argument("alternative", alternative, tuple(ALTERNATIVES))
    require_between("conf_level", conf_level, 0, 1)
    require_flag("correct", correct)
    successes, trials, data_name = _read_groups(x, n)
    group_count, estimates = len(trials), successes / trials
    has_null_values = p is not None or group_count == 1
    df = group_count - (not has_null_values)
    if df > 1 and alternative != "two.sided":
        raise CatregError(
            f"alternative={alternative!r} requires one proportion or the difference of two, but "
            f"the test has {df} degrees of freedom. Omit alternative."
        )
    if has_null_values:
        null = _read_vector("p", 0.5 if p is None else p, x, group_count)
        if not ((null > 0) & (null < 1)).all():
            raise CatregError(f"p={null.tolist()} must be above 0 and below 1.")
        label = format_number(null[0]) if group_count == 1 else _find_label(p, "p")
        data_name += f", null probabilit{'y' if group_count == 1 else 'ies'} {label}"
    else:
        null = np.full(group_count, _compute_pooled_proportion(successes, trials))
    deviations = successes - trials * null
    correction = 0.5 if correct and group_count <= 2 else 0.0
    if df == 1:
        correction = min(correction, float(abs(deviations[0])))
    statistic = float(((abs(deviations) - correction) ** 2 / (trials * null * (1 - null))).sum())
    if (min_expected := (trials * np.minimum(null, 1 - null)).min()) < MIN_EXPECTED_COUNT:
        emit_warning(
            "Chi-squared approximation may be incorrect: the smallest expected count is "
            f"{min_expected:.3g}. Use fisher_test(), or pbinom() for one group."
        )
    p_value = scipy.special.chdtrc(df, statistic)
    if alternative != "two.sided":
        z = np.sign(deviations[0]) * np.sqrt(statistic)
        p_value = scipy.special.ndtr(z if alternative == "less" else -z)
    hypothesis = f"test for {'given' if has_null_values else 'equality of'} proportions"
    result = AssociationTest(
        method=f"{group_count}-sample {'proportions test' if group_count == 1 else hypothesis} "
        f"{'with' if correction else 'without'} continuity correction",
        data_name=data_name,
        statistic=statistic,
        statistic_name="X-squared",
        parameter=df,
        p_value=float(p_value),
        alternative=alternative,
        conf_level=conf_level,
    )
    if df == 1:
        limits = _compute_limits(estimates, trials, correction, alternative, conf_level)
        result = replace(result, conf_int=limits)
    if group_count == 1:
        return replace(
            result, estimate=float(estimates[0]), estimate_name="p", null_value=float(null[0])
        )
    labels = [f"prop {i + 1}" for i in range(group_count)]
    vectors: dict[str, Any] = {
        "estimate": pd.Series(estimates, labels),
        "null_value": pd.Series(null, labels) if has_null_values else None,
    }
    return ProportionsTest(**vars(result) | vectors)


def prop_trend_test(
    x: ArrayLike | pd.Series, n: ArrayLike | pd.Series, score: ArrayLike | pd.Series | None = None
) -> AssociationTest:
    """Test for a trend in proportions (Cochran and Armitage), like R's ``prop.trend.test``.

    Parameters
    ----------
    x, n
        The numbers of successes and of trials in each group.
    score
        The score of each group; by default 1, 2, and so on.

    Returns
    -------
    AssociationTest
        With ``statistic``, ``parameter`` and ``p_value``.

    Examples
    --------
    >>> round(prop_trend_test([15, 10, 5], [30, 30, 30]).statistic, 3)
    7.5
    """
    successes, trials, data_name = _read_groups(x, n)
    scores = np.arange(1.0, len(trials) + 1)
    if score is not None:
        scores = _read_vector("score", score, x, len(trials))
    if np.ptp(scores) == 0:
        raise CatregError("A trend requires at least 2 groups with different values of score.")
    pooled = _compute_pooled_proportion(successes, trials)
    centered = scores - np.average(scores, weights=trials)
    statistic = (successes @ centered) ** 2 / (pooled * (1 - pooled) * (trials @ centered**2))
    return AssociationTest(
        method="Chi-squared Test for Trend in Proportions",
        data_name=f"{data_name} ,\n using scores: {' '.join(f'{s:.15g}' for s in scores)}",
        statistic=float(statistic),
        statistic_name="X-squared",
        parameter=1,
        p_value=float(scipy.special.chdtrc(1, statistic)),
    )


def _find_label(value: object, default: str) -> str:
    return str(value) if np.isscalar(value) else find_caller_name(value) or default


def _read_vector(name: str, value: object, x: object, length: int | None = None) -> Array:
    """Return finite numbers. A Series with the labels of the Series `x` is matched by label."""
    if (
        isinstance(value, pd.Series)
        and isinstance(x, pd.Series)
        and value.index.is_unique
        and set(value.index) == set(x.index)
    ):
        value = value.reindex(x.index)
    try:
        values = np.array(value, dtype=float, ndmin=1)
    except TypeError, ValueError:
        raise CatregError(f"{name} must be a number or a vector of numbers.") from None
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        raise CatregError(f"{name} must be a vector of finite numbers. Remove incomplete groups.")
    if length not in (None, len(values)):
        raise CatregError(f"{name} has {len(values)} elements, but x has {length} groups.")
    return values


def _read_groups(x: CountsArgument, n: object) -> tuple[Array, Array, str]:
    """Return the successes, the trials and R's description of the data."""
    if n is None:
        counts = read_counts(x)
        if counts.values.ndim not in (1, 2) or counts.values.shape[-1] != 2:
            raise CatregError(
                f"Without n, x must have 2 columns, of successes and failures, but its shape is "
                f"{counts.values.shape}. Transpose x, or pass n."
            )
        values = counts.values.reshape(-1, 2)
        successes, trials, data_name = values[:, 0], values.sum(axis=1), counts.data_name
    else:
        successes = _read_vector("x", x, x)
        trials = _read_vector("n", n, x, len(successes))
        data_name = f"{_find_label(x, 'x')} out of {_find_label(n, 'n')}"
    if not ((successes >= 0) & (successes <= trials) & (trials > 0)).all():
        raise CatregError("Each group must have n > 0 trials and between 0 and n successes in x.")
    return successes, trials, data_name


def _compute_pooled_proportion(successes: Array, trials: Array) -> float:
    pooled = float(successes.sum() / trials.sum())
    if pooled in (0, 1):
        raise CatregError(f"Every proportion in x is {pooled:g}, so the statistic is undefined.")
    return pooled


def _compute_limits(
    estimates: Array, trials: Array, correction: float, alternative: str, level: float
) -> tuple[float, float]:
    """Return Wilson's limits for one group, or Wald's for the difference between two."""
    z = scipy.special.ndtri((1 + level) / 2 if alternative == "two.sided" else level)
    signs, shift = np.array([-1, 1]), correction * (1 / trials).sum()
    if len(trials) == 1:
        minimum, ratio = 0.0, z**2 / trials[0]
        centers = np.clip(estimates[0] + signs * shift, 0, 1)
        widths = z * np.sqrt((centers * (1 - centers) + ratio / 4) / trials[0])
        limits = (centers + ratio / 2 + signs * widths) / (1 + ratio)
    else:
        minimum, standard_error = -1.0, np.sqrt((estimates * (1 - estimates) / trials).sum())
        limits = estimates[0] - estimates[1] + signs * (z * standard_error + shift)
    lower, upper = np.clip(limits, minimum, 1).tolist()
    return minimum if alternative == "less" else lower, 1.0 if alternative == "greater" else upper
