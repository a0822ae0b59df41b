"""R's term algebra: from the right side of a formula to its variables and terms, in R's order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import or_

from catreg.errors import CatregError
from catreg.formula.deparse import deparse_expression
from catreg.formula.syntax import (
    DOT,
    ONE,
    Apply,
    Chain,
    Constant,
    Expression,
    Name,
    Parenthesized,
    Prefix,
    RandomTerm,
    make_chain,
)

MAX_TERMS = 10_000
MAX_STEPS = 1_000_000
INTERCEPT = "(Intercept)"

Term = tuple[str, ...]
"""The labels of the variables that a term multiplies."""


@dataclass(frozen=True)
class Terms:
    variables: dict[str, Expression]
    """All variables by label, including removed ones, whose missing rows R also drops."""
    terms: tuple[Term, ...]
    intercept: bool
    offsets: tuple[str, ...]
    ineffective_powers: tuple[tuple[str, int], ...] = ()
    """The label and exponent of each term such as ``x^2``, which expands to ``x``."""

    @cached_property
    def labels(self) -> list[str]:
        return [":".join(term) for term in self.terms]

    def to_expression(self) -> Expression:
        """Return the simplified right side, as R's ``update`` writes it."""
        all_terms = [*self.terms, *((offset,) for offset in self.offsets)]
        summands = [
            make_chain(":", [self._build_operand(label) for label in term]) for term in all_terms
        ]
        first, *others = summands or [ONE]
        operations = [("+", summand) for summand in others] + (
            [] if self.intercept else [("-", ONE)]
        )
        return Chain(first, tuple(operations)) if operations else first

    def _build_operand(self, label: str) -> Expression:
        variable = self.variables[label]
        return Parenthesized(variable) if isinstance(variable, Chain | Prefix) else variable


@lru_cache(maxsize=256)
def expand_terms(
    right: Expression, dot_columns: tuple[str, ...] | None = None, response: str = ""
) -> Terms:
    """Expand the operators. `dot_columns` are the columns that ``.`` expands to."""
    expander = _TermExpander(dot_columns)
    masks = sorted(expander.expand_expression(right, is_added=True), key=int.bit_count)
    labels = list(expander.variables)
    offsets = [label for label, variable in expander.variables.items() if _is_offset(variable)]
    terms = [tuple(labels[i] for i in _iterate_set_bits(mask)) for mask in masks]
    if (response,) in terms:
        raise CatregError(
            f"The response {response} is also a predictor. Remove it from the right side."
        )
    model_terms = tuple(term for term in terms if not any(label in offsets for label in term))
    return Terms(
        expander.variables,
        model_terms,
        expander.intercept,
        tuple(offsets),
        tuple(expander.ineffective_powers),
    )


class _TermExpander:
    """A term is a bit mask over the variables, so a product of terms is an ``or``."""

    def __init__(self, dot_columns: Sequence[str] | None) -> None:
        self.dot_columns = dot_columns
        self.variables: dict[str, Expression] = {}
        self.masks: dict[str, int] = {}
        self.intercept = True
        self.ineffective_powers: list[tuple[str, int]] = []
        self.step_count = 0

    def expand_expression(self, expression: Expression, is_added: bool) -> list[int]:
        match expression:
            case Parenthesized(inner) | Prefix("+", inner):
                return self.expand_expression(inner, is_added)
            case Prefix("-", inner):
                self.expand_expression(inner, not is_added)
                return []
            case Constant(None):
                return []
            case Constant(value) if value in (0, 1):
                self.intercept = bool(value) == is_added
                return []
            case Constant(_, spelling):
                raise CatregError(
                    f"{spelling} cannot be a term. Put arithmetic inside I(), as in I(x/1000), "
                    "and write a column's name bare or in `backticks`."
                )
            case Chain(_, (("+" | "-", _), *_)):
                return self.expand_sum(expression, is_added)
            case Chain(first, operations) if operations[0][0] in ("*", "/", ":", "^", "%in%"):
                terms = self.expand_expression(first, is_added)
                for operator, operand in operations:
                    terms = self.apply_operator(terms, operator, operand, is_added)
                return terms
            case Chain(first, operations) if operations[0][0] in ("|", "||"):
                return [self.register_variable(RandomTerm(first, operations))]
            case Chain(_, (("~", _), *_)) | Prefix("~", _):
                raise CatregError("A formula has one ~, between the response and the predictors.")
        if expression == DOT and self.dot_columns is not None:
            _validate_term_count(len(self.dot_columns))
            return _deduplicate_terms(
                self.count_steps(
                    [self.register_variable(Name(column)) for column in self.dot_columns]
                )
            )
        return [self.register_variable(expression)]

    def register_variable(self, expression: Expression) -> int:
        label = deparse_expression(expression)
        self.variables.setdefault(label, expression)
        _validate_term_count(len(self.variables))
        return self.masks.setdefault(label, 1 << len(self.masks))

    def expand_sum(self, expression: Chain, is_added: bool) -> list[int]:
        terms = dict.fromkeys(self.expand_expression(expression.first, is_added))
        for operator, operand in expression.operations:
            for term in self.count_steps(
                self.expand_expression(operand, is_added != (operator == "-"))
            ):
                if operator == "+":
                    terms[term] = None
                else:
                    terms.pop(term, None)
            _validate_term_count(len(terms))
        return list(terms)

    def apply_operator(
        self, left: list[int], operator: str, operand: Expression, is_added: bool
    ) -> list[int]:
        if operator == "^":
            return self.expand_power(left, operand)
        right = self.expand_expression(operand, is_added)
        match operator:
            case ":":
                return self.multiply_terms(left, right)
            case "*":
                return _deduplicate_terms(left + right + self.multiply_terms(left, right))
            case "/":
                return _deduplicate_terms(
                    self.count_steps(left) + self.multiply_terms([reduce(or_, left, 0)], right)
                )
            case "%in%":
                return self.multiply_terms(left, [reduce(or_, right, 0)])
        raise CatregError(f"{operator} does not combine terms. Put the calculation inside I().")

    def expand_power(self, terms: list[int], exponent: Expression) -> list[int]:
        while isinstance(exponent, Parenthesized):
            exponent = exponent.inner
        order = exponent.value if isinstance(exponent, Constant) else None
        if not isinstance(order, int | float) or not 1 <= order < float("inf"):
            raise CatregError(
                f"In a formula ^ crosses terms, and requires a positive integer, not "
                f"{deparse_expression(exponent)}. For a power of a variable, write I(x^2)."
            )
        if len(terms) == 1 and terms[0].bit_count() == 1 and order >= 2:
            self.ineffective_powers.append(
                (list(self.masks)[terms[0].bit_length() - 1], int(order))
            )
        result = terms
        for _ in range(min(int(order), len(terms)) - 1):
            result = self.multiply_terms(terms, result)
        return result

    def multiply_terms(self, left: list[int], right: list[int]) -> list[int]:
        distinct_terms: dict[int, None] = {}
        for term in left:
            distinct_terms.update(
                dict.fromkeys(self.count_steps([term | other for other in right]))
            )
            _validate_term_count(len(distinct_terms))
        return list(distinct_terms)

    def count_steps(self, terms: list[int]) -> list[int]:
        """Count intermediate terms, which can be numerous even if few of them are distinct."""
        self.step_count += len(terms)
        if self.step_count > MAX_STEPS:
            raise CatregError(
                f"The formula takes more than {MAX_STEPS:,} steps to expand. "
                "Remove the interactions that it repeats."
            )
        return terms


def _deduplicate_terms(terms: Iterable[int]) -> list[int]:
    distinct_terms = list(dict.fromkeys(terms))
    _validate_term_count(len(distinct_terms))
    return distinct_terms


def _validate_term_count(term_count: int) -> None:
    if term_count > MAX_TERMS:
        raise CatregError(
            f"The formula expands to more than {MAX_TERMS:,} terms. "
            "Lower the order of its interactions, or use fewer variables."
        )


def _iterate_set_bits(mask: int) -> Iterable[int]:
    while mask:
        lowest_bit = mask & -mask
        yield lowest_bit.bit_length() - 1
        mask ^= lowest_bit


def _is_offset(variable: Expression) -> bool:
    return isinstance(variable, Apply) and variable.function == Name("offset")
