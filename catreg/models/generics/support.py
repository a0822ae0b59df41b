"""The check that the argument of a generic has the method that it calls."""

from catreg.errors import CatregError
from catreg.summaries.summary import Summary


def require_support(value: object, interface: type, generic: str) -> None:
    # A summary forwards attributes to its object, which isinstance does not detect.
    targets = (value, value.fit) if isinstance(value, Summary) else (value,)
    if not any(isinstance(target, interface) for target in targets):
        raise CatregError(f"{generic}() takes a fitted model, not {type(value).__name__}.")
