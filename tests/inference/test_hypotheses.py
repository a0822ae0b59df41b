import numpy as np
import pandas as pd
import pytest

from catreg import *


def get_statistic(report):
    return report["Chisq"].iloc[-1]


@pytest.mark.parametrize(
    "hypothesis",
    [
        "2*hincome - childrenpresent = 1",
        "2 hincome == 1 + `childrenpresent`",
        "hincome * 4 - 2childrenpresent - 2",
        "hincome = (childrenpresent + 1e0) / 2",
        ["hincome - .5*childrenpresent = 1/2", "2*hincome - childrenpresent = 1"],
    ],
)
def test_equivalent_hypothesis_strings(binary_fit, hypothesis):
    expected = get_statistic(linearHypothesis(binary_fit, [0, 2, -1], rhs=1))
    assert get_statistic(linearHypothesis(binary_fit, hypothesis)) == pytest.approx(expected)
    by_name = linearHypothesis(binary_fit, {"childrenpresent": -1, "hincome": 2}, rhs=1)
    assert get_statistic(by_name) == pytest.approx(expected)


def test_labels_with_operators_and_digits():
    frame = data("wine").assign(
        band=pd.cut(np.arange(72) % 9, [-1, 2, 5, 9]).rename_categories(["0-2", "3-5", "6+"])
    )
    fit = clm("rating ~ band + I(response > 50 - 1)", frame.assign(response=np.arange(72)))
    for label, z in coeftest(fit)["t value"].items():
        assert get_statistic(linearHypothesis(fit, f"2*{label} = 0")) == pytest.approx(z**2)
    z_value = deltaMethod(fit, "`2|3` - `1|2`", rhs=1)["z value"].item()
    assert get_statistic(linearHypothesis(fit, "2|3 - 1|2 = 1")) == pytest.approx(z_value**2)


def test_a_restriction_across_dichotomies_is_one_test(womenlf):
    splits = logits(
        work=dichotomy("not.work", ["parttime", "fulltime"]), full=dichotomy("parttime", "fulltime")
    )
    fit = nestedlogit("partic ~ hincome", splits, womenlf)
    table = coeftest(fit).to_frame().loc[["work:hincome", "full:hincome"]]
    expected = table["Estimate"].diff().iloc[-1] ** 2 / (table["Std. Error"] ** 2).sum()
    assert get_statistic(linearHypothesis(fit, "work:hincome = full:hincome")) == pytest.approx(
        expected
    )
    for report in lrtest(fit), waldtest(fit), linearHypothesis(fit, [0, 1]):
        assert get_statistic(report) == pytest.approx(
            get_statistic(report["work"]) + get_statistic(report["full"])
        )


@pytest.mark.parametrize(
    ("hypothesis", "message"),
    [
        ("hincom = 0", "Did you mean 'hincome'"),
        ("hincome2 = 0", "no coefficient 'hincome2'"),
        ("hincome * childrenpresent = 0", "not one linear equation"),
        ("hincome childrenpresent", "not one linear equation"),
        ("hincome = childrenpresent = 0", "not one linear equation"),
        ("hincome / 0", "not one linear equation"),
        ("", "not one linear equation"),
        ("hincome = hincome", "restricts no coefficient"),
        (["hincome = 0", "hincome = 1"], "contradict"),
        ([1, 0], "has 2 columns"),
        ([[1, 0, 0], [1]], "finite numbers"),
        ([], "no hypothesis"),
    ],
)
def test_invalid_hypotheses(binary_fit, hypothesis, message):
    with pytest.raises(CatregError, match=message):
        linearHypothesis(binary_fit, hypothesis)


def test_aliased_coefficients(binary_fit, aliased_fit):
    for tool in linearHypothesis, deltaMethod:
        with pytest.raises(CatregError, match="could not estimate"):
            tool(aliased_fit, "I(2 * hincome)")
    expected = get_statistic(linearHypothesis(binary_fit, "childrenpresent"))
    smaller = update(binary_fit, ". ~ hincome")
    assert get_statistic(waldtest(aliased_fit, smaller, test="Chisq")) == pytest.approx(expected)


def test_too_few_clusters_for_a_joint_test(binary_fit):
    with pytest.raises(CatregError, match="more clusters"):
        linearHypothesis(binary_fit, np.eye(3), vcov=vcovCL(binary_fit, "~ hincome > 14"))


def test_delta_method_is_accurate_for_a_tiny_coefficient(binary_fit):
    fit = update(binary_fit, ". ~ I(hincome * 1e9)")
    slope, error = coeftest(fit).to_frame().iloc[1, :2]
    result = deltaMethod(fit, ["exp(I(hincome * 1e9))", "1 / I(hincome * 1e9)"])
    assert result["SE"].tolist() == pytest.approx([error, error / slope**2], rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hincom / 2", "Did you mean 'hincome'"),
        ("hincome:childrenpresent", "no coefficient"),
        ("log(hincome)", "no finite value"),
        ("c(hincome, 1)", "one number"),
        ("print(hincome)", "no function"),
    ],
)
def test_invalid_expressions(binary_fit, text, message):
    with pytest.raises(CatregError, match=message):
        deltaMethod(binary_fit, text)


def test_models_that_are_not_nested(binary_fit):
    other = update(binary_fit, ". ~ region")
    with pytest.warns(CatregWarning, match="not nested"):
        assert lrtest(binary_fit, other)["Pr(>Chisq)"].isna().all()
    for candidate in other, update(binary_fit, ". ~ hincome", family=binomial("probit")):
        with pytest.raises(CatregError, match="coefficients at zero"):
            waldtest(binary_fit, candidate)
    with pytest.raises(CatregError, match="quasi-likelihood"):
        lrtest(update(binary_fit, family=quasibinomial))
    with pytest.raises(CatregError, match="Did you mean 'children'"):
        lrtest(binary_fit, "child")
