"""The layout of R's `VGAM::vglm`: the fit, its summary and its analysis of deviance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.conventions import Conventions
from catreg.errors import match_argument
from catreg.families.vector import OutcomeContrast, OutcomeEvent
from catreg.formatting.layout import format_named_numbers
from catreg.formatting.numbers import format_number, resolve_summary_digits
from catreg.formatting.reports import Table
from catreg.formula.terms import Term
from catreg.inference.distributions import compute_chi_squared_p
from catreg.settings import get_option
from catreg.summaries.base import ModelLayout
from catreg.summaries.response_notes import format_response_note
from catreg.tables.notation import Equation, Notation

MODEL_TITLES = {
    "acat": "Adjacent-categories",
    "cratio": "Continuation ratio",
    "sratio": "Stopping ratio",
    "cumulative": "Cumulative",
    "multinomial": "Multinomial logit",
}
FOOTER_DESCRIPTIONS = {"acat": "an adjacent categories", "multinomial": "a multinomial logit"}
TEST_TYPES = {"I": "I", "1": "I", "II": "II", "2": "II", "III": "III", "3": "III"}
TEST_TITLES = {
    "I": "Type I tests: terms added sequentially from\nfirst to last",
    "II": "Type II tests",
    "III": "Type III tests: each term added last",
}
LATEX_RELATIONS = {"<=": r"\leq", ">=": r"\geq"}


@dataclass(frozen=True, eq=False, kw_only=True)
class VglmLayout(ModelLayout):
    family_classes: Sequence[str]
    """VGAM's `vfamily`, which begins with the family's name."""
    link_name: str
    contrasts: Sequence[OutcomeContrast]
    predictor_labels: Sequence[str]
    constraint_matrices: Mapping[Term, Array]
    constraint_tensor: Array
    """(linear predictors, design columns, parameters)"""
    has_implicit_levels: bool

    @property
    def description(self) -> str:
        return f"{self._family_name}, link: {self.link_name}"

    @property
    def conventions(self) -> Conventions:
        if self.fit.spec.is_ordinal:
            # Ratios of adjacent categories are odds too.
            link = self.link_name.replace("loglink", "logit").removesuffix("link")
            return Conventions.from_link(link, MODEL_TITLES[self._family_name])
        matrices = self.constraint_matrices.values()
        is_unconstrained = all(np.array_equal(x, np.eye(len(x))) for x in matrices)
        return Conventions(
            title="Multinomial logistic regression",
            ratio="RRR",
            reference=self.fit.outcomes[self._reference_index] if is_unconstrained else None,
        )

    def format_fit(self, digits: int | None) -> list[str]:
        fit, df_residual = self.fit, int(self.fit.statistics.df_residual)
        lines = [
            "Call:",
            *fit.call.format_lines(),
            "",
            "",
            "Coefficients:",
            *format_named_numbers(fit.spec.labels, fit.estimate.coefficients, digits),
            "",
            f"Degrees of Freedom: {df_residual + fit.rank} Total; {df_residual} Residual",
            f"Residual deviance: {format_number(fit.statistics.deviance)}",
            f"Log-likelihood: {format_number(fit.loglik)}",
        ]
        if description := FOOTER_DESCRIPTIONS.get(self._family_name):
            lines += ["", f"This is {description} model with {len(fit.outcomes)} levels"]
        return lines

    def format_summary(self, digits: int | None) -> list[str]:
        fit, digits = self.fit, resolve_summary_digits(3, digits)
        indices = range(len(fit.spec.parameters))
        df_text = f"on {int(fit.statistics.df_residual)} degrees of freedom"
        return [
            "Call:",
            *fit.call.format_lines(),
            "",
            f"Coefficients:{self.format_aliased_count(indices)}",
            *self.format_table(indices, digits),
            "",
            *_format_predictor_labels(self.predictor_labels),
            "",
            f"Residual deviance: {format_number(round(fit.statistics.deviance, digits))} {df_text}",
            "",
            f"Log-likelihood: {format_number(round(fit.loglik, digits))} {df_text}",
            "",
            f"Number of Fisher scoring iterations: {fit.estimate.convergence.iterations}",
            "",
            "",
            *(self._format_ratios() if fit.spec.is_ordinal else self._format_reference()),
        ]

    def build_anova(self, test_type: str | None) -> Table:
        """Test each term by its likelihood ratio.

        The residual columns describe the model with the term for type I, and otherwise without it.
        """
        test_type = TEST_TYPES[match_argument("type", test_type or "II", TEST_TYPES)]
        fit, terms, statistics = self.fit, self.fit.spec.terms, self.fit.statistics
        total_df = statistics.df_residual + fit.rank
        rows: dict[str, list[float]] = {}
        if test_type == "I" or not terms:
            null_deviance = statistics.compute_deviance(fit.null)
            rows["NULL"] = [np.nan, np.nan, total_df - fit.null.rank, null_deviance]
        for i, term in enumerate(terms):
            omitted_terms = {
                "I": terms[i + 1 :],
                "II": [other for other in terms if other.contains_term(term)],
                "III": [],
            }[test_type]
            larger = fit.refit_without_terms(omitted_terms)
            smaller = fit.refit_without_terms([term, *omitted_terms])
            reported = larger if test_type == "I" else smaller
            rows[term.label] = [
                larger.rank - smaller.rank,
                max(2 * (larger.loglik - smaller.loglik), 0),
                total_df - reported.rank,
                statistics.compute_deviance(reported),
            ]
        frame = pd.DataFrame(rows, ["Df", "Deviance", "Resid. Df", "Resid. Dev"], dtype=float).T
        frame["Pr(>Chi)"] = compute_chi_squared_p(frame["Deviance"], frame["Df"])
        heading = [
            f"Analysis of Deviance Table ({TEST_TITLES[test_type]})",
            f"Model: {', '.join(map(repr, self.family_classes))}",
            f"Link{'s' * (fit.spec.is_ordinal and len(fit.outcomes) > 2)}: {self.link_name!r}",
            f"Response: {fit.formula.response_label}",
        ]
        return Table(frame, [line for text in heading for line in (text, "")])

    def build_equations(self, notation: Notation) -> list[Equation]:
        spec = self.fit.spec
        indices = range(len(spec.parameters))
        return [
            Equation(
                self._format_contrast(notation, contrast),
                notation.format_sum(indices, *spec.designs, multiples=constraint.sum(axis=0)),
            )
            for contrast, constraint in zip(self.contrasts, self.constraint_tensor, strict=True)
        ]

    @property
    def _family_name(self) -> str:
        return self.family_classes[0]

    @property
    def _reference_index(self) -> int:
        """The reference outcome of the multinomial family."""
        baseline = self.contrasts[0].baseline
        assert baseline is not None
        return baseline.outcome_index

    def _format_reference(self) -> list[str]:
        index = self._reference_index
        note = format_response_note(self.fit, index) if self.has_implicit_levels else []
        return [*note, f"Reference group is level  {index + 1}  of the response"]

    def _format_ratios(self) -> list[str]:
        spec = self.fit.spec
        if not (slopes := [i for i, parameter in enumerate(spec.parameters) if parameter.term]):
            return []
        with np.errstate(over="ignore"):
            ratios = np.exp(self.fit.estimate.coefficients[slopes])
            table = format_named_numbers([spec.labels[i] for i in slopes], ratios)
        return ["Exponentiated coefficients:", *table]

    def _format_contrast(self, notation: Notation, contrast: OutcomeContrast) -> str:
        def format_event(event: OutcomeEvent) -> str:
            relation = LATEX_RELATIONS.get(event.relation, event.relation)
            outcome = self.fit.outcomes[event.outcome_index]
            return notation.format_probability(outcome, relation=relation)

        probability = format_event(contrast.event)
        if contrast.baseline:
            return notation.format_log_odds(probability, format_event(contrast.baseline))
        if contrast.condition:
            condition = format_event(contrast.condition).removeprefix("P(")
            probability = rf"{probability.removesuffix(')')} \mid {condition}"
        return notation.format_link(self.link_name.removesuffix("link"), probability)


def _format_predictor_labels(labels: Sequence[str]) -> list[str]:
    if len(labels) == 1:
        return [f"Name of linear predictor: {labels[0]}"]
    lines = [f"Number of linear predictors:  {len(labels)}", ""] if len(labels) >= 5 else []
    lines.append("Names of linear predictors: ")
    for label in labels:
        if len(lines[-1]) + len(label) + 2 > get_option("width"):
            lines.append("")
        lines[-1] += f"{label}, "
    return [*lines[:-1], lines[-1].removesuffix(", ")]
