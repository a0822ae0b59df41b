"""The hard cases that take several calls; tests/reference/hard/README.md describes them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from catreg import *

HARD_CASE_DIRECTORY = Path(__file__).parent.parent / "reference" / "hard"
CASES = {
    case["id"]: case for case in json.loads((HARD_CASE_DIRECTORY / "cases.json").read_text("utf-8"))
}
ORDERS = {"rating": ["poor", "fair", "good", "great"], "grade": ["low", "mid", "high"]}
ONE_ROW = pd.DataFrame({"site": ["west"], "score": [0.5]})


def read_table(name, orders=ORDERS):
    types = {x: pd.CategoricalDtype(levels, ordered=True) for x, levels in orders.items()}
    return pd.read_csv(HARD_CASE_DIRECTORY / f"{name}.csv", dtype=types)


def fit_scenario(model, terms="score + site", name="calls_base", **arguments):
    frame = read_table(name)
    if model is glm:
        return glm(f"sold ~ {terms}", binomial, frame, **arguments)
    return model(f"{'rating' if 'rating' in frame else 'grade'} ~ {terms}", frame, **arguments)


def predict_probabilities(fit, newdata):
    prediction_types = {"glm": "response", "clm": "prob"}
    result = predict(
        fit, newdata=newdata, type=prediction_types.get(fit.call.function.__name__, "probs")
    )
    return getattr(result, "fit", result)


def read_hard_case(name):
    return CASES[name], read_table(name, CASES[name].get("ordered", {}))


@pytest.fixture(params=[glm, multinom, polr, clm])
def model(request):
    return request.param


@pytest.fixture
def choices():
    case, frame = read_hard_case("mlogit_unbalanced_unsorted")
    sets, alternatives = case["args"]["idx"]
    fit = mlogit(case["formula"], frame, **case["args"])
    return fit, lambda name: frame[frame[sets] == name].sort_values(alternatives, ascending=False)


def test_anova_rows_differ(model):
    fits = [fit_scenario(model, terms, "calls_missing") for terms in ("score", "score + site")]
    with pytest.raises(CatregError, match=r"(?s)188.*183.*site"):
        anova(*fits)


def test_anova_same_count():
    fits = [fit_scenario(glm, terms, "calls_missing") for terms in ("score", "noise + I(noise^2)")]
    assert [nobs(fit) for fit in fits] == [188, 188]
    with pytest.raises(CatregError, match="rows"):
        anova(*fits)


def test_drop1_missing(model):
    expected = {glm: [29.4191, 0.0541, 0.6591], multinom: [30.6652, 1.0686, 2.0547]}
    statistics = pytest.approx(expected.get(model, [27.0823, 0.7764, 1.0892]), abs=1e-4)
    fit = fit_scenario(model, "score + noise + site", "calls_missing")
    assert nobs(fit) == 171
    assert drop1(fit, test="Chisq")["LRT"].dropna().tolist() == statistics
    assert Anova(fit, test_statistic="LR")["LR Chisq"].tolist() == statistics


def test_inside_function():
    def fit_in_function():
        frame = read_table("calls_base")
        return polr("rating ~ score + site", data=frame)

    fit = fit_in_function()
    frame = read_table("calls_base").head(60)  # noqa: F841
    for candidate in fit, update(fit, ". ~ ."):
        score = summary(candidate).coefficients.loc["score"].tolist()
        assert score[:2] == pytest.approx([0.74865, 0.12821], abs=1e-5)
    assert brant(fit).to_frame().loc["Omnibus", "X2"] == pytest.approx(7.7806, abs=1e-4)


def test_new_level(model):
    with pytest.raises(CatregError, match=r"site.*south"):
        predict(fit_scenario(model), newdata=ONE_ROW.assign(site="south"))


def test_new_missing(model):
    p = predict_probabilities(
        fit_scenario(model), pd.DataFrame({"site": "east", "score": [0, np.nan, 1]})
    )
    assert pd.DataFrame(p).isna().mean(axis=1).tolist() == [0, 1, 0]
    if model in (polr, clm):
        assert p.iloc[0].tolist() == pytest.approx([0.2429, 0.2489, 0.2845, 0.2237], abs=1e-4)


@pytest.mark.parametrize(
    ("model", "expected"),
    [(polr, [0.1521, 0.1990, 0.3087, 0.3402]), (multinom, [0.1663, 0.1692, 0.2982, 0.3663])],
)
def test_new_one_row(model, expected):
    p = predict_probabilities(fit_scenario(model), ONE_ROW)
    assert list(p.columns) == ORDERS["rating"]
    assert p.to_numpy() == pytest.approx(np.array([expected]), abs=1e-4)


def test_new_choice_order(choices):
    fit, select_set_rows = choices
    expected = {"bus": 0.0124, "car": 0.3192, "ferry": 0.5951, "rail": 0.0733}
    p = predict(fit, newdata=select_set_rows("t005")).squeeze()
    assert p.to_dict() == pytest.approx(expected, abs=1e-4)


def test_new_choice_short(choices):
    fit, select_set_rows = choices
    p = predict(fit, newdata=select_set_rows("t002")).squeeze()
    assert p.to_dict() == pytest.approx(
        {"bus": 0, "car": 0, "ferry": 0.5167, "rail": 0.4833}, abs=1e-4
    )


def test_crossing_predict():
    case, frame = read_hard_case("clm_crossing_thresholds")
    with pytest.warns(CatregWarning, match="load"):
        fit = clm(case["formula"], frame, **case["args"])
    with pytest.warns(CatregWarning, match="load"):
        predict_probabilities(fit, pd.DataFrame({"score": [0], "load": [2]}))


def test_brant_empty_cell():
    with pytest.warns(CatregWarning) as caught:
        brant(fit_scenario(polr, name="calls_empty_cell"))
    message = " ".join(str(warning.message) for warning in caught).lower()
    assert all(word in message for word in ("north", "poor", "sitenorth", "omnibus"))


def test_brant_weights():
    omnibus = brant(fit_scenario(polr, weights="freq")).to_frame().loc["Omnibus"].tolist()
    assert omnibus[:2] == pytest.approx([32.52, 6], abs=0.005)
    assert 1e-5 < omnibus[2] < 2e-5


def test_two_level_polr():
    case, frame = read_hard_case("clm_two_levels")
    fit = polr(case["formula"], frame)
    assert dict(zip(fit.spec.labels, fit.estimates, strict=True)) == pytest.approx(case["coef"])


def test_string_binary():
    frame = read_table("calls_base").assign(sold=lambda d: np.where(d["sold"], "yes", "no"))
    fit = glm("sold ~ score + site", binomial, frame)
    assert coef(fit)["score"] == pytest.approx(0.81816, abs=1e-5)


@pytest.mark.parametrize("model", [polr, multinom])
def test_weights_ignored(model):
    frame = read_table("calls_base")
    repeated = model("rating ~ score + site", frame.loc[frame.index.repeat(frame["freq"])])
    assert fit_scenario(model, weights="freq").estimates == pytest.approx(repeated.estimates)
    with pytest.raises(TypeError, match="Did you mean 'weights'"):
        fit_scenario(model, weight="freq")
