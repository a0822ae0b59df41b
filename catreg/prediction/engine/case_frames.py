"""The cases to predict for, and counterfactual copies of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask, TableLike
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor
from catreg.errors import CatregError
from catreg.formula.parse import parse_expression
from catreg.formula.values import Factor, as_numbers
from catreg.prediction.engine.case_indexers import CaseIndexer, build_case_indexer
from catreg.prediction.engine.relations import ColumnRelation, update_computed_columns
from catreg.prediction.engine.variables import DataVariable

type DeriveArgument = (
    Mapping[str, str | Callable[[pd.DataFrame], Any]]
    | Callable[[pd.DataFrame], pd.DataFrame]
    | Literal[False]
    | None
)
"""How to recompute columns after their sources change. False disables automatic detection."""


@dataclass(frozen=True, eq=False)
class CaseFrame:
    """Unevaluated data for a fit, grouped into cases. Its length is the number of cases."""

    fit: FittedModel
    data: pd.DataFrame
    """With a `RangeIndex`."""
    indexer: CaseIndexer
    derive: DeriveArgument
    relations: tuple[ColumnRelation, ...] = ()

    @classmethod
    def from_newdata(
        cls,
        fit: FittedModel,
        newdata: TableLike,
        derive: DeriveArgument = None,
        relations: tuple[ColumnRelation, ...] = (),
    ) -> Self:
        data = fit.spec.convert_newdata(newdata)
        data = update_computed_columns(relations, data, data, changed_columns=())
        if not len(data):
            raise CatregError("newdata has no rows.")
        indexer = build_case_indexer(fit, data)
        return cls(fit, data.reset_index(drop=True), indexer, derive, relations)

    def __len__(self) -> int:
        return len(self.indexer.case_labels)

    @property
    def row_case_indices(self) -> Integers:
        return self.indexer.case_indices

    def is_alternative_specific(self, column: str) -> bool:
        return self.indexer.is_alternative_specific(self.data[column])

    def get_case_values(self, column: str, alternative: str | None = None) -> pd.Series:
        """Return one value per case: that of `alternative`, or of the first row."""
        if column not in self.data:
            raise CatregError(f"newdata has no column {column!r}.")
        return self.indexer.select_case_values(self.data[column], alternative)

    def get_numeric_values(self, variable: DataVariable) -> pd.Series:
        """Return the value of `variable` in each case, as floats."""
        values = self.get_case_values(variable.column, variable.alternative)
        return pd.Series(variable.convert_to_numbers(values), dtype=float)

    def select_cases(self, mask: Mask) -> Self:
        if mask.all():
            return self
        rows = self.data[mask[self.row_case_indices]]
        subset = self.from_newdata(self.fit, rows, self.derive, self.relations)
        labels = self.indexer.case_labels[mask]
        return replace(subset, indexer=replace(subset.indexer, case_labels=labels))

    def assign_variable(
        self, variable: DataVariable, values: pd.Series, case_mask: Mask | None = None
    ) -> Self:
        """Set `variable` to one value, or to one per case.

        `case_mask` restricts the change of one alternative's values to some cases.
        """
        row_count = len(self.data)
        indices = self.row_case_indices if len(values) > 1 else np.zeros(row_count, np.intp)
        if variable.alternative is not None:
            j = self.indexer.alternatives.index(variable.alternative)
            is_changed = self.indexer.availability[j] & (True if case_mask is None else case_mask)
            changed_rows = self.indexer.row_table[j, is_changed]
            current = self.data[variable.column]
            if not variable.is_factor:
                current = pd.Series(variable.convert_to_numbers(current))
            # The other rows index their current values, which precede the new ones.
            values, new_indices = pd.concat([current, values]), indices[changed_rows] + row_count
            indices = np.arange(row_count)
            indices[changed_rows] = new_indices
        data = self.data.assign(**{variable.column: values.array.take(indices)})
        data = update_computed_columns(self.relations, self.data, data, [variable.column])
        return replace(self, data=data)

    def apply_derive(self) -> pd.DataFrame:
        """Return the data with the columns of `derive` recomputed."""
        data = self.data.copy(deep=False)
        if callable(self.derive):
            result = self.derive(data)
            if not isinstance(result, pd.DataFrame) or len(result) != len(data):
                raise CatregError(
                    f"A callable derive must return a DataFrame of {len(data)} rows. "
                    'For one column, pass derive={"name": function}.'
                )
            return result
        for name, rule in (self.derive or {}).items():
            column = rule(data) if callable(rule) else self._evaluate_text(rule, data)
            if np.shape(column) != (len(data),):
                raise CatregError(
                    f"derive[{name!r}] must return a value for each row ({len(data)}), but its "
                    f"result has shape {np.shape(column)}."
                )
            data[name] = column
        return update_computed_columns(self.relations, self.data, data, self.derive or ())

    def to_predictor(self) -> Predictor:
        predictor = self.fit.build_predictor(self.apply_derive())
        return replace(predictor, mean_sums_to_one=self.fit.spec.family.mean_sums_to_one)

    def _evaluate_text(self, text: str, data: pd.DataFrame) -> Array | pd.Categorical:
        # Evaluating on the training data first fixes statistics such as mean(x), as in a formula.
        expression = parse_expression(text)
        environment, _ = self.fit.training_data.frame.environment.learn_state([expression])
        value = environment.bind_newdata(data).evaluate_column(expression)
        if isinstance(value, Factor):
            return value.codes > 0 if value.kind == "logical" else value.to_pandas()
        return as_numbers(value)
