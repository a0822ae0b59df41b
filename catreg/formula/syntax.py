"""The syntax tree of an R expression, and functions that traverse it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

NAME = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
KEYWORDS: dict[str, bool | float | None] = {
    "TRUE": True,
    "FALSE": False,
    "NULL": None,
    "NA": float("nan"),
    "NA_real_": float("nan"),
    "NA_integer_": float("nan"),
    "NA_character_": float("nan"),
    "NaN": float("nan"),
    "Inf": float("inf"),
}
RESERVED = {*KEYWORDS, "if", "else", "for", "in", "while", "repeat", "function", "next", "break"}


@dataclass(frozen=True, slots=True)
class Name:
    name: str


@dataclass(frozen=True, slots=True)
class Constant:
    """A literal, with its deparsed spelling."""

    value: bool | int | float | str | None
    spelling: str


@dataclass(frozen=True, slots=True)
class Apply:
    """A function call or, with ``[`` or ``[[`` as its opening bracket, an index."""

    function: Expression
    arguments: tuple[tuple[str | None, Expression], ...]
    bracket: str = "("


@dataclass(frozen=True, slots=True)
class Parenthesized:
    """Parentheses, which R keeps in the tree and so in the labels."""

    inner: Expression


@dataclass(frozen=True, slots=True)
class Prefix:
    operator: str
    operand: Expression


@dataclass(frozen=True, slots=True)
class Chain:
    """Left-associative operators of equal precedence, stored flat to keep long sums shallow."""

    first: Expression
    operations: tuple[tuple[str, Expression], ...]


@dataclass(frozen=True, slots=True)
class RandomTerm(Chain):
    """``(x | g)`` as a term of a formula, where the bar is never a logical OR."""


Expression = Name | Constant | Apply | Parenthesized | Prefix | Chain

DOT = Name(".")
ONE = Constant(1.0, "1")


def make_chain(operator: str, operands: list[Expression]) -> Expression:
    first, *other_operands = operands
    return (
        Chain(first, tuple((operator, operand) for operand in other_operands))
        if other_operands
        else first
    )


def strip_namespace(expression: Expression) -> Expression:
    """Return ``ns`` for ``splines::ns``: all packages share one function registry."""
    match expression:
        case Chain(_, (("::", name),)):
            return name
    return expression


def list_variable_names(expression: Expression) -> Iterator[str]:
    """Yield the variables that `expression` reads, like R's ``all.vars``."""
    match expression:
        case Name(name) if name:
            yield name
        case Apply(function, arguments, bracket):
            if bracket != "(":
                yield from list_variable_names(function)
            for _, argument in arguments:
                yield from list_variable_names(argument)
        case Parenthesized(inner) | Prefix(_, inner):
            yield from list_variable_names(inner)
        case Chain(first, other_operands) if other_operands[0][0] != "::":
            yield from list_variable_names(first)
            for operator, operand in other_operands:
                if operator != "$":
                    yield from list_variable_names(operand)


def iterate_nodes(expression: Expression) -> Iterator[Expression]:
    """Yield `expression` and all its subexpressions, except the names of called functions."""
    yield expression
    match expression:
        case Apply(function, arguments, bracket):
            children = [function] * (bracket != "(") + [x for _, x in arguments]
        case Parenthesized(inner) | Prefix(_, inner):
            children = [inner]
        case Chain(first, other_operands):
            children = [first, *(x for _, x in other_operands)]
        case _:
            children = []
    for child in children:
        yield from iterate_nodes(child)


def substitute_name(expression: Expression, name: Name, value: Expression) -> Expression:
    """Replace each occurrence of `name` with `value`, except as the name of a called function."""

    def substitute_child(part: Expression) -> Expression:
        return substitute_name(part, name, value)

    match expression:
        case Apply(function, arguments, bracket):
            return Apply(
                function, tuple((key, substitute_child(x)) for key, x in arguments), bracket
            )
        case Parenthesized(inner):
            return Parenthesized(substitute_child(inner))
        case Prefix(operator, operand):
            return Prefix(operator, substitute_child(operand))
        case Chain(first, other_operands):
            return Chain(
                substitute_child(first),
                tuple((operator, substitute_child(x)) for operator, x in other_operands),
            )
    return value if expression == name else expression
