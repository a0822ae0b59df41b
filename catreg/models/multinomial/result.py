"""The result of `multinom`: R's fields and generics."""

from dataclasses import dataclass
from functools import partial
from typing import Unpack, cast

import numpy as np
import pandas as pd

from catreg.arrays import Array, TableLike
from catreg.core.case_data import CategoricalData
from catreg.errors import CatregError, match_argument
from catreg.models.base import Model
from catreg.models.multinomial.spec import MultinomSpec
from catreg.summaries.multinom import MultinomLayout
from catreg.summaries.summary import StataOptions, Summary, SummaryStyle, build_styled_table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Multinom(Model[MultinomSpec, CategoricalData]):
    """As in R, the frames that these methods return are Series for a factor of two levels."""

    @property
    def layout(self) -> MultinomLayout:
        return MultinomLayout(self, self.spec.has_vector_results, self.spec.has_implicit_levels)

    @property
    def lev(self) -> list[str]:
        return list(self.outcomes)

    @property
    def edf(self) -> int:
        return self.rank

    @property
    def convergence(self) -> int:
        """As in R, 0 for success."""
        return int(not self.converged)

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
        correlation: bool = False,
        Wald_ratios: bool = False,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> MultinomSummary:
        stata_table = build_styled_table(self, digits, style, **options)
        if correlation and stata_table is not None:
            raise CatregError('style="stata" prints no correlations. Omit correlation or style.')
        formatter = partial(_format_summary, self, Wald_ratios, correlation)
        return MultinomSummary(self, digits, stata_table, formatter)

    def coef(self) -> pd.DataFrame:
        return _arrange_by_outcome(self.spec, self.estimates)

    def vcov(self) -> pd.DataFrame:
        return self.covariance

    def predict(
        self, newdata: TableLike | None = None, type: str = "class"
    ) -> pd.Series | pd.DataFrame:
        if match_argument("type", type, ("class", "probs")) == "class":
            return self._predict_class(newdata)
        return self._select_columns(self.probabilities(newdata))

    def fitted(self) -> pd.DataFrame:
        return self._select_columns(self.probabilities())

    def residuals(self, type: str = "response") -> pd.DataFrame:
        return self._select_columns(self._compute_outcome_residuals(type))

    def _select_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        return cast(pd.DataFrame, table.iloc[:, 1]) if self.spec.has_vector_results else table


class MultinomSummary(Summary[Multinom]):
    @property
    def coefficients(self) -> pd.DataFrame:
        return self.fit.coef()

    @property
    def standard_errors(self) -> pd.DataFrame:
        return _arrange_by_outcome(self.fit.spec, self.fit.standard_errors)

    @property
    def Wald_ratios(self) -> pd.DataFrame:
        return self.coefficients / self.standard_errors

    @property
    def correlation(self) -> pd.DataFrame:
        return _compute_correlations(self.fit)


def _compute_correlations(fit: Multinom) -> pd.DataFrame:
    return fit.covariance.div(np.outer(fit.standard_errors, fit.standard_errors))


def _format_summary(
    fit: Multinom, has_ratios: bool, has_correlations: bool, digits: int | None
) -> list[str]:
    lines = fit.layout.format_summary(digits, has_ratios)
    if has_correlations:
        lines += fit.layout.format_correlations(_compute_correlations(fit), digits)
    return lines


def _arrange_by_outcome(spec: MultinomSpec, values: Array) -> pd.DataFrame:
    columns, outcomes = spec.designs[0].columns, list(spec.outcomes[1:])
    if spec.has_vector_results:
        return cast(pd.DataFrame, pd.Series(values, columns))
    return pd.DataFrame(values.reshape(len(outcomes), -1), outcomes, columns)
