"""The marginal log-likelihood of a cumulative link model with a normal intercept for each group."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from catreg.arrays import Array, Integers
from catreg.families.base import Derivatives
from catreg.families.cumulative import Cumulative
from catreg.objectives.block_sum import DatasetObjective
from catreg.objectives.group_integrals import GroupedBlock, GroupIntegrator
from catreg.parallel import split_rows, sum_over


@dataclass(frozen=True, eq=False)
class RandomInterceptQuadrature(DatasetObjective[GroupedBlock]):
    """The last parameter is the standard deviation. The value is even in it, so it has no bound."""

    family: Cumulative
    node_count: int = 1
    is_adaptive: bool = True

    @property
    def is_concave(self) -> bool:
        return False

    @property
    def blocks(self) -> list[Self]:
        """Blocks of consecutive cases would split the groups."""
        return [self]

    def evaluate(self, theta: Array, order: int) -> Derivatives:
        return sum_over(lambda x: x.evaluate(theta, order), self._integrators)

    def compute_scores(self, theta: Array) -> Array:
        """Only their sums within a group are the gradient of a log-likelihood."""
        scores = np.empty((len(theta), self.case_count))
        for integrator in self._integrators:
            scores[:, integrator.case_indices] = integrator.compute_scores(theta)
        return scores

    def compute_margins(self, direction: Array) -> Array:
        """Return the fixed effects' margins, and two that hold the standard deviation constant."""
        cases = self.dataset.collect_cases()
        margins = self.family.compute_margins(cases.multiply_design(direction[:-1]), cases.response)
        sd_change = np.full(self.case_count, direction[-1])
        return np.vstack([margins, sd_change, -sd_change])

    @np.errstate(all="ignore")
    def compute_conditional_modes(self, theta: Array) -> tuple[Array, Array]:
        """Return the modes and conditional variances of the intercepts, in order of group code."""
        modes = [integrator.find_modes(theta) for integrator in self._integrators]
        return (
            theta[-1] * np.concatenate([x.mode[0] for x in modes]),
            theta[-1] ** 2 / np.concatenate([x.curvature[0] for x in modes]),
        )

    def approximate_information(self, theta: Array) -> Array:
        """Return an inexpensive initial matrix for quasi-Newton steps."""
        return sum_over(lambda x: x.approximate_information(theta), self._integrators)

    @cached_property
    def _integrators(self) -> list[GroupIntegrator]:
        """One for each cache-sized set of whole groups. A group may span several partitions."""
        cases = self.dataset.collect_cases()
        order = np.argsort(cases.groups, kind="stable")
        groups = cases.groups[order]
        slices = split_rows(cases.case_count, cases.cells_per_case + 4 * self.node_count)
        first_groups = groups[[rows.start for rows in slices]]
        boundaries: Integers = np.unique(np.searchsorted(groups, first_groups))[1:]
        settings = self.family.link, self.node_count, self.is_adaptive
        return [
            GroupIntegrator(cases.select_cases(indices), indices, *settings)
            for indices in np.split(order, boundaries)
        ]

    def __getstate__(self) -> dict[str, Any]:
        # The integrators hold a sorted copy of the cases.
        return {field.name: getattr(self, field.name) for field in fields(self)}
