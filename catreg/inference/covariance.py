"""The `vcov` argument, which every tool that uses a covariance accepts, and Wald statistics."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import compress
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from catreg.arrays import Array, Mask
from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_list, format_suggestion
from catreg.inference.covariance_factor import SignedFactor, is_ill_conditioned, read_stored_factor
from catreg.inference.robust import HC_TYPES, vcovCL, vcovHC, vcovOPG

NEGATIVE_VARIANCE_MESSAGE = (
    "vcov is not a covariance matrix: it gives some negative variances. "
    "If it is from vcovCL with several cluster variables, pass fix=True to vcovCL."
)
LOST_PRECISION_MESSAGE = (
    "vcov has lost its precision to rounding: the coefficients are almost perfectly correlated, "
    "as for powers of an uncentred variable. Pass the function or its unmodified result, such as "
    "vcov=sandwich or vcov=sandwich(fit), or centre the variable."
)
NAMED_COVARIANCES: Mapping[str, Callable[[FittedModel], pd.DataFrame] | None] = {
    "classical": None,
    "iid": None,
    "robust": vcovHC,
    "stata": partial(vcovHC, type="HC1"),
    "outer-product": vcovOPG,
    **{name: partial(vcovHC, type=name) for name in HC_TYPES},
}


@runtime_checkable
class SupportsVcov(Protocol):
    """A result that has a covariance matrix, such as that of `Boot`."""

    def vcov(self) -> pd.DataFrame: ...


type CovarianceMatrix = (
    pd.DataFrame | ArrayLike | Mapping[str, pd.DataFrame | ArrayLike] | SupportsVcov
)
"""A mapping holds the diagonal blocks."""
type VcovArgument = str | bool | CovarianceMatrix | Callable[..., CovarianceMatrix] | None
"""A name such as "HC0", clusters such as "~ id", a matrix, or a function of the fit.

None and True select the covariance of the fit's estimate.
"""


def parse_vcov_arguments(vcov: VcovArgument, vcov_: VcovArgument) -> VcovArgument:
    """Parse whichever was passed of `vcov` and `vcov_`, which stands for R's `vcov.`."""
    if vcov is not None and vcov_ is not None:
        raise CatregError("vcov and vcov_ are two names of one argument. Pass only one of them.")
    argument = vcov_ if vcov is None else vcov
    if isinstance(argument, str) and argument == "simulation":
        return argument
    return parse_vcov(argument)


def parse_vcov(vcov: VcovArgument) -> VcovArgument:
    """Convert a name or a cluster formula to a function of the fit, or to None for the default."""
    if not isinstance(vcov, str):
        return None if vcov is True else vcov
    if vcov.lstrip().startswith("~"):
        return partial(vcovCL, cluster=vcov)
    if vcov not in NAMED_COVARIANCES:
        raise CatregError(
            f"vcov={vcov!r} is not available. {format_suggestion(vcov, NAMED_COVARIANCES)} "
            'vcov also accepts a cluster formula such as "~ id", a matrix, or a function of the '
            "fit."
        )
    return NAMED_COVARIANCES[vcov]


def resolve_covariance_factor(
    fit: FittedModel, vcov: VcovArgument = None, used: Mask | None = None
) -> Array:
    """Return F with F F' the covariance; rows are zero where aliased and NaN where unidentified.

    `used` marks the coefficients that the caller combines, by default all. A matrix that has lost
    the precision of their combinations raises `CatregError`.
    """
    model_factor = fit.estimate.covariance_factor
    if (vcov := parse_vcov(vcov)) is None:
        return model_factor
    covariance, is_identified = _evaluate_vcov(fit, vcov), _find_identified(fit)
    matrix = _select_identified_block(fit, covariance)
    candidates = (
        read_stored_factor(covariance),
        SignedFactor.from_factor(model_factor[is_identified]),
    )
    matches = (candidate.match_matrix(matrix) for candidate in candidates if candidate)
    signed = next(filter(None, matches), None)
    if signed is None:
        signed = factorize_covariance(matrix)
        is_used: Mask = is_identified if used is None else is_identified & used
        used_rows = model_factor[is_used], signed.factor[is_used[is_identified]]
        if all(map(is_ill_conditioned, used_rows)):
            raise CatregError(LOST_PRECISION_MESSAGE)
    if signed.is_indefinite:
        raise CatregError(NEGATIVE_VARIANCE_MESSAGE)
    factor = np.zeros((len(is_identified), signed.factor.shape[1]))
    factor[is_identified] = signed.factor
    factor[np.isnan(model_factor).any(axis=1)] = np.nan
    return factor


def resolve_standard_errors(fit: FittedModel, vcov: VcovArgument = None) -> Array:
    """Return the square roots of the diagonal of `vcov`; NaN where aliased or unidentified."""
    if (vcov := parse_vcov(vcov)) is None:
        return fit.standard_errors
    matrix = _select_identified_block(fit, _evaluate_vcov(fit, vcov))
    variances: Array = np.full(len(fit.spec.labels), np.nan)
    variances[_find_identified(fit)] = matrix.diagonal()
    if (variances < 0).any():
        raise CatregError(NEGATIVE_VARIANCE_MESSAGE)
    return np.sqrt(variances)


def propagate_covariance_factor(jacobian: Array, factor: Array) -> Array:
    """Return `jacobian @ factor`, with NaN only where it depends on an unidentified coefficient."""
    is_unidentified: Mask = np.asarray(np.isnan(factor).any(axis=1))
    if not is_unidentified.any():
        return np.asarray(jacobian @ factor)
    is_dependent = jacobian[..., is_unidentified].any(axis=-1, keepdims=True)
    product: Array = jacobian @ np.nan_to_num(factor)
    return np.where(is_dependent, np.nan, product)


def compute_wald_statistic(values: Array, factor: Array) -> tuple[float, int]:
    """Return chi-squared and its df for `values` of covariance F F'. NaN values are omitted."""
    is_estimated: Mask = ~np.isnan(values)
    if not is_estimated.any():
        return 0.0, 0
    rows: Array = factor[is_estimated]
    norms: Array = np.linalg.norm(rows, axis=1)
    norms[norms == 0] = 1
    if not np.isfinite(norms).all():
        return np.nan, len(rows)
    unit_rows: Array = rows / norms[:, None]
    standardized: Array = values[is_estimated] / norms
    whitened, _, rank, _ = np.linalg.lstsq(unit_rows, standardized, rcond=1e-12)
    return float(whitened @ whitened), int(rank)


def _find_identified(fit: FittedModel) -> Mask:
    is_aliased: Mask = np.isnan(fit.estimate.coefficients)
    return ~(is_aliased | fit.estimate.convergence.unidentified)


def factorize_covariance(matrix: Array) -> SignedFactor:
    """Factorize through the correlation matrix, so that the tolerances do not depend on units."""
    variances: Array = np.abs(matrix.diagonal())
    standard_deviations: Array = np.sqrt(variances)
    standard_deviations[standard_deviations == 0] = 1
    correlations: Array = matrix / np.outer(standard_deviations, standard_deviations)
    eigenvalues, eigenvectors = np.linalg.eigh(correlations)
    max_eigenvalue = eigenvalues.max(initial=0)
    if eigenvalues.min(initial=0) < -1e-6 * max_eigenvalue:
        raise CatregError(NEGATIVE_VARIANCE_MESSAGE)
    eigenvalues[eigenvalues < 10 * np.finfo(float).eps * max_eigenvalue] = 0
    factor: Array = standard_deviations[:, None] * eigenvectors * np.sqrt(eigenvalues)
    return SignedFactor.from_factor(factor)


def _evaluate_vcov(fit: FittedModel, vcov: VcovArgument) -> object:
    try:
        covariance = vcov(fit) if callable(vcov) else vcov
    except TypeError as error:
        raise CatregError(f"vcov must be a function of the fit, but it failed: {error}.") from error
    return covariance.vcov() if isinstance(covariance, SupportsVcov) else covariance


def _select_identified_block(fit: FittedModel, covariance: object) -> Array:
    """Validate `covariance`, and return its rows and columns for the identified coefficients."""
    is_identified = _find_identified(fit)
    labels = list(compress(fit.spec.labels, is_identified))
    if isinstance(covariance, Mapping):
        blocks = [np.asarray(block, float) for block in covariance.values()]
        covariance = scipy.linalg.block_diag(*blocks)
    if isinstance(covariance, pd.DataFrame) and not isinstance(covariance.index, pd.RangeIndex):
        rows, columns = covariance.index, covariance.columns
        if missing_labels := [x for x in labels if x not in rows or x not in columns]:
            raise CatregError(
                f"vcov has no entry for {format_list(missing_labels)}. Pass a covariance of this "
                "fit."
            )
        covariance = covariance.loc[labels, labels]
    try:
        matrix = np.asarray(covariance, float)
    except TypeError, ValueError:
        matrix = np.empty(0)
    if matrix.shape == (len(is_identified), len(is_identified)):
        matrix = matrix[np.ix_(is_identified, is_identified)]
    if matrix.shape != (len(labels), len(labels)) or not np.isfinite(matrix).all():
        raise CatregError(
            f"vcov must be a finite {len(labels)} by {len(labels)} matrix, a function of the fit "
            'that returns one, such as sandwich, or a name such as "HC0".'
        )
    return matrix
