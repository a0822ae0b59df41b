"""Wald tools read only the specification and the estimate."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import make_frame

from catreg import *

WALD_TOOLS = {
    "coeftest": coeftest,
    "coeftest_matrix": lambda fit: coeftest(fit, vcov=2 * vcov(fit)),
    "coefci": coefci,
    "confint": lambda fit: confint(fit, method="Wald"),
    "confint_default": confint_default,
    "linearHypothesis": lambda fit: linearHypothesis(fit, "x", test="F"),
    "deltaMethod": lambda fit: deltaMethod(fit, "`B:x` / `C:x`"),
    "Anova": lambda fit: Anova(fit, test_statistic="Wald"),
    "logLik": logLik,
    "AIC": AIC,
    "BIC": BIC,
    "extractAIC": extractAIC,
}


@pytest.fixture(scope="module")
def fit():
    return multinom("y ~ x * g", make_frame())


@pytest.mark.parametrize("tool", WALD_TOOLS.values(), ids=WALD_TOOLS)
def test_wald_tools_need_no_training_data(fit, tool):
    assert repr(tool(fit.drop_training_data())) == repr(tool(fit))


def test_contrast_warning_needs_no_training_data(fit):
    with pytest.warns(CatregWarning, match="depend on the contrasts of 'g'"):
        Anova(fit.drop_training_data(), type=3, test_statistic="Wald")


@pytest.mark.parametrize("tool", [Anova, drop1, sandwich, Boot, lrtest])
def test_other_tools_report_missing_training_data(fit, tool):
    with pytest.raises(CatregError, match="training data"):
        tool(fit.drop_training_data())


def test_degrees_of_freedom_come_from_the_estimate(fit):
    fit = fit.replace_estimate(replace(fit.estimate, test_df=7))
    _, _, statistic, p_value = coeftest(fit).loc["B:x"]
    assert p_value == pytest.approx(2 * stats.t.sf(np.abs(statistic), 7))
    assert linearHypothesis(fit, "B:x", test="F")["Pr(>F)"].iloc[1] == pytest.approx(p_value)


@pytest.mark.parametrize(
    "tool", [coeftest, coefci, confint, Anova, anova, AIC, logLik, drop1, step, estfun, vcovHC]
)
def test_tools_reject_other_objects(tool):
    with pytest.raises(CatregError, match="takes a fitted model"):
        tool("y ~ x")
