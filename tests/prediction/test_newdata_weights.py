"""Averages over the fitted rows are the same whether or not those rows are given as newdata."""

import numpy as np
import pandas as pd
import pytest
from support import MODELS, make_frame

from catreg import *

VALUE_COLUMNS = ["estimate", "std.error"]


def make_weighted_frame():
    return make_frame().assign(w=lambda d: 1 + 9 * (d.x > 0))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("as_array", [False, True])
def test_shuffled_training_rows_give_the_default_average(name, as_array):
    make_data, fitter, arguments = MODELS[name]
    frame = make_data()
    weights = frame.pop("w").to_numpy() if as_array else "w"
    fit = fitter(data=frame, weights=weights, **arguments)
    expected = avg_predictions(fit, vcov=False).estimate
    shuffled = frame.sample(frac=1, random_state=1)
    for rows in shuffled, shuffled.reset_index(drop=True):
        np.testing.assert_allclose(avg_predictions(fit, rows, vcov=False).estimate, expected, 1e-9)


@pytest.mark.parametrize("tool", [avg_predictions, avg_slopes, avg_comparisons])
@pytest.mark.parametrize("weights", ["w", "2 * w", "series"])
def test_subset_of_training_rows_keeps_its_weights(tool, weights):
    frame = make_weighted_frame()
    fit = glm("b ~ x + z", binomial, frame, weights=3 * frame.w if weights == "series" else weights)
    actual = tool(fit, frame[frame.g == "a"])
    expected = tool(fit, by="g").query("g == 'a'")
    np.testing.assert_allclose(actual[VALUE_COLUMNS], expected[VALUE_COLUMNS], rtol=1e-8)


def test_numbers_of_trials_count_as_weights():
    frame = make_weighted_frame().assign(successes=lambda d: d.b * d.w)
    fit = glm("cbind(successes, w - successes) ~ x", binomial, frame)
    expected = avg_predictions(fit).estimate.item()
    for rows in frame, frame[["x"]]:
        assert avg_predictions(fit, rows).estimate.item() == pytest.approx(expected)


def test_counterfactual_copy_keeps_array_weights():
    frame = make_frame()
    fit = glm("b ~ x + z", binomial, frame, weights=1 + 9 * (frame.x > 0).to_numpy())
    expected = avg_predictions(fit, variables={"z": 2}).estimate.item()
    assert avg_predictions(fit, frame.assign(z=2)).estimate.item() == pytest.approx(expected)


def test_row_with_a_missing_weight_is_omitted():
    frame = make_weighted_frame().assign(w=lambda d: d.w.mask(d.k == 0))
    fit = glm("b ~ x", binomial, frame, weights="w")
    expected = avg_predictions(fit).estimate.item()
    assert avg_predictions(fit, frame).estimate.item() == pytest.approx(expected)


def test_new_rows_without_weights_count_equally():
    frame = make_weighted_frame()
    fit = glm("b ~ x", binomial, frame, weights="w")
    for rows, options in (pd.DataFrame({"x": [-1, 0, 1]}), {}), (frame, {"wts": False}):
        expected = predict(fit, rows, type="response").mean()
        assert avg_predictions(fit, rows, **options).estimate.item() == pytest.approx(expected)


def test_negative_weight_in_newdata_is_an_error():
    frame = make_weighted_frame()
    with pytest.raises(CatregError, match="negative"):
        avg_predictions(glm("b ~ x", binomial, frame, weights="w"), frame.assign(w=-1))


@pytest.mark.parametrize("name", ["glm", "mlogit"])
def test_series_given_as_wts_is_matched_by_label(name):
    make_data, fitter, arguments = MODELS[name]
    frame = make_data()
    fit, shuffled = fitter(data=frame, **arguments), frame.sample(frac=1, random_state=1)
    expected = avg_predictions(fit, wts="w").estimate
    np.testing.assert_allclose(avg_predictions(fit, wts=shuffled.w).estimate, expected)
    np.testing.assert_allclose(avg_predictions(fit, shuffled, wts=frame.w).estimate, expected)
