"""The `levels` argument of `continuationLogits`."""

from collections.abc import Set
from numbers import Integral
from string import ascii_uppercase
from typing import Any

import pandas as pd

from catreg.data.checks.level_order import find_order_conflict, require_level_order
from catreg.errors import CatregError, format_list
from catreg.estimation.responses import require_few_outcomes
from catreg.formula.inputs.columns import as_value, format_level
from catreg.formula.inputs.dataframes import as_vector, has_storage_order
from catreg.formula.values import as_factor

REMEDY = (
    "Pass levels as a list from lowest to highest, or specify each dichotomy with "
    "logits(name=dichotomy(...))."
)


def read_ordered_levels(levels: Any) -> list[str]:
    if isinstance(levels, Integral):
        return list(ascii_uppercase[: max(int(levels), 0)])
    if isinstance(levels, Set) and not hasattr(levels, "mapping"):  # A dict's keys are ordered.
        raise CatregError(f"levels is a set, which has no order. {REMEDY}")
    levels = as_vector(levels)
    if isinstance(getattr(levels, "dtype", None), pd.CategoricalDtype | pd.ArrowDtype):
        order = _read_column_levels(pd.Series(levels))
    else:
        order = [format_level(level) for level in levels]
    if len(set(order)) < len(order):
        raise CatregError(f"levels contains repeated values, so its order is undefined. {REMEDY}")
    require_few_outcomes(len(order), "of continuationLogits()")
    require_level_order(order, "continuationLogits()", REMEDY)
    # An array is usually the result of unique(), in order of first appearance.
    if hasattr(levels, "dtype") and (conflict := find_order_conflict(order)):
        raise CatregError(
            f"The order of levels contradicts {conflict}: {format_list(order)}. {REMEDY}"
        )
    return order


def _read_column_levels(column: pd.Series) -> list[str]:
    if has_storage_order(column):
        raise CatregError(f"levels is an unordered Arrow dictionary. {REMEDY}")
    factor = as_factor(as_value(column))
    elements = [factor.levels[code] for code in factor.codes if code >= 0]
    if not isinstance(column.dtype, pd.CategoricalDtype) and factor.kind != "ordered":
        return elements
    categories = factor.list_used_levels()
    if factor.kind != "ordered" and len(elements) == len(categories) and elements != categories:
        raise CatregError(
            f"The order of levels is ambiguous: its elements and its categories differ. {REMEDY}"
        )
    return categories
