"""Oversized inputs are rejected before allocation; large inputs within the limits are accepted."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from catreg import *

SCRIPT = Path(__file__).with_name("oversized_calls.py")


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit requires Linux")
def test_oversized_calls_raise_within_memory_and_time_limits():
    # Each thread reserves address space, which counts towards the limit.
    thread_limits = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    result = subprocess.run(
        [sys.executable, SCRIPT],
        env=os.environ | thread_limits,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    outcomes = json.loads(result.stdout)
    assert len(outcomes) > 40
    assert {name: x for name, x in outcomes.items() if x[0] != "CatregError"} == {}


def test_thousands_of_terms_make_a_design():
    frame = pd.DataFrame(np.arange(9000.0).reshape(3, 3000)).add_prefix("x")
    design = model_matrix(f"~ 0 + {' + '.join(frame.columns)}", frame)
    np.testing.assert_array_equal(design, frame)


def test_thousands_of_levels_make_a_design():
    frame = pd.DataFrame({"y": np.arange(4000) % 2, "g": np.arange(4000) // 2})
    assert model_matrix("y ~ factor(g)", frame).shape == (4000, 2000)


def test_a_recoding_may_nest_dozens_deep():
    recoded = "".join(f"ifelse(x == {i}, {2 * i}, " for i in range(40)) + "0" + ")" * 40
    assert model_matrix(f"~ {recoded}", {"x": [3, 39]}).iloc[:, 1].tolist() == [6, 78]


@pytest.mark.parametrize("unit", [1e-300, 1e150])
def test_magnitude_whose_square_overflows_is_rejected(unit):
    with pytest.raises(CatregError, match="largest value of x is of size"):
        multinom("partic ~ x", data("Womenlf").assign(x=lambda d: d["hincome"] * unit))


@pytest.mark.parametrize("unit", [1e-99, 1e98])
def test_magnitudes_within_the_limits_fit(unit):
    women = data("Womenlf").assign(x=lambda d: d["hincome"] * unit)
    fits = [multinom(f"partic ~ {x}", women) for x in ("x", "hincome")]
    assert fits[0].standard_errors[1] * unit == pytest.approx(fits[1].standard_errors[1])
