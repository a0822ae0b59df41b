"""One-step approximations to the change in a fit when a case is deleted."""

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.capabilities import get_choice_index
from catreg.core.model import FittedModel
from catreg.core.predictor import MAX_JACOBIAN_CELLS
from catreg.core.requirements import require_independent_cases
from catreg.core.working_residuals import has_working_regression
from catreg.diagnostics.working_regression import WorkingRegression

MIN_INFORMATION_SHARE = 1e-7
"""If a smaller share of the information remains without a case, its deletion is not estimable."""


def dfbeta(model: FittedModel) -> pd.DataFrame:
    """Approximate each case's effect on the coefficients, like R's ``dfbeta``.

    A value is the estimate minus the estimate without the case. For a ``glm`` it is R's, which uses
    deviance residuals. For any other model it is one scoring step on the data without the case,
    and NaN if the case alone determines a coefficient. A weighted row is deleted as a whole.
    A case of ``clogit`` is a stratum, and its step uses the information of all strata.

    Parameters
    ----------
    model
        A fit with independent cases.

    Returns
    -------
    DataFrame
        A row for each case, and a column for each coefficient that is not aliased.

    Examples
    --------
    >>> dfbeta(polr("Improved ~ Age", data("Arthritis"))).shape
    (84, 3)
    """
    require_independent_cases(model, "dfbeta")
    if has_working_regression(model):
        return _label_changes(model, _compute_glm_changes(WorkingRegression(model)))
    return _label_changes(model, _compute_scoring_steps(model))


def dfbetas(model: FittedModel) -> pd.DataFrame:
    """Divide ``dfbeta`` by the standard errors, like R's ``dfbetas``.

    For a ``glm``, as in R, the dispersion in the standard errors is the mean deviance without the
    case, even if the family fixes it at 1. Other models use the standard errors of the fit.

    Parameters
    ----------
    model
        A fit with independent cases.

    Returns
    -------
    DataFrame
        A row for each case, and a column for each coefficient that is not aliased.

    Examples
    --------
    >>> fit = glm("survived ~ age + sex", binomial, data("Donner"))
    >>> dfbetas(fit)["age"].head(3).round(3).tolist()
    [-0.018, -0.06, -0.065]
    """
    require_independent_cases(model, "dfbetas")
    with np.errstate(all="ignore"):
        if not has_working_regression(model):
            return _label_changes(model, _compute_scoring_steps(model) / model.standard_errors)
        regression = WorkingRegression(model)
        unscaled_errors = np.linalg.norm(regression.covariance_factor, axis=1)
        errors = np.outer(regression.deletion_sigma, unscaled_errors)
        return _label_changes(model, _compute_glm_changes(regression) / errors)


def dffits(model: FittedModel) -> pd.Series:
    """Approximate each case's scaled effect on its own fitted value, like R's ``dffits``.

    Parameters
    ----------
    model
        A generalized linear model.

    Returns
    -------
    Series
        A value for each row; NaN at leverage 1.

    Examples
    --------
    >>> dffits(glm("survived ~ age + sex", binomial, data("Donner"))).head(3).round(3).tolist()
    [-0.128, 0.164, 0.105]
    """
    regression = WorkingRegression.from_fit(model, "dffits()")
    leverage = np.where(regression.leverage < 1, regression.leverage, np.nan)
    with np.errstate(all="ignore"):
        values = regression.deletion_residuals * np.sqrt(leverage) / regression.deletion_sigma
    return model.training_data.cases.to_series(values)


def covratio(model: FittedModel) -> pd.Series:
    """Approximate each case's effect on the covariance's determinant, like R's ``covratio``.

    Parameters
    ----------
    model
        A generalized linear model.

    Returns
    -------
    Series
        For each row, the determinant without it divided by the determinant with it.

    Examples
    --------
    >>> covratio(glm("survived ~ age + sex", binomial, data("Donner"))).head(3).round(3).tolist()
    [1.026, 1.018, 1.061]
    """
    regression = WorkingRegression.from_fit(model, "covratio()")
    deviance = (regression.compute_residuals("deviance")[regression.is_included] ** 2).sum()
    with np.errstate(all="ignore"):
        ratios = regression.deletion_sigma**2 * model.statistics.df_residual / deviance
        values = ratios ** regression.is_estimated.sum() / (1 - regression.leverage)
    return model.training_data.cases.to_series(values)


def _compute_glm_changes(regression: WorkingRegression) -> Array:
    factor = regression.covariance_factor
    multipliers = np.sqrt(regression.weights) * regression.deletion_residuals
    return np.asarray(multipliers[:, None] * (regression.design @ factor) @ factor.T)


def _compute_scoring_steps(fit: FittedModel) -> Array:
    """Solve (information - case's expected information) step = case's score, for each case.

    In whitened coordinates the matrix is I - G'G, where G has a row for each outcome, so the
    Woodbury identity reduces each system to the size of the number of outcomes.
    """
    factor, coefficients = fit.solution.finite_covariance_factor, fit.solution.coefficients
    steps: Array = fit.compute_scores() @ factor
    if len(steps) != len(fit.training_data.frame) and get_choice_index(fit) is None:
        # A stratum of matched rows has no vector of outcome probabilities from which to build G.
        return np.asarray(steps @ factor.T)
    predictor, weights = fit.build_predictor(), fit.training_data.weights
    mean, slopes = predictor(coefficients), predictor.differentiate_inverse_link(coefficients)
    # The Pearson residual of a unit difference is the reciprocal of the standard deviation.
    precisions = fit.spec.family.compute_pearson_residuals(mean + 1, mean)
    is_variable = (mean > 1e-12) & (mean != 1)
    row_scales: Array = np.where(is_variable, precisions, 0) * np.sqrt(weights)[:, None]
    block_size = max(1, MAX_JACOBIAN_CELLS // (mean.shape[1] * max(mean.shape[1], len(factor))))
    for start in range(0, len(steps), block_size):
        block = slice(start, start + block_size)
        jacobian = predictor.select_cases(block).compute_jacobian(coefficients, slopes[:, :, block])
        G: Array = np.nan_to_num(jacobian @ factor * row_scales[block, :, None])
        leverages, vectors = np.linalg.eigh(G @ G.mT)
        complements = np.where(1 - leverages > MIN_INFORMATION_SHARE, 1 - leverages, np.nan)
        rotated: Array = vectors.mT @ G
        projections: Array = rotated @ steps[block, :, None] / complements[..., None]
        steps[block] += (rotated.mT @ projections)[..., 0]
    return np.asarray(steps @ factor.T)


def _label_changes(fit: FittedModel, changes: Array) -> pd.DataFrame:
    indices = np.flatnonzero(~np.isnan(fit.estimates))
    changes = np.where(fit.solution.unidentified, np.nan, changes)[:, indices]
    return fit.training_data.cases.to_frame(changes, [fit.spec.labels[i] for i in indices])
