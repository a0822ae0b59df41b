"""Plots of a fit's probabilities against its predictors."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import numpy as np

from catreg.arguments import require_count
from catreg.core.model import FittedModel
from catreg.errors import CatregError
from catreg.inference.covariance import VcovArgument
from catreg.plots.canvas import PlotOutput
from catreg.plots.displays import draw_displays
from catreg.plots.facets import Facets, format_label_value
from catreg.plots.keywords import CurveKeywords
from catreg.plots.options import OptionalAxes, parse_options
from catreg.prediction.engine.case_frames import DeriveArgument
from catreg.prediction.engine.catalog import VariableCatalog
from catreg.prediction.engine.intervals import SeedArgument
from catreg.prediction.grid_curves import probability_curves

type PredictorsArgument = str | Iterable[str] | Mapping[str, Any]
"""The names of predictors, or their values by name."""

FIT_PARAMETERS = (
    *("x_var", "others", "by", "n_x_values", "typical", "conf_level", "digits_main"),
    *("vcov", "sims", "seed", "derive"),
)


def plot_fit(
    fit: FittedModel,
    x_var: PredictorsArgument | None = None,
    others: Mapping[str, Any] | None = None,
    *,
    by: PredictorsArgument = (),
    n_x_values: int = 100,
    typical: str = "reference",
    conf_level: float | None = 0.95,
    digits_main: int = 4,
    vcov: VcovArgument = None,
    sims: int | None = None,
    seed: SeedArgument = None,
    derive: DeriveArgument = None,
    ax: OptionalAxes = None,
    **keywords: Unpack[CurveKeywords],
) -> PlotOutput:
    if not conf_level:
        keywords["confint"] = False
    options = parse_options(keywords, CurveKeywords, FIT_PARAMETERS, ax=ax)
    if not isinstance(others, Mapping | None):
        raise CatregError('others must be a dict of values, such as {"children": "absent"}.')
    others = others or {}
    multivalued = {name: x for name, x in others.items() if np.ndim(x) == 1 and len(x) > 1}
    fixed_values = {name: x for name, x in others.items() if name not in multivalued}
    panel_values = _parse_predictors("by", by) | multivalued
    assigned_names = {*panel_values, *fixed_values}
    if x_var is None:
        names = [
            name for name in VariableCatalog(fit, derive).regressors if name not in assigned_names
        ]
        x_var = names if ax is None else names[:1]
    x_values = _parse_predictors("x_var", x_var)
    if not x_values:
        raise CatregError("The model has no predictor left for the x axis. Pass one as x_var.")
    if duplicates := [name for name in x_values if name in assigned_names]:
        raise CatregError(f"{duplicates[0]!r} is x_var, so omit it from others and by.")
    results = [
        probability_curves(
            fit,
            {name: values} | panel_values,
            fixed_values,
            points=n_x_values,
            typical=typical,
            level=conf_level or 0.95,
            vcov=vcov,
            sims=sims,
            seed=seed,
            derive=derive,
        )
        for name, values in x_values.items()
    ]
    held_values = {name: x for curves in results for name, x in curves.fixed_values.items()}
    title = _format_title(
        fit, held_values, fixed_values, require_count("digits_main", digits_main, 1)
    )
    if title and len(results) > 1:
        title = f"Where not varied: {title}"
    displays = [Facets.from_result(curves, options, "lines") for curves in results]
    return draw_displays(displays, options, title)


def _format_title(
    fit: FittedModel, held_values: Mapping[str, Any], fixed_values: Mapping[str, Any], digits: int
) -> str:
    """List the non-focal values. A variable with one for each alternative appears by name only."""
    values = {
        name: held_values.get(name, fixed_values.get(name))
        for name in [*fit.spec.predictor_names, *fixed_values]
    }
    assignments = [
        f"{name} = {format_label_value(x, digits)}" for name, x in values.items() if x is not None
    ]
    parts = [", ".join(assignments)]
    if varying_names := [
        name
        for name, x in values.items()
        if x is None and any(f"{name}:{outcome}" in held_values for outcome in fit.outcomes)
    ]:
        parts.append(f"typical of each alternative: {', '.join(varying_names)}")
    return "; ".join(filter(None, parts))


def _parse_predictors(argument: str, value: PredictorsArgument) -> dict[str, Any]:
    """Return values by predictor name, with None where the data determines them."""
    names = [value] if isinstance(value, str) or not np.iterable(value) else list(value)
    if not all(isinstance(name, str) for name in names):
        raise CatregError(f"{argument} takes the names of predictors, or a dict of their values.")
    return dict(value) if isinstance(value, Mapping) else dict.fromkeys(map(str, names))
