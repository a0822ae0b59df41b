"""Labels, colors, legends and the state of matplotlib."""

import pickle
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex, to_rgb
from matplotlib.text import Text

from catreg import *

PLOTS = {
    "curves": lambda fit: plot(fit, "$x$"),
    "points": lambda fit: plot(fit, "g"),
    "panels": lambda fit: plot(Effect("$x$", fit)),
    "stacked": lambda fit: plot(predictorEffects(fit), style="stacked"),
    "slopes": lambda fit: plot(avg_slopes(fit)),
    "brant": lambda fit: plot(brant(fit)),
    "tree": lambda fit: plot(continuationLogits(fit.outcomes)),
    "pairs": lambda fit: pairs(fit.data, ["$x$", "g"], color="_y"),
}


@pytest.mark.parametrize("kind", PLOTS)
def test_special_labels_are_complete_and_do_not_overlap(kind, special_labels):
    rc_params = dict(matplotlib.rcParams)
    figure = PLOTS[kind](special_labels)
    figure.draw_without_rendering()
    assert dict(matplotlib.rcParams) == rc_params

    texts = [x for x in figure.findobj(Text) if x.get_visible()]
    all_text = "".join("".join(x.get_text().split()) for x in texts)
    assert all("".join(outcome.split()) in all_text for outcome in special_labels.outcomes)
    assert not any(x.get_parse_math() for x in texts if "$" in x.get_text())
    content_box, page_box = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
    assert page_box.contains(*content_box.min) and page_box.contains(*content_box.max)
    for legend in filter(None, [*figure.legends, *(ax.get_legend() for ax in figure.axes)]):
        assert not any(legend.get_window_extent().overlaps(ax.bbox) for ax in figure.axes)
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        boxes = [x.get_window_extent() for x in axis.get_ticklabels() if x.get_rotation() % 90 == 0]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_ordered_outcomes_run_from_dark_to_light(special_labels):
    (ax,) = plot(special_labels, "$x$").axes
    lightness = [np.dot(to_rgb(x.get_color()), [0.2126, 0.7152, 0.0722]) for x in ax.lines]
    assert len(lightness) == 8
    assert np.all(np.diff(lightness) > 0)


def test_r_arguments_are_applied(women):
    (ax,) = plot(
        women,
        x_var="hincome",
        xlab="Income",
        ylab="Chance",
        main="Work",
        col=["blue", "magenta"],
        lty=[1, 2, "dotted"],
        lwd=3,
        ylim=(0, 1),
        legend_location="topleft",
        font_main=2,
    ).axes
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_title()) == ("Income", "Chance", "Work")
    assert [to_hex(x.get_color()) for x in ax.lines] == ["#0000ff", "#ff00ff", "#0000ff"]
    assert [x.get_linestyle() for x in ax.lines] == ["-", "--", ":"]
    assert {x.get_linewidth() for x in ax.lines} == {3}
    assert (ax.get_ylim(), ax.title.get_fontweight()) == ((0, 1), "bold")
    assert ax.bbox.contains(*ax.get_legend().get_window_extent().min)


def test_nested_arguments_of_the_effects_package_are_applied(women):
    axes = {"x": {"rug": False, "hincome": {"lab": "Income"}}, "y": {"type": "logit"}}
    figure = plot(Effect("hincome", women), axes=axes, lines={"multiline": True}, confint=False)
    (ax,) = figure.axes
    assert (ax.get_xlabel(), ax.get_yscale(), len(ax.collections)) == ("Income", "logit", 0)


def test_passed_axes_are_used_and_returned(women):
    figure, axes = pyplot.subplots(2, 3)
    returned_axes = [
        plot(women, "hincome", ax=axes.flat[0], legend=False),
        plot(women, ax=axes.flat[1]),
        plot(Effect("hincome", women), ax=axes.flat[2]),
        coefplot(women, ax=axes.flat[3]),
        plot(continuationLogits(3), ax=axes.flat[4]),
        plot(avg_predictions(women), ax=axes.flat[5]),
    ]
    assert returned_axes == figure.axes
    assert all(ax.lines for ax in returned_axes)
    assert returned_axes[0].get_legend() is None
    with pytest.raises(CatregError, match="ax= holds one panel"):
        plot(women, "hincome", by="children", ax=returned_axes[0])
    assert pyplot.get_fignums() == [figure.number]


@pytest.mark.parametrize(("backend", "stays_open"), [("inline", False), ("agg", True)])
def test_a_notebook_displays_a_figure_once(backend, stays_open, monkeypatch):
    figure = plot(continuationLogits(2))
    monkeypatch.setattr(pyplot, "get_backend", lambda: backend)
    figure._repr_html_()
    assert bool(pyplot.get_fignums()) == stays_open


def test_figures_pickle(women):
    copy = pickle.loads(pickle.dumps(plot(women, "hincome")))
    assert copy.axes[0].get_xlabel() == "hincome"
