"""The results of `Effect` and `allEffects`, printed as in R's effects package."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.errors import CatregError, format_suggestion, match_argument
from catreg.formatting.layout import format_matrix, format_named_numbers, measure_width
from catreg.formatting.numbers import format_number, format_numbers
from catreg.formatting.reports import Report
from catreg.prediction.effect_displays.residuals import WorkingResiduals
from catreg.prediction.engine.curves import Curves
from catreg.prediction.engine.intervals import IntervalEstimate

LINK_COLUMNS = ["fit", "se", "lower", "upper"]


@dataclass(frozen=True, eq=False, repr=False)
class Eff(Report):
    """R's ``eff`` and ``effpoly``.

    ``prob``, ``se_prob``, ``lower_prob`` and ``upper_prob`` have a row for each of ``x`` and a
    column for each outcome, as do ``logit``, ``se_logit``, ``lower_logit`` and ``upper_logit``.
    A binary or latent effect has ``fit``, ``se``, ``lower`` and ``upper``, on the link scale.
    """

    x: pd.DataFrame
    levels: Mapping[str, list[str]]
    curves: Curves
    response: IntervalEstimate
    """Probabilities, or the latent response."""
    logits: IntervalEstimate | None
    link: IntervalEstimate | None
    thresholds: pd.Series | None = None
    predictor: str | None = None
    """Set in a predictor effect."""
    offset: float | None = None
    """The value at which the offset of a numeric response is held."""
    design: pd.DataFrame | None = None
    working_residuals: WorkingResiduals | None = None

    @property
    def model_matrix(self) -> pd.DataFrame:
        """The design's row for each row of ``x``, with non-focal factors at their proportions."""
        if self.design is None:
            raise AttributeError("An effect of a choice model has no model matrix.")
        return self.design.copy()

    @property
    def residuals(self) -> pd.Series | None:
        """The working residuals, if ``residuals=True`` requested them."""
        return None if self.working_residuals is None else self.working_residuals.values.copy()

    @property
    def term(self) -> str:
        return "*".join(self.levels)

    @property
    def y_levels(self) -> list[str]:
        return list(self.curves.table["outcome"].cat.categories)

    @property
    def confidence_level(self) -> float:
        return self.curves.level

    @property
    def prob(self) -> pd.DataFrame:
        return self._label_outcomes(self._probabilities.estimate)

    @property
    def se_prob(self) -> pd.DataFrame:
        return self._label_outcomes(self._probabilities.standard_error)

    @property
    def lower_prob(self) -> pd.DataFrame:
        return self._label_outcomes(self._probabilities.lower)

    @property
    def upper_prob(self) -> pd.DataFrame:
        return self._label_outcomes(self._probabilities.upper)

    @property
    def logit(self) -> pd.DataFrame:
        return self._label_outcomes(self._logits.estimate)

    @property
    def se_logit(self) -> pd.DataFrame:
        return self._label_outcomes(self._logits.standard_error)

    @property
    def lower_logit(self) -> pd.DataFrame:
        return self._label_outcomes(self._logits.lower)

    @property
    def upper_logit(self) -> pd.DataFrame:
        return self._label_outcomes(self._logits.upper)

    @property
    def fit(self) -> pd.Series:
        return pd.Series(self._link.estimate[:, 0].copy(), self.x.index)

    @property
    def se(self) -> pd.Series:
        return pd.Series(self._link.standard_error[:, 0].copy(), self.x.index)

    @property
    def lower(self) -> pd.Series:
        return pd.Series(self._link.lower[:, 0].copy(), self.x.index)

    @property
    def upper(self) -> pd.Series:
        return pd.Series(self._link.upper[:, 0].copy(), self.x.index)

    def to_frame(self) -> pd.DataFrame:
        return self.as_data_frame()

    def as_data_frame(self, type: str = "response") -> pd.DataFrame:
        """Return R's wide table; ``curves.table`` is the long one."""
        is_link = match_argument("type", type, ("response", "link")) == "link"
        if self.link is not None or self.logits is None:
            intervals = self.link if is_link and self.link is not None else self.response
            values = pd.DataFrame(np.hstack(intervals), self.x.index, LINK_COLUMNS)
            return pd.concat([self.x, values], axis=1)
        p, logit = self.response, self.logits
        parts = {"prob": p.estimate, "logit": logit.estimate}
        parts |= {"se.prob": p.standard_error, "se.logit": logit.standard_error}
        parts |= {"L.prob": p.lower, "U.prob": p.upper}
        parts |= {"L.logit": logit.lower, "U.logit": logit.upper}
        names = [part + "." + re.sub(r"[^\w.]", ".", y) for part in parts for y in self.y_levels]
        values = pd.DataFrame(np.hstack(list(parts.values())), self.x.index, names)
        return pd.concat([self.x, values], axis=1)

    def summary(self, digits: int | None = None) -> EffSummary:
        return EffSummary(self, digits)

    def format_lines(self, digits: int | None = None, limits: bool = False) -> list[str]:
        has_one_outcome = self.link is not None
        has_title = self.predictor is not None and (has_one_outcome or not limits)
        lines = ["", f" {self.predictor} predictor effect"] if has_title else []
        for outcome, values in zip(self.y_levels, self.response.estimate.T, strict=True):
            if has_one_outcome:
                title = f" {self.term} effect"
            else:
                title = f"{self.term} effect (probability) for {outcome}"
            note = (
                [] if self.offset is None else ["", f"offset =  {format_number(self.offset)}", ""]
            )
            lines += ["", title, *note, *self._format_array(values, digits)]
        if limits and not np.isnan(self.response.standard_error).all():
            lines += self._format_limits("Lower", self.response.lower, digits)
            lines += self._format_limits("Upper", self.response.upper, digits)
        if self.thresholds is not None:
            names = list(self.thresholds.index)
            lines += ["", "Thresholds:", *format_named_numbers(names, self.thresholds, digits)]
        return [*lines, *self.curves.notes]

    @property
    def _probabilities(self) -> IntervalEstimate:
        if self.logits is None:
            raise AttributeError("A latent effect has no probabilities.")
        return self.response

    @property
    def _logits(self) -> IntervalEstimate:
        if self.logits is None:
            raise AttributeError("A latent effect has no logits.")
        return self.logits

    @property
    def _link(self) -> IntervalEstimate:
        if self.link is None:
            raise AttributeError("Only a binary or latent effect has fit, se, lower and upper.")
        return self.link

    def _label_outcomes(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values.copy(), self.x.index, self.y_levels)

    def _format_limits(self, side: str, limits: Array, digits: int | None) -> list[str]:
        title = f" {side} {format_number(100 * self.confidence_level)} Percent Confidence Limits"
        lines = []
        for outcome, values in zip(self.y_levels, limits.T, strict=True):
            lines += ["", title if self.link is not None else f"{title} for {outcome}"]
            lines += self._format_array(values, digits)
        return lines

    def _format_array(self, values: Array, digits: int | None) -> list[str]:
        (first, rows), *other_axes = self.levels.items()
        if not other_axes:
            return [first, *format_named_numbers(rows, values, digits)]
        (second, headers), *layers = other_axes
        cells = [format_numbers(column, digits) for column in values.reshape(-1, len(rows))]
        blocks = np.reshape(cells, (-1, len(headers), len(rows))).tolist()
        titles = product(*([f"{name} = {x}" for x in levels] for name, levels in reversed(layers)))
        indent = " " * max(2, measure_width(first) - max(map(measure_width, rows)))
        lines = []
        for title, block in zip(titles, blocks, strict=True):
            table = format_matrix(
                [indent + x for x in rows], headers, block, row_title=first, column_title=second
            )
            lines += [f", , {', '.join(reversed(title))}", "", *table, ""] if layers else table
        return lines


@dataclass(frozen=True, eq=False, repr=False)
class EffList(Report):
    """Several effects, indexed by name or by integer."""

    effects: Mapping[str, Eff]
    model: str | None = None

    def __getitem__(self, key: str | int | list[str]) -> Eff:
        if isinstance(key, int) and -len(self) <= key < len(self):
            return list(self.effects.values())[key]
        if not isinstance(key, str) or key not in self.effects:
            raise CatregError(f"There is no effect {key!r}. {format_suggestion(key, self.effects)}")
        return self.effects[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.effects)

    def __len__(self) -> int:
        return len(self.effects)

    def keys(self) -> list[str]:
        return list(self.effects)

    def values(self) -> list[Eff]:
        return list(self.effects.values())

    def items(self) -> list[tuple[str, Eff]]:
        return list(self.effects.items())

    def as_data_frame(self, type: str = "response") -> dict[str, pd.DataFrame]:
        return {name: effect.as_data_frame(type) for name, effect in self.effects.items()}

    def to_frame(self) -> pd.DataFrame:
        return pd.concat(self.as_data_frame())

    def summary(self, digits: int | None = None) -> EffSummary:
        return EffSummary(self, digits)

    def format_lines(self, digits: int | None = None, limits: bool = False) -> list[str]:
        heading = [] if self.model is None else [f" model: {self.model}"]
        return [
            *heading,
            *(x for effect in self.values() for x in effect.format_lines(digits, limits)),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class EffSummary(Report):
    """Effects with their confidence limits."""

    effect: Eff | EffList
    digits: int | None = None

    def format_lines(self, digits: int | None = None) -> list[str]:
        return self.effect.format_lines(digits or self.digits, limits=True)

    def to_frame(self) -> pd.DataFrame:
        return self.effect.to_frame()
