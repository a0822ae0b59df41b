"""The multinomial family's derivatives against central differences and the generic chain rule."""

import numpy as np
import pytest

from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.data.numeric.dataset import Dataset
from catreg.families.base import Family
from catreg.families.multinomial import Multinomial
from catreg.objectives.block_sum import BlockSum
from catreg.objectives.firth import evaluate_firth_penalty

CASE_COUNT = 60
THETA = np.random.default_rng(4).normal(size=9)


@pytest.fixture(params=["indicators", "proportions"])
def objective(request):
    rng = np.random.default_rng(3)
    if request.param == "proportions":
        values = rng.dirichlet(np.ones(4), CASE_COUNT).T
    else:
        values = np.arange(4)[:, None] == rng.integers(0, 4, CASE_COUNT)
    block = EquationBlock(
        response=Response(values, rng.uniform(0.5, 2, CASE_COUNT)),
        X=rng.normal(0, 0.3, (3, CASE_COUNT)),
        equation_count=3,
        offset=rng.normal(0, 0.3, (3, CASE_COUNT)),
    )
    return BlockSum(Dataset((block,)), Multinomial())


def compute_central_differences(function):
    steps = 1e-5 * np.eye(len(THETA))
    return np.array([function(THETA + step) - function(THETA - step) for step in steps]) / 2e-5


def test_derivatives_match_central_differences(objective):
    actual = objective.evaluate(THETA, 2)
    gradient = compute_central_differences(lambda x: objective.evaluate(x, 0).value)
    hessian = compute_central_differences(lambda x: objective.evaluate(x, 1).gradient)
    assert actual.gradient == pytest.approx(gradient, abs=1e-6)
    assert actual.information == pytest.approx(-hessian, abs=1e-6)
    assert objective.compute_scores(THETA).sum(axis=1) == pytest.approx(actual.gradient)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_fused_block_code_equals_the_generic_chain_rule(objective, order):
    block, family = objective.dataset.collect_cases(), objective.family
    actual = family.evaluate_block(block, THETA, order)
    expected = Family.evaluate_block(family, block, THETA, order)
    assert actual.value == pytest.approx(expected.value, rel=1e-12)
    assert actual.gradient == pytest.approx(expected.gradient, abs=1e-12)
    assert actual.information == pytest.approx(expected.information, abs=1e-12)


def test_blocks_on_threads_sum_to_the_total(objective):
    repeated = objective.select_cases(np.tile(np.arange(CASE_COUNT), 1200))
    assert len(repeated.blocks) > 1
    single, total = objective.evaluate(THETA, 2), repeated.evaluate(THETA, 2)
    assert total.value == pytest.approx(1200 * single.value)
    assert total.information == pytest.approx(1200 * single.information)


def test_firth_gradient_matches_central_differences(objective):
    expected = compute_central_differences(lambda x: evaluate_firth_penalty(objective, x, 0).value)
    assert evaluate_firth_penalty(objective, THETA, 1).gradient == pytest.approx(expected, abs=1e-7)
