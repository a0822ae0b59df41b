"""A model frame as a pandas frame, like the field `model` of R's fits."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from catreg.data.frame import ModelFrame
from catreg.formula.syntax import Name
from catreg.formula.values import Factor, Matrix, as_numbers


def convert_model_frame(frame: ModelFrame, formula_labels: Collection[str]) -> pd.DataFrame:
    """Return a copy of the selected rows. Column `name` of a matrix is labelled `label.name`."""
    columns: dict[str, Any] = {}
    for label in frame.values:
        if label == frame.weights_label and label not in formula_labels:
            continue
        expression, value = frame.variables.get(label), frame[label]
        name = expression.name if isinstance(expression, Name) else label
        if isinstance(value, Factor):
            columns[name] = value.codes == 1 if value.kind == "logical" else value.to_pandas()
        elif isinstance(value, Matrix) and len(value.names) > 1:
            for i, column in enumerate(value.columns):
                columns[f"{name}.{value.names[i] or i + 1}"] = column
        else:
            columns[name] = np.ravel(value.columns if isinstance(value, Matrix) else value)
    if frame.weights_label is not None:
        columns["(weights)"] = as_numbers(frame[frame.weights_label])
    return pd.DataFrame(columns, frame.cases.index, copy=True)
