"""The environments of training data and newdata, which reject terms that cannot predict.

A term is row-wise if, given the transform state, its value in a row is independent of the row's
position and of the other rows. Only such a term has a defined value on newdata.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, override

import numpy as np
import pandas as pd

from catreg.arrays import Integers
from catreg.errors import CatregError
from catreg.formula.deparse import deparse_expression
from catreg.formula.functions import FUNCTIONS
from catreg.formula.interpreter import (
    BUILT_IN_CONSTANTS,
    Interpreter,
    LearningPass,
    format_term,
    get_function_name,
    match_member_access,
)
from catreg.formula.row_dependence import are_equal, is_row_wise, select_sample_rows
from catreg.formula.syntax import Apply, Chain, Expression, Name, iterate_nodes, list_variable_names
from catreg.formula.values import Dates, Value

VECTOR_BUILDERS = ("c", "matrix", "unique", "levels", "quantile", "range")
"""Functions whose result can have the data's length without being aligned with its rows."""


class MissingTrainingDataError(CatregError):
    """An expression needs the rows that a `DetachedEnvironment` lacks."""

    has_location = True


@dataclass(frozen=True)
class Environment(Interpreter):
    """Data, scope and transform state."""

    training: Environment | None = None
    training_samples: Mapping[str, Value] = frozendict()
    """By label, some training values of each term that calls a function in `context=`."""
    row_wise_cache: dict[str, bool] = field(default_factory=dict)
    """By label, the results of the row-wise check, which the first prediction runs."""

    def learn_state(self, expressions: Collection[Expression]) -> tuple[Self, list[Value]]:
        """Run the learning pass; return an environment with its state, and the columns' values."""
        learning_pass = LearningPass(self.data, self.scope)
        values = [learning_pass.evaluate_column(x) for x in expressions]
        samples = {
            deparse_expression(expression): value[select_sample_rows(len(value))]
            for expression, value in zip(expressions, values, strict=True)
            if self._uses_context_function(expression)
        }
        state = learning_pass.build_state()
        return replace(self, state=state, training_samples=samples, row_wise_cache={}), values

    def bind_newdata(self, newdata: pd.DataFrame) -> Environment:
        """Return the environment that evaluates `newdata` with this transform state."""
        return replace(self, data=newdata, training=self.training or self)

    @override
    def evaluate_column(self, expression: Expression) -> Value:
        if self.training is None:
            return super().evaluate_column(expression)
        try:
            if self.training._is_row_wise(expression):
                return super().evaluate_column(expression)
        except MissingTrainingDataError:
            raise CatregError(
                f"{format_term(expression)} cannot be evaluated on newdata: it needs the training "
                "data, which drop_training_data() removed. Predict with the original fit, or make "
                "the term a column of the data and of newdata."
            ) from None
        for node in filter(match_member_access, iterate_nodes(expression)):
            self.evaluate_expression(node)  # raises the more specific error for d$x
        if self.training._has_same_rows(self, expression):
            return self.training._reproduce_column(expression)
        raise CatregError(
            f"{format_term(expression)} cannot be evaluated on newdata: its value in a row depends "
            "on the other rows or on the row's position. Make it a column of the data and of "
            "newdata, or use formula functions such as scale(), mean() and quantile(), which "
            "reuse their fitted values."
        )

    def check_row_dependence(self, expressions: Collection[Expression]) -> dict[str, bool]:
        """Return, by label, whether each expression that could combine rows is row-wise."""
        results = {}
        for expression in filter(self._can_combine_rows, expressions):
            try:
                results[deparse_expression(expression)] = self._is_row_wise(expression)
            except CatregError:  # the training values cannot be reproduced
                results[deparse_expression(expression)] = False
        return results

    def _is_row_wise(self, expression: Expression) -> bool:
        if not self._can_combine_rows(expression):
            return True
        if (label := deparse_expression(expression)) not in self.row_wise_cache:
            self.row_wise_cache[label] = self._run_row_wise_check(expression)
        return self.row_wise_cache[label]

    def _run_row_wise_check(self, expression: Expression) -> bool:
        names = [x for x in dict.fromkeys(list_variable_names(expression)) if x in self.data]

        def take_rows(rows: Integers) -> Environment:
            return self.bind_newdata(self.data[names].take(rows))

        if self._uses_context_function(expression):
            row_indices = np.arange(len(self.data))
            source: Environment = self
            expected = self._reproduce_column(expression)
        else:
            # Built-in functions read other rows only in the training data, so a sample suffices.
            row_indices = select_sample_rows(len(self.data))
            source = take_rows(row_indices)
            try:
                expected = Interpreter.evaluate_column(source, expression)
            except CatregError:
                return False

        def evaluate_rows(rows: Integers) -> Value:
            return Interpreter.evaluate_column(take_rows(row_indices[rows]), expression)

        return is_row_wise(evaluate_rows, expected, [source._resolve_name(x) for x in names])

    def _reproduce_column(self, expression: Expression) -> Value:
        """Return the training value of a term, which a user-defined function may have changed."""
        value = self.evaluate_column(expression)
        sample = self.training_samples.get(deparse_expression(expression))
        if sample is not None and not are_equal(value[select_sample_rows(len(value))], sample):
            raise CatregError(
                f"{format_term(expression)} cannot be evaluated on newdata: it no longer has its "
                "fitted values on the training rows. Its function in context= is random, or reads "
                "a variable that has changed since the fit. Make the term a column of the data."
            )
        return value

    def _has_same_rows(self, new: Environment, expression: Expression) -> bool:
        """Whether `new` has these rows in this order, in all that `expression` reads."""
        if not new.data.index.equals(self.data.index):
            return False

        def is_unchanged(name: str) -> bool:
            column = Name(name)
            return are_equal(
                new.evaluate_expression(column), self.evaluate_expression(column), rtol=0
            )

        if names := [name for name in list_variable_names(expression) if name in self.data]:
            return all(map(is_unchanged, names))
        # The index may have been reset, so for a term that reads no column the model's columns
        # are compared. A counterfactual changes one of them; a reordering changes more.
        names = [name for name in self.state.column_types if name in new.data]
        return sum(map(is_unchanged, names)) >= max(len(names) - 1, 1)

    def _uses_context_function(self, expression: Expression) -> bool:
        return any(map(self._get_context_function, iterate_nodes(expression)))

    def _can_combine_rows(self, expression: Expression) -> bool:
        return any(map(self._is_vector_operation, iterate_nodes(expression)))

    def _is_vector_operation(self, node: Expression) -> bool:
        """Whether `node` may yield a vector that is not aligned with the rows of newdata."""
        match node:
            case Name(name):
                is_column = name in self.state.column_types or name in self.data
                return not is_column and pd.api.types.is_list_like(
                    self.scope.get(name, BUILT_IN_CONSTANTS.get(name))
                )
            case Chain(_, operations):
                return operations[0][0] == ":"
            case Apply(_, _, "(") if not self._get_context_function(node):
                name = get_function_name(node)
                return name in VECTOR_BUILDERS or (
                    name in FUNCTIONS and FUNCTIONS[name].is_positional
                )
        return isinstance(node, Apply)


@dataclass(frozen=True)
class DetachedEnvironment(Environment):
    """A training environment without rows. `row_wise_cache` holds the results of earlier checks.

    It still evaluates lookups that read only constants and statistics, as in `x %in% unique(z)`.
    """

    @override
    def bind_newdata(self, newdata: pd.DataFrame) -> Environment:
        return Environment(newdata, self.scope, self.state, training=self)

    @override
    def _is_row_wise(self, expression: Expression) -> bool:
        # The scope lacks per-row matrices, so a stored result takes precedence over the syntax.
        result = self.row_wise_cache.get(deparse_expression(expression))
        if result is None and self._can_combine_rows(expression):
            raise MissingTrainingDataError
        return result is not False

    @override
    def _has_same_rows(self, new: Environment, expression: Expression) -> bool:
        return False

    @override
    def _resolve_name(self, name: str) -> Value | Dates:
        if name in self.state.column_types or not (
            name in self.scope or name in BUILT_IN_CONSTANTS
        ):
            raise MissingTrainingDataError
        return super()._resolve_name(name)

    @override
    def _read_member(self, frame_name: str, name: str) -> Any:
        if frame_name not in self.scope:
            raise MissingTrainingDataError
        return super()._read_member(frame_name, name)
