"""Plots of the results of the prediction tools, and of tables of estimates."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import pandas as pd

from catreg.errors import CatregError, match_argument
from catreg.plots.canvas import PlotOutput
from catreg.plots.displays import draw_displays
from catreg.plots.facets import Facets, PredictionResult, convert_to_factor
from catreg.plots.forest import Forest, build_constant_factor, draw_forest, factorize_labels
from catreg.plots.keywords import CurveKeywords, ForestKeywords
from catreg.plots.options import OptionalAxes, PlotOptions, parse_options
from catreg.plots.pair_grid import pairs
from catreg.plots.partial_residuals import draw_partial_residuals
from catreg.prediction.effect_displays.results import Eff, EffList
from catreg.prediction.engine.curves import TERM_COLUMN, Curves

INTERVAL_COLUMNS = ["estimate", "conf.low", "conf.high"]


def plot_result(
    result: PredictionResult,
    x_var: str | None = None,
    *,
    ax: OptionalAxes = None,
    **keywords: Unpack[CurveKeywords],
) -> PlotOutput:
    curves = result.curves
    if curves.focal in ((), (TERM_COLUMN,)):
        all_keywords = keywords if x_var is None else {**keywords, "x_var": x_var}
        return _draw_averages(curves, parse_options(all_keywords, ForestKeywords, ax=ax))
    options = parse_options(keywords, CurveKeywords, ax=ax, x_var=x_var)
    return draw_result(result, options, "panels" if isinstance(result, Eff) else "lines")


def draw_result(result: PredictionResult, options: PlotOptions, default_style: str) -> PlotOutput:
    """With `ax`, the default style is "lines", which needs a single panel."""
    style = default_style if options.ax is None else "lines"
    displays = [Facets.from_result(result, options, style)]
    output = draw_displays(displays, options)
    if isinstance(result, Eff):
        draw_partial_residuals(output, [result], displays)
    return output


def plot_effect_list(
    results: EffList,
    selection: int | str | None = None,
    rows: int | None = None,
    cols: int | None = None,
    *,
    x_var: str | None = None,
    ax: OptionalAxes = None,
    **keywords: Unpack[CurveKeywords],
) -> PlotOutput:
    parameters = "selection", "rows", "cols"
    options = parse_options(keywords, CurveKeywords, parameters, ax=ax, x_var=x_var)
    effects: Sequence[Eff] = list(results.effects.values())
    if not effects:
        raise CatregError("There are no effects to plot: the model has no predictors.")
    if selection is not None:
        by_key: dict[str | int, Eff] = dict([*results.effects.items(), *enumerate(effects, 1)])
        effects = [by_key[match_argument("selection", selection, by_key)]]
    if not all(x is None or (isinstance(x, int) and x > 0) for x in (rows, cols)):
        raise CatregError(f"rows={rows!r} and cols={cols!r} must be positive integers.")
    displays = [Facets.from_result(effect, options, "lines") for effect in effects]
    displays_per_row = cols or (rows and math.ceil(len(displays) / rows))
    output = draw_displays(displays, options, displays_per_row=displays_per_row)
    draw_partial_residuals(output, effects, displays)
    return output


def plot_frame(frame: pd.DataFrame, *args: Any, **keywords: Any) -> PlotOutput:
    """Draw a table of estimates as a forest plot and, as R does, any other frame with `pairs`."""
    if args or not all(name in frame for name in INTERVAL_COLUMNS):
        return pairs(frame, *args, **keywords)
    label_parts = frame.reset_index().select_dtypes(exclude="number").to_numpy()
    labels = [", ".join(map(str, parts)) for parts in label_parts]
    if not any(labels) or len(set(labels)) < len(labels):
        raise CatregError(
            "The rows of this table of estimates have no unique labels. Plot predictions before "
            "selecting rows from them, or label the rows with an index."
        )
    constant = build_constant_factor(len(frame))
    values = frame[INTERVAL_COLUMNS].to_numpy(float)
    forest = Forest(values, factorize_labels(labels), constant, constant, "Estimate", null=None)
    ax = keywords.pop("ax", None)
    return draw_forest(forest, parse_options(keywords, ForestKeywords, ax=ax))


def _draw_averages(curves: Curves, options: PlotOptions) -> PlotOutput:
    """Averages have no x variable, so draw a row for each term, or else for each outcome."""
    table = curves.table
    constant = build_constant_factor(len(table))
    forest = Forest(
        table[["estimate", "lower", "upper"]].to_numpy(float),
        rows=convert_to_factor(table[TERM_COLUMN if curves.focal else "outcome"]),
        series=factorize_labels(table["outcome"], curves.ordered) if curves.focal else constant,
        panels=constant,
        quantity=curves.quantity,
        series_name=curves.response,
        null=curves.null,
        notes=curves.notes,
    )
    return draw_forest(forest, options)
