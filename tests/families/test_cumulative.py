"""The cumulative family's gradient, Hessian and scores, against central differences."""

import numpy as np
import pytest

from catreg.data.numeric.blocks import Block, Response
from catreg.data.numeric.dataset import Dataset
from catreg.differentiation import compute_central_differences
from catreg.families.cumulative import Cumulative, CumulativeBlock
from catreg.families.links import LINKS
from catreg.families.thresholds import THRESHOLD_KINDS, build_thresholds
from catreg.objectives.block_sum import BlockSum

CASE_COUNT = 60
STEP = 1e-5
MODELS = [(link, "flexible", column_count) for link in LINKS for column_count in (0, 2)]
MODELS += [("logit", kind, 1) for kind in THRESHOLD_KINDS]
for_each_model = pytest.mark.parametrize(("link", "kind", "column_count"), MODELS)


def make_objective(link, kind, column_count):
    """Return an objective with `column_count` nominal and scale columns, and a valid theta."""
    generator, thresholds = np.random.default_rng(3), build_thresholds(kind, list("abcde"))

    def draw_columns(*shape):
        return generator.normal(0, 0.3, (*shape, CASE_COUNT))

    codes, weights = generator.integers(0, 5, CASE_COUNT), generator.uniform(0.5, 2, CASE_COUNT)
    block = CumulativeBlock(
        response=Response(codes, weights),
        structure=thresholds.structure,
        location=draw_columns(2),
        nominal=draw_columns(column_count),
        scale=draw_columns(column_count),
        offset=draw_columns(),
        scale_offset=draw_columns() if column_count else None,
    )
    family = Cumulative(LINKS[link], thresholds, has_scale_effects=column_count > 0)
    intercepts = thresholds.fit_parameters(np.array([-1.5, -0.5, 0.5, 1.5]))
    effects = generator.normal(0, 0.1, column_count * (len(intercepts) + 1) + 2)
    return BlockSum(Dataset((block,)), family), np.append(intercepts, effects)


def differentiate_numerically(function, theta):
    return compute_central_differences(function, theta, STEP * np.eye(len(theta))) / STEP


@for_each_model
def test_derivatives_match_differences(link, kind, column_count):
    objective, theta = make_objective(link, kind, column_count)
    derivatives = objective.evaluate(theta, 2)
    gradient = differentiate_numerically(lambda x: objective.evaluate(x, 0).value, theta)
    hessian = differentiate_numerically(lambda x: objective.evaluate(x, 1).gradient, theta)
    assert derivatives.gradient == pytest.approx(gradient, abs=1e-6)
    assert derivatives.information == pytest.approx(-hessian, abs=1e-6)
    with np.errstate(all="ignore"):
        assert objective.compute_scores(theta).sum(axis=1) == pytest.approx(derivatives.gradient)


@for_each_model
def test_blocks_on_threads_sum_to_the_total(link, kind, column_count):
    objective, theta = make_objective(link, kind, column_count)
    repeated = objective.select_cases(np.tile(np.arange(CASE_COUNT), 1200))
    assert len(repeated.blocks) > 1
    single, total = objective.evaluate(theta, 2), repeated.evaluate(theta, 2)
    assert total.value == pytest.approx(1200 * single.value)
    assert total.information == pytest.approx(1200 * single.information)


@pytest.mark.parametrize("column_count", [0, 2])
def test_information_equals_the_generic_chain_rule(column_count):
    objective, theta = make_objective("probit", "symmetric", column_count)
    block = objective.dataset.collect_cases()
    linear_predictors = block.compute_linear_predictors(theta)
    _, score, information = objective.family.evaluate_cases(linear_predictors, block.response, 2)
    expected = Block.compute_information(block, information, len(score))
    assert block.compute_information(information, len(score)) == pytest.approx(expected)
