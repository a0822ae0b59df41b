"""The layout of R's `glm`."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from catreg.core.conventions import Conventions
from catreg.core.tool_defaults import ToolDefaults
from catreg.formatting.layout import format_matrix
from catreg.formatting.numbers import (
    format_number,
    format_numbers,
    resolve_summary_digits,
    round_significant,
)
from catreg.summaries.base import ModelLayout
from catreg.summaries.response_notes import format_response_note
from catreg.tables.notation import Equation, Notation

GLANCE = ("null.deviance", "df.null", "logLik", "AIC", "BIC", "deviance", "df.residual", "nobs")
RATIO_TITLES = {"binomial": "Risk Ratio", "poisson": "IRR"}


@dataclass(frozen=True, eq=False)
class GlmLayout(ModelLayout):
    family_name: str
    link_name: str
    has_implicit_levels: bool

    tool_defaults = ToolDefaults(
        uses_profile_intervals=True, drops_single_interval=True, wald_test="F", shows_deviance=True
    )

    @property
    def description(self) -> str:
        return f"{self.family_name}, link: {self.link_name}"

    @property
    def conventions(self) -> Conventions:
        if not self.fit.spec.is_binary or self.link_name in ("log", "identity"):
            ratio = "exp(b)"
            if self.link_name == "log":
                ratio = RATIO_TITLES.get(self.family_name.removeprefix("quasi"), ratio)
            title = f"Generalized linear model ({self.description})"
            conventions = Conventions(title=title, ratio=ratio, glance=GLANCE, fitted="link")
            is_count = self.family_name.endswith("poisson") or self.family_name.startswith(
                "Negative Binomial"
            )
            return replace(conventions, means_name="counts") if is_count else conventions
        return Conventions.from_link(self.link_name, glance=GLANCE, fitted="link")

    @property
    def null_deviance(self) -> float:
        return self.fit.statistics.compute_deviance(self.fit.null)

    @property
    def df_null(self) -> int:
        return int(self.fit.statistics.nobs) - self.fit.spec.designs[0].terms.intercept

    @property
    def aic(self) -> float:
        return -2 * self.fit.loglik + 2 * (self.fit.rank + self.fit.statistics.estimates_dispersion)

    def format_fit(self, digits: int | None) -> list[str]:
        digits, statistics = resolve_summary_digits(3, digits), self.fit.statistics
        null_deviance, deviance, aic = (
            format_number(round_significant(x, digits))
            for x in (self.null_deviance, statistics.deviance, self.aic)
        )
        table = ["No coefficients", ""]
        if indices := range(len(self.fit.spec.parameters)):
            table = ["Coefficients:", *self.format_estimates(indices, digits, gap=2)]
        df_residual = statistics.df_residual
        return [
            "Call:  " + "\n".join(self.fit.call.format_lines()),
            "",
            *self._format_response_note(),
            *table,
            "",
            f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {df_residual} Residual",
            *(f"  {note}" for note in self.format_omission_note()),
            f"Null Deviance:\t    {null_deviance}",
            f"Residual Deviance: {deviance} \tAIC: {aic}",
        ]

    def format_summary(self, digits: int | None) -> list[str]:
        digits, statistics = resolve_summary_digits(3, digits), self.fit.statistics
        deviances = format_numbers([self.null_deviance, statistics.deviance], max(5, digits + 1))
        df = format_numbers([self.df_null, statistics.df_residual], digits=15)
        table = ["No Coefficients"]
        if indices := range(len(self.fit.spec.parameters)):
            title = f"Coefficients:{self.format_aliased_count(indices)}"
            table = [title, *self.format_table(indices, digits)]
        dispersion = format_number(statistics.dispersion)
        return [
            "Call:",
            *self.fit.call.format_lines(),
            "",
            *self._format_response_note(),
            *table,
            "",
            f"(Dispersion parameter for {self.family_name} family taken to be {dispersion})",
            "",
            f"    Null deviance: {deviances[0]}  on {df[0]}  degrees of freedom",
            f"Residual deviance: {deviances[1]}  on {df[1]}  degrees of freedom",
            *(f"  {note}" for note in self.format_omission_note()),
            f"AIC: {format_number(self.aic, max(4, digits + 1))}",
            "",
            f"Number of Fisher Scoring iterations: {self.fit.estimate.convergence.iterations}",
        ]

    def format_correlation_summary(
        self, correlations: pd.DataFrame, digits: int | None
    ) -> list[str]:
        """Return the summary, followed by the lower triangle of `correlations`."""
        lines, labels = self.format_summary(digits), list(correlations.index)
        if len(labels) < 2:
            return lines
        triangle = np.tril_indices(len(labels), -1)
        cells = np.full(correlations.shape, "", object)
        cells[triangle] = format_numbers(correlations.to_numpy()[triangle].round(2), nsmall=2)
        table = format_matrix(labels[1:], labels[:-1], cells[1:, :-1].T.tolist(), right=False)
        return [*lines, "", "Correlation of Coefficients:", *table]

    def build_equations(self, notation: Notation) -> list[Equation]:
        if self.fit.spec.is_binary:
            mean = notation.format_probability(self.fit.outcomes[1])
        else:
            mean = f"E({notation.format_name(self.fit.outcomes[0])})"
        right = notation.format_sum(notation.select_parameters("location"), *self.fit.spec.designs)
        left = {"identity": mean, "inverse": f"{mean}^{{-1}}", "1/mu^2": f"{mean}^{{-2}}"}
        return [
            Equation(left.get(self.link_name) or notation.format_link(self.link_name, mean), right)
        ]

    def _format_response_note(self) -> list[str]:
        return format_response_note(self.fit) if self.has_implicit_levels else []
