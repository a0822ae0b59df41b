"""Cases that broom's transcript does not cover: missing rows, aliasing, and other models."""

import pickle

import numpy as np
import pytest

from catreg import *


@pytest.fixture
def women():
    frame = data("Womenlf")
    frame.loc[[2, 5], "hincome"] = np.nan
    return frame.set_axis([f"w{i // 2}" for i in range(len(frame))])


@pytest.mark.parametrize(("na_action", "row_count"), [("omit", 261), ("exclude", 263)])
def test_augment_aligns_rows_with_duplicate_labels(women, na_action, row_count):
    fit = glm("children ~ hincome", binomial, women, na_action=na_action)
    table = augment(fit, se_fit=True)
    assert len(table) == row_count
    expected = fit.estimates[0] + fit.estimates[1] * table.hincome
    assert table[".fitted"].tolist() == pytest.approx(expected.tolist(), nan_ok=True)
    assert table[".hat"].sum() == pytest.approx(2)


def test_augment_takes_other_columns_from_data():
    wine = data("wine")
    fit = clm("rating ~ temp", wine[["rating", "temp"]], subset="rating != 3 | temp == 'cold'")
    table = augment(fit, data=wine.iloc[::-1])
    assert table.judge.equals(wine.judge.loc[fit.data.index])
    with pytest.raises(CatregError, match="newdata="):
        augment(fit, data=wine.head())
    with pytest.raises(CatregError, match="needs the response rating"):
        augment(fit, newdata={"temp": ["cold"]})


def test_augment_follows_shuffled_choice_rows():
    choice_data = data("TravelMode").drop(index=[1, 7]).sample(frac=1, random_state=1)
    fit = mlogit("choice ~ wait | 0", choice_data, idx=["individual", "mode"])
    table = augment(fit)
    assert table[".fitted"].tolist() == pytest.approx(
        (choice_data.wait * fit.estimates[0]).tolist()
    )
    assert (table[".resid"] + table[".probability"]).tolist() == pytest.approx(
        (choice_data.choice == "yes").astype(float).tolist()
    )
    assert glance(fit).rho20[0] == pytest.approx(
        1 + logLik(fit) / np.log([4] * 208 + [3] * 2).sum()
    )


def test_contrasts_equal_a_refit_with_aliased_columns():
    with pytest.warns(CatregWarning, match="are NA"):
        fit, other = (
            multinom("partic ~ hincome + I(2 * hincome) + children", data("Womenlf"), ref=ref)
            for ref in ("fulltime", "parttime")
        )
    table = outcome_contrasts(fit, exponentiate=True, both_ways=True).query("versus == 'parttime'")
    expected = tidy(other, conf_int=True, exponentiate=True)
    assert table.outcome.tolist() == expected["y.level"].tolist()
    assert table.iloc[:, 3:].to_numpy() == pytest.approx(
        expected.iloc[:, 2:].to_numpy(), rel=1e-6, nan_ok=True
    )


def test_mnlsig_options():
    fit = multinom("partic ~ hincome", data("Womenlf"))
    assert mnlSig(fit, insig_blank=True)["(Intercept)"].tolist() == ["", "-1.701*"]
    assert mnlSig(fit, flag_sig=False)["(Intercept)"].tolist() == ["-0.290", "-1.701"]
    assert mnlSig(fit, 0.25, two_sided=False)["(Intercept)"].tolist() == ["-0.290*", "-1.701*"]


@pytest.mark.parametrize("response", ["Sat", "as.integer(Sat)", "as.integer(Sat) - 2"])
def test_one_vs_rest_is_a_glm_for_each_outcome(response):
    housing, arguments = data("housing"), {"weights": "Freq", "subset": "Type != 'Tower'"}
    fits = one_vs_rest(f"{response} ~ Infl", housing, binomial("probit"), **arguments)
    single_fit = glm("Sat == 'Low' ~ Infl", binomial("probit"), housing, **arguments)
    assert coef(fits).iloc[0].tolist() == pytest.approx(coef(single_fit).tolist())
    assert tidy(fits).iloc[:3, 1:].equals(tidy(single_fit))
    assert glance(fits).AIC[0] == pytest.approx(AIC(single_fit))
    assert fitted(fits).iloc[:, 0].tolist() == pytest.approx(fitted(single_fit).tolist())
    assert list(modelsummary(fits).to_frame()) == list(fits)
    assert str(summary(pickle.loads(pickle.dumps(fits)))) == str(summary(fits))


@pytest.mark.parametrize(
    "tool", [tidy, glance, augment, mnlSig, outcome_contrasts, extract_eq, kable, modelsummary]
)
def test_other_objects_raise(tool):
    with pytest.raises(CatregError, match="not str"):
        tool("fit")


def test_a_test_table_has_no_intervals():
    with pytest.raises(CatregError, match="no estimates"):
        tidy(Anova(clm("rating ~ temp", data("wine"))), conf_int=True)
