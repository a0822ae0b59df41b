"""The result of `nestedlogit`: R's fields and generics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, Unpack, overload

import numpy as np
import pandas as pd

from catreg.arrays import TableLike
from catreg.core.estimate import Estimate
from catreg.errors import CatregError, match_argument
from catreg.models.base import Model
from catreg.models.binary.result import Glm
from catreg.models.nested.dichotomies import Dichotomies
from catreg.models.nested.predictions import (
    NestedPrediction,
    predict_dichotomies,
    predict_outcomes,
)
from catreg.models.nested.spec import DichotomyData, DichotomySpec
from catreg.optimize.solution import PointEstimate
from catreg.summaries.nestedlogit import NestedLogitLayout
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table

PREDICTION_MODELS = ("nested", "dichotomies")

type PredictionModel = Literal["nested", "dichotomies"]
type Selection = str | int | Sequence[str | int] | None


@overload
def models(fit: NestedLogit, select: None = None, as_list: bool = False) -> dict[str, Glm]: ...
@overload
def models(fit: NestedLogit, select: str | int, as_list: Literal[False] = False) -> Glm: ...
@overload
def models(fit: NestedLogit, select: Selection, as_list: Literal[True]) -> dict[str, Glm]: ...
@overload
def models(fit: NestedLogit, select: Selection, as_list: bool = False) -> Glm | dict[str, Glm]: ...
def models(
    fit: NestedLogit, select: Selection = None, as_list: bool = False
) -> Glm | dict[str, Glm]:
    """Return the binary fits of a ``nestedlogit``, like R's ``nestedLogit::models``.

    Parameters
    ----------
    fit
        The result of ``nestedlogit``.
    select
        One or more dichotomies, by name or by index from 1; by default, all.
    as_list
        Whether to return a dict even for one selected dichotomy.

    Returns
    -------
    Glm or dict
        The one selected fit, or the fits by name.

    Examples
    --------
    >>> fit = nestedlogit("Sat ~ Infl", continuationLogits(["Low", "Medium", "High"]),
    ...                   data("housing"), weights="Freq")
    >>> list(models(fit))
    ['above_Low', 'above_Medium']
    """
    if not isinstance(fit, NestedLogit):
        raise CatregError(f"models() takes the result of nestedlogit(), not {type(fit).__name__}.")
    if select is None:
        return dict(fit.components)
    names = list(fit.components)
    selected_names = [
        names[key - 1]
        if isinstance(key, int | np.integer) and 0 < key <= len(names)
        else match_argument("select", key, names)
        for key in ([select] if isinstance(select, str | int | np.integer) else select)
    ]
    if len(selected_names) == 1 and not as_list:
        return fit.components[selected_names[0]]
    return {name: fit.components[name] for name in selected_names}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NestedLogit(Model[DichotomySpec, DichotomyData]):
    components: Mapping[str, Glm]
    """By name, the fit of each dichotomy."""

    models = models

    @property
    def layout(self) -> NestedLogitLayout:
        return NestedLogitLayout(self, self.dichotomies.splits)

    @property
    def dichotomies(self) -> Dichotomies:
        return self.spec.family.dichotomies

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.coef()

    @property
    def fitted_values(self) -> pd.DataFrame:
        return self._remove_padding(self.fitted())

    def summary(
        self,
        digits: int | None = None,
        *,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> Summary[Self]:
        return Summary(self, digits, build_styled_table(self, digits, style, **options))

    @overload
    def coef(self, as_matrix: Literal[True] = True) -> pd.DataFrame: ...
    @overload
    def coef(self, as_matrix: Literal[False]) -> dict[str, pd.Series]: ...
    @overload
    def coef(self, as_matrix: bool) -> pd.DataFrame | dict[str, pd.Series]: ...
    def coef(self, as_matrix: bool = True) -> pd.DataFrame | dict[str, pd.Series]:
        coefficients = {name: fit.coef() for name, fit in self.components.items()}
        return pd.DataFrame(coefficients) if as_matrix else coefficients

    @overload
    def vcov(self, as_matrix: Literal[False] = False) -> dict[str, pd.DataFrame]: ...
    @overload
    def vcov(self, as_matrix: Literal[True]) -> pd.DataFrame: ...
    @overload
    def vcov(self, as_matrix: bool) -> pd.DataFrame | dict[str, pd.DataFrame]: ...
    def vcov(self, as_matrix: bool = False) -> pd.DataFrame | dict[str, pd.DataFrame]:
        if as_matrix:
            return self.covariance
        return {name: fit.vcov() for name, fit in self.components.items()}

    def fitted(self, model: str = "nested") -> pd.DataFrame:
        return self.predict(model=model).p

    def residuals(self, type: str = "response") -> pd.DataFrame:
        return self._compute_outcome_residuals(type)

    @overload
    def predict(
        self,
        newdata: TableLike | None = None,
        type: PredictionModel | None = None,
        model: str = "nested",
    ) -> NestedPrediction: ...
    @overload
    def predict(self, newdata: TableLike | None = None, *, type: Literal["class"]) -> pd.Series: ...
    @overload
    def predict(
        self, newdata: TableLike | None = None, *, type: Literal["probs"]
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self, newdata: TableLike | None = None, type: str | None = None, model: str = "nested"
    ) -> NestedPrediction | pd.Series | pd.DataFrame: ...
    def predict(
        self, newdata: TableLike | None = None, type: str | None = None, model: str = "nested"
    ) -> NestedPrediction | pd.Series | pd.DataFrame:
        # R's second argument is model, so type accepts its values too.
        if type is not None and type not in PREDICTION_MODELS:
            if match_argument("type", type, ("class", "probs")) == "class":
                return self._predict_class(newdata)
            return self.probabilities(newdata)
        if match_argument("model", type or model, PREDICTION_MODELS) == "nested":
            return predict_outcomes(self, newdata)
        return predict_dichotomies(self, newdata)

    def replace_estimate(self, estimate: Estimate) -> Self:
        """Also give each component its coefficients and their marginal covariance."""
        components = {}
        index_groups = np.split(np.arange(len(estimate.coefficients)), len(self.components))
        for (name, fit), indices in zip(self.components.items(), index_groups, strict=True):
            factor = estimate.finite_covariance_factor[indices]
            component_estimate = replace(
                fit.estimate,
                coefficients=estimate.coefficients[indices],
                finite_covariance_factor=factor[:, factor.any(axis=0)],
                test_df=estimate.test_df,
            )
            components[name] = fit.replace_estimate(component_estimate)
        return replace(self, estimate=estimate, components=components)

    def drop_training_data(self) -> Self:
        components = {name: fit.drop_training_data() for name, fit in self.components.items()}
        return replace(super().drop_training_data(), components=components)

    def _fit_null_model(self) -> PointEstimate:
        return PointEstimate.from_parts([fit.null for fit in self.components.values()])
