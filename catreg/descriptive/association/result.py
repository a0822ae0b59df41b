"""The result of a test of association: R's `htest`."""

import math
import textwrap
from dataclasses import dataclass
from numbers import Real

import pandas as pd

from catreg.errors import CatregError
from catreg.formatting.layout import format_named_numbers
from catreg.formatting.numbers import format_number, format_numbers, format_p_values
from catreg.formatting.reports import Report
from catreg.settings import get_option

ALTERNATIVES = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AssociationTest(Report):
    """The fields that a test does not have are None, as they are NULL in R."""

    method: str
    data_name: str
    p_value: float
    statistic: float | None = None
    statistic_name: str = ""
    parameter: float | None = None
    """The degrees of freedom; NaN if the p-value is simulated."""
    alternative: str | None = None
    null_value: float | None = None
    estimate: float | None = None
    estimate_name: str = ""
    conf_int: tuple[float, float] | None = None
    conf_level: float = 0.95

    def format_lines(self, digits: int | None = None) -> list[str]:
        digits = digits or int(get_option("digits"))
        numbers = [
            f"{name} = {format_number(value, max(1, digits - 2))}"
            for name, value in ((self.statistic_name, self.statistic), ("df", self.parameter))
            if value is not None
        ]
        p_value = format_p_values([self.p_value], max(1, digits - 3))[0]
        numbers.append(f"p-value {p_value}" if p_value[0] == "<" else f"p-value = {p_value}")
        title_lines = textwrap.wrap(
            self.method, int(0.9 * get_option("width")) - 1, break_on_hyphens=False
        )
        lines = [f"\t{line}" for line in title_lines]
        lines += ["", f"data:  {self.data_name}", ", ".join(numbers)]
        if self.alternative is not None:
            hypothesis = self.alternative
            if self.null_value is not None:
                relation = ALTERNATIVES[self.alternative]
                hypothesis = f"true {self.estimate_name} is {relation} {self.null_value:.15g}"
            lines.append(f"alternative hypothesis: {hypothesis}")
        if self.conf_int is not None:
            lines.append(f"{format_number(100 * self.conf_level)} percent confidence interval:")
            lines.append(" " + " ".join(format_numbers(self.conf_int, digits)))
        if self.estimate is not None:
            lines.append("sample estimates:")
            lines += format_named_numbers([self.estimate_name], [self.estimate], digits)
        return lines

    def to_frame(self) -> pd.DataFrame:
        lower, upper = self.conf_int or (None, None)
        row = {
            "estimate": self.estimate,
            "statistic": self.statistic,
            "p.value": self.p_value,
            "parameter": self.parameter,
            "conf.low": lower,
            "conf.high": upper,
            "method": self.method,
            "alternative": self.alternative,
        }
        return pd.DataFrame([{name: x for name, x in row.items() if x is not None}])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PearsonTest(AssociationTest):
    """The cell values are DataFrames for a two-way table, and Series for a one-way table."""

    observed: pd.DataFrame | pd.Series
    expected: pd.DataFrame | pd.Series
    residuals: pd.DataFrame | pd.Series
    stdres: pd.DataFrame | pd.Series


def require_between(name: str, value: object, lower: float, upper: float = math.inf) -> None:
    """Validate a number in the open interval from `lower` to `upper`."""
    if not isinstance(value, Real) or not lower < float(value) < upper:
        raise CatregError(f"{name}={value!r} must be a number above {lower} and below {upper}.")
