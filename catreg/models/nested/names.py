"""The names of dichotomies, which R passes through `make.names`."""

import re
from collections.abc import Iterable

from catreg.errors import CatregError

RESERVED_WORD = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN"
    r"|NA(_(integer|real|character|complex)_)?"
)
VALID_PREFIX = re.compile(r"[^\W\d_]|\.(?!\d)")


def make_syntactic_names(names: Iterable[str]) -> list[str]:
    """Convert `names` to R identifiers; two names with the same identifier are an error."""
    originals: dict[str, str] = {}
    for name in map(str, names):
        identifier = re.sub(r"[^\w.]", ".", name if VALID_PREFIX.match(name) else f"X{name}")
        if RESERVED_WORD.fullmatch(identifier):
            identifier += "."
        if identifier in originals:
            raise CatregError(
                f"The dichotomy names {originals[identifier]!r} and {name!r} both become "
                f"{identifier!r}. Rename one, with logits() or continuationLogits(names=)."
            )
        originals[identifier] = name
    return list(originals)
