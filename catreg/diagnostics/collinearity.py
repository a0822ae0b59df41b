"""`vif`: generalized variance inflation factors."""

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, emit_warning, format_list, match_argument
from catreg.inference.covariance import VcovArgument, resolve_covariance_factor


def vif(
    mod: FittedModel, type: str = "terms", vcov: VcovArgument = None
) -> pd.Series | pd.DataFrame:
    """Compute variance inflation factors, like R's ``car::vif``.

    A term includes its coefficients in all equations, so the result does not depend on the
    reference outcome.

    Parameters
    ----------
    mod
        A fitted model with at least two terms.
    type
        Only ``"terms"`` is supported.
    vcov
        The covariance of the coefficients: a matrix, a function of the fit, a name such as
        ``"HC0"``, or a cluster formula. By default, that of the fit.

    Returns
    -------
    Series or DataFrame
        A Series if every term has one coefficient. Otherwise Fox and Monette's table, in which
        ``GVIF^(1/(2*Df))`` is comparable across terms and with the square root of a VIF.

    Examples
    --------
    >>> vif(polr("Improved ~ Sex + Treatment + Age", data("Arthritis"))).round(3).to_dict()
    {'Sex': 1.062, 'Treatment': 1.062, 'Age': 1.0}
    """
    match_argument("type", type, ("terms",))
    if len(require_fit(mod, "vif").spec.terms) < 2:
        raise CatregError("vif() compares each term with the others, so it needs two or more.")
    if mod.aliased_columns:
        emit_warning(
            f"vif() omits the aliased {format_list(mod.aliased_columns)}, whose inflation is "
            "infinite. Drop those columns from the model."
        )
    if not mod.spec.has_constant:
        emit_warning(
            "The model has no intercept, so the variance inflation factors may not be meaningful."
        )
    is_slope = np.array([bool(p.term) for p in mod.spec.parameters]) & ~np.isnan(mod.estimates)
    members = np.array([term.members for term in mod.spec.terms]) & is_slope
    factor = resolve_covariance_factor(mod, vcov)[is_slope]
    factor /= np.linalg.norm(factor, axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
    if not np.isfinite(factor).all() or np.linalg.matrix_rank(factor) < len(factor):
        raise CatregError("vif() needs a covariance of full rank, but this one is singular.")
    # det(R11) det(R22) / det(R) is det(R11) times the determinant of that block of R's inverse.
    inverse_factor = np.linalg.inv(np.linalg.qr(factor.T, mode="r"))
    log_gvif = [
        _compute_log_determinant(factor[rows]) + _compute_log_determinant(inverse_factor[rows])
        for rows in members[:, is_slope]
    ]
    df, labels = members.sum(axis=1), [term.label for term in mod.spec.terms]
    gvif = pd.Series(np.exp(log_gvif), labels).where(df > 0)
    if df.max() <= 1:
        return gvif
    return pd.DataFrame({"GVIF": gvif, "Df": df, "GVIF^(1/(2*Df))": gvif ** (0.5 / df.clip(1))})


def _compute_log_determinant(factor: Array) -> float:
    """Return the log-determinant of `factor @ factor.T`."""
    return float(2 * np.log(np.linalg.svd(factor, compute_uv=False)).sum())
