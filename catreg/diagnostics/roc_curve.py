"""The empirical ROC curve, its area and DeLong's interval, printed as in R's pROC."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from catreg.arrays import Array
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.formatting.numbers import format_number, resolve_summary_digits
from catreg.formatting.reports import Report
from catreg.inference.distributions import compute_critical_value


class AreaUnderCurve(Report, float):
    """A float that prints with its description."""

    description: str
    unit: str

    def __new__(cls, value: float, description: str = "", unit: str = "") -> Self:
        area = super().__new__(cls, value)
        area.description, area.unit = description, unit
        return area

    def format_lines(self, digits: int | None = None) -> list[str]:
        return [f"{self.description}: {_format_area(self, self.unit, digits)}"]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"auc": [float(self)]})


@dataclass(frozen=True, eq=False, repr=False)
class AucInterval(Report):
    """DeLong's interval. As in R, it converts to the vector (lower, estimate, upper)."""

    lower: float
    estimate: float
    upper: float
    conf_level: float
    unit: str

    def format_lines(self, digits: int | None = None) -> list[str]:
        limits = "-".join(_format_area(x, self.unit, digits) for x in (self.lower, self.upper))
        return [f"{100 * self.conf_level:g}% CI: {limits} (DeLong)"]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([np.asarray(self)], columns=["lower", "estimate", "upper"])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array([self.lower, self.estimate, self.upper], dtype)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RocCurve(Report):
    """R's ``roc`` object. Its points are in order of increasing specificity."""

    scores: Array
    """The predictor's distinct values: increasing for direction "<", and otherwise decreasing."""
    control_counts: Array
    """The total weight of the controls at each of `scores`."""
    case_counts: Array
    direction: str
    levels: tuple[str, ...]
    percent: bool
    call_lines: Sequence[str]
    predictor_name: str = ""
    response_name: str = ""
    ci: AucInterval | None = None

    @property
    def scale(self) -> float:
        return 100.0 if self.percent else 1.0

    @property
    def unit(self) -> str:
        return "%" if self.percent else ""

    @cached_property
    def true_negatives(self) -> Array:
        return np.append(0.0, np.cumsum(self.control_counts))

    @cached_property
    def true_positives(self) -> Array:
        return np.append(np.cumsum(self.case_counts[::-1])[::-1], 0.0)

    @property
    def thresholds(self) -> Array:
        first = -np.inf if self.direction == "<" else np.inf
        return np.concatenate([[first], self.scores[:-1] / 2 + self.scores[1:] / 2, [-first]])

    @property
    def specificities(self) -> Array:
        return np.asarray(self.true_negatives / self.true_negatives[-1] * self.scale)

    @property
    def sensitivities(self) -> Array:
        return np.asarray(self.true_positives / self.true_positives[0] * self.scale)

    @property
    def auc(self) -> AreaUnderCurve:
        area = np.trapezoid(self.sensitivities, self.specificities) / self.scale
        return AreaUnderCurve(float(area), "Area under the curve", self.unit)

    def format_lines(self, digits: int | None = None) -> list[str]:
        totals = self.true_negatives[-1], self.true_positives[0]
        groups = [
            f"{total:.10g} {role}"
            for total, role in zip(totals, ("controls", "cases"), strict=True)
        ]
        if self.response_name:
            groups = [
                f"{group} ({self.response_name} {level})"
                for group, level in zip(groups, self.levels, strict=True)
            ]
        prefix = f"{self.predictor_name} in " if self.predictor_name else ""
        return [
            "Call:",
            "".join(self.call_lines),
            "",
            f"Data: {prefix}{groups[0]} {self.direction} {groups[1]}.",
            *self.auc.format_lines(digits),
            *(self.ci.format_lines(digits) if self.ci else []),
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "threshold": self.thresholds,
                "specificity": self.specificities,
                "sensitivity": self.sensitivities,
            }
        )


def compute_partial_area(
    curve: RocCurve, bounds: Sequence[float], focus: str, is_corrected: bool
) -> AreaUnderCurve:
    """Integrate between `bounds` of `focus`; `is_corrected` applies McClish's standardization."""
    focus = match_argument("partial_auc_focus", focus, ("specificity", "sensitivity"))
    limits = np.asarray(bounds)
    is_pair = limits.shape == (2,) and limits.dtype.kind in "iuf"
    if not is_pair or not 0 <= limits.min() < limits.max() <= curve.scale:
        raise CatregError(
            f"partial_auc={bounds!r} must be two different numbers from 0 to {curve.scale:g}."
        )
    lower, upper = np.sort(limits) / curve.scale
    x, y = curve.specificities / curve.scale, curve.sensitivities / curve.scale
    if focus == "sensitivity":
        x, y = y[::-1], x[::-1]
    clipped = x.clip(lower, upper)
    segments = np.flatnonzero(np.diff(clipped))
    slopes = np.diff(y)[segments] / np.diff(x)[segments]
    midpoints = (clipped[segments] + clipped[segments + 1]) / 2
    area = float(np.diff(clipped)[segments] @ (y[segments] + slopes * (midpoints - x[segments])))
    if is_corrected:
        diagonal_area = (upper - lower) * (1 - (lower + upper) / 2)
        area = (1 + (area - diagonal_area) / (upper - lower - diagonal_area)) / 2
        if area < 0.5 - 1e-12:
            emit_warning("partial_auc_correct gives NaN, because the curve is below the diagonal.")
            area = np.nan
    title = "Corrected partial" if is_corrected else "Partial"
    interval = f"{limits.max():g}{curve.unit}-{limits.min():g}{curve.unit}"
    description = f"{title} area under the curve ({focus} {interval})"
    return AreaUnderCurve(area * curve.scale, description, curve.unit)


def compute_delong_interval(curve: RocCurve, conf_level: float) -> AucInterval:
    """Estimate the area's variance from the placement values of the distinct scores."""
    area, variance = curve.auc / curve.scale, 0.0
    for counts, rates in (
        (curve.control_counts, curve.sensitivities),
        (curve.case_counts, curve.specificities),
    ):
        total = counts.sum()
        if not np.allclose(counts, counts.round(), rtol=0, atol=1e-6) or total < 1.5:
            raise CatregError(
                "DeLong's interval needs integer counts, with at least two controls and two "
                "cases. With fractional weights, bootstrap auc() with Boot()."
            )
        placements = (rates[:-1] + rates[1:]) / (2 * curve.scale)
        variance += counts @ (placements - area) ** 2 / (total * (total - 1))
    if variance < 1e-24:
        emit_warning(
            f"DeLong's variance is zero at an area of {area:g}, so the interval has zero width "
            "and understates the uncertainty."
        )
    margin = compute_critical_value(conf_level) * np.sqrt(variance)
    lower, estimate, upper = np.clip([area - margin, area, area + margin], 0, 1) * curve.scale
    return AucInterval(float(lower), float(estimate), float(upper), conf_level, curve.unit)


def _format_area(value: float, unit: str, digits: int | None) -> str:
    return format_number(float(value), resolve_summary_digits(3, digits)) + unit
