"""A singular information matrix names its parameters, and is never reported as converged."""

import numpy as np
import pandas as pd
import pytest
from support import LEVELS, make_choice_data, make_frame

from catreg import *


def get_unidentified_labels(fit):
    return [
        x for x, error in zip(fit.spec.labels, fit.standard_errors, strict=True) if np.isnan(error)
    ]


def make_site_frame(outcomes, level="rare"):
    """The first 12 rows form a level of ``site`` that has only these outcomes."""
    frame = make_frame().assign(site=lambda table: np.where(table.index < 12, level, "main"))
    frame.loc[:11, "y"] = list(outcomes * 12)[:12]
    return frame


@pytest.mark.parametrize("weight", [1, 10**8])
def test_two_outcomes_do_not_identify_location_and_scale_of_one_factor(weight):
    wine = data("wine").assign(count=weight)
    wine["high"] = pd.Categorical(wine.rating.cat.codes > 1, ordered=True)
    with pytest.warns(CatregWarning, match="does not identify 'contactyes', 'scale.contactyes'"):
        fit = clm("high ~ contact", wine, scale="~ contact", weights="count")
    expected = clm("high ~ contact", wine, weights="count")
    assert not fit.converged
    assert fit.convergence.code == 1
    assert get_unidentified_labels(fit) == ["contactyes", "scale.contactyes"]
    assert vcov(fit).iloc[0, 0] == pytest.approx(vcov(expected).iloc[0, 0], rel=1e-5)
    assert fit.fitted().to_numpy() == pytest.approx(expected.fitted().to_numpy())
    assert np.isnan(anova(fit)["Chisq"].iloc[0])


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_unidentified_parameters_do_not_depend_on_units(unit):
    frame = make_frame().assign(x=lambda table: table.x * unit, group=lambda table: table.k > 2)
    with pytest.warns(CatregWarning, match="singular information"):
        fit = clm("factor(b) ~ x * group", frame, scale="~ group")
    assert get_unidentified_labels(fit) == ["groupTRUE", "x:groupTRUE", "scale.groupTRUE"]


def test_nest_that_holds_every_offered_alternative_is_not_identified():
    frame = make_choice_data(200)
    frame["alt"] = frame.alt.astype(str) + np.where(frame.case % 2, "1", "2")
    nests = {suffix: [level + suffix for level in LEVELS] for suffix in "12"}
    with pytest.warns(CatregWarning, match="does not identify 'x', 'iv:1', 'iv:2'"):
        fit = mlogit("y ~ x | 0", frame, idx=["case", "alt"], nests=nests)
    assert not fit.converged


def test_random_intercept_of_a_saturated_logit_is_not_identified():
    arguments = {"idx": ["case", "alt"], "rpar": {"(Intercept):mid": "n"}, "R": 20}
    with pytest.warns(CatregWarning, match=r"does not identify .*'sd\.\(Intercept\):mid'"):
        fit = mlogit("y ~ 1 | g", make_choice_data(200), **arguments)
    assert not fit.converged


def test_zero_variance_of_a_random_intercept_is_identified():
    frame = make_frame().assign(group=lambda table: table.index % 7)
    with pytest.warns(CatregWarning, match="estimated at zero"):
        fit = clmm("y ~ x + (1 | group)", frame)
    assert fit.converged
    assert get_unidentified_labels(fit) == []


@pytest.mark.parametrize("seed", [1, 2])
def test_raw_year_in_scale_is_identified(seed):
    frame = make_frame().assign(year=np.random.default_rng(seed).integers(1990, 2020, 400))
    fit, expected = (clm("y ~ x", frame, scale=x) for x in ("~ year", "~ I(year - 2005)"))
    assert fit.converged
    assert fit.loglik == pytest.approx(expected.loglik, rel=1e-12)
    assert fit.standard_errors[-1] == pytest.approx(expected.standard_errors[-1], rel=1e-6)
    assert drop1(fit)["AIC"].to_numpy() == pytest.approx(drop1(expected)["AIC"].to_numpy())


@pytest.mark.parametrize(
    ("outcomes", "sign", "limit"), [("B", "minus", "zero"), ("AD", "plus", "infinity")]
)
def test_unbounded_scale_effect_is_named_with_its_level(outcomes, sign, limit):
    frame = make_site_frame(outcomes)
    message = f"'scale.siterare' tends to {sign} infinity; where site is 'rare' .* to {limit}"
    with pytest.warns(CatregWarning, match=message):
        fit = clm("y ~ x + site", frame, scale="~ site")
    expected = clm("y ~ x", frame[frame.site == "main"])
    assert not fit.converged
    assert get_unidentified_labels(fit) == ["siterare", "scale.siterare"]
    assert fit.standard_errors[:4] == pytest.approx(expected.standard_errors, rel=1e-5)


@pytest.mark.parametrize("outcomes", ["B", "AD"])
def test_unbounded_scale_of_the_reference_level_names_that_level(outcomes):
    frame = make_site_frame(outcomes, "first").sample(frac=1, random_state=0)
    weights = (frame.index != 50).astype(int)
    with pytest.warns(CatregWarning, match="where site is 'first'"):
        fit = clm("y ~ x", frame, scale="~ site", weights=weights)
    assert get_unidentified_labels(fit) == list(fit.spec.labels)


def test_coefficient_whose_information_underflows_is_named():
    # Both cases of g lie so far from the boundary that any moderate coefficient fits them exactly.
    x = np.append(np.tile([-1, -0.5, 0.5, 1], 3), [-100, 130])
    b = [0, 0, 1, 1, 0, 1, 0, 1, 0, 0, 1, 1, 0, 1]
    frame = pd.DataFrame({"x": x, "g": np.abs(x) > 10, "b": b})
    with pytest.warns(CatregWarning, match="does not identify 'gTRUE'.*nearly separated"):
        fit = glm("b ~ x + g", binomial(link="probit"), frame)
    expected = glm("b ~ x", binomial(link="probit"), frame[~frame.g])
    assert fit.standard_errors[:2] == pytest.approx(expected.standard_errors, rel=1e-5)


def test_scale_effect_of_a_separated_level_is_named():
    with pytest.warns(CatregWarning, match="no finite estimate for 'siterare', 'scale.siterare',"):
        clm("y ~ x + site", make_site_frame("A"), scale="~ site")


def test_error_covariance_of_a_saturated_probit_is_not_identified():
    with pytest.warns(CatregWarning) as records:
        fit = mlogit("y ~ 1 | g", make_choice_data(100), idx=["case", "alt"], probit=True, R=10)
    assert "does not identify" in str(records[-1].message)
    assert get_unidentified_labels(fit) == list(fit.spec.labels)
