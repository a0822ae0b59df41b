"""`datagrid`: new data with focal variables at requested values and the others at typical ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np
import pandas as pd

from catreg.arguments import require_known_keys
from catreg.arrays import TableLike
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, match_argument
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.prediction.engine.case_frames import CaseFrame, DeriveArgument
from catreg.prediction.engine.catalog import VariableCatalog, parse_settings
from catreg.prediction.engine.grids import (
    PredictionGrid,
    add_alternative_column,
    assign_grid_values,
    cross_values,
    validate_grid_size,
)
from catreg.prediction.engine.variables import DataVariable

GRID_TYPES = ("mean_or_mode", "balanced", "dataframe", "counterfactual")
VARIABLE_TYPES = ("character", "factor", "logical", "binary", "integer", "numeric")
FOCAL_ATTRIBUTE = "catreg.focal"
"""The key in a grid's `attrs` that lists its focal columns."""
COUNTERFACTUAL_SIZE_RATIO = 10
"""Counterfactual data may have this many times the rows of another grid."""


@overload
def datagrid(
    columns: Mapping[str, Any] | None = None,
    /,
    *,
    model: None = None,
    newdata: None = None,
    grid_type: str = ...,
    **values: Any,
) -> GridSpec: ...
@overload
def datagrid(
    columns: Mapping[str, Any] | None = None,
    /,
    *,
    model: FittedModel | None = None,
    newdata: TableLike | None = None,
    grid_type: str = ...,
    derive: DeriveArgument = None,
    **values: Any,
) -> pd.DataFrame: ...
def datagrid(
    columns: Mapping[str, Any] | None = None,
    /,
    *,
    model: FittedModel | None = None,
    newdata: TableLike | None = None,
    grid_type: str = "mean_or_mode",
    derive: DeriveArgument = None,
    **values: Any,
) -> pd.DataFrame | GridSpec:
    """Build every combination of some values, like R's ``marginaleffects::datagrid``.

    Other numbers are at their mean, rounded if all are integers. Other factors and 0/1 variables
    are at their mode. For a choice model, each combination is a choice set.

    Parameters
    ----------
    columns
        Like ``values``, for names that are not identifiers or that equal a parameter's name.
    model, newdata
        The fit or the table whose variables are summarized.
    grid_type
        "mean_or_mode", "balanced" (cross all factors), "dataframe" (pair the values instead of
        crossing them) or "counterfactual" (repeat all cases at each combination).
    derive
        Rules for columns that are computed from others, as in ``{"dist": "abs(lr - lrself)"}``.
    **values
        By variable: values, a function of the column such as ``pd.unique``, or values by
        alternative, as in ``price={"bus": [1, 2]}``. ``FUN``, ``FUN_numeric``, ``FUN_factor`` and
        so on replace the summary of the other variables.

    Returns
    -------
    DataFrame or GridSpec
        Without ``model`` or ``newdata``, a specification to pass as the ``newdata`` of
        ``predictions``, ``comparisons`` or ``slopes``.

    Examples
    --------
    >>> datagrid(model=polr("Improved ~ Age + Sex", data("Arthritis")), Age=[30, 60])
       rowid     Sex  Age
    0      1  Female   30
    1      2  Female   60
    """
    if not isinstance(columns, Mapping | None):
        raise CatregError(
            "datagrid() takes values by name, a fit as model=, and a frame as newdata=."
        )
    summaries = {name: values.pop(name) for name in list(values) if name.startswith("FUN")}
    require_known_keys("datagrid", summaries, ["FUN", *(f"FUN_{name}" for name in VARIABLE_TYPES)])
    grid_type = match_argument("grid_type", grid_type, GRID_TYPES)
    spec = GridSpec({**(columns or {}), **values}, grid_type, summaries)
    if model is not None:
        return spec.build_for_model(VariableCatalog(require_fit(model, "datagrid"), derive))
    return spec if newdata is None else spec.build_for_frame(copy_to_dataframe(newdata, "newdata"))


@dataclass(frozen=True)
class GridSpec:
    """The arguments of a `datagrid` whose model is not yet known."""

    values: Mapping[str, Any] = field(default_factory=dict)
    grid_type: str = "mean_or_mode"
    summaries: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)

    def build_for_model(self, catalog: VariableCatalog) -> pd.DataFrame:
        settings = parse_settings(self.values, "datagrid")
        variables = {name: catalog.get_variable(name) for name in [*catalog.predictors, *settings]}
        if self.grid_type == "counterfactual":
            for name in settings:
                catalog.get_focal_variable(name)  # raises if it is not a predictor
        focal_values = self._parse_focal_values(settings, variables)
        table = self._combine_values(add_alternative_column(catalog, focal_values))
        if self.grid_type == "counterfactual":
            cases, table = build_counterfactual_cases(catalog.training_cases, catalog, table)
        else:
            cases = PredictionGrid(catalog, table, {}, self._compute_typical).to_case_frame()
        data = cases.apply_derive().assign(**list_label_columns(cases, table))
        if not cases.indexer.case_columns and "rowid" not in data:
            data.insert(0, "rowid", np.arange(1, len(data) + 1))
        data.attrs[FOCAL_ATTRIBUTE] = list(table.columns)
        return data

    def build_for_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        names = [*(name for name in frame.columns if frame[name].notna().any()), *self.values]
        variables = {name: DataVariable.from_column(frame, name) for name in names}
        table = self._combine_values(self._parse_focal_values(self.values, variables))
        if self.grid_type == "counterfactual":
            validate_grid_size(len(table) * len(frame) // COUNTERFACTUAL_SIZE_RATIO)
            non_focal = frame.drop(columns=table.columns)
            data = table.merge(non_focal, how="cross")[[*non_focal.columns, *table.columns]]
        else:
            typical_values = {
                name: variable.parse_values(self._compute_typical(variable))
                for name, variable in variables.items()
                if name not in table
            }
            data = pd.DataFrame(typical_values, [0]).merge(table, how="cross")
        data.attrs[FOCAL_ATTRIBUTE] = list(table.columns)
        return data

    def _parse_focal_values(
        self, settings: Mapping[str, Any], variables: Mapping[str, DataVariable]
    ) -> dict[str, pd.Series]:
        focal = {name: variables[name].parse_values(x) for name, x in settings.items()}
        if self.grid_type == "balanced":
            for x in variables.values():
                if (x.is_factor or x.is_binary) and not x.is_alternative_specific:
                    focal.setdefault(x.name, x.levels)
        if self.grid_type == "dataframe":
            return focal
        return {name: values.drop_duplicates().sort_values() for name, values in focal.items()}

    def _combine_values(self, focal: Mapping[str, pd.Series]) -> pd.DataFrame:
        if self.grid_type != "dataframe":
            return cross_values(focal, last_fastest=True)
        row_count = max(map(len, focal.values()), default=1)
        if any(len(values) not in (1, row_count) for values in focal.values()):
            raise CatregError(
                f'With grid_type="dataframe", each variable must have 1 or {row_count} values.'
            )
        columns = {name: x.array.take(np.arange(row_count) % len(x)) for name, x in focal.items()}
        return pd.DataFrame(columns, range(row_count))

    def _compute_typical(self, variable: DataVariable) -> Any:
        variable_type = _classify_variable(variable)
        fallbacks = ["FUN_numeric", "FUN"] if variable_type in ("binary", "integer") else ["FUN"]
        for name in f"FUN_{variable_type}", *fallbacks:
            if summary := self.summaries.get(name):
                return variable.parse_scalar(summary)
        if variable.is_factor or variable_type == "binary":
            return variable.mode
        return round(variable.mean) if variable_type == "integer" else variable.mean


def build_counterfactual_cases(
    cases: CaseFrame, catalog: VariableCatalog, table: pd.DataFrame
) -> tuple[CaseFrame, pd.DataFrame]:
    """Return a copy of `cases` for each row of `table`, and that row for each new case."""
    validate_grid_size(len(table) * len(cases) // COUNTERFACTUAL_SIZE_RATIO)
    copies = catalog.build_case_frame(cases.indexer.replicate_cases(cases.data, len(table)))
    table = table.take(np.repeat(np.arange(len(table)), len(cases))).reset_index(drop=True)
    return assign_grid_values(copies, catalog, table), table


def list_label_columns(cases: CaseFrame, table: pd.DataFrame) -> dict[str, Any]:
    """Return the columns of `table` that `cases` lacks, expanded from cases to rows."""
    labels = table[[name for name in table if name not in cases.data]].take(cases.row_case_indices)
    return {name: labels[name].array for name in labels.columns}


def _classify_variable(variable: DataVariable) -> str:
    if variable.is_factor:
        if isinstance(variable.values.dtype, pd.CategoricalDtype):
            return "factor"
        return "logical" if pd.api.types.is_bool_dtype(variable.values) else "character"
    if variable.is_alternative_specific or not variable.is_integer_valued:
        return "numeric"
    return "binary" if variable.is_binary else "integer"
