"""Stata's table of estimates, which ``summary(fit, style="stata")`` prints."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from catreg.arguments import require_flag
from catreg.arrays import Array
from catreg.core.capabilities import get_choice_index
from catreg.core.model import FittedModel
from catreg.diagnostics.pseudo_r2 import FitMeasures
from catreg.errors import CatregError
from catreg.formatting.layout import measure_width, pad_text
from catreg.formatting.reports import Report
from catreg.formula.terms import INTERCEPT
from catreg.inference.covariance import (
    VcovArgument,
    compute_wald_statistic,
    parse_vcov,
    resolve_covariance_factor,
)
from catreg.inference.distributions import compute_chi_squared_p, compute_f_p
from catreg.inference.penalized import format_penalized_note, uses_penalized_tests
from catreg.tables.escaping import replace_control_characters
from catreg.tables.estimates import (
    REGRESSION_BLOCKS,
    build_block_mask,
    build_coefficient_table,
    exponentiate_estimates,
    format_convergence_warning,
)

MIN_STUB_WIDTH = 12
"""The stub is the first column, which holds the names."""
MAX_NAME_LENGTH = 32
BODY_WIDTH = 64
TITLE_WIDTH = 50
CELL_WIDTHS = (11, 11, 9, 8, 13, 12)
ANCILLARY_BLOCK = "/"
"""The block of the cut points, which has no heading and no tests."""


class StataRow(NamedTuple):
    block: str
    name: str
    parameter_index: int


@dataclass(frozen=True, eq=False, repr=False)
class StataTable(Report):
    title: str
    criterion: str
    statistics: dict[str, str]
    response: str
    frame: pd.DataFrame
    """Indexed by block and name, with Stata's column headers."""
    is_transformed: Sequence[bool]
    is_robust: bool
    level: float
    notes: Sequence[str]

    def to_frame(self) -> pd.DataFrame:
        return self.frame.copy()

    def format_lines(self, digits: int | None = None) -> list[str]:
        keys = list(self.frame.index)
        labels = _abbreviate_names({self.response, *(name for key in keys for name in key)})
        stub_width = max(MIN_STUB_WIDTH, *map(measure_width, labels.values()))
        rule = f"{'-' * (stub_width + 1)}+{'-' * BODY_WIDTH}"
        border = "-" * (stub_width + 2 + BODY_WIDTH)
        has_headings = bool({block for block, _ in keys} - {ANCILLARY_BLOCK, self.response})
        body, previous_block = [], None
        rows = zip(keys, self.frame.to_numpy(), self.is_transformed, strict=True)
        for (block, name), values, is_transformed in rows:
            if block != previous_block:
                body.append(rule)
                if has_headings and block != ANCILLARY_BLOCK:
                    body.append(f"{pad_text(labels[block], stub_width, right=False)} |")
            previous_block = block
            body.append(
                f"{pad_text(labels[name], stub_width)} |{_format_cells(values, is_transformed)}"
            )
        estimate, _, statistic, p = self.frame.columns[:4]
        interval = f"[{self.level * 100:g}% Conf. Interval]"
        headings = f"{estimate:>11}   Std. Err.{statistic:>7}{p:>9}{interval:>25}"
        return [
            *self._format_header(stub_width - MIN_STUB_WIDTH),
            "",
            border,
            *[f"{' ' * stub_width} |{'Robust':>21}"] * self.is_robust,
            f"{pad_text(labels[self.response], stub_width)} |{headings}",
            *body,
            border,
            *self.notes,
        ]

    def _format_header(self, extra_width: int) -> list[str]:
        right = [f"{name:<16}= {value:>10}" for name, value in self.statistics.items()]
        left = [self.title, *[""] * (len(right) - 2), self.criterion]
        if len(self.title) >= TITLE_WIDTH + extra_width:
            left, right = [self.title, "", *left[1:]], ["", *right]
        return [a.ljust(TITLE_WIDTH + extra_width) + b for a, b in zip(left, right, strict=True)]


def build_stata_table(
    fit: FittedModel, eform: bool = False, level: float = 95, vcov: VcovArgument = None
) -> StataTable:
    """`level` is a percentage, as in Stata, or a proportion, as in R. `eform` gives ratios."""
    require_flag("eform", eform)
    if not (isinstance(level, Real) and (0 < level < 1 or 10 <= level < 100)):
        raise CatregError(
            f"level={level!r} must be a percentage such as 95, or a proportion such as 0.95."
        )
    conf_level, conventions = float(level if level < 1 else level / 100), fit.layout.conventions
    vcov, rows = parse_vcov(vcov), _list_rows(fit)
    is_transformed = build_block_mask(fit, "location", "nominal") & bool(eform)
    table = exponentiate_estimates(
        build_coefficient_table(fit, vcov, conf_level), is_transformed, with_errors=True
    )
    table.loc[build_block_mask(fit, "threshold"), ["statistic", "p.value"]] = np.nan
    order = [row.parameter_index for row in rows]
    letter = "z" if math.isinf(fit.estimate.test_df) else "t"
    estimate_header = conventions.ratio if eform else "Coef."
    frame = pd.DataFrame(
        table.to_numpy()[order],
        pd.MultiIndex.from_tuples([row[:2] for row in rows], names=["equation", "term"]),
        [estimate_header, "Std. Err.", letter, f"P>|{letter}|", "Lower", "Upper"],
    )
    penalized_note = format_penalized_note() if uses_penalized_tests(fit, vcov) else []
    return StataTable(
        title=conventions.title,
        criterion=_format_criterion(fit, is_robust=vcov is not None),
        statistics=_format_sample_size(fit) | _format_model_test(fit, vcov),
        response=fit.formula.response_label,
        frame=frame,
        is_transformed=is_transformed[order].tolist(),
        is_robust=vcov is not None,
        level=conf_level,
        notes=_list_notes(fit, eform) + penalized_note,
    )


def format_stata_number(x: float, width: int = 9) -> str:
    """Apply Stata's ``%9.0g``: `width` includes a sign and a point, and no leading zero."""
    if not math.isfinite(x):
        return "."
    if x == 0:
        return "0"
    digits = width - 2
    magnitude = abs(float(f"{x:.{digits - 1}e}"))
    if 1e-5 <= magnitude < 10**digits:
        decimals = digits - (len(str(int(magnitude))) if magnitude >= 1 else 0)
        text = f"{abs(x):#.{decimals}f}".strip("0").removesuffix(".")
        return "-" * (x < 0) + text
    return f"{x:.{width - 7 - (not 1e-99 <= magnitude < 1e100)}e}"


def _format_fixed(x: float, decimals: int, width: int) -> str:
    if not math.isfinite(x):
        return "."
    text = f"{x:.{decimals}f}"
    return text if len(text) <= width else f"{x:.1e}"


def _format_cells(values: Array, is_transformed: bool) -> str:
    estimate, error, statistic, p, low, high = values.tolist()
    if math.isnan(estimate):
        return f"{int(is_transformed):>{CELL_WIDTHS[0]}}  (omitted)"
    tests = ["", ""] if math.isnan(p) else [_format_fixed(statistic, 2, 8), f"{p:.3f}"]
    cells = [
        *map(format_stata_number, (estimate, error)),
        *tests,
        *map(format_stata_number, (low, high)),
    ]
    return "".join(cell.rjust(width) for cell, width in zip(cells, CELL_WIDTHS, strict=True))


def _abbreviate_names(names: set[str]) -> dict[str, str]:
    """Replace the end of a long name by ~ and its last character, unless that is ambiguous."""
    candidates = {
        x: f"{x[: MAX_NAME_LENGTH - 2]}~{x[-1]}" for x in names if len(x) > MAX_NAME_LENGTH
    }
    use_counts = Counter(candidates.values())
    abbreviations = {name: x for name, x in candidates.items() if use_counts[x] == 1}
    return {name: replace_control_characters(abbreviations.get(name, name)) for name in names}


def _list_rows(fit: FittedModel) -> list[StataRow]:
    """Order the parameters: generic, by equation with ``_cons`` last, and then ancillary."""
    rows: list[StataRow] = []
    response = fit.formula.response_label
    for i, p in enumerate(fit.spec.parameters):
        name = "_cons" if p.column == INTERCEPT else p.column
        if p.block == "threshold":
            cut_number = sum(row.block == ANCILLARY_BLOCK for row in rows) + 1
            rows.append(
                StataRow(ANCILLARY_BLOCK, f"/cut{cut_number}" if "|" in name else f"/{name}", i)
            )
        elif p.block == "scale":
            rows.append(StataRow("lnsigma", name, i))
        elif p.block in REGRESSION_BLOCKS:
            rows.append(StataRow(p.equation or response, name, i))
        else:
            rows.append(StataRow(p.block, p.label, i))
    is_location = build_block_mask(fit, "location", "nominal")
    equations = [row.block for row in rows if is_location[row.parameter_index]]
    # Stata lists the reference alternative first, unlike the order of the parameters.
    reference_equations = [x for x in equations if x == fit.layout.conventions.reference]
    blocks = [response, *reference_equations, *equations, "lnsigma", *(row.block for row in rows)]
    block_ranks = {block: k for k, block in enumerate(dict.fromkeys(blocks))}
    return sorted(rows, key=lambda row: (block_ranks[row.block], row.name == "_cons"))


def _format_criterion(fit: FittedModel, is_robust: bool) -> str:
    if not fit.statistics.has_likelihood:
        return f"Deviance = {format_stata_number(fit.statistics.deviance, 10):>10}"
    name = "Log pseudolikelihood" if is_robust else "Log likelihood"
    return f"{name} = {format_stata_number(FitMeasures(fit).loglik, 10):>10}"


def _format_sample_size(fit: FittedModel) -> dict[str, str]:
    """Weights and trials count as Stata's frequency weights do."""
    if not fit.spec.family.mean_sums_to_one and fit.statistics.estimates_dispersion:
        return {"Number of obs": f"{fit.statistics.nobs:.0f}"}
    total = f"{fit.sample_size.total_weight:.0f}"
    if get_choice_index(fit) is None:
        return {"Number of obs": total}
    return {"Number of obs": str(fit.sample_size.row_count), "Number of cases": total}


def _format_model_test(fit: FittedModel, vcov: VcovArgument) -> dict[str, str]:
    """As Stata does, use a Wald test where the likelihood ratio is not chi-squared."""
    is_regression, test_df = build_block_mask(fit, *REGRESSION_BLOCKS), fit.estimate.test_df
    has_null = fit.statistics.has_likelihood and fit.spec.has_constant and is_regression.all()
    if has_null and vcov is None and math.isinf(test_df):
        name, df = "LR", fit.rank - fit.null.rank
        statistic = max(2 * (fit.statistics.objective_value - fit.null.loglik), 0)
    else:
        name, is_slope = "Wald", is_regression & ~fit.spec.intercept_mask
        slopes = fit.estimate.coefficients[is_slope]
        factor = resolve_covariance_factor(fit, vcov, used=is_slope)[is_slope]
        statistic, df = compute_wald_statistic(slopes, factor)
    if math.isfinite(test_df):
        ratio = statistic / df if df else np.nan
        p = float(compute_f_p(ratio, df, test_df))
        return {
            f"F({df}, {test_df:.10g})": _format_fixed(ratio, 2, 10),
            "Prob > F": _format_fixed(p, 4, 10),
        }
    test = {
        f"{name} chi2({df})": _format_fixed(statistic, 2, 10),
        "Prob > chi2": _format_fixed(float(compute_chi_squared_p(statistic, df)), 4, 10),
    }
    if has_null:
        test["Pseudo R2"] = _format_fixed(max(FitMeasures(fit).mcfadden, 0), 4, 10)
    return test


def _list_notes(fit: FittedModel, eform: bool) -> list[str]:
    notes, reference = [], fit.layout.conventions.reference
    if offsets := [label for design in fit.spec.designs for label in design.terms.offsets]:
        notes.append(f"Note: The model includes {', '.join(offsets)}.")
    if eform and not build_block_mask(fit, "location", "nominal").all():
        notes.append("Note: Ancillary parameters are not transformed.")
    if build_block_mask(fit, "nominal").any():
        notes.append("Note: Effects at a cut point add to it, so they favour the lower outcomes.")
    if warning := format_convergence_warning(fit):
        notes.append(f"Note: {warning}")
    if reference is not None and any(p.equation for p in fit.spec.parameters):
        name, kind = fit.formula.response_label, "outcome"
        if (choice_index := get_choice_index(fit)) is not None:
            name, kind = choice_index.alternative, "alternative"
        notes.append(replace_control_characters(f"({name}=={reference} is the base {kind})"))
    return notes
