"""The cases of a marginal effect, from the arguments `newdata`, `wts` and `by`."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from catreg.arrays import Array, TableLike
from catreg.errors import CatregError, emit_warning, format_list, format_suggestion, match_argument
from catreg.formula.inputs.alignment import align_vector
from catreg.formula.inputs.columns import as_value
from catreg.formula.pickling import reject_omitted_columns
from catreg.formula.values import as_factor
from catreg.prediction.engine.case_frames import CaseFrame
from catreg.prediction.engine.catalog import VariableCatalog, parse_names
from catreg.prediction.engine.estimands import CaseGroups
from catreg.prediction.engine.grids import ALTERNATIVE_COLUMN
from catreg.prediction.marginaleffects.arguments import (
    ByArgument,
    NewdataArgument,
    WeightsArgument,
)
from catreg.prediction.marginaleffects.datagrids import (
    FOCAL_ATTRIBUTE,
    GridSpec,
    build_counterfactual_cases,
    list_label_columns,
)
from catreg.prediction.marginaleffects.newdata_weights import infer_case_weights

NAMED_GRIDS = {
    "mean": GridSpec(),
    "median": GridSpec(summaries={"FUN_numeric": np.median}),
    "balanced": GridSpec(grid_type="balanced"),
}
RESULT_KEYS = ("group", "term", "contrast")


@dataclass(frozen=True, eq=False)
class WeightedCases:
    catalog: VariableCatalog
    case_frame: CaseFrame
    weights: Array
    focal_columns: tuple[str, ...] = ()
    is_grid: bool = False
    """Whether a tool, and not the user's table, set the values of variables."""
    is_training_data: bool = False

    @classmethod
    def from_arguments(
        cls,
        catalog: VariableCatalog,
        newdata: NewdataArgument = None,
        wts: WeightsArgument = None,
        is_averaged: bool = True,
    ) -> Self:
        """By default, cases are weighted as they are in the fit."""
        if isinstance(newdata, str):
            newdata = NAMED_GRIDS[match_argument("newdata", newdata, NAMED_GRIDS)]
        table: TableLike | None
        fit_weights = None
        if newdata is None:
            table, cases, fit_weights = None, catalog.training_cases, catalog.case_weights
        elif isinstance(newdata, GridSpec):
            table = newdata.build_for_model(catalog)
            cases = catalog.build_case_frame(table)
            if newdata.grid_type == "counterfactual":
                fit_weights = np.tile(catalog.case_weights, len(cases) // len(catalog.case_weights))
        else:
            table, cases = newdata, catalog.build_case_frame(newdata)
            if is_averaged and (wts is None or wts is True):
                fit_weights = infer_case_weights(cases)
        attributes = getattr(table, "attrs", {})
        focal = tuple(x for x in attributes.get(FOCAL_ATTRIBUTE, ()) if x in cases.data)
        weights = _resolve_weights(cases, table, wts, fit_weights)
        is_grid = bool(focal) or isinstance(newdata, GridSpec)
        return cls(catalog, cases, weights, focal, is_grid, is_training_data=newdata is None)

    def replicate_over_grid(self, table: pd.DataFrame) -> WeightedCases:
        """Repeat the cases at the values in each row of `table`."""
        cases, table = build_counterfactual_cases(self.case_frame, self.catalog, table)
        cases = replace(cases, data=cases.data.assign(**list_label_columns(cases, table)))
        weights = np.tile(self.weights, len(cases) // len(self.weights))
        focal = tuple(dict.fromkeys([*self.focal_columns, *table.columns]))
        return WeightedCases(self.catalog, cases, weights, focal, is_grid=True)

    def describe_cases(self) -> pd.DataFrame:
        """Return the focal columns, and those that have one value per case."""
        cases, focal = self.case_frame, self.focal_columns
        if self.is_training_data:
            names = [*cases.indexer.case_columns, *self.catalog.predictors]
        else:
            names = list(cases.data.columns.drop_duplicates(keep=False))
        names = [x for x in names if x in focal or not cases.is_alternative_specific(x)]
        return self._select_columns(names)

    def select_complete_cases(self) -> Self:
        """Keep the cases that have positive weight and no missing predictor."""
        cases, is_used = self.case_frame, self.weights > 0
        if not self.is_training_data:
            missing = cases.data[[x for x in self.catalog.predictors if x in cases.data]].isna()
            is_incomplete = np.bincount(cases.row_case_indices, missing.any(axis=1), len(cases)) > 0
            is_used = is_used & ~is_incomplete
            if is_incomplete.any() and is_used.any():
                emit_warning(
                    f"The averages omit {is_incomplete.sum()} cases with missing values in "
                    f"{format_list(missing.columns[missing.any()])}."
                )
        if not is_used.any():
            raise CatregError("newdata has no complete case of positive weight to average.")
        return replace(self, case_frame=cases.select_cases(is_used), weights=self.weights[is_used])

    def group_cases(self, by: ByArgument) -> tuple[CaseGroups, pd.DataFrame]:
        """Return the groups in the order of their levels, and a row of keys for each."""
        names = [] if by is True else parse_names(by)
        # As in R, `by` may name columns of the result, which are never averaged over.
        names = [x for x in names if x in self.case_frame.data or x not in RESULT_KEYS]
        keys, codes = self._select_columns(names), np.zeros(len(self.case_frame), np.intp)
        for _, column in keys.items():
            factor = as_factor(as_value(column))
            code_count = len(factor.levels) + 1  # missing values form the last group
            combined = codes * code_count + factor.codes.astype(np.intp) % code_count
            codes = pd.factorize(combined, sort=True)[0]
        rows = np.empty(codes.max() + 1, np.intp)
        rows[codes] = np.arange(len(codes))
        return CaseGroups.from_weights(self.weights, codes), keys.take(rows).reset_index(drop=True)

    def _select_columns(self, names: list[str]) -> pd.DataFrame:
        columns = {name: self._get_case_values(name) for name in names}
        return pd.DataFrame(columns, pd.RangeIndex(len(self.case_frame)))

    def _get_case_values(self, name: str) -> pd.Series:
        """For an alternative-specific focal column, use the alternative that the grid changes."""
        cases = self.case_frame
        _require_column(cases, name, "by")
        if not cases.is_alternative_specific(name):
            return cases.get_case_values(name)
        if name not in self.focal_columns or ALTERNATIVE_COLUMN not in self.focal_columns:
            raise CatregError(
                f"{name} differs between the alternatives of a case, so it cannot group cases. "
                "Results are already by alternative."
            )
        changed = cases.get_case_values(ALTERNATIVE_COLUMN)
        codes = pd.Categorical(changed, cases.indexer.alternatives).codes
        rows = cases.indexer.row_table[codes, np.arange(len(cases))]
        return cases.data[name].take(rows).reset_index(drop=True)


def _require_column(cases: CaseFrame, name: str, argument: str) -> None:
    if name in cases.data:
        return
    if cases.fit.training is not None:
        reject_omitted_columns(cases.fit.training_data.frame.environment.data, [name])
    raise CatregError(
        f"{argument} names {name!r}, but the data has no column of that name. "
        f"{format_suggestion(name, cases.data.columns)}"
    )


def _resolve_weights(
    cases: CaseFrame, newdata: TableLike | None, wts: Any, fit_weights: Array | None
) -> Array:
    """`wts` may hold a value for each case or for each row."""
    if wts is True and fit_weights is None:
        raise CatregError(
            "wts=True, but newdata has neither the fit's weight column nor its rows. "
            "Pass a column name as wts."
        )
    if wts is None or isinstance(wts, bool):
        return np.ones(len(cases)) if fit_weights is None or wts is False else fit_weights
    if isinstance(wts, str):
        _require_column(cases, wts, "wts")
        wts = cases.data[wts]
    elif np.ndim(wts) and len(wts) == len(cases) != len(cases.data):
        wts = align_vector(wts, cases.indexer.case_labels, "wts")
    elif np.ndim(wts):  # a value for each row
        rows = cases.fit.data if newdata is None else cases.fit.spec.convert_newdata(newdata)
        wts = align_vector(wts, rows.index, "wts", rows)
    weights = np.asarray(pd.to_numeric(np.ravel(wts), errors="coerce"), float)
    if len(weights) == len(cases.data):
        weights = weights[cases.indexer.find_rows()]
    if len(weights) != len(cases) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise CatregError(
            "wts must name a column, or hold a finite non-negative number for each of the "
            f"{len(cases)} cases."
        )
    return weights
