"""Tests on the outcomes of a nominal model: independence from irrelevant alternatives, merging."""

from collections.abc import Mapping, Sequence
from itertools import combinations, compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arrays import Array
from catreg.core.capabilities import get_choice_index, get_components
from catreg.core.model import FittedModel
from catreg.core.requirements import require_probabilities
from catreg.diagnostics.chi_squared import ChiSquaredTest
from catreg.errors import CatregError, emit_warning, format_list, format_suggestion
from catreg.formatting.reports import Table
from catreg.formula.deparse import deparse_expression, make_constant
from catreg.formula.formulas import Formula
from catreg.formula.inputs.columns import format_level
from catreg.formula.syntax import DOT, Apply, Expression, Name
from catreg.formula.values import Matrix
from catreg.inference.covariance import (
    VcovArgument,
    compute_wald_statistic,
    resolve_covariance_factor,
)
from catreg.inference.distributions import compute_chi_squared_p

type OutcomePair = tuple[str, ...]


def hmftest(
    x: FittedModel, z: FittedModel | ArrayLike | None = None, alt_subset: ArrayLike | None = None
) -> ChiSquaredTest:
    """Test independence from irrelevant alternatives (IIA), like R's ``mlogit::hmftest``.

    The last printed line states the alternative hypothesis, not the conclusion. A negative
    statistic is not evidence against IIA.

    Parameters
    ----------
    x
        An ``mlogit`` or ``multinom`` fit.
    z
        The same model fitted to a subset of the alternatives, or the alternatives to keep.
    alt_subset
        The alternatives to keep, if ``z`` is omitted.

    Returns
    -------
    ChiSquaredTest
        With fields ``statistic``, ``df`` and ``p_value``.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"])
    >>> round(hmftest(fit, ["car", "bus", "train"]).statistic, 3)
    33.295
    """
    _require_iia(x)
    if (z is None) == (alt_subset is None):
        raise CatregError(
            "hmftest() needs either the fit on fewer alternatives (z) or the alternatives to keep "
            "(alt_subset), but not both."
        )
    subset = alt_subset if z is None else z
    restricted = subset if isinstance(subset, FittedModel) else _refit_on_alternatives(x, subset)
    _require_iia(restricted)
    # mlogit rescales its weights on each sample, which would make the covariances incomparable.
    weight_ratio = _compute_weight_ratio(x, restricted)
    if x.estimate.convergence.infinite.any() or restricted.estimate.convergence.infinite.any():
        emit_warning(
            "Some estimates are infinite, so hmftest() is unreliable. Merge sparse levels."
        )
    mapping = _build_coefficient_mapping(x, restricted)
    is_estimated = ~np.isnan(restricted.estimates)
    differences = (restricted.estimates - mapping @ np.nan_to_num(x.estimates))[is_estimated]
    restricted_factor = restricted.estimate.covariance_factor[is_estimated]
    full_factor: Array = (mapping @ x.estimate.covariance_factor)[is_estimated]
    restricted_covariance: Array = weight_ratio * restricted_factor @ restricted_factor.T
    covariance = restricted_covariance - full_factor @ full_factor.T
    statistic = _compute_quadratic_form(differences, covariance)
    data_name = deparse_expression(x.call.expressions.get("data", Name("data")))
    return ChiSquaredTest(
        "Hausman-McFadden test", data_name, "chisq", statistic, len(differences), "IIA is rejected"
    )


def merge_test(
    fit: FittedModel,
    a: str | float | None = None,
    b: str | float | None = None,
    vcov: VcovArgument = None,
) -> Table:
    """Test whether two outcomes can be merged, like Stata's ``mlogtest, combine``; R has none.

    The null hypothesis is that no characteristic of the case changes the odds of ``a`` against
    ``b``, so a small p-value is evidence against merging them.

    Parameters
    ----------
    fit
        A nominal or binary fit. In ``nestedlogit``, a pair must form a dichotomy.
    a, b
        The outcomes. By default all pairs are tested; with only ``a``, the pairs that contain it.
    vcov
        The covariance of the coefficients: a matrix, a function of the fit, a name such as
        ``"HC0"``, or a cluster formula. By default, that of the fit.

    Returns
    -------
    Table
        A Wald test for each pair.

    Examples
    --------
    >>> merge_test(multinom("partic ~ hincome + children", data("Womenlf")))["Df"].to_dict()
    {'fulltime & not.work': 2.0, 'fulltime & parttime': 2.0, 'not.work & parttime': 2.0}
    """
    hypotheses = _build_merge_hypotheses(require_probabilities(fit, "merge_test"))
    requested = [_match_outcome(fit, x) for x in (a, b) if x is not None]
    if len(set(requested)) < len(requested):
        raise CatregError(f"merge_test() needs two different outcomes, not {requested[0]!r} twice.")
    pairs = [pair for pair in hypotheses if set(requested) <= set(pair)]
    if not pairs:
        raise CatregError(
            "merge_test() needs coefficients that contrast the two outcomes, but "
            "this model has none. Use multinom() with some predictors."
        )
    factor, is_aliased, tests = resolve_covariance_factor(fit, vcov), np.isnan(fit.estimates), []
    for pair in pairs:
        rows = hypotheses[pair][~hypotheses[pair][:, is_aliased].any(axis=1)]
        tests.append(compute_wald_statistic(rows @ np.nan_to_num(fit.estimates), rows @ factor))
    statistic, df = np.array(tests).T
    columns = {"Df": df, "Chisq": statistic, "Pr(>Chisq)": compute_chi_squared_p(statistic, df)}
    heading = ["Wald tests for merging outcomes", "", f"Response: {fit.formula.response_label}"]
    return Table(pd.DataFrame(columns, [" & ".join(pair) for pair in pairs]), heading)


def _build_merge_hypotheses(fit: FittedModel) -> Mapping[OutcomePair, Array]:
    """Return, for each testable pair, the linear combinations that are zero under the null."""
    if fit.spec.is_ordinal and len(fit.outcomes) > 2:
        raise CatregError(
            "An ordinal model compares ranges of outcomes, not pairs, so it cannot test whether "
            "two outcomes differ. Apply merge_test() to multinom()."
        )
    parameters = fit.spec.parameters
    identity = np.eye(len(parameters))
    hypotheses: dict[OutcomePair, Array] = {}
    if components := get_components(fit):
        data = fit.training_data
        for name, component in components.items():
            in_component = np.isin(data.cases.indices, component.training_data.cases.indices)
            pair = tuple(compress(fit.outcomes, data.counts[in_component].any(axis=0)))
            if len(pair) == 2:
                is_slope = [bool(p.term) and p.equation == name for p in parameters]
                hypotheses[pair] = identity[is_slope]
    elif fit.spec.is_binary:
        hypotheses[fit.outcomes] = identity[[bool(p.term) for p in parameters]]
    else:
        slope_columns = dict.fromkeys(p.column for p in parameters if p.term)
        columns = [x for x in slope_columns if _find_reference(fit, x) is not None]
        for a, b in combinations(fit.outcomes, 2):
            hypotheses[a, b] = np.array(
                [_build_selector(fit, x, a) - _build_selector(fit, x, b) for x in columns]
            )
    return {pair: rows for pair, rows in hypotheses.items() if len(rows)}


def _build_selector(fit: FittedModel, column: str, equation: str | None) -> Array:
    """Return the unit vector of one coefficient; zeros for the reference outcome."""
    key = column, equation, "location"
    return np.array([(p.column, p.equation, p.block) == key for p in fit.spec.parameters], float)


def _find_reference(fit: FittedModel, column: str) -> str | None:
    """Return the outcome without a coefficient for `column`, if there is exactly one."""
    others = set(fit.outcomes) - {p.equation for p in fit.spec.parameters if p.column == column}
    return others.pop() if len(others) == 1 else None


def _match_outcome(fit: FittedModel, name: object) -> str:
    if (label := format_level(name)) not in fit.outcomes:
        raise CatregError(
            f"{name!r} is not an outcome of the model. {format_suggestion(label, fit.outcomes)}"
        )
    return label


def _require_iia(fit: FittedModel) -> None:
    if not require_probabilities(fit, "hmftest").spec.assumes_iia:
        raise CatregError(
            "This model does not assume independence from irrelevant alternatives. "
            "hmftest() is for multinom() and the plain mlogit()."
        )


def _require_proper_subset(fit: FittedModel, subset: Sequence[str]) -> None:
    if len(fit.outcomes) < 3:
        raise CatregError("hmftest() drops alternatives, so it needs a model of three or more.")
    if len(subset) < 2 or not set(subset) < set(fit.outcomes):
        raise CatregError(
            f"hmftest() needs at least two of {format_list(fit.outcomes)} to be kept and one to be "
            f"dropped, but the second argument has {format_list(subset) or 'none'}."
        )


def _refit_on_alternatives(fit: FittedModel, alternatives: object) -> FittedModel:
    """Refit on the cases that chose one of `alternatives`."""
    _require_proper_subset(fit, fit.outcomes[1:])
    requested = {_match_outcome(fit, x) for x in np.ravel(np.array(alternatives, object))}
    subset = [x for x in fit.outcomes if x in requested]
    _require_proper_subset(fit, subset)
    # The reference outcome may be among the dropped alternatives.
    changes: dict[str, Any] = {x: None for x in ("ref", "reflevel") if x in fit.call.arguments}
    if get_choice_index(fit) is not None:
        return fit.refit_same_rows(alt_subset=subset, **changes)
    return fit.refit_same_rows(
        Formula(_restrict_response(fit, subset), (DOT,)), na_action="omit", **changes
    )


def _restrict_response(fit: FittedModel, subset: Sequence[str]) -> Expression:
    """Return a response expression that has only the outcomes in `subset`."""
    response = fit.formula.response
    value = fit.training_data.frame.values[fit.formula.response_label]
    if not isinstance(value, Matrix):
        levels = Apply(Name("c"), tuple((None, make_constant(x)) for x in subset))
        return Apply(Name("factor"), ((None, DOT), ("levels", levels)))
    if (
        not isinstance(response, Apply)
        or len(response.arguments) != len(value.names)
        or not all(value.names)
    ):
        raise CatregError("hmftest() cannot select columns of this response. Pass it two fits.")
    pairs = zip(response.arguments, value.names, strict=True)
    return Apply(response.function, tuple(argument for argument, name in pairs if name in subset))


def _compute_weight_ratio(fit: FittedModel, restricted: FittedModel) -> float:
    _require_proper_subset(fit, restricted.outcomes)
    totals = fit.training_data.counts.sum(axis=0)[
        [fit.outcomes.index(x) for x in restricted.outcomes]
    ]
    ratio = restricted.training_data.weights.sum() / totals.sum()
    if not np.allclose(restricted.training_data.counts.sum(axis=0), ratio * totals, rtol=1e-8):
        raise CatregError(
            "hmftest() needs the second fit to have exactly the cases of the first that chose one "
            "of its alternatives, with the same weights. Pass the alternatives to keep instead."
        )
    return float(ratio)


def _build_coefficient_mapping(fit: FittedModel, restricted: FittedModel) -> Array:
    """Map the coefficients of `fit` to those of `restricted`, whose reference may differ."""
    columns = [{p.column for p in model.spec.parameters} for model in (fit, restricted)]
    if unmatched := sorted(columns[0] ^ columns[1]):
        raise CatregError(
            f"hmftest() needs the same model twice, but only one fit has {format_list(unmatched)}. "
            "Use the same formula, and merge any level that chooses only dropped alternatives."
        )
    rows = [
        _build_selector(fit, p.column, p.equation)
        - _build_selector(fit, p.column, _find_reference(restricted, p.column))
        for p in restricted.spec.parameters
    ]
    return np.array(rows)


def _compute_quadratic_form(values: Array, covariance: Array) -> float:
    """Return v' V^-1 v. Hausman's V is a difference, so it may be indefinite or singular."""
    if not np.isfinite(covariance).all():
        return np.nan
    variances: Array = np.abs(np.diag(covariance))
    scales: Array = np.sqrt(np.where(variances == 0, 1, variances))
    scaled_values: Array = values / scales
    solution = np.linalg.lstsq(covariance / np.outer(scales, scales), scaled_values)[0]
    return float(scaled_values @ solution)
