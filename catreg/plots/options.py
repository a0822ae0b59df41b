"""Parsing and validation of the keywords that control the appearance of a plot."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from catreg.arguments import require_flag
from catreg.errors import CatregError, format_suggestion, match_argument
from catreg.plots.keywords import (
    Color,
    DashPattern,
    DeviceKeywords,
    FigureKeywords,
    Numbers,
    PerLevel,
)

type OptionalAxes = Axes | None
type Limits = tuple[float, float]

LEGEND_LOCATIONS = {
    "topleft": "upper left",
    "top": "upper center",
    "topright": "upper right",
    "left": "center left",
    "center": "center",
    "right": "center right",
    "bottomleft": "lower left",
    "bottom": "lower center",
    "bottomright": "lower right",
}
CHOICES: dict[str, tuple[str | int, ...]] = {
    "style": ("lines", "panels", "stacked"),
    "ci_style": ("auto", "bands", "bars", "lines", "none"),
    "type": ("probability", "logit"),
    "legend_location": tuple(LEGEND_LOCATIONS),
    "legend_bty": ("n", "o"),
    "font_main": (1, 2, 3, 4),
}
CHOICE_ALIASES = {
    "ribbon": "bands",
    "errorbar": "bars",
    "dash": "lines",
    "response": "probability",
    "rescale": "logit",
}
KEYWORD_ALIASES = {
    "colors": "col",
    "title": "main",
    "show_legend": "legend",
    "show_ci": "confint",
    "alpha": "conf_alpha",
    "band_transparency": "conf_alpha",
    "line_size": "lwd",
    "axes.grid": "grid",
    "axes.x.rug": "rug",
    "axes.x.rotate": "rotx",
    "axes.x.lab": "xlab",
    "axes.x.lim": "xlim",
    "axes.y.lab": "ylab",
    "axes.y.lim": "ylim",
    "axes.y.ticks.at": "yticks",
    "ticks.at": "yticks",
    "axes.y.type": "type",
    "axes.y.style": "style",
    "lines.multiline": "multiline",
    "lines.z_var": "z_var",
    "lines.col": "col",
    "lines.lty": "lty",
    "lines.lwd": "lwd",
    "lines.splines": "use_splines",
    "symbols.pch": "pch",
    "confint.style": "ci_style",
    "confint.alpha": "conf_alpha",
    "lattice.layout": "layout",
    "lattice.strip.factor_names": "factor_names",
    "lattice.key_args": "key_args",
    "partial_residuals.plot": "partial_residuals",
    "partial_residuals.pch": "residuals_pch",
    "partial_residuals.col": "residuals_color",
    "partial_residuals.cex": "residuals_cex",
    "partial_residuals.smooth": "smooth_residuals",
    "partial_residuals.smooth_col": "residuals_smooth_color",
    "partial_residuals.span": "span",
}
NESTED_KEYWORDS = ("axes", "lines", "symbols", "confint", "lattice", "ticks", "partial_residuals")
IGNORED_KEYWORDS = (
    *DeviceKeywords.__annotations__,
    *("cex_id", "cex_caption", "col_lines", "alternating", "band_colors", "roty"),
)
"""They only style R's output. A plot accepts those that its schema lists."""
IGNORED_PATHS = (
    *("axes.alternating", "axes.x.cex", "axes.y.cex", "axes.y.rotate", "axes.x.ticks.n"),
    *("axes.x.ticks.at", "axes.y.ticks.n", "ticks.n", "symbols.cex", "confint.col"),
    *("lattice.strip.cex", "lattice.strip.values", "partial_residuals.lty"),
    *("partial_residuals.lwd", "lattice.array.row", "lattice.array.col", "lattice.array.nrow"),
    *("lattice.array.ncol", "lattice.array.more"),
)
"""The same for the elements of nested lists."""
FLAG_OPTIONS = (
    *("grid", "factor_names", "legend", "multiline", "confint", "rug", "use_splines"),
    *("partial_residuals", "smooth_residuals"),
)
SCALAR_OPTIONS = ("cex_main", "conf_alpha", "legend_inset", "rotx", "span", "residuals_cex")
PAIR_OPTIONS = ("figsize", "layout", "xlim", "ylim", "corner")
POSITIVE_OPTIONS = ("figsize", "layout", "lwd", "cex_main", "span", "residuals_cex")


@dataclass(frozen=True)
class PlotOptions:
    """Validated options under their canonical names. None selects the plot's default."""

    ax: OptionalAxes = None
    figsize: tuple[float, float] | None = None
    layout: tuple[int, int] | None = None
    """The column and row counts of the panels, in lattice's order."""
    main: str | None = None
    cex_main: float = 1
    font_main: int = 1
    xlab: str | None = None
    ylab: str | None = None
    xlim: Limits | None = None
    ylim: Limits | None = None
    yticks: Numbers | None = None
    rotx: float | None = None
    grid: bool = True
    factor_names: bool = True
    legend: bool = True
    legend_location: str | None = None
    legend_inset: float = 0.01
    legend_bty: str = "n"
    col: PerLevel[Color | int] = None
    lty: PerLevel[DashPattern | int] = None
    lwd: PerLevel[float] = None
    pch: PerLevel[str | int] = None
    x_var: str | None = None
    z_var: str | None = None
    style: str | None = None
    multiline: bool | None = None
    type: str = "probability"
    confint: bool = True
    ci_style: str = "auto"
    conf_alpha: float = 0.2
    rug: bool = True
    use_splines: bool = True
    partial_residuals: bool = True
    """Whether to draw the partial residuals of an effect that has them."""
    residuals_pch: str | int | None = None
    residuals_color: Color | int | None = None
    residuals_cex: float = 1
    residuals_smooth_color: Color | int | None = None
    smooth_residuals: bool = True
    span: float = 2 / 3


def parse_options(
    keywords: Mapping[str, object],
    schema: type[FigureKeywords],
    other_parameters: Sequence[str] = (),
    **explicit_options: object,
) -> PlotOptions:
    """Validate `keywords` against the keys of `schema`, and resolve their aliases.

    `explicit_options` are options that the plot declares as parameters, such as `ax`. Its
    `other_parameters` serve only as suggestions for a misspelled keyword.
    """
    supported = [*explicit_options, *schema.__annotations__]
    values: dict[str, Any] = {}
    for path, value in _flatten_keywords({**explicit_options, **keywords}):
        name = KEYWORD_ALIASES.get(path, path)
        if path in IGNORED_PATHS or (name in IGNORED_KEYWORDS and name in supported):
            continue
        if name == "key_args" and name in supported:
            values = _parse_key_args(value) | values
            continue
        if name not in supported or name not in PlotOptions.__annotations__:
            aliases = [alias for alias, target in KEYWORD_ALIASES.items() if target in supported]
            candidates = [x for x in (*other_parameters, *supported, *aliases) if x != path]
            raise CatregError(
                f"This plot has no argument {path!r}. {format_suggestion(path, candidates)}"
            )
        if value is not None:
            values[name] = _validate_option(name, value)
    return PlotOptions(**values)


def _parse_key_args(key_args: object) -> dict[str, str]:
    """Map lattice's `x`, `y` and `corner` to the nearest legend location; ignore its styling."""
    if not isinstance(key_args, Mapping | None):
        raise CatregError(f"key_args={key_args!r} must be a dict, such as {{'x': 0.6, 'y': 0.9}}.")
    if not key_args or all(key_args.get(name) is None for name in ("x", "y", "corner")):
        return {}
    corner = _validate_option("corner", key_args.get("corner", (0, 1)))
    position = [key_args.get(name, default) for name, default in zip("xy", corner, strict=True)]
    if not _are_finite_numbers(position):
        raise CatregError(f"x and y in key_args must be numbers, not {position!r}.")
    # A legend spans about a quarter of a panel, so its center is an eighth from its anchor.
    center = np.array(position) + (0.5 - np.array(corner)) / 4
    column, row = np.digitize(center, [1 / 3, 2 / 3])
    location = ("bottom", "", "top")[row] + ("left", "", "right")[column]
    return {"legend_location": location or "center"}


def _flatten_keywords(
    keywords: Mapping[str, object], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """Yield the values of R's nested lists with paths such as `axes.y.type`."""
    for name, value in keywords.items():
        path = prefix + str(name).replace(".", "_")
        is_nested = path not in KEYWORD_ALIASES and (prefix or name in NESTED_KEYWORDS)
        if is_nested and isinstance(value, Mapping):
            # R nests the options of the x axis under its variable's name, which is redundant here.
            yield from _flatten_keywords(value, prefix if prefix == "axes.x." else f"{path}.")
        elif value is not None or path not in NESTED_KEYWORDS:
            yield path, value


def _validate_option(name: str, value: Any) -> Any:
    """Return the canonical form of `value`."""
    if name in CHOICES:
        return match_argument(name, CHOICE_ALIASES.get(str(value), value), CHOICES[name])
    if name in PAIR_OPTIONS and not (np.shape(value) == (2,) and _are_finite_numbers(value)):
        raise CatregError(f"{name}={value!r} must be two numbers.")
    if name == "yticks" and not (np.ndim(value) == 1 and _are_finite_numbers(value)):
        raise CatregError(f"yticks={value!r} must be a list of numbers.")
    if name in FLAG_OPTIONS:
        require_flag(name, value)
    if name in ("xlim", "ylim") and len(set(value)) == 1:
        raise CatregError(f"{name}={value!r} must contain two distinct numbers.")
    if name in SCALAR_OPTIONS and not _are_finite_numbers([value]):
        raise CatregError(f"{name}={value!r} must be a number.")
    if name in POSITIVE_OPTIONS:
        sizes = list(value.values()) if isinstance(value, Mapping) else np.ravel(value)
        if not _are_finite_numbers(sizes) or min(sizes, default=0) <= 0:
            raise CatregError(f"{name}={value!r} must be positive.")
    if name == "conf_alpha" and not 0 <= value <= 1:
        raise CatregError(f"conf_alpha={value!r} must be between 0 and 1.")
    if name == "ax" and not isinstance(value, Axes):
        raise CatregError(f"ax must be one matplotlib Axes, not {type(value).__name__}.")
    return tuple(value) if name in PAIR_OPTIONS else value


def _are_finite_numbers(values: Iterable[object]) -> bool:
    return all(isinstance(value, Real) and np.isfinite(float(value)) for value in values)
