"""The length of a range in ``xlevels`` is checked before allocation."""

import pytest
from support import make_frame

from catreg import CatregError, Effect, binomial, glm


def test_oversized_range_in_xlevels_raises():
    fit = glm("b ~ x", binomial, make_frame())
    with pytest.raises(CatregError, match="at most"):
        Effect("x", fit, xlevels={"x": range(10**15)})
