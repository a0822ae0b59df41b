"""What the layouts of `polr`, `clm` and `clmm` share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.families.thresholds import Thresholds
from catreg.formatting.layout import format_matrix
from catreg.formatting.numbers import format_numbers, resolve_summary_digits
from catreg.summaries.base import ModelLayout
from catreg.tables.notation import Equation, Notation


@dataclass(frozen=True, eq=False)
class CumulativeLayout(ModelLayout):
    link_name: str
    thresholds: Thresholds

    def build_equations(self, notation: Notation) -> list[Equation]:
        return notation.build_cumulative_equations(self.link_name, self.thresholds.structure)

    def format_correlation_summary(self, covariance: pd.DataFrame, digits: int | None) -> list[str]:
        """Return the summary, followed by the lower triangle of the correlation matrix."""
        covariance = covariance.dropna(how="all").dropna(axis=1)
        labels, errors = list(covariance.index), np.sqrt(np.diag(covariance))
        correlations: Array = covariance.to_numpy() / np.outer(errors, errors)
        lower_triangle = np.tril_indices(len(labels), -1)
        cells = np.full(correlations.shape, "", object)
        rounded = correlations[lower_triangle].round(resolve_summary_digits(3, digits))
        cells[lower_triangle] = format_numbers(rounded)
        table = format_matrix(labels[1:], labels[:-1], cells[1:, :-1].T.tolist(), right=False)
        return [*self.format_summary(digits), "", "Correlation of Coefficients:", *table]
