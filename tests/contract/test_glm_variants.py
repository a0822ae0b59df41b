"""Every tool runs on `lm`, `glm_nb` and `loglm`, or raises CatregError."""

from functools import cache

import numpy as np
import pytest
from mean_tools import CATEGORICAL_TOOLS, GENERAL_TOOLS, LIKELIHOOD_TOOLS
from support import make_survey_data

import catreg
from catreg import *

FORMULA = "count ~ x + z + g"
TOOLS = GENERAL_TOOLS | dict.fromkeys(
    (*LIKELIHOOD_TOOLS, "dropterm", "hatvalues", "rstandard", "cooks_distance", "dfbetas"), ()
)
LOGLINEAR_ARGUMENTS = {
    **dict.fromkeys(("change_in_coef", "ggpredict"), ("Gender",)),
    "linearHypothesis": ("DeptB",),
    "add1": ("~ . + Admit:Gender",),
    "deltaMethod": ("2 * DeptB",),
    "vcovCL": ("~ Dept",),
}


@cache
def fit_variant(model, variant):
    frame, generator = make_survey_data(120), np.random.default_rng(3)
    frame["count"] = generator.negative_binomial(3, 1 / (1 + np.exp(1 + 0.2 * frame.x)))
    frame.loc[::11, "w"] = 0
    if variant == "weighted":
        return model(FORMULA, frame, weights="w")
    frame.loc[::9, "x"] = np.nan
    return model(FORMULA, frame.sample(frac=1, random_state=1), na_action="na.exclude")


@pytest.fixture(
    params=[(model, variant) for model in (lm, glm_nb) for variant in ("weighted", "missing")],
    ids=lambda pair: f"{pair[0].__name__}-{pair[1]}",
)
def fit(request):
    return fit_variant(*request.param)


def test_general_tools_return_printable_results(fit):
    for name, arguments in TOOLS.items():
        assert str(getattr(catreg, name)(fit, *arguments)), name


def test_general_tools_accept_a_loglinear_model():
    fit = loglm("Freq ~ Dept * Admit + Gender", data("UCBAdmissions"))
    calls = TOOLS | LOGLINEAR_ARGUMENTS
    del calls["effects"]  # It requires a numeric predictor.
    for name, arguments in calls.items():
        assert str(getattr(catreg, name)(fit, *arguments)), name


def test_categorical_tools_raise(fit):
    for name, arguments in CATEGORICAL_TOOLS.items():
        with pytest.raises(CatregError):
            getattr(catreg, name)(fit, *arguments)


def test_tidy_intervals_equal_confint(fit):
    np.testing.assert_allclose(tidy(fit, conf_int=True)[["conf.low", "conf.high"]], confint(fit))


@pytest.mark.parametrize("search", [step, stepAIC])
def test_selection_reports_the_criterion_of_the_selected_fit(fit, search):
    selected = search(fit, "~ . + x:z", k=6, trace=0)
    assert type(selected) is type(fit)
    assert selected.anova["AIC"].iloc[-1] == pytest.approx(extractAIC(selected, k=6)[1])


def test_linear_model_tables_use_least_squares_statistics():
    fit = fit_variant(lm, "weighted")
    assert glance(fit)["r.squared"].item() == fit.r_squared
    assert f"{confint(fit).iloc[0, 0]:.3f}" in str(modelsummary(fit, statistic="conf.int"))
    assert confint_default(fit).iloc[0, 0] > confint(fit).iloc[0, 0]
