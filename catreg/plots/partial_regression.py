"""car's component-plus-residual plots and added-variable plots."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack

import numpy as np
lazy from matplotlib.axes import Axes

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.parameters import ModelTerm
from catreg.diagnostics.working_regression import WorkingRegression
from catreg.errors import CatregError, format_list, match_argument
from catreg.formula.formulas import Formula, as_formula
from catreg.formula.terms import expand_terms
from catreg.formula.values import Factor
from catreg.plots.canvas import PlotOutput
from catreg.plots.keywords import ScatterKeywords
from catreg.plots.options import OptionalAxes, PlotOptions, parse_options
from catreg.plots.palette import FOREGROUND_COLOR
from catreg.plots.scatter import (
    IdArgument,
    configure_axes,
    create_panels,
    draw_points,
    draw_smooth,
    find_largest,
    label_points,
    parse_id,
)
from catreg.plots.smoothing import DEFAULT_SPAN
from catreg.plots.text import arrange_level_labels, set_level_ticks
from catreg.prediction.effect_displays.arguments import merge_options

LINE_STYLE: dict[str, Any] = {"color": FOREGROUND_COLOR, "linewidth": 1.4, "gid": "line"}


def crPlots(
    model: FittedModel,
    terms: str | Sequence[str] = "~ .",
    *,
    id: IdArgument = False,
    line: bool = True,
    smooth: bool | Mapping[str, Any] = True,
    ax: OptionalAxes = None,
    **keywords: Unpack[ScatterKeywords],
) -> PlotOutput:
    """Plot each term's component plus the working residuals, like R's ``car::crPlots``.

    A smooth that departs from the dashed line suggests a transformation. A factor gets box plots,
    and a term of several columns, such as a spline, is plotted against its component.

    Parameters
    ----------
    model
        A generalized linear model without interactions.
    terms
        A one-sided formula, such as "~ age" or "~ . - sex", or the labels of terms.
    id
        Whether to label two extreme cases in each direction, or a dict with their number ``n``
        and the ``labels`` of all cases.
    line
        Whether to draw the least-squares line.
    smooth
        Whether to draw a local linear regression, or a dict with its ``span``.
    ax
        The matplotlib axes for a single term. By default, a new figure is created.
    **keywords
        Appearance options, such as ``main`` and ``col``. As in car, ``layout`` is (rows, columns).

    Returns
    -------
    Figure or Axes
        The new figure, or ``ax``.

    Examples
    --------
    >>> fit = glm("survived ~ age + sex", binomial, data("Donner"))
    >>> [ax.get_xlabel() for ax in crPlots(fit).axes]
    ['age', 'sex']
    """
    regression = WorkingRegression.from_fit(model, "crPlots()")
    options = _parse_grid_options(keywords, ["terms", "id", "line", "smooth"], ax)
    require_flag("line", line)
    span, (label_count, labels) = _parse_span(smooth), parse_id(model, id)
    if interactions := [term.label for term in model.spec.terms if len(term.variables) > 1]:
        raise CatregError(
            f"crPlots() is not defined for a model with interactions ({format_list(interactions)})."
            " Use plot(predictorEffects(fit, residuals=True))."
        )
    selected, is_included = _select_terms(model, terms), regression.is_included
    residuals = np.where(is_included, regression.compute_residuals("working"), np.nan)
    title = "Component + Residual Plots" if len(selected) > 1 else ""
    canvas, axes = create_panels(len(selected), options, title)
    for panel, term in zip(axes, selected, strict=True):
        columns = regression.design[:, term.members]
        component = columns @ np.nan_to_num(model.estimates[term.members])
        component -= component.mean() if model.spec.intercept_mask.any() else 0
        y, x_label = component + residuals, term.label
        value = model.training_data.frame[term.variables[0]]
        if isinstance(value, Factor):
            _draw_box_plots(panel, value, y)
        else:
            x = columns[:, 0]
            if columns.shape[1] > 1:
                x, x_label = component, f"Component of {term.label}"
            draw_points(panel, x, y, options)
            if line and np.ptp(x[is_included]) > 0:
                polynomial = np.polynomial.Polynomial.fit(x[is_included], y[is_included], 1)
                panel.plot(*polynomial.linspace(2), linestyle="--", **LINE_STYLE)
            if span is not None:
                draw_smooth(panel, x, y, span)
            extremes = find_largest(label_count, np.abs(residuals), np.abs(x - x.mean()))
            label_points(panel, x, y, labels, extremes)
        y_label = f"Component+Residual({model.formula.response_label})"
        configure_axes(panel, options, x_label, y_label)
    return canvas.finalize()


def avPlots(
    model: FittedModel,
    terms: str | Sequence[str] = "~ .",
    intercept: bool = False,
    *,
    id: IdArgument = True,
    type: str = "Wang",
    ax: OptionalAxes = None,
    **keywords: Unpack[ScatterKeywords],
) -> PlotOutput:
    """Plot the response against each column, given the others, like R's ``car::avPlots``.

    The y axis has the Pearson residuals of the model without the column, and the x axis the
    residuals of the column's regression on the other columns.

    Parameters
    ----------
    model
        A generalized linear model.
    terms
        A one-sided formula, such as "~ age" or "~ . - sex", or the labels of terms.
    intercept
        Whether the intercept gets a panel.
    id
        Whether to label two extreme cases in each direction, or a dict with their number ``n``
        and the ``labels`` of all cases.
    type
        "Wang" weights the column's regression by the working weights; "Weisberg" does not.
    ax
        The matplotlib axes for a single column. By default, a new figure is created.
    **keywords
        Appearance options, such as ``main`` and ``col``. As in car, ``layout`` is (rows, columns).

    Returns
    -------
    Figure or Axes
        The new figure, or ``ax``.

    Examples
    --------
    >>> fit = glm("survived ~ age + sex", binomial, data("Donner"))
    >>> [ax.get_xlabel() for ax in avPlots(fit).axes]
    ['age | others', 'sexMale | others']
    """
    regression = WorkingRegression.from_fit(model, "avPlots()")
    options = _parse_grid_options(keywords, ["terms", "intercept", "id", "type"], ax)
    require_flag("intercept", intercept)
    is_weighted = match_argument("type", type, ("Wang", "Weisberg")) == "Wang"
    label_count, labels = parse_id(model, id)
    is_selected = np.any([term.members for term in _select_terms(model, terms)], axis=0)
    is_selected |= model.spec.intercept_mask & bool(intercept)
    indices = np.flatnonzero(is_selected & regression.is_estimated)
    if not len(indices):
        raise CatregError(f"Every column of terms={terms!r} is aliased. Select another term.")
    title = "Added-Variable Plots" if len(indices) > 1 else ""
    canvas, axes = create_panels(len(indices), options, title)
    for panel, index in zip(axes, indices, strict=True):
        x, y = _compute_added_variable(regression, int(index), is_weighted)
        draw_points(panel, x, y, options)
        is_included = regression.is_included
        polynomial = np.polynomial.Polynomial.fit(x[is_included], y[is_included], 1)
        panel.plot(*polynomial.linspace(2), **LINE_STYLE)
        x_label = f"{model.spec.labels[index]} | others"
        configure_axes(panel, options, x_label, f"{model.formula.response_label} | others")
        extremes = find_largest(label_count, np.abs(y - polynomial(x)), np.abs(x - np.nanmean(x)))
        label_points(panel, x, y, labels, extremes)
    return canvas.finalize()


def _compute_added_variable(
    regression: WorkingRegression, index: int, is_weighted: bool
) -> tuple[Array, Array]:
    """Return the residuals of the column `index` and of the response, given the other columns."""
    fit, keep = regression.fit, regression.is_estimated.copy()
    keep[index] = False
    coefficients = fit.solution.refit_constrained(keep).coefficients
    reduced = WorkingRegression(
        fit.replace_estimate(replace(fit.estimate, coefficients=coefficients))
    )
    root_weights = np.sqrt(regression.weights if is_weighted else regression.is_included * 1.0)
    column, others = regression.design[:, index], regression.design[:, keep]
    others = others / np.linalg.norm(others, axis=0)
    slopes = np.linalg.lstsq(others * root_weights[:, None], column * root_weights)[0]
    x, y = column - others @ slopes, reduced.compute_residuals("pearson")
    return np.where(regression.is_included, x, np.nan), np.where(regression.is_included, y, np.nan)


def _draw_box_plots(ax: Axes, factor: Factor, y: Array) -> None:
    groups = [y[(factor.codes == code) & np.isfinite(y)] for code in range(len(factor.levels))]
    ax.boxplot(groups, positions=range(len(groups)), widths=0.5)
    set_level_ticks(ax.xaxis, *arrange_level_labels(factor.levels, 3.0))


def _parse_grid_options(
    keywords: Mapping[str, object], parameters: Sequence[str], ax: OptionalAxes
) -> PlotOptions:
    """Convert car's `layout` of rows and columns to lattice's order."""
    options = parse_options(keywords, ScatterKeywords, parameters, ax=ax)
    return options if options.layout is None else replace(options, layout=options.layout[::-1])


def _parse_span(smooth: bool | Mapping[str, Any]) -> float | None:
    if not isinstance(smooth, Mapping):
        require_flag("smooth", smooth)
        return DEFAULT_SPAN if smooth else None
    span = merge_options("smooth", smooth, span=DEFAULT_SPAN)["span"]
    if not (isinstance(span, Real) and 0 < float(span) <= 1):
        raise CatregError(f"smooth['span']={span!r} must be above 0 and at most 1.")
    return float(span)


def _select_terms(fit: FittedModel, terms: str | Sequence[str]) -> list[ModelTerm]:
    by_label = {term.label: term for term in fit.spec.terms}
    labels = [str(label) for label in np.atleast_1d(terms)]
    if isinstance(terms, str) and terms.lstrip().startswith("~") and by_label:
        formula = Formula(None, fit.formula.parts).apply_update(as_formula(terms))
        by_variables = {frozenset(term.variables): term.label for term in fit.spec.terms}
        requested = expand_terms(formula.parts[0], ()).terms
        labels = [by_variables.get(frozenset(term), ":".join(term)) for term in requested if term]
    if not by_label or not labels:
        raise CatregError(f"terms={terms!r} selects no term of the model, so there is no plot.")
    return [by_label[match_argument("terms", label, by_label)] for label in labels]
