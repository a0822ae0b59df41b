"""`nominal_test` and `scale_test`: likelihood-ratio tests of added nominal and scale effects."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from catreg.core.model import FittedModel
from catreg.data.design import build_design
from catreg.diagnostics.requirements import require_ordered_outcomes
from catreg.errors import CatregError, emit_warning, format_suggestion
from catreg.estimation.extension import ExtendedFit, make_extender
from catreg.formatting.reports import Table
from catreg.formula.formulas import as_formula
from catreg.formula.terms import Term, Terms
from catreg.inference.distributions import compute_chi_squared_p
from catreg.progress import map_with_progress

type EffectRole = Literal["nominal", "scale"]
type TermScope = str | Sequence[str] | None

DIVERGED_PROBABILITY = -0.99
"""A fitted probability below this shows that crossing thresholds have diverged."""


def nominal_test(object: FittedModel, scope: TermScope = None, trace: bool = False) -> Table:
    """Test each term for threshold-specific effects, like R's ``ordinal::nominal_test``.

    Under the logit link these are likelihood-ratio tests of proportional odds.

    Parameters
    ----------
    object
        A ``polr`` or ``clm`` fit with at least three outcomes.
    scope
        The terms of the model to test, as a formula or a list of labels. By default, all.
    trace
        Whether to print each term as it is tested.

    Returns
    -------
    Table
        A row for the fit and one for each term. A row is blank, with a warning, if empty cells
        leave the extended model without a valid maximum.

    Examples
    --------
    >>> nominal_test(clm("rating ~ temp + contact", data("wine")))["LRT"].round(3).tolist()
    [nan, 3.175, 0.567]
    """
    return _test_added_effects(object, "nominal", scope, trace)


def scale_test(object: FittedModel, scope: TermScope = None, trace: bool = False) -> Table:
    """Test each term for an effect on the latent scale, like R's ``ordinal::scale_test``.

    Parameters
    ----------
    object
        A ``polr`` or ``clm`` fit.
    scope
        The terms of the model to test, as a formula or a list of labels. By default, all.
    trace
        Whether to print each term as it is tested.

    Returns
    -------
    Table
        A row for the fit, and a likelihood-ratio test for each term.

    Examples
    --------
    >>> scale_test(polr("rating ~ temp + contact", data("wine")))["LRT"].round(3).tolist()
    [nan, 0.105, 0.273]
    """
    return _test_added_effects(object, "scale", scope, trace)


def _test_added_effects(fit: FittedModel, role: EffectRole, scope: TermScope, trace: bool) -> Table:
    tool = f"{role}_test"
    require_ordered_outcomes(fit, tool, "Its slopes are not assumed to be parallel.")
    extender = make_extender(fit, tool, role)
    if role == "nominal" and len(fit.outcomes) < 3:
        raise CatregError("nominal_test() compares thresholds, but two outcomes have only one.")
    frame = fit.training_data.frame.select_positive_weight_rows()
    terms = _select_terms(fit, role, scope)

    def fit_with_term(term: Term) -> ExtendedFit:
        label = ":".join(term)
        if trace:
            print(f"trying + {label}")
        variables = {name: frame.variables[name] for name in term}
        design = build_design(Terms(variables, (term,), intercept=True, offsets=()), frame, {})
        extended = extender.fit_with_columns(design.build_matrix(frame)[1:])
        return _validate_extended_fit(extended, f"{role} effects of {label}")

    fits = [ExtendedFit(fit.loglik, fit.rank), *map_with_progress(fit_with_term, terms, tool)]
    loglik, rank, _ = np.array(fits).T
    statistics = np.append(np.nan, np.maximum(2 * (loglik[1:] - loglik[0]), 0))
    df = np.where(np.isnan(statistics), np.nan, rank - rank[0])
    columns = {"Df": df, "logLik": loglik, "AIC": 2 * (rank - loglik), "LRT": statistics}
    columns["Pr(>Chi)"] = compute_chi_squared_p(statistics, df)
    formula_lines = [
        f"{name + ':':9}{fit.spec.formulas[name]}"
        for name in ("formula", "scale", "nominal")
        if str(fit.spec.formulas.get(name, "~1")) != "~1"
    ]
    table = pd.DataFrame(columns, ["<none>", *(":".join(term) for term in terms)])
    return Table(table, [f"Tests of {role} effects", "", *formula_lines])


def _select_terms(fit: FittedModel, role: EffectRole, scope: TermScope) -> list[Term]:
    """Return the terms in `scope` that do not have `role` yet."""
    source_parts = ("", "scale") if role == "nominal" else ("",)
    terms = fit.spec.terms
    candidates = {frozenset(t.variables): t.variables for t in terms if t.part in source_parts}
    existing = {frozenset(t.variables) for t in terms if t.part == role}
    requested = candidates.values() if scope is None else _parse_scope(fit, scope)
    for term in requested:
        if frozenset(term) not in candidates.keys() | existing:
            label, labels = ":".join(term), (":".join(x) for x in candidates.values())
            raise CatregError(
                f"scope contains {label!r}, which is not a term of the model. "
                f"{format_suggestion(label, labels)}"
            )
    keys = dict.fromkeys(map(frozenset, requested))
    return [candidates[key] for key in keys if key not in existing]


def _parse_scope(fit: FittedModel, scope: str | Sequence[str]) -> Sequence[Term]:
    source = " + ".join(map(str, np.ravel(scope))) or "1"
    update = as_formula(source if "~" in source else f"~ {source}", "scope")
    return fit.formula.apply_update(update).expand_terms().terms


def _validate_extended_fit(extended: ExtendedFit, description: str) -> ExtendedFit:
    if np.isnan(extended.loglik) or extended.min_probability < DIVERGED_PROBABILITY:
        emit_warning(
            f"The model with {description} has no valid maximum, so its row is blank. "
            "Merge sparse levels of that term, or of the response."
        )
        return extended._replace(loglik=np.nan)
    if extended.min_probability < -1e-8:
        emit_warning(
            f"The {description} make thresholds cross in some rows, where the extended model has "
            "a negative probability. That test may be unreliable; compare with multinom()."
        )
    return extended
