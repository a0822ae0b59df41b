"""`strata()` terms, which group the rows of a matched design and have no coefficients."""

from dataclasses import replace

from catreg.errors import CatregError
from catreg.formula.deparse import deparse_expression
from catreg.formula.syntax import Apply, Expression, Name, strip_namespace
from catreg.formula.terms import Terms

LABEL_ARGUMENTS = ("shortlabel", "sep")
"""They only style R's labels of the strata."""


def is_strata_call(variable: Expression) -> bool:
    return isinstance(variable, Apply) and strip_namespace(variable.function) == Name("strata")


def split_strata(terms: Terms) -> tuple[Terms, list[str]]:
    """Remove the `strata()` terms, and return the labels of the variables that they cross."""
    calls = {label: x for label, x in terms.variables.items() if is_strata_call(x)}
    grouping: dict[str, Expression] = {}
    for term in terms.terms:
        if calls.keys().isdisjoint(term):
            continue
        if len(term) > 1:
            raise CatregError(
                f"The term {':'.join(term)} interacts with strata(), which has no coefficients. "
                "Use the grouping variable itself, as in x:factor(g) + strata(g)."
            )
        grouping |= {deparse_expression(x): x for x in _list_arguments(calls[term[0]])}
    variables = {label: x for label, x in terms.variables.items() if label not in calls}
    remaining = tuple(term for term in terms.terms if term[0] not in calls)
    return replace(terms, variables=variables | grouping, terms=remaining), list(grouping)


def _list_arguments(call: Expression) -> list[Expression]:
    assert isinstance(call, Apply)
    arguments = [(name, x) for name, x in call.arguments if name not in LABEL_ARGUMENTS]
    if not arguments or any(name in ("na.group", "na_group") for name, _ in arguments):
        raise CatregError(
            f"{deparse_expression(call)} must list one or more variables, without na.group. For "
            "a stratum of the missing values, write strata(addNA(g))."
        )
    return [x for _, x in arguments]
