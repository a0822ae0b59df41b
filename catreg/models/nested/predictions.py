"""The predictions of `nestedlogit`, for the outcomes or for each dichotomy."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from catreg.arrays import Array, TableLike
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.data.rows.cases import Cases
from catreg.data.scope import find_caller_name
from catreg.errors import CatregError, match_argument
from catreg.formatting.numbers import format_number
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.inference.distributions import compute_critical_value

MAX_PRINTED_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class NestedPrediction(Report):
    """Probabilities and logits with standard errors; a column for each outcome or dichotomy."""

    p: pd.DataFrame
    logit: pd.DataFrame
    se_p: pd.DataFrame
    se_logit: pd.DataFrame
    predictors: pd.DataFrame

    def to_frame(self, newdata: TableLike | None = None) -> pd.DataFrame:
        """Return a row for each case and outcome, beside the predictors or `newdata`."""
        case_count, column_count = self.p.shape
        covariates = self.predictors if newdata is None else copy_to_dataframe(newdata, "newdata")
        if len(covariates) != case_count:
            raise CatregError(f"newdata must have a row for each of the {case_count} predictions.")
        row_indices = np.repeat(np.arange(case_count), column_count)
        codes = np.tile(np.arange(column_count), case_count)
        tables = {"p": self.p, "se.p": self.se_p, "logit": self.logit, "se.logit": self.se_logit}
        long_table = covariates.take(row_indices).reset_index(drop=True)
        return long_table.assign(
            response=pd.Categorical.from_codes(codes, self.p.columns),
            **{name: table.to_numpy().ravel() for name, table in tables.items()},
        )

    def confint(
        self, parm: str = "prob", level: float = 0.95, conf_limits_logit: bool = True
    ) -> pd.DataFrame:
        """Return pointwise limits for "prob" or "logit", by default computed on the logit scale."""
        is_logit = match_argument("parm", parm, ("prob", "logit")) == "logit"
        center, standard_error = (
            (self.logit, self.se_logit) if is_logit or conf_limits_logit else (self.p, self.se_p)
        )
        needs_inverse_link = conf_limits_logit and not is_logit
        tables = {"logit": self.logit} if is_logit else {"p": self.p}
        for sign in -1, 1:
            limit = center + sign * compute_critical_value(level) * standard_error
            label = format_number(round((1 + sign * level) / 2, 4))
            tables[label] = limit.apply(scipy.special.expit) if needs_inverse_link else limit
        return pd.concat([x.add_suffix(f".{label}") for label, x in tables.items()], axis=1)

    def format_lines(self, digits: int | None = None) -> list[str]:
        lines = self._format_truncation_note()
        for title, table in {
            "predicted response-category probabilities": self.p,
            "predicted response-category logits": self.logit,
            "standard errors of predicted probabilities": self.se_p,
            "standard errors of predicted logits": self.se_logit,
        }.items():
            lines += ["", title, *format_frame(table.head(MAX_PRINTED_ROWS), digits)]
        return lines

    def _format_truncation_note(self) -> list[str]:
        row_count = len(self.p)
        return [f"First {MAX_PRINTED_ROWS} of {row_count} rows:"] * (row_count > MAX_PRINTED_ROWS)


@dataclass(frozen=True, eq=False, repr=False)
class DichotomyPrediction(NestedPrediction):
    """The predictions of each dichotomy's binary model."""

    fit_name: str

    def to_frame(self, newdata: TableLike | None = None) -> pd.DataFrame:
        """Return a row for each dichotomy and case, grouped by dichotomy."""
        row_indices = np.arange(self.p.size).reshape(self.p.shape).T.ravel()
        return super().to_frame(newdata).take(row_indices).reset_index(drop=True)

    def format_lines(self, digits: int | None = None) -> list[str]:
        lines = [f" predictions for binary logit models from nested logit model: {self.fit_name}"]
        lines += self._format_truncation_note()
        tables = [
            (
                name,
                pd.DataFrame(
                    {"fit": logit, "se.fit": self.se_logit[name].array, "residual.scale": 1}
                ),
            )
            for name, logit in self.logit.items()
        ]
        for name, table in *tables, (".data", self.predictors):
            lines += [
                "",
                f" dichotomy: {name}",
                *format_frame(table.head(MAX_PRINTED_ROWS), digits),
            ]
        return lines


@np.errstate(all="ignore")
def predict_outcomes(fit: FittedModel, newdata: TableLike | None) -> NestedPrediction:
    predictor = fit.build_predictor(newdata)
    p = predictor(fit.estimates)
    # Summing the other outcomes avoids the cancellation in 1 - p.
    complement = p @ (1 - np.eye(p.shape[1]))
    errors = predictor.compute_standard_errors(
        fit.estimates, fit.estimate.covariance_factor, sums_to_one=True
    )
    arrays = p, np.log(p / complement), errors, errors / (p * complement)
    columns = list(fit.outcomes)
    return NestedPrediction(*_label_predictions(fit, newdata, predictor.cases, arrays, columns))


def predict_dichotomies(fit: FittedModel, newdata: TableLike | None) -> NestedPrediction:
    predictor = fit.build_predictor(newdata).replace_inverse_link(lambda eta: eta)
    logit, factor = predictor(fit.estimates), fit.estimate.covariance_factor
    errors = predictor.compute_standard_errors(fit.estimates, factor, sums_to_one=False)
    p = scipy.special.expit(logit)
    arrays = p, logit, errors * p * scipy.special.expit(-logit), errors
    columns = list(get_components(fit))
    tables = _label_predictions(fit, newdata, predictor.cases, arrays, columns)
    return DichotomyPrediction(*tables, find_caller_name(fit) or "model")


def _label_predictions(
    fit: FittedModel,
    newdata: TableLike | None,
    cases: Cases,
    arrays: tuple[Array, ...],
    columns: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the fields of `NestedPrediction`."""
    p, logit, se_p, se_logit = (cases.to_frame(array, columns) for array in arrays)
    if newdata is None:
        data = fit.training_data.frame.environment.data
        predictors = data[fit.spec.predictor_names].take(cases.output_indices)
    else:
        predictors = copy_to_dataframe(newdata, "newdata")
    return p, logit, se_p, se_logit, predictors
