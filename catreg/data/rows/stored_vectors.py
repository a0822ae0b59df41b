"""Transfer the vectors that a fit has stored to the data of ``update(data=)``."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype

from catreg.arrays import Array
from catreg.data.rows.vectors import is_vector, label_rows
from catreg.errors import CatregError
from catreg.formula.inputs.alignment import (
    align_vector,
    has_all_labels,
    has_ambiguous_default_index,
)
from catreg.formula.inputs.dataframes import as_vector


def transfer_vector(value: Any, old: pd.DataFrame, new: pd.DataFrame, argument: str) -> Any:
    """Label a vector passed for the rows of ``old``, so that it follows them into ``new``."""
    vector = as_vector(value)
    if not is_vector(vector):
        return value
    if has_ambiguous_default_index(vector, old.index):
        vector = label_rows(align_vector(vector, old.index, argument, old), old.index)
    elif not has_all_labels(vector, old.index):
        if len(vector) != len(old):
            return value
        vector = label_rows(vector, old.index)
    if new.index.equals(old.index):
        is_valid = not _is_reordered(old, new)
    elif not (vector.index.is_unique and has_all_labels(vector, new.index)):
        is_valid = False
    else:
        # After reset_index(), the labels are still found but belong to other rows.
        is_reset = new.index.equals(pd.RangeIndex(len(new)))
        is_valid = not is_reset or _has_same_labelled_rows(old, new)
    if not is_valid:
        raise CatregError(
            f"{argument} was given as a vector for the rows of the fitted data, and the index of "
            "the new data does not identify those rows. Pass the vector again (as weights=, "
            "offset=, subset= or in context=), or make it a column of the data."
        )
    return vector if new.index.equals(old.index) else vector.reindex(new.index)


def _is_reordered(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether two frames of one length hold the same rows in different orders."""
    columns = _find_shared_columns(old, new)
    if all(old[name].equals(new[name]) for name in columns):
        return False
    before, after = _hash_rows(old[columns]), _hash_rows(new[columns])
    return not np.array_equal(before, after) and np.array_equal(np.sort(before), np.sort(after))


def _has_same_labelled_rows(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether the frames share index labels, and agree in the rows that have them."""
    columns, rows = _find_shared_columns(old, new), new[new.index.isin(old.index)]
    if not (columns and len(rows) and old.index.is_unique):
        return False
    return np.array_equal(_hash_rows(old[columns].reindex(rows.index)), _hash_rows(rows[columns]))


def _find_shared_columns(old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    first, second = (x.columns.drop_duplicates(keep=False) for x in (old, new))
    return list(first.intersection(second))


def _hash_rows(frame: pd.DataFrame) -> Array:
    # Object columns may hold lists, which cannot be hashed.
    as_text = {name: str for name, dtype in frame.dtypes.items() if is_object_dtype(dtype)}
    return pd.util.hash_pandas_object(frame.astype(as_text), index=False).to_numpy()
