"""The geometry and the drawing of a mosaic display."""

from collections.abc import Mapping, Sequence

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.patches import Rectangle

from catreg.arrays import Array
from catreg.plots.keywords import Color
from catreg.plots.palette import FOREGROUND_COLOR
from catreg.plots.text import PLAIN_TEXT

MAX_GAP_SHARE = 0.5
LABEL_SPACING = 30
"""Between two variables that are labelled on one side, in points."""


def compute_tiles(counts: Array, is_vertical: Sequence[bool], gaps: Sequence[float]) -> list[Array]:
    """Return the rectangles after each split, as arrays of shape (*levels, 4).

    A rectangle is (left, top, width, height) in the unit square. A vertical split divides the
    width. `gaps` are the distances between the tiles of each variable. They are added to the
    tiles, and not subtracted from them, so that the areas are proportional to the counts.
    """
    total_gaps, inner_gaps = np.zeros(2), []
    for axis in reversed(range(counts.ndim)):
        coordinate, level_count = int(not is_vertical[axis]), counts.shape[axis]
        inner_gaps.append(total_gaps.copy())
        total_gaps[coordinate] *= level_count
        total_gaps[coordinate] += (level_count - 1) * gaps[axis]
    scales = MAX_GAP_SHARE / np.maximum(total_gaps, MAX_GAP_SHARE)
    origins, sizes, splits = np.zeros(2), 1 - scales * total_gaps, []
    for axis, inner_gap in enumerate(reversed(inner_gaps)):
        coordinate, level_count = int(not is_vertical[axis]), counts.shape[axis]
        margin = counts.sum(axis=tuple(range(axis + 1, counts.ndim)))
        totals = margin.sum(axis=-1, keepdims=True)
        shares = np.where(totals > 0, margin / np.where(totals > 0, totals, 1), 1 / level_count)
        origins, sizes = (np.repeat(x[..., None, :], level_count, -2) for x in (origins, sizes))
        sizes[..., coordinate] *= shares
        strides = sizes[..., coordinate] + scales[coordinate] * (inner_gap[coordinate] + gaps[axis])
        origins[..., coordinate] += strides.cumsum(axis=-1) - strides
        splits.append(np.concatenate([origins, sizes + scales * inner_gap], axis=-1))
    return splits


def draw_tiles(
    ax: Axes, tiles: Array, colors: Sequence[Color], is_dashed: Array, border: Color | None
) -> None:
    for tile, color, dashed in zip(tiles.reshape(-1, 4), colors, is_dashed.ravel(), strict=True):
        rectangle = Rectangle((tile[0], tile[1]), tile[2], tile[3], facecolor=color, clip_on=False)
        rectangle.set(
            edgecolor=border or FOREGROUND_COLOR, linewidth=0.6, linestyle="--" if dashed else "-"
        )
        ax.add_patch(rectangle)
    ax.set(xlim=(0, 1), ylim=(1, 0), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)


def draw_labels(
    ax: Axes,
    splits: Sequence[Array],
    levels: Mapping[str, Sequence[str]],
    is_vertical: Sequence[bool],
) -> None:
    """Label the variables of each direction alternately on its two sides."""
    for axis, (name, labels) in enumerate(levels.items()):
        vertical = is_vertical[axis]
        layer, side = divmod(list(is_vertical[:axis]).count(vertical), 2)
        # The labels follow the tiles that are adjacent to that side.
        adjacent = tuple(slice(None) if x == vertical else -side for x in is_vertical[: axis + 1])
        tiles = splits[axis][adjacent].reshape(-1, 4)
        centers = (tiles[:, :2] + tiles[:, 2:] / 2)[:, int(not vertical)]
        texts = [(labels[i % len(labels)], x, 9, "normal") for i, x in enumerate(centers)]
        for text, center, distance, weight in [*texts, (name, 0.5, 23, "bold")]:
            offset = (distance + layer * LABEL_SPACING) * (-1 if side else 1)
            ax.annotate(
                text,
                (center, side) if vertical else (side, center),
                (0, offset) if vertical else (-offset, 0),
                textcoords="offset points",
                ha="center",
                va="center",
                rotation=0 if vertical else 90,
                fontsize="small",
                fontweight=weight,
                annotation_clip=False,
                **PLAIN_TEXT,
            )
