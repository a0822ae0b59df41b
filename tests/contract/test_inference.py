"""Tests, intervals, covariances and selection, on every model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from catreg import *


def find_labels(fit, column):
    return [p.label for p in fit.spec.parameters if p.column == column and p.block != "sd"]


def compute_ratio_statistic(fit, smaller):
    return 2 * (logLik(fit) - logLik(smaller))


def get_last_value(report, column):
    return report[column].iloc[-1]


@pytest.fixture
def independent_fit(fit):
    if not fit.spec.has_independent_cases:
        for tool in sandwich, vcovCL, vcovHC, vcovOPG, Boot:
            with pytest.raises(CatregError, match="random effects"):
                tool(fit)
        pytest.skip("random effects make the cases dependent")
    return fit


def test_coefficient_tests_and_wald_intervals(fit):
    table = coeftest(fit, df=np.inf).to_frame()
    tested = [i for i, parameter in enumerate(fit.spec.parameters) if parameter.block != "random"]
    estimates, errors = fit.estimates[tested], np.sqrt(np.diag(fit.covariance))[tested]
    assert list(table.index) == [fit.spec.labels[i] for i in tested]
    assert table["z value"].to_numpy() == pytest.approx(estimates / errors)
    doubled = fit.coeftest(vcov_=4 * fit.covariance)["Std. Error"]
    assert doubled.to_numpy() == pytest.approx(2 * errors)
    limits = coefci(fit, level=0.9, df=np.inf)
    assert limits["95 %"].to_numpy() == pytest.approx(estimates + stats.norm.ppf(0.95) * errors)
    for actual in confint_default(fit, level=0.9), fit.confint(level=0.9, method="Wald"):
        pd.testing.assert_frame_equal(actual, limits.loc[actual.index])


def test_profile_limits_are_where_the_ratio_test_rejects(fit):
    label = find_labels(fit, "x")[-1]
    is_fixed = np.array(fit.spec.labels) == label
    for limit in np.ravel(confint(fit, label, method="profile")):
        constrained = fit.solution.refit_constrained(~is_fixed, is_fixed * limit)
        assert 2 * (fit.solution.loglik - constrained.loglik) == pytest.approx(3.841459, abs=1e-4)


def test_wald_tests_agree(fit):
    names = find_labels(fit, "z")
    values = pd.Series(fit.estimates, fit.spec.labels)[names]
    expected = values @ np.linalg.solve(fit.covariance.loc[names, names], values)
    matrix = np.array([np.array(fit.spec.labels) == name for name in names], float)
    for hypothesis in names, "z = 0", matrix:
        assert get_last_value(linearHypothesis(fit, hypothesis), "Chisq") == pytest.approx(expected)
    assert get_last_value(waldtest(fit, "z", test="Chisq"), "Chisq") == pytest.approx(expected)
    doubled = 2 * fit.covariance
    for report in (
        linearHypothesis(fit, names, vcov=doubled),
        waldtest(fit, ". ~ . - z", vcov=doubled, test="Chisq"),
    ):
        assert get_last_value(report, "Chisq") == pytest.approx(expected / 2)


def test_delta_method_of_a_ratio(fit):
    names = [find_labels(fit, "z")[0], find_labels(fit, "x")[0]]
    a, b = pd.Series(fit.estimates, fit.spec.labels)[names]
    gradient = np.array([1 / b, -a / b**2])
    error = np.sqrt(gradient @ fit.covariance.loc[names, names] @ gradient)
    row = deltaMethod(fit, "`{}` / `{}`".format(*names)).to_frame().iloc[0]
    assert [row["Estimate"], row["SE"]] == pytest.approx([a / b, error], rel=1e-8)


def test_ratio_tests_equal_refits(fit):
    smaller = fit.refit_same_rows(". ~ . - z")
    expected = pytest.approx(compute_ratio_statistic(fit, smaller), abs=1e-5)
    assert get_last_value(lrtest(smaller, fit), "Chisq") == expected
    assert get_last_value(lrtest(fit, "z"), "Chisq") == expected
    assert drop1(fit, test="Chisq")["LRT"]["z"] == expected
    assert add1(smaller, "~ . + z", test="Chisq")["LRT"]["z"] == expected
    assert drop1(fit, ["z"])["AIC"]["z"] == pytest.approx(extractAIC(smaller)[1])
    before, after = (
        pd.Series(x.estimates, x.spec.labels)[find_labels(fit, "x")] for x in (fit, smaller)
    )
    change = change_in_coef(fit, smaller)["percent.change"]
    assert change[before.index].to_numpy() == pytest.approx(100 * (after / before - 1).to_numpy())


def test_stepwise_selection_ends_at_a_local_minimum(fit):
    selected = step(fit, "~ . + I(x^2)", k=12, trace=0)
    assert "x" in selected.spec.predictor_names
    assert "z" not in selected.spec.predictor_names
    assert len(selected.training_data.cases) == len(fit.training_data.cases)
    assert get_last_value(selected.anova, "AIC") == pytest.approx(AIC(selected, k=12))
    assert drop1(selected, k=12)["AIC"].idxmin() == "<none>"
    assert AIC(stepAIC(fit, k=12, trace=0)) == pytest.approx(AIC(selected))


def test_sandwiches(independent_fit):
    fit, scores, V = (
        independent_fit,
        estfun(independent_fit).to_numpy(),
        independent_fit.covariance.to_numpy(),
    )
    meat, options = scores.T @ scores, {"weight_type": "sampling"}
    assert sandwich(fit, **options).to_numpy() == pytest.approx(V @ meat @ V)
    assert vcovOPG(fit, **options).to_numpy() == pytest.approx(np.linalg.inv(meat))
    inflation = len(scores) / (len(scores) - fit.rank)
    assert vcovHC(fit, "HC1", **options).to_numpy() == pytest.approx(inflation * V @ meat @ V)
    assert bread(fit).to_numpy() == pytest.approx(nobs(fit) * V)
    clusters = fit.training_data.frame.environment.data["cluster"].to_numpy()[
        fit.training_data.case_rows
    ]
    sums = pd.DataFrame(scores).groupby(clusters).sum().to_numpy()
    for cluster in "~ cluster", "cluster", fit.data["cluster"], clusters:
        assert vcovCL(fit, cluster).to_numpy() == pytest.approx(20 / 19 * V @ sums.T @ sums @ V)


def test_bootstrap_agrees_with_the_sandwich(independent_fit, is_simulated):
    fit = independent_fit
    boot, names = Boot(fit, R=60, seed=1), find_labels(fit, "x")
    ratios = np.diag(vcov(boot).loc[names, names]) / np.diag(sandwich(fit).loc[names, names])
    assert np.sqrt(ratios) == pytest.approx(1, abs=0.35)
    # A simulated likelihood gives resampled and reweighted cases different draws.
    if not is_simulated:
        refitted = Boot(fit, lambda refit: refit.estimates, R=2, seed=1)
        assert refitted.t.to_numpy() == pytest.approx(boot.t.to_numpy()[:2], abs=1e-4)


def test_reports_pickle(fit):
    selected = step(fit, ["z"], trace=0)
    reports = (
        coeftest(fit),
        linearHypothesis(fit, "z"),
        waldtest(fit, "z"),
        selected,
        selected.anova,
    )
    for report in reports:
        assert str(pickle.loads(pickle.dumps(report))) == str(report) != ""
