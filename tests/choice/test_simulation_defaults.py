"""Simulated likelihoods use enough draws, and their fits do not depend on unidentified signs."""

import numpy as np
import pytest

from catreg import *


def test_default_mixed_logit_reaches_one_maximum_from_either_sign():
    wide = data("Electricity").query("id <= 100")
    long = mlogit_data(wide, "choice", varying=list(wide.columns[2:26]), sep="", id_var="id")
    names = ["pf", "cl", "loc", "wk", "tod", "seas"]
    formula = f"choice ~ {' + '.join(names)} | 0"
    fit = mlogit(formula, long, rpar=dict.fromkeys(names, "n"), panel=True)
    # 4,000 draws give -1096.7, and other seeds differ by about 1.
    assert logLik(fit) == pytest.approx(-1096.7, abs=2)
    restarted = update(fit, start=fit.estimates * np.where(np.arange(12) == 6, -1, 1))
    assert coef(restarted).to_dict() == pytest.approx(coef(fit).to_dict(), rel=1e-6)


@pytest.mark.parametrize(
    ("arguments", "column"),
    [
        ({"rpar": {"x": "n", "z": "u"}}, ["sd.x", "sd.z"]),
        ({"rpar": {"x": "n", "z": "ln"}, "correlation": True}, ["chol.x:x", "chol.x:z"]),
        ({"probit": True}, ["c.c", "c.d"]),
    ],
)
def test_fit_is_invariant_to_the_signs_in_start(fit_choices, arguments, column):
    fit = fit_choices(R=20, panel="rpar" in arguments, **arguments)
    start = coef(fit)
    assert start[column[0]] > 0
    start[column] *= -1
    assert coef(update(fit, start=start)).to_dict() == pytest.approx(coef(fit).to_dict(), rel=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_standard_deviation_near_zero_is_nonnegative(make_choice_data, fit_choices, seed):
    frame = make_choice_data(
        150, utility=lambda rng, x, z: x + z + rng.gumbel(size=x.shape), seed=seed
    )
    fit = fit_choices(data=frame, rpar={"x": "n", "z": "n"}, R=20)
    assert fit.converged
    assert (coef(fit, subset="sd") >= 0).all()
    at_estimates = fit.solution.evaluate(fit.estimates, 1)
    assert at_estimates.value == pytest.approx(logLik(fit))
    assert at_estimates.gradient == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "draw_count"),
    [
        ({"rpar": {"x": "n"}}, 1000),
        ({"probit": True, "alt_subset": ["a", "b", "c"]}, 200),
        ({"rpar": {"x": "n"}, "optimizer": "R"}, 40),
    ],
)
def test_default_draw_count(fit_choices, arguments, draw_count):
    assert fit_choices(**arguments).solution.problem.objective.draws.draw_count == draw_count


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"R": 10**9}, "R may be at most 1,000,000"),
        ({"R": 10**6, "halton": False}, "limit is 100,000,000"),
    ],
)
def test_draw_count_is_limited_before_allocation(fit_choices, arguments, message):
    for model in {"rpar": {"x": "n"}}, {"probit": True}:
        with pytest.raises(CatregError, match=message):
            fit_choices(**model, **arguments)
