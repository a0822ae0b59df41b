"""Checks of the `derive` argument against the training data."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from catreg.errors import CatregError, emit_warning, format_suggestion
from catreg.formula.inputs.columns import as_value
from catreg.formula.parse import parse_expression
from catreg.formula.syntax import list_variable_names
from catreg.formula.values import as_numbers
from catreg.prediction.engine.case_frames import CaseFrame
from catreg.prediction.engine.variables import is_categorical

ROUNDING_TOLERANCE = 0.01
"""In standard deviations of a stored column, which may have been rounded."""


def list_rule_inputs(text: str) -> list[str]:
    return list(list_variable_names(parse_expression(text)))


def validate_derive_rules(
    derive: object, columns: Collection[str], predictors: Collection[str]
) -> None:
    if callable(derive):
        return
    if not isinstance(derive, Mapping) or not all(
        callable(rule) or isinstance(rule, str) for rule in derive.values()
    ):
        raise CatregError(
            'derive must map columns to R text or callables, as in {"d": "abs(a - b)"}, or be a '
            "callable or False."
        )
    for name in derive:
        if name not in columns:
            raise CatregError(
                f"derive names {name!r}, which is not a column of the training data. "
                f"{format_suggestion(name, predictors)}"
            )


def warn_if_derive_differs(training_cases: CaseFrame) -> None:
    """An incorrect rule would otherwise silently give the predictions of a different model."""
    stored, recomputed = training_cases.data, training_cases.apply_derive()
    for name in training_cases.fit.spec.predictor_names:
        if name in stored and name in recomputed and not _are_close(stored[name], recomputed[name]):
            emit_warning(
                f"derive does not give back the {name} of the training data. Check that its rule "
                "is the one that computed that column."
            )


def _are_close(stored: pd.Series, recomputed: pd.Series) -> bool:
    if is_categorical(stored) or is_categorical(recomputed):
        return bool((stored.to_numpy(object) == recomputed.to_numpy(object))[stored.notna()].all())
    expected, actual = as_numbers(as_value(stored)), as_numbers(as_value(recomputed))
    return not (np.abs(actual - expected) > ROUNDING_TOLERANCE * np.nanstd(expected)).any()
