"""The summary of a contingency table: Pearson's test of mutual independence."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy import stats

from catreg.arrays import Array
from catreg.formatting.numbers import format_number, format_p_values
from catreg.formatting.reports import Report
from catreg.settings import get_option

MIN_EXPECTED_COUNT = 5


@dataclass(frozen=True, repr=False, eq=False)
class TableSummary(Report):
    """The fields of R's ``summary.table``; a one-way table has no test."""

    n_vars: int
    n_cases: float
    call: str | None = None
    statistic: float = math.nan
    parameter: int = 0
    p_value: float = math.nan
    approx_ok: bool = True

    def format_lines(self, digits: int | None = None) -> list[str]:
        digits = digits or max(1, get_option("digits") - 3)
        case_count = self.n_cases if isinstance(self.n_cases, int) else format_number(self.n_cases)
        lines = [f"Call: {self.call}"] if self.call else []
        lines += [f"Number of cases in table: {case_count}", f"Number of factors: {self.n_vars}"]
        if self.n_vars == 1:
            return lines
        is_undefined = math.isnan(self.statistic)
        statistic = "NaN" if is_undefined else format_number(self.statistic, digits + 1)
        p_value = format_p_values([self.p_value], digits, eps=0)[0]
        lines += [
            "Test for independence of all factors:",
            f"\tChisq = {statistic}, df = {self.parameter}, p-value = {p_value}",
        ]
        return lines if self.approx_ok else [*lines, "\tChi-squared approximation may be incorrect"]

    def to_frame(self) -> pd.DataFrame:
        fields = ("n_vars", "n_cases", "statistic", "parameter", "p_value")
        return pd.DataFrame([{name.replace("_", "."): getattr(self, name) for name in fields}])


def summarize_counts(counts: Array, call: str | None) -> TableSummary:
    case_count = counts.sum().item()
    if counts.ndim == 1:
        return TableSummary(1, case_count, call)
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = stats.contingency.expected_freq(counts)
        statistic = float(((counts - expected) ** 2 / expected).sum())
    df = counts.size - 1 - sum(size - 1 for size in counts.shape)
    p_value = float(stats.chi2.sf(statistic, df)) if df or math.isnan(statistic) else 1.0
    is_accurate = bool((expected >= MIN_EXPECTED_COUNT).all())
    return TableSummary(counts.ndim, case_count, call, statistic, df, p_value, is_accurate)
