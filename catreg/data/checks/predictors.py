"""Detect probable errors in predictors: numeric strings, inconsistent spellings, identifiers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from catreg.data.checks.invalid_levels import find_spreadsheet_errors
from catreg.data.checks.level_order import has_explicit_levels
from catreg.data.design import Design
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, format_list
from catreg.formula.deparse import deparse_expression
from catreg.formula.syntax import Expression, Name, list_variable_names
from catreg.formula.terms import Terms
from catreg.formula.values import MAX_LEVELS, Factor, Matrix, find_non_numbers

MAX_NUMERALS = 20
"""A string predictor with more distinct numerals than this is an error."""
MAX_NUMERALS_WITHOUT_WARNING = 10
MAX_ZERO_PADDED_CODES = 100
"""Up to this many numerals with leading zeros, such as 01 to 24, are treated as categories."""
MAX_SINGLE_ROW_LEVELS = 100
MAX_SINGLE_ROW_GROUPS = 1000
"""The higher limit for grouped rows, where one level per row can be intended."""
MAX_UNDERDETERMINED_COLUMNS = 1000
"""The column limit of a design with more than twice as many columns as rows."""
LEVEL_SAMPLE_SIZE = 1000

# Formatted numbers: 12,5 or 1 200 or 1'200.50, (3), $5, 12 %, <0.1, 70 kg.
NUMERAL = re.compile(
    r"[\s'(<>$€£¥+\u2212-]*[.,]?\d[\d\s.,'\u2019]*([eE][-+]?\d+)?([\s)%$€£¥-]*| [a-zA-Z]{1,3})"
)
DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]\d{4}.*")
ZERO_PADDED = re.compile(r"0\d+")
MISSING_MARKER = re.compile(r"\W*(n/?a|n\.a|nan|null|missing)?\W*", re.IGNORECASE)


def collect_data_warnings(
    frame: ModelFrame, response: Expression | None, parts: Sequence[Terms]
) -> Iterator[str]:
    """Raise for definite errors in the data, and yield a warning message for each probable one."""
    response_value = None if response is None else frame.values[deparse_expression(response)]
    rows_are_groups = frame.weights is not None or isinstance(response_value, Matrix)
    for label in dict.fromkeys(x for terms in parts for term in terms.terms for x in term):
        if isinstance(factor := frame.values[label], Factor):
            variable = frame.variables[label]
            yield from _check_spreadsheet_errors(factor, variable)
            if isinstance(variable, Name):
                yield from _check_numeric_strings(factor, label)
            if response is not None:
                _reject_identifier(factor, label, len(frame), rows_are_groups)
            yield from _check_similar_levels(factor, variable)
    if isinstance(response_value, Factor) and response is not None:
        yield from _check_similar_levels(response_value, response)
    for label, power in (x for terms in parts for x in terms.ineffective_powers):
        yield (
            f"In a formula {label}^{power} crosses {label} with itself, and equals {label}. "
            f"For a power, write I({label}^{power})."
        )


def validate_column_count(design: Design, row_count: int) -> None:
    """Reject a design whose columns are mostly aliased; finding them would take minutes."""
    column_count = sum(design.term_column_counts)
    if column_count > max(MAX_UNDERDETERMINED_COLUMNS, 2 * row_count):
        raise CatregError(
            f"The design would have {column_count:,} columns for {row_count:,} rows. "
            + design.describe_widest_term()
        )


def find_similar_levels(levels: Sequence[str]) -> list[str]:
    """Return the levels that differ from another only by case or spaces."""
    if len(levels) > MAX_LEVELS:
        return []
    variants_by_key = defaultdict(list)
    for level in levels:
        variants_by_key["".join(unicodedata.normalize("NFKC", level).split()).casefold()].append(
            level
        )
    return [
        level for variants in variants_by_key.values() if len(variants) > 1 for level in variants
    ]


def _check_spreadsheet_errors(factor: Factor, variable: Expression) -> Iterator[str]:
    """Raise for an error value among numbers; yield a warning for one among other text."""
    errors = find_spreadsheet_errors(factor.levels)
    if not errors or has_explicit_levels(variable):
        return
    message = (
        f"{deparse_expression(variable)} contains the spreadsheet error "
        f"{format_list(errors)}, which would be a level of a factor. Correct those values, or read "
        "the file with na_values=. If they are categories, list them in "
        "factor(..., levels = c(...))."
    )
    other_levels = [x for x in factor.levels if x not in errors and not MISSING_MARKER.fullmatch(x)]
    if all(map(NUMERAL.fullmatch, other_levels)):
        raise CatregError(message)
    yield message


def _check_numeric_strings(factor: Factor, label: str) -> Iterator[str]:
    """Raise for many numeric strings; yield a warning for few, or for a declared factor."""
    sample = factor.levels[:: len(factor.levels) // LEVEL_SAMPLE_SIZE + 1]
    observed_levels = [level for level in sample if not MISSING_MARKER.fullmatch(level)]
    is_text = factor.kind == "text"
    if (
        is_text
        and len(observed_levels) > MAX_NUMERALS
        and all(map(DATE.fullmatch, observed_levels))
    ):
        problem = f"holds dates as text, such as {observed_levels[0]!r}"
        raise CatregError(
            _format_conversion_message(factor, label, problem, f"Write as.Date({label})")
        )
    numeral_count = sum(bool(NUMERAL.fullmatch(level)) for level in observed_levels)
    if numeral_count < max(2, 0.8 * len(observed_levels)):
        return
    if non_numbers := find_non_numbers(factor.levels):
        problem = f"looks like numbers, but is text because of {format_list(non_numbers)}"
        hint = "Correct those values, or read the file with na_values=, decimal= or thousands="
    elif not is_text or (
        len(observed_levels) <= MAX_ZERO_PADDED_CODES
        and any(map(ZERO_PADDED.fullmatch, observed_levels))
    ):
        return
    else:
        problem = f"holds numbers as text, such as {format_list(observed_levels[:3])}"
        hint = f"Write as.numeric({label})"
    if is_text and numeral_count > MAX_NUMERALS:
        raise CatregError(_format_conversion_message(factor, label, problem, hint))
    is_misread = is_text and any(MISSING_MARKER.fullmatch(x) or "," in x for x in non_numbers)
    if is_misread or numeral_count > (MAX_NUMERALS_WITHOUT_WARNING if is_text else MAX_NUMERALS):
        yield _format_conversion_message(factor, label, problem, hint)


def _format_conversion_message(factor: Factor, label: str, problem: str, hint: str) -> str:
    return (
        f"{label} {problem}, which makes it a factor of {len(factor.levels):,} levels. {hint}. "
        f"If these are categories, write factor({label})."
    )


def _reject_identifier(factor: Factor, label: str, row_count: int, rows_are_groups: bool) -> None:
    max_level_count = MAX_SINGLE_ROW_GROUPS if rows_are_groups else MAX_SINGLE_ROW_LEVELS
    if len(factor.levels) > max(max_level_count, 0.9 * row_count):
        raise CatregError(
            f"{label} has {len(factor.levels):,} levels in {row_count:,} rows, such as "
            f"{format_list(factor.levels[:3])}, so it is an identifier and not a category. "
            "Remove it from the formula, or group its values."
        )


def _check_similar_levels(factor: Factor, variable: Expression) -> Iterator[str]:
    if (similar_levels := find_similar_levels(factor.levels)) and not has_explicit_levels(variable):
        label = deparse_expression(Name(next(list_variable_names(variable), "x")))
        yield (
            f"{label} has levels that differ only by case or spaces: "
            f"{format_list(similar_levels)}. Merge them, as in tolower(trimws({label})), or list "
            "them in factor(levels = ) if they are distinct."
        )
