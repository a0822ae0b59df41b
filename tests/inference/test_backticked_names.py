"""Hypotheses and expressions find the coefficients of non-syntactic column names."""

import pytest
from support import make_frame

from catreg import *


@pytest.mark.parametrize(
    ("fitter", "text", "label"),
    [
        (polr, "`body mass`", "`body mass`"),
        (polr, "`age group`b", "`age group`b"),
        (polr, "`age groupb`", "`age group`b"),
        (polr, "`body mass`:z", "`body mass`:z"),
        (polr, "`body mass:z`", "`body mass`:z"),
        (multinom, "B:`body mass`", "B:`body mass`"),
        (multinom, "`B:body mass`", "B:`body mass`"),
    ],
)
def test_backticked_label(fitter, text, label):
    frame = make_frame().rename(columns={"x": "body mass", "g": "age group"})
    fit = fitter("y ~ `body mass` * z + `age group`", data=frame)
    estimate, error, statistic, _ = coeftest(fit).loc[label]
    table = deltaMethod(fit, f"2 * ({text})")
    assert table.iloc[0, :2].tolist() == pytest.approx([2 * estimate, 2 * error])
    assert linearHypothesis(fit, f"{text} = 0")["Chisq"].iloc[1] == pytest.approx(statistic**2)
