"""Transforms that compare a row with the other rows, which in prediction are the training rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.errors import CatregError, match_argument
from catreg.formula.functions.factors import (
    apply_levels,
    learn_interaction,
    learn_level_order,
    learn_levels,
)
from catreg.formula.functions.numeric import STATISTICS, VARIADIC_STATISTICS
from catreg.formula.functions.operators import validate_lengths
from catreg.formula.functions.registry import read_flag, read_string, register_function
from catreg.formula.functions.states import GroupSummaryState, LevelState, RankState
from catreg.formula.values import Factor, Value, as_numbers, conform_levels

SUMMARIES: dict[str, Callable[[Array], object]] = {
    **STATISTICS,
    **VARIADIC_STATISTICS,
    "mean": np.mean,
    "length": len,
}
TIES_METHODS = ("average", "min", "max")


def apply_group_summaries(state: GroupSummaryState, x: Value, *groups: Value) -> Array:
    return _look_up_summaries(state, as_numbers(x), _cross_groups(groups))


@register_function("ave", apply_step=apply_group_summaries, symbol_parameters=("FUN",))
def learn_group_summaries(
    x: Value, *groups: Value, FUN: Value | str = "mean"
) -> tuple[GroupSummaryState, Array]:
    if not groups:
        raise CatregError("it needs a variable to group by, as in ave(x, g).")
    values, cells = as_numbers(x), _cross_groups(groups)
    state = GroupSummaryState(cells.levels, _summarize_by_level(values, cells, FUN))
    return state, _look_up_summaries(state, values, cells)


@register_function("reorder", apply_step=apply_levels, symbol_parameters=("FUN",))
def learn_summary_order(
    x: Value, X: Value, FUN: Value | str = "mean", *, decreasing: Value | None = None
) -> tuple[LevelState, Factor]:
    _, factor = learn_levels(x)
    scores = _summarize_by_level(as_numbers(X), factor, FUN) * (-1 if read_flag(decreasing) else 1)
    return learn_level_order(factor, (factor.levels[i] for i in np.argsort(scores, kind="stable")))


def apply_rank(state: RankState, x: Value) -> Array:
    """Missing values stay missing, whereas R ranks them last."""
    values = as_numbers(x)
    lowest = np.searchsorted(state.sorted_values, values) + 1
    highest = np.searchsorted(state.sorted_values, values, "right")
    ranks = {"average": (lowest + highest) / 2, "min": lowest, "max": highest}
    return np.where(np.isnan(values), np.nan, ranks[state.ties_method])


@register_function("rank", apply_step=apply_rank)
def learn_rank(x: Value, *, ties_method: Value | None = None) -> tuple[RankState, Array]:
    values = as_numbers(x)
    method = match_argument("ties.method", read_string(ties_method, "average"), TIES_METHODS)
    state = RankState(np.sort(values), method)
    return state, apply_rank(state, values)


def _cross_groups(groups: tuple[Value, ...]) -> Factor:
    _, cells = learn_interaction(*groups)
    return cells.drop_unused_levels()


def _look_up_summaries(state: GroupSummaryState, values: Array, cells: Factor) -> Array:
    summaries = conform_levels(cells, state.levels, "it").map_levels(state.summaries, np.nan)
    # As in R, a row whose group is missing retains its value.
    return np.where(cells.codes < 0, values, summaries)


def _summarize_by_level(values: Array, groups: Factor, summary: Value | str) -> Array:
    validate_lengths(values, groups)
    name = summary if isinstance(summary, str) else read_string(summary)
    summarize = SUMMARIES[match_argument("FUN", name, SUMMARIES)]
    summaries = np.full(len(groups.levels), np.nan)
    for code, rows in pd.Series(groups.codes).groupby(groups.codes).indices.items():
        if code != -1:
            summaries[groups.codes[rows[0]]] = summarize(values[rows])
    return summaries
