"""The `variables` argument: the values at which a variable is predicted or compared."""

from collections.abc import Callable, Iterable
from itertools import combinations, pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from catreg.errors import CatregError, format_list, match_argument
from catreg.formula.inputs.columns import format_level
from catreg.prediction.engine.case_frames import CaseFrame
from catreg.prediction.engine.catalog import VariableCatalog, parse_selection
from catreg.prediction.engine.grids import add_alternative_column
from catreg.prediction.engine.variables import DataVariable
from catreg.prediction.marginaleffects.arguments import VariablesArgument


class NumericSpan(NamedTuple):
    labels: tuple[str, str]
    compute_endpoints: Callable[[DataVariable], Any]


PAIRINGS: dict[str, Callable[[range], Iterable[tuple[int, int]]]] = {
    "reference": lambda x: product(x[:1], x[1:]),
    "sequential": pairwise,
    "pairwise": lambda x: combinations(x, 2),
    "all": lambda x: product(x, x),
    "minmax": lambda x: [(x[0], x[-1])],
    "revreference": lambda x: product(x[1:], x[:1]),
    "revsequential": lambda x: pairwise(x[::-1]),
    "revpairwise": lambda x: combinations(x[::-1], 2),
}
SPANS = {
    "sd": NumericSpan(
        ("(x - sd/2)", "(x + sd/2)"), lambda x: [x.mean - x.sd / 2, x.mean + x.sd / 2]
    ),
    "2sd": NumericSpan(("(x - sd)", "(x + sd)"), lambda x: [x.mean - x.sd, x.mean + x.sd]),
    "iqr": NumericSpan(("Q1", "Q3"), lambda x: x.compute_quantiles([0.25, 0.75])),
    "minmax": NumericSpan(("Min", "Max"), lambda x: x.range),
}
PREDICTION_SUMMARIES: dict[str, Callable[[DataVariable], Any]] = {
    "fivenum": DataVariable.compute_fivenum,
    "threenum": lambda x: [x.mean + k * x.sd for k in (-1, 0, 1)],
    **{name: span.compute_endpoints for name, span in SPANS.items()},
}


class VariableChange(NamedTuple):
    variable: DataVariable
    low: pd.Series
    """One value, or one for each case."""
    high: pd.Series
    labels: tuple[str, ...]
    """Those of the two endpoints, or one label for a step from the observed values."""


def parse_prediction_values(
    catalog: VariableCatalog, variables: VariablesArgument
) -> dict[str, pd.Series]:
    """Return the values at which `predictions` repeats the cases."""
    focal_values = {}
    for name, setting in parse_selection(variables, "variables").items():
        variable = catalog.get_focal_variable(name)
        if setting is None and (variable.is_factor or variable.is_binary):
            values = variable.levels
        elif variable.is_factor or not isinstance(setting, str | None):
            values = variable.parse_values(setting)
        else:
            summary = match_argument(variable.name, setting or "fivenum", PREDICTION_SUMMARIES)
            values = pd.Series(PREDICTION_SUMMARIES[summary](variable))
        focal_values[name] = values.drop_duplicates()
    return add_alternative_column(catalog, focal_values)


def parse_contrast_variables(
    catalog: VariableCatalog, variables: VariablesArgument
) -> list[tuple[DataVariable, Any]]:
    """Return each variable and its setting in R's order, with one entry per alternative."""
    if variables is None:
        if not catalog.regressors:
            raise CatregError("The model has no predictors, so it has no marginal effects.")
        variables = catalog.regressors
    settings = parse_selection(variables, "variables")
    focal = sorted(map(catalog.get_focal_variable, settings), key=lambda x: x.column)
    return [(part, settings[x.name]) for x in focal for part in catalog.split_by_alternative(x)]


def build_discrete_changes(
    catalog: VariableCatalog, cases: CaseFrame, variable: DataVariable, setting: Any
) -> list[VariableChange]:
    pooled = catalog.get_variable(variable.column)  # over all alternatives
    if callable(setting):
        setting = setting(cases.get_case_values(variable.column, variable.alternative))
    if isinstance(setting, pd.DataFrame):
        if setting.shape != (len(cases), 2):
            raise CatregError(
                f"The frame for {variable.name} must have a low and a high column of "
                f"{len(cases)} rows, not shape {setting.shape}."
            )
        low, high = (pooled.parse_values(x) for _, x in setting.items())
        return [VariableChange(variable, low, high, ("custom",))]
    if np.ndim(setting) == 1 and len(setting) == 2:
        endpoints = pooled.parse_values(setting)
        return [_build_change(variable, endpoints if pooled.is_factor else endpoints.sort_values())]
    if pooled.is_factor or (pooled.is_binary and setting is None):
        name = match_argument(variable.name, "reference" if setting is None else setting, PAIRINGS)
        levels = pooled.levels if pooled.is_factor else pd.Series([0.0, 1.0])
        pairs = PAIRINGS[name](range(len(levels)))
        return [_build_change(variable, levels.iloc[list(pair)]) for pair in pairs]
    if isinstance(setting, str):
        span = SPANS[match_argument(variable.name, setting, SPANS)]
        change = _build_change(variable, pd.Series(span.compute_endpoints(variable)))
        return [change._replace(labels=span.labels)]
    steps = pd.to_numeric(np.ravel(1 if setting is None else setting), errors="coerce")
    if len(steps) != 1 or not np.isfinite(steps).all():
        raise CatregError(
            f"The change in {variable.name} must be one finite step, a move between two values, "
            f"or one of {format_list(SPANS)}."
        )
    values, step = cases.get_numeric_values(variable), float(steps[0])
    label = "+" * (step >= 0) + format_level(step)
    return [VariableChange(variable, values, values + step, (label,))]


def build_central_change(cases: CaseFrame, variable: DataVariable, eps: float) -> VariableChange:
    """Return the change from `x - eps / 2` to `x + eps / 2`."""
    if not (isinstance(eps, int | float) and eps > 0):
        raise CatregError(f"eps={eps!r} must be a small positive number.")
    values = cases.get_numeric_values(variable)
    return VariableChange(variable, values - eps / 2, values + eps / 2, ())


def _build_change(variable: DataVariable, endpoints: pd.Series) -> VariableChange:
    labels = tuple(format_level(x) for x in endpoints.tolist())
    return VariableChange(variable, endpoints.iloc[[0]], endpoints.iloc[[1]], labels)
