"""The binomial family's derivatives against central differences, and its residuals."""

from dataclasses import replace

import numpy as np
import pytest

from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.data.numeric.dataset import Dataset
from catreg.families.binomial import Binomial
from catreg.families.links import LINKS
from catreg.objectives.block_sum import BlockSum
from catreg.objectives.firth import evaluate_firth_penalty

CASE_COUNT = 60
THETA = np.array([0.8, -1.1, 0.4])


def make_objective(link_name, is_grouped):
    rng = np.random.default_rng(3)
    trial_count = 3 if is_grouped else 1
    proportions = rng.integers(0, trial_count + 1, CASE_COUNT) / trial_count
    block = EquationBlock(
        response=Response(proportions, rng.uniform(0.5, 2, CASE_COUNT)),
        X=rng.normal(0, 0.3, (3, CASE_COUNT)),
        offset=rng.normal(0, 0.3, (1, CASE_COUNT)),
    )
    return BlockSum(Dataset((block,)), Binomial(LINKS[link_name]))


def compute_central_differences(function):
    steps = 1e-5 * np.eye(len(THETA))
    return np.array([function(THETA + step) - function(THETA - step) for step in steps]) / 2e-5


@pytest.fixture(
    params=[(name, is_grouped) for name in LINKS for is_grouped in (False, True)], ids=str
)
def objective(request):
    return make_objective(*request.param)


def test_derivatives_match_central_differences(objective):
    actual = objective.evaluate(THETA, 2)
    gradient = compute_central_differences(lambda x: objective.evaluate(x, 0).value)
    hessian = compute_central_differences(lambda x: objective.evaluate(x, 1).gradient)
    assert actual.gradient == pytest.approx(gradient, abs=1e-6)
    assert actual.information == pytest.approx(-hessian, abs=1e-6)
    with np.errstate(all="ignore"):
        assert objective.compute_scores(THETA).sum(axis=1) == pytest.approx(actual.gradient)


def test_blocks_on_threads_sum_to_the_total(objective):
    repeated = objective.select_cases(np.tile(np.arange(CASE_COUNT), 1200))
    assert len(repeated.blocks) > 1
    single, total = objective.evaluate(THETA, 2), repeated.evaluate(THETA, 2)
    assert total.value == pytest.approx(1200 * single.value)
    assert total.information == pytest.approx(1200 * single.information)


@pytest.mark.parametrize("is_grouped", [False, True])
def test_firth_gradient_matches_central_differences(is_grouped):
    objective = make_objective("logit", is_grouped)
    expected = compute_central_differences(lambda x: evaluate_firth_penalty(objective, x, 0).value)
    assert evaluate_firth_penalty(objective, THETA, 1).gradient == pytest.approx(expected, abs=1e-7)


def test_expected_information_is_the_mean_of_the_observed(objective):
    block, family = objective.dataset.collect_cases(), objective.family
    eta, weights = block.compute_linear_predictors(THETA), block.response.weights
    mean_block = replace(block, response=Response(family.compute_mean(eta)[1], weights))
    expected = family.evaluate_block(mean_block, THETA, 2).information
    observed = objective.evaluate(THETA, 2).information
    assert objective.compute_reported_information(THETA, observed) == pytest.approx(expected)
    working_weights = weights * family.compute_working_weights(eta[0])
    assert (block.X * working_weights) @ block.X.T == pytest.approx(expected)


def test_pearson_residuals_agree_with_those_of_the_two_outcomes(objective):
    block, family = objective.dataset.collect_cases(), objective.family
    eta, y = block.compute_linear_predictors(THETA)[0], block.response.values
    observed, mean = np.column_stack([1 - y, y]), family.compute_mean(eta).T
    expected = (family.compute_pearson_residuals(observed, mean) ** 2).sum(axis=1)
    assert family.compute_residuals(eta, y, "pearson") ** 2 == pytest.approx(expected)
