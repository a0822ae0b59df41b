"""Labelled columns keep codes, distinct levels and declared missing values in every format."""

import pickle
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from catreg import *

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures"
LEVELS = {0: "never", 2: "some (2)", 10: "some (10)", 30: "daily"}
SPSS_FILES = ["survey.sav", "survey.zsav", "survey.rds"]
ALL_FILES = [*SPSS_FILES, "survey.dta", "tagged_na.rds"]


@pytest.mark.parametrize("name", ALL_FILES)
def test_valid_codes_become_distinct_levels(name):
    frame = read_data(FIXTURE_DIRECTORY / name)
    assert frame["amount"].cat.categories.tolist() == list(LEVELS.values())
    assert frame["amount"].cat.codes.tolist() == [3, 0, 1, 2, -1, -1]
    assert frame.attrs["value_labels"]["amount"] == LEVELS


@pytest.mark.parametrize("name", SPSS_FILES)
def test_missing_values_apply_to_unlabelled_and_string_columns(name):
    frame = read_data(FIXTURE_DIRECTORY / name)
    assert frame["age"].dropna().tolist() == [20, 30, 40, 50, 60]
    assert frame["code"].cat.categories.tolist() == ["female", "male"]
    assert frame["code"].cat.codes.tolist() == [1, 0, -1, 1, 0, 0]


@pytest.mark.parametrize("name", ["survey.sav", "survey.dta"])
def test_user_missing_keeps_valid_and_missing_codes(name):
    column = read_data(FIXTURE_DIRECTORY / name, user_missing=True)["amount"]
    assert column.tolist() == ["daily", "never", "some (2)", "some (10)", "skipped", "refused"]


@pytest.mark.parametrize("name", ["survey.sav", "survey.dta"])
def test_apply_value_formats_false_returns_the_codes(name):
    column = read_data(FIXTURE_DIRECTORY / name, apply_value_formats=False)["amount"]
    assert column.dropna().tolist() == [30, 0, 2, 10]


def test_empty_labels_are_replaced_by_their_codes(tmp_path):
    labels = {"rating": {1: "Poor", 2: "", 3: "", 4: "Good"}}
    source = pd.DataFrame({"rating": [1, 2, 3, 4]})
    pyreadstat.write_sav(source, tmp_path / "ratings.sav", variable_value_labels=labels)
    assert read_data(tmp_path / "ratings.sav")["rating"].tolist() == ["Poor", "2", "3", "Good"]


@pytest.mark.parametrize("extension", ["parquet", "feather"])
def test_levels_and_codes_survive_a_columnar_file(tmp_path, extension):
    frame = read_data(FIXTURE_DIRECTORY / "survey.sav")
    getattr(frame, f"to_{extension}")(path := tmp_path / f"survey.{extension}")
    restored = read_data(path)
    pd.testing.assert_frame_equal(restored, frame)
    assert restored.attrs == frame.attrs


def test_polars_categorical_has_no_level_order(tmp_path):
    values = ["mid", "low", "high"]
    schema = {"unordered": pl.Categorical, "enum": pl.Enum(["low", "mid", "high"])}
    pl.DataFrame(dict.fromkeys(schema, values), schema).write_parquet(tmp_path / "a.parquet")
    frame = read_data(tmp_path / "a.parquet")
    assert frame["unordered"].dtype == "str"
    assert frame["enum"].tolist() == values


def test_pickled_frame_does_not_require_catreg():
    frame = read_data(FIXTURE_DIRECTORY / "survey.sav")
    assert b"catreg" not in (content := pickle.dumps(frame))
    assert pickle.loads(content).attrs == frame.attrs


@pytest.mark.parametrize("name", ALL_FILES)
def test_as_numeric_gives_the_stored_codes(name):
    frame = read_data(FIXTURE_DIRECTORY / name).dropna(subset="amount")
    assert model_matrix("~ as.numeric(amount)", frame).iloc[:, 1].tolist() == [30, 0, 2, 10]


def test_unordered_arrow_dictionary_is_not_an_ordinal_response(tmp_path):
    response = pa.array(list("CDAB") * 10).dictionary_encode()
    pq.write_table(pa.table({"y": response, "x": range(40)}), tmp_path / "a.parquet")
    with pytest.raises(CatregError, match="unordered Arrow dictionary"):
        polr("y ~ x", read_data(tmp_path / "a.parquet"))
