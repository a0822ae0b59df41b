"""The layout of R's `ordinal::clmm`."""

from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array
from catreg.core.conventions import Conventions
from catreg.core.tool_defaults import ToolDefaults
from catreg.formatting.layout import format_matrix
from catreg.formatting.numbers import format_number
from catreg.formula.deparse import deparse_lines
from catreg.formula.terms import INTERCEPT
from catreg.summaries.clm import ClmLayout, SectionFormatter, compute_condition_number
from catreg.tables.notation import Equation, Notation


@dataclass(frozen=True, eq=False, kw_only=True)
class ClmmLayout(ClmLayout):
    """The last parameter is the standard deviation of the random intercept."""

    group_name: str
    group_count: int
    nAGQ: int

    tool_defaults = ToolDefaults(term_test="Wald")

    @property
    def conventions(self) -> Conventions:
        return Conventions.from_link(
            self.link_name,
            "mixed-effects ordered",
            coef_types={"threshold": "intercept"},
            glance=("edf", "AIC", "BIC", "logLik", "nobs"),
            fitted="prob",
        )

    @property
    def condition_number(self) -> float:
        coefficients = self.fit.estimate.coefficients
        jacobian = compute_log_sd_jacobian(coefficients)
        factor = jacobian[:, None] * self.fit.estimate.covariance_factor
        return compute_condition_number(factor if coefficients[-1] else factor[:-1])

    def build_equations(self, notation: Notation) -> list[Equation]:
        u = f"u_{{{notation.format_name(self.group_name)}}}"
        sd = notation.format_coefficient(len(self.fit.spec.parameters) - 1, r"\sigma_u")
        structure = self.thresholds.structure
        return [
            *notation.build_cumulative_equations(self.link_name, structure, random=u),
            Equation(u, f"N(0, {{{sd}}}^2)", r"\sim"),
        ]

    def _format_body(self, formatter: SectionFormatter, digits: int, is_summary: bool) -> list[str]:
        info, sd = self.format_info(), float(self.fit.estimate.coefficients[-1])
        # R's evaluation count, in this column, usually has eight characters.
        info["niter"] = info["niter"].ljust(8)
        if not is_summary:
            del info["cond.H"]
        headers = ["Groups", "Name", "Variance", "Std.Dev."]
        cells = self.group_name, INTERCEPT, format_number(sd**2, digits), format_number(sd, digits)
        slopes = self._format_section("Coefficients:", formatter, "location")
        threshold_title = "Threshold coefficients:" if is_summary else "Thresholds:"
        return [
            *self._format_title(),
            "",
            *self._format_heading(deparse_lines(self.fit.formula.expression), info),
            "",
            "Random effects:",
            *format_matrix([""], headers, [[cell] for cell in cells], right=False),
            f"Number of groups:  {self.group_name} {self.group_count}",
            *(slopes or ["", "No Coefficients"]),
            *self._format_section(threshold_title, formatter, "threshold"),
            *self.format_omission_note(),
        ]

    def _format_title(self) -> list[str]:
        prefix = "Cumulative Link Mixed Model fitted with the"
        if self.nAGQ == 1:
            return [f"{prefix} Laplace approximation"]
        return [
            f"{prefix} {'adaptive ' * (self.nAGQ > 0)}Gauss-Hermite",
            f"quadrature approximation with {abs(self.nAGQ)} quadrature points",
        ]


def compute_log_sd_jacobian(coefficients: Array) -> Array:
    """Return the diagonal Jacobian to R's parameters, whose last is log(sd); NaN if sd is zero."""
    return np.append(np.ones(len(coefficients) - 1), 1 / (coefficients[-1] or np.nan))
