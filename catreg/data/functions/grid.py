"""``expand_grid``: the Cartesian product of vectors."""

import math
from collections.abc import Iterator, Mapping, Set, ValuesView
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from catreg.errors import CatregError
from catreg.formula.inputs.dataframes import as_vector

MAX_GRID_ROWS = 10_000_000


def expand_grid(
    columns: Mapping[str, object] | None = None, /, **named_columns: object
) -> pd.DataFrame:
    """Build a table of all combinations of values, like R's ``expand.grid``.

    Parameters
    ----------
    columns
        The values by column name, for names that are not Python identifiers.
    **named_columns
        The values of each column: a scalar or an iterable.

    Returns
    -------
    pandas.DataFrame
        One row per combination, with the first column varying fastest. Strings become a factor
        whose levels are in order of appearance.

    Examples
    --------
    >>> expand_grid(x=[1, 2], site=["west", "east"])
       x  site
    1  1  west
    2  2  west
    3  1  east
    4  2  east
    """
    collections = {
        name: _convert_to_collection(x) for name, x in {**(columns or {}), **named_columns}.items()
    }
    lengths = [len(values) for values in collections.values()]
    if (row_count := math.prod(lengths)) > MAX_GRID_ROWS:
        raise CatregError(
            f"The grid would have {row_count:,} rows, and the limit is {MAX_GRID_ROWS:,}. "
            "Pass fewer values."
        )
    vectors = {name: _build_grid_column(x) for name, x in collections.items()}
    row_index = pd.RangeIndex(1, row_count + 1 if lengths else 1)
    index_arrays = (
        np.unravel_index(row_index - 1, lengths, order="F")
        if len(row_index)
        else [row_index] * len(lengths)
    )
    pairs = zip(vectors.items(), index_arrays, strict=True)
    return pd.DataFrame(
        {name: vector.array.take(indices) for (name, vector), indices in pairs}, row_index
    )


def _convert_to_collection(values: Any) -> Any:
    if not pd.api.types.is_list_like(values := as_vector(values)):
        return [values]
    if isinstance(values, Iterator | Set | ValuesView):
        return list(islice(values, MAX_GRID_ROWS + 1))
    return values


def _build_grid_column(values: Any) -> pd.Series:
    vector = pd.Series(values)
    if vector.dtype == "str":
        return vector.astype(pd.CategoricalDtype(vector.dropna().unique().tolist()))
    return vector
