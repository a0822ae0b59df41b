"""Separate fits of one formula, which tables show together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_suggestion
from catreg.formatting.reports import Report


@dataclass(frozen=True, eq=False, repr=False)
class FitSet(Report):
    """A fit for each outcome, indexed by the outcome's name."""

    fits: Mapping[str, FittedModel]

    def __getitem__(self, outcome: str | list[str]) -> FittedModel:
        if (fit := self.fits.get(str(outcome))) is None:
            raise CatregError(
                f"The fits have no outcome {outcome!r}. {format_suggestion(outcome, self.fits)}"
            )
        return fit

    def __iter__(self) -> Iterator[str]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)
