"""ROC curves, `HLtest` and `LRstats` under weights, missing values and invalid arguments."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from catreg import *


@pytest.fixture(scope="module")
def fit():
    return glm("lfp ~ k5 + age + inc", binomial, data("Mroz"))


def test_area_equals_the_mann_whitney_statistic():
    generator = np.random.default_rng(1)
    controls, cases = generator.integers(0, 9, 70), generator.integers(2, 11, 40)
    expected = mannwhitneyu(cases, controls).statistic / (70 * 40)
    assert auc(controls=controls, cases=cases) == pytest.approx(expected)
    assert auc(controls=controls, cases=cases, direction=">") == pytest.approx(1 - expected)


def test_integer_weights_equal_repeated_rows():
    frame = data("Mroz").assign(count=np.arange(753) % 4)
    weighted = glm("lfp ~ k5 + age + inc", binomial, frame, weights="count")
    repeated = glm("lfp ~ k5 + age + inc", binomial, frame.loc[frame.index.repeat(frame["count"])])
    np.testing.assert_allclose(ci_auc(weighted), ci_auc(repeated))
    pd.testing.assert_frame_equal(coords(roc(weighted)), coords(roc(repeated)))
    pd.testing.assert_frame_equal(HLtest(weighted).table, HLtest(repeated).table)


def test_binomial_trials_count_as_cases():
    frame = data("babyfood")
    curve = roc(glm("cbind(disease, nondisease) ~ food", binomial, frame))
    assert curve.case_counts.sum() == pytest.approx(frame["disease"].sum())
    assert len(curve.thresholds) == 4


def test_series_are_matched_by_label():
    frame = data("Mroz")
    frame.loc[frame.index[::7], "inc"] = np.nan
    fit = glm("lfp ~ k5 + inc", binomial, frame)
    shuffled = frame["lfp"].sample(frac=1, random_state=1)
    assert auc(shuffled, fitted(fit)) == pytest.approx(auc(fit))
    assert auc("lfp ~ inc", frame) == auc(frame["lfp"], frame["inc"])
    with pytest.raises(CatregError, match="pass the fit itself"):
        roc(frame["lfp"], fitted(fit).to_numpy())


def test_subset_selects_rows():
    frame = data("Mroz")
    assert auc("lfp ~ inc", frame, subset="age > 40") == auc("lfp ~ inc", frame.query("age > 40"))


def test_further_levels_warn():
    with pytest.warns(CatregWarning, match="only the first two"):
        assert roc("Improved ~ Age", data("Arthritis")).levels == ("None", "Some")


def test_area_survives_pickling(fit):
    assert str(pickle.loads(pickle.dumps(auc(fit)))) == str(auc(fit))


def test_tied_probabilities_merge_groups():
    with pytest.warns(CatregWarning, match="tied"):
        test = HLtest(glm("lfp ~ k5 + wc", binomial, data("Mroz")))
    assert test.table["total"].sum() == 753
    assert str(summary(test)).startswith("Partition for Hosmer")


def test_plot_axes_follow_legacy_axes(fit):
    curve = roc(fit)
    default = plot(curve, print_thres=True, print_auc=True, auc_polygon=True, col="red").axes[0]
    legacy = plot(curve, legacy_axes=True).axes[0]
    assert default.xaxis_inverted()
    assert not legacy.xaxis_inverted()
    np.testing.assert_allclose(legacy.lines[0].get_xdata(), 1 - curve.specificities)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: roc([1, 1], [1, 2]), "two levels"),
        (lambda fit: roc([0, 1], [1, 2], levels=[0, 2]), "two levels"),
        (lambda fit: roc([0, 1], ["a", "b"]), "numeric or ordered"),
        (lambda fit: roc([0, 1], [1, np.inf]), "infinite"),
        (lambda fit: roc("lfp ~ age + inc", data("Mroz")), "each predictor"),
        (lambda fit: roc(fit, smooth=True), "smooth"),
        (lambda fit: roc(polr("Improved ~ Age", data("Arthritis"))), "binary response"),
        (lambda fit: auc(roc(fit), direction=">"), "no further arguments"),
        (lambda fit: auc(fit, partial_auc=[0.5, 2]), "partial_auc"),
        (lambda fit: ci_auc([0, 0, 1], [1, 2, 3]), "two cases"),
        (lambda fit: coords(roc(fit), 2, "specificity"), "from 0 to 1"),
        (lambda fit: coords(roc(fit), "best", best_weights=[1, 1]), "best_weights"),
        (lambda fit: HLtest(fit, g=2), "3 or more"),
        (lambda fit: LRstats(fit, sortby=6), "at most 5"),
    ],
)
def test_invalid_arguments_raise(fit, call, message):
    with pytest.raises(CatregError, match=message):
        call(fit)
