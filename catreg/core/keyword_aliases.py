"""A second keyword for the first parameter of a generic: R's ``object`` and catreg's ``fit``."""

import functools
from collections.abc import Callable


def accept_fit_or_object[**P, R](generic: Callable[P, R]) -> Callable[P, R]:
    """Accept both ``fit=`` and ``object=`` for the first parameter, which has one of the names."""
    parameter = generic.__code__.co_varnames[0]
    alias = {"fit": "object", "object": "fit"}[parameter]

    @functools.wraps(generic)
    def call_generic(*args: P.args, **options: P.kwargs) -> R:
        if alias in options:
            if args or parameter in options:
                raise TypeError(
                    f"{generic.__name__}() got multiple values for argument {parameter!r}, "
                    f"of which {alias!r} is an alias"
                )
            options[parameter] = options.pop(alias)
        return generic(*args, **options)

    return call_generic
