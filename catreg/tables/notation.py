"""The LaTeX expressions from which a layout builds its model's equations.

In the right side of an equation, a line break subscripts each point at which it may be wrapped.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.data.design import Design
from catreg.formula.terms import INTERCEPT
from catreg.tables.escaping import escape_math

BLOCK_SYMBOLS = {"location": r"\beta", "nominal": r"\gamma", "scale": r"\delta"}


class Equation(NamedTuple):
    left: str
    right: str
    relation: str = "="


@dataclass(frozen=True, eq=False)
class Notation:
    fit: FittedModel
    digits: int | None = None
    """The decimals of the estimates; None for symbols."""
    subscript: str = ""
    """Distinguishes this fit's symbols from those of the other fits in a `FitSet`."""

    # Complete equations

    def build_cumulative_equations(
        self, link: str, structure: Array, random: str = ""
    ) -> list[Equation]:
        """Return link(P(Y <= j)) = (threshold_j + nominal_j - (location + random)) / scale.

        `structure` maps the threshold parameters, its columns, to the thresholds, its rows.
        """
        fit, threshold_indices = self.fit, self.select_parameters("threshold", "nominal")
        names = list(dict.fromkeys(fit.spec.parameters[i].equation for i in threshold_indices))
        columns = [names.index(fit.spec.parameters[i].equation) for i in threshold_indices]
        location = self.format_sum(self.select_parameters("location"), fit.spec.designs[0])
        location = _join_terms([location, f"+ {random}"]) if random else location
        scale = self.format_sum(self.select_parameters("scale"), fit.spec.designs[2])
        equations = []
        for level, multiples in zip(fit.outcomes, structure[:, columns], strict=False):
            right = self.format_sum(threshold_indices, multiples=multiples)
            if location != "0":
                first, *others = location.split("\n")
                right += "\n".join([f"\n- ({first}", *others]) + ")"
            left = self.format_link(link, self.format_probability(level, relation=r"\leq"))
            equations.append(Equation(left, right if scale == "0" else rf"[{right}] / \sigma"))
        return equations + [Equation(r"\log \sigma", scale)] * (scale != "0")

    def build_utility_equations(self) -> list[Equation]:
        """Return the utility V_j of each alternative, with specific and generic coefficients."""
        parameters, locations = self.fit.spec.parameters, self.select_parameters("location")
        equations = []
        for name in self.fit.outcomes:
            indices = [i for i in locations if parameters[i].equation in ("", name)]
            right = self.format_sum(indices, *self.fit.spec.designs, alternative=name)
            equations.append(Equation(f"V_{{{self.format_name(name)}}}", right))
        return equations

    def build_logit_equation(self) -> Equation:
        return Equation("P(j)", r"\frac{\exp(V_j)}{\sum_k \exp(V_k)}")

    # Left sides

    format_name = staticmethod(escape_math)

    def format_probability(self, *outcomes: str, relation: str = "=") -> str:
        """Return P(response `relation` outcome), or for several `outcomes` P(response in set)."""
        response = self.format_name(self.fit.formula.response_label)
        names = map(self.format_name, outcomes)
        if re.search(r"[=<>&|]", self.fit.formula.response_label):
            if outcomes == ("TRUE",):
                return f"P({response})"
            response = f"({response})"
        if len(outcomes) > 1:
            return rf"P({response} \in \{{{', '.join(names)}\}})"
        return f"P({response} {relation} {next(names)})"

    def format_link(self, name: str, probability: str) -> str:
        return rf"\operatorname{{{name}}}\left[ {probability} \right]"

    def format_log_odds(self, probability: str, baseline: str) -> str:
        return rf"\log\left[ \frac{{{probability}}}{{{baseline}}} \right]"

    # Right sides

    def select_parameters(self, *blocks: str, equation: str | None = None) -> list[int]:
        """Return the indices of the parameters in `blocks` and, unless it is None, `equation`."""
        parameters = enumerate(self.fit.spec.parameters)
        return [i for i, p in parameters if p.block in blocks and equation in (None, p.equation)]

    def format_sum(
        self,
        indices: Sequence[int],
        *designs: Design,
        multiples: Iterable[float] | None = None,
        alternative: str = "",
    ) -> str:
        """Sum the coefficients at `indices` times their columns, and the offsets of `designs`.

        `multiples` scales each coefficient. `alternative` is the subscript of the columns that
        vary between alternatives.
        """
        factors = [1.0] * len(indices) if multiples is None else multiples
        terms = [
            self._format_term(i, multiple, alternative)
            for i, multiple in zip(indices, factors, strict=True)
            if multiple and not np.isnan(self.fit.estimate.coefficients[i])
        ]
        offsets = [f"+ {self.format_name(x)}" for design in designs for x in design.terms.offsets]
        return _join_terms([*terms, *offsets])

    def format_coefficient(self, index: int, symbol: str | None = None) -> str:
        """Return the estimate, or if `digits` is None `symbol`, by default that of its block."""
        if self.digits is None:
            return symbol or self._format_symbol(index)
        value = self.fit.estimate.coefficients[index]
        if value and not round(value, self.digits):
            mantissa, exponent = f"{value:.{max(self.digits - 1, 0)}e}".split("e")
            return rf"{mantissa} \times 10^{{{int(exponent)}}}"
        return f"{value:.{self.digits}f}"

    def _format_term(self, index: int, multiple: float, alternative: str) -> str:
        parameter, coefficient = self.fit.spec.parameters[index], self.format_coefficient(index)
        sign = "-" if coefficient.startswith("-") != (multiple < 0) else "+"
        factor = "" if abs(multiple) == 1 else rf"{abs(multiple):g} \cdot "
        term = f"{sign} {factor}{coefficient.removeprefix('-')}"
        if not parameter.term:
            return term
        column = self._column_expressions.get(parameter.column) or self.format_name(
            parameter.column
        )
        is_varying = alternative and parameter.column not in self._case_specific_columns
        return f"{term}({column})" + (f"_{{{self.format_name(alternative)}}}" if is_varying else "")

    def _format_variable(self, label: str, level: str) -> str:
        subscript = f"_{{{self.format_name(level)}}}" if level else ""
        return self.format_name(label.strip("`")) + subscript

    def _format_symbol(self, index: int) -> str:
        parameter = self.fit.spec.parameters[index]
        subscripts = [self.format_name(x) for x in (parameter.equation, self.subscript) if x]
        if parameter.block == "threshold":
            letter = r"\zeta"
        elif parameter.column == INTERCEPT:
            letter = r"\alpha"
        elif parameter.term and parameter.block in BLOCK_SYMBOLS:
            letter = BLOCK_SYMBOLS[parameter.block]
            subscripts.insert(0, str(self._column_numbers[parameter.block, parameter.column]))
        else:
            return self.format_name(parameter.label)
        return f"{letter}_{{{', '.join(subscripts)}}}" if subscripts else letter

    @cached_property
    def _column_numbers(self) -> dict[tuple[str, str], int]:
        """By block and column, the subscript of a coefficient; it is equal in all equations."""
        blocks: dict[str, dict[str, None]] = {}
        for parameter in self.fit.spec.parameters:
            if parameter.term:
                blocks.setdefault(parameter.block, {})[parameter.column] = None
        return {(b, x): k for b, columns in blocks.items() for k, x in enumerate(columns, 1)}

    @cached_property
    def _case_specific_columns(self) -> set[str]:
        """The columns that have a coefficient for each outcome except the reference."""
        parameters, reference = self.fit.spec.parameters, self.fit.outcomes[0]
        varying_columns = {p.column for p in parameters if p.equation in ("", reference)}
        return {p.column for p in parameters} - varying_columns

    @cached_property
    def _column_expressions(self) -> dict[str, str]:
        """Each column as a product of variables, with their levels as subscripts."""
        expressions = {}
        for term in (term for design in self.fit.spec.designs for term in design.codings):
            variable_levels = [
                [(label, name) for name in coding.names] for label, coding in term.items()
            ]
            for combination in product(*variable_levels):
                column = ":".join(label + name for label, name in combination)
                factors = (self._format_variable(label, name) for label, name in combination)
                expressions[column] = r" \times ".join(factors)
        return expressions


def _join_terms(terms: Sequence[str]) -> str:
    text = "\n".join(term for term in terms if term != "0").removeprefix("+ ")
    return re.sub(r"^- ", "-", text) or "0"
