"""Detection of relations with additive constants, such as (x - 40)^2 and log(x / 1000)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers
from catreg.prediction.engine.relations import RTOL, ColumnRelation, RelationSource

MIN_DISTINCT_VALUES = 6
"""With fewer values of the source, the estimated constants could match an unrelated column."""
MAX_DEGREE = 4
SCREEN_RTOL = 1e-4
MIN_NONLINEARITY = 1e-3


class ShiftedRelationScreen:
    """Each relation makes a transform of the target linear in a basis of the source."""

    def __init__(self, names: Sequence[str], values: Array) -> None:
        """`values` is (columns, rows), a sample of the columns in `names`."""
        values = values[:, np.isfinite(values).all(axis=0)]
        self.columns = dict(zip(names, values, strict=True))
        self.sources = [x for x in names if len(np.unique(self.columns[x])) >= MIN_DISTINCT_VALUES]
        if not self.sources:
            return
        x = np.array([self.columns[name] for name in self.sources])
        self.centres, self.scales = np.median(x, axis=1), np.ptp(x, axis=1)
        standardized = (x - self.centres[:, None]) / self.scales[:, None]
        self.powers = standardized[..., None] ** np.arange(MAX_DEGREE + 1)
        self.power_bases = np.linalg.qr(self.powers).Q.mT.copy()
        logarithms = np.log(np.where(x > 0, x, 1))
        self.log_bases = np.linalg.qr(logarithms[..., None] ** np.arange(2)).Q.mT.copy()

    def find_candidates(self, target: str) -> Iterator[ColumnRelation]:
        y = self.columns[target]
        if not self.sources or len(np.unique(y)) < 3:
            return
        line_bases = self.power_bases[:, :2]
        is_eligible = _compute_residual_ratios(line_bases, y) > MIN_NONLINEARITY
        is_eligible &= np.array(self.sources) != target

        def match_sources(bases: Array, values: Array) -> Integers:
            is_match = _compute_residual_ratios(bases, values) < SCREEN_RTOL
            return np.flatnonzero(is_eligible & is_match)

        for i in match_sources(self.log_bases, y):
            yield ColumnRelation(target, "log", (RelationSource(self.sources[i]),))
        inverses: list[tuple[Array, float | None]]
        with np.errstate(all="ignore"):
            inverses = [(base**y, None) for base in (np.e, 10.0, 2.0)]
            inverses += [(y**2, 0.5), (1 / y, -1.0)]
        for values, exponent in inverses:
            for i in match_sources(line_bases, values):
                sources = (RelationSource(self.sources[i]),)
                shift = self._estimate_shift(i, values, 1)
                if exponent is None:
                    yield ColumnRelation(target, "log", sources, shift=shift)
                else:
                    yield ColumnRelation(target, "power", sources, exponent, shift=shift)
        for degree in range(2, MAX_DEGREE + 1):
            for i in match_sources(self.power_bases[:, : degree + 1], y):
                sources = (RelationSource(self.sources[i]),)
                shift = self._estimate_shift(i, y, degree)
                yield ColumnRelation(target, "power", sources, degree, shift=shift)

    @np.errstate(all="ignore")
    def _estimate_shift(self, source_index: int, values: Array, degree: int) -> float:
        """Return s in `values = a * (x + s)^degree`, from the two leading coefficients."""
        coefficients = _solve_relative(self.powers[source_index, :, : degree + 1], values)
        ratio = coefficients[-2] / (degree * coefficients[-1])
        shift = float(ratio * self.scales[source_index] - self.centres[source_index])
        return _round_constant(shift, self.columns[self.sources[source_index]])


@np.errstate(all="ignore")
def fit_constants(relation: ColumnRelation, data: pd.DataFrame) -> ColumnRelation | None:
    """Return `relation` with its multiplier and intercept, or None if it does not hold."""
    actual = RelationSource(relation.target).read_values(data)
    is_present = ~np.isnan(actual)
    actual, unscaled = actual[is_present], relation.compute_target(data)[is_present]
    if not (np.isfinite(actual).all() and np.isfinite(unscaled).all() and unscaled.any()):
        return None
    design = np.column_stack([np.ones(len(actual)), unscaled])
    intercept, multiplier = _solve_relative(design, actual).tolist()
    intercept = _round_constant(intercept, actual)
    errors = np.abs(actual - multiplier * unscaled - intercept)
    if not (errors <= 10 * RTOL * _compute_magnitudes(actual)).all():
        return None
    if not errors.max() < SCREEN_RTOL * np.ptp(actual):
        return None
    is_unit = abs(multiplier - 1) < RTOL
    return replace(relation, multiplier=1 if is_unit else multiplier, intercept=intercept)


@np.errstate(all="ignore")
def _compute_residual_ratios(bases: Array, values: Array) -> Array:
    """Return the relative residual norm of `values` on each orthonormal (columns, rows) basis."""
    centred = values - values.mean()
    centred /= np.abs(centred).max()
    explained = np.square(bases @ centred).sum(axis=1) / (centred @ centred)
    return np.asarray(np.sqrt(np.abs(1 - explained)))


def _compute_magnitudes(values: Array) -> Array:
    magnitudes = np.abs(values)
    return np.asarray(magnitudes + np.median(magnitudes[magnitudes > 0]))


def _solve_relative(design: Array, values: Array) -> Array:
    """Minimize the squared relative errors, because rounding errors are relative."""
    magnitudes = _compute_magnitudes(values)
    weighted = design / magnitudes[:, None]
    scales = np.abs(weighted).max(axis=0)
    return np.asarray(np.linalg.lstsq(weighted / scales, values / magnitudes)[0] / scales)


def _round_constant(constant: float, values: Array) -> float:
    """Return 0 if `constant` is negligible beside the typical magnitude of `values`."""
    return 0 if abs(constant) < RTOL / 10 * _compute_magnitudes(values).min() else constant
