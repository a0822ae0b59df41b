"""The selection and validation of the choice sets that `mlogit` fits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from catreg.arrays import Array, Integers, Mask
from catreg.data.choice.sets import ChoiceSets
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.estimation.responses import require_few_outcomes
from catreg.formula.inputs.columns import format_level
from catreg.formula.values import is_missing

type AlternativeName = str | float


def match_alternative(name: AlternativeName, argument: str, alternatives: Sequence[str]) -> str:
    if format_level(name) not in alternatives:
        suggestion = format_suggestion(name, alternatives)
        raise CatregError(f"{argument} names {name!r}, which is not an alternative. {suggestion}")
    return format_level(name)


def select_usable_sets(
    sets: ChoiceSets,
    chosen: Mask,
    frame: ModelFrame,
    response_label: str,
    alternative_subset: Sequence[AlternativeName] | None,
) -> tuple[ChoiceSets, Mask]:
    """A dropped row is an alternative that is not offered; a set is dropped with its chosen row."""
    chosen_counts, table = chosen.sum(axis=0), sets.table
    if frame.cases.selected_indices is not None:
        table = np.where(_gather_membership(sets, frame, frame.cases.indices), table, -1)
    if (is_invalid := (chosen_counts != 1) & (table >= 0).any(axis=0)).any():
        has_missing = sets.gather_rows(is_missing(frame.values[response_label]), False).any(axis=0)
        problems = {"more than one": chosen_counts > 1, "no": (chosen_counts == 0) & ~has_missing}
        for quantity, has_problem in problems.items():
            if len(labels := sets.cases.labels[has_problem & is_invalid]):
                raise CatregError(
                    f"Choice set {format_list(labels)} has {quantity} chosen row in "
                    f"{response_label}, but needs exactly one. Correct or drop those sets."
                )
    is_requested = np.ones(len(sets.alternatives), bool)
    if alternative_subset is not None:
        names = np.atleast_1d(np.array(alternative_subset, object))
        requested = [match_alternative(x, "alt_subset", sets.alternatives) for x in names]
        is_requested = np.isin(sets.alternatives, requested)
        table = np.where(is_requested[:, None], table, -1)
    keep = (chosen & (table >= 0)).max(axis=0)
    if len(frame.cases.omitted_indices):
        _require_alternatives(sets, is_requested & (table[:, keep] < 0).all(axis=1), frame)
    if keep.all():
        return replace(sets, table=table), chosen
    if not keep.any():
        raise CatregError(
            "No set keeps its chosen row. Check subset, alt_subset and missing values."
        )
    is_omitted = _gather_membership(sets, frame, frame.cases.omitted_indices)
    omitted = np.flatnonzero(~keep & (is_omitted & (chosen | (chosen_counts == 0))).any(axis=0))
    cases = replace(sets.cases, omitted_indices=omitted, pads_omitted=frame.cases.pads_omitted)
    return ChoiceSets(sets.alternatives, table, cases).select_cases(keep), chosen[:, keep]


def order_alternatives(
    sets: ChoiceSets, reference: AlternativeName | None, response_label: str
) -> list[str]:
    """Return the alternatives that some set offers, with `reference` first."""
    offered = [sets.alternatives[j] for j in np.flatnonzero(sets.offered.max(axis=1))]
    require_few_outcomes(len(offered), response_label)
    if len(offered) < 2:
        raise CatregError(
            f"Only the alternative {format_list(offered)} is left, so there is no choice to model."
        )
    first = offered[0] if reference is None else match_alternative(reference, "reflevel", offered)
    return [first, *(x for x in offered if x != first)]


def compute_set_weights(frame: ModelFrame, sets: ChoiceSets) -> Array:
    """As in R, the positive weights are scaled to a mean of one."""
    if frame.weights is None:
        return np.ones(len(sets.cases))
    row_weights = np.zeros(len(frame.cases.labels))
    row_weights[frame.cases.indices] = frame.weights
    weights = row_weights[sets.first_rows]
    if (varies := (row_weights[sets.rows] != weights).any(axis=0)).any() or not weights.any():
        raise CatregError(
            "weights belong to whole choice sets, and some must be positive, but they are unequal "
            f"or zero in set {format_list(sets.cases.index[varies | (weights == 0)])}."
        )
    return np.asarray(weights / weights[weights > 0].mean())


def count_orphaned_sets(sets: ChoiceSets, chosen: Mask, frame: ModelFrame) -> int:
    """Count the sets of which `subset` selects some rows, but not the chosen one."""
    rows = np.concatenate([frame.cases.indices, frame.cases.omitted_indices])
    is_selected = _gather_membership(sets, frame, rows)
    return int((is_selected.any(axis=0) & (chosen & ~is_selected).any(axis=0)).sum())


def count_incomplete_rows(sets: ChoiceSets, frame: ModelFrame, case_column: str) -> int:
    """Count the rows of `sets` that are not offered because they have missing values."""
    if not len(omitted := frame.cases.omitted_indices):
        return 0
    labels = frame.environment.data[case_column].take(omitted)
    return int(labels.isin(sets.cases.index).sum())


def _gather_membership(sets: ChoiceSets, frame: ModelFrame, rows: Integers) -> Mask:
    """Return (alternatives, cases): whether each entry's row is among `rows`."""
    is_member = np.zeros(len(frame.cases.labels), bool)
    is_member[rows] = True
    return sets.gather_rows(is_member, False)


def _require_alternatives(sets: ChoiceSets, is_unoffered: Mask, frame: ModelFrame) -> None:
    """Losing an alternative to missing values would also drop all the sets that chose it."""
    for j in np.flatnonzero(is_unoffered):
        if len(rows := np.intersect1d(sets.table[j], frame.cases.omitted_indices)):
            labels = [x for x, value in frame.values.items() if is_missing(value[rows]).any()]
            raise CatregError(
                f"The alternative {sets.alternatives[j]!r} is left in no choice set, because of "
                f"missing values in {format_list(labels or ['subset'])}. Fill them in (with 0 "
                "where an attribute does not apply), check that varying has all its columns, or "
                "exclude the alternative with alt_subset=."
            )
