"""The numeric types of `predict` for `clm` and `clmm`, with standard errors and intervals."""

import numpy as np
import pandas as pd
import scipy

from catreg.arrays import Array, Integers, TableLike
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor
from catreg.families.cumulative import Cumulative
from catreg.formula.values import as_factor, conform_levels
from catreg.inference.distributions import compute_critical_value
from catreg.models.ordinal.spec import CumulativeSpec, OrdinalData
from catreg.models.prediction_list import PredictionList

PREDICTION_TYPES = ("prob", "class", "cum.prob", "linear.predictor")
OUTER_THRESHOLD = 1e5
"""R's substitute for the infinite outer thresholds."""


def predict_quantities[S: CumulativeSpec, D: OrdinalData](
    fit: FittedModel[S, D],
    newdata: TableLike | None,
    prediction_type: str,
    has_errors: bool,
    has_intervals: bool,
    level: float,
) -> PredictionList:
    predictor, coefficients = fit.build_predictor(newdata), fit.estimate.coefficients
    codes, is_probability = _read_response_codes(fit, newdata), prediction_type == "prob"

    def label_values(values: Array) -> pd.Series | pd.DataFrame:
        if codes is None:
            return predictor.cases.to_frame(values, fit.outcomes)
        observed = values[np.arange(len(codes)), codes]
        return predictor.cases.to_series(np.where(codes < 0, np.nan, observed))

    predictors = _build_predictors(predictor, fit.spec.family, prediction_type)
    values = {name: x(coefficients) for name, x in predictors.items()}
    parts, errors = dict(values), {}
    if has_errors or has_intervals:
        factor = fit.estimate.covariance_factor
        errors = {
            name: x.compute_standard_errors(coefficients, factor, is_probability)
            for name, x in predictors.items()
        }
    if has_errors:
        parts |= {f"se.{name}": x for name, x in errors.items()}
    for bound, sign in [("lwr", -1), ("upr", 1)] if has_intervals else []:
        for name, x in values.items():
            margin = sign * compute_critical_value(level) * errors[name]
            if is_probability:
                parts[bound] = _add_on_logit_scale(x, margin)
            else:
                parts[bound + name[-1]] = x + margin
    return PredictionList({name: label_values(x) for name, x in parts.items()})


def _build_predictors(
    predictor: Predictor, family: Cumulative, prediction_type: str
) -> dict[str, Predictor]:
    """By R's name; the suffixes 1 and 2 mean a category's upper and lower threshold."""
    if prediction_type == "prob":
        return {"fit": predictor}

    def evaluate_at_thresholds(linear_predictors: Array) -> Array:
        limits = family.compute_limits(linear_predictors)
        if prediction_type == "cum.prob":
            zeros = 0 * limits[0]  # NaN for a missing case
            return np.vstack([zeros, family.build_link(linear_predictors).cdf(limits), zeros + 1])
        location, inverse_scale = linear_predictors[-2], np.exp(-linear_predictors[-1])
        lowest = (-OUTER_THRESHOLD - location) * inverse_scale
        return np.vstack([lowest, limits, (OUTER_THRESHOLD - location) * inverse_scale])

    prefix = "cprob" if prediction_type == "cum.prob" else "eta"
    return {
        f"{prefix}1": predictor.replace_inverse_link(lambda x: evaluate_at_thresholds(x)[1:]),
        f"{prefix}2": predictor.replace_inverse_link(lambda x: evaluate_at_thresholds(x)[:-1]),
    }


def _read_response_codes[S: CumulativeSpec, D: OrdinalData](
    fit: FittedModel[S, D], newdata: TableLike | None
) -> Integers | None:
    """Return None if `newdata` lacks a column of the response."""
    if newdata is None:
        return fit.training_data.response.codes
    frame_spec, response, label = (
        fit.spec.frame_spec,
        fit.formula.response,
        fit.formula.response_label,
    )
    assert response is not None
    training_frame = None if fit.training is None else fit.training_data.frame
    environment = frame_spec.evaluate_newdata(newdata, (), training_frame).environment
    if not all(name in environment.data for name in frame_spec.list_input_columns([label])):
        return None
    value = as_factor(environment.evaluate_column(response))
    return conform_levels(value, fit.outcomes, label).codes


@np.errstate(all="ignore")
def _add_on_logit_scale(p: Array, margin: Array) -> Array:
    variance = p * (1 - p)
    shifted: Array = scipy.special.expit(scipy.special.logit(p) + margin / variance)
    return np.where(variance == 0, p, shifted)
