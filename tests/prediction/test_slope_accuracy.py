"""Slopes and their standard errors equal analytic ones, whatever the scale of the variable."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import MODELS, make_frame

from catreg import *

RTOL = 1e-6


def compute_logit_slopes(fit, X, dX):
    """Each case's slope and its gradient, from the design and the design's derivative."""
    beta, X, dX = coef(fit).to_numpy(), np.column_stack(X), np.column_stack(dX)
    p, q = expit(X @ beta), expit(-X @ beta)
    return p * q * (dX @ beta), (p * q)[:, None] * (dX + ((q - p) * (dX @ beta))[:, None] * X)


def assert_logit_slopes(frame, formula, columns, derivatives, **options):
    fit = glm(formula, binomial, frame, **options)
    ones = np.ones(len(frame))
    expected, gradient = compute_logit_slopes(
        fit, [ones, *columns], [0 * ones, *(x * ones for x in derivatives)]
    )
    by_case, average = slopes(fit, variables="v"), avg_slopes(fit, variables="v")
    errors = np.linalg.norm(gradient @ fit.estimate.covariance_factor, axis=1)
    average_error = np.linalg.norm(gradient.mean(axis=0) @ fit.estimate.covariance_factor)
    floor = 1e-9 * np.median(np.abs(expected[expected != 0]))
    np.testing.assert_allclose(by_case.estimate, expected, rtol=RTOL, atol=floor)
    np.testing.assert_allclose(by_case["std.error"], errors, rtol=RTOL, atol=floor)
    assert average.estimate.item() == pytest.approx(expected.mean(), rel=RTOL, abs=0)
    assert average["std.error"].item() == pytest.approx(average_error, rel=RTOL, abs=0)


def make_counts(frame):
    return np.round(np.exp(2.5 * frame.x + 1)).clip(upper=18_000)


TERMS = {
    "skewed count": (make_counts, "log1p(v)", lambda v: [np.log1p(v)], lambda v: [1 / (1 + v)]),
    "twenty orders of magnitude": (
        lambda d: np.exp(8 * d.x),
        "log(v)",
        lambda v: [np.log(v)],
        lambda v: [1 / v],
    ),
    "outlier": (
        lambda d: d.z.mask(d.index == 0, 1e7),
        "log(v)",
        lambda v: [np.log(v)],
        lambda v: [1 / v],
    ),
    "tiny units": (lambda d: 1e-12 * d.x, "v", lambda v: [v], lambda v: [1]),
    "huge units": (lambda d: 1e15 * d.z, "sqrt(v)", lambda v: [v**0.5], lambda v: [0.5 / v**0.5]),
    "large origin": (lambda d: 1e5 + d.x, "v", lambda v: [v], lambda v: [1]),
    "raw year": (
        lambda d: np.round(2000 + 10 * d.x),
        "v + I(v^2)",
        lambda v: [v, v**2],
        lambda v: [1, 2 * v],
    ),
    "cube at zero": (lambda d: d.k - 2.0, "I(v^3)", lambda v: [v**3], lambda v: [3 * v**2]),
    "domain boundary": (lambda d: d.k, "I(v^1.5)", lambda v: [v**1.5], lambda v: [1.5 * v**0.5]),
    "near a boundary": (
        lambda d: 1 + np.exp(4 * d.x - 4),
        "log(v - 1)",
        lambda v: [np.log(v - 1)],
        lambda v: [1 / (v - 1)],
    ),
    "near a kink": (
        lambda d: d.z.mask(d.index < 2, 3 + 1e-5 * (2 * d.index.to_numpy() - 1)),
        "v + pmax(v - 3, 0)",
        lambda v: [v, np.maximum(v - 3, 0)],
        lambda v: [1, v > 3],
    ),
    "at a kink": (lambda d: d.k, "abs(v - 1)", lambda v: [abs(v - 1)], lambda v: [np.sign(v - 1)]),
    "at a knot": (
        lambda d: d.k,
        "v + I(pmax(v - 2, 0)^2)",
        lambda v: [v, np.maximum(v - 2, 0) ** 2],
        lambda v: [1, 2 * np.maximum(v - 2, 0)],
    ),
    "jump": (lambda d: d.k, "v + I(v > 2)", lambda v: [v, v > 2], lambda v: [1, 0]),
    "isolated value": (lambda d: d.k, "v + I(v == 2)", lambda v: [v, v == 2], lambda v: [1, 0]),
    "rounding": (lambda d: d.k, "v + floor(v / 2)", lambda v: [v, v // 2], lambda v: [1, 0]),
    "remainder": (lambda d: d.k, "I(v %% 3)", lambda v: [v % 3], lambda v: [1]),
    "branch": (
        make_counts,
        "ifelse(v == 0, 0, log(v))",
        lambda v: [np.log(v.clip(1))],
        lambda v: [(v > 0) / v.clip(1)],
    ),
}


@pytest.mark.parametrize("name", TERMS)
def test_logit_slopes_equal_analytic_slopes(name):
    make_values, term, columns, derivatives = TERMS[name]
    frame = make_frame().assign(v=make_values)
    assert_logit_slopes(frame, f"b ~ {term}", columns(frame.v), derivatives(frame.v))


def test_average_over_many_cases_keeps_its_accuracy():
    frame = make_frame(5000).assign(v=make_counts)
    assert_logit_slopes(frame, "b ~ log1p(v)", [np.log1p(frame.v)], [1 / (1 + frame.v)])


def test_jump_in_a_context_function_does_not_enter_the_slope():
    frame = make_frame().assign(v=lambda d: d.k)
    context = {"shift": lambda v: v + 3 * (v > 2)}
    assert_logit_slopes(frame, "b ~ shift(v)", [context["shift"](frame.v)], [1], context=context)


@pytest.mark.parametrize("fitter", [multinom, polr, clm])
def test_raw_cubic_in_year_has_the_slopes_of_the_orthogonal_one(fitter):
    frame = make_frame().assign(year=lambda d: 2000 + 10 * d.x)
    raw, orthogonal = (
        avg_slopes(fitter(f"y ~ poly(year, 3, raw = {flag})", frame))[["estimate", "std.error"]]
        for flag in ("TRUE", "FALSE")
    )
    np.testing.assert_allclose(raw, orthogonal, rtol=RTOL)


def test_origin_of_a_scale_variable_does_not_change_its_slope():
    fits = (
        clm(
            "y ~ x + v",
            make_frame().assign(v=lambda d, origin=origin: origin + 5 * d.z),
            scale="~ v",
        )
        for origin in (0, 2000)
    )
    centred, raw = (avg_slopes(fit)[["estimate", "std.error"]] for fit in fits)
    np.testing.assert_allclose(raw, centred, rtol=RTOL)


def test_infinite_slope_is_missing_and_its_elasticity_is_zero():
    frame = make_frame()
    fit = glm("b ~ sqrt(k)", binomial, frame)
    np.testing.assert_array_equal(slopes(fit).estimate.isna(), frame.k == 0)
    expected = (1 - fitted(fit)) * coef(fit).iloc[1] * np.sqrt(frame.k) / 2
    np.testing.assert_allclose(slopes(fit, slope="eyex").estimate, expected, rtol=RTOL)
    with pytest.warns(CatregWarning, match="no finite slope"):
        assert np.isnan(avg_slopes(fit).estimate.item())


@pytest.mark.parametrize(
    "term",
    ["ifelse(k > 2, 1, 0)", "I(k > 2)", "cut(k, c(-1, 2, 9))", "floor(k / 2)", "sign(k - 2)",
     "round(k / 3)", "I(k %/% 2)", "factor(k > 2):x", "is_large(k)"],
)  # fmt: skip
def test_variable_that_enters_only_through_a_step_gets_a_contrast(term):
    context = {"is_large": lambda k: 1.0 * (k > 2)}
    fit = glm(f"b ~ z + {term}", binomial, make_frame(), context=context)
    actual, expected = (
        tool(fit, variables="k").to_frame() for tool in (avg_slopes, avg_comparisons)
    )
    pd.testing.assert_frame_equal(actual, expected)


def test_flat_part_of_a_continuous_term_has_zero_slope():
    fit = glm("b ~ pmax(z - 3, 0)", binomial, make_frame())
    result = slopes(fit, datagrid(z=2))
    assert (result.contrast.item(), result.estimate.item()) == ("dY/dX", 0)


@pytest.mark.parametrize("name", MODELS)
def test_slopes_of_every_model_follow_the_chain_rule(name):
    """With v = exp(4x), dp/dv is dp/dx / (4v), and dp/dx is benign enough for a wide stencil."""
    make_data, fitter, arguments = MODELS[name]
    frame = make_data().assign(v=lambda d: np.exp(4 * d.x))
    arguments = arguments | {"formula": arguments["formula"].replace("x", "log(v)")}
    if "rpar" in arguments:
        arguments["rpar"] = {"log(v)": "n"}
    fit = fitter(data=frame, **arguments)
    rows = frame.head(30)
    is_moved = rows.alt == "mid" if "alt" in rows else np.ones(len(rows), bool)
    p = [
        fit.probabilities(rows.assign(v=rows.v * np.exp(0.01 * k * is_moved)))
        for k in (-2, -1, 1, 2)
    ]
    by_log = ((p[0] - 8 * p[1] + 8 * p[2] - p[3]) / 0.12)[list(fit.spec.reported_outcomes)]
    expected = by_log.to_numpy() / rows.v[is_moved].to_numpy()[:, None]
    actual = slopes(fit, rows, "v:mid" if "alt" in rows else "v", vcov=False).estimate
    np.testing.assert_allclose(actual, expected.T.ravel(), rtol=RTOL)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize(
    "term", ["hour(t)", "difftime(t, '2020-01-01', units = 'days')", "I(t > '2020-01-01 20:00')"]
)
def test_effects_hold_a_time_at_its_mean(term, zone):
    frame = make_frame()
    frame["t"] = pd.Timestamp("2020-01-01 12:00", tz=zone) + pd.to_timedelta(3 * frame.z, "h")
    fit = glm(f"b ~ x + {term}", binomial, frame)
    expected = predict(fit, pd.DataFrame({"x": [0, 1], "t": frame.t.mean()}), type="response")
    actual = Effect("x", fit, xlevels={"x": [0, 1]}).prob
    np.testing.assert_allclose(np.ravel(actual), expected, rtol=1e-9)


def test_slope_of_a_time_is_per_second():
    frame = make_frame()
    frame["t"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.z, "D")
    by_time = avg_slopes(glm("b ~ difftime(t, '2020-01-01', units = 'days')", binomial, frame))
    by_day = avg_slopes(glm("b ~ z", binomial, frame))
    assert 86_400 * by_time.estimate.item() == pytest.approx(by_day.estimate.item(), rel=RTOL)


@pytest.mark.parametrize("term", ["paste(g, v)", "paste0(v, g)", "ave(x, g, v)", "reorder(v, x)"])
def test_numeric_grouping_variable_gets_level_contrasts(term):
    frame = make_frame().assign(v=np.arange(400) % 3)
    fit = glm(f"b ~ x + {term}", binomial, frame)
    means = [predict(fit, frame.assign(v=v), type="response").mean() for v in range(3)]
    actual = avg_slopes(fit).estimate[avg_slopes(fit).term == "v"]
    np.testing.assert_allclose(actual, np.subtract(means[1:], means[0]), rtol=RTOL)
