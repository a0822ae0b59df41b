import numpy as np
import pandas as pd
import pytest

from catreg import *


@pytest.fixture(scope="module")
def incomplete_data(read_hard_case):
    frame = read_hard_case("calls_missing")
    return frame.assign(grade=pd.Categorical(frame.grade, ["low", "mid", "high"], ordered=True))


@pytest.mark.parametrize(
    ("fitter", "expected"),
    [(polr, [27.0823, 0.7764, 1.0892]), (multinom, [30.6652, 1.0686, 2.0547])],
)
def test_dropping_keeps_the_complete_rows(incomplete_data, fitter, expected):
    table = drop1(fitter("grade ~ score + noise + site", incomplete_data), test="Chisq")
    assert table["LRT"].iloc[1:].tolist() == pytest.approx(expected, abs=1e-4)


def test_an_added_variable_with_missing_values_sets_the_rows_for_all(incomplete_data):
    fit, complete = (polr("grade ~ score", x) for x in (incomplete_data, incomplete_data.dropna()))
    with pytest.warns(CatregWarning, match="'noise', 'site'.*171 of 188"):
        table = add1(fit, "~ . + noise + site")
    assert str(table) == str(add1(complete, "~ . + noise + site"))
    with pytest.warns(CatregWarning, match="171 of 188"):
        selected = step(fit, "~ score * noise + noise:site", trace=0)
    assert AIC(selected) == pytest.approx(AIC(step(complete, trace=0)))


@pytest.mark.parametrize("start", [". ~ 0 + region + children", ". ~ hincome:region + children"])
def test_each_step_is_the_model_that_its_formula_fits(binary_fit, start):
    fit = update(binary_fit, start)
    path = step(fit, "~ . + hincome", trace=0).anova.to_frame()
    assert len(path) > 1
    for change, criterion in zip(path["Step"][1:], path["AIC"][1:], strict=True):
        fit = update(fit, f". ~ . {change}")
        assert AIC(fit) == pytest.approx(criterion)


def test_scale_and_nominal_terms_change_only_if_in_scope():
    fit = clm("rating ~ temp + contact", data("wine"), scale="~ temp")
    location_only = update(fit, scale=None)
    assert str(step(fit, trace=0).scale) == "~temp"
    assert AIC(step(fit, {"scale": "~ temp"}, trace=0)) == pytest.approx(AIC(location_only))
    assert drop1(fit, ["scale: temp"])["AIC"]["scale: temp"] == pytest.approx(AIC(location_only))
    added = add1(location_only, {"scale": "~ temp", "nominal": "~ contact"})
    assert added["AIC"].round(2).tolist() == [184.98, 186.88, 190.42]
    assert added["Df"].tolist()[1:] == [1, 3]


def test_terms_are_added_to_their_part_of_a_choice_formula():
    fit = mlogit("choice ~ wait", data("TravelMode"), idx=["individual", "mode"])
    selected = step(fit, "~ wait + gcost | income + size", trace=0)
    assert [set(selected.formula.expand_terms(part=i).labels) for i in (0, 1)] == [
        {"wait", "gcost"},
        {"income", "size"},
    ]
    smaller = update(selected, ". ~ . | . - size")
    assert drop1(selected)["AIC"]["size"] == pytest.approx(AIC(smaller))


def test_step_path_is_callable_as_the_anova_method(binary_fit):
    selected = step(binary_fit, trace=0)
    assert len(selected.anova.to_frame()) == 1
    assert str(selected.anova()) == str(anova(selected)) == str(binary_fit.anova())


def test_change_in_coef_needs_the_full_model_first(binary_fit):
    table = change_in_coef(binary_fit, "children")
    assert list(table.index) == ["hincome"]
    assert table["reduced"].item() == pytest.approx(
        coef(update(binary_fit, ". ~ hincome"))["hincome"]
    )
    with pytest.raises(CatregError, match="full model first"):
        change_in_coef(update(binary_fit, ". ~ hincome"), binary_fit)


@pytest.mark.parametrize(
    ("tool", "options", "message"),
    [
        (step, {"scope": {"uper": "~ region"}}, "Did you mean 'upper'"),
        (step, {"scope": {"lower": "~ region"}}, "no term 'region'"),
        (step, {"direction": "up"}, "direction"),
        (step, {"k": np.nan}, "penalty"),
        (step, {"keep": print}, "keep="),
        (add1, {"scope": "~ hincome"}, "terms that the model lacks"),
        (add1, {"scope": "~ . + regin"}, "Did you mean 'region'"),
        (drop1, {"scope": ["region"]}, "no term 'region'"),
        (drop1, {"scale": -2}, "scale=-2"),
    ],
)
def test_invalid_arguments(binary_fit, tool, options, message):
    with pytest.raises(CatregError, match=message):
        tool(binary_fit, **options)
