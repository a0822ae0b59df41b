"""What the transcripts cannot compare with R: prediction, dates and the caller's values."""

import datetime

import numpy as np
import pandas as pd
import pytest

from catreg import *

women = data("Womenlf")
start = pd.Timestamp("2020-01-01")
visits = pd.DataFrame({"day": start + pd.to_timedelta([0, 31, 400], "D")})
visits["time"] = (visits["day"] + pd.Timedelta(hours=23)).dt.tz_localize("America/New_York")


@pytest.mark.parametrize(
    "term",
    [
        "ave(hincome, region)",
        "rank(hincome)",
        "reorder(region, hincome)",
        "fct_rev(region)",
        "I(hincome/diff(range(hincome)))",
        "I(hincome - weighted.mean(hincome, hincome))",
        "factor(hincome %/% 20, levels = unique(hincome %/% 20))",
        "poly(cbind(hincome, log(hincome)), 2)",
    ],
)
@pytest.mark.parametrize("rows", [1, 7])
def test_new_rows_are_coded_as_the_fitted_rows_were(term, rows):
    actual = model_matrix(f"~ {term}", women, newdata=women.tail(rows))
    pd.testing.assert_frame_equal(actual, model_matrix(f"~ {term}", women).tail(rows))


def evaluate_term(term, **arguments):
    return model_matrix(f"~ {term}", visits, **arguments).iloc[:, 1].tolist()


def test_dates_count_days_and_times_count_seconds():
    assert evaluate_term("day") == [18262, 18293, 18662]
    assert evaluate_term("time") == [time.timestamp() for time in visits["time"]]


def test_time_components_are_extracted_in_the_column_zone():
    assert evaluate_term("hour(time)") == [23, 23, 23]
    assert evaluate_term("as.Date(time)") == evaluate_term("day")
    assert evaluate_term('I(time < "2020-01-02")') == [1, 0, 0]


def test_a_date_compares_with_text_and_with_the_callers_date():
    cutoff = datetime.date(2020, 2, 1)  # noqa: F841
    assert model_matrix("~ I(day >= cutoff)", visits).iloc[:, 1].tolist() == [0, 1, 1]
    assert evaluate_term('I(day >= "2020-02-01")') == [0, 1, 1]


@pytest.mark.parametrize("day", ["2020-01-11", datetime.date(2020, 1, 11), 18272])
def test_a_new_date_may_be_text_a_date_or_its_number(day):
    assert evaluate_term("day", newdata={"day": [day]}) == [18272]


def test_ambiguous_date_format_is_rejected():
    with pytest.raises(CatregError, match="'01/02/2020' cannot be read as dates"):
        evaluate_term('I(day > "01/02/2020")')


def test_difference_of_times_needs_units():
    with pytest.raises(CatregError, match="difftime"):
        evaluate_term("I(time - day)")
    assert evaluate_term('difftime(time, day, units = "hours")') == [23, 23, 23]


def test_contrasts_may_be_a_matrix_in_the_caller_scope():
    steps = np.array([[-1.0], [1.0]])
    coded = model_matrix("~ C(children, steps)", women).iloc[:, 1]
    np.testing.assert_array_equal(coded, steps[women["children"].cat.codes, 0])


def test_a_basis_must_have_its_training_column_count_in_newdata():
    context = {"basis": lambda x: np.column_stack([x, x**2, x**3][: 2 if x.max() > 99 else 3])}
    with pytest.raises(CatregError, match="had 3 columns, but has 2 in newdata"):
        model_matrix("~ basis(hincome)", women, newdata={"hincome": 100}, context=context)


def test_wide_choice_data_may_name_its_cases():
    homes = data("Heating").head(3)
    long = dfidx(homes, idx="idcase", choice="depvar", varying=list(homes.columns[2:12]))
    assert long.groupby("idcase")["depvar"].sum().to_dict() == {1: 1, 2: 1, 3: 1}


def test_a_centre_for_each_row_is_rejected():
    with pytest.raises(CatregError, match="one number for each column"):
        model_matrix("~ scale(hincome, log(hincome))", women)
