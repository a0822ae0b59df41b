"""Independent fits combined into one solution, for nested dichotomies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from catreg.arrays import Array, Integers, Mask
from catreg.families.base import Derivatives
from catreg.optimize.solution import PointEstimate, Solution


@dataclass(frozen=True, eq=False)
class JointSolution(Solution):
    """The parts have equally many coefficients, and each is fitted to a subset of the cases."""

    parts: tuple[Solution, ...]
    case_indices: tuple[Integers, ...]
    """For each part."""
    case_count: int

    @classmethod
    def from_solutions(
        cls, parts: tuple[Solution, ...], case_indices: tuple[Integers, ...], case_count: int
    ) -> JointSolution:
        estimate = PointEstimate.from_parts(parts)
        factors = (part.finite_covariance_factor for part in parts)
        return cls(
            coefficients=estimate.coefficients,
            loglik=estimate.loglik,
            rank=estimate.rank,
            converged=estimate.converged,
            finite_covariance_factor=scipy.linalg.block_diag(*factors),
            unidentified=np.concatenate([part.unidentified for part in parts]),
            infinite=np.concatenate([part.infinite for part in parts]),
            iterations=max(part.iterations for part in parts),
            parts=parts,
            case_indices=case_indices,
            case_count=case_count,
        )

    @property
    def gradient(self) -> Array:
        return np.concatenate([part.gradient for part in self.parts])

    @property
    def is_penalized(self) -> bool:
        return all(part.is_penalized for part in self.parts)

    def evaluate(self, coefficients: Array, order: int = 0, reported: bool = False) -> Derivatives:
        pairs = zip(self.parts, np.split(coefficients, len(self.parts)), strict=True)
        by_part = [part.evaluate(x, order, reported) for part, x in pairs]
        blocks = [x.information for x in by_part]
        return Derivatives(
            sum(x.value for x in by_part),
            np.concatenate([x.gradient for x in by_part]),
            scipy.linalg.block_diag(*blocks) if order == 2 else blocks[0],
        )

    def compute_scores(self, coefficients: Array | None = None) -> Array:
        scores = np.zeros((self.case_count, len(self.coefficients)))
        views, vectors = np.split(scores, len(self.parts), axis=1), self._split_vector(coefficients)
        for part, x, cases, view in zip(self.parts, vectors, self.case_indices, views, strict=True):
            view[cases] = part.compute_scores(x)
        return scores

    def refit_constrained(
        self, keep: Mask, fixed_values: Array | None = None, warm_start: Array | None = None
    ) -> PointEstimate:
        arguments = zip(
            self.parts,
            np.split(keep, len(self.parts)),
            self._split_vector(fixed_values),
            self._split_vector(warm_start),
            strict=True,
        )
        return PointEstimate.from_parts(
            [
                part if free.all() else part.refit_constrained(free, values, start)
                for part, free, values, start in arguments
            ]
        )

    def refit_reweighted(self, multipliers: Array) -> PointEstimate:
        pairs = zip(self.parts, self.case_indices, strict=True)
        return PointEstimate.from_parts(
            [part.refit_reweighted(multipliers[cases]) for part, cases in pairs]
        )

    def compute_null_space(self) -> Array:
        if self.rank == len(self.coefficients):
            return np.empty((self.rank, 0))
        null_spaces = (part.compute_null_space() for part in self.parts)
        return np.asarray(scipy.linalg.block_diag(*null_spaces))

    def _split_vector(self, values: Array | None) -> Sequence[Array | None]:
        return [None] * len(self.parts) if values is None else np.split(values, len(self.parts))
