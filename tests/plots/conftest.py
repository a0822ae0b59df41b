"""Small fits for the plot tests."""

import numpy as np
import pandas as pd
import pytest

from catreg import *

SPECIAL_LABELS = [
    "Strongly disagree with the proposal as it stands",
    "_hidden",
    "$10 to $20",
    r"$\nonsense{$",
    "Neither agree nor disagree, or no opinion",
    "a < b & c",
    "100%",
    "Strongly agree with the proposal",
]


@pytest.fixture(scope="session")
def women():
    return multinom("partic ~ hincome + children", data("Womenlf"))


@pytest.fixture(scope="session")
def binary_fit():
    return glm("partic != 'not.work' ~ children * hincome", binomial, data("Womenlf"))


@pytest.fixture(scope="session")
def arthritis():
    return polr("Improved ~ Sex + Treatment + Age", data("Arthritis"))


@pytest.fixture(scope="session")
def special_labels():
    """Eight ordered outcomes, with labels that are long, or that matplotlib would interpret."""
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"$x$": rng.normal(size=600), "g": rng.choice(SPECIAL_LABELS[:4], 600)})
    codes = pd.qcut(frame["$x$"] + rng.logistic(size=600), 8, labels=False)
    frame["_y"] = pd.Categorical.from_codes(codes, SPECIAL_LABELS, ordered=True)
    return polr("`_y` ~ `$x$` + g", frame)
