"""The layout of R's `loglm`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.formatting.layout import format_number_matrix
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report, Table
from catreg.formula.deparse import deparse_expression
from catreg.inference.distributions import compute_chi_squared_p
from catreg.summaries.comparisons import require_ratio_test
from catreg.summaries.glm import GlmLayout

P_VALUE_HEADER = "P(> Delta(Dev)"
"""As in R, the parenthesis is not closed."""


@dataclass(frozen=True, eq=False)
class LoglinearLayout(GlmLayout):
    pearson: float

    tool_defaults = replace(
        GlmLayout.tool_defaults, shows_deviance=False, selection_criterion="deviance"
    )

    def build_tests(self) -> pd.DataFrame:
        """Return the tests of the model against the saturated model."""
        df = self.fit.statistics.df_residual
        statistics: Array = np.array([self.fit.statistics.deviance, self.pearson]) * (df > 0)
        p_values = compute_chi_squared_p(statistics, df) if df else 1.0
        columns = {"X^2": statistics, "df": df, "P(> X^2)": p_values}
        return pd.DataFrame(columns, ["Likelihood Ratio", "Pearson"])

    def format_fit(self, digits: int | None) -> list[str]:
        return ["Call:", *self.fit.call.format_lines("loglm"), "", *self._format_tests(digits)]

    def format_summary(self, digits: int | None) -> list[str]:
        return ["Formula:", _format_formula(self.fit), "", *self._format_tests(digits)]

    def build_anova(self, test_type: str | None) -> Report | None:
        return self.fit if test_type is None else None

    def build_comparison(
        self, fits: Sequence[FittedModel], names: Sequence[str], test: str | None
    ) -> Report:
        require_ratio_test(test)
        fits = sorted(fits, key=lambda fit: fit.rank)
        df: Array = np.array([*(fit.statistics.df_residual for fit in fits), 0], float)
        deviances: Array = np.array([*(fit.statistics.deviance for fit in fits), 0]) * (df > 0)
        reductions, df_changes = (-np.diff(x, prepend=np.nan) for x in (deviances, df))
        p_values = compute_chi_squared_p(reductions, df_changes)
        columns = {
            "Deviance": deviances,
            "df": df,
            "Delta(Dev)": reductions,
            "Delta(df)": df_changes,
            P_VALUE_HEADER: np.where((df_changes == 0) & (reductions == 0), 1, p_values),
        }
        labels = [f"Model {i + 1}" for i in range(len(fits))]
        heading = ["LR tests for hierarchical log-linear models", ""]
        for label, fit in zip(labels, fits, strict=True):
            heading += [f"{label}:", f" {_format_formula(fit)}"]
        frame = pd.DataFrame(columns, [*labels, "Saturated"])
        return Table(frame, [*heading, ""], _format_comparison)

    def _format_tests(self, digits: int | None) -> list[str]:
        tests = self.build_tests()
        # R prints one minus the lower tail, which is zero for the smallest p-values.
        tests["P(> X^2)"] = 1 - (1 - tests["P(> X^2)"])
        rows, headers = list(tests.index), list(tests.columns)
        return ["Statistics:", *format_number_matrix(rows, headers, tests.to_numpy(float), digits)]


def _format_formula(fit: FittedModel) -> str:
    return deparse_expression(fit.call.expressions["formula"])


def _format_comparison(frame: pd.DataFrame, digits: int | None) -> list[str]:
    return format_frame(frame.round({P_VALUE_HEADER: 5}), digits, "")
