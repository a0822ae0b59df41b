"""Predicted probabilities, slopes and contrasts, with their uncertainty.

`marginaleffects/`, `effect_displays/` and `ggeffects/` follow R's marginaleffects, effects and
ggeffects packages. They and the smaller tools in this directory are built on `engine/`.
"""

from catreg.prediction.choices import effects, logsum, market_shares, wtp
from catreg.prediction.damisc import central
from catreg.prediction.effect_displays.interface import (
    Effect,
    allEffects,
    effect,
    predictorEffect,
    predictorEffects,
)
from catreg.prediction.ggeffects.interface import ggpredict
from catreg.prediction.grid_curves import probability_curves
from catreg.prediction.marginaleffects.datagrids import datagrid
from catreg.prediction.marginaleffects.interface import (
    avg_comparisons,
    avg_predictions,
    avg_slopes,
    comparisons,
    predictions,
    slopes,
)

__all__ = [
    "Effect",
    "allEffects",
    "avg_comparisons",
    "avg_predictions",
    "avg_slopes",
    "central",
    "comparisons",
    "datagrid",
    "effect",
    "effects",
    "ggpredict",
    "logsum",
    "market_shares",
    "predictions",
    "predictorEffect",
    "predictorEffects",
    "probability_curves",
    "slopes",
    "wtp",
]
