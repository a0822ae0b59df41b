"""The methods that compare the predictions before and after a change in a variable."""

from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array
from catreg.core.predictor import Predictor
from catreg.errors import CatregError
from catreg.prediction.engine.case_frames import CaseFrame
from catreg.prediction.engine.catalog import VariableCatalog
from catreg.prediction.engine.derivatives import DerivativeEstimand
from catreg.prediction.engine.estimands import (
    EXP,
    EXPM1,
    IDENTITY,
    LOG,
    LOGIT,
    CaseEstimand,
    CaseGroups,
    ElementwiseFunction,
    Estimand,
    RatioEstimand,
    average_by_group,
)
from catreg.prediction.engine.perturbations import Perturbation, find_perturbation, is_step_only
from catreg.prediction.marginaleffects.arguments import VariablesArgument
from catreg.prediction.marginaleffects.changes import (
    VariableChange,
    build_central_change,
    build_discrete_changes,
    parse_contrast_variables,
)

type PredictorPair = tuple[Predictor, Predictor]
"""At the low and the high values of a change."""


@dataclass(frozen=True)
class Comparison:
    """`transform(link(high) - link(low))`"""

    title: str
    template: str
    link: ElementwiseFunction = IDENTITY
    transform: ElementwiseFunction = IDENTITY

    @property
    def null_value(self) -> float:
        return float(self.transform.apply(np.zeros(1))[0])

    def format_contrast(self, change: VariableChange, is_averaged: bool) -> str:
        labels = change.labels
        if is_averaged and self.link is LOG and self.transform is not EXPM1:
            labels = tuple(f"mean({label})" for label in labels)
        return labels[0] if len(labels) == 1 else self.template.format(*labels)

    def build_estimand(
        self,
        predictors: PredictorPair,
        change: VariableChange,
        cases: CaseFrame,
        groups: CaseGroups | None,
    ) -> Estimand:
        """As in R, an average ratio is the ratio of the averages."""
        if self.link is IDENTITY:
            return average_by_group(CaseEstimand(predictors), groups)
        low, high = (average_by_group(CaseEstimand((x,)), groups) for x in predictors)
        return RatioEstimand(low, high, self.link, self.transform)


@dataclass(frozen=True)
class Slope:
    label: str
    """Such as "eY/dX": "e" marks a relative change, and "d" an absolute one."""
    null_value: float = 0

    @property
    def title(self) -> str:
        return "Slope" if self.label == "dY/dX" else f"Elasticity ({self.label})"

    def format_contrast(self, change: VariableChange, is_averaged: bool) -> str:
        return self.label

    def build_estimand(
        self,
        predictors: PredictorPair,
        change: VariableChange,
        cases: CaseFrame,
        groups: CaseGroups | None,
    ) -> Estimand:
        low: Array = change.low.to_numpy()[None]
        high: Array = change.high.to_numpy()[None]
        multiplier: Array = high - low
        if self.label.endswith("eX"):
            midpoints: Array = (low + high) / 2
            multiplier = midpoints / multiplier
        else:
            multiplier = 1 / multiplier
        if self.label.startswith("dY"):
            return average_by_group(CaseEstimand(predictors, IDENTITY, multiplier), groups)
        multiplier = multiplier * _compute_availability_weights(cases, groups)
        return average_by_group(CaseEstimand(predictors, LOG, multiplier), groups)

    def build_derivative(
        self, predictor: Predictor, perturbation: Perturbation, groups: CaseGroups | None
    ) -> Estimand:
        """Return the limit of `build_estimand` as the change goes to zero."""
        tangent = perturbation.build_tangent(predictor, is_relative=self.label.endswith("eX"))
        if self.label.startswith("dY"):
            return average_by_group(DerivativeEstimand((predictor, tangent)), groups)
        weights = _compute_availability_weights(perturbation.cases, groups)
        return average_by_group(DerivativeEstimand((predictor, tangent), LOG, weights), groups)


COMPARISONS = {
    "difference": Comparison("Difference", "{1} - {0}"),
    "ratio": Comparison("Ratio", "{1} / {0}", LOG, EXP),
    "lnratio": Comparison("Log ratio", "ln({1} / {0})", LOG),
    "lnor": Comparison("Log odds ratio", "ln(odds({1}) / odds({0}))", LOGIT),
    "lift": Comparison("Lift", "lift({1} / {0})", LOG, EXPM1),
}
SLOPES = {
    "dydx": Slope("dY/dX"),
    "eyex": Slope("eY/eX"),
    "eydx": Slope("eY/dX"),
    "dyex": Slope("dY/eX"),
}


def list_contrasts(
    catalog: VariableCatalog,
    cases: CaseFrame,
    variables: VariablesArgument,
    method: Comparison | Slope,
    eps: float | None,
) -> list[tuple[VariableChange | Perturbation, Comparison | Slope]]:
    """Pair each change with its method. A variable without a slope gets a difference."""
    if method is COMPARISONS["lnor"] and not catalog.fit.spec.family.mean_sums_to_one:
        raise CatregError(
            'comparison="lnor" needs probabilities, but this fit models a mean. Use "lnratio".'
        )
    discrete_method = COMPARISONS["difference"] if isinstance(method, Slope) else method
    contrasts: list[tuple[VariableChange | Perturbation, Comparison | Slope]] = []
    for variable, setting in parse_contrast_variables(catalog, variables):
        pooled = catalog.get_variable(variable.column)
        requests_slope = isinstance(method, Slope) and setting is None
        if requests_slope and not (pooled.is_factor or pooled.is_binary):
            change = None if eps is None else build_central_change(cases, variable, eps)
            perturbation = find_perturbation(catalog, cases, variable)
            if not is_step_only(catalog, perturbation):
                contrasts.append((change or perturbation, method))
                continue
        changes = build_discrete_changes(catalog, cases, variable, setting)
        contrasts += [(x, discrete_method) for x in changes]
    return contrasts


@np.errstate(all="ignore")
def _compute_availability_weights(cases: CaseFrame, groups: CaseGroups | None) -> Array:
    """An alternative's relative change is defined, and averaged, only where it is available."""
    if (availability := cases.indexer.availability).all():
        return np.ones((1, len(cases)))
    indicators: Array = availability.astype(float)
    totals = indicators if groups is None else groups.sum_weighted(indicators)[:, groups.codes]
    return np.asarray(indicators / totals)
