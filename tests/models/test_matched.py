"""`clogit`, `logistf`, `scoretest` and `idx`: derivatives, invariances and rejected input."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from catreg import *

FORMULA = "y ~ x + z + strata(id)"


@pytest.fixture(scope="module")
def matched_data():
    generator = np.random.default_rng(1)
    ids = np.repeat(np.arange(40), np.resize([1, 2, 3, 5, 9], 40))
    x, z, u = generator.normal(size=(3, len(ids)))
    y = x + generator.logistic(size=len(ids)) > 0
    return pd.DataFrame({"id": ids, "x": x, "z": z, "u": u, "y": y * 1})


@pytest.fixture(scope="module")
def fit(matched_data):
    return clogit(FORMULA, matched_data)


def test_loglik_equals_enumeration(matched_data, fit):
    expected = 0
    for _, rows in matched_data.groupby("id"):
        eta = rows[["x", "z"]].to_numpy() @ fit.estimates
        expected += eta @ rows.y - logsumexp([sum(x) for x in combinations(eta, rows.y.sum())])
    assert fit.loglik == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("point", [[0.3, -0.8], [300.0, -200.0]])
def test_derivatives_match_finite_differences(fit, point):
    evaluate, point, step = fit.solution.evaluate, np.array(point), 1e-5
    pairs = [(evaluate(point + x, 1), evaluate(point - x, 1)) for x in step * np.eye(2)]
    derivatives = evaluate(point, 2)
    gradient = [(a.value - b.value) / (2 * step) for a, b in pairs]
    information = [(b.gradient - a.gradient) / (2 * step) for a, b in pairs]
    assert_allclose(derivatives.gradient, gradient, rtol=1e-6)
    assert_allclose(derivatives.information, information, rtol=1e-6, atol=1e-8)
    assert_allclose(fit.solution.compute_scores(point).sum(axis=0), derivatives.gradient)


def test_row_order_index_and_stratum_type_are_irrelevant(matched_data, fit):
    shuffled = matched_data.sample(frac=1, random_state=0)
    assert_allclose(predict(clogit(FORMULA, shuffled)).sort_index(), predict(fit), atol=1e-9)
    relabelled = shuffled.assign(id=shuffled.id.astype(str)).set_axis([0] * len(shuffled))
    assert_allclose(vcov(clogit(FORMULA, relabelled)), vcov(fit))


def test_weights_repeat_strata(matched_data):
    frame = matched_data.assign(w=matched_data.id % 3)
    repeated = pd.concat([frame[frame.w > k].assign(copy=k) for k in range(2)])
    weighted, expected = (
        clogit(FORMULA, frame, "w"),
        clogit("y ~ x + z + strata(id, copy)", repeated),
    )
    assert_allclose(vcov(weighted), vcov(expected))
    assert_allclose(weighted.concordance, expected.concordance)
    assert (weighted.n, weighted.nevent) == (expected.n, expected.nevent)
    assert_allclose(predict(expected, repeated[:9]), predict(expected)[:9])


def test_expected_events_sum_to_observed(matched_data, fit):
    assert_allclose(residuals(fit).groupby(matched_data.id).sum(), 0, atol=1e-12)


def test_missing_rows_are_padded_and_prevent_comparison(matched_data, fit):
    frame = matched_data.assign(u=matched_data.u.mask(matched_data.index == 15))
    larger = clogit("y ~ x + z + u + strata(id)", frame, na_action="exclude")
    assert predict(larger).isna().to_numpy().nonzero()[0].tolist() == [15]
    with pytest.raises(CatregError, match="same rows"):
        anova(fit, larger)
    with pytest.warns(CatregWarning, match="missing"):
        table = add1(clogit(FORMULA, frame), "~ . + u", test="Chisq")
    assert table["LRT"].iloc[1] == pytest.approx(drop1(larger, test="Chisq")["LRT"].iloc[3])


def test_comparison_checks_strata_and_nesting(matched_data, fit):
    shuffled = matched_data.sample(frac=1, random_state=0)
    lrtest(clogit("y ~ x + strata(id)", shuffled), fit)
    with pytest.warns(CatregWarning, match="not nested"):
        lrtest(clogit("y ~ u + strata(id)", matched_data), fit)
    with pytest.raises(CatregError):
        lrtest(clogit("y ~ x + strata(id %/% 2)", matched_data), fit)


def test_separation_is_named(matched_data):
    frame = matched_data.assign(exposed=matched_data.y * (matched_data.id % 4 == 0))
    with pytest.warns(CatregWarning, match="Quasi-complete separation of y by 'exposed'"):
        separated = clogit("y ~ x + exposed + strata(id)", frame)
    lower, upper = confint(separated, "exposed", method="profile").iloc[0]
    assert np.isfinite(lower) and upper == np.inf


def test_stratum_constant_is_aliased(matched_data, fit):
    with pytest.warns(CatregWarning, match="constant within strata"):
        aliased = clogit("y ~ log(id + 1) + x + z + strata(id)", matched_data)
    assert_allclose(aliased.estimates, [np.nan, *fit.estimates])


def test_fit_survives_pickling_and_dropping_data(matched_data, fit):
    assert_allclose(predict(pickle.loads(pickle.dumps(fit)), matched_data), predict(fit))
    assert str(summary(fit.drop_training_data())) == str(summary(fit))
    assert "Null model" in str(update(fit, ". ~ strata(id)"))


def test_bootstrap_resamples_strata(fit):
    multipliers = np.resize([0.0, 2.0], len(fit.prior_weights))
    rows = fit.data[fit.data.id.isin(fit.prior_weights.index[multipliers > 0])]
    refit = fit.solution.refit_reweighted(multipliers)
    assert_allclose(refit.coefficients, clogit(FORMULA, rows).estimates, rtol=1e-4)


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("y ~ x * strata(id)", {}, "interacts with strata"),
        ("y ~ x + strata()", {}, "one or more variables"),
        ("y ~ x + strata(y)", {}, "No stratum"),
        ("I(id %% 3) ~ x + strata(id)", {}, "two values"),
        (FORMULA, {"weights": "abs(u)"}, "vary within"),
        (FORMULA, {"method": "efron"}, "only approximates"),
    ],
)
def test_invalid_input_is_rejected(matched_data, formula, arguments, message):
    with pytest.raises(CatregError, match=message):
        clogit(formula, matched_data, **arguments)


def test_new_stratum_needs_another_reference(matched_data, fit):
    newdata = matched_data[:3].assign(id=99)
    with pytest.raises(CatregError, match="not fitted"):
        predict(fit, newdata)
    expected = newdata[["x", "z"]] @ coef(fit)
    assert_allclose(predict(fit, newdata[["x", "z"]], reference="zero"), expected)


@pytest.mark.parametrize("tool", [allEffects, avg_slopes, predictions, hatvalues, LRstats])
def test_tools_that_need_probabilities_raise(fit, tool):
    with pytest.raises(CatregError, match="conditions on"):
        tool(fit)


def test_logistf_equals_firth_glm(matched_data):
    penalized = logistf("y ~ x + z", matched_data)
    expected = glm("y ~ x + z", binomial, matched_data, firth=True)
    assert_allclose(confint(penalized), confint(expected), atol=1e-6)
    assert_allclose(penalized.prob, tidy(expected)["p.value"], rtol=1e-6)
    assert_allclose(hatvalues(penalized), penalized.hat_diag)
    assert str(summary(penalized.drop_training_data())) == str(summary(penalized))
    assert list(confint(update(penalized, alpha=0.1), "x")) == ["Lower 90%", "Upper 90%"]


@pytest.mark.parametrize("arguments", [{"flic": True}, {"plconf": [1]}, {"alpha": 5}])
def test_logistf_rejects_unsupported_arguments(matched_data, arguments):
    with pytest.raises(CatregError, match=next(iter(arguments))):
        logistf("y ~ x", matched_data, **arguments)


def test_scoretest_matches_other_score_tests(matched_data, fit):
    assert scoretest(update(fit, ". ~ strata(id)"), fit).statistic == pytest.approx(fit.score)
    smaller, larger = (glm(x, binomial, matched_data) for x in ("y ~ x", "y ~ x + z"))
    expected = anova(smaller, larger, test="Rao")["Rao"].iloc[1]
    assert scoretest(smaller, ". ~ . + z").statistic == pytest.approx(expected)
    with pytest.raises(CatregError, match="some parameters fixed"):
        scoretest(smaller, update(larger, family=binomial("probit")))


def test_choice_design_aligns_with_idx():
    travel = data("TravelMode").sample(frac=1, random_state=0)
    travel = travel[(travel.choice == "yes") | (travel.index % 7 > 0)]
    choice_fit = mlogit(
        "choice ~ gcost | income", travel, idx=["individual", "mode"], reflevel="car"
    )
    design, indexes = model_matrix(choice_fit), idx(choice_fit)
    assert design.index.equals(indexes.index)
    assert_allclose(design["gcost"], travel.set_index(["individual", "mode"]).gcost[design.index])
    utilities = fitted(choice_fit, type="linpred").stack()
    assert_allclose(design @ coef(choice_fit), utilities[list(design.index)])
    with pytest.raises(CatregError, match="no index"):
        idx(choice_fit, 3)


def test_stata_table_counts_rows(matched_data, fit):
    assert str(summary(fit, style="stata")).splitlines()[0].endswith(f" {len(matched_data)}")


def test_robust_covariances_agree(fit):
    assert_allclose(vcovHC(fit, type="HC0"), sandwich(fit))
