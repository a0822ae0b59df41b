"""R's control lists for `polr`, `clm` and `clmm`."""

from collections.abc import Collection, Mapping
from typing import Any

from catreg.arguments import require_known_keys
from catreg.errors import CatregError, match_argument

SHARED_NAMES = ("method", "trace", "maxIter", "gradTol", "maxLineIter")
CLM_CONTROL_NAMES = (
    *SHARED_NAMES,
    *("sign_location", "sign_nominal", "relTol", "tol", "maxModIter", "convergence"),
)
CLMM_CONTROL_NAMES = (
    *SHARED_NAMES,
    *("useMatrix", "innerCtrl", "checkRanef", "eval_max", "iter_max", "rel_tol"),
)
R_METHODS = ("Newton", "ucminf", "nlminb", "optim")


def clm_control(
    *,
    method: str | None = None,
    sign_location: str | None = None,
    sign_nominal: str | None = None,
    trace: int | None = None,
    maxIter: int | None = None,
    gradTol: float | None = None,
    maxLineIter: int | None = None,
    relTol: float | None = None,
    tol: float | None = None,
    maxModIter: int | None = None,
    convergence: str | None = None,
) -> dict[str, object]:
    """Collect settings for the ``control`` of ``clm``, like R's ``ordinal::clm.control``.

    Parameters
    ----------
    sign_location, sign_nominal, maxIter, convergence
        As in ``clm``.
    method, trace, gradTol, maxLineIter, relTol, tol, maxModIter
        They tune R's optimizer, and have no effect: ``clm`` finds the exact maximum.

    Returns
    -------
    dict
        The settings that are not None.

    Examples
    --------
    >>> control = clm_control(sign_location="positive")
    >>> clm("rating ~ temp", data("wine"), control=control).beta.round(3).to_dict()
    {'tempwarm': -2.287}
    """
    return _drop_unset(locals())


def clmm_control(
    *,
    method: str | None = None,
    trace: int | None = None,
    maxIter: int | None = None,
    gradTol: float | None = None,
    maxLineIter: int | None = None,
    useMatrix: bool | None = None,
    innerCtrl: str | None = None,
    checkRanef: str | None = None,
    eval_max: int | None = None,
    iter_max: int | None = None,
    rel_tol: float | None = None,
) -> dict[str, object]:
    """Collect settings for the ``control`` of ``clmm``, like R's ``ordinal::clmm.control``.

    Parameters
    ----------
    iter_max
        The iteration limit; by default 200.
    method, trace, maxIter, gradTol, maxLineIter
        They tune R's optimizers, and have no effect.
    useMatrix, innerCtrl, checkRanef, eval_max, rel_tol
        Accepted so that R calls run; they have no effect.

    Returns
    -------
    dict
        The settings that are not None.

    Examples
    --------
    >>> clmm_control(iter_max=50)
    {'iter_max': 50}
    """
    return _drop_unset(locals())


def parse_control(
    control: Mapping[str, object] | None, names: Collection[str], **overrides: object
) -> dict[str, Any]:
    """Merge `control`, whose keys may have R's dots, with the `overrides` that are not None."""
    if not isinstance(control := control or {}, Mapping):
        raise CatregError(
            f'control must be a dict, such as {{"maxit": 200}}, not {type(control).__name__}.'
        )
    if control:
        require_known_keys(
            "control", control, [*names, *(name.replace("_", ".") for name in names)]
        )
    settings = {name.replace(".", "_"): x for name, x in control.items()} | _drop_unset(overrides)
    match_argument("method", settings.get("method", "Newton"), R_METHODS)
    return settings


def _drop_unset(settings: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}
