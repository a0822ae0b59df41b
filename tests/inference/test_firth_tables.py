"""Under ``firth=True`` every table has penalised likelihood-ratio p-values and profile limits."""

import numpy as np
import pytest
from scipy.special import ndtr
from support import make_frame

from catreg import *

LIMITS = ["conf.low", "conf.high"]


@pytest.fixture(scope="module")
def frame():
    frame = make_frame(120)
    response = frame.y.astype(str).replace("D", "C").astype("category")
    return frame.assign(rare=frame.b * (frame.index < 12), y=response)


@pytest.fixture(scope="module", params=["glm", "multinom", "nestedlogit"])
def fit(request, frame):
    if request.param == "glm":
        return glm("b ~ z + rare", binomial, frame, firth=True)
    if request.param == "multinom":
        return multinom("y ~ z + rare", frame, firth=True)
    return nestedlogit("y ~ z + rare", continuationLogits(list("ABC")), frame, firth=True)


def test_p_value_is_that_of_drop1(frame):
    fit = glm("b ~ z + rare", binomial, frame, firth=True)
    expected = drop1(fit, test="LRT").to_frame().loc["rare"].iloc[-1]
    assert tidy(fit)["p.value"].iloc[-1] == pytest.approx(expected)


def test_limit_is_zero_at_the_level_of_the_p_value(fit):
    p = tidy(fit)["p.value"].iloc[-1]
    limits = np.ravel(confint(fit, fit.spec.labels[-1], level=1 - p))
    assert np.abs(limits).min() == pytest.approx(0, abs=1e-4)


def test_tables_agree(fit):
    table = tidy(fit, conf_int=True)
    p, limits = table["p.value"].to_numpy(), table[LIMITS].to_numpy()
    for report in fit, summary(fit), coeftest(fit):
        assert report.to_frame().iloc[:, 3].to_numpy() == pytest.approx(p)
    for other in confint(fit), coefci(fit), tidy(coeftest(fit), conf_int=True)[LIMITS]:
        assert other.to_numpy() == pytest.approx(limits)
    stata = summary(fit, style="stata").to_frame().sort_values("P>|z|")
    assert stata.iloc[:, 3:].to_numpy() == pytest.approx(np.c_[p, limits][np.argsort(p)])
    text = str(modelsummary(fit, statistic=["p.value", "conf.int"], fmt=6))
    assert f"{p[-1]:.6f}" in text
    assert f"[{limits[-1, 0]:.6f}, {limits[-1, 1]:.6f}]" in text


def test_printouts_name_the_tests(fit):
    stata = summary(fit, style="stata")
    for report in summary(fit), coeftest(fit), modelsummary(fit), mnlSig(fit), stata:
        assert "Firth's penalised likelihood" in str(report)


def test_model_comparisons_share_one_penalty(fit):
    expected = Anova(fit)["LR Chisq"]["rare"]
    smaller = update(fit, ". ~ . - rare")
    assert lrtest(smaller, fit)["Chisq"].iloc[1] == pytest.approx(expected)
    table = anova(smaller, fit).to_frame()
    assert table.filter(regex="^Deviance|LR stat").iloc[-1].item() == pytest.approx(expected)
    with pytest.raises(CatregError, match="Only some of the models have firth=True"):
        lrtest(update(smaller, firth=False), fit)


def test_vcov_selects_wald_tests(fit):
    table = coeftest(fit, vcov=sandwich).to_frame()
    assert table.iloc[:, 3].to_numpy() == pytest.approx(
        2 * ndtr(-table["z value"].abs().to_numpy())
    )


def test_outcome_contrasts_match_a_refit(frame):
    fit = multinom("y ~ z + rare", frame, firth=True)
    row = outcome_contrasts(fit).iloc[-1]
    expected = tidy(update(fit, ref="B"), conf_int=True).iloc[-1]
    columns = ["estimate", "p.value", *LIMITS]
    assert row[columns].tolist() == pytest.approx(expected[columns].tolist(), rel=1e-5)
