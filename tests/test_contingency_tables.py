"""Contingency tables and data summaries: alignment, conversions and invalid arguments."""

import pickle

import numpy as np
import pandas as pd
import pytest

import catreg
from catreg import *


@pytest.fixture(scope="module")
def arthritis():
    return data("Arthritis")


@pytest.fixture(scope="module")
def counts(arthritis):
    return xtabs("~ Treatment + Improved", arthritis)


def test_series_are_matched_by_label(arthritis, counts):
    shuffled = arthritis.sample(frac=1, random_state=1)
    assert np.array_equal(table(arthritis["Treatment"], shuffled["Improved"]), counts)


def test_repeated_index_is_accepted(arthritis, counts):
    doubled = pd.concat([arthritis, arthritis])
    assert np.array_equal(table(doubled["Treatment"], doubled["Improved"]), 2 * counts)


def test_indexing(counts):
    assert counts[1, 2] == counts["Treated", "Marked"] == counts[-1, -1] == 21
    assert counts["Placebo", :].to_dict() == {"None": 29, "Some": 7, "Marked": 7}
    assert counts["None"].tolist() == [29, 13]
    assert counts[:, [2, 0]].levels["Improved"] == ("Marked", "None")
    assert counts[counts > 10].tolist() == [29, 13, 21]
    assert margin_table(counts, 1)["Treated"] == 41


def test_sums_and_numpy_functions(counts):
    assert sum(counts) == np.sum(counts) == counts.sum() == margin_table(counts) == 84
    assert counts.sum("Improved").equals(counts.sum(axis=-1))
    assert np.max(counts) == max(counts) == 29
    assert np.round(counts / 84, 1)[0, 0] == 0.3
    assert np.transpose(counts).shape == (3, 2)


def test_margin_operand_is_matched_by_label(counts):
    assert np.allclose(counts / counts.sum(axis=1).iloc[::-1], prop_table(counts, 1))
    assert np.allclose(counts / margin_table(counts, 2), prop_table(counts, 2))


def test_augmented_assignment_leaves_the_original(counts):
    adjusted = counts
    adjusted += 0.5
    assert (counts[0, 0], adjusted[0, 0]) == (29, 29.5)


def test_conversions_round_trip(arthritis):
    original = xtabs("~ Sex + Treatment + Improved", arthritis)
    for converted in (
        xtabs("Freq ~ .", as_data_frame(original)),
        as_table(ftable(original)),
        as_table(ftable(original).to_frame()),
        as_table(original.to_frame()["Freq"]),
        pickle.loads(pickle.dumps(original)),
    ):
        assert str(converted) == str(original)


def test_table_is_accepted_as_data(arthritis, counts):
    from_table = polr("Improved ~ Treatment", counts, weights="Freq")
    assert np.allclose(coef(from_table), coef(polr("Improved ~ Treatment", arthritis)))
    assert nobs(update(from_table, ". ~ 1")) == 84


def test_missing_level_is_missing_in_the_long_frame():
    frame = as_data_frame(table(["a", None, "a"], useNA="ifany"))
    assert frame["Var1"].isna().tolist() == [False, True]
    assert frame["Freq"].tolist() == [2, 1]


def test_proportions_keep_the_input_type(counts):
    assert prop_table(counts.to_frame(), 1).equals(prop_table(counts, 1).to_frame())
    assert prop_table(np.array([1, 3])).tolist() == [0.25, 0.75]


def test_column_summary_is_a_series(arthritis):
    assert summary(arthritis["Age"])["Median"] == summary(arthritis)["Age"]["Median"] == 57
    assert type(summary(arthritis["Age"]) * 2) is pd.Series


def test_summary_of_dates():
    dates = pd.Series(pd.date_range("2020-01-01", periods=5))
    assert summary(dates)["Median"] == "2020-01-03"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: table([1, 2], [1]), "same length"),
        (lambda x: table([1, 2], useNa="ifany"), "must be a vector"),
        (lambda x: table([1, 2], dnn=["a", "b"]), "dnn"),
        (lambda x: table(range(4000), range(4000)), "cells"),
        (lambda x: prop_table(x, 0), "from 1 to 2"),
        (lambda x: margin_table(x, [1, 1]), "repeats"),
        (lambda x: addmargins(x, 1, np.sqrt), "one number"),
        (lambda x: x / np.array([1, 2, 3]), "does not conform"),
        (lambda x: x["Placebo", "Mild"], "no level"),
        (lambda x: x[2, 0], "from 0 to 1"),
        (lambda x: ftable(x, row_vars=1, col_vars=1), "different variables"),
        (lambda x: as_table(data("Arthritis")), "array of numbers"),
        (lambda x: as_table([[1, 2]], [["a"], ["b"]]), "dimnames"),
        (lambda x: summary([1, 2], quantile_type=10), "quantile_type"),
    ],
)
def test_invalid_arguments_raise(counts, call, message):
    with pytest.raises(CatregError, match=message):
        call(counts)


@pytest.mark.parametrize(
    "name",
    [
        "summary",
        "coef",
        "vcov",
        "deviance",
        "nobs",
        "df_residual",
        "fitted",
        "residuals",
        "weights",
        "predict",
        "update",
    ],
)
def test_generics_accept_object_and_fit(arthritis, name):
    fit, generic = glm("Sex ~ Age", binomial, arthritis), getattr(catreg, name)
    assert str(generic(object=fit)) == str(generic(fit=fit)) == str(generic(fit))
    with pytest.raises(TypeError, match="multiple values"):
        generic(fit, fit=fit)
