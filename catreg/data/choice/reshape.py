"""Convert wide or long choice data to a frame indexed by case and alternative."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import TableLike, VectorArgument
from catreg.data.arguments import DataArguments
from catreg.data.choice.opposite import get_negated_columns, negate_columns, parse_opposite
from catreg.data.choice.response import decode_chosen_rows
from catreg.data.choice.sets import (
    PANEL_ATTRIBUTE,
    IndexArgument,
    build_set_table,
    parse_index_columns,
)
from catreg.errors import CatregError, format_list, format_suggestion, match_argument
from catreg.formula.inputs.columns import as_value
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.values import as_factor, make_collation_key, parse_number

MAX_LONG_ROWS = 100_000_000


def dfidx(
    data: TableLike,
    idx: IndexArgument | None = None,
    drop_index: bool = True,
    subset: VectorArgument | None = None,
    idnames: Sequence[str | None] | None = None,
    shape: str | None = None,
    choice: str | None = None,
    varying: Sequence[str] | None = None,
    sep: str = ".",
    opposite: str | Sequence[str] | None = None,
    levels: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Index choice data by case and alternative, like R's ``dfidx``.

    Parameters
    ----------
    data
        A long table, with a row per case and alternative, or a wide one, with a row per case.
    idx
        The case and alternative columns; for long data, by default the first two.
        ``[["case", "person"], "alternative"]`` also names the panel column.
    drop_index
        Whether to drop the case and alternative columns, which become the index.
    subset
        The rows of ``data`` to keep: R text that is evaluated in ``data``, or a vector.
    idnames
        Names for the two index levels.
    shape
        "long" or "wide"; by default, "wide" if ``varying`` is passed.
    choice
        The response column, which becomes True on the chosen rows.
    varying
        The columns of wide data whose names consist of a variable, ``sep`` and an alternative.
    sep
        The separator in those names; with "", the alternative is the trailing digits.
    opposite
        Columns to negate. ``attrs["opposite"]`` records them for ``mlogit``.
    levels
        The alternatives of long data that has no column for them and lists all of them, in this
        order, for each case.

    Returns
    -------
    pandas.DataFrame
        Long data, indexed and sorted by case, then alternative.

    Examples
    --------
    >>> fishing = data("Fishing")
    >>> dfidx(fishing, choice="mode", varying=list(fishing.columns[1:9])).loc[1, "price"].tolist()
    [157.93, 157.93, 182.93, 157.93]
    """
    frame = copy_to_dataframe(data)
    if subset is not None:
        frame = DataArguments(frame, subset=subset).build_frame(None, []).data
    is_wide = (
        varying is not None or match_argument("shape", shape or "long", ("long", "wide")) == "wide"
    )
    if idx is None and not is_wide and levels is None:
        idx = list(frame.columns[:2])
    case, alternative, panel = parse_index_columns(idx, frame)
    frame, keys = build_long_rows(frame, case, alternative, is_wide, choice, varying, sep, levels)
    alternatives = as_factor(as_value(keys[1]))
    codes, labels = pd.factorize(pd.Index(keys[0]), sort=True)
    build_set_table(codes, pd.Index(labels), alternatives)
    if choice is not None:
        response = as_value(frame[choice])
        frame[choice] = decode_chosen_rows(response, alternatives, codes, choice, keep_missing=True)
    if requested := parse_opposite(opposite, frame):
        negated_names = get_negated_columns(frame)
        new_names = [name for name in requested if name not in negated_names]
        frame = negate_columns(frame, new_names, [*negated_names, *new_names])
    defaults = case or "id1", alternative or "id2"
    names = [new or old for new, old in zip([*(idnames or []), None, None], defaults, strict=False)]
    frame.index = pd.MultiIndex.from_arrays([keys[0], alternatives.to_pandas()], names=names)
    frame = frame.take(np.lexsort((alternatives.codes, codes)))
    if drop_index:
        frame = frame.drop(columns=[name for name in (case, alternative) if name in frame.columns])
    if panel is not None:
        frame.attrs[PANEL_ATTRIBUTE] = panel
    return frame


def mlogit_data(
    data: TableLike,
    choice: str | None = None,
    shape: str | None = None,
    varying: Sequence[str] | None = None,
    sep: str = ".",
    alt_var: str | None = None,
    chid_var: str | None = None,
    alt_levels: Sequence[str] | None = None,
    id_var: str | None = None,
    opposite: str | Sequence[str] | None = None,
    drop_index: bool = False,
    subset: VectorArgument | None = None,
) -> pd.DataFrame:
    """Index choice data by case and alternative, like R's ``mlogit.data``.

    Parameters
    ----------
    data, choice, shape, varying, sep, opposite, drop_index, subset
        As in ``dfidx``.
    alt_var, chid_var
        The columns that identify the alternative and the case.
    alt_levels
        The alternatives of long data without ``alt_var``, in the order of each case's rows.
    id_var
        The column that groups cases into a panel.

    Returns
    -------
    pandas.DataFrame
        Long data, indexed and sorted by case, then alternative.

    Examples
    --------
    >>> long = mlogit_data(data("TravelMode"), "choice", chid_var="individual", alt_var="mode")
    >>> long["choice"].head(4).tolist()
    [False, False, False, True]
    """
    names = [chid_var or "chid", alt_var or "alt"]
    is_wide = varying is not None or shape == "wide"
    idx: IndexArgument = [[chid_var, id_var], None if is_wide else alt_var]
    return dfidx(
        data, idx, drop_index, subset, names, shape, choice, varying, sep, opposite, alt_levels
    )


def build_long_rows(
    frame: pd.DataFrame,
    case: str | None,
    alternative: str | None,
    is_wide: bool,
    choice: str | None,
    varying: Sequence[str] | None,
    sep: str,
    levels: Sequence[str] | None,
) -> tuple[pd.DataFrame, tuple[Any, Any]]:
    """Return long rows in the order of ``frame``, with the case and the alternative of each."""
    _require_columns([choice, *(varying if varying is not None else [])], frame)
    if is_wide:
        return _reshape_wide_to_long(frame, case, choice, [] if varying is None else varying, sep)
    return frame, _build_long_keys(frame, case, alternative, levels)


def _require_columns(names: Sequence[object], frame: pd.DataFrame) -> None:
    for name in names:
        if name is not None and name not in frame.columns:
            hint = (
                format_suggestion(name, frame.columns)
                if isinstance(name, str)
                else "Pass column names, not indices."
            )
            raise CatregError(f"The data has no column {name!r}. {hint}")


def _build_long_keys(
    frame: pd.DataFrame, case: str | None, alternative: str | None, levels: Sequence[str] | None
) -> tuple[Any, Any]:
    if alternative is not None:
        alternatives = frame[alternative].array
    elif levels is not None and len(frame) % len(levels) == 0:
        alternatives = pd.Categorical.from_codes(
            np.arange(len(frame)) % len(levels), pd.Index(levels)
        )
    elif case is not None and levels is None and frame[case].value_counts().nunique() == 1:
        alternatives = (frame.groupby(case).cumcount() + 1).array
    else:
        raise CatregError(
            "Name the column of alternatives (idx or alt_var), or pass their levels for data "
            "that lists every alternative of each case in that order."
        )
    if case is not None:
        return frame[case].array, alternatives
    alternative_count = len(pd.unique(alternatives))
    return np.arange(len(frame)) // alternative_count + 1, alternatives


def _reshape_wide_to_long(
    frame: pd.DataFrame, case: str | None, choice: str | None, varying: Sequence[str], sep: str
) -> tuple[pd.DataFrame, tuple[Any, Any]]:
    source_columns = _split_varying_names(list(varying), sep)
    alternative_names = {alternative for _, alternative in source_columns}
    if not alternative_names:
        if choice is None:
            raise CatregError("Wide data needs varying= or choice=, to name the alternatives.")
        alternative_names = set(as_factor(as_value(frame[choice])).levels)
    are_numbers = not any(np.isnan(parse_number(alternative)) for alternative in alternative_names)
    alternatives = (
        sorted(alternative_names, key=parse_number)
        if are_numbers
        else sorted(alternative_names, key=make_collation_key)
    )
    case_count, alternative_count = len(frame), len(alternatives)
    if case_count * alternative_count > MAX_LONG_ROWS:
        raise CatregError(
            f"{case_count:,} cases of {alternative_count:,} alternatives would make more than "
            f"{MAX_LONG_ROWS:,} rows. Check that choice= and varying= name the alternatives."
        )
    long = frame.drop(columns=list(varying)).take(
        np.repeat(np.arange(case_count), alternative_count)
    )
    long_order = (
        np.arange(case_count * alternative_count).reshape(alternative_count, case_count).T.ravel()
    )
    missing_column = pd.Series(np.nan, frame.index)
    for variable in dict.fromkeys(variable for variable, _ in source_columns):
        if variable in long.columns:
            raise CatregError(
                f"varying would create the column {variable!r}, which exists. Rename it."
            )
        columns = [
            frame.get(source_columns.get((variable, alternative)), missing_column)
            for alternative in alternatives
        ]
        long[variable] = pd.concat(columns, ignore_index=True).array.take(long_order)
    if choice is not None:
        chosen_levels = as_factor(as_value(frame[choice])).list_used_levels()
        if unknown_levels := [level for level in chosen_levels if level not in alternatives]:
            raise CatregError(
                f"{choice} holds {format_list(unknown_levels)}, but the alternatives in varying "
                f"are {format_list(alternatives)}. Check sep= and the columns' names."
            )
    cases = (
        np.repeat(np.arange(1, case_count + 1), alternative_count)
        if case is None
        else long[case].array
    )
    return long, (
        cases,
        pd.Categorical.from_codes(
            np.tile(np.arange(alternative_count), case_count), pd.Index(alternatives)
        ),
    )


def _split_varying_names(names: list[str], sep: str) -> dict[tuple[str, str], str]:
    """Map (variable, alternative) to its column name.

    Either part may contain `sep`, so the split with the fewest combinations is selected.
    """
    if not sep:
        splits = [[re.split(r"(?<=\D)(?=\d+$)", name, maxsplit=1) for name in names]]
    else:
        pieces = [name.split(sep) for name in names]
        min_piece_count = min(map(len, pieces), default=2)
        split_indices = [*range(1, min_piece_count), *range(-1, -min_piece_count, -1)]
        splits = [
            [[sep.join(p[:index]), sep.join(p[index:])] for p in pieces] for index in split_indices
        ]
    splits = [split for split in splits if all(len(pair) == 2 for pair in split)]
    if not splits:
        raise CatregError(
            f"Each name in varying must be a variable, then sep={sep!r}, then an alternative; "
            f"these are {format_list(names)}."
        )
    best_split = min(
        splits, key=lambda split: len({v for v, _ in split}) * len({a for _, a in split})
    )
    return {
        (variable, alternative): name
        for (variable, alternative), name in zip(best_split, names, strict=True)
    }
