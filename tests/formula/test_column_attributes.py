"""The value labels and contrasts that ``read_data`` keeps in ``attrs`` reach every fitter."""

import numpy as np
import pandas as pd
import pytest
from support import MODELS, make_frame

from catreg import *

LABELS = {0: "a", 2: "b", 30: "c"}
CODES = {level: code for code, level in LABELS.items()}
SUM_CONTRASTS = pd.DataFrame({"1": [1.0, 0, -1], "2": [0.0, 1, -1]}, list("abc"))


def make_labelled_frame(**attributes):
    frame = make_frame().astype({"g": "category"})
    frame.attrs = {name: {"g": value} for name, value in attributes.items()}
    return frame


@pytest.mark.parametrize("model", MODELS)
def test_every_fitter_uses_stored_codes(model):
    make_data, fitter, arguments = MODELS[model]
    frame = make_data()
    frame["amount"] = pd.cut(frame.z, 3, labels=list("abc"))
    numeric = frame.assign(amount=frame.amount.map(CODES).astype(float))
    frame.attrs["value_labels"] = {"amount": LABELS}
    arguments = arguments | {"formula": arguments["formula"].replace("z", "as.numeric(amount)")}
    actual, expected = (coef(fitter(**arguments, data=x)) for x in (frame, numeric))
    np.testing.assert_allclose(actual, expected, rtol=1e-9)


@pytest.mark.parametrize("function", ["as.numeric", "as.integer"])
def test_stored_codes_apply_to_newdata_without_attrs(function):
    frame = make_labelled_frame(value_labels=LABELS)
    actual = model_matrix(f"~ 0 + {function}(g)", frame, newdata={"g": ["c", "a"]})
    assert actual.iloc[:, 0].tolist() == [30, 0]


@pytest.mark.parametrize("function", ["factor", "as.factor"])
def test_factor_of_a_labelled_column_has_level_indices(function):
    actual = model_matrix(
        f"~ 0 + as.numeric({function}(g))", make_labelled_frame(value_labels=LABELS)
    )
    assert set(actual.iloc[:, 0]) == {1, 2, 3}


def test_stored_codes_survive_the_removal_of_a_category():
    frame = droplevels(make_labelled_frame(value_labels=LABELS).query("g != 'a'"))
    assert set(model_matrix("~ 0 + as.numeric(g)", frame).iloc[:, 0]) == {2, 30}


def test_renamed_category_has_no_stored_code():
    frame = make_labelled_frame(value_labels=LABELS)
    frame["g"] = frame.g.cat.rename_categories({"c": "often"})
    with pytest.raises(CatregError, match=r"categories have changed.*often.* has no code"):
        glm("b ~ as.numeric(g)", binomial, frame)


@pytest.mark.parametrize("stored", ["contr.sum", SUM_CONTRASTS, SUM_CONTRASTS.to_dict()])
def test_stored_contrasts_code_the_factor(stored):
    frame = make_labelled_frame(contrasts=stored)
    fit = glm("b ~ g", binomial, frame)
    expected = glm("b ~ g", binomial, make_frame(), contrasts={"g": "contr.sum"})
    pd.testing.assert_series_equal(coef(fit), coef(expected))
    assert predict(fit, {"g": "c"}).item() == predict(expected, {"g": "c"}).item()


def test_stored_contrasts_keep_their_column_count():
    frame = make_labelled_frame(contrasts=SUM_CONTRASTS[["1"]])
    assert model_matrix("~ g", frame).columns.tolist() == ["(Intercept)", "g1"]


def test_contrasts_argument_and_factor_override_stored_contrasts():
    frame = make_labelled_frame(contrasts=SUM_CONTRASTS)
    assert model_matrix("~ g", frame, {"g": "contr.treatment"}).columns[-1] == "gc"
    assert model_matrix("~ factor(g)", frame).columns[-1] == "factor(g)c"
    assert model_matrix("~ g", frame.assign(g=relevel(frame.g, "c"))).columns[-1] == "gb"


def test_stored_contrasts_are_dropped_with_an_unused_level():
    with pytest.warns(CatregWarning, match="contrasts stored on g are dropped"):
        fit = glm("b ~ g", binomial, make_labelled_frame(contrasts="contr.sum"), subset="g != 'a'")
    assert coef(fit).index.tolist() == ["(Intercept)", "gc"]
