"""The Wald tests of one ``clm`` count frequency weights."""

import pytest

from catreg import *


@pytest.mark.parametrize("test_type", [1, 2, 3])
def test_weighted_anova_equals_that_of_repeated_rows(test_type):
    housing, formula = data("housing"), "Sat ~ Infl * Type + Cont"
    housing.loc[housing.index[:2], "Freq"] = 0
    expected = anova(clm(formula, housing.loc[housing.index.repeat(housing.Freq)]), type=test_type)
    table = anova(clm(formula, housing, weights="Freq"), type=test_type)
    assert table["Chisq"].to_numpy() == pytest.approx(expected["Chisq"].to_numpy())
