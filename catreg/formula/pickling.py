"""A pickle holds only the columns that the model uses; a live fit and its copies keep all."""

import re
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from typing import Any, Self
from zlib import crc32

import pandas as pd

from catreg.errors import CatregError, format_list
from catreg.formula.deparse import deparse_expression
from catreg.formula.syntax import Expression, list_variable_names

OMITTED_COLUMNS = "catreg_omitted_columns"
"""The key in a frame's ``attrs`` for the checksums of the names of the omitted columns."""


class CopiesAllState:
    """Prevents ``copy`` and ``deepcopy`` from using a ``__getstate__`` that omits columns."""

    def __copy__(self) -> Self:
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        return duplicate

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        duplicate = memo[id(self)] = object.__new__(type(self))
        vars(duplicate).update(deepcopy(vars(self), memo))
        return duplicate


def prune_columns(data: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """Keep the columns in ``names``, and those that the index or ``attrs`` names."""
    structural = {*data.index.names, *(x for x in data.attrs.values() if isinstance(x, str))}
    omitted = {x for x in data.columns if x not in names and x not in structural}
    if not omitted:
        return data
    pruned = data.drop(columns=list(omitted))
    pruned.attrs = {
        key: {k: v for k, v in x.items() if k not in omitted} if isinstance(x, Mapping) else x
        for key, x in data.attrs.items()
    }
    checksums = {*data.attrs.get(OMITTED_COLUMNS, ()), *map(_compute_checksum, omitted)}
    pruned.attrs[OMITTED_COLUMNS] = sorted(checksums)
    return pruned


def prune_scope(scope: Mapping[str, Any], expressions: Collection[Expression]) -> dict[str, Any]:
    """Keep the values that ``expressions`` name; of a frame read as ``d$x``, only ``x``."""
    text = " ".join(map(deparse_expression, expressions))
    names = [name for x in expressions for name in list_variable_names(x)]
    pruned = {}
    for name, value in scope.items():
        if isinstance(value, pd.DataFrame) and name in names:
            access = r"""`?(?:\$`([^`]+)`|\$([\w.]+)|\[[\[, ]*"([^"]+)"\])"""
            matches = re.findall(rf"(?<![\w.]){re.escape(name)}{access}", text)
            if len(matches) == names.count(name):
                members = {"".join(groups) for groups in matches}
                value = value.loc[:, [str(x) in members for x in value.columns]]
                value.attrs = {}
        if name in names or (callable(value) and name in text):
            pruned[name] = value
    return pruned


def reject_omitted_columns(data: pd.DataFrame, names: Iterable[str]) -> None:
    """Raise if ``names`` has a column that was omitted from ``data`` by pickling."""
    if not (checksums := data.attrs.get(OMITTED_COLUMNS)):
        return
    absent = (name for name in dict.fromkeys(names) if name not in data.columns)
    if omitted := [name for name in absent if _compute_checksum(name) in checksums]:
        raise CatregError(
            f"The fit has no column {format_list(omitted)}, because a pickle holds only the "
            "columns that the model uses. Pass the full frame, as in update(fit, data=frame)."
        )


def _compute_checksum(name: object) -> int:
    return crc32(str(name).encode(errors="replace"))
