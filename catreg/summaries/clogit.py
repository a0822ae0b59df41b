"""The layout of R's `survival::clogit`, which is that of `coxph`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.call import UNPRINTED_ARGUMENTS
from catreg.core.conventions import Conventions
from catreg.core.estimate import FitStatistics
from catreg.core.model import FittedModel
from catreg.errors import CatregError
from catreg.formatting.layout import format_number_matrix
from catreg.formatting.numbers import format_number, format_p_values, resolve_summary_digits
from catreg.formatting.reports import Table
from catreg.formatting.statistics import format_coefficient_table
from catreg.formula.deparse import deparse_expression, deparse_lines, make_constant
from catreg.formula.formulas import Formula
from catreg.formula.parse import parse_expression
from catreg.formula.syntax import Apply, Name
from catreg.inference.coefficient_tests import compute_coefficient_tests
from catreg.inference.coefficients import compute_wald_limits
from catreg.inference.distributions import compute_chi_squared_p
from catreg.inference.hypotheses import compute_joint_wald
from catreg.settings import get_option, options
from catreg.summaries.base import ModelLayout
from catreg.summaries.comparisons import require_ratio_test

HEADERS = ("coef", "exp(coef)", "se(coef)", "z", "Pr(>|z|)")
TEST_TITLES = ("Likelihood ratio test", "Wald test            ", "Score (logrank) test ")


class Concordance(NamedTuple):
    """Counts of the pairs of an event and a non-event of one stratum, and their summary."""

    concordant: float
    discordant: float
    tied: float
    estimate: float
    standard_error: float


@dataclass(frozen=True, kw_only=True)
class ClogitStatistics(FitStatistics):
    """As in R, `nobs` is the number of events."""

    row_count: float
    null_loglik: float
    score_statistic: float
    concordance: Concordance


@dataclass(frozen=True, eq=False)
class ClogitLayout(ModelLayout):
    statistics: ClogitStatistics

    @property
    def conventions(self) -> Conventions:
        return Conventions(
            title="Conditional logistic regression",
            ratio="Odds Ratio",
            glance=("logLik", "AIC", "BIC", "nobs"),
        )

    def build_coefficient_table(self) -> pd.DataFrame:
        values = compute_coefficient_tests(self.fit)
        with np.errstate(over="ignore"):
            values = np.insert(values, 1, np.exp(values[:, 0]), axis=1)
        return pd.DataFrame(values, self.fit.spec.labels, list(HEADERS))

    def build_interval_table(self, level: float) -> pd.DataFrame:
        estimates = self.fit.estimates
        limits = compute_wald_limits(estimates, self.fit.standard_errors, level)
        suffix = f".{format_number(round(100 * level, 2))}"
        headers = ["exp(coef)", "exp(-coef)", f"lower {suffix}", f"upper {suffix}"]
        with np.errstate(over="ignore"):
            values = np.exp(np.column_stack([estimates, -estimates, limits]))
        return pd.DataFrame(values, self.fit.spec.labels, headers)

    def compute_global_tests(self) -> pd.DataFrame:
        """Return the likelihood-ratio, Wald and score tests that all coefficients are zero."""
        fit, is_estimated = self.fit, ~np.isnan(self.fit.estimates)
        factor = fit.estimate.covariance_factor[is_estimated]
        wald = compute_joint_wald(fit.estimates[is_estimated], factor, fit.rank) if fit.rank else 0
        ratio = 2 * (fit.loglik - self.statistics.null_loglik)
        tests = np.array([ratio, wald, self.statistics.score_statistic])
        columns = {"test": tests, "df": fit.rank, "pvalue": compute_chi_squared_p(tests, fit.rank)}
        return pd.DataFrame(columns, ["logtest", "waldtest", "sctest"])

    def format_fit(self, digits: int | None) -> list[str]:
        digits = resolve_summary_digits(3, digits)
        # R prints the call as it was typed, which usually leaves the formula unnamed.
        expressions = self.fit.call.expressions
        named = (
            (name.replace("_", "."), x)
            for name, x in expressions.items()
            if name not in ("formula", *UNPRINTED_ARGUMENTS)
        )
        call = Apply(Name("clogit"), ((None, expressions["formula"]), *named))
        lines = ["Call:", *deparse_lines(call), ""]
        if not self.fit.spec.parameters:
            return [*lines, *self._format_null_model()]
        statistic, _, p_value = self.compute_global_tests().to_numpy()[0]
        return [
            *lines,
            *self._format_coefficients(digits, has_stars=False),
            "",
            f"Likelihood ratio test={format_number(round(statistic, 2))}  on {self.fit.rank} df, "
            f"p={format_p_values([p_value], digits)[0]}",
            *self._format_counts(""),
        ]

    def format_summary(self, digits: int | None, level: float = 0.95) -> list[str]:
        digits, call = resolve_summary_digits(3, digits), self.fit.call
        expressions = {**call.expressions, "formula": self._build_survival_formula().expression}
        expressions.setdefault("method", make_constant("exact"))
        lines = ["Call:", *replace(call, expressions=expressions).format_lines("coxph"), ""]
        if not self.fit.spec.parameters:
            return [*lines, *self._format_null_model()]
        intervals, concordance = self.build_interval_table(level), self.statistics.concordance
        tests = self.compute_global_tests().to_numpy()
        return [
            *lines,
            *self._format_counts("  "),
            "",
            *self._format_coefficients(digits, has_stars=True),
            "",
            *format_number_matrix(
                self.fit.spec.labels, list(intervals.columns), intervals.to_numpy(), digits
            ),
            "",
            f"Concordance= {format_number(round(concordance.estimate, 3))}  "
            f"(se = {format_number(round(concordance.standard_error, 3))} )",
            *(
                f"{title}= {format_number(round(statistic, 2))}  on {self.fit.rank} df,   "
                f"p={format_p_values([p_value], max(1, digits - 4))[0]}"
                for title, (statistic, _, p_value) in zip(TEST_TITLES, tests, strict=True)
            ),
        ]

    def build_anova(self, test_type: str | None) -> Table:
        if test_type not in (None, "I", "1"):
            raise CatregError(
                f"anova() adds terms sequentially. For type={test_type}, use Anova()."
            )
        terms = self.fit.spec.terms
        submodels = [self.fit.refit_without_terms(terms[i:]) for i in range(len(terms) + 1)]
        frame = _build_ratio_frame([x.loglik for x in submodels], [x.rank for x in submodels])
        heading = [
            "Analysis of Deviance Table",
            f" Cox model: response is {self._build_survival_formula().response_label}",
            "Terms added sequentially (first to last)",
            "",
        ]
        return Table(frame.set_axis(["NULL", *(term.label for term in terms)]), heading)

    def build_comparison(
        self, fits: Sequence[FittedModel], names: Sequence[str], test: str | None
    ) -> Table | None:
        if test == "Rao":
            return None
        require_ratio_test(test)
        frame = _build_ratio_frame([fit.loglik for fit in fits], [fit.rank for fit in fits])
        right_sides = (deparse_lines(Formula(None, x.formula.parts).expression) for x in fits)
        heading = [
            "Analysis of Deviance Table",
            f" Cox model: response is  {self._build_survival_formula().response_label}",
            *(f" Model {i}: {''.join(x)}" for i, x in enumerate(right_sides, 1)),
        ]
        return Table(frame.iloc[:, :-1] if test == "none" else frame, heading)

    def _build_survival_formula(self) -> Formula:
        formula = self.fit.formula
        assert formula.response is not None
        label = deparse_expression(formula.response)
        return replace(formula, response=parse_expression(f"Surv(1 + 0 * {label}, {label})"))

    def _format_coefficients(self, digits: int, has_stars: bool) -> list[str]:
        values = self.build_coefficient_table().to_numpy(copy=True)
        values[np.isnan(values[:, 0]), 2] = 0  # R's standard error of an aliased coefficient
        with options(show_signif_stars=has_stars and get_option("show_signif_stars")):
            return format_coefficient_table(
                self.fit.spec.labels,
                HEADERS if has_stars else (*HEADERS[:-1], "p"),
                values,
                digits,
                estimates=(0, 1, 2),
                statistics=(3,),
                has_p_values=True,
            )

    def _format_counts(self, indent: str) -> list[str]:
        counts = (format_number(x) for x in (self.statistics.row_count, self.statistics.nobs))
        return [
            "{}n= {}, number of events= {}".format(indent, *counts),
            *(f"   {note}" for note in self.format_omission_note()),
        ]

    def _format_null_model(self) -> list[str]:
        loglik = format_number(self.fit.loglik)
        return ["Null model", f"  log likelihood= {loglik}", *self._format_counts("  ")]


def _build_ratio_frame(logliks: Sequence[float], ranks: Sequence[int]) -> pd.DataFrame:
    statistics: Array = np.abs(2 * np.diff(logliks, prepend=np.nan))
    df: Array = np.abs(np.diff(ranks, prepend=np.nan))
    p_values = compute_chi_squared_p(statistics, df)
    columns = {"loglik": logliks, "Chisq": statistics, "Df": df, "Pr(>|Chi|)": p_values}
    return pd.DataFrame(columns, range(1, len(ranks) + 1))
