"""The generics and the `Model` interface, on every model."""

import dataclasses
import pickle

import numpy as np
import pytest

from catreg import *


def test_probabilities_give_the_log_likelihood(fit, is_simulated):
    probabilities = fit.build_predictor()(fit.estimates)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    is_observed = fit.training_data.counts > 0
    if fit.spec.has_independent_cases:
        # A simulated model predicts with common draws, but is fitted with per-case draws.
        expected = pytest.approx(logLik(fit), rel=2e-3 if is_simulated else 1e-9)
        assert (
            fit.training_data.counts[is_observed] @ np.log(probabilities[is_observed]) == expected
        )


def test_new_data_gives_the_fitted_probabilities(fit):
    assert fit.probabilities(fit.data).to_numpy() == pytest.approx(fit.probabilities().to_numpy())


def test_scores_vanish_and_information_inverts_to_the_covariance(fit):
    assert fit.compute_scores().sum(axis=0) * fit.standard_errors == pytest.approx(0, abs=1e-6)
    information = fit.solution.evaluate(fit.estimates, 2, reported=True).information
    assert np.linalg.inv(information) == pytest.approx(
        fit.covariance.to_numpy(), rel=1e-5, abs=1e-8
    )


def test_jacobian_matches_differences(fit):
    predictor, estimates = fit.build_predictor(), fit.estimates
    steps = 1e-6 * np.eye(len(estimates))
    numeric = (
        np.stack([predictor(estimates + h) - predictor(estimates - h) for h in steps], 2) / 2e-6
    )
    assert np.abs(predictor.compute_jacobian(estimates) - numeric).max() < 1e-6


def test_information_criteria_follow_from_the_log_likelihood(fit):
    assert AIC(fit) == fit.AIC() == pytest.approx(-2 * logLik(fit) + 2 * fit.rank)
    assert BIC(fit) == pytest.approx(-2 * logLik(fit) + np.log(nobs(fit)) * fit.rank)
    assert deviance(fit) == pytest.approx(-2 * logLik(fit))
    assert df_residual(fit) > 0


def test_term_tests_equal_refits(fit):
    reduced = fit.refit_same_rows(". ~ . - z")
    expected = 2 * (logLik(fit) - logLik(reduced))
    assert Anova(fit, test_statistic="LR")["LR Chisq"]["z"] == pytest.approx(expected, abs=1e-6)
    assert Anova(fit, test_statistic="Wald")["Chisq"]["z"] == pytest.approx(
        expected, rel=0.1, abs=0.05
    )
    table = anova(reduced, fit).to_frame()
    (column,) = {"Deviance", "LR stat.", "LR.stat"} & set(table)
    assert table[column].iloc[-1] == pytest.approx(expected, abs=1e-6)


def test_reports_print_and_convert(fit):
    for report in fit, summary(fit), anova(fit), Anova(fit, type="III"):
        assert str(report) == repr(report) != ""
        assert len(report.to_frame()) >= 3


def test_fitted_and_residuals_cover_the_cases(fit):
    assert len(fitted(fit)) == len(residuals(fit)) == len(fit.training_data.cases)


def test_results_are_immutable_and_picklable(fit):
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.solution = None
    copy = pickle.loads(pickle.dumps(fit))
    assert str(summary(copy)) == str(summary(fit))
    assert logLik(update(copy)) == pytest.approx(logLik(fit))
