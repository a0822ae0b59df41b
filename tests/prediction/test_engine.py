"""Invariants that need no R reference: equivalent models agree, and edge cases are correct."""

import tracemalloc
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from catreg import *
from catreg.prediction.damisc import simulate_average_effect

FRANCE = Path(__file__).parents[3] / "shared" / "data" / "france.csv"


@pytest.fixture(scope="module")
def frame():
    rng, rows = np.random.default_rng(5), 500
    frame = pd.DataFrame(
        {name: rng.choice(list("pqr"), rows, p=[0.3, 0.5, 0.2]) for name in "abcd"}
    )
    frame = frame.assign(
        x=rng.gamma(3, size=rows), k=rng.integers(1, 4, rows), w=rng.integers(0, 4, rows)
    )
    codes = np.digitize(np.log(frame.x) + (frame.a == "q") + rng.logistic(size=rows), [0.7, 2])
    y = pd.Categorical.from_codes(codes, ["low", "mid", "high"], ordered=True)
    return frame.assign(y=y, ok=codes > 0, flag=rng.random(rows) < 0.4)


@pytest.fixture(scope="module")
def fit(frame):
    return polr("y ~ x + a + flag + factor(k)", frame)


def test_proportions_average_over_factors_that_share_terms(frame):
    fit = glm("ok ~ x * a * b + b:c + d + factor(k)", binomial, frame)
    cells = expand_grid(**{name: np.unique(frame[name]) for name in "abcdk"})
    proportions = [cells[x].map(frame[x].value_counts(normalize=True)).astype(float) for x in cells]
    expected = np.prod(proportions, axis=0) @ predict(fit, cells.assign(x=2))
    assert Effect("x", fit, {"x": [2]}).fit[0] == pytest.approx(expected)


def test_many_factors_need_no_crossing():
    rng = np.random.default_rng(1)
    wide = pd.DataFrame({f"f{i}": rng.choice(list("abcd"), 900) for i in range(25)})
    fit = glm("y ~ .", binomial, wide.assign(x=rng.normal(size=900), y=rng.random(900) < 0.5))
    assert Effect("x", fit, {"x": [fit.data["x"].mean()]}).fit[0] == pytest.approx(
        predict(fit).mean()
    )


@pytest.mark.parametrize(
    "tool",
    [
        lambda fit: Effect("b", fit).upper_prob,
        lambda fit: ggpredict(fit, ["x [quart]", "a"]).select_dtypes("number"),
        lambda fit: avg_slopes(fit, by="b").select_dtypes("number"),
        lambda fit: avg_comparisons(fit, variables={"x": "sd"}, comparison="lnor")[["std.error"]],
        lambda fit: avg_predictions(fit, variables="x").select_dtypes("number"),
        lambda fit: predictions(fit, "median")[["estimate"]],
    ],
)
def test_weights_act_as_repeated_rows(frame, tool):
    weighted = multinom("y ~ log(x) * a + b", frame, weights="w")
    repeated = multinom("y ~ log(x) * a + b", frame.loc[frame.index.repeat(frame["w"])])
    assert tool(weighted).to_numpy() == pytest.approx(tool(repeated).to_numpy(), rel=1e-4)


def test_a_quadratic_has_one_slope_however_it_is_written(frame):
    formulas = "poly(x, 2)", "x + I(x^2)", "scale(x) + I((x - mean(x))^2)"
    first, *others = (
        avg_slopes(polr(f"y ~ {x}", frame))[["estimate", "std.error"]] for x in formulas
    )
    for other in others:
        assert other.to_numpy() == pytest.approx(first.to_numpy(), rel=1e-5)


def test_nominal_effects_and_offsets_reach_the_slope(frame):
    fit = clm("y ~ a + offset(x / 5)", nominal="~ x", scale="~ flag", data=frame)
    step = fit.probabilities(frame.assign(x=frame["x"] + 1e-6)) - fit.probabilities()
    actual = avg_slopes(fit, variables="x")["estimate"].to_numpy()
    assert actual == pytest.approx(step.mean().to_numpy() / 1e-6, rel=1e-4)


def test_the_slope_of_a_log_over_many_magnitudes(frame):
    fit = glm("ok ~ log(income)", binomial, frame.assign(income=frame["x"] ** 6))
    p = fitted(fit)
    expected = coef(fit).iloc[1] * p * (1 - p) / fit.data["income"]
    assert slopes(fit)["estimate"].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)


def test_limits_stay_in_the_unit_interval_far_from_the_data(fit):
    extreme_values = [-3000, -40, 12, 60, 3000]
    for options in {}, {"sims": 200, "seed": 1}:
        for result in (
            Effect("x", fit, {"x": extreme_values}, **options),
            ggpredict(fit, {"x": extreme_values}, **options),
            predictions(fit, datagrid(x=extreme_values), **options),
            avg_predictions(fit, variables={"x": extreme_values}, **options),
        ):
            table = result.curves.table
            assert (
                np.diff(table.assign(a=0, b=1)[["a", "lower", "estimate", "upper", "b"]]) >= 0
            ).all()


def test_aliased_columns_change_nothing(frame):
    with pytest.warns(CatregWarning):
        aliased = glm("ok ~ x + I(2 * x) + a", binomial, frame)
    full_rank = glm("ok ~ x + a", binomial, frame)
    for options in {}, {"vcov": "HC0"}:
        actual, expected = (avg_slopes(x, **options)["std.error"] for x in (aliased, full_rank))
        assert actual.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)
    assert Effect("x", aliased, sims=50, seed=1).lower_prob.notna().all(axis=None)


def test_an_empty_cell_gives_nan_only_in_its_group(frame):
    with pytest.warns(CatregWarning):
        fit = glm("ok ~ a * b", binomial, frame, subset="a != 'r' | b != 'r'")
    with pytest.warns(CatregWarning):
        table = avg_comparisons(fit, variables={"a": ["p", "r"]}, by="b")
    assert table["std.error"].isna().tolist() == [False, False, True]


def test_incomplete_new_rows_are_missing_or_omitted(fit, frame):
    newdata = frame.head(20).assign(x=lambda d: d["x"].mask(d.index == 3))
    assert predictions(fit, newdata).query("estimate.isna()")["rowid"].tolist() == [4] * 3
    with pytest.warns(CatregWarning, match="omit 1 cases"):
        actual = avg_slopes(fit, newdata)
    pd.testing.assert_frame_equal(actual.to_frame(), avg_slopes(fit, newdata.dropna()).to_frame())


def test_many_groups_agree_with_each_alone(fit, frame):
    newdata = frame.assign(site=frame.index % 40)
    actual = avg_slopes(fit, newdata, "x", by="site").query("site == 7")["std.error"]
    assert actual.to_numpy() == pytest.approx(
        avg_slopes(fit, newdata.query("site == 7"), "x")["std.error"].to_numpy()
    )


def test_numbers_made_factors_and_logicals_are_contrasted(fit):
    table = avg_slopes(fit, variables=["k", "flag"]).query("group == 'low'")
    assert table["contrast"].tolist() == ["TRUE - FALSE", "2 - 1", "3 - 1"]
    assert Effect("k", fit).curves.table["k"].dtype == "category"


def test_dates_count_days(frame):
    days = (frame["x"] * 30).round()
    dated = frame.assign(days=days, day=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"))
    by_date, by_count = (polr(f"y ~ {x}", dated) for x in ("day", "days"))
    assert avg_slopes(by_date)["estimate"].to_numpy() == pytest.approx(
        avg_slopes(by_count)["estimate"].to_numpy()
    )
    assert probability_curves(by_date, "day")["day"].iloc[0] == dated["day"].min()


def test_a_seed_repeats_the_simulation(fit):
    first, repeated, other = (avg_slopes(fit, "mean", vcov="simulation", seed=x) for x in (1, 1, 2))
    assert first["conf.low"].equals(repeated["conf.low"])
    assert not first["conf.low"].equals(other["conf.low"])


def test_memory_does_not_grow_with_rows_times_draws(frame):
    fit = glm("ok ~ x", binomial, frame.loc[frame.index.repeat(20)])
    tracemalloc.start()
    avg_slopes(fit, sims=500, seed=1)
    max_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max_bytes < 8 * 10_000 * 500 / 5


@pytest.mark.parametrize(
    ("term", "values"),
    [
        ("x [1, 2.5]", [1, 2.5]),
        ("x [0:10 by=5]", [0, 5, 10]),
        ("x [-1:1]", [-1, 0, 1]),
        ("x [0:0.3, by=0.1]", [0, 0.1, 0.2, 0.3]),
        ("x [requested]", [3, 4]),
        ("k [1:2]", [1, 2]),
        ("a [r, p]", ["r", "p"]),
        ("flag [TRUE]", [True]),
    ],
)
def test_term_syntax_gives_the_requested_values(fit, term, values):
    requested = [3, 4]  # noqa: F841
    assert list(ggpredict(fit, term)["x"].unique()) == values


def test_datagrid_types(fit, frame):
    assert len(datagrid(model=fit, grid_type="balanced")) == 3 * 2 * 3
    assert datagrid(model=fit, x=[2, 1], a=["r", "p"], grid_type="dataframe")["x"].tolist() == [
        2,
        1,
    ]
    assert datagrid(model=fit, FUN_numeric=np.max)["x"].item() == frame["x"].max()
    assert datagrid(newdata=frame, x=[1, 2])[["a", "x"]].to_numpy().tolist() == [["q", 1], ["q", 2]]
    copies = avg_predictions(fit, datagrid(x=[1, 2], grid_type="counterfactual"), by="x")
    assert copies["estimate"].to_numpy() == pytest.approx(
        avg_predictions(fit, variables={"x": [1, 2]})["estimate"].to_numpy()
    )


def test_a_hypothesis_of_averages_is_their_comparison(fit):
    actual = avg_predictions(fit, variables={"a": ["p", "q"]}, hypothesis=[0, 0, 0, 0, -1, 1])
    expected = avg_comparisons(fit, variables={"a": ["p", "q"]}).iloc[-1]
    assert actual["std.error"].item() == pytest.approx(expected["std.error"], rel=1e-6)


def test_central():
    assert central([1, 2, 10, np.nan]) == 2
    assert central(pd.Categorical(["b", "a", "a", "b"], ["b", "a"])) == "b"


@pytest.mark.skipif(not FRANCE.exists(), reason="needs the france data")
def test_damisc_reference_values():
    france = pd.read_csv(FRANCE)
    france["retnat"] = factor(france["retnat"], levels=["Better", "Same", "Worse"])
    fit = clm("retnat ~ lrself + male + age", data=france)
    exact = avg_predictions(fit, variables={"lrself": [1]})["estimate"].to_numpy()
    assert exact == pytest.approx([0.1492706, 0.4014111, 0.4493183], abs=1e-7)
    # R's simulated values vary by about 0.003 between runs, and so do these.
    first = simulate_average_effect(fit, "lrself", nvals=2, seed=1).iloc[0, :3].tolist()
    assert first == pytest.approx([0.151, 0.111, 0.199], abs=0.006)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: Effect("xx", fit), "Did you mean 'x'"),
        (lambda fit: Effect("b", fit), "not a predictor"),
        (lambda fit: Effect(fit, "x"), "fitted model"),
        (lambda fit: Effect("x", fit, xlevels=1), "number of values must be"),
        (lambda fit: Effect("x", fit, {"x": ["far"]}), "numeric"),
        (lambda fit: Effect("x", fit, given_values={"aq": 1.5}), "proportions"),
        (lambda fit: Effect("x", fit, level=95), "between 0 and 1"),
        (lambda fit: ggpredict(fit, "a [s]"), "no level 's'"),
        (lambda fit: ggpredict(fit, "x [meansdd]"), "meansd"),
        (lambda fit: ggpredict(fit, "x [0:1e12]"), "limit"),
        (lambda fit: ggpredict(fit, "x", condition={"x": 1}), "both"),
        (lambda fit: avg_slopes(fit, by="nowhere"), "no column"),
        (lambda fit: avg_slopes(fit, wts=[1, 2]), "wts has 2 values for 500 rows"),
        (lambda fit: avg_slopes(fit, vcov="HAC"), "not available"),
        (lambda fit: avg_slopes(fit, type="link"), "binary"),
        (lambda fit: avg_slopes(fit, sims=10, seed="one"), "seed"),
        (lambda fit: avg_comparisons(fit, cross=True), "does not support"),
        (lambda fit: avg_comparisons(fit, variables={"x": [1, 2, 3]}), "between two"),
        (lambda fit: avg_predictions(fit, hypothesis="b9 = 0"), "no estimate"),
        (lambda fit: predictions(fit, {"x": [1]}), "no column"),
    ],
)
def test_invalid_values_are_named(fit, call, message):
    with pytest.raises(CatregError, match=message):
        call(fit)


@pytest.mark.parametrize(
    ("call", "suggestion"),
    [
        (lambda fit: allEffects(fit, xlevel=3), "xlevels"),
        (lambda fit: avg_slopes(fit, conf_levl=0.9), "conf_level"),
        (lambda fit: avg_slopes(fit, variable="x"), "variables"),
    ],
)
def test_unknown_keyword_raises_type_error(fit, call, suggestion):
    with pytest.raises(TypeError, match=f"Did you mean '{suggestion}'"):
        call(fit)


def test_predictions_on_newdata_need_no_training_data(frame):
    fit, newdata = multinom("y ~ log(x) + a", frame), frame.head(5)
    reduced = fit.drop_training_data()
    actual, expected = predictions(reduced, newdata), predictions(fit, newdata)
    pd.testing.assert_frame_equal(actual.to_frame(), expected.to_frame())
    assert str(actual) == str(expected)
    for call in (
        lambda: predictions(reduced),
        lambda: predictions(reduced, "mean"),
        lambda: avg_slopes(reduced, newdata),
        lambda: slopes(reduced, newdata, "x"),
        lambda: allEffects(reduced),
        lambda: ggpredict(reduced, "x"),
    ):
        with pytest.raises(CatregError, match="needs the training data"):
            call()


def test_means_that_do_not_sum_to_one_are_not_constrained(frame):
    fit = multinom("y ~ x", frame)

    class ScaledFamily(type(fit.spec.family)):
        mean_sums_to_one = False

        def compute_mean(self, linear_predictors):
            return np.array([[10], [20], [30]]) * super().compute_mean(linear_predictors)

    family = copy(fit.spec.family)
    object.__setattr__(family, "__class__", ScaledFamily)
    scaled = replace(fit, spec=replace(fit.spec, family=family))
    columns = ["estimate", "std.error"]
    for tool in predictions, slopes:
        expected = tool(fit, "mean")[columns].to_numpy() * [[10], [20], [30]]
        assert tool(scaled, "mean")[columns].to_numpy() == pytest.approx(expected, rel=1e-5)
    assert (probability_curves(scaled, {"x": [3]})["upper"] > 1).all()


def test_nested_predictions_agree_with_the_engine_and_their_dichotomies(frame):
    fit = nestedlogit("y ~ x + a", continuationLogits(["low", "mid", "high"]), frame)
    newdata = pd.DataFrame({"x": [1, 5], "a": "q"})
    limits = confint(predict(fit, newdata), level=0.9).filter(like="0.05")
    actual = Effect("x", fit, {"x": [1, 5]}, given_values={"a": "q"}, level=0.9).lower_prob
    assert actual.to_numpy() == pytest.approx(limits.to_numpy())
    first = predict(models(fit, 1), newdata, se_fit=True)
    assert predict(fit, newdata, model="dichotomies").se_logit.iloc[
        :, 0
    ].to_numpy() == pytest.approx(first.se_fit.to_numpy())


def test_one_sided_differences_of_large_averages_are_accurate(fit, frame):
    small, large = (avg_slopes(fit, x)["std.error"] for x in (frame, pd.concat([frame] * 5)))
    assert large.to_numpy() == pytest.approx(small.to_numpy(), rel=1e-5)


@pytest.mark.parametrize(
    ("hypothesis", "operate", "null"),
    [("~ sequential | group", np.subtract, 0), ("ratio ~ sequential | group", np.divide, 1)],
)
def test_a_hypothesis_compares_within_outcomes(fit, hypothesis, operate, null):
    p = avg_predictions(fit, by="a")["estimate"].to_numpy().reshape(3, 3)
    actual = avg_predictions(fit, by="a", hypothesis=hypothesis)
    expected = operate(p[:, 1:], p[:, :-1]).ravel()
    assert actual["group"].tolist() == ["low", "low", "mid", "mid", "high", "high"]
    assert actual["estimate"].to_numpy() == pytest.approx(expected)
    assert actual["statistic"].tolist() == pytest.approx(
        ((expected - null) / actual["std.error"]).tolist()
    )


def test_a_series_of_weights_is_aligned_by_label(frame):
    fit = polr("y ~ x", frame, subset="k > 1")
    expected = avg_predictions(fit, wts="w")["estimate"].tolist()
    assert avg_predictions(fit, wts=frame.w[::-1])["estimate"].tolist() == expected


def test_range_in_a_grid_is_that_of_r(fit, frame):
    assert datagrid(model=fit, x=range)["x"].tolist() == [frame.x.min(), frame.x.max()]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: avg_slopes(fit, vcov=len), "function of the fit"),
        (lambda fit: Effect("x", fit, latent=np.ones(2)), "latent must be True or False"),
        (lambda fit: tidy(fit, conf_int=np.ones(2)), "conf_int must be True or False"),
        (lambda fit: plot(fit, "x", legend=np.ones(2)), "legend must be True or False"),
        (lambda fit: avg_slopes(fit, hypothesis="~ pairwise | grp"), "Did you mean 'group'"),
    ],
)
def test_arguments_of_the_wrong_type_are_named(fit, call, message):
    with pytest.raises(CatregError, match=message):
        call(fit)
