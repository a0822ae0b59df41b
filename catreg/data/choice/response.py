"""Decode the response of choice data into a mask of the chosen rows."""

from typing import Any

import numpy as np
import pandas as pd

from catreg.arrays import Integers, Mask
from catreg.errors import CatregError, format_list
from catreg.formula.values import Factor, Value, as_factor

CHOSEN_LABELS = frozenset({"yes", "true", "1"})
UNCHOSEN_LABELS = frozenset({"no", "false", "0"})


def decode_chosen_rows(
    response: Value,
    alternatives: Factor,
    case_codes: Integers,
    label: str,
    keep_missing: bool = False,
) -> Any:
    """Decode labels that mark the chosen row, or that name the chosen alternative.

    A missing response is False, or NA in a nullable boolean array under `keep_missing`.
    """
    factor = as_factor(response)
    used_levels = factor.list_used_levels()
    if set(used_levels) <= set(alternatives.levels) and _is_constant_within_sets(
        factor, case_codes
    ):
        is_chosen = factor.set_levels(alternatives.levels).codes == alternatives.codes
    else:
        chosen_labels = _find_chosen_labels(factor, used_levels, case_codes, label)
        is_chosen = factor.map_levels([level in chosen_labels for level in factor.levels], False)
    missing = factor.codes < 0
    is_chosen = np.asarray(is_chosen, bool)
    if keep_missing and missing.any():
        return pd.arrays.BooleanArray(is_chosen, missing)
    return is_chosen


def _is_constant_within_sets(factor: Factor, case_codes: Integers) -> bool:
    """An alternative's name is constant within a set and a marker is not, even if both are 0/1."""
    is_observed: Mask = factor.codes >= 0
    codes, cases = factor.codes[is_observed], case_codes[is_observed]
    code_by_case = np.empty(case_codes.max(initial=0) + 1, codes.dtype)
    code_by_case[cases] = codes
    return np.array_equal(code_by_case[cases], codes)


def _find_chosen_labels(
    factor: Factor, used_levels: list[str], case_codes: Integers, label: str
) -> list[str]:
    normalized = {level: level.strip().casefold() for level in used_levels}
    chosen_labels = [level for level in used_levels if normalized[level] in CHOSEN_LABELS]
    other_labels = {normalized[level] for level in used_levels if level not in chosen_labels}
    if other_labels <= UNCHOSEN_LABELS:
        return chosen_labels
    if len(used_levels) != 2:
        raise CatregError(
            f"{label} must mark the chosen rows, by TRUE and FALSE or 1 and 0, or name the same "
            f"chosen alternative in every row of a set, but it holds {format_list(used_levels)}."
        )
    # 1 and 2 mean yes and no in SPSS, but no and yes as the codes of an R factor.
    if chosen_labels and other_labels != {"2"}:
        return chosen_labels
    return [_infer_chosen_label(factor, used_levels, case_codes, label)]


def _infer_chosen_label(
    factor: Factor, used_levels: list[str], case_codes: Integers, label: str
) -> str:
    """Return the label that occurs once per set, which requires sets of three or more rows."""
    case_count = case_codes.max() + 1
    label_counts = np.array(
        [
            np.bincount(case_codes, factor.codes == factor.levels.index(x), case_count)
            for x in used_levels
        ]
    )
    first_set_count, second_set_count = (label_counts[:, label_counts.sum(axis=0) > 2] == 1).sum(
        axis=1
    )
    if first_set_count == second_set_count:
        raise CatregError(
            f"{label} holds {format_list(used_levels)}, and the choice sets do not determine which "
            f'label marks the chosen row. Recode it as True and False, "yes" and "no", or 1 and 0.'
        )
    return used_levels[int(second_set_count > first_set_count)]
