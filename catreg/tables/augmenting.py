"""``augment``: the data, with columns for a model's predictions and diagnostics."""

from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from catreg.arguments import require_flag
from catreg.arrays import Array, TableLike
from catreg.core.capabilities import get_choice_index
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor
from catreg.core.requirements import require_fit
from catreg.core.residuals import compute_deviance_residuals
from catreg.data.choice.sets import ChoiceIndex
from catreg.diagnostics.influence import cooks_distance, hatvalues, rstandard
from catreg.errors import CatregError, match_argument
from catreg.formula.inputs.columns import as_value
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.values import as_factor, conform_levels, respell_levels
from catreg.inference.covariance import VcovArgument, resolve_covariance_factor

OUTCOME_PREDICTION_TYPES = ("class", "prob", "probs")
LINK_PREDICTION_TYPES = ("link", "response")


@runtime_checkable
class SupportsSignedResiduals(Protocol):
    """A fit that has one deviance or Pearson residual for each case."""

    def residuals(self, type: str) -> pd.Series: ...


def augment(
    x: FittedModel,
    data: TableLike | None = None,
    newdata: TableLike | None = None,
    type_predict: str | None = None,
    type_residuals: str = "deviance",
    se_fit: bool = False,
    *,
    vcov: VcovArgument = None,
) -> pd.DataFrame:
    """Add predictions to the training rows or to ``newdata``, like R's ``broom::augment``.

    Parameters
    ----------
    x
        A fitted model.
    data
        A table whose index contains the training rows, to supply the columns of the result; by
        default, the training data.
    newdata
        Other rows to predict. For ``mlogit``, it must be in long format.
    type_predict
        "class", "prob" (of each case's observed outcome) or "probs" (a column for each outcome);
        for ``glm`` also "link" or "response". The default is "link" for ``glm``, "prob" for
        ``clm``, and otherwise "class". It does not apply to ``mlogit``.
    type_residuals
        "deviance" or "pearson", for ``glm``.
    se_fit
        Whether to add standard errors of the predictions.
    vcov
        The covariance for ``se_fit``, as in ``coeftest``.

    Returns
    -------
    DataFrame
        The rows, with their index, and ``.fitted``. The training rows of a ``glm`` also have
        residuals and influence measures. For ``mlogit``, each row has its ``.probability``,
        utility (``.fitted``) and ``.resid``.

    Examples
    --------
    >>> fit = clm("rating ~ temp + contact", data("wine"))
    >>> augment(fit)[["rating", "temp", ".fitted"]].head(2).round(3)
      rating  temp  .fitted
    1      2  cold    0.571
    2      3  cold    0.192
    """
    fit = require_fit(x, "augment")
    require_flag("se_fit", se_fit)
    predictor = fit.build_predictor(newdata)
    factor = resolve_covariance_factor(fit, vcov) if se_fit else None
    if newdata is None:
        rows = _select_training_rows(fit, data)
    else:
        rows = copy_to_dataframe(newdata, "newdata")

    if (choice_index := get_choice_index(fit)) is not None:
        if type_predict is not None:
            raise CatregError(
                "augment() adds probabilities and utilities to choice data. Omit type_predict."
            )
        tables = _predict_alternatives(fit, predictor, factor, with_residuals=newdata is None)
        return _assign_by_alternative(rows, tables, choice_index, predictor, fit.outcomes)

    default_type = fit.layout.conventions.fitted
    reports_link, sums_to_one = default_type == "link", fit.spec.family.mean_sums_to_one
    supported_types = LINK_PREDICTION_TYPES * reports_link + OUTCOME_PREDICTION_TYPES * sums_to_one
    prediction_type = match_argument("type_predict", type_predict or default_type, supported_types)
    columns = {
        name: predictor.cases.to_series(values).array
        for name, values in _predict_cases(fit, predictor, prediction_type, factor, newdata).items()
    }
    rows = rows.assign(**columns)
    if reports_link and newdata is None:
        return rows.assign(**_compute_diagnostics(fit, predictor, type_residuals))
    return rows


def _select_training_rows(fit: FittedModel, data: TableLike | None) -> pd.DataFrame:
    frame = fit.training_data.frame
    input_data, indices = frame.environment.data, frame.cases.output_indices
    table = input_data if data is None else copy_to_dataframe(data)
    if table.index.equals(input_data.index):
        return table.take(indices)
    labels = input_data.index[indices]
    if not (table.index.is_unique and labels.isin(table.index).all()):
        raise CatregError(
            "The index of data must be unique and contain every training row. To predict other "
            "rows, pass newdata=."
        )
    return table.loc[labels]


def _predict_cases(
    fit: FittedModel,
    predictor: Predictor,
    prediction_type: str,
    covariance_factor: Array | None,
    newdata: TableLike | None,
) -> dict[str, Array | ExtensionArray]:
    coefficients, is_link = fit.estimate.coefficients, prediction_type == "link"
    if is_link:
        predictor = predictor.replace_inverse_link(np.asarray)
    values = predictor(coefficients)
    if prediction_type == "class":
        if covariance_factor is not None:
            raise CatregError(
                'type_predict="class" has no standard errors for se_fit. Pass type_predict="probs".'
            )
        codes = np.where(np.isnan(values).any(axis=1), -1, values.argmax(axis=1))
        return {".fitted": pd.Categorical.from_codes(codes, pd.Index(fit.outcomes))}
    tables = {".fitted": values}
    if covariance_factor is not None:
        tables[".se.fit"] = predictor.compute_standard_errors(
            coefficients, covariance_factor, not is_link and fit.spec.family.mean_sums_to_one
        )
    if prediction_type == "probs":
        return {
            f"{name}.{outcome}": column
            for name, table in tables.items()
            for outcome, column in zip(fit.outcomes, table.T, strict=True)
        }
    if prediction_type == "prob":
        observed = fit.training_data.observed if newdata is None else _encode_response(fit, newdata)
        return {name: (table * observed).sum(axis=1) for name, table in tables.items()}
    return {name: table[:, -1] for name, table in tables.items()}


def _encode_response(fit: FittedModel, newdata: TableLike) -> Array:
    """Return (cases, outcomes): indicators, with NaN where the response is missing."""
    label = fit.formula.response_label
    training_frame = None if fit.training is None else fit.training_data.frame
    try:
        frame = fit.spec.frame_spec.evaluate_newdata(newdata, [label], training_frame)
        response = as_factor(frame[label])
    except CatregError as error:
        raise CatregError(
            f'type_predict="prob" needs the response {label} in newdata, but "probs" and "class" '
            f"do not. {error}"
        ) from None
    codes = conform_levels(response, fit.outcomes, label).codes[:, None]
    return np.where(codes < 0, np.nan, codes == np.arange(len(fit.outcomes)))


@np.errstate(all="ignore")
def _compute_diagnostics(
    fit: FittedModel, predictor: Predictor, type_residuals: str
) -> dict[str, Array]:
    residual_type = match_argument("type_residuals", type_residuals, ("deviance", "pearson"))
    statistics, leverage = fit.statistics, hatvalues(fit).to_numpy()
    deviances = predictor.cases.to_series(compute_deviance_residuals(fit, predictor) ** 2)
    deletion_deviances: Array = statistics.deviance - deviances.to_numpy() / (1 - leverage)
    columns = {
        ".hat": leverage,
        ".sigma": np.sqrt(deletion_deviances / (statistics.df_residual - 1)),
        ".cooksd": cooks_distance(fit).to_numpy(),
        ".std.resid": rstandard(fit, type=residual_type).to_numpy(),
    }
    if isinstance(fit, SupportsSignedResiduals):
        residuals: object = fit.residuals(residual_type)
        # The residuals of a loglinear model are a table, and not a value for each row.
        if isinstance(residuals, pd.Series):
            return {".resid": residuals.to_numpy()} | columns
    return columns


def _predict_alternatives(
    fit: FittedModel, predictor: Predictor, covariance_factor: Array | None, with_residuals: bool
) -> dict[str, Array]:
    """Return arrays of shape (cases, alternatives), by column name."""
    coefficients = fit.estimate.coefficients
    probabilities = predictor(coefficients)
    utilities = predictor.compute_linear_predictors(coefficients)[: len(fit.outcomes)]
    tables = {".probability": probabilities, ".fitted": utilities.T}
    if covariance_factor is not None:
        tables[".se.probability"] = predictor.compute_standard_errors(
            coefficients, covariance_factor, fit.spec.family.mean_sums_to_one
        )
    if with_residuals:
        tables[".resid"] = fit.training_data.observed - probabilities
    return tables


def _assign_by_alternative(
    rows: pd.DataFrame,
    tables: dict[str, Array],
    choice_index: ChoiceIndex,
    predictor: Predictor,
    outcomes: tuple[str, ...],
) -> pd.DataFrame:
    """Give each row the entries of its case and alternative, or NaN if the model lacks either."""
    keys = choice_index.add_index_columns(rows)
    case_indices = predictor.cases.index.get_indexer(pd.Index(keys[choice_index.case]))
    alternatives = as_factor(as_value(keys[choice_index.alternative]))
    outcome_indices = respell_levels(alternatives, outcomes).set_levels(outcomes).codes
    is_modelled = (case_indices >= 0) & (outcome_indices >= 0)
    columns = {
        name: np.where(is_modelled, table[case_indices, outcome_indices], np.nan)
        for name, table in tables.items()
    }
    return rows.assign(**columns)
