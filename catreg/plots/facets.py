"""Assignment of the variables of a table of predictions to the x axis, the lines and the panels."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
lazy from matplotlib.dates import date2num

from catreg.arrays import Array, Mask
from catreg.errors import CatregError, format_list, match_argument
from catreg.formatting.numbers import format_number
from catreg.formula.inputs.columns import as_value, format_level
from catreg.formula.values import Factor
from catreg.plots.canvas import MAX_PANEL_COLUMNS, compute_grid_shape
from catreg.plots.marks import Trace
from catreg.plots.options import PlotOptions
from catreg.plots.palette import LineStyle, build_line_styles
from catreg.prediction.effect_displays.results import Eff
from catreg.prediction.engine.curves import TERM_COLUMN, Curves
from catreg.prediction.engine.estimate_table import EstimateTable
from catreg.prediction.engine.grids import ALTERNATIVE_COLUMN

type PredictionResult = Eff | EstimateTable | Curves

MAX_PANELS = 64
MAX_FACET_LEVELS = 12
CASE_COLUMN = "rowid"


class FacetVariable(NamedTuple):
    name: str
    factor: Factor


class Panel(NamedTuple):
    row: int
    column: int
    top_label: str
    right_label: str
    traces: list[Trace]


@dataclass(frozen=True, eq=False)
class Facets:
    """One table of predictions as a grid of panels."""

    curves: Curves
    options: PlotOptions
    style: str
    x: pd.Series
    line_variable: FacetVariable | None
    panel_variables: tuple[FacetVariable, ...]
    """The first varies over the columns of the grid."""
    outcome: FacetVariable
    reference_lines: Mapping[str, float]
    """By label: the value of no effect, or the thresholds of a latent response."""

    @classmethod
    def from_result(
        cls, result: PredictionResult, options: PlotOptions, default_style: str
    ) -> Self:
        curves = result.curves
        table = _select_distinct_rows(curves)
        x_name = match_argument("x_var", options.x_var or _choose_x_variable(result), curves.focal)
        conditions = {
            name: FacetVariable(name, convert_to_factor(table[name]))
            for name in curves.focal
            if name != x_name
        }
        outcomes = convert_to_factor(table["outcome"])
        outcome = FacetVariable(
            curves.response, replace(outcomes, kind="ordered" if curves.ordered else "factor")
        )
        style = _resolve_style(options, default_style)
        _validate_y_scale(curves, options, style)
        line_variable, panel_variables = _assign_variables(outcome, conditions, style, options)
        reference_lines = {} if curves.null is None else {"": curves.null}
        if isinstance(result, Eff) and result.thresholds is not None:
            reference_lines = {str(name): value for name, value in result.thresholds.items()}
        return cls(
            curves=replace(curves, table=table),
            options=replace(options, use_splines=options.use_splines and curves.is_probability),
            style=style,
            x=table[x_name],
            line_variable=line_variable,
            panel_variables=panel_variables,
            outcome=outcome,
            reference_lines=reference_lines,
        )

    @cached_property
    def x_factor(self) -> Factor | None:
        value = as_value(self.x)
        return value.drop_unused_levels() if isinstance(value, Factor) else None

    @cached_property
    def x_coordinates(self) -> Array:
        return convert_to_coordinates(self.x) if self.x_factor is None else self.x_factor.codes

    @cached_property
    def values(self) -> Array:
        """(3, rows): the estimates, and their lower and upper limits."""
        return self.curves.table[["estimate", "lower", "upper"]].to_numpy(float).T

    @property
    def color_factor(self) -> Factor:
        """An outcome keeps its color when it has a separate panel."""
        return (self.line_variable or self.outcome).factor

    @cached_property
    def line_styles(self) -> list[LineStyle]:
        factor = self.color_factor
        styles = build_line_styles(factor.levels, factor.kind == "ordered", self.options)
        if self.line_variable is None and self.options.lty is None:
            return [style._replace(linestyle="-") for style in styles]
        return styles

    @property
    def is_crossed(self) -> bool:
        """Whether the rows and the columns of the grid belong to different variables."""
        return len(self.panel_variables) > 1 and self.options.layout is None

    @cached_property
    def shape(self) -> tuple[int, int]:
        level_counts = [len(variable.factor.levels) for variable in self.panel_variables]
        if self.is_crossed:
            return prod(level_counts[1:]), level_counts[0]
        return compute_grid_shape(prod(level_counts), self.options)

    def __iter__(self) -> Iterator[Panel]:
        code_ranges = [range(len(x.factor.levels)) for x in reversed(self.panel_variables)]
        for i, codes in enumerate(itertools.product(*code_ranges)):
            row, column = divmod(i, self.shape[1])
            row_mask = np.ones(len(self.x), bool)
            labels = []
            for variable, code in zip(self.panel_variables, reversed(codes), strict=True):
                row_mask &= variable.factor.codes == code
                labels.append(self._format_panel_label(variable, code))
            top_label, right_label = "\n".join(labels), ""
            if self.is_crossed:
                top_label = labels[0] if row == 0 else ""
                right_label = "\n".join(labels[1:]) if column == self.shape[1] - 1 else ""
            yield Panel(row, column, top_label, right_label, self._build_traces(row_mask))

    def _format_panel_label(self, variable: FacetVariable, code: int) -> str:
        level = variable.factor.levels[code]
        if variable.name == ALTERNATIVE_COLUMN and ALTERNATIVE_COLUMN not in self.curves.observed:
            return f"varied for {level}"
        includes_name = self.options.factor_names and variable.name != TERM_COLUMN
        return f"{variable.name} = {level}" if includes_name else level

    def _build_traces(self, row_mask: Mask) -> list[Trace]:
        factor, x, traces = self.color_factor, self.x_coordinates, []
        for code, (level, style) in enumerate(zip(factor.levels, self.line_styles, strict=True)):
            if len(indices := np.flatnonzero(row_mask & (factor.codes == code))):
                indices = indices[np.argsort(x[indices])]
                traces.append(Trace(x[indices], self.values[:, indices], level, style))
        return traces


def format_label_value(value: object, digits: int = 4) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.floor("s")).removesuffix(" 00:00:00")
    return format_number(value, digits) if isinstance(value, float) else format_level(value)


def convert_to_coordinates(column: pd.Series) -> Array:
    if column.dtype.kind == "M":
        return np.asarray(date2num(column))  # type: ignore[no-untyped-call]
    return np.asarray(as_value(column), float)


def convert_to_factor(column: pd.Series) -> Factor:
    """Numbers become ordered levels, with enough digits to make their labels distinct."""
    value = as_value(column)
    if isinstance(value, Factor):
        return value.drop_unused_levels()
    codes, unique_values = pd.factorize(column, sort=True)
    for digits in 3, 6, 15:
        levels = tuple(format_label_value(x, digits) for x in unique_values.tolist())
        if len(set(levels)) == len(levels):
            break
    return Factor(codes, levels, "ordered")


def _select_distinct_rows(curves: Curves) -> pd.DataFrame:
    """Return one row for each outcome and combination of focal values."""
    table = curves.table.drop_duplicates()
    if CASE_COLUMN in table:
        table = table.astype({CASE_COLUMN: "category"})
    has_many_cases = CASE_COLUMN in table and table[CASE_COLUMN].nunique() > MAX_FACET_LEVELS
    if has_many_cases or table.duplicated([*curves.focal, "outcome"]).any():
        raise CatregError(
            "These results are for individual cases, and do not form a curve. Plot an average from "
            "avg_predictions() or avg_slopes(), or compute the results on a datagrid()."
        )
    return table


def _choose_x_variable(result: PredictionResult) -> str:
    """Return the first focal variable, unless another has too many values for panels.

    For `Effect`, return the variable with the most values, as R does.
    """
    curves = result.curves
    value_counts = curves.table[list(curves.focal)].nunique()
    value_counts = value_counts.drop([ALTERNATIVE_COLUMN, TERM_COLUMN], errors="ignore")
    is_symmetric = isinstance(result, Eff) and result.predictor is None
    if len(value_counts) > 1 and (
        is_symmetric or value_counts.max() > max(MAX_FACET_LEVELS, value_counts.iloc[0])
    ):
        return str(value_counts.idxmax())
    return curves.focal[0]


def _resolve_style(options: PlotOptions, default_style: str) -> str:
    """In R, "lines" with `multiline=False` has a panel for each outcome."""
    if options.multiline is None or options.style == "stacked":
        return options.style or default_style
    return "lines" if options.multiline else "panels"


def _validate_y_scale(curves: Curves, options: PlotOptions, style: str) -> None:
    is_logit = options.type == "logit"
    if style == "stacked" and (not curves.is_probability or is_logit or options.z_var):
        raise CatregError(
            'style="stacked" sums probabilities, so it does not support other quantities, '
            'type="logit" or z_var. Use style="lines".'
        )
    if is_logit and not curves.is_probability:
        raise CatregError(f'type="logit" is for probabilities, not a {curves.quantity.lower()}.')
    if is_logit and options.ylim is not None and not all(0 < p < 1 for p in options.ylim):
        raise CatregError(
            f'With type="logit", ylim={options.ylim!r} must be strictly between 0 and 1.'
        )


def _assign_variables(
    outcome: FacetVariable,
    conditions: Mapping[str, FacetVariable],
    style: str,
    options: PlotOptions,
) -> tuple[FacetVariable | None, tuple[FacetVariable, ...]]:
    """Return the variable that has a line for each level, and those that have panels."""
    has_outcomes = len(outcome.factor.levels) > 1
    line_variable = None
    if options.z_var is not None:
        line_variable = conditions[match_argument("z_var", options.z_var, conditions)]
    elif style == "stacked" or (style == "lines" and has_outcomes):
        line_variable = outcome
    elif style == "lines":
        line_variable = next(iter(conditions.values()), None)
    candidates = [outcome, *conditions.values()] if has_outcomes else conditions.values()
    panel_variables = [variable for variable in candidates if variable is not line_variable]
    if len(panel_variables) == 2 and len(panel_variables[0].factor.levels) > MAX_PANEL_COLUMNS:
        panel_variables.reverse()
    if (panel_count := prod(len(x.factor.levels) for x in panel_variables)) > MAX_PANELS:
        raise CatregError(
            f"This plot would have {panel_count:,} panels, by "
            f"{format_list(x.name for x in panel_variables)}; the maximum is {MAX_PANELS}. "
            "Compute it at fewer values, or average with by=."
        )
    return line_variable, tuple(panel_variables)
