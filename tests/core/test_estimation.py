"""On ill-conditioned data, every fitter finds the maximum or warns and names the cause."""

import _thread
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from catreg import *
from catreg.parallel import sum_over

HARD_CASES_DIRECTORY = Path(__file__).parent.parent / "reference" / "hard"
LEVELS = list("abc")
FITTERS = {
    "glm": lambda frame, right_side, **options: glm(
        f"y > 'a' ~ {right_side}", binomial, frame, **options
    ),
    "nestedlogit": lambda frame, right_side, **options: nestedlogit(
        f"y ~ {right_side}", continuationLogits(LEVELS), frame, **options
    ),
    "multinom": lambda frame, right_side, **options: multinom(
        f"y ~ {right_side}", frame, **options
    ),
    "polr": lambda frame, right_side, **options: polr(f"y ~ {right_side}", frame, **options),
    "clm": lambda frame, right_side, **options: clm(
        f"y ~ {right_side}", frame, link="cloglog", **options
    ),
    "mlogit": lambda frame, right_side, **options: mlogit(
        f"y ~ 1 | {right_side}", frame, shape="wide", **options
    ),
    "vglm": lambda frame, right_side, **options: vglm(
        f"y ~ {right_side}", acat(), frame, **options
    ),
}
every_fitter = pytest.mark.parametrize("name", FITTERS)


def make_data(row_count=400):
    rng = np.random.default_rng(5)
    frame = pd.DataFrame(rng.normal(size=(row_count, 2)), columns=["x", "z"])
    codes = np.digitize(frame.x + 0.3 * frame.x**2 + rng.logistic(size=row_count), [-0.5, 1])
    y = pd.Categorical.from_codes(codes, LEVELS, ordered=True)
    return frame.assign(y=y, site=rng.choice(["east", "north", "west"], row_count))


def compute_last_z_values(fit):
    """Return the z values of the last design column, in every equation."""
    column = [p.column for p in fit.spec.parameters if p.term][-1]
    ratios = fit.estimates / fit.standard_errors
    return [z for z, p in zip(ratios, fit.spec.parameters, strict=True) if p.column == column]


@every_fitter
@pytest.mark.parametrize(
    ("ill_conditioned", "equivalent"),
    [
        (["I(3e7 + 1e7 * x)"], ["x"]),
        (["I(1.7e9 + 60 * x)"], ["x"]),
        (["I(1e-12 * x)"], ["x"]),
        (["I(2000 + 5 * x)", "I((2000 + 5 * x)^2)"], ["x", "I(x^2)"]),
        (["x", "I(x + 1e-06 * z)"], ["x", "z"]),
    ],
    ids=["income", "timestamp", "tiny", "year squared", "near collinear"],
)
def test_maximum_is_invariant_to_units_and_collinearity(name, ill_conditioned, equivalent):
    actual, expected = (
        FITTERS[name](make_data(), " + ".join(terms)) for terms in (ill_conditioned, equivalent)
    )
    assert logLik(actual) == pytest.approx(logLik(expected), rel=1e-9)
    assert compute_last_z_values(actual) == pytest.approx(compute_last_z_values(expected), rel=1e-5)


@every_fitter
@pytest.mark.parametrize("size", [1e-9, 1e12])
def test_estimates_are_invariant_to_the_scale_of_weights(name, size):
    frame = make_data().assign(w=size)
    expected = FITTERS[name](frame, "x + site")
    assert FITTERS[name](frame, "x + site", weights="w").estimates == pytest.approx(
        expected.estimates
    )


@every_fitter
@pytest.mark.parametrize("optimizer", ["newton", "R"])
def test_separation_is_named_and_marked(name, optimizer):
    frame = make_data()
    frame.loc[frame.site == "north", "y"] = "c"
    with pytest.warns(CatregWarning, match="Quasi-complete separation.*site is 'north'"):
        fit = FITTERS[name](frame, "x + site", optimizer=optimizer)
    infinite = {
        p.column for p, x in zip(fit.spec.parameters, fit.solution.infinite, strict=True) if x
    }
    assert infinite == {"sitenorth"}
    assert "separat" in str(summary(fit))


@every_fitter
def test_separation_by_a_sum_of_columns_is_complete(name):
    frame = make_data()
    frame["y"] = pd.cut(frame.x + frame.z, [-9, -0.5, 0.5, 9], labels=LEVELS)
    with pytest.warns(CatregWarning, match="Complete separation.*'x', 'z'"):
        FITTERS[name](frame, "x + z")


@every_fitter
def test_one_overlapping_case_prevents_separation(name):
    frame = make_data().sort_values("x")
    frame["y"] = pd.cut(frame.x, [-9, -0.5, 0.5, 9], labels=LEVELS)
    for level in "ab":
        boundary = np.flatnonzero(frame.y == level)[-1]
        frame.iloc[[boundary, boundary + 1], 2] = frame.y.iloc[[boundary + 1, boundary]].to_numpy()
    assert FITTERS[name](frame, "x").converged


@every_fitter
def test_aliased_columns_change_no_test_or_prediction(name):
    expected = FITTERS[name](make_data(), "x + site")
    with pytest.warns(CatregWarning, match="'I\\(2 \\* x\\)' are NA"):
        aliased = FITTERS[name](make_data(), "x + I(2 * x) + site")
    assert AIC(aliased) == pytest.approx(AIC(expected))
    assert aliased.probabilities().to_numpy() == pytest.approx(expected.probabilities().to_numpy())
    assert Anova(aliased).to_frame().tail(1).squeeze().to_dict() == pytest.approx(
        Anova(expected).to_frame().tail(1).squeeze().to_dict()
    )


@pytest.mark.parametrize("name", ["glm", "nestedlogit", "multinom"])
def test_firth_adds_a_half_to_each_cell_of_a_saturated_table(name):
    frame = make_data(60)
    frame.loc[frame.site == "north", "y"] = "c"
    counts = pd.crosstab(frame.site, frame.y).to_numpy()
    if name != "multinom":
        counts = np.column_stack([counts[:, 0], counts[:, 1:].sum(axis=1)])
    fit = FITTERS[name](frame, "site", firth=True)
    actual = fit.probabilities({"site": ["east", "north", "west"]}).iloc[:, 0]
    assert actual.to_numpy() == pytest.approx((counts[:, 0] + 0.5) / (counts + 0.5).sum(axis=1))


def test_firth_reports_the_unpenalized_likelihood_and_tests_the_penalized_one():
    frame = make_data(60)
    fit, rescaled = (FITTERS["glm"](frame, x, firth=True) for x in ("x", "I(1000 * x + 7)"))
    X, y = np.column_stack([np.ones(60), frame.x]), (frame.y > "a").to_numpy()

    def compute_logliks(coefficients):
        p = 1 / (1 + np.exp(-X @ coefficients))
        unpenalized = np.log(np.where(y, p, 1 - p)).sum()
        return unpenalized, unpenalized + np.linalg.slogdet(X.T * p * (1 - p) @ X)[1] / 2

    unpenalized, penalized = compute_logliks(fit.estimates)
    without_x = max(compute_logliks([a, 0])[1] for a in np.linspace(-2, 2, 4001))
    for model in fit, rescaled:
        assert logLik(model) == pytest.approx(unpenalized)
        assert Anova(model)["LR Chisq"].item() == pytest.approx(2 * (penalized - without_x), 1e-5)


def test_r_optimizer_warns_when_it_stops_before_the_maximum():
    frame = make_data().assign(year=lambda frame: 2000 + 5 * frame.x)
    with pytest.warns(CatregWarning, match="short of the maximum"):
        multinom("y ~ year + I(year^2)", frame, optimizer="R")


def test_too_few_iterations_warn():
    with pytest.warns(CatregWarning, match="did not converge in 1 iterations"):
        multinom("y ~ x", make_data(), maxit=1)


def test_multistart_finds_the_best_local_maximum_on_large_data():
    frame = pd.read_csv(HARD_CASES_DIRECTORY / "polr_cauchit_outliers.csv")
    response, *predictors = frame
    ordered = f"factor({response}, levels = c('poor', 'fair', 'good', 'great'))"
    formula = f"{ordered} ~ {' + '.join(predictors)}"
    small = polr(formula, frame, method="cauchit")
    large = polr(formula, pd.concat([frame] * 100), method="cauchit")
    assert large.estimates == pytest.approx(small.estimates)


def test_thousands_of_parameters():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": np.repeat(np.arange(1000), 3), "y": LEVELS * 1000})
    frame["n"] = rng.integers(1, 30, len(frame))
    fit = multinom("y ~ 0 + factor(g)", frame, weights="n")
    counts = frame.n.to_numpy().reshape(-1, 3)
    assert fit.estimates == pytest.approx(np.log(counts[:, 1:] / counts[:, :1]).T.ravel(), abs=1e-8)
    variances = 1 / counts[:, 1:] + 1 / counts[:, :1]
    assert fit.standard_errors == pytest.approx(np.sqrt(variances).T.ravel())


def test_ctrl_c_stops_every_thread_at_the_end_of_its_block():
    processed, interrupted = [], threading.Event()

    def process_block(block):
        if threading.current_thread() is threading.main_thread():
            interrupted.set()
            _thread.interrupt_main()
        else:
            interrupted.wait()
            threading.Event().wait(0.01)
        processed.append(block)
        return 1

    with pytest.raises(KeyboardInterrupt):
        sum_over(process_block, range(10_000))
    assert len(processed) < 1000


def test_anova_of_polr_keeps_the_method():
    # These are from R's drop1; car's Anova refits by the logistic method and prints 5.49 and 7.92.
    fit = polr("Improved ~ Sex + Age", data("Arthritis"), method="loglog")
    assert Anova(fit)["LR Chisq"].tolist() == pytest.approx([4.7653, 7.4315], abs=1e-4)
