"""Which of the data's cases a result covers, and how its values are labelled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers


@dataclass(frozen=True, eq=False)
class Cases:
    """A case is a row of the data or, in choice data, a choice set."""

    labels: pd.Index
    """The labels of all the data's cases."""
    selected_indices: Integers | None = None
    """Indices into ``labels``; None for all."""
    omitted_indices: Integers = field(default_factory=lambda: np.empty(0, np.intp))
    """Indices of the cases omitted for missing values."""
    pads_omitted: bool = False
    """Whether results show the omitted cases as NA, as under ``na_action="exclude"``."""

    def __len__(self) -> int:
        return len(self.labels if self.selected_indices is None else self.selected_indices)

    @property
    def indices(self) -> Integers:
        return (
            np.arange(len(self.labels)) if self.selected_indices is None else self.selected_indices
        )

    @property
    def output_indices(self) -> Integers:
        """The indices of the cases that results have rows for."""
        if not (self.pads_omitted and len(self.omitted_indices)):
            return self.indices
        return np.sort(np.concatenate([self.indices, self.omitted_indices]))

    @cached_property
    def index(self) -> pd.Index:
        return (
            self.labels
            if self.selected_indices is None
            else self.labels.take(self.selected_indices)
        )

    def to_series(self, values: Any) -> pd.Series:
        return self._pad_omitted_cases(pd.Series(values, self.index))

    def to_frame(self, values: Array, columns: Sequence[str]) -> pd.DataFrame:
        return self._pad_omitted_cases(pd.DataFrame(values, self.index, list(columns)))

    def _pad_omitted_cases[T: (pd.Series, pd.DataFrame)](self, result: T) -> T:
        if not (self.pads_omitted and len(self.omitted_indices)):
            return result
        order = np.argsort(np.concatenate([self.indices, self.omitted_indices]), kind="stable")
        return (
            result.reset_index(drop=True).reindex(order).set_axis(self.labels[self.output_indices])
        )


def format_omission_note(omitted_count: int) -> list[str]:
    if not omitted_count:
        return []
    return [f"({omitted_count} observation{'s' * (omitted_count > 1)} deleted due to missingness)"]
