"""Each outcome's probability along a predictor, with the other predictors held fixed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import match_argument
from catreg.formatting.numbers import round_significant
from catreg.inference.covariance import VcovArgument
from catreg.prediction.engine.case_frames import DeriveArgument
from catreg.prediction.engine.catalog import VariableCatalog, parse_selection, parse_settings
from catreg.prediction.engine.curves import Curves
from catreg.prediction.engine.grids import PredictionGrid
from catreg.prediction.engine.intervals import IntervalEstimator, SeedArgument
from catreg.prediction.engine.variables import (
    DataVariable,
    compute_central_value,
    compute_mean_or_mode,
    compute_mean_or_reference,
)

TYPICAL_FUNCTIONS = {
    "mean": compute_mean_or_mode,
    "central": compute_central_value,
    "reference": compute_mean_or_reference,
}
MAX_DISTINCT_PANEL_VALUES = 4


def probability_curves(
    fit: FittedModel,
    focal: str | Sequence[str] | Mapping[str, Any],
    others: Mapping[str, Any] | None = None,
    *,
    points: int = 100,
    typical: str = "mean",
    level: float = 0.95,
    vcov: VcovArgument = None,
    sims: int | None = None,
    seed: SeedArgument = None,
    derive: DeriveArgument = None,
) -> Curves:
    """Compute each outcome's probability over a predictor's range, with a confidence band.

    R has no counterpart that supports choice models.

    Parameters
    ----------
    fit
        Any fitted model.
    focal
        A name, several names, or a dict of their values. The first is the horizontal axis.
    others
        By name, the values at which other predictors are held.
    points
        The number of values of the first focal variable.
    typical
        The values of the remaining predictors: "mean" (means and modes), "central" (medians and
        modes) or "reference" (means and first levels). An alternative-specific number is at each
        alternative's mean.
    level
        The confidence level.
    vcov
        A matrix, a function of the fit, a name such as "HC0", clusters as "~ id", or False.
    sims, seed
        The number of draws for a simulated band, and their seed.
    derive
        Rules for columns that are computed from others, as in ``{"dist": "abs(lr - lrself)"}``.

    Returns
    -------
    Curves
        Its table has the focal columns, ``outcome``, ``estimate``, ``lower`` and ``upper``.

    Examples
    --------
    >>> fit = polr("Improved ~ Age + Sex", data("Arthritis"))
    >>> probability_curves(fit, "Age", {"Sex": "Male"}, points=2).to_frame().round(2).head(2)
        Age outcome  estimate  lower  upper
    0  23.0    None      0.88   0.63   0.97
    1  74.0    None      0.46   0.22   0.71
    """
    catalog = VariableCatalog(require_fit(fit, "probability_curves"), derive)
    focal_values = {}
    for index, (name, setting) in enumerate(parse_selection(focal, "focal").items()):
        variable = catalog.get_focal_variable(name)
        if setting is not None:
            focal_values[name] = variable.parse_values(setting)
        elif index == 0:
            focal_values[name] = variable.build_even_values(points)
        else:
            focal_values[name] = _select_panel_values(variable)
    compute_typical = TYPICAL_FUNCTIONS[match_argument("typical", typical, TYPICAL_FUNCTIONS)]
    settings = parse_settings(others, "others")
    grid = PredictionGrid.from_focal_values(catalog, focal_values, settings, compute_typical)
    estimator = IntervalEstimator.from_fit(fit, vcov, level, sims, seed)
    predictor = grid.to_case_frame().to_predictor()
    means = estimator.estimate_means(predictor).select_reported_outcomes(fit)
    return Curves.from_intervals(catalog, grid.table, means, level, held_values=grid.held_values)


def _select_panel_values(variable: DataVariable) -> pd.Series:
    if variable.is_factor or len(np.unique(variable.numbers)) <= MAX_DISTINCT_PANEL_VALUES:
        return variable.levels
    quantiles = variable.compute_quantiles([0.1, 0.5, 0.9])
    return pd.Series(np.unique([round_significant(x, 4) for x in quantiles]))
