"""The functions of car, MASS, faraway and aod: identities, missing estimates and invalid input."""

import numpy as np
import pytest

from catreg import *


@pytest.fixture(scope="module")
def fit():
    return glm("lfp ~ k5 + age + wc", binomial, data("Mroz"))


@pytest.fixture(scope="module")
def ordinal():
    return polr("Improved ~ Sex + Age", data("Arthritis"))


@pytest.fixture(scope="module")
def nominal():
    return multinom("partic ~ hincome", data("Womenlf"))


def test_wald_test_prints_both_tests(fit):
    lines = str(wald_test(vcov(fit), coef(fit), L=[0, 1, 0, 0], H0=-1.2, df=749)).splitlines()
    expected = ((coef(fit)["k5"] + 1.2) / fit.standard_errors[1]) ** 2
    assert lines[:4] == ["Wald test:", "----------", "", "Chi-squared test:"]
    assert lines[4].startswith(f"X2 = {expected:.1f}, df = 1, P(> X2) = ")
    assert lines[7].startswith(f"W = {expected:.1f}, df1 = 1, df2 = 749, P(> W) = ")


def test_estimates_and_covariance_are_aligned_by_label(fit, ordinal, nominal):
    for model in fit, ordinal, nominal:
        shuffled = vcov(model).iloc[::-1, ::-1]
        expected = str(wald_test(model, Terms=[1, 2]))
        assert str(wald_test(shuffled, coef(model), Terms=[1, 2])) == expected
    table = deltaMethod(coef(fit), "k5/age", vcov=vcov(fit).iloc[::-1, ::-1])
    assert str(table) == str(deltaMethod(fit, "k5/age"))


def test_dotted_labels_equal_colon_labels(nominal):
    dotted = linearHypothesis(nominal, "not.work.hincome = parttime.hincome")
    colon = linearHypothesis(nominal, "not.work:hincome = parttime:hincome")
    assert dotted.to_frame().equals(colon.to_frame())
    assert "not.work.hincome - parttime.hincome = 0" in str(dotted)


def test_bootstrap_levels_give_nested_limits(fit):
    result = Boot(fit, f=deviance, labels="deviance", R=10, seed=1)
    limits = confint(result, level=[0.95, 0.68], type="norm")
    assert list(limits) == ["2.5 %", "16 %", "84 %", "97.5 %"]
    assert limits.loc["deviance"].is_monotonic_increasing


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "log"])
def test_dose_has_the_requested_probability(link):
    model = glm("lfp ~ k5", binomial(link), data("Mroz"))
    doses = dose_p(model, p=[0.2, 0.4])["Dose"].to_numpy()
    assert model.probabilities({"k5": doses})["yes"].tolist() == pytest.approx([0.2, 0.4])


def test_dose_of_a_binary_multinom_equals_that_of_glm():
    frame = data("Mroz")
    expected = dose_p(glm("lfp ~ k5", binomial, frame), p=0.3).to_frame().to_numpy()
    assert np.asarray(dose_p(multinom("lfp ~ k5", frame), p=0.3)) == pytest.approx(expected)


def test_known_dispersion_scales_the_standard_errors(fit):
    expected = pytest.approx(2 * fit.standard_errors)
    assert S(fit, dispersion=4).coefficients["Std. Error"].to_numpy() == expected
    assert brief(fit, dispersion=4)["Std. Error"].to_numpy() == expected


def test_aliased_coefficients_are_omitted(fit):
    with pytest.warns(CatregWarning):
        aliased = update(fit, ". ~ . + I(2 * k5)")
    assert str(sumary(aliased)) == str(sumary(fit))
    assert str(brief(aliased)) == str(brief(fit))
    assert np.asarray(confint(profile(aliased))) == pytest.approx(np.asarray(confint(fit)))
    assert "1 not defined" in str(S(aliased, correlation=True))
    with pytest.raises(CatregError, match="no estimate"):
        wald_test(vcov(aliased), coef(aliased), Terms=5)


def test_profile_omits_infinite_estimates():
    with pytest.warns(CatregWarning):
        separated = glm("lfp ~ age + I(k5 == 3)", binomial, data("Mroz"))
    with pytest.warns(CatregWarning, match="omits"):
        assert list(profile(separated).traces) == ["(Intercept)", "age"]


def test_profile_plot_has_a_panel_for_each_coefficient(fit):
    profiles = profile(fit, ["k5", "age"])
    assert [ax.get_xlabel() for ax in plot(profiles).axes] == ["k5", "age"]
    likelihood = plot(profiles, which_par="age", root=False).axes[0].lines[0].get_ydata()
    assert likelihood.max() == pytest.approx(1, abs=1e-4)


def test_data_frame_summaries():
    frame = data("Womenlf")
    assert list(brief(frame, tail=2).index) == [262, 263]
    assert str(S(frame.astype({"region": "str"}))) == str(summary(frame))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: drop1(fit, scale=-1), "positive dispersion"),
        (lambda fit: dose_p(fit, p=50), "between 0 and 1"),
        (lambda fit: dose_p(fit, cf=[1]), "two coefficients"),
        (lambda fit: wald_test(fit), "exactly one"),
        (lambda fit: wald_test(fit, Terms=[2, 2]), "linearly independent"),
        (lambda fit: wald_test(fit, L=[1, 0]), "2 columns for 4"),
        (lambda fit: deltaMethod(coef(fit), "k5"), "covariance of"),
        (lambda fit: Anova(fit, error_estimate="deviance"), "Only F tests"),
        (lambda fit: compareCoefs(fit, fit, vcov=["HC0"]), "1 elements for 2"),
        (lambda fit: S(fit, vcov="HC0", dispersion=2), "only one"),
        (lambda fit: brief(fit, "~ hc"), "no term"),
        (lambda fit: brief(fit, rows=[1, 1]), "does not apply"),
        (lambda fit: profile(fit, maxsteps=10**9), "at most"),
        (lambda fit: profile(fit, alpha=5), "between 0 and 1"),
        (lambda fit: poTest(fit), "poTest"),
    ],
)
def test_invalid_arguments_raise(fit, call, message):
    with pytest.raises(CatregError, match=message):
        call(fit)


def test_dose_rejects_several_equations(ordinal, nominal):
    for model in ordinal, nominal:
        with pytest.raises(CatregError, match="deltaMethod"):
            dose_p(model)
