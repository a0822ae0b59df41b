"""Detection of relations among predictors: a screen on a few rows, then a check on all."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import chain

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers
from catreg.formula.inputs.columns import format_level
from catreg.prediction.engine.relations import RTOL, ColumnRelation, RelationSource
from catreg.prediction.engine.shifted_relations import ShiftedRelationScreen, fit_constants

SCREEN_ROW_COUNT = 200
PROJECTED_ROW_COUNT = 8
EXPONENTS = np.array([2, 3, 4, 5, 6, 0.5, -1, -2, -3, -0.5, 1.5, 2.5, 1 / 3, 0.25])


def find_relations(
    data: pd.DataFrame,
    numeric: Sequence[str],
    categorical: Sequence[str],
    declared_sources: Mapping[str, Collection[str]],
) -> tuple[ColumnRelation, ...]:
    """Return the relations in evaluation order, skipping the targets in `declared_sources`."""
    if not numeric or len({*numeric, *categorical}) < 2:
        return ()
    # y = x^2 is equivalent to x = y^0.5. The target is the column whose name contains the other
    # name, as agesq contains age, or else the later column.
    names = sorted(numeric, key=lambda x: (sum(y in x for y in numeric), data.columns.get_loc(x)))
    screen = _RelationScreen(data, names, categorical)
    dependencies, relations = dict(declared_sources), {}
    for target in reversed(names):
        if target in declared_sources or target in categorical:
            continue
        for candidate in screen.find_candidates(target):
            if _is_dependent(candidate.columns, target, dependencies):
                continue
            if _fit_multiplier(candidate, data, screen.rows, is_screen=True) is None:
                continue
            if (relation := _fit_multiplier(candidate, data, slice(None))) is not None:
                relations[target], dependencies[target] = relation, relation.columns
                break
    # A second pass, so that a relation without additive constants takes precedence.
    shifted_screen = ShiftedRelationScreen(names, screen.values)
    targets = [x for x in reversed(names) if x not in dependencies and x not in categorical]
    candidates = chain.from_iterable(map(shifted_screen.find_candidates, targets))
    # Logarithms come first: over a narrow range, x is nearly a quadratic in log(x).
    for candidate in sorted(candidates, key=lambda x: x.function != "log"):
        target = candidate.target
        if target in dependencies or _is_dependent(candidate.columns, target, dependencies):
            continue
        if (relation := fit_constants(candidate, data)) is not None:
            relations[target], dependencies[target] = relation, relation.columns
    graph = {target: relation.columns for target, relation in relations.items()}
    return tuple(relations[x] for x in TopologicalSorter(graph).static_order() if x in relations)


class _RelationScreen:
    """On the log scale each relation is linear, so one contrast of a few rows can test it."""

    def __init__(self, data: pd.DataFrame, names: list[str], categorical: Sequence[str]) -> None:
        self.data, self.names = data, names
        self.columns = [RelationSource(name).read_values(data) for name in names]
        self.factors = {name: data[name].array for name in categorical}
        row_count = min(len(data), SCREEN_ROW_COUNT)
        self.rows = np.linspace(0, len(data) - 1, row_count).astype(np.intp)
        self.values = np.array([column[self.rows] for column in self.columns])

    def find_candidates(self, target: str) -> Iterator[ColumnRelation]:
        target_index = self.names.index(target)
        rows, values = self._select_nonzero_rows(target_index)
        if len(rows) < 2:
            return
        # No source is zero where the target is not, which rules out most pairs of indicators.
        source_indices = np.flatnonzero((np.abs(values) > 0).all(axis=1))
        source_indices = source_indices[source_indices != target_index]
        probe_indices = np.linspace(0, len(rows) - 1, min(len(rows), PROJECTED_ROW_COUNT)).astype(
            np.intp
        )
        contrast = np.sqrt(np.arange(len(probe_indices)))
        contrast -= contrast.mean()
        x, tolerance = values[source_indices][:, probe_indices], 10 * RTOL * np.abs(contrast).sum()
        with np.errstate(all="ignore"):
            expected = np.log(np.abs(values[target_index, probe_indices])) @ contrast
            projected = np.log(np.abs(x)) @ contrast
            logarithms = np.abs(np.array([np.log(x), np.log1p(x)]))
            # Near x = 1 the rounding of x is large relative to log(x).
            errors = np.abs(np.log(logarithms) @ contrast - expected)
            is_log = errors <= tolerance * (1 + 1 / logarithms.min(axis=2))
        sources = [RelationSource(self.names[i]) for i in source_indices]
        is_varying = np.ptp(np.abs(values[source_indices]), axis=1) > 0
        is_power = np.abs(np.outer(EXPONENTS, projected) - expected) <= tolerance
        for i, j in np.argwhere((is_power & is_varying).T):
            yield ColumnRelation(target, "power", (sources[i],), float(EXPONENTS[j]))
        for j, i in np.argwhere(is_log & is_varying):
            yield ColumnRelation(target, "log1p" if j else "log", (sources[i],))
        order = np.argsort(projected)
        starts, stops = (
            projected[order].searchsorted(expected - projected + x) for x in (-tolerance, tolerance)
        )
        for i in np.flatnonzero(stops > starts):
            for j in order[starts[i] : stops[i]]:
                if i < j:
                    yield ColumnRelation(target, "product", (sources[i], sources[j]))
        proportional = [sources[i] for i in np.flatnonzero(abs(projected - expected) <= tolerance)]
        is_indicator = np.ptp(values[target_index]) == 0
        if proportional or is_indicator:
            indicators = list(self._find_indicators(rows))
            for k, indicator in enumerate(indicators):
                for other in chain(proportional, indicators[:k] if is_indicator else ()):
                    yield ColumnRelation(target, "product", (other, indicator))

    def _select_nonzero_rows(self, target_index: int) -> tuple[Integers, Array]:
        is_nonzero = np.abs(self.values[target_index]) > 0
        if is_nonzero.sum() >= PROJECTED_ROW_COUNT or len(self.rows) == len(self.data):
            return self.rows[is_nonzero], self.values[:, is_nonzero]
        rows = np.flatnonzero(np.abs(self.columns[target_index]) > 0)[:SCREEN_ROW_COUNT]
        return rows, np.array([column[rows] for column in self.columns])

    def _find_indicators(self, rows: Integers) -> Iterator[RelationSource]:
        for name, column in self.factors.items():
            if len(levels := column.take(rows).unique()) == 1:
                yield RelationSource(name, format_level(levels.tolist()[0]))


def _is_dependent(
    columns: Collection[str], target: str, graph: Mapping[str, Collection[str]]
) -> bool:
    pending, visited = set(columns), set[str]()
    while pending:
        visited |= pending
        pending = {source for name in pending for source in graph.get(name, ())} - visited
    return target in visited


@np.errstate(all="ignore")
def _fit_multiplier(
    relation: ColumnRelation, data: pd.DataFrame, rows: Integers | slice, is_screen: bool = False
) -> ColumnRelation | None:
    """Return `relation` with its estimated multiplier, or None if it does not hold on `rows`."""
    actual = RelationSource(relation.target).read_values(data, rows)
    unscaled = relation.compute_target(data, rows)
    is_present = ~np.isnan(actual)
    actual, unscaled = actual[is_present], unscaled[is_present]
    if not (is_nonzero := unscaled != 0).any():
        return relation if is_screen and not actual.any() else None
    multiplier = _round_multiplier(float(np.median(actual[is_nonzero] / unscaled[is_nonzero])))
    errors = np.abs(actual - multiplier * unscaled)
    offset = abs(multiplier) if relation.function in ("log", "log1p") else 0
    if not (errors <= RTOL * (np.abs(actual) + offset)).all():
        return None
    # Columns that barely vary relative to their size would match any function.
    if not is_screen and not errors.max() < 1e-3 * np.ptp(actual):
        return None
    return replace(relation, multiplier=multiplier)


def _round_multiplier(multiplier: float) -> float:
    """Recover a constant such as 1 or 1/12 from rounded data."""
    if not multiplier or not np.isfinite(multiplier):
        return multiplier
    candidates = float(f"{multiplier:.3g}"), 1 / float(f"{1 / multiplier:.3g}")
    return next((x for x in candidates if abs(x / multiplier - 1) < 2e-7), multiplier)
