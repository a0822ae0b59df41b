"""Calls of the user-defined functions that `context=` supplies."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from catreg.formula.inputs.columns import as_value
from catreg.formula.syntax import Apply, Expression
from catreg.formula.values import Dates, Factor, Matrix, Value

type Argument = Value | Dates | None


@dataclass(frozen=True)
class ArgumentType:
    """The form of an argument in training, so that one row of newdata is passed in that form."""

    is_scalar: bool
    levels: tuple[str, ...] = ()

    @classmethod
    def from_value(cls, value: Argument) -> ArgumentType:
        is_scalar = value is not None and len(value) == 1
        return cls(is_scalar, value.levels if isinstance(value, Factor) else ())

    def convert_value(self, value: Argument) -> Any:
        """Return what the function receives: a scalar, an array, dates or a Categorical."""
        if isinstance(value, Dates):
            return value.timestamps
        if value is None or isinstance(value, Matrix):
            return value and value.columns.T.copy()
        if not isinstance(value, Factor):
            return value[0] if self.is_scalar and len(value) == 1 else value.copy()
        if value.kind == "logical":
            return value.codes > 0
        return value.set_levels(dict.fromkeys(self.levels + value.levels)).to_pandas()


@dataclass(frozen=True, eq=False)
class ContextCallState:
    argument_types: tuple[ArgumentType, ...]
    statistic: Value | None
    """A result that does not have one value per row, such as a mean, which prediction reuses."""


@dataclass(frozen=True, eq=False)
class ContextCall:
    """A call of a user-defined function, with the two steps of a transform."""

    function: Callable[..., Any]
    call: Apply
    evaluate_argument: Callable[[Expression], Argument]

    def learn_state(self, row_count: int) -> tuple[ContextCallState, Value]:
        values = self._evaluate_arguments()
        types = tuple(map(ArgumentType.from_value, values))
        result = self._call_function(values, types)
        statistic = None if len(result) == row_count else deepcopy(result)
        return ContextCallState(types, statistic), result

    def apply_state(self, state: ContextCallState) -> Value:
        if state.statistic is not None:
            return state.statistic
        return self._call_function(self._evaluate_arguments(), state.argument_types)

    def _evaluate_arguments(self) -> list[Argument]:
        return [self.evaluate_argument(x) for _, x in self.call.arguments]

    def _call_function(self, values: Sequence[Argument], types: Sequence[ArgumentType]) -> Value:
        arguments = [
            (key, argument_type.convert_value(value))
            for (key, _), value, argument_type in zip(
                self.call.arguments, values, types, strict=True
            )
        ]
        positional = [x for key, x in arguments if not key]
        return as_value(self.function(*positional, **{key: x for key, x in arguments if key}))
