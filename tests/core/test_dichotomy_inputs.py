"""The forms in which dichotomies are specified, and the names that they receive."""

import numpy as np
import pytest

from catreg import *

TREE = {"home": "not.work", "work": ["parttime", "fulltime"]}


def test_numpy_integers_act_as_integers():
    assert len(continuationLogits(np.int64(3))) == 2
    assert nobs(models(nestedlogit("partic ~ hincome", TREE, data("Womenlf")), np.int64(1))) == 263


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a b", "a.b"), ("1st", "X1st"), ("_a", "X_a"), (".2", "X.2"), ("if", "if."), ("é", "é")],
)
def test_names_are_syntactic(name, expected):
    assert list(logits({name: dichotomy("a", "b")})) == [expected]


def test_colliding_names_raise():
    with pytest.raises(CatregError, match="both become"):
        continuationLogits(["a b", "a-b", "c"])


def test_dict_names_the_sides():
    assert list(as_dichotomies(TREE)) == ["home_v_work", "parttime_v_fulltime"]


def test_array_receives_default_labels():
    splits = as_dichotomies(np.array([[0, 1, 1], [np.nan, 0, 1]]))
    assert (list(splits), splits.levels) == (["d_1", "d_2"], ["A", "B", "C"])


def test_long_predictions_are_grouped_by_dichotomy():
    fit = nestedlogit("partic ~ hincome", TREE, data("Womenlf"))
    prediction = predict(fit, {"hincome": [10, 20]}, model="dichotomies")
    table = as_data_frame(prediction)
    assert table["hincome"].tolist() == [10, 20, 10, 20]
    np.testing.assert_array_equal(table["logit"], prediction.logit.to_numpy().T.ravel())
