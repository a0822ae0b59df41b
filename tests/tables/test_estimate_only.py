"""Tables read the estimate, so they work without training data and with a replaced estimate."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy import stats

from catreg import *

FITTERS = {
    "multinom": lambda: multinom("Sat ~ Infl", data("housing"), weights="Freq"),
    "glm": lambda: glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, data("menarche")),
    "quasibinomial": lambda: glm("Sat == 'Low' ~ Infl", quasibinomial, data("housing"), "Freq"),
}


@pytest.fixture(scope="module", params=FITTERS)
def fit(request):
    return FITTERS[request.param]()


@pytest.mark.parametrize(
    "tool",
    [
        partial(tidy, conf_int=True, conf_type="Wald"),
        glance,
        partial(modelsummary, statistic="conf.int", gof_map="all"),
        kable,
        mnlSig,
        partial(extract_eq, use_coefs=True),
        partial(summary, style="stata"),
    ],
)
def test_table_is_unchanged_without_training_data(fit, tool):
    assert str(tool(fit.drop_training_data())) == str(tool(fit))


@pytest.mark.parametrize("type_predict", ["class", "prob", "probs"])
def test_augment_predicts_newdata_without_training_data(type_predict):
    fit, newdata = FITTERS["multinom"](), data("housing").head()
    actual = augment(fit.drop_training_data(), newdata=newdata, type_predict=type_predict)
    assert actual.equals(augment(fit, newdata=newdata, type_predict=type_predict))


def test_finite_test_df_selects_t_and_f_tests(fit):
    replaced = fit.replace_estimate(replace(fit.estimate, test_df=5))
    table = tidy(replaced)
    assert table["p.value"].to_numpy() == pytest.approx(2 * stats.t.sf(abs(table.statistic), 5))
    text = str(summary(replaced, style="stata"))
    assert "P>|t|" in text
    assert f"F({(~fit.spec.intercept_mask).sum()}, 5)" in text


@pytest.mark.parametrize(
    ("tool", "flag"),
    [
        (tidy, "exponentiate"),
        (augment, "se_fit"),
        (mnlSig, "two_sided"),
        (outcome_contrasts, "both_ways"),
        (kable, "row_names"),
        (modelsummary, "exponentiate"),
        (extract_eq, "wrap"),
        (partial(summary, style="stata"), "eform"),
    ],
)
def test_array_in_place_of_a_flag_raises(fit, tool, flag):
    with pytest.raises(CatregError, match=f"{flag} must be True or False"):
        tool(fit, **{flag: np.ones(2)})
