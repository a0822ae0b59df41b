"""Oversized models and size arguments are rejected before their arrays are allocated."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from support import LEVELS, MODELS, make_frame

from catreg import *

MAX_PEAK_BYTES = 100_000_000
ROW_MODELS = [name for name, (_, fit_model, _) in MODELS.items() if fit_model is not mlogit]


def make_wide_frame(level_count):
    rows = np.arange(3 * level_count)
    y = pd.Categorical.from_codes(rows % 3, LEVELS, ordered=True)
    group = pd.Categorical(rows // 3)
    return pd.DataFrame(
        {"y": y, "ok": y > "low", "x": rows % 7, "z": rows % 5, "g": group, "cluster": rows % 20}
    )


@pytest.mark.parametrize(
    ("name", "level_count"),
    [
        *((name, 9_999) for name in ROW_MODELS),
        *((name, 6_000) for name in ("nestedlogit", "multinom", "clm", "cratio")),
    ],
)
def test_parameter_limit_is_checked_before_allocation(name, level_count):
    _, fit_model, arguments = MODELS[name]
    frame = make_wide_frame(level_count)
    tracemalloc.start()
    try:
        with pytest.raises(CatregError, match="may have 10,000"):
            fit_model(data=frame, **arguments)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < MAX_PEAK_BYTES


def test_size_arguments_of_fit_measures_have_limits():
    fit = polr("y ~ x", make_frame())
    for function in logitgof, lipsitz_test:
        with pytest.raises(CatregError, match="g may be at most 1,000"):
            function(fit, g=10**15)
    with pytest.raises(CatregError, match="R may be at most 1,000,000"):
        pre(fit, sim=True, R=10**15)
