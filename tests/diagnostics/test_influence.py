"""Case deletion, quantile residuals, and the coordinates of the diagnostic plots."""

import numpy as np
import pandas as pd
import pytest
import scipy
from matplotlib import pyplot
from support import MODELS, make_frame

from catreg import *

FORMULA = "b ~ x + z + g"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def fit_named_model(name):
    make_data, fitter, arguments = MODELS[name]
    return fitter(data=make_data(), **arguments)


def get_points(ax, gid="points"):
    return np.vstack([x.get_offsets().data for x in ax.collections if x.get_gid() == gid])


@pytest.mark.parametrize(
    "name", ["nestedlogit", "multinom", "polr", "clm", "acat", "cratio", "mlogit", "nests"]
)
def test_dfbeta_approximates_deletion(name):
    fit = fit_named_model(name)
    changes = dfbeta(fit).to_numpy()
    scaled = changes / fit.standard_errors
    assert dfbetas(fit).to_numpy() == pytest.approx(scaled)
    for index in [0, np.abs(scaled).max(axis=1).argmax()]:
        multipliers = (np.arange(len(changes)) != index).astype(float)
        refit = fit.solution.refit_reweighted(multipliers)
        expected = (fit.estimates - refit.coefficients) / fit.standard_errors
        assert np.abs(scaled[index] - expected).max() < 0.15 * np.abs(expected).max()


def test_dfbeta_of_clogit_deletes_a_stratum():
    frame = make_frame(400).assign(stratum=np.arange(400) // 4)
    fit = clogit("b ~ x + strata(stratum)", frame)
    changes = dfbeta(fit)["x"]
    label = changes.abs().idxmax()
    refit = update(fit, data=frame[frame["stratum"] != int(label)])
    assert changes[label] == pytest.approx(coef(fit)["x"] - coef(refit)["x"], rel=0.2)


def test_scoring_step_equals_the_closed_form_for_two_outcomes():
    frame = make_frame(80)
    fit = glm(FORMULA, binomial, frame)
    ratios = residuals(fit, "pearson") / residuals(fit, "deviance")
    expected = dfbeta(fit).mul(ratios, axis=0).to_numpy()
    assert dfbeta(multinom(FORMULA, frame)).to_numpy() == pytest.approx(expected, abs=1e-6)


def test_missing_values_zero_weights_aliasing_and_repeated_labels():
    frame = make_frame(80).assign(w=1.0, copy=lambda d: d["x"])
    expected = influence_measures(glm(FORMULA, binomial, frame.iloc[2:])).infmat.to_numpy()
    frame.loc[0, "z"], frame.loc[1, "w"] = np.nan, 0
    frame.index = [7] * len(frame)
    with pytest.warns(CatregWarning, match="copy"):
        fit = glm(f"{FORMULA} + copy", binomial, frame, weights="w", na_action="exclude")
    measures = influence_measures(fit).infmat.to_numpy()
    assert np.isnan(measures[0]).all()
    assert measures[2:] == pytest.approx(expected, abs=1e-7)
    assert np.isnan(quantile_residuals(fit).to_numpy()).sum() == 2
    for draw in influencePlot, influenceIndexPlot, crPlots, avPlots:
        draw(fit)
    plot(fit, range(1, 7))
    assert len(get_points(plot(Effect("z", fit, residuals=True)).axes[0], "residuals")) == 78


@pytest.mark.parametrize("name", ["glm", "nestedlogit", "multinom", "polr", "clmm", "mlogit"])
def test_quantile_residuals_are_normal_and_seeded(name):
    fit = fit_named_model(name)
    values = quantile_residuals(fit, seed=1)
    assert scipy.stats.kstest(values, "norm").pvalue > 0.01
    assert values.equals(quantile_residuals(fit, seed=1))
    assert not values.equals(quantile_residuals(fit, seed=2))


def test_quantile_residuals_of_counts_and_continuous_responses():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.multinomial(12, [0.2, 0.3, 0.5], 300), columns=list("abc"))
    frame = frame.assign(
        x=generator.normal(size=300), n=generator.poisson(3, 300), t=generator.gamma(3, size=300)
    )
    fits = [
        glm("cbind(a, b + c) ~ x", binomial, frame),
        multinom("cbind(a, b, c) ~ x", frame),
        vglm("cbind(a, b, c) ~ x", propodds, frame),
        glm("n ~ x", poisson, frame),
        glm("t ~ x", Gamma("log"), frame),
        glm("x ~ t", gaussian, frame),
    ]
    for fit in fits:
        assert scipy.stats.kstest(quantile_residuals(fit), "norm").pvalue > 0.01
    misspecified = glm("I(4 * n) ~ x", poisson, frame)
    assert quantile_residuals(misspecified).std() > 1.5


def test_plots_show_the_residuals():
    frame = make_frame(80)
    fit = glm(FORMULA, binomial, frame)
    partial = residuals(fit, "partial")["x"].to_numpy()
    assert get_points(crPlots(fit, "~ . - z - g").axes[0])[:, 1] == pytest.approx(partial)
    expected = np.column_stack([hatvalues(fit), rstandard(fit, "pearson")])
    assert get_points(plot(fit, which=5).axes[0]) == pytest.approx(expected)


def test_partial_residuals_are_in_the_panel_of_their_level():
    frame = make_frame(80)
    fit = glm("b ~ x * g", binomial, frame)
    figure = plot(Effect(["x", "g"], fit, residuals=True))
    expected = scipy.special.expit(predict(fit) + residuals(fit, "working"))
    for ax, level in zip(figure.axes, "abc", strict=True):
        points = get_points(ax, "residuals")
        assert points[:, 1] == pytest.approx(expected[frame["g"] == level].to_numpy())
    hidden = plot(Effect("x", fit, residuals=True), partial_residuals={"plot": False})
    assert all(x.get_gid() != "residuals" for x in hidden.axes[0].collections)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: plot(fit, which=7), "from 1 to 6"),
        (lambda fit: crPlots(update(fit, "~ . + x:z")), "interactions"),
        (lambda fit: avPlots(fit, "~ k"), "terms"),
        (lambda fit: outlierTest(fit, labels=["a"]), "one element for each"),
        (lambda fit: influencePlot(fit, id={"method": "identify"}), "method"),
        (lambda fit: qqnorm(dfbeta(fit)), "one vector"),
        (lambda fit: quantile_residuals(update(fit, family=quasibinomial)), "quasi-likelihood"),
        (lambda fit: dffits(fit_named_model("polr")), "one linear predictor"),
        (lambda fit: dfbeta(fit_named_model("clmm")), "independent cases"),
        (lambda fit: Effect("x", fit_named_model("polr"), residuals=True), "working residual"),
    ],
)
def test_invalid_requests_name_the_cause(call, message):
    with pytest.raises(CatregError, match=message):
        call(glm(FORMULA, binomial, make_frame(80)))
