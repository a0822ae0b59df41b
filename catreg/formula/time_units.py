"""Dates and durations are in days or seconds, by column; operators need a common unit."""

from collections.abc import Callable
from typing import Any

from catreg.formula.functions.operators import COMPARISONS
from catreg.formula.syntax import Chain, Expression, Name, Parenthesized, Prefix
from catreg.formula.values import Dates, as_numbers

SAME_UNIT_OPERATORS = {"+", "-", "/", "%%", "%/%", "%in%", *COMPARISONS}

type Unit = int | None
"""In seconds; None for a value that is not a time, or whose unit is unknown."""


def infer_unit(expression: Expression, get_name_unit: Callable[[str], Unit]) -> Unit:
    match expression:
        case Name(name):
            return get_name_unit(name)
        case Parenthesized(inner) | Prefix("+" | "-", inner):
            return infer_unit(inner, get_name_unit)
        case Chain(first, operations):
            unit = infer_unit(first, get_name_unit)
            for operator, operand in operations:
                unit = combine_units(operator, unit, infer_unit(operand, get_name_unit))
            return unit
    return None


def combine_units(operator: str, left: Unit, right: Unit) -> Unit:
    """Return the result's unit. A product or quotient may convert it, as in `wait / 3600`."""
    return (left or right) if operator in ("+", "-") else None


def convert_operand(operator: str, left: Any, right: Any, left_unit: Unit, right_unit: Unit) -> Any:
    """Return `right` in the unit of `left`. The operator itself reconciles two `Dates`."""
    if not (left_unit and right_unit and left_unit != right_unit):
        return right
    if operator not in SAME_UNIT_OPERATORS or all(isinstance(x, Dates) for x in (left, right)):
        return right
    return as_numbers(right) * right_unit / left_unit
