"""Equivalent specifications of a model give the same fit, on seeded random data."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from catreg import *

LEVELS = list("abcd")
PREDICTORS = "x * g + log(z)"


def make_sample(seed, row_count=300):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.normal(50, 10, row_count),
            "z": rng.lognormal(size=row_count),
            "g": rng.choice(["u", "v", "w"], row_count),
            "n": rng.integers(0, 4, row_count),
            "id": np.arange(row_count),
        }
    )
    codes = np.digitize((frame.x - 50) / 12 + rng.logistic(size=row_count), [-1, 0, 1])
    return frame.assign(y=pd.Categorical.from_codes(codes, LEVELS, ordered=True))


FITTERS = {
    "glm": lambda frame, **arguments: glm(
        f"y > 'b' ~ {PREDICTORS}", binomial("probit"), frame, **arguments
    ),
    "nestedlogit": lambda frame, **arguments: nestedlogit(
        f"y ~ {PREDICTORS}", continuationLogits(LEVELS), frame, **arguments
    ),
    "multinom": lambda frame, **arguments: multinom(f"y ~ {PREDICTORS}", frame, **arguments),
    "polr": lambda frame, **arguments: polr(
        f"y ~ {PREDICTORS}", frame, method="cloglog", **arguments
    ),
    "clm": lambda frame, **arguments: clm(
        "y ~ x", frame, scale="~ log(z)", nominal="~ g", **arguments
    ),
    "mlogit": lambda frame, **arguments: mlogit(
        f"y ~ 1 | {PREDICTORS}", frame, shape="wide", **arguments
    ),
}
for_each_fitter = pytest.mark.parametrize("name", FITTERS)
for_each_seed = pytest.mark.parametrize("seed", range(3))


def assert_same_fit(first, second, scale=1.0):
    assert first.spec.labels == second.spec.labels
    assert first.estimates == pytest.approx(second.estimates, rel=1e-7, abs=1e-9)
    assert first.standard_errors == pytest.approx(second.standard_errors * scale**0.5, rel=1e-6)
    assert logLik(first) * scale == pytest.approx(logLik(second), rel=1e-10)


@for_each_seed
@for_each_fitter
def test_row_order_is_irrelevant(name, seed):
    frame = make_sample(seed)
    assert_same_fit(FITTERS[name](frame), FITTERS[name](frame.sample(frac=1, random_state=seed)))


@for_each_seed
@for_each_fitter
def test_weights_equal_repeated_rows(name, seed):
    frame = make_sample(seed)
    # As in R, mlogit scales its weights to a mean of one.
    scale = frame.n[frame.n > 0].mean() if name == "mlogit" else 1.0
    repeated = FITTERS[name](frame.loc[frame.index.repeat(frame.n)])
    assert_same_fit(FITTERS[name](frame, weights="n"), repeated, scale)


@for_each_fitter
def test_subset_and_missing_values_equal_dropped_rows(name):
    frame = make_sample(4)
    incomplete = frame.assign(x=frame.x.mask(frame.id % 7 == 0))
    expected = FITTERS[name](frame[frame.id % 7 > 0])
    assert_same_fit(FITTERS[name](frame, subset="id %% 7 > 0"), expected)
    assert_same_fit(FITTERS[name](incomplete), expected)
    padded = fitted(FITTERS[name](incomplete, na_action="exclude"))
    assert (
        np.isnan(padded.to_numpy().reshape(len(frame), -1)[:, 0]).tolist()
        == incomplete.x.isna().tolist()
    )
    with pytest.raises(CatregError, match=r"missing in x"):
        FITTERS[name](incomplete, na_action="fail")


@for_each_fitter
def test_start_and_contrasts_do_not_change_the_fit(name):
    frame = make_sample(5)
    fit = FITTERS[name](frame)
    assert_same_fit(FITTERS[name](frame, start=fit.estimates * 0.9), fit)
    recoded = FITTERS[name](frame, contrasts={"g": "contr.sum"})
    assert any("g1" in label for label in recoded.spec.labels)
    assert logLik(recoded) == pytest.approx(logLik(fit), rel=1e-10)


@for_each_fitter
def test_r_optimizer_ends_near_the_maximum(name):
    frame = make_sample(6)
    exact, r_compatible = FITTERS[name](frame), FITTERS[name](frame, optimizer="R")
    assert np.abs((r_compatible.estimates - exact.estimates) / exact.standard_errors).max() < 0.05
    assert update(r_compatible).call.arguments["optimizer"] == "R"


@for_each_fitter
def test_large_sorted_data_equals_weights(name):
    """Large fits warm-start on a subsample; sorted rows and a rare level must not bias the fit."""
    frame = make_sample(7)
    frame["n"] = np.where(frame.g == "w", 1, 200)
    large = frame.loc[frame.index.repeat(frame.n)].sort_values("y")
    scale = frame.n.mean() if name == "mlogit" else 1.0
    assert_same_fit(FITTERS[name](frame, weights="n"), FITTERS[name](large), scale)


@for_each_fitter
def test_a_fit_copies_its_data(name):
    frame = make_sample(8)
    original = frame.copy(deep=True)
    fit = FITTERS[name](frame)
    pd.testing.assert_frame_equal(frame, original)
    frame.loc[:, "x"] = 0.0
    with pytest.warns(CatregWarning, match="has changed since the fit"):
        updated = update(fit)
    assert_same_fit(updated, FITTERS[name](original))


@for_each_seed
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "loglog", "cauchit"])
def test_polr_equals_clm(link, seed):
    frame = make_sample(seed)
    a = polr(f"y ~ {PREDICTORS}", frame, method="logistic" if link == "logit" else link)
    b = clm(f"y ~ {PREDICTORS}", frame, link=link)
    assert coef(a).to_dict() == pytest.approx(b.beta.to_dict(), rel=1e-7)
    pd.testing.assert_frame_equal(vcov(a).loc[b.spec.labels, b.spec.labels], vcov(b), rtol=1e-6)


@for_each_seed
def test_two_level_multinom_equals_glm(seed):
    frame = make_sample(seed)
    assert_same_fit(
        multinom(f"y > 'b' ~ {PREDICTORS}", frame), glm(f"y > 'b' ~ {PREDICTORS}", binomial, frame)
    )


@for_each_seed
def test_mlogit_on_case_variables_equals_multinom(seed):
    frame = make_sample(seed)
    a, b = FITTERS["mlogit"](frame), FITTERS["multinom"](frame)
    pd.testing.assert_frame_equal(
        fitted(a, outcome=False).set_axis(frame.index), fitted(b), rtol=1e-8
    )
    assert vcov(a).loc["x:c", "x:d"] == pytest.approx(vcov(b).loc["c:x", "d:x"], rel=1e-6)


def test_counts_equal_rows():
    frame = make_sample(9)
    table = pd.crosstab(frame.g, frame.y).reset_index()
    assert_same_fit(multinom("cbind(a, b, c, d) ~ g", table), multinom("y ~ g", frame))
    grouped = glm("cbind(c + d, a + b) ~ g", binomial, table)
    assert coef(grouped).tolist() == pytest.approx(
        coef(glm("y > 'b' ~ g", binomial, frame)).tolist()
    )


@pytest.mark.parametrize(
    "fitter",
    [polr, clm, lambda formula, frame: glm(formula.replace("y", "y > 'b'"), binomial, frame)],
)
def test_an_offset_shifts_its_coefficient(fitter):
    frame = make_sample(10)
    baseline, shifted = fitter("y ~ x + z", frame), fitter("y ~ x + z + offset(0.1 * x)", frame)
    assert coef(shifted)["x"] == pytest.approx(coef(baseline)["x"] - 0.1)
    newdata = frame.head(3)
    pd.testing.assert_frame_equal(shifted.probabilities(newdata), baseline.probabilities(newdata))


def test_options_blocks_are_thread_local():
    frame = make_sample(11).sample(40_000, replace=True, random_state=0)
    barrier = threading.Barrier(4)

    def fit_with_optimizer(optimizer):
        with options(optimizer=optimizer):
            barrier.wait()
            return glm(f"y > 'b' ~ {PREDICTORS}", binomial, frame)

    optimizers = ["R", "newton"] * 2
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(fit_with_optimizer, optimizers))
    assert [fit.call.arguments["optimizer"] for fit in fits] == optimizers
    assert fits[1].estimates.tolist() == fits[3].estimates.tolist()
    assert fits[0].estimates == pytest.approx(fits[1].estimates, rel=1e-6)
    assert options()["optimizer"] == "newton"
