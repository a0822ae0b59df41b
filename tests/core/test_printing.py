"""R's layout of seeded random numbers, recorded by tests/reference/report/make.R."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from catreg import CatregError, options, rprint
from catreg.formatting.layout import format_named_numbers, format_number_matrix
from catreg.formatting.statistics import format_anova_table, format_coefficient_table

CASES = json.loads((Path(__file__).parents[1] / "reference/report/cases.json").read_text())
FORMATTERS = {
    "vector": lambda rows, _, values, digits: format_named_numbers(rows, values[:, 0], digits),
    "matrix": format_number_matrix,
    "coefficients": format_coefficient_table,
    "anova": format_anova_table,
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_layout_matches_r(case):
    values = np.array(case["values"], float)
    with options(width=case["width"]):
        lines = FORMATTERS[case["kind"]](case["rows"], case["columns"], values, case["digits"])
    assert [line.rstrip() for line in lines] == case["text"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (100000.0, "[1] 1e+05"),
        ([True, False], "[1]  TRUE FALSE"),
        (["a", "bb"], '[1] "a"  "bb"'),
        (pd.Categorical(["a", "b", None], ordered=True), "[1] a    b    <NA>\nLevels: a < b"),
        (np.array([[1, np.nan], [2.5, 4]]), "     [,1] [,2]\n[1,]  1.0   NA\n[2,]  2.5    4"),
        (pd.DataFrame({"x": [1.5, 2], "f": ["u", None]}), "    x    f\n1 1.5    u\n2 2.0 <NA>"),
    ],
)
def test_rprint(value, expected, capsys):
    rprint(value)
    assert capsys.readouterr().out == expected + "\n"


def test_options_are_restored_after_a_block_and_validated():
    with options(digits=3), options(width=50):
        assert (options()["digits"], options()["width"]) == (3, 50)
    assert (options()["digits"], options()["width"]) == (7, 80)
    with pytest.raises(CatregError, match="Did you mean 'digits'"):
        options(digit=3)
    with pytest.raises(CatregError, match="optimizer"):
        options(optimizer="bfgs")


def test_line_break_in_a_name_is_escaped_as_in_r(capsys):
    rprint(pd.DataFrame({"x": [1]}, ["a\nb"]))
    assert capsys.readouterr().out.splitlines() == ["     x", "a\\nb 1"]


def test_block_options_are_thread_local_and_statement_options_are_global():
    with ThreadPoolExecutor(1) as executor:

        def read_worker_digits():
            return executor.submit(lambda: options()["digits"]).result()

        assert read_worker_digits() == 7
        with options(digits=3):
            assert (options()["digits"], read_worker_digits()) == (3, 7)
        options(digits=4)
        assert read_worker_digits() == 4
        previous = options(digits=5)
        assert read_worker_digits() == 5
        options(previous)
        assert read_worker_digits() == 4
        options(digits=7)
