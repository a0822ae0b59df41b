"""The values of R expressions: numbers are plain arrays; the rest are a Factor or a Matrix."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask, Rows
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.formula.deparse import deparse_number

MAX_LEVELS = 100_000
MAX_SUGGESTION_CANDIDATES = 5000
SECONDS_PER_DAY = 86_400
LOGICAL_LEVELS = ("FALSE", "TRUE")
PUNCTUATION = "\t\n _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$£€"
LETTER_EXPANSIONS = {"æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ł": "l"}
COLLATION = str.maketrans(
    {mark: chr(rank) for rank, mark in enumerate(PUNCTUATION)} | LETTER_EXPANSIONS
)


@dataclass(frozen=True, eq=False)
class Factor:
    """Codes into levels, -1 for NA. Strings and logicals use the same form, with another `kind`."""

    codes: Integers
    levels: tuple[str, ...]
    kind: Literal["factor", "ordered", "text", "logical"] = "factor"
    contrasts: Any = None
    """The coding that ``C()`` attached, whose type is defined in a higher layer."""
    stored_codes: Mapping[str, float] | None = None
    """By level, the code that a labelled column had in its file."""

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> Factor:
        return replace(self, codes=self.codes[rows])

    def map_levels(self, level_values: Sequence[Any] | Array, missing: Any) -> Array:
        """Look up each element's level in `level_values`; NA maps to `missing`."""
        lookup_table: Array = np.concatenate((level_values, missing), axis=None)
        return lookup_table.take(self.codes)

    def count_levels(self, weights: Array | None = None) -> Array:
        return np.bincount(self.codes.astype(np.intp) + 1, weights, len(self.levels) + 1)[1:]

    def set_levels(self, levels: Iterable[str]) -> Factor:
        """Recode to `levels`; values that are not among them become NA."""
        levels = tuple(levels)
        if levels == self.levels:
            return self
        code_by_level = {level: i for i, level in enumerate(levels)}
        codes = self.map_levels(
            np.array([code_by_level.get(x, -1) for x in self.levels], np.int32), -1
        )
        return Factor(codes.astype(np.int32), levels, self.kind)

    def list_used_levels(self, weights: Array | None = None) -> list[str]:
        return [
            level for level, n in zip(self.levels, self.count_levels(weights), strict=True) if n > 0
        ]

    def drop_unused_levels(self) -> Factor:
        return self.set_levels(self.list_used_levels())

    def to_pandas(self) -> pd.Categorical[Any]:
        levels = pd.Index(self.levels, dtype="str")
        return pd.Categorical.from_codes(self.codes, levels, ordered=self.kind == "ordered")


@dataclass(frozen=True, eq=False)
class Matrix:
    """Several numeric columns under one variable; ``columns`` is (columns, rows)."""

    columns: Array
    names: tuple[str, ...]

    def __len__(self) -> int:
        return int(self.columns.shape[1])

    def __getitem__(self, rows: Rows) -> Matrix:
        return Matrix(self.columns[:, rows], self.names)


@dataclass(frozen=True, eq=False)
class Dates:
    """Dates or times inside an expression; a model frame stores them as numbers."""

    timestamps: pd.DatetimeIndex
    in_days: bool
    """As in R, dates count days and times count seconds."""

    def __len__(self) -> int:
        return len(self.timestamps)

    def __getitem__(self, rows: Rows) -> Dates:
        return Dates(self.timestamps[rows], self.in_days)

    def to_seconds(self, zone_source: Dates | None = None) -> Array:
        """Return seconds since 1970. Naive times take the zone of `zone_source`, or UTC."""
        stamps = self.timestamps
        if stamps.tz is None and zone_source is not None:
            stamps = stamps.tz_localize(zone_source.timestamps.tz)
        utc_stamps = stamps if stamps.tz is None else stamps.tz_convert(None)
        return np.asarray((utc_stamps.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"))

    def format_timestamps(self, format: str) -> Factor:
        codes, uniques = self.timestamps.factorize()
        return make_character_vector(codes, pd.DatetimeIndex(uniques).strftime(format).tolist())


type Value = Array | Factor | Matrix


def make_collation_key(text: str) -> tuple[str, str, str]:
    """Return R's English collation key: letters, then accents, then lower case first."""
    letters = accented = unicodedata.normalize("NFD", text.casefold())
    if not accented.isascii():
        letters = "".join(c for c in accented if not unicodedata.combining(c))
    return letters.translate(COLLATION), accented, text.swapcase()


def make_logical_vector(mask: Mask, missing: Mask | None = None) -> Factor:
    codes = np.asarray(mask, bool).view(np.int8)
    if missing is not None and missing.any():
        codes = np.where(missing, np.int8(-1), codes)
    return Factor(codes, LOGICAL_LEVELS, "logical")


def make_character_vector(codes: Integers, strings: Sequence[str]) -> Factor:
    """Build a character vector from `codes` into `strings`, which may contain duplicates."""
    uniques = dict.fromkeys(strings)
    # More than MAX_LEVELS strings cannot become a factor, so the expensive sort is skipped.
    levels = sorted(uniques, key=make_collation_key) if len(uniques) <= MAX_LEVELS else uniques
    return Factor(codes, tuple(strings), "text").set_levels(levels)


def validate_level_count(level_count: float) -> None:
    if level_count > MAX_LEVELS:
        raise CatregError(
            f"A factor may have {MAX_LEVELS:,} levels, and this would have {level_count:,.0f}. "
            "Remove an identifier from the formula, or bin a continuous variable with cut()."
        )


def is_missing(value: Value) -> Mask:
    if isinstance(value, Factor):
        return value.codes < 0
    if isinstance(value, Matrix):
        return np.asarray(np.isnan(value.columns).any(axis=0))
    return np.asarray(np.isnan(as_numbers(value)))


def describe_value(value: object) -> str:
    if isinstance(value, Factor):
        return {"text": "text", "logical": "a logical"}.get(value.kind, "a factor")
    return {Matrix: "a matrix", Dates: "dates", type(None): "NULL"}.get(type(value), "numbers")


def as_numbers(value: object) -> Array:
    """Convert to floats for arithmetic, which accepts logicals but not factors or strings."""
    if isinstance(value, np.ndarray):
        return value.astype(float, copy=False)
    if isinstance(value, Factor) and value.kind == "logical":
        return value.map_levels([0.0, 1.0], np.nan)
    if isinstance(value, Matrix) and len(value.columns) == 1:
        return np.asarray(value.columns[0])
    if isinstance(value, Dates):
        return value.to_seconds() / (SECONDS_PER_DAY if value.in_days else 1)
    non_numbers = find_non_numbers(value.levels) if isinstance(value, Factor) else []
    examples = f" that holds {format_list(non_numbers)}" if non_numbers else ""
    raise CatregError(
        f"it needs numbers, not {describe_value(value)}{examples}. "
        "Convert with as.numeric() if that is intended."
    )


def as_dates(value: object, format: str = "ISO8601", *, utc: bool = False) -> Dates:
    """Convert to dates. Strings must match `format`; the day-month order is never inferred."""
    if isinstance(value, Dates):
        return value
    if not isinstance(value, Factor):
        return Dates(pd.DatetimeIndex(pd.to_datetime(as_numbers(value), unit="D")), in_days=True)
    stamps = pd.to_datetime(list(value.levels), format=format, errors="coerce", utc=utc)
    if invalid_levels := [
        x for x, is_invalid in zip(value.levels, stamps.isna(), strict=True) if is_invalid and x
    ]:
        raise CatregError(
            f'{format_list(invalid_levels)} cannot be read as dates. Write them as "2024-12-31", '
            'or pass their format, as in as.Date(x, "%d/%m/%Y").'
        )
    return make_dates(pd.DatetimeIndex(stamps.array.take(value.codes, allow_fill=True)))


def make_dates(stamps: pd.DatetimeIndex) -> Dates:
    """Treat naive times that are all midnight as dates, for which pandas has no dtype."""
    return Dates(stamps, in_days=stamps.tz is None and stamps.dropna().is_normalized)


def as_logical(value: Value) -> Factor:
    if isinstance(value, Factor) and value.kind == "logical":
        return value
    numbers = as_numbers(value)
    return make_logical_vector(numbers != 0, np.isnan(numbers))


def as_factor(value: Value | Dates) -> Factor:
    """Convert to a factor; the levels of numbers are their distinct values in numeric order."""
    if isinstance(value, Factor):
        return value
    if isinstance(value, Dates):
        validate_level_count(value.timestamps.nunique())
        return value.format_timestamps("%Y-%m-%d" if value.in_days else "%Y-%m-%d %H:%M:%S")
    numbers = value if isinstance(value, np.ndarray) else as_numbers(value)
    # Check a prefix first, because sorting a long vector of distinct values takes seconds.
    validate_level_count(
        len(pd.unique(numbers[: 2 * MAX_LEVELS])) if len(numbers) > MAX_LEVELS else 0
    )
    codes, uniques = pd.factorize(numbers, sort=True)
    validate_level_count(len(uniques))
    format_label = str if numbers.dtype.kind in "iu" else deparse_number
    labels = tuple(map(format_label, uniques.tolist()))
    return Factor(codes, labels).set_levels(dict.fromkeys(labels))


def list_element_strings(value: Value) -> list[str]:
    """Return the elements of a short vector, such as an argument that names levels."""
    factor = as_factor(value)
    return [factor.levels[code] if code >= 0 else "NA" for code in factor.codes]


def parse_number(label: str) -> float:
    try:
        return float("nan" if "_" in label else label)
    except ValueError:
        return float("nan")


def find_non_numbers(labels: Iterable[str], max_count: int = 6) -> list[str]:
    """Return the first `max_count` labels that do not parse as numbers."""
    return list(islice((x for x in labels if math.isnan(parse_number(x))), max_count))


def respell_levels(factor: Factor, levels: Sequence[str]) -> Factor:
    """Spell numbers as ``levels`` does: R writes 100000 or 1e+05, depending on the type."""
    level_set = set(levels)
    if level_set.issuperset(factor.levels):
        return factor
    level_by_number = {parse_number(level): level for level in levels}
    respelled = (
        x if x in level_set else level_by_number.get(parse_number(x), x) for x in factor.levels
    )
    return replace(factor, levels=tuple(respelled))


def format_close_match(name: str, candidates: Iterable[str]) -> str:
    """Return "Did you mean ...? ", or an empty string if no candidate is similar."""
    suggestion = format_suggestion(name, islice(candidates, MAX_SUGGESTION_CANDIDATES))
    return f"{suggestion} " if suggestion.endswith("?") else ""


def conform_levels(value: Value | Dates, levels: tuple[str, ...], label: str) -> Factor:
    """Recode new values to the training `levels`; raise for a value that is not among them."""
    factor = respell_levels(as_factor(value), levels)
    level_set = set(levels)
    if not level_set.issuperset(factor.levels) and (
        new_levels := [level for level in factor.list_used_levels() if level not in level_set]
    ):
        raise CatregError(
            f"{label} has the new level {format_list(new_levels)}, but the model was fitted with "
            f"{format_list(levels)}. {format_close_match(new_levels[0], levels)}Recode those "
            "rows, or refit with data that includes them."
        )
    return factor.set_levels(levels)
