import numpy as np
import pandas as pd
import pytest

from catreg import *

ALTERNATIVES = ["a", "b", "c", "d"]


def simulate_choices(person_count, set_count=1, alternative_count=4, utility=None, seed=0):
    """Return long data. `utility(rng, x, z)` takes arrays of (persons, sets, alternatives)."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, person_count, set_count, alternative_count))
    if utility is None:
        nest_errors = rng.normal(0, 3, (person_count, set_count, 1)) * (
            np.arange(alternative_count) < 2
        )
        systematic = (
            rng.normal(1, 0.8, (person_count, 1, 1)) * x
            + rng.lognormal(-0.3, 0.5, (person_count, 1, 1)) * z
        )
        utilities = systematic + nest_errors + 1.5 * rng.gumbel(size=x.shape)
    else:
        utilities = utility(rng, x, z)
    case = np.repeat(np.arange(person_count * set_count), alternative_count)
    return pd.DataFrame(
        {
            "case": case,
            "person": case // set_count,
            "alt": ALTERNATIVES[:alternative_count] * (person_count * set_count),
            "x": x.ravel(),
            "z": z.ravel(),
            "age": rng.normal(40, 9, person_count)[case // set_count],
            "w": rng.integers(1, 4, person_count)[case // set_count],
            "y": (utilities == utilities.max(axis=2, keepdims=True)).ravel(),
        }
    )


EXTENDED_MODELS = {
    "nested": {"nests": {"ab": ["a", "b"], "cd": ["c", "d"]}, "un_nest_el": True},
    "mixed": {"rpar": {"x": "n"}, "R": 20},
    "panel": {"rpar": {"x": "n", "z": "ln"}, "R": 20, "panel": True, "correlation": True},
    "probit": {"probit": True, "R": 20},
}


@pytest.fixture
def make_choice_data():
    return simulate_choices


@pytest.fixture
def frame():
    return simulate_choices(100, 5)


@pytest.fixture
def fit_choices(frame):
    def fit_model(formula="y ~ x + z", data=frame, **arguments):
        return mlogit(formula, data, **{"idx": [["case", "person"], "alt"]} | arguments)

    return fit_model


@pytest.fixture(params=EXTENDED_MODELS)
def model_arguments(request):
    return EXTENDED_MODELS[request.param]
