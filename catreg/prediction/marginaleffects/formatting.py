"""The statistic columns of R's marginaleffects tables, and their printout."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.errors import match_argument
from catreg.formatting.layout import format_matrix, pad_cells
from catreg.formatting.numbers import format_number, format_p_values
from catreg.formatting.objects import format_column
from catreg.inference.distributions import compute_two_sided_p
from catreg.prediction.engine.catalog import VariableCatalog
from catreg.prediction.engine.curves import Curves
from catreg.prediction.engine.intervals import IntervalEstimate, IntervalEstimator
from catreg.prediction.marginaleffects.arguments import TransformArgument

TEST_COLUMNS = ("statistic", "p.value", "s.value")
STATISTIC_COLUMNS = ("estimate", "std.error", *TEST_COLUMNS, "conf.low", "conf.high")
MAX_PRINTED_ROWS = 30
EDGE_ROW_COUNT = 5
TRANSFORMS: dict[str, Callable[[Array], Array]] = {"exp": np.exp, "ln": np.log}


class OutputScale:
    """Converts intervals to columns and curves, on the scale of `transform`."""

    def __init__(
        self,
        catalog: VariableCatalog,
        estimator: IntervalEstimator,
        df: float,
        transform: TransformArgument,
    ) -> None:
        if transform is not None and not callable(transform):
            transform = TRANSFORMS[match_argument("transform", transform, TRANSFORMS)]
        self.catalog, self.estimator, self.df, self.transform = catalog, estimator, df, transform

    @np.errstate(all="ignore")
    def build_columns(
        self, intervals: IntervalEstimate, null_value: float, statistic: Array | None = None
    ) -> dict[str, Array]:
        estimate, standard_error, lower, upper = self._apply_transform(intervals)
        if self.estimator.covariance_factor is None:
            return {"estimate": estimate}
        if statistic is None:
            statistic = (intervals.estimate - null_value) / standard_error
        p = compute_two_sided_p(statistic, self.df)
        values = estimate, standard_error, statistic, p, -np.log2(p), lower, upper
        columns = dict(zip(STATISTIC_COLUMNS, values, strict=True))
        if self.transform is not None:
            del columns["std.error"], columns["statistic"]
        return columns

    @np.errstate(all="ignore")
    def build_curves(
        self,
        focal: pd.DataFrame,
        intervals: IntervalEstimate,
        title: str,
        null_value: float | None,
        outcomes: Sequence[str] | None = None,
    ) -> Curves:
        if self.transform is not None:
            title += ", transformed"
            if null_value is not None:
                null_value = float(np.asarray(self.transform(np.array([null_value], float)))[0])
        if null_value is not None and not np.isfinite(null_value):
            null_value = None
        values, level = self._apply_transform(intervals), self.estimator.level
        curves = Curves.from_intervals(self.catalog, focal, values, level, title, outcomes=outcomes)
        return replace(curves, null=null_value)

    def _apply_transform(self, intervals: IntervalEstimate) -> IntervalEstimate:
        if self.transform is None:
            return intervals
        estimate, _, *limits = (np.asarray(self.transform(x), float) for x in intervals)
        lower, upper = np.minimum(*limits), np.maximum(*limits)
        return IntervalEstimate(estimate, intervals.standard_error, lower, upper)


@dataclass(frozen=True)
class MarginalTableFormatter:
    key_columns: tuple[str, ...]
    """The columns of `by`, or the focal columns of a grid."""
    type: str
    level: float
    statistic: str = "z"

    def __call__(self, frame: pd.DataFrame, digits: int | None) -> list[str]:
        digits = digits or 3
        constants = {
            name: frame[name].iloc[0]
            for name in ("term", "contrast")
            if name in frame and frame[name].nunique() == 1
        }
        omitted_count = len(frame) - 2 * EDGE_ROW_COUNT if len(frame) > MAX_PRINTED_ROWS else 0
        if omitted_count:
            frame = pd.concat([frame.head(EDGE_ROW_COUNT), frame.tail(EDGE_ROW_COUNT)])
        headers = {k: x for k, x in self._headers.items() if k in frame and k not in constants}
        columns = [_format_cells(frame[name], name, digits) for name in headers]
        lines = format_matrix([""] * len(frame), list(headers.values()), columns)
        if omitted_count:
            notice = f"--- {omitted_count} rows omitted. See ?print.marginaleffects ---"
            lines.insert(EDGE_ROW_COUNT + 1, notice)
        else:
            lines.append("")
        footer = {
            "Term": constants.get("term"),
            "Type": self.type,
            "Comparison": constants.get("contrast"),
        }
        return [*lines, *(f"{title}: {value}" for title, value in footer.items() if value)]

    @property
    def _headers(self) -> Mapping[str, str]:
        tail = 50 * (1 - self.level)
        low, high = (f"{format_number(round(x, 6), nsmall=1)} %" for x in (tail, 100 - tail))
        headers = {name: name.capitalize() for name in ("term", "group", "contrast")}
        headers |= {name: name for name in self.key_columns}
        headers |= {"hypothesis": "Hypothesis", "estimate": "Estimate"}
        if self.type != "invlink(link)":
            headers |= {"std.error": "Std. Error", "statistic": self.statistic}
        headers |= {"p.value": f"Pr(>|{self.statistic}|)", "s.value": "S"}
        return headers | {"conf.low": low, "conf.high": high}


def _format_cells(column: pd.Series, name: str, digits: int) -> list[str]:
    if name == "p.value":
        return format_p_values(column, digits, eps=0.001)
    if name == "s.value":
        return ["NA" if np.isnan(x) else f"{x:.1f}".replace("inf", "Inf") for x in column.abs()]
    return pad_cells(format_column(column, digits), right=column.dtype.kind in "fiub")
