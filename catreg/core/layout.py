"""How a model is presented. `summaries/` implements this for each model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from catreg.core.conventions import Conventions
from catreg.core.tool_defaults import ToolDefaults
from catreg.formatting.reports import Report

if TYPE_CHECKING:
    from catreg.core.model import FittedModel


@dataclass(frozen=True, eq=False)
class Layout(ABC):
    """R's printouts of `fit`, and the names that R's packages give its results.

    A layout reads the specification and the estimate, and never the training data.
    """

    fit: FittedModel
    tool_defaults: ClassVar[ToolDefaults] = ToolDefaults()

    @abstractmethod
    def format_fit(self, digits: int | None) -> list[str]: ...

    @abstractmethod
    def format_summary(self, digits: int | None) -> list[str]: ...

    @property
    def description(self) -> str:
        """The text of a table's `Model:` line."""
        return self.fit.call.function.__name__

    @property
    def table_headers(self) -> Sequence[str]:
        """The columns of the summary's coefficient table."""
        statistic = "z" if self.fit.estimate.test_df == float("inf") else "t"
        return "Estimate", "Std. Error", f"{statistic} value", f"Pr(>|{statistic}|)"

    @property
    def conventions(self) -> Conventions:
        return Conventions(title=self.description)

    @property
    def comparison_key(self) -> type:
        """Fits with equal keys are compared by `build_comparison`."""
        return type(self)

    def build_comparison(
        self, fits: Sequence[FittedModel], names: Sequence[str], test: str | None
    ) -> Report | None:
        """Return R's `anova` of several fits, or None for an analysis of deviance."""
        return None

    def build_anova(self, test_type: str | None) -> Report | None:
        """Return R's `anova` of one fit, or None for a sequential analysis of deviance."""
        return None

    def format_component_title(self, name: str) -> str:
        return name
