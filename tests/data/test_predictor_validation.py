"""Numeric strings, inconsistent spellings and identifiers do not silently become factors."""

import re

import numpy as np
import pytest

from catreg import *

voters = data("BEPS").head(400)
ages = voters["age"].astype(str)
FITTERS = {
    "glm": lambda terms, d: glm(f"vote == 'Labour' ~ {terms}", binomial, d),
    "multinom": lambda terms, d: multinom(f"vote ~ {terms}", d),
    "polr": lambda terms, d: polr(f"ordered(Blair) ~ {terms}", d),
    "clm scale": lambda terms, d: clm("ordered(Blair) ~ 1", d, scale=f"~ {terms}"),
}


@pytest.mark.parametrize("fit", FITTERS.values(), ids=FITTERS)
@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (ages.mask(ages.index == 7, "n/a"), "because of 'n/a',"),
        (voters["age"].astype(object).mask(ages.index == 7, "?"), "because of '?',"),
        (ages + ",5", ",5'"),
        ("1 2" + ages, "because of '1 2"),
        ("$" + ages, "because of '$"),
        (ages + " kg", " kg'"),
        (ages, "as.numeric(x)"),
        ("19" + ages + "-01-31", "as.Date(x)"),
    ],
)
def test_numbers_as_text_are_rejected(fit, column, cause):
    with pytest.raises(CatregError, match=f"{re.escape(cause)}.*write factor\\(x\\)"):
        fit("x", voters.assign(x=column))


def test_declared_factor_of_many_numerals_and_one_word_warns():
    frame = voters.assign(x=ages.mask(ages.index == 7, "n/a").astype("category"))
    with pytest.warns(CatregWarning, match="because of 'n/a'"):
        model_matrix("~ x", frame)


def test_few_numerals_with_a_missing_marker_warn():
    frame = voters.assign(x=voters["political.knowledge"].astype(str).mask(ages.index < 30, "."))
    with pytest.warns(CatregWarning, match="because of '.'"):
        model_matrix("~ x", frame)


@pytest.mark.parametrize(
    ("terms", "column"),
    [
        ("factor(x)", ages),
        ("x", ages.astype("category")),
        ("x", (voters["age"] % 24).map("{:02}".format)),
        ("x", voters["Blair"].astype(str)),
        ("x", voters["Blair"].astype(str) + "0%"),
        ("x", voters["Blair"].astype(str).replace("1", "None")),
        ("x", voters["Blair"].astype(str).replace("5", "5+")),
    ],
)
def test_intended_categories_are_accepted(terms, column):
    assert model_matrix(f"~ {terms}", voters.assign(x=column)).shape == (400, column.nunique())


def test_conversion_warning_names_the_unparsed_values():
    frame = voters.assign(x=ages.mask(ages.index == 7, "12,5"))
    with pytest.warns(CatregWarning, match="undefined in 1 of the rows.*x is '12,5'"):
        assert nobs(multinom("vote ~ as.numeric(x)", frame)) == 399
    assert nobs(multinom('vote ~ as.numeric(sub(",", ".", x))', frame)) == 400


@pytest.mark.parametrize("variant", ["Male", "male ", "\uff4dale"])
@pytest.mark.parametrize("formula", ["vote ~ x", "vote ~ factor(x)", "x ~ age"])
def test_levels_that_differ_by_case_or_spaces_get_a_warning(formula, variant):
    frame = voters.assign(x=voters["gender"].astype(str).mask(ages.index % 5 == 0, variant))
    with pytest.warns(CatregWarning, match=f"x has levels that differ only by case.*'{variant}'"):
        multinom(formula, frame)


def test_levels_that_are_listed_may_differ_by_case():
    frame = voters.assign(x=np.resize(["AA", "Aa", "aa"], 400))
    assert multinom('vote ~ factor(x, levels = c("AA", "Aa", "aa"))', frame).rank == 6


@pytest.mark.parametrize("fit", FITTERS.values(), ids=FITTERS)
def test_an_identifier_is_rejected(fit):
    with pytest.raises(CatregError, match=r"name has 400 levels in 400 rows.*identifier"):
        fit("age + name", voters.assign(name=[f"p{i}" for i in range(400)]))


def test_grouped_rows_may_each_have_a_level():
    groups = {"g": [f"g{i}" for i in range(150)], "s": np.arange(150) % 7 + 1}
    assert deviance(glm("cbind(s, 9 - s) ~ g", binomial, groups)) == pytest.approx(0, abs=1e-8)


def test_refit_validates_added_predictors():
    fit = multinom("vote ~ gender", voters.assign(x=ages))
    with pytest.raises(CatregError, match="numbers as text"):
        fit.refit_same_rows(". ~ . + x")


def make_choice_data():
    chosen = np.eye(3, dtype=int)[np.arange(60) % 3].ravel()
    return {"trip": np.arange(180) // 3, "mode": ["bus", "car", "rail"] * 60, "chosen": chosen}


def test_alternatives_that_differ_by_case_or_spaces_get_a_warning():
    frame = make_choice_data() | {
        "mode": ["bus", "car", "rail"] * 30 + ["bus", "Car ", "rail"] * 30
    }
    with pytest.warns(CatregWarning, match="mode has alternatives that differ only.*'Car '"):
        mlogit("chosen ~ 1", frame, idx=["trip", "mode"])


def test_missing_alternative_error_names_the_row():
    frame = make_choice_data()
    frame["mode"][7] = None
    with pytest.raises(CatregError, match="no alternative, at positions 7"):
        mlogit("chosen ~ 1", frame, idx=["trip", "mode"])
