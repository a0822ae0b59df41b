"""The tree diagram of a set of nested dichotomies."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, Unpack, runtime_checkable

from catreg.plots.canvas import Canvas, PlotOutput
from catreg.plots.keywords import FigureKeywords
from catreg.plots.options import OptionalAxes, parse_options
from catreg.plots.palette import QUALITATIVE_COLORS, REFERENCE_COLOR
from catreg.plots.text import PLAIN_TEXT, measure_height, measure_width, wrap_text

NODE_COLOR, LEAF_COLOR = QUALITATIVE_COLORS[0], "#E3F0F8"


class SupportsNamedSides(Protocol):
    """One dichotomy. Its class belongs to the models, which this package cannot import."""

    @property
    def sides(self) -> tuple[tuple[str, ...], tuple[str, ...]]: ...

    @property
    def names(self) -> tuple[str, str]: ...


@runtime_checkable
class SupportsSplits(Protocol):
    """A set of nested dichotomies."""

    @property
    def splits(self) -> Mapping[str, SupportsNamedSides]: ...


class TreeNode(NamedTuple):
    x: float
    """The center of an internal node or the left edge of a leaf, in inches."""
    row: float
    label: str
    branches: tuple[tuple[str, TreeNode], ...] = ()

    def list_subtree(self) -> list[TreeNode]:
        return [self, *(node for _, child in self.branches for node in child.list_subtree())]


def plot_tree(
    tree: SupportsSplits, *, ax: OptionalAxes = None, **keywords: Unpack[FigureKeywords]
) -> PlotOutput:
    """Draw from left to right, which suits long labels. A branch shows its code and its name."""
    options = parse_options(keywords, FigureKeywords, ax=ax)
    nodes = _build_tree(tree.splits).list_subtree()
    leaves = [node for node in nodes if not node.branches]
    leaf_x = max(leaf.x for leaf in leaves)
    width = leaf_x + measure_width([leaf.label for leaf in leaves]) + 0.4
    row_spacing = max(0.7, measure_height([node.label for node in nodes]) + 0.3)
    canvas = Canvas(options, (1, 1), (max(3.5, width + 0.2), row_spacing * len(leaves) + 0.2))
    ax = canvas.add_panel()
    for x, row, label, branches in nodes:
        for (branch_label, child), direction in zip(branches, (1, -1), strict=False):
            end_x = child.x if child.branches else leaf_x
            ax.plot(
                [x, x, end_x], [row, child.row, child.row], color=REFERENCE_COLOR, linewidth=1.2
            )
            ax.annotate(
                branch_label,
                xy=(x, child.row),
                xytext=(4, 3 * direction),
                textcoords="offset points",
                va="bottom" if direction > 0 else "top",
                **PLAIN_TEXT,
            )
        if branches:
            ax.text(x, row, label, ha="center", color="white", **_build_box_style(NODE_COLOR))
        else:
            ax.text(leaf_x, row, label, ha="left", color="black", **_build_box_style(LEAF_COLOR))
    ax.set(xlim=(-0.15, width), ylim=(len(leaves) - 0.5, -0.5))
    ax.set_axis_off()
    return canvas.finalize()


def _build_tree(splits: Mapping[str, SupportsNamedSides]) -> TreeNode:
    """Return the root. Leaves take consecutive rows, and a parent is centered on its children."""
    name_by_levels = {frozenset(x.sides[0] + x.sides[1]): name for name, x in splits.items()}
    leaf_rows = itertools.count()

    def build_node(levels: frozenset[str], left: float) -> TreeNode:
        if len(levels) == 1:
            return TreeNode(left, next(leaf_rows), wrap_text(min(levels), 2.6))
        split, label = splits[name_by_levels[levels]], wrap_text(name_by_levels[levels], 1.2)
        branch_labels = [
            wrap_text(f"{code}: {name}" if name else code, 1.2)
            for code, name in enumerate(split.names)
        ]
        center = left + measure_width([label]) / 2 + 0.1
        right = max(2 * center - left + 0.2, center + measure_width(branch_labels) + 0.5)
        first, second = (build_node(frozenset(side), right) for side in split.sides)
        branches = (branch_labels[0], first), (branch_labels[1], second)
        return TreeNode(center, (first.row + second.row) / 2, label, branches)

    return build_node(max(name_by_levels, key=len), 0)


def _build_box_style(fill_color: str) -> dict[str, Any]:
    box = {"boxstyle": "round,pad=0.4", "facecolor": fill_color, "edgecolor": NODE_COLOR}
    return {"va": "center", "bbox": box, **PLAIN_TEXT}
