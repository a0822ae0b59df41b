"""Choice sets: which row of long data holds each alternative of each case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask
from catreg.data.rows.cases import Cases
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.formula.inputs.columns import as_value
from catreg.formula.values import Factor, as_factor, conform_levels

PANEL_ATTRIBUTE = "id_var"
"""The key in a frame's ``attrs`` that names the column which groups cases into a panel."""
MAX_CELLS_PER_ROW = 100
MAX_SPARSE_TABLE_CELLS = 10_000_000
"""The size limit of a set table that has more than `MAX_CELLS_PER_ROW` cells per data row."""

type IndexArgument = str | Sequence[str | Sequence[str | None] | None]
"""R's ``idx``: the case, or [case, alternative], where the case may be [case, panel]."""


@dataclass(frozen=True)
class ChoiceIndex:
    """The columns that identify a row of long data."""

    case: str
    alternative: str
    panel: str | None = None

    def add_index_columns(self, data: pd.DataFrame) -> pd.DataFrame:
        """Copy the case and alternative from the index of `data` to columns, if necessary."""
        names = self.case, self.alternative
        if all(name in data.columns for name in names):
            return data
        if data.index.nlevels < 2:
            raise CatregError(
                f"Choice data needs the columns {format_list(names)}, or an index made by dfidx(). "
                "Reshape wide data in the same way as the training data."
            )
        # Levels are matched by name if either name is present, so that their order is irrelevant.
        is_swapped = data.index.names[0] == self.alternative or data.index.names[1] == self.case
        keys: Sequence[str | int] = (1, 0) if is_swapped else (0, 1)
        if set(names) <= set(data.index.names):
            keys = names
        levels = {x: data.index.get_level_values(key) for x, key in zip(names, keys, strict=True)}
        return data.assign(**{name: x for name, x in levels.items() if name not in data.columns})


@dataclass(frozen=True, eq=False)
class ChoiceSets:
    alternatives: tuple[str, ...]
    table: Integers
    """(alternatives, cases): a data row index, or -1 where the alternative is not offered."""
    cases: Cases

    @classmethod
    def from_frame(
        cls, data: pd.DataFrame, index: ChoiceIndex, levels: tuple[str, ...] | None = None
    ) -> ChoiceSets:
        """Order cases by first appearance, and alternatives by `levels` or else their own."""
        alternatives = as_factor(as_value(data[index.alternative]))
        if levels is not None:
            alternatives = conform_levels(alternatives, levels, index.alternative)
        codes, labels = pd.factorize(data[index.case])
        labels = pd.Index(labels, name=index.case)
        return cls(alternatives.levels, build_set_table(codes, labels, alternatives), Cases(labels))

    @cached_property
    def offered(self) -> Mask:
        return np.asarray(self.table >= 0)

    @cached_property
    def first_rows(self) -> Integers:
        """One row of each case, for its case-level variables."""
        if self.offered[0].all():
            return np.asarray(self.table[0])
        return np.asarray(self.table[self.offered.argmax(axis=0), np.arange(len(self.cases))])

    @cached_property
    def rows(self) -> Integers:
        """`table`, with each -1 replaced by the first row of the same case."""
        return (
            self.table
            if self.offered.all()
            else np.where(self.offered, self.table, self.first_rows)
        )

    def get_case_codes(self, row_count: int) -> Integers:
        """Return the case index of each data row, or -1 for a row that is in no set."""
        codes = np.full(row_count + 1, -1)
        codes[self.table] = np.arange(self.table.shape[1])
        return codes[:-1]

    def select_cases(self, case_mask: Mask) -> ChoiceSets:
        if case_mask.all():
            return self
        cases = replace(self.cases, selected_indices=self.cases.indices[case_mask])
        return ChoiceSets(self.alternatives, self.table[:, case_mask], cases)

    def select_alternatives(self, alternatives: list[str]) -> ChoiceSets:
        order = [self.alternatives.index(name) for name in alternatives]
        return ChoiceSets(tuple(alternatives), self.table[order], self.cases)

    def gather_rows(self, row_values: Array, fill_value: float) -> Array:
        """Arrange `row_values` as (alternatives, cases), with `fill_value` where not offered."""
        padded: Array = np.concatenate((row_values, fill_value), axis=None)
        return padded.take(self.table)


def parse_index_columns(
    idx: IndexArgument | None, data: pd.DataFrame
) -> tuple[str | None, str | None, str | None]:
    """Return the case, alternative and panel columns of R's nested ``idx`` argument."""
    entries: list[Any] = [idx] if isinstance(idx, str) else list(idx or [])
    case, alternative, *_ = [*entries, None, None]
    case_entries: list[Any] = list(case) if isinstance(case, list | tuple) else [case]
    case, panel, *_ = [*case_entries, None]
    alternative = alternative[0] if isinstance(alternative, list | tuple) else alternative
    for name in case, alternative, panel:
        if name is not None and name not in data.columns:
            raise CatregError(
                f"idx names {name!r}, which is not a column of data. "
                + format_suggestion(name, data.columns)
            )
    return case, alternative, panel


def build_set_table(case_codes: Integers, labels: pd.Index, alternatives: Factor) -> Integers:
    """Return `ChoiceSets.table`; raise for a missing or duplicate (case, alternative) pair."""
    if min(case_codes.min(initial=0), alternatives.codes.min(initial=0)) < 0:
        raise CatregError(
            "Some rows have no case or no alternative, at positions "
            f"{format_list(np.flatnonzero((case_codes < 0) | (alternatives.codes < 0)))}. "
            "Fill in or drop those rows."
        )
    shape = len(alternatives.levels), len(labels)
    if shape[0] * shape[1] > max(MAX_CELLS_PER_ROW * len(case_codes), MAX_SPARSE_TABLE_CELLS):
        raise CatregError(
            f"There are {shape[0]:,} alternatives, but a case offers only "
            f"{len(case_codes) / shape[1]:.0f}. Is the column of alternatives an identifier?"
        )
    flat_indices = alternatives.codes * np.intp(shape[1]) + case_codes
    table = np.full(shape[0] * shape[1], -1)
    table[flat_indices] = np.arange(len(flat_indices))
    if np.count_nonzero(table >= 0) < len(flat_indices):
        duplicate_cases = labels[
            np.unique(case_codes[table[flat_indices] != np.arange(len(flat_indices))])
        ]
        raise CatregError(
            f"Choice set {format_list(duplicate_cases)} lists an alternative more than once. "
            "Drop the repeated rows, or check the columns that index the data."
        )
    return table.reshape(shape)
