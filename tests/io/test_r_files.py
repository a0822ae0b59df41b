"""Data frames saved by R keep their values and types. write_fixtures.R generates the files."""

from pathlib import Path

import pandas as pd
import pytest

from catreg import *

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures"


def read_fixture(name):
    return read_data(FIXTURE_DIRECTORY / name)


def convert_to_list(column):
    return [
        None if value is pd.NaT or value is pd.NA or value != value else value for value in column
    ]


@pytest.mark.parametrize(
    "name",
    [
        "hmisc.rds",
        "grouped.rds",
        "rowwise.rds",
        "data_table.rds",
        "readr.rds",
        "model_frame.rds",
        "xz.rds",
        "ascii.rds",
        "version_2.rds",
        "workspace.RData",
    ],
)
def test_classes_attributes_and_other_objects_do_not_affect_the_frame(name):
    frame = read_fixture(name)
    assert frame["s"].tolist() == [3, 8, 2, 5, 9, 4]
    assert frame["g"].tolist() == ["low", "mid", "high"] * 2
    assert frame["g"].cat.categories.tolist() == ["low", "mid", "high"]
    assert frame.index.tolist() == [1, 2, 3, 4, 5, 6]


EXPECTED_COLUMNS = {
    "descending": [3, 2, 1],
    "integer64": [2**53 + 1, None, -5],
    "na_level": ["x", "NA", "y"],
    "ordered": ["high", None, "low"],
    "deferred": ["1", None, "3"],
    "logical": [True, None, False],
    "text": ["é", None, "NA"],
    "named.s": [1, 2, 3],
    "named.f": [4, 5, 6],
    "unnamed.1": [1, 2, 3],
    "unnamed.2": [4, 5, None],
    "scaled": [-1, 0, 1],
    "nested.x": [7, 8, 9],
    "list": [[1, 2], ["a"], []],
    "date": [pd.Timestamp("2024-02-29"), None, pd.Timestamp("1960-01-01")],
    "time": [pd.Timestamp("2024-07-01 12:00", tz="Europe/Paris"), None, None],
    "local_time": [pd.Timestamp("2024-07-01 12:30"), None, None],
    "duration": [pd.Timedelta(days=10.5), None, pd.Timedelta(days=14)],
    "hms": [pd.Timedelta(seconds=90), None, pd.Timedelta(0)],
}


def test_each_column_type_keeps_its_values():
    frame = read_fixture("column_types.rds")
    assert {name: convert_to_list(column) for name, column in frame.items()} == EXPECTED_COLUMNS
    assert frame.index.tolist() == ["a", "b", "c"]
    assert frame["ordered"].dtype == pd.CategoricalDtype(["low", "high"], ordered=True)


def test_dfidx_index_variables_become_columns():
    assert read_fixture("dfidx.rds").to_dict("list") == {
        "price": [1, 2, 3, 4],
        "set": [1, 1, 2, 2],
        "alt": ["bus", "car", "bus", "car"],
    }


def test_stored_contrasts_survive_concat_and_parquet(tmp_path):
    frame = read_fixture("contrasts.rds")
    pd.concat([frame, frame]).to_parquet(tmp_path / "doubled.parquet")
    assert read_data(tmp_path / "doubled.parquet").attrs["contrasts"] == {
        "g": {"1": {"low": 1, "mid": 0, "high": -1}, "2": {"low": 0, "mid": 1, "high": -1}},
        "h": "contr.helmert",
    }


def test_stored_contrasts_determine_the_coefficients():
    fit = glm("cbind(s, f) ~ g", binomial, read_fixture("contrasts.rds"))
    # Printed by write_fixtures.R; R's glm stops at a relative deviance change of 1e-8.
    expected = {"(Intercept)": -0.03266013612, "g1": -0.37280497199, "g2": 1.25643556774}
    assert coef(fit).to_dict() == pytest.approx(expected, abs=1e-7)
