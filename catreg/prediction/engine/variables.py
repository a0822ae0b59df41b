"""One variable of the training data: its type, its levels and its weighted summaries."""

from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from catreg.arguments import require_count
from catreg.arrays import Array
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.formula.environment import Environment
from catreg.formula.inputs.columns import as_value, format_level
from catreg.formula.syntax import Name
from catreg.formula.values import Factor, as_factor

MAX_GRID_ROWS = 5_000_000
MAX_GRID_POINTS = 1_000_000

type TypicalValueFunction = Callable[[DataVariable], Any]
"""Returns the value at which a non-focal variable is held."""


@dataclass(frozen=True, eq=False)
class DataVariable:
    """A column, without its missing values and its rows of weight zero."""

    column: str
    values: pd.Series
    weights: Array
    is_factor: bool
    """Also true of strings, Booleans, and numbers that the formula converts to a factor."""
    environment: Environment
    is_alternative_specific: bool = False
    alternative: str | None = None
    """Set if `values` are those of one alternative."""

    @classmethod
    def from_column(cls, data: pd.DataFrame, name: str) -> Self:
        """Describe a column of a table that has no model."""
        if name not in data.columns:
            raise CatregError(
                f"newdata has no column {name!r}. {format_suggestion(name, data.columns)}"
            )
        values = data[name].dropna()
        return cls(name, values, np.ones(len(values)), is_categorical(values), Environment(data))

    @property
    def name(self) -> str:
        return self.column if self.alternative is None else f"{self.column}:{self.alternative}"

    @property
    def spans_alternatives(self) -> bool:
        """Whether the variable stands for the distinct values of several alternatives."""
        return self.is_alternative_specific and self.alternative is None

    @cached_property
    def numbers(self) -> Array:
        return self.convert_to_numbers(self.values)

    @cached_property
    def levels(self) -> pd.Series:
        """The distinct values in R's order, with the column's dtype."""
        rows = np.empty(len(self._factor.levels), np.intp)
        rows[self._factor.codes] = np.arange(len(self.values))
        return self.values.take(rows).reset_index(drop=True)

    @property
    def level_labels(self) -> tuple[str, ...]:
        return self._factor.levels

    @property
    def proportions(self) -> Array:
        return np.asarray(self._factor.count_levels(self.weights) / self.weights.sum())

    @property
    def mode(self) -> Any:
        return self.levels.iloc[int(self.proportions.argmax())]

    @property
    def is_binary(self) -> bool:
        return not self.is_factor and bool(((self.numbers == 0) | (self.numbers == 1)).all())

    @property
    def is_integer_valued(self) -> bool:
        return not self.is_factor and bool((self.numbers % 1 == 0).all())

    @property
    def range(self) -> tuple[float, float]:
        return float(self.numbers.min()), float(self.numbers.max())

    @property
    def mean(self) -> float:
        return float(np.average(self.numbers, weights=self.weights))

    @property
    def median(self) -> float:
        return float(self.compute_quantiles([0.5])[0])

    @property
    def sd(self) -> float:
        sum_of_squares = self._frequencies @ (self.numbers - self.mean) ** 2
        return float(np.sqrt(sum_of_squares / max(self._frequencies.sum() - 1, 1)))

    def compute_quantiles(self, probabilities: Iterable[float]) -> Array:
        """Return R's type 7 quantiles, as if each row were repeated by its weight."""
        order = np.argsort(self.numbers)
        cumulative = np.cumsum(self._frequencies[order])
        ranks, fractions = np.divmod(np.array(list(probabilities)) * (cumulative[-1] - 1), 1)
        lower, upper = (
            self.numbers[order.take(cumulative.searchsorted(ranks + shift), mode="clip")]
            for shift in (0.5, 1.5)
        )
        return np.asarray(lower + fractions * (upper - lower))

    def compute_fivenum(self) -> Array:
        """Return Tukey's five numbers: the extremes, the hinges and the median."""
        size = round(self._frequencies.sum())
        hinge = ((size + 3) // 2 / 2 - 1) / max(size - 1, 1)
        return self.compute_quantiles([0, hinge, 0.5, 1 - hinge, 1])

    def build_even_values(self, point_count: Any) -> pd.Series:
        """Return a factor's levels, or `point_count` equally spaced numbers over the range."""
        if self.is_factor:
            return self.levels
        point_count = require_count("The number of values", point_count, 2, MAX_GRID_POINTS)
        return pd.Series(np.unique(np.linspace(*self.range, point_count)))

    def apply_summary(self, function: Callable[[Any], Any]) -> Any:
        """Apply a user's function. The mean and the median are weighted, and `range` is R's."""
        name = getattr(function, "__name__", "")
        if name == "central":
            return compute_central_value(self)
        if name in ("mean", "median", "range") and not self.is_factor:
            return getattr(self, name)
        return function(self.values)

    def convert_to_numbers(self, values: pd.Series) -> Array:
        """Dates become days or seconds, as they do in the formula."""
        environment = self.environment.bind_newdata(values.to_frame(self.column))
        numbers = environment.evaluate_column(Name(self.column))
        if not isinstance(numbers, np.ndarray):
            raise CatregError(
                f"{self.column} is numeric, so it cannot be {format_list(values.iloc[:3])}."
            )
        return numbers

    def parse_values(self, setting: Any) -> pd.Series:
        """Validate a user's value, values or summary function, and cast to the column's type."""
        if callable(setting):
            setting = self.apply_summary(setting)
        is_vector = isinstance(setting, Iterable) and not isinstance(setting, str | Mapping)
        if is_vector and isinstance(setting, Sized):
            require_count(f"The number of values of {self.name}", len(setting), 0, MAX_GRID_ROWS)
        values = pd.Series(list(setting) if is_vector else [setting])
        if values.empty or values.isna().any():
            raise CatregError(f"{self.name} requires at least one value, and no missing values.")
        if not self.is_factor:
            return pd.Series(self.convert_to_numbers(values))
        codes = {format_level(x): i for i, x in enumerate(self.levels.tolist())}
        if pd.api.types.is_bool_dtype(self.values):
            codes |= {str(int(x)): i for i, x in enumerate(self.levels.tolist())}
        labels = [format_level(x) for x in values.tolist()]
        if unknown_labels := [x for x in labels if x not in codes]:
            raise CatregError(
                f"{self.name} has no level {unknown_labels[0]!r} in the training data. "
                f"{format_suggestion(unknown_labels[0], self.level_labels)}"
            )
        return self.levels.take([codes[x] for x in labels]).reset_index(drop=True)

    def parse_scalar(self, setting: Any) -> Any:
        if len(values := self.parse_values(setting)) != 1:
            raise CatregError(f"{self.name} must be held at one value, not {format_list(values)}.")
        return values.iloc[0]

    def convert_for_plot(self, values: pd.Series) -> pd.Series:
        """Convert numeric levels to a factor, and numbers of days or seconds to dates."""
        if self.is_factor and values.dtype.kind in "fiu":
            return values.astype("category")
        if values.dtype.kind not in "fiu" or self.values.dtype.kind != "M":
            return values
        origin, day = self.values.iloc[:1], pd.Timedelta(days=1)
        unit = day / (self.convert_to_numbers(origin + day)[0] - self.numbers[0])
        dates: pd.Series = origin.iloc[0] + pd.to_timedelta((values - self.numbers[0]) * unit)
        return dates

    @cached_property
    def _factor(self) -> Factor:
        return as_factor(as_value(self.values)).drop_unused_levels()

    @property
    def _frequencies(self) -> Array:
        """Non-integer weights do not define a sample size, so they are scaled to a mean of 1."""
        return self.weights if (self.weights % 1 == 0).all() else self.weights / self.weights.mean()


def is_string_column(values: pd.Series) -> bool:
    return pd.api.types.infer_dtype(values) == "string"


def is_categorical(values: pd.Series) -> bool:
    return isinstance(as_value(values.iloc[:100]), Factor)


def compute_mean_or_mode(variable: DataVariable) -> Any:
    return variable.mode if variable.is_factor else variable.mean


def compute_mean_or_reference(variable: DataVariable) -> Any:
    return variable.levels.iloc[0] if variable.is_factor else variable.mean


def compute_central_value(variable: DataVariable) -> Any:
    """Return the median or the mode; for an alternative-specific number, the mean."""
    if variable.is_factor or variable.is_alternative_specific:
        return compute_mean_or_mode(variable)
    return variable.median


def convert_for_display(values: pd.Series) -> pd.Series:
    """Convert strings to a factor in order of appearance, and drop unused levels."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.remove_unused_categories()
    if is_string_column(values):
        return values.astype(pd.CategoricalDtype(values.dropna().unique().tolist()))
    return values
