"""The precondition that the tests of ordered outcomes share."""

from catreg.core.model import FittedModel
from catreg.core.requirements import require_independent_cases, require_probabilities
from catreg.errors import CatregError


def require_ordered_outcomes(
    fit: FittedModel, tool: str, remedy: str, allow_binary: bool = False
) -> None:
    """With `allow_binary`, failure and success count as ordered outcomes."""
    require_independent_cases(require_probabilities(fit, tool), tool)
    if not (fit.spec.is_ordinal or (allow_binary and fit.spec.is_binary)):
        raise CatregError(
            f"{tool}() needs a model of ordered outcomes, such as polr() or clm(), but this "
            f"{fit.call.function.__name__}() fit has no thresholds. {remedy}"
        )
