"""Covariance matrices that store their factor.

With uncentred columns such as `year^3`, rounding the product F F' destroys the variance of most
linear combinations, and no factorization of the product restores it. A labelled covariance
therefore stores F in `attrs`, as a string, which pandas can copy, compare and serialize.
"""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from catreg.arrays import Array, Mask

ATTRS_KEY = "catreg.factor"
EIGENVALUE_RTOL = 1e-13
"""Relative to the largest eigenvalue; smaller eigenvalues are rounding error."""
MATCH_RTOL = 1e-13
MIN_SINGULAR_VALUE = 1e-6
"""Of a factor with unit rows. Below it, F F' gives some variance fewer than four digits."""


class SignedFactor(NamedTuple):
    """The covariance is `factor * signs @ factor.T`. Multiway clustering can give signs of -1."""

    factor: Array
    signs: Array

    @classmethod
    def from_factor(cls, factor: Array) -> Self:
        return cls(factor, np.ones(factor.shape[1]))

    @classmethod
    def from_sandwich(cls, bread_factor: Array, meat: Array, rtol: float = EIGENVALUE_RTOL) -> Self:
        """Factorize `bread_factor @ meat @ bread_factor.T` through the well-conditioned `meat`."""
        eigenvalues, eigenvectors = np.linalg.eigh(meat)
        magnitudes: Array = np.abs(eigenvalues)
        is_negligible: Mask = magnitudes < rtol * magnitudes.max(initial=0)
        eigenvalues[is_negligible] = magnitudes[is_negligible] = 0
        meat_factor: Array = eigenvectors * np.sqrt(magnitudes)
        if (eigenvalues < 0).any():
            return cls(bread_factor @ meat_factor, np.sign(eigenvalues))
        # Unlike the eigenvectors, the symmetric square root is unique, so seeded draws reproduce.
        return cls.from_factor(bread_factor @ (meat_factor @ eigenvectors.T))

    @property
    def is_indefinite(self) -> bool:
        return bool((self.signs < 0).any())

    def clip_negative(self) -> SignedFactor:
        return SignedFactor.from_factor(self.factor * (self.signs > 0))

    def compute_matrix(self) -> Array:
        matrix: Array = self.factor * self.signs @ self.factor.T
        return np.asarray((matrix + matrix.T) / 2)

    def to_frame(self, labels: Sequence[str]) -> pd.DataFrame:
        """Return the covariance, with the rows of the factor that are not NaN in `attrs`."""
        matrix = self.compute_matrix()
        frame = pd.DataFrame(matrix, list(labels), list(labels))
        has_variance: Mask = ~np.isnan(matrix.diagonal())
        rows = np.vstack([self.signs, self.factor[has_variance]])
        frame.attrs[ATTRS_KEY] = len(rows), b64encode(rows.tobytes()).decode()
        return frame

    @np.errstate(all="ignore")
    def match_matrix(self, matrix: Array) -> SignedFactor | None:
        """Return the factor of `matrix`, if that is a positive multiple of this covariance."""
        if len(self.factor) != len(matrix):
            return None
        product = self.compute_matrix()
        multiple = np.trace(matrix) / np.trace(product)
        variances: Array = np.abs(matrix.diagonal())
        standard_errors: Array = np.sqrt(variances)
        tolerances: Array = MATCH_RTOL * np.outer(standard_errors, standard_errors)
        differences: Array = matrix - multiple * product
        if not (multiple > 0 and (np.abs(differences) <= tolerances).all()):
            return None
        return SignedFactor(self.factor * np.sqrt(multiple), self.signs)


def read_stored_factor(covariance: object) -> SignedFactor | None:
    """Return the factor in `attrs`. It survives edits, so verify it with `match_matrix`."""
    if not isinstance(covariance, pd.DataFrame) or ATTRS_KEY not in covariance.attrs:
        return None
    row_count, encoded_rows = covariance.attrs[ATTRS_KEY]
    rows = np.frombuffer(b64decode(encoded_rows)).reshape(row_count, -1)
    return SignedFactor(rows[1:], rows[0])


def is_ill_conditioned(factor: Array) -> bool:
    """Return whether rounding `factor @ factor.T` loses the variance of some combination."""
    if len(factor) < 2:
        return False
    norms: Array = np.hypot.reduce(factor, axis=1, keepdims=True)
    normalized: Array = factor / np.where(norms > 0, norms, 1)
    return bool(np.linalg.svd(normalized, compute_uv=False).min() < MIN_SINGULAR_VALUE)
