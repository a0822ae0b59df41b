"""vglm: derivatives, equivalent models and errors. The transcripts hold R's results."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from catreg import *

FAMILIES = [
    acat(reverse=True),
    cratio(link="clogloglink", parallel="FALSE ~ x"),
    sratio(link="cauchitlink", reverse=True),
    cumulative(link="probitlink", parallel="FALSE ~ x"),
    cumulative(link="clogloglink", reverse=True, parallel=True),
    multinomial(refLevel=2, zero=1),
]


def draw_outcomes(p, rng):
    return (rng.random(len(p))[:, None] > p.cumsum(axis=1)).sum(axis=1)


def make_data(row_count=400):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"x": rng.uniform(-1, 1, row_count), "z": rng.normal(size=row_count)})
    frame["y"] = np.digitize(frame.x + rng.logistic(size=row_count), [-1, 0, 1.2])
    frame[list("abcd")] = rng.poisson(1.5, (row_count, 4))
    return frame.assign(w=rng.integers(0, 4, row_count))


@pytest.mark.parametrize("response", ["y", "cbind(a, b, c, d)"])
@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_derivatives_match_differences(family, response):
    fit = vglm(f"{response} ~ x + z + offset(z/4)", family, make_data(), weights="w")
    point, evaluate = 0.9 * fit.estimates, fit.solution.evaluate
    pairs = [(evaluate(point + h, 1), evaluate(point - h, 1)) for h in 1e-5 * np.eye(len(point))]
    exact = evaluate(point, 2)
    assert exact.value == pytest.approx(
        special.xlogy(fit.training_data.counts, fit.build_predictor()(point)).sum()
    )
    assert exact.gradient == pytest.approx([(a.value - b.value) / 2e-5 for a, b in pairs], abs=1e-5)
    information = np.array([(b.gradient - a.gradient) / 2e-5 for a, b in pairs])
    assert exact.information == pytest.approx(information, rel=1e-6, abs=1e-5)
    assert fit.compute_scores(point).sum(axis=0) == pytest.approx(exact.gradient)


def compute_adjacent_probabilities(eta):
    return special.softmax(np.pad(eta.cumsum(axis=1), ((0, 0), (1, 0))), axis=1)


def compute_continuation_probabilities(eta):
    at_risk = np.pad(special.expit(eta).cumprod(axis=1), ((0, 0), (1, 0)), constant_values=1)
    return -np.diff(at_risk, append=0)


@pytest.mark.parametrize(
    ("family", "compute_probabilities"),
    [
        (acat, compute_adjacent_probabilities),
        (cratio, compute_continuation_probabilities),
        (sratio, lambda eta: compute_continuation_probabilities(-eta)),
        (cumulative, lambda eta: np.diff(special.expit(eta), prepend=0, append=1)),
        (multinomial, lambda eta: special.softmax(np.pad(eta, ((0, 0), (0, 1))), axis=1)),
    ],
)
def test_recovers_true_parameters(family, compute_probabilities):
    frame = make_data(10_000)
    eta = np.array([-0.8, 0.7]) + np.outer(frame.x, [0.9, 0.3]) - 0.5 * frame[["z"]].to_numpy()
    frame["y"] = draw_outcomes(compute_probabilities(eta), np.random.default_rng(4))
    fit = vglm("y ~ x + z", family(parallel="FALSE ~ x"), frame)
    assert fit.standard_errors.max() < 0.08
    assert np.abs((coef(fit) - [-0.8, 0.7, 0.9, 0.3, -0.5]) / fit.standard_errors).max() < 3


def test_families_agree_with_the_other_fitters():
    frame, formula = make_data(), "y ~ x + z"
    proportional, ordinal = vglm(formula, propodds, frame), clm(formula, frame)
    assert proportional.estimates == pytest.approx(ordinal.estimates * [-1, -1, -1, 1, 1])
    assert proportional.standard_errors == pytest.approx(ordinal.standard_errors)
    nominal = multinom(formula, frame)
    slopes = coef(vglm(formula, multinomial(refLevel=1), frame), matrix=True)
    assert slopes.to_numpy() == pytest.approx(coef(nominal).to_numpy().T)
    assert logLik(vglm(formula, acat, frame)) == pytest.approx(logLik(nominal))
    hazards = vglm(formula, sratio(link="clogloglink", parallel=True), frame)
    assert logLik(hazards) == pytest.approx(logLik(clm(formula, frame, link="cloglog")))


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_counts_are_weighted_rows(family):
    wide = make_data()
    long = wide[["x", *"abcd"]].melt("x", var_name="y").astype({"y": "category"})
    grouped = vglm("cbind(a, b, c, d) ~ x", family, wide)
    weighted = vglm("y ~ x", family, long, weights="value")
    assert grouped.estimates == pytest.approx(weighted.estimates, abs=1e-7)
    assert grouped.standard_errors == pytest.approx(weighted.standard_errors)


def test_collinear_column_is_estimable_under_a_different_constraint():
    with pytest.warns(CatregWarning, match="are NA"):
        fit = vglm("y ~ I(2*x) + x", sratio(parallel="FALSE ~ x"), make_data())
    assert coef(fit).isna().tolist() == [False] * 6 + [True]
    assert logLik(fit) == pytest.approx(logLik(vglm("y ~ x", sratio, make_data())))


@pytest.mark.parametrize("family", [acat, cratio, cumulative, multinomial])
def test_separation_is_reported(family):
    with pytest.warns(CatregWarning, match="where temp is 'cold' it is never '5'"):
        fit = vglm("rating ~ temp", family, data("wine"))
    assert "No finite estimate" in str(summary(fit))


def test_crossing_predictors_give_nan_probabilities():
    fit = vglm("y ~ x", cumulative, make_data())
    with pytest.warns(CatregWarning, match="predictors cross"):
        p = predict(fit, {"x": [0, 500, -500]}, type="response")
    assert p.iloc[0].sum() == pytest.approx(1)
    assert p.iloc[1:].isna().any(axis=None)


def test_constraints_attribute_reproduces_the_fit():
    fit = vglm("y ~ x + z", acat(parallel="TRUE ~ z - 1", zero=2), make_data())
    refit = vglm("y ~ x + z", acat, make_data(), constraints=fit.constraints)
    assert coef(refit).to_dict() == pytest.approx(coef(fit).to_dict())


@pytest.mark.parametrize(
    ("make_family", "message"),
    [
        (lambda: cumulative(parallel="TRUE ~ x"), "intercept parallel too"),
        (lambda: acat(parallel="FALSE ~ xx"), "Did you mean 'x'"),
        (lambda: acat(parallel="~ x"), "True, False, or a formula"),
        (lambda: acat(link="probitlink"), "loglink"),
        (lambda: sratio(zero=4), "from 1 to 3"),
        (lambda: multinomial(refLevel="top"), "refLevel"),
        (lambda: binomial, "use glm"),
    ],
)
def test_invalid_family_raises(make_family, message):
    with pytest.raises(CatregError, match=message):
        vglm("y ~ x", make_family(), make_data())


def test_string_response_needs_the_multinomial_family():
    frame = make_data().assign(y=lambda d: d.y.map(dict(enumerate(["low", "mid", "high", "top"]))))
    with pytest.raises(CatregError, match="order would be a guess"):
        vglm("y ~ x", acat, frame)
    assert vglm("y ~ x", multinomial, frame).outcomes == ("high", "low", "mid", "top")


def test_separate_arguments_take_precedence_over_control():
    with pytest.warns(CatregWarning, match="did not converge in 1 iterations"):
        vglm("y ~ x", acat, make_data(), control={"maxit": 1})
    assert vglm("y ~ x", acat, make_data(), control={"maxit": 1}, maxit=30).converged


@pytest.mark.parametrize(
    ("family", "expected"),
    [(propodds(), True), (cumulative(parallel="FALSE ~ x"), False), (acat(parallel=True), False)],
)
def test_only_parallel_cumulative_models_have_a_latent_variable(family, expected):
    assert (vglm("y ~ x + z", family, make_data()).spec.latent_link is not None) == expected
