"""The pieces that the layouts of all models share."""

from collections.abc import Sequence

import numpy as np

from catreg.core.layout import Layout
from catreg.data.rows.cases import format_omission_note
from catreg.formatting.layout import format_named_numbers
from catreg.formatting.statistics import format_coefficient_table
from catreg.inference.coefficient_tests import compute_coefficient_tests


class ModelLayout(Layout):
    def format_estimates(
        self, indices: Sequence[int], digits: int | None, gap: int = 1
    ) -> list[str]:
        values = self.fit.estimate.coefficients[indices]
        return format_named_numbers(self._list_labels(indices), values, digits, gap)

    def format_table(
        self, indices: Sequence[int], digits: int | None, column_count: int = 4, legend: bool = True
    ) -> list[str]:
        headers = self.table_headers[:column_count]
        values = compute_coefficient_tests(self.fit, len(headers))[indices]
        labels = self._list_labels(indices)
        return format_coefficient_table(labels, headers, values, digits, legend=legend)

    def format_aliased_count(self, indices: Sequence[int]) -> str:
        aliased_count = np.isnan(self.fit.estimate.coefficients[indices]).sum()
        return f" ({aliased_count} not defined because of singularities)" if aliased_count else ""

    def format_omission_note(self) -> list[str]:
        return format_omission_note(self.fit.statistics.omitted_count)

    def _list_labels(self, indices: Sequence[int]) -> list[str]:
        return [self.fit.spec.parameters[i].printed_label for i in indices]
