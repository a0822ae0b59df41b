"""The design: the mapping of terms to columns, and the construction of the design matrix."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers
from catreg.data.frame import ModelFrame
from catreg.data.stored_contrasts import get_stored_contrasts
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.formula.deparse import deparse_expression
from catreg.formula.functions.contrasts import Coding, make_coding, make_indicator_coding
from catreg.formula.inputs.columns import as_value
from catreg.formula.parse import parse_expression
from catreg.formula.syntax import Name
from catreg.formula.terms import INTERCEPT, Term, Terms
from catreg.formula.values import Factor, Matrix, Value, as_numbers
from catreg.parallel import run_parallel, split_rows
from catreg.settings import get_option

MAX_COLUMNS = 10_000
MAX_CELLS = 2_000_000_000


@dataclass(frozen=True, eq=False)
class Design:
    terms: Terms
    codings: tuple[dict[str, Coding], ...]
    """For each term, the coding of each of its variables."""

    @cached_property
    def term_column_counts(self) -> list[int]:
        return [math.prod(len(c.names) for c in term.values()) for term in self.codings]

    @cached_property
    def columns(self) -> list[str]:
        names = [INTERCEPT] * self.terms.intercept
        for term in self.codings:
            # The first variable's columns vary fastest.
            parts = [[label + name for name in c.names] for label, c in reversed(term.items())]
            names += [":".join(reversed(cell)) for cell in product(*parts)]
        return names

    @cached_property
    def assign(self) -> list[int]:
        """Each column's term, counted from 1; 0 is the intercept."""
        repeated = (i + 1 for i, width in enumerate(self.term_column_counts) for _ in range(width))
        return [0] * self.terms.intercept + list(repeated)

    @cached_property
    def column_terms(self) -> list[Term]:
        return [self.terms.terms[i - 1] if i else () for i in self.assign]

    @property
    def variables(self) -> list[str]:
        """The labels of the variables that predictions need."""
        used = (label for term in self.terms.terms for label in term)
        return [*dict.fromkeys(used), *self.terms.offsets]

    def build_matrix(self, frame: ModelFrame, rows: Integers | None = None) -> Array:
        """Return (columns, rows), for the frame's selected rows or for the indices `rows`."""
        rows = frame.cases.selected_indices if rows is None else rows
        shape = len(self.assign), len(frame if rows is None else rows)
        if math.prod(shape) > MAX_CELLS:
            raise CatregError(
                f"The design would have {shape[1]:,} rows by {shape[0]:,} columns, and the limit "
                f"is {MAX_CELLS:,} cells. {self.describe_widest_term()}"
            )
        matrix = np.empty(shape)

        def write_block(block: slice) -> None:
            indices = block if rows is None else rows[block]
            values = {label: frame.values[label][indices] for label in self.variables}
            self._write_terms(values, matrix[:, block])

        run_parallel(write_block, split_rows(shape[1], 1))
        return matrix

    def compute_offset(self, frame: ModelFrame) -> Array | None:
        """Return the sum of the offsets: a vector or, from a matrix, (columns, rows)."""
        values = [frame[label] for label in self.terms.offsets]
        arrays = [
            x.columns if isinstance(x, Matrix) and len(x.names) > 1 else as_numbers(x)
            for x in values
        ]
        return sum(arrays[1:], arrays[0]) if arrays else None

    def compute_vector_offset(self, frame: ModelFrame) -> Array | None:
        if (offset := self.compute_offset(frame)) is not None and offset.ndim > 1:
            raise CatregError("This model's offset is one column, not a matrix.")
        return offset

    def describe_widest_term(self) -> str:
        if not self.term_column_counts:
            return ""
        width, label = max(zip(self.term_column_counts, self.terms.labels, strict=True))
        return f"The widest term is {label}, with {width:,} columns. Drop it, or merge its levels."

    def _write_terms(self, values: Mapping[str, Value], out: Array) -> None:
        start = int(self.terms.intercept)
        out[:start] = 1
        for term, width in zip(self.codings, self.term_column_counts, strict=True):
            target = out[start : start + width]
            start += width
            (label, first), *others = term.items()
            filled_count = len(first.names)
            _write_variable(values[label], first, target[:filled_count])
            for label, other in others:
                columns = np.empty((len(other.names), out.shape[1]))
                _write_variable(values[label], other, columns)
                # In reverse, because the first product overwrites the columns that all read.
                for j in reversed(range(len(columns))):
                    np.multiply(
                        target[:filled_count],
                        columns[j],
                        out=target[j * filled_count :][:filled_count],
                    )
                filled_count *= len(columns)


def build_design(terms: Terms, frame: ModelFrame, contrasts: Mapping[str, Any]) -> Design:
    """Apply R's rule: a factor takes contrasts where the term without it is already spanned."""
    codings = []
    needs_constant = not terms.intercept
    terms_by_variable: dict[str, set[int]] = {label: set() for label in terms.variables}
    for term_index, term in enumerate(terms.terms):
        term_codings = {}
        for label in term:
            value = frame.values[label]
            if not isinstance(value, Factor):
                names = value.names if isinstance(value, Matrix) else ()
                term_codings[label] = Coding(names if len(names) > 1 else ("",))
                continue
            if len(value.levels) < 2:
                raise CatregError(
                    f"{label} has the single level {format_list(value.levels)} in the rows used, "
                    "so there is nothing to contrast. Remove it from the formula."
                )
            other_term_sets = [terms_by_variable[other] for other in term if other != label]
            is_spanned = (
                not other_term_sets or bool(set.intersection(*other_term_sets))
            ) and not needs_constant
            needs_constant = False
            scheme = contrasts.get(label, value.contrasts)
            if scheme is None:
                data = frame.environment.data
                scheme = get_stored_contrasts(data, terms.variables[label], value.levels)
            if scheme is None:
                scheme = get_option("contrasts")[value.kind == "ordered"]
            term_codings[label] = (
                make_coding(scheme, value.levels)
                if is_spanned
                else make_indicator_coding(value.levels)
            )
        codings.append(term_codings)
        for label in term:
            terms_by_variable[label].add(term_index)
    design = Design(terms, tuple(codings))
    if sum(design.term_column_counts) > MAX_COLUMNS:
        raise CatregError(
            f"A design may have {MAX_COLUMNS:,} columns. {design.describe_widest_term()}"
        )
    return design


def read_contrasts(contrasts: object, frame: ModelFrame) -> dict[str, Any]:
    """Return `contrasts=` by variable label. Each is a scheme's name, an R call or a matrix."""
    if contrasts is None:
        return {}
    if not isinstance(contrasts, Mapping):
        raise CatregError('contrasts must be a dict, such as {"region": "contr.sum"}.')
    factors = [label for label, value in frame.values.items() if isinstance(value, Factor)]
    by_label: dict[str, Any] = {}
    for name, specification in zip(map(str, contrasts), contrasts.values(), strict=True):
        is_column = name in frame.environment.data.columns
        label = deparse_expression(Name(name) if is_column else parse_expression(name))
        # A column that the formula does not use is ignored, so that update() can drop it.
        if label not in factors and (label in frame.values or not is_column):
            raise CatregError(
                f"contrasts names {name!r}, which is not a factor. "
                f"{format_suggestion(name, factors)}"
            )
        if isinstance(specification, str):
            by_label[label] = (
                frame.environment.evaluate_expression(parse_expression(specification))
                if "(" in specification
                else specification
            )
        elif specification is not None:
            by_label[label] = _read_contrast_matrix(specification, label)
    return by_label


def _read_contrast_matrix(specification: Any, label: str) -> Value:
    try:
        numbers = np.array(specification, float).reshape(len(specification), -1)
    except TypeError, ValueError:
        raise CatregError(
            f'The contrasts of {label} must be a name, such as "contr.sum", or a matrix of numbers.'
        ) from None
    return as_value(specification if isinstance(specification, pd.DataFrame) else numbers)


def _write_variable(value: Value, coding: Coding, out: Array) -> None:
    if not isinstance(value, Factor):
        out[:] = value.columns if isinstance(value, Matrix) else value
        return
    if coding.matrix is None:
        out[:] = np.array(coding.indicator_indices, value.codes.dtype)[:, None] == value.codes
    else:
        out[:] = coding.matrix.take(value.codes, axis=1)
    if value.codes.min(initial=0) < 0:
        out[:, value.codes < 0] = np.nan
