"""Blank text and spreadsheet errors are not levels; a summary names the modelled level."""

import numpy as np
import pyarrow as pa
import pytest
from support import MODELS, make_frame

from catreg import *

FITTERS = {
    "glm": lambda formula, table: glm(formula, binomial, table),
    "multinom": multinom,
    "vglm": lambda formula, table: vglm(formula, multinomial, table),
    "one_vs_rest": one_vs_rest,
}
ORDINAL_FITTERS = {
    "polr": polr,
    "clm": clm,
    "clmm": lambda formula, table: clmm(f"{formula} + (1 | k)", table),
    "propodds": lambda formula, table: vglm(formula, propodds, table),
}


@pytest.mark.parametrize("name", FITTERS | ORDINAL_FITTERS)
@pytest.mark.parametrize(
    ("value", "cause"),
    [("", "blank"), (" \xa0", "blank"), ("#N/A", "spreadsheet"), ("#DIV/0!", "spreadsheet")],
)
def test_invalid_response_value_is_rejected(name, value, cause):
    frame = make_frame()
    frame["t"] = frame.b.astype(str).where(frame.index > 10, value)
    tables = [frame.astype({"t": "category"}), *[frame] * (name in FITTERS)]
    for table in tables:
        with pytest.raises(CatregError, match=f"The response t contains .*{cause}"):
            (FITTERS | ORDINAL_FITTERS)[name]("t ~ x", table)


def test_blank_response_can_be_excluded_or_listed():
    frame = make_frame()
    frame["t"] = frame.y.astype(str).where(frame.index > 10, "")
    assert multinom("t ~ x", frame, subset="t != ''").outcomes == tuple("ABCD")
    assert multinom("t ~ x", frame, weights=(frame.t != "") * 1).outcomes == tuple("ABCD")
    assert nobs(multinom("factor(t, levels = c('A', 'B', 'C', 'D')) ~ x", frame)) == 389
    assert len(multinom("factor(t, levels = c('', 'A', 'B', 'C', 'D')) ~ x", frame).outcomes) == 5


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("value", ["#VALUE!", "#N/A", "#NAME?", "#WERT!", "Err:502"])
def test_spreadsheet_error_among_numbers_is_rejected(name, value):
    make_data, fit_model, arguments = MODELS[name]
    frame = make_data()
    frame["z"] = (frame.z // 2).astype(str).where(frame.index > 8, value)
    for table in frame, frame.astype({"z": "category"}):
        with pytest.raises(CatregError, match="z contains the spreadsheet error") as error:
            fit_model(data=table, **arguments)
        assert value in str(error.value)


def test_spreadsheet_error_among_words_warns():
    frame = make_frame()
    frame["g"] = frame.g.where(frame.index > 20, "#REF!")
    with pytest.warns(CatregWarning, match="spreadsheet error '#REF!'"):
        glm("b ~ g", binomial, frame)
    assert nobs(glm("b ~ factor(g, levels = c('a', 'b', 'c'))", binomial, frame)) == 379


@pytest.mark.parametrize("name", ["glm", "multinom", "vglm"])
def test_summary_of_text_response_names_the_modelled_level(name):
    frame = make_frame()
    frame["status"] = np.where(frame.b == 1, "case", "control")
    fit = FITTERS[name]("status ~ x", frame)
    modelled, reference = ("control", "case") if coef(fit)["x"] < 0 else ("case", "control")
    assert f"modelling {modelled!r} against the reference {reference!r}" in str(summary(fit))
    declared = FITTERS[name]("status ~ x", frame.astype({"status": "category"}))
    assert "modelling" not in str(summary(declared))


def test_summary_of_arrow_dictionary_names_the_modelled_level():
    frame = make_frame()
    status = pa.array(np.where(frame.b == frame.b[0], "yes", "no")).dictionary_encode()
    fit = glm("status ~ x", binomial, pa.table({"status": status, "x": frame.x}))
    assert "modelling 'no' against the reference 'yes'" in str(summary(fit))
