"""`linearHypothesis`: the Wald test of linear restrictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arguments import require_defaults
from catreg.arrays import Array, Mask
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, format_list, match_argument
from catreg.formatting.numbers import format_number, format_p_values, resolve_summary_digits
from catreg.formatting.reports import Report, Table
from catreg.inference.comparability import format_formula, validate_singular_ok
from catreg.inference.components import COMBINED_TITLE, ComponentTables, split_by_component
from catreg.inference.covariance import (
    VcovArgument,
    compute_wald_statistic,
    parse_vcov_arguments,
    propagate_covariance_factor,
    resolve_covariance_factor,
)
from catreg.inference.distributions import (
    compute_chi_squared_p,
    compute_f_p,
    resolve_denominator_df,
)
from catreg.inference.restrictions import (
    HypothesisArgument,
    format_restriction,
    list_dotted_labels,
    parse_restrictions,
)

WALD_TESTS = ("Chisq", "F")


def linearHypothesis(
    model: FittedModel,
    hypothesis_matrix: HypothesisArgument,
    rhs: ArrayLike | None = None,
    test: str | None = None,
    vcov: VcovArgument = None,
    *,
    vcov_: VcovArgument = None,
    singular_ok: bool = True,
    verbose: bool = False,
) -> Report:
    """Test linear restrictions on the coefficients, like R's `car::linearHypothesis`.

    Parameters
    ----------
    model
        A fitted model.
    hypothesis_matrix
        Equations in the labels of `coeftest`, a dict of multipliers by label, or a matrix with a
        column for each label. A column name, such as `hincome`, restricts its coefficient in every
        equation of the model; nested dichotomies are then tested separately and combined.
        car's labels for a `multinom`, such as `parttime.hincome`, are also accepted.
    rhs
        The right-hand side of each restriction; zero by default.
    test
        "Chisq" or "F". The default is "F" for `lm`, and otherwise "Chisq".
    vcov, vcov_
        A covariance, as in `coeftest`.
    singular_ok
        If False, aliased coefficients in `model` raise `CatregError`.
    verbose
        Only R's default is supported.

    Returns
    -------
    Report
        The Wald test, with a row for the restricted model and a row for `model`.

    Examples
    --------
    >>> fit = multinom("vote ~ Blair + Hague", data("BEPS"))
    >>> test = linearHypothesis(fit, "Labour:Blair = 2 * Liberal Democrat:Blair")
    >>> test["Chisq"].round(2).tolist()
    [nan, 0.8]
    """
    fit, vcov = require_fit(model, "linearHypothesis"), parse_vcov_arguments(vcov, vcov_)
    require_defaults({"verbose": verbose}, verbose=False)
    validate_singular_ok(fit, singular_ok)
    is_least_squares = fit.layout.tool_defaults.is_least_squares
    test = match_argument("test", test or ("F" if is_least_squares else "Chisq"), WALD_TESTS)
    L, r = parse_restrictions(fit, hypothesis_matrix, rhs)
    is_restricted: Mask = np.asarray(L.any(axis=0))
    _require_testable(fit, L, r, is_restricted)
    factor = resolve_covariance_factor(fit, vcov, used=is_restricted)
    coefficients: Array = np.nan_to_num(fit.estimate.coefficients)
    discrepancies: Array = L @ coefficients - r

    def build_table(component: FittedModel, rows: Mask | slice, heading: list[str]) -> Table:
        df, residual_df = compute_restriction_rank(L[rows]), component.statistics.df_residual
        statistic = compute_joint_wald(
            discrepancies[rows], propagate_covariance_factor(L[rows], factor), df
        )
        denominator_df = resolve_denominator_df(component.estimate)
        columns = {"Res.Df": [residual_df + df, residual_df], "Df": [np.nan, df]}
        if is_least_squares and vcov is None:
            rss, increase = fit.statistics.deviance, statistic * fit.statistics.dispersion
            columns = {
                "Res.Df": columns["Res.Df"],
                "RSS": [rss + increase, rss],
                "Df": columns["Df"],
                "Sum of Sq": [np.nan, increase],
            }
        tests = compute_wald_columns(test, np.array([np.nan, statistic]), df, denominator_df)
        return Table(pd.DataFrame({**columns, **tests}, [1, 2]), heading)

    def format_heading(matrix: Array, values: Array, labels: list[str]) -> list[str]:
        return [
            "Linear hypothesis test:",
            *(format_restriction(*pair, labels) for pair in zip(matrix, values, strict=True)),
            "",
            "Model 1: restricted model",
            f"Model 2: {format_formula(fit.formula)}",
            "",
            *(["Note: Coefficient covariance matrix supplied.", ""] if vcov is not None else []),
        ]

    if not (restrictions := _split_common_restrictions(fit, L, r)):
        return build_table(
            fit, slice(None), format_heading(L, r, _select_labels(fit, hypothesis_matrix))
        )
    tables = {
        name: build_table(x, restrictions[x][0], [fit.layout.format_component_title(name)])
        for name, x in get_components(fit).items()
    }
    combined = build_table(fit, slice(None), [COMBINED_TITLE])
    tables[COMBINED_TITLE] = replace(combined, formatter=_format_combined_test)
    component, (rows, matrix) = next(iter(restrictions.items()))
    return ComponentTables(tables, format_heading(matrix, r[rows], component.spec.labels), 1)


def compute_joint_wald(values: Array, factor: Array, df: int) -> float:
    """Return the Wald chi-squared. Raise if the rank of the covariance is below `df`."""
    statistic, rank = compute_wald_statistic(values, factor)
    if rank < df:
        raise CatregError(
            f"The covariance has rank {rank} on these {df} restrictions, so they cannot be tested "
            "jointly. A clustered covariance requires more clusters than restrictions."
        )
    return statistic


def compute_wald_columns(
    test: str, statistics: Array, df: Array | int, denominator_df: Array | float
) -> dict[str, Array]:
    if test == "Chisq":
        return {"Chisq": statistics, "Pr(>Chisq)": compute_chi_squared_p(statistics, df)}
    divisors: Array = np.asarray(df).clip(min=1)
    ratios: Array = statistics / divisors
    return {"F": ratios, "Pr(>F)": compute_f_p(ratios, df, denominator_df)}


def _select_labels(fit: FittedModel, hypothesis: HypothesisArgument) -> list[str]:
    """Return car's dotted labels if `hypothesis` uses them, and otherwise those of `fit`."""
    dotted_labels, text = list_dotted_labels(fit), str(hypothesis)
    is_dotted = any(label in text for label in {*dotted_labels} - {*fit.spec.labels})
    return dotted_labels if is_dotted else fit.spec.labels


def compute_restriction_rank(matrix: Array) -> int:
    """Scale the columns first, so that the rank does not depend on their units."""
    magnitudes: Array = np.abs(matrix)
    scales: Array = magnitudes.max(axis=0)
    scaled: Array = matrix[:, scales > 0] / scales[scales > 0]
    return int(np.linalg.matrix_rank(scaled))


def _require_testable(fit: FittedModel, L: Array, r: Array, is_restricted: Mask) -> None:
    is_aliased: Mask = is_restricted & np.isnan(fit.estimate.coefficients)
    if is_aliased.any():
        labels = format_list(fit.spec.labels[i] for i in np.flatnonzero(is_aliased))
        raise CatregError(f"The fit could not estimate {labels}. Remove it from the hypothesis.")
    augmented: Array = np.column_stack([L, r])
    if not L.any(axis=1).all() or compute_restriction_rank(augmented) > compute_restriction_rank(L):
        raise CatregError("The hypotheses cancel or contradict each other. Remove some of them.")


def _split_common_restrictions(
    fit: FittedModel, L: Array, r: Array
) -> dict[FittedModel, tuple[Mask, Array]]:
    """Return each component's row mask and block of `L`, if all have the same restrictions."""
    columns = split_by_component(fit, L.T)
    blocks: dict[FittedModel, tuple[Mask, Array]] = {}
    component_counts: Array = np.zeros(len(L), int)
    for component in get_components(fit).values():
        rows: Mask = np.asarray(columns[component].any(axis=0))
        blocks[component] = rows, columns[component].T[rows]
        component_counts += rows
    if (component_counts != 1).any():
        return {}
    first, *others = (np.column_stack([block, r[mask]]) for mask, block in blocks.values())
    return blocks if all(np.array_equal(first, other) for other in others) else {}


def _format_combined_test(frame: pd.DataFrame, digits: int | None) -> list[str]:
    digits = resolve_summary_digits(2, digits)
    df, statistic, p_value = frame.iloc[-1, 1:]
    return [
        f"{frame.columns[2]} = {format_number(statistic, digits)}, Df = {df:.0f}, "
        f"{frame.columns[3]} = {format_p_values([p_value], digits)[0]}"
    ]
