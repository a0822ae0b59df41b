"""`mosaicplot` and `mosaic`: contingency tables as tiles, shaded by residuals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol, Unpack, runtime_checkable

import numpy as np
import pandas as pd
import scipy
lazy from matplotlib import colormaps
lazy from matplotlib.colors import is_color_like
lazy from matplotlib.patches import Patch

from catreg.arrays import Array, TableLike
from catreg.descriptive.association.inputs import CountsArgument, read_counts
from catreg.descriptive.cross_table import CrossTable
from catreg.descriptive.crosstabs import xtabs
from catreg.descriptive.proportional_fitting import fit_margins
from catreg.errors import CatregError, format_list, match_argument
from catreg.formula.formulas import as_formula
from catreg.plots.canvas import Canvas, Legend, PlotOutput
from catreg.plots.keywords import Color, FigureKeywords
from catreg.plots.mosaic_tiles import compute_tiles, draw_labels, draw_tiles
from catreg.plots.options import OptionalAxes, parse_options
from catreg.plots.text import PLAIN_TEXT

MAX_TILE_COUNT = 5000
TILE_COLOR = "#CCCCCC"
DEFAULT_CUTOFFS = (2, 4)
RESIDUAL_TITLES = {"pearson": "Pearson", "deviance": "Deviance", "FT": "Freeman-Tukey"}

type Margins = str | Sequence[int | str | Sequence[int | str]]


@runtime_checkable
class SupportsExpectedCounts(Protocol):
    """A fitted model of a contingency table."""

    def tabulate_counts(self) -> tuple[CrossTable, CrossTable]:
        """Return the observed and the expected counts."""


class MosaicKeywords(FigureKeywords, total=False):
    xlab: str | None
    ylab: str | None
    legend: bool | None


@dataclass(frozen=True, eq=False)
class MosaicCounts:
    observed: Array
    levels: Mapping[str, Sequence[str]]
    expected: Array | None = None


def mosaicplot(
    x: CountsArgument | SupportsExpectedCounts,
    data: TableLike | CrossTable | None = None,
    *,
    sort: Sequence[int | str] | None = None,
    off: float | Sequence[float] | None = None,
    dir: str | Sequence[str] | None = None,
    color: bool | Color | Sequence[Color] | None = None,
    shade: bool | Sequence[float] = False,
    margin: Margins | None = None,
    type: str = "pearson",
    border: Color | None = None,
    sub: str | None = None,
    ax: OptionalAxes = None,
    **keywords: Unpack[MosaicKeywords],
) -> PlotOutput:
    """Draw a table as tiles with areas proportional to the counts, like R's ``mosaicplot``.

    Parameters
    ----------
    x
        A table, DataFrame or array of counts; a formula as for ``xtabs``; or a ``loglm`` fit.
    data
        The data frame or the table that holds the variables of a formula.
    sort
        The order of the splits, as variable names or one-based indices.
    off
        The gap between tiles, in percent of the plot, for all variables or for each.
    dir
        "v" or "h" for each split. By default they alternate, and the first is vertical.
    color
        The colors of the last variable's levels, or True for shades of gray.
    shade
        Whether to color the tiles by residual; or up to 5 cutoffs, by default 2 and 4.
    margin
        The margins that the model of the residuals fits: lists of variable names or one-based
        indices, or a formula. The default is mutual independence, or the model of a fit.
    type
        The residuals: "pearson", "deviance" or "FT" (Freeman-Tukey).
    border, sub
        The color of the outlines, and a caption.
    ax
        The matplotlib axes. By default, a new figure is created.
    **keywords
        ``main``, ``xlab``, ``ylab``, ``legend`` and ``figsize``.

    Returns
    -------
    Figure or Axes
        The new figure, or ``ax``.

    Examples
    --------
    >>> counts = xtabs("~ Treatment + Improved", data("Arthritis"))
    >>> len(mosaicplot(counts, shade=True).axes[0].patches)
    6
    """
    options = parse_options(keywords, MosaicKeywords, ax=ax)
    type = match_argument("type", type, RESIDUAL_TITLES)
    counts = _read_mosaic_counts(x, data)
    names = list(counts.levels)
    order = list(range(len(names))) if sort is None else _find_axes("sort", sort, names)
    if sorted(order) != list(range(len(names))):
        raise CatregError(f"sort={sort!r} must list each of {format_list(names)} once.")
    observed, legend = counts.observed.transpose(order), None
    is_dashed: Array
    if shade is False or shade is None:
        colors, is_dashed = _select_level_colors(color, observed.shape), np.zeros(observed.shape)
    else:
        expected = counts.expected
        if expected is None or margin is not None:
            expected = fit_margins(counts.observed, _parse_margins(margin, names))
        residuals = _compute_residuals(observed, expected.transpose(order), type)
        colors, legend = _shade_residuals(residuals, shade, f"{RESIDUAL_TITLES[type]} residual")
        is_dashed = residuals < 0
    directions = np.resize(("v", "h") if dir is None else dir, len(names)).tolist()
    is_vertical = [match_argument("dir", direction, ("v", "h")) == "v" for direction in directions]
    gaps = 3 / 1.7 ** np.arange(len(names)) if off is None else np.resize(off, len(names))
    if gaps.dtype.kind not in "iuf" or not ((gaps >= 0) & (gaps <= 100)).all():
        raise CatregError(f"off={off!r} must be percentages from 0 to 100.")
    if border is not None and not is_color_like(border):
        raise CatregError(f"border={border!r} must be a matplotlib color.")
    splits = compute_tiles(observed, is_vertical, (gaps / 100).tolist())
    canvas = Canvas(options, (1, 1), (6, 5.5), legend, notes=[sub] if sub else [])
    panel = canvas.add_panel()
    draw_tiles(panel, splits[-1], colors, is_dashed, border)
    draw_labels(panel, splits, {names[i]: counts.levels[names[i]] for i in order}, is_vertical)
    panel.set_xlabel(options.xlab or "", labelpad=32, **PLAIN_TEXT)
    panel.set_ylabel(options.ylab or "", labelpad=32, **PLAIN_TEXT)
    output = canvas.finalize()
    # The labels of the top and right sides occupy the default positions of the title and legend.
    panel.set_title(panel.get_title(), pad=38, fontproperties=panel.title.get_fontproperties())
    if (drawn_legend := panel.get_legend()) and is_vertical.count(False) > 1:
        drawn_legend.set_bbox_to_anchor((1.09, 0.5))
    return output


def mosaic(
    x: CountsArgument | SupportsExpectedCounts,
    data: TableLike | CrossTable | None = None,
    *,
    shade: bool | Sequence[float] | None = None,
    expected: Margins | None = None,
    direction: str | Sequence[str] | None = None,
    split_vertical: bool | Sequence[bool] = False,
    residuals_type: str = "pearson",
    sub: str | None = None,
    labeling_args: Mapping[str, object] | None = None,
    ax: OptionalAxes = None,
    **keywords: Unpack[MosaicKeywords],
) -> PlotOutput:
    """Draw a mosaic display whose first split is horizontal, like R's ``vcd::mosaic``.

    Parameters
    ----------
    x
        A table, DataFrame or array of counts; a formula as for ``xtabs``; or a ``loglm`` fit.
    data
        The data frame or the table that holds the variables of a formula.
    shade
        Whether to color the tiles by residual, or the cutoffs. By default, they are colored if
        ``x`` is a fit or ``expected`` is passed.
    expected
        The loglinear model of the residuals, as a formula or a list of margins.
    direction
        "v" or "h" for each split. It takes precedence over ``split_vertical``.
    split_vertical
        Whether each split is vertical. One value applies to the first, and the others alternate.
    residuals_type
        "pearson", "deviance" or "FT" (Freeman-Tukey).
    sub
        A caption.
    labeling_args
        Accepted so that R calls run; it has no effect.
    ax
        The matplotlib axes. By default, a new figure is created.
    **keywords
        ``main``, ``xlab``, ``ylab``, ``legend`` and ``figsize``.

    Returns
    -------
    Figure or Axes
        The new figure, or ``ax``.

    Examples
    --------
    >>> figure = mosaic("Freq ~ Dept + Gender + Admit", data("UCBAdmissions"), shade=True)
    >>> len(figure.axes[0].patches)
    24
    """
    if direction is None:
        direction = ["v" if is_vertical else "h" for is_vertical in np.ravel(split_vertical)]
    directions = np.ravel(direction).tolist()
    if len(directions) == 1:
        directions.append("h" if directions == ["v"] else "v")
    if shade is None:
        shade = expected is not None or isinstance(x, SupportsExpectedCounts)
    residuals_type = match_argument(
        "residuals_type", residuals_type.lower(), ("pearson", "deviance", "ft")
    )
    return mosaicplot(
        x,
        data,
        dir=directions,
        shade=shade,
        margin=expected,
        type="FT" if residuals_type == "ft" else residuals_type,
        sub=sub,
        ax=ax,
        **keywords,
    )


def _read_mosaic_counts(
    x: CountsArgument | SupportsExpectedCounts, data: TableLike | CrossTable | None
) -> MosaicCounts:
    expected = None
    if isinstance(x, str):
        x = _tabulate_formula(x, data)
    elif data is not None:
        raise CatregError("data applies only if x is a formula. Omit data.")
    elif isinstance(x, SupportsExpectedCounts):
        x, fitted = x.tabulate_counts()
        expected = fitted.counts
    counts = read_counts(x)
    if not counts.axes or counts.values.size > MAX_TILE_COUNT:
        raise CatregError(
            f"x must be a table of at most {MAX_TILE_COUNT:,} cells, but has shape "
            f"{counts.values.shape}. Plot a margin of it."
        )
    # An unnamed variable gets a blank name that is unique.
    levels = {
        str(axis.name or " " * (i + 1)): [str(level) for level in axis]
        for i, axis in enumerate(counts.axes)
    }
    return MosaicCounts(counts.values, levels, expected)


def _tabulate_formula(formula: str, data: TableLike | CrossTable | None) -> CrossTable:
    if data is None:
        raise CatregError("A formula requires data: a data frame or a table.")
    if isinstance(data, pd.DataFrame) and as_formula(formula).response is not None:
        label = as_formula(formula).response_label
        if label in data and not pd.api.types.is_numeric_dtype(data[label]):
            # As in R, a categorical response is the last split.
            return xtabs(f"~ {formula.partition('~')[2]} + {label}", data)
    if not isinstance(data, CrossTable):
        return xtabs(formula, data)
    names, parsed = list(data.levels), as_formula(formula)
    labels = [label.strip("`") for label in parsed.expand_terms(names).labels]
    if parsed.response is not None and parsed.response_label in names:
        labels.append(parsed.response_label)
    axes = _find_axes("The formula", labels, names)
    counts = np.einsum(data.counts, list(range(len(names))), axes)
    return CrossTable(counts, {label: data.levels[label] for label in labels})


def _find_axes(argument: str, variables: Sequence[int | str], names: Sequence[str]) -> list[int]:
    axes: dict[int | str, int] = {key: i for i in range(len(names)) for key in (i + 1, str(i + 1))}
    axes |= {name: i for i, name in enumerate(names)}
    if unknown := [variable for variable in variables if variable not in axes]:
        raise CatregError(
            f"{argument} names {format_list(unknown)}, but the variables of the table are "
            f"{format_list(names)}, or 1 to {len(names)}."
        )
    return [axes[variable] for variable in variables]


def _parse_margins(margins: Margins | None, names: Sequence[str]) -> list[list[int]]:
    if margins is None:
        return [[axis] for axis in range(len(names))]
    if isinstance(margins, str):
        labels = as_formula(margins).expand_terms(names).labels
        margins = [[name.strip("`") for name in label.split(":")] for label in labels]
    return [_find_axes("The model", np.ravel(margin).tolist(), names) for margin in margins]


def _compute_residuals(observed: Array, expected: Array, residual_type: str) -> Array:
    deviations = observed - expected
    if residual_type == "pearson":
        residuals = deviations / np.sqrt(np.where(expected > 0, expected, 1))
    elif residual_type == "deviance":
        residuals = np.sign(deviations) * np.sqrt(2 * abs(scipy.special.kl_div(observed, expected)))
    else:
        residuals = np.sqrt(observed) + np.sqrt(observed + 1) - np.sqrt(4 * expected + 1)
    return np.asarray(residuals)


def _shade_residuals(
    residuals: Array, shade: bool | Sequence[float], title: str
) -> tuple[list[Color], Legend]:
    cutoffs = np.unique(DEFAULT_CUTOFFS if shade is True else shade)
    if cutoffs.dtype.kind not in "iuf" or not (0 < len(cutoffs) <= 5 and (cutoffs > 0).all()):
        raise CatregError(f"shade={shade!r} must be True, False, or 1 to 5 positive cutoffs.")
    breaks = [*-cutoffs[::-1], *cutoffs]
    palette: list[Color] = [colormaps["RdBu"](x) for x in np.linspace(0.15, 0.85, len(breaks) + 1)]
    labels = [f"{lower:g} to {upper:g}" for lower, upper in pairwise(breaks)]
    labels = [f"< {breaks[0]:g}", *labels, f"> {breaks[-1]:g}"]
    handles = [Patch(facecolor=color, edgecolor=TILE_COLOR) for color in palette]
    colors = [palette[index] for index in np.searchsorted(breaks, residuals.ravel())]
    return colors, Legend(title, labels[::-1], handles[::-1])


def _select_level_colors(
    color: bool | Color | Sequence[Color] | None, shape: tuple[int, ...]
) -> list[Color]:
    palette: list[Color] = [TILE_COLOR]
    if color is True:
        palette = [str(gray) for gray in np.linspace(0.35, 0.9, shape[-1])]
    elif color is not None and color is not False:
        palette = [color] if is_color_like(color) else np.ravel(color).tolist()  # type: ignore[list-item]
    if not palette or not all(map(is_color_like, palette)):
        raise CatregError(f"color={color!r} must be True, or one or more matplotlib colors.")
    return [palette[index[-1] % len(palette)] for index in np.ndindex(shape)]
