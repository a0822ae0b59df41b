"""The result of `predict` with `se_fit=True` for a `glm`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from catreg.formatting.objects import format_object
from catreg.formatting.reports import Report
from catreg.models.prediction_list import PredictionList


@dataclass(frozen=True, eq=False, repr=False)
class GlmPrediction[T: (pd.Series, pd.DataFrame)](Report):
    """R's list. It also unpacks as the tuple `(fit, se_fit, residual_scale)`."""

    fit: T
    se_fit: T
    residual_scale: float

    def __iter__(self) -> Iterator[Any]:
        return iter((self.fit, self.se_fit, self.residual_scale))

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return tuple(self)[key]
        is_scale = key.replace("_", ".") == "residual.scale"
        return self.residual_scale if is_scale else self._to_list()[key]

    def format_lines(self, digits: int | None = None) -> list[str]:
        scale: list[str] = format_object([self.residual_scale], digits)
        return [*self._to_list().format_lines(digits), "$residual.scale", *scale]

    def to_frame(self) -> pd.DataFrame:
        return self._to_list().to_frame().assign(**{"residual.scale": self.residual_scale})

    def _to_list(self) -> PredictionList:
        return PredictionList({"fit": self.fit, "se.fit": self.se_fit})
