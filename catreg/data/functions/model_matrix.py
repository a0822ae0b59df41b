"""``model_matrix``: the design matrix of a formula or a fit, as a DataFrame."""

from typing import Protocol, runtime_checkable

import pandas as pd

from catreg.arrays import Context, Contrasts, TableLike
from catreg.data.arguments import DataArguments
from catreg.data.design import Design
from catreg.data.frame import ModelFrame
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.inputs.dataframes import copy_to_dataframe


@runtime_checkable
class SupportsModelMatrix(Protocol):
    """A fit that builds its own design matrix."""

    def model_matrix(self, data: TableLike | None = None) -> pd.DataFrame: ...


def model_matrix(
    formula: str | Formula | SupportsModelMatrix,
    data: TableLike | None = None,
    contrasts: Contrasts | None = None,
    newdata: TableLike | None = None,
    context: Context | None = None,
) -> pd.DataFrame:
    """Build a design matrix, like R's ``model.matrix``.

    Parameters
    ----------
    formula
        R's formula, or a fit, whose own design is then built.
    data
        The table that holds the variables. Rows with missing values are dropped. For a fit, the
        rows to encode; by default, its training rows.
    contrasts
        By factor, the name of a contrast function or a matrix. Not accepted with a fit.
    newdata
        Rows to encode with the levels, knots and means of ``data``. Missing values are kept.
    context
        Values and functions that the formula may name.

    Returns
    -------
    pandas.DataFrame
        The design, with the term labels in ``attrs["terms"]`` and each column's term number in
        ``attrs["assign"]``.

    Examples
    --------
    >>> model_matrix("~ temp + contact", data("wine")).columns.tolist()
    ['(Intercept)', 'tempwarm', 'contactyes']
    """
    if isinstance(formula, SupportsModelMatrix) and contrasts is None:
        return formula.model_matrix(data if newdata is None else newdata)
    parsed = as_formula(formula)
    arguments = DataArguments(copy_to_dataframe(data), contrasts=contrasts, scope=context or {})
    frame, (design,) = arguments.build_designs(
        parsed.response, [parsed.expand_terms(arguments.columns)]
    )
    if newdata is not None:
        frame = frame.evaluate_newdata(newdata, design.variables)
    return build_design_frame(design, frame)


def build_design_frame(design: Design, frame: ModelFrame) -> pd.DataFrame:
    matrix = frame.cases.to_frame(design.build_matrix(frame).T, design.columns)
    matrix.attrs = {"terms": list(design.terms.labels), "assign": list(design.assign)}
    return matrix
