"""Fits that every shared tool must support: each model plain, weighted and with missing values."""

from functools import cache

import numpy as np
import pytest
from support import MODELS

VARIANTS = ["plain", "weighted", "missing"]


@cache
def fit_variant(name, variant):
    make_data, fitter, arguments = MODELS[name]
    frame = make_data()
    if variant == "missing":
        frame.loc[frame.index[5::37], "z"] = np.nan
    return fitter(data=frame, weights="w" if variant == "weighted" else None, **arguments)


@pytest.fixture(params=MODELS)
def model_name(request):
    return request.param


@pytest.fixture
def is_simulated(model_name):
    """Whether the likelihood uses per-case draws, which differ in predictions and in refits."""
    return model_name in ("rpar", "probit")


@pytest.fixture(params=VARIANTS)
def variant(request):
    return request.param


@pytest.fixture
def fit(model_name, variant):
    return fit_variant(model_name, variant)
