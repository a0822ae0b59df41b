"""The contingency table type: its printout, conversions, indexing and arithmetic."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from catreg.arrays import Array, Integers
from catreg.descriptive.independence import TableSummary, summarize_counts
from catreg.descriptive.table_layout import format_table
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.formatting.reports import Report
from catreg.formula.inputs.columns import format_level

MAX_CELLS = 10_000_000
MISSING_LEVEL = "<NA>"

type Margin = int | str | Iterable[int | str]
"""Variables of a table, by name or, as in R, by number from 1."""


@dataclass(frozen=True, repr=False, eq=False)
class CrossTable(Report, NDArrayOperatorsMixin):
    """A contingency table; `counts` has one axis for each variable in `levels`."""

    counts: Array
    levels: dict[str, tuple[str, ...]]
    titles: Mapping[str, str | None] = field(default_factory=dict)
    """The printed name of each variable for which it is not the key; None omits the heading."""
    call: str | None = None
    """The ``xtabs`` call that ``summary`` prints."""

    __pandas_priority__ = 5000  # above DataFrame's, so that pandas defers in binary operations

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.counts.shape)

    @property
    def ndim(self) -> int:
        return self.counts.ndim

    @property
    def T(self) -> CrossTable:
        return self.transpose()

    def list_titles(self) -> list[str | None]:
        return [self.titles.get(name, name) for name in self.levels]

    def resolve_axes(self, margin: Margin, argument: str = "margin") -> list[int]:
        """Convert variable names, or numbers from 1, to axes from 0."""
        names = list(self.levels)
        axes = []
        for item in np.ravel(np.array(margin, object)).tolist():
            if isinstance(item, str) and item in names:
                axes.append(names.index(item))
            elif item in range(1, self.ndim + 1):
                axes.append(int(item) - 1)
            else:
                raise CatregError(
                    f"{argument}={item!r} is not a variable of the table. Pass a number from 1 to "
                    f"{self.ndim}, or one of {format_list(names)}."
                )
        if len(set(axes)) < len(axes):
            raise CatregError(f"{argument}={margin!r} repeats a variable. List each once.")
        return axes

    def sum_to_axes(self, axes: Sequence[int]) -> CrossTable:
        """Sum over the other axes, and put `axes` in the given order."""
        other_axes = tuple(axis for axis in range(self.ndim) if axis not in axes)
        counts = self.counts.sum(other_axes).transpose([sorted(axes).index(x) for x in axes])
        variables = list(self.levels.items())
        return CrossTable(counts, dict(variables[axis] for axis in axes), self.titles)

    def format_lines(self, digits: int | None = None) -> list[str]:
        return format_table(self.counts, list(self.levels.values()), self.list_titles(), digits)

    def summary(self) -> TableSummary:
        """Return the number of cases and the test of mutual independence."""
        return summarize_counts(self.counts, self.call)

    # Conversions

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.counts, dtype=dtype)

    def __iter__(self) -> Iterator[Any]:
        """Iterate over the cells in R's order, so that ``sum`` and ``max`` work as in R."""
        return iter(self.counts.ravel("F").tolist())

    def __bool__(self) -> bool:
        return bool(self.counts)

    def to_frame(self) -> pd.DataFrame:
        """Return a two-way table as a matrix, and any other with a row and ``Freq`` per cell."""
        axes = [pd.Index(levels, name=name) for name, levels in self.levels.items()]
        if len(axes) == 2:
            return pd.DataFrame(self.counts, axes[0], axes[1])
        cells = pd.MultiIndex.from_product(axes) if len(axes) > 1 else axes[0]
        return pd.DataFrame({"Freq": self.counts.ravel()}, cells)

    def as_data_frame(
        self, responseName: str = "Freq", stringsAsFactors: bool = True
    ) -> pd.DataFrame:
        """Return a row for each cell; the first variable varies fastest."""
        if responseName in self.levels:
            raise CatregError(f"The table has a variable {responseName!r}. Change responseName.")
        cell_codes = np.unravel_index(np.arange(self.counts.size), self.shape, order="F")
        columns: dict[str, Any] = {}
        for (name, levels), codes in zip(self.levels.items(), cell_codes, strict=True):
            categories = pd.Index([x for x in dict.fromkeys(levels) if x != MISSING_LEVEL])
            level_codes = categories.get_indexer(pd.Index(levels))
            column = pd.Categorical.from_codes(level_codes[codes], categories)
            columns[name] = column if stringsAsFactors else column.astype("str")
        columns[responseName] = self.counts.ravel("F")
        return pd.DataFrame(columns, pd.RangeIndex(1, self.counts.size + 1))

    def _simplify(self) -> Any:
        """Return a number if no axis remains, a Series for one axis, and otherwise the table."""
        if self.ndim == 0:
            return self.counts.item()
        return self.to_frame()["Freq"].rename(None) if self.ndim == 1 else self

    # Indexing

    def __getitem__(self, key: Any) -> Any:
        """Select by label, index from 0, slice, list or mask; a scalar drops its axis."""
        if isinstance(key, CrossTable | np.ndarray) and key.shape == self.shape and self.ndim > 1:
            mask = np.asarray(key)
            if mask.dtype.kind == "b":
                return self.counts.T[mask.T]
        keys = key if isinstance(key, tuple) else (key,)
        is_label = all(isinstance(x, str) for x in (key if isinstance(key, list) else [key]))
        is_frequency = isinstance(key, str) and key == "Freq"
        if is_label and (self.ndim == 2 or is_frequency):
            return super().__getitem__(key)
        if len(keys) != self.ndim:
            raise CatregError(
                f"The table has {self.ndim} variables, but the index has {len(keys)}. "
                "Write : for all the levels of a variable."
            )
        counts, levels = self.counts, dict[str, tuple[str, ...]]()
        for (name, labels), selector in zip(self.levels.items(), keys, strict=True):
            indices = _find_level_indices(name, labels, selector)
            counts = np.asarray(counts.take(indices, len(levels)))
            if indices.ndim:
                levels[name] = tuple(labels[i] for i in indices)
        return CrossTable(counts, levels, self.titles)._simplify()

    # Arithmetic

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        outputs = options.get("out", ())
        if any(isinstance(x, CrossTable) for x in outputs):
            del options["out"]  # a table is immutable, so `x += 1` binds a new one
        if method != "__call__" or ufunc.signature or ufunc.nout > 1 or "out" in options:
            arrays = [np.asarray(x) if isinstance(x, CrossTable) else x for x in inputs]
            return getattr(ufunc, method)(*arrays, **options)
        template = max((x for x in inputs if isinstance(x, CrossTable)), key=lambda x: x.ndim)
        with np.errstate(divide="ignore", invalid="ignore"):
            counts = ufunc(*map(template._align_operand, inputs), **options)
        return replace(template, counts=counts)

    def _align_operand(self, operand: Any) -> Any:
        """Return an array that broadcasts to the table; a margin is matched by its labels."""
        if isinstance(operand, CrossTable) and operand.ndim == 1 < self.ndim:
            operand = operand._simplify()
        if isinstance(operand, pd.Series):
            labels = [format_level(x) for x in operand.index]
            names = [name for name, x in self.levels.items() if sorted(x) == sorted(labels)]
            if operand.index.name in names:
                names = [str(operand.index.name)]
            if len(names) == 1 and len(set(labels)) == len(labels):
                values = operand.set_axis(labels)[list(self.levels[names[0]])].to_numpy()
                return values.reshape([-1 if name == names[0] else 1 for name in self.levels])
        values = np.asarray(operand)
        if values.size == 1:
            return values.item()
        sizes = zip(values.shape, self.shape, strict=False)
        if values.ndim != self.ndim or any(size not in (1, n) for size, n in sizes):
            raise CatregError(
                f"An operand of shape {values.shape} does not conform to a table of shape "
                f"{self.shape}. Pass a number, an array with {self.ndim} axes, or a Series "
                "indexed by the levels of one variable."
            )
        return values

    def sum(self, axis: int | str | Sequence[int | str] | None = None, out: None = None) -> Any:
        """Sum over `axis`, given by name or, as in NumPy, from 0; by default, over all cells."""
        if axis is None:
            return self.counts.sum().item()
        summed_axes = self._resolve_numpy_axes(axis, "axis")
        return self.sum_to_axes([x for x in range(self.ndim) if x not in summed_axes])._simplify()

    def transpose(self, axes: Sequence[int | str] | None = None) -> CrossTable:
        """Reorder the variables, given by name or, as in NumPy, from 0; by default, reverse."""
        if axes is None:
            axes = range(self.ndim)[::-1]
        order = self._resolve_numpy_axes(axes, "axes")
        if len(order) != self.ndim:
            raise CatregError(f"axes={axes!r} must list all {self.ndim} variables of the table.")
        return replace(self.sum_to_axes(order), counts=self.counts.transpose(order))

    def _resolve_numpy_axes(self, axes: Margin, argument: str) -> list[int]:
        items = np.ravel(np.array(axes, object)).tolist()
        names = list(self.levels)
        for item in items:
            if item not in names and item not in range(-self.ndim, self.ndim):
                raise CatregError(
                    f"{argument}={item!r} is not a variable of the table. Pass a number from 0 to "
                    f"{self.ndim - 1}, or one of {format_list(names)}."
                )
        return self.resolve_axes([x if x in names else names[int(x)] for x in items], argument)

    def round(self, decimals: int = 0) -> CrossTable:
        """Round each cell to `decimals` decimal places."""
        return replace(self, counts=self.counts.round(decimals))

    def __round__(self, ndigits: int = 0) -> CrossTable:
        return self.round(ndigits)


def _find_level_indices(name: str, levels: tuple[str, ...], selector: Any) -> Integers:
    """Return the indices that `selector` selects: a 0-dimensional array for a scalar."""
    if isinstance(selector, str | bool):
        if (label := format_level(selector)) not in levels:
            raise CatregError(f"{name} has no level {label!r}. {format_suggestion(label, levels)}")
        return np.asarray(levels.index(label))
    if not isinstance(selector, slice):
        selector = np.asarray(selector)
        if selector.ndim == 1 and selector.dtype.kind in "UO":
            return np.array([_find_level_indices(name, levels, x) for x in selector.tolist()], int)
    try:
        indices = np.asarray(np.arange(len(levels))[selector])
    except IndexError, TypeError:
        indices = None
    if indices is None or indices.ndim > 1:
        raise CatregError(
            f"{selector} is not a valid index for {name}. Pass integers from 0 to "
            f"{len(levels) - 1}, or labels among {format_list(levels)}."
        )
    return indices


def validate_cell_count(shape: Iterable[int]) -> None:
    if math.prod(shape) > MAX_CELLS:
        raise CatregError(f"The table would have over {MAX_CELLS:,} cells. Cross fewer variables.")


def make_cross_table(
    counts: Array, levels: Iterable[Sequence[str]], titles: Sequence[str | None]
) -> CrossTable:
    """Build a table; a variable whose title is empty or repeated gets the key Var1, Var2, ..."""
    names: list[str] = []
    for number, title in enumerate(titles, 1):
        name = title if title and title not in names else f"Var{number}"
        while name in names:
            name += "_"
        names.append(name)
    return CrossTable(
        counts,
        dict(zip(names, map(tuple, levels), strict=True)),
        {name: title for name, title in zip(names, titles, strict=True) if name != title},
    )
