"""The pairs plot and the tree of dichotomies."""

import numpy as np
import pandas as pd
import pytest

from catreg import *


def test_pairs_shows_the_data():
    frame = data("health_insurance")[["age", "absent", "product", "gender"]]
    grid = np.reshape(pairs(frame).axes, (4, 4))
    assert np.array_equal(grid[1, 0].collections[0].get_offsets(), frame[["age", "absent"]])
    assert grid[0, 1].texts[0].get_text() == f"r = {frame['age'].corr(frame['absent']):.2f}"
    assert sum(bar.get_height() for bar in grid[0, 0].patches) == len(frame)
    counts = pd.crosstab(frame["gender"], frame["product"]).to_numpy()
    assert [int(x.get_text()) for x in grid[2, 3].texts] == list(counts.ravel())
    areas = np.array([x.get_width() * x.get_height() for x in grid[3, 2].patches])
    assert areas / areas.sum() == pytest.approx(counts.T.ravel() / len(frame))
    medians = [bar.get_x() for bar in grid[2, 0].patches[1::2]]
    assert medians == list(frame.groupby("product")["age"].median())


def test_pairs_groups_by_color_and_omits_missing_values():
    frame = data("Womenlf").astype({"hincome": float}).assign(constant=1)
    frame.loc[frame.index[:9], "hincome"] = np.nan
    frame.loc[frame.index[-4:], "partic"] = None
    original = frame.copy()
    figure = ggpairs(frame, ["hincome", "constant"], color="partic")
    counts = [sum(bars.datavalues) for bars in figure.axes[0].containers]
    assert counts == list(frame.groupby("partic")["hincome"].count())
    assert figure.axes[1].texts[0].get_text() == "r = NA"
    assert frame.equals(original)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["hincom"]}, "Did you mean 'hincome'"),
        ({"color": "hincome"}, "cardinality_threshold"),
        ({"columns": []}, "1 to 12 columns"),
        ({"colour": "partic"}, "Did you mean 'color'"),
    ],
)
def test_pairs_rejects_invalid_arguments(options, message):
    with pytest.raises(CatregError, match=message):
        pairs(data("Womenlf"), **options)


def test_the_tree_joins_each_dichotomy_to_its_sides():
    splits = logits(
        full=dichotomy("parttime", "fulltime"),
        work=dichotomy("not.work", working=["parttime", "fulltime"]),
    )
    (ax,) = plot(splits).axes
    node_labels = {
        text.get_position(): text.get_text() for text in ax.texts if text.get_bbox_patch()
    }
    branches = [
        (node_labels[(*x.get_xydata()[0],)], node_labels[(*x.get_xydata()[-1],)]) for x in ax.lines
    ]
    codes = [text.get_text() for text in ax.texts if not text.get_bbox_patch()]
    assert dict(zip(branches, codes, strict=True)) == {
        ("work", "not.work"): "0",
        ("work", "full"): "1: working",
        ("full", "parttime"): "0",
        ("full", "fulltime"): "1",
    }
