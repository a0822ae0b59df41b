"""Robust, bootstrap and simulated uncertainty does not depend on the origin of a variable."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support import MODELS, make_frame

from catreg import *

RAW = "year + I(year^2) + I(year^3)"
CENTRED = "t + I(t^2) + I(t^3)"
INDEPENDENT_MODELS = [name for name in MODELS if name != "clmm"]
COVARIANCES = {
    "name": lambda fit: "HC0",
    "clusters": lambda fit: "~ cluster",
    "function": lambda fit: vcovHC,
    "matrix": sandwich,
    "multiple": lambda fit: 2 * sandwich(fit),
    "pickled": lambda fit: pickle.loads(pickle.dumps(vcovOPG(fit))),
    "model_based": lambda fit: vcov(fit).to_numpy(),
    "bootstrap": lambda fit: Boot(fit, R=30, seed=1),
    "bootstrap_matrix": lambda fit: vcov(Boot(fit, R=30, seed=1)),
    "two_way": lambda fit: vcovCL(fit, "~ cluster + g"),
}


def add_year(frame):
    t = np.round(2 * (frame.x - frame.x.mean()))
    return frame.assign(t=t, year=2010 + t)


@pytest.fixture(scope="module")
def cubic_fits():
    frame = add_year(make_frame()).assign(cluster=np.arange(400) % 40)
    frame["g"] = np.arange(400) // 10
    return [glm(f"b ~ z + {terms}", binomial, frame) for terms in (RAW, CENTRED)]


@pytest.mark.parametrize("kind", COVARIANCES)
def test_every_tool_ignores_the_origin(cubic_fits, kind):
    def compute_results(fit):
        covariance, powers = COVARIANCES[kind](fit), fit.spec.labels[2:]
        return [
            avg_predictions(fit, vcov=covariance)["std.error"].item(),
            avg_comparisons(fit, variables="z", vcov=covariance)["std.error"].item(),
            coeftest(fit, vcov=covariance)["Std. Error"].iloc[-1],
            linearHypothesis(fit, powers, vcov=covariance)["Chisq"].iloc[-1],
            waldtest(fit, ". ~ z", vcov=covariance, test="Chisq")["Chisq"].iloc[-1],
            Anova(fit, vcov=covariance)["Chisq"]["z"],
            augment(fit, se_fit=True, vcov=covariance)[".se.fit"].iloc[0],
        ]

    raw, centred = map(compute_results, cubic_fits)
    # The columns' condition number of 1e10 leaves about five digits.
    assert raw == pytest.approx(centred, rel=1e-4)


@pytest.mark.parametrize("covariance", [None, "HC0", "~ cluster"])
def test_seeded_draws_ignore_the_origin(cubic_fits, covariance):
    raw, centred = (avg_predictions(x, vcov=covariance, sims=50, seed=1) for x in cubic_fits)
    assert raw["std.error"].item() == pytest.approx(centred["std.error"].item(), rel=1e-4)


@pytest.mark.parametrize("name", INDEPENDENT_MODELS)
def test_every_model_ignores_the_origin(name):
    make_data, fitter, arguments = MODELS[name]
    frame = add_year(make_data())
    if fitter is mlogit:
        # A cubic in a variable of the alternatives; differences in utility remove the origin.
        frame = frame.assign(year=200 + frame.t)

    def compute_statistic(terms):
        formula = arguments["formula"].replace("z", terms)
        fit = fitter(data=frame, **arguments | {"formula": formula})
        powers = [p.label for p in fit.spec.parameters if p.term and p.term[0] in terms]
        test = linearHypothesis(fit, powers, vcov=sandwich(fit))
        return test["Chisq"].iloc[-1]

    assert compute_statistic(RAW) == pytest.approx(compute_statistic(CENTRED), rel=1e-3)


def test_score_tests_ignore_the_origin(cubic_fits):
    raw, centred = (anova(fit, test="Rao")["Rao"].iloc[1:].to_numpy() for fit in cubic_fits)
    assert raw == pytest.approx(centred, rel=1e-4)


def test_matrix_without_precision_raises_only_for_affected_combinations(cubic_fits):
    fit = cubic_fits[0]
    matrix = sandwich(fit).to_numpy()
    with pytest.raises(CatregError, match="lost its precision"):
        avg_predictions(fit, vcov=matrix)
    pd.testing.assert_frame_equal(tidy(fit, vcov=matrix), tidy(fit, vcov="HC0"))
    expected = linearHypothesis(fit, "z", vcov="HC0")["Chisq"].iloc[1]
    assert linearHypothesis(fit, "z", vcov=matrix)["Chisq"].iloc[1] == pytest.approx(expected)


def test_edited_matrix_is_used_as_edited():
    fit = glm("b ~ x", binomial, make_frame())
    matrix = sandwich(fit)
    matrix.loc["x", "x"] = 4.0
    assert deltaMethod(fit, "x", vcov=matrix)["SE"].item() == pytest.approx(2)


@pytest.mark.parametrize("bootstraps", [False, True])
def test_uncentred_scale_term(bootstraps):
    frame = make_frame().assign(year=np.random.default_rng(0).integers(1990, 2020, 400))

    def compute_limits(scale):
        fit = clm("y ~ x", scale=scale, data=frame)
        options = {"vcov": Boot(fit, R=20, seed=1)} if bootstraps else {"sims": 500, "seed": 1}
        return avg_slopes(fit, variables="x", **options)[["conf.low", "conf.high"]].to_numpy()

    # The two fits give different factors of one covariance, and so different draws.
    expected = compute_limits("~ I(year - mean(year))")
    assert compute_limits("~ year") == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("stata", lambda fit: vcovHC(fit, "HC1")),
        ("robust", vcovHC),
        ("HC4m", lambda fit: vcovHC(fit, "HC4m")),
        ("outer-product", vcovOPG),
        ("classical", vcov),
        ("~ k", lambda fit: vcovCL(fit, "k")),
    ],
)
def test_every_tool_takes_the_same_names(name, function):
    fit = glm("b ~ x", binomial, make_frame())
    expected = np.sqrt(function(fit).loc["x", "x"])
    errors = [
        coeftest(fit, vcov=name)["Std. Error"]["x"],
        tidy(fit, vcov=name)["std.error"][1],
        deltaMethod(fit, "x", vcov=name)["SE"].item(),
        summary(fit, style="stata", vcov=name)["Std. Err."].iloc[0],
        avg_slopes(fit, type="link", vcov=name)["std.error"].item(),
        float(modelsummary(fit, fmt=9, vcov=name).to_frame().iloc[3, 0].strip("()")),
    ]
    assert errors == pytest.approx([expected] * len(errors), rel=1e-5)


def test_cluster_series_is_aligned_by_label():
    frame = make_frame().sample(frac=1, random_state=1)
    frame.iloc[:5, 0] = np.nan
    fit = glm("b ~ x", binomial, frame)
    expected = vcovCL(fit, "k")
    for cluster in frame.k.sort_index(), frame.k.to_numpy(), frame.dropna().k.sort_index():
        pd.testing.assert_frame_equal(vcovCL(fit, cluster), expected)
    with pytest.raises(CatregError, match="by index label or by position"):
        vcovCL(fit, frame.k.set_axis(frame.index + 7))


def test_cluster_vector_follows_wide_choice_data():
    wide = make_frame(200).sample(frac=1, random_state=1)
    wide = wide.assign(choice=np.where(wide.b, "p", "q"), **{"v.p": wide.x, "v.q": wide.z})
    fit = mlogit("choice ~ v", wide, varying=["v.p", "v.q"])
    for cluster in wide.k, wide.k.sort_index(), wide.k.to_numpy():
        pd.testing.assert_frame_equal(vcovCL(fit, cluster), vcovCL(fit, "k"))


def test_draws_and_resamples_have_limits():
    fit = glm("b ~ x", binomial, make_frame())
    with pytest.raises(CatregError, match="draws may be at most 1,000,000"):
        avg_slopes(fit, sims=10**15)
    with pytest.raises(CatregError, match="R may be at most 1,000,000"):
        Boot(fit, R=10**15)
