"""The derivatives of the conditional and the nested logit, against central differences."""

import numpy as np
import pytest

from catreg.data.numeric.blocks import Response
from catreg.data.numeric.choice_block import ChoiceBlock
from catreg.data.numeric.dataset import Dataset
from catreg.differentiation import compute_central_differences
from catreg.families.base import Family
from catreg.families.conditional_logit import ConditionalLogit
from catreg.families.nested_logit import NestedChoiceLogit
from catreg.objectives.block_sum import BlockSum

CASE_COUNT = 60
STEP = 1e-5
FAMILIES = {
    "conditional": (ConditionalLogit(), []),
    "nested": (NestedChoiceLogit(np.array([0, 0, 1, 1]), np.eye(2)), [0.6, 0.8]),
    "common_elasticity": (NestedChoiceLogit(np.array([0, 1, 1, 1]), np.ones((2, 1))), [0.7]),
}


@pytest.fixture(params=FAMILIES)
def objective_and_theta(request):
    family, elasticities = FAMILIES[request.param]
    rng = np.random.default_rng(3)
    chosen = np.arange(4)[:, None] == rng.integers(0, 4, CASE_COUNT)
    is_offered = chosen | (rng.random(chosen.shape) < 0.7)
    block = ChoiceBlock(
        response=Response(chosen, rng.uniform(0.5, 2, CASE_COUNT)),
        generic=rng.normal(0, 0.3, (2, 4, CASE_COUNT)),
        individual=rng.normal(0, 0.3, (2, CASE_COUNT)),
        specific=rng.normal(0, 0.3, (1, 4, CASE_COUNT)),
        has_coefficient=np.array([[0, 0, 1], *[[1, 1, 1]] * 3], bool),
        offset=np.where(is_offered, rng.normal(0, 0.3, chosen.shape), -np.inf),
    )
    theta = np.append(rng.normal(size=block.coefficient_count), elasticities)
    return BlockSum(Dataset((block,)), family), theta


def test_derivatives_match_central_differences(objective_and_theta):
    objective, theta = objective_and_theta
    actual, steps = objective.evaluate(theta, 2), STEP * np.eye(len(theta))
    gradient = compute_central_differences(lambda x: objective.evaluate(x, 0).value, theta, steps)
    hessian = compute_central_differences(lambda x: objective.evaluate(x, 1).gradient, theta, steps)
    assert actual.gradient == pytest.approx(gradient / STEP, abs=1e-6)
    assert actual.information == pytest.approx(-hessian / STEP, abs=1e-6)
    assert objective.compute_scores(theta).sum(axis=1) == pytest.approx(actual.gradient)


def test_fused_code_equals_the_generic_chain_rule(objective_and_theta):
    objective, theta = objective_and_theta
    expected = Family.evaluate_block(objective.family, objective.dataset.collect_cases(), theta, 2)
    actual = objective.evaluate(theta, 2)
    assert actual.value == pytest.approx(expected.value)
    assert actual.gradient == pytest.approx(expected.gradient)
    assert actual.information == pytest.approx(expected.information)


def test_blocks_on_threads_sum_to_the_total(objective_and_theta):
    objective, theta = objective_and_theta
    repeated = objective.select_cases(np.tile(np.arange(CASE_COUNT), 1200))
    assert len(repeated.blocks) > 1
    single, total = objective.evaluate(theta, 2), repeated.evaluate(theta, 2)
    assert total.value == pytest.approx(1200 * single.value)
    assert total.information == pytest.approx(1200 * single.information)


def test_unoffered_alternatives_have_zero_margins(objective_and_theta):
    objective, theta = objective_and_theta
    block, margins = objective.dataset.collect_cases(), objective.compute_margins(theta)
    is_competing = np.isfinite(block.offset) & ~block.response.values
    assert np.array_equal(margins != 0, is_competing)
