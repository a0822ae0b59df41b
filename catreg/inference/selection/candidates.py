"""Fits of the candidate models: on the same rows, and if possible as restrictions of one fit."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from catreg.core.model import FittedModel
from catreg.errors import emit_warning, format_list, suppress_warnings
from catreg.formula.values import Factor, is_missing
from catreg.inference.criteria import compute_aic
from catreg.inference.term_sets import (
    FormulaTerm,
    ModelFormulas,
    map_fitted_terms,
    select_addable_terms,
)
from catreg.optimize.solution import PointEstimate


@runtime_checkable
class SupportsAuxiliaryParameters(Protocol):
    """A fit whose deviance is conditional on other estimates, such as theta of `glm_nb`."""

    def fix_auxiliary_parameters(self) -> FittedModel: ...


def fix_auxiliary_parameters(fit: FittedModel) -> FittedModel:
    """Return a fit whose refits keep the auxiliary parameters of `fit`, if it has any."""
    return fit.fix_auxiliary_parameters() if isinstance(fit, SupportsAuxiliaryParameters) else fit


class CandidateModel(NamedTuple):
    """The estimate of a model, and the fit of which that model is a restriction."""

    fit: FittedModel
    estimate: PointEstimate

    @property
    def rank(self) -> int:
        return self.estimate.rank

    @property
    def deviance(self) -> float:
        return self.fit.statistics.compute_deviance(self.estimate)

    def compute_aic(self, k: float) -> float:
        return compute_aic(self.fit, self.estimate, k)


class CandidateModelSet:
    """Fits and caches candidates, by fixing terms of `superset_fit` at zero where that is valid.

    `base_fit` is the initial model on the rows that are complete for all the candidates.
    Candidates keep its auxiliary parameters unless `estimates_auxiliary` is true; refits of
    `source_fit` always estimate them.
    """

    def __init__(
        self, fit: FittedModel, additions: Sequence[FormulaTerm], estimates_auxiliary: bool = False
    ) -> None:
        formulas = ModelFormulas(fit.spec.formulas)
        # The first superset determines the rows, so it needs every variable that can be added.
        first_terms = select_addable_terms(additions)
        variables = {x for term in (*formulas.terms, *first_terms) for x in term.variables}
        later_terms = [term for term in additions if not term.variables <= variables]
        self.base_fit = fit
        self.superset_fit = self.fit_formulas(formulas.apply_change("+", first_terms + later_terms))
        complete_rows = self.superset_fit.training_data.comparison_rows
        if len(complete_rows) < len(fit.training_data.comparison_rows):
            _warn_omitted_cases(fit, self.superset_fit)
            self.base_fit = formulas.refit_model(self.superset_fit)
        self.source_fit = self.base_fit
        self._refits_candidates = estimates_auxiliary and isinstance(
            fit, SupportsAuxiliaryParameters
        )
        if isinstance(fit, SupportsAuxiliaryParameters) and not estimates_auxiliary:
            self.base_fit = self.superset_fit = fix_auxiliary_parameters(self.source_fit)
        initial_model = CandidateModel(self.base_fit, self.base_fit.solution)
        self._cache = {frozenset(formulas.terms): initial_model}

    def fit_formulas(self, formulas: ModelFormulas) -> FittedModel:
        # Aliasing or separation in an intermediate model does not concern the caller.
        with suppress_warnings():
            return formulas.refit_model(self.base_fit)

    def extend_superset(self, formulas: ModelFormulas, additions: Sequence[FormulaTerm]) -> None:
        """Ensure that `superset_fit` has the terms of `formulas` and all the `additions`."""
        if not {*formulas.terms, *additions} <= map_fitted_terms(self.superset_fit).keys():
            self.superset_fit = self.fit_formulas(formulas.apply_change("+", additions))

    def fit_candidate(
        self, formulas: ModelFormulas, toggled_term: FormulaTerm | None = None
    ) -> CandidateModel:
        """Return the model of `formulas`, with `toggled_term` added if absent or else dropped."""
        toggled_terms = [toggled_term] if toggled_term else []
        terms = frozenset(formulas.terms).symmetric_difference(toggled_terms)
        if terms in self._cache:
            return self._cache[terms]
        fit, fitted_terms = self.superset_fit, map_fitted_terms(self.superset_fit)
        is_restriction = not self._refits_candidates and terms <= fitted_terms.keys()
        if is_restriction and all(map(self._uses_contrasts, (terms, fitted_terms))):
            absent_terms = [x for term, x in fitted_terms.items() if term not in terms]
            estimate = fit.refit_without_terms(absent_terms)
        else:
            changed = formulas.apply_change("+" if toggled_term in terms else "-", toggled_terms)
            fit = self.fit_formulas(changed)
            estimate = fit.solution
        self._cache[terms] = CandidateModel(fit, estimate)
        return self._cache[terms]

    def _uses_contrasts(self, terms: Collection[FormulaTerm]) -> bool:
        """Return whether all factors have contrasts, so that no term's columns depend on others."""
        spec = self.superset_fit.spec
        keys = {(term.argument, term.variables) for term in terms}
        has_intercepts = all(design.terms.intercept for design in spec.designs)
        return all(
            has_intercepts
            and (len(term.variables) == 1 or (term.argument, term.variables - {variable}) in keys)
            for term in terms
            for variable in term.variables
            if isinstance(spec.frame_spec.prototypes[variable], Factor)
        )


def _warn_omitted_cases(fit: FittedModel, superset_fit: FittedModel) -> None:
    data, complete_data = fit.training_data, superset_fit.training_data
    rows = data.frame.cases.indices
    incomplete_variables = [
        label for label, x in complete_data.frame.values.items() if is_missing(x)[rows].any()
    ]
    emit_warning(
        f"Values are missing in {format_list(incomplete_variables)}, so all the models are fitted "
        f"to the {len(complete_data.comparison_rows)} of {len(data.comparison_rows)} cases that "
        "are complete."
    )
