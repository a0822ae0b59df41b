"""Goodness-of-fit tests that group cases by their covariate patterns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from catreg.core.model import FittedModel
from catreg.core.requirements import require_independent_cases
from catreg.core.residuals import compute_fitted_mean, compute_pearson_chi_squared
from catreg.diagnostics.chi_squared import GroupedTest
from catreg.diagnostics.grouping import GroupAssignment, factorize_patterns, split_at_medians
from catreg.diagnostics.observed_expected import GroupedCounts, ObservedExpected
from catreg.diagnostics.requirements import require_ordered_outcomes
from catreg.errors import CatregError, emit_warning, format_list, format_suggestion
from catreg.formatting.reports import Table
from catreg.inference.distributions import compute_chi_squared_p

MIN_EXPECTED_COUNT, MAX_SPARSE_FRACTION = 5, 0.2
"""Cochran's rule for the chi-squared approximation."""


def saturated_test(fit: FittedModel) -> Table:
    """Test a fit against the saturated model, like the residual deviance of R's grouped fits.

    Cases are grouped by the rows of the design, whatever the layout of the data. A warning is
    emitted if the cells are sparse, as with a continuous predictor; use ``logitgof`` then.

    Parameters
    ----------
    fit
        A fitted model without random effects.

    Returns
    -------
    Table
        The deviance and Pearson tests, on a cell for each outcome of each covariate pattern.

    Examples
    --------
    >>> fit = polr("Sat ~ Infl + Type + Cont", data("housing"), weights="Freq")
    >>> saturated_test(fit)["Chisq"].round(2).to_dict()
    {'Deviance': 47.73, 'Pearson': 47.89}
    """
    require_independent_cases(fit, "saturated_test")
    if not fit.spec.family.mean_sums_to_one:
        return _test_counts(fit)
    predictor, has_weight = fit.build_predictor(), fit.training_data.weights > 0
    cases = ObservedExpected.from_fit(fit)
    columns = [column for term in predictor.terms for column in term.X]
    columns += [row for row in predictor.offset if len(row) == len(has_weight)]
    patterns = factorize_patterns((column[has_weight] for column in columns), len(cases.weights))
    counts = cases.sum_by_group(GroupAssignment(np.arange(len(patterns)), patterns, cases.weights))
    if (df := counts.free_cell_count - fit.rank) < 1:
        raise CatregError(
            f"The model is saturated: it reproduces the counts of its {counts.group_count} "
            "covariate patterns, so there are no degrees of freedom. Use anova() to compare "
            "simpler models with it."
        )
    sparse_fraction = np.mean(counts.nonzero_expected < MIN_EXPECTED_COUNT)
    if sparse_fraction > MAX_SPARSE_FRACTION:
        emit_warning(
            f"The cells are too sparse for these tests: in {counts.group_count} covariate "
            f"patterns, {sparse_fraction:.0%} of the expected counts are below "
            f"{MIN_EXPECTED_COUNT}. Use logitgof()."
        )
    statistics = [counts.deviance, counts.pearson_chi_squared]
    return _tabulate_tests(fit, statistics, df, f"Covariate patterns: {counts.group_count}")


def _test_counts(fit: FittedModel) -> Table:
    """Compare with the model that has a mean for each row, as for the cells of a table."""
    if fit.statistics.estimates_dispersion:
        raise CatregError(
            "saturated_test() needs a known dispersion, but this fit estimates it from the same "
            'residuals. Use anova(test="F") to compare it with a larger model.'
        )
    if (df := fit.statistics.df_residual) < 1:
        raise CatregError(
            "The model is saturated: it reproduces every count, so there are no degrees of "
            "freedom. Use anova() to compare simpler models with it."
        )
    weights = fit.training_data.weights
    expected = compute_fitted_mean(fit)[weights > 0, 0]
    if (sparse_fraction := np.mean(expected < MIN_EXPECTED_COUNT)) > MAX_SPARSE_FRACTION:
        emit_warning(
            f"The counts are too sparse for these tests: {sparse_fraction:.0%} of the expected "
            f"counts are below {MIN_EXPECTED_COUNT}. Use anova() to compare with a larger model."
        )
    if (weights[weights > 0] != 1).any():
        emit_warning(
            "saturated_test() counts each row once in its degrees of freedom, so it is invalid if "
            "the weights are frequencies. In that case, repeat the rows."
        )
    statistics = [fit.statistics.deviance, compute_pearson_chi_squared(fit)]
    return _tabulate_tests(fit, statistics, df, f"Counts: {len(expected)}")


def _tabulate_tests(fit: FittedModel, statistics: list[float], df: float, size_line: str) -> Table:
    table = {"Df": df, "Chisq": statistics, "Pr(>Chisq)": compute_chi_squared_p(statistics, df)}
    heading = [
        "Goodness of fit against the saturated model",
        "",
        f"Response: {fit.formula.response_label}",
        size_line,
    ]
    return Table(pd.DataFrame(table, ["Deviance", "Pearson"]), heading)


def pulkrob_chisq(model: FittedModel, catvars: str | Sequence[str]) -> GroupedTest:
    """Run Pulkstenis and Robinson's Pearson test, like R's ``generalhoslem::pulkrob.chisq``.

    Each pattern of ``catvars`` is split at its median expected category, so the model also needs
    a continuous predictor.

    Parameters
    ----------
    model
        An ordinal or binary fit.
    catvars
        The names of the categorical predictors.

    Returns
    -------
    GroupedTest
        With fields ``statistic``, ``df`` and ``p_value``, and the tables ``observed``,
        ``expected`` and ``stddiffs``.

    Examples
    --------
    >>> fit = polr("Improved ~ Treatment + Age", data("Arthritis"))
    >>> pulkrob_chisq(fit, ["Treatment"]).df
    4
    """
    counts, df = _split_patterns(model, catvars, "pulkrob_chisq")
    method, data_name = "Pulkstenis-Robinson chi-squared test", f"formula:  {model.formula}"
    return GroupedTest(
        method, data_name, "X-squared", counts.pearson_chi_squared, df, counts=counts
    )


def pulkrob_deviance(model: FittedModel, catvars: str | Sequence[str]) -> GroupedTest:
    """Run Pulkstenis and Robinson's deviance test, like R's ``generalhoslem::pulkrob.deviance``.

    Each pattern of ``catvars`` is split at its median expected category, so the model also needs
    a continuous predictor.

    Parameters
    ----------
    model
        An ordinal or binary fit.
    catvars
        The names of the categorical predictors.

    Returns
    -------
    GroupedTest
        With fields ``statistic``, ``df`` and ``p_value``, and the tables ``observed``,
        ``expected`` and ``stddiffs``.

    Examples
    --------
    >>> fit = polr("Improved ~ Treatment + Age", data("Arthritis"))
    >>> pulkrob_deviance(fit, ["Treatment"]).observed.shape
    (4, 3)
    """
    counts, df = _split_patterns(model, catvars, "pulkrob_deviance")
    method, data_name = "Pulkstenis-Robinson deviance test", f"formula:  {model.formula}"
    return GroupedTest(method, data_name, "Deviance-squared", counts.deviance, df, counts=counts)


def _split_patterns(
    fit: FittedModel, catvars: str | Sequence[str], tool: str
) -> tuple[GroupedCounts, int]:
    require_ordered_outcomes(fit, tool, "Use logitgof().", allow_binary=True)
    names = list(dict.fromkeys(np.ravel(np.array(catvars, object))))
    for name in names:
        if name not in fit.spec.predictor_names:
            raise CatregError(
                f"catvars contains {name!r}, which is not a predictor of the model. "
                f"{format_suggestion(name, fit.spec.predictor_names)}"
            )
    cases = ObservedExpected.from_fit(fit)
    rows = fit.training_data.case_rows[fit.training_data.weights > 0]
    data = fit.training_data.frame.environment.data
    patterns = factorize_patterns((data[name].array[rows] for name in names), len(rows))
    counts = cases.sum_by_group(split_at_medians(cases.ordinal_scores, cases.weights, patterns))
    df = (counts.group_count - 1) * (len(fit.outcomes) - 1) - len(names) - 1
    if counts.group_count == patterns.max() + 1:
        raise CatregError(
            f"{tool}() splits each pattern of {format_list(names)} by the other predictors, but "
            "those are constant within every pattern. Pass only categorical predictors in "
            "catvars, or use saturated_test()."
        )
    if df < 1:
        raise CatregError(
            f"{tool}() has no degrees of freedom in {counts.group_count} groups. Add "
            "categorical predictors to catvars, or use logitgof()."
        )
    if counts.warning:
        emit_warning(counts.warning)
    return counts, df
