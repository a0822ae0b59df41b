"""Callable numbers, for names such as `deviance` that are both fields and generics in R."""

from collections.abc import Callable
from typing import Any, Self


class CallableFloat[F: Callable[..., Any] = Callable[[], float]](float):
    """A float; calling it runs a function of type `F`, which defaults to the same number."""

    _function: F

    def __new__(cls, value: float, function: F | None = None) -> Self:
        self = super().__new__(cls, value)
        self._function = function or (lambda: value)  # type: ignore[assignment]
        return self

    @property
    def __call__(self) -> F:
        return self._function

    def __reduce__(self) -> tuple[type[float], tuple[float]]:
        """A copy is a plain number, which holds no reference to the fit."""
        return float, (float(self),)


class CallableInt(int):
    """An int; calling it returns the plain int."""

    def __call__(self) -> int:
        return int(self)

    def __reduce__(self) -> tuple[type[int], tuple[int]]:
        return int, (int(self),)


def make_callable_number(value: float) -> CallableInt | CallableFloat:
    return CallableInt(value) if isinstance(value, int) else CallableFloat(value)
