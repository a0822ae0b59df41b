"""The cells of ``modelsummary``: templates for estimates, significance stars and fit statistics."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from catreg.core.model import FittedModel
from catreg.errors import CatregError, match_argument
from catreg.formatting.numbers import format_number
from catreg.tables.markup import convert_to_strings
from catreg.tables.tidying import GLANCE_STATISTICS

type NumberFormat = int | str | Callable[[float], str]
type GofMap = str | Sequence[str] | Mapping[str, str] | None
type CoefficientRow = Mapping[Hashable, float]

FIELD_NAMES = ("estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high", "stars")
FIELD_PATTERN = re.compile(r"\{([^{}]*)\}")
PRINTF_PATTERN = re.compile(r"[^%]*%[-+ #\d]*(\.\d+)?[defg][^%]*")
INTERVAL_TEMPLATE = "[{conf.low}, {conf.high}]"
DEFAULT_STAR_THRESHOLDS = {"+": 0.1, "*": 0.05, "**": 0.01, "***": 0.001}


class GofStatistic(NamedTuple):
    label: str
    glance_name: str
    format_spec: str


GOF_STATISTICS = {
    "nobs": GofStatistic("Num.Obs.", "nobs", ".10g"),
    "r2.mcfadden": GofStatistic("R2 McFadden", "rho2", "z.3f"),
    "aic": GofStatistic("AIC", "AIC", ".1f"),
    "bic": GofStatistic("BIC", "BIC", ".1f"),
    "logLik": GofStatistic("Log.Lik.", "logLik", ".3f"),
    "deviance": GofStatistic("Deviance", "deviance", ".2f"),
    "edf": GofStatistic("Parameters", "edf", "d"),
    "df.residual": GofStatistic("Residual df", "df.residual", ".10g"),
}
"""The goodness-of-fit statistics, by their names in ``gof_map``."""
GOF_PRESETS = {
    None: ["nobs", "r2.mcfadden", "aic", "bic", "logLik"],
    "all": [*GOF_STATISTICS],
    "none": [],
}


@dataclass(frozen=True)
class CellFormatter:
    templates: Mapping[str, str]
    """One for each row of a term, by the name of its statistic."""
    star_thresholds: Mapping[str, float]
    """By mark, in increasing order."""
    number_format: NumberFormat

    @classmethod
    def from_arguments(
        cls,
        estimate: str,
        statistic: str | Sequence[str] | None,
        stars: bool | Mapping[str, float],
        fmt: NumberFormat,
    ) -> Self:
        is_valid = isinstance(stars, bool) or (
            isinstance(stars, Mapping) and all(isinstance(x, float) for x in stars.values())
        )
        if not is_valid:
            raise CatregError('stars must be True, False, or a dict such as {"*": 0.05}.')
        templates = {"estimate": _parse_template("estimate", estimate, "%s")}
        for name in convert_to_strings(statistic):
            templates[name] = _parse_template("statistic", name, "(%s)")
        has_stars_field = any("{stars}" in template for template in templates.values())
        if stars and not has_stars_field:
            templates["estimate"] += "{stars}"
        if isinstance(stars, bool):
            stars = DEFAULT_STAR_THRESHOLDS if stars or has_stars_field else {}
        return cls(templates, dict(sorted(stars.items(), key=lambda item: item[1])), fmt)

    @property
    def needs_limits(self) -> bool:
        return any("{conf." in template for template in self.templates.values())

    @property
    def legend(self) -> list[str]:
        entries = [f"{mark} p < {p:g}" for mark, p in self.star_thresholds.items()]
        return [", ".join(reversed(entries))] if entries else []

    def fill_template(self, template: str, row: CoefficientRow | None) -> str:
        if row is None or math.isnan(row["estimate"]):
            return ""
        return FIELD_PATTERN.sub(lambda field: self._format_field(field[1], row), template)

    def _format_field(self, name: str, row: CoefficientRow) -> str:
        if name == "stars":
            marks = (mark for mark, p in self.star_thresholds.items() if row["p.value"] < p)
            return next(marks, "")
        value, fmt = row[name], self.number_format
        if not math.isfinite(value):
            return format_number(value)
        if name == "p.value" and isinstance(fmt, int) and value < 10**-fmt:
            return f"<{self._format_value(10**-fmt)}"
        return self._format_value(value)

    def _format_value(self, value: float) -> str:
        fmt = self.number_format
        if callable(fmt):
            return str(fmt(value))
        if isinstance(fmt, int) and fmt >= 0:
            return format(value, f"z.{fmt}{'f' if abs(value) < 1e15 else 'e'}")
        if isinstance(fmt, str) and PRINTF_PATTERN.fullmatch(fmt):
            return fmt % value
        raise CatregError(
            f'fmt={fmt!r} must be a number of decimals, a format such as "%.3g", or a function.'
        )


def select_gof_statistics(gof_map: GofMap, gof_omit: str | None) -> dict[str, str]:
    """Return the label of each selected statistic, by its key in `GOF_STATISTICS`."""
    if isinstance(gof_map, str | None) and gof_map in GOF_PRESETS:
        gof_map = GOF_PRESETS[gof_map]
    by_casefold = {name.casefold(): name for name in GOF_STATISTICS}
    omit_pattern = compile_pattern("gof_omit", gof_omit)
    labels = {}
    for key in convert_to_strings(gof_map):
        name = match_argument("gof_map", by_casefold.get(key.casefold(), key), GOF_STATISTICS)
        label = str(gof_map[key]) if isinstance(gof_map, Mapping) else GOF_STATISTICS[name].label
        if not (omit_pattern.search(label) or omit_pattern.search(name)):
            labels[name] = label
    return labels


def format_gof_cells(fit: FittedModel | None, names: Iterable[str]) -> list[str]:
    """Return a cell for each of `names`; it is empty if the statistic is undefined."""
    cells = []
    for statistic in (GOF_STATISTICS[name] for name in names):
        value = math.nan if fit is None else GLANCE_STATISTICS[statistic.glance_name](fit)
        cells.append("" if math.isnan(value) else format(value, statistic.format_spec))
    return cells


def compile_pattern(argument: str, pattern: str | None) -> re.Pattern[str]:
    """Compile the value of `argument`. None matches no string."""
    try:
        return re.compile("(?!)" if pattern is None else pattern)
    except (re.error, TypeError) as error:
        raise CatregError(
            f'{argument}={pattern!r} is not a regular expression ({error}). Pass one such as "a|b".'
        ) from None


def _parse_template(argument: str, value: str, wrapper: str) -> str:
    """Validate the fields of a template, or convert a field name to one by the format `wrapper`."""
    if not FIELD_PATTERN.search(str(value)):
        name = match_argument(argument, value, (*FIELD_NAMES, "conf.int"))
        return INTERVAL_TEMPLATE if name == "conf.int" else wrapper % f"{{{name}}}"
    return FIELD_PATTERN.sub(
        lambda field: f"{{{match_argument(argument, field[1], FIELD_NAMES)}}}", value
    )
