"""The layout of R's `ordinal::clm`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from catreg.arrays import Array
from catreg.core.conventions import Conventions
from catreg.core.model import FittedModel
from catreg.core.tool_defaults import ToolDefaults
from catreg.errors import CatregError
from catreg.formatting.layout import format_matrix
from catreg.formatting.numbers import format_number, format_numbers, resolve_summary_digits
from catreg.formatting.reports import Report
from catreg.formula.deparse import deparse_expression
from catreg.settings import get_option
from catreg.summaries.clm_anova import build_likelihood_ratio_table, build_wald_table
from catreg.summaries.cumulative import CumulativeLayout
from catreg.tables.notation import Equation, Notation

type SectionFormatter = Callable[[list[int]], list[str]]
"""Formats the parameters at the indices that it receives."""


@dataclass(frozen=True, eq=False)
class ClmLayout(CumulativeLayout):
    has_default_signs: bool = True

    tool_defaults = ToolDefaults(uses_profile_intervals=True, uses_t=True, term_test="Wald")

    @property
    def conventions(self) -> Conventions:
        return Conventions.from_link(
            self.link_name,
            "ordered",
            coef_types={"threshold": "intercept", "nominal": "intercept"},
            glance=("edf", "AIC", "BIC", "logLik", "df.residual", "nobs"),
            fitted="prob",
        )

    @property
    def comparison_key(self) -> type:
        return ClmLayout

    @property
    def condition_number(self) -> float:
        return compute_condition_number(self.fit.estimate.covariance_factor)

    @property
    def max_gradient(self) -> float:
        """At the optimizer's last point, so that printing takes no pass over the data."""
        return float(np.abs(self.fit.estimate.convergence.gradient).max())

    def format_info(self) -> dict[str, str]:
        """Return the cells of R's `info` table, by heading."""
        fit = self.fit
        return {
            "link": self.link_name,
            "threshold": self.thresholds.kind,
            "nobs": format_number(fit.statistics.nobs),
            "logLik": f"{fit.loglik:.2f}",
            "AIC": f"{2 * fit.rank - 2 * fit.loglik:.2f}",
            "niter": f"{fit.estimate.convergence.iterations}(0)",
            "max.grad": f"{self.max_gradient:.2e}",
            "cond.H": f"{self.condition_number:.1e}",
        }

    def format_fit(self, digits: int | None) -> list[str]:
        digits = resolve_summary_digits(3, digits)
        return self._format_body(partial(self._format_values, digits), digits, is_summary=False)

    def format_summary(self, digits: int | None) -> list[str]:
        digits = resolve_summary_digits(3, digits)
        return self._format_body(partial(self._format_tests, digits), digits, is_summary=True)

    def build_comparison(
        self, fits: Sequence[FittedModel], names: Sequence[str], test: str | None
    ) -> Report:
        layouts = [layout for fit in fits if isinstance(layout := fit.layout, CumulativeLayout)]
        return build_likelihood_ratio_table(layouts, names, test)

    def build_anova(self, test_type: str | None) -> Report:
        if not self.fit.spec.designs[0].terms.terms:
            raise CatregError(
                f"anova() of one {self.description} tests its formula's terms, but it has none. "
                "Pass two fits to compare them."
            )
        return build_wald_table(self.fit, test_type or "I")

    def build_equations(self, notation: Notation) -> list[Equation]:
        if self.fit.spec.find_parameters("link"):
            raise CatregError(
                f"extract_eq() has no notation for the {self.link_name} link. Use another link."
            )
        if not self.has_default_signs:
            raise CatregError(
                "extract_eq() supports only the default signs of clm(). Refit without "
                "sign_location and sign_nominal, which change no probability."
            )
        return super().build_equations(notation)

    def _format_body(self, formatter: SectionFormatter, digits: int, is_summary: bool) -> list[str]:
        link_title = "Link coefficients:" if is_summary else "Link coefficient:"
        return [
            *self._format_heading([str(self.fit.formula)], self.format_info()),
            *self._format_section("Coefficients:", formatter, "location"),
            *self._format_section("log-scale coefficients:", formatter, "scale"),
            *self._format_section(link_title, formatter, "link"),
            *self._format_section("Threshold coefficients:", formatter, "threshold", "nominal"),
            *self.format_omission_note(),
        ]

    def _format_heading(self, formula_lines: Sequence[str], info: Mapping[str, str]) -> list[str]:
        lines, expressions = _wrap_argument("formula:", formula_lines), self.fit.call.expressions
        for name in "scale", "nominal", "data", "subset":
            if name in expressions:
                lines += _wrap_argument(f"{name}:", [deparse_expression(expressions[name])])
        return [*lines, "", *format_info_table(info)]

    def _format_section(self, title: str, formatter: SectionFormatter, *blocks: str) -> list[str]:
        if not (indices := self.fit.spec.find_parameters(*blocks)):
            return []
        return ["", title + self.format_aliased_count(indices), *formatter(indices)]

    def _format_values(self, digits: int, indices: list[int]) -> list[str]:
        """With nominal effects, the thresholds are a matrix with a row for each nominal column."""
        nominal = self.fit.spec.designs[1]
        if not (self._is_threshold(indices[0]) and nominal.terms.terms):
            return self.format_estimates(indices, digits)
        values, names = self.fit.estimate.coefficients[indices], self.thresholds.parameter_names
        cells = np.reshape(format_numbers(values, digits), (-1, len(names)))
        return format_matrix(nominal.columns, names, cells.T.tolist(), right=False)

    def _format_tests(self, digits: int, indices: list[int]) -> list[str]:
        return self.format_table(indices, digits, 3 if self._is_threshold(indices[0]) else 4)

    def _is_threshold(self, index: int) -> bool:
        return self.fit.spec.parameters[index].block == "threshold"


@np.errstate(all="ignore")
def compute_condition_number(covariance_factor: Array) -> float:
    """Return the condition number of the Hessian, from a factor of its inverse."""
    if not np.isfinite(covariance_factor).all():
        return np.nan
    return float(np.linalg.cond(covariance_factor) ** 2)


def format_info_table(info: Mapping[str, str]) -> list[str]:
    return format_matrix([""], list(info), [[cell] for cell in info.values()], right=False)


def _wrap_argument(title: str, fragments: Sequence[str]) -> list[str]:
    lines = [title.ljust(8)]
    for fragment in fragments:
        if len(lines[-1]) + 1 + len(fragment) < get_option("width"):
            lines[-1] += f" {fragment}"
        else:
            lines.append(fragment)
    return lines
