"""The result of `glm`: R's fields and generics."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self, Unpack, cast, overload

import numpy as np
import pandas as pd

from catreg.arrays import Array, TableLike
from catreg.errors import CatregError, match_argument
from catreg.families.exponential import ExponentialDispersion
from catreg.models.base import Model
from catreg.models.binary.families import GlmFamily
from catreg.models.binary.numeric_response import GlmData
from catreg.models.binary.prediction import GlmPrediction as GlmPrediction
from catreg.models.binary.spec import GlmSpec, GlmStatistics
from catreg.optimize.solution import PointEstimate
from catreg.summaries.glm import GlmLayout
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table

RESIDUAL_TYPES = ("deviance", "pearson", "working", "response", "partial")

type VectorPredictionType = Literal["link", "response"]
type VectorResidualType = Literal["deviance", "pearson", "working", "response"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Glm(Model[GlmSpec, GlmData]):
    @property
    def layout(self) -> GlmLayout:
        return GlmLayout(self, self.family.family, self.family.link, self.spec.has_implicit_levels)

    @property
    def family(self) -> GlmFamily:
        return self.spec.r_family

    @property
    def dispersion(self) -> float:
        return self.statistics.dispersion

    @property
    def null_deviance(self) -> float:
        return self.layout.null_deviance

    @property
    def df_null(self) -> int:
        return self.layout.df_null

    @property
    def aic(self) -> float:
        return self.layout.aic

    @property
    def iter(self) -> int:
        return self.estimate.convergence.iterations

    @property
    def coefficients(self) -> pd.Series:
        return self.coef()

    @property
    def y(self) -> pd.Series:
        return pd.Series(self.training_data.y, self.training_data.cases.index, copy=True)

    @property
    def fitted_values(self) -> pd.Series:
        return self._remove_padding(self.fitted())

    @property
    def linear_predictors(self) -> pd.Series:
        return self._remove_padding(self.predict())

    @property
    def weights(self) -> pd.Series:
        """As in R, the working weights: the diagonal of W in the information X'WX."""
        eta = self._compute_linear_predictor()
        return self.prior_weights.mul(self.spec.family.compute_working_weights(eta))

    def summary(
        self,
        digits: int | None = None,
        *,
        dispersion: float | None = None,
        correlation: bool = False,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> GlmSummary:
        if dispersion is not None and style != "R":
            raise CatregError(f"dispersion={dispersion!r} requires style='R', not {style!r}.")
        fit = self if dispersion is None else self._replace_dispersion(dispersion)
        if correlation and style != "R":
            raise CatregError(f"correlation=True requires style='R', not {style!r}.")
        summary = GlmSummary(fit, digits, build_styled_table(fit, digits, style, **options))
        if not correlation:
            return summary
        return replace(
            summary, formatter=partial(fit.layout.format_correlation_summary, summary.correlation)
        )

    def coef(self) -> pd.Series:
        return self._label_coefficients()

    def vcov(self) -> pd.DataFrame:
        return self.covariance

    def fitted(self) -> pd.Series:
        return self.predict(type="response")

    @overload
    def predict(
        self,
        newdata: TableLike | None = None,
        type: VectorPredictionType = "link",
        se_fit: Literal[False] = False,
    ) -> pd.Series: ...
    @overload
    def predict(
        self,
        newdata: TableLike | None = None,
        type: VectorPredictionType = "link",
        *,
        se_fit: Literal[True],
    ) -> GlmPrediction[pd.Series]: ...
    @overload
    def predict(
        self,
        newdata: TableLike | None = None,
        *,
        type: Literal["terms"],
        se_fit: Literal[False] = False,
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self, newdata: TableLike | None = None, *, type: Literal["terms"], se_fit: Literal[True]
    ) -> GlmPrediction[pd.DataFrame]: ...
    @overload
    def predict(
        self, newdata: TableLike | None = None, type: str = "link", se_fit: bool = False
    ) -> pd.Series | pd.DataFrame | GlmPrediction[Any]: ...
    def predict(
        self, newdata: TableLike | None = None, type: str = "link", se_fit: bool = False
    ) -> pd.Series | pd.DataFrame | GlmPrediction[Any]:
        type = match_argument("type", type, ("link", "response", "terms"))
        predictor, link = self.build_predictor(newdata), self.spec.family.mean_link
        X, cases = predictor.terms[0].X, predictor.cases
        if type == "terms":
            labels = self.spec.designs[0].terms.labels
            terms, errors = (cases.to_frame(x, labels) for x in self._predict_terms(X))
            return GlmPrediction(terms, errors, self.dispersion**0.5) if se_fit else terms
        eta = predictor.compute_linear_predictors(self.estimate.coefficients)[0]
        with np.errstate(all="ignore"):
            values = cases.to_series(eta if type == "link" else link.compute_mean(eta))
            if not se_fit:
                return values
            is_missing = np.isnan(eta)
            slope = (
                np.where(is_missing, eta, 1) if type == "link" else np.abs(link.compute_slope(eta))
            )
        factors = self.estimate.covariance_factor.T @ X
        standard_errors = slope * np.sqrt(np.einsum("kn,kn->n", factors, factors))
        return GlmPrediction(values, cases.to_series(standard_errors), self.dispersion**0.5)

    @overload
    def residuals(self, type: VectorResidualType = "deviance") -> pd.Series: ...
    @overload
    def residuals(self, type: Literal["partial"]) -> pd.DataFrame: ...
    @overload
    def residuals(self, type: str) -> pd.Series | pd.DataFrame: ...
    def residuals(self, type: str = "deviance") -> pd.Series | pd.DataFrame:
        type = match_argument("type", type, RESIDUAL_TYPES)
        if type == "partial":
            return self.predict(type="terms") + self.residuals("working").to_numpy()[:, None]
        data, eta = self.training_data, self._compute_linear_predictor()
        residuals = self.spec.family.compute_residuals(eta, data.y, type)
        if type in ("deviance", "pearson") and data.frame.weights is not None:
            with np.errstate(invalid="ignore"):
                residuals *= np.sqrt(data.weights)
        return data.cases.to_series(residuals)

    def _compute_linear_predictor(self) -> Array:
        linear_predictors = self.build_predictor().compute_linear_predictors(self.estimates)
        return np.asarray(linear_predictors[0])

    def _predict_terms(self, X: Array) -> tuple[Array, Array]:
        """Return each term's contribution and its standard error, both (cases, terms)."""
        design, terms = self.spec.designs[0], self.spec.terms
        if design.terms.intercept:
            X = X - design.build_matrix(self.training_data.frame).mean(axis=1, keepdims=True)
        coefficients, factor = np.nan_to_num(self.estimates), self.estimate.covariance_factor
        values = [coefficients[term.members] @ X[term.members] for term in terms]
        errors = [np.linalg.norm(factor[x.members].T @ X[x.members], axis=0) for x in terms]
        return np.reshape(values, (-1, X.shape[1])).T, np.reshape(errors, (-1, X.shape[1])).T

    def _replace_dispersion(self, dispersion: float) -> Self:
        """Treat `dispersion` as known, so that tests use the normal distribution."""
        if not (isinstance(dispersion, int | float) and 0 < dispersion < np.inf):
            raise CatregError(f"dispersion={dispersion!r} must be a positive number.")
        statistics = cast(GlmStatistics, self.statistics)
        estimate = replace(
            self.estimate,
            finite_covariance_factor=statistics.unscaled_covariance_factor * np.sqrt(dispersion),
            test_df=np.inf,
            statistics=replace(statistics, dispersion=dispersion),
            p_values=None,
        )
        return self.replace_estimate(estimate)

    def _fit_null_model(self) -> PointEstimate:
        terms = self.spec.designs[0].terms
        if terms.offsets or not terms.intercept or self.estimate.is_penalized:
            return super()._fit_null_model()
        data, family = self.training_data, self.spec.family
        if isinstance(family, ExponentialDispersion):
            mean = np.array(np.average(data.y, weights=data.weights))
            is_used = data.weights > 0
            with np.errstate(all="ignore"):
                eta = family.mean_link.compute_predictor(mean)
            value = data.weights[is_used] @ family.variance.compute_kernel(data.y[is_used], mean)
            return PointEstimate(
                np.where(self.spec.intercept_mask, eta, 0.0), float(value), 1, True
            )
        totals = self.training_data.weights @ self.training_data.observed
        proportions = totals / totals.sum()
        coefficients = self.spec.intercept_mask * family.link.quantile(proportions[1])
        return PointEstimate(coefficients, float(totals @ np.log(proportions)), 1, True)


class GlmSummary(Summary[Glm]):
    """As in R, the tables omit the aliased coefficients."""

    @property
    def aliased(self) -> pd.Series:
        return self.fit.coef().isna()

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.to_frame() if self.stata_table else self.to_frame()[~self.aliased]

    @property
    def cov_scaled(self) -> pd.DataFrame:
        return self.fit.covariance.loc[~self.aliased, ~self.aliased]

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        return self.fit.summary(dispersion=1).cov_scaled

    @property
    def correlation(self) -> pd.DataFrame:
        covariance = self.cov_unscaled
        errors = np.sqrt(np.diag(covariance))
        return covariance.div(np.outer(errors, errors))

    @property
    def deviance_resid(self) -> pd.Series:
        return self.fit.residuals()
