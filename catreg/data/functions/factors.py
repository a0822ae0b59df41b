"""R's factor functions for direct use on pandas data; formulas share their implementation."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

import pandas as pd
from numpy.typing import ArrayLike

from catreg.arrays import Array, SupportsColumns
from catreg.errors import CatregError
from catreg.formula.functions import factors
from catreg.formula.inputs.columns import as_value
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.values import Factor

type FactorColumn = pd.Series | pd.Categorical[Any]
"""A categorical Series if the input is a Series, otherwise a Categorical."""
type ColumnLike = ArrayLike | Sequence[object] | pd.Index | pd.api.extensions.ExtensionArray


@overload
def factor(
    x: pd.Series,
    levels: ColumnLike | None = None,
    labels: ColumnLike | None = None,
    exclude: ColumnLike | None = None,
    ordered: bool | None = None,
) -> pd.Series: ...
@overload
def factor(
    x: ColumnLike,
    levels: ColumnLike | None = None,
    labels: ColumnLike | None = None,
    exclude: ColumnLike | None = None,
    ordered: bool | None = None,
) -> pd.Categorical[Any]: ...
def factor(
    x: ColumnLike,
    levels: ColumnLike | None = None,
    labels: ColumnLike | None = None,
    exclude: ColumnLike | None = None,
    ordered: bool | None = None,
) -> FactorColumn:
    """Convert a vector to a factor, like R's ``factor``.

    Parameters
    ----------
    x
        The values.
    levels
        The values that become levels; others become missing. By default, the distinct values in
        R's sort order.
    labels
        Names that replace the levels.
    exclude
        Values to omit from the levels.
    ordered
        Whether the factor is ordered; by default, whether ``x`` is.

    Returns
    -------
    pandas.Series or pandas.Categorical
        A Series if ``x`` is one. The categories are strings.

    Examples
    --------
    >>> factor(["b", "A", "a"]).categories.tolist()
    ['a', 'A', 'b']
    """
    return _apply_function("factor", factors.learn_factor, x, levels, labels, exclude, ordered)


@overload
def relevel(x: pd.Series, ref: str | int) -> pd.Series: ...
@overload
def relevel(x: ColumnLike, ref: str | int) -> pd.Categorical[Any]: ...
def relevel(x: ColumnLike, ref: str | int) -> FactorColumn:
    """Move the reference level of a factor to the front, like R's ``relevel``.

    Parameters
    ----------
    x
        The factor.
    ref
        The name of the level, or its number, counted from 1.

    Returns
    -------
    pandas.Series or pandas.Categorical
        A Series if ``x`` is one.

    Examples
    --------
    >>> relevel(data("wine")["temp"], ref="warm").cat.categories.tolist()
    ['warm', 'cold']
    """
    return _apply_function("relevel", factors.learn_reference_level, x, ref)


@overload
def droplevels(x: pd.Series) -> pd.Series: ...  # type: ignore[overload-overlap]
@overload
def droplevels(x: SupportsColumns) -> pd.DataFrame: ...
@overload
def droplevels(x: ColumnLike) -> pd.Categorical[Any]: ...
def droplevels(x: ColumnLike | SupportsColumns) -> FactorColumn | pd.DataFrame:
    """Drop unused levels, like R's ``droplevels``.

    Parameters
    ----------
    x
        A factor, or a table whose categorical columns are all converted.

    Returns
    -------
    pandas.DataFrame, pandas.Series or pandas.Categorical
        A DataFrame for a table, a Series for a Series, and otherwise a Categorical.

    Examples
    --------
    >>> droplevels(data("wine").head(2))["temp"].cat.categories.tolist()
    ['cold']
    """
    if not hasattr(x, "columns"):
        return _apply_function("droplevels", factors.learn_used_levels, x)
    result = copy_to_dataframe(x)
    for index, (_, column) in enumerate(result.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            result.isetitem(index, droplevels(column).array)
    return result


@overload
def cut(
    x: pd.Series,
    breaks: ColumnLike,
    labels: ColumnLike | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> pd.Series: ...
@overload
def cut(
    x: ColumnLike,
    breaks: ColumnLike,
    labels: Literal[False],
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Array: ...
@overload
def cut(
    x: ColumnLike,
    breaks: ColumnLike,
    labels: ColumnLike | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> pd.Categorical[Any]: ...
def cut(
    x: ColumnLike,
    breaks: ColumnLike,
    labels: ColumnLike | None = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> FactorColumn | Array:
    """Bin numbers into intervals, like R's ``cut``.

    Parameters
    ----------
    x
        The numbers. Those outside all intervals become missing.
    breaks
        The interval limits, or the number of intervals of equal width.
    labels
        The names of the intervals; by default R's, such as "(0,30]". False returns the interval
        numbers, counted from 1.
    include_lowest
        Whether the outermost open limit is included.
    right
        Whether intervals are closed on the right; otherwise they are closed on the left.
    dig_lab
        The minimum number of significant digits in the default labels.
    ordered_result
        Whether the factor is ordered.

    Returns
    -------
    pandas.Series, pandas.Categorical or numpy.ndarray
        A Series if ``x`` is one; otherwise a Categorical, or an array under ``labels=False``.

    Examples
    --------
    >>> cut([20, 45, 70], [0, 30, 100]).tolist()
    ['(0,30]', '(30,100]', '(30,100]']
    """
    return _apply_function(
        "cut", factors.learn_cut, x, breaks, labels, include_lowest, right, dig_lab, ordered_result
    )


def _apply_function(
    name: str, learn: Callable[..., tuple[object, Any]], x: object, *arguments: object
) -> FactorColumn:
    """Call the formula function `learn` on R values, and convert its result to pandas."""
    try:
        values = [None if argument is None else as_value(argument) for argument in arguments]
        _, result = learn(as_value(x), *values)
    except (ValueError, TypeError, LookupError) as error:
        raise CatregError(f"Cannot evaluate {name}(): {error}") from None
    column = result.to_pandas() if isinstance(result, Factor) else result
    return pd.Series(column, x.index, name=x.name) if isinstance(x, pd.Series) else column
