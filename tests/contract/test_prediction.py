"""Effects, predictions and marginal effects, on every model."""

import pickle

import numpy as np
import pandas as pd
import pytest

from catreg import *
from catreg.core.capabilities import get_choice_index
from catreg.prediction.damisc import simulate_average_effect


def compute_average(fit, **changes):
    """Return each reported outcome's mean probability on a changed copy of the data."""
    p = fit.probabilities(fit.data.assign(**changes))[list(fit.spec.reported_outcomes)]
    return np.average(
        p.loc[fit.training_data.cases.index], axis=0, weights=fit.training_data.weights
    )


def get_x_name_and_rows(fit):
    """In a choice model, x is that of a single alternative."""
    return ("x", True) if get_choice_index(fit) is None else ("x:mid", fit.data["alt"] == "mid")


def make_case_at_means(fit, g):
    """Return a case with the numbers at their weighted means."""
    if get_choice_index(fit) is None:
        return {
            name: [np.average(fit.data[name], weights=fit.training_data.weights)] for name in "xz"
        } | {"g": g}
    weights = fit.data["case"].map(
        pd.Series(fit.training_data.weights, fit.training_data.cases.index)
    )
    totals = (
        fit.data[["x", "z"]].mul(weights, axis=0).assign(n=weights).groupby(fit.data["alt"]).sum()
    )
    return totals.div(totals["n"], axis=0).reset_index().assign(g=g, case=1)


def test_grids_hold_the_other_numbers_at_their_means(fit):
    expected = (
        fit.probabilities(make_case_at_means(fit, "b"))[list(fit.spec.reported_outcomes)]
        .iloc[0]
        .to_numpy()
    )
    assert Effect("g", fit).prob.iloc[1].to_numpy() == pytest.approx(expected)
    assert effect("g", fit).prob.iloc[1].to_numpy() == pytest.approx(expected)
    assert predictorEffect("g", fit).prob.iloc[1].to_numpy() == pytest.approx(expected)
    assert ggpredict(fit, "g [b]")["predicted"].to_numpy() == pytest.approx(expected)
    assert probability_curves(fit, {"g": "b"})["estimate"].to_numpy() == pytest.approx(expected)
    assert predictions(fit, datagrid(g="b"))["estimate"].to_numpy() == pytest.approx(expected)
    assert fit.predictions(fit.datagrid(g="b"))["estimate"].to_numpy() == pytest.approx(expected)


def test_lists_of_effects_cover_the_predictors_with_limits_in_the_unit_interval(fit):
    for actual in allEffects(fit, xlevels=2), fit.predictorEffects(focal_levels=2):
        assert set(actual) == {"x", "z", "g"}
        for display in actual.values():
            table = display.curves.table
            assert list(table["outcome"].cat.categories) == list(fit.spec.reported_outcomes)
            assert (np.diff(table[["lower", "estimate", "upper"]].assign(top=1)) > 0).all()
            assert (table["lower"] > 0).all()


def test_predictions_are_the_fitted_probabilities(fit):
    expected = fit.probabilities()[list(fit.spec.reported_outcomes)].to_numpy().T.ravel()
    assert predictions(fit, vcov=False)["estimate"].to_numpy() == pytest.approx(expected)
    assert avg_predictions(fit)["estimate"].to_numpy() == pytest.approx(compute_average(fit))
    shares = market_shares(fit, vcov=False)["estimate"][list(fit.spec.reported_outcomes)]
    assert shares.to_numpy() == pytest.approx(compute_average(fit))


def test_average_effects_match_counterfactuals_computed_directly(fit):
    name, rows = get_x_name_and_rows(fit)
    step = compute_average(fit, x=fit.data["x"] + 1e-5 * rows) - compute_average(fit)
    actual = avg_slopes(fit, variables=name, vcov=False)["estimate"].to_numpy()
    assert actual == pytest.approx(step / 1e-5, rel=1e-3, abs=1e-6)
    actual = avg_comparisons(fit, variables={"g": ["a", "c"]}, vcov=False)["estimate"].to_numpy()
    assert actual == pytest.approx(compute_average(fit, g="c") - compute_average(fit, g="a"))


def test_averages_are_those_of_the_cases(fit):
    name, options = get_x_name_and_rows(fit)[0], {"vcov": False}
    for per_case_tool, mean in (slopes, avg_slopes), (comparisons, avg_comparisons):
        values = per_case_tool(fit, variables=name, **options)["estimate"].to_numpy()
        expected = np.average(
            values.reshape(-1, len(fit.training_data.cases)),
            axis=1,
            weights=fit.training_data.weights,
        )
        assert mean(fit, variables=name, **options)["estimate"].to_numpy() == pytest.approx(
            expected
        )


def test_standard_errors_match_differences_in_the_coefficients(fit):
    newdata = fit.data.head(30)
    low, high = (fit.build_predictor(newdata.assign(g=g)) for g in "ab")

    def compute_change(b):
        return np.average(
            (high(b) - low(b))[:, -1], weights=fit.training_data.weights[: len(low.cases)]
        )

    steps = 1e-5 * np.eye(len(fit.estimates))
    gradient = (
        np.array(
            [compute_change(fit.estimates + h) - compute_change(fit.estimates - h) for h in steps]
        )
        / 2e-5
    )
    expected = np.sqrt(gradient @ fit.covariance.to_numpy() @ gradient)
    for vcov, multiplier in (True, 1), (4 * fit.covariance, 2):
        actual = avg_comparisons(fit, newdata, {"g": ["a", "b"]}, vcov=vcov)["std.error"].iloc[-1]
        assert actual == pytest.approx(multiplier * expected, rel=1e-4)


def test_simulated_averages_surround_the_estimate(fit):
    table = simulate_average_effect(fit, "g", R=40, seed=1)
    assert list(table.columns) == ["mean", "lower", "upper", "y", "s"]
    at_b, expected = table[table["s"] == "b"], compute_average(fit, g="b")
    assert (at_b["lower"] < expected).all()
    assert (at_b["upper"] > expected).all()
    assert at_b["mean"].to_numpy() == pytest.approx(expected, abs=0.03)


def test_effects_at_the_means_are_slopes(fit):
    name = get_x_name_and_rows(fit)[0]
    case = make_case_at_means(fit, "b")
    expected = slopes(fit, case, name, slope="eyex", vcov=False)["estimate"].to_numpy()
    assert effects(fit, name, "rr", data=case).to_numpy() == pytest.approx(expected)


def test_choice_tools_require_a_choice_model(fit):
    if get_choice_index(fit) is None:
        with pytest.raises(CatregError, match="mlogit"):
            wtp(fit, "x")
    else:
        assert wtp(fit, "z", "x")["estimate"]["x"] == pytest.approx(
            -coef(fit)["x"] / coef(fit)["z"]
        )
    if fit.build_predictor().logsum is None:
        with pytest.raises(CatregError, match="no log-sum"):
            logsum(fit)
    else:
        # A utility increase in all alternatives increases their expected maximum equally.
        increase = logsum(fit, fit.data.assign(z=fit.data["z"] + 1)) - logsum(fit)
        assert increase.to_numpy() == pytest.approx(coef(fit)["z"])


def test_results_print_and_pickle_and_do_not_modify_the_data(fit):
    before = fit.data.copy()
    display = Effect("g", fit)
    for result in display, summary(display), ggpredict(fit, "g"), avg_slopes(fit, "mean"):
        copy = pickle.loads(pickle.dumps(result))
        assert str(copy) == repr(result) != ""
        assert type(as_data_frame(copy)) is pd.DataFrame
    pd.testing.assert_frame_equal(fit.data, before)
