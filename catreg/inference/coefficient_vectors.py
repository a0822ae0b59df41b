"""Estimates with their covariance, from a fit or from a vector and a matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from catreg.arrays import Array, Mask
from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_list
from catreg.inference.covariance import (
    NEGATIVE_VARIANCE_MESSAGE,
    SupportsVcov,
    factorize_covariance,
)
from catreg.inference.covariance_factor import read_stored_factor

type CoefficientVector = pd.Series | pd.DataFrame | Mapping[str, float] | Sequence[float] | Array
"""A DataFrame has a row for each outcome, as `coef` of a `multinom` has."""


@dataclass(frozen=True, eq=False)
class LabeledEstimates:
    labels: list[str]
    values: Array
    """NaN where aliased."""
    covariance_factor: Array
    is_location: Mask

    @property
    def standard_errors(self) -> Array:
        return np.asarray(np.hypot.reduce(self.covariance_factor, axis=1, initial=0))

    @classmethod
    def from_fit(cls, fit: FittedModel) -> Self:
        is_location = np.array([p.block == "location" for p in fit.spec.parameters], bool)
        return cls(fit.spec.labels, fit.estimates, fit.estimate.covariance_factor, is_location)

    @classmethod
    def from_vector(
        cls, vector: object, covariance: object, vector_name: str, covariance_name: str
    ) -> Self:
        """Align by label if both have labels. The two names are those of the caller's arguments."""
        estimates = _convert_estimates(vector, vector_name)
        is_estimated: Mask = estimates.notna().to_numpy()
        if isinstance(covariance, SupportsVcov):
            covariance = covariance.vcov()
        matrix = _select_covariance(estimates, covariance, vector_name, covariance_name)
        stored = read_stored_factor(covariance)
        signed = (stored and stored.match_matrix(matrix)) or factorize_covariance(matrix)
        if signed.is_indefinite:
            raise CatregError(NEGATIVE_VARIANCE_MESSAGE)
        factor = np.zeros((len(estimates), signed.factor.shape[1]))
        factor[is_estimated] = signed.factor
        labels = [str(label) for label in estimates.index]
        return cls(labels, estimates.to_numpy(copy=True), factor, np.ones(len(labels), bool))


def _convert_estimates(vector: object, name: str) -> pd.Series:
    if isinstance(vector, Mapping):
        vector = pd.Series(vector)
    try:
        values = np.array(vector, float)
    except TypeError, ValueError:
        values = np.empty(0)
    if values.size and isinstance(vector, pd.DataFrame):
        labels = [f"{row}:{column}" for row in vector.index for column in vector.columns]
        return pd.Series(values.ravel(), labels)
    if not values.size or values.ndim != 1:
        raise CatregError(
            f"{name} must be a fitted model or a vector of estimates, such as coef(fit), not "
            f"{type(vector).__name__}."
        )
    return pd.Series(values, vector.index if isinstance(vector, pd.Series) else None)


def _select_covariance(
    estimates: pd.Series, covariance: object, vector_name: str, name: str
) -> Array:
    """Return the block of `covariance` for the estimates that are not NaN."""
    is_estimated: Mask = estimates.notna().to_numpy()
    labels = estimates.index[is_estimated]
    if isinstance(covariance, pd.DataFrame) and (
        labels.inferred_type == covariance.index.inferred_type == "string"
    ):
        rows, columns = covariance.index, covariance.columns
        if missing_labels := [x for x in labels if x not in rows or x not in columns]:
            raise CatregError(
                f"{name} has no entry for {format_list(missing_labels)}. Pass the covariance of "
                f"{vector_name}."
            )
        covariance = covariance.loc[labels, labels]
    try:
        matrix = np.array(covariance, float, ndmin=2)
    except TypeError, ValueError:
        matrix = np.empty(0)
    if matrix.shape == (len(estimates), len(estimates)):
        matrix = matrix[np.ix_(is_estimated, is_estimated)]
    if matrix.shape != (len(labels), len(labels)) or not np.isfinite(matrix).all():
        raise CatregError(
            f"{name} must be the finite {len(labels)} by {len(labels)} covariance of "
            f"{vector_name}, such as vcov(fit)."
        )
    scales: Array = np.sqrt(np.abs(matrix.diagonal()))
    if (np.abs(matrix - matrix.T) > 1e-6 * np.outer(scales, scales)).any():
        raise CatregError(f"{name} is not symmetric. Pass a covariance, such as vcov(fit).")
    return matrix
