"""The capability of generalized linear models on which R's regression diagnostics rely."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.model import FittedModel


@runtime_checkable
class SupportsWorkingResiduals(Protocol):
    """A fit of one linear predictor, with the fields of R's `glm`."""

    @property
    def linear_predictors(self) -> pd.Series: ...

    @property
    def weights(self) -> pd.Series:
        """The working weights."""

    def residuals(self, type: str) -> Any:
        """Return the residuals of type "deviance", "pearson" or "working"."""


def has_working_regression(fit: FittedModel) -> bool:
    if not (isinstance(fit, SupportsWorkingResiduals) and fit.spec.has_independent_cases):
        return False
    return len(fit.training_data.cases) == len(fit.training_data.frame)


def extract_case_values(fit: FittedModel, values: pd.Series | pd.DataFrame) -> Array:
    """Return the values of the fitted cases, without the rows that `na_action="exclude"` adds."""
    cases, array = fit.training_data.cases, values.to_numpy(float)
    return (
        array if len(array) == len(cases) else array[np.isin(cases.output_indices, cases.indices)]
    )
