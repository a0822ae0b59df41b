"""Whether the column spaces of one fit are subspaces of another's, in any parameterization."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from catreg.arrays import Array, Integers, Mask
from catreg.core.capabilities import SupportsAlternatives, get_link
from catreg.core.model import FittedModel
from catreg.errors import emit_warning
from catreg.inference.comparability import list_offset_labels, list_parameter_keys, match_rows
from catreg.inference.working_weights import SupportsMeanLink, has_same_variance

SAMPLE_SIZE = 2000
RANK_RTOL = 1e-12
RESIDUAL_TOLERANCE = 1e-6
REGRESSION_BLOCKS = {"location", "threshold", "nominal", "scale"}

type AffineSpace = tuple[Array, Array]
"""Columns, of shape (columns, cases), and an offset."""


def warn_unless_nested(fits: Sequence[FittedModel]) -> bool:
    """Check each consecutive pair of `fits`, and return whether all the pairs are nested."""
    for pair in pairwise(fits):
        smaller, larger = sorted(pair, key=lambda fit: fit.rank)
        if not is_nested(smaller, larger):
            emit_warning(
                f"The models {smaller.formula} and {larger.formula} are not nested: the first is "
                "not a special case of the second, so the test is not valid. Compare them by AIC()."
            )
            return False
    return True


def is_nested(smaller: FittedModel, larger: FittedModel) -> bool:
    """Return whether `smaller` is a special case of `larger`. Both must have the same cases."""
    link_names = {link.name for link in map(get_link, (smaller, larger)) if link is not None}
    families = smaller.spec.family, larger.spec.family
    if all(isinstance(x, SupportsMeanLink) for x in families):
        link_names = {x.mean_link.name for x in families if isinstance(x, SupportsMeanLink)}
    has_dispersion = any(fit.statistics.estimates_dispersion for fit in (smaller, larger))
    if has_dispersion and not has_same_variance(smaller, larger):
        return False
    if larger.spec.find_parameters("link"):
        link_names -= {"loglog", "probit", "cloglog"}  # The log-gamma link's shapes -1, 0 and 1.
    if len(link_names) > 1 and smaller.spec.terms and smaller.rank < larger.rank:
        return False
    if _has_extra_structure(smaller, larger):
        return False
    has_alternatives = isinstance(smaller.spec, SupportsAlternatives)
    if has_alternatives != isinstance(larger.spec, SupportsAlternatives):
        return True
    data = smaller.training_data
    rows_are_cases = data.comparison_rows is data.cases
    cases = np.flatnonzero(data.weights > 0) if rows_are_cases else np.arange(len(data.frame))
    if set(list_parameter_keys(smaller)) <= set(list_parameter_keys(larger)):
        # Columns with equal names differ only if the data differs, which a sample detects.
        cases = cases[:: max(1, len(cases) // max(SAMPLE_SIZE, 4 * larger.rank))]
    order = match_rows(data, larger.training_data)
    assert order is not None
    matched_cases = np.arange(len(larger.training_data.comparison_rows))[order][cases]
    build_spaces = _build_utility_spaces if has_alternatives else _build_design_spaces
    pairs = zip(build_spaces(smaller, cases), build_spaces(larger, matched_cases), strict=True)
    return all(_is_subspace(inner, outer) for inner, outer in pairs)


def _has_extra_structure(smaller: FittedModel, larger: FittedModel) -> bool:
    """Return whether `smaller` has more thresholds, or alone has random effects or nests."""
    smaller_blocks, larger_blocks = (
        Counter(parameter.block for parameter in fit.spec.parameters) for fit in (smaller, larger)
    )
    return smaller_blocks["threshold"] > larger_blocks["threshold"] > 0 or (
        larger_blocks.keys() <= REGRESSION_BLOCKS and not smaller_blocks.keys() <= REGRESSION_BLOCKS
    )


def _build_design_spaces(fit: FittedModel, cases: Integers) -> list[AffineSpace]:
    """Return the spaces of the location, of the equation-specific effects, and of the scale."""
    frame = fit.training_data.frame
    rows = frame.cases.indices[cases]
    zeros: Array = np.zeros(len(cases))
    columns: dict[str, Array] = {}
    offsets: list[Array] = []
    for design in fit.spec.designs:
        columns |= zip(design.columns, design.build_matrix(frame, rows), strict=True)
        offset = design.compute_offset(frame)
        offsets.append(zeros if offset is None or offset.ndim > 1 else offset[cases])

    def stack_columns(names: list[str], has_constant: bool) -> Array:
        return np.array([zeros + has_constant, *(columns[name] for name in dict.fromkeys(names))])

    parameters = [p for p in fit.spec.parameters if p.term and p.column in columns]
    location = [p for p in parameters if p.block in ("location", "nominal")]
    equation_specific = [p.column for p in location if p.equation and len(fit.outcomes) > 2]
    scale = [p.column for p in parameters if p.block == "scale"]
    has_constant = fit.spec.has_constant
    return [
        (stack_columns([p.column for p in location], has_constant), offsets[0]),
        (stack_columns(equation_specific, has_constant), zeros),
        (stack_columns(scale, True), sum(offsets[1:], zeros)),
    ]


def _build_utility_spaces(fit: FittedModel, cases: Integers) -> list[AffineSpace]:
    """Return the space of the utilities, as differences within each choice set."""
    predictor, alternative_count = fit.build_predictor(), len(fit.outcomes)
    # The last column is the offset, which is infinite where an alternative is unavailable.
    columns: Array = np.zeros((len(fit.spec.parameters) + 1, alternative_count, len(cases)))
    for X, parameter_indices, rows in predictor.terms:
        for row, indices in zip(range(alternative_count)[rows], parameter_indices, strict=False):
            columns[indices, row] += X[:, cases]
    shape = alternative_count, len(fit.training_data.cases)
    columns[-1] = np.broadcast_to(predictor.offset[:alternative_count], shape)[:, cases]
    is_available: Mask = np.isfinite(columns[-1])
    columns = np.where(is_available, columns, 0)
    order = np.argsort(fit.outcomes)
    columns, is_available = columns[:, order], is_available[order]
    # Differences from one available alternative are exactly zero for a constant column.
    baseline: Array = np.take_along_axis(columns, is_available.argmax(axis=0)[None, None], axis=1)
    differences: Array = (columns - baseline) * is_available
    differences = differences.reshape(len(columns), -1)
    # A mixed logit's offset also holds the means of its random coefficients.
    return [(differences[:-1], differences[-1] * bool(list_offset_labels(fit)))]


def _is_subspace(inner: AffineSpace, outer: AffineSpace) -> bool:
    (inner_columns, inner_offset), (outer_columns, outer_offset) = inner, outer
    # A coefficient of the larger model can replace an offset.
    if not np.allclose(inner_offset, outer_offset, rtol=1e-10, atol=1e-12):
        inner_columns = np.vstack([inner_columns, inner_offset - outer_offset])
    inner_basis, inner_error = _compute_orthonormal_basis(inner_columns)
    outer_basis, outer_error = _compute_orthonormal_basis(outer_columns)
    residuals: Array = inner_basis - inner_basis @ outer_basis.T @ outer_basis
    tolerance = max(RESIDUAL_TOLERANCE, inner_error, outer_error)
    return bool((np.linalg.norm(residuals, axis=1) <= tolerance).all())


def _compute_orthonormal_basis(columns: Array) -> tuple[Array, float]:
    """Return a basis in rows, and a rounding error bound proportional to the condition number."""
    norms: Array = np.linalg.norm(columns, axis=1)
    normalized: Array = columns[norms > 0] / norms[norms > 0, None]
    _, singular_values, basis = np.linalg.svd(normalized, full_matrices=False)
    is_nonzero = singular_values > RANK_RTOL
    min_singular_value = float(singular_values[is_nonzero].min(initial=1))
    return basis[is_nonzero], 100 * float(np.finfo(float).eps) / min_singular_value
