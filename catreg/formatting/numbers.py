"""R's number formatting: all elements of a vector share one notation, fixed or scientific."""

import math
import sys
from collections.abc import Iterable

from catreg.settings import get_option

EPSILON = sys.float_info.epsilon


def format_numbers(
    values: Iterable[float], digits: int | None = None, nsmall: int = 0
) -> list[str]:
    """Show at least `digits` significant digits, at a common width, like R's ``format``."""
    numbers = [float(value) + 0.0 for value in values]  # adding zero turns -0 into 0
    format_spec, width = _select_common_format(
        [x for x in numbers if math.isfinite(x)], digits, nsmall
    )
    cells = [format(x, format_spec) if math.isfinite(x) else _format_nonfinite(x) for x in numbers]
    width = max([width, *map(len, cells)])
    return [cell.rjust(width) for cell in cells]


def format_number(value: float, digits: int | None = None, nsmall: int = 0) -> str:
    return format_numbers([value], digits, nsmall)[0]


def format_p_values(values: Iterable[float], digits: int, eps: float = EPSILON) -> list[str]:
    """Format p-values like R's ``format.pval``.

    Fixed and scientific values are formatted separately, and values below `eps` as a bound.
    """
    p = [float(value) for value in values]
    cells = ["NA"] * len(p)
    min_fixed_value = 1e-4 if digits > 1 else 1e-3
    fixed_indices = [i for i, x in enumerate(p) if x >= max(min_fixed_value, eps)]
    scientific_indices = [i for i, x in enumerate(p) if eps <= x < min_fixed_value]
    for indices in fixed_indices, scientific_indices:
        for i, cell in zip(indices, format_numbers([p[i] for i in indices], digits), strict=True):
            cells[i] = cell
    if bounded_indices := [i for i, x in enumerate(p) if x < eps]:
        max_width = max((len(cells[i]) for i in fixed_indices + scientific_indices), default=0)
        bound_digits = max(1, digits - 2)
        if max_width and bound_digits > 1 and bound_digits + 6 > max_width:
            bound_digits = max(1, max_width - 7)
        prefix = "<" if bound_digits == 1 and max_width <= 6 else "< "
        bound = prefix + format_number(eps, bound_digits)
        for i in bounded_indices:
            cells[i] = bound
    return cells


def round_significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits - 1}e}")


def zap_small(values: list[float], digits: int) -> list[float]:
    """Round to zero the values that are negligible relative to the largest: R's ``zapsmall``."""
    largest = max((abs(x) for x in values if math.isfinite(x)), default=0.0)
    decimals = max(0.0, digits - math.log10(largest)) if largest else digits
    return [round(x, math.floor(decimals + 0.5)) for x in values]


def resolve_summary_digits(reduction: int, digits: int | None = None) -> int:
    """Return `digits`, or R's default for summaries: the option minus `reduction`, at least 3."""
    return digits or max(3, int(get_option("digits")) - reduction)


def _select_common_format(numbers: list[float], digits: int | None, nsmall: int) -> tuple[str, int]:
    """Return the format specification of the narrower notation, and a minimum width."""
    scientific_spec = f".{(digits or get_option('digits')) - 1}e"
    integer_width, decimals, significant_digits, exponent_width = 1, 0, 1, 4
    has_negative = False
    for x in numbers:
        mantissa, exponent_text = format(abs(x), scientific_spec).split("e")
        exponent = int(exponent_text)
        digit_count = max(1, len(mantissa.rstrip("0")) - 1)
        # 99999.7 rounds up to 1e+05 in scientific notation, but keeps five digits in fixed.
        is_rounded_up = exponent > 0 and abs(x) < 10.0**exponent - 0.5
        integer_width = max(integer_width, max(exponent + 1 - is_rounded_up, 1) + (x < 0))
        decimals = max(decimals, digit_count - exponent - 1)
        significant_digits = max(significant_digits, digit_count)
        exponent_width = max(exponent_width, len(exponent_text) + 1)
        has_negative = has_negative or x < 0
    fixed_width = integer_width + decimals + (decimals > 0)
    scientific_width = has_negative + significant_digits + (significant_digits > 1) + exponent_width
    if fixed_width <= scientific_width + get_option("scipen"):
        return f".{max(decimals, nsmall)}f", 0
    return f".{significant_digits - 1}e", scientific_width


def _format_nonfinite(x: float) -> str:
    return "NA" if math.isnan(x) else "Inf" if x > 0 else "-Inf"
