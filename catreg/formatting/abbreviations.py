"""Abbreviation of labels, by the rules that R documents for `abbreviate`."""

from collections import Counter
from collections.abc import Callable, Sequence

REMOVAL_PASSES: tuple[tuple[Callable[[str], bool], bool], ...] = (
    (lambda character: character in "aeiou", True),
    (lambda character: character in "aeiou", False),
    (str.islower, True),
    (str.islower, False),
    (lambda character: character != " ", False),
)
"""Which characters each pass removes, and whether only at the end of a word."""


def abbreviate_labels(labels: Sequence[str], min_length: int = 4) -> list[str]:
    """Shorten `labels` to `min_length` characters, or more where distinct labels would collide."""
    abbreviations = {label: _abbreviate_label(label, min_length) for label in labels}
    for length in range(min_length + 1, max(map(len, labels), default=0) + 1):
        counts = Counter(abbreviations.values())
        for label, abbreviation in abbreviations.items():
            if counts[abbreviation] > 1:
                abbreviations[label] = _abbreviate_label(label, length)
    return [abbreviations[label] for label in labels]


def _abbreviate_label(label: str, length: int) -> str:
    """Remove characters from the right, but never the first of a word; then remove spaces."""
    characters = list(label.strip())
    for is_removable, only_word_ends in REMOVAL_PASSES:
        for i in range(len(characters) - 1, 0, -1):
            if len(characters) - characters.count(" ") <= length:
                break
            is_word_end = characters[i + 1 : i + 2] in ([], [" "])
            is_candidate = characters[i - 1] != " " and (is_word_end or not only_word_ends)
            if is_candidate and is_removable(characters[i]):
                del characters[i]
    for i in range(len(characters) - 1, 0, -1):
        if len(characters) > length and characters[i] == " ":
            del characters[i]
    return "".join(characters)
