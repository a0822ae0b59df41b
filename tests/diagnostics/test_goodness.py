"""Measures and tests of fit, on grouped, weighted and single-case data."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from catreg import *

ARTHRITIS, HOUSING, MENARCHE, BEPS = map(data, ["Arthritis", "housing", "menarche", "BEPS"])
ORDINAL = polr("Improved ~ Sex + Treatment + Age", ARTHRITIS)
BINARY = glm("vote == 'Labour' ~ age + gender + Blair", binomial, BEPS)
GROUPED = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, MENARCHE)


@pytest.mark.filterwarnings("ignore:.*expected counts are below")
def test_grouped_trials_count_as_cases():
    counts = np.column_stack([MENARCHE.Menarche, MENARCHE.Total - MENARCHE.Menarche]).ravel()
    cases = {"Age": np.repeat(MENARCHE.Age, MENARCHE.Total), "y": np.repeat([1, 0] * 25, counts)}
    single = glm("y ~ Age", binomial, cases)
    measures = ["McFadden", "Nagelkerke", "Efron", "Tjur", "McKelveyZavoina", "G2"]
    assert list(PseudoR2(GROUPED, measures)) == approx(list(PseudoR2(single, measures)))
    assert pre(GROUPED).epre == approx(pre(single).epre)
    with pytest.warns(CatregWarning, match="tied"):
        assert logitgof(GROUPED).statistic == approx(logitgof(single).statistic)
    pearson = np.sum(residuals(GROUPED, type="pearson") ** 2)
    for fit in GROUPED, single:
        table = saturated_test(fit).to_frame()
        assert list(table["Chisq"]) == approx([deviance(GROUPED), pearson])
        assert list(table["Df"]) == [23, 23]


def test_saturated_test_equals_a_comparison_with_the_saturated_fit():
    saturated = multinom("Sat ~ Infl * Type", HOUSING, weights="Freq")
    fit = polr("Sat ~ Infl + Type", HOUSING, weights="Freq")
    row = saturated_test(fit).to_frame().loc["Deviance"]
    assert row["Chisq"] == approx(deviance(fit) - deviance(saturated))
    assert row["Df"] == saturated.rank - fit.rank
    with pytest.raises(CatregError, match="is saturated"):
        saturated_test(saturated)


def test_saturated_test_warns_of_sparse_cells():
    with pytest.warns(CatregWarning, match="too sparse.*logitgof"):
        saturated_test(ORDINAL)


def test_binary_logitgof_by_its_definition():
    p, y = fitted(BINARY), BEPS.vote == "Labour"
    groups = pd.qcut(p.round(12), 8)
    observed, expected, n = y.groupby(groups).sum(), p.groupby(groups).sum(), groups.value_counts()
    statistic = np.sum((observed - expected) ** 2 / (expected * (1 - expected / n)))
    shuffled = y.astype(int).sample(frac=1, random_state=0)
    for test in logitgof(BINARY, g=8), logitgof(y, p, 8), logitgof(shuffled, p, 8):
        assert (test.statistic, test.df) == approx((statistic, 6))
    assert list(test.observed["1"]) == list(observed)
    assert str(logitgof(y, p)).startswith(
        "\tHosmer and Lemeshow test (binary model)\n\ndata:  y, p"
    )


def test_logitgof_matches_columns_by_name():
    fit = multinom("vote ~ age + Blair", BEPS, ref="Labour")
    assert logitgof(BEPS.vote.astype(str), fitted(fit)).statistic == approx(logitgof(fit).statistic)


@pytest.mark.parametrize("fit, score", [(BINARY, [1, 2]), (ORDINAL, [1, 2, 3])])
def test_lipsitz_equals_a_refit_with_the_groups(fit, score):
    rank = (fit.probabilities() @ np.array(score)).round(12).rank(method="first")
    group = np.ceil(6 * (rank - 1) / (len(rank) - 1)).clip(lower=1)
    extended = update(fit, ". ~ . + factor(group)", data=fit.data.assign(group=group))
    test = lipsitz_test(fit, g=6)
    assert (test.statistic, test.df) == approx((deviance(fit) - deviance(extended), 5))


@pytest.mark.parametrize("tool", [logitgof, lipsitz_test])
def test_groups_that_depend_on_the_order_of_rows_are_reported(tool):
    with pytest.warns(CatregWarning, match="order of the rows.*saturated_test"):
        tool(polr("Sat ~ Infl + Type", HOUSING, weights="Freq"))


def test_the_scale_of_fractional_weights_does_not_change_the_groups():
    fits = [
        update(BINARY, weights=f"{scale} * age", family=quasibinomial) for scale in (0.013, 1.3e-5)
    ]
    with pytest.warns(CatregWarning, match="below 1"):
        a, b = (logitgof(fit).observed.to_numpy() for fit in fits)
    assert a == approx(1000 * b)


def test_a_quasi_binomial_fit_has_only_the_measures_that_need_no_likelihood():
    quasi = update(GROUPED, family=quasibinomial)
    measures = PseudoR2(quasi, "all").dropna()
    assert measures.to_dict() == approx(PseudoR2(GROUPED, ["Efron", "McKelveyZ", "Tjur"]).to_dict())
    with pytest.raises(CatregError, match="needs a likelihood"):
        PseudoR2(quasi)


def test_pre_compares_two_models():
    smaller = update(ORDINAL, ". ~ Treatment")
    result, baseline = pre(ORDINAL, smaller, sim=True, R=200, seed=2), pre(smaller)
    assert (result.pmc, result.epmc) == approx((baseline.pcp, baseline.epcp))
    assert result.epre == approx((result.epcp - baseline.epcp) / (1 - baseline.epcp))
    assert str(result) == str(pre(ORDINAL, smaller, sim=True, R=200, seed=2))
    assert "mod2:  Improved ~ Treatment" in str(result)


def test_classification_with_a_cutoff():
    table = classification_table(BINARY, cutoff=0.3)
    expected = pd.crosstab(BEPS.vote == "Labour", fitted(BINARY) > 0.3)
    assert table.to_frame().to_numpy().tolist() == expected.to_numpy().tolist()
    assert table.by_outcome["TRUE"] == approx(expected.iloc[1, 1] / expected.iloc[1].sum())


def test_classification_as_in_stata():
    chosen = data("TravelMode").query("choice == 'yes' and mode != 'air'").astype({"mode": str})
    table = classification_table(multinom("mode ~ income + size", chosen, ref="train"))
    assert str(table).endswith("Correctly classified: 85 of 152 (55.9%)")


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: PseudoR2(ORDINAL, "Tjur"), "two outcomes"),
        (lambda: PseudoR2(ORDINAL, "Nagelkirke"), "Did you mean 'Nagelkerke'"),
        (lambda: pre(ORDINAL, update(ORDINAL, subset="Age > 30")), "same rows"),
        (lambda: pre(ORDINAL, sim=True, R=0.5), "2 or more"),
        (lambda: pre(ORDINAL, sim=True, seed="one"), "seed"),
        (lambda: mnlfit(ORDINAL, permute=True), "no reference"),
        (lambda: classification_table(ORDINAL, 0.5), "two outcomes"),
        (lambda: classification_table(BINARY, 50), "probability"),
        (lambda: logitgof(BINARY, 8), "g=10"),
        (lambda: logitgof(BINARY, g=2), "3 or more"),
        (lambda: logitgof(update(BINARY, ". ~ gender")), "three groups"),
        (lambda: logitgof(BEPS.vote), "probabilities exp"),
        (lambda: logitgof(BEPS.vote, fitted(BINARY)), "a column for each"),
        (lambda: logitgof(BEPS.gender, predict(BINARY)), "must be probabilities"),
        (lambda: logitgof(BEPS.gender[:9], fitted(BINARY)), "9 rows"),
        (lambda: pulkrob_chisq(ORDINAL, ["sex"]), "Did you mean 'Sex'"),
        (lambda: pulkrob_chisq(update(ORDINAL, ". ~ Sex"), "Sex"), "constant within every pattern"),
    ],
)
def test_invalid_arguments_raise(call, message):
    with pytest.raises(CatregError, match=message):
        call()
