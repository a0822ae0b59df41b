"""The `(1 | group)` term of a formula."""

from dataclasses import replace

import numpy as np

from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, format_list
from catreg.formula.deparse import deparse_expression
from catreg.formula.random_effects import find_random_effects
from catreg.formula.syntax import Chain, Constant, Expression, Parenthesized
from catreg.formula.terms import Terms
from catreg.formula.values import Factor, Matrix, as_factor

MIN_GROUP_COUNT = 3


def split_random_intercept(terms: Terms) -> tuple[Terms, list[str]]:
    """Return the fixed terms, which also list the grouping variables, and those labels."""
    if not (bars := find_random_effects(terms)):
        raise CatregError(
            'clmm() needs a random intercept, as in "y ~ x + (1 | group)". Without one, use clm().'
        )
    (label, bar), *others = bars.items()
    (operator, grouping), *further_bars = bar.operations
    factors = _split_interaction(grouping)
    is_intercept = isinstance(bar.first, Constant) and bar.first.value == 1
    is_additive = all(term == (label,) for term in terms.terms if label in term)
    is_nested = any(isinstance(factor, Chain) for factor in factors)
    if others or further_bars or operator != "|" or is_nested or not (is_intercept and is_additive):
        raise CatregError(
            "clmm() fits one random intercept, (1 | group) or (1 | a:b), added to the other "
            f"terms. It cannot fit {format_list(f'({x})' for x in bars)} as written: random slopes "
            "and nested or crossed groupings are not available. Keep one grouping, and enter the "
            "others as fixed effects."
        )
    groups = {deparse_expression(factor): factor for factor in factors}
    variables = {name: x for name, x in terms.variables.items() if name != label}
    fixed = tuple(term for term in terms.terms if label not in term)
    return replace(terms, variables=variables | groups, terms=fixed), list(groups)


def build_grouping_factor(frame: ModelFrame, labels: list[str]) -> Factor:
    """Its levels are the combinations in rows of positive weight; the last varies fastest."""
    name = ":".join(labels)
    if any(isinstance(frame.values[label], Matrix) for label in labels):
        raise CatregError(f"The grouping {name} must be one column, not a matrix.")
    group, *others = (as_factor(frame[label]) for label in labels)
    for other in others:
        level_count = len(other.levels)
        cells, codes = np.unique(
            group.codes * np.int64(level_count) + other.codes, return_inverse=True
        )
        names = (
            f"{group.levels[cell // level_count]}:{other.levels[cell % level_count]}"
            for cell in cells
        )
        group = Factor(codes, tuple(names))
    group = group.set_levels(group.list_used_levels(frame.weights))
    if len(group.levels) < MIN_GROUP_COUNT:
        raise CatregError(
            f"{name} has {len(group.levels)} groups, but a variance needs at least "
            f"{MIN_GROUP_COUNT}. Enter it as a fixed effect in clm()."
        )
    return group


def _split_interaction(grouping: Expression) -> list[Expression]:
    match grouping:
        case Parenthesized(inner):
            return _split_interaction(inner)
        case Chain(first, rest) if all(operator == ":" for operator, _ in rest):
            return [
                x for part in (first, *(part for _, part in rest)) for x in _split_interaction(part)
            ]
    return [grouping]
