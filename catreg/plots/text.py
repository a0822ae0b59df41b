"""Wrapping and measurement of labels, and axis ticks. All lengths are in inches."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

lazy from matplotlib.axis import Axis
lazy from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
lazy from matplotlib.ticker import MaxNLocator

PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
"""The properties of every text: labels come from the data, so `$` must not start mathtext."""
CHARACTER_WIDTH = 0.08
"""The average at the default font size."""
LINE_HEIGHT = 0.18
NO_BREAK_EQUALS = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"


def wrap_text(text: object, width: float) -> str:
    """Wrap at spaces to about `width`. Only a word that also exceeds 30 characters is split."""
    character_count = max(4, int(width / CHARACTER_WIDTH))
    lines = [
        line.replace(NO_BREAK_EQUALS, " = ")
        for paragraph in str(text).replace(" = ", NO_BREAK_EQUALS).split("\n")
        for line in textwrap.wrap(paragraph, character_count, break_long_words=False)
    ]
    return "\n".join(textwrap.fill(line, max(character_count, 30)) for line in lines)


def measure_width(texts: Sequence[str]) -> float:
    """Return the approximate width of the widest of `texts`."""
    lengths = (len(line) for text in texts for line in text.split("\n"))
    return CHARACTER_WIDTH * max(lengths, default=0)


def measure_height(texts: Sequence[str]) -> float:
    """Return the approximate height of the tallest of `texts`."""
    return LINE_HEIGHT * max((text.count("\n") + 1 for text in texts if text), default=0)


def measure_rotated_height(labels: Sequence[str], angle: float) -> float:
    return max(measure_height(labels), measure_width(labels) * math.sin(math.radians(angle)))


def arrange_level_labels(levels: Sequence[str], axis_length: float) -> tuple[list[str], float]:
    """Return wrapped labels for a horizontal axis, and an angle at which they do not overlap."""
    label_width = 0.9 * axis_length / len(levels)
    labels = [wrap_text(level, label_width) for level in levels]
    if measure_width(labels) <= label_width:
        return labels, 0
    line_count = max(1, int(label_width / LINE_HEIGHT))
    angle = 40 if measure_width(levels) < 1.2 and line_count > 1 else 90
    return [
        wrap_text(level, max(1.2, 1.2 * CHARACTER_WIDTH * len(level) / line_count))
        for level in levels
    ], angle


def set_level_ticks(axis: Axis, labels: Sequence[str], angle: float = 0) -> None:
    """Put `labels` at the coordinates 0, 1, 2 and so on."""
    alignment: dict[str, Any] = {"ha": "right", "rotation_mode": "anchor"} if 0 < angle < 90 else {}
    axis.set_ticks(range(len(labels)), labels, rotation=angle, **alignment, **PLAIN_TEXT)


def set_numeric_ticks(axis: Axis, max_magnitude: float, axis_length: float) -> None:
    """Use as many round tick values as fit without overlap."""
    if max_magnitude >= 10:
        character_count = len(f"{max_magnitude:.0f}")
    else:
        character_count = len(f"{-max_magnitude:.1g}") + 1
    max_ticks = int(axis_length / (CHARACTER_WIDTH * min(character_count, 7) + 0.2))
    axis.set_major_locator(MaxNLocator(min(8, max(3, max_ticks)), steps=[1, 2, 5, 10]))


def set_date_ticks(axis: Axis, axis_length: float) -> None:
    max_ticks = max(7, int(2 * axis_length))
    locator = AutoDateLocator(minticks=2, maxticks=max_ticks)  # type: ignore[no-untyped-call]
    axis.set_major_locator(locator)
    axis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
