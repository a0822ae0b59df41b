from pathlib import Path

import pandas as pd
import pytest

from catreg import *

HARD_CASE_DIRECTORY = Path(__file__).parent.parent / "reference" / "hard"


@pytest.fixture(scope="session")
def read_hard_case():
    return lambda name: pd.read_csv(HARD_CASE_DIRECTORY / f"{name}.csv")


@pytest.fixture(scope="session")
def womenlf():
    return data("Womenlf")


@pytest.fixture(scope="session")
def binary_fit(womenlf):
    return glm("partic != 'not.work' ~ hincome + children", binomial, womenlf)


@pytest.fixture(scope="session")
def aliased_fit(binary_fit):
    with pytest.warns(CatregWarning, match="NA"):
        return update(binary_fit, ". ~ hincome + I(2 * hincome) + children")
