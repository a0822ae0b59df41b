"""The response of a `glm` whose family is not binomial."""

from dataclasses import dataclass

import numpy as np

from catreg.arrays import Array
from catreg.core.case_data import TrainingData
from catreg.data.frame import ModelFrame
from catreg.errors import CatregError, emit_warning
from catreg.families.variances import has_fractions
from catreg.formula.values import Factor, Matrix, as_numbers
from catreg.models.binary.families import GlmFamily
from catreg.models.binary.response import BinomialData

type GlmData = BinomialData | NumericData


@dataclass(frozen=True, eq=False, kw_only=True)
class NumericData(TrainingData):
    y: Array

    @property
    def observed(self) -> Array:
        return self.y[:, None]


def read_numeric_response(frame: ModelFrame, label: str, family: GlmFamily) -> NumericData:
    """Return the response, after checking that it is in the support of `family`."""
    value, variance = frame[label], family.variance_function
    is_categorical = isinstance(value, Factor) and value.kind != "logical"
    if is_categorical or (isinstance(value, Matrix) and len(value.names) > 1):
        raise CatregError(
            f"The response {label} is {'categorical' if is_categorical else 'a matrix'}, but the "
            f"{family.family} family needs one numeric column. Pass family=binomial, or use "
            "multinom()."
        )
    y = np.asarray(value.codes if isinstance(value, Factor) else as_numbers(value), float).ravel()
    (lower, upper), minimum, maximum = variance.mean_range, y.min(), y.max()
    allows_lower = variance.has_boundary_mass or (family.is_quasi and variance.name == "mu^2")
    if not (
        np.isfinite(maximum)
        and maximum <= upper
        and (minimum >= lower if allows_lower else minimum > lower)
    ):
        support = f"{'[' if allows_lower else '('}{lower:g}, {upper:g}{']' if upper == 1 else ')'}"
        raise CatregError(
            f"The response {label} ranges from {minimum:g} to {maximum:g}, but the {family.family} "
            f"family needs values in {support}. Check the data, or choose another family."
        )
    if family.family == "poisson" and has_fractions(y):
        emit_warning(
            f"The response {label} has non-integer counts, so the AIC is infinite. For rates, "
            "model the counts with offset(log(exposure)), or use family=quasipoisson."
        )
    return NumericData(frame=frame, y=y)
