"""The fitted rows as newdata, in any order or subset, give the fitted values or an error."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from support import MODELS, make_frame

from catreg import *

CONTEXT = {
    "zscore": lambda x: (x - np.mean(x)) / np.std(x),
    "winsorize": lambda x: np.clip(x, *np.quantile(x, [0.005, 0.995])),
    "shift": lambda x: np.roll(x, 1),
    "is_duplicated": lambda x: pd.Series(np.round(x, 1)).duplicated().to_numpy(),
    "tertile": lambda x: pd.qcut(x, 3, labels=["low", "mid", "high"]),
    "frequency": lambda g: np.bincount(g.codes)[g.codes],
    "jitter": lambda x: x + np.random.default_rng().normal(size=len(x)),
    "softplus": lambda x, rate=1: np.array([np.logaddexp(0, rate * value) for value in x]),
    "get_codes": lambda g: g.codes,
    "label_sign": lambda x: pd.Categorical(np.where(x > 5, "above", "below")),
    "average": np.mean,
    "stack_powers": lambda x: np.column_stack([x**2, x**3]),
    "scores": [1.0, 4.0, 9.0, 11.0, 20.0],
}
ROW_WISE_TERMS = [
    "softplus(z)",
    "softplus(z, rate = 0.5)",
    "get_codes(as.character(g))",
    "label_sign(z)",
    "stack_powers(z)",
    "I((z - average(z))^2)",
    "I(abs(z - z[1]))",
    "I(z > sort(z)[200])",
    'I(abs(z - mean(z[g == "a"])))',
    "I(round(z) %in% ceiling(x))",
    "match(round(z), round(z))",
    "findInterval(z, sort(z))",
    "scores[ceiling(z / 2)]",
    "c(scale(z))",
    "poly(z, 2)[, 2]",
    "rank(z)",
    "ave(z, round(x / 2))",
    "as.numeric(factor(round(z)))",
    "as.numeric(interaction(round(z / 3), as.character(g)))",
    "as.numeric(reorder(round(z), x))",
    "cut(z, 3)",
    "cut(z, quantile(z, 0:3/3), include.lowest = TRUE)",
    "factor(round(z / 4), levels = unique(round(z / 4)))",
    "ns(z, 2)",
    "bs(z, 4)",
]
ROW_DEPENDENT_TERMS = [
    "zscore(z)",
    "I(zscore(z) > 0)",
    "winsorize(z)",
    "shift(z)",
    "is_duplicated(z)",
    "tertile(z)",
    "frequency(factor(round(z)))",
    "as.numeric(label_sign(z))",
    "cumsum(z)",
    "rev(z)",
    "sort(z)",
    "unique(z)",
    "seq_along(z)",
    "seq_len(length(z))",
    "I(1:length(z))",
    "c(0, diff(z))",
    "c(0, z[-length(z)])",
    "ifelse(z > 5, rev(z), 0)",
    "rep(1:7, length.out = length(z))",
    "gl(2, 5, length(z))",
    "rowSums(matrix(c(z, x), ncol = 2, byrow = TRUE))",
]
# Those of the terms above that each fitter is tested with, in addition to the design matrix.
FITTED_TERMS = ["softplus(z)", "I(abs(z - z[1]))", "rank(z)", "zscore(z)", "cumsum(z)"]


def draw_subsets(row_count):
    """Return row indices: a permutation, a shuffled subset, a resample and single rows."""
    generator = np.random.default_rng(3)
    order = generator.permutation(row_count)
    return [order, order[:20], generator.integers(0, row_count, row_count), order[:1], order[1:2]]


def make_shuffled_frame():
    """With a repeated index, and missing values in another variable."""
    frame = make_frame().assign(z=lambda table: 2 * table.z)
    frame.loc[::17, "b"] = np.nan
    return frame.sample(frac=1, random_state=1).set_axis(np.arange(len(frame)) // 2)


def expect_rejection(term):
    return pytest.raises(CatregError, match=f"^{re.escape(term)} cannot be evaluated on newdata")


@pytest.mark.parametrize("term", ROW_WISE_TERMS)
def test_row_wise_term_has_its_fitted_value_in_any_subset(term):
    frame = make_shuffled_frame()
    expected = model_matrix(f"~ {term}", frame, context=CONTEXT).to_numpy()
    for rows in draw_subsets(len(frame)):
        actual = model_matrix(f"~ {term}", frame, newdata=frame.take(rows), context=CONTEXT)
        np.testing.assert_allclose(actual, expected[rows], rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("term", ROW_DEPENDENT_TERMS)
def test_row_dependent_term_is_evaluated_only_on_the_unchanged_data(term):
    frame = make_shuffled_frame()
    expected = model_matrix(f"~ {term}", frame, context=CONTEXT)
    actual = model_matrix(f"~ {term}", frame, newdata=frame, context=CONTEXT)
    np.testing.assert_array_equal(actual, expected)
    for rows in draw_subsets(len(frame)):
        newdata = frame.take(rows).set_axis(frame.index[: len(rows)])
        with expect_rejection(term):
            model_matrix(f"~ {term}", frame, newdata=newdata, context=CONTEXT)


@pytest.mark.parametrize("term", FITTED_TERMS)
@pytest.mark.parametrize("model", MODELS)
def test_every_fitter_predicts_its_fitted_values_or_names_the_term(model, term):
    make_data, fitter, arguments = MODELS[model]
    frame = make_data()
    formula = arguments["formula"].replace("z", term)
    fit = fitter(**arguments | {"formula": formula}, data=frame, context=CONTEXT)
    expected = fit.probabilities()
    rows_per_case = len(frame) // len(expected)
    subsets = draw_subsets(len(expected))
    for cases in subsets[:2] + subsets[3:]:
        newdata = frame.take((rows_per_case * cases[:, None] + np.arange(rows_per_case)).ravel())
        if term in ROW_DEPENDENT_TERMS:
            with expect_rejection(term):
                fit.probabilities(newdata)
        else:
            actual = fit.probabilities(newdata)
            np.testing.assert_allclose(actual, expected.loc[actual.index], rtol=1e-9)


@pytest.mark.parametrize("term", ["c(0, 2, 4, 5)", "I(x * c(0, 2, 4, 5))", "gl(2, 2)"])
def test_vector_of_the_data_length_is_not_matched_to_newdata_by_position(term):
    frame = pd.DataFrame({"x": [1.0, 2, 3, 4]})
    with expect_rejection(term):
        model_matrix(f"~ x + {term}", frame, newdata=frame[::-1])


@pytest.mark.parametrize("term", ["doses", "I(x * doses[, 1])", "rowSums(doses)"])
def test_matrix_of_the_caller_is_not_matched_to_newdata_by_position(term):
    frame, context = pd.DataFrame({"x": [1.0, 2, 3, 4]}), {"doses": np.arange(8.0).reshape(4, 2)}
    with expect_rejection(term):
        model_matrix(f"~ x + {term}", frame, newdata=frame[::-1], context=context)


def test_positional_term_allows_comparisons_of_another_variable():
    frame = make_frame()
    actual = avg_comparisons(glm("b ~ x + g + gl(2, 200)", binomial, frame), variables="g")
    fit = glm("b ~ x + g + half", binomial, frame.assign(half=frame.index >= 200))
    np.testing.assert_allclose(actual.estimate, avg_comparisons(fit, variables="g").estimate)


def test_context_function_with_column_statistics_is_rejected_in_predictions_and_slopes():
    fit = glm("b ~ zscore(x)", binomial, make_frame(), context=CONTEXT)
    with expect_rejection("zscore(x)"):
        predict(fit, {"x": [1, 2, 3]})
    with expect_rejection("zscore(x)"):
        avg_slopes(fit)


def test_mean_imputation_in_a_context_function_is_rejected():
    frame = make_frame(5000)
    frame.loc[77, "x"] = np.nan
    context = {"impute": lambda x: np.where(np.isnan(x), np.nanmean(x), x)}
    with expect_rejection("impute(x)"):
        predict(glm("b ~ impute(x)", binomial, frame, context=context), frame[70:80])


def test_random_context_function_is_rejected_on_the_unchanged_data():
    frame = make_frame()
    with expect_rejection("jitter(x)"):
        predict(glm("b ~ jitter(x)", binomial, frame, context=CONTEXT), frame)


def test_context_function_whose_closure_changed_after_the_fit_is_rejected():
    power = 1
    fit = glm("b ~ raised(z)", binomial, make_frame(), context={"raised": lambda z: z**power})
    power = 2
    with pytest.raises(CatregError, match=r"raised\(z\).*variable that has changed since the fit"):
        predict(fit, {"z": 3})


def test_row_wise_context_function_has_the_slopes_of_its_formula():
    frame = make_frame()
    actual = avg_slopes(glm("b ~ softplus(x)", binomial, frame, context=CONTEXT))
    expected = avg_slopes(glm("b ~ log1p(exp(x))", binomial, frame))
    assert actual.estimate.item() == pytest.approx(expected.estimate.item(), rel=1e-7)


def test_context_function_is_tested_once_at_the_first_prediction():
    lengths = []

    def record_square(x):
        lengths.append(len(x))
        return x**2

    fit = glm("b ~ square(x)", binomial, make_frame(), context={"square": record_square})
    assert lengths == [400]
    predict(fit, {"x": 1})
    lengths.clear()
    predict(fit, {"x": [1, 2]})
    assert lengths == [2]


def test_unpickled_fit_keeps_its_fitted_lookups():
    frame = make_frame()
    fit = glm("b ~ I(abs(x - x[1])) + poly(z, 2)", binomial, frame)
    actual = predict(pickle.loads(pickle.dumps(fit)), frame[5:9])
    np.testing.assert_allclose(actual, predict(fit)[5:9], rtol=1e-10)
