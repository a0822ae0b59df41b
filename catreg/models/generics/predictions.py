"""R's `predict`, with an overload for each common type of prediction."""

from typing import Any, Literal, overload

from catreg.arrays import TableLike
from catreg.core.keyword_aliases import accept_fit_or_object
from catreg.models.generic_protocols import (
    SupportsDefaultPrediction,
    SupportsPredict,
    SupportsPredictionErrors,
    SupportsPredictionType,
)
from catreg.models.generics.support import require_support


@overload
def predict[R](object: SupportsDefaultPrediction[None, R], newdata: None = None) -> R: ...
@overload
def predict[R](object: SupportsDefaultPrediction[TableLike, R], newdata: TableLike) -> R: ...
@overload
def predict[**P, R](
    object: SupportsPredict[P, R],
    newdata: TableLike | None = None,
    *args: P.args,
    **options: P.kwargs,
) -> R: ...
@overload
def predict[R](
    object: SupportsPredictionType[Literal["link"], R],
    newdata: TableLike | None = None,
    *,
    type: Literal["link"],
) -> R: ...
@overload
def predict[R](
    object: SupportsPredictionType[Literal["response"], R],
    newdata: TableLike | None = None,
    *,
    type: Literal["response"],
) -> R: ...
@overload
def predict[R](
    object: SupportsPredictionType[Literal["terms"], R],
    newdata: TableLike | None = None,
    *,
    type: Literal["terms"],
) -> R: ...
@overload
def predict[R](
    object: SupportsPredictionType[Literal["class"], R],
    newdata: TableLike | None = None,
    *,
    type: Literal["class"],
) -> R: ...
@overload
def predict[R](
    object: SupportsPredictionType[Literal["probs"], R],
    newdata: TableLike | None = None,
    *,
    type: Literal["probs"],
) -> R: ...
@overload
def predict[R](
    object: SupportsPredictionErrors[Literal["link"], R],
    newdata: TableLike | None = None,
    type: Literal["link", "response"] = "link",
    *,
    se_fit: Literal[True],
) -> R: ...
@overload
def predict[R](
    object: SupportsPredictionErrors[Literal["terms"], R],
    newdata: TableLike | None = None,
    *,
    type: Literal["terms"],
    se_fit: Literal[True],
) -> R: ...
@overload
def predict(
    object: SupportsPredict[..., Any],
    newdata: TableLike | None = None,
    *args: object,
    **options: object,
) -> Any: ...
@accept_fit_or_object
def predict(object: Any, newdata: TableLike | None = None, *args: Any, **options: Any) -> Any:
    """Return predictions, with the types and defaults of R's ``predict`` for that model.

    Parameters
    ----------
    object
        A fitted model.
    newdata
        By default, the training data. Rows with missing values give missing predictions.
    *args, **options
        Those of ``object.predict``, such as ``type`` and ``se_fit``, which the model's page lists.

    Returns
    -------
    pandas.Series, pandas.DataFrame or a record of them
        In R's shape for that model and ``type``.

    Examples
    --------
    >>> fit = polr("Improved ~ Age", data("Arthritis"))
    >>> predict(fit, {"Age": [30]}, type="probs").round(2)
       None  Some  Marked
    0  0.73  0.12    0.15
    """
    require_support(object, SupportsPredict, "predict")
    return object.predict(newdata, *args, **options)
