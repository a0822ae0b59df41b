"""Type aliases for the arrays that pass between the layers, and for users' inputs."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import pandas as pd
from numpy.typing import ArrayLike, NDArray

# numpy's stubs widen most arithmetic, so these aliases document the dtype and do not enforce it.
type Array = NDArray[Any]
type Integers = NDArray[Any]
type Mask = NDArray[Any]
type Rows = slice | Integers


class SupportsColumns(Protocol):
    """A table of another library, such as polars or pyarrow."""

    @property
    def columns(self) -> Any: ...


type TableLike = (
    pd.DataFrame
    | SupportsColumns
    | Mapping[Any, Any]
    | Sequence[Mapping[str, Any]]
    | pd.Series
    | Array
)
type VectorArgument = str | ArrayLike | pd.Series | pd.Index | pd.api.typing.Expression
"""R text that is evaluated in the data, or one value for each row."""
type StartValues = ArrayLike | Mapping[str, float] | pd.Series | pd.DataFrame
type Contrasts = Mapping[str, str | ArrayLike | pd.DataFrame | None]
type Context = Mapping[str, Any]
"""Values and functions that a formula may name."""
