"""The layouts of R's `mlogit`: conditional, nested and mixed logit, and multinomial probit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from catreg.arrays import Array, Integers
from catreg.core.conventions import Conventions
from catreg.core.random_coefficients import SUMMARY_LABELS, RandomCoefficientMap
from catreg.core.tool_defaults import ToolDefaults
from catreg.formatting.layout import format_named_numbers, format_number_matrix
from catreg.formatting.numbers import (
    format_number,
    format_p_values,
    resolve_summary_digits,
    round_significant,
)
from catreg.formatting.statistics import format_coefficient_table
from catreg.formula.deparse import make_constant
from catreg.inference.coefficient_tests import compute_coefficient_tests
from catreg.inference.distributions import compute_chi_squared_p
from catreg.summaries.base import ModelLayout
from catreg.tables.notation import Equation, Notation

VARIATE_NOTATION = {"n": "N(0, 1)", "ln": "N(0, 1)", "u": "U(-1, 1)", "t": "T(-1, 0, 1)"}


class SupportsChoiceSummary(Protocol):
    """What the layouts read from the specification of a choice model."""

    @property
    def method(self) -> str: ...
    @property
    def has_intercepts(self) -> bool: ...
    @property
    def choice_counts(self) -> Integers: ...
    @property
    def orphaned_set_count(self) -> int: ...
    @property
    def incomplete_row_count(self) -> int: ...


@dataclass(frozen=True, eq=False)
class MlogitLayout(ModelLayout):
    spec: SupportsChoiceSummary

    tool_defaults = ToolDefaults(uses_t=True)

    @property
    def table_headers(self) -> Sequence[str]:
        if np.isfinite(self.fit.estimate.test_df):
            return super().table_headers
        return "Estimate", "Std. Error", "z-value", "Pr(>|z|)"

    @property
    def conventions(self) -> Conventions:
        return Conventions(
            title="Conditional (fixed-effects) logistic regression",
            ratio="Odds Ratio",
            reference=self.fit.outcomes[0],
            glance=("logLik", "rho2", "rho20", "AIC", "BIC", "nobs"),
        )

    def format_fit(self, digits: int | None) -> list[str]:
        indices = range(len(self.fit.spec.parameters))
        table = self.format_estimates(indices, resolve_summary_digits(2, digits), gap=2)
        return [
            "Call:",
            # R concatenates the lines of the call here, with their indentation.
            "".join(self._format_call()),
            "",
            *(["Coefficients:", *table] if table else ["No coefficients"]),
        ]

    def format_summary(self, digits: int | None) -> list[str]:
        tests = compute_coefficient_tests(self.fit)
        return self.format_table_summary(self.fit.spec.labels, tests, digits)

    def format_table_summary(
        self, labels: Sequence[str], tests: Array, digits: int | None
    ) -> list[str]:
        """Format the summary around `tests`, whose columns are those of `table_headers`."""
        digits, tests = resolve_summary_digits(2, digits), tests.copy()
        # R prints 2 * (1 - Phi), which loses precision in the tail.
        tests[:, 3] = 2 * (1 - (1 - tests[:, 3] / 2))
        frequencies = self.spec.choice_counts / self.spec.choice_counts.sum()
        return [
            "Call:",
            *self._format_call(),
            "",
            "Frequencies of alternatives:choice",
            *format_named_numbers(self.fit.outcomes, frequencies, digits),
            "",
            *self._format_convergence(),
            "",
            "Coefficients :",
            *format_coefficient_table(labels, self.table_headers, tests, digits),
            "",
            f"Log-Likelihood: {format_number(round_significant(self.fit.loglik, digits))}",
            *(self._format_null_comparison(digits) if self.spec.has_intercepts else []),
            *self._format_omissions(),
        ]

    def build_equations(self, notation: Notation) -> list[Equation]:
        return [notation.build_logit_equation(), *notation.build_utility_equations()]

    def _format_call(self) -> list[str]:
        # R adds the method to the call of the conditional logit only.
        extra = {"method": make_constant("nr")} if self.fit.spec.assumes_iia else {}
        return self.fit.call.format_lines(None, **extra)

    def _format_convergence(self) -> list[str]:
        estimate = self.fit.estimate
        status = estimate.convergence
        newton_decrement = np.square(status.gradient @ estimate.covariance_factor).sum()
        return [
            f"{self.spec.method} method",
            f"{status.iterations} iterations",
            f"g'(-H)^-1g = {newton_decrement:.3G}",
            "gradient close to zero" if status.converged else "no convergence",
        ]

    def _format_null_comparison(self, digits: int) -> list[str]:
        fit, null = self.fit, self.fit.null
        statistic = max(2 * (fit.loglik - null.loglik), 0)
        p_value = float(compute_chi_squared_p(statistic, fit.rank - null.rank))
        r_squared, chi_squared = (
            format_number(round_significant(x, digits))
            for x in (1 - fit.loglik / null.loglik, statistic)
        )
        return [
            f"McFadden R^2:  {r_squared}",
            f"Likelihood ratio test : chisq = {chi_squared} "
            f"(p.value = {format_p_values([p_value], digits)[0]})",
        ]

    def _format_omissions(self) -> list[str]:
        spec = self.spec
        omissions = [
            (self.fit.statistics.omitted_count, "choice set", "deleted due to missingness"),
            (
                spec.orphaned_set_count,
                "choice set",
                "deleted because subset excludes the chosen row",
            ),
            (spec.incomplete_row_count, "row", "with missing values treated as not offered"),
        ]
        return [f"({n} {noun}{'s' * (n > 1)} {reason})" for n, noun, reason in omissions if n]


@dataclass(frozen=True, eq=False)
class NestedMlogitLayout(MlogitLayout):
    nests: Mapping[str, Sequence[str]]
    elasticity_map: Array
    """(nests, parameters)"""

    @property
    def conventions(self) -> Conventions:
        return replace(super().conventions, title="RUM-consistent nested logit regression")

    def build_equations(self, notation: Notation) -> list[Equation]:
        equations = [
            Equation(
                r"P(j \in m)",
                r"\frac{\exp(V_j / \lambda_m)}{\exp(I_m)} \cdot "
                r"\frac{\exp(\lambda_m I_m)}{\sum_l \exp(\lambda_l I_l)}",
            ),
            Equation("I_m", r"\log \sum_{k \in m} \exp(V_k / \lambda_m)"),
            *notation.build_utility_equations(),
        ]
        indices = notation.select_parameters("iv")
        for (nest, members), row in zip(self.nests.items(), self.elasticity_map, strict=True):
            name, elements = notation.format_name(nest), map(notation.format_name, members)
            elasticity = notation.format_coefficient(indices[row.argmax()]) if row.any() else "1"
            equations += [
                Equation(name, rf"\{{{', '.join(elements)}\}}"),
                Equation(rf"\lambda_{{{name}}}", elasticity),
            ]
        return equations


@dataclass(frozen=True, eq=False)
class MixedMlogitLayout(MlogitLayout):
    random: RandomCoefficientMap

    @property
    def conventions(self) -> Conventions:
        return replace(super().conventions, title="Mixed logit choice model")

    def format_table_summary(
        self, labels: Sequence[str], tests: Array, digits: int | None
    ) -> list[str]:
        coefficients = self.random.describe_coefficients(self.fit.estimate.coefficients)
        quartiles = np.array([x.summary() for x in coefficients.values()])
        return [
            *super().format_table_summary(labels, tests, digits),
            "",
            "random coefficients",
            *format_number_matrix(list(coefficients), SUMMARY_LABELS, quartiles),
        ]

    def build_equations(self, notation: Notation) -> list[Equation]:
        """The utilities use symbols, because a random coefficient has no single value."""
        symbols, random = replace(notation, digits=None), self.random
        equations = [Equation("P(j)", rf"E\left[ {notation.build_logit_equation().right} \right]")]
        equations += symbols.build_utility_equations()
        equations += [
            Equation(symbols.format_coefficient(i), notation.format_coefficient(i))
            for i in notation.select_parameters("location")
            if notation.digits is not None and i not in random.location_indices
        ]
        for row, code in enumerate(random.mixing.codes):
            symbol = symbols.format_coefficient(random.location_indices[row])
            total = self._format_random_sum(notation, row)
            equations += [
                Equation(symbol, rf"\exp({total})" if code == "ln" else total),
                Equation(f"z_{{{row + 1}}}", VARIATE_NOTATION[code], r"\sim"),
            ]
        return equations

    def _format_random_sum(self, notation: Notation, row: int) -> str:
        random, mixing = self.random, self.random.mixing
        in_row = (mixing.coefficient_indices == row) & (mixing.variate_indices > 0)
        pairs = zip(random.parameter_indices[in_row], mixing.variate_indices[in_row], strict=True)
        terms = [
            notation.format_coefficient(i, f"L_{{{row + 1}, {column}}}") + f" z_{{{column}}}"
            for i, column in pairs
        ]
        location = notation.format_coefficient(random.location_indices[row], rf"\mu_{{{row + 1}}}")
        return "\n+ ".join([location, *terms]).replace("+ -", "- ")


@dataclass(frozen=True, eq=False)
class ProbitMlogitLayout(MlogitLayout):
    free_entries: tuple[Integers, Integers]
    """The rows and columns of the Cholesky factor's parameters."""

    @property
    def conventions(self) -> Conventions:
        return replace(super().conventions, title="Multinomial probit choice model", ratio="exp(b)")

    def build_equations(self, notation: Notation) -> list[Equation]:
        reference, *names = map(notation.format_name, self.fit.outcomes)
        entries = zip(notation.select_parameters("chol"), *self.free_entries, strict=True)
        return [
            Equation("P(j)", r"P(V_j + \varepsilon_j = \max_k (V_k + \varepsilon_k))"),
            *notation.build_utility_equations(),
            Equation(rf"\varepsilon - \varepsilon_{{{reference}}}", "N(0, L L')", r"\sim"),
            Equation(f"L_{{{names[0]}, {names[0]}}}", "1"),
            *(
                Equation(f"L_{{{names[row]}, {names[column]}}}", notation.format_coefficient(i))
                for i, row, column in entries
            ),
        ]
