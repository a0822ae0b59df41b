"""`step` and `stepAIC`: stepwise selection by an information criterion."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from catreg.arguments import require_defaults, require_known_keys
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, match_argument
from catreg.formatting.numbers import format_number
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report, Table
from catreg.inference.comparability import format_formula
from catreg.inference.deviance import anova
from catreg.inference.selection.candidates import CandidateModel, CandidateModelSet
from catreg.inference.selection.single_terms import (
    NO_CHANGE_LABEL,
    TermChange,
    compute_change_columns,
    convert_to_sums_of_squares,
    evaluate_change,
    validate_test_arguments,
)
from catreg.inference.term_sets import (
    MAIN_ARGUMENT,
    FormulaTerm,
    ModelFormulas,
    ScopeArgument,
    select_addable_terms,
    select_droppable_terms,
)
from catreg.progress import map_with_progress

MIN_AIC_DECREASE = 1e-7
DIRECTIONS = ("both", "backward", "forward")


def step[M: FittedModel](
    object: M,
    scope: ScopeArgument | None = None,
    scale: float = 0,
    direction: str | None = None,
    trace: int = 1,
    keep: None = None,
    steps: int = 1000,
    k: float = 2,
    *,
    test: str = "none",
) -> M:
    """Add and drop terms while the AIC decreases, like R's `step`.

    The search respects marginality. All the models, including the result, use the same rows.

    Parameters
    ----------
    object
        The initial fit.
    scope
        The formula or fit of the largest model, or `dict(lower=, upper=)`.
    scale, keep
        Only R's defaults are supported.
    direction
        "both", "backward" or "forward". The default is "both" with `scope`, and else "backward".
    trace
        Whether to print each step.
    steps
        The maximum number of steps.
    k
        The penalty for each parameter; `log(n)` gives the BIC.
    test
        The test in the printed tables, as in `drop1`.

    Returns
    -------
    FittedModel
        The selected fit. Its attribute `anova` is the table of the steps.

    Examples
    --------
    >>> selected = step(clm("rating ~ 1", data("wine")), "~ temp * contact", trace=0)
    >>> print(selected.formula, selected.anova["Step"].tolist())
    rating ~ temp + contact ['', '+ temp', '+ contact']
    """
    require_defaults({} if keep is None else {"keep": keep}, keep=None)
    search = _StepwiseSearch(validate_test_arguments(test, scale), k, trace, "Pr(>Chi)")
    fit, path = search.select_model(require_fit(object, "step"), scope, direction, steps)
    return cast(M, _attach_path(StepPath(path, formatter=format_frame, fit=fit)))


def stepAIC[M: FittedModel](
    object: M,
    scope: ScopeArgument | None = None,
    scale: float = 0,
    direction: str | None = None,
    trace: int = 1,
    keep: None = None,
    steps: int = 1000,
    use_start: bool = False,
    k: float = 2,
    *,
    test: str = "none",
) -> M:
    """Run the search of `step`, with the printout of R's `MASS::stepAIC`.

    Parameters
    ----------
    object, scope, scale, direction, trace, keep, steps, k, test
        As in `step`.
    use_start
        Accepted so that R calls run; it has no effect.

    Returns
    -------
    FittedModel
        The selected fit. Its attribute `anova` is the table of the steps.

    Examples
    --------
    >>> print(stepAIC(polr("Improved ~ Sex * Treatment", data("Arthritis")), trace=0).formula)
    Improved ~ Sex + Treatment
    """
    require_defaults({} if keep is None else {"keep": keep}, keep=None)
    search = _StepwiseSearch(
        validate_test_arguments(test, scale), k, trace, "Pr(Chi)", estimates_auxiliary=True
    )
    fit, path = search.select_model(require_fit(object, "stepAIC"), scope, direction, steps)
    heading = [
        *("Stepwise Model Path", "Analysis of Deviance Table", ""),
        *("Initial Model:", format_formula(object.formula), ""),
        *("Final Model:", format_formula(fit.formula), "", ""),
    ]
    path = path.assign(Df=path["Df"].abs())
    return cast(
        M, _attach_path(StepPath(path, heading, partial(format_frame, missing=""), fit=fit))
    )


@dataclass(frozen=True, repr=False, eq=False)
class StepPath(Table):
    """R's `fit$anova`. It shadows the fit's method `anova`, so calling it runs that method."""

    fit: FittedModel = field(kw_only=True)

    def __call__(
        self, *others: FittedModel, test: str | bool | None = None, type: str | int | None = None
    ) -> Report:
        return anova(self.fit, *others, test=test, type=type)


def _attach_path(path: StepPath) -> FittedModel:
    fit = copy(path.fit)
    vars(fit)["anova"] = path
    return fit


class _SearchScope(NamedTuple):
    fixed_terms: list[FormulaTerm]
    """These are never dropped."""
    allowed_terms: list[FormulaTerm]
    """These can be added."""


def _resolve_scope(
    formulas: ModelFormulas, scope: ScopeArgument | None, direction: str | None
) -> _SearchScope:
    default_direction = "backward" if scope is None else "both"
    direction = match_argument("direction", direction or default_direction, DIRECTIONS)
    bounds: Mapping[str, ScopeArgument | None] = {"upper": scope}
    if isinstance(scope, Mapping) and not (scope and scope.keys() <= formulas.by_argument.keys()):
        bounds = scope
    require_known_keys("scope=dict", bounds, ("lower", "upper"))
    lower, upper = (
        [] if x is None else formulas.parse_scope(x) for x in map(bounds.get, ("lower", "upper"))
    )
    # As in R, a secondary formula is fixed unless the scope names it.
    searched_arguments = {MAIN_ARGUMENT, *(term.argument for term in lower + upper)}
    searched_arguments.update(*(bound for bound in bounds.values() if isinstance(bound, Mapping)))
    fixed_terms = formulas.match_terms(lower)
    fixed_terms += [term for term in formulas.terms if term.argument not in searched_arguments]
    if all(bound is None for bound in bounds.values()):
        upper = formulas.terms
    return _SearchScope(
        [*formulas.terms, *upper] if direction == "forward" else fixed_terms,
        [] if direction == "backward" else list(dict.fromkeys(upper)),
    )


@dataclass(frozen=True)
class _StepwiseSearch:
    test: str
    k: float
    trace: int
    p_value_header: str
    estimates_auxiliary: bool = False
    """Whether each candidate, and not only each selected model, has its own theta."""

    def select_model(
        self, fit: FittedModel, scope: ScopeArgument | None, direction: str | None, max_steps: int
    ) -> tuple[FittedModel, pd.DataFrame]:
        """Search from `fit`, and return the selected fit and the table of the steps."""
        if not fit.statistics.has_likelihood:
            raise CatregError('A quasi-likelihood has no AIC to select by. Use drop1(test="F").')
        if not isinstance(max_steps, Real):
            raise CatregError(f"steps={max_steps!r} must be the maximum number of steps.")
        formulas = ModelFormulas(fit.spec.formulas)
        search_scope = _resolve_scope(formulas, scope, direction)
        additions = [term for term in search_scope.allowed_terms if term not in formulas.terms]
        candidates = CandidateModelSet(fit, additions, self.estimates_auxiliary)
        labels, models = [""], [candidates.fit_candidate(formulas)]
        self._print_step("Start:", formulas, models[0])
        while len(models) <= max_steps and (
            change := self._select_change(candidates, formulas, search_scope)
        ):
            formulas = formulas.apply_change(change.sign, [change.term])
            labels.append(change.label)
            if fit.layout.tool_defaults.auxiliary_parameter_count and not self.estimates_auxiliary:
                candidates = CandidateModelSet(formulas.refit_model(candidates.source_fit), [])
            models.append(candidates.fit_candidate(formulas))
            self._print_step("\nStep:", formulas, models[-1])
        selected_fit = formulas.refit_model(candidates.source_fit)
        return selected_fit, self._build_path_frame(selected_fit, labels, models)

    def _select_change(
        self, candidates: CandidateModelSet, formulas: ModelFormulas, scope: _SearchScope
    ) -> TermChange | None:
        """Return the change that decreases the criterion most, or None at a local minimum."""
        current, terms = candidates.fit_candidate(formulas), formulas.terms
        removals = select_droppable_terms([x for x in terms if x not in scope.fixed_terms], terms)
        additions = select_addable_terms([x for x in scope.allowed_terms if x not in terms])
        candidates.extend_superset(formulas, additions)
        changes = map_with_progress(
            lambda pair: evaluate_change(candidates, formulas, pair[0], pair[1], self.test),
            [("-", term) for term in removals] + [("+", term) for term in additions],
            "Trying terms",
        )
        # A completely aliased term is dropped first, and is never added.
        if aliased := [x for x in changes if x.sign == "-" and x.model.rank == current.rank]:
            return aliased[-1]
        if not (changes := [x for x in changes if x.model.rank != current.rank]):
            return None
        if self.trace:
            columns = compute_change_columns(
                candidates.base_fit, current, changes, self.test, self.k
            )
            frame = pd.DataFrame(columns, [NO_CHANGE_LABEL, *(change.label for change in changes)])
            if current.fit.layout.tool_defaults.is_least_squares:
                ranks = np.array([current.rank, *(change.model.rank for change in changes)])
                frame = convert_to_sums_of_squares(
                    frame, current.fit.statistics.nobs, self.k * ranks, 0
                )
            frame = frame.rename(columns={"Pr(>Chi)": self.p_value_header})
            Table(frame.sort_values("AIC", kind="stable")).print()
        best = min(changes, key=lambda change: change.model.compute_aic(self.k))
        max_aic = current.compute_aic(self.k) - MIN_AIC_DECREASE
        return best if best.model.compute_aic(self.k) < max_aic else None

    def _print_step(self, title: str, formulas: ModelFormulas, model: CandidateModel) -> None:
        if self.trace:
            aic = format_number(round(model.compute_aic(self.k), 2))
            print(f"{title}  AIC={aic}\n{format_formula(formulas.main_formula)}\n")

    def _build_path_frame(
        self, fit: FittedModel, labels: list[str], models: list[CandidateModel]
    ) -> pd.DataFrame:
        residual_df: Array = np.array([fit.statistics.nobs - x.rank for x in models], float)
        deviances: Array = np.array([model.deviance for model in models])
        df: Array = np.diff(residual_df, prepend=np.nan)
        deviance_changes: Array = np.diff(deviances, prepend=np.nan)
        deviance_changes[df == 0] = 0
        columns = {
            "Step": labels,
            "Df": df,
            "Deviance": np.abs(deviance_changes),
            "Resid. Df": residual_df,
            "Resid. Dev": deviances,
            "AIC": [model.compute_aic(self.k) for model in models],
        }
        return pd.DataFrame(columns, range(1, len(models) + 1))
