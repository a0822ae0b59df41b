"""Choice data gives one fit, or an error, however it is ordered, indexed and labelled."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support import MODELS

from catreg import *

INDEX = ["individual", "mode"]
FORMULA = "choice ~ wait + gcost"
CHOICE_MODELS = ["mlogit", "nests", "rpar", "probit"]


@pytest.fixture
def trips():
    return data("TravelMode")


@pytest.fixture
def binary_trips(trips):
    pairs = trips.query("mode in ['air', 'car']")
    return pairs[(pairs.choice == "yes").groupby(pairs.individual).transform("any")]


def encode_choice(is_chosen, chosen, unchosen, chosen_first):
    levels = [chosen, unchosen] if chosen_first else [unchosen, chosen]
    return pd.Categorical([chosen if x else unchosen for x in is_chosen], levels)


@pytest.mark.parametrize("chosen_first", [True, False])
@pytest.mark.parametrize(
    "labels", [("yes", "no"), ("Yes", "NO"), (True, False), (1, 0), (1, -1), ("yes", "other")]
)
def test_known_labels_mark_the_chosen_row_in_any_level_order(binary_trips, labels, chosen_first):
    markers = encode_choice(binary_trips.choice == "yes", *labels, chosen_first)
    frame = binary_trips.assign(choice=markers)
    direct = mlogit("choice ~ gcost", frame, idx=INDEX)
    indexed = mlogit("choice ~ gcost", dfidx(frame, INDEX, choice="choice"))
    assert [coef(direct)["gcost"], coef(indexed)["gcost"]] == pytest.approx([0.0125] * 2, abs=5e-5)


@pytest.mark.parametrize("labels", [("chosen", "not chosen"), (1, 2)])
def test_other_labels_are_rejected_with_two_alternatives(binary_trips, labels):
    frame = binary_trips.assign(choice=np.where(binary_trips.choice == "yes", *labels))
    with pytest.raises(CatregError, match="which label marks the chosen row"):
        mlogit("choice ~ gcost", frame, idx=INDEX)
    with pytest.raises(CatregError, match="which label marks the chosen row"):
        mlogit_data(frame, "choice", chid_var="individual", alt_var="mode")


def test_alternatives_named_0_and_1_are_distinguished_from_markers():
    generator = np.random.default_rng(0)
    wide = pd.DataFrame(generator.normal(size=(200, 2)), columns=["price.0", "price.1"])
    wide["difference"] = wide["price.1"] - wide["price.0"]
    wide["choice"] = (generator.logistic(size=200) > wide.difference).astype(int)
    expected = coef(glm("choice ~ difference", binomial, wide)).tolist()
    varying = ["price.0", "price.1"]
    long = dfidx(wide, choice="choice", varying=varying)
    for fit in (
        mlogit("choice ~ price", wide, varying=varying),
        mlogit("choice ~ price", dfidx(wide, varying=varying)),
        mlogit("choice ~ price", long),
        mlogit("choice ~ price", long.astype({"choice": int})),
    ):
        assert coef(fit).tolist() == pytest.approx(expected)


def test_varying_without_one_column_names_the_lost_alternative():
    wide = data("Fishing")
    varying = [name for name in wide.columns[1:9] if name != "catch.charter"]
    with pytest.raises(CatregError, match=r"'charter' is left in no choice set.*'catch'"):
        mlogit("mode ~ price + catch", wide, varying=varying)
    assert nobs(mlogit("mode ~ price", wide, varying=varying)) == 1182


def test_alternative_lost_to_missing_values_is_rejected(trips):
    frame = trips.assign(gcost=trips.gcost.where(trips["mode"] != "bus"))
    with pytest.raises(CatregError, match=r"'bus' is left in no choice set.*'gcost'"):
        mlogit(FORMULA, frame, idx=INDEX)
    assert nobs(mlogit(FORMULA, frame, idx=INDEX, alt_subset=["air", "train", "car"])) == 180
    assert nobs(mlogit(FORMULA, frame, idx=INDEX, subset="mode != 'bus'")) == 180


def test_summary_counts_dropped_sets_and_rows(trips):
    frame = trips.assign(gcost=trips.gcost.mask(trips.index.isin([4, 8, 9])))
    text = str(summary(mlogit(FORMULA, frame, idx=INDEX)))
    assert "(2 choice sets deleted due to missingness)" in text
    assert "(1 row with missing values treated as not offered)" in text
    text = str(summary(mlogit(FORMULA, trips, idx=INDEX, subset="mode != 'bus'")))
    assert "(30 choice sets deleted because subset excludes the chosen row)" in text


def test_incomplete_rows_are_not_offered_in_newdata_as_in_the_fit(trips):
    frame = trips.assign(gcost=trips.gcost.mask((trips.index % 9 == 0) & (trips.choice == "no")))
    fit, shuffled = mlogit(FORMULA, frame, idx=INDEX), frame.sample(frac=1, random_state=0)
    expected = fitted(fit, outcome=False)
    assert predict(fit, shuffled).loc[expected.index].to_numpy() == pytest.approx(expected.values)
    assert market_shares(fit, shuffled).to_numpy() == pytest.approx(market_shares(fit).to_numpy())


def test_case_variable_must_be_constant_within_each_set(trips):
    with pytest.raises(CatregError, match=r"gcost is in the second part.*varies within"):
        mlogit("choice ~ wait | gcost", trips, idx=INDEX)
    fit = mlogit("choice ~ wait | poly(income, 2)", trips, idx=INDEX)
    with pytest.raises(CatregError, match=r"poly\(income, 2\) is in the second part"):
        predict(fit, trips.assign(income=trips.gcost))


OPPOSITE_FITS = {
    "idx": lambda frame, **options: mlogit(FORMULA, frame, idx=INDEX, **options),
    "chid_var": lambda frame, **options: mlogit(
        FORMULA, frame, chid_var="individual", alt_var="mode", **options
    ),
    "dfidx": lambda frame, **options: mlogit(FORMULA, dfidx(frame, INDEX, **options)),
    "after_dfidx": lambda frame, **options: mlogit(FORMULA, dfidx(frame, INDEX), **options),
    "both": lambda frame, **options: mlogit(FORMULA, dfidx(frame, INDEX, **options), **options),
    "mlogit_data": lambda frame, **options: mlogit(
        FORMULA, mlogit_data(frame, chid_var="individual", alt_var="mode", **options)
    ),
}


@pytest.mark.parametrize("opposite", [["gcost"], ["wait"], ["gcost", "wait"]], ids="+".join)
@pytest.mark.parametrize("interface", OPPOSITE_FITS)
def test_opposite_reverses_only_the_coefficients(trips, interface, opposite):
    original, fit = (
        mlogit(FORMULA, trips, idx=INDEX),
        OPPOSITE_FITS[interface](trips, opposite=opposite),
    )
    assert coef(fit)[opposite].tolist() == pytest.approx((-coef(original)[opposite]).tolist())
    for tool in (
        lambda x: wtp(x, "gcost"),
        lambda x: effects(x, "gcost"),
        lambda x: avg_slopes(x, variables="gcost").estimate,
        predict,
    ):
        assert tool(fit).to_numpy() == pytest.approx(tool(original).to_numpy(), rel=1e-6)
    negated = dfidx(trips, INDEX, opposite=opposite)
    shuffled = trips.sample(frac=1, random_state=0)
    for newdata in shuffled, dfidx(trips, INDEX), negated, negated.swaplevel(), fit.data:
        assert market_shares(fit, newdata).to_numpy() == pytest.approx(
            market_shares(original).values
        )


def test_negated_data_without_attrs_is_oriented_by_its_sign(trips):
    negated = dfidx(trips, INDEX, opposite="gcost")
    unmarked = negated.copy()
    unmarked.attrs.clear()
    expected = fitted(mlogit(FORMULA, trips, idx=INDEX), outcome=False).to_numpy()
    assert predict(mlogit(FORMULA, negated), unmarked).to_numpy() == pytest.approx(expected)
    assert predict(mlogit(FORMULA, unmarked), negated).to_numpy() == pytest.approx(expected)


def test_subset_reads_a_negated_column_as_it_was_passed(trips):
    trips = trips.astype({"income": "uint8"})
    expected = (trips.income > 30).sum() / 4
    negated = dfidx(trips, INDEX, opposite="income")
    assert nobs(mlogit(FORMULA, negated, subset="income < -30")) == expected
    fit = mlogit(FORMULA, trips, idx=INDEX, opposite="income", subset="income > 30")
    assert nobs(fit) == expected


@pytest.mark.parametrize(("price", "unit"), [("I(-gcost)", 1), ("I(-gcost/100)", 100)])
def test_wtp_is_unchanged_by_a_price_negated_in_the_formula(trips, price, unit):
    expected = wtp(mlogit(FORMULA, trips, idx=INDEX), "gcost", "wait").to_numpy()
    fit = mlogit(f"choice ~ wait + {price}", trips, idx=INDEX)
    assert unit * wtp(fit, price, "wait").to_numpy() == pytest.approx(expected)


def test_wtp_rejects_a_price_with_a_precomputed_square(trips):
    fit = mlogit(f"{FORMULA} + square", trips.assign(square=trips.gcost**2), idx=INDEX)
    with pytest.raises(CatregError, match="also depends on 'square'"):
        wtp(fit, "gcost", "wait")


def test_effects_rejects_a_step_function(trips):
    fit = mlogit("choice ~ wait + I(gcost > 100)", trips, idx=INDEX)
    with pytest.raises(CatregError, match="gcost enters only through a step function"):
        effects(fit, "gcost")


def test_vectors_follow_the_rows_under_chid_var(trips):
    trips = trips.sample(frac=1, random_state=0).reset_index(drop=True)

    def estimate_cost(formula=FORMULA, **options):
        fit = mlogit(formula, trips, chid_var="individual", alt_var="mode", **options)
        return coef(fit)["gcost"]

    assert estimate_cost(weights=trips["size"].to_numpy()) == estimate_cost(weights="size")
    assert estimate_cost(subset=trips.income.to_numpy() > 30) == estimate_cost(subset="income > 30")
    context = {"delay": trips.wait.to_numpy()}
    assert estimate_cost("choice ~ delay + gcost", context=context) == estimate_cost()


def test_vectors_follow_the_rows_of_wide_data():
    wide = data("Fishing").head(300).sample(frac=1, random_state=0)
    wide["w"] = wide.index % 3 + 1
    options = {"varying": list(wide.columns[1:9]), "opposite": "price"}
    expected = coef(mlogit("mode ~ price", wide, weights="w", subset="income > 2000", **options))
    for weights, subset in (
        (wide.w, wide.income > 2000),
        (wide.w.to_numpy(), wide.index[wide.income > 2000]),
    ):
        fit = mlogit("mode ~ price", wide, weights=weights, subset=subset, **options)
        assert coef(fit).tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("interface", OPPOSITE_FITS)
def test_opposite_survives_pickling_and_update(trips, interface):
    fit = OPPOSITE_FITS[interface](trips, opposite="gcost")
    restored = pickle.loads(pickle.dumps(fit))
    assert "vcost" not in restored.data
    for other in restored, update(restored):
        assert coef(other).tolist() == pytest.approx(coef(fit).tolist())
        assert market_shares(other, trips).to_numpy() == pytest.approx(market_shares(fit).values)


@pytest.mark.parametrize("model_name", CHOICE_MODELS)
def test_fit_is_invariant_to_row_order_index_and_labels(model_name):
    make_data, _, arguments = MODELS[model_name]
    frame, generator = make_data(), np.random.default_rng(3)
    expected = mlogit(data=frame, weights="w", **arguments)
    options = {name: value for name, value in arguments.items() if name != "idx"}
    for labels in ("yes", "no"), ("chosen", "not chosen"), (1, 2):
        rows = frame.sample(frac=1, random_state=generator)
        rows = rows.assign(
            y=encode_choice(rows.y, *labels, chosen_first=generator.random() < 0.5),
            case=pd.Categorical(rows.case, generator.permutation(frame.case.unique())),
        ).set_axis(generator.integers(0, 50, len(rows)))
        for fit in (
            mlogit(data=rows, weights=rows.w.to_numpy(), **arguments),
            mlogit(data=rows, weights="w", chid_var="case", alt_var="alt", **options),
            mlogit(data=dfidx(rows, ["case", "alt"], choice="y"), weights="w", **options),
        ):
            assert coef(fit).to_dict() == pytest.approx(coef(expected).to_dict(), rel=1e-6)
        probabilities = fitted(expected, outcome=False)
        actual = predict(expected, rows).loc[probabilities.index]
        assert actual.to_numpy() == pytest.approx(probabilities.to_numpy())
