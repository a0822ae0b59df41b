"""The stopping-ratio and nonparallel cumulative families against central differences."""

import numpy as np
import pytest
from scipy import special

from catreg.data.numeric.blocks import EquationBlock, Response
from catreg.data.numeric.dataset import Dataset
from catreg.differentiation import compute_central_differences
from catreg.families.links import LINKS
from catreg.families.nonparallel import NonparallelCumulative
from catreg.families.sequential import StoppingRatio
from catreg.objectives.block_sum import BlockSum

CASE_COUNT = 60
STEP = 1e-5


@pytest.fixture(params=[StoppingRatio, NonparallelCumulative])
def family_type(request):
    return request.param


def make_objective(family, outcome_count=4, is_grouped=False):
    """Return the objective, and a theta whose linear predictors increase in every case."""
    rng, equation_count = np.random.default_rng(3), outcome_count - 1
    if is_grouped:
        proportions = (
            rng.multinomial(3, np.full(outcome_count, 1 / outcome_count), CASE_COUNT).T / 3
        )
    else:
        proportions = np.arange(outcome_count)[:, None] == rng.integers(
            0, outcome_count, CASE_COUNT
        )
    block = EquationBlock(
        response=Response(proportions, rng.uniform(0.5, 2, CASE_COUNT)),
        X=np.vstack([np.ones(CASE_COUNT), rng.normal(0, 0.3, (2, CASE_COUNT))]),
        equation_count=equation_count,
        offset=rng.normal(0, 0.1, (equation_count, CASE_COUNT)),
    )
    theta = rng.normal(0, 0.1, (equation_count, 3))
    theta[:, 0] = np.arange(equation_count) - 1
    return BlockSum(Dataset((block,)), family), theta.ravel()


@pytest.mark.parametrize(("outcome_count", "is_grouped"), [(4, False), (4, True), (2, False)])
@pytest.mark.parametrize("link", LINKS)
def test_derivatives_match_differences(family_type, link, outcome_count, is_grouped):
    objective, theta = make_objective(family_type(LINKS[link]), outcome_count, is_grouped)
    actual, steps = objective.evaluate(theta, 2), STEP * np.eye(len(theta))
    gradient = compute_central_differences(lambda x: objective.evaluate(x, 0).value, theta, steps)
    hessian = compute_central_differences(lambda x: objective.evaluate(x, 1).gradient, theta, steps)
    assert actual.gradient == pytest.approx(gradient / STEP, abs=1e-6)
    assert actual.information == pytest.approx(-hessian / STEP, abs=1e-6)
    with np.errstate(all="ignore"):
        assert objective.compute_scores(theta).sum(axis=1) == pytest.approx(actual.gradient)


@pytest.mark.parametrize("link", LINKS)
def test_case_logliks_agree_with_the_mean_and_its_inverse(family_type, link):
    family = family_type(LINKS[link])
    objective, theta = make_objective(family, is_grouped=True)
    block = objective.dataset.collect_cases()
    eta, response = block.compute_linear_predictors(theta), block.response
    mean = family.compute_mean(eta)
    expected = response.weights * special.xlogy(response.values, mean).sum(axis=0)
    assert family.invert_mean(mean) == pytest.approx(eta)
    with np.errstate(all="ignore"):
        assert family.evaluate_cases(eta, response, 0).loglik == pytest.approx(expected)


def test_blocks_sum_to_the_total(family_type):
    objective, theta = make_objective(family_type(LINKS["logit"]))
    repeated = objective.select_cases(np.tile(np.arange(CASE_COUNT), 1200))
    assert len(repeated.blocks) > 1
    single, total = objective.evaluate(theta, 2), repeated.evaluate(theta, 2)
    assert total.value == pytest.approx(1200 * single.value)
    assert total.information == pytest.approx(1200 * single.information)
