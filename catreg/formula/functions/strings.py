"""Functions of strings. Each is evaluated once for each distinct value."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from catreg.arrays import Array
from catreg.errors import CatregError
from catreg.formula.functions.operators import validate_lengths
from catreg.formula.functions.registry import read_flag, read_number, read_string, register_function
from catreg.formula.values import (
    Factor,
    Value,
    as_factor,
    list_element_strings,
    make_character_vector,
    make_logical_vector,
)

POSIX_CLASSES = {
    "[:digit:]": "0-9",
    "[:alpha:]": "a-zA-ZÀ-ÖØ-öø-ž",
    "[:alnum:]": "0-9a-zA-ZÀ-ÖØ-öø-ž",
    "[:upper:]": "A-ZÀ-ÖØ-Þ",
    "[:lower:]": "a-zß-öø-ÿ",
    "[:space:]": r"\s",
    "[:blank:]": r" \t",
    "[:punct:]": r"!-/:-@\[-`{-~",
}


@register_function("as.character")
def as_character(x: Value) -> Factor:
    return _map_strings(x, str)


@register_function("tolower")
def to_lower_case(x: Value) -> Factor:
    return _map_strings(x, str.lower)


@register_function("toupper")
def to_upper_case(x: Value) -> Factor:
    return _map_strings(x, str.upper)


@register_function("trimws")
def trim_whitespace(x: Value) -> Factor:
    return _map_strings(x, str.strip)


@register_function("substr")
def extract_substr(x: Value, start: Value, stop: Value) -> Factor:
    return extract_substring(x, start, stop)


@register_function("substring")
def extract_substring(text: Value, first: Value, last: Value | None = None) -> Factor:
    start, stop = max(int(read_number(first)) - 1, 0), max(int(read_number(last, 1e6)), 0)
    return _map_strings(text, lambda s: s[start:stop])


@register_function("nchar")
def count_characters(x: Value) -> Array:
    factor = as_factor(x)
    return factor.map_levels([float(len(level)) for level in factor.levels], np.nan)


@register_function("paste")
def join_strings(*values: Value, sep: Value | None = None) -> Factor:
    row_count = validate_lengths(*values)
    factors = [as_factor(x) for x in values]
    codes = np.stack([np.broadcast_to(factor.codes, row_count) for factor in factors])
    patterns, pattern_of_row = np.unique(codes, axis=1, return_inverse=True)
    parts = [
        list_element_strings(replace(f, codes=row))
        for f, row in zip(factors, patterns, strict=True)
    ]
    separator = read_string(sep, " ")
    return make_character_vector(
        pattern_of_row, [separator.join(row) for row in zip(*parts, strict=True)]
    )


@register_function("paste0")
def concatenate_strings(*values: Value) -> Factor:
    return join_strings(*values, sep=make_character_vector(np.zeros(1, int), [""]))


@register_function("startsWith")
def has_prefix(x: Value, prefix: Value) -> Factor:
    start = read_string(prefix)
    return _test_strings(x, lambda s: s.startswith(start), missing_code=-1)


@register_function("endsWith")
def has_suffix(x: Value, suffix: Value) -> Factor:
    end = read_string(suffix)
    return _test_strings(x, lambda s: s.endswith(end), missing_code=-1)


@register_function("grepl")
def search_pattern(
    pattern: Value,
    x: Value,
    ignore_case: Value | None = None,
    perl: Value | None = None,
    fixed: Value | None = None,
) -> Factor:
    return _test_strings(x, _compile_pattern(pattern, ignore_case, fixed).search, missing_code=0)


def _register_substitution(name: str, max_replacement_count: int) -> None:
    @register_function(name)
    def substitute_pattern(
        pattern: Value,
        replacement: Value,
        x: Value,
        ignore_case: Value | None = None,
        perl: Value | None = None,
        fixed: Value | None = None,
    ) -> Factor:
        regex, substitute = _compile_pattern(pattern, ignore_case, fixed), read_string(replacement)
        template = substitute.replace("\\", "\\\\") if read_flag(fixed) else substitute
        return _map_strings(x, lambda s: regex.sub(template, s, max_replacement_count))


_register_substitution("sub", 1)
_register_substitution("gsub", 0)


def _compile_pattern(
    pattern: Value, ignore_case: Value | None, fixed: Value | None
) -> re.Pattern[str]:
    source = re.escape(read_string(pattern)) if read_flag(fixed) else read_string(pattern)
    for name, members in POSIX_CLASSES.items():
        source = source.replace(name, members)
    if re.search(r"(?<!\\)\[\[", source):
        raise CatregError(f"its pattern may use the classes {', '.join(POSIX_CLASSES)}.")
    return re.compile(source, re.IGNORECASE if read_flag(ignore_case) else 0)


def _test_strings(x: Value, predicate: Callable[[str], object], missing_code: int) -> Factor:
    factor = as_factor(x)
    codes = factor.map_levels(
        [int(bool(predicate(level))) for level in factor.levels], missing_code
    )
    return make_logical_vector(codes > 0, codes < 0)


def _map_strings(x: Value, transform: Callable[[str], str]) -> Factor:
    factor = as_factor(x)
    return make_character_vector(factor.codes, [transform(level) for level in factor.levels])
