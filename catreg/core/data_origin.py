"""Detect that the caller's frame has changed since a fit took its copy."""

import weakref
from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from catreg.data.scope import find_variable, get_scope_name
from catreg.errors import emit_warning, format_list
from catreg.formula.inputs.dataframes import copy_to_dataframe


@dataclass(frozen=True, eq=False)
class DataOrigin:
    """A weak reference to the caller's frame, and the variable that held it."""

    reference: weakref.ref[pd.DataFrame]
    name: str
    scope_name: str

    def warn_if_changed(self, stored: pd.DataFrame, names: Collection[str]) -> None:
        """Compare the rows, and the columns in ``names``, with the fit's copy ``stored``."""
        current = self.reference()
        if current is None and get_scope_name() == self.scope_name:
            current = find_variable(self.name)  # rebound, as by d = d.dropna()
        if not isinstance(current, pd.DataFrame):
            return
        current = copy_to_dataframe(current)
        shared = [name for name in stored.columns if name in names and name in current.columns]
        if not current.index.equals(stored.index):
            change = "its rows differ"
        elif changed := [name for name in shared if not current[name].equals(stored[name])]:
            change = f"it differs in {format_list(changed)}"
        else:
            return
        emit_warning(
            f"The caller's frame {self.name!r} has changed since the fit: {change}. update() "
            f"uses the fit's own copy; pass data={self.name} to use the current one."
        )


def record_origin(data: object, name: str) -> DataOrigin | None:
    if not isinstance(data, pd.DataFrame):
        return None
    return DataOrigin(weakref.ref(data), name, get_scope_name())
