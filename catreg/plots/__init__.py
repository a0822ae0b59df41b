"""Plots of the results that the other packages compute. matplotlib loads at the first plot."""

from catreg.plots.averages import mnlAveEffPlot, ordAveEffPlot
from catreg.plots.coefficients import coefplot
from catreg.plots.generic import plot
from catreg.plots.influence import influenceIndexPlot, influencePlot
from catreg.plots.mosaics import mosaic, mosaicplot
from catreg.plots.pair_grid import ggpairs, pairs
from catreg.plots.partial_regression import avPlots, crPlots
from catreg.plots.quantiles import halfnorm, qqline, qqnorm
from catreg.plots.roc import plot_roc

__all__ = [
    "avPlots",
    "coefplot",
    "crPlots",
    "ggpairs",
    "halfnorm",
    "influenceIndexPlot",
    "influencePlot",
    "mnlAveEffPlot",
    "mosaic",
    "mosaicplot",
    "ordAveEffPlot",
    "pairs",
    "plot",
    "plot_roc",
    "qqline",
    "qqnorm",
]
