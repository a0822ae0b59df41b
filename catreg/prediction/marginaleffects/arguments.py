"""The types of the arguments that `predictions`, `comparisons` and `slopes` share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import pandas as pd
from numpy.typing import ArrayLike

from catreg.arrays import Array, TableLike, VectorArgument
from catreg.inference.covariance import VcovArgument
from catreg.prediction.engine.case_frames import DeriveArgument
from catreg.prediction.engine.intervals import SeedArgument
from catreg.prediction.marginaleffects.datagrids import GridSpec

type NewdataArgument = TableLike | GridSpec | str | None
type VariablesArgument = str | Sequence[str] | Mapping[str, Any] | None
type ByArgument = bool | str | Sequence[str] | None
type WeightsArgument = bool | VectorArgument | None
type TransformArgument = str | Callable[[Array], ArrayLike] | None
type HypothesisArgument = float | str | Sequence[str] | ArrayLike | pd.DataFrame | None


class MarginalOptions(TypedDict, total=False):
    """`predictions` documents them, and `MarginalTableBuilder` has their defaults."""

    vcov: VcovArgument
    conf_level: float
    level: float | None
    type: str | None
    wts: WeightsArgument
    transform: TransformArgument
    hypothesis: HypothesisArgument
    df: float | str
    sims: int | None
    seed: SeedArgument
    derive: DeriveArgument
    byfun: None
    cross: Literal[False]
    equivalence: None
    numderiv: object
