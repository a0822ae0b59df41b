"""Sets of nested dichotomies: construction, validation and formatting."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import cast

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.formatting.reports import Report
from catreg.formula.inputs.columns import format_level
from catreg.models.nested.continuation import read_ordered_levels
from catreg.models.nested.names import make_syntactic_names

type Level = str | float
type LevelGroup = Level | Iterable[Level]
type LevelTree = Level | Sequence[LevelTree] | Mapping[str, LevelTree]
type DichotomiesLike = (
    Dichotomies | Mapping[str, Dichotomy | LevelTree] | pd.DataFrame | Array | Sequence[LevelTree]
)


@dataclass(frozen=True, repr=False)
class Dichotomy:
    sides: tuple[tuple[str, ...], tuple[str, ...]]
    """The levels coded 0, and those coded 1."""
    names: tuple[str, str] = ("", "")

    @property
    def levels(self) -> frozenset[str]:
        return frozenset(self.sides[0] + self.sides[1])

    @property
    def level_codes(self) -> dict[str, float]:
        return {level: float(code) for code, side in enumerate(self.sides) for level in side}

    @property
    def side_labels(self) -> tuple[str, str]:
        """Each side's name, or else its levels."""
        return self.names[0] or "/".join(self.sides[0]), self.names[1] or "/".join(self.sides[1])

    def format_sides(self, separator: str = ", ") -> list[str]:
        return [
            f"{name}{{{separator.join(side)}}}"
            for name, side in zip(self.names, self.sides, strict=True)
        ]

    def __repr__(self) -> str:
        return " vs. ".join(self.format_sides())


@dataclass(frozen=True, repr=False)
class Dichotomies(Report):
    """A complete nested partition of some levels, by the dichotomies' names."""

    splits: Mapping[str, Dichotomy]

    def __post_init__(self) -> None:
        _require_nested(self.splits)

    def __iter__(self) -> Iterator[str]:
        return iter(self.splits)

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, name: str | list[str]) -> Dichotomy:
        if not isinstance(name, str) or name not in self.splits:
            raise CatregError(
                f"There is no dichotomy {name!r}. {format_suggestion(name, self.splits)}"
            )
        return self.splits[name]

    @property
    def levels(self) -> list[str]:
        root = max(self.splits.values(), key=lambda split: len(split.levels))
        return [*root.sides[0], *root.sides[1]]

    def format_lines(self, digits: int | None = None) -> list[str]:
        return [f"{name}: {split}" for name, split in self.splits.items()]

    def to_frame(self) -> pd.DataFrame:
        rows = [split.level_codes for split in self.splits.values()]
        return pd.DataFrame(rows, list(self.splits), self.levels, dtype=float)


def dichotomy(
    *sides: LevelGroup | Mapping[str, LevelGroup], **named_sides: LevelGroup
) -> Dichotomy:
    """Divide levels into two groups, like R's ``nestedLogit::dichotomy``.

    Parameters
    ----------
    *sides, **named_sides
        Two groups in all, each a level or a list of levels; the second is the success. Python puts
        named arguments last, so to name only the first group, pass it as a dict:
        ``dichotomy({"public": ["bus", "train"]}, "car")``.

    Returns
    -------
    Dichotomy
        An argument for ``logits``.

    Examples
    --------
    >>> dichotomy("not.work", working=["parttime", "fulltime"])
    {not.work} vs. working{parttime, fulltime}
    """
    groups = [pair for x in sides for pair in (x.items() if isinstance(x, Mapping) else [("", x)])]
    groups += named_sides.items()
    if len(groups) != 2:
        raise CatregError(
            f"A dichotomy has two groups of levels, not {len(groups)}. Put a group in a list."
        )
    first, second = (
        tuple(map(format_level, np.atleast_1d(np.array(x, object)))) for _, x in groups
    )
    if not (first and second) or len({*first, *second}) < len(first + second):
        raise CatregError(
            f"A dichotomy needs levels on each side, each once, but has {format_list(first)} "
            f"against {format_list(second)}."
        )
    return Dichotomy((first, second), (groups[0][0], groups[1][0]))


def logits(splits: Mapping[str, Dichotomy] | None = None, /, **named: Dichotomy) -> Dichotomies:
    """Name the dichotomies of a nested logit model, like R's ``nestedLogit::logits``.

    Parameters
    ----------
    splits, **named
        The results of ``dichotomy`` by name, as a dict or as keyword arguments. As in R, the
        names are made syntactic: "Liberal Democrat" becomes "Liberal.Democrat".

    Returns
    -------
    Dichotomies
        The set, which must be a complete nested partition of its levels.

    Examples
    --------
    >>> logits(any=dichotomy("none", ["some", "all"]), full=dichotomy("some", "all"))
    any: {none} vs. {some, all}
    full: {some} vs. {all}
    """
    if not isinstance(splits, Mapping | None):
        raise CatregError("Name each dichotomy, as in logits(work=dichotomy(...)).")
    merged = {**(splits or {}), **named}
    return Dichotomies(dict(zip(make_syntactic_names(merged), merged.values(), strict=True)))


def continuationLogits(
    levels: int | Iterable[Level], names: Sequence[str] | None = None, prefix: str = "above_"
) -> Dichotomies:
    """Contrast each level with those above it, like R's ``nestedLogit::continuationLogits``.

    Parameters
    ----------
    levels
        The levels in order, a categorical column, or a count for the levels A, B, and so on.
    names
        A name for the dichotomy of each level but the last.
    prefix
        Without ``names``, each name is this followed by the level.

    Returns
    -------
    Dichotomies
        An argument for ``nestedlogit``.

    Examples
    --------
    >>> continuationLogits(["low", "mid", "high"])
    above_low: {low} vs. {mid, high}
    above_mid: {mid} vs. {high}
    """
    order = read_ordered_levels(levels)
    names = [prefix + level for level in order[:-1]] if names is None else names
    if len(order) < 2 or len(set(names)) != len(order) - 1:
        raise CatregError(
            "continuationLogits() needs two or more levels, and a name for each but the last."
        )
    return logits({name: dichotomy(order[i], order[i + 1 :]) for i, name in enumerate(names)})


def as_dichotomies(x: DichotomiesLike) -> Dichotomies:
    """Convert a table or nested lists to dichotomies, like R's ``nestedLogit::as.dichotomies``.

    Parameters
    ----------
    x
        A frame of 0, 1 and NA with a row for each dichotomy and a column for each level; an
        array of that form, for the levels A, B, and so on; nested pairs of levels, as lists or as
        dicts that name the sides; or a dict of ``dichotomy`` results.

    Returns
    -------
    Dichotomies
        An argument for ``nestedlogit``.

    Examples
    --------
    >>> as_dichotomies(["air", ["car", ["bus", "train"]]]).levels
    ['air', 'car', 'bus', 'train']
    """
    if isinstance(x, Dichotomies):
        return x
    if isinstance(x, Mapping) and (not x or any(isinstance(y, Dichotomy) for y in x.values())):
        return logits(cast(Mapping[str, Dichotomy], x))
    if isinstance(x, np.ndarray) and x.ndim == 2 and x.shape[1] <= len(ascii_uppercase):
        names = [f"d_{i + 1}" for i in range(len(x))]
        x = pd.DataFrame(x, names, list(ascii_uppercase[: x.shape[1]]))
    if isinstance(x, pd.DataFrame):
        if not (x.isin([0, 1]) | x.isna()).all(axis=None):
            raise CatregError("A table of dichotomies must contain only 0, 1 and NA.")
        return logits(
            {
                str(name): dichotomy(x.columns[row == 0], x.columns[row == 1])
                for name, row in x.iterrows()
            }
        )
    if isinstance(x, list | tuple | Mapping):
        return logits(dict(_list_tree_dichotomies(cast(LevelTree, x))))
    raise CatregError(
        f"dichotomies must come from logits() or continuationLogits(), not {type(x).__name__}."
    )


def as_matrix(x: DichotomiesLike | Report) -> pd.DataFrame:
    """Convert dichotomies to a table of 0, 1 and NA, like R's ``as.matrix``.

    Parameters
    ----------
    x
        Dichotomies, or any other report.

    Returns
    -------
    pandas.DataFrame
        A row for each dichotomy and a column for each level; for another report, its table.

    Examples
    --------
    >>> as_matrix(continuationLogits(3))
               A    B    C
    above_A  0.0  1.0  1.0
    above_B  NaN  0.0  1.0
    """
    return x.to_frame() if isinstance(x, Report) else as_dichotomies(x).to_frame()


def as_character(x: DichotomiesLike) -> str:
    """Format dichotomies on one line, like R's ``as.character``.

    Parameters
    ----------
    x
        Dichotomies, or any input of ``as_dichotomies``.

    Returns
    -------
    str
        Each dichotomy's name and sides.

    Examples
    --------
    >>> as_character(continuationLogits(3))
    'above_A = {{A}} {{B C}}; above_B = {{B}} {{C}}'
    """
    splits = as_dichotomies(x).splits
    return "; ".join(
        f"{name} = " + " ".join(f"{{{side}}}" for side in split.format_sides(" "))
        for name, split in splits.items()
    )


def _list_branches(tree: LevelTree) -> list[tuple[str, LevelTree]] | None:
    """Return each branch with its name, which is empty in a list; None for a leaf."""
    if isinstance(tree, Mapping):
        return [(str(name), branch) for name, branch in tree.items()]
    return [("", branch) for branch in tree] if isinstance(tree, list | tuple) else None


def _list_tree_dichotomies(tree: LevelTree) -> list[tuple[str, Dichotomy]]:
    if (branches := _list_branches(tree)) is None:
        return []
    descendants = [pair for _, branch in branches for pair in _list_tree_dichotomies(branch)]
    if len(branches) == 1:
        return descendants
    split = dichotomy(*({name: _list_leaves(branch)} for name, branch in branches))
    labels = (name or ".".join(side) for name, side in zip(split.names, split.sides, strict=True))
    return [("_v_".join(labels), split), *descendants]


def _list_leaves(tree: LevelTree) -> list[Level]:
    if (branches := _list_branches(tree)) is None:
        return [cast(Level, tree)]
    return [leaf for _, branch in branches for leaf in _list_leaves(branch)]


def _require_nested(splits: Mapping[str, Dichotomy]) -> None:
    if not splits or not all(isinstance(split, Dichotomy) for split in splits.values()):
        raise CatregError("logits() takes one or more named dichotomy() objects.")
    all_levels = frozenset().union(*(split.levels for split in splits.values()))
    undivided_groups = {all_levels}
    for name, split in sorted(splits.items(), key=lambda item: -len(item[1].levels)):
        if split.levels not in undivided_groups:
            levels = format_list(sorted(split.levels))
            raise CatregError(
                f"The dichotomies are not nested: {name} divides {levels}, "
                "which is neither all the levels nor one undivided side of another dichotomy."
            )
        undivided_groups = undivided_groups - {split.levels} | {
            frozenset(side) for side in split.sides if len(side) > 1
        }
    if undivided_groups:
        levels = format_list(min(map(sorted, undivided_groups)))
        raise CatregError(
            f"The dichotomies are not complete: none divides {levels}. Add one that does."
        )
