"""Leverage, influence and standardized residuals of models with one residual for each case."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.core.predictor import Predictor
from catreg.core.requirements import require_fit, require_independent_cases
from catreg.core.residuals import compute_deviance_residuals, compute_pearson_residuals
from catreg.errors import CatregError, match_argument
from catreg.inference.working_weights import build_whitened_design, compute_working_weights

MAX_LEVERAGE = 1 - 1e-8
"""A larger leverage is rounded to 1."""


def hatvalues(model: FittedModel) -> pd.Series | pd.DataFrame:
    """Compute each row's leverage, like R's ``hatvalues``.

    The leverages sum to the number of coefficients. A weighted row is one observation, with the
    total leverage of its cases.

    Parameters
    ----------
    model
        A fit of two outcomes or of one mean, or a ``nestedlogit`` fit.

    Returns
    -------
    Series or DataFrame
        A value for each row; for ``nestedlogit``, a column for each dichotomy.

    Examples
    --------
    >>> fit = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, data("menarche"))
    >>> hatvalues(fit).head(3).round(4).tolist()
    [0.0417, 0.0645, 0.0424]
    """
    return _tabulate_measure(model, "hatvalues", attrgetter("leverage"))


def cooks_distance(model: FittedModel) -> pd.Series | pd.DataFrame:
    """Compute Cook's distance of each row, like R's ``cooks.distance``.

    It approximates the change in the estimates if the row is deleted, and is NaN at leverage 1.

    Parameters
    ----------
    model
        A fit of two outcomes or of one mean, or a ``nestedlogit`` fit.

    Returns
    -------
    Series or DataFrame
        A value for each row; for ``nestedlogit``, a column for each dichotomy.

    Examples
    --------
    >>> fit = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, data("menarche"))
    >>> cooks_distance(fit).head(3).round(4).tolist()
    [0.0174, 0.0768, 0.041]
    """
    return _tabulate_measure(model, "cooks_distance", attrgetter("cooks_distance"))


def rstandard(model: FittedModel, type: str = "deviance") -> pd.Series | pd.DataFrame:
    """Standardize the residuals to unit variance, like R's ``rstandard``.

    Parameters
    ----------
    model
        A fit of two outcomes or of one mean, or a ``nestedlogit`` fit.
    type
        ``"deviance"`` or ``"pearson"``.

    Returns
    -------
    Series or DataFrame
        A value for each row; for ``nestedlogit``, a column for each dichotomy.

    Examples
    --------
    >>> fit = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, data("menarche"))
    >>> rstandard(fit).head(3).round(3).tolist()
    [-1.264, -2.105, -1.915]
    """
    residual_type = match_argument("type", type, ("deviance", "pearson"))
    get_residuals = attrgetter(f"{residual_type}_residuals")
    return _tabulate_measure(
        model, "rstandard", lambda x: x.standardize_residuals(get_residuals(x))
    )


def rstudent(model: FittedModel) -> pd.Series | pd.DataFrame:
    """Approximate the deletion residuals by Williams's formula, like R's ``rstudent``.

    Parameters
    ----------
    model
        A fit of two outcomes or of one mean, or a ``nestedlogit`` fit.

    Returns
    -------
    Series or DataFrame
        A value for each row; for ``nestedlogit``, a column for each dichotomy.

    Examples
    --------
    >>> fit = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, data("menarche"))
    >>> rstudent(fit).head(3).round(3).tolist()
    [-1.251, -2.071, -1.895]
    """
    return _tabulate_measure(model, "rstudent", attrgetter("studentized_residuals"))


@dataclass(frozen=True, eq=False)
class _Influence:
    fit: FittedModel

    @cached_property
    def predictor(self) -> Predictor:
        return self.fit.build_predictor()

    @cached_property
    def probabilities(self) -> Array:
        return np.asarray(self.predictor(self.fit.estimates).clip(min=np.finfo(float).tiny))

    @cached_property
    def leverage(self) -> Array:
        """The variance of the fitted proportion divided by that of the observed proportion."""
        # Leverage is defined by the information matrix, even if the estimate was replaced.
        coefficients, predictor = self.fit.solution.information_coefficients, self.predictor
        fit = self.fit.replace_estimate(replace(self.fit.estimate, coefficients=coefficients))
        if fit.spec.family.mean_sums_to_one:
            factor = fit.solution.covariance_factor
            errors = predictor.compute_standard_errors(fit.estimates, factor, True)[:, 1:]
            probabilities = predictor(coefficients).clip(min=np.finfo(float).tiny)
            leverage: Array = fit.training_data.weights * np.prod(errors / probabilities, axis=1)
        else:
            squared_norms = (build_whitened_design(fit, predictor) ** 2).sum(axis=1)
            leverage = compute_working_weights(fit, predictor) * squared_norms
        return np.where(leverage > MAX_LEVERAGE, 1.0, leverage)

    @cached_property
    def leverage_complement(self) -> Array:
        return np.where(self.leverage < 1, 1 - self.leverage, np.nan)

    @cached_property
    def pearson_residuals(self) -> Array:
        if not self.fit.spec.family.mean_sums_to_one:
            return compute_pearson_residuals(self.fit)[:, 0]
        data, p = self.fit.training_data, self.probabilities
        failure, success = self.fit.spec.family.compute_pearson_residuals(data.observed, p).T
        # This equals (y - p) / sqrt(p (1 - p)), without its cancellation where p is near 1.
        residuals: Array = success * np.sqrt(p[:, 0]) - failure * np.sqrt(p[:, 1])
        return np.asarray(np.sqrt(data.weights) * residuals)

    @cached_property
    def deviance_residuals(self) -> Array:
        magnitudes = compute_deviance_residuals(self.fit, self.predictor)
        return np.asarray(np.sign(self.pearson_residuals) * magnitudes)

    @property
    def cooks_distance(self) -> Array:
        squares = self.standardize_residuals(self.pearson_residuals) ** 2
        return np.asarray(squares * self.leverage / self.leverage_complement / self.fit.rank)

    @property
    def studentized_residuals(self) -> Array:
        statistics, deviances = self.fit.statistics, self.deviance_residuals**2
        squares = deviances + self.leverage * self.pearson_residuals**2 / self.leverage_complement
        if statistics.estimates_dispersion:
            deletion_deviance = statistics.deviance - deviances / self.leverage_complement
            squares /= deletion_deviance / (statistics.df_residual - 1)
        return np.asarray(np.sign(self.pearson_residuals) * np.sqrt(squares))

    def standardize_residuals(self, residuals: Array) -> Array:
        variances = self.fit.statistics.dispersion * self.leverage_complement
        return np.asarray(residuals / np.sqrt(variances))


@np.errstate(all="ignore")
def _tabulate_measure(
    fit: FittedModel, tool: str, get_measure: Callable[[_Influence], Array]
) -> pd.Series | pd.DataFrame:
    if components := get_components(require_fit(fit, tool)):
        cases = fit.training_data.cases
        columns = np.full((len(components), len(cases)), np.nan)
        for column, component in zip(columns, components.values(), strict=True):
            in_component = np.isin(cases.indices, component.training_data.cases.indices)
            column[in_component] = get_measure(_Influence(component))
        return cases.to_frame(columns.T, list(components))
    require_independent_cases(fit, tool)
    if len(fit.outcomes) > 2:
        raise CatregError(
            f"{tool}() needs one residual for each case, but a model of {len(fit.outcomes)} "
            "outcomes has several. Apply it to a glm() of two outcomes, or to nestedlogit()."
        )
    return fit.training_data.cases.to_series(get_measure(_Influence(fit)))
