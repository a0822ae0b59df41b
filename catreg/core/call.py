"""A fit's record of the call that made it: for the ``Call:`` line, and for refits."""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, cast

import numpy as np
import pandas as pd

from catreg.arrays import Mask
from catreg.core.data_origin import DataOrigin, record_origin
from catreg.data.arguments import DataArguments, parse_data_expression
from catreg.data.rows.stored_vectors import transfer_vector
from catreg.data.rows.vectors import evaluate_column_expression, find_row_variables, is_vector
from catreg.data.scope import find_caller_name
from catreg.errors import CatregError, format_list
from catreg.formula.deparse import deparse_expression, deparse_lines, make_constant
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.parse import parse_expression
from catreg.formula.pickling import CopiesAllState, prune_columns, prune_scope
from catreg.formula.syntax import Apply, Expression, Name, list_variable_names
from catreg.parallel import limit_blas_threads
from catreg.settings import get_option, parse_na_action

FORMULA_ARGUMENTS = ("formula", "scale", "nominal")
DATA_ARGUMENTS = ("weights", "subset", "offset")
COLUMN_ARGUMENTS = ("idx", "chid_var", "alt_var", "id_var", "choice", "varying", "opposite")
UNPRINTED_ARGUMENTS = ("optimizer", "context")
MAX_PRINTED_ELEMENTS = 30


@dataclass(frozen=True, eq=False)
class Call(CopiesAllState):
    function: Callable[..., Any]
    arguments: Mapping[str, Any]
    """Copies of the arguments that the caller passed."""
    expressions: Mapping[str, Expression]
    """The R expression that prints each argument."""
    scope: Mapping[str, Any] = field(default_factory=dict)
    """Values that the formulas took from the caller."""
    row_mask: Mask | None = None
    """The rows to which a refit is confined."""
    origin: DataOrigin | None = None

    def __getstate__(self) -> dict[str, Any]:
        inputs, arguments = self.list_inputs(), dict(self.arguments)
        if "data" in arguments:
            arguments["data"] = prune_columns(arguments["data"], self.list_input_names())
        if "context" in arguments:
            arguments["context"] = prune_scope(arguments["context"], inputs)
        scope = prune_scope(self.scope, inputs)
        return vars(self) | {"arguments": arguments, "scope": scope, "origin": None}

    @property
    def identifiers(self) -> tuple[str, ...]:
        """The columns that arguments such as ``idx`` name."""
        return tuple(_flatten_names([self.arguments.get(name) for name in COLUMN_ARGUMENTS]))

    def list_inputs(self) -> list[Expression]:
        """Return every expression that the call evaluates in the data."""
        columns = getattr(self.arguments.get("data"), "columns", ())
        inputs: list[Expression] = [Name(name) for name in self.identifiers]
        for name, value in {**self.arguments, **self._expand_dots()}.items():
            if name in FORMULA_ARGUMENTS:
                inputs.append(as_formula(value, name, parts=4).expression)
            elif name in DATA_ARGUMENTS and isinstance(value, str):
                inputs.append(parse_data_expression(value, columns))
            elif name == "contrasts" and isinstance(value, Mapping):
                inputs += [parse_expression(x) for x in value.values() if isinstance(x, str)]
        return inputs

    def _expand_dots(self) -> dict[str, Formula]:
        """Return the formula arguments that contain ``.``, with it expanded."""
        names = (name for name in FORMULA_ARGUMENTS if name in self.arguments)
        formulas = {name: as_formula(self.arguments[name], name, parts=4) for name in names}
        columns = getattr(self.arguments.get("data"), "columns", ())
        return {
            k: x.expand_dot(columns)
            for k, x in formulas.items()
            if "." in list_variable_names(x.right)
        }

    def list_input_names(self) -> set[str]:
        return {name for x in self.list_inputs() for name in list_variable_names(x)}

    def complete_arguments(self, arguments: DataArguments) -> DataArguments:
        """Add what a refit inherits: the captured variables and the permitted rows."""
        scope = {**self.scope, **arguments.scope}
        return replace(arguments, scope=scope, row_mask=self.row_mask, identifiers=self.identifiers)

    def drop_data(self) -> Call:
        """Return the call without the arguments that hold rows; it prints the same."""
        arguments = {
            name: value
            for name, value in self.arguments.items()
            if name != "data" and not (name in DATA_ARGUMENTS and is_vector(value))
        }
        if context := arguments.get("context"):
            arguments["context"] = {name: x for name, x in context.items() if not is_vector(x)}
        return replace(self, arguments=arguments, scope={}, row_mask=None, origin=None)

    def format_lines(self, name: str | None = None, **extra: Expression) -> list[str]:
        """Format the call as R does, with its arguments in the order of the signature."""
        order = [name for name in _get_parameters(self.function) if name in self.expressions]
        expressions = {
            name: self.expressions[name] for name in order if name not in UNPRINTED_ARGUMENTS
        }
        expressions |= {name: x for name, x in extra.items() if name not in expressions}
        arguments = tuple((name.replace("_", "."), x) for name, x in expressions.items())
        return deparse_lines(Apply(Name(name or self.function.__name__), arguments))

    def __repr__(self) -> str:
        return "\n".join(line.rstrip() for line in self.format_lines())

    def replace_arguments(self, changes: Mapping[str, Any]) -> Call:
        """Return the call with `changes` to its arguments; None removes one."""
        arguments, expressions = dict(self.arguments), dict(self.expressions)
        # The data comes first, because a pd.col() expression is evaluated in it.
        for name, value in sorted(changes.items(), key=lambda item: item[0] != "data"):
            arguments.pop(name, None)
            expressions.pop(name, None)
            if name in DATA_ARGUMENTS:
                value = evaluate_column_expression(value, arguments.get("data"), name)
            if value is not None:
                arguments[name] = _copy_argument(name, value)
        columns = getattr(arguments.get("data"), "columns", ())
        expressions |= {
            n: _make_expression(n, x, columns) for n, x in changes.items() if x is not None
        }
        # Refits keep the defaults that were in effect for the first fit.
        arguments.setdefault("optimizer", get_option("optimizer"))
        arguments.setdefault("na_action", get_option("na_action"))
        call = replace(self, arguments=arguments, expressions=expressions)
        if "data" not in changes:
            return call
        origin = record_origin(
            changes["data"], deparse_expression(expressions.get("data", Name("data")))
        )
        call = replace(call, row_mask=None, origin=origin)
        if "data" in self.arguments and "data" in arguments:
            return call._transfer_vectors(self.arguments["data"], changes)
        return call

    def _transfer_vectors(self, old: pd.DataFrame, changes: Mapping[str, Any]) -> Call:
        """Make the stored vectors, which describe the rows of ``old``, follow the new data."""
        arguments, new = dict(self.arguments), self.arguments["data"]
        for name in DATA_ARGUMENTS:
            if name in arguments and name not in changes and is_vector(value := arguments[name]):
                is_mask = np.ndim(value) == 1 and pd.api.types.infer_dtype(value) == "boolean"
                if name != "subset" or is_mask:
                    arguments[name] = transfer_vector(value, old, new, name)
        scope, context = dict(self.scope), dict(arguments.get("context", {}))
        names = {y for x in self.list_inputs() for y in find_row_variables(x, new.columns)}
        for name in names.difference(new.columns):
            if name not in context and name in scope:
                scope[name] = transfer_vector(scope[name], old, new, name)
            elif name in context and "context" not in changes:
                context[name] = transfer_vector(context[name], old, new, name)
        if context:
            arguments["context"] = context
        return replace(self, arguments=arguments, scope=scope)

    def run_fitter(self) -> Any:
        if dropped := [name for name in self.expressions if name not in self.arguments]:
            raise CatregError(
                f"drop_training_data() removed the values of {format_list(dropped)}. Pass them "
                "to update() again, or pass None to refit without them."
            )
        with _active_call.set(self), limit_blas_threads(len(self.arguments.get("data", ()))):
            return inspect.unwrap(self.function)(**self.arguments)


_active_call: ContextVar[Call] = ContextVar("catreg_active_call")


def get_active_call() -> Call:
    """Return the record of the fitter that is running in this context."""
    return _active_call.get()


def record_call[**P, R](fitter: Callable[P, R]) -> Callable[P, R]:
    """Record which arguments a fitter receives, and pass it copies of them.

    As in R, unnamed arguments fill the parameters that the named ones leave.
    """

    @functools.wraps(fitter)
    def run_recorded(*args: P.args, **kwargs: P.kwargs) -> R:
        free_names = [
            name
            for name, parameter in _get_parameters(fitter).items()
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and name not in kwargs
        ]
        if len(args) > len(free_names):
            return fitter(*args, **kwargs)  # raises Python's TypeError
        arguments = dict(zip(free_names, args, strict=False)) | kwargs
        return cast(R, Call(run_recorded, {}, {}).replace_arguments(arguments).run_fitter())

    return run_recorded


@functools.cache
def _get_parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function, annotation_format=Format.STRING).parameters


def _copy_argument(name: str, value: Any) -> Any:
    if name == "data":
        return copy_to_dataframe(value)
    if name == "context":
        return {key: copy(x) if is_vector(x) else x for key, x in dict(value).items()}
    return value if callable(value) else deepcopy(value)


def _flatten_names(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif is_vector(value):
        for item in value:
            yield from _flatten_names(item)


def _make_expression(name: str, value: Any, columns: Any) -> Expression:
    if (name in FORMULA_ARGUMENTS and isinstance(value, str | Formula)) or name == "formula":
        return as_formula(value, name, parts=4).expression
    if name in DATA_ARGUMENTS and isinstance(value, str):
        return parse_data_expression(value, columns)
    if isinstance(value, pd.api.typing.Expression):
        return Name(name)
    if name == "na_action":
        return Name(f"na.{parse_na_action(value)}")
    if hasattr(value, "r_expression"):
        return value.r_expression  # type: ignore[no-any-return]
    if callable(value) and hasattr(value, "__name__"):
        return Name(value.__name__)
    if not isinstance(value, str | Real) and (label := find_caller_name(value)):
        return Name(label)
    literal = None if name in ("data", *DATA_ARGUMENTS) else _make_literal(value, name == "rpar")
    return literal or Name(name)


def _make_literal(value: Any, is_named_vector: bool = False) -> Expression | None:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | bool | float | Integral):
        return make_constant(value)  # type: ignore[arg-type]
    if not isinstance(value, Mapping | list | tuple) or len(value) > MAX_PRINTED_ELEMENTS:
        return None
    pairs = list(value.items()) if isinstance(value, Mapping) else [(None, x) for x in value]
    elements = [(key and str(key), _make_literal(x)) for key, x in pairs]
    arguments = tuple((key, x) for key, x in elements if x is not None)
    is_list = isinstance(value, Mapping) or any(isinstance(x, Apply) for _, x in arguments)
    function = Name("list" if is_list and not is_named_vector else "c")
    return Apply(function, arguments) if len(arguments) == len(elements) else None
