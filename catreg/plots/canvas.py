"""The parts that all plots share: the figure or the caller's axes, title, caption and legend."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from catreg.errors import CatregError
from catreg.plots.options import LEGEND_LOCATIONS, PlotOptions
from catreg.plots.palette import FOREGROUND_COLOR, GRID_COLOR
from catreg.plots.text import LINE_HEIGHT, PLAIN_TEXT, measure_height, measure_width, wrap_text
lazy from catreg.plots.figure import create_figure

type PlotOutput = Figure | Axes
"""A new figure, or the axes that the caller passed as `ax`."""
type LegendHandles = Sequence[Artist]

LEGEND_TEXT_WIDTH = 1.9
"""In inches."""
MAX_LEGEND_ROWS = 20
MAX_PANEL_COLUMNS = 5


@dataclass(frozen=True)
class Legend:
    title: str
    labels: Sequence[str]
    handles: LegendHandles

    @property
    def wrapped_texts(self) -> list[str]:
        return [wrap_text(text, LEGEND_TEXT_WIDTH) for text in (self.title, *self.labels)]

    @property
    def column_count(self) -> int:
        return math.ceil(len(self.labels) / MAX_LEGEND_ROWS)

    @property
    def size(self) -> tuple[float, float]:
        """The width and height in inches."""
        texts, column_count = self.wrapped_texts, self.column_count
        height = sum(measure_height([text]) + LINE_HEIGHT / 3 for text in texts)
        return column_count * (measure_width(texts) + 0.8), height / column_count + 0.6

    def draw(self, parent: Figure | Axes, options: PlotOptions, **placement: Any) -> None:
        # matplotlib hides labels that start with "_", so the texts are set afterwards.
        placeholders = [" "] * len(self.labels)
        legend = parent.legend(
            self.handles,
            placeholders,
            title=" ",
            alignment="left",
            ncols=self.column_count,
            frameon=options.legend_bty == "o",
            **placement,
        )
        artists = [legend.get_title(), *legend.get_texts()]
        for artist, text in zip(artists, self.wrapped_texts, strict=True):
            artist.set(text=text, visible=bool(text), **PLAIN_TEXT)

    def draw_on_axes(self, ax: Axes, options: PlotOptions) -> None:
        """Draw at `legend_location`, or else beside `ax` if a layout engine reserves the space."""
        if options.legend_location:
            inset, extent = options.legend_inset, 1 - 2 * options.legend_inset
            location = LEGEND_LOCATIONS[options.legend_location]
            self.draw(ax, options, loc=location, bbox_to_anchor=(inset, inset, extent, extent))
        elif _has_layout_engine(ax):
            self.draw(ax, options, loc="center left", bbox_to_anchor=(1.02, 0.5))
        else:
            self.draw(ax, options, loc="best")


class Canvas:
    """A grid of panels on a new figure, or the single panel that the caller passed as `ax`."""

    def __init__(
        self,
        options: PlotOptions,
        shape: tuple[int, int],
        size: tuple[float, float],
        legend: Legend | None = None,
        title: str = "",
        notes: Sequence[str] = (),
    ) -> None:
        """`size` is in inches, and excludes the legend, the title and the caption of `notes`."""
        if options.ax is not None and shape != (1, 1):
            raise CatregError(
                f"ax= holds one panel, but this plot has a grid of {shape[0]} by {shape[1]}. "
                'Omit ax, or request a single panel, for example with style="lines".'
            )
        self.options = options
        self.legend = legend if options.legend else None
        self.axes: list[Axes] = []
        legend_width, legend_height = (
            self.legend.size if self.legend and not options.legend_location else (0, 0)
        )
        if options.ax is not None:
            self.width = options.ax.bbox.width / options.ax.figure.dpi
        else:
            self.width = size[0] if options.figsize is None else options.figsize[0] - legend_width
        self.title = wrap_text(title if options.main is None else options.main, 0.8 * self.width)
        self.caption = wrap_text(" ".join(notes), self.width)
        if options.ax is None:
            text_height = 1.3 * measure_height([self.title]) + measure_height([self.caption])
            default_size = size[0] + legend_width, max(size[1], legend_height) + text_height
            self.figure = create_figure(options.figsize or default_size)
            self.grid_spec = self.figure.add_gridspec(*shape)

    def add_panel(self, row: int = 0, column: int = 0) -> Axes:
        ax = self.options.ax or self.figure.add_subplot(self.grid_spec[row, column])
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_axisbelow(True)
        self.axes.append(ax)
        return ax

    def draw_grid(self, ax: Axes, axis: Literal["x", "y", "both"]) -> None:
        if self.options.grid:
            ax.grid(True, axis=axis, color=GRID_COLOR)

    def finalize(self) -> PlotOutput:
        """Draw the title, the caption and the legend."""
        if self.title:
            self._draw_title()
        if self.caption:
            self._draw_caption()
        if self.legend and (len(self.axes) == 1 or self.options.legend_location):
            self.legend.draw_on_axes(self.axes[0], self.options)
        elif self.legend:
            self.legend.draw(self.figure, self.options, loc="outside right center")
        return self.options.ax or self.figure

    def _draw_title(self) -> None:
        font: dict[str, Any] = {
            "fontweight": "bold" if self.options.font_main in (2, 4) else "normal",
            "fontstyle": "italic" if self.options.font_main in (3, 4) else "normal",
        }
        if len(self.axes) == 1:
            text = "\n".join(filter(None, [self.title, self.axes[0].get_title()]))
            artist = self.axes[0].set_title(text, **font, **PLAIN_TEXT)
        else:
            artist = self.figure.suptitle(self.title, **font, **PLAIN_TEXT)
        artist.set_fontsize(float(artist.get_fontsize()) * self.options.cex_main)

    def _draw_caption(self) -> None:
        font = {"fontsize": "x-small", "color": FOREGROUND_COLOR, "ha": "left", **PLAIN_TEXT}
        if (ax := self.options.ax) is None:
            self.figure.supxlabel(self.caption, x=0.01, **font)
        elif _has_layout_engine(ax):
            below_label = ax.transAxes, ax.xaxis.label
            ax.annotate(self.caption, (0, -0.3), xycoords=below_label, va="top", **font)
        else:
            # Without a layout engine, text below the axis label can fall outside the figure.
            ax.text(0.01, 0.03, self.caption, transform=ax.transAxes, va="bottom", **font)


def compute_grid_shape(panel_count: int, options: PlotOptions) -> tuple[int, int]:
    """Return the row and column counts for panels that wrap into rows of similar length."""
    if options.layout is None:
        row_count = math.ceil(panel_count / MAX_PANEL_COLUMNS)
        return row_count, math.ceil(panel_count / row_count)
    column_count, row_count = map(int, options.layout)
    if column_count * row_count < panel_count:
        raise CatregError(f"layout={options.layout!r} is too small for {panel_count} panels.")
    return math.ceil(panel_count / column_count), min(column_count, panel_count)


def _has_layout_engine(ax: Axes) -> bool:
    return ax.figure.figure.get_layout_engine() is not None
