"""The registry of formula functions, and R's matching of a call's arguments to their parameters.

A function is stateless, a statistic or a transform. A transform has two steps, like scikit-learn's
`fit_transform` and `transform`. Its learn step has R's parameters and returns a frozen state with
the value on the training rows. Its apply step takes that state and the arguments that vary by row.
"""

import inspect
import keyword
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypedDict, Unpack

import numpy as np

from catreg.errors import CatregError, format_suggestion
from catreg.formula.functions.states import CallState, StatisticState
from catreg.formula.syntax import Apply, Expression, Name, list_variable_names, strip_namespace
from catreg.formula.values import Value, as_logical, as_numbers, list_element_strings


class ArgumentEvaluator(Protocol):
    @property
    def scope(self) -> Mapping[str, Any]: ...

    def evaluate_expression(self, expression: Expression) -> Any: ...

    def evaluate_on_training_data(self, expression: Expression) -> Any: ...


class FunctionTraits(TypedDict, total=False):
    """The optional fields of `FormulaFunction`."""

    apply_step: Callable[..., Value]
    is_statistic: bool
    is_positional: bool
    lookup_parameters: tuple[str, ...]
    symbol_parameters: tuple[str, ...]
    null_as_empty_parameters: tuple[str, ...]
    labels_arguments: bool
    name_parameter: str


@dataclass(frozen=True)
class FormulaFunction:
    body: Callable[..., Any]
    """The function, or a transform's learn step. Its parameters are R's, with `_` for `.`."""
    apply_step: Callable[..., Value] | None = None
    """Of a transform. After the state, it names those parameters of `body` that it needs."""
    is_statistic: bool = False
    """A summary of the data, such as a mean, whose training value is its state."""
    is_positional: bool = False
    """The result depends on element order, so the arguments are evaluated on the training rows."""
    lookup_parameters: tuple[str, ...] = ()
    """Parameters that are searched as a whole, and so are evaluated on the training rows."""
    symbol_parameters: tuple[str, ...] = ()
    """Parameters that take an unquoted name as a string, as in `C(x, sum)`."""
    null_as_empty_parameters: tuple[str, ...] = ()
    """Parameters for which NULL is an empty vector; for the others it selects the default."""
    labels_arguments: bool = False
    """Unnamed arguments are labelled by their variable, as in `cbind(a, b)`."""
    name_parameter: str = ""
    """A keyword-only parameter that receives the name of the first variable in the arguments."""

    @property
    def is_stateful(self) -> bool:
        return self.is_statistic or self.apply_step is not None

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        parameters = inspect.signature(self.body).parameters
        return {name: p for name, p in parameters.items() if name != self.name_parameter}

    def evaluate_call(self, call: Apply, evaluator: ArgumentEvaluator) -> Any:
        """Return the result of `body`."""
        if self.labels_arguments:
            evaluate = evaluator.evaluate_expression
            pairs = [(key or _get_symbol(x), evaluate(x)) for key, x in call.arguments]
            return self.body([(label, x) for label, x in pairs if x is not None])
        positional, keywords = self._evaluate_arguments(call, evaluator, self.parameters)
        if self.name_parameter:
            names = (name for _, x in call.arguments for name in list_variable_names(x))
            keywords[self.name_parameter] = next(names, "")
        return self.body(*positional, **keywords)

    def learn_state(self, call: Apply, evaluator: ArgumentEvaluator) -> tuple[CallState, Value]:
        """Return the state of a stateful call, and its value on the training rows."""
        if self.is_statistic:
            statistic = self.evaluate_call(call, evaluator)
            # The copy ensures that the state is not a view of a training column.
            return StatisticState(deepcopy(statistic)), statistic
        state, value = self.evaluate_call(call, evaluator)
        return state, value

    def apply_state(self, state: CallState, call: Apply, evaluator: ArgumentEvaluator) -> Value:
        if isinstance(state, StatisticState):
            return state.value
        assert self.apply_step is not None
        positional, keywords = self._evaluate_arguments(call, evaluator, self._apply_parameters)
        return self.apply_step(state, *positional, **keywords)

    @cached_property
    def _apply_parameters(self) -> list[str]:
        assert self.apply_step is not None
        return list(inspect.signature(self.apply_step).parameters)[1:]

    @cached_property
    def _required_parameters(self) -> list[str]:
        parameters = self.parameters.values()
        return [
            p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD and p.default is p.empty
        ]

    @cached_property
    def _variadic_parameter(self) -> str | None:
        return next((p.name for p in self.parameters.values() if p.kind is p.VAR_POSITIONAL), None)

    def _evaluate_arguments(
        self, call: Apply, evaluator: ArgumentEvaluator, names: Collection[str]
    ) -> tuple[list[Any], dict[str, Any]]:
        """Evaluate the arguments of the parameters in `names`, as positional and keyword values."""
        matched, variadic = self._match_arguments(call)
        keywords = {
            name: value
            for name, argument in matched.items()
            if name in names
            and (value := self._evaluate_argument(name, argument, evaluator)) is not None
        }
        required = [name for name in self._required_parameters if name in names]
        if missing := [name for name in required if name not in keywords]:
            raise CatregError(f"its argument {missing[0]!r} is missing.")
        if not variadic or self._variadic_parameter not in names:
            return [], keywords
        leading = [keywords.pop(name) for name in required]
        values = (self._evaluate_argument("...", x, evaluator) for x in variadic)
        return [*leading, *(x for x in values if x is not None)], keywords

    def _evaluate_argument(
        self, parameter: str, argument: Expression, evaluator: ArgumentEvaluator
    ) -> Any:
        if parameter in self.symbol_parameters:
            symbol = _get_symbol(strip_namespace(argument))
            if symbol and symbol not in evaluator.scope:
                return symbol
        if self.is_positional or parameter in self.lookup_parameters:
            value = evaluator.evaluate_on_training_data(argument)
        else:
            value = evaluator.evaluate_expression(argument)
        is_empty = value is None and parameter in self.null_as_empty_parameters
        return np.empty(0) if is_empty else value

    def _match_arguments(self, call: Apply) -> tuple[dict[str, Expression], list[Expression]]:
        """Match by name or prefix, then by position; return the variadic arguments separately."""
        formals = {name: p for name, p in self.parameters.items() if p.kind is not p.VAR_POSITIONAL}
        matched = {_match_keyword(key, formals): x for key, x in call.arguments if key}
        unnamed = [argument for key, argument in call.arguments if not key]
        unfilled = [
            name
            for name, p in formals.items()
            if p.kind is p.POSITIONAL_OR_KEYWORD and name not in matched
        ]
        if len(unnamed) > len(unfilled) and self._variadic_parameter is None:
            raise CatregError(f"it takes at most {len(unfilled)} unnamed arguments here.")
        matched.update(zip(unfilled, unnamed, strict=False))
        return matched, unnamed[len(unfilled) :]


FUNCTIONS: dict[str, FormulaFunction] = {}


def register_function[F: Callable[..., Any]](
    *names: str, **traits: Unpack[FunctionTraits]
) -> Callable[[F], F]:
    """Return a decorator that registers a function, or a learn step, under R's `names`."""

    def register_body(body: F) -> F:
        FUNCTIONS.update(dict.fromkeys(names, FormulaFunction(body, **traits)))
        return body

    return register_body


def read_flag(value: Value | None, default: bool = False) -> bool:
    return default if value is None else bool(as_logical(value).codes[0] > 0)


def read_number(value: Value | None, default: float = float("nan")) -> float:
    if value is not None and len(value) != 1:
        raise CatregError(f"an argument that takes one number has {len(value)} values.")
    return default if value is None else float(as_numbers(value)[0])


def read_string(value: Value | None, default: str = "") -> str:
    if value is not None and len(value) != 1:
        raise CatregError(f"an argument that takes one string has {len(value)} values.")
    return default if value is None else list_element_strings(value)[0]


def _match_keyword(key: str, parameters: Collection[str]) -> str:
    python_name = key.replace(".", "_") + "_" * keyword.iskeyword(key)
    if python_name in parameters:
        return python_name
    matches = [name for name in parameters if name.startswith(python_name)]
    if len(matches) != 1:
        r_names = [name.replace("_", ".").rstrip(".") for name in parameters]
        raise CatregError(f"it has no argument {key!r}. {format_suggestion(key, r_names)}")
    return matches[0]


def _get_symbol(argument: Expression) -> str:
    return argument.name if isinstance(argument, Name) else ""
