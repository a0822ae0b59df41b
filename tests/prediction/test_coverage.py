"""Intervals cover the parameter about 95% of the time, and both methods agree on large samples."""

import numpy as np
import pandas as pd
import pytest

from catreg import *

LEVELS = ["low", "mid", "high"]
FORMULA = "y ~ x + g"
FITTERS = {
    "glm": lambda d: glm("y != 'low' ~ x + g", binomial, d),
    "nestedlogit": lambda d: nestedlogit(FORMULA, continuationLogits(LEVELS), d),
    "multinom": lambda d: multinom(FORMULA, d),
    "polr": lambda d: polr(FORMULA, d),
    "clm": lambda d: clm(FORMULA, scale="~ g", data=d),
    "mlogit": lambda d: mlogit("y ~ price | x + g", d, idx=["case", "alt"]),
}
REPLICATES = 100


def make_true_model(name, cases):
    """Return the data-generating fit, and a function that draws new responses from it."""
    rng = np.random.default_rng(11)
    frame = pd.DataFrame(
        {"x": rng.normal(size=cases), "g": pd.Categorical(rng.choice(["a", "b"], cases))}
    )
    codes = np.digitize(
        0.8 * frame.x + 0.5 * (frame.g == "b") + rng.logistic(size=cases), [-0.5, 1]
    )
    if name == "mlogit":
        frame = frame.loc[frame.index.repeat(3)].reset_index(names="case")
        frame = frame.assign(
            alt=pd.Categorical(LEVELS * cases, LEVELS), price=rng.normal(size=3 * cases)
        )

    def assign_response(codes):
        if name == "mlogit":
            return frame.assign(y=(codes[:, None] == np.arange(3)).ravel())
        return frame.assign(y=pd.Categorical.from_codes(codes, LEVELS, ordered=True))

    true_fit = FITTERS[name](assign_response(codes))
    cumulative = true_fit.probabilities().to_numpy().cumsum(axis=1)[:, :-1]
    return true_fit, lambda: assign_response((rng.random((cases, 1)) > cumulative).sum(axis=1))


def compute_intervals(fit, newdata=None, **options):
    """Return estimates and limits of probabilities at two points, and of the average slope."""
    curves = probability_curves(fit, {"x": [-1, 1]}, {"g": "b"}, **options)
    slope = avg_slopes(fit, newdata, "x", **options)
    return np.vstack(
        [curves[["estimate", "lower", "upper"]], slope[["estimate", "conf.low", "conf.high"]]]
    ).T


def estimate_coverage(name, replicates):
    true_fit, draw_sample = make_true_model(name, 400)
    true_values = compute_intervals(true_fit)[0]
    limits = np.array([compute_intervals(FITTERS[name](draw_sample())) for _ in range(replicates)])
    return ((limits[:, 1] < true_values) & (true_values < limits[:, 2])).mean()


@pytest.mark.parametrize("name", FITTERS)
def test_intervals_cover_95_percent(name):
    # With one interval per replicate the standard error would be 0.022; there are several.
    assert estimate_coverage(name, REPLICATES) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("name", FITTERS)
def test_simulation_agrees_with_the_delta_method(name):
    fit = make_true_model(name, 10_000)[0]
    newdata = fit.data.head(30)
    delta, simulated = (
        compute_intervals(fit, newdata),
        compute_intervals(fit, newdata, sims=10_000, seed=3),
    )
    assert simulated[0] == pytest.approx(delta[0])
    # A 2.5% quantile of 10,000 draws has a standard error of 0.7% of the interval's width.
    assert np.abs((simulated - delta) / (delta[2] - delta[1])).max() < 0.04
