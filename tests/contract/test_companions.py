"""The functions of car, MASS, faraway and aod on every model."""

import numpy as np
import pytest

from catreg import *


def find_slope_label(fit):
    return next(p.label for p in fit.spec.parameters if p.column == "z")


def test_summaries_report_the_estimates(fit):
    assert S(fit).coefficients.equals(fit.to_frame())
    assert "Exponentiated" in str(S(fit, exponentiate=True, vcov=2 * fit.covariance))
    for table in brief(fit, pvalues=True), sumary(fit):
        assert table["Std. Error"].to_numpy() == pytest.approx(fit.standard_errors)
        assert "eviance" in str(table)
    comparison = compareCoefs(fit, fit, vcov=[None, 4 * fit.covariance])
    assert comparison["SE 2"].to_numpy() == pytest.approx(2 * fit.standard_errors)
    assert "Model 2" in str(comparison)


def test_wald_test_equals_linear_hypothesis(fit):
    label = find_slope_label(fit)
    expected = linearHypothesis(fit, {label: 1})["Chisq"].dropna().iloc[-1]
    test = wald_test(fit.covariance, fit.estimates, Terms=fit.spec.labels.index(label) + 1)
    assert test.result["chi2"]["chi2"] == pytest.approx(expected)


@pytest.mark.parametrize("variant", ["weighted"])
def test_profile_is_close_to_the_wald_approximation(fit):
    label = find_slope_label(fit)
    roots = profile(fit, label, maxsteps=2, del_=0.5)[label].iloc[:, 0]
    assert np.abs(roots).tolist() == pytest.approx([0.5, 0, 0.5], abs=0.05)
