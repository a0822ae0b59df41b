"""The model matrix of an effect."""

import pandas as pd

from catreg.arrays import Array
from catreg.core.capabilities import get_choice_index
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor


def build_effect_design(
    fit: FittedModel, predictor: Predictor, index: pd.Index
) -> pd.DataFrame | None:
    """Return the columns of the main formula; None where a case has a row per alternative."""
    if get_choice_index(fit) is not None:
        return None
    columns: dict[str, Array] = {}
    for X, parameters, _ in predictor.terms:
        for values, i in zip(X, parameters[0], strict=True):
            if (parameter := fit.spec.parameters[i]).block == "location":
                columns.setdefault(parameter.column, values)
    return pd.DataFrame(columns, index)
