"""Functions that create dates and extract their components."""

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.errors import CatregError, match_argument
from catreg.formula.functions.operators import validate_lengths
from catreg.formula.functions.registry import read_string, register_function
from catreg.formula.values import SECONDS_PER_DAY, Dates, Factor, Value, as_dates, describe_value

SECONDS_PER_UNIT = {
    "secs": 1,
    "mins": 60,
    "hours": 3600,
    "days": SECONDS_PER_DAY,
    "weeks": 7 * SECONDS_PER_DAY,
}


@register_function("as.Date")
def as_date(x: Value | Dates, format: Value | None = None) -> Dates:
    stamps = as_dates(x, read_string(format, "ISO8601")).timestamps
    return Dates(stamps.tz_localize(None).normalize(), in_days=True)


@register_function("difftime")
def subtract_times(
    time1: Value | Dates, time2: Value | Dates, *, units: Value | None = None
) -> Array:
    validate_lengths(time1, time2)
    later, earlier = as_dates(time1), as_dates(time2)
    if units is None and not (later.in_days and earlier.in_days):
        raise CatregError('it needs its units, as in units = "days".')
    unit = SECONDS_PER_UNIT[match_argument("units", read_string(units, "days"), SECONDS_PER_UNIT)]
    return np.asarray((later.to_seconds(earlier) - earlier.to_seconds(later)) / unit)


@register_function("format", "strftime")
def format_dates(x: Value | Dates, format: Value) -> Factor:
    if not isinstance(x, Dates):
        raise CatregError(f"it takes dates, not {describe_value(x)}. Convert with as.Date().")
    return x.format_timestamps(read_string(format))


@register_function("weekdays")
def format_weekdays(x: Value | Dates) -> Factor:
    return as_dates(x).format_timestamps("%A")


@register_function("months")
def format_months(x: Value | Dates) -> Factor:
    return as_dates(x).format_timestamps("%B")


def _register_component(name: str, attribute: str) -> None:
    @register_function(name)
    def extract_component(x: Value | Dates) -> Array:
        values: pd.Index = getattr(as_dates(x).timestamps, attribute)
        return np.asarray(values, float)


for _name in "year", "quarter", "month", "day", "hour":
    _register_component(_name, _name)
_register_component("yday", "day_of_year")
