"""R's generics that read the estimates, the cases and the statistics of a fit."""

from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from catreg.core.keyword_aliases import accept_fit_or_object
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, match_argument
from catreg.models.base import Model
from catreg.models.binary.result import Glm
from catreg.models.generic_protocols import (
    SupportsCoef,
    SupportsCoefMatrix,
    SupportsFitted,
    SupportsResiduals,
    SupportsVcovOptions,
)
from catreg.models.generics.support import require_support
from catreg.models.nested.result import NestedLogit
from catreg.summaries.summary import Summary

type AnyModel = Model[Any, Any] | Summary[Any]


@overload
def coef[**P, R](object: SupportsCoef[P, R], *args: P.args, **options: P.kwargs) -> R: ...
@overload
def coef[R](object: SupportsCoefMatrix[R], *, matrix: Literal[True]) -> R: ...
@overload
def coef(object: NestedLogit, as_matrix: Literal[False]) -> dict[str, pd.Series]: ...
@overload
def coef(object: SupportsCoef[..., Any], *args: object, **options: object) -> Any: ...
@accept_fit_or_object
def coef(object: SupportsCoef[..., Any], *args: Any, **options: Any) -> Any:
    """Return the estimates, like R's ``coef``.

    Parameters
    ----------
    object
        A fitted model, or its summary.
    *args, **options
        Those of ``object.coef``, which the model's page lists.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        In R's shape: a frame for ``multinom``, ``nestedlogit`` and a summary.

    Examples
    --------
    >>> coef(polr("Improved ~ Age", data("Arthritis"))).round(3).to_dict()
    {'Age': 0.042}
    """
    require_support(object, SupportsCoef, "coef")
    return object.coef(*args, **options)


@overload
def vcov[**P, R](object: SupportsVcovOptions[P, R], *args: P.args, **options: P.kwargs) -> R: ...
@overload
def vcov(object: NestedLogit, as_matrix: Literal[True]) -> pd.DataFrame: ...
@overload
def vcov(object: SupportsVcovOptions[..., Any], *args: object, **options: object) -> Any: ...
@accept_fit_or_object
def vcov(object: SupportsVcovOptions[..., Any], *args: Any, **options: Any) -> Any:
    """Return the covariance matrix of all the estimates, like R's ``vcov``.

    Parameters
    ----------
    object
        A fitted model, or the result of ``Boot``.
    *args, **options
        Those of ``object.vcov``, which the model's page lists.

    Returns
    -------
    pandas.DataFrame
        For ``nestedlogit``, a dict of them by dichotomy, unless ``as_matrix=True``.

    Examples
    --------
    >>> vcov(polr("Improved ~ Age", data("Arthritis"))).columns.tolist()
    ['Age', 'None|Some', 'Some|Marked']
    """
    require_support(object, SupportsVcovOptions, "vcov")
    return object.vcov(*args, **options)


@accept_fit_or_object
def deviance(object: AnyModel) -> float:
    """Return the residual deviance, like R's ``deviance``.

    Parameters
    ----------
    object
        A fitted model.

    Returns
    -------
    float
        Relative to the saturated model for ``glm`` and ``vglm``; otherwise -2 times the
        log-likelihood.

    Examples
    --------
    >>> round(deviance(polr("Improved ~ Age", data("Arthritis"))), 2)
    163.68
    """
    require_support(object, Model, "deviance")
    return object.deviance()


@accept_fit_or_object
def nobs(object: AnyModel) -> float:
    """Return the number of observations, like R's ``nobs``.

    Parameters
    ----------
    object
        A fitted model.

    Returns
    -------
    int or float
        The rows for ``glm``, the choice sets for ``mlogit``, and otherwise the sum of the weights.

    Examples
    --------
    >>> nobs(polr("Sat ~ Infl", data("housing"), weights="Freq"))
    1681
    """
    require_support(object, Model, "nobs")
    return object.nobs()


@accept_fit_or_object
def df_residual(object: AnyModel) -> float:
    """Return the residual degrees of freedom, like R's ``df.residual``.

    Parameters
    ----------
    object
        A fitted model.

    Returns
    -------
    int or float
        As R counts them for that model.

    Examples
    --------
    >>> df_residual(polr("Improved ~ Age", data("Arthritis")))
    81
    """
    require_support(object, Model, "df_residual")
    return object.df_residual()


@overload
def fitted[**P, R](object: SupportsFitted[P, R], *args: P.args, **options: P.kwargs) -> R: ...
@overload
def fitted(object: SupportsFitted[..., Any], *args: object, **options: object) -> Any: ...
@accept_fit_or_object
def fitted(object: SupportsFitted[..., Any], *args: Any, **options: Any) -> Any:
    """Return the fitted probabilities, like R's ``fitted``.

    Parameters
    ----------
    object
        A fitted model.
    *args, **options
        Those of ``object.fitted``, which the model's page lists.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        In R's shape for that model, with a row for each case.

    Examples
    --------
    >>> fitted(polr("Improved ~ Age", data("Arthritis"))).shape
    (84, 3)
    """
    require_support(object, SupportsFitted, "fitted")
    return object.fitted(*args, **options)


@overload
def residuals[**P, R](object: SupportsResiduals[P, R], *args: P.args, **options: P.kwargs) -> R: ...
@overload
def residuals(object: Glm, type: Literal["partial"]) -> pd.DataFrame: ...
@overload
def residuals(object: SupportsResiduals[..., Any], *args: object, **options: object) -> Any: ...
@accept_fit_or_object
def residuals(object: SupportsResiduals[..., Any], *args: Any, **options: Any) -> Any:
    """Return the residuals, like R's ``residuals``.

    Parameters
    ----------
    object
        A fitted model.
    *args, **options
        Those of ``object.residuals``, such as ``type``, which the model's page lists.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        A row for each case; except for ``glm``, usually a column for each outcome.

    Examples
    --------
    >>> residuals(glm("Sex ~ Age", binomial, data("Arthritis")), type="pearson").shape
    (84,)
    """
    require_support(object, SupportsResiduals, "residuals")
    return object.residuals(*args, **options)


coefficients = coef
resid = residuals


@accept_fit_or_object
def weights(object: FittedModel, type: str = "prior") -> pd.Series:
    """Return each case's weight, like R's ``weights``.

    Parameters
    ----------
    object
        A fitted model.
    type
        "prior" for the weights times the trials, or "working" for those of a ``glm``.

    Returns
    -------
    pandas.Series
        A value for each case.

    Examples
    --------
    >>> weights(polr("Sat ~ Infl", data("housing"), weights="Freq")).head(3).tolist()
    [21.0, 21.0, 28.0]
    """
    data = require_fit(object, "weights").training_data
    if match_argument("type", type, ("prior", "working")) == "prior":
        return data.cases.to_series(np.array(data.weights))
    if not isinstance(object, Glm):
        raise CatregError("Only a glm has one working weight for each case. Omit type.")
    return data.cases.to_series(np.array(object.weights))
