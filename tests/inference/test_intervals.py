import numpy as np
import pandas as pd
import pytest

from catreg import *


def test_limits_match_a_refit_with_an_offset(binary_fit):
    for limit in confint(binary_fit, "hincome", level=0.99):
        constrained = update(binary_fit, f". ~ children + offset({limit!r} * hincome)")
        assert deviance(constrained) - deviance(binary_fit) == pytest.approx(6.634897, abs=1e-5)


def test_separation_gives_an_infinite_limit(read_hard_case):
    frame = read_hard_case("glm_quasi_separation")
    with pytest.warns(CatregWarning, match="separat"):
        fit = glm(f"{frame.columns[0]} ~ site + score", binomial, frame)
    lower, upper = confint(fit, "sitenorth")
    assert lower == -np.inf
    constrained = update(
        fit, f". ~ I(site == 'west') + score + offset({upper!r} * (site == 'north'))"
    )
    assert deviance(constrained) - deviance(fit) == pytest.approx(3.841459, abs=1e-5)
    assert np.isfinite(confint(fit, ["score", "sitewest"])).all(axis=None)
    assert np.isfinite(confint(update(fit, firth=True))).all(axis=None)


def test_complete_separation_leaves_noise_unbounded_in_both_directions():
    frame = pd.DataFrame({"x": np.arange(20.0), "noise": np.sin(np.arange(20)) / 9})
    with pytest.warns(CatregWarning, match="separat"):
        limits = confint(glm("x > 9.5 ~ I(x) + noise", binomial, frame))
    assert limits.loc["noise"].tolist() == [-np.inf, np.inf]
    assert 0 < limits.loc["I(x)", "2.5 %"] < limits.loc["I(x)", "97.5 %"] == np.inf


def test_an_aliased_column_changes_no_other_interval(binary_fit, aliased_fit):
    limits = confint(aliased_fit)
    assert limits.loc["I(2 * hincome)"].isna().all()
    pd.testing.assert_frame_equal(limits.dropna(), confint(binary_fit))
    assert coeftest(aliased_fit, sandwich)["Std. Error"].isna().tolist() == [
        False,
        False,
        True,
        False,
    ]


def test_r_optimizer_gives_the_same_limits():
    fit = polr("Improved ~ Sex + Age", data("Arthritis"))
    other = update(fit, optimizer="R")
    assert confint(other).to_numpy() == pytest.approx(confint(fit).to_numpy(), rel=1e-5)


def test_parm_takes_thresholds_and_columns(womenlf):
    fit = polr("Improved ~ Sex + Age", data("Arthritis"))
    lower, upper = confint(fit, "None|Some")
    assert lower < fit.zeta["None|Some"] < upper
    rows = confint(multinom("partic ~ hincome", womenlf), "hincome").index
    assert list(rows) == ["not.work:hincome", "parttime:hincome"]


def test_predictions_dispatch_to_their_confint_method(womenlf):
    splits = continuationLogits(["not.work", "parttime", "fulltime"])
    predicted = predict(nestedlogit("partic ~ hincome", splits, womenlf))
    pd.testing.assert_frame_equal(confint(predicted, level=0.9), predicted.confint(level=0.9))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parm": "hincom"}, "Did you mean 'hincome'"),
        ({"parm": 0}, "counts from 1"),
        ({"level": 95}, "between 0 and 1"),
        ({"method": "profile", "vcov": sandwich}, "does not use vcov"),
        ({"vcov": np.eye(2)}, "3 by 3"),
    ],
)
def test_invalid_arguments(binary_fit, options, message):
    for tool in confint, lambda fit, **kwargs: fit.confint(**kwargs):
        with pytest.raises(CatregError, match=message):
            tool(binary_fit, **options)


@pytest.mark.parametrize("tool", [confint, coefci, lambda fit, **kwargs: fit.confint(**kwargs)])
def test_unknown_keyword_raises_type_error(binary_fit, tool):
    with pytest.raises(TypeError, match="unexpected keyword argument 'levl'"):
        tool(binary_fit, levl=0.9)
