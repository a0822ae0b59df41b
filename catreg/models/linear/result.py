"""The result of `lm`."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Unpack

import numpy as np
import pandas as pd
import scipy

from catreg.arrays import Array, TableLike, VectorArgument
from catreg.data.arguments import make_data_arguments
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.formula.formulas import as_formula
from catreg.inference import coefci
from catreg.inference.coefficients import ParmArgument
from catreg.inference.covariance import VcovArgument
from catreg.models.binary.result import Glm, GlmSummary
from catreg.models.numbers import CallableFloat
from catreg.models.prediction_list import PredictionList
from catreg.summaries.linear import LinearLayout
from catreg.summaries.summary import StataOptions, SummaryStyle, build_styled_table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearModel(Glm):
    @property
    def layout(self) -> LinearLayout:
        return LinearLayout(self, self.family.family, self.family.link, False)

    @property
    def sigma(self) -> CallableFloat:
        """The residual standard deviation."""
        return CallableFloat(self.dispersion**0.5)

    @property
    def r_squared(self) -> float:
        return self.layout.r_squared

    @property
    def adj_r_squared(self) -> float:
        return self.layout.adjusted_r_squared

    @property
    def fstatistic(self) -> pd.Series:
        return pd.Series(self.layout.f_test, ["value", "numdf", "dendf"])

    def summary(
        self,
        digits: int | None = None,
        *,
        dispersion: float | None = None,
        correlation: bool = False,
        style: SummaryStyle = "R",
        **options: Unpack[StataOptions],
    ) -> GlmSummary:
        if dispersion is not None or correlation:
            return super().summary(
                digits, dispersion=dispersion, correlation=correlation, style=style, **options
            )
        residuals, is_weighted = None, False
        if self.training is not None:
            residuals = self._remove_padding(self.residuals("pearson"))
            is_weighted = bool(np.ptp(self.training_data.weights))
        formatter = partial(
            self.layout.format_summary, residuals=residuals, is_weighted=is_weighted
        )
        table = build_styled_table(self, digits, style, **options)
        return GlmSummary(self, digits, table, formatter)

    def confint(  # type: ignore[override]
        self, parm: ParmArgument = None, level: float = 0.95, *, vcov: VcovArgument = None
    ) -> pd.DataFrame:
        """Return intervals from the t distribution."""
        return coefci(self, parm, level, vcov=vcov)

    def residuals(self, type: str = "working") -> Any:
        return super().residuals(type)

    def predict(
        self,
        newdata: TableLike | None = None,
        type: str = "response",
        se_fit: bool = False,
        *,
        interval: str = "none",
        level: float = 0.95,
        weights: VectorArgument | None = None,
    ) -> Any:
        """Predict as R's `predict.lm` does; `weights` are those of the new observations."""
        interval = match_argument("interval", interval, ("none", "confidence", "prediction"))
        type = match_argument("type", type, ("response", "link", "terms"))
        if interval == "none":
            return super().predict(newdata, type, se_fit)
        if type == "terms":
            raise CatregError('interval requires type="response". For terms, pass se_fit=True.')
        if not isinstance(level, Real) or not 0 < level < 1:
            raise CatregError(f"level={level!r} must be between 0 and 1.")
        prediction = super().predict(newdata, "response", se_fit=True)
        values, variances = prediction.fit, prediction.se_fit**2
        if interval == "prediction":
            variances = variances + self.dispersion / self._read_new_weights(newdata, weights)
        df = self.statistics.df_residual
        margins = scipy.special.stdtrit(df, (1 + level) / 2) * np.sqrt(variances)
        frame = pd.DataFrame({"fit": values, "lwr": values - margins, "upr": values + margins})
        if not se_fit:
            return frame
        return PredictionList({"fit": frame, "se.fit": prediction.se_fit})

    def _read_new_weights(
        self, newdata: TableLike | None, weights: VectorArgument | None
    ) -> Array | float:
        if weights is None:
            if newdata is None:
                data = self.training_data
                return data.cases.to_series(data.weights).to_numpy()
            if "weights" in self.call.expressions:
                emit_warning(
                    "The fit is weighted, but the prediction intervals assume a weight of 1. Pass "
                    "weights for the rows of newdata."
                )
            return 1.0
        if isinstance(weights, Real) and float(weights) > 0:
            return float(weights)
        if newdata is None:
            raise CatregError("weights must be one positive number, unless newdata is passed.")
        arguments = make_data_arguments(newdata, weights=weights, na_action="fail")
        return np.asarray(arguments.build_frame(None, [as_formula("~ 1").expand_terms()]).weights)
