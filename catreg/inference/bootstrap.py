"""`Boot`: the nonparametric bootstrap of cases or clusters."""

import builtins
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd

from catreg.arguments import make_random_generator, require_defaults
from catreg.arrays import Array, Integers
from catreg.core.model import FittedModel
from catreg.core.parameters import make_unique
from catreg.core.requirements import require_independent_cases
from catreg.errors import CatregError, emit_warning, suppress_warnings
from catreg.inference.bootstrap_result import BootstrapResult
from catreg.inference.clusters import (
    ClusterArgument,
    count_observations,
    encode_clusters,
    sum_by_cluster,
)
from catreg.inference.simulation import linearize_replicates, require_draw_count
from catreg.optimize.reweighting import build_reweighted_refit
from catreg.optimize.solution import PointEstimate
from catreg.progress import map_with_progress

MIN_SAFE_SUPPORT_SIZE = 40
"""The probability that a resample omits all of this many cases is negligible."""


def Boot[M: FittedModel](
    object: M,
    f: Callable[[M], builtins.object] | None = None,
    labels: str | Sequence[str] | None = None,
    R: int = 999,
    method: str = "case",
    ncores: int = 1,
    start: bool = False,
    *,
    seed: int | np.random.Generator | None = None,
    cluster: ClusterArgument | None = None,
    weight_type: str | None = None,
) -> BootstrapResult:
    """Refit on resamples of the cases or of clusters, like R's `car::Boot`.

    Resamples without finite estimates are counted and omitted from the summaries.

    Parameters
    ----------
    object
        A converged fit with independent cases.
    f
        Computes the statistics from each refit, which is slower than the default, all parameters.
    labels
        A name for each statistic.
    R
        The number of resamples.
    method
        Only "case" is supported.
    ncores, start
        Accepted so that R calls run; they have no effect.
    seed
        The seed of the random number generator, or a generator.
    cluster
        One variable whose clusters are resampled, as in `vcovCL`.
    weight_type
        "frequency" or "sampling"; see `sandwich`.

    Returns
    -------
    BootstrapResult
        An argument for `summary`, `confint` and `vcov`, and a value for any tool's `vcov=`.

    Examples
    --------
    >>> boot = Boot(clm("rating ~ temp", data("wine"), threshold="equidistant"), R=199, seed=1)
    >>> confint(boot, "tempwarm", type="perc").round(1)
              2.5 %  97.5 %
    tempwarm    1.5     3.4
    """
    fit = object
    require_independent_cases(fit, "Boot")
    require_defaults({"method": method}, method="case")
    if not isinstance(R, Integral) or R < 2:
        raise CatregError(f"R={R!r} must be the number of resamples, such as 999.")
    if f is not None and not callable(f):
        raise CatregError("f must be a function of a fit, such as coef.")
    if not fit.converged or fit.estimate.convergence.infinite.any():
        raise CatregError(
            "The likelihood has no finite maximum, so the resamples have no estimates. "
            'Use confint() with method="profile".'
        )
    resampler = _Resampler.from_fit(fit, cluster, weight_type)
    generator, parameter_count = make_random_generator(seed), len(fit.spec.labels)
    t0 = pd.Series(fit.estimates, fit.spec.labels) if f is None else _flatten_statistics(f(fit))
    require_draw_count("R", R, max(len(t0), parameter_count))
    if labels is not None:
        labels = [labels] if isinstance(labels, str) else labels
        if np.shape(labels) != t0.shape:
            raise CatregError(f"labels must be a list of {len(t0)} names, one for each statistic.")
        t0.index = pd.Index(labels)

    def draw_replicate(_: int) -> tuple[Array, Array]:
        multipliers = resampler.draw_multipliers(generator)
        coefficients = resampler.estimate_coefficients(multipliers)
        if coefficients is None:
            return np.full(parameter_count, np.nan), np.full(len(t0), np.nan)
        if f is None:
            return coefficients, coefficients
        return coefficients, resampler.evaluate_statistics(f, multipliers, len(t0))

    replicates = map_with_progress(draw_replicate, range(R), "Resampling")
    coefficients, t = map(np.array, zip(*replicates, strict=True))
    is_valid = np.isfinite(t[:, t0.notna()]).all(axis=1)
    t[~is_valid] = np.nan
    _report_failures(int(is_valid.sum()), R)
    if f is None:
        jacobian, linearized = np.eye(len(t0)), linearize_replicates(fit, t[is_valid])
    else:
        jacobian, linearized = _estimate_jacobian(coefficients[is_valid], t[is_valid]), t[is_valid]
    acceleration = resampler.compute_acceleration(jacobian)
    return BootstrapResult(t0, pd.DataFrame(t, columns=t0.index), acceleration, linearized)


@dataclass(frozen=True, eq=False)
class _Resampler[M: FittedModel]:
    """Resamples the cases of positive weight, by multiplying their weights."""

    fit: M
    observation_counts: Array
    cluster_codes: Integers | None

    @classmethod
    def from_fit(cls, fit: M, cluster: ClusterArgument | None, weight_type: str | None) -> Self:
        variables = [None] if cluster is None else encode_clusters(fit, cluster)
        if len(variables) > 1:
            raise CatregError(
                f"cluster has {len(variables)} variables, but Boot() resamples by one. "
                "For multiway clustering, use vcovCL()."
            )
        return cls(fit, count_observations(fit, weight_type), variables[0])

    @cached_property
    def scores(self) -> Array:
        return self.fit.solution.compute_scores()

    @cached_property
    def reweighted_refit(self) -> Callable[[Array], PointEstimate]:
        return build_reweighted_refit(self.fit.solution)

    @cached_property
    def small_supports(self) -> list[Integers]:
        """For each parameter whose score is nonzero in only a few cases, their indices."""
        supports = (np.flatnonzero(column) for column in self.scores.T)
        return [cases for cases in supports if 0 < len(cases) < MIN_SAFE_SUPPORT_SIZE]

    def draw_multipliers(self, generator: np.random.Generator) -> Array:
        """Return the factor by which one resample multiplies each case's weight."""
        counts, codes = self.observation_counts, self.cluster_codes
        if codes is None and (total_count := int(counts.sum())) > len(counts):
            return generator.multinomial(total_count, counts / total_count) / counts
        unit_count = len(counts) if codes is None else int(codes.max()) + 1
        drawn_units = generator.integers(unit_count, size=unit_count)
        frequencies = np.bincount(drawn_units, minlength=unit_count).astype(float)
        return frequencies if codes is None else frequencies[codes]

    def estimate_coefficients(self, multipliers: Array) -> Array | None:
        """Return None if the resample does not identify a parameter or does not converge."""
        if not all(multipliers[cases].any() for cases in self.small_supports):
            return None
        refit = self.reweighted_refit(multipliers)
        return refit.coefficients if refit.converged else None

    def evaluate_statistics(
        self, f: Callable[[M], object], multipliers: Array, statistic_count: int
    ) -> Array:
        """Return `f` of a complete refit, or NaN if it fails or returns another length."""
        with suppress_warnings():
            try:
                values = _flatten_statistics(f(self._refit_model(multipliers))).to_numpy()
            except CatregError:
                values = np.empty(0)
        return values if len(values) == statistic_count else np.full(statistic_count, np.nan)

    def compute_acceleration(self, jacobian: Array) -> Array:
        """Return Efron's acceleration, from the skewness of each statistic's influence values."""
        factor, counts = self.fit.solution.covariance_factor, self.observation_counts[:, None]
        influence: Array = self.scores @ factor @ (factor.T @ jacobian)
        if self.cluster_codes is not None:
            influence, counts = sum_by_cluster(influence, self.cluster_codes), np.ones((1, 1))
        squares: Array = influence**2 / counts
        cubes: Array = influence**3 / counts**2
        second_moments, third_moments = squares.sum(axis=0), cubes.sum(axis=0)
        scales: Array = 6 * second_moments**1.5
        return np.asarray(third_moments / np.where(scales > 0, scales, 1))

    def _refit_model(self, multipliers: Array) -> M:
        """Repeat rows, or reweight them if weights are frequencies or cases span several rows."""
        fit, data = self.fit, self.fit.training_data
        is_positive = data.weights > 0
        weights: Array = data.weights[is_positive] * multipliers
        if (row_case_labels := data.row_case_labels) is not None:
            case_weights = pd.Series(weights, data.cases.index[is_positive])
            row_weights = case_weights.reindex(row_case_labels, fill_value=0)
            return fit.refit_same_rows(weights=row_weights.to_numpy())
        rows = data.case_rows[is_positive]
        if self.observation_counts.max() > 1:
            row_count = len(data.frame.environment.data)
            return fit.refit_same_rows(weights=np.bincount(rows, weights.round(), row_count))
        context = dict(fit.call.arguments.get("context") or {})
        context[".rows"] = np.repeat(rows + 1, multipliers.astype(int))
        return fit.refit_same_rows(subset=".rows", context=context)


def _flatten_statistics(value: object) -> pd.Series:
    """Flatten a DataFrame by row, with labels like those of `vcov` for a `multinom`."""
    values = pd.Series(value) if isinstance(value, dict) else value
    array = np.asarray(values)
    if isinstance(values, pd.DataFrame):
        names = [f"{row}:{column}" for row in values.index for column in values.columns]
    elif isinstance(values, pd.Series):
        names = [str(name) for name in values.index]
    else:
        names = [f"V{i + 1}" for i in range(array.size)]
    if array.dtype.kind not in "fiub" or not names:
        raise CatregError(f"f must return numbers, but it returned {type(value).__name__}.")
    return pd.Series(array.astype(float).ravel(), make_unique(names))


def _estimate_jacobian(coefficients: Array, statistics: Array) -> Array:
    """Return (coefficients, statistics): the slopes of a linear regression over the resamples."""
    X: Array = np.nan_to_num(coefficients - coefficients.mean(axis=0))
    Y: Array = np.nan_to_num(statistics - statistics.mean(axis=0))
    scales: Array = np.where(X.any(axis=0), X.std(axis=0), 1)
    slopes: Array = np.linalg.lstsq(X / scales, Y)[0]
    return slopes / scales[:, None]


def _report_failures(valid_count: int, resample_count: int) -> None:
    cause = "they are separated, lack a rare level or outcome, or made f fail"
    if valid_count < 2:
        raise CatregError(f"Nearly all the resamples failed: {cause}. Simplify the model.")
    if valid_count < resample_count:
        emit_warning(
            f"{resample_count - valid_count} of {resample_count} resamples failed and are omitted: "
            f"{cause}. The remaining resamples understate the variance; merge rare levels, or use "
            "confint() on the fit."
        )
