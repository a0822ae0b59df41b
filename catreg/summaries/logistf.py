"""The layout of R's `logistf`."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.formatting.layout import format_number_matrix
from catreg.formatting.numbers import format_number
from catreg.inference.distributions import compute_chi_squared_p
from catreg.inference.hypotheses import compute_joint_wald
from catreg.summaries.glm import GlmLayout


class LogistfFields(Protocol):
    @property
    def method(self) -> str: ...

    @property
    def method_ci(self) -> str: ...

    @property
    def df(self) -> int: ...

    @property
    def n(self) -> float: ...

    def to_frame(self) -> pd.DataFrame: ...


@dataclass(frozen=True, eq=False)
class LogistfLayout(GlmLayout):
    fields: LogistfFields

    def format_fit(self, digits: int | None) -> list[str]:
        return [
            *self.fit.call.format_lines(),
            f"Model fitted by {self.fields.method}",
            f"Confidence intervals and p-values by {self.fields.method_ci}",
            "",
            *self._format_response_note(),
            "Coefficients:",
            *self.format_estimates(range(len(self.fit.spec.parameters)), digits),
            "",
            self._format_ratio_test(digits),
        ]

    def format_summary(self, digits: int | None) -> list[str]:
        fit, table, df = self.fit, self.fields.to_frame(), self.fields.df
        is_estimated = ~np.isnan(fit.estimates)
        factor: Array = fit.estimate.covariance_factor[is_estimated]
        # R's statistic includes the intercept, although its degrees of freedom do not.
        wald = compute_joint_wald(fit.estimates[is_estimated], factor, fit.rank)
        p_value = format_number(float(compute_chi_squared_p(wald, df)), digits)
        return [
            *fit.call.format_lines(),
            "",
            *self._format_response_note(),
            f"Model fitted by {self.fields.method}",
            "Coefficients:",
            *format_number_matrix(fit.spec.labels, list(table.columns), table.to_numpy(), digits),
            "",
            "Method: 1-Wald, 2-Profile penalized log-likelihood, 3-None",
            "",
            self._format_ratio_test(digits),
            f"Wald test = {format_number(wald, digits)} on {df} df, p = {p_value}",
        ]

    def _format_ratio_test(self, digits: int | None) -> str:
        statistic = 2 * (self.fit.statistics.objective_value - self.fit.null.loglik)
        p_value = float(compute_chi_squared_p(statistic, self.fields.df))
        return (
            f"Likelihood ratio test={format_number(statistic, digits)} on {self.fields.df} df, "
            f"p={format_number(p_value, digits)}, n={format_number(self.fields.n)}"
        )
