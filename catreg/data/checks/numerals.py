"""Parse the quantity in a level such as "10", "<5", "$10k-20k", "Grade IX" or "2 per week"."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve"
ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth"
ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
# Without L, C, D and M, which are more often letter grades or sizes.
ROMAN_NUMERALS = {"x" * (n // 10) + ROMAN_UNITS[n % 10]: n for n in range(1, 40)}
NUMBER_WORDS = {
    **{word: str(n) for words in (CARDINALS, ORDINALS) for n, word in enumerate(words.split())},
    **{roman + part: f"{n}{part}" for roman, n in ROMAN_NUMERALS.items() for part in ("", *"abc")},
    "none": "0",
    "never": "0",
    "once": "1",
    "twice": "2",
    "few": "3",
    "several": "3",
    "hourly": "1 per hour",
    "daily": "1 per day",
    "everyday": "1 per day",
    "every": "1 per",
    "weekly": "1 per week",
    "monthly": "1 per month",
    "quarterly": "4 per year",
    "yearly": "1 per year",
    "annually": "1 per year",
}
MULTIPLIERS = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
MINUTES_PER_UNIT = {
    "min": 1,
    "minute": 1,
    "h": 60,
    "hr": 60,
    "hour": 60,
    "day": 1440,
    "week": 10_080,
}
MINUTES_PER_UNIT |= {"wk": 10_080, "mo": 43_830, "month": 43_830, "yr": 525_960, "year": 525_960}

PLAIN_NUMBER = r"(?:\d+(?:\.\d+)?|(?<![a-z])\.\d+)(?:e[-+]?\d+)?|\binf\b"
GROUPED_NUMBER = r"\d{1,3}(?:[, ']\d{3})+(?!\d)(?:\.\d+)?"
QUANTITY = re.compile(
    rf"(?P<minus>(?<!\w)-[$€£¥]?)?(?P<number>{GROUPED_NUMBER}|{PLAIN_NUMBER})"
    rf"(?:\s*(?:-|to|or)\s*[<$€£¥]*(?P<upper>{GROUPED_NUMBER}|{PLAIN_NUMBER}))?"
    r"[\s+]*(?:or (?:more|less|fewer) )?(?:times? ?|days? (?=a |per ))?"
    r"(?P<per>(?:a|an|per|each) |/ ?)?(?P<unit>[a-z]*)"
)
UPPER_BOUND = re.compile(r"[<≤]|\b(?:less|fewer|under|below|up to|at most|younger|lower|before)\b")
LOWER_BOUND = re.compile(r"[>≥+]|\b(?:more|greater|over|above|at least|older|higher|after)\b")
FILLER = re.compile(r"\b(?:than|or|equal|to|a|about|almost|nearly|between|from)\b(?=\s)|[\W_]")


class LevelQuantity(NamedTuple):
    prefix: str
    """The text before the number. Only levels with one prefix are comparable: A2 precedes B1."""
    value: float
    bound: int
    """-1 for "under 5", 1 for "over 5", otherwise 0."""
    minutes: float | None
    """The size of a unit of time, or its reciprocal for a rate."""
    is_count: bool
    """Written in digits and not a rate, so that only the increasing order is conventional."""


def parse_quantity(level: str) -> LevelQuantity | None:
    label = re.sub(r"[\u2212\u2013\u2014]", "-", level.casefold().strip())
    has_digits = any(map(str.isdigit, label))
    if code := re.fullmatch(r"\D+\((-?\d+)\)", label):
        return LevelQuantity("", float(code[1]), 0, None, is_count=False)
    if label.startswith(("(", "[")):
        label = label.replace(",", ";")  # The comma of an interval is not a thousands separator.
    label = re.sub(r"\b(than|under|over) an?\b", r"\1 1", label.replace("_", " "))
    if not has_digits:
        label = label.removeprefix("i ")  # The pronoun, not the numeral.
        label = re.sub(r"[a-z]+", lambda word: NUMBER_WORDS.get(word[0], word[0]), label)
    if not (match := QUANTITY.search(label)):
        return None
    value, unit = _parse_number(match["number"]), match["unit"].removesuffix("s")
    if match["upper"] and _parse_number(match["upper"]) < value:
        unit = ""  # In "500-1k" the unit belongs to the upper limit only.
    value *= MULTIPLIERS.get(unit, 1) * (-1 if match["minus"] else 1)
    minutes = (
        MINUTES_PER_UNIT[unit] ** (-1 if match["per"] else 1) if unit in MINUTES_PER_UNIT else None
    )
    prefix = LOWER_BOUND.sub(" ", UPPER_BOUND.sub(" ", label[: match.start()]))
    bound = bool(LOWER_BOUND.search(label)) - bool(UPPER_BOUND.search(label))
    is_range = len(re.findall(rf"{GROUPED_NUMBER}|{PLAIN_NUMBER}", label)) > 1
    is_count = has_digits and not match["per"]
    return LevelQuantity(FILLER.sub("", prefix), value, 0 if is_range else bound, minutes, is_count)


def contradicts_numerals(levels: Sequence[str], *, allow_decreasing: bool) -> bool:
    """Whether the quantities in ``levels`` are out of order. Other levels are ignored."""
    by_prefix = defaultdict(list)
    for quantity in filter(None, map(parse_quantity, levels)):
        by_prefix[quantity.prefix].append(quantity)
    for quantities in by_prefix.values():
        has_units = all(x.minutes or not x.value for x in quantities)
        keys = [(x.value * ((has_units and x.minutes) or 1), x.bound) for x in quantities]
        is_reversible = allow_decreasing or sum(x.is_count for x in quantities) < 2
        if keys != sorted(keys) and not (is_reversible and keys == sorted(keys, reverse=True)):
            return True
    return False


def _parse_number(digits: str) -> float:
    return float(re.sub("[, ']", "", digits))
