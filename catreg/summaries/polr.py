"""The layout of R's `MASS::polr`."""

from collections.abc import Sequence

import numpy as np

from catreg.core.conventions import Conventions
from catreg.core.model import FittedModel
from catreg.core.tool_defaults import ToolDefaults
from catreg.formatting.layout import format_matrix, format_number_matrix
from catreg.formatting.numbers import format_number, format_numbers, resolve_summary_digits
from catreg.formatting.reports import Report
from catreg.inference.coefficient_tests import compute_coefficient_tests
from catreg.summaries.comparisons import build_deviance_table
from catreg.summaries.cumulative import CumulativeLayout


class PolrLayout(CumulativeLayout):
    tool_defaults = ToolDefaults(
        uses_profile_intervals=True, drops_single_interval=True, coef_has_thresholds=False
    )

    @property
    def conventions(self) -> Conventions:
        coef_types = {"location": "coefficient", "threshold": "scale"}
        return Conventions.from_link(
            self.link_name, "ordered", coef_types=coef_types, has_p_values=False
        )

    @property
    def table_headers(self) -> Sequence[str]:
        return "Value", "Std. Error", "t value"

    def format_fit(self, digits: int | None) -> list[str]:
        spec = self.fit.spec
        return self._add_call_and_statistics(
            self.format_estimates(spec.find_parameters("location"), digits),
            self.format_estimates(spec.find_parameters("threshold"), digits),
        )

    def format_summary(self, digits: int | None) -> list[str]:
        digits, values = resolve_summary_digits(3, digits), compute_coefficient_tests(self.fit, 3)
        labels, headers, slopes = self.fit.spec.labels, self.table_headers, []
        if slope_count := len(self.fit.spec.find_parameters("location")):
            slopes = format_number_matrix(
                labels[:slope_count], headers, values[:slope_count], digits
            )
        # R formats the thresholds together with all the rounded estimates.
        cells = np.reshape(format_numbers(values.round(digits).ravel()), values.shape)
        columns = cells[slope_count:].T.tolist()
        thresholds = format_matrix(labels[slope_count:], headers, columns, right=False)
        return self._add_call_and_statistics(slopes, thresholds)

    def build_comparison(
        self, fits: Sequence[FittedModel], names: Sequence[str], test: str | None
    ) -> Report:
        title = "Likelihood ratio tests of ordinal regression models"
        heading = [title, "", f"Response: {self.fit.formula.response_label}"]
        return build_deviance_table(fits, test, heading)

    def _add_call_and_statistics(self, slopes: list[str], thresholds: list[str]) -> list[str]:
        deviance = self.fit.statistics.deviance
        return [
            "Call:",
            *self.fit.call.format_lines(),
            "",
            *(["Coefficients:", *slopes] if slopes else ["No coefficients"]),
            "",
            "Intercepts:",
            *thresholds,
            "",
            f"Residual Deviance: {format_number(deviance, nsmall=2)}",
            f"AIC: {format_number(deviance + 2 * self.fit.rank, nsmall=2)}",
            *self.format_omission_note(),
        ]
