"""R's ``summary`` of a column and of a data frame."""

import html
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catreg.arguments import require_count
from catreg.arrays import Array
from catreg.errors import CatregError
from catreg.formatting.layout import format_matrix, format_named_vector, measure_width, pad_cells
from catreg.formatting.numbers import format_numbers, resolve_summary_digits, zap_small
from catreg.formatting.reports import Report, format_labels
from catreg.formula.inputs.columns import as_times, as_value, is_duration, is_time
from catreg.formula.inputs.dataframes import as_vector
from catreg.formula.values import Factor, as_numbers

STATISTIC_LABELS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")
MISSING_LABEL = "NA's"
MAX_DIGITS = 22
ZAP_EXTRA_DIGITS = 4
# The methods of numpy.quantile, in the order of R's types 1 to 9.
QUANTILE_METHODS: tuple[Any, ...] = (
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
)


class ColumnSummary(pd.Series):
    """A Series that prints as R's summary of a vector; operations on it return plain Series."""

    def format_cells(self, digits: int | None = None) -> list[str]:
        values = self.tolist()
        if self.dtype.kind != "f":
            return [str(x) for x in values]
        digits = resolve_summary_digits(3, digits or self.attrs.get("digits"))
        statistics, missing_count = values[: len(STATISTIC_LABELS)], values[len(STATISTIC_LABELS) :]
        cells = format_numbers(zap_small(statistics, digits + ZAP_EXTRA_DIGITS), digits)
        if math.isnan(statistics[mean_index := STATISTIC_LABELS.index("Mean")]):
            cells = pad_cells([*cells[:mean_index], "NaN", *cells[mean_index + 1 :]], right=True)
        return [*cells, *(str(int(count)) for count in missing_count)]

    def __repr__(self) -> str:
        return "\n".join(format_named_vector(format_labels(self.index), self.format_cells()))

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


@dataclass(frozen=True, repr=False, eq=False)
class FrameSummary(Report):
    """The summary of each column of a frame; indexing by a column's name returns it."""

    columns: list[tuple[str, ColumnSummary]]

    def format_lines(self, digits: int | None = None) -> list[str]:
        frame = self.to_frame(digits)
        label_widths = (max(map(measure_width, x.index), default=0) for _, x in self.columns)
        headers = [
            " " * math.floor(width - measure_width(name) / 2) + name
            for (name, _), width in zip(self.columns, label_widths, strict=True)
        ]
        cells = [column.tolist() for _, column in frame.items()]
        return format_matrix([""] * len(frame), headers, cells, right=False)

    def to_frame(self, digits: int | None = None) -> pd.DataFrame:
        """Return the printed cells, such as ``Median :57.00``."""
        columns = []
        for name, summary in self.columns:
            labels, cells = pad_cells(format_labels(summary.index)), summary.format_cells(digits)
            cells = pad_cells(cells, right=summary.dtype.kind == "i")
            texts = [f"{label}:{cell}  " for label, cell in zip(labels, cells, strict=True)]
            columns.append(pd.Series(texts, name=name, dtype="str"))
        return pd.concat(columns, axis=1).fillna("")

    def __getitem__(self, columns: str | list[str]) -> Any:
        matches = (summary for name, summary in self.columns if name == columns)
        summary = next(matches, None)
        return super().__getitem__(columns) if summary is None else summary


def summarize_frame(
    frame: pd.DataFrame, maxsum: int = 7, digits: int | None = None, quantile_type: int = 7
) -> FrameSummary:
    if not frame.shape[1]:
        raise CatregError("summary() needs at least one column, but the frame has none.")
    return FrameSummary(
        [
            (str(name), summarize_column(x, maxsum, digits, quantile_type))
            for name, x in frame.items()
        ]
    )


def summarize_column(
    vector: Any, maxsum: int = 100, digits: int | None = None, quantile_type: int = 7
) -> ColumnSummary:
    maxsum = require_count("maxsum", maxsum, 2)
    method = QUANTILE_METHODS[require_count("quantile_type", quantile_type, 1, 9) - 1]
    column = pd.Series(as_vector(vector))
    if is_time(column):
        entries = _summarize_times(column, method)
    elif isinstance(value := as_value(column), Factor):
        entries = _summarize_factor(value, maxsum)
    else:
        entries = _summarize_numbers(as_numbers(value), method)
    summary = ColumnSummary([x for _, x in entries], [label for label, _ in entries])
    if digits is not None:
        summary.attrs["digits"] = require_count("digits", digits, 1, MAX_DIGITS)
    return summary


def _summarize_numbers(numbers: Array, method: Any) -> list[tuple[str, Any]]:
    observed = numbers[~np.isnan(numbers)]
    statistics = [math.nan] * len(STATISTIC_LABELS)
    if len(observed):
        with np.errstate(invalid="ignore"):
            quartiles = np.quantile(observed, [0.25, 0.5, 0.75], method=method)
            if np.isnan(quartiles).any():
                quartiles = _compute_infinite_quartiles(observed, method)
            statistics = [observed.min(), *quartiles[:2], observed.mean()]
            statistics += [quartiles[2], observed.max()]
    entries = list(zip(STATISTIC_LABELS, statistics, strict=True))
    missing_count = len(numbers) - len(observed)
    return [*entries, (MISSING_LABEL, missing_count)] if missing_count else entries


def _compute_infinite_quartiles(numbers: Array, method: Any) -> Array:
    """NumPy's interpolation subtracts neighbours, which gives NaN if one is infinite."""
    positions = np.quantile(np.arange(len(numbers)), [0.25, 0.5, 0.75], method=method)
    lower, upper = (np.sort(numbers)[f(positions).astype(int)] for f in (np.floor, np.ceil))
    fraction = positions % 1
    return np.where(lower == upper, lower, (1 - fraction) * lower + fraction * upper)


def _summarize_times(column: pd.Series, method: Any) -> list[tuple[str, Any]]:
    entries = _summarize_numbers(as_numbers(as_value(column)), method)
    seconds = [x for _, x in entries[: len(STATISTIC_LABELS)]]
    times: Any = pd.to_timedelta(seconds, unit="s")
    if not is_duration(column):
        dates = as_times(column)
        times = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(dates.timestamps.tz)
        times = times.strftime("%Y-%m-%d" if dates.in_days else "%Y-%m-%d %H:%M:%S")
    labelled = zip(STATISTIC_LABELS, map(str, times), strict=True)
    return [*labelled, *entries[len(STATISTIC_LABELS) :]]


def _summarize_factor(factor: Factor, maxsum: int) -> list[tuple[str, Any]]:
    if factor.kind == "text":
        return [("Length", len(factor)), ("Class", "character"), ("Mode", "character")]
    missing_count = int((factor.codes < 0).sum())
    missing = [(MISSING_LABEL, missing_count)] if missing_count else []
    entries = list(zip(factor.levels, factor.count_levels().tolist(), strict=True))
    if factor.kind == "logical":
        return [("Mode", "logical"), *(entry for entry in entries if entry[1]), *missing]
    if len(entries) > (max_count := maxsum - len(missing)):
        entries.sort(key=lambda entry: -entry[1])
        entries[max_count - 1 :] = [("(Other)", sum(n for _, n in entries[max_count - 1 :]))]
    return entries + missing
