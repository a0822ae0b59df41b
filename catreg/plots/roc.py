"""The plot of an ROC curve."""

from typing import Unpack

from catreg.diagnostics.roc_coordinates import coords
from catreg.diagnostics.roc_curve import RocCurve
from catreg.errors import CatregError
from catreg.plots.canvas import Canvas, PlotOutput
from catreg.plots.keywords import DashPattern, Numbers, PanelKeywords, PerLevel
from catreg.plots.options import OptionalAxes, parse_options
from catreg.plots.palette import REFERENCE_LINE, build_line_styles
from catreg.plots.text import PLAIN_TEXT

FIGURE_SIZE = 4.5, 4.5
CURVE_LABEL = "ROC curve"


class RocKeywords(PanelKeywords, total=False):
    ylim: Numbers | None
    lty: PerLevel[DashPattern | int]


def plot_roc(
    x: RocCurve,
    *,
    legacy_axes: bool = False,
    print_auc: bool = False,
    print_thres: bool | str | Numbers = False,
    identity: bool = True,
    auc_polygon: bool = False,
    ax: OptionalAxes = None,
    **keywords: Unpack[RocKeywords],
) -> PlotOutput:
    """Draw an ROC curve, like R's ``pROC::plot.roc``; ``plot(curve)`` is equivalent.

    Parameters
    ----------
    x
        The result of ``roc``.
    legacy_axes
        Whether the x axis is 1 - specificity, increasing, in place of specificity, decreasing.
    print_auc
        Whether to annotate the area.
    print_thres
        The thresholds to mark, as ``x`` of ``coords``; True selects "best".
    identity, auc_polygon
        Whether to draw the diagonal, and whether to shade the area.
    ax
        The matplotlib axes. To overlay curves, as R's ``add=TRUE`` does, pass the same axes.
    **keywords
        R's appearance options, such as ``main``, ``xlab``, ``col``, ``lty`` and ``lwd``. As in R,
        ``xlim`` is in units of specificity.

    Returns
    -------
    Figure or Axes
        The new figure, or ``ax``.

    Examples
    --------
    >>> plot_roc(roc([0, 0, 1, 1], [1, 3, 2, 4]), legacy_axes=True).axes[0].get_xlabel()
    '1 - Specificity'
    """
    if not isinstance(x, RocCurve):
        raise CatregError(f"plot_roc() takes the result of roc(), not {type(x).__name__}.")
    parameters = ["legacy_axes", "print_auc", "print_thres", "identity", "auc_polygon"]
    options = parse_options(keywords, RocKeywords, parameters, ax=ax)
    (style,) = build_line_styles([CURVE_LABEL], False, options)
    canvas = Canvas(options, (1, 1), FIGURE_SIZE)
    panel, scale = canvas.add_panel(), x.scale
    origin, sign = (scale, -1) if legacy_axes else (0, 1)
    positions = origin + sign * x.specificities
    panel.plot(positions, x.sensitivities, label=CURVE_LABEL, **style._replace(marker="")._asdict())
    if identity:
        panel.plot([origin + sign * scale, origin], [0, scale], **REFERENCE_LINE)
    if auc_polygon:
        panel.fill_between(positions, x.sensitivities, color=style.color, alpha=0.15, linewidth=0)
    if print_auc:
        height = 0.4 - 0.06 * sum(text.get_text().startswith("AUC") for text in panel.texts)
        label = f"AUC: {x.auc:.1f}%" if x.percent else f"AUC: {x.auc:.3f}"
        panel.text(0.55, height, label, color=style.color, transform=panel.transAxes)
    if print_thres is not False:
        points = coords(x, "best" if print_thres is True else print_thres)
        decimals = 1 if x.percent else 3
        for threshold, specificity, sensitivity in points.to_numpy():
            point = origin + sign * specificity, sensitivity
            rates = ", ".join(f"{y:.{decimals}f}{x.unit}" for y in (specificity, sensitivity))
            panel.plot(*point, "o", color=style.color)
            label = f"{threshold:.{decimals}f} ({rates})"
            panel.annotate(label, point, xytext=(6, -12), textcoords="offset points")
    limits = options.xlim or (1.02 * scale, -0.02 * scale)
    panel.set(
        xlim=[origin + sign * limit for limit in limits],
        ylim=options.ylim or (-0.02 * scale, 1.02 * scale),
        aspect="equal",
    )
    suffix = " (%)" if x.percent else ""
    x_label = (f"{scale:g} - Specificity" if legacy_axes else "Specificity") + suffix
    panel.set_xlabel(x_label if options.xlab is None else options.xlab, **PLAIN_TEXT)
    panel.set_ylabel(f"Sensitivity{suffix}" if options.ylab is None else options.ylab, **PLAIN_TEXT)
    canvas.draw_grid(panel, "both")
    return canvas.finalize()
