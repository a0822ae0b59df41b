"""`coords`: the thresholds, counts and rates at points of an ROC curve."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from catreg.arguments import require_defaults
from catreg.arrays import Array, Integers
from catreg.diagnostics.roc_curve import RocCurve
from catreg.errors import CatregError, match_argument

DEFAULT_COORDINATES = ("threshold", "specificity", "sensitivity")
CONTROL_INPUTS = ("specificity", "tn", "fp", "tnr", "fpr", "1-specificity")
CASE_INPUTS = ("sensitivity", "tp", "fn", "tpr", "fnr", "1-sensitivity", "recall")
COORDINATE_ALIASES = {"t": "threshold", "npe": "1-npv", "ppe": "1-ppv"}
TIE_RTOL = 1e-12


def coords(
    roc: RocCurve,
    x: str | float | Sequence[float] | Array | None = "all",
    input: str = "threshold",
    ret: str | Sequence[str] = DEFAULT_COORDINATES,
    *,
    best_method: str = "youden",
    best_weights: Sequence[float] = (1, 0.5),
    transpose: bool = False,
) -> pd.DataFrame:
    """Return coordinates of an ROC curve, like R's ``pROC::coords``.

    Parameters
    ----------
    roc
        The result of ``roc``.
    x
        "all", "local maximas", "best", or values of ``input``.
    input
        "threshold", "specificity", "sensitivity", or another monotone coordinate. Between two
        points of the curve, the rates are interpolated and the threshold is NaN.
    ret
        The columns, such as "accuracy", "tp", "ppv", "npv", "lr_pos" and "youden"; or "all".
    best_method
        The criterion of "best": "youden" or "closest.topleft".
    best_weights
        The cost of a false negative relative to a false positive, and the prevalence.
    transpose
        Only False is supported.

    Returns
    -------
    pandas.DataFrame
        A row for each point. Several thresholds can tie for "best".

    Examples
    --------
    >>> coords(roc([0, 0, 1, 1], [1, 2, 3, 4]), "best")
       threshold  specificity  sensitivity
    0        2.5          1.0          1.0
    """
    if not isinstance(roc, RocCurve):
        raise CatregError(f"coords() takes the result of roc(), not {type(roc).__name__}.")
    require_defaults({"transpose": transpose}, transpose=False)
    method = match_argument("best_method", best_method, ("youden", "closest.topleft", "topleft"))
    weight = _compute_specificity_weight(best_weights)
    points = np.array([roc.thresholds, roc.true_negatives, roc.true_positives])
    if x is None or isinstance(x, str):
        selection = match_argument("x", x or "all", ("all", "local maximas", "best"))
        if selection == "best":
            table = _tabulate_points(roc, points, weight)
            criterion = table["youden"] if method == "youden" else -table["closest.topleft"]
            points = points[:, np.isclose(criterion, criterion.max(), TIE_RTOL, 0)]
        elif selection == "local maximas":
            points = points[:, _find_upper_corners(roc)]
    else:
        name = _match_coordinate("input", input, ("threshold", *CONTROL_INPUTS, *CASE_INPUTS))
        values = _read_values(x)
        if name == "threshold":
            sign = 1 if roc.direction == "<" else -1
            indices = np.searchsorted(sign * roc.scores, sign * values)
            points = np.array([values, *points[1:, indices]])
        else:
            coordinate = _tabulate_points(roc, points, weight)[name]
            points = _interpolate_points(points, coordinate, values, name)
    table = _tabulate_points(roc, points, weight)
    names = [ret] if isinstance(ret, str) else list(ret)
    if names != ["all"]:
        table = {key: table[key] for key in (_match_coordinate("ret", y, [*table]) for y in names)}
    return pd.DataFrame(table)


def _match_coordinate(argument: str, name: str, choices: Sequence[str]) -> str:
    return match_argument(argument, COORDINATE_ALIASES.get(name, name), choices)


def _read_values(x: object) -> Array:
    values = np.atleast_1d(np.asarray(x))
    if values.ndim != 1 or values.dtype.kind not in "iuf" or np.isnan(values).any():
        raise CatregError('x must be "all", "local maximas", "best", or numbers without NaN.')
    return values.astype(float)


def _compute_specificity_weight(best_weights: Sequence[float]) -> float:
    values = np.asarray(best_weights)
    is_pair = values.shape == (2,) and values.dtype.kind in "iuf"
    if not (is_pair and values[0] > 0 and 0 < values[1] < 1):
        raise CatregError(
            f"best_weights={best_weights!r} must be a positive cost and a prevalence in (0, 1)."
        )
    cost, prevalence = values
    return float((1 - prevalence) / (cost * prevalence))


def _find_upper_corners(curve: RocCurve) -> Integers:
    """Return the points that no neighbor exceeds in one rate while equaling it in the other."""
    gains_specificity = np.append(True, curve.control_counts > 0)
    precedes_sensitivity_loss = np.append(curve.case_counts > 0, True)
    return np.flatnonzero(gains_specificity & precedes_sensitivity_loss)


def _interpolate_points(points: Array, coordinate: Array, values: Array, name: str) -> Array:
    """Return the points where the monotone `coordinate` has `values`; ties go to the upper left."""
    if values.min(initial=np.inf) < 0 or values.max(initial=0) > coordinate.max():
        raise CatregError(f"With input={name!r}, x must be from 0 to {coordinate.max():g}.")
    if name in CASE_INPUTS:
        points, coordinate = points[:, ::-1], coordinate[::-1]
    if coordinate[0] > coordinate[-1]:
        coordinate, values = -coordinate, -values
    tolerance = TIE_RTOL * np.abs(coordinate).max()
    upper = np.searchsorted(coordinate, values - tolerance)
    result = points[:, upper]
    is_between = coordinate[upper] - values > tolerance
    upper = upper[is_between]
    fractions = (coordinate[upper] - values[is_between]) / np.diff(coordinate)[upper - 1]
    result[1:, is_between] -= fractions * np.diff(points[1:])[:, upper - 1]
    result[0, is_between] = np.nan
    return result


@np.errstate(all="ignore")
def _tabulate_points(curve: RocCurve, points: Array, weight: float) -> dict[str, Array]:
    """`points` has the rows threshold, true negatives and true positives."""
    threshold, tn, tp = points
    control_total, case_total, scale = (
        curve.true_negatives[-1],
        curve.true_positives[0],
        curve.scale,
    )
    fp, fn = control_total - tn, case_total - tp
    specificity, sensitivity = tn / control_total * scale, tp / case_total * scale
    accuracy = (tn + tp) / (control_total + case_total) * scale
    npv, ppv = tn / (tn + fn) * scale, tp / (tp + fp) * scale
    fpr, fnr = scale - specificity, scale - sensitivity
    return {
        "threshold": threshold,
        "specificity": specificity,
        "sensitivity": sensitivity,
        "accuracy": accuracy,
        "tn": tn,
        "tp": tp,
        "fn": fn,
        "fp": fp,
        "npv": npv,
        "ppv": ppv,
        "fdr": scale - ppv,
        "fpr": fpr,
        "tpr": sensitivity,
        "tnr": specificity,
        "fnr": fnr,
        "1-specificity": fpr,
        "1-sensitivity": fnr,
        "1-accuracy": scale - accuracy,
        "1-npv": scale - npv,
        "1-ppv": scale - ppv,
        "precision": ppv,
        "recall": sensitivity,
        "lr_pos": sensitivity / fpr,
        "lr_neg": fnr / specificity,
        "youden": sensitivity + weight * specificity,
        "closest.topleft": (fnr**2 + weight * fpr**2) / scale,
    }
