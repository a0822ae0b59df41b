"""The model frame: every variable evaluated once, and one pass for subset, weights and NAs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, Mask, TableLike
from catreg.data.rows.cases import Cases
from catreg.data.rows.subsets import select_subset_rows
from catreg.data.rows.vectors import RowSource
from catreg.errors import CatregError, emit_warning, format_list
from catreg.formula.deparse import deparse_expression
from catreg.formula.environment import Environment
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.pickling import CopiesAllState, prune_columns, prune_scope
from catreg.formula.syntax import Expression, Name, list_variable_names
from catreg.formula.values import (
    Factor,
    Matrix,
    Value,
    as_logical,
    as_numbers,
    conform_levels,
    describe_value,
    find_non_numbers,
    is_missing,
)
from catreg.settings import get_option, parse_na_action

MAX_MAGNITUDE = 1e100
INTENTIONAL_NA = re.compile(r"\b(NA|NaN|NA_\w+|na_if|cut|factor|match|ave)\b")


@dataclass(frozen=True, eq=False)
class ModelFrame(CopiesAllState):
    environment: Environment
    variables: Mapping[str, Expression]
    values: Mapping[str, Value]
    """By label, on all the data's rows; ``frame[label]`` gives the selected rows."""
    cases: Cases
    weights: Array | None = None
    """On the selected rows."""
    other_inputs: tuple[Expression, ...] = ()
    """What the model reads besides ``variables``: the subset, contrasts and identifiers."""
    removed_labels: frozenset[str] = frozenset()
    """Variables that are in no term, as ``id`` in ``y ~ . - id``."""
    weights_label: str | None = None
    """The key of the ``weights`` argument in ``values``."""

    def __getstate__(self) -> dict[str, Any]:
        variables, environment = self.used_variables, self.environment
        inputs = [*variables.values(), *self.other_inputs]
        names = {name for x in inputs for name in list_variable_names(x)}
        environment = replace(
            environment,
            data=prune_columns(environment.data, names),
            scope=prune_scope(environment.scope, inputs),
            state=environment.state.select_expressions(inputs),
        )
        values = {k: x for k, x in self.values.items() if k not in self.removed_labels}
        return vars(self) | {"environment": environment, "variables": variables, "values": values}

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, label: str) -> Value:
        value, indices = self.values[label], self.cases.selected_indices
        return value if indices is None else value[indices]

    @property
    def data(self) -> pd.DataFrame:
        """The selected rows, with all the data's columns."""
        data, indices = self.environment.data, self.cases.selected_indices
        return data.copy(deep=False) if indices is None else data.take(indices)

    @property
    def used_variables(self) -> dict[str, Expression]:
        return {k: x for k, x in self.variables.items() if k not in self.removed_labels}

    def select_rows(self, mask: Mask) -> ModelFrame:
        """Return a frame of some of the selected rows, with the same levels."""
        weights = None if self.weights is None else self.weights[mask]
        cases = replace(self.cases, selected_indices=self.cases.indices.compress(mask))
        return replace(self, cases=cases, weights=weights)

    def select_positive_weight_rows(self) -> ModelFrame:
        """Return the rows that contribute to a likelihood."""
        if self.weights is None or self.weights.all():
            return self
        return self.select_rows(self.weights > 0)

    def evaluate_newdata(self, newdata: TableLike, labels: Iterable[str]) -> ModelFrame:
        return build_newdata_frame(self.environment, self.variables, self.values, newdata, labels)


def build_model_frame(
    environment: Environment,
    variables: Mapping[str, Expression],
    response: Expression | None = None,
    *,
    weights: Expression | None = None,
    subset: Any = None,
    na_action: str | None = None,
    row_mask: Mask | None = None,
    source: RowSource | None = None,
) -> ModelFrame:
    """Learn the transform state and select the rows.

    As in R, variables are evaluated on all rows, before any is dropped. `row_mask` restricts a
    refit to the rows of an earlier fit.
    """
    action = parse_na_action(na_action or get_option("na_action"))
    expressions = {deparse_expression(x): x for x in (response, weights) if x is not None}
    expressions.update(variables)
    environment, columns = environment.learn_state(expressions.values())
    values = dict(zip(expressions, columns, strict=True))
    rows, subset_missing_mask = select_subset_rows(environment, subset, source)
    missing_masks = {
        label: mask
        for label, value in values.items()
        if (mask := _compute_missing_mask(value, label, rows)) is not None
    }
    if subset_missing_mask is not None:
        missing_masks["subset"] = subset_missing_mask
    cases = _select_complete_cases(environment.data.index, rows, missing_masks, action)
    if row_mask is not None:
        cases = replace(cases, selected_indices=cases.indices[row_mask[cases.indices]])
    else:
        omitted = cases.omitted_indices
        for label, expression in expressions.items():
            if label in missing_masks and not isinstance(values[label], Factor):
                missing_rows = omitted[missing_masks[label][omitted]]
                _warn_if_undefined(environment.data, expression, missing_rows)
    frame = ModelFrame(environment, expressions, values, cases)
    for label in variables:
        if isinstance(factor := values[label], Factor) and factor.kind != "logical":
            values[label] = _drop_unused_levels(factor, frame[label], label)
    if weights is None:
        return frame
    label = deparse_expression(weights)
    return replace(frame, weights=_read_weights(frame, label), weights_label=label)


def build_newdata_frame(
    training: Environment,
    variables: Mapping[str, Expression],
    prototypes: Mapping[str, Value],
    newdata: TableLike,
    labels: Iterable[str],
) -> ModelFrame:
    """Evaluate the variables in `labels`, with the types and levels of `prototypes`.

    Rows with missing values are retained.
    """
    expressions = {label: variables[label] for label in labels}
    environment = training.bind_newdata(copy_to_dataframe(newdata, "newdata"))
    lacks_offset = "(offset)" in training.state.column_types and "(offset)" not in environment.data
    if lacks_offset and any("(offset)" in list_variable_names(x) for x in expressions.values()):
        raise CatregError(
            "The offset was given as a vector, so it has no values for newdata. Make it a "
            'column of the data and of newdata, and refit with offset="column".'
        )
    values = {}
    for label, expression in expressions.items():
        value = environment.evaluate_column(expression)
        values[label] = _cast_to_training_type(prototypes[label], value, label)
        _reject_infinite_values(values[label], expression, environment.data)
    return ModelFrame(environment, variables, values, Cases(environment.data.index))


def _reject_infinite_values(value: Value, expression: Expression, newdata: pd.DataFrame) -> None:
    if isinstance(value, Factor):
        return
    numbers = value.columns if isinstance(value, Matrix) else value
    if numbers.dtype.kind != "f" or (is_finite := np.isfinite(numbers)).all():
        return
    is_infinite = np.atleast_2d(np.isinf(numbers)).any(axis=0)
    # A spline or a polynomial turns Inf into NaN, which would be mistaken for a missing value.
    for name in set(list_variable_names(expression)).intersection(newdata.columns):
        is_undefined = ~np.atleast_2d(is_finite).all(axis=0)
        is_infinite |= is_undefined & newdata[name].isin([np.inf, -np.inf]).to_numpy()
    if is_infinite.any():
        raise CatregError(
            f"{deparse_expression(expression)} is infinite in rows "
            f"{format_list(newdata.index[is_infinite])} of newdata. Drop those rows, or recode the "
            "values; NaN is predicted as missing."
        )


@np.errstate(all="ignore")
def _compute_missing_mask(value: Value, label: str, rows: Integers | None) -> Mask | None:
    """Return None, usually after one pass, if no value is missing. Also check the magnitudes."""
    if isinstance(value, Factor):
        return value.codes < 0 if value.codes.min(initial=0) < 0 else None
    numbers = value.columns if isinstance(value, Matrix) else value
    if numbers.dtype.kind != "f" or 1 / MAX_MAGNITUDE < np.vdot(numbers, numbers) < MAX_MAGNITUDE:
        return None
    magnitudes = np.abs(numbers if rows is None else numbers[..., rows])
    largest = np.fmax.reduce(magnitudes, axis=None, initial=0)
    if np.isinf(largest):
        raise CatregError(
            f"{label} has {np.isinf(magnitudes).sum()} infinite values, which are neither usable "
            "nor missing. Exclude those rows with subset=, or recode them."
        )
    if largest and not 1 / MAX_MAGNITUDE <= largest <= MAX_MAGNITUDE:
        raise CatregError(
            f"The largest value of {label} is of size {largest:.0e}, but must be from "
            f"{1 / MAX_MAGNITUDE:g} to {MAX_MAGNITUDE:g} for its variance to be computed. "
            "Change its units."
        )
    return missing if (missing := is_missing(value)).any() else None


def _warn_if_undefined(data: pd.DataFrame, variable: Expression, missing_rows: Integers) -> None:
    """Report rows omitted for log(-1) or as.numeric("n/a"), not for missing data or an NA."""
    if isinstance(variable, Name) or INTENTIONAL_NA.search(label := deparse_expression(variable)):
        return
    names = [name for name in dict.fromkeys(list_variable_names(variable)) if name in data]
    sources = data[names].take(missing_rows)
    if len(sources.columns) and len(undefined := sources.dropna()):
        emit_warning(
            f"{label} is undefined in {len(undefined)} of the rows, which are omitted: there "
            f"{undefined.columns[0]} is {format_list(undefined.iloc[:, 0].drop_duplicates())}. "
            "Recode them, or exclude them with subset=."
        )


def _select_complete_cases(
    index: pd.Index, rows: Integers | None, missing_masks: Mapping[str, Mask], action: str
) -> Cases:
    cases = Cases(index, rows)
    if not len(cases):
        raise CatregError("The data has no rows." if rows is None else "No row satisfies subset.")
    if not missing_masks:
        return cases
    indices = cases.indices
    incomplete = np.logical_or.reduce(list(missing_masks.values()))[indices]
    if incomplete.all() or (action == "fail" and incomplete.any()):
        counts = {label: mask[indices].sum() for label, mask in missing_masks.items()}
        summary = ", ".join(f"{label} ({n})" for label, n in counts.items() if n)
        if incomplete.all():
            raise CatregError(f"No row is complete. Values are missing in {summary}.")
        raise CatregError(f'Values are missing in {summary}. na_action="omit" drops those rows.')
    return Cases(index, indices[~incomplete], indices[incomplete], pads_omitted=action == "exclude")


def _drop_unused_levels(factor: Factor, selected: Value, label: str) -> Factor:
    assert isinstance(selected, Factor)
    used = selected.list_used_levels()
    if factor.contrasts is not None and len(used) < len(factor.levels):
        if not isinstance(factor.contrasts, str):
            raise CatregError(
                f"{label} sets contrasts for unused levels. Apply droplevels() first."
            )
        return replace(factor.set_levels(used), contrasts=factor.contrasts)
    return factor.set_levels(used)


def _read_weights(frame: ModelFrame, label: str) -> Array:
    value, name = frame[label], label.strip("`()")
    if isinstance(value, Factor) and value.kind != "logical":
        examples = format_list(find_non_numbers(value.levels) or value.levels)
        raise CatregError(
            f"weights must be numbers, but {name} is {describe_value(value)}: {examples}."
        )
    if isinstance(value, Matrix) and len(value.names) > 1:
        raise CatregError(f"weights must be one column, but {name} has {len(value.names)}.")
    weights = as_numbers(value)
    if (negative := weights < 0).any():
        raise CatregError(
            f"Weights cannot be negative, but {name} is in rows "
            f"{format_list(frame.cases.index[negative])}. Correct or drop those rows."
        )
    if not weights.any():
        raise CatregError(f"All the weights in {name} are zero, so there is nothing to fit.")
    return weights


def _cast_to_training_type(prototype: Value, new: Value, label: str) -> Value:
    if isinstance(prototype, Factor):
        is_numeric_logical = prototype.kind == "logical" and isinstance(new, np.ndarray)
        if is_numeric_logical and np.isin(as_numbers(new)[~is_missing(new)], (0, 1)).all():
            return as_logical(new)
        return conform_levels(new, prototype.levels, label)
    if isinstance(new, Factor) and new.kind != "logical" and (examples := new.list_used_levels()):
        raise CatregError(
            f"{label} was fitted as numbers, but is {describe_value(new)} in newdata: "
            f"{format_list(examples)}."
        )
    column_counts = [len(x.names) if isinstance(x, Matrix) else 1 for x in (prototype, new)]
    if column_counts[0] != column_counts[1]:
        raise CatregError(
            f"{label} had {column_counts[0]} columns, but has {column_counts[1]} in newdata."
        )
    if isinstance(new, Factor):
        return new.map_levels(np.arange(len(new.levels), dtype=float), np.nan)
    return new
