"""Tests of association, mosaic displays, and the linear and count models."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy

from catreg import *


@pytest.fixture(scope="module")
def admissions():
    return xtabs("Freq ~ Admit + Gender + Dept", data("UCBAdmissions"))


def test_vectors_are_matched_by_label():
    frame = data("Mroz")
    shuffled = frame["wc"].sample(frac=1, random_state=1)
    expected = chisq_test(xtabs("~ lfp + wc", frame)).statistic
    assert chisq_test(frame["lfp"], shuffled).statistic == pytest.approx(expected)


def test_conditional_odds_ratio_is_exact():
    expected = scipy.stats.contingency.odds_ratio([[3, 1], [1, 3]])
    test = fisher_test([[3, 1], [1, 3]])
    assert test.estimate == pytest.approx(expected.statistic)
    assert test.conf_int == pytest.approx(tuple(expected.confidence_interval()))


def test_simulated_p_value_approximates_the_exact_one():
    counts = [[3, 1, 4, 0], [1, 5, 2, 2], [2, 0, 1, 4]]
    simulated = fisher_test(counts, simulate_p_value=True, B=20_000, seed=1)
    assert simulated.p_value == pytest.approx(fisher_test(counts).p_value, abs=0.005)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: chisq_test([[1, -1], [2, 3]]), "nonnegative"),
        (lambda: chisq_test([10, 20], p=[1, 2]), "rescale_p"),
        (lambda: fisher_test(np.full((6, 6), 200)), "simulate_p_value"),
        (lambda: mcnemar_test(np.ones((2, 3))), "square"),
        (lambda: mantelhaen_test(np.ones((2, 2))), "3 dimensions"),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(CatregError, match=message):
        call()


def test_tile_areas_are_proportional_to_counts(admissions):
    from matplotlib.figure import Figure

    ax = mosaic(loglm("~ Dept * (Admit + Gender)", admissions), ax=Figure().add_subplot())
    ratios = [x.get_width() * x.get_height() for x in ax.patches] / admissions.counts.ravel()
    assert ratios == pytest.approx(ratios[0])


def test_loglinear_terms_imply_their_margins(admissions):
    fit = update(loglm("~ 1:3 + 2:3", admissions), "~ . + 1:2")
    expected = glm("Freq ~ (Admit + Gender + Dept)^2", poisson, data("UCBAdmissions"))
    assert (fit.lrt, fit.df) == pytest.approx((expected.deviance, 5))
    assert str(pickle.loads(pickle.dumps(fit))) == str(fit)
    assert drop1(fit, test="Chisq")["LRT"].max() == pytest.approx(
        drop1(expected, test="Chisq")["LRT"].max()
    )


def test_structural_zeros_reduce_the_degrees_of_freedom():
    counts = xtabs("Freq ~ Sat + Infl", data("housing"))
    fit = loglm("~ Sat + Infl", counts, start=1 - np.eye(3))
    assert fit.df == 1
    assert not np.diag(fitted(fit).counts).any()


def test_underdispersed_counts_warn():
    with pytest.warns(CatregWarning, match="not overdispersed"):
        glm_nb("y ~ 1", pd.DataFrame({"y": [3, 4, 5, 4, 3, 5]}))


def test_negative_binomial_rejects_scoretest():
    with pytest.raises(CatregError, match="one theta"):
        scoretest(glm_nb("Days ~ Sex", data("quine")), "~ . + Eth")


def test_prediction_weights_scale_the_residual_variance():
    frame = data("Mroz")
    fit, rows = lm("lwg ~ age", frame), frame.head(2)
    result = predict(fit, rows, interval="prediction", weights="age")
    expected = predict(fit, rows.head(1), interval="prediction", weights=rows["age"].iloc[0])
    assert result.iloc[0].tolist() == pytest.approx(expected.iloc[0].tolist())
