"""A fit and its predictions do not depend on the type of the table or vector."""

import numpy as np
import pandas as pd
import pytest

from catreg import *

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

FORMULA = "Improved ~ Treatment + Sex + Age + old"
BASE_FRAME = data("Arthritis").assign(
    Treatment=lambda d: d["Treatment"].cat.reorder_categories(["Treated", "Placebo"]),
    Sex=lambda d: d["Sex"].astype(str).mask(d["ID"] == 9),
    Age=lambda d: d["Age"].mask(d["ID"] == 57),
    old=lambda d: d["ID"] % 3 == 0,
    w=lambda d: d["ID"] % 4 + 1,
)
ENUMS = {x: pl.Enum(BASE_FRAME[x].cat.categories.tolist()) for x in ("Treatment", "Improved")}


def convert_to_polars(frame):
    return pl.from_pandas(frame.astype(dict.fromkeys(ENUMS, "str"))).cast(ENUMS)


TABLE_CONVERTERS = {
    "repeated index": lambda d: d.set_axis([0] * len(d)),
    "text index": lambda d: d.set_axis([f"r{i}" for i in d["ID"]]),
    "multi-level index": lambda d: d.set_index([d["old"].to_numpy(), d["w"].to_numpy()]),
    "nullable": lambda d: d.convert_dtypes(),
    "arrow dtypes": lambda d: pa.Table.from_pandas(d).to_pandas(types_mapper=pd.ArrowDtype),
    "objects": lambda d: d.astype(dict.fromkeys(["Sex", "Age", "old", "w"], object)),
    "narrow numbers": lambda d: d.astype({"Age": "float32", "w": "uint8"}),
    "other columns repeated": lambda d: pd.concat([d, d[["ID"]]], axis=1),
    "other names not text": lambda d: d.rename(columns={"ID": 0}),
    "polars": convert_to_polars,
    "polars categorical": lambda d: convert_to_polars(d).cast({"Sex": pl.Categorical}),
    "lazy polars": lambda d: convert_to_polars(d).lazy(),
    "arrow": pa.Table.from_pandas,
    "dict of series": lambda d: dict(d.items()),
    "dict of polars series": lambda d: convert_to_polars(d).to_dict(),
    "dict of arrow arrays": lambda d: {name: pa.array(x) for name, x in d.items()},
}
VECTOR_CONVERTERS = {
    "list": lambda x: x.tolist(),
    "array": lambda x: x.to_numpy(),
    "shuffled series": lambda x: x.sample(frac=1, random_state=1),
    "series without the labels": lambda x: x.reset_index(drop=True),
    "nullable": lambda x: x.convert_dtypes(),
    "arrow dtype": lambda x: x.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "arrow": pa.array,
    "chunked arrow": lambda x: pa.chunked_array([pa.array(x)]),
}


@pytest.mark.parametrize("convert", TABLE_CONVERTERS.values(), ids=TABLE_CONVERTERS)
@pytest.mark.parametrize("fitter", [polr, multinom])
def test_each_table_type_gives_the_same_fit(fitter, convert):
    expected = fitter(FORMULA, BASE_FRAME, weights="w", subset="Age > 25")
    fit = fitter(FORMULA, convert(BASE_FRAME), weights="w", subset="Age > 25")
    assert fit.spec.labels == expected.spec.labels
    assert fit.estimates == pytest.approx(expected.estimates, rel=1e-10)
    np.testing.assert_allclose(
        predict(fit, newdata=convert(BASE_FRAME.head(12)), type="probs"),
        predict(expected, newdata=BASE_FRAME.head(12), type="probs"),
    )


@pytest.mark.parametrize("convert", VECTOR_CONVERTERS.values(), ids=VECTOR_CONVERTERS)
def test_weights_subset_and_offset_may_be_any_vector(convert):
    formula = "Improved != 'None' ~ Treatment"
    expected = glm(formula, binomial, BASE_FRAME, weights="w", subset="!old", offset="ID/100")
    vectors = {
        "weights": BASE_FRAME["w"],
        "subset": ~BASE_FRAME["old"],
        "offset": BASE_FRAME["ID"] / 100,
    }
    fit = glm(formula, binomial, BASE_FRAME, **{name: convert(x) for name, x in vectors.items()})
    assert fit.estimates == pytest.approx(expected.estimates, rel=1e-10)


def test_a_subset_vector_is_not_confused_with_a_column_of_that_name():
    assert (
        nobs(polr("Improved ~ ID", BASE_FRAME.assign(subset=True), subset=BASE_FRAME["old"])) == 28
    )


def test_column_names_are_converted_to_strings():
    numbered = BASE_FRAME[["Improved", "ID"]].set_axis([0, 1], axis=1)
    assert coef(polr("`0` ~ .", numbered)).index.tolist() == ["`1`"]
    multi_level = numbered.set_axis(pd.MultiIndex.from_tuples([("y", ""), ("id", "a")]), axis=1)
    assert coef(polr("y ~ .", multi_level)).index.tolist() == ["id.a"]


def test_a_repeated_name_in_the_formula_is_rejected():
    with pytest.raises(CatregError, match="several columns named 'Age'"):
        polr(FORMULA, pd.concat([BASE_FRAME, BASE_FRAME[["Age"]]], axis=1))


def test_mixed_objects_are_text_and_containers_are_rejected():
    mixed = {"x": pd.array([1, "1", "b", None, 2.5], object)}
    assert model_matrix("~ x", mixed).sum().to_dict() == {"(Intercept)": 4, "xb": 1, "x2.5": 1}
    with pytest.raises(CatregError, match=r"x: it holds \[1\], not numbers or text"):
        model_matrix("~ x", {"x": [[1], [2, 3]]})


@pytest.mark.parametrize(
    "row", [BASE_FRAME.iloc[3], [BASE_FRAME.iloc[3].to_dict()], BASE_FRAME.iloc[3].to_dict()]
)
def test_one_new_row_may_be_a_series_or_a_dict(row):
    fit = polr(FORMULA, BASE_FRAME)
    np.testing.assert_allclose(fit.probabilities(row), fit.probabilities(BASE_FRAME.iloc[[3]]))


def test_path_is_rejected_as_data():
    with pytest.raises(CatregError, match="read_data"):
        polr(FORMULA, "trial.csv")


def test_neither_the_frame_nor_the_fit_can_change_the_other():
    frame = BASE_FRAME.rename(columns={"ID": 0})
    before = frame.copy()
    fit = polr(FORMULA, frame, weights=frame["w"].to_numpy())
    predicted = predict(fit, newdata=frame, type="probs")
    pd.testing.assert_frame_equal(frame, before)
    frame.loc[:, "Age"] = 0.0
    with pytest.warns(CatregWarning, match="has changed since the fit"):
        assert update(fit).estimates == pytest.approx(fit.estimates)
    pd.testing.assert_frame_equal(predict(fit, newdata=before, type="probs"), predicted)


def test_subset_labels_may_not_be_missing():
    with pytest.raises(CatregError, match="subset lists <NA>"):
        polr(FORMULA, BASE_FRAME, subset=[5, 6, pd.NA, 7])
