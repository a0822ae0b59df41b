"""Colors, dash patterns and markers that distinguish groups, also for color-blind readers."""

import re
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from numbers import Integral
from typing import Any, NamedTuple, cast

import numpy as np
from pandas.api.types import is_list_like
lazy from matplotlib import colormaps
lazy from matplotlib.colors import CSS4_COLORS, is_color_like
lazy from matplotlib.lines import Line2D

from catreg.errors import CatregError, format_list, format_suggestion
from catreg.plots.keywords import Color, DashPattern
from catreg.plots.options import PlotOptions

# Okabe and Ito's palette without its yellow, which has low contrast on white; then four of Tol's.
QUALITATIVE_COLORS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222", "#999999"),
    *("#882255", "#332288", "#999933", "#44AA99"),
)
FOREGROUND_COLOR, REFERENCE_COLOR, GRID_COLOR = "#333333", "#777777", "#EBEBEB"
REFERENCE_LINE: dict[str, Any] = {
    "color": REFERENCE_COLOR,
    "linewidth": 1,
    "linestyle": "--",
    "zorder": 1,
}
DASH_PATTERNS: dict[DashPattern, DashPattern] = {
    "solid": "-",
    "dashed": "--",
    "dotted": ":",
    "dotdash": "-.",
    "longdash": (0, (7, 2)),
    "twodash": (0, (2, 1.5, 6, 1.5)),
}
DEFAULT_MARKERS = "os^Dv<P>Xp"
PCH_MARKERS = "so^+xDvX*dPhsXsso^Do.osD^v"
"""The closest marker to each of R's `pch` codes, from 0."""
MAX_SOLID_LINES = 5


class LineStyle(NamedTuple):
    """The fields are keyword arguments of `Line2D`."""

    color: Color
    linestyle: DashPattern
    marker: str
    linewidth: float

    def create_legend_handle(self, **overrides: str) -> Line2D:
        properties: dict[str, Any] = self._asdict() | overrides
        return Line2D([], [], **properties)


def build_line_styles(
    levels: Sequence[str], is_ordered: bool, options: PlotOptions
) -> list[LineStyle]:
    """Return a style for each level, from `options` or else from the defaults."""
    colors = _build_default_colors(len(levels), is_ordered)
    # With many lines, color alone does not distinguish adjacent levels.
    dashes = ["-"] if len(levels) <= MAX_SOLID_LINES else ["-", "--"]
    columns = (
        map(_parse_color, _expand_to_levels("col", options.col, levels, colors)),
        map(_parse_dash_pattern, _expand_to_levels("lty", options.lty, levels, dashes)),
        map(_parse_marker, _expand_to_levels("pch", options.pch, levels, DEFAULT_MARKERS)),
        _expand_to_levels("lwd", options.lwd, levels, [2.0]),
    )
    return [LineStyle(*fields) for fields in zip(*columns, strict=True)]


def _build_default_colors(level_count: int, is_ordered: bool) -> list[Color]:
    """Ordered levels run from dark to light."""
    if level_count == 1 or (not is_ordered and level_count <= len(QUALITATIVE_COLORS)):
        return list(QUALITATIVE_COLORS[:level_count])
    return [tuple(rgba) for rgba in colormaps["viridis"](np.linspace(0.05, 0.82, level_count))]


def _expand_to_levels(
    argument: str, value: Any, levels: Sequence[str], default: Sequence[object]
) -> list[Any]:
    """Look up each level in a mapping, or recycle other values as R does."""
    if isinstance(value, Mapping):
        if missing_levels := [level for level in levels if level not in value]:
            raise CatregError(
                f"{argument} has no entry for {format_list(missing_levels)}. Pass one per level."
            )
        return [value[level] for level in levels]
    values = [] if value is None else list(value) if is_list_like(value) else [value]
    return list(islice(cycle(values or default), len(levels)))


def _parse_color(value: object) -> Color:
    if isinstance(value, Integral):
        return QUALITATIVE_COLORS[(int(value) - 1) % len(QUALITATIVE_COLORS)]
    if gray_match := re.fullmatch(r"gr[ae]y(\d\d?|100)", str(value)):
        return str(int(gray_match[1]) / 100)
    if not is_color_like(value):
        raise CatregError(
            f"col={value!r} is not a matplotlib color. {format_suggestion(value, CSS4_COLORS)}"
        )
    return cast(Color, value)


def _parse_dash_pattern(value: Any) -> DashPattern:
    patterns = list(DASH_PATTERNS.values())
    if isinstance(value, Integral):
        return patterns[(int(value) - 1) % len(patterns)] if value else "none"
    if value not in (*DASH_PATTERNS, *patterns):
        raise CatregError(
            f"lty={value!r} is not a line type. {format_suggestion(value, DASH_PATTERNS)}"
        )
    return DASH_PATTERNS.get(value) or cast(DashPattern, value)


def _parse_marker(value: object) -> str:
    if isinstance(value, Integral) and 0 <= int(value) < len(PCH_MARKERS):
        return PCH_MARKERS[int(value)]
    if value not in (*DEFAULT_MARKERS, *PCH_MARKERS):
        raise CatregError(
            f"pch={value!r} is not a marker. Use 0 to 25, or one of {DEFAULT_MARKERS!r}."
        )
    return str(value)
