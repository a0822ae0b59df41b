"""The conditions under which fits can be compared, and their labels in a comparison."""

from collections.abc import Hashable, Sequence

import numpy as np

from catreg.arrays import Array, Rows
from catreg.core.case_data import TrainingData
from catreg.core.model import FittedModel
from catreg.core.parameters import make_unique
from catreg.core.requirements import require_fit
from catreg.data.rows.cases import Cases
from catreg.data.scope import find_caller_name
from catreg.errors import CatregError, format_list
from catreg.formula.deparse import deparse_lines
from catreg.formula.formulas import Formula
from catreg.formula.values import is_missing


def validate_singular_ok(fit: FittedModel, singular_ok: bool) -> None:
    if not singular_ok and fit.aliased_columns:
        raise CatregError(
            f"{format_list(fit.aliased_columns)} could not be estimated, and singular_ok is False."
        )


def format_formula(formula: Formula) -> str:
    """Return `formula` with the line breaks of the headings of R's tables."""
    return "\n".join(deparse_lines(formula.expression))


def format_model_lines(fits: Sequence[FittedModel]) -> list[str]:
    return [f"Model {i}: {format_formula(fit.formula)}" for i, fit in enumerate(fits, 1)]


def find_model_names(fits: Sequence[FittedModel]) -> list[str]:
    """Return the caller's variable names, or else "Model 1", "Model 2" and so on."""
    return make_unique([find_caller_name(fit) or f"Model {i}" for i, fit in enumerate(fits, 1)])


def list_parameter_keys(fit: FittedModel) -> list[Hashable]:
    """Return keys that identify a parameter across models, even if `a:b` is written `b:a`."""
    return [
        (p.block, p.equation, *sorted(p.column.split(":"))) if p.term or p.equation else p.label
        for p in fit.spec.parameters
    ]


def list_offset_labels(fit: FittedModel) -> list[str]:
    return [label for design in fit.spec.designs for label in design.terms.offsets]


def require_same_cases(fits: Sequence[FittedModel], tool: str) -> None:
    """Raise unless the cases, weights and responses are equal. One fit needs no training data."""
    first, *others = (require_fit(fit, tool) for fit in fits)
    for other in others:
        data, other_data = first.training_data, other.training_data
        order = match_cases(data, other_data)
        if order is None or match_rows(data, other_data) is None:
            raise CatregError(_describe_row_mismatch(data, other_data, tool))
        if not np.allclose(data.weights, other_data.weights[order], rtol=1e-10, atol=0):
            raise CatregError(f"{tool}() requires models with the same weights, but these differ.")
        if not _has_same_response(data, other_data, order):
            raise CatregError(
                f"{tool}() requires models of the same response, but "
                f"{first.formula.response_label} and {other.formula.response_label} partition the "
                "cases differently."
            )


def match_cases(data: TrainingData, other: TrainingData) -> Rows | None:
    """Return the index in `other` of each case of `data`, or None if their cases differ."""
    return _match_labels(data.cases, other.cases)


def match_rows(data: TrainingData, other: TrainingData) -> Rows | None:
    """Like `match_cases`, for `comparison_rows`."""
    return _match_labels(data.comparison_rows, other.comparison_rows)


def _match_labels(cases: Cases, other_cases: Cases) -> Rows | None:
    if len(cases) != len(other_cases):
        return None
    if cases.index.equals(other_cases.index):
        # With duplicate labels, different rows of one table can have equal indexes.
        is_ambiguous = not cases.labels.is_unique and cases.labels.equals(other_cases.labels)
        if is_ambiguous and not np.array_equal(cases.indices, other_cases.indices):
            return None
        return slice(None)
    if not (cases.index.is_unique and other_cases.index.is_unique):
        return None
    order = other_cases.index.get_indexer(cases.index)
    return None if order.min() < 0 else np.asarray(order)


def _has_same_response(data: TrainingData, other: TrainingData, order: Rows) -> bool:
    """Compare a checksum of each outcome's cases, because outcomes can be renamed or reordered."""
    case_keys: Array = np.sin(np.arange(len(data.cases))) * (data.weights > 0)
    checksums: Array = np.sort(case_keys @ data.response_keys)
    other_checksums: Array = np.sort(case_keys @ other.response_keys[order])
    return len(checksums) == len(other_checksums) and bool(np.allclose(checksums, other_checksums))


def _describe_row_mismatch(first: TrainingData, second: TrainingData, tool: str) -> str:
    first_count, second_count = len(first.comparison_rows), len(second.comparison_rows)
    row_counts = f"{first_count} and {second_count} rows"
    if first_count == second_count:
        row_counts = f"{first_count} rows each, but not the same rows"
    incomplete_variables = [
        label
        for frame, other_frame in ((first.frame, second.frame), (second.frame, first.frame))
        for label, value in frame.values.items()
        if label not in other_frame.values and is_missing(value)[frame.cases.omitted_indices].any()
    ]
    cause = ""
    if incomplete_variables:
        cause = f" Values are missing in {format_list(incomplete_variables)}."
    return (
        f"{tool}() requires models fitted to the same rows, but the rows differ: these use "
        f"{row_counts}.{cause} Drop the incomplete rows, and fit both models to the remaining rows."
    )
