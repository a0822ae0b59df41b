"""`idx`: the case and the alternative of each row of choice data."""

from typing import overload

import pandas as pd

from catreg.core.capabilities import get_choice_index
from catreg.core.model import FittedModel
from catreg.data.choice.sets import PANEL_ATTRIBUTE, ChoiceIndex
from catreg.errors import CatregError

type IndexedData = pd.DataFrame | pd.Series | FittedModel


@overload
def idx(x: IndexedData, n: None = None, m: None = None) -> pd.DataFrame: ...
@overload
def idx(x: IndexedData, n: int, m: int | None = None) -> pd.Series: ...
def idx(x: IndexedData, n: int | None = None, m: int | None = None) -> pd.DataFrame | pd.Series:
    """Return the indexes of choice data, like R's ``dfidx::idx``.

    Parameters
    ----------
    x
        The result of ``dfidx``, one of its columns, or an ``mlogit`` fit, for the rows it used.
    n
        1 for the case, or 2 for the alternative; by default, all the indexes.
    m
        1 for the index itself, or 2 with ``n=1`` for the panel identifier that nests the cases.

    Returns
    -------
    pandas.DataFrame or pandas.Series
        With a row for each row of the long data, indexed by case and alternative.

    Examples
    --------
    >>> fishing = data("Fishing")
    >>> long = dfidx(fishing, choice="mode", varying=list(fishing.columns[1:9]))
    >>> idx(long, 2).head(4).tolist()
    ['beach', 'boat', 'charter', 'pier']
    """
    rows, panel = _read_indexed_rows(x)
    columns = {
        (level + 1, 1): pd.Series(rows.index.get_level_values(level), rows.index)
        for level in range(2)
    }
    if isinstance(rows, pd.DataFrame) and panel in rows.columns:
        columns[1, 2] = rows[panel].copy()
    if n is None and m is None:
        return pd.concat([columns[key] for key in sorted(columns)], axis=1)
    for key, column in columns.items():
        if key == (n, 1 if m is None else m):
            return column
    raise CatregError(
        f"idx() has no index n={n!r}, m={m!r}. n is 1 for the case or 2 for the alternative; n=1 "
        "with m=2 is the panel identifier, if dfidx() was given one."
    )


def build_row_index(rows: pd.DataFrame, index: ChoiceIndex) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[[index.case, index.alternative]])


def _read_indexed_rows(x: object) -> tuple[pd.DataFrame | pd.Series, str | None]:
    """Return long rows indexed by case and alternative, and the name of any panel column."""
    if isinstance(x, FittedModel) and (index := get_choice_index(x)) is not None:
        return x.data.set_axis(build_row_index(x.data, index)), index.panel
    if isinstance(x, pd.DataFrame | pd.Series) and x.index.nlevels == 2:
        return x, x.attrs.get(PANEL_ATTRIBUTE)
    raise CatregError(
        "idx() takes an mlogit() fit, or data indexed by case and alternative. Call dfidx() first."
    )
