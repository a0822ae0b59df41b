"""Marginal sums and conditional proportions of a contingency table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np
import pandas as pd

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.descriptive.cross_table import CrossTable, Margin, validate_cell_count
from catreg.descriptive.flat_tables import FlatTable
from catreg.descriptive.tabulation import as_table
from catreg.errors import CatregError

type Reducer = Callable[[Array], Any]
type Reducers = Reducer | Mapping[str, Reducers] | Sequence[Reducers]
type CountsLike = CrossTable | FlatTable | pd.DataFrame | pd.Series | Array | Sequence[Any]


@overload
def margin_table(x: CountsLike, margin: None = None) -> float: ...
@overload
def margin_table(x: CountsLike, margin: Margin) -> CrossTable: ...
def margin_table(x: CountsLike, margin: Margin | None = None) -> CrossTable | float:
    """Sum a table over the other variables, like R's ``margin.table`` and ``marginSums``.

    Parameters
    ----------
    x
        A table, or counts that ``as_table`` accepts.
    margin
        The variables to keep, by name or by number from 1.

    Returns
    -------
    CrossTable or number
        The marginal table or, without ``margin``, the total.

    Examples
    --------
    >>> margin_table(xtabs("~ Treatment + Sex", data("Arthritis")), 2)
    Sex
    Female   Male
        59     25
    """
    source = as_table(x)
    axes = [] if margin is None else source.resolve_axes(margin)
    return source.sum_to_axes(axes) if axes else source.sum()


@overload
def prop_table[T: (CrossTable, FlatTable, pd.DataFrame, pd.Series)](
    x: T, margin: Margin | None = None
) -> T: ...
@overload
def prop_table(x: Array | Sequence[Any], margin: Margin | None = None) -> Array: ...
def prop_table(x: CountsLike, margin: Margin | None = None) -> Any:
    """Divide a table by its marginal sums, like R's ``prop.table`` and ``proportions``.

    Parameters
    ----------
    x
        A table, flat table, frame, series or array of counts.
    margin
        The variables to condition on, by name or by number from 1: 1 makes each row sum to one,
        and 2 each column. By default, all the cells sum to one.

    Returns
    -------
    CrossTable, FlatTable, pandas object or array
        The proportions, with the type and labels of ``x``.

    Examples
    --------
    >>> round(prop_table(xtabs("~ Treatment + Sex", data("Arthritis")), 1), 2)
             Sex
    Treatment Female Male
      Placebo   0.74 0.26
      Treated   0.66 0.34
    """
    if isinstance(x, FlatTable):
        return x.replace_cells(prop_table(np.asarray(x), margin))
    has_multiindex = isinstance(x, pd.Series | pd.DataFrame) and any(a.nlevels > 1 for a in x.axes)
    source = as_table(np.asarray(x) if has_multiindex else x)
    axes = [] if margin is None else source.resolve_axes(margin)
    other_axes = tuple(axis for axis in range(source.ndim) if axis not in axes)
    result = source / source.counts.sum(other_axes, keepdims=True)
    if isinstance(x, pd.DataFrame):
        return pd.DataFrame(result.counts, x.index, x.columns)
    if isinstance(x, pd.Series):
        return pd.Series(result.counts, x.index, name=x.name)
    return result if isinstance(x, CrossTable | Mapping) else result.counts


proportions = prop_table
marginSums = margin_table


def addmargins(
    A: CountsLike, margin: Margin | None = None, FUN: Reducers | None = None, quiet: bool = False
) -> CrossTable:
    """Append sums or other statistics to a table, like R's ``addmargins``.

    Parameters
    ----------
    A
        A table, or counts that ``as_table`` accepts.
    margin
        The variables that get a new level, by name or by number from 1: 1 adds a row, and 2 a
        column. By default, all.
    FUN
        A function of a vector; by default, the sum. A list, or a dict by label, has one entry for
        each margin, and an entry may itself be a list or dict of functions.
    quiet
        Whether to omit the order of the margins, which is printed if ``FUN`` applies to several.

    Returns
    -------
    CrossTable
        The table with the new levels.

    Examples
    --------
    >>> addmargins(xtabs("~ Treatment + Sex", data("Arthritis")))
             Sex
    Treatment Female Male Sum
      Placebo     32   11  43
      Treated     27   14  41
      Sum         59   25  84
    """
    require_flag("quiet", quiet)
    source = as_table(A)
    axes = list(range(source.ndim)) if margin is None else source.resolve_axes(margin)
    entries = _list_entries({"Sum": np.sum} if FUN is None else FUN)
    if len(entries) == 1:
        entries *= len(axes)
    if len(entries) != len(axes):
        raise CatregError(
            f"FUN has {len(entries)} entries for {len(axes)} margins. Pass one for each margin; "
            "to apply several functions to a margin, nest them in a list."
        )
    counts, levels, names = source.counts, dict(source.levels), list(source.levels)
    for axis, entry in zip(axes, entries, strict=True):
        reducers = [entry] if callable(entry[1]) else _list_entries(entry[1])
        levels[names[axis]] += tuple(label for label, _ in reducers)
        validate_cell_count(map(len, levels.values()))
        margins = [_reduce_axis(counts, axis, reducer) for _, reducer in reducers]
        counts = np.concatenate([counts, *margins], axis)
    if FUN is not None and len(axes) > 1 and not quiet:
        order = (f"{i}: {source.list_titles()[axis] or ''}" for i, axis in enumerate(axes, 1))
        print("Margins computed over dimensions", "in the following order:", *order, sep="\n")
    return replace(source, counts=counts, levels=levels, call=None)


def _list_entries(functions: object) -> list[tuple[str, Any]]:
    if isinstance(functions, Mapping):
        return [(str(label), function) for label, function in functions.items()]
    entries = functions if isinstance(functions, list | tuple) else [functions]
    return [(getattr(function, "__name__", ""), function) for function in entries]


def _reduce_axis(counts: Array, axis: int, reducer: Any) -> Array:
    if reducer is np.sum:
        return np.asarray(counts.sum(axis, keepdims=True))
    if callable(reducer) and counts.size:
        margin = np.array(
            [
                reducer(x.copy())
                for x in np.moveaxis(counts, axis, -1).reshape(-1, counts.shape[axis])
            ]
        )
        if margin.ndim == 1 and margin.dtype.kind in "fiub":
            return margin.reshape([1 if i == axis else n for i, n in enumerate(counts.shape)])
    raise CatregError(f"FUN must map a nonempty vector to one number, as sum does: {reducer!r}.")
