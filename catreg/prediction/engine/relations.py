"""Predictors that were computed from others before the fit: powers, logarithms and products."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from catreg.arrays import Array, Rows
from catreg.formula.deparse import deparse_expression
from catreg.formula.inputs.columns import format_level
from catreg.formula.syntax import Name

RTOL = 2e-6
"""Covers a sixth power whose base and result were both rounded to float32."""


class RelationSource(NamedTuple):
    """A numeric column or, with `level`, the indicator of one level of a column."""

    column: str
    level: str | None = None

    def read_values(self, data: pd.DataFrame, rows: Rows = slice(None)) -> Array:
        column = data[self.column].iloc[rows]
        if self.level is None:
            return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        codes, distinct = pd.factorize(column)
        # newdata may encode a Boolean column as 0 and 1.
        spellings = {self.level, {"TRUE": "1", "FALSE": "0"}.get(self.level)}
        return np.array([*(format_level(x) in spellings for x in distinct.tolist()), np.nan])[codes]

    def __str__(self) -> str:
        name = deparse_expression(Name(self.column))
        return name if self.level is None else f'({name} == "{self.level}")'


@dataclass(frozen=True)
class ColumnRelation:
    """`target = multiplier * function(sources + shift) + intercept`"""

    target: str
    function: Literal["power", "log", "log1p", "product"]
    sources: tuple[RelationSource, ...]
    exponent: float = 1
    multiplier: float = 1
    shift: float = 0
    intercept: float = 0

    @property
    def columns(self) -> list[str]:
        return [source.column for source in self.sources]

    @np.errstate(all="ignore")
    def compute_target(self, data: pd.DataFrame, rows: Rows = slice(None)) -> Array:
        first, *others = (source.read_values(data, rows) for source in self.sources)
        first = first + self.shift
        match self.function:
            case "power":
                values = first**self.exponent
            case "product":
                values = first * others[0]
            case _:
                values = getattr(np, self.function)(first)
        return np.asarray(self.multiplier * values + self.intercept)

    def __str__(self) -> str:
        text = " * ".join(map(str, self.sources)) + _format_addend(self.shift)
        if self.function != "product":
            is_power = self.function == "power"
            base = f"({text})" if self.shift else text
            text = f"{base}^{self.exponent:.4g}" if is_power else f"{self.function}({text})"
        prefix = "" if self.multiplier == 1 else f"{self.multiplier:.6g} * "
        suffix = _format_addend(self.intercept)
        return f"{deparse_expression(Name(self.target))} = {prefix}{text}{suffix}"


def _format_addend(value: float) -> str:
    return f" {'-' if value < 0 else '+'} {abs(value):.6g}" if value else ""


@np.errstate(all="ignore")
def update_computed_columns(
    relations: Iterable[ColumnRelation],
    old_data: pd.DataFrame,
    new_data: pd.DataFrame,
    changed_columns: Collection[str],
) -> pd.DataFrame:
    """Compute the targets that `new_data` lacks, and those that depend on `changed_columns`.

    A target keeps its residual, so rounding in storage never appears as a change in it.
    """
    changed_columns = set(changed_columns)
    for relation in relations:
        target = relation.target
        is_current = target in new_data and changed_columns.isdisjoint(relation.columns)
        if is_current or not all(name in new_data for name in relation.columns):
            continue
        values = relation.compute_target(new_data)
        if all(name in old_data for name in (target, *relation.columns)):
            residual = RelationSource(target).read_values(old_data) - relation.compute_target(
                old_data
            )
            values = values + np.where(np.isfinite(residual), residual, 0)
        new_data = new_data.assign(**{target: values})
        changed_columns.add(target)
    return new_data


def describe_relations(
    relations: Iterable[ColumnRelation], focal: Collection[str] = ()
) -> tuple[str, ...]:
    """Return the last lines of a printed result. The `focal` columns were set directly."""
    lines = [
        f"{x} moves with {' and '.join(x.columns)}"
        + (", but is changed alone for its own effect." if x.target in focal else ".")
        for x in relations
    ]
    return (*lines, "derive=False holds such columns fixed.") if lines else ()
