"""The objectives of the nested, mixed and probit models, and their draws."""

import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

from catreg import *
from catreg.data.numeric.dataset import Dataset
from catreg.families.multinomial_probit import MultinomialProbit
from catreg.objectives import draws

pytestmark = pytest.mark.filterwarnings("ignore::catreg.CatregWarning")


@pytest.mark.parametrize(
    "arguments",
    [
        {"nests": {"ab": ["a", "b"], "cd": ["c", "d"]}},
        {"nests": {"a": ["a"], "rest": ["b", "c", "d"]}, "un_nest_el": True},
        {"rpar": {"x": "t", "z": "u", "age:c": "n"}, "R": 7},
        {"rpar": {"x": "ln", "z": "n"}, "R": 7, "panel": True, "correlation": True},
        {"rpar": {"x": "n", "z": "ln", "age:b": "u"}, "panel": True, "correlation": ["x", "z"]},
        {"probit": True, "R": 7},
    ],
)
def test_derivatives_match_differences(make_choice_data, fit_choices, arguments):
    frame = make_choice_data(15, 20)
    # Shuffled rows, sets that lack alternatives or whole nests, and panels of unequal length.
    is_offered = frame.y | (np.random.default_rng(1).random(len(frame)) < 0.7)
    frame = frame[is_offered & (frame.case % 23 > 0)].sample(frac=1, random_state=1)
    fit = fit_choices("y ~ x + z + offset(z^2/9) | age", frame, weights="w", iterlim=2, **arguments)
    objective, theta = fit.solution.problem.objective, fit.solution.theta
    actual, steps = objective.evaluate(theta, 2), 1e-5 * np.eye(len(theta))
    pairs = [(objective.evaluate(theta + h, 1), objective.evaluate(theta - h, 1)) for h in steps]
    assert actual.gradient == pytest.approx(
        [(a.value - b.value) / 2e-5 for a, b in pairs], abs=1e-5
    )
    numeric = np.array([(b.gradient - a.gradient) / 2e-5 for a, b in pairs])
    assert actual.information == pytest.approx(numeric, rel=1e-5, abs=1e-4)
    assert objective.compute_scores(theta).sum(axis=1) == pytest.approx(actual.gradient, abs=1e-9)
    assert objective.evaluate(theta, 0).value == pytest.approx(actual.value)


def test_neutral_parameters_give_the_logit(fit_choices):
    logit = fit_choices()
    for arguments, parameters in (
        ({"rpar": {"x": "n"}}, 0),
        ({"nests": {1: ["a"], 2: list("bcd")}}, 1),
    ):
        value = fit_choices(**arguments).solution.evaluate(np.append(coef(logit), parameters)).value
        assert value == pytest.approx(logLik(logit), rel=1e-12)


def test_probit_of_two_alternatives_is_the_binary_probit(make_choice_data, fit_choices):
    frame = make_choice_data(300, alternative_count=2)
    first, second = (frame[frame.alt == name].set_index("case") for name in "ab")
    differences = (second[["x", "z"]] - first[["x", "z"]]).assign(y=second.y)
    binary, fit = (
        glm("y ~ x + z", binomial("probit"), differences),
        fit_choices(data=frame, probit=True),
    )
    assert coef(fit).to_numpy() == pytest.approx(coef(binary).to_numpy(), rel=1e-7)
    assert fitted(fit, outcome=False)["b"].to_numpy() == pytest.approx(fitted(binary).to_numpy())


def test_probit_shares_are_normal_probabilities():
    utilities, parameters = np.array([0.3, -0.5, 0.9, 0.0]), np.array([0.6, -0.2, 0.7, 0.4, 1.1])
    family = MultinomialProbit(4)
    shares = family.compute_mean(np.append(utilities, parameters)[:, None])[:, 0]
    exact = [
        stats.multivariate_normal(
            cov=family.compute_difference_covariance(parameters[:, None], j)[:, :, 0]
        ).cdf(utilities[j] - np.delete(utilities, j), rng=0)
        for j in range(4)
    ]
    assert shares == pytest.approx(exact, abs=1e-3)


def test_halton_and_r_sequences():
    assert draws.compute_radical_inverse(np.array([1, 2, 3, 5, 3**9]), 3) == pytest.approx(
        [1 / 3, 2 / 3, 1 / 9, 7 / 9, 3.0**-10]
    )
    # R's set.seed(10); runif(3)
    assert draws.generate_r_uniforms(10, 3) == pytest.approx(
        [0.507478203159, 0.306768506067, 0.426907666493]
    )


def test_regenerated_draws_equal_cached_draws(fit_choices, monkeypatch):
    cached = fit_choices(rpar={"x": "n", "z": "t"})
    monkeypatch.setattr(draws, "MAX_CACHED_CELLS", 0)
    assert coef(fit_choices(rpar={"x": "n", "z": "t"})).equals(coef(cached))


def test_memory_does_not_grow_with_cases_times_draws(make_choice_data, fit_choices):
    fit = fit_choices(data=make_choice_data(2000), rpar={"x": "n", "z": "n"}, R=5)
    objective = fit.solution.problem.objective
    sequence = draws.HaltonSequence(4000, (2, 3), (100, 100), (0, 0))
    many_draws = replace(objective.draws, generate_uniforms=sequence, shape=(2000, 2, 4000))
    tracemalloc.start()
    value = replace(objective, draws=many_draws).evaluate(fit.solution.theta, 0).value
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(value)
    assert peak_bytes < 2000 * 4000 * 8


def test_partitions_may_split_a_respondent(fit_choices, frame, model_arguments):
    fit = fit_choices(data=frame.sample(frac=1, random_state=0), **model_arguments)
    objective, theta = fit.solution.problem.objective, fit.solution.theta + 0.1
    cases = objective.dataset.collect_cases()
    partitions = (cases.select_cases(slice(*x)) for x in pairwise([0, 7, 250, cases.case_count]))
    partitioned = replace(objective, dataset=Dataset(tuple(partitions)))
    actual, expected = partitioned.evaluate(theta, 2), objective.evaluate(theta, 2)
    assert actual.value == pytest.approx(expected.value, rel=1e-12)
    assert actual.gradient == pytest.approx(expected.gradient)
    assert actual.information == pytest.approx(expected.information)
    assert partitioned.compute_scores(theta) == pytest.approx(objective.compute_scores(theta))
    assert partitioned.compute_margins(theta) == pytest.approx(objective.compute_margins(theta))
