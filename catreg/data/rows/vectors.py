"""Attach the caller's per-row vectors and matrices to the data, before a formula is evaluated."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Integers
from catreg.errors import CatregError
from catreg.formula.deparse import deparse_expression
from catreg.formula.environment import Environment
from catreg.formula.functions import FUNCTIONS
from catreg.formula.inputs.alignment import align_vector, has_all_labels
from catreg.formula.inputs.dataframes import as_vector
from catreg.formula.syntax import (
    Apply,
    Chain,
    Expression,
    Name,
    Parenthesized,
    Prefix,
    list_variable_names,
)

ROW_NUMBER = "(row)"
ARGUMENT_COLUMNS = {"(weights)": "weights", "(offset)": "offset"}
LOOKUP_ARGUMENTS = {"breaks", "levels", "labels", "knots", "Boundary.knots", "table", "probs"}


@dataclass(frozen=True, eq=False)
class RowSource:
    """The input data of a fitter that has since sorted or reshaped it."""

    data: pd.DataFrame
    row_indices: Integers
    """For each current row, the index of the input row that it came from."""

    @property
    def index(self) -> pd.Index:
        return self.data.index

    def is_source_of(self, vector: Any, index: pd.Index) -> bool:
        """Whether ``vector`` describes the input rows, and not those labelled by ``index``."""
        if has_all_labels(vector, index) and vector.index.nlevels == index.nlevels > 1:
            return False
        return len(vector) == len(self.index) or has_all_labels(vector, self.index)


def add_row_numbers(data: pd.DataFrame) -> pd.DataFrame:
    """Add the column from which ``DataArguments.with_reshaped_data`` traces the rows."""
    return data.assign(**{ROW_NUMBER: np.arange(len(data))})


def align_with_source(
    vector: Any, data: pd.DataFrame, source: RowSource | None, argument: str
) -> Any:
    """Align `vector` with the input rows, then reorder it as they were reordered into `data`."""
    index = data.index
    if source is None or not source.is_source_of(vector, index):
        return align_vector(vector, index, argument, data)
    aligned = label_rows(align_vector(vector, source.index, argument, source.data), source.index)
    return align_vector(aligned.take(source.row_indices).set_axis(index), index, argument)


def label_rows(vector: Any, index: pd.Index) -> Any:
    """Return a vector as a Series and a matrix as a DataFrame, matched to ``index`` by position."""
    if isinstance(vector, pd.Series | pd.DataFrame):
        return vector.set_axis(index)
    if np.ndim(vector) == 1:
        return pd.Series(vector, index)
    return pd.DataFrame(vector, index).rename(columns=lambda j: str(int(j) + 1))


def evaluate_column_expression(value: Any, data: pd.DataFrame | None, argument: str) -> Any:
    """Return ``pd.col("x") > 0`` as a Series on ``data``, and any other value unchanged."""
    if not isinstance(value, pd.api.typing.Expression):
        return value
    if data is None:
        raise CatregError(f"{argument}={value!r} refers to columns, so it needs data=.")
    try:
        return data.assign(**{argument: value})[argument]
    except (ValueError, TypeError, KeyError) as error:
        raise CatregError(f"Cannot evaluate {argument}={value!r}: {error}") from None


def is_vector(value: Any) -> bool:
    """Whether ``value`` is a vector or a matrix."""
    is_sequence = isinstance(value, list | tuple | range)
    return is_sequence or (not callable(value) and getattr(value, "ndim", 0) in (1, 2))


def build_environment(
    data: pd.DataFrame | None,
    scope: Mapping[str, Any],
    expressions: Sequence[Expression],
    source: RowSource | None = None,
) -> Environment:
    """Make each per-row vector in ``scope`` a column of the data, and align each matrix."""
    columns = () if data is None else data.columns
    names = (name for x in expressions for name in find_row_variables(x, columns))
    scope_values = {x: as_vector(scope[x]) for x in names if x in scope and x not in columns}
    vectors = {name: x for name, x in scope_values.items() if is_vector(x)}
    if data is None:
        data = pd.DataFrame(index=_infer_index(vectors.values()))
    index = data.index
    aligned = {
        name: align_with_source(x, data, source, ARGUMENT_COLUMNS.get(name, name))
        for name, x in vectors.items()
        if len(index) > 1 and (name in ARGUMENT_COLUMNS or _has_row_values(x, index, source))
    }
    matrices = {name: label_rows(x, index) for name, x in aligned.items() if np.ndim(x) == 2}
    added = {name: x for name, x in aligned.items() if name not in matrices}
    return Environment(data.assign(**added) if added else data, {**scope, **matrices})


def find_row_variables(expression: Expression, columns: Collection[str]) -> Iterator[str]:
    """Yield the names that are read row by row: not ``v`` in ``x %in% v`` or in ``mean(v)``."""
    operands: list[Expression] = []
    match expression:
        case Name(name):
            yield name
        case Apply(function, arguments, "("):
            definition = FUNCTIONS.get(label := deparse_expression(function))
            is_statistic = definition is not None and definition.is_statistic
            if not is_statistic or any(name in columns for name in list_variable_names(expression)):
                arguments = arguments[:1] if label in ("match", "cut", "factor") else arguments
                operands = [x for key, x in arguments if key not in LOOKUP_ARGUMENTS]
        case Apply(indexed, arguments):
            operands = [indexed, *(x for _, x in arguments)]
        case Parenthesized(inner) | Prefix(_, inner):
            operands = [inner]
        case Chain(first, operations):
            operands = [first, *(x for operator, x in operations if operator not in ("$", "%in%"))]
    for operand in operands:
        yield from find_row_variables(operand, columns)


def _has_row_values(vector: Any, index: pd.Index, source: RowSource | None) -> bool:
    if len(vector) == len(index) or (len(vector) > 1 and has_all_labels(vector, index)):
        return True
    return source is not None and source.is_source_of(vector, index)


def _infer_index(vectors: Collection[Any]) -> pd.Index:
    """Return the index of the longest vector, preferring one that has labels."""
    if not vectors:
        raise CatregError("The formula's variables were not found. Pass their frame as data=.")
    row_count = max(map(len, vectors))
    labelled = (x for x in vectors if isinstance(x, pd.Series | pd.DataFrame))
    return next((x.index for x in labelled if len(x) == row_count), pd.RangeIndex(row_count))
