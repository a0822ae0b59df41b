"""What the mixed logit and the probit share: their draws, and the signs of a Cholesky factor."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from catreg.arguments import require_count, require_known_keys
from catreg.arrays import Array, Integers
from catreg.core.model import FittedModel
from catreg.data.numeric.choice_block import SimulationBlock
from catreg.errors import CatregError
from catreg.models.choice.extended import ExtendedEstimator
from catreg.models.choice.spec import ChoiceSpec
from catreg.objectives.base import Objective
from catreg.objectives.draws import (
    Draws,
    HaltonSequence,
    generate_r_uniforms,
    is_prime,
    list_primes,
)
from catreg.optimize.maximization import maximize_problem
from catreg.optimize.problem import Problem
from catreg.optimize.solution import SingleSolution

R_DRAW_COUNT = 40
"""R's default, for calls that reproduce R's digits."""
R_SEED = 10
R_HALTON_SKIP_COUNT = 100
MAX_DRAW_COUNT = 1_000_000
MAX_SIMULATED_VALUES = 100_000_000

type HaltonArgument = bool | float | Mapping[str, int | Sequence[int]]


class FactorEntries(NamedTuple):
    """The parameters that form a lower-triangular factor, whose columns have no identified sign."""

    parameter_indices: Integers
    rows: Integers
    columns: Integers

    def find_negative_columns(self, coefficients: Array) -> Integers:
        is_negative = (self.rows == self.columns) & (coefficients[self.parameter_indices] < 0)
        return np.asarray(self.columns[is_negative])

    def normalize_signs(self, coefficients: Array) -> Array:
        """Return the coefficients of the same model with a nonnegative diagonal."""
        is_reversed = np.isin(self.columns, self.find_negative_columns(coefficients))
        normalized = np.nan_to_num(coefficients)
        normalized[self.parameter_indices[is_reversed]] *= -1
        return normalized


@dataclass(frozen=True, eq=False, kw_only=True)
class SimulationEstimator[S: ChoiceSpec, B: SimulationBlock, F: FittedModel](
    ExtendedEstimator[S, B, F]
):
    draw_count: int | None
    halton: HaltonArgument | None
    seed: int | None

    @abstractmethod
    def find_factor_entries(self, spec: S) -> FactorEntries: ...

    def negate_draws(self, objective: Objective, columns: Integers) -> Objective:
        """Return the objective in which `columns` of the factor act with the opposite sign."""
        return objective

    def build_draws(
        self,
        unit_count: int,
        dimension_count: int,
        *,
        default_count: int,
        values_per_draw: int,
        uses_halton: bool,
        generate_r_draws: Callable[[int, tuple[int, int, int]], Array],
    ) -> Draws:
        """Apply the arguments `R`, `halton` and `seed`; `uses_halton` is the default of `halton`.

        `values_per_draw` is the size of the largest unit's working array for one draw.
        `generate_r_draws` maps a seed and a shape to R's pseudo-random numbers, in R's order.
        """
        draw_count = R_DRAW_COUNT if self.uses_r_optimizer else default_count
        if self.draw_count is not None:
            draw_count = require_count("R", self.draw_count, 1, maximum=MAX_DRAW_COUNT)
        seed = R_SEED if self.seed is None else require_count("seed", self.seed, 0)
        halton = uses_halton if self.halton is None else self.halton
        shape = unit_count, dimension_count, draw_count
        # Pseudo-random draws are all stored, whereas Halton draws are generated per batch.
        if halton is False:
            values_per_draw = max(values_per_draw, unit_count * dimension_count)
        if (value_count := draw_count * values_per_draw) > MAX_SIMULATED_VALUES:
            raise CatregError(
                f"R={draw_count:,} needs an array of {value_count:,} values, but the limit is "
                f"{MAX_SIMULATED_VALUES:,}. Use R={MAX_SIMULATED_VALUES // values_per_draw} or less"
                f"{', or halton=True' * (halton is False)}."
            )
        if halton is False:
            return Draws(partial(np.take, generate_r_draws(seed, shape), axis=0), shape)
        shifts = np.zeros(dimension_count)
        if self.seed is not None:
            shifts = generate_r_uniforms(seed, dimension_count)
        primes, skip_counts = _parse_halton(halton, dimension_count)
        return Draws(HaltonSequence(draw_count, primes, skip_counts, tuple(shifts)), shape)

    def find_maximum(self, spec: S, problem: Problem) -> SingleSolution:
        if self.uses_r_optimizer:
            return maximize_problem(problem)
        entries = self.find_factor_entries(spec)
        if problem.user_start is not None:
            problem = replace(problem, user_start=entries.normalize_signs(problem.user_start))
        solution = maximize_problem(problem)
        # A call with both R and halton requests R's draws, whose maximum has R's signs.
        if self.draw_count is not None and self.halton is not None:
            return solution
        return self._make_diagonal_nonnegative(solution, entries)

    def _make_diagonal_nonnegative(
        self, solution: SingleSolution, entries: FactorEntries
    ) -> SingleSolution:
        """Move a maximum to the orthant in which the factor's diagonal is nonnegative.

        A finite set of draws is not symmetric, so the mixed logit has one maximum per sign pattern.
        A standard deviation near zero may have none with a positive sign; its draws are then
        negated too, which leaves the likelihood unchanged.
        """
        for negates_draws in False, True:
            if not len(columns := entries.find_negative_columns(solution.coefficients)):
                break
            start = entries.normalize_signs(solution.coefficients)
            problem = replace(solution.problem, user_start=start, warm_start_optimizer=None)
            if negates_draws or not solution.converged:
                problem = replace(problem, objective=self.negate_draws(problem.objective, columns))
            if not solution.converged:
                # Only the signs change; the iteration limit has already been reached.
                return _resume_optimization(solution, replace(problem, max_iterations=0))
            solution = _resume_optimization(solution, problem)
        return solution


def factorize_units(labels: pd.Index | pd.Series) -> tuple[Integers, pd.Index]:
    """Return codes and sorted distinct labels, so that draws do not depend on the row order."""
    codes, uniques = pd.factorize(labels, sort=True)
    distinct = pd.Index(uniques)
    if not isinstance(distinct, pd.CategoricalIndex):
        return codes, distinct
    # Nor do they depend on the order of categories, which are sorted as numbers or else as strings.
    strings = distinct.astype(str)
    numbers = pd.Index(pd.to_numeric(strings.to_series(), errors="coerce"))
    order = (strings if numbers.hasnans else numbers).argsort()
    return np.append(np.argsort(order), -1)[codes], distinct[order]


def _resume_optimization(previous: SingleSolution, problem: Problem) -> SingleSolution:
    solution = maximize_problem(problem)
    return replace(
        solution,
        iterations=previous.iterations + solution.iterations,
        problem=replace(previous.problem, objective=problem.objective),
    )


def _parse_halton(halton: object, dimension_count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return each dimension's prime, and the number of initial points that it skips."""
    if halton is True or halton is pd.NA or (isinstance(halton, float) and np.isnan(halton)):
        halton = {}
    if not isinstance(halton, Mapping):
        raise CatregError(
            f"halton={halton!r} is not available. Pass True (R's NA), False for pseudo-random "
            'draws, or a dict such as {"prime": [2, 3], "drop": 100}.'
        )
    require_known_keys("halton", halton, ("prime", "drop"))
    options = {"prime": list_primes(dimension_count), "drop": R_HALTON_SKIP_COUNT, **halton}
    primes, skip_counts = (
        tuple(require_count(f"halton's {name}", x, 0) for x in np.ravel(options[name]))
        for name in ("prime", "drop")
    )
    if (
        max(primes + skip_counts, default=0) > MAX_DRAW_COUNT
        or not len(set(filter(is_prime, primes))) == len(primes) == dimension_count
        or len(skip_counts) not in (1, dimension_count)
    ):
        raise CatregError(
            f"halton needs {dimension_count} different primes, and one drop for all or for each; "
            f"none may exceed {MAX_DRAW_COUNT:,}."
        )
    return primes, skip_counts * dimension_count if len(skip_counts) == 1 else skip_counts
