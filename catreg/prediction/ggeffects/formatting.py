"""The printout of `ggpredict`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catreg.formatting.layout import measure_width, pad_cells
from catreg.formatting.numbers import format_number
from catreg.formula.inputs.columns import format_level

GROUPING_COLUMNS = ("group", "facet", "panel", "grid")
OUTCOME_COLUMN = "response.level"


@dataclass(frozen=True)
class AdjustedPredictionFormatter:
    response: str
    focal: tuple[str, ...]
    adjusted_values: Mapping[str, Any]
    level: float
    quantity: str = "probabilities"

    def __call__(self, frame: pd.DataFrame, digits: int | None) -> list[str]:
        decimals = 2 if digits is None else digits
        titles = {OUTCOME_COLUMN: self.response} if OUTCOME_COLUMN in frame else {}
        titles |= zip(GROUPING_COLUMNS, self.focal[1:], strict=False)
        titles = {name: title for name, title in titles.items() if frame[name].nunique() > 1}
        groups = list(frame.groupby(list(titles), observed=True)) if titles else [((), frame)]
        max_rows = 8 if len(groups) == 1 else 6 if len(groups) < 4 else 5 if len(groups) < 6 else 4
        lines = [f"# Predicted {self.quantity} of {self.response}"]
        for key, group in groups:
            heading = [f"{name}: {x}" for name, x in zip(titles.values(), key, strict=True)]
            lines += ["", *heading, ""] if heading else [""]
            lines += self._format_table(_select_printed_rows(group, max_rows), decimals)
        return [*lines, *self._format_adjusted_values()]

    def _format_adjusted_values(self) -> list[str]:
        if not self.adjusted_values:
            return []
        names, values = list(self.adjusted_values), self.adjusted_values.values()
        cells = [f"{x:.2f}" if isinstance(x, float) else format_level(x) for x in values]
        pairs = zip(pad_cells(names, True), pad_cells(cells, True), strict=True)
        return ["", "Adjusted for:", *(f"* {name} = {cell}" for name, cell in pairs)]

    def _format_table(self, group: pd.DataFrame, decimals: int) -> list[str]:
        def format_fixed(name: str) -> list[str]:
            return ["NA" if np.isnan(x) else f"{x:.{decimals}f}" for x in group[name]]

        is_numeric = group["x"].dtype.kind in "fiu"
        if is_numeric and (group["x"] % 1).any():
            labels = format_fixed("x")
        else:
            labels = [format_level(x) for x in group["x"].tolist()]
        if len(set(labels)) < len(labels):
            labels = [format_number(x, 3) for x in group["x"]]
        columns = [
            pad_cells([self.focal[0], *labels], is_numeric),
            pad_cells(["Predicted", *format_fixed("predicted")], True),
        ]
        if "conf.low" in group:
            lower, upper = (pad_cells(format_fixed(x), True) for x in ("conf.low", "conf.high"))
            limits = zip(lower, upper, strict=True)
            title = f"{format_number(100 * self.level)}% CI"
            columns.append(pad_cells([title, *map(", ".join, limits)], True))
        header, *rows = map(" | ".join, zip(*columns, strict=True))
        return [header, "-" * measure_width(header), *rows]


def _select_printed_rows(group: pd.DataFrame, max_rows: int) -> pd.DataFrame:
    if len(group) <= max_rows:
        return group
    indices = np.linspace(1, len(group), max_rows + 1).round().astype(int) - 1
    return group.take(np.delete(indices, -2))
