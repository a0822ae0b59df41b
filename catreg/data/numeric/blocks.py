"""The numeric arrays of a set of cases, and the chain rule from linear predictors to parameters.

Every array has the cases on its last axis. `theta` is in the conditioned coordinates.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from catreg.arrays import Array, Integers, Rows
from catreg.data.numeric.compact import (
    Columns,
    concatenate_cases,
    get_dense_columns,
    take_cases,
    transform_dense_columns,
)
from catreg.data.numeric.products import compute_gram, compute_grams

OUTLIER_RATIO = 1e4
"""A predictor's value is an outlier beyond this multiple of its column's typical size."""


class CaseInformation(NamedTuple):
    """The nonzero entries in the upper triangle of each case's negative Hessian."""

    rows: Integers
    columns: Integers
    values: Array
    """(entries, cases)"""


@dataclass(frozen=True, eq=False)
class _Memoized:
    _cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def compute_once[T](self, function: Callable[[Self], T]) -> T:
        """Return `function(self)`, cached across the optimizer's iterations."""
        if function not in self._cache:
            self._cache[function] = function(self)
        return self._cache[function]  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Response(_Memoized):
    """The observed values in a family's encoding, and the positive case weights."""

    values: Array
    weights: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Block(_Memoized, ABC):
    """A response with the design arrays that map `theta` to linear predictors."""

    response: Response
    case_fields: ClassVar[tuple[str, ...]]
    """The names of the other fields that have a case axis; their values may be None."""
    design_fields: ClassVar[tuple[str, ...]]
    """Those of `case_fields` that hold conditioned predictors."""

    @abstractmethod
    def multiply_design(self, theta: Array) -> Array:
        """Return the linear predictors without offsets, as a new (predictors, cases) array."""

    @abstractmethod
    def compute_linear_predictors(self, theta: Array) -> Array:
        """Return the linear predictors with offsets, as a new (predictors, cases) array."""

    @abstractmethod
    def compute_case_gradients(self, score: Array) -> Array:
        """Map a (predictors, cases) `score` to (parameters, cases)."""

    @abstractmethod
    def compute_gradient(self, score: Array) -> Array:
        """Return the sum of `compute_case_gradients(score)` over the cases."""

    def compute_information(self, information: CaseInformation, predictor_count: int) -> Array:
        """Map `information` to the parameters. Subclasses exploit their design's structure."""
        units = np.eye(predictor_count)[:, :, None] * np.ones(self.case_count)
        jacobians = [self.compute_case_gradients(unit) for unit in units]
        total = np.zeros((len(jacobians[0]),) * 2)
        for row, column, values in zip(*information, strict=True):
            product = (jacobians[row] * values) @ jacobians[column].T
            total += product if row == column else product + product.T
        return total

    @property
    def case_count(self) -> int:
        return len(self.response.weights)

    @property
    def cells_per_case(self) -> int:
        """The number of values per case, which determines the size of a cache-sized block."""
        arrays = (self.response.values, *self._get_case_arrays().values())
        return sum(array.size for array in arrays) // max(self.case_count, 1)

    @cached_property
    def has_outliers(self) -> bool:
        """This takes a pass over the designs, so read it only after a symptom."""
        designs = (get_dense_columns(getattr(self, name)) for name in self.design_fields)
        return any(np.abs(design).max(initial=0) > OUTLIER_RATIO for design in designs)

    def transform_designs(self, function: Callable[[Array], Array]) -> Self:
        """Apply `function` to each design, except to indicators that are held as codes."""
        designs: dict[str, Any] = {
            name: transform_dense_columns(getattr(self, name), function)
            for name in self.design_fields
        }
        return replace(self, **designs)

    def select_cases(self, indices: Rows) -> Self:
        response = Response(
            take_cases(self.response.values, indices), self.response.weights[indices]
        )
        arrays = {name: take_cases(x, indices) for name, x in self._get_case_arrays().items()}
        return replace(self, response=response, **arrays)

    def concatenate_with(self, others: Sequence[Self]) -> Self:
        if not others:
            return self
        blocks = [self, *others]
        response = Response(
            concatenate_cases([block.response.values for block in blocks]),
            concatenate_cases([block.response.weights for block in blocks]),
        )
        arrays = {
            name: concatenate_cases([getattr(block, name) for block in blocks])
            for name in self._get_case_arrays()
        }
        return replace(self, response=response, **arrays)

    def multiply_weights(self, multipliers: Array) -> Self:
        weights = self.response.weights * multipliers
        return replace(self, response=Response(self.response.values, weights))

    def _get_case_arrays(self) -> dict[str, Any]:
        return {name: x for name in self.case_fields if (x := getattr(self, name)) is not None}


@dataclass(frozen=True, eq=False, kw_only=True)
class EquationBlock(Block):
    """Linear predictors that share one design; `theta` holds their coefficients in turn."""

    X: Columns
    """(columns, cases)"""
    equation_count: int = 1
    offset: Array | None = None
    """(equations, cases)"""

    case_fields = ("X", "offset")
    design_fields = ("X",)

    def multiply_design(self, theta: Array) -> Array:
        if self.equation_count == 1:
            return np.asarray(theta @ self.X)[None]
        return np.asarray(theta.reshape(self.equation_count, len(self.X)) @ self.X)

    def compute_linear_predictors(self, theta: Array) -> Array:
        linear_predictors = self.multiply_design(theta)
        if self.offset is not None:
            linear_predictors += self.offset
        return linear_predictors

    def compute_case_gradients(self, score: Array) -> Array:
        return np.asarray(score[:, None] * self.X).reshape(-1, self.case_count)

    def compute_gradient(self, score: Array) -> Array:
        if self.equation_count == 1:
            return np.asarray(self.X @ score[0])
        return np.asarray(self.X @ score.T).T.ravel()

    def compute_information(self, information: CaseInformation, predictor_count: int) -> Array:
        rows, columns, values = information
        if self.equation_count == 1:
            return compute_gram(self.X, values[0])
        grams = compute_grams(self.X, values).transpose(2, 0, 1)
        total = np.zeros((self.equation_count, len(self.X)) * 2)
        total[rows, :, columns] = total[columns, :, rows] = grams
        return total.reshape((self.equation_count * len(self.X),) * 2)
