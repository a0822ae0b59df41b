"""The type of a data column in training, and the conversion of newdata to that type."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pandas as pd

from catreg.errors import CatregError
from catreg.formula.inputs.columns import as_times, as_value, is_duration, is_time
from catreg.formula.values import (
    SECONDS_PER_DAY,
    Dates,
    Factor,
    Value,
    as_dates,
    as_numbers,
    conform_levels,
    make_character_vector,
    parse_number,
)

UTC_OFFSET = re.compile(r"\d[T ]\d[\d:.]* ?(Z|[-+]\d\d(:?\d\d)?)$")


@dataclass(frozen=True)
class PlainType:
    """Numbers, logicals or text."""

    is_text: bool

    def convert_column(self, column: pd.Series, name: str) -> Value | Dates:
        if is_time(column) and (is_duration(column) or not self.is_text):
            raise CatregError(
                f"{name} was fitted as {'text' if self.is_text else 'numbers'}, but newdata holds "
                f"{'durations' if is_duration(column) else 'dates'}, whose unit in the fit is "
                "unknown. Convert them as the fitted column was converted."
            )
        value = _read_column(column)
        # The fitted column had no level indices, so as.numeric() must read the labels.
        if isinstance(value, Factor) and _is_categorical(value):
            return make_character_vector(value.codes, value.levels)
        return value


@dataclass(frozen=True)
class FactorType:
    levels: tuple[str, ...]
    is_ordered: bool
    stored_codes: Mapping[str, float] | None

    def convert_column(self, column: pd.Series, name: str) -> Factor:
        codes = conform_levels(_read_column(column), self.levels, name).codes
        return Factor(
            codes,
            self.levels,
            "ordered" if self.is_ordered else "factor",
            stored_codes=self.stored_codes,
        )


@dataclass(frozen=True)
class DateType:
    """newdata may also hold text, or the days or seconds since 1970 that the model uses."""

    in_days: bool
    time_zone: tzinfo | None

    def convert_column(self, column: pd.Series, name: str) -> Dates:
        if is_time(column) and is_duration(column):
            raise CatregError(
                f"{name} was fitted as dates, but newdata holds durations. Add them to a date."
            )
        value = _read_column(column)
        if isinstance(value, np.ndarray) and not self.in_days:
            instants = pd.DatetimeIndex(pd.to_datetime(value, unit="s", utc=True))
            return Dates(instants.tz_convert(self.time_zone), in_days=False)
        # Offsets differ across a daylight saving change, and pandas parses those only into UTC.
        has_offsets = isinstance(value, Factor) and all(map(UTC_OFFSET.search, value.levels))
        stamps = as_dates(value, utc=has_offsets).timestamps
        return Dates(self._convert_zone(stamps, name), self.in_days)

    def _convert_zone(self, stamps: pd.DatetimeIndex, name: str) -> pd.DatetimeIndex:
        if stamps.tz is not None:
            if self.time_zone is None:
                raise CatregError(
                    f"{name} was fitted without a time zone, but has the zone {stamps.tz} in "
                    "newdata. Convert it to the fitted clock with .dt.tz_convert(zone), then "
                    "remove the zone with .dt.tz_localize(None)."
                )
            return stamps.tz_convert(self.time_zone)
        localized = stamps.tz_localize(self.time_zone, ambiguous="NaT", nonexistent="NaT")
        if len(invalid := stamps[np.logical_and(localized.isna(), stamps.notna())]):
            raise CatregError(
                f"{invalid[0]} occurs twice or never in the time zone of {name}, "
                f"{self.time_zone}, as the clocks change. Add its UTC offset, as in "
                '"2024-10-27 02:30+02:00".'
            )
        return localized


@dataclass(frozen=True)
class DurationType:
    """newdata may also hold the days or seconds that the model uses."""

    in_days: bool

    def convert_column(self, column: pd.Series, name: str) -> Value:
        if not is_time(column):
            return as_value(column)
        if not is_duration(column):
            raise CatregError(
                f"{name} was fitted as durations, but newdata holds dates. Subtract the start date."
            )
        return as_numbers(as_value(column)) / (SECONDS_PER_DAY if self.in_days else 1)


type ColumnType = PlainType | FactorType | DateType | DurationType


def learn_column_type(data: pd.DataFrame, column: pd.Series) -> tuple[ColumnType, Value | Dates]:
    """Return the type that newdata must conform to, and the value of this column of `data`."""
    if is_time(column) and is_duration(column):
        seconds = as_numbers(as_value(column))
        in_days = not np.any(seconds % SECONDS_PER_DAY > 0)
        return DurationType(in_days), (seconds / SECONDS_PER_DAY if in_days else seconds)
    value = _read_column(column)
    if isinstance(value, Dates):
        return DateType(value.in_days, value.timestamps.tz), value
    if isinstance(value, Factor) and _is_categorical(value):
        codes = _get_stored_codes(data, str(column.name))
        factor_type = FactorType(value.levels, value.kind == "ordered", codes)
        return factor_type, (value if codes is None else replace(value, stored_codes=codes))
    return PlainType(isinstance(value, Factor) and value.kind == "text"), value


def _read_column(column: pd.Series) -> Value | Dates:
    return as_times(column) if is_time(column) and not is_duration(column) else as_value(column)


def _is_categorical(value: Value | Dates) -> bool:
    return isinstance(value, Factor) and value.kind in ("factor", "ordered")


def _get_stored_codes(data: pd.DataFrame, name: str) -> Mapping[str, float] | None:
    """Return, by level, the numeric codes that ``read_data`` recorded for a labelled column."""
    labels = data.attrs.get("value_labels", {}).get(name, {})
    codes = {str(level): parse_number(str(code)) for code, level in labels.items()}
    return None if all(map(math.isnan, codes.values())) else frozendict(codes)
