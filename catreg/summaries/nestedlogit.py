"""The layout of R's `nestedLogit::nestedLogit`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from catreg.core.capabilities import get_components
from catreg.core.conventions import Conventions
from catreg.formula.deparse import deparse_expression
from catreg.summaries.base import ModelLayout
from catreg.tables.notation import Equation, Notation


class SupportsSides(Protocol):
    """A dichotomy, whose `str` is R's text."""

    @property
    def sides(self) -> tuple[tuple[str, ...], tuple[str, ...]]: ...


@dataclass(frozen=True, eq=False)
class NestedLogitLayout(ModelLayout):
    dichotomies: Mapping[str, SupportsSides]

    @property
    def description(self) -> str:
        return "Nested Logit"

    @property
    def conventions(self) -> Conventions:
        return Conventions(
            title="Nested dichotomies logistic regression",
            ratio="Odds Ratio",
            equation_column="response",
        )

    def format_fit(self, digits: int | None) -> list[str]:
        components = get_components(self.fit).values()
        return [
            *self._format_heading(),
            *(f"\n{component.format_text(digits)}" for component in components),
        ]

    def format_summary(self, digits: int | None) -> list[str]:
        lines = self._format_heading()
        for name, component in get_components(self.fit).items():
            lines += ["", self.format_component_title(name)]
            lines += component.layout.format_summary(digits)
        return lines

    def format_component_title(self, name: str) -> str:
        return f"Response {name}: {self.dichotomies[name]}"

    def build_equations(self, notation: Notation) -> list[Equation]:
        equations = []
        for name, dichotomy in self.dichotomies.items():
            failure, success = (notation.format_probability(*side) for side in dichotomy.sides)
            parameters = notation.select_parameters("location", equation=name)
            right = notation.format_sum(parameters, *self.fit.spec.designs)
            equations.append(Equation(notation.format_log_odds(success, failure), right))
        return equations

    def _format_heading(self) -> list[str]:
        call, lines = self.fit.call, [f"Nested logit models: {self.fit.formula}"]
        for name in "subset", "contrasts":
            if name in call.expressions:
                value = call.arguments.get(name)
                text = (
                    value if isinstance(value, str) else deparse_expression(call.expressions[name])
                )
                lines.append(f"{name}:  {text}")
        return lines
