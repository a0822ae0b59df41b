"""What evaluating a model's variables on newdata needs from the training data."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from catreg.arrays import TableLike
from catreg.data.frame import ModelFrame, build_newdata_frame
from catreg.data.rows.vectors import ARGUMENT_COLUMNS, is_vector
from catreg.formula.deparse import deparse_expression
from catreg.formula.environment import DetachedEnvironment, Environment
from catreg.formula.functions.states import StatisticState
from catreg.formula.pickling import prune_scope
from catreg.formula.syntax import Apply, Expression, iterate_nodes, list_variable_names
from catreg.formula.transform_state import TransformState
from catreg.formula.values import Factor, Matrix, Value


@dataclass(frozen=True, eq=False)
class FrameSpec:
    """The variables' expressions, types, levels and transform state. It holds no rows."""

    variables: Mapping[str, Expression]
    prototypes: Mapping[str, Value]
    """By label, each variable's value with no rows: its type, levels or column names."""
    state: TransformState
    scope: Mapping[str, Any]
    """The constants and functions that the variables take from the caller."""
    row_wise_results: Mapping[str, bool] = frozendict()
    """By label, for the variables that could combine rows; set by `record_row_dependence`."""

    @classmethod
    def from_frame(cls, frame: ModelFrame) -> Self:
        variables, state = frame.used_variables, frame.environment.state
        if frame.removed_labels:
            state = state.select_expressions(variables.values())
        prototypes = {label: _make_prototype(frame.values[label]) for label in variables}
        scope = _select_constants(frame.environment, [*variables.values(), *frame.other_inputs])
        return cls(frozendict(variables), frozendict(prototypes), state, frozendict(scope))

    def record_row_dependence(self, training_frame: ModelFrame) -> Self:
        """Run the row-wise check, which is impossible once the training rows are dropped."""
        results = training_frame.environment.check_row_dependence(self.variables.values())
        return replace(self, row_wise_results=frozendict(results))

    def list_input_columns(self, labels: Iterable[str]) -> list[str]:
        """Return the data columns that the variables in `labels` read."""
        names = (name for label in labels for name in list_variable_names(self.variables[label]))
        return [name for name in dict.fromkeys(names) if name in self.state.column_types]

    def evaluate_newdata(
        self, newdata: TableLike, labels: Iterable[str], training_frame: ModelFrame | None
    ) -> ModelFrame:
        """Without `training_frame`, a term that needs the training rows raises `CatregError`."""
        if training_frame is not None:
            return training_frame.evaluate_newdata(newdata, labels)
        environment = DetachedEnvironment(
            pd.DataFrame(), self.scope, self.state, row_wise_cache=dict(self.row_wise_results)
        )
        return build_newdata_frame(environment, self.variables, self.prototypes, newdata, labels)


def _make_prototype(value: Value) -> Value:
    """Allocate new arrays, because even an empty slice would keep the training array alive."""
    if isinstance(value, Factor):
        return replace(value, codes=np.empty(0, value.codes.dtype))
    if isinstance(value, Matrix):
        return Matrix(np.empty((len(value.columns), 0)), value.names)
    return np.empty(0, value.dtype)


def _select_constants(
    environment: Environment, expressions: Collection[Expression]
) -> dict[str, Any]:
    """Return the scope without unused values, per-row vectors and vectors that are summarized."""
    scope = {name: x for name, x in environment.scope.items() if name not in ARGUMENT_COLUMNS}
    if not scope:
        return scope
    scope = prune_scope(scope, expressions)
    if not (vector_names := [name for name, x in scope.items() if is_vector(x)]):
        return scope
    data = environment.data
    references = [name for x in expressions for name in list_variable_names(x)]
    summarized = [
        name for x in expressions for name in _list_summarized_names(x, environment.state)
    ]
    for name in vector_names:
        has_rows = name in data or len(scope[name]) == len(data)
        if has_rows or references.count(name) == summarized.count(name):
            del scope[name]
    return scope


def _list_summarized_names(expression: Expression, state: TransformState) -> Iterator[str]:
    """Yield each occurrence of a name inside a statistic, which prediction does not evaluate."""
    visited: set[int] = set()
    for node in iterate_nodes(expression):
        if id(node) in visited or not isinstance(node, Apply):
            continue
        if isinstance(state.call_states.get(deparse_expression(node)), StatisticState):
            visited.update(map(id, iterate_nodes(node)))
            yield from list_variable_names(node)
