"""The result of `mlogit`: R's fields and generics."""

from dataclasses import dataclass
from typing import Literal, NoReturn, Unpack, overload

import numpy as np
import pandas as pd

from catreg.arrays import Array, TableLike
from catreg.data.choice.opposite import mark_original_signs
from catreg.errors import CatregError, match_argument
from catreg.models.base import Model
from catreg.models.choice.choice_sets import AlternativeName
from catreg.models.choice.indexes import build_row_index
from catreg.models.choice.spec import ChoiceSetData, ChoiceSpec, ChoiceTrainingData
from catreg.optimize.solution import SingleSolution
from catreg.summaries.mlogit import MlogitLayout
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table

GUMBEL_VARIANCE = np.pi**2 / 6
PARAMETER_SUBSETS = ("all", "iv", "sig", "sd", "sp", "chol")
FITTED_TYPES = ("outcome", "probabilities", "linpred", "parameters")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Mlogit[S: ChoiceSpec = ChoiceSpec](Model[S, ChoiceTrainingData]):
    """A fitted conditional logit, and the base class of the models that extend it."""

    @property
    def layout(self) -> MlogitLayout:
        return MlogitLayout(self, self.spec)

    @property
    def method(self) -> str:
        """As in R, this is "nr" for the conditional logit, whatever the argument `method` is."""
        return self.spec.method

    @property
    def freq(self) -> pd.Series:
        return pd.Series(self.spec.choice_counts, list(self.outcomes), copy=True)

    @property
    def coefficients(self) -> pd.Series:
        return self.coef()

    @property
    def fitted_values(self) -> pd.Series:
        return self._remove_padding(self.fitted())

    def summary(
        self,
        digits: int | None = None,
        *,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> Summary[Mlogit[S]]:
        return Summary(self, digits, build_styled_table(self, digits, style, **options))

    def coef(self, subset: str = "all") -> pd.Series:
        subset = match_argument("subset", subset, PARAMETER_SUBSETS)
        return self._label_coefficients() if subset == "all" else self._label_coefficients(subset)

    @overload
    def vcov(
        self,
        what: str = ...,
        subset: str = ...,
        type: Literal["cov", "cor"] = ...,
        reflevel: AlternativeName | None = ...,
    ) -> pd.DataFrame: ...
    @overload
    def vcov(
        self,
        what: str = ...,
        subset: str = ...,
        type: str = ...,
        reflevel: AlternativeName | None = ...,
    ) -> pd.DataFrame | pd.Series: ...
    def vcov(
        self,
        what: str = "coefficient",
        subset: str = "all",
        type: str = "cov",
        reflevel: AlternativeName | None = None,
    ) -> pd.DataFrame | pd.Series:
        """Return the covariance of the estimates, the "errors", or the random coefficients."""
        what = match_argument("what", what, ("coefficient", "errors", "rpar"))
        if what == "errors":
            matrix = self._compute_error_covariance(reflevel)
        elif what == "rpar":
            matrix = self._compute_random_covariance()
        elif (subset := match_argument("subset", subset, PARAMETER_SUBSETS)) == "all":
            matrix = self.covariance
        else:
            indices = self.spec.find_parameters(subset)
            matrix = self.covariance.iloc[indices, indices]
        if (type := match_argument("type", type, ("cov", "cor", "sd"))) == "cov":
            return matrix
        deviations: Array = np.sqrt(np.diag(matrix))
        if type == "sd":
            return pd.Series(deviations, matrix.index)
        correlations = matrix.div(np.outer(deviations, deviations))
        # For random coefficients, R puts the standard deviations on the diagonal.
        return correlations.add(np.diag(deviations - 1)) if what == "rpar" else correlations

    @overload
    def fitted(
        self, type: Literal["outcome"] = ..., outcome: Literal[True] | None = ...
    ) -> pd.Series: ...
    @overload
    def fitted(self, type: str = ..., outcome: bool | None = ...) -> pd.Series | pd.DataFrame: ...
    def fitted(
        self, type: str = "outcome", outcome: bool | None = None
    ) -> pd.Series | pd.DataFrame:
        """Return the chosen or all probabilities, the utilities, or the posterior coefficients."""
        type = match_argument("type", type, FITTED_TYPES)
        if outcome is not None:
            type = "outcome" if outcome else "probabilities"
        if type == "parameters":
            return self._compute_posterior_means()
        data, predictor = self.training_data, self.build_predictor()
        coefficients = self._get_fitted_coefficients()
        if type == "linpred":
            utilities = predictor.compute_linear_predictors(coefficients)[: len(self.outcomes)]
            return data.cases.to_frame(utilities.T, self.outcomes)
        if type == "outcome":
            return data.cases.to_series(predictor(coefficients)[data.chosen.T])
        return data.cases.to_frame(predictor(coefficients), self.outcomes)

    @overload
    def residuals(self, type: str = ..., outcome: Literal[True] = ...) -> pd.Series: ...
    @overload
    def residuals(self, type: str = ..., outcome: bool = ...) -> pd.Series | pd.DataFrame: ...
    def residuals(self, type: str = "response", outcome: bool = True) -> pd.Series | pd.DataFrame:
        """Return the residual of each chosen alternative, or of all unless `outcome`."""
        residuals, data = self._compute_outcome_residuals(type), self.training_data
        if not outcome:
            return residuals
        return data.cases.to_series(self._remove_padding(residuals).to_numpy()[data.chosen.T])

    @overload
    def predict(self, newdata: None = ..., type: str = ...) -> pd.Series: ...
    @overload
    def predict(self, newdata: TableLike, type: Literal["probs"] = ...) -> pd.DataFrame: ...
    @overload
    def predict(self, newdata: TableLike, type: str) -> pd.Series | pd.DataFrame: ...
    def predict(
        self, newdata: TableLike | None = None, type: str = "probs"
    ) -> pd.Series | pd.DataFrame:
        """As in R, the probabilities without `newdata` are those of one set of typical values."""
        if match_argument("type", type, ("probs", "class")) == "class":
            return self._predict_class(newdata)
        if newdata is not None:
            return self.probabilities(newdata)
        return self.probabilities(self._build_typical_set()).iloc[0].rename(None)

    def model_matrix(self, data: TableLike | None = None) -> pd.DataFrame:
        """Return the design of the utilities, with a row for each offered alternative of a case."""
        cases = self.training_data if data is None else self._evaluate_newdata(data)
        assert isinstance(cases, ChoiceSetData)
        design, sets, frame = self.spec.design, cases.sets, cases.frame
        columns = np.zeros((len(design.parameters), *sets.table.shape))
        for X, parameters, rows in design.build_utility_terms(design.build_arrays(frame, sets)):
            for indices, j in zip(parameters, range(len(self.outcomes))[rows], strict=True):
                columns[indices, j] = X
        row_indices = sets.table[sets.offered]
        order = np.argsort(row_indices)
        long_rows = frame.environment.data.take(row_indices[order])
        index = build_row_index(long_rows, self.spec.choice_index)
        labels = self.spec.labels[: len(columns)]
        return pd.DataFrame(columns[:, sets.offered].T[order], index, labels)

    def _get_fitted_coefficients(self) -> Array:
        """R's fitted values come from the last step that it evaluates, even a rejected one."""
        solution = self.solution
        assert isinstance(solution, SingleSolution)
        if solution.r_result is None or solution.r_result.rejected_theta is None:
            return self.estimate.coefficients
        space = solution.space
        return space.to_coefficients(space.to_point(solution.r_result.rejected_theta))

    def _build_typical_set(self) -> pd.DataFrame:
        """Return one set with each alternative's means of numbers and modes of other columns."""
        data, sets = self.training_data.frame.environment.data, self.training_data.sets
        index = self.spec.choice_index
        columns = {index.case: [1] * len(self.outcomes), index.alternative: list(self.outcomes)}
        for name in self.spec.predictor_names:
            if name in columns:
                continue
            column = data[name]
            first = column.array[sets.first_rows]
            if all((column.array[rows] == first).all() for rows in sets.rows):
                groups = [column.take(sets.first_rows)] * len(self.outcomes)
            else:
                groups = [column.take(rows[rows >= 0]) for rows in sets.table]
            columns[name] = [
                x.mean() if x.dtype.kind in "fiu" else x.mode().iloc[0] for x in groups
            ]
        typical_set = pd.DataFrame(columns)
        mark_original_signs(typical_set)
        return typical_set

    def _compute_error_covariance(self, reference: AlternativeName | None) -> pd.DataFrame:
        names = list(self.outcomes)
        return pd.DataFrame(GUMBEL_VARIANCE * np.eye(len(names)), names, names)

    def _compute_random_covariance(self) -> pd.DataFrame:
        reject_fixed_coefficients('what="rpar"')

    def _compute_posterior_means(self) -> pd.DataFrame:
        reject_fixed_coefficients('type="parameters"')


def reject_fixed_coefficients(request: str) -> NoReturn:
    raise CatregError(
        f'{request} needs random coefficients. Fit a mixed logit, with mlogit(rpar={{"x": "n"}}).'
    )
