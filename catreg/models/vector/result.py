"""The result of `vglm`: R's fields and generics."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, Self, Unpack, overload

import numpy as np
import pandas as pd

from catreg.arguments import require_defaults
from catreg.arrays import Array, TableLike
from catreg.core.predictor import LinearPredictorTerm, Predictor
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.formula.formulas import Formula
from catreg.models.base import Model
from catreg.models.prediction_list import PredictionList
from catreg.models.vector.constraints import format_term_label
from catreg.models.vector.spec import VglmData, VglmSpec
from catreg.models.vector.vglm_family import VglmFamily
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table
from catreg.summaries.vglm import VglmLayout


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Vglm(Model[VglmSpec, VglmData]):
    """As in VGAM, `nobs` counts the rows of positive weight, and not their weights."""

    @property
    def layout(self) -> VglmLayout:
        spec = self.spec
        return VglmLayout(
            self,
            family_classes=self.family.vfamily,
            link_name=self.family.link,
            contrasts=spec.family.contrasts,
            predictor_labels=spec.predictor_labels,
            constraint_matrices=spec.constraint_matrices,
            constraint_tensor=spec.constraint_tensor,
            has_implicit_levels=spec.has_implicit_levels,
        )

    @property
    def family(self) -> VglmFamily:
        return self.spec.family_argument

    @property
    def predictor_labels(self) -> list[str]:
        return list(self.spec.predictor_labels)

    @property
    def constraints(self) -> dict[str, Array]:
        """By term label, in the format of the argument of `vglm`."""
        matrices = self.spec.constraint_matrices
        return {format_term_label(term): matrix.copy() for term, matrix in matrices.items()}

    @property
    def iter(self) -> int:
        return self.estimate.convergence.iterations

    @property
    def coefficients(self) -> pd.Series:
        return self.coef()

    @property
    def fitted_values(self) -> pd.DataFrame:
        return self._remove_padding(self.fitted())

    def summary(
        self,
        digits: int | None = None,
        *,
        presid: bool = False,
        HDEtest: bool = False,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> Summary[Self]:
        require_defaults({"presid": presid, "HDEtest": HDEtest}, presid=False, HDEtest=False)
        return Summary(self, digits, build_styled_table(self, digits, style, **options))

    @overload
    def coef(
        self, matrix: Literal[False] = False, matrix_out: Literal[False] = False
    ) -> pd.Series: ...
    @overload
    def coef(self, matrix: Literal[True], matrix_out: bool = False) -> pd.DataFrame: ...
    @overload
    def coef(self, matrix: bool = False, matrix_out: bool = False) -> pd.Series | pd.DataFrame: ...
    def coef(self, matrix: bool = False, matrix_out: bool = False) -> pd.Series | pd.DataFrame:
        """With `matrix`, return a row per design column and a column per linear predictor."""
        if not (matrix or matrix_out):
            return self._label_coefficients()
        tensor, coefficients = self.spec.constraint_tensor, self.estimate.coefficients
        slopes = tensor @ np.nan_to_num(coefficients)
        slopes[tensor[:, :, np.isnan(coefficients)].any(axis=2)] = np.nan
        return pd.DataFrame(slopes.T, self.spec.designs[0].columns, self.predictor_labels)

    def vcov(self) -> pd.DataFrame:
        return self.covariance

    @overload
    def predict(
        self, newdata: TableLike | None = None, *, type: Literal["class"], se_fit: bool = False
    ) -> pd.Series: ...
    @overload
    def predict(
        self,
        newdata: TableLike | None = None,
        type: Literal["link", "response", "terms", "probs"] = "link",
        se_fit: Literal[False] = False,
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self, newdata: TableLike | None = None, type: str = "link", se_fit: bool = False
    ) -> pd.Series | pd.DataFrame | PredictionList: ...
    def predict(
        self, newdata: TableLike | None = None, type: str = "link", se_fit: bool = False
    ) -> pd.Series | pd.DataFrame | PredictionList:
        """`type` is "link", "response" (or "probs"), "terms" or "class"."""
        type = match_argument("type", type, ("link", "response", "terms", "probs", "class"))
        if type == "class":
            return self._predict_class(newdata)
        predictor, columns = self.build_predictor(newdata), list(self.outcomes)
        if type == "link":
            predictor, columns = predictor.replace_inverse_link(np.asarray), self.predictor_labels
        elif type == "terms":
            predictor, columns = self._build_term_predictor(newdata)
        coefficients = self.estimate.coefficients
        values = predictor.cases.to_frame(predictor(coefficients), columns)
        if not se_fit:
            return values
        sums_to_one, factor = type in ("response", "probs"), self.estimate.covariance_factor
        errors = predictor.compute_standard_errors(coefficients, factor, sums_to_one)
        return PredictionList(
            {"fitted.values": values, "se.fit": predictor.cases.to_frame(errors, columns)}
        )

    def fitted(self) -> pd.DataFrame:
        return self.probabilities()

    def residuals(self, type: str = "working") -> pd.DataFrame:
        """As in VGAM, "working" and "pearson" have a column for each linear predictor."""
        type = match_argument("type", type, ("working", "response", "pearson"))
        if type == "response":
            return self._compute_outcome_residuals(type)
        data, coefficients = self.training_data, self.estimate.coefficients
        predictor = self.build_predictor()
        p: Array = np.maximum(predictor(coefficients), np.finfo(float).tiny)
        jacobians: Array = predictor.differentiate_inverse_link(coefficients).transpose(2, 0, 1)
        scores: Array = jacobians @ ((data.observed - p) / p)[:, :, None]
        information: Array = jacobians / p[:, None] @ jacobians.mT
        eigenvalues, eigenvectors = np.linalg.eigh(information)
        with np.errstate(all="ignore"):
            # Multiply each case's score by its information to the power -1 or -1/2.
            scales: Array = (
                1 / eigenvalues
                if type == "working"
                else np.sqrt(data.weights[:, None] / eigenvalues)
            )
            residuals: Array = eigenvectors @ (scales[:, :, None] * (eigenvectors.mT @ scores))
        return data.cases.to_frame(residuals[:, :, 0], self.predictor_labels)

    def refit_same_rows(self, formula: str | Formula | None = None, **changes: Any) -> Self:
        return super().refit_same_rows(formula, **{"coefstart": None} | changes)

    def _mask_invalid_cases(self, predictor: Predictor) -> Predictor:
        """Also make the new cases NaN whose cumulative predictors cross."""
        if self.spec.family.is_cumulative:
            is_crossing = self.spec.find_crossing_cases(predictor, self.estimate.coefficients)
            if is_crossing.any():
                warn_crossing_predictors(f"{is_crossing.sum()} rows")
                offset = np.where(is_crossing, np.nan, predictor.offset)
                predictor = replace(predictor, offset=offset)
        return super()._mask_invalid_cases(predictor)

    def _build_term_predictor(self, newdata: TableLike | None) -> tuple[Predictor, list[str]]:
        """Return each term's contribution to each linear predictor, with the column labels.

        As in R, the columns are centered at their means in the training data.
        """
        spec, design = self.spec, self.spec.designs[0]
        if not spec.terms:
            raise CatregError('type="terms" needs a model with terms. Use type="link".')
        data = self.training_data if newdata is None else self._evaluate_newdata(newdata)
        X = design.build_matrix(data.frame)
        if design.terms.intercept:
            X -= design.build_matrix(self.training_data.frame).mean(axis=1, keepdims=True)
        contributions, labels = [], []
        for row, (term, j) in enumerate(product(spec.terms, range(spec.predictor_count))):
            columns, parameters = np.nonzero(spec.constraint_tensor[j] * term.members)
            scaled_columns = X[columns] * spec.constraint_tensor[j, columns, parameters, None]
            contributions.append(
                LinearPredictorTerm(scaled_columns, parameters[None], slice(row, row + 1))
            )
            labels.append(f"{term.label}:{j + 1}" if spec.predictor_count > 1 else term.label)
        offset = np.zeros((len(labels), 1))
        return Predictor(data.cases, tuple(contributions), offset, np.asarray), labels


def predictvglm(
    object: Vglm, newdata: TableLike | None = None, type: str = "link", se_fit: bool = False
) -> pd.Series | pd.DataFrame | PredictionList:
    """Predict from a ``vglm`` fit, like R's ``VGAM::predictvglm``; equivalent to ``predict``.

    Parameters
    ----------
    object
        The result of ``vglm``.
    newdata
        The rows to predict; by default, the training data.
    type
        "link", "response" or "terms".
    se_fit
        Whether to return standard errors too.

    Returns
    -------
    DataFrame or PredictionList
        The predictions; with ``se_fit``, the fields ``fitted_values`` and ``se_fit``.

    Examples
    --------
    >>> fit = vglm("partic ~ hincome", multinomial(), data("Womenlf"))
    >>> predictvglm(fit, data("Womenlf").head(3), se_fit=True).se_fit.shape
    (3, 2)
    """
    if not isinstance(object, Vglm):
        raise CatregError(
            f"predictvglm() takes the result of vglm(), not {object.__class__.__name__}. "
            "Use predict()."
        )
    return object.predict(newdata, type, se_fit)


def warn_crossing_predictors(rows_description: str) -> None:
    emit_warning(
        f"The linear predictors cross in {rows_description}, where the model gives a negative "
        "probability; predictions for such new data are NA. Make more terms parallel, or use "
        "acat() or sratio(), whose predictors may cross."
    )
