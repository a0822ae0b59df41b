"""The families of `glm` other than the binomial with a latent distribution."""

import math

import numpy as np
import pandas as pd
import pytest
import scipy
from numpy.testing import assert_allclose

from catreg import *
from catreg.data.numeric.blocks import Response
from catreg.families.exponential import ExponentialDispersion
from catreg.families.mean_links import MEAN_LINKS
from catreg.families.variances import VARIANCE_FUNCTIONS

FORMULA = "breaks ~ wool + tension"


def make_zero_group_data():
    frame = data("warpbreaks")
    return frame.assign(breaks=np.where(frame["tension"] == "H", 0, frame["breaks"]))


@pytest.mark.parametrize("variance", VARIANCE_FUNCTIONS)
@pytest.mark.parametrize("link", MEAN_LINKS)
def test_derivatives_match_finite_differences(variance, link):
    family = ExponentialDispersion(VARIANCE_FUNCTIONS[variance], MEAN_LINKS[link])
    response = Response(np.array([0.2, 0.5, 0.9]), np.array([1.0, 2.0, 0.5]))
    eta, step = family.mean_link.compute_predictor(np.array([[0.3, 0.6, 0.7]])), 1e-6
    lower, centre, upper = (family.evaluate_cases(eta + x, response, 2) for x in (-step, 0, step))
    assert_allclose(centre.score[0], (upper.loglik - lower.loglik) / (2 * step), 1e-6, 1e-8)
    assert_allclose(centre.information.values, (lower.score - upper.score) / (2 * step), 1e-6, 1e-8)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
@pytest.mark.parametrize(
    "family",
    [gaussian(), gaussian("log"), Gamma(), Gamma("identity"), quasipoisson("identity")],
    ids=lambda x: f"{x.family}-{x.link}",
)
def test_fit_is_invariant_to_response_units(family, scale):
    frame = data("warpbreaks")
    expected = glm(FORMULA, family, frame)
    fit = glm(FORMULA, family, frame.assign(breaks=frame["breaks"] * scale))
    assert fit.converged
    assert_allclose(fitted(fit) / scale, fitted(expected), 1e-7)
    assert_allclose(fit.to_frame()["t value"][1:], expected.to_frame()["t value"][1:], 1e-6)


def test_weights_missing_values_and_row_order():
    frame = data("warpbreaks").assign(n=np.arange(54) % 3)
    expected = glm(FORMULA, poisson, frame.loc[frame.index.repeat(frame["n"])])
    padded = pd.concat([frame, frame.head(2).assign(breaks=np.nan)]).sample(frac=1, random_state=0)
    fit = glm(FORMULA, poisson, padded, weights="n")
    assert_allclose(vcov(fit), vcov(expected), 1e-7, 1e-12)
    assert_allclose([fit.aic, fit.null_deviance], [expected.aic, expected.null_deviance])


def test_zero_group_is_diagnosed_as_separation():
    with pytest.warns(CatregWarning, match="where tension is 'H' it is always 0.*'tensionH'"):
        fit = glm(FORMULA, poisson, make_zero_group_data())
    assert fit.estimate.convergence.infinite.tolist() == [False, False, False, True]
    assert confint(fit).loc["tensionH"].iloc[0] == -np.inf


def test_zero_cells_with_positive_margins_are_diagnosed():
    cells = pd.MultiIndex.from_product([[0, 1]] * 3, names=list("abc")).to_frame(index=False)
    with pytest.warns(CatregWarning, match=r"in 2 rows \(0, 7\)"):
        glm("n ~ (a + b + c)^2", poisson, cells.assign(n=[0, 3, 4, 5, 6, 7, 8, 0]))
    assert glm("n ~ (a + b + c)^2", poisson, cells.assign(n=[0, 3, 4, 5, 6, 7, 8, 1])).converged


@pytest.mark.parametrize("optimizer", ["newton", "R"])
@pytest.mark.parametrize("link", ["log", "identity"])
def test_boundary_maximum_satisfies_optimality_conditions(link, optimizer):
    with pytest.warns(CatregWarning, match="boundary.*probability is 1 in 1 of 753 rows"):
        fit = glm("lfp ~ k5 + age + inc + lwg", binomial(link), data("Mroz"), optimizer=optimizer)
    X, y, p = (x.to_numpy() for x in (model_matrix(fit), fit.y, fitted(fit)))
    assert fit.converged and p.min() >= 0 and p.max() <= 1
    slopes = p if link == "log" else 1
    gradient = X.T @ (np.where(y == 1, 1 / p, -1 / (1 - p)) * slopes)
    is_active = np.abs(p - y) < 1e-6
    normals = X[is_active].T * (2 * y[is_active] - 1)
    assert scipy.optimize.nnls(normals, gradient)[1] < 1e-5 * np.linalg.norm(gradient)


def test_sqrt_link_keeps_predictors_nonnegative():
    frame = pd.DataFrame({"x": range(8), "y": [0, 0, 0, 0, 1, 3, 12, 40]})
    with pytest.warns(CatregWarning, match="boundary"):
        fit = glm("y ~ x", poisson("sqrt"), frame)
    slope = np.sqrt(frame["y"].sum() / (frame["x"] ** 2).sum())
    assert_allclose(coef(fit), [0, slope], atol=1e-6)
    assert_allclose((residuals(fit) ** 2).sum(), fit.deviance, 1e-6)


def test_poisson_identity_boundary_gives_group_means():
    frame = make_zero_group_data()
    with pytest.warns(CatregWarning, match="fitted mean is 0 in 18 of 54 rows"):
        fit = glm("breaks ~ 0 + tension", poisson(identity), frame)
    assert_allclose(coef(fit), frame.groupby("tension")["breaks"].mean(), atol=1e-6)


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("wool ~ tension", None, "categorical.*family=binomial"),
        ("cbind(breaks, breaks) ~ wool", poisson, "a matrix"),
        ("I(-breaks) ~ wool", poisson, r"values in \[0, inf\)"),
        ("I(breaks - 10) ~ wool", Gamma, r"values in \(0, inf\)"),
        ("I(0 * breaks) ~ wool", poisson, "always 0"),
        (FORMULA, "weibull", "not available"),
    ],
)
def test_invalid_response_or_family_is_rejected(formula, family, message):
    with pytest.raises(CatregError, match=message):
        glm(formula, family, data("warpbreaks"))


def test_fractional_counts_warn():
    with pytest.warns(CatregWarning, match="non-integer"):
        assert glm("I(breaks / 7) ~ wool", poisson, data("warpbreaks")).aic == np.inf


def test_links_as_functions():
    assert [poisson(x).link for x in (np.log, math.sqrt, identity)] == ["log", "sqrt", "identity"]
    assert logit(pd.Series({"a": 0.5, "b": 1.0})).to_dict() == {"a": 0, "b": np.inf}
    with pytest.raises(CatregError, match="not available"):
        poisson(probit)
    with pytest.raises(CatregError, match="probabilities"):
        logit(2)


def test_prediction_list_converts_and_unpacks():
    result = predict(glm(FORMULA, Gamma, data("warpbreaks")), se_fit=True)
    assert list(as_data_frame(result)) == ["fit", "se.fit", "residual.scale"]
    values, errors, scale = result
    assert values is result.fit and errors is result["se.fit"] and scale == result[2]


def test_xlevels_and_model_frame():
    frame = data("housing")
    for fitter in polr, multinom, clm:
        fit = fitter("Sat ~ Infl + Cont", data=frame, weights="Freq", subset="Infl != 'High'")
        assert fit.drop_training_data().xlevels == {
            "Infl": ["Low", "Medium"],
            "Cont": ["Low", "High"],
        }
        assert list(fit.model) == ["Sat", "Infl", "Cont", "(weights)"]
        assert fit.model.index.equals(frame.index[frame["Infl"] != "High"])
