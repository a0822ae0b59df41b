"""The named list that R's `predict` returns with standard errors or intervals."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from catreg.errors import match_argument
from catreg.formatting.objects import format_object
from catreg.formatting.reports import Report


@dataclass(frozen=True, eq=False, repr=False)
class PredictionList(Report):
    """R's list of results. Each part is also an attribute, such as `fit` or `se_fit`."""

    parts: Mapping[str, pd.Series | pd.DataFrame]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "parts" or name.replace("_", ".") not in self.parts:
            raise AttributeError(name)
        return self.parts[name.replace("_", ".")]

    def __getitem__(self, name: Any) -> Any:
        return self.parts[match_argument("part", name.replace("_", "."), self.parts)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def format_lines(self, digits: int | None = None) -> list[str]:
        return [
            line
            for name, part in self.parts.items()
            for line in (f"${name}", *format_object(part, digits), "")
        ]

    def to_frame(self) -> pd.DataFrame:
        frames = [
            part.add_prefix(f"{name}.") if isinstance(part, pd.DataFrame) else part.rename(name)
            for name, part in self.parts.items()
        ]
        return pd.concat(frames, axis=1)
