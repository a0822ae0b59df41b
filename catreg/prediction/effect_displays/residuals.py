"""The data for partial residuals in effect plots, after Fox and Weisberg (2018)."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.working_residuals import (
    SupportsWorkingResiduals,
    extract_case_values,
    has_working_regression,
)
from catreg.errors import CatregError
from catreg.prediction.effect_displays.arguments import XLevels, parse_xlevels
from catreg.prediction.engine.catalog import VariableCatalog

AXIS_POINT_COUNT = 100
CONDITIONING_PROBABILITIES = (0.2, 0.4, 0.6, 0.8)


class WorkingResiduals(NamedTuple):
    values: pd.Series
    """For the cases that `Curves.observed` holds, in the same order."""
    inverse_link: Callable[[Array], Array]
    """Maps (1, cases) to (outcomes, cases); the last outcome is the reported one."""


def compute_working_residuals(catalog: VariableCatalog, names: list[str]) -> WorkingResiduals:
    fit: FittedModel = catalog.fit
    if not (isinstance(fit, SupportsWorkingResiduals) and has_working_regression(fit)):
        raise CatregError(
            "Partial residuals need one working residual for each case, which this "
            f"{fit.call.function.__name__}() fit does not have. Omit residuals, or fit a glm()."
        )
    residuals = extract_case_values(fit, fit.residuals("working"))
    values = pd.Series(residuals, fit.training_data.cases.index)[catalog.case_weights > 0]
    for name in names:
        if len(catalog.get_variable(name).values) != len(values):
            raise CatregError(
                f"Partial residuals need a value of {name} for each case, but some are missing. "
                "Omit residuals, or refit without those cases."
            )
    return WorkingResiduals(values, fit.spec.family.compute_mean)


def add_residual_xlevels(catalog: VariableCatalog, names: list[str], xlevels: XLevels) -> XLevels:
    """Default to a fine grid for the first numeric predictor, and to quantiles for the others."""
    if not isinstance(xlevels, Mapping | None):
        return xlevels
    variables = [x for x in map(catalog.get_focal_variable, names) if not x.is_factor]
    defaults: dict[str, Any] = {
        x.name: np.unique(x.compute_quantiles(CONDITIONING_PROBABILITIES)) for x in variables[1:]
    }
    defaults |= {x.name: x.build_even_values(AXIS_POINT_COUNT).to_numpy() for x in variables[:1]}
    return defaults | parse_xlevels(catalog, xlevels)[0]
