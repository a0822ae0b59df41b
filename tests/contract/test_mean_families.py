"""Every tool is correct on a fit of a count or a continuous response, or raises CatregError."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from mean_tools import CATEGORICAL_TOOLS, GENERAL_TOOLS, LIKELIHOOD_TOOLS
from support import make_survey_data

import catreg
from catreg import *

FORMULA = "count ~ x + z + g"
FAMILIES = "poisson", "quasipoisson", "gaussian", "Gamma"


@cache
def build_data(variant):
    frame = make_survey_data(120)
    frame["count"] = np.random.default_rng(3).poisson(np.exp(2.5 + 0.2 * frame.x))
    if variant == "missing":
        frame.loc[::9, "x"] = np.nan
        frame = frame.sample(frac=1, random_state=1)
    if variant == "weighted":
        frame.loc[::11, "w"] = 0
    return frame


@cache
def fit_family(family, variant):
    arguments = {"weighted": {"weights": "w"}, "missing": {"na_action": "na.exclude"}}
    return glm(FORMULA, family, build_data(variant), **arguments.get(variant, {}))


@pytest.fixture(
    params=[(family, x) for family in FAMILIES for x in ("plain", "weighted", "missing")],
    ids="-".join,
)
def fit(request):
    return fit_family(*request.param)


def test_general_tools_return_printable_results(fit):
    for name, arguments in GENERAL_TOOLS.items():
        assert "probabilit" not in str(getattr(catreg, name)(fit, *arguments)).lower(), name


def test_categorical_tools_raise(fit):
    for name, arguments in CATEGORICAL_TOOLS.items():
        with pytest.raises(CatregError):
            getattr(catreg, name)(fit, *arguments)
    with pytest.raises(CatregError, match="lnratio"):
        avg_comparisons(fit, comparison="lnor")
    with pytest.raises(CatregError, match="type_predict"):
        augment(fit, type_predict="class")


def test_likelihood_tools_raise_only_for_a_quasi_likelihood(fit):
    for name in LIKELIHOOD_TOOLS:
        if fit.statistics.has_likelihood:
            getattr(catreg, name)(fit)
        else:
            with pytest.raises(CatregError, match="quasi-likelihood"):
                getattr(catreg, name)(fit)


def test_criteria_agree(fit):
    expected = pytest.approx(fit.aic, nan_ok=True)
    assert AIC(fit) == expected
    assert extractAIC(fit)[1] == expected


def test_leverages_sum_to_the_rank(fit):
    assert hatvalues(fit).sum() == pytest.approx(fit.rank)
    for measure in rstandard, rstudent, cooks_distance:
        assert measure(fit).index.equals(residuals(fit).index)
    expected = residuals(fit, type="pearson") / np.sqrt(fit.dispersion * (1 - hatvalues(fit)))
    np.testing.assert_allclose(rstandard(fit, type="pearson"), expected, atol=1e-7)


def test_predictions_are_not_clipped(fit):
    newdata = pd.DataFrame({"x": [1.0, 3.0], "z": 4.0, "g": "b"})
    expected = predict(fit, newdata, type="response", se_fit=True)
    table = predictions(fit, newdata=newdata, type="response")
    np.testing.assert_allclose(table["estimate"], expected.fit)
    np.testing.assert_allclose(table["std.error"], expected.se_fit, rtol=1e-6)
    augmented = augment(fit, newdata=newdata, type_predict="response", se_fit=True)
    np.testing.assert_allclose(augmented[".se.fit"], expected.se_fit, rtol=1e-6)
    for result in Effect("x", fit), ggpredict(fit, "g"), probability_curves(fit, "x", sims=50):
        curves = result.curves.table
        assert ((curves.lower > 1) & (curves.lower < curves.estimate)).all()
        assert (curves.estimate < curves.upper).all()


def test_slopes_equal_finite_differences(fit):
    newdata = pd.DataFrame({"x": [2.0, 1.9999, 2.0001], "z": 4.0, "g": "b"})
    _, low, high = predict(fit, newdata, type="response")
    slope = slopes(fit, newdata=newdata.head(1), variables="x")["estimate"].item()
    assert slope == pytest.approx((high - low) / 0.0002, rel=1e-6)


def test_bootstrap_approximates_the_sandwich(fit):
    replicates = Boot(fit, R=60, seed=1).t
    np.testing.assert_allclose(replicates.std(), np.sqrt(np.diag(sandwich(fit))), rtol=0.35)


def test_stata_table_reports_the_full_log_likelihood(fit):
    criterion = re.search(r"(?:likelihood|Deviance) = +(\S+)", str(summary(fit, style="stata")))
    expected = fit.loglik if fit.statistics.has_likelihood else fit.deviance
    assert float(criterion[1]) == pytest.approx(expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_plots_have_no_probability_axis(family):
    fit = fit_family(family, "plain")
    for figure in plot(fit, "x"), plot(Effect("x", fit)), ordAveEffPlot(fit, "x", R=20, nvals=3):
        assert figure.axes[0].get_ylabel() == "Mean of count"
        assert figure.axes[0].get_ylim()[1] > 10
    with pytest.raises(CatregError, match="probabilities"):
        plot(fit, "x", type="logit")


def test_saturated_test_needs_a_known_dispersion():
    fit = fit_family("poisson", "plain")
    assert saturated_test(fit)["Chisq"].iloc[0] == pytest.approx(fit.deviance)
    with pytest.raises(CatregError, match="known dispersion"):
        saturated_test(fit_family("quasipoisson", "plain"))


def test_frequency_weights_equal_repeated_rows():
    frame = build_data("weighted")
    repeated = glm(FORMULA, "poisson", frame.loc[frame.index.repeat(frame.w)])
    fit = fit_family("poisson", "weighted")
    np.testing.assert_allclose(vcovHC(fit, weight_type="frequency"), vcovHC(repeated), rtol=1e-6)
    measures = ["McFadden", "Nagelkerke", "Efron"]
    np.testing.assert_allclose(PseudoR2(fit, measures), PseudoR2(repeated, measures))


def test_interval_stops_at_the_pole_of_the_inverse_link():
    frame = data("warpbreaks").assign(x=lambda x: x.tension.cat.codes)
    table = predictions(glm("breaks ~ x", "Gamma", frame), newdata={"x": [-2.0]})
    assert 0 < table["conf.low"].item() < table["estimate"].item()
    assert table["conf.high"].item() == np.inf


@pytest.mark.parametrize("test", ["LRT", "Rao"])
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_profile_limits_scale_with_the_response(test, unit):
    fit = fit_family("gaussian", "plain")
    scaled = update(fit, f"I({unit} * count) ~ .")
    np.testing.assert_allclose(
        confint(scaled, test=test), unit * confint(fit, test=test), rtol=1e-6
    )


def test_effect_holds_the_offset_at_its_mean():
    frame = data("Insurance")
    fit = glm("Claims ~ District + offset(log(Holders))", "poisson", frame)
    expected = coef(fit)["(Intercept)"] + np.log(frame["Holders"]).mean()
    assert Effect("District", fit).fit.iloc[0] == pytest.approx(expected)


def test_incidence_rate_ratios_are_named():
    assert "IRR" in str(summary(fit_family("poisson", "plain"), style="stata", eform=True))


def test_comparison_of_different_families_is_reported():
    smaller = update(fit_family("poisson", "plain"), ". ~ . - z")
    with pytest.raises(CatregError, match="same family"):
        anova(smaller, fit_family("gaussian", "plain"))
    with pytest.warns(CatregWarning, match="not nested"):
        lrtest(smaller, fit_family("gaussian", "plain"))
