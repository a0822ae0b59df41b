"""Names in a formula resolve as they would in Python at the line of the call."""

import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import formulaic
import pytest
from support import make_frame

from catreg import *

FORMULA = "children ~ I(hincome > threshold)"
WOMEN = data("Womenlf")
threshold = 20


def test_nested_scopes_see_the_enclosing_function():
    threshold = 10  # noqa: F841 (read by the formula)

    def fit_nested():
        return next(glm(FORMULA, binomial, WOMEN) for _ in range(1))

    def run_callback(callback, threshold=30):
        return callback()

    with ThreadPoolExecutor(1) as executor:
        threaded = executor.submit(lambda: glm(FORMULA, binomial, WOMEN)).result()
    fits = [
        *(glm(FORMULA, binomial, WOMEN) for _ in range(1)),
        run_callback(lambda: glm(FORMULA, binomial, WOMEN)),
        fit_nested(),
        threaded,
    ]
    assert [coef(fit).iloc[1] for fit in fits] == pytest.approx([0.240554] * 4, abs=1e-6)


def fit_with_global():
    return glm(FORMULA, binomial, WOMEN)


def test_locals_of_a_calling_function_are_not_visible():
    threshold = 10  # noqa: F841
    assert coef(fit_with_global()).iloc[1] == pytest.approx(-0.1004, abs=1e-4)


def make_fitter(threshold):
    return lambda: glm(FORMULA, binomial, WOMEN)


def test_global_does_not_replace_the_local_of_a_returned_function():
    with pytest.raises(CatregError, match=r"local variable of make_fitter.*context="):
        make_fitter(10)()


def test_lazy_import_is_resolved(tmp_path, monkeypatch):
    (tmp_path / "cutoff_settings.py").write_text("cutoff = 10\n", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"glm": glm, "binomial": binomial, "women": WOMEN}
    source = "fit = glm('children ~ I(hincome > cutoff)', binomial, women)"
    try:
        exec(f"lazy from cutoff_settings import cutoff\n{source}", namespace)
    finally:
        sys.modules.pop("cutoff_settings", None)
    assert coef(namespace["fit"]).iloc[1] == pytest.approx(0.240554, abs=1e-6)


def test_formulaic_python_factor_is_one_column():
    voters = data("BEPS")
    fit = glm(formulaic.Formula("gender ~ {Blair - Hague}"), binomial, voters)
    assert coef(fit).equals(coef(glm("gender ~ I(Blair - Hague)", binomial, voters)))


def test_update_warns_when_a_used_column_has_changed():
    frame = make_frame()
    fit = glm("b ~ x", binomial, frame)
    frame["z"] = 0.0
    assert update(fit).estimates == pytest.approx(fit.estimates)
    frame.loc[0, "x"] = 9
    with pytest.warns(CatregWarning, match="differs in 'x'.*data=frame"):
        assert update(fit).estimates == pytest.approx(fit.estimates)
    assert update(fit, data=frame).data.x[0] == 9


def test_update_warns_when_the_variable_is_rebound():
    frame = make_frame()
    fit = glm("b ~ x", binomial, frame)
    frame = frame[frame.k > 0]
    with pytest.warns(CatregWarning, match="rows differ"):
        assert nobs(update(fit)) == 400


def test_fit_does_not_keep_the_callers_frame_alive():
    frame = make_frame()
    fit, reference = glm("b ~ x", binomial, frame), weakref.ref(frame)
    del frame
    gc.collect()
    assert reference() is None
    assert nobs(update(fit)) == 400
