"""The report that `summary` returns."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack

import pandas as pd

from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_list, match_argument
from catreg.formatting.reports import Report
from catreg.inference.penalized import format_penalized_note
from catreg.settings import get_option
from catreg.tables.estimates import format_convergence_warning
from catreg.tables.stata import build_stata_table

type SummaryStyle = Literal["R", "stata", "Stata"]


class StataOptions(TypedDict, total=False):
    """The arguments of `summary` that apply with `style="stata"`."""

    eform: bool
    level: float
    vcov: Any


@dataclass(frozen=True, eq=False, repr=False)
class Summary[F: FittedModel = FittedModel](Report):
    """R's `summary` of a fit. Attributes that it lacks, such as `aic`, come from the fit."""

    fit: F
    digits: int | None = None
    stata_table: Report | None = None
    formatter: Callable[[int | None], list[str]] | None = None
    """Replaces the layout's `format_summary`."""

    def format_lines(self, digits: int | None = None) -> list[str]:
        if self.stata_table is not None:
            return self.stata_table.format_lines(digits)
        lines = (self.formatter or self.fit.layout.format_summary)(digits or self.digits)
        warning = format_convergence_warning(self.fit)
        notes = textwrap.wrap(warning, get_option("width"), subsequent_indent="  ")
        notes += format_penalized_note() if self.fit.estimate.is_penalized else []
        return [*lines, "", *notes] if notes else lines

    def to_frame(self) -> pd.DataFrame:
        return (self.stata_table or self.fit).to_frame()

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.to_frame()

    def coef(self) -> pd.DataFrame:
        return self.coefficients

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "fit":
            raise AttributeError(name)
        return getattr(self.fit, name)


def build_styled_table(
    fit: FittedModel, digits: int | None, style: SummaryStyle, **options: Unpack[StataOptions]
) -> Report | None:
    """Return Stata's table if `style` asks for it, and None for R's layout."""
    if match_argument("style", "stata" if style == "Stata" else style, ("R", "stata")) == "stata":
        if digits is not None:
            raise CatregError('style="stata" has fixed formats. Omit digits.')
        return build_stata_table(fit, **options)
    if unknown := [name for name in options if name not in StataOptions.__optional_keys__]:
        raise TypeError(f"summary() got an unexpected keyword argument {unknown[0]!r}")
    if options:
        raise CatregError(
            f'summary() takes {format_list(options)} only with style="stata". In R\'s style, use '
            "coeftest() or tidy()."
        )
    return None
