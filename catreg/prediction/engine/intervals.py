"""Standard errors and intervals of any estimand, by the delta method or by simulation."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple, Self

import numpy as np
import scipy

from catreg.arguments import make_random_generator
from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor
from catreg.errors import CatregError
from catreg.inference.covariance import (
    VcovArgument,
    propagate_covariance_factor,
    resolve_covariance_factor,
)
from catreg.inference.distributions import compute_critical_value
from catreg.inference.simulation import draw_coefficients
from catreg.inference.working_weights import SupportsMeanLink
from catreg.prediction.engine.estimands import CaseEstimand, Estimand

DEFAULT_DRAW_COUNT = 1000
DELTA_METHOD_CELLS_PER_ROW = 8
POWER_LINK_PREFIXES = ("inverse", "sqrt", "1/mu^", "mu^")

type SeedArgument = int | np.random.Generator | np.random.SeedSequence | None


class IntervalEstimate(NamedTuple):
    """Each array is (rows, outcomes)."""

    estimate: Array
    standard_error: Array
    lower: Array
    upper: Array

    @classmethod
    def concatenate_rows(cls, parts: Iterable[IntervalEstimate]) -> IntervalEstimate:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def select_reported_outcomes(self, fit: FittedModel) -> IntervalEstimate:
        """Drop the failure outcome of a binary model."""
        if self.estimate.shape[1] == len(fit.spec.reported_outcomes):
            return self
        indices = [fit.outcomes.index(outcome) for outcome in fit.spec.reported_outcomes]
        return IntervalEstimate(*(x[:, indices] for x in self))

    def clip_to_unit_interval(self) -> IntervalEstimate:
        p = np.minimum(self.estimate, 1)
        lower, upper = np.clip(self.lower, 0, p), np.clip(self.upper, p, 1)
        return IntervalEstimate(p, self.standard_error, lower, upper)


@dataclass(frozen=True, eq=False)
class IntervalEstimator:
    coefficients: Array
    covariance_factor: Array | None
    """None if only point estimates are requested."""
    draws: Array | None
    """(draws, coefficients); None for the delta method."""
    level: float
    critical_value: float
    mean_sums_to_one: bool
    is_sign_fixed: bool = False
    """Whether the inverse link is monotone only on one side of zero."""

    @classmethod
    def from_fit(
        cls,
        fit: FittedModel,
        vcov: VcovArgument = None,
        level: float = 0.95,
        sims: int | None = None,
        seed: SeedArgument = None,
        df: float = np.inf,
    ) -> Self:
        """`vcov` may also be False, for no intervals, or "simulation"."""
        if not isinstance(level, Real) or not 0 < float(level) < 1:
            raise CatregError(f"The confidence level must be between 0 and 1, not {level!r}.")
        if isinstance(vcov, str) and vcov == "simulation":
            vcov, sims = None, DEFAULT_DRAW_COUNT if sims is None else sims
        factor = None if vcov is False else resolve_covariance_factor(fit, vcov)
        draws = None
        if sims is not None and factor is not None:
            draws = draw_coefficients(fit, factor, sims, make_random_generator(seed))
        critical_value, family = compute_critical_value(level, df), fit.spec.family
        is_sign_fixed = isinstance(family, SupportsMeanLink) and family.mean_link.name.startswith(
            POWER_LINK_PREFIXES
        )
        return cls(
            fit.estimates,
            factor,
            draws,
            level,
            critical_value,
            family.mean_sums_to_one,
            is_sign_fixed,
        )

    @np.errstate(all="ignore")
    def estimate_interval(self, estimand: Estimand) -> IntervalEstimate:
        """The point estimate is always the value at the fitted coefficients."""
        if self.draws is None:
            parts = map(self._apply_delta_method, estimand.split_rows(DELTA_METHOD_CELLS_PER_ROW))
        else:
            parts = map(self._simulate_interval, estimand.split_rows(len(self.draws)))
        return IntervalEstimate.concatenate_rows(parts)

    @np.errstate(all="ignore")
    def estimate_means(self, predictor: Predictor) -> IntervalEstimate:
        """Transform the limits of the only linear predictor, or else those of each logit."""
        means = self.estimate_interval(CaseEstimand((predictor,)))
        if self.draws is None and len(predictor.offset) == 1:
            eta = self.estimate_linear_predictor(predictor)
            limits = [eta.lower, eta.upper]
            if self.is_sign_fixed:
                zero = np.copysign(0, eta.estimate)
                limits = [np.where(x * eta.estimate < 0, zero, x) for x in limits]
            limits = [predictor.inverse_link(x.T).T for x in limits]
            means = means._replace(lower=np.minimum(*limits), upper=np.maximum(*limits))
        elif self.draws is None and self.mean_sums_to_one:
            logits = self.convert_to_logits(means)
            lower, upper = (
                np.where(np.isinf(logits.estimate), means.estimate, scipy.special.expit(limit))
                for limit in (logits.lower, logits.upper)
            )
            means = means._replace(lower=lower, upper=upper)
        return self.clip_means(means)

    def estimate_linear_predictor(self, predictor: Predictor, row: int = 0) -> IntervalEstimate:
        selected = predictor.replace_inverse_link(lambda eta: eta[row : row + 1])
        return self.estimate_interval(CaseEstimand((selected,)))

    def clip_means(self, means: IntervalEstimate) -> IntervalEstimate:
        """Clip to [0, 1] if the means are probabilities."""
        return means.clip_to_unit_interval() if self.mean_sums_to_one else means

    @np.errstate(all="ignore")
    def convert_to_logits(self, probabilities: IntervalEstimate) -> IntervalEstimate:
        p = probabilities.estimate
        # The sum of the other probabilities avoids the cancellation in 1 - p.
        q: Array = p @ (1 - np.eye(p.shape[1])) if self.mean_sums_to_one else 1 - p
        logits = self._build_wald_interval(np.log(p / q), probabilities.standard_error / (p * q))
        if self.draws is None:
            return logits
        lower, upper = map(scipy.special.logit, (probabilities.lower, probabilities.upper))
        return logits._replace(lower=lower, upper=upper)

    def compute_percentile_limits(self, simulated: Array) -> Array:
        """Return (2, outcomes, rows), for `simulated` of shape (outcomes, draws, rows)."""
        probabilities = [0.5 - self.level / 2, 0.5 + self.level / 2]
        return np.asarray(np.quantile(simulated, probabilities, axis=1))

    def _build_wald_interval(self, estimate: Array, standard_error: Array) -> IntervalEstimate:
        margin = self.critical_value * standard_error
        return IntervalEstimate(estimate, standard_error, estimate - margin, estimate + margin)

    def _apply_delta_method(self, estimand: Estimand) -> IntervalEstimate:
        estimate = estimand.evaluate_point(self.coefficients)
        if self.covariance_factor is None:
            return self._build_wald_interval(estimate, np.full(estimate.shape, np.nan))
        jacobian = estimand.evaluate_jacobian(self.coefficients)
        factor = propagate_covariance_factor(jacobian, self.covariance_factor)
        return self._build_wald_interval(estimate, np.linalg.norm(factor, axis=2))

    def _simulate_interval(self, estimand: Estimand) -> IntervalEstimate:
        assert self.draws is not None
        simulated = estimand.evaluate_draws(self.draws)
        lower, upper = self.compute_percentile_limits(simulated)
        estimate = estimand.evaluate_point(self.coefficients)
        return IntervalEstimate(estimate, simulated.std(axis=1, ddof=1).T, lower.T, upper.T)
