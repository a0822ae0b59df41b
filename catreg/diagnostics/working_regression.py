"""The weighted least-squares regression that approximates a generalized linear model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np

from catreg.arrays import Array, Mask
from catreg.core.model import FittedModel
from catreg.core.requirements import require_independent_cases
from catreg.core.working_residuals import (
    SupportsWorkingResiduals,
    extract_case_values,
    has_working_regression,
)
from catreg.diagnostics.influence import hatvalues
from catreg.errors import CatregError


@dataclass(frozen=True, eq=False)
class WorkingRegression:
    """Every array has an element or a row for each fitted case."""

    fit: FittedModel

    @classmethod
    def from_fit(cls, fit: FittedModel, tool: str) -> Self:
        require_independent_cases(fit, tool)
        if not has_working_regression(fit):
            raise CatregError(
                f"{tool} needs one linear predictor and one working residual for each case, which "
                f"this {fit.call.function.__name__}() fit does not have. Apply it to a glm(), or "
                "use dfbetas() instead."
            )
        return cls(fit)

    def compute_residuals(self, type: str) -> Array:
        return extract_case_values(self.fit, self._glm.residuals(type))

    @cached_property
    def design(self) -> Array:
        """(cases, coefficients), in the original units."""
        design = np.zeros((len(self.weights), len(self.fit.spec.parameters)))
        for X, parameters, _ in self.fit.build_predictor().terms:
            design[:, parameters[0]] = X.T
        return design

    @cached_property
    def weights(self) -> Array:
        return np.nan_to_num(extract_case_values(self.fit, self._glm.weights))

    @cached_property
    def linear_predictor(self) -> Array:
        return extract_case_values(self.fit, self._glm.linear_predictors)

    @cached_property
    def leverage(self) -> Array:
        return extract_case_values(self.fit, hatvalues(self.fit))

    @cached_property
    def is_included(self) -> Mask:
        return self.fit.training_data.weights > 0

    @cached_property
    def is_estimated(self) -> Mask:
        return ~np.isnan(self.fit.estimates)

    @cached_property
    def covariance_factor(self) -> Array:
        """(coefficients, rank): a factor of the inverse of X'WX."""
        # The fit's factor serves as a preconditioner, so its scale is irrelevant.
        factor = self.fit.solution.finite_covariance_factor
        triangle = np.linalg.qr(np.sqrt(self.weights)[:, None] * (self.design @ factor), "r")
        return np.asarray(factor @ np.linalg.pinv(triangle))

    @cached_property
    def deletion_residuals(self) -> Array:
        """The deviance residuals divided by 1 - leverage; as in R, zero at leverage 1."""
        residuals = np.where(self.is_included, self.compute_residuals("deviance"), 0)
        complement = 1 - self.leverage
        return np.asarray(residuals / np.where(complement > 0, complement, np.inf))

    @cached_property
    def deletion_sigma(self) -> Array:
        """The root mean deviance per residual degree of freedom without each case."""
        statistics = self.fit.statistics
        squares = self.compute_residuals("deviance")[self.is_included] ** 2
        deviances = squares.sum() - self.deletion_residuals**2 * (1 - self.leverage)
        with np.errstate(all="ignore"):
            return np.asarray(np.sqrt(deviances / (statistics.df_residual - self.is_included)))

    @property
    def _glm(self) -> SupportsWorkingResiduals:
        return cast(SupportsWorkingResiduals, self.fit)
