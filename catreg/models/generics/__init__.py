"""R's generics whose result differs by model: each calls the method of the same name.

A ParamSpec captures only the first signature of an overloaded method. So where some model overloads
the method, the generic repeats the common variants, and its last overload accepts the others.
"""

from catreg.models.generics.accessors import (
    coef,
    coefficients,
    deviance,
    df_residual,
    fitted,
    nobs,
    resid,
    residuals,
    vcov,
    weights,
)
from catreg.models.generics.predictions import predict
from catreg.models.generics.refits import update
from catreg.models.generics.reports import as_data_frame, summary

__all__ = [
    "as_data_frame",
    "coef",
    "coefficients",
    "deviance",
    "df_residual",
    "fitted",
    "nobs",
    "predict",
    "resid",
    "residuals",
    "summary",
    "update",
    "vcov",
    "weights",
]
