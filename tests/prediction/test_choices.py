"""Predictions for choice models, whose cases have several rows."""

import numpy as np
import pandas as pd
import pytest

from catreg import *

IDX = ["individual", "mode"]
PARTIES = {"left": 2.0, "centre": 5.0, "right": 8.0}


@pytest.fixture(scope="module")
def trips():
    return data("TravelMode").astype({"individual": int})


@pytest.fixture(scope="module")
def fit(trips):
    return mlogit("choice ~ wait + gcost | income", trips, idx=IDX)


@pytest.fixture(scope="module")
def votes():
    rng, voter_count = np.random.default_rng(4), 300
    respondents = pd.DataFrame(
        {
            "lrself": rng.integers(1, 11, voter_count),
            "age": rng.integers(18, 90, voter_count),
            "sex": rng.choice(["f", "f", "m"], voter_count),
        }
    )
    long = respondents.loc[respondents.index.repeat(3)].reset_index(names="voter")
    long["party"] = pd.Categorical(list(PARTIES) * voter_count, list(PARTIES))
    long["lr"] = np.tile(list(PARTIES.values()), voter_count) + rng.normal(size=len(long))
    long["dist"] = (long["lr"] - long["lrself"]).abs()
    utility = rng.gumbel(size=len(long)) - 0.6 * long["dist"]
    return long.assign(vote=utility == utility.groupby(long["voter"]).transform("max"))


@pytest.mark.parametrize(
    ("distance", "derive"),
    [
        ("abs(lr - lrself)", None),
        ("dist", {"dist": "abs(lr - lrself)"}),
        ("dist", {"dist": lambda d: abs(d.lr - d.lrself)}),
        ("dist", lambda d: d.assign(dist=abs(d.lr - d.lrself))),
    ],
)
def test_probability_curves_of_a_derived_distance(votes, distance, derive):
    fit = mlogit(f"vote ~ {distance} | age + sex", votes, idx=["voter", "party"])
    actual = probability_curves(
        fit, "lrself", points=25, typical="central", sims=1000, seed=1, derive=derive
    )

    positions = np.linspace(1, 10, 25)
    grid = expand_grid(party=list(PARTIES), lrself=positions).assign(
        age=votes["age"].median(), sex="f"
    )
    grid["lr"] = np.tile(votes.groupby("party")["lr"].mean(), 25)
    grid = grid.assign(voter=grid["lrself"], dist=abs(grid["lr"] - grid["lrself"]))
    assert actual["estimate"].to_numpy() == pytest.approx(predict(fit, grid).to_numpy().T.ravel())
    draws = np.random.default_rng(2).multivariate_normal(coef(fit), vcov(fit), 2000)
    predictor = fit.build_predictor(grid)
    lower = np.quantile([predictor(b) for b in draws], 0.025, axis=0)
    assert actual["lower"].to_numpy() == pytest.approx(lower.T.ravel(), abs=0.015)


def test_every_tool_recomputes_a_derived_column(votes):
    explicit, derived = (
        mlogit(f"vote ~ {x} | age + sex", votes, idx=["voter", "party"])
        for x in ("abs(lr - lrself)", "dist")
    )
    derive = {"dist": "abs(lr - lrself)"}
    for tool in (
        lambda fit, **x: avg_slopes(fit, **x)["std.error"],
        lambda fit, **x: Effect("lrself", fit, **x).lower_prob,
        lambda fit, **x: ggpredict(fit, "lrself", typical="median", **x)["conf.low"],
        lambda fit, **x: predictions(fit, datagrid(lrself=[2, 9]), **x)["estimate"],
    ):
        assert tool(derived, derive=derive).to_numpy() == pytest.approx(
            tool(explicit).to_numpy(), rel=1e-5
        )
    with pytest.raises(CatregError, match="derive="):
        Effect("lrself", derived)


def test_row_order_and_missing_alternatives(fit, trips):
    incomplete = trips[(trips["mode"] != "bus") | (trips["individual"] % 2 == 0)]
    shuffled = incomplete.sample(frac=1, random_state=1)
    for tool in avg_predictions, avg_slopes, avg_comparisons:
        ordered, permuted = (
            tool(fit, x)[["estimate", "std.error"]].to_numpy() for x in (incomplete, shuffled)
        )
        assert permuted == pytest.approx(ordered, rel=1e-6, abs=1e-12)
    bus_estimates = (
        predictions(fit, shuffled).query("group == 'bus'").set_index("individual")["estimate"]
    )
    assert ((bus_estimates == 0) == (bus_estimates.index % 2 == 1)).all()


def test_slopes_and_elasticities_have_the_textbook_form(fit, trips):
    incomplete = trips[(trips["mode"] != "bus") | (trips["individual"] % 2 == 0)]
    p, b = predict(fit, incomplete), coef(fit)["gcost"]
    actual = avg_slopes(fit, incomplete, "gcost").set_index(["term", "group"])["estimate"]
    assert actual["gcost:car", "car"] == pytest.approx((b * p["car"] * (1 - p["car"])).mean())
    assert actual["gcost:car", "bus"] == pytest.approx((-b * p["car"] * p["bus"]).mean())
    cost = incomplete[incomplete["mode"] == "bus"].set_index("individual")["gcost"]
    actual = avg_slopes(fit, incomplete, "gcost:bus", slope="eyex").set_index("group")["estimate"]
    assert actual["bus"] == pytest.approx((b * cost * (1 - p["bus"])).mean())


def test_a_focal_attribute_changes_for_one_alternative_at_a_time(fit):
    all_alternatives = Effect("gcost", fit, {"gcost": [50, 150]})
    bus = Effect("gcost:bus", fit, {"gcost": {"bus": [50, 150]}})
    assert all_alternatives.prob[
        all_alternatives.x["alternative"] == "bus"
    ].to_numpy() == pytest.approx(bus.prob.to_numpy())
    assert bus.prob["bus"].is_monotonic_decreasing
    grid = datagrid(model=fit, gcost={"bus": [50, 150]}, FUN=np.mean)
    assert predict(fit, grid).to_numpy() == pytest.approx(bus.prob.to_numpy())
    table = predictions(fit, datagrid(gcost=[50, 150], FUN=np.mean)).query("alternative == 'bus'")
    assert table["estimate"].to_numpy() == pytest.approx(bus.prob.to_numpy().T.ravel())
    assert table["gcost"].tolist() == [50, 150] * 4


def test_counterfactual_prices(fit, trips):
    free_bus = trips.assign(gcost=trips["gcost"].where(trips["mode"] != "bus", 0))
    actual = avg_predictions(fit, variables={"gcost:bus": [0]})["estimate"].to_numpy()
    assert actual == pytest.approx(market_shares(fit, free_bus)["estimate"].to_numpy())


def test_willingness_to_pay(fit, trips):
    actual, expected = wtp(fit, "gcost").loc["wait"], deltaMethod(fit, "-wait / gcost").to_frame()
    assert actual.to_numpy() == pytest.approx(expected.to_numpy()[0], rel=1e-6)
    assert list(wtp(fit, "gcost", "income").index) == ["income:train", "income:bus", "income:car"]
    simulated = wtp(fit, "wait", "gcost", sims=4000, seed=1).loc["gcost"]
    assert simulated["conf.low"] == pytest.approx(
        wtp(fit, "wait").loc["gcost", "conf.low"], rel=0.1
    )
    with pytest.raises(CatregError, match="also depends on"):
        wtp(mlogit("choice ~ wait + gcost + I(gcost^2)", trips, idx=IDX), "gcost")


def test_willingness_to_pay_with_random_coefficients(trips):
    trips = trips.assign(negated_wait=-trips["wait"])
    normal, log_normal = (
        mlogit("choice ~ negated_wait + gcost | 0", trips, idx=IDX, rpar={"negated_wait": x}, R=20)
        for x in ("n", "ln")
    )
    assert (
        wtp(normal, "gcost")["estimate"].item()
        == -coef(normal)["negated_wait"] / coef(normal)["gcost"]
    )
    for fit, price in (normal, "negated_wait"), (log_normal, "gcost"):
        with pytest.raises(CatregError, match="negated_wait"):
            wtp(fit, price)


def test_logsum_by_row(fit, trips):
    rows = logsum(fit, output="obs")
    assert rows.to_numpy() == pytest.approx(trips["individual"].map(logsum(fit)).to_numpy())


def test_errors_name_the_invalid_argument(fit):
    with pytest.raises(CatregError, match="Did you mean 'bus'"):
        avg_slopes(fit, variables="gcost:buss")
    with pytest.raises(CatregError, match="same for all alternatives"):
        Effect("income:bus", fit)
    with pytest.raises(CatregError, match="cannot group"):
        avg_predictions(fit, by="wait")


def test_derive_must_reproduce_the_fitted_column(votes):
    fit = mlogit("vote ~ dist | age", votes, idx=["voter", "party"])
    for wrong_derive in {"dist": "lr - lrself"}, lambda d: d.assign(dist=(d.lr - d.lrself) ** 2):
        with pytest.warns(CatregWarning, match="does not give back the dist"):
            probability_curves(fit, "lrself", derive=wrong_derive)
    with pytest.raises(CatregError, match="a value for each row"):
        probability_curves(fit, "lrself", derive={"dist": lambda d: [1, 2]})


def test_a_function_in_derive_needs_named_variables(votes):
    fit = mlogit("vote ~ dist | age", votes, idx=["voter", "party"])
    derive = {"dist": lambda d: abs(d.lr - d.lrself)}
    for tool in avg_slopes, allEffects, predictorEffects:
        with pytest.raises(CatregError, match="Name those"):
            tool(fit, derive=derive)
    assert list(predictorEffects(fit, "lrself", derive=derive)) == ["lrself"]


def test_fit_to_wide_data_accepts_wide_newdata():
    wide = data("Fishing")
    fit = mlogit("mode ~ price | income", wide, varying=list(wide.columns[1:9]), opposite="price")
    higher_price = wide.assign(**{"price.boat": wide["price.boat"] + 20})
    expected = predict(fit, higher_price).mean()
    assert market_shares(fit, higher_price)["estimate"].tolist() == pytest.approx(expected.tolist())
    assert expected["boat"] < market_shares(fit).loc["boat", "estimate"]
    assert logsum(fit, wide, output="obs").tolist() == pytest.approx(
        logsum(fit, output="obs").tolist()
    )
