"""R's generics that summarize or convert a fit, a report or data."""

from typing import Any, overload

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.keyword_aliases import accept_fit_or_object
from catreg.descriptive.data_summaries import (
    ColumnSummary,
    FrameSummary,
    summarize_column,
    summarize_frame,
)
from catreg.formatting.reports import Report, Table
from catreg.formula.inputs.dataframes import as_vector, copy_to_dataframe
from catreg.models.generic_protocols import (
    SupportsAsDataFrame,
    SupportsSummary,
    SupportsToFrame,
)
from catreg.models.generics.support import require_support
from catreg.summaries.summary import Summary

VECTOR_TYPES = (pd.Series, pd.Index, pd.api.extensions.ExtensionArray, np.ndarray, list, tuple)


@overload
def summary(
    object: pd.Series | pd.Categorical[Any] | Array | list[Any],
    maxsum: int = 100,
    digits: int | None = None,
    quantile_type: int = 7,
) -> ColumnSummary: ...
@overload
def summary(
    object: pd.DataFrame, maxsum: int = 7, digits: int | None = None, quantile_type: int = 7
) -> FrameSummary: ...
@overload
def summary[**P, R](object: SupportsSummary[P, R], *args: P.args, **options: P.kwargs) -> R: ...
@accept_fit_or_object
def summary(object: Any, *args: Any, **options: Any) -> Any:
    """Summarize a fit, a frame, a column or a contingency table, like R's ``summary``.

    Parameters
    ----------
    object
        A fitted model, a frame, a vector, a contingency table, or another result with a summary,
        such as that of ``Boot`` or ``Effect``.
    *args, **options
        Those of ``object.summary``. Every model takes ``digits``, and ``style="stata"`` with
        ``eform``, ``level`` and ``vcov``. A frame or vector takes ``maxsum``, the maximum number
        of levels to list, ``digits`` and ``quantile_type``.

    Returns
    -------
    Summary
        It prints R's text and has R's fields, such as ``coefficients``. The summary of a vector
        is a Series.

    Examples
    --------
    >>> summary(polr("Improved ~ Age", data("Arthritis"))).coefficients.round(3)
                 Value  Std. Error  t value
    Age          0.042       0.018    2.385
    None|Some    2.258       0.985    2.291
    Some|Marked  2.996       1.008    2.972
    """
    if not isinstance(object, SupportsSummary | Report):
        values = as_vector(object)
        is_vector = isinstance(values, VECTOR_TYPES)
        if is_vector and np.ndim(values) == 1:
            return summarize_column(values, *args, **options)
        if is_vector and np.ndim(values) == 2:
            frame = pd.DataFrame(values).rename(columns=lambda j: f"V{j + 1}")
            return summarize_frame(frame, *args, **options)
        if hasattr(values, "columns"):
            return summarize_frame(copy_to_dataframe(values, "object"), *args, **options)
    require_support(object, SupportsSummary, "summary")
    return object.summary(*args, **options)


@overload
def as_data_frame(x: pd.DataFrame | pd.Series | Summary[Any] | Table) -> pd.DataFrame: ...
@overload
def as_data_frame[**P, R](
    x: SupportsAsDataFrame[P, R], *args: P.args, **options: P.kwargs
) -> R: ...
@overload
def as_data_frame[**P, R](x: SupportsToFrame[P, R], *args: P.args, **options: P.kwargs) -> R: ...
def as_data_frame(x: Any, *args: Any, **options: Any) -> Any:
    """Return a report's numbers as a frame, like R's ``as.data.frame``.

    Parameters
    ----------
    x
        A fitted model, the result of a tool, or a pandas object.
    *args, **options
        Those of that result's conversion, such as ``type`` for ``Effect``.

    Returns
    -------
    pandas.DataFrame
        For a list of effects, a dict of frames by term.

    Examples
    --------
    >>> as_data_frame(xtabs("~ Sex", data("Arthritis")))["Freq"].tolist()
    [59, 25]
    """
    if isinstance(x, pd.DataFrame | pd.Series):
        return pd.DataFrame(x)
    if isinstance(x, SupportsAsDataFrame):
        return x.as_data_frame(*args, **options)
    require_support(x, SupportsToFrame, "as_data_frame")
    return x.to_frame(*args, **options)
