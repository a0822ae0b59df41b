"""cbind, rbind, contrasts and the distribution functions keep labels and reject bad input."""

import numpy as np
import pandas as pd
import pytest

from catreg import *


def test_cbind_keeps_a_repeated_index_and_dtypes():
    frame = data("wine").head(4).set_axis([7, 7, 2, 2])
    result = cbind(frame, [1, 2], flag=True)
    assert result.iloc[:, :-2].equals(frame)
    assert result.iloc[:, -2].tolist() == [1, 2, 1, 2]
    assert result["flag"].all()


def test_reordered_labels_warn_and_match_by_position():
    x = pd.Series([1.0, 2.0], ["a", "b"])
    with pytest.warns(CatregWarning, match="by position"):
        assert cbind(x=x, y=x[::-1])["y"].tolist() == [2, 1]
    with pytest.warns(CatregWarning, match="by position"):
        pnorm(x, x[::-1])


def test_rbind_matches_columns_by_label_and_merges_levels():
    first = pd.DataFrame({"group": pd.Categorical(["b"]), "count": [1]})
    result = rbind(first, pd.DataFrame({"count": [2], "group": ["a"]}))
    assert result["group"].cat.categories.tolist() == ["b", "a"]
    assert result["count"].tolist() == [1, 2]
    assert first["group"].cat.categories.tolist() == ["b"]


def test_cbind_accepts_predictions_with_standard_errors():
    newdata = data("Mroz").head(3)
    fit = glm("lfp ~ age", binomial, data("Mroz"))
    assert "se.fit" in cbind(newdata, predict(fit, newdata, se_fit=True))


def test_contrasts_follow_the_options():
    with options(contrasts=["contr.sum", "contr.poly"]):
        assert contrasts(["a", "b"]).to_numpy().tolist() == [[1], [-1]]


def test_distribution_functions_keep_labels_and_missing_values():
    frame = pd.DataFrame({"a": [0.0, None], "b": [1.0, 2.0]}, ["x", "y"], dtype="Float64")
    result = pnorm(frame, mean=[0, 2])
    assert result.loc["x", "a"] == result.loc["y", "b"] == 0.5
    assert np.isnan(result.loc["y", "a"])


@pytest.mark.parametrize(
    "call",
    [
        lambda: cbind([1, 2], [1, 2, 3]),
        lambda: cbind(np.zeros((2, 2, 2))),
        lambda: rbind(pd.DataFrame({"a": [1]}), pd.DataFrame({"b": [1]})),
        lambda: contrasts([1.5, 2.5]),
        lambda: qnorm(1.5),
        lambda: pnorm("1"),
        lambda: pnorm([1, 2], [1, 2, 3]),
        lambda: dbinom(1, 2.5, 0.5),
        lambda: pchisq(1, -1),
    ],
)
def test_invalid_arguments_raise(call):
    with pytest.raises(CatregError):
        call()
