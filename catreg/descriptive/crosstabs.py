"""Contingency tables from a formula."""

from dataclasses import replace
from typing import Any

import numpy as np

from catreg.arguments import require_flag
from catreg.arrays import Array, Integers, TableLike, VectorArgument
from catreg.data.arguments import DataArguments, parse_data_expression
from catreg.data.frame import ModelFrame
from catreg.data.rows.subsets import select_subset_rows
from catreg.data.rows.vectors import evaluate_column_expression
from catreg.data.scope import find_caller_name
from catreg.descriptive.cross_table import CrossTable, make_cross_table, validate_cell_count
from catreg.descriptive.tabulation import add_missing_level, count_cells, exclude_levels
from catreg.errors import CatregError
from catreg.formula.deparse import deparse_lines
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.syntax import Apply, Expression, Name
from catreg.formula.values import Factor, Matrix, as_factor, as_numbers

__all__ = ["CrossTable", "xtabs"]

MAX_EXACT_INTEGER = 2**53


def xtabs(
    formula: str = "~ .",
    data: TableLike | CrossTable | None = None,
    subset: VectorArgument | None = None,
    drop_unused_levels: bool = False,
    *,
    na_action: str | None = None,
    na_rm: bool = False,
    addNA: bool = False,
    exclude: object = (),
) -> CrossTable:
    """Build a contingency table, like R's ``xtabs``.

    Parameters
    ----------
    formula
        The classifying variables, joined by ``+``. A left side is summed instead of counting rows;
        the columns of ``cbind(a, b)`` become the levels of a last variable.
    data
        The frame or table that holds the variables; by default, they are the caller's.
    subset
        The rows to use: R text that is evaluated in ``data``, or a vector.
    drop_unused_levels
        Whether to omit the levels of a factor that do not occur.
    na_action
        "na.omit" or "na.fail". By default, rows with a missing classifying variable are omitted,
        and a missing value on the left side makes its cell missing.
    na_rm
        Whether to omit missing values on the left side from the sums.
    addNA
        Whether missing values of a classifying variable are a level.
    exclude
        The values to omit from classifying variables that are not factors.

    Returns
    -------
    CrossTable
        It prints as in R, and converts with ``as_data_frame``, ``to_frame()`` or ``numpy.asarray``.

    Examples
    --------
    >>> xtabs("Freq ~ Cont + Sat", data("housing"))
          Sat
    Cont   Low Medium High
      Low  262    178  273
      High 305    268  395
    """
    require_flag("drop_unused_levels", drop_unused_levels)
    require_flag("na_rm", na_rm)
    require_flag("addNA", addNA)
    parsed_formula = as_formula(formula)
    arguments = DataArguments(
        None if data is None else copy_to_dataframe(data),
        subset=subset,
        na_action=na_action or "omit",
    )
    terms = parsed_formula.expand_terms(arguments.columns)
    if not terms.terms or any(len(term) > 1 for term in terms.terms):
        raise CatregError('xtabs takes variables joined by +, as in "~ a + b".')
    frame = arguments.build_frame(parsed_formula.response, [terms])
    rows = frame.cases.indices if na_action else _select_rows(frame, arguments)
    excluded = np.ravel(np.array(exclude, object)).tolist()
    factors: list[Factor] = []
    for label in terms.labels:
        full_column = frame.environment.evaluate_column(terms.variables[label])
        factor = as_factor(full_column[rows])
        is_declared = isinstance(full_column, Factor) and full_column.kind in ("factor", "ordered")
        keeps_unused = is_declared and not drop_unused_levels
        levels = as_factor(full_column).levels if keeps_unused else factor.list_used_levels()
        factor = add_missing_level(factor.set_levels(levels), "ifany" if addNA else "no")
        factors.append(factor if is_declared else exclude_levels(factor, excluded))
    titles, axes = [label.strip("`") for label in terms.labels], [x.levels for x in factors]
    response = (
        parsed_formula.response and frame.environment.evaluate_column(parsed_formula.response)[rows]
    )
    if response is None:
        counts = count_cells(factors)
    elif isinstance(response, Matrix) and len(response.names) > 1:
        titles, axes = [*titles, ""], [*axes, response.names]
        validate_cell_count(map(len, axes))
        counts = np.stack([_sum_cells(factors, x, na_rm) for x in response.columns], axis=-1)
    else:
        counts = _sum_cells(factors, as_numbers(response), na_rm)
    call = _format_call(parsed_formula, data, arguments)
    return replace(make_cross_table(counts, axes, titles), call=call)


def _select_rows(frame: ModelFrame, arguments: DataArguments) -> Integers:
    """Return the rows that satisfy the subset, including those with missing values."""
    subset = evaluate_column_expression(arguments.subset, arguments.data, "subset")
    if isinstance(subset, str):
        subset = parse_data_expression(subset, arguments.columns)
    rows, missing_mask = select_subset_rows(frame.environment, subset)
    if rows is None:
        return np.arange(len(frame.environment.data))
    return rows if missing_mask is None else rows[~missing_mask[rows]]


def _sum_cells(factors: list[Factor], weights: Array, na_rm: bool) -> Array:
    sums = count_cells(factors, np.where(np.isnan(weights), 0, weights) if na_rm else weights)
    is_integer = np.all((sums == sums.round()) & (np.abs(sums) < MAX_EXACT_INTEGER))
    return sums.astype(int) if is_integer else sums


def _format_call(formula: Formula, data: Any, arguments: DataArguments) -> str:
    expressions: dict[str, Expression] = {"formula": formula.expression}
    if data is not None:
        expressions["data"] = Name(find_caller_name(data) or "data")
    if isinstance(arguments.subset, str):
        expressions["subset"] = parse_data_expression(arguments.subset, arguments.columns)
    elif arguments.subset is not None:
        expressions["subset"] = Name(find_caller_name(arguments.subset) or "subset")
    return "\n".join(deparse_lines(Apply(Name("xtabs"), tuple(expressions.items()))))
