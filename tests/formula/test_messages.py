"""An error in a formula reports its location, the nearest name or the equivalent R syntax."""

import re

import numpy as np
import pandas as pd
import pytest

from catreg import *

women = data("Womenlf").assign(place=lambda d: d["region"].astype(str))


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("hincom", "Did you mean 'hincome'?"),
        ("Region", "Did you mean 'region'?"),
        ("sqr(hincome)", "Did you mean 'sqrt'?"),
        ("poly(hincome, degre_ = 2)", "Did you mean 'degree'?"),
        ('relevel(region, "Ontaro")', "Did you mean 'Ontario'?"),
        ('I(region == "Ontaro")', "Did you mean 'Ontario'?"),
        ("C(region, contr.summ)", "Did you mean 'contr.sum'?"),
        ('C(region, Treatment("BC"))', 'relevel(x, ref = "a")'),
        ('C(region, Treatment(reference="BC"))', 'relevel(x, ref = "a")'),
        ("C(region, Sum)", "'contr.sum'"),
        ('Q("hincome")', "backticks"),
        ("I(hincome > 5 and hincome < 9)", "&, | and !"),
        ("I(not hincome)", "&, | and !"),
        ("I(not (hincome > 3))", "&, | and !"),
        ("I(~(hincome > 3))", "with !"),
        ('I(region in ["BC"])', "%in% c("),
        ('I(region %in% ["BC"])', 'c("a", "b")'),
        ('region.isin(c("BC"))', "%in% c("),
        ("I(1 if hincome > 5 else 0)", "ifelse("),
        ("np.where(hincome > 5, 1, 0)", "ifelse("),
        ("np.power(hincome, 2)", "I(x^2)"),
        ("I(hincome - hincome.mean())", "Write mean(x"),
        ("I(log(hincome).mean())", "functions in place of methods"),
        ("{hincome + 1}", "inside I()"),
        ("I(hincome // 2)", "%/%"),
        ("I(hincome % 2)", "%% 2"),
        ("I(5 < hincome < 9)", "I(1 < x & x < 5)"),
        ("I(hincome == None)", "is.na(x)"),
        ("women.hincome", "Name the column alone, as hincome"),
        ("center(hincome)", "scale(x, scale = FALSE)"),
        ("I(region == BC)", 'a level needs quotes, as in "BC"'),
        ("hincome(children)", "To multiply"),
        ("hincome + (1 | region)", "clmm()"),
        ("log(place)", "not text that holds 'Atlantic'"),
        ("I(region == \u201cBC\u201d)", "straight quotes"),
    ],
)
def test_error_message_suggests_a_correction(terms, message):
    with pytest.raises(CatregError, match=re.escape(message)) as caught:
        model_matrix(f"~ {terms}", women)
    assert caught.type is CatregError


@pytest.mark.parametrize(
    ("python_term", "r_term"),
    [
        ("np.log(hincome)", "log(hincome)"),
        ("I(hincome**2)", "I(hincome^2)"),
        ("poly(hincome, 2, raw=True)", "poly(hincome, 2, raw = TRUE)"),
        ("C(place)", "factor(place)"),
        ('women["hincome"]', "hincome"),
        ('women[["region"]]', "region"),
        ('women[, "region"]', "region"),
        ("women$hincome", "hincome"),
    ],
)
def test_unambiguous_python_syntax_is_accepted(python_term, r_term):
    actual, expected = model_matrix(f"~ {python_term}", women), model_matrix(f"~ {r_term}", women)
    np.testing.assert_array_equal(actual, expected)


def test_a_syntax_error_marks_its_location():
    with pytest.raises(CatregError) as caught:
        model_matrix("~ hincome + * region", women)
    _, text, pointer = str(caught.value).splitlines()
    assert text[pointer.index("^")] == "*"


def test_a_column_of_another_frame_is_rejected_in_newdata():
    with pytest.raises(CatregError, match="name the column alone, as hincome"):
        model_matrix("~ women$hincome", women, newdata=women.assign(hincome=1))


def test_an_index_level_is_not_a_column():
    with pytest.raises(CatregError, match="reset_index"):
        model_matrix("~ region", women.set_index("region"))


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ('I(place == "Ontaro")', "Did you mean 'Ontario'?"),
        ('I(place != "Z")', "No row has the value 'Z'"),
        ('I(region %in% c("BC", "Ontaro"))', "Did you mean 'Ontario'?"),
        ('factor(place, levels = c("BC", "Ontaro", "Quebec"))', "Did you mean 'Ontario'?"),
        ("hincome + hincome**2", "write I(hincome^2)"),
        ("sqrt(hincome - 2)", "is undefined in 4 of the rows"),
    ],
)
def test_likely_mistake_that_r_accepts_emits_a_warning(terms, message):
    with pytest.warns(CatregWarning, match=re.escape(message)):
        model_matrix(f"~ {terms}", women)


@pytest.mark.parametrize(
    "terms",
    [
        'I(place %in% c("BC", "bc", "Yukon"))',
        'I(place != "")',
        "ifelse(hincome > 2, sqrt(hincome - 2), 0)",
        "ifelse(hincome > 40, NA, hincome)",
    ],
)
def test_intentional_term_emits_no_warning(terms):
    assert model_matrix(f"~ {terms}", women, newdata=women.head(2)).shape == (2, 2)


def test_a_misspelled_new_level_suggests_the_nearest_level():
    with pytest.raises(CatregError, match=r"region has the new level 'ontario'.*mean 'Ontario'"):
        model_matrix("~ region", women, newdata=pd.DataFrame({"region": ["ontario"]}))


@pytest.mark.parametrize("contrasts", [object(), [[1], [2, 3]], np.full((5, 4), np.nan)])
def test_contrasts_must_be_a_name_or_numbers(contrasts):
    with pytest.raises(CatregError, match="contrast"):
        model_matrix("~ region", women, contrasts={"region": contrasts})
