"""Results of a single chi-squared test, printed like R's `htest`."""

import textwrap
from dataclasses import dataclass

import pandas as pd

from catreg.diagnostics.observed_expected import GroupedCounts
from catreg.formatting.numbers import format_number, format_p_values
from catreg.formatting.reports import Report
from catreg.inference.distributions import compute_chi_squared_p
from catreg.settings import get_option


@dataclass(frozen=True, eq=False, repr=False)
class ChiSquaredTest(Report):
    method: str
    data_name: str
    statistic_name: str
    statistic: float
    df: int
    alternative: str = ""

    @property
    def parameter(self) -> int:
        """R's name for `df`."""
        return self.df

    @property
    def p_value(self) -> float:
        return float(compute_chi_squared_p(self.statistic, self.df))

    def format_lines(self, digits: int | None = None) -> list[str]:
        digits = digits or int(get_option("digits"))
        statistic = format_number(self.statistic, max(1, digits - 2))
        p_value = format_p_values([self.p_value], max(1, digits - 3))[0]
        title_lines = textwrap.wrap(self.method, int(0.9 * get_option("width")) - 1)
        return [
            *(f"\t{line}" for line in title_lines),
            "",
            f"data:  {self.data_name}",
            f"{self.statistic_name} = {statistic}, df = {self.df}, "
            f"p-value {p_value if p_value.startswith('<') else f'= {p_value}'}",
            *([f"alternative hypothesis: {self.alternative}"] if self.alternative else []),
        ]

    def to_frame(self) -> pd.DataFrame:
        row = {"statistic": self.statistic, "p.value": self.p_value, "parameter": self.df}
        return pd.DataFrame([row | {"method": self.method}])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GroupedTest(ChiSquaredTest):
    """A test that compares observed and expected counts by group and outcome."""

    counts: GroupedCounts

    @property
    def observed(self) -> pd.DataFrame:
        return self.counts.label_cells(self.counts.observed)

    @property
    def expected(self) -> pd.DataFrame:
        return self.counts.label_cells(self.counts.expected)

    @property
    def stddiffs(self) -> pd.DataFrame:
        """Each cell's (observed - expected) / sqrt(expected)."""
        return self.counts.label_cells(self.counts.pearson_residuals)
