"""The rows behind a fit or a prediction. A case is one row, or the rows of one choice set."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers
from catreg.data.frame import ModelFrame
from catreg.data.rows.cases import Cases


@dataclass(frozen=True, eq=False, kw_only=True)
class CaseData:
    """Evaluated variables, grouped into cases."""

    frame: ModelFrame

    @property
    def cases(self) -> Cases:
        return self.frame.cases


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingData(CaseData, ABC):
    """The fitted cases, with their responses and weights, including cases of weight zero."""

    @property
    @abstractmethod
    def observed(self) -> Array:
        """(cases, outcomes): the response on the scale of the mean, such as proportions."""

    @property
    def weights(self) -> Array:
        """Each case's weight, times its number of trials."""
        return np.ones(len(self.cases)) if self.frame.weights is None else self.frame.weights

    @property
    def counts(self) -> Array:
        return np.asarray(self.observed * self.weights[:, None])

    def require_modelled_mean(self) -> None:
        """Raise if the likelihood conditions on the responses, so that it predicts no mean."""
        return

    @property
    def response_keys(self) -> Array:
        """(cases, any): values that two fits share only if they model the same response."""
        return self.observed

    @property
    def comparison_rows(self) -> Cases:
        """The units that two fits must share: the cases, or the rows that make up strata."""
        return self.cases

    @property
    def case_rows(self) -> Integers:
        """For each case, the index of a row in the input data; in a choice set, the chosen row."""
        return self.cases.indices

    @property
    def row_case_labels(self) -> pd.Series | None:
        """For each row of the input data, its label in `cases.index`; None if rows are cases."""
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoricalData(TrainingData):
    proportions: Array
    """(outcomes, cases); Boolean where each case has one outcome."""

    @property
    def observed(self) -> Array:
        return self.proportions.T.astype(float)
