"""A model formula: its response, its ``a | b | c`` parts, and ``update``."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest

lazy from formulaic.parser import types as formulaic_types

from catreg.errors import CatregError
from catreg.formula.deparse import deparse_expression
from catreg.formula.parse import parse_expression
from catreg.formula.syntax import (
    DOT,
    ONE,
    Chain,
    Expression,
    Parenthesized,
    Prefix,
    list_variable_names,
    make_chain,
    substitute_name,
)
from catreg.formula.terms import Terms, expand_terms


@dataclass(frozen=True, repr=False)
class Formula:
    response: Expression | None
    parts: tuple[Expression, ...]

    @property
    def right(self) -> Expression:
        return make_chain("|", list(self.parts))

    @property
    def expression(self) -> Expression:
        if self.response is None:
            return Prefix("~", self.right)
        return make_chain("~", [self.response, self.right])

    @property
    def response_label(self) -> str:
        return "" if self.response is None else deparse_expression(self.response)

    def __str__(self) -> str:
        return deparse_expression(self.expression)

    __repr__ = __str__

    def expand_terms(self, columns: Iterable[object] = (), part: int = 0) -> Terms:
        """Return the terms of one part; ``.`` expands to the `columns` outside the response."""
        right = self.parts[part] if part < len(self.parts) else ONE
        dot_columns = None
        if "." in list_variable_names(right):
            response_names = set(list_variable_names(self.response)) if self.response else set()
            dot_columns = tuple(str(column) for column in columns if column not in response_names)
        return expand_terms(right, dot_columns, self.response_label)

    def expand_dot(self, columns: Iterable[object]) -> Formula:
        parts = [
            self.expand_terms(columns, i).to_expression()
            if "." in list_variable_names(part)
            else part
            for i, part in enumerate(self.parts)
        ]
        return Formula(self.response, tuple(parts))

    def apply_update(self, change: Formula) -> Formula:
        """Apply R's ``update``: ``.`` in `change` is the corresponding part of this formula."""
        response = self.response
        if change.response is not None and (response is not None or change.response != DOT):
            response = substitute_name(change.response, DOT, response or DOT)
        parts = [
            old_part
            if new_part is None
            else expand_terms(
                substitute_name(new_part, DOT, Parenthesized(old_part or ONE))
            ).to_expression()
            for old_part, new_part in zip_longest(self.parts, change.parts)
        ]
        return Formula(response, tuple(parts))


def as_formula(source: object, argument: str = "formula", parts: int = 1) -> Formula:
    """Parse a string or a ``formulaic.Formula`` whose right side has at most `parts` parts."""
    if isinstance(source, Formula):
        formula = source
    elif isinstance(source, str):
        formula = _split_sides(parse_expression(source), source, argument)
    elif type(source).__module__.startswith("formulaic."):
        return as_formula(_deparse_formulaic_formula(source), argument, parts)
    else:
        raise CatregError(
            f'{argument} must be a string, such as "y ~ x", not {type(source).__name__}.'
        )
    if len(formula.parts) > parts:
        raise CatregError(
            f"{argument} has {len(formula.parts)} parts separated by |, but takes at most {parts} "
            "here. A random effect is written (1 | g), in clmm(); for a logical or, write I(a | b)."
        )
    return formula


def _split_sides(expression: Expression, text: str, argument: str) -> Formula:
    match expression:
        case Prefix("~", right):
            return Formula(None, _split_parts(right))
        case Chain(response, (("~", right),)):
            return Formula(response, _split_parts(right))
    raise CatregError(f'{argument}={text!r} needs exactly one ~, as in "y ~ x" or "~ x".')


def _split_parts(right: Expression) -> tuple[Expression, ...]:
    if isinstance(right, Chain) and right.operations[0][0] == "|":
        return (right.first, *(part for _, part in right.operations))
    return (right,)


def _deparse_formulaic_formula(formula: object) -> str:
    def deparse_side(terms: object, intercept: bool) -> str:
        if isinstance(terms, tuple):
            return " | ".join(deparse_side(part, intercept) for part in terms)
        assert isinstance(terms, Iterable)
        labels = [":".join(map(_deparse_formulaic_factor, term.factors)) for term in terms]
        term_labels = [label for label in labels if label != "1"]
        return " + ".join(term_labels + ["0"] * (intercept and "1" not in labels)) or "1"

    left = (
        deparse_side(getattr(formula, "lhs", []), intercept=False)
        if hasattr(formula, "lhs")
        else ""
    )
    return f"{left} ~ {deparse_side(getattr(formula, 'rhs', formula), intercept=True)}"


def _deparse_formulaic_factor(factor: object) -> str:
    assert isinstance(factor, formulaic_types.Factor)
    methods = formulaic_types.Factor.EvalMethod
    if factor.eval_method is methods.LOOKUP:
        return f"`{factor.expr}`"
    # In {a - b}, the operator is arithmetic; outside I() it would remove a term.
    is_python = factor.eval_method is methods.PYTHON
    has_operator = is_python and isinstance(
        parse_expression(factor.expr), Chain | Prefix | Parenthesized
    )
    return f"I({factor.expr})" if has_operator else factor.expr
