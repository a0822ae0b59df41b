"""A data frame of estimates that prints as its R counterpart does."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import pandas as pd

from catreg.formatting.reports import FrameFormatter, Report
from catreg.prediction.engine.curves import Curves


class EstimateTable(pd.DataFrame, Report):
    """Selections and other results of DataFrame operations are plain frames."""

    _metadata = ["_formatter", "_curves"]  # noqa: RUF012
    _formatter: FrameFormatter
    _curves: Curves

    @classmethod
    def from_columns(
        cls, columns: pd.DataFrame | Mapping[str, Any], formatter: FrameFormatter, curves: Curves
    ) -> Self:
        table = cls(columns)
        table._formatter, table._curves = formatter, curves
        return table

    @property
    def curves(self) -> Curves:
        return self._curves.sort_rows()

    def format_lines(self, digits: int | None = None) -> list[str]:
        return [*self._formatter(self.to_frame(), digits), *self._curves.notes]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self)

    __repr__ = Report.__repr__
    _repr_html_: Callable[..., str] = Report._repr_html_
