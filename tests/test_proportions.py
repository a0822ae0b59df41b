"""Tests of proportions, measures of association, and the test of equidispersion."""

import numpy as np
import pytest

from catreg import *

MENARCHE, WARPBREAKS = data("menarche"), data("warpbreaks")


@pytest.mark.parametrize("function", [prop_test, prop_trend_test])
def test_trials_are_matched_by_label(function):
    groups = MENARCHE.iloc[8:13]
    expected = function(groups.Menarche, groups.Total).statistic
    assert function(groups.Menarche, groups.Total.iloc[::-1]).statistic == expected


def test_frame_has_an_estimate_for_each_group():
    frame = prop_test([10, 20], [40, 40]).to_frame()
    assert frame[["estimate1", "estimate2"]].to_numpy().tolist() == [[0.25, 0.5]]


def test_transposed_matrix_is_a_binomial_response():
    counts = np.array([MENARCHE.Menarche, MENARCHE.Total - MENARCHE.Menarche])
    fit = glm("t(counts) ~ Age", binomial, MENARCHE, context={"counts": counts})
    expected = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, MENARCHE)
    assert coef(fit).tolist() == pytest.approx(coef(expected).tolist())


def test_dispersion_weights_are_frequencies():
    frame = WARPBREAKS.assign(frequency=np.arange(54) % 3)
    weighted = glm("breaks ~ tension", poisson, frame, weights="frequency")
    repeated = glm("breaks ~ tension", poisson, frame.loc[frame.index.repeat(frame.frequency)])
    expected = dispersiontest(repeated, trafo=2).statistic
    assert dispersiontest(weighted, trafo=np.square).statistic == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: prop_test(5, 4), "between 0 and n"),
        (lambda: prop_test([1, 2, 3]), "2 columns"),
        (lambda: prop_test([1, 2], [5]), "n has 1 elements"),
        (lambda: prop_test([1, np.nan], [5, 5]), "finite"),
        (lambda: prop_test([0, 0], [5, 5]), "undefined"),
        (lambda: prop_test(3, 9, p=1), "below 1"),
        (lambda: prop_test([1, 2, 3], [9, 9, 9], alternative="less"), "Omit alternative"),
        (lambda: prop_trend_test([1, 2], [9, 9], [1, 1]), "different values of score"),
        (lambda: assocstats(np.ones((2, 2, 2))), "two-way"),
        (lambda: assocstats([[1, 0], [2, 0]]), "total of 0"),
        (lambda: dispersiontest(glm("breaks ~ 1", quasipoisson, WARPBREAKS)), "Poisson model"),
        (lambda: dispersiontest(glm_nb("breaks ~ 1", WARPBREAKS)), "Poisson model"),
        (lambda: dispersiontest(glm("breaks ~ 1", poisson, WARPBREAKS), np.negative), "positive"),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(CatregError, match=message):
        call()
