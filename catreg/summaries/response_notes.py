"""The line of a summary that names the modelled level, where the user did not choose it."""

from catreg.core.model import FittedModel


def format_response_note(fit: FittedModel, reference_index: int = 0) -> list[str]:
    label, outcomes = fit.formula.response_label, list(fit.outcomes)
    reference = outcomes.pop(reference_index)
    modelled = repr(outcomes[0]) if len(outcomes) == 1 else "each other level"
    return [f"Response {label}: modelling {modelled} against the reference {reference!r}", ""]
