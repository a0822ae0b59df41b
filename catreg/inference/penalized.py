"""Inference with `firth=True`, where Wald tests are unreliable (Heinze and Schemper 2002)."""

import textwrap
from collections.abc import Hashable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from catreg.arrays import Array, Mask
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.errors import CatregError
from catreg.inference.comparability import list_offset_labels, list_parameter_keys
from catreg.inference.covariance import VcovArgument, parse_vcov
from catreg.inference.distributions import compute_chi_squared_p
from catreg.inference.nesting import is_nested
from catreg.optimize.solution import Solution
from catreg.progress import map_with_progress
from catreg.settings import get_option

PENALIZED_NOTE = (
    "Firth's penalised likelihood: p-values are from penalised likelihood-ratio tests, and "
    "intervals from the penalised profile."
)
_REFIT_CACHES: WeakKeyDictionary[Solution, dict[Hashable, float]] = WeakKeyDictionary()


def format_penalized_note() -> list[str]:
    return textwrap.wrap(PENALIZED_NOTE, get_option("width"), subsequent_indent="  ")


def get_refit_cache(solution: Solution) -> dict[Hashable, float]:
    """Return the cache of results that require refits and depend only on `solution`."""
    return _REFIT_CACHES.setdefault(solution, {})


def uses_penalized_tests(fit: FittedModel, vcov: VcovArgument = None) -> bool:
    """Return False if `vcov` is a covariance, because that requests Wald tests."""
    return parse_vcov(vcov) is None and fit.estimate.is_penalized


def compute_ratio_p_values(fit: FittedModel, is_tested: Mask | None = None) -> Array:
    """Test each coefficient against zero by the (penalized) likelihood ratio; NaN if aliased."""
    if fit.estimate.p_values is not None:
        return fit.estimate.p_values
    if is_tested is None and (components := get_components(fit)):
        return np.concatenate([compute_ratio_p_values(x) for x in components.values()])
    solution, refit_cache = fit.solution, get_refit_cache(fit.solution)
    is_estimated: Mask = ~np.isnan(fit.estimate.coefficients)

    def compute_statistic(index: int) -> float:
        if (key := ("ratio", index)) not in refit_cache:
            is_free = is_estimated.copy()
            is_free[index] = False
            refit_cache[key] = 2 * (solution.loglik - solution.refit_constrained(is_free).loglik)
        return refit_cache[key]

    is_tested = is_estimated if is_tested is None else is_estimated & is_tested
    indices = np.flatnonzero(is_tested).tolist()
    statistics: Array = np.full(len(is_estimated), np.nan)
    statistics[indices] = map_with_progress(compute_statistic, indices, "Testing")
    return compute_chi_squared_p(statistics / fit.statistics.dispersion, 1)


def apply_common_penalty(fits: Sequence[FittedModel]) -> list[FittedModel]:
    """Give penalized fits their maximum under the penalty of the largest, as `drop1` does.

    Penalties of different dimensions would make the maxima incomparable.
    """
    is_penalized = [fit.estimate.is_penalized for fit in fits]
    if not any(is_penalized):
        return list(fits)
    if not all(is_penalized):
        raise CatregError(
            "Only some of the models have firth=True, so their likelihoods are not comparable. "
            "Fit all the models with the same value of firth."
        )
    largest = max(fits, key=lambda fit: fit.rank)
    return [fit if fit is largest else _refit_as_submodel(fit, largest) for fit in fits]


def _refit_as_submodel(fit: FittedModel, largest: FittedModel) -> FittedModel:
    if not is_nested(fit, largest):
        return fit
    keys = set(list_parameter_keys(fit))
    is_shared = np.array([key in keys for key in list_parameter_keys(largest)])
    if is_shared.sum() != len(keys) or list_offset_labels(fit) != list_offset_labels(largest):
        raise CatregError(
            "With firth=True, a likelihood-ratio test requires the coefficients of the smaller "
            "model to be a subset of those of the larger. Write the larger formula as the smaller "
            "one plus other terms, such as x + I(x^2) for poly(x, 2)."
        )
    objective_value = largest.solution.refit_constrained(is_shared).loglik
    statistics = replace(fit.statistics, objective_value=objective_value)
    return fit.replace_estimate(replace(fit.estimate, statistics=statistics))
