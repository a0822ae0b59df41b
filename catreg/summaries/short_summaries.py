"""The printouts of `car::brief` and `faraway::sumary` for a fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from catreg.core.layout import Layout
from catreg.core.model import FittedModel
from catreg.formatting.layout import format_matrix
from catreg.formatting.numbers import format_number, format_numbers
from catreg.formatting.reports import Table, format_labels
from catreg.formatting.statistics import format_coefficient_table
from catreg.inference.coefficient_tests import compute_coefficient_tests
from catreg.settings import options
from catreg.summaries.car_summaries import group_by_outcome, has_ratio_link
from catreg.summaries.glm import GlmLayout
from catreg.summaries.linear import LinearLayout
from catreg.summaries.multinom import MultinomLayout
from catreg.summaries.polr import PolrLayout
from catreg.tables.estimates import format_convergence_warning

RATIO_HEADER = "exp(Estimate)"


def build_brief_table(
    fit: FittedModel,
    indices: Sequence[int],
    *,
    has_p_values: bool,
    has_ratios: bool | None,
    has_footer: bool,
    is_horizontal: bool,
    default_digits: int,
) -> Table:
    """Tabulate the parameters at `indices`. If `has_ratios` is None, the layout determines it."""
    layout, values = fit.layout, compute_coefficient_tests(fit, 4 if has_p_values else 2)
    frame = pd.DataFrame(values[:, :2], fit.spec.labels, ["Estimate", "Std. Error"])
    if has_p_values:
        frame["Pr(>|t|)" if isinstance(layout, GlmLayout) else "Pr(>|z|)"] = values[:, 3]
    if has_ratios is None:
        has_ratios = has_ratio_link(layout) or isinstance(layout, MultinomLayout | PolrLayout)
    if has_ratios:
        has_ratio = [p.block in ("location", "nominal", "scale") for p in fit.spec.parameters]
        with np.errstate(over="ignore"):
            frame[RATIO_HEADER] = np.where(has_ratio, np.exp(values[:, 0]), np.nan)
    groups, labels = {"": list(indices)}, fit.spec.labels
    if isinstance(layout, MultinomLayout):
        groups = {x: [i for i in rows if i in indices] for x, rows in group_by_outcome(fit).items()}
        labels = [parameter.column for parameter in fit.spec.parameters]

    def format_groups(_: pd.DataFrame, digits: int | None) -> list[str]:
        lines, digits = [], digits or default_digits
        for title, rows in groups.items():
            block = frame.iloc[rows].set_axis([labels[i] for i in rows])
            lines += ["", f"  {title}"] if title else []
            lines += _format_block(block.T if is_horizontal else block, digits)
        return lines + (_format_brief_footer(layout, digits) if has_footer else [])

    return Table(frame.iloc[list(indices)], formatter=format_groups, footer=_list_warnings(fit))


def build_sumary_table(fit: FittedModel) -> Table:
    layout, statistics = fit.layout, fit.statistics
    statistic = "z" if np.isinf(fit.estimate.test_df) else "t"
    headers = ["Estimate", "Std. Error", f"{statistic} value", f"Pr(>|{statistic}|)"]
    frame = pd.DataFrame(compute_coefficient_tests(fit), fit.spec.labels, headers)
    frame = frame[frame["Estimate"].notna()]
    footer = [""]
    if isinstance(layout, LinearLayout):
        footer.append(
            f"n = {format_number(statistics.nobs, 15)}, p = {fit.rank}, Residual SE = "
            f"{statistics.dispersion**0.5:.5f}, R-Squared = "
            f"{format_number(round(layout.r_squared, 2))}"
        )
        return Table(frame, formatter=_format_without_stars, footer=footer)
    if statistics.dispersion != 1:
        footer.append(f"Dispersion parameter = {statistics.dispersion:.5f}")
    footer.append(f"n = {format_number(statistics.nobs, 15)} p = {fit.rank}")
    deviance, null_deviance = statistics.deviance, statistics.compute_deviance(fit.null)
    if isinstance(layout, GlmLayout):
        null_deviance = layout.null_deviance
    footer.append(
        f"Deviance = {deviance:.5f} Null Deviance = {null_deviance:.5f} "
        f"(Difference = {null_deviance - deviance:.5f})"
    )
    return Table(frame, formatter=_format_without_stars, footer=footer + _list_warnings(fit))


def _list_warnings(fit: FittedModel) -> list[str]:
    return ["", warning] if (warning := format_convergence_warning(fit)) else []


def _format_without_stars(frame: pd.DataFrame, digits: int | None) -> list[str]:
    rows, headers = format_labels(frame.index), format_labels(frame.columns)
    with options(show_signif_stars=False):
        return format_coefficient_table(rows, headers, frame.to_numpy(), digits)


def _format_block(frame: pd.DataFrame, digits: int) -> list[str]:
    columns = [
        ["" if cell.strip() == "NA" else cell for cell in format_numbers(column, digits)]
        for column in frame.to_numpy().T
    ]
    return format_matrix(format_labels(frame.index), format_labels(frame.columns), columns)


def _format_brief_footer(layout: Layout, digits: int) -> list[str]:
    fit, statistics = layout.fit, layout.fit.statistics
    if isinstance(layout, LinearLayout):
        sigma, r_squared = (
            format_number(x, digits) for x in (statistics.dispersion**0.5, layout.r_squared)
        )
        df = format_number(statistics.df_residual, 15)
        return ["", f" Residual SD = {sigma} on {df} df, R-squared = {r_squared}"]
    text = f" Residual deviance = {format_number(statistics.deviance, digits)}"
    if not isinstance(layout, GlmLayout | PolrLayout):
        return ["", f"{text} fitting {fit.rank} parameters"]
    text += f" on {format_number(statistics.df_residual, 15)} df"
    if statistics.estimates_dispersion:
        text += f", Est. dispersion = {format_number(statistics.dispersion, digits)}"
    return ["", text]
