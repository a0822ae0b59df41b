"""The data and the formula of `loglm`, converted to a Poisson model with a row for each cell."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arrays import TableLike, VectorArgument
from catreg.data.arguments import make_data_arguments
from catreg.descriptive.cross_table import CrossTable
from catreg.descriptive.tabulation import as_table
from catreg.errors import CatregError, format_list
from catreg.formula.deparse import deparse_expression
from catreg.formula.formulas import Formula
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.syntax import DOT, Chain, Constant, Expression, Name, Parenthesized, Prefix
from catreg.formula.terms import Terms
from catreg.formula.values import as_factor, as_numbers

COUNT_COLUMN, OFFSET_COLUMN = "Freq", ".log_start"
MAX_INTERACTION_ORDER = 12


def build_cell_frame(
    formula: Formula,
    data: CrossTable | TableLike,
    subset: VectorArgument | None,
    start: CrossTable | ArrayLike | None,
) -> pd.DataFrame:
    """Return a row for each cell that is not a structural zero, in R's order of cells."""
    if formula.response not in (None, DOT):
        if start is not None:
            raise CatregError("start applies to a table. For a data frame, omit its rows instead.")
        return _read_cell_rows(formula, _read_frame(data), subset)
    if subset is not None:
        raise CatregError("subset applies to a data frame. Index the table instead.")
    table = _read_table(data)
    shape = table.counts.shape
    initial = np.ones(shape) if start is None else np.asarray(start, dtype=float)
    if initial.ndim == 1 and initial.size == table.counts.size:
        initial = initial.reshape(shape, order="F")
    if initial.shape != shape or not (np.isfinite(initial) & (initial >= 0)).all():
        raise CatregError(f"start must be nonnegative numbers in the table's shape {shape}.")
    initial = initial.ravel("F")
    cells = table.as_data_frame(COUNT_COLUMN)
    if not np.isin(initial, (0, 1)).all():
        cells[OFFSET_COLUMN] = np.log(np.where(initial > 0, initial, 1))
    return cells.loc[initial > 0]


def _read_cell_rows(
    formula: Formula, data: pd.DataFrame, subset: VectorArgument | None
) -> pd.DataFrame:
    """Treat each row as a cell, and each variable of `formula` as a factor."""
    terms = formula.expand_terms(data.columns)
    _require_classifying_terms(terms)
    arguments = make_data_arguments(data, subset=subset, na_action="omit")
    frame = arguments.build_frame(formula.response, [terms])
    labels = dict.fromkeys(label for term in terms.terms for label in term)
    if COUNT_COLUMN in labels:
        raise CatregError(f"A classifying variable is named {COUNT_COLUMN!r}. Rename it.")
    columns = {label.strip("`"): as_factor(frame[label]).to_pandas() for label in labels}
    cells = pd.DataFrame(columns, frame.cases.index)
    cells[COUNT_COLUMN] = as_numbers(frame[formula.response_label])
    return cells


def list_table_variables(cells: pd.DataFrame) -> list[str]:
    return [name for name in cells.columns if name not in (COUNT_COLUMN, OFFSET_COLUMN)]


def replace_dimension_numbers(expression: Expression, names: Sequence[str]) -> Expression:
    """Replace each one-based dimension number, other than an exponent, by the variable's name."""
    match expression:
        case Constant(value=value):
            if not isinstance(value, int | float) or value not in range(1, len(names) + 1):
                raise CatregError(
                    f"The formula names dimension {value}, but the table has 1 to {len(names)}."
                )
            return Name(names[int(value) - 1])
        case Parenthesized(inner):
            return Parenthesized(replace_dimension_numbers(inner, names))
        case Prefix(operator, operand):
            return Prefix(operator, replace_dimension_numbers(operand, names))
        case Chain(first, operations):
            operations = tuple(
                (operator, x if operator == "^" else replace_dimension_numbers(x, names))
                for operator, x in operations
            )
            return Chain(replace_dimension_numbers(first, names), operations)
        case Name():
            return expression
    # A computed variable, such as factor(x), is a column of the cell frame.
    label = deparse_expression(expression)
    return Name(label) if label in names else expression


def complete_hierarchy(formula: Formula, names: Sequence[str]) -> Formula:
    """Return the Poisson formula that has every margin of each term of `formula`."""
    terms = formula.expand_terms(names)
    _require_classifying_terms(terms)
    labels = list(dict.fromkeys(label for term in terms.terms for label in term))
    if unknown := [label for label in labels if label.strip("`") not in names]:
        raise CatregError(
            f"The formula names {format_list(unknown)}, but the variables of the table are "
            f"{format_list(names)}."
        )
    margins = {
        frozenset(margin): margin
        for term in terms.terms
        for size in range(1, len(term) + 1)
        for margin in combinations(term, size)
    }
    complete_terms = replace(terms, terms=tuple(sorted(margins.values(), key=len)))
    return Formula(Name(COUNT_COLUMN), (complete_terms.to_expression(),))


def _require_classifying_terms(terms: Terms) -> None:
    if terms.offsets or not terms.intercept:
        raise CatregError("loglm takes no offset and always has an intercept. Use glm().")
    if any(len(term) > MAX_INTERACTION_ORDER for term in terms.terms):
        raise CatregError(f"A term may have at most {MAX_INTERACTION_ORDER} variables.")


def _read_frame(data: CrossTable | TableLike) -> pd.DataFrame:
    return data.as_data_frame() if isinstance(data, CrossTable) else copy_to_dataframe(data)


def _read_table(data: CrossTable | TableLike) -> CrossTable:
    try:
        return as_table(data)
    except CatregError as error:
        raise CatregError(
            "A formula without a response requires a table of counts. For a data frame, name the "
            f'counts, as in "Freq ~ a + b". {error}'
        ) from None
