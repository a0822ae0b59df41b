"""The mapping between rows and cases: one row per case, or one row per alternative of a case."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask
from catreg.core.capabilities import get_choice_index
from catreg.core.model import FittedModel
from catreg.data.choice.sets import ChoiceIndex, ChoiceSets


@dataclass(frozen=True, eq=False)
class CaseIndexer(ABC):
    """Locates the cases in one table, whose index is a `RangeIndex`."""

    has_independent_rows: ClassVar[bool]
    """Whether any selection of rows, with repetitions, is again a table of cases."""

    case_labels: pd.Index
    alternatives: tuple[str, ...] = ()
    """The alternatives that have rows of their own."""
    case_columns: tuple[str, ...] = ()
    alternative_columns: tuple[str, ...] = ()
    """These two name the identifier columns, if there are any."""

    @property
    @abstractmethod
    def row_table(self) -> Integers:
        """(rows per case, cases): row indices. Another row of its case replaces an absent one."""

    @property
    @abstractmethod
    def availability(self) -> Mask:
        """(rows per case, cases): False where the alternative is absent from the case."""

    @property
    @abstractmethod
    def case_indices(self) -> Integers:
        """The case of each row."""

    @abstractmethod
    def find_rows(self, alternative: str | None = None) -> Integers:
        """Return one row index per case: that of `alternative`, or the first."""

    @abstractmethod
    def select_case_values(self, column: pd.Series, alternative: str | None = None) -> pd.Series:
        """Return `column` at the rows of `find_rows`."""

    @abstractmethod
    def is_alternative_specific(self, column: pd.Series) -> bool:
        """Whether `column` differs between the rows of some case."""

    @abstractmethod
    def align_case_values(self, values: Array, labels: pd.Index) -> Array:
        """Reorder the `values` of the training cases, which have `labels`, to match this table."""

    @abstractmethod
    def build_grid_rows(self, case_count: int) -> pd.DataFrame:
        """Return the rows of `case_count` new cases, with only the identifier columns."""

    @abstractmethod
    def replicate_cases(self, data: pd.DataFrame, copy_count: int) -> pd.DataFrame:
        """Stack copies of `data`, each with distinct case identifiers."""

    @abstractmethod
    def label_rows(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return `data` with the index that `build_row_keys` needs."""

    @abstractmethod
    def build_row_keys(self, data: pd.DataFrame) -> pd.Index:
        """Return the keys that identify the rows of any table of this structure."""


class RowIndexer(CaseIndexer):
    """Each row is a case."""

    has_independent_rows = True

    @property
    def row_table(self) -> Integers:
        return self.case_indices[None]

    @property
    def availability(self) -> Mask:
        return np.ones((1, len(self.case_labels)), bool)

    @property
    def case_indices(self) -> Integers:
        return np.arange(len(self.case_labels))

    def find_rows(self, alternative: str | None = None) -> Integers:
        return self.case_indices

    def select_case_values(self, column: pd.Series, alternative: str | None = None) -> pd.Series:
        return column

    def is_alternative_specific(self, column: pd.Series) -> bool:
        return False

    def align_case_values(self, values: Array, labels: pd.Index) -> Array:
        return values

    def build_grid_rows(self, case_count: int) -> pd.DataFrame:
        return pd.DataFrame(index=pd.RangeIndex(case_count))

    def replicate_cases(self, data: pd.DataFrame, copy_count: int) -> pd.DataFrame:
        return _tile_rows(data, copy_count)

    def label_rows(self, data: pd.DataFrame) -> pd.DataFrame:
        return data.set_axis(self.case_labels)

    def build_row_keys(self, data: pd.DataFrame) -> pd.Index:
        return data.index


@dataclass(frozen=True, eq=False, kw_only=True)
class ChoiceSetIndexer(CaseIndexer):
    """Each row is one alternative of a case."""

    has_independent_rows = False

    choice_index: ChoiceIndex
    sets: ChoiceSets
    row_count: int

    @property
    def row_table(self) -> Integers:
        return self.sets.rows

    @property
    def availability(self) -> Mask:
        return self.sets.offered

    @property
    def case_indices(self) -> Integers:
        return self.sets.get_case_codes(self.row_count)

    def find_rows(self, alternative: str | None = None) -> Integers:
        if alternative is None:
            return self.sets.first_rows
        return np.asarray(self.sets.rows[self.alternatives.index(alternative)])

    def select_case_values(self, column: pd.Series, alternative: str | None = None) -> pd.Series:
        return column.take(self.find_rows(alternative)).reset_index(drop=True)

    def is_alternative_specific(self, column: pd.Series) -> bool:
        codes = pd.factorize(column)[0]
        return bool((codes[self.sets.rows] != codes[self.sets.first_rows]).any())

    def align_case_values(self, values: Array, labels: pd.Index) -> Array:
        return np.asarray(values[labels.get_indexer(self.case_labels)])

    def build_grid_rows(self, case_count: int) -> pd.DataFrame:
        case_ids = np.repeat(np.arange(1, case_count + 1), len(self.alternatives))
        alternatives = pd.Categorical(self.alternatives * case_count, self.alternatives)
        index = self.choice_index
        return pd.DataFrame({index.case: case_ids, index.alternative: alternatives})

    def replicate_cases(self, data: pd.DataFrame, copy_count: int) -> pd.DataFrame:
        copies = _tile_rows(data, copy_count)
        first_ids = np.arange(copy_count)[:, None] * len(self.case_labels) + 1
        copies[self.choice_index.case] = (first_ids + self.case_indices).ravel()
        return copies

    def label_rows(self, data: pd.DataFrame) -> pd.DataFrame:
        return data

    def build_row_keys(self, data: pd.DataFrame) -> pd.Index:
        return pd.MultiIndex.from_frame(data[[*self.case_columns, *self.alternative_columns]])


def build_case_indexer(fit: FittedModel, data: pd.DataFrame) -> CaseIndexer:
    """Group the rows of `data`, which is in the layout of the training data, into cases."""
    if (index := get_choice_index(fit)) is None:
        return RowIndexer(data.index)
    sets = ChoiceSets.from_frame(data.reset_index(drop=True), index, fit.outcomes)
    return ChoiceSetIndexer(
        case_labels=sets.cases.labels,
        alternatives=fit.outcomes,
        case_columns=(index.case,),
        alternative_columns=(index.alternative,),
        choice_index=index,
        sets=sets,
        row_count=len(data),
    )


def _tile_rows(data: pd.DataFrame, copy_count: int) -> pd.DataFrame:
    return data.take(np.tile(np.arange(len(data)), copy_count)).reset_index(drop=True)
