"""The methods that R's generics call. `P` is a method's parameters, and `R` its return type.

The protocols without `P` are for type checkers only; each selects one overload of a method.
"""

from typing import Literal, Protocol, runtime_checkable

from catreg.arrays import TableLike


@runtime_checkable
class SupportsSummary[**P, R](Protocol):
    def summary(self, *args: P.args, **options: P.kwargs) -> R: ...


@runtime_checkable
class SupportsCoef[**P, R](Protocol):
    def coef(self, *args: P.args, **options: P.kwargs) -> R: ...


class SupportsCoefMatrix[R](Protocol):
    def coef(self, *, matrix: Literal[True]) -> R: ...


@runtime_checkable
class SupportsVcovOptions[**P, R](Protocol):
    def vcov(self, *args: P.args, **options: P.kwargs) -> R: ...


@runtime_checkable
class SupportsFitted[**P, R](Protocol):
    def fitted(self, *args: P.args, **options: P.kwargs) -> R: ...


@runtime_checkable
class SupportsResiduals[**P, R](Protocol):
    def residuals(self, *args: P.args, **options: P.kwargs) -> R: ...


@runtime_checkable
class SupportsPredict[**P, R](Protocol):
    def predict(self, newdata: TableLike | None, /, *args: P.args, **options: P.kwargs) -> R: ...


class SupportsDefaultPrediction[N, R](Protocol):
    def predict(self, newdata: N, /) -> R: ...


class SupportsPredictionType[T, R](Protocol):
    def predict(self, newdata: TableLike | None, /, *, type: T) -> R: ...


class SupportsPredictionErrors[T, R](Protocol):
    def predict(self, newdata: TableLike | None, /, *, type: T, se_fit: Literal[True]) -> R: ...


@runtime_checkable
class SupportsAsDataFrame[**P, R](Protocol):
    def as_data_frame(self, *args: P.args, **options: P.kwargs) -> R: ...


@runtime_checkable
class SupportsToFrame[**P, R](Protocol):
    def to_frame(self, *args: P.args, **options: P.kwargs) -> R: ...
