"""`confint`: profile-likelihood and Wald intervals, in R's shapes."""

import math
from collections.abc import Sequence
from typing import Any, Protocol, overload, runtime_checkable

import pandas as pd

from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, match_argument
from catreg.inference.coefficients import (
    ParmArgument,
    build_interval_frame,
    compute_wald_limits,
    select_reported_indices,
)
from catreg.inference.covariance import (
    VcovArgument,
    parse_vcov,
    parse_vcov_arguments,
    resolve_standard_errors,
)
from catreg.inference.profile import compute_profile_limits

INTERVAL_METHODS = {"profile": "profile", "Wald": "Wald", "wald": "Wald"}


@runtime_checkable
class SupportsConfint[**P](Protocol):
    """A result that computes its own intervals, such as that of `Boot`."""

    def confint(self, *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame: ...


@overload
def confint(
    object: FittedModel,
    parm: ParmArgument = None,
    level: float = 0.95,
    method: str | None = None,
    *,
    type: str | None = None,
    vcov: VcovArgument = None,
    vcov_: VcovArgument = None,
    test: str = "LRT",
    trace: bool = False,
) -> pd.DataFrame | pd.Series: ...
@overload
def confint[**P](object: SupportsConfint[P], *args: P.args, **kwargs: P.kwargs) -> pd.DataFrame: ...
def confint(object: Any, *args: Any, **kwargs: Any) -> pd.DataFrame | pd.Series:
    """Return confidence intervals, like R's `confint`.

    Parameters
    ----------
    object
        A fit, the result of `Boot`, or the predictions of a `nestedlogit`.
    *args, **kwargs
        For a fit, the parameters below. Otherwise, those of the `confint` method of `object`.
    parm
        Labels, one-based indices or design columns. A profile omits thresholds unless `parm`
        names them.
    level
        The confidence level; 0.95 by default.
    method, type
        "profile" or "Wald". As in R, `glm`, `polr` and `clm` profile by default. A fit with
        `firth=True` profiles its penalized likelihood.
    vcov, vcov_
        A covariance, as in `coeftest`. It implies "Wald".
    test
        The test that a profile inverts: "LRT", or "Rao" for the score test.
    trace
        Accepted so that R calls run; it has no effect.

    Returns
    -------
    DataFrame or Series
        The lower and upper limits; a Series where R returns one profile interval as a vector.
        Under separation, a profile interval has an infinite limit.

    Examples
    --------
    >>> confint(clm("rating ~ temp + contact", data("wine"))).round(3)
                2.5 %  97.5 %
    tempwarm    1.510   3.595
    contactyes  0.616   2.492
    """
    if isinstance(object, FittedModel) and getattr(type(object), "confint", confint) is confint:
        return compute_fit_confint(object, *args, **kwargs)
    if not isinstance(object, SupportsConfint):
        raise CatregError(
            f"confint() takes a fitted model or the result of Boot(), not {type(object).__name__}."
        )
    return object.confint(*args, **kwargs)


def confint_default(
    object: FittedModel, parm: ParmArgument = None, level: float = 0.95, vcov: VcovArgument = None
) -> pd.DataFrame:
    """Return Wald intervals from the normal distribution, like R's `confint.default`.

    Parameters
    ----------
    object
        A fitted model.
    parm
        Labels, one-based indices or design columns; by default, the elements of `coef`.
    level
        The confidence level.
    vcov
        A covariance, as in `coeftest`.

    Returns
    -------
    DataFrame
        The lower and upper limit of each parameter.

    Examples
    --------
    >>> confint_default(polr("Improved ~ Sex", data("Arthritis"))).round(3)
             2.5 %  97.5 %
    SexMale -1.895   0.031
    """
    fit = require_fit(object, "confint_default")
    indices = _select_indices(fit, parm, "Wald")
    limits = compute_wald_limits(fit.estimates, resolve_standard_errors(fit, vcov), level)[indices]
    return build_interval_frame(limits, [fit.spec.labels[i] for i in indices], level)


def compute_fit_confint(
    fit: FittedModel,
    parm: ParmArgument = None,
    level: float = 0.95,
    method: str | None = None,
    *,
    type: str | None = None,
    vcov: VcovArgument = None,
    vcov_: VcovArgument = None,
    test: str = "LRT",
    trace: bool = False,
) -> pd.DataFrame | pd.Series:
    vcov, test = parse_vcov_arguments(vcov, vcov_), match_argument("test", test, ("LRT", "Rao"))
    requested_method = method or type or ("profile" if test == "Rao" else None)
    method = resolve_interval_method(fit, requested_method, vcov)
    if test == "Rao" and method == "Wald":
        raise CatregError('test="Rao" applies only to profile intervals. Omit test or method.')
    indices = _select_indices(fit, parm, method)
    table = compute_parameter_intervals(fit, indices, level, method, vcov, test)
    if len(table) == 1 and method == "profile" and fit.layout.tool_defaults.drops_single_interval:
        return table.iloc[0]
    return table


def resolve_interval_method(
    fit: FittedModel, method: str | None = None, vcov: VcovArgument = None
) -> str:
    """Return "profile" or "Wald": the requested `method`, or else R's default for this model."""
    vcov = parse_vcov(vcov)
    if method is None:
        profiles_by_default = (
            fit.layout.tool_defaults.uses_profile_intervals or fit.estimate.is_penalized
        )
        return "profile" if vcov is None and profiles_by_default else "Wald"
    method = INTERVAL_METHODS[match_argument("method", method, INTERVAL_METHODS)]
    if method == "profile" and vcov is not None:
        raise CatregError('method="profile" does not use vcov. Pass method="Wald", or omit vcov.')
    return method


def compute_parameter_intervals(
    fit: FittedModel,
    indices: Sequence[int],
    level: float = 0.95,
    method: str | None = None,
    vcov: VcovArgument = None,
    test: str = "LRT",
) -> pd.DataFrame:
    """Return a row for each of the parameters at `indices`, in one shape for every model."""
    if resolve_interval_method(fit, method, vcov) == "profile":
        limits = compute_profile_limits(fit, indices, level, test)
    else:
        standard_errors = resolve_standard_errors(fit, vcov)
        df = fit.estimate.test_df if fit.layout.tool_defaults.is_least_squares else math.inf
        limits = compute_wald_limits(fit.estimates, standard_errors, level, df)[list(indices)]
    return build_interval_frame(limits, [fit.spec.labels[i] for i in indices], level)


def _select_indices(fit: FittedModel, parm: ParmArgument, method: str) -> list[int]:
    has_thresholds = method == "Wald" and fit.layout.tool_defaults.coef_has_thresholds
    return select_reported_indices(fit, parm, () if has_thresholds else ("threshold", "nominal"))
