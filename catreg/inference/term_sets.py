"""The terms in all the formulas of a model, and the formulas that result from changing them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np

from catreg.arrays import Mask
from catreg.core.model import FittedModel
from catreg.core.parameters import ModelTerm
from catreg.errors import CatregError, format_suggestion
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.parse import parse_expression
from catreg.formula.strata import is_strata_call
from catreg.formula.syntax import DOT, Chain, Expression, Parenthesized, make_chain
from catreg.formula.terms import expand_terms

MAIN_ARGUMENT = "formula"
MAX_FORMULA_PARTS = 4

type ChangeSign = Literal["+", "-"]
type ScopeArgument = (
    str | Formula | FittedModel | Sequence[ScopeArgument] | Mapping[str, ScopeArgument | None]
)
"""A formula, a fit for its formula, term labels, or a dict of these by formula argument."""


@dataclass(frozen=True)
class FormulaTerm:
    """A term of a formula. Equality ignores the order of its variables."""

    argument: str
    """The fitter's argument that holds the formula."""
    variables: frozenset[str]
    part: int = field(compare=False)
    """The index of the part of `a | b | c` that holds the term."""
    ordered_variables: tuple[str, ...] = field(compare=False)

    @classmethod
    def from_variables(cls, argument: str, variables: tuple[str, ...], part: int = 0) -> Self:
        return cls(argument, frozenset(variables), part, variables)

    @property
    def label(self) -> str:
        prefix = "" if self.argument == MAIN_ARGUMENT else f"{self.argument}: "
        return prefix + ":".join(self.ordered_variables)

    @property
    def expression(self) -> Expression:
        return make_chain(":", [Parenthesized(parse_expression(x)) for x in self.ordered_variables])

    def contains_term(self, other: FormulaTerm) -> bool:
        """Return whether `other` is marginal to this term."""
        return self.argument == other.argument and other.variables < self.variables


@dataclass(frozen=True, eq=False)
class ModelFormulas:
    """The formulas of a model that need not have been fitted."""

    by_argument: Mapping[str, Formula]

    @property
    def main_formula(self) -> Formula:
        return self.by_argument[MAIN_ARGUMENT]

    @cached_property
    def terms(self) -> list[FormulaTerm]:
        """Without `(1 | group)` and `strata(group)` terms, which are never added or dropped."""
        return [
            FormulaTerm.from_variables(argument, variables, part)
            for argument, formula in self.by_argument.items()
            for part in range(len(formula.parts))
            for variables in formula.expand_terms(part=part).terms
            if not _is_grouping_term(formula.expand_terms(part=part).variables[variables[0]])
        ]

    @property
    def main_terms(self) -> list[FormulaTerm]:
        return [term for term in self.terms if term.argument == MAIN_ARGUMENT]

    def apply_change(self, sign: ChangeSign, terms: Iterable[FormulaTerm]) -> ModelFormulas:
        """Return the formulas with `terms` added or dropped."""
        operations: dict[str, dict[int, list[tuple[str, Expression]]]] = {}
        for term in terms:
            by_part = operations.setdefault(term.argument, {})
            by_part.setdefault(term.part, []).append((sign, term.expression))
        formulas = dict(self.by_argument)
        for argument, by_part in operations.items():
            parts = tuple(
                Chain(DOT, tuple(by_part[i])) if i in by_part else DOT
                for i in range(max(by_part) + 1)
            )
            formulas[argument] = formulas[argument].apply_update(Formula(None, parts))
        return ModelFormulas(formulas)

    def refit_model(self, fit: FittedModel) -> FittedModel:
        """Fit these formulas with the rows and the other arguments of `fit`."""
        changes = {name: x for name, x in self.by_argument.items() if x != fit.spec.formulas[name]}
        return fit.refit_same_rows(**changes) if changes else fit

    def parse_scope(self, scope: ScopeArgument) -> list[FormulaTerm]:
        """Return the terms of `scope`, in which `.` stands for the current formula."""
        if not isinstance(scope, Mapping):
            return self._parse_terms(MAIN_ARGUMENT, scope)
        for argument in scope:
            if argument not in self.by_argument:
                suggestion = format_suggestion(argument, self.by_argument)
                raise CatregError(f"The model has no formula {argument!r}. {suggestion}")
        return [term for argument, x in scope.items() for term in self._parse_terms(argument, x)]

    def match_terms(self, terms: Sequence[FormulaTerm]) -> list[FormulaTerm]:
        """Return `terms` with the variable order and part that they have in these formulas."""
        model_terms = {term: term for term in self.terms}
        for term in terms:
            if term not in model_terms:
                suggestion = format_suggestion(term.label, [x.label for x in model_terms])
                raise CatregError(f"The model has no term {term.label!r}. {suggestion}")
        return list(dict.fromkeys(model_terms[term] for term in terms))

    def _parse_terms(self, argument: str, scope: object) -> list[FormulaTerm]:
        if isinstance(scope, FittedModel):
            scope = scope.formula
        if isinstance(scope, list | tuple):
            return [term for item in scope for term in self._parse_terms(argument, item)]
        if isinstance(scope, str) and "~" not in scope:
            prefix, separator, label = scope.partition(": ")
            if separator and prefix in self.by_argument:
                argument, scope = prefix, label
            terms = expand_terms(parse_expression(scope)).terms
            return [FormulaTerm.from_variables(argument, variables) for variables in terms]
        change = as_formula(scope, "scope", MAX_FORMULA_PARTS)
        updated = ModelFormulas({argument: self.by_argument[argument].apply_update(change)})
        return [term for term in updated.terms if term.part < len(change.parts)]


def map_fitted_terms(fit: FittedModel) -> dict[FormulaTerm, ModelTerm]:
    return {
        FormulaTerm.from_variables(term.part or MAIN_ARGUMENT, term.variables): term
        for term in fit.spec.terms
    }


def mask_term_parameters(fit: FittedModel, terms: Iterable[ModelTerm]) -> Mask:
    """Return the mask of the parameters that belong to any of `terms`."""
    mask = np.zeros(len(fit.spec.parameters), bool)
    for term in terms:
        mask |= term.members
    return mask


def select_droppable_terms(
    terms: Iterable[FormulaTerm], model_terms: Sequence[FormulaTerm]
) -> list[FormulaTerm]:
    """Return the `terms` that are not marginal to any of `model_terms`."""
    return [term for term in terms if not any(x.contains_term(term) for x in model_terms)]


def select_addable_terms(absent_terms: Sequence[FormulaTerm]) -> list[FormulaTerm]:
    """Return the `absent_terms` that have no absent marginal term."""
    return [term for term in absent_terms if not any(map(term.contains_term, absent_terms))]


def _is_grouping_term(variable: Expression) -> bool:
    is_random = isinstance(variable, Chain) and variable.operations[0][0] == "|"
    return is_random or is_strata_call(variable)
