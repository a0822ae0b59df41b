"""A malformed call raises TypeError, and a tool that receives no fit raises CatregError."""

import inspect
import pickle

import pytest

import catreg
from catreg import *

FUNCTIONS = [name for name in catreg.__all__ if inspect.isfunction(getattr(catreg, name))]
ACCEPT_ANY_KEYWORD = {"datagrid", "dichotomy", "expand_grid", "logits", "plot", "pairs", "ggpairs"}
ACCEPT_FRAMES = {"datagrid", "kable", "plot", "summary", "tidy"}
TAKE_VARIABLE_FIRST = ("Effect", "effect", "predictorEffect")
TAKE_VARIABLE_SECOND = (
    "effects",
    "ggpredict",
    "linearHypothesis",
    "mnlAveEffPlot",
    "ordAveEffPlot",
    "probability_curves",
    "pulkrob_chisq",
    "pulkrob_deviance",
    "wtp",
)


@pytest.fixture(scope="module")
def fit():
    return polr("Improved ~ Age", data("Arthritis"))


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - ACCEPT_ANY_KEYWORD))
def test_unknown_keyword_raises(name, fit):
    with pytest.raises((TypeError, CatregError)):
        getattr(catreg, name)(fit, no_such_thing=1)


def test_every_tool_refuses_a_frame_in_place_of_a_fit(fit):
    tools = [name for name in FUNCTIONS if hasattr(fit, name) and name not in ACCEPT_FRAMES]
    assert len(tools) > 60
    frame = data("wine")
    # A tool's other required arguments are valid, so that the call reaches its check of the fit.
    arguments = {
        **dict.fromkeys(TAKE_VARIABLE_FIRST, ("temp", frame)),
        **dict.fromkeys(TAKE_VARIABLE_SECOND, (frame, "temp")),
        "change_in_coef": (frame, fit),
    }
    for name in tools:
        with pytest.raises(CatregError):
            getattr(catreg, name)(*arguments.get(name, (frame,)))


def test_misspelled_keyword_suggests_the_nearest_name(fit):
    for call in lambda **options: Anova(fit, **options), fit.Anova:
        with pytest.raises(TypeError, match="Did you mean 'test_statistic'"):
            call(test_statistics="LR")
    with pytest.raises(TypeError, match="Did you mean 'newdata'"):
        fit.predict(new_data={"Age": [30]})


def test_generics_accept_a_summary():
    fit = glm("Sex ~ Age", binomial, data("Arthritis"))
    assert vcov(summary(fit)).equals(vcov(fit))
    assert deviance(summary(fit)) == fit.deviance


def test_public_functions_pickle():
    assert pickle.loads(pickle.dumps(binomial)) is binomial
