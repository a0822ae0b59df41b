"""The functions that a formula may call. Importing a module here registers its functions."""

from catreg.formula.functions import (  # noqa: F401
    bases,
    contrasts,
    dates,
    factors,
    groups,
    numeric,
    restricted_splines,
    strings,
    vectors,
)
from catreg.formula.functions.registry import FUNCTIONS

__all__ = ["FUNCTIONS"]
