"""A multiway table as one matrix, with several variables in its rows or columns."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from catreg.arrays import Array, VectorArgument
from catreg.descriptive.cross_table import CrossTable, Margin
from catreg.descriptive.crosstabs import xtabs
from catreg.descriptive.table_layout import format_cells
from catreg.descriptive.tabulation import as_table, table
from catreg.errors import CatregError
from catreg.formatting.layout import pad_cells
from catreg.formatting.reports import Report
from catreg.formula.deparse import quote_name
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.syntax import Expression, Name


@dataclass(frozen=True, repr=False, eq=False)
class FlatTable(Report, NDArrayOperatorsMixin):
    """The first `row_variable_count` variables of `cross_table` index the rows."""

    cross_table: CrossTable
    row_variable_count: int

    @property
    def shape(self) -> tuple[int, int]:
        shape, split = self.cross_table.shape, self.row_variable_count
        return math.prod(shape[:split]), math.prod(shape[split:])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.cross_table.counts, dtype=dtype).reshape(self.shape)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        operands = (as_table(np.asarray(x)) if isinstance(x, FlatTable) else x for x in inputs)
        if any(isinstance(x, FlatTable) for x in options.get("out", ())):
            del options["out"]
        result = getattr(ufunc, method)(*operands, **options)
        return self.replace_cells(result.counts) if isinstance(result, CrossTable) else result

    def __bool__(self) -> bool:
        return bool(self.cross_table)

    def __round__(self, ndigits: int = 0) -> FlatTable:
        return self.round(ndigits)

    def round(self, decimals: int = 0) -> FlatTable:
        """Round each cell to `decimals` decimal places."""
        return replace(self, cross_table=self.cross_table.round(decimals))

    def replace_cells(self, cells: Array) -> FlatTable:
        counts = cells.reshape(self.cross_table.shape)
        return replace(self, cross_table=replace(self.cross_table, counts=counts))

    def as_data_frame(self) -> pd.DataFrame:
        """Return a row for each cell, with ``Freq``."""
        return self.cross_table.as_data_frame()

    def to_frame(self) -> pd.DataFrame:
        """Return the matrix, with a level of its index or columns for each variable."""
        axes = [pd.Index(levels, name=name) for name, levels in self.cross_table.levels.items()]
        rows, columns = (
            pd.MultiIndex.from_product(group) if len(group) > 1 else next(iter(group), None)
            for group in (axes[: self.row_variable_count], axes[self.row_variable_count :])
        )
        return pd.DataFrame(np.asarray(self), rows, columns)

    def format_lines(self, digits: int | None = None) -> list[str]:
        if not self.cross_table.counts.size:
            return self.cross_table.format_lines()
        split, levels = self.row_variable_count, list(self.cross_table.levels.values())
        titles = [title or "" for title in self.cross_table.list_titles()]
        row_labels, column_labels = _expand_labels(levels[:split]), _expand_labels(levels[split:])
        columns = [
            pad_cells([*[""] * len(column_labels), title, *labels])
            for title, labels in zip(titles[:split], row_labels, strict=True)
        ]
        columns.append(pad_cells([*titles[split:], *[""] * (self.shape[0] + 1)]))
        for j, cells in enumerate(format_cells(np.asarray(self), digits, "NA").T):
            columns.append(pad_cells([*(x[j] for x in column_labels), "", *cells], right=True))
        return [" ".join(row) for row in zip(*columns, strict=True)]


def _expand_labels(levels: list[tuple[str, ...]]) -> list[list[str]]:
    """Return each variable's label for every combination; a repetition is blank."""
    sizes = [len(x) for x in levels]
    return [
        [text for label in labels for text in [label, *[""] * (math.prod(sizes[i + 1 :]) - 1)]]
        * math.prod(sizes[:i])
        for i, labels in enumerate(levels)
    ]


def ftable(
    *x: Any,
    data: Any = None,
    subset: VectorArgument | None = None,
    row_vars: Margin | None = None,
    col_vars: Margin | None = None,
    **options: Any,
) -> FlatTable:
    """Lay out a multiway table as one matrix, like R's ``ftable``.

    Parameters
    ----------
    *x
        A table, an array of counts, a frame or vectors to tabulate, or a formula
        ``"column variables ~ row variables"``, which ``data`` may follow.
    data, subset
        For a formula: the frame or table that holds the variables, and the rows to use.
    row_vars, col_vars
        The variables of the rows and of the columns, by name or by number from 1. By default, the
        last one is in the columns. If both are given, the others are summed over.
    **options
        Those of ``table``, such as ``exclude``, ``dnn`` and named vectors.

    Returns
    -------
    FlatTable
        It prints as in R, and converts with ``to_frame()``, ``as_table`` or ``as_data_frame``.

    Examples
    --------
    >>> ftable("Improved ~ Sex + Treatment", data("Arthritis"))
                     Improved None Some Marked
    Sex    Treatment
    Female Placebo              19    7      6
           Treated               6    5     16
    Male   Placebo              10    0      1
           Treated               7    2      5
    """
    if x and isinstance(x[0], str | Formula):
        has_extra_data = len(x) + (data is not None) > 2
        if has_extra_data or options or row_vars is not None or col_vars is not None:
            raise CatregError("With a formula, ftable() takes only data and subset.")
        return _flatten_by_formula(as_formula(x[0]), x[1] if len(x) == 2 else data, subset)
    if data is not None or subset is not None:
        raise CatregError('data and subset need a formula, as in ftable("a ~ b + c", data).')
    if len(x) == 1 and _holds_counts(x[0]):
        if options:
            raise CatregError(
                f"{next(iter(options))} does not apply to an existing table. Omit it."
            )
        return _flatten_table(as_table(x[0]), row_vars, col_vars)
    return _flatten_table(table(*x, **options), row_vars, col_vars)


def _holds_counts(x: object) -> bool:
    return isinstance(x, CrossTable | FlatTable) or (isinstance(x, np.ndarray) and x.ndim > 1)


def _flatten_table(
    source: CrossTable, row_vars: Margin | None, col_vars: Margin | None
) -> FlatTable:
    if row_vars is None and col_vars is None:
        col_vars = source.ndim
    rows = [] if row_vars is None else source.resolve_axes(row_vars, "row_vars")
    columns = [] if col_vars is None else source.resolve_axes(col_vars, "col_vars")
    if set(rows) & set(columns) or not (rows or columns):
        raise CatregError("row_vars and col_vars must list different variables, and at least one.")
    other_axes = [axis for axis in range(source.ndim) if axis not in rows + columns]
    rows = other_axes if row_vars is None else rows
    columns = other_axes if col_vars is None else columns
    return FlatTable(source.sum_to_axes(rows + columns), len(rows))


def _flatten_by_formula(formula: Formula, data: Any, subset: VectorArgument | None) -> FlatTable:
    if formula.response is None:
        raise CatregError('The formula of ftable() needs both sides, as in "a ~ b + c".')
    rows, columns = _list_variables(formula.right), _list_variables(formula.response)
    if _holds_counts(data):
        if subset is not None:
            raise CatregError("subset does not apply to a table. Index the table instead.")
        source = as_table(data)
    else:
        frame = None if data is None else copy_to_dataframe(data)
        labels = [*(rows or ()), *(columns or ())]
        if frame is not None and None in (rows, columns):
            labels = [quote_name(name) for name in frame.columns]
        source = xtabs(f"~ {' + '.join(labels) or 1}", frame, subset)
    row_vars, col_vars = (side and [x.strip("`") for x in side] for side in (rows, columns))
    return _flatten_table(source, row_vars, col_vars)


def _list_variables(side: Expression) -> list[str] | None:
    """Return the labels on one side of a formula, or None for ``.``."""
    if isinstance(side, Name) and side.name == ".":
        return None
    return list(Formula(None, (side,)).expand_terms().labels)
