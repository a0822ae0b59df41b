"""Transforms of numbers: `scale`, polynomials and splines."""

from collections.abc import Sequence
from itertools import product, zip_longest

import numpy as np
lazy from formulaic.transforms import poly as compute_orthogonal_polynomials
lazy from scipy.interpolate import BSpline

from catreg.arrays import Array
from catreg.errors import CatregError
from catreg.formula.functions.registry import read_flag, read_number, register_function
from catreg.formula.functions.states import PolynomialState, Recurrence, ScaleState, SplineState
from catreg.formula.values import Factor, Matrix, Value, as_numbers

MAX_BASIS_SIZE = 1000


def apply_scale(state: ScaleState, x: Value) -> Matrix:
    matrix = _as_matrix(x)
    return Matrix((matrix.columns - state.center) / state.scale, matrix.names)


@register_function("scale", apply_step=apply_scale)
def learn_scale(
    x: Value, center: Value | None = None, scale: Value | None = None
) -> tuple[ScaleState, Matrix]:
    matrix = _as_matrix(x)

    def resolve_argument(argument: Value | None, estimate: Array, identity: float) -> Array:
        if argument is None or isinstance(argument, Factor):
            return estimate if read_flag(argument, default=True) else np.array(identity)
        if len(argument) not in (1, len(matrix.names)):
            raise CatregError("its center and scale take one number for each column.")
        return as_numbers(argument)[:, None].copy()

    value_counts: Array = np.sum(~np.isnan(matrix.columns), axis=1, keepdims=True)
    means: Array = np.nansum(matrix.columns, axis=1, keepdims=True) / value_counts
    centers = resolve_argument(center, means, 0)
    squares: Array = np.nansum((matrix.columns - centers) ** 2, axis=1, keepdims=True)
    scales = resolve_argument(scale, np.sqrt(squares / np.maximum(value_counts - 1, 1)), 1)
    if not np.all(scales):
        raise CatregError("a constant cannot be scaled.")
    state = ScaleState(centers, scales)
    return state, apply_scale(state, matrix)


def apply_poly(state: PolynomialState, x: Value, *others: Value) -> Matrix:
    variables = _list_variables(x, others)[: state.variable_count]
    bases = [
        _compute_powers(as_numbers(variable), state.degree, recurrence)
        for variable, recurrence in zip_longest(variables, state.recurrences)
    ]
    return _multiply_bases(bases, state.degree)


@register_function("poly", "polym", apply_step=apply_poly)
def learn_poly(
    x: Value,
    *others: Value,
    degree: Value | None = None,
    raw: Value | None = None,
    simple: Value | None = None,
) -> tuple[PolynomialState, Matrix]:
    variables = _list_variables(x, others)
    if degree is None and len(others) == 1 == len(others[0]):
        degree = variables.pop()  # poly(x, 2)
    max_degree = _validate_size(read_number(degree, 1), "degree")
    _validate_size((max_degree + 1) ** len(variables) - 1, "number of columns")
    if read_flag(raw):
        state = PolynomialState(max_degree, len(variables), ())
        return state, apply_poly(state, x, *others)
    bases, recurrences = zip(
        *(_learn_recurrence(as_numbers(variable), max_degree) for variable in variables),
        strict=True,
    )
    state = PolynomialState(max_degree, len(variables), recurrences)
    return state, _multiply_bases(bases, max_degree)


def apply_b_spline(state: SplineState, x: Value) -> Matrix:
    first_column = 0 if state.has_intercept else 1
    return _make_numbered_matrix(_build_splines(state)(as_numbers(x)).T[first_column:])


@register_function("bs", apply_step=apply_b_spline)
def learn_b_spline(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
) -> tuple[SplineState, Matrix]:
    values, has_intercept = as_numbers(x), read_flag(intercept)
    spline_degree = _validate_size(read_number(degree, 3), "degree")
    interior_count = read_number(df, 0) - spline_degree - has_intercept
    all_knots = _learn_knots(values, knots, interior_count, Boundary_knots, spline_degree)
    state = SplineState(all_knots, spline_degree, has_intercept)
    return state, apply_b_spline(state, values)


def apply_natural_spline(state: SplineState, x: Value) -> Matrix:
    values, first_column = as_numbers(x), 0 if state.has_intercept else 1
    splines, boundary = _build_splines(state), state.knots[[0, -1]]
    clipped = np.clip(values, *boundary)
    basis: Array = splines(clipped)
    # A natural spline has zero curvature at the boundary, and is linear outside it.
    outside = np.flatnonzero(clipped != values)
    basis[outside] += (values - clipped)[outside, None] * splines(clipped[outside], 1)
    curvatures: Array = splines(boundary, 2)[:, first_column:]
    null_space = np.linalg.qr(curvatures.T, mode="complete").Q[:, 2:]
    return _make_numbered_matrix(null_space.T @ basis[:, first_column:].T)


@register_function("ns", apply_step=apply_natural_spline)
def learn_natural_spline(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
) -> tuple[SplineState, Matrix]:
    values, has_intercept = as_numbers(x), read_flag(intercept)
    interior_count = read_number(df, 0) - 1 - has_intercept
    all_knots = _learn_knots(values, knots, interior_count, Boundary_knots, 3)
    state = SplineState(all_knots, 3, has_intercept)
    return state, apply_natural_spline(state, values)


def _as_matrix(x: Value) -> Matrix:
    return x if isinstance(x, Matrix) else Matrix(as_numbers(x)[None], ("",))


def _list_variables(x: Value, others: Sequence[Value]) -> list[Value]:
    return [*(x.columns if isinstance(x, Matrix) else [x]), *others]


def _learn_recurrence(x: Array, degree: int) -> tuple[Array, Recurrence]:
    """Return the orthogonal basis of `x`, (degree, rows), and its recurrence."""
    if not np.isfinite(x).all():
        raise CatregError(
            "orthogonal polynomials cannot take missing or infinite values. "
            "Drop those rows from the data first, or use raw = TRUE."
        )
    if all(len(np.unique(part)) <= degree for part in (x[:1000], x)):
        raise CatregError(f"degree {degree} needs more than {degree} distinct values.")
    state: dict[str, dict[int, float]] = {}
    basis = np.asarray(compute_orthogonal_polynomials(x, degree, _state=state)).T
    alpha = tuple(float(state["alpha"][k]) for k in range(degree))
    return basis, Recurrence(alpha, tuple(float(state["norms2"][k]) for k in range(degree + 1)))


def _compute_powers(x: Array, degree: int, recurrence: Recurrence | None) -> Array:
    if recurrence is None:
        return x ** np.arange(1, degree + 1)[:, None]
    state = {"alpha": recurrence.alpha, "norms2": recurrence.squared_norms}
    return np.asarray(compute_orthogonal_polynomials(x, degree, _state=state)).T


def _multiply_bases(bases: Sequence[Array], degree: int) -> Matrix:
    """Return the products of the variables' polynomials, up to a total of `degree`."""
    exponents = [
        e[::-1] for e in product(range(degree + 1), repeat=len(bases)) if 0 < sum(e) <= degree
    ]
    columns = [
        np.prod([basis[e - 1] for basis, e in zip(bases, exponent, strict=True) if e], axis=0)
        for exponent in exponents
    ]
    return Matrix(np.array(columns), tuple(".".join(map(str, exponent)) for exponent in exponents))


def _learn_knots(
    values: Array, knots: Value | None, interior_count: float, boundary: Value | None, degree: int
) -> Array:
    finite = values[np.isfinite(values)]
    if not len(finite):
        raise CatregError("its data has no values.")
    lower, upper = (
        np.sort(as_numbers(boundary)) if boundary is not None else (finite.min(), finite.max())
    )
    if not lower < upper:
        raise CatregError("a spline needs at least two distinct values.")
    if knots is not None:
        interior = as_numbers(knots)
        _validate_size(len(interior) + 1, "number of columns")
    else:
        probabilities = np.linspace(0, 1, _validate_size(max(interior_count, 0) + 2, "df"))[1:-1]
        interior = np.quantile(finite[(finite >= lower) & (finite <= upper)], probabilities)
        # With many ties a quantile can fall on the boundary; as in R, it moves an eighth inward.
        if len(strict := interior[(interior > lower) & (interior < upper)]):
            limits = lower + (strict.min() - lower) / 8, upper - (upper - strict.max()) / 8
            interior = np.clip(interior, *limits)
    if np.any(interior <= lower) or np.any(interior >= upper):
        raise CatregError(
            f"its knots must lie between {lower:g} and {upper:g}. Reduce df, or set knots."
        )
    return np.sort(np.concatenate([[lower, upper] * (degree + 1), interior]))


def _build_splines(state: SplineState) -> BSpline:
    return BSpline(state.knots, np.eye(len(state.knots) - state.degree - 1), state.degree)


def _make_numbered_matrix(columns: Array) -> Matrix:
    return Matrix(columns, tuple(str(j + 1) for j in range(len(columns))))


def _validate_size(size: float, description: str) -> int:
    if not 1 <= size <= MAX_BASIS_SIZE:
        raise CatregError(f"its {description} must be from 1 to {MAX_BASIS_SIZE}.")
    return int(size)
