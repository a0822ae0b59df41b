"""What users see on the result of every fitter: R's common generics and fields."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, cast

import numpy as np
import pandas as pd

from catreg import inference
from catreg.arrays import TableLike
from catreg.core.case_data import TrainingData
from catreg.core.residuals import compute_fitted_mean, compute_pearson_residuals
from catreg.core.spec import ModelSpec
from catreg.data.frame_export import convert_model_frame
from catreg.data.functions.model_matrix import build_design_frame
from catreg.errors import match_argument
from catreg.formula.values import Factor
from catreg.inference.coefficient_tests import compute_coefficient_tests
from catreg.inference.criteria import BoundAIC, LogLik
from catreg.inference.penalized import compute_ratio_p_values
from catreg.models.numbers import CallableFloat, CallableInt, make_callable_number
from catreg.models.tool_methods import ToolMethods


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model[S: ModelSpec = ModelSpec, D: TrainingData = TrainingData](ToolMethods[S, D]):
    """Subclasses add `summary`, `coef`, `predict`, `fitted` and `residuals` in R's shapes."""

    @property
    def nobs(self) -> CallableInt | CallableFloat:
        return make_callable_number(self.statistics.nobs)

    @property
    def df_residual(self) -> CallableInt | CallableFloat:
        return make_callable_number(self.statistics.df_residual)

    @property
    def deviance(self) -> CallableFloat:
        return CallableFloat(self.statistics.deviance)

    @property
    def logLik(self) -> CallableFloat[Callable[[], LogLik]]:
        return CallableFloat(self.loglik, partial(inference.logLik, self))

    @property
    def AIC(self) -> CallableFloat[BoundAIC]:
        return CallableFloat(inference.AIC(self), cast(BoundAIC, partial(inference.AIC, self)))

    @property
    def covariance(self) -> pd.DataFrame:
        """Of all the parameters, whatever shape `vcov` has in R; NaN where aliased."""
        labels = pd.Index(self.spec.labels, dtype="str")
        return pd.DataFrame(self.estimate.covariance, labels, labels.view(), copy=False)

    @property
    def xlevels(self) -> dict[str, list[str]]:
        """The levels of each predictor that is a factor or strings, by variable label."""
        prototypes = self.spec.frame_spec.prototypes
        return {
            label: list(value.levels)
            for label in self.spec.variable_labels
            if isinstance(value := prototypes.get(label), Factor) and value.kind != "logical"
        }

    @property
    def model(self) -> pd.DataFrame:
        """R's model frame: the evaluated variables and the weights, on the rows that were used."""
        formula_labels = [self.formula.response_label, *self.spec.variable_labels]
        return convert_model_frame(self.training_data.frame, formula_labels)

    @property
    def prior_weights(self) -> pd.Series:
        return pd.Series(self.training_data.weights, self.training_data.cases.index, copy=True)

    @property
    def weights(self) -> pd.Series:
        """R's field of that name, which is the working weights of a `glm`."""
        return self.prior_weights

    def to_frame(self) -> pd.DataFrame:
        headers = list(self.layout.table_headers)
        values = compute_coefficient_tests(self, len(headers))
        return pd.DataFrame(values, self.spec.labels, headers)

    def model_matrix(self, data: TableLike | None = None) -> pd.DataFrame:
        """Return the design of the main formula, on the training rows or on `data`."""
        design = self.spec.designs[0]
        if data is None:
            return self._remove_padding(build_design_frame(design, self.training_data.frame))
        return build_design_frame(design, self._evaluate_newdata(data).frame)

    def drop_training_data(self) -> Self:
        """Return a fit without rows, which still prints its summary and predicts on `newdata`."""
        if self.training is None:
            return self
        p_values = compute_ratio_p_values(self) if self.estimate.is_penalized else None
        null = self.null.to_point_estimate()
        estimate = replace(
            self.estimate, null=null, p_values=p_values, sample_size=self.sample_size
        )
        frame_spec = self.spec.frame_spec.record_row_dependence(self.training_data.frame)
        spec = replace(self.spec, frame_spec=frame_spec)
        return replace(
            self, call=self.call.drop_data(), spec=spec, estimate=estimate, training=None
        )

    # Building blocks of the subclasses' generics

    def _label_coefficients(self, *blocks: str) -> pd.Series:
        """Return the coefficients in `blocks`, or all of them."""
        coefficients = pd.Series(self.estimates, self.spec.labels)
        return coefficients.iloc[self.spec.find_parameters(*blocks)] if blocks else coefficients

    def _predict_class(self, newdata: TableLike | None) -> pd.Series:
        predictor = self.build_predictor(newdata)
        p = predictor(self.estimate.coefficients)
        codes = np.where(np.isnan(p).any(axis=1), -1, p.argmax(axis=1))
        return predictor.cases.to_series(pd.Categorical.from_codes(codes, pd.Index(self.outcomes)))

    def _compute_outcome_residuals(self, residual_type: str) -> pd.DataFrame:
        data = self.training_data
        if match_argument("type", residual_type, ("response", "pearson")) == "pearson":
            return data.cases.to_frame(compute_pearson_residuals(self), self.outcomes)
        return data.cases.to_frame(data.observed - compute_fitted_mean(self), self.outcomes)

    def _remove_padding[T: (pd.Series, pd.DataFrame)](self, values: T) -> T:
        """R's fields lack the NA rows that its functions add under `na_action="exclude"`."""
        cases = self.training_data.cases
        return (
            values[np.isin(cases.output_indices, cases.indices)] if cases.pads_omitted else values
        )
