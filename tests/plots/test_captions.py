"""The caption that lists the stored columns that are recomputed from their sources."""

import pytest
from matplotlib import pyplot

from catreg import *

PLOTS = {
    "fit": lambda fit, **options: plot(fit, **options),
    "effect": lambda fit, **options: plot(Effect("hincome", fit, **options)),
    "effect_list": lambda fit, **options: plot(predictorEffects(fit, **options)),
    "slopes": lambda fit, **options: plot(avg_slopes(fit, **options)),
    "average": lambda fit, **options: ordAveEffPlot(fit, "hincome", R=20, seed=1, **options),
}


@pytest.fixture(scope="module")
def quadratic_fit():
    frame = data("Womenlf").assign(squared=lambda x: x["hincome"] ** 2)
    return multinom("partic ~ hincome + squared + children", frame)


@pytest.mark.parametrize("kind", PLOTS)
def test_caption_names_the_recomputed_column(kind, quadratic_fit):
    caption = " ".join(PLOTS[kind](quadratic_fit).get_supxlabel().split())
    assert "moves with hincome" in caption
    assert caption.endswith("derive=False holds such columns fixed.")
    assert caption.count("derive=False") == 1
    assert PLOTS[kind](quadratic_fit, derive=False).get_supxlabel() == ""


@pytest.mark.parametrize("layout", ["constrained", None])
def test_caption_on_passed_axes_is_inside_the_figure(layout, quadratic_fit):
    figure, ax = pyplot.subplots(layout=layout)
    plot(quadratic_fit, "hincome", ax=ax)
    figure.draw_without_rendering()
    (caption,) = ax.texts
    box = caption.get_window_extent()
    assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
    assert not box.overlaps(ax.xaxis.label.get_window_extent())
    assert figure.get_supxlabel() == ""
