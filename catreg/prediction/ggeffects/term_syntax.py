"""The `terms` argument of `ggpredict`, which states values as in "age [20:60 by=5]"."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.data.scope import capture_scope
from catreg.errors import CatregError, format_suggestion
from catreg.formula.syntax import Name
from catreg.formula.values import Matrix, parse_number
from catreg.prediction.engine.catalog import VariableCatalog, parse_names, parse_selection
from catreg.prediction.engine.grids import validate_grid_size
from catreg.prediction.engine.variables import DataVariable

TERM_PATTERN = re.compile(r"\s*(.*?)\s*(?:\[(.*)\]\s*)?", re.DOTALL)
RANGE_PATTERN = re.compile(r"([^:\s]+)\s*:\s*([^\s,]+)(?:[\s,]+by\s*=\s*(\S+))?")
COUNT_PATTERN = re.compile(r"n\s*=\s*(\d+)")
PERCENTILE_PATTERN = re.compile(r"percentile(\d\d?)")

SUMMARIES: dict[str, Callable[[DataVariable], Array]] = {
    "minmax": lambda x: x.compute_quantiles([0, 1]),
    "meansd": lambda x: x.mean + x.sd * np.array([-1, 0, 1]),
    "zeromax": lambda x: np.array([0, x.range[1]]),
    "terciles": lambda x: x.compute_quantiles([0, 1 / 3, 2 / 3, 1]),
    "terciles2": lambda x: x.compute_quantiles([1 / 3, 2 / 3]),
    **dict.fromkeys(
        ["quart", "quartiles", "fivenum"], lambda x: x.compute_quantiles([0, 0.25, 0.5, 0.75, 1])
    ),
    **dict.fromkeys(
        ["quart2", "quartiles2", "threenum"], lambda x: x.compute_quantiles([0.25, 0.5, 0.75])
    ),
}
TRANSFORMS: dict[str, Callable[[Array], Array]] = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt}


def parse_terms(
    catalog: VariableCatalog, terms: str | Sequence[str] | Mapping[str, Any]
) -> dict[str, pd.Series]:
    """Return the values of each focal variable."""
    focal_values = {}
    if isinstance(terms, Mapping):
        for index, (name, setting) in enumerate(parse_selection(terms, "terms").items()):
            variable = catalog.get_focal_variable(name)
            if setting is None:
                focal_values[name] = _select_default_values(catalog, variable, index == 0)
            else:
                focal_values[name] = variable.parse_values(setting)
        return focal_values
    if isinstance(terms, str) and terms.lstrip().startswith("~"):
        terms = terms.lstrip()[1:].replace("*", "+").split("+")
    for index, term in enumerate(parse_names(terms)):
        match = None if catalog.has_variable(term) else TERM_PATTERN.fullmatch(term)
        name, text = (term, None) if match is None else match.groups()
        variable = catalog.get_focal_variable(name)
        if text is None:
            values = _select_default_values(catalog, variable, index == 0)
        else:
            values = _parse_brackets(variable, text.strip())
        focal_values[name] = values.drop_duplicates()
    return focal_values


def _select_default_values(
    catalog: VariableCatalog, variable: DataVariable, is_first: bool
) -> pd.Series:
    if variable.is_factor:
        return variable.levels
    distinct = np.unique(variable.numbers)
    if not is_first:
        return pd.Series(distinct) if len(distinct) < 10 else _parse_brackets(variable, "meansd")
    # Round numbers would miss the curvature of a spline or a power, or leave a log's domain.
    labels = catalog.find_formula_labels(variable.column)
    prototypes = catalog.fit.spec.frame_spec.prototypes
    if len(distinct) < 20 or any(isinstance(prototypes[x], Matrix) or "^" in x for x in labels):
        return pd.Series(distinct)
    values = _compute_round_breaks(*variable.range, len(distinct))
    allows_nonpositive = catalog.is_untransformed(variable.column) or distinct[0] <= 0
    return pd.Series(values if allows_nonpositive else values[values > 0])


def _parse_brackets(variable: DataVariable, text: str) -> pd.Series:
    if text == "all":
        return variable.levels if variable.is_factor else pd.Series(np.unique(variable.numbers))
    if variable.is_factor and text in variable.level_labels:
        return variable.parse_values(text)
    if match := RANGE_PATTERN.fullmatch(text):
        start, stop, step = (parse_number(x or "1") for x in match.groups())
        return variable.parse_values(_build_sequence(text, start, stop, step))
    items = [item.strip().strip("'\"") for item in text.split(",")]
    if variable.is_factor:
        return variable.parse_values(_lookup_vector(text, items))
    if match := COUNT_PATTERN.fullmatch(text):
        return variable.build_even_values(int(match[1]))
    if text in SUMMARIES:
        return _round_summaries(variable, SUMMARIES[text](variable))
    if match := PERCENTILE_PATTERN.fullmatch(text):
        tail = (1 - int(match[1]) / 100) / 2
        probabilities = np.arange(tail, 1 - tail + 1e-9, 0.05)
        return _round_summaries(variable, variable.compute_quantiles(probabilities))
    if text in TRANSFORMS:
        with np.errstate(all="ignore"):
            return variable.parse_values(TRANSFORMS[text](np.unique(variable.numbers)))
    values = _lookup_vector(text, [parse_number(item) for item in items])
    if pd.Series(values).isna().any():
        raise CatregError(
            f"Cannot parse [{text}] as values of {variable.name}. List numbers, as in [1, 2] or "
            f"[0:10 by=2], or name a summary. {format_suggestion(text, ['all', *SUMMARIES])}"
        )
    return variable.parse_values(values)


def _lookup_vector(name: str, default: object) -> object:
    """As in R, the brackets may name a vector in the caller's scope."""
    return capture_scope([Name(name)], ()).get(name, default)


def _build_sequence(text: str, start: float, stop: float, step: float) -> Array:
    if not (math.isfinite(start + stop + step) and step > 0):
        raise CatregError(f"Cannot parse [{text}] as a range, such as [0:10] or [0:10 by=2].")
    value_count = math.floor(abs(stop - start) / step + 1e-10) + 1
    validate_grid_size(value_count)
    return np.round(start + math.copysign(step, stop - start) * np.arange(value_count), 12)


def _round_summaries(variable: DataVariable, values: Array) -> pd.Series:
    """Round to R's one or two decimals, or to more if the variable's scale requires them."""
    min_decimals = 1 - math.floor(math.log10(variable.sd or 1))
    decimals = 1 if variable.is_integer_valued else max(2, min_decimals)
    return pd.Series(np.unique(values.round(decimals)))


def _compute_round_breaks(low: float, high: float, distinct_count: int) -> Array:
    """Cover [low, high] in steps of 1, 2 or 5 times a power of ten."""
    span = high - low
    if span < 100:
        interval_count = 16 if distinct_count <= 50 else 8 if distinct_count <= 100 else 5
    else:
        interval_count = 25 if span <= 10_000 else 125
    raw_step = span / interval_count
    power = math.floor(math.log10(raw_step))
    step = 10.0**power * (1, 2, 5, 10)[np.searchsorted([1.4, 2.8, 7], raw_step / 10.0**power)]
    multiples = np.arange(math.floor(low / step + 1e-10), math.ceil(high / step - 1e-10) + 1)
    return np.asarray(np.round(multiples * step, max(0, -power)))
