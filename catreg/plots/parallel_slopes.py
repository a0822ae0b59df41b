"""The plot of Brant's test: the slope of each binary model beside the common slope."""

from typing import Unpack

import numpy as np

from catreg.diagnostics.parallel_slopes import Brant
from catreg.inference.coefficients import compute_wald_limits
from catreg.plots.canvas import Canvas, Legend, PlotOutput, compute_grid_shape
from catreg.plots.keywords import BandKeywords
from catreg.plots.options import OptionalAxes, parse_options
from catreg.plots.palette import REFERENCE_LINE, build_line_styles
from catreg.plots.text import (
    PLAIN_TEXT,
    measure_height,
    measure_width,
    set_level_ticks,
    set_numeric_ticks,
    wrap_text,
)

SERIES_LABELS = "Separate fits", "Common slope"
SLOPE_COLUMNS = ["estimate", "std.error", "common", "common.std.error"]


def plot_brant(
    test: Brant, level: float = 0.95, *, ax: OptionalAxes = None, **keywords: Unpack[BandKeywords]
) -> PlotOutput:
    options = parse_options(keywords, BandKeywords, ["level"], ax=ax)
    term_tables = dict(list(test.slopes.groupby("term", sort=False)))
    labels = [wrap_text(split.replace("|", " | "), 3) for split in test.slopes["split"].unique()]
    separate, common = build_line_styles(SERIES_LABELS, False, options)
    handles = [separate.create_legend_handle(), common.create_legend_handle(marker="")]
    row_count, column_count = shape = compute_grid_shape(len(term_tables), options)
    width = 4.0 if len(term_tables) == 1 else 2.6
    titles = [wrap_text(term, 0.85 * width) for term in term_tables]
    height = max(1.2, len(labels) * (measure_height(labels) + 0.15)) + measure_height(titles) + 0.8
    size = column_count * width + measure_width(labels) + 0.5, row_count * height
    x_label = f"Slope ({100 * level:g}% interval)" if options.xlab is None else options.xlab
    canvas = Canvas(options, shape, size, Legend("", SERIES_LABELS, handles))
    for i, (title, table) in enumerate(zip(titles, term_tables.values(), strict=True)):
        ax, is_leftmost = canvas.add_panel(*divmod(i, column_count)), i % column_count == 0
        slopes, standard_errors, common_slopes, common_errors = table[SLOPE_COLUMNS].to_numpy().T
        band = compute_wald_limits(common_slopes, common_errors, level)[0]
        ax.axvspan(*band, color=common.color, alpha=options.conf_alpha, linewidth=0)
        ax.axvline(
            common_slopes[0], color=common.color, linewidth=common.linewidth, label=SERIES_LABELS[1]
        )
        y, limits = np.arange(len(table)), compute_wald_limits(slopes, standard_errors, level)
        ax.hlines(y, *limits.T, color=separate.color, linewidth=separate.linewidth)
        ax.plot(slopes, y, separate.marker, color=separate.color, label=SERIES_LABELS[0])
        ax.set(xlim=options.xlim or ax.get_xlim(), ylim=(len(labels) - 0.5, -0.5))
        ax.axvline(0, **REFERENCE_LINE)
        set_numeric_ticks(ax.xaxis, np.abs(ax.get_xlim()).max(), width - 0.2)
        set_level_ticks(ax.yaxis, labels)
        ax.tick_params(axis="y", length=0, labelleft=is_leftmost)
        canvas.draw_grid(ax, "x")
        ax.set_title(title, size="medium", **PLAIN_TEXT)
        ax.set_xlabel(x_label, **PLAIN_TEXT)
        if is_leftmost:
            ax.set_ylabel("Threshold" if options.ylab is None else options.ylab, **PLAIN_TEXT)
    return canvas.finalize()
