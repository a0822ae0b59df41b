"""What only some models can do. A tool tests for one of these, and never for a model's class."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from catreg.arrays import Array, Mask
from catreg.core.model import FittedModel
from catreg.data.choice.sets import ChoiceIndex
from catreg.families.links import Link
from catreg.objectives.base import Objective

type ColumnRole = Literal["nominal", "location", "scale"]


class Extension(NamedTuple):
    """An objective with additional columns, and the start point that equals the original fit."""

    objective: Objective
    start: Array
    free: Mask
    """False for the parameters that the additional columns make redundant."""
    compute_min_probability: Callable[[Array], float] = lambda theta: 0.0
    """The result is negative where nominal effects make thresholds cross."""


@runtime_checkable
class SupportsAlternatives(Protocol):
    """A specification whose data has one row for each alternative of each case."""

    @property
    def choice_index(self) -> ChoiceIndex: ...


@runtime_checkable
class SupportsComponents(Protocol):
    """A fit made of independent submodels, which tests report before they combine them."""

    @property
    def components(self) -> Mapping[str, FittedModel]: ...


@runtime_checkable
class SupportsLink(Protocol):
    """A family whose probabilities come from a distribution function."""

    @property
    def link(self) -> Link: ...


@runtime_checkable
class SupportsLatentVariable(Protocol):
    """A specification whose outcomes can be intervals of one continuous variable."""

    @property
    def latent_link(self) -> Link | None:
        """The distribution of that variable's error; None if slopes differ by threshold."""


@runtime_checkable
class SupportsExtension(Protocol):
    """A specification whose conditioned design can take additional columns."""

    @property
    def extendable_roles(self) -> tuple[ColumnRole, ...]: ...

    def extend_objective(
        self, objective: Objective, theta: Array, role: ColumnRole, columns: Array
    ) -> Extension:
        """Add `columns`, of shape (columns, cases), to `objective`, whose maximum is `theta`."""


def get_choice_index(fit: FittedModel) -> ChoiceIndex | None:
    return fit.spec.choice_index if isinstance(fit.spec, SupportsAlternatives) else None


def get_components(fit: FittedModel) -> Mapping[str, FittedModel]:
    return fit.components if isinstance(fit, SupportsComponents) else {}


def get_link(fit: FittedModel) -> Link | None:
    return fit.spec.family.link if isinstance(fit.spec.family, SupportsLink) else None


def get_latent_link(fit: FittedModel) -> Link | None:
    return fit.spec.latent_link if isinstance(fit.spec, SupportsLatentVariable) else None
