"""Evaluate R expressions on a data frame, and learn their transform state in a separate pass."""

import re
import string
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, override

import numpy as np
import pandas as pd

from catreg.errors import CatregError, format_suggestion
from catreg.formula.context_calls import ContextCall, ContextCallState
from catreg.formula.deparse import deparse_expression
from catreg.formula.functions import FUNCTIONS
from catreg.formula.functions.factors import validate_compared_literal
from catreg.formula.functions.numeric import ELEMENTWISE
from catreg.formula.functions.operators import (
    COMPARISONS,
    apply_binary_operator,
    apply_unary_operator,
    select_elements,
)
from catreg.formula.functions.states import CallState
from catreg.formula.inputs.column_types import ColumnType, DateType, DurationType, learn_column_type
from catreg.formula.inputs.columns import as_times, as_value, is_time
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.pickling import reject_omitted_columns
from catreg.formula.syntax import (
    Apply,
    Chain,
    Constant,
    Expression,
    Name,
    Parenthesized,
    Prefix,
    RandomTerm,
    strip_namespace,
)
from catreg.formula.syntax_hints import PYTHON_MODULES, get_function_hint, get_name_hint
from catreg.formula.time_units import Unit, combine_units, convert_operand, infer_unit
from catreg.formula.transform_state import EMPTY_STATE, TransformState
from catreg.formula.values import (
    SECONDS_PER_DAY,
    Dates,
    Factor,
    Matrix,
    Value,
    as_numbers,
    format_close_match,
    make_character_vector,
    make_logical_vector,
)

MAX_QUOTED_LENGTH = 200
BUILT_IN_CONSTANTS: dict[str, Any] = {
    "T": True,
    "F": False,
    "True": True,
    "False": False,
    "pi": np.pi,
    "np.pi": np.pi,
    "letters": list(string.ascii_lowercase),
    "LETTERS": list(string.ascii_uppercase),
}
HAS_LOCATION = "has_location"
"""The attribute of an error that names its expression, so that enclosing ones add no prefix."""


@dataclass(frozen=True)
class Interpreter:
    """Resolves names in `data`, then in `scope`. Evaluation only reads `state`.

    On training data, a call that `state` lacks is computed from that data and nothing is stored.
    """

    data: pd.DataFrame
    scope: Mapping[str, Any] = field(default_factory=dict)
    state: TransformState = EMPTY_STATE
    training: Interpreter | None = None
    """The interpreter of the training data, if `data` is newdata."""

    @property
    def is_newdata(self) -> bool:
        return self.training is not None

    def evaluate_column(self, expression: Expression) -> Value:
        """Return the value of an expression that must have one element for each row."""
        with np.errstate(all="ignore"):
            value = self.evaluate_expression(expression)
        if isinstance(value, Dates):
            value = as_numbers(value)
        if not isinstance(value, np.ndarray | Factor | Matrix):
            raise CatregError(f"{deparse_expression(expression)} is not a column of values.")
        if len(value) != len(self.data):
            raise CatregError(
                f"{format_term(expression)} has {len(value)} values for {len(self.data)} rows. "
                f"Make it a column of {'newdata' if self.is_newdata else 'the data'}."
            )
        return value

    def evaluate_expression(self, expression: Expression) -> Any:
        """Every subexpression passes through this method, so subclasses may intercept it."""
        try:
            return self._evaluate_node(expression)
        except (ValueError, TypeError, LookupError, ArithmeticError, re.error) as error:
            if hasattr(error, HAS_LOCATION):
                raise
            label = deparse_expression(expression)
            label = textwrap.shorten(label, MAX_QUOTED_LENGTH, placeholder=" ...")
            raise _make_located_error(f"Cannot evaluate {label}: {error}") from None

    def evaluate_on_training_data(self, expression: Expression) -> Any:
        return (self.training or self).evaluate_expression(expression)

    def _evaluate_node(self, expression: Expression) -> Any:
        match expression:
            case Name(name):
                return self._resolve_name(name) if name else None
            case Constant(literal):
                return _convert_literal(literal)
            case Parenthesized(inner):
                return self.evaluate_expression(inner)
            case Prefix(operator, operand):
                return apply_unary_operator(operator, self.evaluate_expression(operand))
            case _ if member := match_member_access(expression):
                return self._read_member(*member)
            case RandomTerm():
                raise _make_located_error(
                    f"({deparse_expression(expression)}) specifies random effects, and this model "
                    "has no random effects there. clmm() fits a random intercept, (1 | group); "
                    "for a logical OR, write I(a | b)."
                )
            case Chain():
                return self._evaluate_chain(expression)
            case Apply(_, _, "("):
                return self._evaluate_call(expression)
            case Apply(source, ((_, Name("")), *_) as arguments):
                return select_elements(
                    self.evaluate_expression(source),
                    *(self.evaluate_expression(x) for _, x in arguments),
                )
            case Apply(source, arguments):
                return self._evaluate_lookup(source, [x for _, x in arguments])

    # Operators

    def _evaluate_chain(self, chain: Chain) -> Any:
        left = self.evaluate_expression(chain.first)
        left_unit = infer_unit(chain.first, self._get_time_unit)
        for operator, operand in chain.operations:
            self._reject_unquoted_level(left, operand)
            is_lookup = operator == "%in%"
            evaluate = self.evaluate_on_training_data if is_lookup else self.evaluate_expression
            right = evaluate(operand)
            if not self.is_newdata and (is_lookup or operator in COMPARISONS):
                validate_compared_literal(operator, left, right)
                validate_compared_literal(operator, right, left)
            right_unit = infer_unit(operand, self._get_time_unit)
            right = convert_operand(operator, left, right, left_unit, right_unit)
            left = apply_binary_operator(operator, left, right)
            left_unit = combine_units(operator, left_unit, right_unit)
        return left

    def _get_time_unit(self, name: str) -> Unit:
        column_type = self._find_column_type(name)
        if isinstance(column_type, DateType | DurationType):
            return SECONDS_PER_DAY if column_type.in_days else 1
        is_duration = isinstance(self.scope.get(name), timedelta | np.timedelta64)
        return 1 if is_duration and column_type is None and name not in self.data else None

    def _find_column_type(self, name: str) -> ColumnType | None:
        column_type = self.state.column_types.get(name)
        if column_type is None and name in self.data and is_time(column := self.data[name]):
            column_type, _ = learn_column_type(self.data, column)
        return column_type

    def _evaluate_lookup(self, source: Expression, indices: list[Expression]) -> Value:
        """Row numbers and conditions refer to the training rows, so `x[1]` is a constant."""
        values = [self.evaluate_expression(x) for x in indices]
        is_condition = values and isinstance(values[0], Factor) and values[0].kind == "logical"
        if self.is_newdata and is_condition:
            values[0] = self.evaluate_on_training_data(indices[0])
        return select_elements(self.evaluate_on_training_data(source), *values)

    def _reject_unquoted_level(self, left: object, operand: Expression) -> None:
        if isinstance(left, Factor) and isinstance(operand, Name):
            is_variable = any(
                operand.name in x for x in (self.data, self.scope, BUILT_IN_CONSTANTS)
            )
            if not is_variable and operand.name in left.levels:
                raise CatregError(f'a level needs quotes, as in "{operand.name}".')

    # Names

    def _resolve_name(self, name: str) -> Value | Dates:
        if name in self.data.columns:
            if isinstance(column := self.data[name], pd.DataFrame):
                raise _make_located_error(
                    f"The data has several columns named {name!r}. Rename or drop the duplicates."
                )
            return self._read_column(name, column)
        is_training_column = name in self.state.column_types
        if not is_training_column and (name in self.scope or name in BUILT_IN_CONSTANTS):
            value = self.scope.get(name, BUILT_IN_CONSTANTS.get(name))
            return as_times(pd.Series([value])) if isinstance(value, date) else as_value(value)
        if not self.is_newdata:
            reject_omitted_columns(self.data, [name])
        if name in self.data.index.names:
            hint = "It is in the index; reset_index() makes it a column."
        elif is_training_column:
            close_match = format_close_match(name, map(str, self.data.columns))
            hint = f"The model needs it. {close_match}".strip()
        else:
            hint = get_name_hint(name, self.data.columns) or format_suggestion(
                name, self.data.columns
            )
        subject = "newdata" if self.is_newdata else "The data"
        raise _make_located_error(f"{subject} has no column {name!r}. {hint}")

    def _read_column(self, name: str, column: pd.Series) -> Value | Dates:
        if self.is_newdata and (column_type := self.state.column_types.get(name)):
            return column_type.convert_column(column, name)
        _, value = learn_column_type(self.data, column)
        return value

    def _read_member(self, frame_name: str, name: str) -> Any:
        frame = self.scope.get(frame_name)
        if not isinstance(frame, pd.DataFrame) or self.is_newdata:
            raise CatregError(f"name the column alone, as {name}, and pass its frame as data=.")
        return Interpreter(copy_to_dataframe(frame)).evaluate_expression(Name(name))

    # Calls

    def _evaluate_call(self, call: Apply) -> Any:
        if not self._get_context_function(call):
            if (name := get_function_name(call)) not in FUNCTIONS:
                raise _make_located_error(
                    f"Formulas have no function {name!r}. {self._format_function_hint(name)}"
                )
            if not FUNCTIONS[name].is_stateful:
                return FUNCTIONS[name].evaluate_call(call, self)
        return self._evaluate_stateful_call(call, deparse_expression(call))

    def _evaluate_stateful_call(self, call: Apply, label: str) -> Value:
        if (call_state := self.state.call_states.get(label)) is not None:
            return self._run_apply_step(call_state, call)
        if self.is_newdata:
            raise CatregError("its state was not learned from the training data.")
        _, value = self._run_learn_step(call)
        return value

    def _run_learn_step(self, call: Apply) -> tuple[CallState | ContextCallState, Value]:
        if function := self._get_context_function(call):
            return ContextCall(function, call, self.evaluate_expression).learn_state(len(self.data))
        return FUNCTIONS[get_function_name(call)].learn_state(call, self)

    def _run_apply_step(self, call_state: CallState | ContextCallState, call: Apply) -> Value:
        if not isinstance(call_state, ContextCallState):
            return FUNCTIONS[get_function_name(call)].apply_state(call_state, call, self)
        function = self._get_context_function(call)
        assert function is not None
        return ContextCall(function, call, self.evaluate_expression).apply_state(call_state)

    def _get_context_function(self, node: Expression) -> Callable[..., Any] | None:
        if not isinstance(node, Apply) or node.bracket != "(":
            return None
        function = self.scope.get(deparse_expression(strip_namespace(node.function)))
        return function if callable(function) else None

    def _format_function_hint(self, name: str) -> str:
        if name in self.data.columns:
            return f"To multiply, write I({name} * (...))."
        return get_function_hint(name, FUNCTIONS) or (
            f"{format_close_match(name, FUNCTIONS)}Pass a user-defined function as "
            f"context={{{name!r}: function}}."
        )


@dataclass(frozen=True)
class LearningPass(Interpreter):
    """Evaluates expressions on the training data, and collects the state of each learn step."""

    column_types: dict[str, ColumnType] = field(default_factory=dict)
    call_states: dict[str, CallState | ContextCallState] = field(default_factory=dict)

    def build_state(self) -> TransformState:
        return TransformState(frozendict(self.column_types), frozendict(self.call_states))

    @override
    def _find_column_type(self, name: str) -> ColumnType | None:
        return self.column_types.get(name)

    @override
    def _read_column(self, name: str, column: pd.Series) -> Value | Dates:
        self.column_types[name], value = learn_column_type(self.data, column)
        return value

    @override
    def _evaluate_stateful_call(self, call: Apply, label: str) -> Value:
        if label in self.call_states:
            return self._run_apply_step(self.call_states[label], call)
        self.call_states[label], value = self._run_learn_step(call)
        return value


def format_term(expression: Expression) -> str:
    """Return the label for messages, in which the column `(weights)` is `weights`."""
    return deparse_expression(expression).removeprefix("`(").removesuffix(")`")


def match_member_access(node: Expression) -> tuple[str, str] | None:
    """Return the names of the frame and the column in `d$x`, `d["x"]` or `d[, "x"]`."""
    match node:
        case (
            Chain(Name(frame_name), (("$", Name(name)),))
            | Apply(Name(frame_name), ((None, Constant(str(name))),), "[" | "[[")
            | Apply(Name(frame_name), ((None, Name("")), (None, Constant(str(name)))), "[")
        ):
            return frame_name, name
    return None


def get_function_name(call: Apply) -> str:
    """Return the key in `FUNCTIONS`: `splines::ns` is `ns`, and `np.log` is `log`."""
    name = deparse_expression(strip_namespace(call.function))
    module, _, member = name.partition(".")
    is_alias = module in PYTHON_MODULES and member in (*ELEMENTWISE, "log", "cumsum", "diff")
    return member if is_alias else name


def _make_located_error(message: str) -> CatregError:
    error = CatregError(message)
    setattr(error, HAS_LOCATION, True)
    return error


def _convert_literal(literal: bool | float | str | None) -> Value | None:
    if isinstance(literal, str):
        return make_character_vector(np.zeros(1, np.int8), [literal])
    if isinstance(literal, bool):
        return make_logical_vector(np.array([literal]))
    return None if literal is None else np.array([literal])
