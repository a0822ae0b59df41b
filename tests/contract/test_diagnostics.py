"""Each measure of fit and test of an assumption, on every model: a result or a clear error."""

import pickle
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from catreg import *
from catreg.core.capabilities import get_choice_index, get_components
from catreg.core.residuals import compute_pearson_chi_squared


def expect_error_unless(is_supported, message):
    return nullcontext() if is_supported else pytest.raises(CatregError, match=message)


def is_fitted_by(fit, *fitters):
    return fit.call.function.__name__ in fitters


def test_pseudo_r2(fit):
    measures, totals = PseudoR2(fit, "all"), fit.training_data.counts.sum(axis=0)
    assert measures["logLik"] == logLik(fit)
    # The closed form fails where a missing row removes an alternative from a choice set.
    if fit.spec.has_independent_cases and fit.probabilities().all(axis=None):
        assert measures["logLik0"] == approx(totals @ np.log(totals / totals.sum()))
    g2 = 2 * (logLik(fit) - measures["logLik0"])
    assert measures["McFadden"] == approx(1 - logLik(fit) / measures["logLik0"])
    assert measures["CoxSnell"] == approx(1 - np.exp(-g2 / totals.sum()))
    assert fit.ordfit()["Estimate"]["McFadden R2"] == measures["McFadden"]
    assert fit.mnlfit()["Estimate"]["Cragg-Uhler(Nagelkerke) R2"] == measures["Nagelkerke"]


def test_classification_and_reduction_in_error(fit):
    p = fit.probabilities().to_numpy()
    correct = np.average(
        p.argmax(axis=1) == fit.training_data.observed.argmax(axis=1),
        weights=fit.training_data.weights,
    )
    result = fit.pre(sim=True, R=40, seed=0)
    assert result.pcp == approx(correct) == fit.classification_table().share_correct
    assert result.epcp == approx(
        np.average(p[fit.training_data.observed > 0], weights=fit.training_data.weights)
    )
    assert result.pre == approx(ordfit(fit)["Estimate"]["Count R2 (Adj)"])
    assert result.epre_sim.min() < result.epre < result.epre_sim.max()


def test_logitgof(fit):
    with expect_error_unless(fit.spec.has_independent_cases, "independent"):
        test = fit.logitgof(g=5)
        assert list(test.observed.sum()) == approx(fit.training_data.counts.sum(axis=0))
        assert list(test.expected.sum()) == approx(
            list(fit.training_data.weights @ fit.probabilities())
        )
        assert test.statistic == approx((test.stddiffs**2).sum(axis=None))
        outcome_count = len(fit.outcomes)
        assert test.df == 3 * (outcome_count - 1) + fit.spec.is_ordinal * (outcome_count - 2)


@pytest.mark.filterwarnings("ignore:The cells are too sparse")
def test_saturated_test(fit):
    with expect_error_unless(fit.spec.has_independent_cases, "independent"):
        # Every case has a distinct pattern, so the saturated model predicts it perfectly.
        observed = fit.probabilities().to_numpy()[fit.training_data.observed > 0]
        expected = [
            -2 * fit.training_data.weights @ np.log(observed),
            compute_pearson_chi_squared(fit),
        ]
        assert list(fit.saturated_test()["Chisq"]) == approx(expected)


def test_pulkstenis_robinson(fit):
    is_ordered = fit.spec.is_ordinal or len(fit.outcomes) == 2
    with expect_error_unless(is_ordered and fit.spec.has_independent_cases, "ordered|independent"):
        pearson, deviance = fit.pulkrob_chisq("g"), fit.pulkrob_deviance(["g"])
        assert pearson.df == deviance.df == 5 * (len(fit.outcomes) - 1) - 2
        assert pearson.statistic == approx(deviance.statistic, rel=0.1)
        assert pearson.observed.sum(axis=None) == approx(fit.training_data.weights.sum())


def test_lipsitz(fit):
    with expect_error_unless(is_fitted_by(fit, "polr", "clm", "glm"), "polr|independent"):
        test = fit.lipsitz_test(g=4)
        assert test.df == 3
        # The model is nearly the true one.
        assert test.p_value > 1e-4


def test_parallel_slopes(fit):
    with expect_error_unless(is_fitted_by(fit, "polr", "clm"), "polr|independent"):
        for tool, role in (nominal_test, "nominal"), (scale_test, "scale"):
            arguments = {name: fit.call.arguments.get(name) for name in ("weights", "scale")}
            arguments[role] = f"{arguments.get(role) or '~ 1'} + x"
            extended = clm("y ~ z + g" + " + x" * (role == "scale"), fit.data, **arguments)
            assert tool(fit)["logLik"]["x"] == approx(logLik(extended))
        parallel = fit.refit_same_rows(scale=None) if is_fitted_by(fit, "clm") else fit
        # Wald and likelihood-ratio tests of one hypothesis.
        expected = nominal_test(parallel)["LRT"]["z"]
        assert parallel.brant()["X2"]["z"] == approx(expected, rel=0.25, abs=0.25)


def test_hmftest(fit):
    is_logit = all(p.block == "location" for p in fit.spec.parameters) and not get_components(fit)
    with expect_error_unless(
        is_logit and not fit.spec.is_ordinal and len(fit.outcomes) > 2, "not assume"
    ):
        test = fit.hmftest(fit.outcomes[1:])
        assert test.df == 5
        # The same two outcomes, in a model that has another reference.
        outcomes = pd.Categorical(
            fit.data["alt" if get_choice_index(fit) else "y"], fit.outcomes[::-1]
        )
        rebased = update(
            fit, data=fit.data.assign(**{"alt" if get_choice_index(fit) else "y": outcomes})
        )
        assert test.statistic == approx(rebased.hmftest(fit.outcomes[1:]).statistic, rel=1e-4)


def test_merge_test(fit):
    with expect_error_unless(not fit.spec.is_ordinal, "ordinal"):
        last = [p.equation for p in fit.spec.parameters if p.term and p.block == "location"][-1]
        references = set(fit.outcomes) - {p.equation for p in fit.spec.parameters}
        pair = (*references, last) if len(references) == 1 else fit.outcomes[-2:]
        is_tested = np.array([bool(p.term) and p.equation == last for p in fit.spec.parameters])
        b, covariance = fit.estimates[is_tested], fit.covariance.loc[is_tested, is_tested]
        assert fit.merge_test(*pair)["Chisq"].item() == approx(b @ np.linalg.solve(covariance, b))


def test_vif(fit):
    slopes = np.array([bool(p.term) for p in fit.spec.parameters])
    is_tested = np.array([p.term == ("x",) for p in fit.spec.parameters])
    v, det = fit.covariance, np.linalg.det
    others = slopes & ~is_tested
    expected = (
        det(v.loc[is_tested, is_tested]) * det(v.loc[others, others]) / det(v.loc[slopes, slopes])
    )
    assert fit.vif()["GVIF"]["x"] == approx(expected)


def test_influence(fit):
    with expect_error_unless(
        get_components(fit) or len(fit.outcomes) == 2, "one residual|independent"
    ):
        measures = [
            pd.DataFrame(tool(fit)) for tool in (hatvalues, cooks_distance, rstandard, rstudent)
        ]
        for j, component in enumerate(get_components(fit).values() or [fit]):
            hat, cook, standard, student = (x.iloc[:, j].dropna() for x in measures)
            assert hat.index.equals(component.training_data.cases.index)
            assert hat.sum() == approx(component.rank)
            d, r = residuals(component), residuals(component, type="pearson")
            assert list(standard) == approx(list(d / np.sqrt(1 - hat)))
            assert list(cook) == approx(list((r / (1 - hat)) ** 2 * hat / component.rank))
            assert list(student**2) == approx(list(d**2 + hat * r**2 / (1 - hat)))


TOOLS = [
    brant, nominal_test, scale_test, merge_test, vif, ordfit, mnlfit, pre, logitgof, lipsitz_test,
    saturated_test, classification_table,
    lambda fit: PseudoR2(fit, ["McFadden", "Nagelkerke", "McKelveyZavoina", "Efron", "Tjur"]),
    lambda fit: pulkrob_chisq(fit, "g"),
    lambda fit: pulkrob_deviance(fit, "g"),
    lambda fit: hmftest(fit, fit.outcomes[1:]),
]  # fmt: skip


def collect_numbers(tool, fit):
    try:
        result = pickle.loads(pickle.dumps(tool(fit)))
    except CatregError:
        return []
    assert str(result)
    frame = result if isinstance(result, pd.DataFrame) else result.to_frame()
    return frame.select_dtypes("number").to_numpy().ravel().tolist()


@pytest.mark.filterwarnings("ignore:The cells are too sparse")
@pytest.mark.parametrize("variant", ["weighted"])
def test_weights_equal_repeated_rows(fit):
    if {"rpar", "probit"} & fit.call.arguments.keys():
        pytest.skip("repeated rows would get other random draws")
    rows = fit.data.loc[fit.data.index.repeat(fit.data.w)]
    tools = TOOLS
    if get_choice_index(fit):
        rows = rows.assign(case=rows.case * 10 + rows.groupby(level=0).cumcount())
        # As in R, mlogit rescales its weights, so only scale-free measures agree.
        tools = [vif, pre, lambda fit: PseudoR2(fit, ["McFadden", "Nagelkerke"])]
    repeated = update(fit, data=rows.reset_index(drop=True), weights=None)
    for tool in tools:
        assert collect_numbers(tool, fit) == approx(
            collect_numbers(tool, repeated), rel=1e-5, nan_ok=True
        ), tool
