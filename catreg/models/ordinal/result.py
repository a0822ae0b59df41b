"""The fields and generics that the results of `clm` and `clmm` share."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd

from catreg.arrays import Array, TableLike
from catreg.core.model import FittedModel
from catreg.data.rows.cases import Cases
from catreg.errors import format_list, match_argument
from catreg.families.links import Link
from catreg.families.thresholds import list_threshold_names
from catreg.formula.values import Factor, Matrix, Value
from catreg.models.base import Model
from catreg.models.ordinal.predictions import PREDICTION_TYPES, predict_quantities
from catreg.models.ordinal.spec import CumulativeSpec, OrdinalData
from catreg.models.prediction_list import PredictionList
from catreg.summaries.clm import ClmLayout
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table


class ConvergenceCode(NamedTuple):
    """R's `fit$convergence`."""

    code: int
    messages: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClmBase[S: CumulativeSpec = CumulativeSpec, D: OrdinalData = OrdinalData](Model[S, D]):
    @property
    @abstractmethod
    def layout(self) -> ClmLayout: ...

    @abstractmethod
    def coef(self) -> pd.Series: ...

    @abstractmethod
    def fitted(self) -> pd.Series: ...

    @property
    def coefficients(self) -> pd.Series:
        return self.coef()

    @property
    def fitted_values(self) -> pd.Series:
        return self._remove_padding(self.fitted())

    @property
    def alpha(self) -> pd.Series:
        return self._label_coefficients("threshold", "nominal")

    @property
    def beta(self) -> pd.Series:
        return self._label_coefficients("location")

    @property
    def alpha_mat(self) -> pd.DataFrame:
        rows, columns = self.spec.designs[1].columns, self.spec.family.thresholds.parameter_names
        return pd.DataFrame(self.alpha.to_numpy().reshape(len(rows), -1), rows, columns)

    @property
    def tJac(self) -> pd.DataFrame:
        """The matrix that maps the threshold parameters to the thresholds."""
        thresholds, rows = self.spec.family.thresholds, list_threshold_names(self.outcomes)
        return pd.DataFrame(thresholds.structure.copy(), rows, thresholds.parameter_names)

    @property
    def Theta(self) -> pd.DataFrame:
        """The thresholds at each combination of the nominal factors, with numeric terms at 0."""
        frame = self.training_data.frame
        variables = {label: frame.values[label] for label in self.spec.designs[1].variables}
        factors = {label: x for label, x in variables.items() if isinstance(x, Factor)}
        sizes = [len(x.levels) for x in reversed(factors.values())]
        codes = np.indices(sizes).reshape(len(sizes), int(np.prod(sizes)))[::-1]
        grid = {
            label: replace(x, codes=row)
            for (label, x), row in zip(factors.items(), codes, strict=True)
        }
        index = pd.RangeIndex(1, codes.shape[1] + 1)
        values = {label: _make_zeros(x, len(index)) for label, x in variables.items()} | grid
        X = self.spec.build_nominal_matrix(replace(frame, values=values, cases=Cases(index)))
        parameters: Array = X.T @ np.nan_to_num(self.alpha_mat.to_numpy())
        thresholds = pd.DataFrame(parameters, index, self.tJac.columns) @ self.tJac.T
        levels = pd.DataFrame({label: x.to_pandas() for label, x in grid.items()}, index)
        return pd.concat([levels, thresholds], axis=1)

    @property
    def link(self) -> Link:
        return self.spec.family.link

    @property
    def threshold(self) -> str:
        return self.spec.family.thresholds.kind

    @property
    def y_levels(self) -> list[str]:
        return list(self.outcomes)

    @property
    def edf(self) -> int:
        return self.rank

    @property
    def n(self) -> int:
        """The number of rows used, regardless of their weights."""
        return len(self.training_data.cases)

    @property
    def niter(self) -> int:
        return self.estimate.convergence.iterations

    @property
    def gradient(self) -> pd.Series:
        return compute_loss_gradient(self)

    @property
    def Hessian(self) -> pd.DataFrame:
        return compute_loss_hessian(self)

    @property
    def maxGradient(self) -> float:
        return self.layout.max_gradient

    @property
    def cond_H(self) -> float:
        return self.layout.condition_number

    @property
    def info(self) -> pd.DataFrame:
        """The row of formatted statistics that heads the printout."""
        return pd.DataFrame(self.layout.format_info(), [1])

    @property
    def convergence(self) -> ConvergenceCode:
        spec, status = self.spec, self.estimate.convergence
        if (
            spec.has_nominal_terms
            and spec.find_crossed_cases(self.build_predictor(), self.estimates).any()
        ):
            return ConvergenceCode(-3, "not all thresholds are increasing")
        if status.infinite.any():
            return ConvergenceCode(1, "some estimates are infinite, because of separation")
        if status.unidentified.any():
            labels = [spec.labels[j] for j in np.flatnonzero(status.unidentified)]
            return ConvergenceCode(1, f"the Hessian is singular in {format_list(labels)}")
        if not status.converged:
            return ConvergenceCode(-1, "the maximum was not reached")
        return ConvergenceCode(0, "successful convergence")

    def summary(
        self,
        digits: int | None = None,
        *,
        correlation: bool = False,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> Summary[ClmBase[S, D]]:
        stata_table = build_styled_table(self, digits, style, **options)
        if not correlation:
            return Summary(self, digits, stata_table)
        formatter = partial(self.layout.format_correlation_summary, self.vcov())
        return Summary(self, digits, stata_table, formatter)

    def vcov(self) -> pd.DataFrame:
        return self.covariance

    def predict(
        self,
        newdata: TableLike | None = None,
        type: str = "prob",
        se_fit: bool = False,
        interval: bool = False,
        level: float = 0.95,
    ) -> PredictionList:
        """As in R: for each case's observed category if the data has the response, else for all."""
        if (prediction_type := match_argument("type", type, PREDICTION_TYPES)) == "class":
            return PredictionList({"fit": self._predict_class(newdata)})
        return predict_quantities(self, newdata, prediction_type, se_fit, interval, level)

    def residuals(self, type: str = "response") -> pd.DataFrame:
        return self._compute_outcome_residuals(type)


def compute_loss_gradient(fit: FittedModel) -> pd.Series:
    """Return the gradient of the negative log-likelihood, without the aliased coefficients."""
    gradient = pd.Series(-fit.solution.evaluate(fit.estimates, 1).gradient, fit.spec.labels)
    return gradient[~np.isnan(fit.estimates)]


def compute_loss_hessian(fit: FittedModel) -> pd.DataFrame:
    """Return the Hessian of the negative log-likelihood, without the aliased coefficients."""
    information, labels = fit.solution.evaluate(fit.estimates, 2).information, fit.spec.labels
    is_estimable = ~np.isnan(fit.estimates)
    return pd.DataFrame(information, labels, labels).loc[is_estimable, is_estimable]


def _make_zeros(prototype: Value, row_count: int) -> Value:
    if isinstance(prototype, Matrix):
        return Matrix(np.zeros((len(prototype.names), row_count)), prototype.names)
    return np.zeros(row_count)
