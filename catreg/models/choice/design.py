"""From the three parts of `mlogit`'s formula to design arrays, and their conditioning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from catreg.arrays import Array, Integers, Mask
from catreg.core.parameters import Parameter
from catreg.core.predictor import LinearPredictorTerm
from catreg.data.choice.sets import ChoiceSets
from catreg.data.design import Design
from catreg.data.frame import ModelFrame
from catreg.data.numeric.blocks import Response
from catreg.data.numeric.choice_block import ChoiceBlock
from catreg.data.numeric.dataset import Dataset
from catreg.errors import CatregError, format_list
from catreg.estimation.estimator import Parametrization
from catreg.families.conditional_logit import ConditionalLogit
from catreg.formula.terms import INTERCEPT, Term
from catreg.formula.values import Factor, Matrix, Value, is_missing
from catreg.objectives.block_sum import BlockSum
from catreg.optimize.conditioning import is_safely_definite, precondition_design, resolve_aliasing

WITHIN_SET_RTOL = 1e-13
RANK_SAMPLE_SIZE = 1000
"""The minimum number of cases on which full rank is tested before all cases are read."""


class ChoiceArrays(NamedTuple):
    """The unconditioned designs, in the shapes of `ChoiceBlock`."""

    generic: Array
    individual: Array
    specific: Array
    offset: Array | None


@dataclass(frozen=True, eq=False)
class ChoiceDesign:
    """The designs of the three parts. Each was built with an intercept, for R's factor coding."""

    designs: tuple[Design, ...]
    has_intercepts: bool
    alternatives: tuple[str, ...]

    @cached_property
    def parameters(self) -> list[Parameter]:
        """In R's order: intercepts, generic, individual and alternative-specific coefficients."""
        generic, individual, specific = (
            list(zip(x.columns, x.column_terms, strict=True))[1:] for x in self.designs
        )
        return [
            *_cross_parameters([(INTERCEPT, ())] * self.has_intercepts, self.alternatives[1:]),
            *(Parameter(column, column, term) for column, term in generic),
            *_cross_parameters(individual, self.alternatives[1:]),
            *_cross_parameters(specific, self.alternatives),
        ]

    @cached_property
    def parameter_indices(self) -> tuple[Integers, Integers, Integers]:
        """Of shapes (generic,), (alternatives - 1, individual) and (alternatives, specific)."""
        other_count = len(self.alternatives) - 1
        generic_count, individual_count, _ = (len(x.columns) - 1 for x in self.designs)
        sizes = [self.has_intercepts * other_count, generic_count, individual_count * other_count]
        intercepts, generic, individual, specific = np.split(
            np.arange(len(self.parameters)), np.cumsum(sizes)
        )
        return (
            generic,
            np.append(intercepts, individual).reshape(-1, other_count).T,
            specific.reshape(-1, other_count + 1).T,
        )

    def build_arrays(self, frame: ModelFrame, sets: ChoiceSets) -> ChoiceArrays:
        def build_alternative_columns(design: Design) -> Array:
            design = replace(design, terms=replace(design.terms, intercept=False))
            matrix = design.build_matrix(frame, sets.rows.ravel())
            return matrix.reshape(len(matrix), *sets.rows.shape)

        generic, individual, specific = self.designs
        case_columns = individual.build_matrix(frame, sets.first_rows)
        for label in dict.fromkeys(x for term in individual.terms.terms for x in term):
            _require_constant_within_sets(frame.values[label], sets, label)
        offset = None if sets.offered.all() else np.where(sets.offered, 0.0, -np.inf)
        set_frame = replace(frame, cases=replace(frame.cases, selected_indices=sets.rows.ravel()))
        for design in self.designs:
            if (values := design.compute_vector_offset(set_frame)) is not None:
                offset = values.reshape(sets.rows.shape) + (0 if offset is None else offset)
        return ChoiceArrays(
            build_alternative_columns(generic),
            case_columns[1 - self.has_intercepts :],
            build_alternative_columns(specific),
            offset,
        )

    def build_utility_terms(self, arrays: ChoiceArrays) -> tuple[LinearPredictorTerm, ...]:
        generic, individual, specific = self.parameter_indices
        terms = []
        for j in range(len(self.alternatives)):
            row = slice(j, j + 1)
            terms += [
                LinearPredictorTerm(arrays.generic[:, j], generic[None], row),
                LinearPredictorTerm(arrays.specific[:, j], specific[row], row),
            ]
        other_rows = slice(1, len(self.alternatives))
        terms.append(LinearPredictorTerm(arrays.individual, individual, other_rows))
        return tuple(term for term in terms if len(term.X))

    def precondition_arrays(
        self, arrays: ChoiceArrays, response: Response
    ) -> tuple[ChoiceBlock, Parametrization]:
        """Return the conditioned block and its coordinates. This overwrites `arrays`."""
        generic, individual, specific, offset = arrays
        alternative_count, case_count = response.values.shape
        generic_indices, individual_indices, specific_indices = self.parameter_indices

        # Only differences between alternatives matter, and taking them removes any large mean.
        generic[:, 1:] -= generic[:, :1]
        generic[:, 0] = 0
        stacked = generic.reshape(len(generic), alternative_count * case_count)
        generic_basis = precondition_design(stacked, intercept=False)
        individual_basis = precondition_design(individual, self.has_intercepts)
        individual_rank, intercept_count = len(individual_basis.columns), int(self.has_intercepts)
        rows = [self._embed_columns(generic_basis.coefficient_transform, generic_indices)]
        has_coefficient = np.zeros((alternative_count, individual_rank + len(specific)), bool)
        has_coefficient[1:, :individual_rank] = True
        means = np.zeros((alternative_count, len(self.parameters)))
        for j in range(alternative_count):
            if j:
                transform = individual_basis.coefficient_transform
                rows.append(self._embed_columns(transform, individual_indices[j - 1]))
            if len(specific):
                columns = np.vstack([np.ones((intercept_count, case_count)), specific[:, j]])
                basis = precondition_design(columns, self.has_intercepts)
                rank = len(basis.columns) - intercept_count
                specific[:rank, j] = basis.columns[intercept_count:]
                has_coefficient[j, individual_rank:][:rank] = True
                transform = self._embed_columns(
                    basis.coefficient_transform[:, intercept_count:], specific_indices[j]
                )
                means[j] = transform[:intercept_count].sum(axis=0)
                rows.append(transform[intercept_count:])
        transform = np.vstack(rows)
        if self.has_intercepts:
            # The intercepts absorb the means of the alternative-specific columns.
            starts = np.cumsum(has_coefficient.sum(axis=1))[:-1]
            transform[len(generic_basis.columns) + starts] += means[1:] - means[0]
        block = ChoiceBlock(
            response=response,
            generic=generic_basis.columns.reshape(-1, alternative_count, case_count),
            individual=individual_basis.columns,
            specific=specific,
            has_coefficient=has_coefficient,
            offset=offset,
        )
        transform, aliased = _detect_aliasing(block, transform)
        return block, Parametrization(transform, aliased, np.zeros(len(transform)))

    def _embed_columns(self, transform: Array, indices: Integers) -> Array:
        """Return a matrix with a column per parameter, which has `transform` at `indices`."""
        embedded = np.zeros((len(transform), len(self.parameters)))
        embedded[:, indices] = transform
        return embedded


def _cross_parameters(
    columns: Sequence[tuple[str, Term]], alternatives: Sequence[str]
) -> list[Parameter]:
    return [Parameter(f"{x}:{name}", x, term, name) for x, term in columns for name in alternatives]


def _detect_aliasing(block: ChoiceBlock, transform: Array) -> tuple[Array, Mask]:
    """The information at equal utilities and unit weights has the rank of the design."""
    parameter_count, offset = transform.shape[1], block.offset
    neutral = replace(
        block,
        offset=None if offset is None else np.where(np.isfinite(offset), 0, -np.inf),
        response=Response(block.response.values, np.ones(block.case_count)),
    )

    def compute_information(cases: ChoiceBlock) -> Array:
        objective = BlockSum(Dataset((cases,)), ConditionalLogit())
        return objective.evaluate(np.zeros(len(transform)), 2).information

    stride = max(1, block.case_count // max(RANK_SAMPLE_SIZE, 4 * parameter_count)) | 1
    sample = neutral.select_cases(slice(None, None, stride))
    if len(transform) == parameter_count and (
        not parameter_count or is_safely_definite(compute_information(sample))
    ):
        return transform, np.zeros(parameter_count, bool)
    return resolve_aliasing(transform, compute_information(neutral), np.arange(parameter_count))


def _require_constant_within_sets(value: Value, sets: ChoiceSets, label: str) -> None:
    if isinstance(value, Factor):
        values = value.codes
    else:
        values = value.columns if isinstance(value, Matrix) else value
    first = values[..., sets.first_rows]
    if all(np.array_equal(values[..., rows], first) for rows in sets.rows):
        return
    # Neither a missing value in newdata nor the rounding error of a basis counts as variation.
    numbers = np.where(is_missing(value), np.nan, values)[..., sets.rows]
    high, low = np.fmax.reduce(numbers, axis=-2), np.fmin.reduce(numbers, axis=-2)
    scale = np.fmax.reduce(np.abs(high), axis=-1, keepdims=True)
    if (varies := np.atleast_2d(high - low > WITHIN_SET_RTOL * scale).any(axis=0)).any():
        raise CatregError(
            f"{label} is in the second part of the formula, which describes the case, but it "
            f"varies within choice set {format_list(sets.cases.index[varies])}. Move it to the "
            "first or third part, or give it one value per set."
        )
