"""R's two `anova` tables for `clm` and `clmm`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers
from catreg.core.model import FittedModel
from catreg.data.design import build_design
from catreg.errors import CatregError, format_list, match_argument
from catreg.formatting.layout import format_matrix
from catreg.formatting.reports import Table, format_labels
from catreg.formatting.statistics import format_coefficient_table
from catreg.formula.terms import Term
from catreg.formula.values import Factor
from catreg.inference.covariance import compute_wald_statistic
from catreg.inference.distributions import compute_chi_squared_p
from catreg.summaries.comparisons import require_ratio_test
from catreg.summaries.cumulative import CumulativeLayout

TEST_TYPES = {
    "I": "I",
    "1": "I",
    "II": "II",
    "2": "II",
    "III": "III",
    "3": "III",
    "marginal": "marginal",
}


def build_likelihood_ratio_table(
    layouts: Sequence[CumulativeLayout], names: Sequence[str], test: str | None
) -> Table:
    require_ratio_test(test)
    order = sorted(range(len(layouts)), key=lambda i: layouts[i].fit.rank)
    layouts, names = [layouts[i] for i in order], [names[i] for i in order]
    descriptions = {}
    for argument in "formula", "nominal", "scale":
        formulas = [str(x.fit.spec.formulas.get(argument, "~1")) for x in layouts]
        if set(formulas) != {"~1"}:
            descriptions[f"{argument}:"] = formulas
    descriptions["link:"] = [x.link_name for x in layouts]
    descriptions["threshold:"] = [x.thresholds.kind for x in layouts]
    rank, loglik = np.array([[x.fit.rank, x.fit.loglik] for x in layouts]).T
    statistic, df = 2 * np.diff(loglik, prepend=np.nan), np.diff(rank, prepend=np.nan)
    columns = {
        "no.par": rank,
        "AIC": 2 * rank - 2 * loglik,
        "logLik": loglik,
        "LR.stat": statistic,
        "df": df,
    }
    if test != "none":
        columns["Pr(>Chisq)"] = compute_chi_squared_p(statistic, df)
    heading = ["Likelihood ratio tests of cumulative link models:", ""]
    heading += [*format_matrix(names, list(descriptions), descriptions.values(), right=False), ""]
    return Table(pd.DataFrame(columns, names), heading, _format_ratio_tests)


def build_wald_table(fit: FittedModel, test_type: str) -> Table:
    """Test SAS's three types of hypothesis, or for "marginal" each term's own coefficients.

    The design defines the hypotheses, so this needs the rows.
    """
    test_type = TEST_TYPES[match_argument("type", test_type, TEST_TYPES)]
    design, data, estimate = fit.spec.designs[0], fit.training_data, fit.estimate
    indices = np.array(fit.spec.find_parameters("location"))
    is_estimable = np.append(True, ~np.isnan(estimate.coefficients[indices]))
    indices, term_numbers = indices[is_estimable[1:]], np.array(design.assign)[is_estimable]
    # The hypotheses of types I and II depend on the cell counts, as with repeated rows.
    X = design.build_matrix(data.frame)[is_estimable] * np.sqrt(data.weights)
    coefficients, factor = (
        estimate.coefficients[indices],
        estimate.finite_covariance_factor[indices],
    )
    unidentified = estimate.convergence.unidentified[indices]
    if test_type == "III" and not is_estimable.all():
        raise CatregError(
            f"Type III tests average over all cells, but {format_list(fit.aliased_columns)} "
            "could not be estimated. Use type=2, or drop the term."
        )
    if test_type == "III":
        hypotheses = _build_marginal_hypotheses(fit, X)
    elif test_type == "marginal":
        hypotheses = np.eye(len(X))
    elif test_type == "I":
        hypotheses = _build_sequential_hypotheses(X, term_numbers)
    tests = []
    for number, term in enumerate(design.terms.terms, 1):
        if test_type == "II":
            hypotheses = _build_sequential_hypotheses(X, _rank_terms(fit, term)[term_numbers])
        rows = hypotheses[term_numbers == number, 1:]
        if np.abs(rows[:, unidentified]).sum() <= 1e-10 * np.abs(rows).sum():
            tests.append(compute_wald_statistic(rows @ coefficients, rows @ factor))
        else:
            tests.append((np.nan, len(rows)))
    statistic, df = np.array(tests).T
    columns = {
        "Df": np.where(df > 0, df, np.nan),
        "Chisq": np.where(df > 0, statistic, np.nan),
        "Pr(>Chisq)": compute_chi_squared_p(statistic, df),
    }
    prefix = "Marginal" if test_type == "marginal" else f"Type {test_type}"
    title = f"{prefix} Analysis of Deviance Table with Wald chi-square tests"
    return Table(pd.DataFrame(columns, design.terms.labels), [title, ""])


def _rank_terms(fit: FittedModel, term: Term) -> Integers:
    """Order a type II test: 1 for `term`, 2 for its interactions with factors, 0 for the rest."""
    prototypes = fit.spec.frame_spec.prototypes

    def rank_term(other: Term) -> int:
        extra = set(other) - set(term)
        contains = set(term) <= set(other) and all(isinstance(prototypes[x], Factor) for x in extra)
        return 1 + bool(extra) if contains else 0

    return np.array([0, *map(rank_term, fit.spec.designs[0].terms.terms)])


def _build_sequential_hypotheses(X: Array, ranks: Integers) -> Array:
    """Return each column's estimable function, adjusted for the columns of lower rank."""
    order = np.argsort(ranks, kind="stable")
    inverse_order = np.argsort(order)
    triangle: Array = np.linalg.qr(X[order].T, mode="r")
    return triangle[np.ix_(inverse_order, inverse_order)]


def _build_marginal_hypotheses(fit: FittedModel, X: Array) -> Array:
    """Return the map from the coefficients of the weighted `X` to those under sum contrasts."""
    terms, data = fit.spec.designs[0].terms, fit.training_data
    sum_design = build_design(terms, data.frame, dict.fromkeys(terms.variables, "sum"))
    sum_coded: Array = sum_design.build_matrix(data.frame) * np.sqrt(data.weights)
    return np.linalg.lstsq(sum_coded.T, X.T)[0]


def _format_ratio_tests(frame: pd.DataFrame, digits: int | None) -> list[str]:
    rows, headers = format_labels(frame.index), format_labels(frame.columns)
    return format_coefficient_table(
        rows, headers, frame.to_numpy(), digits, estimates=(), statistics=(3,), missing=""
    )
