"""What R scripts do with a fit, beyond printing it."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from catreg import *


def test_link_names_are_not_partially_matched():
    with pytest.raises(CatregError, match="link='logi' is not available"):
        binomial(link="logi")
    with pytest.raises(CatregError, match="link='loglink' is not available"):
        cratio(link="log")


def test_forward_selection_never_drops_a_term():
    rng = np.random.default_rng(3)
    a, b, noise = rng.normal(size=(3, 600))
    frame = pd.DataFrame({"a": a, "b": b, "proxy": a + b + 0.6 * noise})
    frame["y"] = a + b + rng.logistic(size=600) / 2 > 0
    start = glm("y ~ 1", binomial, frame)
    both, forward = (
        step(start, "~ a + b + proxy", direction=x, trace=0).anova["Step"].tolist()
        for x in ("both", "forward")
    )
    assert both[-1] == "- proxy"
    assert forward == both[:-1]


@pytest.mark.parametrize("link", ["logit", "cloglog"])
def test_the_weights_of_a_glm_are_the_working_ones(link):
    menarche = data("menarche")
    fit = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial(link), menarche)
    X = model_matrix("~ Age", menarche)
    assert np.linalg.inv(X.T @ X.mul(fit.weights, axis=0)) == pytest.approx(vcov(fit).to_numpy())
    assert fit.prior_weights.tolist() == menarche["Total"].tolist()


@pytest.fixture(scope="module")
def womenlf():
    frame = data("Womenlf").assign(works=lambda x: x["partic"] != "not.work")
    return frame.assign(hincome=frame["hincome"].mask(frame.index % 50 == 0))


@pytest.fixture(scope="module")
def glm_fit(womenlf):
    return glm("works ~ hincome + children", binomial, womenlf, na_action="exclude")


def test_a_field_named_like_a_generic_is_a_number_and_a_method(glm_fit):
    assert glm_fit.null_deviance - glm_fit.deviance == pytest.approx(lrtest(glm_fit).Chisq[2])
    assert f"{glm_fit.df_null - glm_fit.df_residual} {glm_fit.nobs}" == "2 258"
    assert glm_fit.AIC == glm_fit.aic == glm_fit.AIC(k=0) + 6 == summary(glm_fit).AIC
    assert glm_fit.logLik().df == 3
    assert type(pickle.loads(pickle.dumps(glm_fit.deviance))) is float


def test_fields_have_the_rows_used_and_functions_all_rows(glm_fit):
    fields = glm_fit.y, glm_fit.fitted_values, glm_fit.linear_predictors, glm_fit.weights
    assert {len(x) for x in (*fields, model_matrix(glm_fit))} == {258}
    assert {len(x) for x in (fitted(glm_fit), resid(glm_fit), weights(glm_fit))} == {263}


def test_the_design_of_a_fit_gives_its_predictions(glm_fit, womenlf):
    assert np.allclose(model_matrix(glm_fit) @ coefficients(glm_fit), glm_fit.linear_predictors)
    p = glm_fit.family.linkinv(model_matrix(glm_fit, data=womenlf.head()) @ coef(glm_fit))
    pd.testing.assert_series_equal(p, predict(glm_fit, womenlf.head(), type="response"))
    assert list(model_matrix(polr("Sat ~ Cont", data("housing")))) == ["(Intercept)", "ContHigh"]


def test_call_and_formula_print_and_update(womenlf):
    fit = glm("works ~ hincome", binomial, womenlf, control=glm_control(maxit=50))
    assert repr(fit.call).startswith("glm(formula = works ~ hincome, family = binomial,")
    assert repr(fit.formula) == "works ~ hincome"
    assert update(fit.formula, ". ~ . + region") == "works ~ hincome + region"
    assert AIC(fit, update(fit, ". ~ 1", subset="!is.na(hincome)")).index[1] == "Model 2"


def test_glm_summary_has_the_fields_of_r():
    menarche = data("menarche").assign(twice=lambda x: 2 * x["Age"])
    with pytest.warns(CatregWarning, match="twice"):
        quasi = summary(
            glm("cbind(Menarche, Total - Menarche) ~ Age + twice", quasibinomial, menarche)
        )
    assert list(quasi.coefficients.index) == ["(Intercept)", "Age"]
    assert np.allclose(quasi.cov_scaled, quasi.cov_unscaled * quasi.dispersion)
    assert (quasi.deviance_resid**2).sum() == pytest.approx(quasi.deviance)

    binomial_fit = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, menarche)
    scaled = summary(binomial_fit, dispersion=quasi.dispersion)
    assert np.allclose(scaled["z value"], quasi.coefficients["t value"])
    assert "taken to be 0.950863" in str(scaled)
    assert binomial_fit.statistics.dispersion == 1


def test_table_columns_are_attributes(glm_fit):
    assert Anova(glm_fit).Df.tolist() == [1, 1]
    assert coeftest(glm_fit).iloc[1, 0] == coef(glm_fit)["hincome"]
    assert not hasattr(Anova(glm_fit), "Deviance")


def test_multinom_of_two_levels_reports_the_second(glm_fit, womenlf):
    fit = multinom("works ~ hincome + children", womenlf, na_action="exclude")
    for values in fitted(fit), predict(fit, type="probs"):
        pd.testing.assert_series_equal(values, fitted(glm_fit), check_names=False)
    assert np.allclose(residuals(fit), residuals(glm_fit, "response"), equal_nan=True)


def test_polr_n_is_the_total_weight():
    assert polr("Sat ~ Cont", data("housing"), weights="Freq").n == 1681


@pytest.mark.parametrize("fitter", [lambda x, d: glm(x, binomial, d), multinom])
def test_pseudo_r2_is_the_same_in_cell_means_coding(fitter, womenlf):
    treatment, cell_means = (
        fitter(f"works ~ {x} + children + offset(hincome/50)", womenlf) for x in "10"
    )
    pd.testing.assert_series_equal(PseudoR2(cell_means, "all"), PseudoR2(treatment, "all"))
    assert "Wald chi2(2)" in str(summary(cell_means, style="stata"))


def test_nested_predictions_join_newdata(womenlf):
    splits = continuationLogits(["not.work", "parttime", "fulltime"])
    fit, newdata = nestedlogit("partic ~ children", splits, womenlf), womenlf.head(2)
    long_table = as_data_frame(predict(fit, newdata[["children"]]), newdata=newdata)
    assert long_table["hincome"].tolist() == np.repeat(newdata["hincome"], 3).tolist()
    assert list(fitted(fit, model="dichotomies")) == list(splits)


def test_a_multinom_of_two_columns_of_counts_keeps_its_matrices():
    fit = multinom("cbind(not_yet = Total - Menarche, Menarche) ~ Age", data("menarche"))
    assert coef(fit).shape == (1, 2)
    assert list(vcov(fit)) == ["Menarche:(Intercept)", "Menarche:Age"]
    assert list(fitted(fit)) == ["not_yet", "Menarche"]


def test_positional_arguments_fill_the_remaining_parameters(womenlf, glm_fit):
    fit = glm("works ~ hincome + children", womenlf, family=binomial)
    assert fit.deviance == glm_fit.deviance
    with pytest.raises(CatregError, match="family=<DataFrame> is not available"):
        glm("works ~ hincome", womenlf)


def test_step_and_add1_accept_a_fit_as_scope(glm_fit):
    null = glm_fit.refit_same_rows(". ~ 1")
    selected = step(null, {"lower": null, "upper": glm_fit}, direction="forward", trace=0)
    assert str(selected.formula) == "works ~ children + hincome"
    assert list(add1(null, glm_fit).index) == ["<none>", "hincome", "children"]


def test_only_a_glm_has_working_weights(glm_fit):
    assert np.allclose(weights(glm_fit, "working").dropna(), glm_fit.weights)
    with pytest.raises(CatregError, match="Only a glm"):
        weights(polr("Sat ~ Cont", data("housing")), "working")


def test_type_three_tests_of_a_clm_raise_for_an_empty_cell():
    with pytest.warns(CatregWarning, match="are NA"):
        fit = clm(
            "Sat ~ Infl * Cont", data=data("housing"), subset="Infl != 'High' | Cont != 'Low'"
        )
    with pytest.raises(CatregError, match="average over all cells"):
        anova(fit, type=3)
    assert anova(fit, type=2).Df.tolist() == [2, 1, 1]


def test_dispersion_can_be_set_where_it_cannot_be_estimated():
    counts = {"successes": [3, 6], "failures": [5, 2], "group": ["a", "b"]}
    quasi, expected = (
        glm("cbind(successes, failures) ~ group", family, counts)
        for family in (quasibinomial, binomial)
    )
    assert np.isnan(quasi.dispersion)
    pd.testing.assert_frame_equal(summary(quasi).cov_unscaled, vcov(expected))
    pd.testing.assert_frame_equal(coef(summary(quasi, dispersion=1)), coef(summary(expected)))


def test_nested_components_follow_the_estimate_and_the_training_data(womenlf):
    splits = continuationLogits(["not.work", "parttime", "fulltime"])
    fit = nestedlogit("partic ~ children", splits, womenlf, firth=True)
    detached = fit.drop_training_data()
    assert [x.training for x in models(detached).values()] == [None, None]
    assert str(summary(detached)) == str(summary(fit))
    factor = 2 * fit.estimate.finite_covariance_factor
    inflated = fit.replace_estimate(replace(fit.estimate, finite_covariance_factor=factor))
    for name in splits:
        assert np.allclose(vcov(inflated)[name], 4 * vcov(fit)[name])
