"""The types and the parsing of the arguments of `Effect`."""

from collections.abc import Callable, Mapping
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from catreg.arguments import require_known_keys
from catreg.arrays import Array
from catreg.errors import CatregError, format_list, match_argument
from catreg.inference.covariance import VcovArgument
from catreg.prediction.engine.case_frames import DeriveArgument
from catreg.prediction.engine.catalog import VariableCatalog, parse_settings
from catreg.prediction.engine.intervals import SeedArgument
from catreg.prediction.engine.variables import DataVariable, compute_mean_or_mode

DEFAULT_XLEVELS = 5
DEFAULT_FOCAL_LEVELS = 50

type XLevels = int | Mapping[str, Any] | None
type GivenValues = str | Mapping[str, Any] | pd.Series | None
type TypicalArgument = str | Callable[[Any], Any] | None


class EffectKeywords(TypedDict, total=False):
    """The keyword-only parameters of `Effect`."""

    given_values: GivenValues
    typical: TypicalArgument
    confidence_level: float | None
    level: float
    latent: bool
    wts: bool
    residuals: bool
    partial_residuals: bool
    vcov_: VcovArgument
    sims: int | None
    seed: SeedArgument
    derive: DeriveArgument


class PredictorEffectOptions(EffectKeywords, total=False):
    fixed_predictors: Mapping[str, Any] | None
    vcov: VcovArgument
    se: bool | Mapping[str, Any]


class EffectOptions(PredictorEffectOptions, total=False):
    xlevels: XLevels


def merge_options(argument: str, options: object, **defaults: Any) -> dict[str, Any]:
    """Override `defaults` with a dict whose keys may have R's dotted spelling."""
    if not isinstance(options, Mapping | None):
        raise CatregError(f"{argument} must be a dict with keys among {format_list(defaults)}.")
    overrides = {name.replace(".", "_"): x for name, x in (options or {}).items()}
    require_known_keys(argument, overrides, defaults)
    return defaults | overrides


def parse_xlevels(
    catalog: VariableCatalog, xlevels: object, default: int = DEFAULT_XLEVELS
) -> tuple[dict[str, Any], Any]:
    """Return the settings by variable name, and the setting of all other variables."""
    if not isinstance(xlevels, Mapping):
        return {}, default if xlevels is None else xlevels
    settings = parse_settings(xlevels, "xlevels")
    return {catalog.get_variable(name).name: x for name, x in settings.items()}, default


def build_focal_values(
    catalog: VariableCatalog, names: list[str], xlevels: XLevels
) -> dict[str, pd.Series]:
    settings, default = parse_xlevels(catalog, xlevels)
    focal_values = {}
    for name in names:
        variable, setting = catalog.get_focal_variable(name), settings.get(name, default)
        if isinstance(setting, str | range) or np.ndim(setting) > 0:
            values = variable.parse_values(setting)
        else:
            values = variable.build_even_values(setting)
            if not variable.is_factor:
                values = pd.Series(_round_distinct(values.to_numpy()))
        focal_values[name] = values
    return focal_values


def compute_typical_value(typical: TypicalArgument, variable: DataVariable) -> Any:
    if typical is None or variable.is_factor:
        return compute_mean_or_mode(variable)
    if callable(typical):
        return variable.apply_summary(typical)
    return getattr(variable, match_argument("typical", typical, ("mean", "median")))


def _round_distinct(values: Array) -> Array:
    """Round to the fewest significant digits that keep `values` distinct."""
    magnitudes: Array = np.where(values == 0, 1, np.abs(values))
    logarithms: Array = np.log10(magnitudes)
    exponents: Array = np.floor(logarithms)
    for digits in range(1, 16):
        units: Array = 10.0 ** (exponents + 1 - digits)
        multiples: Array = np.round(values / units)
        rounded: Array = np.array([float(f"{x:.15g}") for x in multiples * units])
        if len(np.unique(rounded)) == len(values):
            return rounded
    return values
