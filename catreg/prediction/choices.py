"""Tools for choice models: cross effects, log-sums, market shares and willingness to pay."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from catreg.arrays import Array, Integers, TableLike, VectorArgument
from catreg.core.capabilities import get_choice_index
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit, require_probabilities
from catreg.data.choice.opposite import get_leading_sign
from catreg.errors import CatregError, format_list, format_suggestion, match_argument
from catreg.formula.inputs.dataframes import copy_to_dataframe
from catreg.formula.parse import parse_expression
from catreg.formula.syntax import list_variable_names
from catreg.formula.terms import Term
from catreg.inference.covariance import VcovArgument
from catreg.prediction.engine.case_frames import CaseFrame, DeriveArgument
from catreg.prediction.engine.catalog import VariableCatalog, parse_names
from catreg.prediction.engine.estimands import AverageEstimand, CaseEstimand, CaseGroups, Estimand
from catreg.prediction.engine.grids import PredictionGrid
from catreg.prediction.engine.intervals import IntervalEstimate, IntervalEstimator
from catreg.prediction.engine.perturbations import find_perturbation, is_step_only
from catreg.prediction.marginaleffects.comparisons import SLOPES
from catreg.prediction.marginaleffects.weighted_cases import WeightedCases

EFFECT_TYPES = {"aa": "dydx", "ar": "dyex", "ra": "eydx", "rr": "eyex"}


@runtime_checkable
class SupportsRandomCoefficients(Protocol):
    """A specification in which some coefficients vary over the population."""

    @property
    def random_distributions(self) -> Mapping[str, str]:
        """By label, R's code of each random coefficient's distribution."""


def effects(
    object: FittedModel,
    covariate: str,
    type: str = "aa",
    data: TableLike | None = None,
    *,
    derive: DeriveArgument = None,
) -> pd.Series | pd.DataFrame:
    """Compute marginal effects or elasticities in one case, like R's ``effects.mlogit``.

    ``slopes`` gives the same quantities with standard errors.

    Parameters
    ----------
    object
        A fitted model.
    covariate
        The name of a numeric variable.
    type
        "aa", "ar", "ra" or "rr". The letters say whether the changes of the probability and of
        the covariate are absolute or relative, so "rr" gives elasticities.
    data
        One case; by default, the means of the variables.
    derive
        How to recompute columns that depend on ``covariate``: R text or a function by column, or
        one function of the frame.

    Returns
    -------
    Series or DataFrame
        The effect on each outcome. If ``covariate`` varies over alternatives, there is a row for
        each alternative whose value changes.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"])
    >>> effects(fit, "gcost", "rr").loc["bus"].round(2).to_dict()
    {'air': 0.19, 'train': 0.19, 'bus': -1.63, 'car': 0.19}
    """
    fit = require_fit(object, "effects")
    sample = VariableCatalog(fit, derive)
    slope = SLOPES[EFFECT_TYPES[match_argument("type", type, EFFECT_TYPES)]]
    focal = sample.get_focal_variable(covariate)
    if focal.is_factor:
        raise CatregError(f"{covariate} is a factor, which has no slope. Use comparisons().")
    scenario = _build_single_case(sample, data)
    predictor, rows = scenario.to_predictor(), []
    for variable in sample.split_by_alternative(focal):
        perturbation = find_perturbation(sample, scenario, variable)
        if is_step_only(sample, perturbation):
            raise CatregError(
                f"{covariate} enters only through a step function, which has no slope. "
                "Use comparisons()."
            )
        derivative = slope.build_derivative(predictor, perturbation, None)
        rows.append(derivative.evaluate_point(fit.estimates)[0])
    outcomes = list(fit.outcomes)
    if len(rows) == 1:
        return pd.Series(rows[0], outcomes)[list(fit.spec.reported_outcomes)]
    return pd.DataFrame(rows, outcomes, outcomes)


def logsum(
    coef: FittedModel, data: TableLike | None = None, type: str = "global", output: str = "chid"
) -> pd.Series:
    """Compute each case's expected maximum utility, like R's ``mlogit::logsum``.

    Its change, divided by minus the coefficient of price, is the change in consumer surplus.

    Parameters
    ----------
    coef
        A conditional, nested or mixed logit from ``mlogit``.
    data
        New choice sets; by default, the fitted ones.
    type
        Only "global" is supported.
    output
        "chid" for one value per case, or "obs" to repeat it for each row of the long data.

    Returns
    -------
    Series
        The log-sums.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"])
    >>> logsum(fit).head(2).round(3).tolist()
    [-5.284, -5.882]
    """
    fit = require_fit(coef, "logsum")
    match_argument("type", type, ["global"])
    is_per_row = match_argument("output", output, ("chid", "obs")) == "obs"
    rows = fit.spec.convert_newdata(data) if data is not None else fit.data if is_per_row else None
    predictor = fit.build_predictor(rows)
    if predictor.logsum is None:
        raise CatregError(
            f"This {fit.layout.description} fit has no log-sum, which needs a logit model of "
            "choice among alternatives. Fit one with mlogit()."
        )
    values = predictor.replace_inverse_link(predictor.logsum)(fit.estimates)[:, 0]
    if rows is None or not is_per_row:
        return predictor.cases.to_series(values)
    return pd.Series(values[CaseFrame.from_newdata(fit, rows).row_case_indices], rows.index)


def market_shares(
    fit: FittedModel,
    newdata: TableLike | None = None,
    *,
    wts: VectorArgument | bool | None = None,
    level: float = 0.95,
    vcov: VcovArgument = None,
    sims: int | None = None,
    seed: int | np.random.Generator | None = None,
    derive: DeriveArgument = None,
) -> pd.DataFrame:
    """Average each alternative's probability, like R's ``colMeans(predict(fit, newdata))``.

    ``avg_predictions`` also computes averages by group.

    Parameters
    ----------
    fit
        A fitted model.
    newdata
        The cases to average over, which may have other prices or fewer alternatives; by default,
        the fitted ones.
    wts
        The weights of the average: a column's name or a vector. By default, those of the fit.
    level
        The confidence level.
    vcov
        A covariance matrix, a function that computes one, or a name such as "HC0".
    sims, seed
        The number of simulated coefficient vectors, and their seed; by default, intervals use the
        delta method.
    derive
        How to recompute derived columns: R text or a function by column, or one function of the
        frame.

    Returns
    -------
    DataFrame
        For each alternative, ``estimate``, ``std.error``, ``conf.low`` and ``conf.high``.

    Examples
    --------
    >>> trips = data("TravelMode")
    >>> fit = mlogit("choice ~ wait + gcost", trips, idx=["individual", "mode"])
    >>> market_shares(fit, trips[trips["mode"] != "air"])["estimate"].round(2).to_dict()
    {'air': 0.0, 'train': 0.38, 'bus': 0.18, 'car': 0.43}
    """
    sample = VariableCatalog(require_probabilities(fit, "market_shares"), derive)
    population = WeightedCases.from_arguments(sample, newdata, wts).select_complete_cases()
    shares = AverageEstimand(
        CaseEstimand((population.case_frame.to_predictor(),)),
        CaseGroups.from_weights(population.weights),
    )
    intervals = (
        IntervalEstimator.from_fit(fit, vcov, level, sims, seed)
        .estimate_interval(shares)
        .clip_to_unit_interval()
    )
    return _tabulate_intervals(intervals, fit.outcomes)


def wtp(
    fit: FittedModel,
    price: str,
    attributes: str | Sequence[str] | None = None,
    *,
    level: float = 0.95,
    vcov: VcovArgument = None,
    sims: int | None = None,
    seed: int | np.random.Generator | None = None,
) -> pd.DataFrame:
    """Estimate willingness to pay, the negative of R's idiom ``coef(m) / coef(m)["price"]``.

    It refers to one more unit of an attribute, so it is negative for one such as waiting time.
    Neither ``opposite=`` nor a price entered as ``I(-price)`` changes the result.

    Parameters
    ----------
    fit
        A fit from ``mlogit``.
    price
        The label of the price's coefficient.
    attributes
        Labels of coefficients, or terms for all their coefficients; by default, all but ``price``.
    level
        The confidence level.
    vcov
        A covariance matrix, a function that computes one, or a name such as "HC0".
    sims, seed
        The number of draws for Krinsky and Robb's intervals, and their seed; by default,
        intervals use the delta method.

    Returns
    -------
    DataFrame
        For each attribute, ``estimate``, ``std.error``, ``conf.low`` and ``conf.high``.

    Examples
    --------
    >>> fit = mlogit("choice ~ wait + gcost", data("TravelMode"), idx=["individual", "mode"])
    >>> wtp(fit, "gcost", "wait").round(2)
          estimate  std.error  conf.low  conf.high
    wait     -6.15       1.84     -9.76      -2.54
    """
    if get_choice_index(require_fit(fit, "wtp")) is None:
        raise CatregError(
            "Willingness to pay compares the attributes of alternatives, so it needs an mlogit() "
            "fit. For a ratio of other coefficients, use deltaMethod()."
        )
    spec = fit.spec
    indices = {spec.labels[i]: i for i in spec.find_parameters("location")}
    names = [x for x in indices if x != price] if attributes is None else parse_names(attributes)
    terms = {label: ":".join(spec.parameters[i].term) for label, i in indices.items()}
    labels = [x for name in names for x in [k for k in terms if terms[k] == name] or [name]]
    for label in *parse_names(price), *labels:
        if label not in indices:
            suggestion = format_suggestion(label, indices)
            raise CatregError(f"{label!r} is not a coefficient of the utilities. {suggestion}")
    _require_linear_price(fit, indices[price])
    if isinstance(spec, SupportsRandomCoefficients):
        _require_mean_ratios(spec.random_distributions, price, labels)
    attribute_indices = np.array([indices[label] for label in labels], np.intp)
    signs = _compute_signs(fit, attribute_indices, indices[price])
    ratios = _PriceRatios(attribute_indices, indices[price], signs)
    return _tabulate_intervals(
        IntervalEstimator.from_fit(fit, vcov, level, sims, seed).estimate_interval(ratios), labels
    )


@dataclass(frozen=True, eq=False)
class _PriceRatios(Estimand):
    attribute_indices: Integers
    price_index: int
    signs: Array

    def evaluate_draws(self, draws: Array) -> Array:
        ratios = -self.signs * draws[:, self.attribute_indices] / draws[:, [self.price_index]]
        return np.asarray(ratios.T[:, :, None])

    def evaluate_jacobian(self, coefficients: Array) -> Array:
        jacobian = -np.eye(len(coefficients))[self.attribute_indices] * self.signs[:, None]
        jacobian[:, self.price_index] -= self.evaluate_point(coefficients)[0]
        return np.asarray(jacobian[None] / coefficients[self.price_index])


def _compute_signs(fit: FittedModel, attribute_indices: Integers, price_index: int) -> Array:
    """Return -1 for each attribute whose ratio a negated price or `opposite=` reverses, else 1."""
    expressions, parameters = fit.training_data.frame.variables, fit.spec.parameters

    def compute_evaluated_sign(term: Term) -> int:
        return prod(get_leading_sign(expressions[label]) for label in term)

    # An attribute has the meaning of its label, so a minus sign in the label is not undone.
    signs = [
        compute_evaluated_sign(term) * prod(get_leading_sign(parse_expression(x)) for x in term)
        for term in (parameters[i].term for i in attribute_indices)
    ]
    return compute_evaluated_sign(parameters[price_index].term) * np.array(signs, float)


def _require_linear_price(fit: FittedModel, price_index: int) -> None:
    """A ratio of coefficients is a rate of substitution only if utility is linear in the price."""
    price, expressions = fit.spec.parameters[price_index], fit.training_data.frame.variables
    sources = {relation.target: relation.columns for relation in VariableCatalog(fit).relations}

    def find_source_columns(term: Term) -> set[str]:
        names = {name for label in term for name in list_variable_names(expressions[label])}
        # A precomputed square or product of the price depends on it as a term would.
        return {source for name in names for source in sources.get(name, [name])}

    price_columns = find_source_columns(price.term)
    others = [
        x.label
        for x in fit.spec.parameters
        if x is not price
        and (x.equation == price.equation or not x.equation or not price.equation)
        and (
            x.column == price.column
            or (price.term and price_columns <= find_source_columns(x.term))
        )
    ]
    if others:
        raise CatregError(
            f"The effect of {price.label} also depends on {format_list(others)}, so no ratio is "
            "the willingness to pay. Give price one fixed coefficient, or use deltaMethod()."
        )


def _require_mean_ratios(
    distributions: Mapping[str, str], price: str, labels: Sequence[str]
) -> None:
    """Only a mean over a fixed price is the mean willingness to pay, and a meanlog is no mean."""
    log_normal = [label for label in labels if distributions.get(label) == "ln"]
    if invalid := [price] * (price in distributions) + log_normal:
        raise CatregError(
            f"With the random coefficient of {format_list(invalid)}, no ratio of estimates is the "
            "mean willingness to pay. Keep price fixed, and see rpar(fit, norm=) for the others."
        )


def _build_single_case(sample: VariableCatalog, data: TableLike | None) -> CaseFrame:
    if data is None:
        return PredictionGrid(sample, pd.DataFrame(index=range(1))).to_case_frame()
    outcomes, frame = sample.fit.outcomes, copy_to_dataframe(data)
    index = get_choice_index(sample.fit)
    has_row_per_outcome = frame.index.nlevels == 1 and len(frame) == len(outcomes)
    if index is not None and index.alternative not in frame and has_row_per_outcome:
        is_labeled = set(frame.index) == set(outcomes)
        frame[index.alternative] = frame.index if is_labeled else list(outcomes)
    scenario = sample.build_case_frame(frame)
    if len(scenario) != 1:
        raise CatregError(
            f"data must hold one case, not {len(scenario)}. For several, use slopes()."
        )
    return scenario


def _tabulate_intervals(intervals: IntervalEstimate, labels: Sequence[str]) -> pd.DataFrame:
    columns = ["estimate", "std.error", "conf.low", "conf.high"]
    return pd.DataFrame(np.vstack(intervals).T, list(labels), columns)
