"""Every plot of a fit, on every model."""

import numpy as np
import pytest

from catreg import *


def get_plotted_values(figure, outcome):
    lines = [line for ax in figure.axes for line in ax.lines if line.get_label() == outcome]
    return np.concatenate([line.get_ydata() for line in lines])


def test_a_fit_is_drawn_with_its_own_probabilities(fit):
    figure = fit.plot("g")
    table = ggpredict(fit, "g").curves.table
    for outcome in fit.spec.reported_outcomes:
        expected = table["estimate"][table["outcome"] == outcome]
        assert get_plotted_values(figure, outcome) == pytest.approx(expected)


def test_effects_are_drawn(fit):
    effect = predictorEffect("x", fit)
    figure = plot(effect, style="lines")
    for outcome, rows in effect.curves.table.groupby("outcome"):
        assert get_plotted_values(figure, outcome) == pytest.approx(rows["estimate"])


def test_average_effects_are_drawn(fit):
    table = fit.ordAveEffPlot("g", R=50, seed=1, plot=False)
    figure = fit.ordAveEffPlot("g", R=50, seed=1, style="lines")
    for outcome, rows in table.groupby("y"):
        assert get_plotted_values(figure, outcome) == pytest.approx(rows["mean"])


def test_coefficients_are_drawn(fit):
    (ax,) = fit.coefplot(intercept=True, method="Wald").axes
    points = [x for line in ax.lines if line.get_marker() != "None" for x in line.get_xdata()]
    assert sorted(points) == pytest.approx(sorted(fit.estimates))
