"""Format a syntax tree as R's ``deparse`` does, for term labels and ``Call:`` lines."""

import json
import math

from catreg.formatting.numbers import format_number
from catreg.formula.syntax import (
    NAME,
    RESERVED,
    Apply,
    Chain,
    Constant,
    Expression,
    Name,
    Parenthesized,
    Prefix,
)

UNSPACED_OPERATORS = {"/", "^", ":", "%%", "%/%", "$", "::"}


def deparse_expression(expression: Expression) -> str:
    """Return the one-line label of `expression`, in which R writes 1L as 1."""
    if isinstance(expression, Name):
        return quote_name(expression.name)
    writer = _ExpressionWriter(math.inf, marks_integers=False)
    writer.write_expression(expression)
    return "".join(writer.lines[0])


def deparse_lines(expression: Expression, cutoff: float = 60) -> list[str]:
    """Break a line at the first comma or spaced operator after ``cutoff`` characters."""
    writer = _ExpressionWriter(cutoff, marks_integers=True)
    writer.write_expression(expression)
    return ["".join(line) for line in writer.lines]


def quote_name(name: str) -> str:
    is_syntactic = not name or (NAME.fullmatch(name) and name not in RESERVED)
    return name if is_syntactic else f"`{name}`"


def deparse_number(number: float) -> str:
    """Format `number` like R's ``as.character``."""
    formatted = f"{number:.15g}"
    # Fast path for factors with many levels: in this range, fixed notation is always shorter.
    is_fixed = 1e-3 <= abs(number) < 1e14 and not formatted.endswith("00000")
    return formatted if is_fixed else format_number(number, digits=15)


def make_constant(value: bool | float | str | None) -> Constant:
    if isinstance(value, str):
        return Constant(value, json.dumps(value, ensure_ascii=False))
    if value is None or isinstance(value, bool):
        return Constant(value, "NULL" if value is None else str(value).upper())
    return Constant(float(value), deparse_number(value))


class _ExpressionWriter:
    def __init__(self, cutoff: float, marks_integers: bool) -> None:
        self.cutoff, self.marks_integers = cutoff, marks_integers
        self.lines: list[list[str]] = [[]]
        self.line_length = self.indent = 0

    def append_text(self, text: str) -> None:
        self.lines[-1].append(text)
        self.line_length += len(text)

    def break_long_line(self, indent: int) -> None:
        if self.line_length > self.cutoff:
            self.lines.append([])
            self.line_length, self.indent = 0, indent
            self.append_text("    " * min(indent, 4) + "  " * (indent - 4))

    def write_expression(self, expression: Expression) -> None:
        indent = self.indent
        match expression:
            case Name(name):
                self.append_text(quote_name(name))
            case Constant(value, spelling):
                self.append_text(spelling + "L" * (self.marks_integers and type(value) is int))
            case Parenthesized(inner):
                self.append_text("(")
                self.write_expression(inner)
                self.append_text(")")
            case Prefix(operator, operand):
                self.append_text(operator)
                self.write_expression(operand)
            case Chain(first, operations):
                self.write_expression(first)
                for operator, operand in operations:
                    if operator in UNSPACED_OPERATORS:
                        self.append_text(operator)
                    else:
                        self.append_text(f" {operator} ")
                        self.break_long_line(indent + 1)
                    self.write_expression(operand)
                    self.indent = indent
            case Apply(function, arguments, bracket):
                self.write_expression(function)
                self.append_text(bracket)
                for index, (key, argument) in enumerate(arguments):
                    if index:
                        self.append_text(", ")
                        self.break_long_line(indent + 1)
                    if key:
                        self.append_text(f"{quote_name(key)} = ")
                    self.write_expression(argument)
                self.append_text(")" if bracket == "(" else "]" * len(bracket))
        self.indent = indent
