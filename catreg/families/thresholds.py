"""The linear constraints on the thresholds of a cumulative link model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from catreg.arrays import Array
from catreg.errors import CatregError, match_argument

THRESHOLD_KINDS = ("flexible", "symmetric", "symmetric2", "equidistant")


class Thresholds(NamedTuple):
    kind: str
    parameter_names: list[str]
    structure: Array
    """(thresholds, parameters): the matrix that maps the parameters to the thresholds."""

    def fit_parameters(self, values: Array) -> Array:
        """Return the least-squares parameters for `values`; increasing values stay increasing."""
        return values if self.kind == "flexible" else np.linalg.lstsq(self.structure, values)[0]

    def find_common_shift(self) -> Array | None:
        """Return the change of the parameters that adds 1 to every threshold, if there is one."""
        shift = self.fit_parameters(np.ones(len(self.structure)))
        return shift if np.abs(self.structure @ shift - 1).max() <= 1e-5 else None


def list_threshold_names(levels: Sequence[str]) -> list[str]:
    return [f"{lower}|{upper}" for lower, upper in pairwise(levels)]


def build_thresholds(kind: str, levels: Sequence[str]) -> Thresholds:
    kind, threshold_count = match_argument("threshold", kind, THRESHOLD_KINDS), len(levels) - 1
    if kind == "flexible":
        return Thresholds(kind, list_threshold_names(levels), np.eye(threshold_count))
    if threshold_count < 2:
        raise CatregError(
            f"threshold={kind!r} needs at least three levels, but the response has {len(levels)}. "
            "Omit threshold."
        )
    if kind == "equidistant":
        structure = np.vander(np.arange(threshold_count), 2, increasing=True).astype(float)
        return Thresholds(kind, ["threshold.1", "spacing"], structure)
    # Each spacing separates one pair of thresholds, starting with the innermost pair.
    upper_half = np.eye(threshold_count)[:, (threshold_count + 1) // 2 :]
    spacings = upper_half - upper_half[::-1]
    centres, names = np.empty((threshold_count, 0)), []
    if kind == "symmetric" and threshold_count % 2:
        centres, names = np.ones((threshold_count, 1)), ["central"]
    elif kind == "symmetric":
        centres = np.repeat(np.eye(2), threshold_count // 2, axis=0)
        names, spacings = ["central.1", "central.2"], spacings[:, 1:]
    names += [f"spacing.{j + 1}" for j in range(spacings.shape[1])]
    return Thresholds(kind, names, np.hstack([centres, spacings]))
