"""Contingency tables from vectors, and from arrays of counts."""

import math
from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from catreg.arguments import require_count
from catreg.arrays import Array
from catreg.data.scope import find_caller_name
from catreg.descriptive.cross_table import (
    MISSING_LEVEL,
    CrossTable,
    make_cross_table,
    validate_cell_count,
)
from catreg.errors import CatregError, format_list, match_argument
from catreg.formatting.reports import Report
from catreg.formula.inputs.alignment import align_vector
from catreg.formula.inputs.columns import as_times, as_value, format_level, is_duration, is_time
from catreg.formula.inputs.dataframes import as_vector, copy_to_dataframe
from catreg.formula.values import Factor, as_factor

type Dimnames = Mapping[str, Sequence[object]] | Sequence[Sequence[object] | None]


def table(
    *vectors: Any,
    exclude: object = (),
    useNA: str | None = None,
    dnn: str | Sequence[str] | None = None,
    deparse_level: int = 1,
    **named_vectors: Any,
) -> CrossTable:
    """Count the combinations of the values of vectors, like R's ``table``.

    Parameters
    ----------
    *vectors, **named_vectors
        Vectors of equal length, or one frame or dict of them. Series are matched by index label.
    exclude
        The levels to omit. As in R, None, or levels without a missing value, imply
        ``useNA="ifany"``.
    useNA
        Whether missing values are a level: "no" (the default), "ifany" or "always".
    dnn
        The names of the variables.
    deparse_level
        0 leaves positional vectors unnamed, 1 uses the names of the caller's variables, and 2
        also uses the name of a Series.

    Returns
    -------
    CrossTable
        It prints as in R, and supports indexing, arithmetic, ``sum``, ``round`` and ``T``.

    Examples
    --------
    >>> arthritis = data("Arthritis")
    >>> table(sex=arthritis["Sex"], older=arthritis["Age"] > 50)
            older
    sex      FALSE TRUE
      Female    19   40
      Male       8   17
    """
    require_count("deparse_level", deparse_level, 0, 2)
    if len(vectors) == 1 and not named_vectors and _is_frame(vectors[0]):
        frame = copy_to_dataframe(vectors[0])
        titles, columns = list(frame.columns), [column for _, column in frame.items()]
    else:
        titles = [*(_find_title(x, deparse_level) for x in vectors), *named_vectors]
        columns = [*vectors, *named_vectors.values()]
    if not columns:
        raise CatregError("table() needs at least one vector.")
    if dnn is not None:
        titles = [dnn] if isinstance(dnn, str) else [str(name) for name in dnn]
        if len(titles) != len(columns):
            raise CatregError(f"dnn has {len(titles)} names for {len(columns)} variables.")
    excluded = np.ravel(np.array([] if exclude is None else exclude, object)).tolist()
    if useNA is None:
        counts_missing = exclude is None or (excluded and not any(map(pd.isna, excluded)))
        useNA = "ifany" if counts_missing else "no"
    useNA = match_argument("useNA", useNA, ("no", "ifany", "always"))
    labels = [title or f"Argument {i} of table()" for i, title in enumerate(titles, 1)]
    factors = [
        exclude_levels(add_missing_level(factor, useNA), excluded)
        for factor in _convert_to_factors(columns, labels)
    ]
    return make_cross_table(count_cells(factors), [x.levels for x in factors], titles)


def _is_frame(value: object) -> bool:
    return isinstance(value, Mapping) or (
        hasattr(value, "columns") and not isinstance(value, pd.Series | Report)
    )


def _find_title(vector: object, deparse_level: int) -> str:
    name = find_caller_name(vector) if deparse_level else None
    if name is None and deparse_level == 2 and isinstance(vector, pd.Series):
        return "" if vector.name is None else str(vector.name)
    return name or ""


def _convert_to_factors(columns: Sequence[Any], labels: Sequence[str]) -> list[Factor]:
    columns = [as_vector(x) for x in columns]
    for label, column in zip(labels, columns, strict=True):
        if not pd.api.types.is_list_like(column) or np.ndim(column) != 1:
            raise CatregError(f"{label} must be a vector, not {type(column).__name__}.")
    if len(set(lengths := [len(x) for x in columns])) > 1:
        raise CatregError(
            f"The vectors of table() must have the same length, not {format_list(lengths)}."
        )
    index = next((x.index for x in columns if isinstance(x, pd.Series)), pd.RangeIndex(lengths[0]))
    factors = []
    for label, column in zip(labels, columns, strict=True):
        aligned = pd.Series(align_vector(column, index, label))
        is_date = is_time(aligned) and not is_duration(aligned)
        factors.append(as_factor(as_times(aligned) if is_date else as_value(aligned)))
    # R tabulates a logical vector over the values that occur.
    return [x.drop_unused_levels() if x.kind == "logical" else x for x in factors]


def add_missing_level(factor: Factor, useNA: str) -> Factor:
    is_missing = factor.codes < 0
    if useNA == "no" or (useNA == "ifany" and not is_missing.any()):
        return factor
    codes = np.where(is_missing, len(factor.levels), factor.codes.astype(np.intp))
    return Factor(codes, (*factor.levels, MISSING_LEVEL))


def exclude_levels(factor: Factor, excluded: Sequence[Any]) -> Factor:
    labels = {format_level(x) for x in excluded if not pd.isna(x)}
    return factor.set_levels(level for level in factor.levels if level not in labels)


def count_cells(factors: Sequence[Factor], weights: Array | None = None) -> Array:
    """Count the rows, or sum `weights`, in each cell; rows with a missing code are omitted."""
    shape = [len(factor.levels) for factor in factors]
    validate_cell_count(shape)
    if not math.prod(shape):
        return np.zeros(shape, int)
    is_complete = np.logical_and.reduce([factor.codes >= 0 for factor in factors])
    cell_indices = np.ravel_multi_index([x.codes[is_complete] for x in factors], shape)
    cell_weights = None if weights is None else weights[is_complete]
    return np.bincount(cell_indices, cell_weights, math.prod(shape)).reshape(shape)


def as_table(x: Any, dimnames: Dimnames | None = None) -> CrossTable:
    """Convert an array of counts to a contingency table, like R's ``as.table``.

    Parameters
    ----------
    x
        An array, nested list, frame, series or dict of numbers, or a flat table. Each level of a
        MultiIndex becomes a variable. For a long frame with ``Freq``, use ``xtabs``.
    dimnames
        The levels of each variable: a dict by variable name, or a list. By default, the labels
        of ``x``, or else A, B, C, ...

    Returns
    -------
    CrossTable
        A copy of the numbers, with labels.

    Examples
    --------
    >>> as_table([[189, 10845], [104, 10933]], {"group": ["placebo", "aspirin"], "MI": ["y", "n"]})
             MI
    group         y     n
      placebo   189 10845
      aspirin   104 10933
    """
    x = getattr(x, "cross_table", x) if isinstance(x, Report) else x
    if isinstance(x, CrossTable) and dimnames is None:
        return x
    if isinstance(x, Mapping):
        x = pd.Series(x)
    counts = _convert_to_counts(x)
    titles: list[str | None] = [None] * counts.ndim
    levels: list[Sequence[object] | None] = [None] * counts.ndim
    if isinstance(x, pd.Series | pd.DataFrame):
        counts, levels, titles = _unstack_counts(counts, x.axes)
    if isinstance(dimnames, Mapping):
        titles, levels = list(dimnames), list(dimnames.values())
    elif dimnames is not None:
        levels = list(dimnames)
    sizes = zip(levels, counts.shape, strict=False)
    if len(levels) != counts.ndim or any(x is not None and len(x) != n for x, n in sizes):
        raise CatregError(f"dimnames must have a label for each index of the shape {counts.shape}.")
    labels = [
        _make_default_levels(size) if values is None else [_format_label(x) for x in values]
        for values, size in zip(levels, counts.shape, strict=True)
    ]
    return make_cross_table(counts, labels, titles)


def _convert_to_counts(x: Any) -> Array:
    try:
        counts = np.array(x)
        if counts.dtype.kind == "O":
            counts = np.where(pd.isna(counts), np.nan, counts).astype(float)
    except TypeError, ValueError:
        counts = np.array(None)
    if not counts.ndim or counts.dtype.kind not in "fiub":
        raise CatregError(
            f"x must be a table or a rectangular array of numbers, but this {type(x).__name__} is "
            "not. To count the values of variables, use table() or xtabs()."
        )
    validate_cell_count(counts.shape)
    return counts


def _unstack_counts(
    counts: Array, axes: Sequence[pd.Index]
) -> tuple[Array, list[Sequence[object] | None], list[str | None]]:
    """Give each level of a MultiIndex its own axis; absent combinations count zero."""
    titles = [None if name is None else str(name) for axis in axes for name in axis.names]
    if all(axis.nlevels == 1 for axis in axes):
        is_default = [x.name is None and x.equals(pd.RangeIndex(len(x))) for x in axes]
        return counts, [None if is_default[i] else list(x) for i, x in enumerate(axes)], titles
    levels: list[Sequence[object] | None] = []
    codes, shape = [], []
    for axis, indices in zip(axes, np.indices(counts.shape), strict=True):
        for level in range(axis.nlevels):
            level_codes, uniques = axis.get_level_values(level).factorize(use_na_sentinel=False)
            codes.append(level_codes[indices])
            levels.append(list(uniques))
            shape.append(len(uniques))
    validate_cell_count(shape)
    unstacked = np.zeros(shape, counts.dtype)
    np.add.at(unstacked, tuple(codes), counts)
    return unstacked, levels, titles


def _format_label(value: Any) -> str:
    return MISSING_LEVEL if pd.isna(value) is True else format_level(value)


def _make_default_levels(size: int) -> list[str]:
    """Return A to Z, then A1 to Z1, and so on."""
    return [f"{ascii_uppercase[i % 26]}{i // 26 or ''}" for i in range(size)]
