"""The results of tools whose R counterparts print: each has R's text and a frame of numbers."""

import html
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from catreg.arrays import Array
from catreg.errors import CatregError, format_suggestion
from catreg.formatting.statistics import format_anova_table

type FrameFormatter = Callable[[pd.DataFrame, int | None], list[str]]
"""From a frame and a number of significant digits to printed lines."""


class Report(ABC):
    """Prints R's text through ``str`` and ``repr``; ``to_frame`` gives the numbers."""

    @abstractmethod
    def format_lines(self, digits: int | None = None) -> list[str]:
        """Return R's printout. An element may contain line breaks."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """Return the report's table, with R's labels."""

    def format_text(self, digits: int | None = None) -> str:
        lines = "\n".join(self.format_lines(digits)).split("\n")
        return "\n".join(line.rstrip() for line in lines).strip("\n")

    def print(self, digits: int | None = None) -> None:
        print(self.format_text(digits))

    def __str__(self) -> str:
        return self.format_text()

    def __repr__(self) -> str:
        return self.format_text()

    def _repr_html_(self) -> str:
        text = html.escape(self.format_text())
        return f'<pre style="white-space: pre; overflow-x: auto">{text}</pre>'

    def __getitem__(self, columns: str | list[str]) -> Any:
        frame = self.to_frame()
        for name in columns if isinstance(columns, list) else [columns]:
            if name not in frame.columns:
                raise CatregError(
                    f"The report has no column {name!r}. {format_suggestion(name, frame.columns)}"
                )
        return frame[columns]


def format_labels(index: pd.Index) -> list[str]:
    """Convert each label to a string, joining the levels of a MultiIndex with spaces."""
    return [" ".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in index]


def _format_anova_frame(frame: pd.DataFrame, digits: int | None) -> list[str]:
    return format_anova_table(
        format_labels(frame.index), format_labels(frame.columns), frame.to_numpy(float), digits
    )


@dataclass(frozen=True, repr=False, eq=False)
class Table(Report):
    """One table between a heading and a footer."""

    frame: pd.DataFrame
    heading: Sequence[str] = ()
    formatter: FrameFormatter = _format_anova_frame
    footer: Sequence[str] = ()

    def format_lines(self, digits: int | None = None) -> list[str]:
        return [*self.heading, *self.formatter(self.frame, digits), *self.footer]

    def to_frame(self) -> pd.DataFrame:
        return self.frame.copy()

    def __getattr__(self, name: str) -> Any:
        """Return a column, as R's ``table$Df`` does, or an indexer or axis of the frame."""
        if not name.startswith("_") and name != "frame":
            if name in ("loc", "iloc", "index", "columns", "shape"):
                return getattr(self.to_frame(), name)
            for column in self.frame.columns:
                if str(column).replace(".", "_") == name:
                    return self[column]
        raise AttributeError(f"The table has no column or attribute {name!r}.")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.frame, dtype=dtype)


@dataclass(frozen=True, repr=False, eq=False)
class Sections(Report):
    """Several reports under one heading, such as one per dichotomy, indexed by name."""

    reports: Mapping[str, Report]
    heading: Sequence[str] = ()
    blank_line_count: int = 2
    """The number of blank lines between two reports."""

    def format_lines(self, digits: int | None = None) -> list[str]:
        texts = [part.format_text(digits) for part in self.reports.values()]
        return [*self.heading, ("\n" * (self.blank_line_count + 1)).join(texts)]

    def to_frame(self) -> pd.DataFrame:
        return pd.concat({name: part.to_frame() for name, part in self.reports.items()})

    def __getitem__(self, key: str | list[str]) -> Any:
        if isinstance(key, str) and key in self.reports:
            return self.reports[key]
        return super().__getitem__(key)
