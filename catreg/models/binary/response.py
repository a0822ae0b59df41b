"""The response of a binomial model, in each of the forms that R accepts."""

from dataclasses import dataclass, replace

import numpy as np

from catreg.arrays import Array
from catreg.core.case_data import TrainingData
from catreg.data.checks.invalid_levels import require_valid_outcomes
from catreg.data.checks.level_order import has_implicit_levels
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, emit_warning, format_list
from catreg.estimation.responses import get_case_weights
from catreg.formula.values import Factor, Matrix, as_numbers

INTEGER_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False, kw_only=True)
class BinomialData(TrainingData):
    proportions: Array
    """Each case's proportion of successes."""
    trials: Array | None = None
    """The row totals of a `cbind` response; the frame's weights already include them."""

    @property
    def y(self) -> Array:
        return self.proportions

    @property
    def observed(self) -> Array:
        return np.column_stack([1 - self.proportions, self.proportions])


def read_binomial_response(
    frame: ModelFrame, label: str, expects_integers: bool
) -> tuple[BinomialData, tuple[str, str]]:
    """Return the data, and the names of failure and success."""
    value = frame[label]
    if isinstance(value, Factor):
        proportions, outcomes = _read_factor(frame, label, value)
        return BinomialData(frame=frame, proportions=proportions), outcomes
    if isinstance(value, Matrix) and len(value.names) > 1:
        data, outcomes = _read_counts(frame, label, value), ("failure", "success")
        counts = value.columns
    else:
        y = _read_proportions(label, as_numbers(value))
        data, outcomes = BinomialData(frame=frame, proportions=y), ("0", "1")
        counts = (y * data.weights)[(y > 0) & (y < 1)]
    if expects_integers and np.any(np.abs(counts - counts.round()) > INTEGER_TOLERANCE):
        emit_warning(
            f"The response {label} has non-integer numbers of successes. For proportions, "
            "pass the trials as weights, or use family=quasibinomial."
        )
    return data, outcomes


def _read_factor(frame: ModelFrame, label: str, value: Factor) -> tuple[Array, tuple[str, str]]:
    if value.kind == "logical":
        return value.codes.astype(float), ("FALSE", "TRUE")
    require_valid_outcomes(frame, label)
    factor = value if len(value.levels) == 2 else value.drop_unused_levels()
    failure, *others = factor.levels
    if len(others) > 1 and has_implicit_levels(frame, label):
        raise CatregError(
            f"The response {label} contains {format_list(factor.levels)}, more than two values. "
            f"Specify the success, as in {label} == {others[0]!r}, or use multinom()."
        )
    success = others[0] if len(others) == 1 else f"not {failure}"
    return (factor.codes > 0).astype(float), (failure, success)


def _read_counts(frame: ModelFrame, label: str, counts: Matrix) -> BinomialData:
    if len(counts.names) != 2 or counts.columns.min() < 0:
        raise CatregError(
            f"The response {label} must be cbind(successes, failures), with no negative count."
        )
    trials = counts.columns.sum(axis=0)
    return BinomialData(
        frame=replace(frame, weights=get_case_weights(frame) * trials),
        proportions=counts.columns[0] / np.where(trials > 0, trials, 1),
        trials=trials,
    )


def _read_proportions(label: str, values: Array) -> Array:
    if values.min() < 0 or values.max() > 1:
        raise CatregError(
            f"The response {label} ranges from {values.min():g} to {values.max():g}, but must be "
            f"0/1 or a proportion. Use factor({label}), a comparison, or "
            "cbind(successes, failures)."
        )
    return values
