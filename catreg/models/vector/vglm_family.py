"""The `family` argument of `vglm`: a type of contrast, a link, and constraints on the slopes."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from catreg.errors import CatregError, format_suggestion
from catreg.families.links import LINKS
from catreg.families.vector import (
    OutcomeContrast,
    OutcomeEvent,
    VectorDistribution,
    build_adjacent_distribution,
    build_cumulative_distribution,
    build_multinomial_distribution,
    build_sequential_distribution,
)
from catreg.formatting.reports import Report
from catreg.formula.syntax import ONE, Expression
from catreg.summaries.vglm import MODEL_TITLES

type PredictorNumbers = int | Sequence[int]
"""Linear predictors, numbered from 1."""

PROBABILITY_LINKS = {
    f"{name}link": LINKS[name] for name in ("logit", "probit", "cloglog", "cauchit")
}


@dataclass(frozen=True, eq=False, repr=False)
class VglmFamily(Report):
    """The arguments of a family function. With the levels, they define a distribution."""

    name: str
    link: str
    parallel: bool | str
    reverse: bool = False
    zero: PredictorNumbers | None = None
    ynames: bool = False
    refLevel: str | int | None = None
    r_expression: Expression = ONE
    """The call of the family function, for the `Call:` line."""

    def __post_init__(self) -> None:
        for name, value in ("reverse", self.reverse), ("ynames", self.ynames):
            if not isinstance(value, bool | np.bool_):
                raise CatregError(f"{name}={value!r} must be True or False.")

    @property
    def is_ordinal(self) -> bool:
        return self.name != "multinomial"

    @property
    def vfamily(self) -> list[str]:
        """VGAM's informal classes."""
        return [self.name, *["VGAMordinal"] * self.is_ordinal, "VGAMcategorical"]

    def build_distribution(self, levels: Sequence[str]) -> VectorDistribution:
        outcome_count, reverse = len(levels), bool(self.reverse)
        if self.name == "multinomial":
            return build_multinomial_distribution(outcome_count, self._find_reference(levels))
        if self.name == "acat":
            return build_adjacent_distribution(outcome_count, reverse)
        link = PROBABILITY_LINKS[self.link]
        if self.name == "cumulative":
            return build_cumulative_distribution(outcome_count, reverse, link)
        return build_sequential_distribution(outcome_count, reverse, link, self.name == "sratio")

    def format_predictor_label(self, contrast: OutcomeContrast, levels: Sequence[str]) -> str:
        """Return a label such as `logitlink(P[Y>1|Y>=1])`."""
        names = levels if self.ynames else [str(j + 1) for j in range(len(levels))]
        event, condition, baseline = contrast

        def format_event(event: OutcomeEvent) -> str:
            name = names[event.outcome_index]
            return name if self.ynames and event.relation == "=" else f"Y{event.relation}{name}"

        if baseline and not self.is_ordinal:
            return f"log(mu[,{names[event.outcome_index]}]/mu[,{names[baseline.outcome_index]}])"
        if baseline:
            return f"{self.link}(P[{format_event(event)}]/P[{format_event(baseline)}])"
        suffix = f"|{format_event(condition)}" if condition else ""
        return f"{self.link}(P[{format_event(event)}{suffix}])"

    def format_lines(self, digits: int | None = None) -> list[str]:
        return [
            f"Family:  {self.name}",
            f"Informal classes: {', '.join(self.vfamily)}",
            "",
            f"{MODEL_TITLES[self.name]} model",
            "",
            f"Links:    {self.link}",
        ]

    def to_frame(self) -> pd.DataFrame:
        row = self.name, self.link, self.parallel, self.reverse
        return pd.DataFrame([row], columns=["name", "link", "parallel", "reverse"])

    def _find_reference(self, levels: Sequence[str]) -> int:
        """Return the index of `refLevel`, which is a level's name or its number from 1."""
        reference: object = len(levels) if self.refLevel == "(Last)" else self.refLevel
        if isinstance(reference, Integral) and 1 <= int(reference) <= len(levels):
            return int(reference) - 1
        if isinstance(reference, str) and reference in levels:
            return levels.index(reference)
        raise CatregError(
            f"refLevel={reference!r} is neither a level of the response nor an integer from 1 to "
            f"{len(levels)}. {format_suggestion(reference, levels)}"
        )
