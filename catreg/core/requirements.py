"""Preconditions that many tools share."""

from catreg.core.model import FittedModel
from catreg.errors import CatregError


def require_fit(value: object, tool: str) -> FittedModel:
    if not isinstance(value, FittedModel):
        raise CatregError(f"{tool}() takes a fitted model, not {type(value).__name__}.")
    return value


def require_probabilities(value: object, tool: str) -> FittedModel:
    """Return the fit, unless its mean is that of a count or a continuous response."""
    fit = require_fit(value, tool)
    if not fit.spec.family.mean_sums_to_one:
        raise CatregError(
            f"{tool}() needs the probabilities of a categorical response, but this fit models the "
            f"mean of {fit.formula.response_label}. Use predictions() for its means, and "
            "saturated_test(), PseudoR2() or rstandard() to assess it."
        )
    return fit


def require_independent_cases(fit: FittedModel, tool: str) -> None:
    if not require_fit(fit, tool).spec.has_independent_cases:
        raise CatregError(
            f"{tool}() needs independent cases, but this model's random effects link them. Apply "
            "it to the model without random effects, or use this fit's own vcov()."
        )
