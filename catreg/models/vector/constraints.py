"""Constraint matrices, which map each term's coefficients to the linear predictors."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from catreg.arrays import Array, Mask
from catreg.core.parameters import Parameter
from catreg.data.design import Design
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.formula.deparse import deparse_expression
from catreg.formula.formulas import as_formula
from catreg.formula.syntax import list_variable_names
from catreg.formula.terms import INTERCEPT, Term
from catreg.models.vector.vglm_family import PredictorNumbers, VglmFamily

BOOLEANS = {"TRUE": True, "T": True, "True": True, "FALSE": False, "F": False, "False": False}


def build_constraint_matrices(
    design: Design,
    family: VglmFamily,
    constraints: Mapping[str, ArrayLike] | None,
    predictor_count: int,
    data_columns: Sequence[str],
) -> dict[Term, Array]:
    """Return (linear predictors, coefficients per column) for the intercept and each term."""
    terms: list[Term] = [()] * design.terms.intercept + list(design.terms.terms)
    parallel_terms = _find_parallel_terms(family, terms, data_columns)
    if constraints is None:
        matrices = {
            term: np.ones((predictor_count, 1))
            if term in parallel_terms
            else np.eye(predictor_count)
            for term in terms
        }
    elif parallel_terms:
        raise CatregError("Pass either constraints or the family's parallel, not both.")
    else:
        matrices = _parse_constraints(constraints, terms, predictor_count)
    if family.zero is not None:
        has_slopes = ~_parse_zero(family.zero, predictor_count)
        for term in filter(None, terms):
            matrix = matrices[term] * has_slopes[:, None]
            matrices[term] = matrix[:, matrix.any(axis=0)]
    return matrices


def list_constrained_parameters(
    design: Design, matrices: Mapping[Term, Array], equations: Sequence[str]
) -> list[Parameter]:
    """Order by design column. A parameter of several linear predictors has no equation."""
    parameters = []
    for column, term in zip(design.columns, design.column_terms, strict=True):
        matrix = matrices[term]
        for number, entries in enumerate(matrix.T, 1):
            label = f"{column}:{number}" if matrix.shape[1] > 1 else column
            first, *others = np.flatnonzero(entries).tolist()
            parameters.append(Parameter(label, column, term, "" if others else equations[first]))
    return parameters


def build_constraint_tensor(
    design: Design, matrices: Mapping[Term, Array], predictor_count: int
) -> Array:
    """Return (linear predictors, columns, parameters), which maps coefficients to slopes."""
    widths = [matrices[term].shape[1] for term in design.column_terms]
    tensor = np.zeros((predictor_count, len(widths), sum(widths)))
    for column, (term, stop) in enumerate(zip(design.column_terms, np.cumsum(widths), strict=True)):
        tensor[:, column, stop - widths[column] : stop] = matrices[term]
    return tensor


def format_term_label(term: Term) -> str:
    return ":".join(term) or INTERCEPT


def _find_parallel_terms(
    family: VglmFamily, terms: list[Term], data_columns: Sequence[str]
) -> list[Term]:
    parallel = family.parallel
    if isinstance(parallel, bool | np.bool_):
        # As in VGAM, an ordinal family keeps an intercept for each linear predictor.
        return [term for term in terms if parallel and (term or not family.is_ordinal)]
    formula = as_formula(parallel, "parallel") if isinstance(parallel, str) else None
    if (
        formula is None
        or formula.response is None
        or (is_parallel := BOOLEANS.get(deparse_expression(formula.response))) is None
    ):
        raise CatregError(
            f'parallel={parallel!r} must be True, False, or a formula such as "FALSE ~ x".'
        )
    selection = formula.expand_terms(data_columns)
    model_variables = {variable for term in terms for variable in term}
    for variable in (variable for term in selection.terms for variable in term):
        # A data column that is not in the model is ignored, so that update() can drop its term.
        is_in_data = set(list_variable_names(selection.variables[variable])) <= set(data_columns)
        if variable not in model_variables and not is_in_data:
            raise CatregError(
                f"parallel names {variable}, which is not a variable of the model. "
                f"{format_suggestion(variable, model_variables)}"
            )
    selected_terms = [set(term) for term in selection.terms] + [set()] * selection.intercept
    return [term for term in terms if (set(term) in selected_terms) == is_parallel]


def _parse_constraints(
    constraints: Mapping[str, ArrayLike], terms: list[Term], predictor_count: int
) -> dict[Term, Array]:
    terms_by_label = {format_term_label(term): term for term in terms}
    if not isinstance(constraints, Mapping) or not set(terms_by_label) <= set(constraints):
        raise CatregError(
            f"constraints must be a dict with a matrix for each of {format_list(terms_by_label)}."
        )
    matrices = {}
    for label, term in terms_by_label.items():
        try:
            matrix = np.column_stack([np.array(constraints[label], float)])
        except TypeError, ValueError:
            matrix = np.empty((0, 0))
        is_valid = len(matrix) == predictor_count and matrix.size and np.isfinite(matrix).all()
        if not is_valid or np.linalg.matrix_rank(matrix) < matrix.shape[1]:
            raise CatregError(
                f"constraints[{label!r}] must be a finite numeric matrix with independent columns "
                f"and a row for each of the {predictor_count} linear predictors."
            )
        matrices[term] = matrix
    return matrices


def _parse_zero(zero: PredictorNumbers, predictor_count: int) -> Mask:
    """Mark the linear predictors that have only an intercept."""
    numbers, valid_numbers = np.ravel(zero).tolist(), range(1, predictor_count + 1)
    if not all(number in valid_numbers for number in numbers):
        raise CatregError(
            f"zero={zero!r} must list linear predictors by number, from 1 to {predictor_count}."
        )
    return np.isin(valid_numbers, numbers)
