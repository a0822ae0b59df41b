"""Tests of assumptions, compared with equivalent computations, and their error messages."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special
from support import make_frame

from catreg import *

HARD_CASE_DIRECTORY = Path(__file__).parents[1] / "reference" / "hard"
WINE, HOUSING, BEPS = data("wine"), data("housing"), data("BEPS")
VOTE = "vote ~ age + gender + Blair"
TRAVEL = {"data": data("TravelMode"), "idx": ["individual", "mode"]}


def read_ratings(name):
    frame = pd.read_csv(HARD_CASE_DIRECTORY / f"{name}.csv")
    return frame.assign(rating=pd.Categorical(frame.rating, ["poor", "fair", "good", "great"]))


def test_brant_counts_weights():
    fit = polr("rating ~ score + site", read_ratings("calls_base"))
    assert brant(fit)["X2"]["Omnibus"] == approx(7.7806, abs=1e-4)
    weighted = brant(update(fit, weights="freq")).to_frame().loc["Omnibus"]
    assert (weighted["X2"], weighted["df"]) == approx((32.52, 6), abs=5e-3)


def test_brant_names_an_empty_cell():
    fit = polr("rating ~ score + site", read_ratings("calls_empty_cell"))
    with pytest.warns(CatregWarning, match="site = north with rating = poor.*omnibus.*sitenorth"):
        brant(fit)


def test_brant_by_variable_does_not_depend_on_the_coding():
    fit = polr("Sat ~ Infl + Type + Cont", HOUSING, weights="Freq")
    table = brant(fit, by_var=True).to_frame()
    assert table["df"].to_dict() == {"Omnibus": 6, "Infl": 2, "Type": 3, "Cont": 1}
    recoded = brant(update(fit, contrasts={"Type": "contr.sum"}), by_var=True)
    assert list(recoded["X2"]) == approx(list(table["X2"]))
    assert table["X2"]["Cont"] == approx(brant(fit)["X2"]["ContHigh"])


@pytest.mark.parametrize(
    "link, binary_link", [("logit",) * 2, ("probit",) * 2, ("loglog", "cloglog")]
)
def test_brant_slopes_are_those_of_binary_fits_under_the_same_link(link, binary_link):
    predictors = "Blair + gender + offset(age/200)"
    fit = clm(f"factor(Hague) ~ {predictors}", BEPS, link=link, subset="Europe > 2")
    slopes = brant(fit).slopes.set_index(["split", "term"])
    split = glm(
        f"Hague > 2 ~ {predictors}", binomial(binary_link), BEPS, subset="Europe > 2"
    ).to_frame()[1:]
    assert slopes.loc["2|3"].to_numpy()[:, :2] == approx(split.to_numpy()[:, :2], rel=1e-5)
    assert list(slopes.loc["2|3", "common"]) == approx(list(fit.beta))


@pytest.mark.parametrize("reverse", [False, True])
def test_a_cumulative_vglm_has_the_diagnostics_of_polr(reverse):
    formula = "rating ~ temp + contact"
    frame = WINE.assign(rating=WINE.rating.astype(int).clip(2, 4))
    fit = vglm(formula, cumulative("probitlink", parallel=True, reverse=reverse), frame)
    equivalent = polr(formula, frame, method="probit")
    columns = ["estimate", "std.error", "common"]
    assert brant(fit).slopes[columns].to_numpy() == approx(
        brant(equivalent).slopes[columns], rel=1e-6
    )
    assert list(ordfit(fit)["Estimate"]) == approx(list(ordfit(equivalent)["Estimate"]))
    with pytest.raises(CatregError, match="cumulative model"):
        brant(update(fit, family=acat(parallel=True)))


def test_brant_has_its_null_distribution_under_an_asymmetric_link():
    rng, statistics = np.random.default_rng(3), []
    for _ in range(100):
        x = rng.normal(size=600)
        frame = {"x": x, "y": np.digitize(x + rng.gumbel(size=600), [-0.5, 0.5, 1.5])}
        statistics.append(brant(clm("y ~ x", frame, link="loglog"))["X2"]["Omnibus"])
    # Chi-squared on 2 df, whose mean over 100 samples has a standard error of 0.2.
    assert np.mean(statistics) == approx(2, abs=0.5)


def test_brant_ignores_aliased_columns_and_zero_weights():
    frame = BEPS.assign(w=np.arange(len(BEPS)) % 3 > 0)
    with pytest.warns(CatregWarning, match="NA"):
        fit = polr("factor(Hague) ~ age + I(2 * age) + Blair", frame, weights="w")
    reduced = polr("factor(Hague) ~ age + Blair", frame[frame.w])
    assert brant(fit)["X2"].to_dict() == approx(brant(reduced)["X2"].to_dict())


def make_polynomial_data():
    frame = make_frame()
    return frame.assign(t=(2 * frame.x).round())


@pytest.mark.parametrize("origin", [200, 2000])
def test_brant_does_not_depend_on_the_origin_of_a_raw_polynomial(origin):
    frame, formula = make_polynomial_data(), "y ~ z + t + I(t^2) + I(t^3)"
    # Clipping removes the extreme values that make the covariance indefinite.
    frame["t"] = frame.t.clip(-2, 2)
    # A shift changes the meaning of the lower powers, so only these rows are invariant.
    rows = ["Omnibus", "z", "I(t^3)"]
    expected = brant(polr(formula, frame))["X2"][rows]
    actual = brant(polr(formula, frame.assign(t=frame.t + origin)))["X2"][rows]
    assert list(actual) == approx(list(expected), rel=1e-5)


@pytest.mark.parametrize("origin", [0, 2000])
def test_brant_is_nan_where_crossing_curves_make_the_covariance_indefinite(origin):
    frame = make_polynomial_data()
    fit = polr("y ~ z + t + I(t^2) + I(t^3)", frame.assign(t=frame.t + origin))
    message = r"'Omnibus'.*'I\(t\^3\)'.*not positive definite.*binary models cross"
    with pytest.warns(CatregWarning, match=message):
        test = brant(fit)
    assert test.tests.loc[["Omnibus", "I(t^3)"], ["X2", "probability"]].isna().all(axis=None)
    assert test["X2"]["z"] == approx(10.326068, abs=1e-4)
    assert "Omnibus" in str(test)


def test_wide_factors_on_large_data():
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"x": rng.normal(size=20_000), "g": rng.integers(12, size=20_000)})
    frame["y"] = np.digitize(frame.x + frame.g / 9 + rng.logistic(size=20_000), [0, 1])
    coded = polr("y ~ x + factor(g)", frame)
    dense = update(coded, contrasts={"factor(g)": "contr.sum"})
    assert brant(coded)["X2"]["Omnibus"] == approx(brant(dense)["X2"]["Omnibus"], rel=1e-6)
    assert list(nominal_test(coded)["LRT"][1:]) == approx(list(nominal_test(dense)["LRT"][1:]))
    scale_fit = clm("y ~ x + factor(g)", frame, scale="~ x")
    assert scale_test(coded, "x")["logLik"]["x"] == approx(logLik(scale_fit), abs=1e-6)
    assert lipsitz_test(coded).statistic == approx(lipsitz_test(dense).statistic)


@pytest.mark.filterwarnings("ignore:In the model of", "ignore:.*make thresholds cross")
@pytest.mark.parametrize("tool, role", [(nominal_test, "nominal"), (scale_test, "scale")])
@pytest.mark.parametrize(
    "formula, options",
    [
        ("factor(Hague) ~ Blair + log(age) + offset(Europe/20)", {}),
        ("factor(Hague) ~ Blair + log(age)", {"threshold": "symmetric2", "link": "probit"}),
        ("factor(Hague) ~ Blair + log(age)", {"threshold": "equidistant", "scale": "~ gender"}),
    ],
)
def test_added_effects_equal_refits(tool, role, formula, options):
    fit = clm(formula, BEPS, **options)
    extended = update(fit, **{role: "~ . + log(age)"})
    row = tool(fit, scope="log(age)").to_frame().loc["log(age)"]
    assert (row["logLik"], row["Df"]) == approx(
        (logLik(extended), extended.rank - fit.rank), abs=1e-6
    )


def test_crossing_thresholds_are_reported():
    with pytest.warns(CatregWarning, match=r"of log\(age\) make thresholds cross"):
        table = nominal_test(clm("factor(Hague) ~ log(age)", BEPS))
    assert table["Df"]["log(age)"] == 3


def test_an_extended_model_without_a_maximum_is_blank():
    with pytest.warns(CatregWarning, match="nominal effects of temp:contact has no valid maximum"):
        table = nominal_test(clm("rating ~ temp * contact", WINE)).to_frame()
    assert list(table["LRT"].isna()) == [True, False, False, True]


@pytest.mark.parametrize("alternatives", [["B", "C"], ["A", "C"]])
def test_hmftest_depends_on_neither_the_reference_nor_the_fitter(alternatives):
    frame = data("health_insurance")
    fit = multinom("product ~ age + household", frame)
    test = hmftest(fit, alternatives)
    assert test.df == 3
    assert hmftest(update(fit, ref="C"), alternatives).statistic == approx(test.statistic, rel=1e-5)
    long = frame.reset_index(names="case").merge(pd.DataFrame({"alt": list("ABC")}), how="cross")
    choice = mlogit("product ~ 0 | age + household", long, idx=["case", "alt"])
    assert hmftest(choice, alt_subset=alternatives).statistic == approx(test.statistic, rel=1e-5)
    restricted = multinom(
        "product ~ age + household",
        frame.astype({"product": str}),
        subset=frame["product"].isin(alternatives),
    )
    assert hmftest(fit, restricted).statistic == approx(test.statistic)


def test_hmftest_on_numbered_outcomes_and_on_wide_data():
    numbered = multinom("Hague ~ age", BEPS.assign(age=BEPS.age.where(BEPS.Europe < 11)))
    restricted = update(numbered, subset="Hague > 1")
    assert hmftest(numbered, [2, 3, 4, 5]).statistic == approx(
        hmftest(numbered, restricted).statistic
    )
    fishing = data("Fishing")
    wide = mlogit("mode ~ price + catch | income", fishing, varying=list(fishing.columns[1:9]))
    assert hmftest(wide, ["beach", "boat", "pier"]).statistic == approx(24.80246, abs=1e-3)


def test_hmftest_on_a_matrix_of_counts():
    wide = HOUSING.pivot_table("Freq", ["Infl", "Type", "Cont"], "Sat").reset_index()
    grouped = multinom("cbind(Low, Medium, High) ~ Infl + Cont", wide)
    weighted = multinom("Sat ~ Infl + Cont", HOUSING, weights="Freq")
    alternatives = ["Medium", "High"]
    assert hmftest(grouped, alternatives).statistic == approx(
        hmftest(weighted, alternatives).statistic, rel=1e-5
    )


def test_merge_test_is_a_wald_test_with_one_of_the_pair_as_reference():
    fit = multinom(VOTE, BEPS)
    rebased = update(fit, ref="Labour")
    slopes = [f"Liberal Democrat:{x}" for x in ("age", "gendermale", "Blair")]
    b = rebased.to_frame()["Estimate"][slopes]
    expected = b @ np.linalg.solve(vcov(rebased).loc[slopes, slopes], b)
    assert merge_test(fit, "Liberal Democrat", "Labour")["Chisq"].item() == approx(expected)
    assert merge_test(fit)["Chisq"]["Labour & Liberal Democrat"] == approx(expected)
    assert merge_test(fit, "Labour", vcov=2 * vcov(fit))["Chisq"].iloc[1] == approx(expected / 2)


def test_vif_depends_on_neither_the_reference_nor_aliased_columns():
    fit = multinom(VOTE, BEPS)
    assert vif(update(fit, ref="Labour")).to_numpy() == approx(vif(fit).to_numpy(), rel=1e-6)
    with pytest.warns(CatregWarning, match=r"I\(2 \* age\)"):
        table = vif(update(fit, ". ~ . + I(2 * age)"))
    assert list(table["GVIF"]) == approx([*vif(fit)["GVIF"], np.nan], nan_ok=True)


def test_influence_of_a_row_that_is_fitted_exactly_or_has_no_weight():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 5], "s": [1, 3, 4, 8, 2], "w": [1, 1, 0, 1, 1]})
    fit = glm("cbind(s, 10 - s) ~ x + I(x == 5)", binomial, frame, weights="w")
    assert list(hatvalues(fit)[[2, 4]]) == [0, 1]
    for tool in cooks_distance, rstandard, rstudent:
        assert list(tool(fit)[[2, 4]]) == approx([0, np.nan], nan_ok=True)


def test_leverage_far_in_the_tail():
    x = np.append(np.linspace(-2, 2, 40), [60, -60])
    fit = glm("y ~ x", binomial, {"x": x, "y": (x > 0) ^ (np.arange(42) % 7 == 3)})
    X, eta = np.column_stack([np.ones(42), x]), predict(fit).to_numpy()
    expected = special.expit(eta) * special.expit(-eta) * np.sum(X @ vcov(fit).to_numpy() * X, 1)
    assert list(hatvalues(fit)) == approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: brant("fit"), "takes a fitted model"),
        (lambda: brant(polr("rating ~ 1", WINE)), "has none"),
        (lambda: brant(clm("contact ~ temp", WINE)), "two outcomes"),
        (lambda: brant(clm("rating ~ temp", WINE, nominal="~ contact")), "nominal: contact"),
        (lambda: nominal_test(polr("rating ~ temp", WINE), "~ tmp"), "Did you mean 'temp'"),
        (lambda: hmftest(multinom(VOTE, BEPS)), "either the fit"),
        (lambda: hmftest(multinom(VOTE, BEPS), ["Labour"]), "at least two"),
        (lambda: hmftest(multinom(VOTE, BEPS), ["Labor", "Conservative"]), "Did you mean"),
        (lambda: hmftest(multinom(VOTE, BEPS), multinom(VOTE, BEPS)), "one to be dropped"),
        (lambda: merge_test(multinom(VOTE, BEPS), "Labour", "Labour"), "two different"),
        (lambda: merge_test(mlogit("choice ~ wait", **TRAVEL)), "has none"),
        (lambda: vif(polr("rating ~ temp", WINE)), "two or more"),
    ],
)
def test_invalid_arguments_raise(call, message):
    with pytest.raises(CatregError, match=message):
        call()


@pytest.mark.parametrize(
    "change, message",
    [({"formula": "choice ~ wait"}, "gcost"), ({"subset": "income > 20"}, "exactly the cases")],
)
def test_hmftest_rejects_another_model_or_sample(change, message):
    fit = mlogit("choice ~ wait + gcost", **TRAVEL)
    with pytest.raises(CatregError, match=message):
        hmftest(fit, update(fit, alt_subset=["car", "bus", "train"], **change))
