"""Simulated data sets, and the arguments of one call of each fitter, shared by the tests."""

import numpy as np
import pandas as pd

from catreg import *

LEVELS = ["low", "mid", "high"]


def make_frame(row_count=400, seed=1):
    """Predictors x, z, g and k; an ordered response y with levels A to D; a binary response b."""
    generator = np.random.default_rng(seed)
    x, z = generator.normal(size=row_count), generator.uniform(1, 5, row_count)
    g, k = generator.choice(list("abc"), row_count), generator.integers(0, 5, row_count)
    latent = (
        0.8 * x + 0.3 * z + 0.5 * (g == "b") + 0.6 * (k > 2) + generator.logistic(size=row_count)
    )
    y = pd.cut(latent, [-np.inf, 0.3, 1.5, 2.6, np.inf], labels=list("ABCD"))
    return pd.DataFrame({"x": x, "z": z, "g": g, "k": k, "y": y, "b": (latent > 1.4).astype(int)})


def make_survey_data(row_count=400):
    """``y`` is ordered and ``ok`` is boolean; both depend on ``x`` and ``g``, but not on ``z``."""
    rng = np.random.default_rng(7)
    frame = pd.DataFrame(
        {
            "x": rng.normal(2, 1, row_count),
            "z": rng.uniform(1, 9, row_count),
            "g": pd.Categorical(rng.choice(["a", "b", "c"], row_count)),
            "w": rng.integers(1, 4, row_count),
            "cluster": np.arange(row_count) % 20,
        }
    )
    latent = 0.9 * (frame.x - 2) + 0.7 * (frame.g == "b") + rng.normal(0, 0.6, 20)[frame.cluster]
    codes = np.digitize(latent + rng.logistic(size=row_count), [-0.6, 0.9])
    return frame.assign(y=pd.Categorical.from_codes(codes, LEVELS, ordered=True), ok=codes > 0)


def make_choice_data(case_count=400):
    """Long data in which ``x`` and ``z`` vary over the alternatives, and ``g`` over the cases."""
    rng = np.random.default_rng(8)
    respondents = make_survey_data(case_count)
    frame = respondents.loc[respondents.index.repeat(3), ["g", "w", "cluster"]].reset_index(
        names="case"
    )
    frame["alt"] = pd.Categorical(LEVELS * case_count, LEVELS)
    frame["x"], frame["z"] = rng.normal(2, 1, len(frame)), rng.uniform(1, 9, len(frame))
    utility = 0.9 * frame.x + 0.7 * ((frame.g == "b") & (frame.alt == "high"))
    utility += rng.gumbel(size=len(frame))
    return frame.assign(y=utility == utility.groupby(frame.case).transform("max"))


def make_correlated_choice_data():
    """Choice data with a random coefficient of ``x``, and correlated errors of "low" and "mid"."""
    rng, frame = np.random.default_rng(9), make_choice_data()
    coefficient, shared_error = rng.normal([1.2, 0], [1, 1.5], (400, 2))[frame.case].T
    utility = coefficient * frame.x + 0.7 * ((frame.g == "b") & (frame.alt == "high"))
    utility += shared_error * (frame.alt != "high") + rng.gumbel(size=len(frame))
    return frame.assign(y=utility == utility.groupby(frame.case).transform("max"))


FORMULA = "y ~ x + z + g"
CHOICE = {"formula": "y ~ x + z | g", "idx": ["case", "alt"]}
# Model name: (data factory, fitter, arguments other than `data`).
MODELS = {
    "glm": (make_survey_data, glm, {"formula": "ok ~ x + z + g", "family": binomial}),
    "nestedlogit": (
        make_survey_data,
        nestedlogit,
        {"formula": FORMULA, "dichotomies": continuationLogits(LEVELS)},
    ),
    "multinom": (make_survey_data, multinom, {"formula": FORMULA}),
    "polr": (make_survey_data, polr, {"formula": FORMULA}),
    "clm": (make_survey_data, clm, {"formula": FORMULA, "scale": "~ g"}),
    "clmm": (make_survey_data, clmm, {"formula": f"{FORMULA} + (1 | cluster)"}),
    "acat": (make_survey_data, vglm, {"formula": FORMULA, "family": acat(parallel="FALSE ~ g")}),
    "cratio": (make_survey_data, vglm, {"formula": FORMULA, "family": cratio(reverse=True)}),
    "propodds": (make_survey_data, vglm, {"formula": FORMULA, "family": propodds}),
    "mlogit": (make_choice_data, mlogit, CHOICE),
    "nests": (
        make_correlated_choice_data,
        mlogit,
        CHOICE | {"nests": {"near": LEVELS[:2], "far": LEVELS[2:]}, "un_nest_el": True},
    ),
    "rpar": (make_correlated_choice_data, mlogit, CHOICE | {"rpar": {"x": "n"}, "R": 30}),
    "probit": (make_correlated_choice_data, mlogit, CHOICE | {"probit": True, "R": 10}),
}
