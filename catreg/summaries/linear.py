"""The layout of R's `lm`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.conventions import Conventions
from catreg.core.model import FittedModel
from catreg.core.tool_defaults import ToolDefaults
from catreg.errors import CatregError
from catreg.formatting.layout import format_named_numbers
from catreg.formatting.numbers import (
    format_number,
    format_p_values,
    resolve_summary_digits,
    round_significant,
    zap_small,
)
from catreg.formatting.objects import format_object
from catreg.formatting.reports import Report, Table
from catreg.inference.comparability import format_model_lines
from catreg.inference.distributions import compute_chi_squared_p, compute_f_p
from catreg.summaries.glm import GlmLayout

ANOVA_TITLE = "Analysis of Variance Table"
MAX_DF_OF_LISTED_RESIDUALS = 5
LINEAR_GLANCE = (
    *("r.squared", "adj.r.squared", "sigma", "statistic", "p.value", "df", "logLik", "AIC", "BIC"),
    *("deviance", "df.residual", "nobs"),
)


@dataclass(frozen=True, eq=False)
class LinearLayout(GlmLayout):
    tool_defaults = ToolDefaults(
        uses_t=True, term_test="F", wald_test="F", shows_deviance=True, selection_criterion="rss"
    )

    @property
    def conventions(self) -> Conventions:
        return replace(super().conventions, title="Linear regression", glance=LINEAR_GLANCE)

    @property
    def r_squared(self) -> float:
        if self.df_null == self.fit.statistics.df_residual:
            return 0.0
        total = self.null_deviance
        return 1 - self.fit.statistics.deviance / total if total else np.nan

    @property
    def adjusted_r_squared(self) -> float:
        df = self.fit.statistics.df_residual
        return 1 - (1 - self.r_squared) * self.df_null / df if df else np.nan

    @property
    def f_test(self) -> tuple[float, float, float]:
        """The statistic for all the slopes, and its two degrees of freedom."""
        statistics = self.fit.statistics
        df = self.df_null - statistics.df_residual
        with np.errstate(all="ignore"):
            ratio = np.divide(self.null_deviance - statistics.deviance, df * statistics.dispersion)
        return float(ratio) if df else np.nan, df, statistics.df_residual

    def format_fit(self, digits: int | None) -> list[str]:
        table = ["No coefficients"]
        if indices := range(len(self.fit.spec.parameters)):
            estimates = self.format_estimates(indices, resolve_summary_digits(3, digits), gap=2)
            table = ["Coefficients:", *estimates]
        return ["Call:", *self.fit.call.format_lines(), "", *table]

    def format_summary(
        self, digits: int | None, residuals: pd.Series | None = None, is_weighted: bool = False
    ) -> list[str]:
        digits, df = resolve_summary_digits(3, digits), self.fit.statistics.df_residual
        lines = ["Call:", *self.fit.call.format_lines(), ""]
        if residuals is not None:
            title = "Weighted Residuals:" if is_weighted else "Residuals:"
            lines += [title, *_format_residuals(residuals, df, digits), ""]
        if indices := range(len(self.fit.spec.parameters)):
            lines.append(f"Coefficients:{self.format_aliased_count(indices)}")
            lines += self.format_table(indices, digits)
        else:
            lines.append("No Coefficients")
        sigma = format_number(round_significant(self.fit.statistics.dispersion**0.5, digits))
        lines += ["", f"Residual standard error: {sigma} on {df} degrees of freedom"]
        lines += [f"  {note}" for note in self.format_omission_note()]
        ratio, model_df, _ = self.f_test
        if not model_df:
            return lines
        r_squared, adjusted, statistic = (
            f"{x:{digits + 1}.{digits}g}".replace("nan", "NaN")
            for x in (self.r_squared, self.adjusted_r_squared, ratio)
        )
        (p_value,) = format_p_values([float(compute_f_p(ratio, model_df, df))], digits)
        return [
            *lines,
            f"Multiple R-squared:  {r_squared},\tAdjusted R-squared:  {adjusted}",
            f"F-statistic: {statistic} on {model_df} and {df} DF,  p-value: {p_value}",
        ]

    def build_anova(self, test_type: str | None) -> Report | None:
        if test_type not in (None, "I", "1"):
            return None
        fit, terms, statistics = self.fit, self.fit.spec.terms, self.fit.statistics
        submodels = [fit.refit_without_terms(terms[i:]) for i in range(len(terms) + 1)]
        df: Array = np.append(np.diff([x.rank for x in submodels]), statistics.df_residual)
        reductions: Array = -np.diff([statistics.compute_deviance(x) for x in submodels])
        sums: Array = np.append(np.maximum(reductions, 0), statistics.deviance)
        with np.errstate(all="ignore"):
            means: Array = sums / df
            ratios: Array = np.append(means[:-1] / means[-1], np.nan)
        columns = {"Df": df, "Sum Sq": sums, "Mean Sq": means, "F value": ratios}
        columns["Pr(>F)"] = compute_f_p(ratios, df, statistics.df_residual)
        frame = pd.DataFrame(columns, [*(term.label for term in terms), "Residuals"])
        heading = [ANOVA_TITLE, "", f"Response: {fit.formula.response_label}"]
        return Table(frame[np.append(df[:-1] > 0, True)], heading)

    def build_comparison(
        self, fits: Sequence[FittedModel], names: Sequence[str], test: str | None
    ) -> Report:
        if test == "Rao":
            raise CatregError('Linear models are compared by test="F", "Chisq", "Cp" or "none".')
        residual_df: Array = np.array([fit.statistics.df_residual for fit in fits], float)
        sums: Array = np.array([fit.statistics.deviance for fit in fits])
        df, reductions = (-np.diff(x, prepend=np.nan) for x in (residual_df, sums))
        columns = {"Res.Df": residual_df, "RSS": sums, "Df": df, "Sum of Sq": reductions}
        largest = fits[int(residual_df.argmin())].statistics
        ratios: Array = reductions / np.where(df == 0, np.nan, df) / largest.dispersion
        ratios[ratios < 0] = np.nan
        if test == "F":
            columns |= {"F": ratios, "Pr(>F)": compute_f_p(ratios, abs(df), largest.df_residual)}
        elif test == "Cp":
            columns["Cp"] = sums + 2 * largest.dispersion * (largest.nobs - residual_df)
        elif test != "none":
            columns["Pr(>Chi)"] = compute_chi_squared_p(ratios * abs(df), abs(df))
        frame = pd.DataFrame(columns, range(1, len(fits) + 1))
        return Table(frame, [ANOVA_TITLE, "", *format_model_lines(fits)])


def _format_residuals(residuals: pd.Series, df: float, digits: int) -> list[str]:
    if not df:
        return [f"ALL {len(residuals)} residuals are 0: no residual degrees of freedom!"]
    if df <= MAX_DF_OF_LISTED_RESIDUALS:
        return format_object(residuals, digits)
    quartiles = zap_small(residuals.quantile([0, 0.25, 0.5, 0.75, 1]).tolist(), digits + 1)
    return format_named_numbers(["Min", "1Q", "Median", "3Q", "Max"], quartiles, digits)
