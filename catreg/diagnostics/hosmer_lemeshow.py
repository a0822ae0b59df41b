"""Goodness-of-fit tests that group cases by their fitted probabilities."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arguments import require_count
from catreg.arrays import Array, TableLike
from catreg.core.model import FittedModel
from catreg.core.requirements import require_independent_cases
from catreg.data.checks.level_order import require_level_order, require_meaningful_order
from catreg.data.scope import find_caller_name
from catreg.diagnostics.chi_squared import ChiSquaredTest, GroupedTest
from catreg.diagnostics.grouping import group_by_quantile, group_by_rank
from catreg.diagnostics.observed_expected import ObservedExpected
from catreg.diagnostics.requirements import require_ordered_outcomes
from catreg.errors import CatregError, emit_warning, format_list
from catreg.estimation.extension import make_extender
from catreg.formatting.reports import Report
from catreg.formula.inputs.alignment import align_vector
from catreg.formula.inputs.columns import as_value, format_level
from catreg.formula.inputs.dataframes import as_vector, has_storage_order
from catreg.formula.values import Factor, as_factor

MAX_GROUPS = 1000
ORDER_REMEDY = "Order the outcomes from lowest to highest, or omit ord."


def logitgof(
    obs: FittedModel | ArrayLike | pd.Series,
    exp: ArrayLike | TableLike | Report | None = None,
    g: int = 10,
    ord: bool | None = None,
) -> GroupedTest:
    """Run Hosmer and Lemeshow's goodness-of-fit test, like R's ``generalhoslem::logitgof``.

    The multinomial version depends on which outcome is first.

    Parameters
    ----------
    obs
        A fitted model; or, as in R, the observed outcomes.
    exp
        With observed outcomes, their fitted probabilities: of success, or a column per outcome.
    g
        The number of groups.
    ord
        Whether to run the ordinal version, which is the default for an ordinal fit.

    Returns
    -------
    GroupedTest
        With fields ``statistic``, ``df`` and ``p_value``, and the tables ``observed``,
        ``expected`` and ``stddiffs``.

    Examples
    --------
    >>> test = logitgof(glm("Improved != 'None' ~ Age + Sex", binomial, data("Arthritis")), g=5)
    >>> test.df, test.observed.to_numpy().sum().item()
    (3, 84.0)
    """
    g = require_count("g", g, 3, MAX_GROUPS)
    if isinstance(obs, FittedModel):
        if exp is not None:
            raise CatregError("logitgof() takes a fit, or obs and exp. Pass g by keyword: g=10.")
        require_independent_cases(obs, "logitgof")
        cases, data_name = ObservedExpected.from_fit(obs), f"formula:  {obs.formula}"
        if ord and not obs.spec.is_ordinal and len(obs.outcomes) > 2:
            require_meaningful_order(obs.training_data.frame, obs.formula.response_label)
            require_level_order(obs.outcomes, "the fit's response", ORDER_REMEDY)
        ord = obs.spec.is_ordinal if ord is None else ord
    else:
        cases = _parse_observed_expected(obs, exp, bool(ord))
        data_name = f"{find_caller_name(obs) or 'obs'}, {find_caller_name(exp) or 'exp'}"
    test = compute_hosmer_lemeshow(cases, g, bool(ord), data_name=data_name)
    if (group_count := test.counts.group_count) < 3:
        raise CatregError(
            "logitgof() needs three groups, but the fitted probabilities allow only "
            f"{group_count}. With so few covariate patterns, use saturated_test()."
        )
    if group_count < g:
        emit_warning(
            f"Fitted probabilities are tied, so logitgof() has {group_count} groups and not {g}."
        )
    if test.counts.warning:
        emit_warning(test.counts.warning)
    return test


def lipsitz_test(model: FittedModel, g: int = 10) -> ChiSquaredTest:
    """Run Lipsitz's goodness-of-fit test, like R's ``generalhoslem::lipsitz.test``.

    The cases are ranked by their expected category, with ties in row order. Groups of equal size
    then enter the model as a factor, in a likelihood-ratio test.

    Parameters
    ----------
    model
        An ordinal or binary fit.
    g
        The number of groups.

    Returns
    -------
    ChiSquaredTest
        With fields ``statistic``, ``df`` and ``p_value``.

    Examples
    --------
    >>> lipsitz_test(polr("Improved ~ Sex + Treatment + Age", data("Arthritis")), g=5).df
    4
    """
    require_ordered_outcomes(model, "lipsitz_test", "Use logitgof().", allow_binary=True)
    extender = make_extender(model, "lipsitz_test", "location")
    g, cases = require_count("g", g, 2, MAX_GROUPS), ObservedExpected.from_fit(model)
    case_indices, groups, weights, warning = group_by_rank(cases.ordinal_scores, cases.weights, g)
    indicators = np.equal.outer(np.arange(1, groups.max() + 1), groups).astype(float)
    extended = extender.select_cases(case_indices, weights).fit_with_columns(indicators)
    if np.isnan(extended.loglik) or extended.rank <= model.rank:
        raise CatregError(
            f"The model with g={g} groups added has no maximum, or all its group indicators are "
            "aliased. Use a smaller g, or saturated_test()."
        )
    if warning:
        emit_warning(warning)
    likelihood_ratio = max(2 * (extended.loglik - model.statistics.objective_value), 0)
    return ChiSquaredTest(
        "Lipsitz goodness of fit test for ordinal response models",
        f"formula:  {model.formula}",
        "LR statistic",
        likelihood_ratio / model.statistics.dispersion,
        extended.rank - model.rank,
    )


def compute_hosmer_lemeshow(
    cases: ObservedExpected,
    group_count: int,
    is_ordinal: bool,
    reference_index: int = 0,
    data_name: str = "",
) -> GroupedTest:
    outcome_count = len(cases.outcomes)
    if is_ordinal:
        variant, model_df = "ordinal", outcome_count
        assignment = group_by_rank(cases.ordinal_scores, cases.weights, group_count)
    else:
        variant = "binary" if outcome_count == 2 else "multinomial"
        model_df = 2 * (outcome_count - 1)
        # The sum avoids the cancellation in one minus the reference probability.
        risk = np.delete(cases.probabilities, reference_index, axis=1).sum(axis=1)
        assignment = group_by_quantile(risk, cases.weights, group_count)
    counts = cases.sum_by_group(assignment)
    method, df = f"Hosmer and Lemeshow test ({variant} model)", counts.free_cell_count - model_df
    return GroupedTest(
        method, data_name, "X-squared", counts.pearson_chi_squared, df, counts=counts
    )


def _parse_observed_expected(obs: object, exp: object, is_ordinal: bool) -> ObservedExpected:
    if exp is None or np.ndim(vector := as_vector(obs)) != 1:
        raise CatregError("logitgof() takes a fit, or a vector obs and the probabilities exp.")
    exp = exp.to_frame() if isinstance(exp, Report) else exp
    probabilities = _parse_probabilities(exp)
    row_count, outcome_count = probabilities.shape
    if row_count != len(vector):
        raise CatregError(
            f"obs has {len(vector)} rows and exp has {row_count}. If the fit dropped rows, pass "
            "the fit itself to logitgof()."
        )
    if isinstance(exp, pd.Series | pd.DataFrame):
        vector = align_vector(vector, exp.index, "obs")
    observed = as_factor(as_value(vector))
    is_unordered = observed.kind == "text" or has_storage_order(pd.Series(vector))
    is_complete = (observed.codes >= 0) & ~np.isnan(probabilities).any(axis=1)
    column_names = [format_level(name) for name in getattr(exp, "columns", ())]
    observed = _match_levels_to_columns(
        observed[is_complete], column_names, outcome_count, is_ordinal and is_unordered
    )
    if is_ordinal:
        require_level_order(observed.levels, "obs and exp", ORDER_REMEDY)
    indicators = np.eye(outcome_count)[observed.codes]
    return ObservedExpected(
        observed.levels, np.ones(len(observed)), indicators, probabilities[is_complete]
    )


def _parse_probabilities(exp: object) -> Array:
    """Return (cases, outcomes)."""
    try:
        values = np.asarray(exp, float)
        values = values.reshape(len(values), -1)
    except TypeError, ValueError:
        raise CatregError("exp must be fitted probabilities, such as fitted(fit).") from None
    probabilities = np.hstack([1 - values, values]) if values.shape[1] == 1 else values
    if np.any(probabilities < 0) or np.any(np.abs(probabilities.sum(axis=1) - 1) > 1e-3):
        raise CatregError("exp must be probabilities that sum to 1, such as fitted(fit).")
    return probabilities


def _match_levels_to_columns(
    observed: Factor, column_names: list[str], column_count: int, requires_names: bool
) -> Factor:
    """Match by name if `column_names` contains every observed level, and otherwise by index."""
    used_levels = set(observed.list_used_levels())
    if len(column_names) == column_count and used_levels and used_levels <= set(column_names):
        return observed.set_levels(column_names)
    if requires_names:
        raise CatregError(
            "obs holds strings or an unordered Arrow dictionary, so its level order is undefined. "
            "Convert it to a factor with levels from lowest to highest."
        )
    observed = observed if len(observed.levels) == column_count else observed.drop_unused_levels()
    if len(observed.levels) != column_count or not len(observed):
        raise CatregError(
            f"obs takes the values {format_list(observed.levels)}, but exp has probabilities for "
            f"{column_count} outcomes. Pass exp with a column for each, or pass the fit itself."
        )
    return observed
