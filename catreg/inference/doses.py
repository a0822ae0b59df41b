"""`dose_p`: the value of a predictor at which the response has a given probability."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.capabilities import get_choice_index, get_latent_link, get_link
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, format_list
from catreg.formatting.numbers import format_numbers
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Table
from catreg.inference.coefficients import resolve_parameter_indices
from catreg.inference.covariance import (
    VcovArgument,
    propagate_covariance_factor,
    resolve_covariance_factor,
)


class _LinkFunction(Protocol):
    def compute_predictor(self, mean: Array) -> Array: ...


@runtime_checkable
class _HasMeanLink(Protocol):
    """A family whose link need not be a quantile function, such as the logarithm."""

    @property
    def mean_link(self) -> _LinkFunction: ...


def dose_p(
    obj: FittedModel,
    cf: Sequence[int | str] = (1, 2),
    p: float | Sequence[float] = 0.5,
    *,
    vcov: VcovArgument = None,
) -> Table:
    """Estimate the dose that gives each probability, such as the LD50, like `MASS::dose.p`.

    The other columns of the design, and any offset, are zero.

    Parameters
    ----------
    obj
        A fit of one equation with a link, such as a binomial `glm`.
    cf
        The intercept and the slope of the dose, as labels or one-based indices.
    p
        The probabilities.
    vcov
        A covariance, as in `coeftest`.

    Returns
    -------
    Table
        The `Dose` and its delta-method `SE`, with a row for each of `p`.

    Examples
    --------
    >>> fit = glm("cbind(Menarche, Total - Menarche) ~ Age", binomial, data("menarche"))
    >>> dose_p(fit, p=[0.5, 0.9])["Dose"].round(2).tolist()
    [13.01, 14.35]
    """
    fit = require_fit(obj, "dose_p")
    apply_link, indices = _require_single_link(fit), resolve_parameter_indices(fit, cf)
    if len(indices) != 2 or indices[0] == indices[1]:
        raise CatregError(f"cf={cf!r} must select two coefficients: the intercept and the slope.")
    intercept, slope = fit.estimates[indices]
    if np.isnan([intercept, slope]).any():
        labels = format_list(fit.spec.labels[i] for i in indices)
        raise CatregError(f"The fit could not estimate one of {labels}. Select others with cf.")
    probabilities: Array = np.ravel(p)
    is_numeric = probabilities.dtype.kind in "fiu" and probabilities.size > 0
    if not (is_numeric and ((probabilities > 0) & (probabilities < 1)).all()):
        raise CatregError(f"p={p!r} must be probabilities between 0 and 1, such as 0.5.")
    doses: Array = (apply_link(probabilities.astype(float)) - intercept) / slope
    jacobian = np.zeros((len(doses), len(fit.spec.labels)))
    jacobian[:, indices] = np.column_stack([np.ones(len(doses)), doses]) / -slope
    factor = resolve_covariance_factor(fit, vcov, used=np.asarray(jacobian.any(axis=0)))
    standard_errors = np.linalg.norm(propagate_covariance_factor(jacobian, factor), axis=1)
    rows = [f"p = {text}:" for text in format_numbers(probabilities)]
    return Table(pd.DataFrame({"Dose": doses, "SE": standard_errors}, rows), formatter=format_frame)


def _require_single_link(fit: FittedModel) -> Callable[[Array], Array]:
    has_one_equation = (
        len(fit.outcomes) <= 2
        and not fit.spec.is_ordinal
        and get_choice_index(fit) is None
        and all(parameter.block == "location" for parameter in fit.spec.parameters)
    )
    latent_link = get_latent_link(fit)
    link = get_link(fit) or (latent_link and latent_link.mirror)
    if has_one_equation and link is not None:
        return link.quantile
    if has_one_equation and fit.spec.is_binary and isinstance(fit.spec.family, _HasMeanLink):
        return fit.spec.family.mean_link.compute_predictor
    raise CatregError(
        "dose_p() inverts the link of one equation for a probability, which this model does not "
        "have. Fit a binomial glm(), or write the dose as an expression for deltaMethod()."
    )
