"""`rcs` keeps its knots, is linear in the tails, and rejects invalid knots."""

import numpy as np
import pytest

from catreg import *


def test_predictions_are_linear_beyond_the_knots():
    fit = glm("lfp ~ rcs(age, 4)", binomial, data("Mroz"))
    assert np.diff(predict(fit, {"age": [70, 80, 90]}), 2) == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(predict(fit, data("Mroz").head(3)), predict(fit).head(3))


@pytest.mark.parametrize(
    "term",
    ["rcs(age, 2)", "rcs(age, 3.5)", "rcs(age, 1e9)", "rcs(age, c(1, 1, 2))", "rcs(wc)", "rcs(k5)"],
)
def test_invalid_knots_raise(term):
    with pytest.raises(CatregError, match="rcs"):
        glm(f"lfp ~ {term}", binomial, data("Mroz"))
