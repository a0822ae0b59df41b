"""A column that is a power, logarithm or product of other predictors moves with them."""

import numpy as np
import pandas as pd
import pytest
from support import MODELS, make_choice_data, make_frame

from catreg import *

VALUE_COLUMNS = ["estimate", "std.error"]
COLUMNS = {
    "I(z^2)": lambda d: d.z**2,
    "I(z^3 / 100)": lambda d: d.z**3 / 100,
    "sqrt(z)": lambda d: np.sqrt(d.z),
    "I(1 / z)": lambda d: 1 / d.z,
    "log(z)": lambda d: np.log(d.z),
    "log10(z)": lambda d: np.log10(d.z),
    "log1p(k)": lambda d: np.log1p(d.k),
    "I((z - 4.3)^2)": lambda d: (d.z - 4.3) ** 2,
    "I((x - 0.7)^3 / 10)": lambda d: (d.x - 0.7) ** 3 / 10,
    "log(z / 1000)": lambda d: np.log(d.z / 1000),
    "log(z + 1)": lambda d: np.log(d.z + 1),
    "log10(z / 3 + 0.5)": lambda d: np.log10(d.z / 3 + 0.5),
    "sqrt(x + 5)": lambda d: np.sqrt(d.x + 5),
    "I(x * z)": lambda d: d.x * d.z,
    "I(male * z)": lambda d: d.male * d.z,
    "I((g == 'b') * x)": lambda d: (d.g == "b") * d.x,
    "I((g == 'b') * male)": lambda d: (d.g == "b") * d.male,
    "I((g == 'b') * urban)": lambda d: 1 * ((d.g == "b") & d.urban),
}


def make_data():
    return make_frame().assign(male=np.arange(400) % 2, urban=np.arange(400) % 3 == 0)


def fit_pair(term, dtype=float):
    """Fit the model with a stored column, and the one with the same term in its formula."""
    frame = make_data().assign(stored=lambda d: COLUMNS[term](d).astype(dtype))
    frame = frame.sample(frac=1, random_state=1).set_axis(np.arange(400) // 2)
    return [
        glm(f"b ~ {x} + x + z + k + g + male + urban", binomial, frame) for x in ("stored", term)
    ]


@pytest.mark.parametrize(("dtype", "rtol"), [("float64", 1e-6), ("float32", 1e-4)])
@pytest.mark.parametrize("term", COLUMNS)
def test_stored_column_gives_the_slopes_of_the_formula_term(term, dtype, rtol):
    """Rounding to float32 changes the fit itself, hence its wider tolerance."""
    actual, expected = map(avg_slopes, fit_pair(term, dtype))
    assert actual.term.tolist() == expected.term.tolist()
    np.testing.assert_allclose(actual[VALUE_COLUMNS], expected[VALUE_COLUMNS], rtol=rtol)


@pytest.mark.parametrize("term", ["I(z^2)", "I(male * z)", "I((g == 'b') * x)"])
@pytest.mark.parametrize(
    "tool",
    [
        lambda fit: Effect("z", fit),
        lambda fit: Effect(["x", "g"], fit),
        lambda fit: ggpredict(fit, "z [2, 4]"),
        lambda fit: probability_curves(fit, "z", points=3),
        lambda fit: predictions(fit, datagrid(z=[2, 4])),
        lambda fit: avg_predictions(fit, variables={"z": [2, 4]}),
        lambda fit: avg_comparisons(fit, variables=["z", "g", "male"]),
        lambda fit: slopes(fit, "mean", "z"),
    ],
)
def test_every_tool_moves_the_column_and_reports_it(tool, term):
    actual, expected = map(tool, fit_pair(term))
    columns = ["estimate", "lower", "upper"]
    np.testing.assert_allclose(actual.curves.table[columns], expected.curves.table[columns], 1e-6)
    assert "stored = " in str(actual)
    assert "moves with" not in str(expected)


@pytest.mark.parametrize("name", MODELS)
def test_stored_square_moves_in_every_model(name):
    make_model_data, fitter, arguments = MODELS[name]
    frame = make_model_data().assign(z2=lambda d: d.z**2)
    formula = arguments["formula"].replace("z", "z + z2")
    fit = fitter(data=frame, **arguments | {"formula": formula})
    options = {"newdata": frame.head(30), "variables": "z", "vcov": False}
    expected = avg_slopes(fit, derive={"z2": "z^2"}, **options).estimate
    np.testing.assert_allclose(avg_slopes(fit, **options).estimate, expected, rtol=1e-6)


def test_product_with_an_alternative_moves():
    frame = make_choice_data().assign(x_mid=lambda d: d.x * (d.alt == "mid"))
    actual, expected = (
        avg_slopes(mlogit(f"y ~ x + {term}", frame, idx=["case", "alt"]), variables="x")
        for term in ("x_mid", "I(x * (alt == 'mid'))")
    )
    np.testing.assert_allclose(actual[VALUE_COLUMNS], expected[VALUE_COLUMNS], rtol=1e-6)


def test_chain_of_columns_moves_with_its_source():
    frame = (
        make_data().assign(zsq=lambda d: d.z**2, product=lambda d: d.male * d.z**2).iloc[:, ::-1]
    )
    actual, expected = (
        avg_slopes(glm(f"b ~ z + male + {terms}", binomial, frame))
        for terms in ("product + zsq", "I(z^2) + male:I(z^2)")
    )
    np.testing.assert_allclose(actual[VALUE_COLUMNS], expected[VALUE_COLUMNS], rtol=1e-6)


def test_derive_false_holds_the_column_fixed():
    fit, _ = fit_pair("I(z^2)")
    result = avg_slopes(fit, variables="z", derive=False)
    expected = (fitted(fit) * (1 - fitted(fit))).mean() * coef(fit)["z"]
    assert result.estimate.item() == pytest.approx(expected, rel=1e-6)
    assert "moves with" not in str(result)


def test_explicit_derive_overrides_detection():
    fit, _ = fit_pair("I(z^2)")
    held = avg_slopes(fit, variables="z", derive={"stored": lambda d: d.stored})
    expected = avg_slopes(fit, variables="z", derive=False)
    assert held.estimate.item() == pytest.approx(expected.estimate.item(), rel=1e-6)


def test_given_values_of_a_computed_column_are_kept():
    fit = glm("b ~ z + z2", binomial, make_frame().assign(z2=lambda d: d.z**2))
    rows = pd.DataFrame({"z": [2.0], "z2": [7.0]})
    expected = predict(fit, rows, type="response").item()
    assert predictions(fit, rows).estimate.item() == pytest.approx(expected)
    assert predictions(fit, datagrid(z2=7, z=2)).estimate.item() == pytest.approx(expected)
    assert ggpredict(fit, "z [2]", condition={"z2": 7}).predicted.item() == pytest.approx(expected)


def test_column_that_differs_in_one_row_is_its_own_predictor():
    frame = make_frame().assign(z2=lambda d: d.z**2 + (d.index == 1))
    assert avg_slopes(glm("b ~ z + z2", binomial, frame)).term.tolist() == ["z", "z2"]


def test_effect_of_the_computed_column_itself_holds_its_sources_fixed():
    fit, _ = fit_pair("I((g == 'b') * male)")
    result = avg_comparisons(fit, variables="stored")
    expected = avg_comparisons(fit, variables="stored", derive=False)
    assert result.estimate.item() == pytest.approx(expected.estimate.item())
    assert "changed alone" in str(result)


def test_centred_square_is_reported_with_its_centre():
    fit, _ = fit_pair("I((z - 4.3)^2)")
    assert "stored = (z - 4.3)^2 moves with z." in str(avg_slopes(fit))


def test_centred_square_that_differs_in_one_row_is_its_own_predictor():
    frame = make_frame().assign(z2=lambda d: (d.z - 4) ** 2 + 0.01 * (d.index == 1))
    assert avg_slopes(glm("b ~ z + z2", binomial, frame)).term.tolist() == ["z", "z2"]


def test_scaled_logarithm_of_a_year_is_the_target_in_any_column_order():
    frame = make_frame().assign(year=1990 + np.arange(400) % 30)
    frame.insert(0, "stored", np.log(frame.year / 1000))
    assert avg_slopes(glm("b ~ stored + year", binomial, frame)).term.tolist() == ["year"]
