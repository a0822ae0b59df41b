"""What the learn step of each stateful function returns, and its apply step takes."""

from dataclasses import dataclass
from typing import Literal

from catreg.arrays import Array
from catreg.formula.values import Value

type FactorKind = Literal["factor", "ordered"]


@dataclass(frozen=True, eq=False)
class StatisticState:
    """The training value of a call that summarizes the data, such as a mean."""

    value: Value


@dataclass(frozen=True, eq=False)
class ScaleState:
    center: Array
    scale: Array


@dataclass(frozen=True)
class Recurrence:
    """The three-term recurrence of one variable's orthogonal polynomials, as in R's `coefs`."""

    alpha: tuple[float, ...]
    squared_norms: tuple[float, ...]


@dataclass(frozen=True)
class PolynomialState:
    degree: int
    variable_count: int
    recurrences: tuple[Recurrence, ...]
    """One for each variable; empty for raw powers."""


@dataclass(frozen=True, eq=False)
class SplineState:
    knots: Array
    """Including the boundary knots, each repeated degree + 1 times."""
    degree: int
    has_intercept: bool


@dataclass(frozen=True, eq=False)
class RestrictedSplineState:
    knots: Array
    variable_name: str


@dataclass(frozen=True, eq=False)
class CutState:
    breaks: Array
    is_right_closed: bool
    includes_endpoints: bool
    labels: tuple[str, ...] | None
    """One for each interval; None where the result is the interval's number."""
    kind: FactorKind


@dataclass(frozen=True)
class LevelState:
    """The levels of a result, in order. Any other level in newdata is an error."""

    levels: tuple[str, ...]
    kind: FactorKind


@dataclass(frozen=True)
class FactorState:
    input_levels: tuple[str, ...]
    """The training levels, or the argument `levels`."""
    rejects_new_levels: bool
    """False with an explicit `levels`, for which other values become NA."""
    has_missing_level: bool
    levels: tuple[str, ...]
    """`input_levels` without the excluded ones."""
    labels: tuple[str, ...]
    kind: FactorKind


@dataclass(frozen=True, eq=False)
class ContrastState:
    factor: LevelState
    contrasts: object
    """As in `Factor.contrasts`."""


@dataclass(frozen=True)
class InteractionState:
    levels: tuple[tuple[str, ...], ...]
    """Of each factor."""
    separator: str
    is_first_fastest: bool


@dataclass(frozen=True, eq=False)
class GroupSummaryState:
    levels: tuple[str, ...]
    summaries: Array


@dataclass(frozen=True, eq=False)
class RankState:
    sorted_values: Array
    ties_method: str


type CallState = (
    StatisticState
    | ScaleState
    | PolynomialState
    | SplineState
    | RestrictedSplineState
    | CutState
    | LevelState
    | FactorState
    | ContrastState
    | InteractionState
    | GroupSummaryState
    | RankState
)
