"""The rows that ``subset`` selects: by a condition, a mask, index labels or row numbers."""

from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask
from catreg.data.rows.vectors import RowSource, align_with_source
from catreg.errors import CatregError, format_list
from catreg.formula.deparse import deparse_expression
from catreg.formula.environment import Environment
from catreg.formula.functions.operators import select_elements
from catreg.formula.inputs.columns import as_value
from catreg.formula.inputs.dataframes import as_vector
from catreg.formula.interpreter import LearningPass
from catreg.formula.syntax import Expression, list_variable_names
from catreg.formula.values import Factor

POSITION_HINT = "subset=np.isin(np.arange(len(data)), positions)"


def select_subset_rows(
    environment: Environment, subset: Any, source: RowSource | None = None
) -> tuple[Integers | None, Mask | None]:
    """Return the row indices that ``subset`` selects, and the rows where its condition is NA."""
    if subset is None:
        return None, None
    index = environment.data.index
    if isinstance(subset, Expression):
        with np.errstate(all="ignore"):
            condition = LearningPass(environment.data, environment.scope).evaluate_expression(
                subset
            )
        if not (isinstance(condition, Factor) and condition.kind == "logical"):
            if source is None or any(
                name in environment.data for name in list_variable_names(subset)
            ):
                return _find_numbered_rows(condition, len(index), subset), None
            return _map_source_rows(
                _find_numbered_rows(condition, len(source.index), subset), source
            ), None
    else:
        if np.ndim(subset := as_vector(subset)) != 1:
            raise CatregError(
                'subset must be a condition, such as "age > 30", row labels, or True or False for '
                "each row."
            )
        if pd.api.types.infer_dtype(pd.Series(subset)) != "boolean":
            is_reshaped_index = isinstance(subset, pd.MultiIndex) and subset.names == index.names
            if source is None or is_reshaped_index:
                return _find_labelled_rows(index, subset), None
            return _map_source_rows(_find_labelled_rows(source.index, subset), source), None
        if len(subset) > 1:
            subset = align_with_source(subset, environment.data, source, "subset")
        condition = as_value(subset)
    if len(condition) not in (1, len(index)):
        raise CatregError(f"subset has {len(condition)} values for {len(index)} rows.")
    codes = np.broadcast_to(condition.codes, len(index))
    return np.flatnonzero(codes), (codes < 0 if codes.min(initial=0) < 0 else None)


def _map_source_rows(source_indices: Integers, source: RowSource) -> Integers:
    """Return the current row indices of the input rows `source_indices`."""
    return np.flatnonzero(np.isin(source.row_indices, source_indices))


def _find_numbered_rows(numbers: Any, row_count: int, subset: Expression) -> Integers:
    if not isinstance(numbers, np.ndarray) or not np.all(np.abs(numbers) <= row_count):
        raise CatregError(
            f'subset must be a condition, such as "age > 30", not {deparse_expression(subset)}.'
        )
    _reject_zeros_and_ones(numbers)
    return np.asarray(select_elements(np.arange(row_count), numbers))


def _find_labelled_rows(index: pd.Index, subset: Any) -> Integers:
    labels = subset if isinstance(subset, pd.Index) else pd.Index(list(subset))
    if not isinstance(subset, pd.Index) and labels.nlevels == 1:
        _reject_zeros_and_ones(labels.dropna().to_numpy())
    missing_labels = labels[~labels.isin(index)] if labels.nlevels == index.nlevels else labels
    if len(missing_labels):
        raise CatregError(
            f"subset lists {format_list(missing_labels)}, which are not in the data's index. "
            f"Pass row labels, or True or False for each row; for positions, {POSITION_HINT}."
        )
    if not isinstance(subset, pd.Index):
        _reject_ambiguous_integers(index, labels)
    if index.is_unique or labels.is_unique:
        return np.asarray(index.get_indexer_for(labels))
    # A lookup would return every row that has a label once for each time that it is listed.
    rows = np.flatnonzero(index.isin(labels))
    if index[rows].is_unique:
        return np.asarray(rows[index[rows].get_indexer_for(labels)])
    if not index[rows].sort_values().equals(labels.sort_values()):
        raise CatregError(
            f"subset and the data's index both repeat labels, such as "
            f"{format_list(labels[labels.duplicated()].unique())}, so the rows are ambiguous. Pass "
            "True or False for each row."
        )
    return rows


def _reject_ambiguous_integers(index: pd.Index, labels: pd.Index) -> None:
    """Reject integers that select other rows as positions than they do as labels."""
    if labels.dtype.kind not in "iuf" or labels.min() < 0 or labels.max() >= len(index):
        return
    by_label = np.sort(index.get_indexer_for(labels))
    if not np.array_equal(by_label, np.sort(labels)):
        raise CatregError(
            f"subset lists {format_list(labels, 3)}, which select different rows as index "
            f"labels and as positions. For labels, pass subset=pd.Index(labels); for "
            f"positions, {POSITION_HINT}."
        )


def _reject_zeros_and_ones(rows: Array) -> None:
    if len(rows) > 2 and np.isin(rows, (0, 1)).all():
        raise CatregError("subset holds 0s and 1s, which would be row numbers. Compare it: x == 1.")
