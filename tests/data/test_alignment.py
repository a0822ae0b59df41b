"""Vectors passed separately from the data are matched to the correct rows, or rejected."""

import numpy as np
import pandas as pd
import pytest
from support import MODELS, make_frame

from catreg import *

AMBIGUOUS = "by index label or by position"
TRIP_INDEX = ["individual", "mode"]


@pytest.fixture
def frame():
    frame = make_frame()
    return frame.assign(w=1 + 4 * frame.b * (frame.x > 0))


def estimate(data, formula="b ~ x", **options):
    return coef(glm(formula, binomial, data, **options)).to_numpy()


def test_series_is_matched_by_label_on_permuted_and_filtered_rows(frame):
    rows = frame.sort_values("x").iloc[50:]
    assert estimate(rows, weights=frame.w) == pytest.approx(estimate(rows, weights="w"))


@pytest.fixture(params=["weights", "offset", "subset", "context"])
def vector_case(request, frame):
    """Shuffled data, the name of a column, and a function that fits with a vector in its role."""
    argument = request.param
    shuffled = frame.assign(keep=frame.z > frame.z.median()).sample(frac=1, random_state=2)

    def estimate_with(vector):
        if argument == "context":
            return estimate(shuffled, "b ~ x + v", context={"v": vector})
        return estimate(shuffled, **{argument: vector})

    return shuffled, {"weights": "w", "subset": "keep"}.get(argument, "z"), estimate_with


def test_default_index_on_permuted_rows_is_resolved_by_the_column_of_that_name(vector_case):
    shuffled, name, estimate_with = vector_case
    column = shuffled[name]
    expected = estimate_with(column.to_numpy())
    for vector in column.reset_index(drop=True), column.sort_index():
        assert estimate_with(vector) == pytest.approx(expected)


def test_default_index_on_permuted_rows_is_otherwise_rejected(vector_case):
    shuffled, name, estimate_with = vector_case
    values = shuffled[name].to_numpy()
    for vector in (
        pd.Series(values),
        pd.Series(values, name="x"),
        pd.Series(values[::-1], name=name),
    ):
        with pytest.raises(CatregError, match=f"{AMBIGUOUS}: its index is the default 0 to 399"):
            estimate_with(vector)


def test_other_index_on_permuted_rows_is_matched_by_label(vector_case):
    shuffled, name, estimate_with = vector_case
    actual = estimate_with(shuffled[name].iloc[::-1].rename(None))
    assert actual == pytest.approx(estimate_with(shuffled[name].to_numpy()))


def test_default_index_is_accepted_where_labels_and_positions_give_the_same_values(frame):
    rows = frame.sort_values(["w", "x"]).reset_index(drop=True).sort_values(["w", "z"])
    actual = estimate(rows, weights=pd.Series(rows.w.to_numpy()))
    assert actual == pytest.approx(estimate(frame, weights="w"))


def test_series_matched_by_position_follows_its_rows_into_updated_data(frame):
    rows = frame.sort_values("x")
    fit = glm("b ~ x", binomial, rows, weights=rows.w.reset_index(drop=True))
    actual = coef(update(fit, data=rows.iloc[50:])).to_numpy()
    assert actual == pytest.approx(estimate(rows.iloc[50:], weights="w"))


def test_series_is_rejected_on_a_repeated_index(frame):
    stacked = pd.concat([frame[:200], frame[200:].reset_index(drop=True)])
    with pytest.raises(CatregError, match=f"weights can be matched .* {AMBIGUOUS}.*to_numpy"):
        estimate(stacked, weights=frame.w)
    assert estimate(stacked, weights=stacked.w) == pytest.approx(estimate(frame, weights="w"))


@pytest.mark.parametrize("argument", ["weights", "offset", "subset"])
def test_series_is_rejected_on_a_partly_matching_index(frame, argument):
    vector = (frame.w > 1 if argument == "subset" else frame.w).iloc[:300]
    with pytest.raises(CatregError, match=f"{argument} .* lacks the data's labels 300, 301"):
        estimate(frame.iloc[100:], **{argument: vector})


@pytest.mark.parametrize("index", [range(1, 401), [f"r{i}" for i in range(400)]])
def test_series_is_matched_by_position_where_no_label_contradicts_it(frame, index):
    actual = estimate(frame.set_axis(index), weights=frame.w)
    assert actual == pytest.approx(estimate(frame, weights="w"))


def test_flat_series_on_a_multiindex_needs_the_name_of_a_level():
    trips = data("TravelMode")
    long = dfidx(trips, idx=TRIP_INDEX, choice="choice")
    with pytest.raises(CatregError, match=AMBIGUOUS):
        mlogit("choice ~ gcost", long, weights=trips["size"])
    by_case = long["size"].groupby(level="individual").first()
    expected = coef(mlogit("choice ~ gcost", long, weights="size")).to_dict()
    assert coef(mlogit("choice ~ gcost", long, weights=by_case)).to_dict() == pytest.approx(
        expected
    )


def test_integer_subset_is_rejected_where_labels_and_positions_differ(frame):
    rows = frame.sort_values("x")
    with pytest.raises(CatregError, match=r"as index labels and as positions.*pd\.Index"):
        estimate(rows, subset=np.flatnonzero(rows.g == "b"))
    expected = estimate(frame, subset="g == 'b'")
    assert estimate(rows, subset=rows.index[rows.g == "b"]) == pytest.approx(expected)
    assert estimate(frame, subset=np.flatnonzero(frame.g == "b")) == pytest.approx(expected)


def test_subset_labels_do_not_multiply_the_rows_of_a_repeated_index(frame):
    rows = frame.set_axis(np.arange(400) // 2)
    assert nobs(glm("b ~ x", binomial, rows, subset=rows.index[:100])) == 100
    with pytest.raises(CatregError, match="both repeat labels"):
        estimate(rows, subset=rows.index[:101])


def test_pandas_column_expression_is_evaluated_in_the_data(frame):
    assert nobs(glm("Sex ~ Age", binomial, data("Arthritis"), subset=pd.col("Age") > 30)) == 77
    assert estimate(frame, weights=pd.col("w")) == pytest.approx(estimate(frame, weights="w"))
    with pytest.raises(CatregError, match="Cannot evaluate subset"):
        estimate(frame, subset=pd.col("absent") > 0)


def test_frames_in_scope_are_matched_by_label(frame):
    rows, context = frame.sort_values("x"), {"other": frame, "block": frame[["x", "z"]]}
    expected = estimate(frame, "b ~ x + z")
    assert estimate(rows, "b ~ other$x + z", context=context) == pytest.approx(expected)
    assert estimate(rows, "b ~ block", context=context) == pytest.approx(expected)


def test_lookup_vectors_are_not_matched_to_rows(frame):
    rows, context = frame.iloc[:200], {"full": frame.x, "keys": pd.Series([0] * 399 + [3])}
    actual = estimate(rows, "b ~ I(x - mean(full)) + I(k %in% keys)", context=context)
    expected = estimate(rows.assign(x=rows.x - frame.x.mean()), "b ~ x + I(k %in% c(0, 3))")
    assert actual == pytest.approx(expected)


def test_series_in_dict_data_are_matched_by_label_or_rejected(frame):
    shuffled = frame.sample(frac=1, random_state=1)
    assert estimate({"b": shuffled.b, "x": frame.x}) == pytest.approx(estimate(frame))
    with pytest.raises(CatregError, match="order of 'z' is ambiguous"):
        estimate({"b": shuffled.b, "x": frame.x, "z": shuffled.z.to_numpy()})


def test_mlogit_vectors_refer_to_the_input_rows():
    trips = data("TravelMode").astype({"individual": int})
    trips = trips.sort_values("individual", ascending=False, kind="stable").reset_index(drop=True)

    def estimate_cost(formula="choice ~ wait + gcost", **options):
        fit = mlogit(formula, trips, chid_var="individual", alt_var="mode", **options)
        return coef(fit)["gcost"]

    expected = [estimate_cost(weights="size"), estimate_cost(subset="income > 30"), estimate_cost()]
    assert [
        estimate_cost(weights=trips["size"].to_numpy()),
        estimate_cost(subset=(trips.income > 30).to_numpy()),
        estimate_cost("choice ~ delay + gcost", context={"delay": trips.wait.to_numpy()}),
    ] == pytest.approx(expected)


def test_mlogit_vectors_follow_wide_data_into_long_form():
    wide = data("Fishing").sample(300, random_state=1)
    wide["w"] = np.arange(300) % 3 + 1
    options = {"varying": list(wide.columns[1:9]), "data": wide}
    expected = coef(mlogit("mode ~ price", weights="w", subset="income > 2000", **options))
    is_selected = wide.income > 2000
    for subset in is_selected.to_numpy(), is_selected.sort_index(), wide.index[is_selected]:
        fit = mlogit("mode ~ price", weights=wide.w.to_numpy(), subset=subset, **options)
        assert coef(fit).to_dict() == pytest.approx(expected.to_dict())


def test_stored_vectors_follow_their_rows_into_updated_data(frame):
    fit = glm("b ~ x + v", binomial, frame, weights=frame.w.to_numpy(), context={"v": [*frame.z]})
    for rows in frame.sort_values("x"), frame[frame.k > 0], frame.assign(x=frame.x**3):
        expected = estimate(rows, "b ~ x + z", weights="w")
        assert coef(update(fit, data=rows)).to_numpy() == pytest.approx(expected)
    for rows in frame.sort_values("x"), frame[frame.k > 0]:
        with pytest.raises(CatregError, match=r"weights was given as a vector .* again"):
            update(fit, data=rows.reset_index(drop=True))


def test_vector_offset_error_names_the_remedy(frame):
    fit = glm("b ~ x", binomial, frame, offset=frame.z.to_numpy())
    with pytest.raises(CatregError, match=r'given as a vector.*offset="column"'):
        predict(fit, frame.head(3))


def test_stored_matrix_predicts_only_its_own_rows(frame):
    fit = glm("b ~ block + g", binomial, frame, context={"block": frame[["x", "z"]].to_numpy()})
    assert predict(fit, frame).to_numpy() == pytest.approx(predict(fit).to_numpy())
    assert len(avg_comparisons(fit, variables="g")) == 2
    with pytest.raises(CatregError, match="block cannot be evaluated on newdata"):
        predict(fit, frame.sort_values("x").reset_index(drop=True))


@pytest.mark.parametrize("term", ["x", "poly(x, 2)", "ns(x, 3)", "z + offset(x)"])
def test_infinite_value_in_newdata_is_rejected(frame, term):
    fit = glm(f"b ~ {term}", binomial, frame)
    with pytest.raises(CatregError, match="infinite in rows 0 of newdata"):
        avg_predictions(fit, newdata=pd.DataFrame({"x": [np.inf, 0.0], "z": 1}))
    assert predict(fit, {"x": [np.nan, 0.0], "z": 1}).isna().tolist() == [True, False]


INDEX_BUILDERS = {
    "permuted": lambda rows: rows.index,
    "reset": lambda rows: pd.RangeIndex(len(rows)),
    "repeated": lambda rows: rows.index // 2,
    "shifted": lambda rows: rows.index + len(rows) // 2,
    "multilevel": lambda rows: pd.MultiIndex.from_arrays([rows.index // 7, rows.index % 7]),
}


@pytest.mark.parametrize("model", MODELS)
def test_any_index_and_row_order_gives_one_fit_or_an_error(model):
    make_data, fitter, arguments = MODELS[model]
    original = make_data()
    original["keep"] = original.cluster < 12
    original.loc[4, "z"] = np.nan
    shuffled = original.sample(frac=1, random_state=3)
    if "R" in arguments:
        # Simulation draws are assigned in the order in which the cases appear.
        shuffled = shuffled.sort_values("case", kind="stable")
    expected = coef(fitter(data=original, weights="w", subset="keep", **arguments)).to_numpy()

    def check_fit(rows, weights, subset, vector):
        formula = arguments["formula"].replace("z", "v")
        options = arguments | {"formula": formula, "context": {"v": vector}}
        fit = fitter(data=rows, weights=weights, subset=subset, **options)
        assert coef(fit).to_numpy() == pytest.approx(expected, abs=1e-5)

    for name, build_index in INDEX_BUILDERS.items():
        rows = shuffled.set_axis(build_index(shuffled))
        check_fit(rows, rows.w.to_numpy(), rows.keep, rows.z.tolist())
        if name in ("permuted", "multilevel"):
            reverse = rows.iloc[::-1]
            check_fit(rows, reverse.w, reverse.keep, reverse.z)
        elif name != "reset":
            with pytest.raises(CatregError, match=AMBIGUOUS):
                check_fit(rows, "w", "keep", original.z)
