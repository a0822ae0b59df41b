"""From a fitter's formulas and data arguments to a model frame and its designs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Context, Contrasts, Mask, TableLike, VectorArgument
from catreg.data.checks.predictors import collect_data_warnings, validate_column_count
from catreg.data.design import Design, build_design, read_contrasts
from catreg.data.frame import ModelFrame, build_model_frame
from catreg.data.rows.vectors import (
    ROW_NUMBER,
    RowSource,
    build_environment,
    evaluate_column_expression,
)
from catreg.data.scope import capture_scope
from catreg.errors import CatregError, emit_warning
from catreg.formula.deparse import deparse_expression
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.parse import parse_expression
from catreg.formula.pickling import reject_omitted_columns
from catreg.formula.syntax import Apply, Expression, Name, list_variable_names
from catreg.formula.terms import Terms


@dataclass(frozen=True, eq=False)
class DataArguments:
    """The arguments that all fitters share."""

    data: pd.DataFrame | None = None
    weights: Any = None
    subset: Any = None
    offset: Any = None
    na_action: str | None = None
    contrasts: Any = None
    scope: Mapping[str, Any] = field(default_factory=dict)
    row_mask: Mask | None = None
    identifiers: tuple[str, ...] = ()
    """Columns that the model needs although no formula names them."""
    source: RowSource | None = None

    def replace_reshaped_data(self, data: pd.DataFrame) -> DataArguments:
        """Use ``data``, a sorted or reshaped ``add_row_numbers(self.data)``; vectors follow it."""
        assert self.data is not None
        source = RowSource(self.data, data[ROW_NUMBER].to_numpy())
        return replace(self, data=data.drop(columns=ROW_NUMBER), source=source)

    @property
    def columns(self) -> Sequence[str]:
        return () if self.data is None else self.data.columns  # type: ignore[return-value]

    def build_designs(
        self, response: Expression | None, parts: Sequence[Terms]
    ) -> tuple[ModelFrame, list[Design]]:
        """Return one frame for all `parts` and a design for each; the first takes `offset`."""
        if (offset := self._parse_argument("offset")) is not None:
            parts = [_add_offset(parts[0], offset), *parts[1:]]
        frame = self.build_frame(response, parts)
        for message in collect_data_warnings(frame, response, parts):
            if self.row_mask is None:  # a refit does not repeat the warnings of the first fit
                emit_warning(message)
        contrasts = read_contrasts(self.contrasts, frame)
        designs = [build_design(terms, frame, contrasts) for terms in parts]
        if response is not None:
            for design in designs:
                validate_column_count(design, len(frame))
        return frame, designs

    def build_frame(self, response: Expression | None, parts: Sequence[Terms]) -> ModelFrame:
        weights = self._parse_argument("weights")
        variables = {label: x for terms in parts for label, x in terms.variables.items()}
        expressions = [x for x in (response, weights, *variables.values()) if x is not None]
        subset = evaluate_column_expression(self.subset, self.data, "subset")
        other_inputs: list[Expression] = []
        if isinstance(subset, str):
            subset = parse_data_expression(subset, self.columns)
            other_inputs.append(subset)
        if isinstance(self.contrasts, Mapping):
            other_inputs += [
                parse_expression(x) for x in self.contrasts.values() if isinstance(x, str)
            ]
        if self.data is not None:
            names = (name for x in expressions + other_inputs for name in list_variable_names(x))
            reject_omitted_columns(self.data, (x for x in names if x not in self.scope))
        argument_vectors = {"(weights)": self.weights, "(offset)": self.offset}
        defined_names = {*self.columns, *self.scope, *argument_vectors}
        scope = (
            capture_scope(expressions + other_inputs, defined_names)
            | dict(self.scope)
            | argument_vectors
        )
        if isinstance(subset, Expression) and not _is_row_number_vector(subset, scope):
            expressions.append(subset)
        frame = build_model_frame(
            build_environment(self.data, scope, expressions, self.source),
            variables,
            response,
            weights=weights,
            subset=subset,
            na_action=self.na_action,
            row_mask=self.row_mask,
            source=self.source,
        )
        used = {x for terms in parts for term in (*terms.terms, terms.offsets) for x in term}
        removed = frozenset(variables.keys() - used)
        if removed:
            removed -= {deparse_expression(x) for x in (response, weights) if x is not None}
        inputs = (*other_inputs, *map(Name, self.identifiers))
        return replace(frame, other_inputs=inputs, removed_labels=removed)

    def _parse_argument(self, argument: str) -> Expression | None:
        value = getattr(self, argument)
        if value is None or isinstance(value, str):
            return value if value is None else parse_data_expression(value, self.columns)
        if np.ndim(value) == 0:
            raise CatregError(f"{argument} must be a column's name, or have a value for each row.")
        return Name(f"({argument})")


def make_data_arguments(
    data: TableLike | None,
    *,
    weights: VectorArgument | None = None,
    subset: VectorArgument | None = None,
    offset: VectorArgument | None = None,
    na_action: str | None = None,
    contrasts: Contrasts | None = None,
    context: Context | None = None,
) -> DataArguments:
    frame = data if data is None or isinstance(data, pd.DataFrame) else copy_to_dataframe(data)
    return DataArguments(frame, weights, subset, offset, na_action, contrasts, context or {})


def parse_data_expression(text: str, columns: Sequence[str]) -> Expression:
    """Parse R code that is evaluated in the data; a column name needs no backticks."""
    return Name(text) if text in columns else parse_expression(text)


def _is_row_number_vector(subset: Expression, scope: Mapping[str, Any]) -> bool:
    """Row numbers are not per-row values, even if there are as many as rows."""
    if not isinstance(subset, Name) or subset.name not in scope:
        return False
    return np.asarray(scope[subset.name]).dtype.kind in "iuf"


def _add_offset(terms: Terms, offset: Expression) -> Terms:
    variable = Apply(Name("offset"), ((None, offset),))
    label = deparse_expression(variable)
    return replace(
        terms, variables=terms.variables | {label: variable}, offsets=(*terms.offsets, label)
    )
