"""The contents of one panel of `pairs`, for each combination of numeric and categorical columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.cbook import boxplot_stats
lazy from matplotlib.colors import to_rgba_array

from catreg.arrays import Array, Mask
from catreg.plots.keywords import Color
from catreg.plots.palette import FOREGROUND_COLOR

HISTOGRAM_BIN_COUNT = 20
MIN_RASTERIZED_POINTS = 5000
MAX_JITTERED_VALUES = 12
JITTER_STRIDES = 0.7548776662, 0.5698402910
"""Their multiples modulo 1 form a low-discrepancy sequence, so jitter needs no seed."""


class PairColumn(NamedTuple):
    name: str
    values: Array
    """Numbers, or the codes of a factor; NaN where missing."""
    levels: tuple[str, ...] = ()


class ColorGroup(NamedTuple):
    row_mask: Mask
    color: Color
    offset: float
    """From the coordinate of a level to the center of this group's marks."""
    width: float


def draw_histogram(ax: Axes, x: PairColumn, groups: Sequence[ColorGroup]) -> None:
    is_observed = ~np.isnan(x.values)
    low, high = np.nanmin(x.values), np.nanmax(x.values)
    edges: Array
    if np.all(x.values[is_observed] % 1 == 0):
        # Bins that cover unequal numbers of integers would show spurious modes.
        step = 1 if x.levels else np.ceil((high - low + 1) / HISTOGRAM_BIN_COUNT)
        edges = low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)
    else:
        edges = np.histogram_bin_edges(x.values[is_observed], HISTOGRAM_BIN_COUNT)
    centers, totals = (edges[1:] + edges[:-1]) / 2, np.zeros(len(edges) - 1)
    widths = np.diff(edges) * (0.8 if x.levels else 0.92)
    for group in groups:
        counts = np.histogram(x.values[is_observed & group.row_mask], edges)[0]
        ax.bar(centers, counts, widths, totals, color=group.color)
        totals = totals + counts
    ax.set_ylim(0, 1.08 * max(1, totals.max()))


def draw_pair(
    ax: Axes, x: PairColumn, y: PairColumn, groups: Sequence[ColorGroup], is_below_diagonal: bool
) -> None:
    is_complete = ~np.isnan(x.values + y.values)
    groups = [group._replace(row_mask=group.row_mask & is_complete) for group in groups]
    if x.levels and y.levels:
        draw_panel = _draw_squares if is_below_diagonal else _draw_counts
    elif x.levels or y.levels:
        draw_panel = _draw_boxplots if is_below_diagonal else _draw_points
    else:
        draw_panel = _draw_points if is_below_diagonal else _draw_correlation
    draw_panel(ax, x, y, groups)


def _draw_points(ax: Axes, x: PairColumn, y: PairColumn, groups: Sequence[ColorGroup]) -> None:
    group_indices = np.select([group.row_mask for group in groups], range(len(groups)), -1)
    rows = np.flatnonzero(group_indices >= 0)
    offsets = np.array([group.offset for group in groups])[group_indices[rows]]
    coordinates = []
    for column, stride in zip((x, y), JITTER_STRIDES, strict=True):
        values, jitter = column.values[rows], np.arange(len(rows)) * stride % 1 - 0.5
        if column.levels:
            values = values + offsets + 0.8 * groups[0].width * jitter
        elif 1 < len(unique_values := np.unique(values)) <= MAX_JITTERED_VALUES:
            values = values + 0.5 * np.diff(unique_values).min() * jitter
        coordinates.append(values)
    ax.scatter(
        coordinates[0],
        coordinates[1],
        s=8,
        color=to_rgba_array([group.color for group in groups])[group_indices[rows]],
        alpha=float(np.clip(15 / np.sqrt(1 + len(rows)), 0.05, 0.8)),
        linewidths=0,
        rasterized=len(rows) >= MIN_RASTERIZED_POINTS,
    )


def _draw_correlation(ax: Axes, x: PairColumn, y: PairColumn, groups: Sequence[ColorGroup]) -> None:
    row_mask = np.any([group.row_mask for group in groups], axis=0)
    r = pd.DataFrame({"x": x.values[row_mask], "y": y.values[row_mask]}).corr().to_numpy()[0, 1]
    text = "r = NA" if np.isnan(r) else f"r = {r:z.2f}"
    ax.text(0.5, 0.5, text, ha="center", va="center", size="large", transform=ax.transAxes)


def _draw_boxplots(ax: Axes, x: PairColumn, y: PairColumn, groups: Sequence[ColorGroup]) -> None:
    factor, numeric = (x, y) if x.levels else (y, x)
    draw_whiskers, draw_bars = (ax.vlines, ax.bar) if x.levels else (ax.hlines, ax.barh)
    for group in groups:
        codes, values = factor.values[group.row_mask], numeric.values[group.row_mask]
        for code in np.unique(codes):
            box, center = boxplot_stats(values[codes == code])[0], code + group.offset
            low, high = box["whislo"], box["whishi"]
            draw_whiskers(center, low, high, color=group.color, linewidth=1, zorder=1)
            # The box is two bars that meet at the median.
            quartiles = np.array([box["q1"], box["med"], box["q3"]])
            draw_bars(
                [center] * 2,
                np.diff(quartiles),
                0.85 * group.width,
                quartiles[:2],
                facecolor=(group.color, 0.5),
                edgecolor=FOREGROUND_COLOR,
                linewidth=0.6,
            )
            outliers = np.unique(box["fliers"])
            centers = np.full(len(outliers), center)
            coordinates = (centers, outliers) if x.levels else (outliers, centers)
            ax.plot(*coordinates, ".", color=group.color, markersize=2.5)


def _count_cells(x: PairColumn, y: PairColumn, groups: Sequence[ColorGroup]) -> Array:
    """Return (groups, levels of x, levels of y)."""
    edges = [np.arange(len(column.levels) + 1) for column in (x, y)]
    masks = [group.row_mask for group in groups]
    return np.array([np.histogram2d(x.values[mask], y.values[mask], edges)[0] for mask in masks])


def _draw_squares(ax: Axes, x: PairColumn, y: PairColumn, groups: Sequence[ColorGroup]) -> None:
    group_counts = _count_cells(x, y, groups)
    totals = group_counts.sum(axis=0)
    i, j = np.nonzero(totals)
    side = 0.9 * np.sqrt(totals[i, j] / totals.max())
    left = i - side / 2
    for group, counts in zip(groups, group_counts, strict=True):
        width = side * counts[i, j] / totals[i, j]
        ax.bar(left, side, width, j - side / 2, align="edge", color=group.color)
        left = left + width


def _draw_counts(ax: Axes, x: PairColumn, y: PairColumn, groups: Sequence[ColorGroup]) -> None:
    totals = _count_cells(x, y, groups).sum(axis=0)
    font_size = min(9, 150 / (len(x.levels) * len(f"{totals.max():.0f}")))
    for (i, j), total in np.ndenumerate(totals):
        ax.text(i, j, f"{total:.0f}", ha="center", va="center", size=font_size)
