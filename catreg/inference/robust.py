"""Sandwich covariances, which remain consistent when the likelihood is misspecified.

Scores are multiplied by the model's covariance factor, so that the bread is the identity.
"""

from itertools import combinations, compress

import numpy as np
import pandas as pd

from catreg.arguments import require_defaults
from catreg.arrays import Array, Integers, Mask
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit, require_independent_cases
from catreg.core.residuals import compute_pearson_residuals
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.inference.clusters import (
    ClusterArgument,
    count_observations,
    encode_clusters,
    sum_by_cluster,
)
from catreg.inference.covariance_factor import SignedFactor, is_ill_conditioned
from catreg.inference.leverage import (
    CLUSTER_LEVERAGE_POWERS,
    compute_cluster_corrections,
    compute_leverage_divisors,
)
from catreg.inference.working_weights import compute_working_weights, rescale_scores

CLUSTER_HC_TYPES = ("HC", "HC0", "HC1", "HC2", "HC3")
HC_TYPES = (*CLUSTER_HC_TYPES, "HC4", "HC4m", "HC5")


def estfun(x: FittedModel) -> pd.DataFrame:
    """Return each case's weighted gradient of the log-likelihood, like `sandwich::estfun`.

    Parameters
    ----------
    x
        A fitted model.

    Returns
    -------
    DataFrame
        A row for each case, and a column for each coefficient that is not aliased.

    Examples
    --------
    >>> estfun(clm("rating ~ temp", data("wine"))).shape
    (72, 5)
    """
    fit = require_fit(x, "estfun")
    scores: Array = fit.compute_scores()[:, _find_estimated(fit)] / _estimate_score_dispersion(fit)
    return pd.DataFrame(scores, fit.training_data.cases.index, _list_estimated_labels(fit))


def bread(x: FittedModel) -> pd.DataFrame:
    """Return the covariance times the number of observations, like R's `sandwich::bread`.

    Parameters
    ----------
    x
        A fitted model.

    Returns
    -------
    DataFrame
        A row and a column for each coefficient that is not aliased.

    Examples
    --------
    >>> bread(clm("rating ~ temp", data("wine"))).loc["tempwarm", "tempwarm"].round(2).item()
    18.94
    """
    fit = require_fit(x, "bread")
    observation_count = count_observations(fit).sum()
    return _build_covariance(
        fit, np.eye(fit.rank) * observation_count * _estimate_score_dispersion(fit)
    )


def sandwich(
    x: FittedModel, *, adjust: bool = False, weight_type: str | None = None
) -> pd.DataFrame:
    """Return the Huber-White covariance, like R's `sandwich::sandwich`.

    Parameters
    ----------
    x
        A fitted model with independent cases.
    adjust
        Whether to multiply by n / (n - k), for n observations and k parameters.
    weight_type
        "frequency" counts a weight as repeated rows, and "sampling" counts each row once. The
        default is "frequency" if the weights are integers whose sum is the model's `nobs`.

    Returns
    -------
    DataFrame
        A row and a column for each coefficient that is not aliased.

    Examples
    --------
    >>> sandwich(clm("rating ~ temp + contact", data("wine"))).iloc[-2:, -2:].round(4)
                tempwarm  contactyes
    tempwarm      0.2358      0.0266
    contactyes    0.0266      0.2403
    """
    return _compute_hc_covariance(x, "sandwich", "HC1" if adjust else "HC0", weight_type)


def vcovHC(
    x: FittedModel,
    type: str | None = None,
    *,
    sandwich: bool = True,
    weight_type: str | None = None,
) -> pd.DataFrame:
    """Return the sandwich with a small-sample correction, like R's `sandwich::vcovHC`.

    Parameters
    ----------
    x
        A fitted model with independent cases.
    type
        "HC0" or "HC1" for any model. "HC2" to "HC5" and "HC4m" use each row's leverage, and so
        require at most two outcomes, for which the default is "HC3", as in R; otherwise "HC0".
    sandwich
        Only R's default is supported.
    weight_type
        "frequency" or "sampling"; see `sandwich`.

    Returns
    -------
    DataFrame
        A row and a column for each coefficient that is not aliased.

    Examples
    --------
    >>> fit = glm("partic != 'not.work' ~ hincome", binomial, data("Womenlf"))
    >>> np.sqrt(np.diag(vcovHC(fit, type="HC1"))).round(4).tolist()
    [0.3051, 0.0198]
    """
    fit = require_fit(x, "vcovHC")
    require_defaults({"sandwich": sandwich}, sandwich=True)
    default_type = "HC3" if len(fit.outcomes) <= 2 else "HC0"
    hc_type = match_argument("type", type or default_type, HC_TYPES)
    return _compute_hc_covariance(fit, "vcovHC", hc_type, weight_type)


def vcovOPG(
    x: FittedModel, adjust: bool = False, *, weight_type: str | None = None
) -> pd.DataFrame:
    """Return the inverse of the outer product of the gradients, like R's `sandwich::vcovOPG`.

    Parameters
    ----------
    x
        A fitted model with independent cases.
    adjust
        Whether to multiply by n / (n - k), for n observations and k parameters.
    weight_type
        "frequency" or "sampling"; see `sandwich`.

    Returns
    -------
    DataFrame
        A row and a column for each coefficient that is not aliased.

    Examples
    --------
    >>> vcovOPG(clm("rating ~ temp", data("wine"))).loc["tempwarm", "tempwarm"].round(3).item()
    0.314
    """
    fit = require_fit(x, "vcovOPG")
    scores: Array = _compute_whitened_scores(fit, "vcovOPG") / _estimate_score_dispersion(fit)
    counts = count_observations(fit, weight_type)
    outer_product: Array = scores.T @ (scores / counts[:, None])
    if np.linalg.matrix_rank(outer_product, rtol=1e-12, hermitian=True) < fit.rank:
        raise CatregError(
            "The outer product of the gradients is singular: there are too few cases. Use vcov()."
        )
    correction = _compute_df_correction(fit, counts.sum()) if adjust else 1
    return _build_covariance(fit, np.linalg.inv(outer_product) * correction)


def vcovCL(
    x: FittedModel,
    cluster: ClusterArgument | None = None,
    type: str | None = None,
    sandwich: bool = True,
    fix: bool = False,
    *,
    cadjust: bool = True,
    multi0: bool = False,
    weight_type: str | None = None,
) -> pd.DataFrame:
    """Return the cluster-robust covariance, like R's `sandwich::vcovCL`.

    Parameters
    ----------
    x
        A fitted model with independent cases.
    cluster
        A formula, a column name, or one value for each row of the data or each fitted row.
        Several variables give multiway clustering. By default, each observation is a cluster.
    type
        "HC0" (the default) or "HC1"; with at most two outcomes, also "HC2" or "HC3".
    sandwich
        Only R's default is supported.
    fix
        Whether to set negative eigenvalues, which multiway clustering can give, to zero.
    cadjust
        Whether to multiply by G / (G - 1), for G clusters.
    multi0
        Whether multiway clustering uses HC0 for the intersection of all the cluster variables.
    weight_type
        "frequency" or "sampling"; see `sandwich`.

    Returns
    -------
    DataFrame
        A row and a column for each coefficient that is not aliased.

    Examples
    --------
    >>> fit = clm("rating ~ temp + contact", data("wine"))
    >>> np.sqrt(np.diag(vcovCL(fit, "~ judge")))[-2:].round(3).tolist()
    [0.354, 0.434]
    """
    fit = require_fit(x, "vcovCL")
    require_defaults({"sandwich": sandwich}, sandwich=True)
    scores = _compute_whitened_scores(fit, "vcovCL")
    hc_type = match_argument("type", type or "HC0", CLUSTER_HC_TYPES)
    uses_leverage = hc_type in CLUSTER_LEVERAGE_POWERS
    counts = count_observations(fit, weight_type)
    total_count = float(counts.sum())
    df_correction = 1.0
    if hc_type == "HC1":
        df_correction = _compute_df_correction(fit, total_count) * (total_count - 1) / total_count

    def scale_meat(meat: Array, cluster_count: float) -> Array:
        adjustment = cluster_count / (cluster_count - 1) if cadjust else 1
        if uses_leverage:
            adjustment *= (cluster_count - 1) / cluster_count
        return np.asarray(meat * adjustment * df_correction)

    def compute_cluster_meat(codes: Integers) -> Array:
        sums = sum_by_cluster(scores, codes)
        if uses_leverage:
            sums += compute_cluster_corrections(fit, scores, counts, codes, hc_type)
        return scale_meat(sums.T @ sums, len(sums))

    if cluster is None:
        case_meat = _compute_meat(fit, scores, counts, hc_type if uses_leverage else "HC0")
        meat = scale_meat(case_meat, total_count)
    else:
        variables, meat = encode_clusters(fit, cluster), np.zeros((fit.rank, fit.rank))
        # By inclusion-exclusion, a pair of cases that shares several clusters is counted once.
        for subset_size in range(1, len(variables) + 1):
            for subset in combinations(variables, subset_size):
                if multi0 and subset_size == len(variables) > 1:
                    term = _compute_meat(fit, scores, counts, "HC0")
                else:
                    term = compute_cluster_meat(_combine_cluster_codes(subset))
                meat += term if subset_size % 2 else -term
    signed = _factorize_sandwich(fit, meat)
    if fix and signed.is_indefinite:
        signed = _clip_negative_eigenvalues(fit, signed)
    return signed.to_frame(_list_estimated_labels(fit))


def _estimate_score_dispersion(fit: FittedModel) -> float:
    """For a numeric response, R averages the squared Pearson residuals by working weight."""
    if fit.spec.family.mean_sums_to_one or not fit.statistics.estimates_dispersion:
        return fit.statistics.dispersion
    weights = compute_working_weights(fit, fit.build_predictor())
    squares = compute_pearson_residuals(fit)[weights > 0, 0] ** 2
    return float(np.average(squares, weights=weights[weights > 0]))


def _clip_negative_eigenvalues(fit: FittedModel, signed: SignedFactor) -> SignedFactor:
    if is_ill_conditioned(fit.solution.covariance_factor[~np.isnan(fit.standard_errors)]):
        # The eigenvalues of the product would be rounding error, so clip those of the meat.
        return signed.clip_negative()
    matrix = signed.compute_matrix()
    is_identified: Mask = ~np.isnan(matrix.diagonal())
    embedding = np.where(is_identified[:, None], np.eye(len(matrix))[:, is_identified], np.nan)
    block = matrix[np.ix_(is_identified, is_identified)]
    return SignedFactor.from_sandwich(embedding, block, rtol=0).clip_negative()


def _find_estimated(fit: FittedModel) -> Mask:
    """As in R, the results of this module omit the aliased coefficients."""
    return ~np.isnan(fit.estimate.coefficients)


def _list_estimated_labels(fit: FittedModel) -> list[str]:
    return list(compress(fit.spec.labels, _find_estimated(fit)))


def _build_covariance(fit: FittedModel, meat: Array) -> pd.DataFrame:
    return _factorize_sandwich(fit, meat).to_frame(_list_estimated_labels(fit))


def _factorize_sandwich(fit: FittedModel, meat: Array) -> SignedFactor:
    # The bread is model-based even if the estimate has another covariance.
    return SignedFactor.from_sandwich(fit.solution.covariance_factor[_find_estimated(fit)], meat)


def _compute_whitened_scores(fit: FittedModel, tool: str) -> Array:
    require_independent_cases(fit, tool)
    if fit.estimate.convergence.infinite.any():
        emit_warning(
            f"The data is separated, so {tool}() gives small and meaningless variances to the "
            'infinite estimates. Use confint() with method="profile".'
        )
    return rescale_scores(
        fit, fit.solution.compute_scores() @ fit.solution.finite_covariance_factor
    )


def _compute_hc_covariance(
    fit: FittedModel, tool: str, hc_type: str, weight_type: str | None
) -> pd.DataFrame:
    scores = _compute_whitened_scores(fit, tool)
    meat = _compute_meat(fit, scores, count_observations(fit, weight_type), hc_type)
    return _build_covariance(fit, meat)


def _compute_df_correction(fit: FittedModel, observation_count: float) -> float:
    if observation_count <= fit.rank:
        raise CatregError(
            "The correction n / (n - k) requires more observations than parameters, but "
            f"n={observation_count:g} and k={fit.rank}."
        )
    return observation_count / (observation_count - fit.rank)


def _compute_meat(fit: FittedModel, scores: Array, counts: Array, hc_type: str) -> Array:
    multipliers: Array = 1 / counts
    if hc_type == "HC1":
        multipliers *= _compute_df_correction(fit, counts.sum())
    elif hc_type not in ("HC", "HC0"):
        multipliers /= compute_leverage_divisors(fit, counts, hc_type)
    scaled_scores: Array = scores * multipliers[:, None]
    return np.asarray(scores.T @ scaled_scores)


def _combine_cluster_codes(variables: tuple[Integers, ...]) -> Integers:
    codes = variables[0]
    for other_codes in variables[1:]:
        pair_codes: Integers = codes * (other_codes.max() + 1) + other_codes
        codes = pd.factorize(pair_codes)[0]
    return codes
