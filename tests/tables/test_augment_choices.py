"""`augment` of a choice model has a row for each alternative."""

import pytest

from catreg import *


def test_standard_errors_equal_those_of_predictions():
    fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"])
    actual = augment(fit, se_fit=True)[".se.probability"]
    assert sorted(actual) == pytest.approx(sorted(predictions(fit)["std.error"]), rel=1e-5)
