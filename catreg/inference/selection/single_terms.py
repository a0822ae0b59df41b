"""`drop1` and `add1`: the models that differ from a fit by one term."""

from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from catreg.arguments import require_defaults
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.formatting.numbers import format_number
from catreg.formatting.reports import Table
from catreg.inference.comparability import format_formula
from catreg.inference.distributions import compute_chi_squared_p, compute_f_p
from catreg.inference.score_tests import compute_nested_score_statistic, compute_score_statistic
from catreg.inference.selection.candidates import (
    CandidateModel,
    CandidateModelSet,
    fix_auxiliary_parameters,
)
from catreg.inference.term_sets import (
    ChangeSign,
    FormulaTerm,
    ModelFormulas,
    ScopeArgument,
    map_fitted_terms,
    select_addable_terms,
    select_droppable_terms,
)
from catreg.inference.working_weights import has_constant_variance
from catreg.progress import map_with_progress

SINGLE_TERM_TESTS = {"none": "none", "Chisq": "LRT", "LRT": "LRT", "Rao": "Rao", "F": "F"}
NO_CHANGE_LABEL = "<none>"


class TermChange(NamedTuple):
    """The addition or removal of a term, and the resulting model."""

    sign: ChangeSign
    term: FormulaTerm
    model: CandidateModel
    score_statistic: float = np.nan
    """Computed only for `test="Rao"`."""

    @property
    def label(self) -> str:
        return f"{self.sign} {self.term.label}"


def drop1(
    object: FittedModel,
    scope: ScopeArgument | None = None,
    scale: float = 0,
    test: str = "none",
    k: float = 2,
    trace: bool = False,
) -> Table:
    """Drop one term at a time, like R's `drop1`. Refits use the same rows.

    Parameters
    ----------
    object
        A fitted model.
    scope
        The terms to drop, as a formula or as labels such as "scale: temp". By default, the terms
        of the main formula that no interaction contains.
    scale
        A known dispersion, which divides the changes in deviance in the AIC and in chi-squared
        tests. The default, 0, selects the dispersion of `object`.
    test
        "none", "Chisq" (or "LRT"), "Rao" or "F".
    k
        The penalty for each parameter in the AIC.
    trace
        Accepted so that R calls run; it has no effect.

    Returns
    -------
    Table
        A row for `object`, and a row for each term.

    Examples
    --------
    >>> drop1(clm("rating ~ temp + contact", data("wine")), test="Chisq")["LRT"].round(2).tolist()
    [nan, 26.93, 11.04]
    """
    fit = fix_auxiliary_parameters(require_fit(object, "drop1"))
    return tabulate_deletions(fit, scope, scale, test, k)


def tabulate_deletions(
    fit: FittedModel, scope: ScopeArgument | None, scale: float, test: str, k: float
) -> Table:
    """Return the table of `drop1`, estimating any auxiliary parameters in each model."""
    test = _parse_test(test)
    _validate_scale(scale)
    formulas, fitted_terms = ModelFormulas(fit.spec.formulas), map_fitted_terms(fit)
    if scope is None:
        terms = select_droppable_terms(formulas.main_terms, formulas.terms)
    else:
        terms = formulas.match_terms(formulas.parse_scope(scope))

    def drop_term(term: FormulaTerm) -> TermChange:
        if fit.layout.tool_defaults.auxiliary_parameter_count:
            return evaluate_change(CandidateModelSet(fit, [], True), formulas, "-", term, test)
        submodel, statistic = fit.refit_without_terms([fitted_terms[term]]), np.nan
        if test == "Rao":
            statistic = compute_score_statistic(
                fit, submodel.coefficients, ~np.isnan(fit.estimates)
            )
        return TermChange("-", term, CandidateModel(fit, submodel), statistic)

    changes = map_with_progress(drop_term, terms, "Dropping terms")
    return _build_table(
        "deletions", fit, CandidateModel(fit, fit.solution), changes, test, k, scale
    )


def add1(
    object: FittedModel,
    scope: ScopeArgument | None = None,
    scale: float = 0,
    test: str = "none",
    k: float = 2,
    trace: bool = False,
) -> Table:
    """Add one term at a time, like R's `add1`.

    If a new variable has missing values, all the models use the complete cases, with a warning.

    Parameters
    ----------
    object
        A fitted model.
    scope
        The formula of the largest model, whose interactions are added only if `object` has their
        marginal terms; a list of labels; or, for `clm`, a dict such as `{"scale": "~ temp"}`.
    scale, test, k, trace
        As in `drop1`.

    Returns
    -------
    Table
        A row for `object`, and a row for each term.

    Examples
    --------
    >>> add1(clm("rating ~ temp", data("wine")), "~ temp * contact")["AIC"].round(2).to_dict()
    {'<none>': 194.03, 'contact': 184.98}
    """
    return tabulate_additions(require_fit(object, "add1"), scope, scale, test, k)


def tabulate_additions(
    fit: FittedModel,
    scope: ScopeArgument | None,
    scale: float,
    test: str,
    k: float,
    estimates_auxiliary: bool = False,
) -> Table:
    """Return the table of `add1`; `estimates_auxiliary` is as in `CandidateModelSet`."""
    test = _parse_test(test)
    _validate_scale(scale)
    formulas = ModelFormulas(fit.spec.formulas)
    scope_terms = [] if scope is None else formulas.parse_scope(scope)
    terms = [term for term in dict.fromkeys(scope_terms) if term not in formulas.terms]
    if not terms:
        raise CatregError('scope must contain terms that the model lacks, as in scope="~ . + x".')
    if not isinstance(scope, list | tuple):
        terms = select_addable_terms(terms)
    candidates = CandidateModelSet(fit, terms, estimates_auxiliary)
    candidates.extend_superset(formulas, terms)
    changes = map_with_progress(
        lambda term: evaluate_change(candidates, formulas, "+", term, test), terms, "Adding terms"
    )
    current = candidates.fit_candidate(formulas)
    return _build_table("additions", candidates.base_fit, current, changes, test, k, scale)


def evaluate_change(
    candidates: CandidateModelSet,
    formulas: ModelFormulas,
    sign: ChangeSign,
    term: FormulaTerm,
    test: str,
) -> TermChange:
    model = candidates.fit_candidate(formulas, term)
    if test != "Rao":
        return TermChange(sign, term, model)
    before, after = map(candidates.fit_formulas, (formulas, formulas.apply_change(sign, [term])))
    return TermChange(sign, term, model, abs(compute_nested_score_statistic(before, after)))


def validate_test_arguments(test: str, scale: float) -> str:
    """Return the canonical name of `test`, for a stepwise search, which supports no `scale`."""
    require_defaults({"scale": scale}, scale=0)
    return _parse_test(test)


def _validate_scale(scale: object) -> None:
    if not isinstance(scale, Real) or not 0 <= float(scale) < np.inf:
        raise CatregError(f"scale={scale!r} must be a positive dispersion, or 0 for the model's.")


def _parse_test(test: str) -> str:
    return SINGLE_TERM_TESTS[match_argument("test", test, SINGLE_TERM_TESTS)]


def compute_change_columns(
    fit: FittedModel,
    current: CandidateModel,
    changes: Sequence[TermChange],
    test: str,
    k: float,
    scale: float = 0,
) -> dict[str, Array]:
    """Return R's columns, with a row for `current` and then a row for each of `changes`."""
    models, statistics = [current, *(change.model for change in changes)], fit.statistics
    ranks: Array = np.array([model.rank for model in models], float)
    deviances: Array = np.array([model.deviance for model in models])
    defaults = fit.layout.tool_defaults
    if defaults.auxiliary_parameter_count:
        if test in ("F", "Rao"):
            raise CatregError(f'test="{test}" requires a fixed theta. Use drop1() or add1().')
        # Deviances at different auxiliary parameters are not comparable.
        deviances = np.array([model.compute_aic(0) for model in models])
    signs: Array = np.array([np.nan, *(1 if change.sign == "+" else -1 for change in changes)])
    df: Array = np.abs(signs * (ranks - current.rank))
    reductions: Array = signs * (current.deviance - deviances)
    reductions = np.maximum(reductions, 0)
    reductions[df == 0] = 0
    columns = {"Df": df}
    if defaults.shows_deviance and not defaults.auxiliary_parameter_count:
        columns["Deviance"] = deviances
    dispersion = scale or statistics.dispersion
    scaled_deviances: Array = deviances / dispersion
    if not scale and statistics.has_likelihood and has_constant_variance(fit):
        # R maximizes a normal likelihood over the variance too.
        scaled_deviances = statistics.nobs * np.log(deviances)
    if statistics.has_likelihood:
        columns["AIC"] = np.array([model.compute_aic(k) for model in models])
        if scale or statistics.estimates_dispersion:
            scaled_changes: Array = scaled_deviances - scaled_deviances[0]
            columns["AIC"] = columns["AIC"][0] + scaled_changes + k * (ranks - current.rank)
    if test == "none":
        return columns
    if test == "F":
        if np.isinf(fit.estimate.test_df) and not scale:
            emit_warning(
                'test="F" assumes an estimated dispersion, but this model has none. Use "Chisq".'
            )
        # The denominator comes from the larger model of each pair, which need not be `fit`.
        residual_df: Array = statistics.df_residual + fit.rank - np.maximum(ranks, current.rank)
        with np.errstate(all="ignore"):
            dispersions: Array = np.minimum(deviances, current.deviance) / residual_df
            ratios: Array = reductions / df / dispersions
        return columns | {"F value": ratios, "Pr(>F)": compute_f_p(ratios, df, residual_df)}
    is_unscaled = dispersion == 1 and not statistics.estimates_dispersion
    chi_squared: Array = np.maximum(signs * (scaled_deviances[0] - scaled_deviances), 0)
    chi_squared[df == 0] = 0
    header = "LRT" if is_unscaled else "scaled dev."
    if test == "Rao":
        header = "Rao score" if is_unscaled else "scaled Rao sc."
        chi_squared = np.array([np.nan, *(x.score_statistic for x in changes)]) / dispersion
    return columns | {header: chi_squared, "Pr(>Chi)": compute_chi_squared_p(chi_squared, df)}


def _build_table(
    change_name: str,
    fit: FittedModel,
    current: CandidateModel,
    changes: Sequence[TermChange],
    test: str,
    k: float,
    scale: float,
) -> Table:
    scale_note = ["", f"scale:  {format_number(scale)}", ""] if scale else []
    labels = [NO_CHANGE_LABEL, *(change.term.label for change in changes)]
    frame = pd.DataFrame(compute_change_columns(fit, current, changes, test, k, scale), labels)
    if fit.layout.tool_defaults.is_least_squares:
        ranks = np.array([current.rank, *(change.model.rank for change in changes)])
        frame = convert_to_sums_of_squares(frame, fit.statistics.nobs, k * ranks, scale)
    heading = [f"Single term {change_name}", "", "Model:", format_formula(fit.formula)]
    return Table(frame, [*heading, *scale_note])


def convert_to_sums_of_squares(
    frame: pd.DataFrame, case_count: float, penalties: Array, scale: float
) -> pd.DataFrame:
    """Return R's columns for `lm`, whose criterion omits the constants of the likelihood."""
    sums: Array = frame["Deviance"].to_numpy()
    columns = {
        "Df": frame["Df"].to_numpy(),
        "Sum of Sq": np.append(np.nan, abs(sums[1:] - sums[0])),
        "RSS": sums,
    }
    if scale:
        columns["Cp"] = sums / scale - case_count + penalties
    else:
        columns["AIC"] = case_count * np.log(sums / case_count) + penalties
    tests = frame.drop(columns=["Df", "Deviance", "AIC", "scaled dev."], errors="ignore")
    return pd.DataFrame(columns, frame.index).join(tests)
