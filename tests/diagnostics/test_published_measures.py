"""Values from R's DAMisc, DescTools, generalhoslem and brant, on three models.

A and B use the france data, which may not be redistributed; they are skipped where it is absent.
test_measures_against_r.py has their equivalents on bundled data.
Tolerances are the last digit given, but 1e-4 for X2, which moves that much with R's optimizer.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from catreg import *

FRANCE = Path(__file__).parents[3] / "shared" / "data" / "france.csv"
PREDICTORS = "lrself + male + age"


@cache
def read_france():
    if not FRANCE.exists():
        pytest.skip("the france data file is absent")
    frame = pd.read_csv(FRANCE)
    return frame.assign(
        retnat=pd.Categorical(frame.retnat, ["Better", "Same", "Worse"]),
        vote=pd.Categorical(frame.vote, ["PCF", "PS", "Green", "RPR", "UDF"]),
    )


@cache
def get_fit(name):
    if name == "A":
        return clm(f"retnat ~ {PREDICTORS}", read_france())
    if name == "B":
        return multinom(f"vote ~ {PREDICTORS}", read_france())
    return multinom("product ~ age + gender + household + position_level", data("health_insurance"))


def parametrize_models(names, *rows):
    return pytest.mark.parametrize(f"name, {names}", list(zip("ABC", *rows, strict=True)))


@parametrize_models(
    "sizes", [(542, 3, 5, 252, 237), (542, 5, 16, 308, 217), (1453, 3, 12, 1122, 499)]
)
def test_counts(name, sizes):
    table = classification_table(fit := get_fit(name))
    modal_count = table.table.sum(axis=1).max()
    assert (table.n, len(table.table), fit.rank, table.correct, modal_count) == sizes


PSEUDO_R2 = {
    "logLik": (-566.7631247, -561.5966832, -745.1240427),
    "logLik0": (-579.182936, -798.842126, -1595.272788),
    "G2": (24.839623, 474.490885, 1700.297492),
    "AIC": (1143.526249, 1155.193366, 1514.248085),
    "BIC": (1165.002579, 1223.917622, 1577.624713),
    "CoxSnell": (0.04479525, 0.58332321, 0.68969446),
    "Nagelkerke": (0.05078734, 0.61561676, 0.77604134),
    "McFadden": (0.02144368, 0.29698664, 0.53291747),
    "McFaddenAdj": (0.01281083, 0.27695766, 0.52539525),
}
COUNT_R2 = (0.46494465, 0.56826568, 0.77219546), (0.04918033, 0.28, 0.65303983)


@parametrize_models("column", range(3))
def test_scalar_measures(name, column):
    expected = {measure: values[column] for measure, values in PSEUDO_R2.items()}
    assert PseudoR2(get_fit(name), list(expected)).to_dict() == approx(expected, rel=2e-8, abs=1e-8)
    common = [x[column] for x in COUNT_R2]
    common += [expected[measure] for measure in ("CoxSnell", "McFadden", "McFaddenAdj")]
    assert list(ordfit(get_fit(name))["Estimate"])[:5] == approx(common, abs=1e-8)
    assert list(mnlfit(get_fit(name))["Estimate"])[1:] == approx(
        [*common, expected["Nagelkerke"]], abs=1e-8
    )


@pytest.mark.parametrize("name, damisc_value", [("B", 0.27069860), ("C", 0.52351469)])
def test_mnlfit_counts_the_intercepts_once(name, damisc_value):
    fit = get_fit(name)
    excess = len(fit.outcomes) / -PseudoR2(fit, "logLik0").item()
    assert mnlfit(fit)["Estimate"]["McFadden R2 (Adj)"] == approx(damisc_value + excess, abs=1e-8)


def test_mckelvey_zavoina_takes_the_variance_of_the_link():
    row = "McKelvey & Zavoina R2"
    assert ordfit(get_fit("A"))["Estimate"][row] == approx(0.04866851, abs=1e-8)
    assert PseudoR2(get_fit("A"), "McKelveyZavoina").item() == approx(0.04866851, abs=1e-8)
    assert ordfit(update(get_fit("A"), link="probit"))["Estimate"][row] == approx(0.055, abs=5e-4)


def test_the_null_model_has_no_nominal_terms():
    fit = clm("retnat ~ male + age", read_france(), nominal="~ lrself")
    assert PseudoR2(fit, "logLik0").item() == approx(-579.183, abs=5e-4)


@parametrize_models(
    "pcp, reduction, baselines, expected",
    *COUNT_R2,
    [(0.43726937, 0.35329720), (0.40036900, 0.25927615), (0.34342739, 0.33379310)],
    [(0.3667502, 0.0208024), (0.4369295, 0.2398374), (0.6887966, 0.5328728)],
)
def test_analytical_pre(name, pcp, reduction, baselines, expected):
    result = pre(get_fit(name))
    assert (result.pcp, result.pre) == approx((pcp, reduction), abs=1e-8)
    assert (result.pmc, result.epmc) == approx(baselines, abs=1e-8)
    assert (result.epcp, result.epre) == approx(expected, abs=1e-7)


@parametrize_models(
    "reduction, expected",
    [(0.033, -0.003, 0.062), (0.258, 0.222, 0.289), (0.650, 0.632, 0.672)],
    [(0.021, 0.004, 0.036), (0.236, 0.212, 0.260), (0.531, 0.516, 0.545)],
)
def test_simulated_pre(name, reduction, expected):
    table = pre(get_fit(name), sim=True, seed=1)[["median", "lower", "upper"]]
    # PRE moves in steps of one case, 0.0033 here, and R's own runs differ by about that.
    assert tuple(table.loc["PRE"]) == approx(reduction, abs=0.004)
    assert tuple(table.loc["ePRE"]) == approx(expected, abs=0.003)


@pytest.mark.filterwarnings("ignore:.*expected counts are below 1")
@parametrize_models(
    "values", [(21.23258, 17, 0.216059), (178.9724, 32, 2.371e-22), (62.41456, 16, 2.0409e-7)]
)
def test_logitgof(name, values):
    fit = get_fit(name)
    observed = fit.data[fit.formula.response_label]
    for test in logitgof(fit), logitgof(observed, fit.probabilities(), ord=name == "A"):
        assert test.statistic == approx(values[0], abs=1e-4)
        assert (test.df, test.p_value) == approx(values[1:], rel=2e-4, abs=0)
    assert mnlfit(fit)["Estimate"].iloc[0] == approx(values[0], abs=1e-4)


@pytest.mark.parametrize(
    "name, reference, damisc_value, tolerance",
    [("B", "PCF", 178.3826, 2e-4), ("B", "Green", 26.4, 0.05), ("C", "A", 65.19548, 2e-4)],
)
def test_mnlfit_includes_the_case_that_r_omits(name, reference, damisc_value, tolerance):
    fit = get_fit(name)
    p = fit.probabilities()
    observed = pd.DataFrame(fit.training_data.observed, p.index, p.columns)
    risk = (1 - p[reference]).round(12)

    def compute_statistic(**cut_options):
        groups = pd.cut(risk, risk.quantile(np.arange(11) / 10), **cut_options)
        expected = p.groupby(groups).sum()
        return ((observed.groupby(groups).sum() - expected) ** 2 / expected).sum(axis=None)

    assert compute_statistic(right=False) == approx(damisc_value, abs=tolerance)
    assert mnlfit(fit, permute=True).permres["Estimate"][reference] == approx(
        compute_statistic(include_lowest=True)
    )


def test_ordinal_groups_split_ties_in_row_order():
    shuffles = (read_france().sample(frac=1, random_state=seed) for seed in range(12))
    statistics = {
        round(logitgof(update(get_fit("A"), data=rows)).statistic, 2) for rows in shuffles
    }
    assert statistics >= {21.23, 21.79}


def test_lipsitz_and_pulkstenis_robinson():
    fit = get_fit("A")
    for test, values in [
        (lipsitz_test(fit), (11.727645, 9, 0.229102)),
        (pulkrob_chisq(fit, ["male"]), (3.065040, 4, 0.547001)),
        (pulkrob_deviance(fit, "male"), (3.099418, 4, 0.541328)),
    ]:
        assert (test.statistic, test.df, test.p_value) == approx(values, abs=1e-5)


def test_brant_has_a_symmetric_covariance():
    assert list(brant(get_fit("A"))["X2"]) == approx(
        [1.19144, 0.696313, 0.239697, 0.161336], abs=2e-6
    )


def test_estimates_of_the_ordinal_model():
    table = get_fit("A").to_frame()
    estimates = [-1.6237470, 0.3419229, -0.1541056, -0.3425438, 0.0102585]
    errors = [0.2950773, 0.2857389, 0.0373451, 0.1620027, 0.0049110]
    assert list(table["Estimate"]) == approx(estimates, abs=1e-7)
    assert list(table["Std. Error"]) == approx(errors, abs=1e-7)


STARRED = {
    "B": """-0.730785 0.396034* 0.227174 0.020721* -2.421467* 0.831206* -0.180919 -0.006310
        -11.195085* 2.146781* 0.610458 0.039503* -10.195327* 1.924026* 1.063422* 0.041354*""",
    "C": """-4.501002* 0.243386* -2.377100* 0.171486 -0.964192* -0.391164*
        -10.192634* 0.269762* 0.098009 -1.295493 0.205092* -0.209073*""",
}


@pytest.mark.parametrize("name", STARRED)
def test_estimates_and_stars_of_the_multinomial_models(name):
    table, cells = get_fit(name).to_frame(), STARRED[name].split()
    assert list(table["Estimate"]) == approx([float(x.rstrip("*")) for x in cells], abs=2e-6)
    assert list(table["Pr(>|z|)"] < 0.05) == [x.endswith("*") for x in cells]


@pytest.mark.parametrize(
    "name, setting, expected",
    [
        ("A", {"lrself": 1}, [0.1492706, 0.4014111, 0.4493183]),
        ("A", {"lrself": 10}, [0.4091274, 0.4193894, 0.1714832]),
        ("B", {"age": 15}, [0.1428181, 0.3462704, 0.1968156, 0.1778695, 0.1362264]),
    ],
)
def test_average_probabilities(name, setting, expected):
    p = get_fit(name).probabilities(read_france().assign(**setting))
    assert list(p.mean()) == approx(expected, abs=2e-7)


@pytest.mark.parametrize(
    "name, variable, tool, expected",
    [
        ("A", "lrself", ordAveEffPlot, (0.151, 0.111, 0.199)),
        ("B", "age", mnlAveEffPlot, (0.142, 0.092, 0.214)),
    ],
)
def test_simulated_average_probabilities(name, variable, tool, expected):
    first = tool(get_fit(name), variable, R=6000, nvals=2, plot=False, seed=1).iloc[0]
    # R's run of 1,500 draws has a standard error of about 0.003 in the tails.
    assert tuple(first[["mean", "lower", "upper"]]) == approx(expected, abs=0.008)
