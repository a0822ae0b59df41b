"""Validation of arguments that many functions share."""

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from catreg.errors import CatregError, format_suggestion


def require_known_keys(function: str, keys: Collection[str], valid_keys: Collection[str]) -> None:
    """Validate arguments that arrive in a dict, where Python's own check does not apply."""
    for key in keys:
        if key not in valid_keys:
            suggestion = format_suggestion(key, valid_keys)
            raise CatregError(f"{function}() has no argument {key!r}. {suggestion}") from None


def require_defaults(arguments: Mapping[str, object], **defaults: object) -> None:
    """Validate R's arguments of which catreg supports only the default value."""
    for name, default in defaults.items():
        if name not in arguments:
            continue
        value = arguments[name]
        if not (isinstance(value, str | int | float) and value == default):
            advice = f"Omit {name}." if default is None else f"Pass {name}={default!r}, or omit it."
            raise CatregError(f"catreg does not support {name}={value!r}. {advice}")


def require_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_ | int):
        raise CatregError(f"{name} must be True or False, not {type(value).__name__}.") from None


def require_count(name: str, value: Any, minimum: int, maximum: int | None = None) -> int:
    is_integer = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_integer or value < minimum:
        raise CatregError(f"{name} must be an integer of {minimum} or more, not {value!r}.")
    if maximum is not None and value > maximum:
        raise CatregError(f"{name} may be at most {maximum:,}, not {int(value):,}. Ask for fewer.")
    return int(value)


def make_random_generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except TypeError, ValueError:
        raise CatregError(f"seed={seed!r} must be a nonnegative integer.") from None
