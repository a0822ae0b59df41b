"""A pickle holds only the columns that the model uses."""

import copy
import pickle

import pytest
from support import MODELS, make_frame

from catreg import *

SECRET = b"confidential"


def round_trip(value):
    content = pickle.dumps(value)
    assert SECRET not in content
    return pickle.loads(content)


@pytest.fixture
def frame():
    return make_frame().assign(note=SECRET.decode())


@pytest.mark.parametrize("model", MODELS)
def test_pickle_omits_unused_columns_and_still_refits(model):
    make_data, fitter, arguments = MODELS[model]
    frame = make_data().assign(note=SECRET.decode())
    fit = fitter(data=frame, weights="w", subset="cluster < 15", **arguments)
    restored = round_trip(fit)
    assert "note" in fit.data
    assert str(round_trip(summary(fit))) == str(summary(fit))
    assert restored.probabilities(frame).equals(fit.probabilities(frame))
    assert update(restored).estimates == pytest.approx(fit.estimates)


@pytest.mark.parametrize(
    "build",
    [
        lambda d: one_vs_rest("y ~ x", d),
        lambda d: glm("b ~ . - note - y", binomial, d),
        lambda d: glm("d$b ~ d$x + d[['z']]", binomial),
        lambda d: glm("b ~ x", binomial, d, context={"unused": d}),
        lambda d: update(glm("b ~ x + v", binomial, d, context={"v": d.z}), ". ~ x"),
        lambda d: step(glm("b ~ x + z", binomial, d), trace=0),
        lambda d: Boot(glm("b ~ x", binomial, d), R=20, seed=1),
        lambda d: allEffects(glm("b ~ x", binomial, d)),
        lambda d: avg_slopes(glm("b ~ x", binomial, d)),
    ],
)
def test_other_results_omit_unused_columns(frame, build):
    result = build(frame)
    assert str(round_trip(result)) == str(result)


def test_column_removed_from_the_dot_stays_removed(frame):
    fit = glm("b ~ . - note - y", binomial, frame)
    restored = round_trip(fit)
    for refit in update(restored), update(restored, data=frame):
        assert coef(refit).to_dict() == pytest.approx(coef(fit).to_dict())
    assert predict(restored, frame).equals(predict(fit, frame))


def test_reshaped_choice_data_omits_unused_columns():
    wide = data("Fishing").head(300).assign(note=SECRET.decode())
    trips = data("TravelMode").assign(note=SECRET.decode())
    for fit in (
        mlogit("mode ~ price", wide, varying=list(wide.columns[1:9])),
        mlogit("choice ~ wait", dfidx(trips, ["individual", "mode"])),
        mlogit("choice ~ wait", trips, alt_var="mode"),
    ):
        restored = round_trip(fit)
        assert update(restored).estimates == pytest.approx(fit.estimates)
        assert str(avg_slopes(restored)) == str(avg_slopes(fit))


def test_omitted_column_asks_for_data(frame):
    restored = round_trip(round_trip(glm("b ~ x", binomial, frame)))
    z = 2  # noqa: F841 (must not stand in for the omitted column)
    for request in (
        lambda: update(restored, ". ~ . + I(x * z)"),
        lambda: update(restored, weights="k"),
        lambda: add1(restored, "~ . + g"),
        lambda: vcovCL(restored, cluster="g"),
    ):
        with pytest.raises(CatregError, match=r"pickle holds only .*data=frame"):
            request()
    expected = glm("b ~ x + z", binomial, frame).estimates
    assert update(restored, ". ~ . + z", data=frame).estimates == pytest.approx(expected)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_keep_all_columns(frame, duplicate):
    fit = duplicate(glm("b ~ x", binomial, frame))
    assert list(fit.data) == list(frame)
    assert "z" in coef(update(fit, ". ~ . + z"))
