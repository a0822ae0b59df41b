"""The selection of coefficients by `parm`, and the table of their confidence limits."""

from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from catreg import settings
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_suggestion
from catreg.formatting.numbers import format_numbers
from catreg.inference.distributions import compute_critical_value

type ParmArgument = str | int | Iterable[str | int] | None
"""Labels, one-based indices, or design columns, which select their coefficient in each equation."""


def compute_wald_limits(
    estimates: Array, standard_errors: Array, level: float, df: float = np.inf
) -> Array:
    """Return (estimates, 2): the lower and upper limits."""
    offsets: Array = np.outer(standard_errors, [-1, 1]) * compute_critical_value(level, df)
    return np.asarray(estimates[:, None] + offsets)


def build_interval_frame(limits: Array, labels: Sequence[str], level: float) -> pd.DataFrame:
    with settings.options(scipen=100):
        percents = format_numbers([50 * (1 - level), 50 * (1 + level)], digits=3)
    return pd.DataFrame(limits, list(labels), [f"{percent.strip()} %" for percent in percents])


def select_reported_indices(
    fit: FittedModel, parm: ParmArgument = None, omitted_blocks: Sequence[str] = ()
) -> list[int]:
    """Return the indices of `parm`, or by default of the parameters outside `omitted_blocks`.

    The default also omits the standard deviations of random effects: zero is on the boundary of
    their range, where a Wald test is not valid.
    """
    if parm is not None:
        return resolve_parameter_indices(fit, parm)
    blocks = "random", *omitted_blocks
    return [i for i, parameter in enumerate(fit.spec.parameters) if parameter.block not in blocks]


def resolve_parameter_indices(fit: FittedModel, parm: ParmArgument) -> list[int]:
    """Return the zero-based indices of `parm`, or of all the parameters if it is None."""
    columns = [parameter.column for parameter in fit.spec.parameters]
    return find_label_indices(parm, fit.spec.labels, columns)


def find_label_indices(
    parm: ParmArgument, labels: Sequence[str], columns: Sequence[str] = ()
) -> list[int]:
    """Return the zero-based indices of `parm` in the unique `labels`, or else in `columns`."""
    if parm is None:
        return list(range(len(labels)))
    keys: Iterable[object] = (
        parm if isinstance(parm, Iterable) and not isinstance(parm, str) else [parm]
    )
    indices = []
    for key in keys:
        if isinstance(key, Integral):
            if not 1 <= int(key) <= len(labels):
                raise CatregError(f"parm={key} is out of range: it counts from 1 to {len(labels)}.")
            indices.append(int(key) - 1)
        elif key in labels:
            indices.append(labels.index(key))
        elif key in columns:
            indices += [i for i, column in enumerate(columns) if column == key]
        else:
            raise CatregError(f"There is no coefficient {key!r}. {format_suggestion(key, labels)}")
    return indices
