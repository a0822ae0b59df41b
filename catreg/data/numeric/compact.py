"""A design that holds its factors' indicator columns as codes, and multiplies like an array.

Products with the indicators become lookups and sums by level, so their cost is almost independent
of the number of levels.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from catreg.arrays import Array, Integers, Rows


@dataclass(frozen=True, eq=False)
class Indicators:
    """The adjacent columns of one factor."""

    column_slice: slice
    codes: Integers
    """For each case, the number from 1 of its nonzero column, or 0 if all are zero."""

    @property
    def bin_count(self) -> int:
        return int(self.column_slice.stop - self.column_slice.start + 1)

    @cached_property
    def index_codes(self) -> Integers:
        """The codes in numpy's index type, which takes too much memory to store for all rows."""
        return self.codes.astype(np.intp)


@dataclass(frozen=True, eq=False)
class CompactDesign(NDArrayOperatorsMixin):
    """(columns, cases). Operations other than matrix products expand it to a dense array."""

    dense: Array
    dense_indices: Integers
    """The indices of the dense columns among all the columns."""
    factors: tuple[Indicators, ...]

    def __len__(self) -> int:
        return len(self.dense_indices) + sum(factor.bin_count - 1 for factor in self.factors)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.dense.shape[1]

    @property
    def size(self) -> int:
        """The number of stored values."""
        return int(self.dense.size + len(self.factors) * self.dense.shape[1])

    def __getitem__(self, key: Any) -> CompactDesign:
        """Support `X[..., cases]`, and `X[first:]` to drop leading dense columns."""
        if isinstance(key, tuple):
            factors = tuple(replace(f, codes=f.codes[key[1]]) for f in self.factors)
            return replace(self, dense=take_cases(self.dense, key[1]), factors=factors)
        first = key.start
        shifted = [
            slice(f.column_slice.start - first, f.column_slice.stop - first) for f in self.factors
        ]
        factors = tuple(
            replace(f, column_slice=x) for f, x in zip(self.factors, shifted, strict=True)
        )
        return CompactDesign(self.dense[first:], self.dense_indices[first:] - first, factors)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        array = np.empty(self.shape)
        array[self.dense_indices] = self.dense
        for factor in self.factors:
            array[factor.column_slice] = np.arange(1, factor.bin_count)[:, None] == factor.codes
        return array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if (
            ufunc is np.matmul
            and not options
            and max(np.ndim(x) for x in inputs if x is not self) < 3
        ):
            if inputs[0] is self:
                return self._multiply_right(inputs[1])
            return self._multiply_left(inputs[0])
        return getattr(ufunc, method)(*map(np.asarray, inputs), **options)

    def _multiply_left(self, coefficients: Array) -> Array:
        """Return `coefficients @ self`."""
        total = coefficients[..., self.dense_indices] @ self.dense
        for factor in self.factors:
            by_code = np.zeros((*coefficients.shape[:-1], factor.bin_count))
            by_code[..., 1:] = coefficients[..., factor.column_slice]
            total += by_code.take(factor.index_codes, axis=-1, mode="clip")
        return np.asarray(total)

    def _multiply_right(self, values: Array) -> Array:
        """Return `self @ values`."""
        sums = np.empty((len(self), *values.shape[1:]))
        sums[self.dense_indices] = self.dense @ values
        for factor in self.factors:
            by_code = sum_by_code(factor.index_codes, factor.bin_count, np.atleast_2d(values.T))
            sums[factor.column_slice] = by_code[1:].reshape(-1, *values.shape[1:])
        return sums


type Columns = Array | CompactDesign


def take_cases(x: Any, cases: Rows) -> Any:
    """Return `x[..., cases]` with the case axis contiguous in memory."""
    if isinstance(x, np.ndarray) and not isinstance(cases, slice) and cases.dtype != bool:
        return x.take(cases, axis=-1)
    return x[..., cases]


def sum_by_code(codes: Integers, bin_count: int, values: Array) -> Array:
    """Sum (rows, cases) within each code, giving (bin_count, rows)."""
    return np.reshape([np.bincount(codes, row, bin_count) for row in values], (-1, bin_count)).T


def concatenate_cases(arrays: Sequence[Any]) -> Any:
    """Join arrays or compact designs along their last axis."""
    if not isinstance(first := arrays[0], CompactDesign):
        return np.concatenate(arrays, axis=-1)
    factors = tuple(
        replace(factor, codes=np.concatenate([x.factors[i].codes for x in arrays]))
        for i, factor in enumerate(first.factors)
    )
    return replace(first, dense=concatenate_cases([x.dense for x in arrays]), factors=factors)


def get_dense_columns(X: Columns) -> Array:
    return X.dense if isinstance(X, CompactDesign) else X


def transform_dense_columns(X: Columns, function: Callable[[Array], Array]) -> Columns:
    return replace(X, dense=function(X.dense)) if isinstance(X, CompactDesign) else function(X)
