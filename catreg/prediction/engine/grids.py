"""Grids, in which focal variables are crossed and the others are held at typical values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from catreg.data.choice.opposite import mark_original_signs
from catreg.errors import CatregError, format_list
from catreg.prediction.engine.case_frames import CaseFrame
from catreg.prediction.engine.catalog import VariableCatalog
from catreg.prediction.engine.variables import (
    MAX_GRID_ROWS,
    DataVariable,
    TypicalValueFunction,
    compute_mean_or_mode,
    convert_for_display,
)

ALTERNATIVE_COLUMN = "alternative"
"""Names the alternative whose value is set, if a focal variable is alternative-specific."""


@dataclass(frozen=True, eq=False)
class PredictionGrid:
    catalog: VariableCatalog
    table: pd.DataFrame
    """A row for each case, and a column for each focal variable."""
    fixed_values: Mapping[str, Any] = field(default_factory=dict)
    """The user's values for non-focal variables."""
    compute_typical: TypicalValueFunction = compute_mean_or_mode

    @classmethod
    def from_focal_values(
        cls,
        catalog: VariableCatalog,
        focal_values: Mapping[str, pd.Series],
        settings: Mapping[str, Any],
        compute_typical: TypicalValueFunction,
        last_fastest: bool = False,
    ) -> Self:
        fixed = {k: catalog.get_focal_variable(k).parse_scalar(x) for k, x in settings.items()}
        if conflicts := [name for name in fixed if name in focal_values]:
            raise CatregError(f"{format_list(conflicts)} cannot be both focal and held fixed.")
        table = cross_values(add_alternative_column(catalog, focal_values), last_fastest)
        return cls(catalog, table, fixed, compute_typical)

    @cached_property
    def held_values(self) -> dict[str, Any]:
        """The value of each non-focal variable; by alternative if it is alternative-specific."""
        return {
            part.name: self._find_held_value(part)
            for variable in self._held_variables
            for part in self.catalog.split_by_alternative(variable)
        }

    @property
    def display_table(self) -> pd.DataFrame:
        columns = {name: convert_for_display(values) for name, values in self.table.items()}
        return pd.DataFrame(columns, self.table.index)

    def to_case_frame(self) -> CaseFrame:
        catalog = self.catalog
        identifiers = catalog.indexer.build_grid_rows(len(self.table))
        columns: dict[Any, Any] = dict(identifiers.items())
        for variable in self._held_variables:
            values = [self.held_values[x.name] for x in catalog.split_by_alternative(variable)]
            indices = np.arange(len(identifiers)) % len(values)
            columns[variable.name] = variable.parse_values(values).array.take(indices)
        frame = pd.DataFrame(columns, identifiers.index)
        if catalog.indexer.case_columns:
            mark_original_signs(frame)
        cases = catalog.build_case_frame(frame)
        cases = assign_grid_values(cases, catalog, self.table)
        for name, value in self.fixed_values.items():
            if (variable := catalog.get_variable(name)).column in catalog.computed_columns:
                cases = cases.assign_variable(variable, pd.Series([value]))
        return cases

    @property
    def _held_variables(self) -> list[DataVariable]:
        """A focal alternative-specific variable is still held for the other alternatives."""
        variables = map(self.catalog.get_variable, self.catalog.input_columns)
        return [x for x in variables if x.is_alternative_specific or x.name not in self.table]

    def _find_held_value(self, variable: DataVariable) -> Any:
        for name in variable.name, variable.column:
            if name in self.fixed_values:
                return self.fixed_values[name]
        return self.compute_typical(variable)


def add_alternative_column(
    catalog: VariableCatalog, focal_values: Mapping[str, pd.Series]
) -> dict[str, pd.Series]:
    """Change one alternative at a time, because a change to all of them would cancel."""
    if not any(catalog.get_variable(name).spans_alternatives for name in focal_values):
        return dict(focal_values)
    labels = catalog.indexer.alternatives
    return {**focal_values, ALTERNATIVE_COLUMN: pd.Series(pd.Categorical(labels, labels))}


def cross_values(columns: Mapping[str, pd.Series], last_fastest: bool = False) -> pd.DataFrame:
    """Return all combinations; by default, the first column varies fastest."""
    sizes = [len(values) for values in columns.values()]
    validate_grid_size(math.prod(sizes))
    rows = pd.RangeIndex(math.prod(sizes))
    indices = np.unravel_index(rows, sizes, "C" if last_fastest else "F") if sizes else ()
    pairs = zip(columns.items(), indices, strict=True)
    return pd.DataFrame({name: values.array.take(i) for (name, values), i in pairs}, rows)


def assign_grid_values(
    cases: CaseFrame, catalog: VariableCatalog, table: pd.DataFrame
) -> CaseFrame:
    """Set the variables of `table`, which has one row in total or one row per case."""
    # An explicit value of a computed column overrides the one that its sources imply.
    ranks = {name: rank for rank, name in enumerate(catalog.computed_columns)}
    for name in sorted(table.columns, key=lambda x: ranks.get(x, -1)):
        if name == ALTERNATIVE_COLUMN and cases.indexer.alternatives:
            continue
        variable = catalog.get_variable(name)
        if variable.is_alternative_specific and variable.column not in cases.data:
            catalog.get_focal_variable(name)  # raises if it is not a predictor
        for part in catalog.split_by_alternative(variable):
            case_mask = None
            if variable.spans_alternatives:
                case_mask = (table[ALTERNATIVE_COLUMN] == part.alternative).to_numpy()
            cases = cases.assign_variable(part, table[name], case_mask)
    return cases


def validate_grid_size(row_count: int) -> None:
    if row_count > MAX_GRID_ROWS:
        raise CatregError(
            f"The grid would have {row_count:,} rows, and the limit is {MAX_GRID_ROWS:,}. "
            "Request fewer variables, or fewer values of each."
        )
