"""Reading and validating the response and the weights of a model frame."""

from dataclasses import replace

import numpy as np
import pandas as pd

from catreg.arrays import Array, Mask
from catreg.data.checks.invalid_levels import require_valid_outcomes
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, emit_warning, format_list
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.values import Factor, Matrix, as_factor

MAX_OUTCOMES = 1000
MAX_PARAMETERS = 10_000


def parse_model_formula(formula: str | Formula, parts: int = 1) -> Formula:
    parsed = as_formula(formula, parts=parts)
    if parsed.response is None:
        raise CatregError(f'The formula needs a response left of the ~, as in "y {parsed}".')
    return parsed


def read_categorical_response(frame: ModelFrame, label: str) -> Factor:
    """Return the response without the levels that no row of positive weight has."""
    value = frame[label]
    if isinstance(value, Matrix):
        raise CatregError(f"The response {label} must be one column of categories, not a matrix.")
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and np.any(value % 1):
        raise CatregError(
            f"The response {label} has fractions, such as {value[value % 1 > 0][0]:g}, so it looks "
            f"continuous. Group it with cut(), or write factor({label}) if these are categories."
        )
    if isinstance(value, np.ndarray):
        require_few_outcomes(len(pd.unique(value)), label)
    require_valid_outcomes(frame, label)
    response = as_factor(value)
    used_levels = response.list_used_levels(frame.weights)
    require_few_outcomes(len(used_levels), label)
    if len(used_levels) < 2:
        raise CatregError(
            f"The response {label} is always {format_list(used_levels)} in the rows used, so "
            "there is nothing to model. Check the data, subset and weights."
        )
    if len(used_levels) < len(response.levels) and response.kind != "text":
        unused = [level for level in response.levels if level not in used_levels]
        emit_warning(
            f"The response {label} never takes the level {format_list(unused)}, which is omitted."
        )
    return response.set_levels(used_levels)


def read_count_response(frame: ModelFrame, label: str) -> tuple[ModelFrame, Array, tuple[str, ...]]:
    """Return `frame` weighted by the row totals, the (outcomes, cases) proportions, the levels."""
    counts = frame[label]
    if not isinstance(counts, Matrix) or len(counts.names) == 1:
        response = read_categorical_response(frame, label)
        if frame.weights is None and len(response.levels) > max(20, len(frame) / 2):
            raise CatregError(
                f"The response {label} has {len(response.levels)} distinct values in {len(frame)} "
                "rows, so it looks continuous, or like an identifier. Group it with cut()."
            )
        return frame, encode_one_hot(response), response.levels
    names = np.array([name or str(j + 1) for j, name in enumerate(counts.names)])
    has_counts = counts.columns @ get_case_weights(frame) > 0
    if counts.columns.min() < 0 or has_counts.sum() < 2 or len(set(names)) < len(names):
        raise CatregError(
            f"The response {label} must have distinct columns of counts, none negative, "
            "and at least two that are not all zero."
        )
    if not has_counts.all():
        emit_warning(
            f"The response {label} has no counts in {format_list(names[~has_counts])}, "
            "which is omitted."
        )
    totals = counts.columns[has_counts].sum(axis=0)
    proportions = counts.columns[has_counts] / np.where(totals > 0, totals, 1)
    return (
        replace(frame, weights=get_case_weights(frame) * totals),
        proportions,
        tuple(names[has_counts].tolist()),
    )


def require_few_outcomes(outcome_count: int, label: str) -> None:
    if outcome_count > MAX_OUTCOMES:
        raise CatregError(
            f"The response {label} has {outcome_count:,} distinct values, and the limit is "
            f"{MAX_OUTCOMES:,}. If it is continuous, group it with cut()."
        )


def require_few_parameters(parameter_count: int, hint: str) -> None:
    if parameter_count > MAX_PARAMETERS:
        raise CatregError(
            f"The model would have {parameter_count:,} parameters, but may have "
            f"{MAX_PARAMETERS:,}. {hint}"
        )


def encode_one_hot(response: Factor) -> Mask:
    """Return an (outcomes, cases) indicator matrix."""
    return np.asarray(
        np.arange(len(response.levels), dtype=response.codes.dtype)[:, None] == response.codes
    )


def drop_zero_weight_cases(frame: ModelFrame, values: Array) -> Array:
    """Select the cases of positive weight along the last axis of `values`."""
    return (
        values if frame.weights is None or frame.weights.all() else values[..., frame.weights > 0]
    )


def get_case_weights(frame: ModelFrame) -> Array:
    return np.ones(len(frame)) if frame.weights is None else frame.weights
