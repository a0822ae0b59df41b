"""The checks of test_published_measures.py on bundled data, with values from measures.R.

nnet's optimizer stops about 1e-6 from the maximum, which sets the tolerances of the nominal model.
"""

import json
from functools import cache
from pathlib import Path

import pytest
from pytest import approx

from catreg import *

EXPECTED = json.loads(Path(__file__).with_name("measures.json").read_text(encoding="utf-8"))
BEPS = data("BEPS").assign(
    economy=lambda frame: frame["economic.cond.national"].clip(2, 4),
    household=lambda frame: frame["economic.cond.household"],
    national=lambda frame: frame["economic.cond.national"],
    male=lambda frame: (frame["gender"] == "male").astype(int),
)

for_both_models = pytest.mark.parametrize("name", EXPECTED)


@cache
def get_fit(name):
    if name == "ordinal":
        return clm("economy ~ Blair + male + age", BEPS)
    return multinom("household ~ national + male + age", BEPS)


@for_both_models
def test_counts(name):
    table = classification_table(fit := get_fit(name))
    modal_count = table.table.sum(axis=1).max()
    actual = [table.n, len(table.table), fit.rank, table.correct, modal_count]
    assert actual == EXPECTED[name]["counts"]


@for_both_models
def test_scalar_measures(name):
    fit, expected = get_fit(name), EXPECTED[name]["pseudo_r2"]
    assert PseudoR2(fit, list(expected)).to_dict() == approx(expected, rel=2e-8, abs=1e-8)
    common = [EXPECTED[name]["rates"][0], EXPECTED[name]["reductions"][0]]
    common += [expected[measure] for measure in ("CoxSnell", "McFadden", "McFaddenAdj")]
    assert list(ordfit(fit)["Estimate"])[:5] == approx(common, abs=1e-8)
    assert list(mnlfit(fit)["Estimate"])[1:] == approx([*common, expected["Nagelkerke"]], abs=1e-8)


def test_mnlfit_counts_the_intercepts_once():
    measures, rank = EXPECTED["nominal"]["pseudo_r2"], EXPECTED["nominal"]["counts"][2]
    expected = 1 - (measures["logLik"] - rank) / measures["logLik0"]
    assert mnlfit(get_fit("nominal"))["Estimate"]["McFadden R2 (Adj)"] == approx(expected, abs=1e-8)


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_mckelvey_zavoina_uses_the_variance_of_the_link(link):
    fit = update(get_fit("ordinal"), link=link)
    expected = approx(EXPECTED["ordinal"]["mckelvey_zavoina"][link], abs=1e-8)
    assert ordfit(fit)["Estimate"]["McKelvey & Zavoina R2"] == expected
    assert PseudoR2(fit, "McKelveyZavoina").item() == expected


def test_null_model_has_no_nominal_terms():
    fit = clm("economy ~ male + age", BEPS, nominal="~ Blair")
    assert PseudoR2(fit, "logLik0").item() == approx(EXPECTED["ordinal"]["pseudo_r2"]["logLik0"])


@for_both_models
def test_analytical_pre(name):
    result, expected = pre(get_fit(name)), EXPECTED[name]
    assert [result.pcp, result.epcp] == approx(expected["rates"], abs=1e-7)
    assert [result.pmc, result.epmc] == approx(expected["baselines"], abs=1e-7)
    assert [result.pre, result.epre] == approx(expected["reductions"], abs=1e-7)


@for_both_models
def test_simulated_pre(name):
    table = pre(get_fit(name), sim=True, seed=1)[["median", "lower", "upper"]]
    # The tolerances cover the Monte Carlo error of a tail quantile of 2,500 draws.
    assert list(table.loc["PRE"]) == approx(EXPECTED[name]["simulated_pre"], abs=0.004)
    assert list(table.loc["ePRE"]) == approx(EXPECTED[name]["simulated_epre"], abs=0.003)


@pytest.mark.filterwarnings("ignore:.*expected counts are below 1")
@for_both_models
def test_logitgof(name):
    fit, (statistic, df, p_value) = get_fit(name), EXPECTED[name]["logitgof"]
    observed = fit.data[fit.formula.response_label]
    for test in logitgof(fit), logitgof(observed, fit.probabilities(), ord=name == "ordinal"):
        assert test.statistic == approx(statistic, abs=1e-4)
        assert (test.df, test.p_value) == approx((df, p_value), rel=2e-4, abs=0)
    assert mnlfit(fit)["Estimate"].iloc[0] == approx(statistic, abs=1e-4)


def test_mnlfit_uses_every_case_for_each_reference():
    actual = mnlfit(get_fit("nominal"), permute=True).permres["Estimate"]
    assert list(actual) == approx(EXPECTED["nominal"]["logitgof_by_reference"], abs=2e-4)


def test_ordinal_groups_split_ties_in_row_order():
    expected = EXPECTED["ordinal"]["logitgof_reversed"]
    assert expected != approx(EXPECTED["ordinal"]["logitgof"][0], abs=0.01)
    reversed_fit = update(get_fit("ordinal"), data=BEPS[::-1])
    assert logitgof(reversed_fit).statistic == approx(expected, abs=1e-4)


def test_lipsitz_and_pulkstenis_robinson():
    fit = get_fit("ordinal")
    for key, test in [
        ("lipsitz", lipsitz_test(fit)),
        ("pulkrob_chisq", pulkrob_chisq(fit, ["male"])),
        ("pulkrob_deviance", pulkrob_deviance(fit, "male")),
    ]:
        assert [test.statistic, test.df, test.p_value] == approx(EXPECTED["ordinal"][key], abs=1e-5)


def test_brant():
    assert list(brant(get_fit("ordinal"))["X2"]) == approx(EXPECTED["ordinal"]["brant"], abs=2e-6)


@pytest.mark.parametrize("name, tolerance", [("ordinal", 1e-7), ("nominal", 2e-6)])
def test_estimates_and_significance(name, tolerance):
    table, expected = get_fit(name).to_frame(), EXPECTED[name]
    assert list(table["Estimate"]) == approx(expected["estimates"], abs=tolerance)
    assert list(table["Std. Error"]) == approx(expected["standard_errors"], abs=tolerance)
    assert list(table["Pr(>|z|)"] < 0.05) == expected["is_significant"]


@for_both_models
def test_average_probabilities(name):
    for value, expected in EXPECTED[name]["average_probabilities"].items():
        newdata = BEPS.assign(**{EXPECTED[name]["variable"]: int(value)})
        assert list(get_fit(name).probabilities(newdata).mean()) == approx(expected, abs=2e-7)


@pytest.mark.parametrize("name, tool", [("ordinal", ordAveEffPlot), ("nominal", mnlAveEffPlot)])
def test_simulated_average_probabilities(name, tool):
    table = tool(get_fit(name), EXPECTED[name]["variable"], R=6000, nvals=2, plot=False, seed=1)
    # The tolerance is about four Monte Carlo standard errors of a tail quantile.
    assert list(table.iloc[0][["mean", "lower", "upper"]]) == approx(
        EXPECTED[name]["simulated_average"], abs=0.004
    )
