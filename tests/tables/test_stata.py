"""Stata's layout and number format."""

import numpy as np
import pytest

from catreg import *
from catreg.tables.stata import format_stata_number

EXPECTED_TRAVEL_TABLE = """\
Multinomial logistic regression                   Number of obs   =        152
                                                  LR chi2(4)      =      42.63
                                                  Prob > chi2     =     0.0000
Log likelihood = -138.68742                       Pseudo R2       =     0.1332

------------------------------------------------------------------------------
        mode |      Coef.   Std. Err.      z    P>|z|     [95% Conf. Interval]
-------------+----------------------------------------------------------------
bus          |
      income |   .0311874   .0141811     2.20   0.028     .0033929    .0589818
"""


def format_stata_table(fit, **options):
    return str(summary(fit, style="stata", **options))


@pytest.fixture
def travel_fit():
    chosen = data("TravelMode").query("choice == 'yes' and mode != 'air'")
    chosen["mode"] = chosen["mode"].cat.remove_unused_categories()
    return multinom("mode ~ income + size", chosen, ref="train")


def test_travel_modes_match_stata(travel_fit):
    text = format_stata_table(travel_fit)
    assert text.startswith(EXPECTED_TRAVEL_TABLE)
    assert text.endswith("\n(mode==train is the base outcome)")
    assert text.splitlines()[11].startswith("       _cons |")
    assert (predict(travel_fit).astype(str) == travel_fit.data["mode"].astype(str)).sum() == 85


def test_ratios_and_level(travel_fit):
    assert "        mode |        RRR   Std. Err." in format_stata_table(travel_fit, eform=True)
    assert format_stata_table(travel_fit, level=90) == format_stata_table(travel_fit, level=0.9)
    frame = summary(travel_fit, style="stata", level=90).to_frame()
    assert frame.loc["bus"].loc["income", "Upper"] == pytest.approx(
        0.0311874 + 1.644854 * 0.0141811, abs=1e-6
    )
    assert "[90% Conf. Interval]" in format_stata_table(travel_fit, level=90)


def test_another_covariance_gives_a_wald_test(travel_fit):
    text, slopes = (
        format_stata_table(travel_fit, vcov=4 * vcov(travel_fit)),
        ~travel_fit.spec.intercept_mask,
    )
    b = travel_fit.estimates[slopes]
    V = 4 * vcov(travel_fit).to_numpy()[np.ix_(slopes, slopes)]
    assert f"Wald chi2(4)    = {b @ np.linalg.solve(V, b):10.2f}" in text
    assert "Robust" in text
    assert "Log pseudolikelihood" in text


def test_cut_points_have_no_tests_and_stay_untransformed():
    fit = polr("Improved ~ Sex + Treatment + Age", data("Arthritis"))
    (cut_line,) = (x for x in format_stata_table(fit, eform=True).splitlines() if "/cut2" in x)
    assert cut_line.split() == ["/cut2", "|", "3.43098", "1.091075", "1.292512", "5.569447"]
    assert len(cut_line) == len(format_stata_table(fit).splitlines()[-1])


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.03118744, ".0311874"),
        (-0.057199001, "-.057199"),
        (1.00004, "1.00004"),
        (0.99999999, "1"),
        (100.0, "100"),
        (1234560.2, "1234560"),
        (9999999.7, "1.00e+07"),
        (-12345678.0, "-1.23e+07"),
        (0.0000127, ".0000127"),
        (9.87e-6, "9.87e-06"),
        (3.39e-137, "3.4e-137"),
        (0.0, "0"),
        (np.inf, "."),
    ],
)
def test_number_format(value, text):
    assert format_stata_number(value) == text


def test_long_names_and_aliased_columns():
    long_name = "income_of_the_husband_in_thousands"
    women = data("Womenlf").assign(**{long_name: lambda d: d.hincome, f"{long_name}_and_more": 1.0})
    with pytest.warns(CatregWarning, match="are NA"):
        fit = glm(f"children ~ {long_name} + {long_name}_and_more", binomial, women)
    table = format_stata_table(fit).splitlines()[5:]
    assert table[3].startswith("income_of_the_husband_in_thous~s |")
    assert table[4] == "income_of_the_husband_in_thous~e |          0  (omitted)"
    assert {len(line) for line in table[:4]} == {98}


def test_weights_and_trials_count_as_frequencies():
    housing = data("housing")
    weighted = glm("Sat == 'High' ~ Infl", binomial, housing, weights="Freq")
    expanded = glm(
        "Sat == 'High' ~ Infl", binomial, housing.loc[housing.index.repeat(housing.Freq)]
    )
    assert format_stata_table(weighted) == format_stata_table(expanded)


def test_a_model_without_coefficients():
    assert "Wald chi2(0)" in format_stata_table(
        glm("Sex ~ 0 + offset(Age / 99)", binomial, data("Arthritis"))
    )


def test_separation_is_noted():
    with pytest.warns(CatregWarning, match="separation"):
        fit = glm("y ~ x", binomial, {"y": [0, 0, 1, 1], "x": [1, 2, 3, 4]})
    for text in format_stata_table(fit, eform=True), str(modelsummary(fit, exponentiate=True)):
        assert "No finite estimate" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "sas"}, "style='sas'"),
        ({"eform": True}, 'only with style="stata"'),
        ({"style": "stata", "level": 100}, "percentage"),
        ({"style": "stata", "digits": 3}, "fixed formats"),
    ],
)
def test_invalid_options_raise(travel_fit, options, message):
    with pytest.raises(CatregError, match=message):
        summary(travel_fit, **options)


def test_misspelled_option_raises_type_error(travel_fit):
    with pytest.raises(TypeError, match="Did you mean 'eform'"):
        summary(travel_fit, style="stata", efrom=True)
