"""A column that ``dfidx(opposite=)`` may have negated is never oriented by assumption."""

import numpy as np
import pytest

from catreg import *

FORMULA = "choice ~ wait + gcost"
INDEX = ["individual", "mode"]
TRIPS = data("TravelMode")
CENTERED_TRIPS = TRIPS.assign(gcost=TRIPS["gcost"] - 100)


@pytest.mark.parametrize(
    ("training_data", "newdata"),
    [(TRIPS, CENTERED_TRIPS), (CENTERED_TRIPS, TRIPS), (CENTERED_TRIPS, CENTERED_TRIPS)],
    ids=["newdata", "training data", "both"],
)
def test_mixed_signs_require_a_record_of_negation(training_data, newdata):
    fit = mlogit(FORMULA, dfidx(training_data, INDEX, opposite="gcost"))
    expected = predict(mlogit(FORMULA, training_data, idx=INDEX), newdata).to_numpy()
    negated, original = dfidx(newdata, INDEX, opposite="gcost"), dfidx(newdata, INDEX)
    for frame, record in (negated, ["gcost"]), (original, []):
        frame.attrs.clear()
        with pytest.raises(CatregError, match=r"'gcost' is already negated.*attrs\[.opposite.\]"):
            predict(fit, frame)
        frame.attrs["opposite"] = record
        np.testing.assert_allclose(predict(fit, frame), expected, rtol=1e-6)


def test_column_of_zeros_requires_no_record():
    fit = mlogit(FORMULA, dfidx(TRIPS, INDEX, opposite="gcost"))
    newdata = TRIPS.assign(gcost=0)
    expected = predict(mlogit(FORMULA, TRIPS, idx=INDEX), newdata)
    np.testing.assert_allclose(predict(fit, newdata), expected, rtol=1e-6)


def test_negation_by_the_fitter_requires_no_record():
    fit = mlogit(FORMULA, CENTERED_TRIPS, idx=INDEX, opposite="gcost")
    np.testing.assert_allclose(predict(fit, CENTERED_TRIPS), fitted(fit, outcome=False))


TOOLS = {
    "predict": lambda fit: predict(fit, fit.data),
    "typical set": predict,
    "wtp": lambda fit: wtp(fit, "gcost"),
    "effects": lambda fit: effects(fit, "gcost"),
    "market_shares": market_shares,
    "logsum": logsum,
    "avg_slopes": lambda fit: avg_slopes(fit, variables="gcost").estimate,
    "avg_comparisons": lambda fit: avg_comparisons(fit, variables="gcost").estimate,
    "datagrid": lambda fit: predictions(fit, datagrid(model=fit, gcost=[-5, 5])).estimate,
    "counterfactual": lambda fit: (
        predictions(fit, datagrid(model=fit, gcost=[-5], grid_type="counterfactual")).estimate
    ),
    "slopes at the mean": lambda fit: slopes(fit, newdata="mean", variables="gcost").estimate,
    "ggpredict": lambda fit: ggpredict(fit, "gcost [-5, 5]").to_frame().select_dtypes("number"),
}


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_frames_that_tools_build_have_the_original_sign(tool):
    fit = mlogit(FORMULA, dfidx(CENTERED_TRIPS, INDEX, opposite="gcost"))
    expected = tool(mlogit(FORMULA, dfidx(CENTERED_TRIPS, INDEX)))
    np.testing.assert_allclose(tool(fit), expected, rtol=1e-5)
