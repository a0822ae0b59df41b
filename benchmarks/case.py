"""One row of the results: a call that users make, in catreg and in each peer."""

from collections.abc import Callable
from dataclasses import dataclass

from catreg import logLik


@dataclass(frozen=True)
class Case:
    name: str
    make_frame: Callable
    run_timed: Callable
    """Takes the result of `prepare_input`."""
    peers: dict
    extract_result: Callable = lambda fit: float(logLik(fit))
    """Returns the number that is compared with each peer's."""
    prepare_input: Callable = lambda frame: frame
    rtol: float = 1e-7
    """The relative difference up to which a peer's result counts as equal."""
