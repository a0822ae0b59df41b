"""On small random data, the diagnosis equals that of a dense linear program over all margins."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from catreg import *

FITTERS = [
    lambda frame, right_side: glm(f"y > 0 ~ {right_side}", binomial, frame),
    lambda frame, right_side: glm(f"y > 0 ~ {right_side}", binomial("probit"), frame, weights="w"),
    lambda frame, right_side: glm(f"y > 0 ~ {right_side}", binomial("cauchit"), frame),
    lambda frame, right_side: multinom(f"y ~ {right_side}", frame),
    lambda frame, right_side: polr(f"y ~ {right_side}", frame, method="cloglog"),
    lambda frame, right_side: mlogit(
        f"y ~ 1 | {right_side}", frame.astype({"y": str}), shape="wide"
    ),
]
RIGHT_SIDES = ["x + g", "x * h", "x + z + h", "g + h", "I(1e6 + 1e3 * x) + g", "round(x) + z"]


def fit_random_data(seed):
    rng = np.random.default_rng(seed)
    row_count = rng.integers(15, 60)
    frame = pd.DataFrame(rng.normal(size=(row_count, 2)).round(2), columns=["x", "z"])
    frame = frame.assign(g=np.arange(row_count) % 5, h=np.arange(row_count) % 2).astype(
        {"g": "category"}
    )
    latent = rng.choice([1, 3, 9]) * frame.x + rng.logistic(size=row_count)
    frame = frame.assign(y=pd.qcut(latent, 3, labels=False), w=rng.integers(1, 50, row_count))
    with warnings.catch_warnings(action="ignore", category=CatregWarning):
        return FITTERS[seed % len(FITTERS)](frame, rng.choice(RIGHT_SIDES))


def find_separated_cases(objective, parameter_count):
    """Maximize the number of margins that reach 1, subject to nonnegative margins."""
    margins = np.stack(
        [objective.compute_margins(axis) for axis in np.eye(parameter_count)], axis=-1
    )
    A = margins.reshape(-1, parameter_count)
    coefficients = np.r_[np.zeros(parameter_count), np.ones(len(A))]
    bounds = [(None, None)] * parameter_count + [(0, 1)] * len(A)
    result = linprog(
        -coefficients, np.hstack([-A, np.eye(len(A))]), np.zeros(len(A)), bounds=bounds
    )
    return (result.x[parameter_count:] > 0.5).reshape(margins.shape[:2]).any(axis=0)


@pytest.mark.parametrize("seed", range(60))
def test_separated_cases_match_the_dense_program(seed):
    solution = fit_random_data(seed).solution
    expected = find_separated_cases(solution.problem.objective, len(solution.theta))
    actual = solution.separation.cases if solution.separation else np.zeros_like(expected)
    assert actual.tolist() == expected.tolist()
    assert solution.converged != expected.any()


def test_scale_effects_stay_finite_when_a_level_separates():
    wine = data("wine")
    wine = wine.assign(last=wine.index > 68, rating=wine.rating.mask(wine.index > 68, "5"))
    with pytest.warns(CatregWarning, match="no finite estimate for 'lastTRUE', so"):
        clm("rating ~ temp + last", data=wine, scale="~ contact")


def test_refits_under_separation_reach_their_suprema():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=600), "g": pd.Categorical(np.arange(600) % 100)})
    frame["y"] = frame.x + rng.logistic(size=600) > 1
    with pytest.warns(CatregWarning, match="separation"):
        full, without_x = (
            glm(f"y ~ {right_side}", binomial, frame) for right_side in ("x + g", "g")
        )
    without_g = glm("y ~ x", binomial, frame)
    expected = [deviance(smaller) - deviance(full) for smaller in (without_x, without_g)]
    assert Anova(full)["LR Chisq"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("fitter", FITTERS)
def test_columns_that_separation_does_not_require_are_not_reported(fitter):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 8)), columns=list("abcdefgx"))
    frame = frame.assign(y=pd.qcut(frame.x, 3, labels=False), w=2)
    with pytest.warns(CatregWarning, match="Complete separation of .* by 'x':"):
        fitter(frame, " + ".join("abcdefgx"))
