"""Only the results that depend on an unidentified coefficient are NaN."""

import numpy as np
import pytest
from support import make_frame

from catreg import *


@pytest.fixture(scope="module")
def fit():
    # With its own thresholds, a group's scale is not identified.
    frame = make_frame().assign(h=lambda table: table.g == "a")
    with pytest.warns(CatregWarning):
        return clm("y ~ 1", nominal="~ h", scale="~ h", data=frame)


@pytest.mark.parametrize("covariance", [None, "HC0", vcov])
def test_identified_coefficients_keep_their_errors(fit, covariance):
    errors = coeftest(fit, vcov=covariance)["Std. Error"]
    # The model is saturated, so the robust covariance equals the model's.
    assert errors.to_numpy() == pytest.approx(fit.standard_errors, rel=1e-5, nan_ok=True)
    assert errors.isna().tolist() == [False] * 3 + [True] * 4
    first, last = fit.spec.labels[0], fit.spec.labels[-1]
    table = deltaMethod(fit, [f"`{first}`", f"`{last}`"], vcov=covariance)
    assert table["SE"].tolist() == pytest.approx([errors[first], np.nan], nan_ok=True)
    statistics = [linearHypothesis(fit, x, vcov=covariance)["Chisq"].iloc[1] for x in (first, last)]
    expected = (fit.estimates[0] / errors[first]) ** 2
    assert statistics == pytest.approx([expected, np.nan], nan_ok=True)


def test_summary_names_the_coefficients(fit):
    assert "Not identified" in str(summary(fit))
    assert np.isnan(confint(fit, fit.spec.labels[-1])).all(axis=None)


def test_simulation_raises(fit):
    with pytest.raises(CatregError, match="cannot be simulated"):
        avg_predictions(fit, sims=10)
