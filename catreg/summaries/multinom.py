"""The layout of R's `nnet::multinom`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.conventions import Conventions
from catreg.core.model import FittedModel
from catreg.formatting.layout import (
    format_matrix,
    format_named_numbers,
    format_number_matrix,
    format_unnamed_vector,
)
from catreg.formatting.numbers import format_number, format_numbers
from catreg.formatting.reports import Report
from catreg.inference.coefficient_tests import compute_coefficient_tests
from catreg.summaries.base import ModelLayout
from catreg.summaries.comparisons import build_deviance_table
from catreg.summaries.response_notes import format_response_note
from catreg.tables.notation import Equation, Notation


@dataclass(frozen=True, eq=False)
class MultinomLayout(ModelLayout):
    has_vector_results: bool
    has_implicit_levels: bool

    @property
    def conventions(self) -> Conventions:
        return Conventions(
            title="Multinomial logistic regression",
            ratio="RRR",
            reference=self.fit.outcomes[0],
            equation_column="y.level",
            glance=("edf", "deviance", "AIC", "nobs"),
        )

    def format_fit(self, digits: int | None) -> list[str]:
        coefficients = self.fit.estimate.coefficients
        if self.has_vector_results:
            table = format_named_numbers(self.fit.spec.labels, coefficients, digits)
        else:
            table = self._format_by_outcome(coefficients, digits)
        return self._add_call_and_statistics(["Coefficients:", *table])

    def format_summary(self, digits: int | None, has_ratios: bool = False) -> list[str]:
        values = compute_coefficient_tests(self.fit, 2 + has_ratios)
        if self.has_vector_results:
            headers = ["Values", "Std. Err.", "Value/SE"][: values.shape[1]]
            table = format_number_matrix(self.fit.spec.labels, headers, values, digits)
            return self._add_call_and_statistics(["Coefficients:", *table])
        titles = ["Coefficients:", "\nStd. Errors:", "\nValue/SE (Wald statistics):"]
        lines = []
        for title, column in zip(titles, values.T, strict=False):
            lines += [title, *self._format_by_outcome(column, digits)]
        return self._add_call_and_statistics(lines)

    def format_correlations(self, correlations: pd.DataFrame, digits: int | None) -> list[str]:
        """Format the lower triangle of `correlations`, omitting aliased coefficients."""
        correlations = correlations.dropna(how="all").dropna(axis=1, how="all")
        if len(correlations) < 2:
            return []
        labels, values = list(correlations.index), correlations.to_numpy()
        lower_triangle = np.tril_indices(len(labels), -1)
        cells = np.full(values.shape, "", object)
        cells[lower_triangle] = format_numbers(values[lower_triangle], digits)
        if len(labels) == 2:
            table = format_unnamed_vector([cells[1, 0]])
        else:
            table = format_matrix(labels[1:], labels[:-1], cells[1:, :-1].T.tolist(), right=False)
        return ["", "Correlation of Coefficients:", *table]

    def build_comparison(
        self, fits: Sequence[FittedModel], names: Sequence[str], test: str | None
    ) -> Report:
        title = "Likelihood ratio tests of Multinomial Models"
        heading = [title, "", f"Response: {self.fit.formula.response_label}"]
        return build_deviance_table(fits, test, heading)

    def build_equations(self, notation: Notation) -> list[Equation]:
        reference, *others = self.fit.outcomes
        return [
            Equation(
                notation.format_log_odds(*map(notation.format_probability, (outcome, reference))),
                notation.format_sum(
                    notation.select_parameters("location", equation=outcome), *self.fit.spec.designs
                ),
            )
            for outcome in others
        ]

    def _format_by_outcome(self, values: Array, digits: int | None) -> list[str]:
        rows, columns = self.fit.outcomes[1:], self.fit.spec.designs[0].columns
        return format_number_matrix(rows, columns, values.reshape(len(rows), -1), digits)

    def _add_call_and_statistics(self, table: list[str]) -> list[str]:
        deviance = self.fit.statistics.deviance
        # With more than two outcomes, the row labels name the modelled levels.
        needs_note = self.has_vector_results and self.has_implicit_levels
        return [
            "Call:",
            *self.fit.call.format_lines(),
            "",
            *(format_response_note(self.fit) if needs_note else []),
            *table,
            "",
            f"Residual Deviance: {format_number(deviance)}",
            f"AIC: {format_number(deviance + 2 * self.fit.rank)}",
        ]
