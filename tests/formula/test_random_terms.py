"""A bar in a term specifies random effects; only ``I(a | b)`` is a logical OR."""

import pytest
from support import MODELS, make_frame

from catreg import *


@pytest.mark.parametrize("term", ["(x | w)", "(x || w)", "(1 + x | g)", "(0 | w)", "z:(x | w)"])
@pytest.mark.parametrize("model", MODELS)
def test_random_slope_is_rejected_by_every_fitter(model, term):
    make_data, fitter, arguments = MODELS[model]
    formula = arguments["formula"].replace("z", term)
    with pytest.raises(CatregError, match=r"(?s)random.*(I\(a \| b\)|random slopes)"):
        fitter(**arguments | {"formula": formula}, data=make_data())


def test_random_slope_is_rejected_in_updates_and_secondary_formulas():
    frame = make_frame()
    with pytest.raises(CatregError, match="random effects"):
        glm("b ~ x", binomial, frame).update(". ~ . + (x | k)")
    with pytest.raises(CatregError, match="random effects"):
        glm("b ~ x || k", binomial, frame)
    with pytest.raises(CatregError, match="random effect"):
        clm("y ~ x", frame, scale="~ (x | k)")


def test_bar_is_a_logical_or_inside_a_call_a_response_and_a_subset():
    frame = make_frame()
    fit = glm("(b | k > 3) ~ I(x > 1 | z > 4)", binomial, frame, subset="k > 0 | x > 0")
    columns = frame.assign(b=(frame.b == 1) | (frame.k > 3), u=(frame.x > 1) | (frame.z > 4))
    expected = glm("b ~ u", binomial, columns.query("k > 0 or x > 0"))
    assert coef(fit).tolist() == pytest.approx(coef(expected).tolist(), rel=1e-12)
