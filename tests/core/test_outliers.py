"""An outlying predictor value is not separation: the fit reaches the finite maximum."""

import decimal
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support import MODELS, make_frame

from catreg import *

to_decimal = np.vectorize(lambda x: Decimal(float(x)), otypes=[object])


def evaluate_multinomial(beta, X, codes):
    """Return the log-likelihood, gradient and information, on arrays of ``Decimal``."""
    equation_count = len(beta) // X.shape[1]
    selectors = np.eye(equation_count + 1, dtype=int)[:, 1:].astype(object)
    value = gradient = information = 0
    for x, code in zip(X, codes, strict=True):
        columns = np.kron(selectors, x)
        utilities = columns @ beta
        utilities -= utilities.max()
        odds = np.exp(np.maximum(utilities, Decimal(-1000)))
        p = odds / odds.sum()
        centred = columns - p @ columns
        value += utilities[code] - odds.sum().ln()
        gradient += centred[code]
        information += (centred.T * p) @ centred
    return value, gradient, information


def evaluate_cumulative(beta, X, codes):
    """The slopes come first, then the thresholds, as in ``polr``."""
    threshold_count = len(beta) - X.shape[1]
    selectors = np.eye(threshold_count, dtype=int).astype(object)
    value = gradient = information = 0
    for x, code in zip(X, codes, strict=True):
        p, p_gradient, p_hessian = Decimal(code == threshold_count), 0, 0
        for threshold, sign in (code, 1), (code - 1, -1):
            if 0 <= threshold < threshold_count:
                row = np.concatenate([-x, selectors[threshold]])
                cdf = 1 / (1 + min(max(-row @ beta, Decimal(-1000)), Decimal(1000)).exp())
                p += sign * cdf
                p_gradient += sign * cdf * (1 - cdf) * row
                p_hessian += sign * cdf * (1 - cdf) * (1 - 2 * cdf) * np.outer(row, row)
        if p <= 0:
            return Decimal("-Infinity"), None, None
        value += p.ln()
        gradient += p_gradient / p
        information += np.outer(p_gradient, p_gradient) / p**2 - p_hessian / p
    return value, gradient, information


def invert_matrix(matrix):
    augmented = np.hstack([matrix, to_decimal(np.eye(len(matrix)))])
    for j in range(len(matrix)):
        pivot_row = augmented[j] / augmented[j, j]
        augmented -= np.outer(augmented[:, j], pivot_row)
        augmented[j] = pivot_row
    return augmented[:, len(matrix) :]


def maximize_precisely(evaluate, start, X, codes):
    """Newton's method with 60 digits. By concavity, ``start`` does not affect the result."""
    with decimal.localcontext(prec=60):
        beta, X = to_decimal(start), to_decimal(X)
        value, gradient, information = evaluate(beta, X, codes)
        for _ in range(300):
            covariance = invert_matrix(information)
            step = covariance @ gradient
            if step @ gradient < 1e-24:
                return beta.astype(float), np.diag(covariance).astype(float) ** 0.5, float(value)
            while (trial := evaluate(beta + step, X, codes))[0] < value:
                step /= 2
            beta, (value, gradient, information) = beta + step, trial
    raise AssertionError("the reference computation did not converge")


def make_outlier_frame(seed, size):
    """One to three values of about plus or minus ``size``, in random rows of x or z."""
    generator, frame = np.random.default_rng(seed), make_frame(50, seed)
    frame["y"] = pd.Categorical(np.minimum(frame.y.cat.codes, 2), ordered=True)
    for row in generator.choice(len(frame), generator.integers(1, 4), replace=False):
        frame.loc[row, generator.choice(["x", "x", "z"])] = size * generator.choice([-1, 1])
    return frame


def assert_precise_maximum(fitter, frame):
    X = np.column_stack([np.ones(len(frame)), frame.x, frame.z])
    codes = frame.y.cat.codes.tolist()
    if fitter == "glm":
        fit, evaluate, codes = glm("b ~ x + z", binomial, frame), evaluate_multinomial, frame.b
    elif fitter == "multinom":
        fit, evaluate = multinom("y ~ x + z", frame), evaluate_multinomial
    else:
        fit, evaluate, X = polr("y ~ x + z", frame), evaluate_cumulative, X[:, 1:]
    estimates, errors, loglik = maximize_precisely(evaluate, fit.estimates, X, codes)
    assert fit.converged
    # Where an outlier constrains two equations, the information's condition number is about 1e9.
    assert fit.loglik == pytest.approx(loglik, abs=1e-6)
    assert fit.estimates == pytest.approx(estimates, rel=1e-5, abs=1e-7)
    assert fit.standard_errors == pytest.approx(errors, rel=1e-4)


@pytest.mark.parametrize("size", [999_999_999, 1e15])
@pytest.mark.parametrize("fitter", ["glm", "multinom", "polr"])
@pytest.mark.parametrize("seed", range(2))
def test_fit_with_outliers_matches_high_precision_maximum(seed, fitter, size):
    assert_precise_maximum(fitter, make_outlier_frame(seed, size))


def test_outlier_that_agrees_with_the_slope_changes_no_estimate():
    frame = make_frame()
    row = frame.b.idxmax()
    expected = glm("b ~ x + z", binomial, frame.drop(index=row))
    frame.loc[row, "x"] = 999_999_999
    fit = glm("b ~ x + z", binomial, frame)
    assert fit.converged
    assert fit.estimates == pytest.approx(expected.estimates, rel=1e-8)
    assert fit.standard_errors == pytest.approx(expected.standard_errors, rel=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_every_fitter_ignores_a_perfectly_predicted_outlier(name):
    make_data, fitter, arguments = MODELS[name]
    frame = make_data()
    row = frame.index[frame.y if "idx" in arguments else frame.y == "high"][0]
    fits = []
    for size in 3000, 999_999_999:
        frame.loc[row, "x"] = size
        fits.append(fitter(data=frame, **arguments))
    assert fits[1].converged
    # At 3000, which needs no special handling, the case's probability is already 1 to many digits.
    assert fits[1].estimates == pytest.approx(fits[0].estimates, abs=1e-3)
    assert fits[1].standard_errors == pytest.approx(fits[0].standard_errors, abs=1e-3)


@pytest.mark.parametrize("size", [999_999_999, -1e15])
def test_outliers_in_two_columns_of_one_row_alias_neither(size):
    frame = make_frame()
    row = (frame.b == (size > 0)).idxmax()
    expected = glm("b ~ x + z", binomial, frame.drop(index=row))
    frame.loc[row, ["x", "z"]] = size
    assert glm("b ~ x + z", binomial, frame).estimates == pytest.approx(expected.estimates)


@pytest.mark.parametrize("size", [999_999_999, -999_999_999, 1e15, -1e15])
def test_separation_with_an_outlier_names_only_its_cause(size):
    frame = make_frame().assign(rare=lambda table: table.b * (table.index < 30))
    frame.loc[frame.index[frame.b == 1][-1], "x"] = size
    expected = glm("b ~ x + z", binomial, frame[frame.rare == 0])
    with pytest.warns(CatregWarning, match="by 'rare'.*no finite estimate for 'rare',"):
        fit = glm("b ~ x + z + rare", binomial, frame)
    assert fit.estimates[:3] == pytest.approx(expected.estimates, abs=1e-6)


def test_firth_fit_converges_with_an_outlier_of_leverage_one():
    frame = make_frame()
    frame.loc[frame.b.idxmin(), "x"] = 999_999_999
    fit = glm("b ~ x + z", binomial, frame, firth=True)
    # With leverage 1, the penalty adds half a success and half a failure to the case.
    assert fitted(fit)[frame.b.idxmin()] == pytest.approx(0.25, abs=1e-5)
