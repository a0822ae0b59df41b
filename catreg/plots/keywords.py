"""The appearance keywords that each kind of plot accepts, with R's alternative spellings.

`parse_options` reads the same definitions at run time. None selects the default.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

lazy from matplotlib.typing import ColorType

from catreg.arrays import Array

# A class evaluates its annotations when it is defined, but an alias does not load matplotlib.
type Color = ColorType
type DashPattern = str | tuple[float, tuple[float, ...]]
type Numbers = Sequence[float] | Array
type PerLevel[T] = T | Sequence[T] | Mapping[str, T] | None
"""One value, a sequence that is recycled, or a value for each level."""
type NestedOptions = Mapping[str, Any] | None
"""A nested list of R's effects package, such as `axes={"y": {"type": "logit"}}`."""


class DeviceKeywords(TypedDict, total=False):
    """R's graphical parameters that are accepted without effect: matplotlib's style sets them."""

    ask: bool | None
    bty: str | None
    cex: float | None
    cex_axis: float | None
    cex_lab: float | None
    font_lab: int | None
    las: int | None


class FigureKeywords(DeviceKeywords, total=False):
    figsize: Numbers | None
    main: str | None
    title: str | None
    cex_main: float | None
    font_main: int | None


class LegendKeywords(FigureKeywords, total=False):
    col: PerLevel[Color | int]
    colors: PerLevel[Color | int]
    legend: bool | None
    show_legend: bool | None
    legend_location: str | None
    legend_inset: float | None
    legend_bty: str | None


class PanelKeywords(LegendKeywords, total=False):
    layout: Sequence[int] | None
    xlab: str | None
    ylab: str | None
    xlim: Numbers | None
    grid: bool | None
    lwd: PerLevel[float]
    line_size: PerLevel[float]
    pch: PerLevel[str | int]
    axes: NestedOptions
    lines: NestedOptions
    symbols: NestedOptions
    lattice: NestedOptions
    key_args: NestedOptions


class ScatterKeywords(PanelKeywords, total=False):
    ylim: Numbers | None
    lty: PerLevel[DashPattern | int]
    cex_id: float | None
    cex_caption: float | None
    col_lines: PerLevel[Color | int]


class ForestKeywords(PanelKeywords, total=False):
    confint: bool | NestedOptions
    show_ci: bool | None


class BandKeywords(PanelKeywords, total=False):
    conf_alpha: float | None
    alpha: float | None
    band_transparency: float | None


class CurveKeywords(ForestKeywords, BandKeywords, total=False):
    style: str | None
    multiline: bool | None
    z_var: str | None
    type: str | None
    ylim: Numbers | None
    yticks: Numbers | None
    ticks: NestedOptions
    rotx: float | None
    factor_names: bool | None
    lty: PerLevel[DashPattern | int]
    ci_style: str | None
    rug: bool | None
    use_splines: bool | None
    partial_residuals: bool | NestedOptions
    residuals_pch: str | int | None
    residuals_color: Color | int | None
    residuals_cex: float | None
    residuals_smooth_color: Color | int | None
    smooth_residuals: bool | None
    span: float | None
    alternating: bool | None
    band_colors: PerLevel[Color | int]
    roty: float | None
