"""Adjusted predictions, as in R's ggeffects package."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, match_argument
from catreg.formula.inputs.columns import format_level
from catreg.formula.syntax import Name
from catreg.formula.values import Matrix
from catreg.inference.covariance import VcovArgument
from catreg.prediction.engine.case_frames import DeriveArgument
from catreg.prediction.engine.catalog import VariableCatalog, parse_settings
from catreg.prediction.engine.curves import Curves
from catreg.prediction.engine.estimate_table import EstimateTable
from catreg.prediction.engine.grids import PredictionGrid
from catreg.prediction.engine.intervals import IntervalEstimator, SeedArgument
from catreg.prediction.engine.variables import DataVariable, is_string_column
from catreg.prediction.ggeffects.formatting import (
    GROUPING_COLUMNS,
    OUTCOME_COLUMN,
    AdjustedPredictionFormatter,
)
from catreg.prediction.ggeffects.term_syntax import parse_terms

MAX_TERMS = len(GROUPING_COLUMNS) + 1


def ggpredict(
    model: FittedModel,
    terms: str | Sequence[str] | Mapping[str, Any],
    ci_level: float | None = 0.95,
    type: str = "fixed",
    typical: str = "mean",
    condition: Mapping[str, Any] | None = None,
    interval: str = "confidence",
    vcov: VcovArgument = None,
    verbose: bool = True,
    *,
    level: float | None = None,
    sims: int | None = None,
    seed: SeedArgument = None,
    derive: DeriveArgument = None,
) -> EstimateTable:
    """Compute probabilities at values of up to five terms, like R's ``ggeffects::ggpredict``.

    Parameters
    ----------
    model
        Any fitted model.
    terms
        Names, or a dict of their values. A name may state its values in brackets: "x [all]",
        "x [1, 2]", "x [0:10 by=2]", "x [n=25]", "x [meansd]".
    ci_level, level
        The confidence level; ``level`` takes precedence. None or NaN omits the intervals.
    type, interval
        Only R's defaults are supported.
    typical
        The value of non-focal numbers: "mean" (the median for integers), "median", "mode" or
        "zero". Factors are at their first level, and strings at their mode.
    condition
        By name, the values at which non-focal predictors are held.
    vcov
        A matrix, a function of the fit, a name such as "HC0", clusters as "~ id", or False.
    verbose
        Accepted so that R calls run; it has no effect.
    sims, seed
        The number of draws for simulated intervals, and their seed.
    derive
        Rules for columns that are computed from others, as in ``{"dist": "abs(lr - lrself)"}``.

    Returns
    -------
    DataFrame
        With R's columns; ``std.error`` is on the scale of the link or the logit. As in R, a long
        result prints only some rows; ``to_frame()`` prints all.

    Examples
    --------
    >>> ggpredict(glm("Sex ~ Age + Treatment", binomial, data("Arthritis")), "Age [30, 60]")
    # Predicted probabilities of Sex
    <BLANKLINE>
    Age | Predicted |     95% CI
    ----------------------------
     30 |      0.28 | 0.12, 0.52
     60 |      0.25 | 0.14, 0.41
    <BLANKLINE>
    Adjusted for:
    * Treatment = Placebo
    """
    match_argument("type", type, ["fixed"])
    match_argument("interval", interval, ["confidence"])
    catalog = VariableCatalog(require_fit(model, "ggpredict"), derive)
    settings = parse_settings(condition, "condition")
    statistic = match_argument("typical", typical, ("mean", "median", "mode", "zero"))
    compute_typical = partial(_compute_typical_value, catalog, statistic)
    grid = PredictionGrid.from_focal_values(
        catalog, parse_terms(catalog, terms), settings, compute_typical, last_fastest=True
    )
    if len(grid.table.columns) > MAX_TERMS:
        raise CatregError(f"ggpredict() takes at most {MAX_TERMS} terms. Use Effect().")
    level = ci_level if level is None else level
    if level is None or pd.isna(level) is True:
        vcov, level = False, 0.95
    df = float("inf") if model.spec.family.mean_sums_to_one else model.estimate.test_df
    estimator = IntervalEstimator.from_fit(model, vcov, level, sims, seed, df)
    predictor, outcomes = grid.to_case_frame().to_predictor(), model.spec.reported_outcomes
    means = estimator.estimate_means(predictor)
    if len(outcomes) == 1:
        on_link_scale = estimator.estimate_linear_predictor(predictor)
    else:
        on_link_scale = estimator.convert_to_logits(means)
    means = means.select_reported_outcomes(model)

    long_grid = grid.display_table.take(np.repeat(np.arange(len(grid.table)), len(outcomes)))
    x, *groupings = (values.reset_index(drop=True) for _, values in long_grid.items())
    columns: dict[str, Any] = {"x": x, "predicted": means.estimate.ravel()}
    if estimator.covariance_factor is not None:
        columns["std.error"] = on_link_scale.standard_error.ravel()
        columns |= {"conf.low": means.lower.ravel(), "conf.high": means.upper.ravel()}
    if len(outcomes) > 1:
        columns[OUTCOME_COLUMN] = pd.Categorical(outcomes * len(grid.table), outcomes)
    factors = map(_convert_to_factor, groupings or [pd.Series(1, x.index)])
    columns |= zip(GROUPING_COLUMNS, factors, strict=False)
    curves = Curves.from_intervals(catalog, grid.table, means, level, held_values=grid.held_values)
    adjusted_values = {
        name: value
        for name, value in curves.fixed_values.items()
        if name not in settings and name not in grid.table
    }
    focal = tuple(grid.table.columns)
    quantity = "probabilities" if curves.is_probability else model.layout.conventions.means_name
    formatter = AdjustedPredictionFormatter(
        curves.response, focal, adjusted_values, level, quantity
    )
    return EstimateTable.from_columns(columns, formatter, curves)


def _compute_typical_value(catalog: VariableCatalog, statistic: str, variable: DataVariable) -> Any:
    if variable.is_factor:
        return variable.mode if is_string_column(variable.values) else variable.levels.iloc[0]
    if statistic == "zero":
        return 0.0
    # R detects an integer column in age and in a spline of age, but not in log(age).
    prototypes = catalog.fit.spec.frame_spec.prototypes
    is_type_detected = any(
        isinstance(catalog.expressions[label], Name) or isinstance(prototypes[label], Matrix)
        for label in catalog.find_formula_labels(variable.column)
    )
    is_integer = variable.values.dtype.kind in "iu" and not variable.is_alternative_specific
    if statistic == "mean" and is_type_detected and is_integer:
        return variable.median
    return getattr(variable, statistic)


def _convert_to_factor(values: pd.Series) -> pd.api.extensions.ExtensionArray:
    codes, levels = pd.factorize(values, sort=True)
    return pd.Categorical.from_codes(codes, pd.Index([format_level(x) for x in levels.tolist()]))
