"""R's `update`, for a fit or a formula."""

from typing import overload

from catreg.core.keyword_aliases import accept_fit_or_object
from catreg.core.model import FittedModel
from catreg.formula.formulas import Formula, as_formula
from catreg.models.generics.support import require_support


@overload
def update[F: FittedModel](
    object: F, formula: str | Formula | None = None, **changes: object
) -> F: ...
@overload
def update(object: str | Formula, formula: str | Formula) -> str: ...
@accept_fit_or_object
def update(
    object: FittedModel | str | Formula, formula: str | Formula | None = None, **changes: object
) -> FittedModel | str:
    """Refit with a changed formula or arguments, like R's ``update``.

    A fit stores a copy of its data; pass ``data`` again to use a frame that has changed since.

    Parameters
    ----------
    object
        A fitted model, or a formula to change.
    formula
        The new formula, in which ``.`` stands for that side of the old one.
    **changes
        Arguments of the fitter; None removes one.

    Returns
    -------
    FittedModel or str
        A fit of the same type, or the text of the changed formula.

    Examples
    --------
    >>> update("y ~ x + z", ". ~ . * sex - z:sex")
    'y ~ x + z + sex + x:sex'
    """
    if isinstance(object, str | Formula):
        return str(as_formula(object, parts=4).apply_update(as_formula(formula, parts=4)))
    require_support(object, FittedModel, "update")
    return object.update(formula, **changes)
