"""The layout of R's `glm.nb`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from catreg.core.conventions import Conventions
from catreg.core.model import FittedModel
from catreg.formatting.numbers import format_numbers, round_significant
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report, Table
from catreg.formula.deparse import deparse_expression, make_constant
from catreg.formula.syntax import Name
from catreg.inference.distributions import compute_chi_squared_p
from catreg.summaries.comparisons import require_ratio_test
from catreg.summaries.glm import GlmLayout

PADDED_HEADERS = {"2 x log-lik.": "   2 x log-lik.", "df": "   df"}


@dataclass(frozen=True, eq=False)
class NegativeBinomialLayout(GlmLayout):
    theta: float
    theta_standard_error: float

    tool_defaults = replace(GlmLayout.tool_defaults, auxiliary_parameter_count=1)

    @property
    def aic(self) -> float:
        return -2 * self.fit.loglik + 2 * (self.fit.rank + 1)

    @property
    def conventions(self) -> Conventions:
        ratio = "IRR" if self.link_name == "log" else "exp(b)"
        return replace(super().conventions, title="Negative binomial regression", ratio=ratio)

    def format_fit(self, digits: int | None) -> list[str]:
        return ["Call:  " + "\n".join(self._format_call()), *super().format_fit(digits)[1:]]

    def format_summary(self, digits: int | None) -> list[str]:
        lines, error = super().format_summary(digits), self.theta_standard_error
        decimals = max(0, 2 - int(np.floor(np.log10(error)))) if error > 0 else 0
        theta, standard_error = (
            format_numbers([round(x, decimals)], nsmall=decimals)[0] for x in (self.theta, error)
        )
        (twice_loglik,) = format_numbers([round(2 * self.fit.loglik, 3)], nsmall=decimals)
        return [
            "Call:",
            *self._format_call(),
            *lines[lines.index("") :],
            *("", "", f"              Theta:  {theta}", f"          Std. Err.:  {standard_error}"),
            *("", f" 2 x log-likelihood:  {twice_loglik}"),
        ]

    def build_comparison(
        self, fits: Sequence[FittedModel], names: Sequence[str], test: str | None
    ) -> Report:
        require_ratio_test(test)
        fits = sorted(fits, key=lambda fit: fit.rank)
        twice_logliks = np.array([2 * fit.loglik for fit in fits])
        df = np.diff([fit.rank for fit in fits], prepend=np.nan)
        statistics = np.diff(twice_logliks, prepend=np.nan)
        columns = {
            "Model": [deparse_expression(fit.formula.right) for fit in fits],
            "theta": [cast(NegativeBinomialLayout, fit.layout).theta for fit in fits],
            "Resid. df": [fit.statistics.df_residual for fit in fits],
            "2 x log-lik.": twice_logliks,
            "Test": ["", *(f"{i} vs {i + 1}" for i in range(1, len(fits)))],
            "df": df,
            "LR stat.": statistics,
            "Pr(Chi)": compute_chi_squared_p(statistics, df),
        }
        frame = pd.DataFrame(columns, range(1, len(fits) + 1))
        heading = ["Likelihood ratio tests of Negative Binomial Models", ""]
        heading.append(f"Response: {self.fit.formula.response_label}")
        return Table(frame.iloc[:, :-1] if test == "none" else frame, heading, _format_comparison)

    def _format_call(self) -> list[str]:
        """As in R, the call shows the estimate of theta and the link."""
        theta = make_constant(round_significant(self.theta, 10))
        call = self.fit.call
        expressions = {"link": Name(self.link_name), **call.expressions, "init_theta": theta}
        return replace(call, expressions=expressions).format_lines("glm.nb")


def _format_comparison(frame: pd.DataFrame, digits: int | None) -> list[str]:
    table = frame.rename(columns=PADDED_HEADERS)
    if "Pr(Chi)" in table:
        # R prints one minus the lower tail, which is zero for the smallest p-values.
        table["Pr(Chi)"] = 1 - (1 - table["Pr(Chi)"])
    return format_frame(table, digits, "")
