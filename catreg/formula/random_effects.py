"""Recognition of random-effect terms, such as `(1 | group)`, in a formula."""

from catreg.errors import CatregError
from catreg.formula.syntax import Chain
from catreg.formula.terms import Terms


def find_random_effects(terms: Terms) -> dict[str, Chain]:
    """Return the variables of `terms` whose outermost operator is `|` or `||`, by label."""
    variables = {label: terms.variables[label] for term in terms.terms for label in term}
    return {
        label: expression
        for label, expression in variables.items()
        if isinstance(expression, Chain) and expression.operations[0][0] in ("|", "||")
    }


def reject_random_effects(terms: Terms) -> None:
    """Raise `CatregError` for a random effect, which R would evaluate as a logical or."""
    if random_effects := find_random_effects(terms):
        raise CatregError(
            f"({next(iter(random_effects))}) is a random effect, which this model does not have. "
            "For a random intercept use clmm(); for a logical or, write I(a | b)."
        )
