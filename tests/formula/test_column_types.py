"""A column of newdata is converted to its training type, or rejected."""

import numpy as np
import pandas as pd
import pytest
from support import make_frame

from catreg import *

NOON = pd.Timestamp("2020-01-01 12:00", tz="Asia/Tokyo")


def make_time_frame(origin=NOON):
    frame = make_frame()
    return frame.assign(t=origin + pd.to_timedelta(np.round(180 * frame.x), "min"))


@pytest.mark.parametrize("term", ["t", "hour(t)", "as.Date(t)", 'format(t, "%p")', "get_hour(t)"])
@pytest.mark.parametrize(
    "time",
    [
        "2020-01-01 12:00",
        "2020-01-01T03:00Z",
        NOON.tz_localize(None),
        NOON.tz_convert("America/New_York"),
        NOON.timestamp(),
    ],
)
def test_time_in_newdata_is_read_in_the_fitted_zone(term, time):
    frame = make_time_frame(NOON + pd.Timedelta(hours=6))
    fit = glm(f"b ~ {term}", binomial, frame, context={"get_hour": lambda t: t.hour})
    assert predict(fit, {"t": time}).item() == predict(fit, {"t": NOON}).item()


def test_text_with_offsets_on_both_sides_of_a_clock_change_gives_the_fitted_values():
    frame = make_time_frame(pd.Timestamp("2024-10-27 01:00", tz="Europe/Paris"))
    fit = glm("b ~ t + hour(t)", binomial, frame)
    np.testing.assert_allclose(predict(fit, frame.astype({"t": str})), predict(fit), atol=1e-9)


@pytest.mark.parametrize("time", ["2024-10-27 02:30", "2024-03-31 02:30"])
def test_repeated_or_skipped_local_time_is_rejected(time):
    fit = glm("b ~ t", binomial, make_time_frame(pd.Timestamp("2024-10-27", tz="Europe/Paris")))
    with pytest.raises(CatregError, match="twice or never in the time zone of t, Europe/Paris"):
        predict(fit, {"t": time})


def test_text_with_and_without_offsets_is_rejected():
    fit = glm("b ~ t", binomial, make_time_frame())
    with pytest.raises(CatregError, match=r"Cannot evaluate t: .*zone"):
        predict(fit, {"t": ["2020-01-01 12:00+01:00", "2020-01-01 12:00"]})


@pytest.mark.parametrize("time", [NOON, "2020-01-01 12:00+09:00"])
def test_time_with_a_zone_is_rejected_by_a_fit_without_a_zone(time):
    fit = glm("b ~ t", binomial, make_time_frame(NOON.tz_localize(None)))
    with pytest.raises(CatregError, match="t was fitted without a time zone"):
        predict(fit, {"t": time})


def test_missing_time_gives_a_missing_prediction():
    fit = glm("b ~ t", binomial, make_time_frame())
    for times in ["2020-01-01 12:00", None], [NOON, pd.NaT]:
        assert predict(fit, {"t": times}).isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("fitted_type", "new_type"),
    [
        ("numbers", "durations"),
        ("numbers", "dates"),
        ("durations", "dates"),
        ("dates", "durations"),
    ],
)
def test_numbers_dates_and_durations_are_not_interchanged(fitted_type, new_type):
    frame = make_frame()
    days = np.round(100 * frame.x)
    durations = pd.to_timedelta(days, "D")
    columns = {"numbers": days, "durations": durations, "dates": pd.Timestamp(0) + durations}
    fit = glm("b ~ days", binomial, frame.assign(days=columns[fitted_type]))
    message = f"days was fitted as {fitted_type}, but newdata holds {new_type}"
    with pytest.raises(CatregError, match=message):
        predict(fit, {"days": columns[new_type]})


def test_duration_in_newdata_takes_the_fitted_unit():
    frame = make_frame().assign(wait=lambda table: pd.to_timedelta(np.round(9 * table.x), "D"))
    fit = glm("b ~ wait", binomial, frame)
    actual = predict(fit, {"wait": pd.Timedelta(hours=36)}).item()
    assert actual == pytest.approx(coef(fit) @ [1, 1.5], rel=1e-12)


@pytest.mark.parametrize("dtype", [str, int])
def test_categorical_in_newdata_does_not_turn_values_into_level_indices(dtype):
    frame = make_frame().assign(k=lambda table: (10 * table.k).astype(dtype))
    fit = glm("b ~ as.numeric(k)", binomial, frame)
    np.testing.assert_allclose(predict(fit, frame.astype({"k": "category"})), predict(fit))


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I(days >= hours)", [0, 1, 1]),
        ("I(hours / days)", [1.5, 0.25, 1]),
        ("I((days + days) - hours)", [0.5, 3.5, 3]),
        ("I(days > limit)", [0, 0, 1]),
        ("day(start + hours)", [2, 1, 4]),
        ("I(hours / 3600 + days)", [37, 14, 75]),
    ],
)
def test_durations_in_different_units_are_combined_in_one_unit(term, expected):
    frame = pd.DataFrame(
        {
            "days": pd.to_timedelta([1, 2, 3], "D"),
            "hours": pd.to_timedelta([36, 12, 72], "h"),
            "start": pd.Timestamp("2020-01-01"),
        }
    )
    actual = model_matrix(f"~ {term}", frame, context={"limit": pd.Timedelta(hours=50)})
    assert actual.iloc[:, -1].tolist() == expected
