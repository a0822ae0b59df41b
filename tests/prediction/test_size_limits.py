"""Size arguments of the prediction and plot tools are checked before anything is allocated."""

import pytest
from support import make_frame

from catreg import *

COUNT = 10**15


@pytest.mark.parametrize(
    "tool",
    [
        lambda fit: Effect("x", fit, xlevels=COUNT),
        lambda fit: Effect(["x", "z"], fit, xlevels=10_000),
        lambda fit: allEffects(fit, xlevels={"x": COUNT}),
        lambda fit: predictorEffect("x", fit, focal_levels=COUNT),
        lambda fit: probability_curves(fit, "x", points=COUNT),
        lambda fit: probability_curves(fit, {"x": range(COUNT)}),
        lambda fit: ggpredict(fit, f"x [n={COUNT}]"),
        lambda fit: ggpredict(fit, f"x [0:{COUNT}]"),
        lambda fit: datagrid(model=fit, x=range(COUNT)),
        lambda fit: ordAveEffPlot(fit, "x", nvals=COUNT, plot=False),
        lambda fit: ordAveEffPlot(fit, "x", R=COUNT, plot=False),
        lambda fit: avg_slopes(fit, sims=COUNT),
    ],
)
def test_size_beyond_the_limit_is_an_error(tool):
    with pytest.raises(CatregError, match=r"at most|the limit is"):
        tool(polr("y ~ x + z", make_frame()))
