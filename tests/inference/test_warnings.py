"""Warnings about non-nested fits and contrasts; tools do not modify the warning filters."""

import threading
import warnings

import numpy as np
import pytest
from support import MODELS, make_frame

from catreg import *


@pytest.mark.parametrize("name", MODELS)
def test_comparison_warns_only_of_non_nested_fits(name):
    make_data, fitter, arguments = MODELS[name]
    frame = make_data()

    def fit_terms(terms, data=frame):
        formula = arguments["formula"].replace("z", terms)
        return fitter(data=data, **arguments | {"formula": formula})

    larger = fit_terms("poly(z, 2)")
    nested, other = fit_terms("z"), fit_terms("log(z)")
    assert lrtest(nested, larger)["Chisq"].iloc[1] >= 0
    for tool in lrtest, anova:
        with pytest.warns(CatregWarning, match="not nested"):
            tool(other, larger)


@pytest.mark.parametrize(
    ("smaller", "larger"),
    [
        ("k", "factor(k)"),
        ("I(x + z)", "x + z"),
        ("offset(x)", "x"),
        ("0 + g", "g + x"),
        ("year + I(year^2) + I(year^3)", "poly(year, 4)"),
        ("poly(year, 2)", "year + I(year^2) + I(year^3)"),
    ],
)
def test_reparameterized_fits_are_nested(smaller, larger):
    frame = make_frame().assign(year=lambda table: 2010 + np.round(2 * table.x))
    shuffled = frame.sample(frac=1, random_state=1)
    test = lrtest(glm(f"b ~ {smaller}", binomial, frame), glm(f"b ~ {larger}", binomial, shuffled))
    assert test["Df"].iloc[1] == {"k": 3}.get(smaller, 1)


def test_offsets_links_and_changed_columns_break_nesting():
    frame = make_frame()
    larger = glm("b ~ x + g", binomial, frame)
    changed = glm("b ~ x", binomial, frame.assign(x=frame.z))
    for smaller in (
        glm("b ~ x + offset(z)", binomial, frame),
        glm("b ~ x", binomial("probit"), frame),
        changed,
    ):
        with pytest.warns(CatregWarning, match="not nested"):
            lrtest(smaller, larger)
    with pytest.warns(CatregWarning, match="not nested"):
        waldtest(changed, larger)


def test_roles_of_ordinal_terms():
    frame = make_frame()
    nominal = clm("y ~ z", nominal="~ x", data=frame)
    assert anova(clm("y ~ x + z", data=frame), nominal)["df"].iloc[1] == 2
    with pytest.warns(CatregWarning, match="not nested"):
        anova(clm("y ~ x + z", scale="~ x", data=frame), nominal)
    with pytest.warns(CatregWarning, match="not nested"):
        anova(nominal, clm("y ~ x * z * g", data=frame))


def test_thresholds_and_random_effects_break_nesting():
    frame = make_frame()
    with pytest.warns(CatregWarning, match="not nested"):
        anova(clm("y ~ x", data=frame), clm("y ~ x + z + g", data=frame, threshold="equidistant"))
    with pytest.warns(CatregWarning, match="not nested"):
        lrtest(clmm("y ~ x + (1 | k)", data=frame), clm("y ~ x + z + g", data=frame))


@pytest.mark.parametrize("fitter", [multinom, polr, clm])
def test_type_three_tests_name_treatment_contrasts(fitter):
    frame = make_frame()
    with pytest.warns(CatregWarning, match="tests of 'x' depend on the contrasts of 'g'"):
        treatment = Anova(fitter("y ~ x * g", data=frame), type=3)
    summed = Anova(fitter("y ~ x * g", data=frame, contrasts={"g": "contr.sum"}), type=3)
    assert treatment.loc["x:g"].tolist() == pytest.approx(summed.loc["x:g"].tolist(), rel=1e-5)
    for formula in "y ~ x + g", "y ~ x * z", "y ~ g + g:x":
        assert len(Anova(fitter(formula, data=frame), type=3).to_frame()) >= 2


def test_overlapping_bootstraps_leave_warnings_enabled():
    frame = make_frame(100)
    fit = glm("b ~ x", binomial, frame)
    entered, released = threading.Event(), threading.Event()

    def compute_statistic(refit):
        if refit is not fit:
            entered.set()
            released.wait(timeout=5)
        return coef(refit)

    filters = list(warnings.filters)
    thread = threading.Thread(target=lambda: Boot(fit, f=compute_statistic, R=2, seed=1))
    thread.start()
    assert entered.wait(timeout=5)
    assert warnings.filters == filters
    with pytest.warns(CatregWarning, match=r"I\(2 \* x\)"):
        glm("b ~ x + I(2 * x)", binomial, frame)
    released.set()
    thread.join()
