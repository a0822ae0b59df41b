"""Non-focal factors, which `Effect` holds at the proportions of their levels."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.predictor import Predictor
from catreg.errors import CatregError, format_suggestion, match_argument
from catreg.prediction.effect_displays.arguments import GivenValues
from catreg.prediction.engine.catalog import VariableCatalog, parse_settings
from catreg.prediction.engine.grids import PredictionGrid, validate_grid_size
from catreg.prediction.engine.variables import DataVariable

SUM_TOLERANCE = 1e-8


def parse_given_values(
    catalog: VariableCatalog, focal_names: list[str], given_values: GivenValues
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return the values at which predictors are held, and the proportions of the other factors."""
    if isinstance(given_values, str):
        is_equal = match_argument("given_values", given_values, ("default", "equal")) == "equal"
        settings = {}
    else:
        is_equal, settings = False, parse_settings(given_values, "given_values")
    held = {name: x for name, x in settings.items() if catalog.has_variable(name)}
    variables = map(catalog.get_variable, catalog.predictors)
    factors = [x for x in variables if x.is_factor and not x.is_alternative_specific]
    dummy_names = [x.name + label for x in factors for label in x.level_labels]
    if unknown := [name for name in settings if name not in held and name not in dummy_names]:
        raise CatregError(
            f"given_values names {unknown[0]!r}, which is not a predictor or a level. "
            f"{format_suggestion(unknown[0], [*catalog.predictors, *dummy_names])}"
        )
    proportions = {
        x.name: _resolve_proportions(x, settings, is_equal)
        for x in factors
        if x.name not in focal_names and x.name not in held
    }
    return {name: x for name, x in held.items() if name not in focal_names}, proportions


def build_averaged_predictor(grid: PredictionGrid, proportions: Mapping[str, Array]) -> Predictor:
    """Average the linear predictors of `grid` over the levels of the factors in `proportions`."""
    if not proportions:
        return grid.to_case_frame().to_predictor()
    weights = _compute_cell_weights(grid.catalog, proportions)
    validate_grid_size(len(grid.table) * len(weights))
    table = grid.table.take(np.repeat(np.arange(len(grid.table)), len(weights)))
    codes = np.tile(list(weights), (len(grid.table), 1))
    levels = {
        name: grid.catalog.get_variable(name).levels.array.take(codes[:, j])
        for j, name in enumerate(proportions)
    }
    expanded = replace(grid, table=table.reset_index(drop=True).assign(**levels))
    predictor = expanded.to_case_frame().to_predictor()
    return predictor.average_consecutive_cases(np.array(list(weights.values())))


def _resolve_proportions(
    factor: DataVariable, settings: Mapping[str, Any], is_equal: bool
) -> Array:
    """As in R, the first level absorbs the remainder; if it cannot, the free levels are scaled."""
    proportions = np.ones(len(factor.level_labels)) if is_equal else factor.proportions
    requested = pd.Series([settings.get(factor.name + x, np.nan) for x in factor.level_labels])
    is_free = requested.isna().to_numpy()
    fixed = pd.to_numeric(requested[~is_free], errors="coerce").to_numpy(float)
    remainder = 1 - fixed.sum()
    is_short = remainder > SUM_TOLERANCE and not is_free.any()
    if not (fixed >= 0).all() or remainder < -SUM_TOLERANCE or is_short:
        raise CatregError(f"The given_values of {factor.name} must be proportions that sum to 1.")
    if is_free[0] and (other_total := proportions[is_free][1:].sum()) <= remainder:
        proportions[0] = remainder - other_total
    else:
        proportions[is_free] *= max(remainder, 0) / (proportions[is_free].sum() or 1)
    proportions[~is_free] = fixed
    return proportions


def _compute_cell_weights(
    catalog: VariableCatalog, proportions: Mapping[str, Array]
) -> dict[tuple[int, ...], float]:
    """Return signed weights on tuples of level codes that reproduce the average design.

    The full crossing grows exponentially. Only factors that share a term are crossed: the others
    stay at their modal level, and inclusion-exclusion corrects for that.
    """
    names, margins = list(proportions), list(proportions.values())
    terms = catalog.term_variables if catalog.derive is None else [tuple(names)]
    interactions = {
        subset
        for term in terms
        for subset in _enumerate_subsets(tuple(j for j, x in enumerate(names) if x in term))
    }
    signs: Counter[tuple[int, ...]] = Counter()
    for factors in sorted(interactions | {()}):
        for subset in _enumerate_subsets(factors):
            signs[subset] += (-1) ** (len(factors) - len(subset))
    modal_codes = [int(x.argmax()) for x in margins]
    weights: dict[tuple[int, ...], float] = {}
    for subset, sign in signs.items():
        for levels in product(*(np.flatnonzero(margins[j]) for j in subset)) if sign else ():
            overrides = dict(zip(subset, levels, strict=True))
            codes = tuple(int(overrides.get(j, code)) for j, code in enumerate(modal_codes))
            weight = sign * math.prod(margins[j][level] for j, level in overrides.items())
            weights[codes] = weights.get(codes, 0) + weight
    return weights


def _enumerate_subsets(items: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    return (subset for size in range(len(items) + 1) for subset in combinations(items, size))
