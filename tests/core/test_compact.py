"""Factors stored as codes, and warm starts from a sample, change only the running time."""

import pickle

import numpy as np
import pandas as pd
import pytest

from catreg import *
from catreg.core.capabilities import get_components
from catreg.data.numeric import compaction
from catreg.data.numeric.compact import CompactDesign
from catreg.optimize import starts

LEVELS = list("abc")
PREDICTORS = "site + x + job + x:sex + sex"
FITTERS = {
    "glm": lambda frame, predictors, **options: glm(
        f"y > 'a' ~ {predictors}", binomial("cloglog"), frame, **options
    ),
    "firth": lambda frame, predictors, **options: multinom(
        f"y ~ {predictors}", frame, firth=True, **options
    ),
    "nestedlogit": lambda frame, predictors, **options: nestedlogit(
        f"y ~ {predictors}", continuationLogits(LEVELS), frame, **options
    ),
    "multinom": lambda frame, predictors, **options: multinom(
        f"y ~ {predictors}", frame, **options
    ),
    "polr": lambda frame, predictors, **options: polr(
        f"y ~ {predictors}", frame, optimizer="R", **options
    ),
    "clm": lambda frame, predictors, **options: clm(
        f"y ~ {predictors}", frame, scale="~ sex", nominal="~ w", **options
    ),
    "clmm": lambda frame, predictors, **options: clmm(
        f"y ~ {predictors} + (1 | team)", frame, **options
    ),
}


def make_survey_data(row_count=2500):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "x": rng.normal(300, 10, row_count),
            "site": pd.Categorical(rng.integers(0, 12, row_count)),
            "job": pd.Categorical(rng.integers(0, 9, row_count)),
            "sex": rng.choice(["f", "m"], row_count),
            "team": rng.integers(0, 30, row_count),
            "w": rng.integers(0, 3, row_count),
        }
    )
    latent = (frame.x - 300) / 10 + frame.site.cat.codes / 9 + np.sin(frame.team)
    codes = np.digitize(latent + rng.logistic(size=row_count), [0, 1.2])
    return frame.assign(y=pd.Categorical.from_codes(codes, LEVELS, ordered=True))


def assert_same_fit(actual, expected):
    assert actual.estimates == pytest.approx(expected.estimates, rel=1e-6, abs=1e-7, nan_ok=True)
    assert actual.standard_errors == pytest.approx(expected.standard_errors, rel=1e-6, nan_ok=True)
    assert logLik(actual) == pytest.approx(logLik(expected), rel=1e-11)


@pytest.mark.parametrize("name", FITTERS)
def test_codes_equal_columns(name, monkeypatch):
    expanded = FITTERS[name](make_survey_data(), PREDICTORS, weights="w")
    monkeypatch.setattr(compaction, "MIN_COMPACT_CELLS", 0)
    coded = pickle.loads(pickle.dumps(FITTERS[name](make_survey_data(), PREDICTORS, weights="w")))
    component = next(iter(get_components(coded).values()), coded)
    block = component.solution.problem.objective.dataset.collect_cases()
    assert any(isinstance(x, CompactDesign) for x in vars(block).values())
    assert_same_fit(coded, expanded)
    assert coded.solution.compute_scores() == pytest.approx(
        expanded.solution.compute_scores(), abs=1e-3
    )
    assert coded.refit_without_terms(coded.spec.terms[:1]).loglik == pytest.approx(
        expanded.refit_without_terms(expanded.spec.terms[:1]).loglik
    )


@pytest.mark.parametrize("predictors", ["0 + site", "0 + site + job", "C(site, base = 4) + x"])
def test_codes_follow_the_contrasts(predictors, monkeypatch):
    expanded = FITTERS["multinom"](make_survey_data(), predictors)
    monkeypatch.setattr(compaction, "MIN_COMPACT_CELLS", 0)
    assert_same_fit(FITTERS["multinom"](make_survey_data(), predictors), expanded)


def test_codes_give_the_same_warnings(monkeypatch):
    monkeypatch.setattr(compaction, "MIN_COMPACT_CELLS", 0)
    frame = make_survey_data()
    with pytest.warns(CatregWarning, match="'I\\(site == 3\\)TRUE' are NA"):
        multinom("y ~ site + I(site == 3)", frame)
    with pytest.warns(CatregWarning, match="where site is '5' it is always 'a'"):
        polr("y ~ site + x", frame.assign(y=frame.y.mask(frame.site == 5, "a")))


@pytest.mark.parametrize("name", ["glm", "multinom", "clm"])
def test_recursive_warm_starts_give_the_same_fit(name, monkeypatch):
    frame = make_survey_data(12_000).sort_values("y")
    expected = FITTERS[name](frame, "x + sex")
    monkeypatch.setattr(starts, "MIN_SAMPLE_SIZE", 128)
    assert_same_fit(FITTERS[name](frame, "x + sex"), expected)
