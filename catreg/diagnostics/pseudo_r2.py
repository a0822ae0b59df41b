"""`PseudoR2`: measures that compare a fit with the intercept-only model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np
import pandas as pd

from catreg.core.capabilities import get_latent_link
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.core.residuals import compute_fitted_mean
from catreg.diagnostics.grouping import convert_to_frequencies
from catreg.diagnostics.observed_expected import ObservedExpected, compute_error_reduction
from catreg.errors import CatregError, format_list, match_argument
from catreg.inference.criteria import AIC, BIC
from catreg.optimize.solution import PointEstimate

MEASURE_ATTRIBUTES = {
    "McFadden": "mcfadden",
    "McFaddenAdj": "adjusted_mcfadden",
    "CoxSnell": "cox_snell",
    "Nagelkerke": "nagelkerke",
    "AldrichNelson": "aldrich_nelson",
    "VeallZimmermann": "veall_zimmermann",
    "Efron": "efron",
    "McKelveyZavoina": "mckelvey_zavoina",
    "Tjur": "tjur",
    "AIC": "aic",
    "BIC": "bic",
    "logLik": "fit.loglik",
    "logLik0": "reported_null_loglik",
    "G2": "g2",
}
REQUIREMENTS = {
    "Efron": "two outcomes or a numeric response",
    "Tjur": "two outcomes",
    "McKelveyZavoina": "one latent variable of finite variance, as in glm() or polr()",
}


def PseudoR2(x: FittedModel, which: str | Sequence[str] | None = None) -> pd.Series:
    """Compute pseudo R-squared measures, like R's ``DescTools::PseudoR2``.

    Each trial of a grouped response counts as a case. For a continuous response, the measures
    that divide by the null log-likelihood depend on the unit of the response.

    Parameters
    ----------
    x
        Any fitted model.
    which
        "McFadden" (the default), "McFaddenAdj", "CoxSnell", "Nagelkerke", "AldrichNelson",
        "VeallZimmermann", "Efron", "McKelveyZavoina", "Tjur", "AIC", "BIC", "logLik", "logLik0",
        "G2", a list of these, or "all".

    Returns
    -------
    Series
        The measures by name, with NaN for those that are undefined for this model. If all are
        undefined, ``CatregError`` is raised.

    Examples
    --------
    >>> fit = polr("Improved ~ Sex + Treatment + Age", data("Arthritis"))
    >>> PseudoR2(fit, ["McFadden", "Nagelkerke"]).round(4).to_dict()
    {'McFadden': 0.1439, 'Nagelkerke': 0.2911}
    """
    measures = FitMeasures(require_fit(x, "PseudoR2"))
    requested = np.ravel(np.array("McFadden" if which is None else which, object))
    names = [match_argument("which", name, [*MEASURE_ATTRIBUTES, "all"]) for name in requested]
    names = list(MEASURE_ATTRIBUTES) if "all" in names else names
    values = pd.Series(
        [attrgetter(MEASURE_ATTRIBUTES[name])(measures) for name in names], names, float
    )
    if names and values.isna().all():
        requirement = REQUIREMENTS.get(names[0], "a likelihood, which a quasi-likelihood fit lacks")
        raise CatregError(
            f"{format_list(names[:1])} needs {requirement}. "
            'Pass which="all" to list the measures of this model.'
        )
    return values


@dataclass(frozen=True, eq=False)
class FitMeasures:
    """Lazily computed measures of fit; each is NaN if it is undefined for the model."""

    fit: FittedModel

    @cached_property
    def cases(self) -> ObservedExpected:
        return ObservedExpected.from_fit(self.fit)

    @property
    def has_probabilities(self) -> bool:
        return self.fit.spec.family.mean_sums_to_one

    @property
    def total_weight(self) -> float:
        if not self.has_probabilities and self.fit.statistics.estimates_dispersion:
            # These weights are precisions, and do not count cases.
            return float(self.fit.statistics.nobs)
        return float(self.fit.training_data.weights.sum())

    @cached_property
    def null(self) -> PointEstimate:
        """The intercept-only fit, even if the formula has no intercept, as in `0 + g`."""
        if self.fit.spec.has_constant:
            return self.fit.null
        offsets = self.fit.spec.designs[0].terms.offsets
        return self.fit.refit_same_rows(" + ".join([". ~ 1", *offsets])).solution

    @property
    def loglik(self) -> float:
        """Without binomial coefficients, so that grouping the data changes no measure."""
        return self.fit.statistics.objective_value if self.has_probabilities else self.fit.loglik

    @property
    def null_loglik(self) -> float:
        if not self.has_probabilities:
            return self.reported_null_loglik
        return self.null.loglik if self.fit.statistics.has_likelihood else np.nan

    @property
    def reported_null_loglik(self) -> float:
        return self.fit.statistics.compute_loglik(self.null)

    @property
    def g2(self) -> float:
        return 2 * (self.loglik - self.null_loglik)

    @property
    def aic(self) -> float:
        return float(AIC(self.fit))

    @property
    def bic(self) -> float:
        return float(BIC(self.fit))

    @property
    def mcfadden(self) -> float:
        return 1 - self.loglik / self.null_loglik

    @property
    def adjusted_mcfadden(self) -> float:
        return self.mcfadden + self.fit.rank / self.null_loglik

    @property
    def cox_snell(self) -> float:
        return float(-np.expm1(-self.g2 / self.total_weight))

    @property
    def nagelkerke(self) -> float:
        return float(self.cox_snell / -np.expm1(2 * self.null_loglik / self.total_weight))

    @property
    def aldrich_nelson(self) -> float:
        return self.g2 / (self.g2 + self.total_weight)

    @property
    def veall_zimmermann(self) -> float:
        return self.aldrich_nelson * (1 - self.total_weight / (2 * self.null_loglik))

    @property
    def count_r2(self) -> float:
        return self.cases.accuracy

    @property
    def adjusted_count_r2(self) -> float:
        return float(compute_error_reduction(self.count_r2, self.cases.modal_proportion))

    @property
    def efron(self) -> float:
        if not self.has_probabilities:
            data = self.fit.training_data
            y, weights = data.observed[:, 0], data.weights
            errors = np.where(weights > 0, y - compute_fitted_mean(self.fit)[:, 0], 0)
            total_squares = weights @ (y - np.average(y, weights=weights)) ** 2
            return float(1 - weights @ errors**2 / total_squares) if total_squares else np.nan
        if len(self.fit.outcomes) > 2:
            return np.nan
        squared_error = np.sum(self.cases.counts * self.cases.probabilities[:, ::-1] ** 2)
        return float(1 - squared_error * self.total_weight / self.cases.outcome_totals.prod())

    @property
    def tjur(self) -> float:
        if len(self.fit.outcomes) != 2:
            return np.nan
        cases = self.cases
        failure_mean, success_mean = cases.probabilities[:, 1] @ cases.counts / cases.outcome_totals
        return float(success_mean - failure_mean)

    @property
    def mckelvey_zavoina(self) -> float:
        """The proportion of the latent variable's variance that the predictors explain."""
        fit = self.fit
        if not self.has_probabilities or (link := get_latent_link(fit)) is None:
            return np.nan
        predictor, has_weight = fit.build_predictor(), fit.training_data.weights > 0
        linear_predictors = predictor.compute_linear_predictors(fit.estimate.coefficients)
        weights = convert_to_frequencies(fit.training_data.weights[has_weight])
        by_block = dict.fromkeys(("location", "scale"), np.zeros(len(weights)))
        for term in predictor.terms:
            if term.parameters.size:
                block = fit.spec.parameters[term.parameters[0, 0]].block
                by_block[block] = linear_predictors[term.rows][0, has_weight]
        deviations = by_block["location"] - np.average(by_block["location"], weights=weights)
        # R's DAMisc divides by n - 1 for ordinal models, and DescTools by n for binary models.
        explained_variance = weights @ deviations**2 / (weights.sum() - fit.spec.is_ordinal)
        error_variance = link.variance * np.average(np.exp(2 * by_block["scale"]), weights=weights)
        return float(explained_variance / (explained_variance + error_variance))
