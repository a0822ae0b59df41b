"""Contrasts: the columns that encode a factor's levels."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
lazy from formulaic.transforms import contrasts as formulaic_contrasts

from catreg.arrays import Array
from catreg.errors import CatregError, format_suggestion
from catreg.formula.functions.factors import apply_levels, learn_levels
from catreg.formula.functions.registry import read_number, register_function
from catreg.formula.functions.states import ContrastState
from catreg.formula.values import Factor, Matrix, Value, as_numbers, list_element_strings

SCHEMES = ("treatment", "sum", "helmert", "poly", "SAS", "sdif")
MAX_DENSE_LEVELS = 1000
MAX_POLYNOMIAL_LEVELS = 95


@dataclass(frozen=True, eq=False)
class Coding:
    """The columns of a variable: indicators of some levels, or the rows of a contrast matrix."""

    names: tuple[str, ...]
    indicator_indices: tuple[int, ...] | None = None
    matrix: Array | None = None
    """(columns, levels)"""

    def build_level_matrix(self, level_count: int) -> Array:
        """Return (columns, levels): the value of each column at each level."""
        if self.matrix is not None:
            return self.matrix
        return np.asarray(
            np.equal.outer(self.indicator_indices or (), np.arange(level_count)), float
        )


type ContrastSpec = str | int | Matrix | Coding
"""The name of a scheme, the number of a base level, a matrix with a row per level, or a coding."""


def make_indicator_coding(levels: tuple[str, ...], base_index: int | None = None) -> Coding:
    indices = tuple(i for i in range(len(levels)) if i != base_index)
    return Coding(tuple(levels[i] for i in indices), indicator_indices=indices)


def make_coding(contrasts: ContrastSpec, levels: tuple[str, ...]) -> Coding:
    if isinstance(contrasts, Coding):
        return contrasts
    if isinstance(contrasts, Matrix):
        return _complete_contrasts(contrasts, len(levels))
    scheme = "treatment" if isinstance(contrasts, int) else _parse_scheme(contrasts)
    if scheme in ("treatment", "SAS"):
        base = contrasts if isinstance(contrasts, int) else len(levels) if scheme == "SAS" else 1
        if not 1 <= base <= len(levels):
            raise CatregError(f"base must be from 1 to {len(levels)}, the number of levels.")
        return make_indicator_coding(levels, base - 1)
    coding = _build_dense_coding(scheme, len(levels))
    if scheme == "sdif":
        return replace(coding, names=tuple(f"{b}-{a}" for a, b in pairwise(levels)))
    return coding


def apply_contrasts(state: ContrastState, object: Value) -> Factor:
    return replace(apply_levels(state.factor, object), contrasts=state.contrasts)


@register_function("C", apply_step=apply_contrasts, symbol_parameters=("contr",))
def learn_contrasts(
    object: Value,
    contr: Value | str | None = None,
    how_many: Value | None = None,
    base: Value | None = None,
) -> tuple[ContrastState, Factor]:
    level_state, factor = learn_levels(object)
    contrasts: ContrastSpec | None
    if base is not None:
        contrasts = int(read_number(base))
    elif isinstance(contr, np.ndarray):
        contrasts = Matrix(as_numbers(contr)[None], ("",))
    else:
        contrasts = list_element_strings(contr)[0] if isinstance(contr, Factor) else contr
    if how_many is not None:
        default = "poly" if factor.kind == "ordered" else "treatment"
        coding, columns = (
            make_coding(contrasts or default, factor.levels),
            slice(int(read_number(how_many))),
        )
        contrasts = Coding(
            coding.names[columns], matrix=coding.build_level_matrix(len(factor.levels))[columns]
        )
    return ContrastState(level_state, contrasts), replace(factor, contrasts=contrasts)


def _register_scheme(scheme: str) -> None:
    @register_function(f"contr.{scheme}")
    def build_contrasts(n: Value, base: Value | None = None) -> Matrix:
        if base is not None and scheme != "treatment":
            raise CatregError("only contr.treatment takes a base.")
        level_count = _read_level_count(scheme, n)
        levels = tuple(list_element_strings(np.arange(1, level_count + 1) if len(n) == 1 else n))
        coding = make_coding(scheme if base is None else int(read_number(base)), levels)
        return Matrix(coding.build_level_matrix(level_count), coding.names)


for _scheme in "treatment", "sum", "helmert", "SAS", "sdif":
    _register_scheme(_scheme)


@register_function("contr.poly")
def build_polynomial_contrasts(n: Value, scores: Value | None = None) -> Matrix:
    level_count = _read_level_count("poly", n)
    spacing = None if scores is None else tuple(as_numbers(scores).tolist())
    if spacing is not None and not len(set(spacing)) == len(spacing) == level_count:
        raise CatregError(f"its scores must be {level_count} different numbers.")
    coding = _build_dense_coding("poly", level_count, spacing)
    return Matrix(coding.build_level_matrix(level_count), coding.names)


def _parse_scheme(name: object) -> str:
    scheme = str(name).removeprefix("contr.").removeprefix("contr_")
    if scheme not in SCHEMES:
        choices = [f"contr.{x}" for x in SCHEMES]
        raise CatregError(f"There are no contrasts {name!r}. {format_suggestion(name, choices)}")
    return scheme


def _read_level_count(scheme: str, n: Value) -> int:
    """`n` is the number of levels, or the levels."""
    level_count = read_number(n) if len(n) == 1 else len(n)
    _validate_level_count(scheme, level_count)
    return int(level_count)


def _validate_level_count(scheme: str, level_count: float) -> None:
    limit = MAX_POLYNOMIAL_LEVELS if scheme == "poly" else MAX_DENSE_LEVELS
    if not 2 <= level_count <= limit:
        raise CatregError(
            f"contr.{scheme} takes from 2 to {limit} levels, not {level_count:g}. "
            "Use an unordered factor with treatment contrasts."
        )


@lru_cache(maxsize=64)
def _build_dense_coding(
    scheme: str, level_count: int, scores: tuple[float, ...] | None = None
) -> Coding:
    _validate_level_count(scheme, level_count)
    constructors = {
        "sum": formulaic_contrasts.SumContrasts,
        "helmert": formulaic_contrasts.HelmertContrasts,
        "sdif": formulaic_contrasts.DiffContrasts,
        "poly": partial(formulaic_contrasts.PolyContrasts, scores=scores),
    }
    matrix = constructors[scheme]().get_coding_matrix(list(range(level_count)))
    names = matrix.columns if scheme == "poly" else range(1, level_count)
    return Coding(tuple(map(str, names)), matrix=np.asarray(matrix, float).T)


def _complete_contrasts(matrix: Matrix, level_count: int) -> Coding:
    """As in R, a matrix with too few columns is completed with orthogonal ones."""
    if len(matrix) != level_count:
        raise CatregError(f"The contrast matrix has {len(matrix)} rows for {level_count} levels.")
    if not np.isfinite(matrix.columns).all():
        raise CatregError("The contrast matrix has missing or infinite values.")
    columns, names = matrix.columns[: level_count - 1], matrix.names[: level_count - 1]
    if len(columns) < level_count - 1:
        spanned = np.vstack([np.ones(level_count), columns])
        complement: Array = np.linalg.qr(spanned.T, mode="complete").Q.T[len(spanned) :]
        columns = np.vstack([columns, complement])
        names += ("",) * (level_count - len(spanned))
    if not any(names):
        names = tuple(str(j + 1) for j in range(level_count - 1))
    return Coding(names, matrix=columns)
