"""Plots of coefficients and of Brant's test."""

import numpy as np
import pandas as pd
import pytest

from catreg import *


def get_points(ax):
    lines = [x for x in ax.lines if not x.get_label().startswith("_child")]
    return {line.get_label(): line.get_xdata() for line in lines}


def get_intervals(ax):
    return np.array(ax.collections[0].get_segments())[:, :, 0]


def get_row_labels(ax):
    return [x.get_text() for x in ax.get_yticklabels()]


def test_odds_ratios_have_the_intervals_of_confint(arthritis):
    (ax,) = coefplot(arthritis, exponentiate=True, level=0.9).axes
    assert get_row_labels(ax) == list(coef(arthritis).index)
    assert ax.lines[0].get_xdata() == pytest.approx(np.exp(coef(arthritis)))
    assert get_intervals(ax) == pytest.approx(np.exp(confint(arthritis, level=0.9)).to_numpy())
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "Odds ratio (90% interval)")


def test_only_a_logit_has_odds_ratios(arthritis):
    (ax,) = coefplot(update(arthritis, method="probit"), exponentiate=True, method="Wald").axes
    assert ax.get_xlabel().startswith("exp(coefficient)")


def test_equations_are_series(women):
    (ax,) = women.coefplot(intercept=True).axes
    assert get_row_labels(ax) == list(coef(women).columns)
    assert pd.DataFrame(get_points(ax)).T.to_numpy() == pytest.approx(coef(women).to_numpy())
    assert ax.get_legend().get_title().get_text() == "against fulltime"


def test_several_models_are_series_with_a_panel_for_each_equation(women):
    smaller = update(women, ". ~ hincome")
    figure = coefplot(women, smaller, parm="hincome")
    for ax in figure.axes:
        expected = [coef(x).loc[ax.get_title(), "hincome"] for x in (women, smaller)]
        assert list(get_points(ax)) == ["women", "smaller"]
        assert np.concatenate(list(get_points(ax).values())) == pytest.approx(expected)
    assert list(get_points(coefplot({"A": women, "B": smaller}).axes[0])) == ["A", "B"]


def test_aliased_coefficients_are_omitted():
    frame = data("Womenlf").assign(twice=lambda x: 2 * x["hincome"])
    with pytest.warns(CatregWarning, match="are NA"):
        fit = glm("children ~ hincome + twice", binomial, frame)
    assert get_row_labels(coefplot(fit).axes[0]) == ["hincome"]


@pytest.mark.parametrize("method", ["profile", "Wald"])
def test_an_infinite_estimate_is_an_arrow_and_not_a_point(method):
    frame = data("Womenlf").assign(full=lambda x: x["partic"] == "fulltime")
    with pytest.warns(CatregWarning, match="separat"):
        fit = glm("partic != 'not.work' ~ hincome + full", binomial, frame)
    (ax,) = coefplot(fit, method=method).axes
    assert ax.lines[0].get_xdata() == pytest.approx([coef(fit)["hincome"]])
    assert ">" in [line.get_marker() for line in ax.lines]
    assert ax.get_xlim()[1] < 10


def test_brant_shows_each_binary_slope_beside_the_common_one(arthritis):
    test = brant(arthritis)
    for ax in plot(test).axes:
        slopes = test.slopes[test.slopes["term"] == ax.get_title()]
        assert get_points(ax)["Separate fits"] == pytest.approx(slopes["estimate"])
        assert get_points(ax)["Common slope"][0] == pytest.approx(coef(arthritis)[ax.get_title()])
        widths = np.diff(get_intervals(ax)).ravel()
        assert widths == pytest.approx(2 * 1.959964 * slopes["std.error"])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit: coefplot(), "needs a fitted model"),
        (lambda fit: coefplot(fit, "hincome"), "not str"),
        (lambda fit: coefplot(fit, exponentate=True), "Did you mean 'exponentiate'"),
        (lambda fit: coefplot(fit, exponentiate=True, xlim=(0, 5)), "must be positive"),
        (lambda fit: coefplot(update(fit, ". ~ 1")), "intercept=True"),
    ],
)
def test_invalid_arguments_raise(women, draw, message):
    with pytest.raises(CatregError, match=message):
        draw(women)


def test_a_random_effect_is_not_an_odds_ratio():
    fit = clmm("rating ~ temp + (1 | judge)", data=data("wine"))
    (ax,) = coefplot(fit, exponentiate=True).axes
    assert (get_row_labels(ax), ax.get_xlabel()) == (["tempwarm"], "Odds ratio (95% interval)")


def test_wald_intervals_do_not_need_the_training_data(women):
    (expected,) = coefplot(women).axes
    (actual,) = coefplot(women.drop_training_data()).axes
    assert np.array_equal(get_intervals(actual), get_intervals(expected))
