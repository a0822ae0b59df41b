"""``modelsummary``: one table with columns for several models."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, overload

import pandas as pd

from catreg.arguments import require_flag
from catreg.core.parameters import make_unique
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, format_list, match_argument
from catreg.formatting.reports import Report
from catreg.inference.covariance import VcovArgument
from catreg.inference.penalized import PENALIZED_NOTE, uses_penalized_tests
from catreg.tables.fit_sets import FitSet
from catreg.tables.markup import FORMATS, Markup, TextTable, convert_to_strings
from catreg.tables.modelsummary_cells import (
    CellFormatter,
    GofMap,
    NumberFormat,
    select_gof_statistics,
)
from catreg.tables.modelsummary_structure import (
    CoefRename,
    FitOrSet,
    build_estimate_rows,
    build_gof_rows,
    build_model_columns,
    build_term_labeller,
    list_convergence_notes,
    tabulate_fit,
)

type ModelsArgument = FitOrSet | Sequence[FitOrSet] | Mapping[str, FitOrSet]
type MarkupFormat = Literal["text", "simple", "markdown", "pipe", "html", "latex"]

OUTPUT_NAMES = ("default", "data.frame", "dataframe", *FORMATS)
FORMATS_BY_EXTENSION = {".md": "markdown", ".html": "html", ".tex": "latex", ".txt": "text"}
KEY_COLUMNS = ["part", "term", "statistic"]


class ModelSummaryOptions(TypedDict, total=False):
    """The arguments of `modelsummary` that do not affect its return type."""

    fmt: NumberFormat
    estimate: str
    statistic: str | Sequence[str] | None
    vcov: VcovArgument | Sequence[VcovArgument]
    conf_level: float
    exponentiate: bool | Sequence[bool]
    stars: bool | Mapping[str, float]
    shape: str
    coef_map: Mapping[str, str] | Sequence[str] | None
    coef_omit: str | None
    coef_rename: CoefRename
    gof_map: GofMap
    gof_omit: str | None
    title: str | None
    notes: str | Sequence[str]
    booktabs: bool


@dataclass(frozen=True, eq=False, repr=False)
class ModelTable(Report):
    """The default result of `modelsummary`, which prints as text and in a notebook as HTML."""

    table: TextTable

    def format_lines(self, digits: int | None = None) -> list[str]:
        return self.table.render("text").split("\n")

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.table.rows, columns=[" / ".join(x) for x in self.table.headers])
        return frame.iloc[:, 1:].set_axis(frame.iloc[:, 0].tolist())

    def _repr_html_(self) -> str:
        return self.table.render("html")


@overload
def modelsummary(
    models: ModelsArgument,
    output: Literal["default"] = "default",
    **options: Unpack[ModelSummaryOptions],
) -> ModelTable: ...
@overload
def modelsummary(
    models: ModelsArgument,
    output: Literal["data.frame", "dataframe"],
    **options: Unpack[ModelSummaryOptions],
) -> pd.DataFrame: ...
@overload
def modelsummary(
    models: ModelsArgument, output: MarkupFormat, **options: Unpack[ModelSummaryOptions]
) -> Markup: ...
@overload
def modelsummary(
    models: ModelsArgument,
    output: str | os.PathLike[str],
    fmt: NumberFormat = 3,
    estimate: str = "estimate",
    statistic: str | Sequence[str] | None = "std.error",
    vcov: VcovArgument | Sequence[VcovArgument] = None,
    conf_level: float = 0.95,
    exponentiate: bool | Sequence[bool] = False,
    stars: bool | Mapping[str, float] = False,
    shape: str = "term ~ model + response",
    coef_map: Mapping[str, str] | Sequence[str] | None = None,
    coef_omit: str | None = None,
    coef_rename: CoefRename = None,
    gof_map: GofMap = None,
    gof_omit: str | None = None,
    title: str | None = None,
    notes: str | Sequence[str] = (),
    *,
    booktabs: bool = False,
) -> ModelTable | pd.DataFrame | Markup | None: ...
def modelsummary(
    models: ModelsArgument,
    output: str | os.PathLike[str] = "default",
    fmt: NumberFormat = 3,
    estimate: str = "estimate",
    statistic: str | Sequence[str] | None = "std.error",
    vcov: VcovArgument | Sequence[VcovArgument] = None,
    conf_level: float = 0.95,
    exponentiate: bool | Sequence[bool] = False,
    stars: bool | Mapping[str, float] = False,
    shape: str = "term ~ model + response",
    coef_map: Mapping[str, str] | Sequence[str] | None = None,
    coef_omit: str | None = None,
    coef_rename: CoefRename = None,
    gof_map: GofMap = None,
    gof_omit: str | None = None,
    title: str | None = None,
    notes: str | Sequence[str] = (),
    *,
    booktabs: bool = False,
) -> ModelTable | pd.DataFrame | Markup | None:
    """Show several fits in one table, like R's ``modelsummary::modelsummary``.

    Parameters
    ----------
    models
        A fit, a list of fits, or a dict of fits by column header.
    output
        "default", "text", "markdown", "html", "latex", "data.frame", or a path that ends in
        ".txt", ".md", ".html" or ".tex".
    fmt
        A number of decimals, a format such as "%.3g", or a function from a number to a string.
    estimate, statistic
        A column of ``tidy``, "conf.int", or a template such as "{estimate} ({std.error})".
        ``statistic`` may also be a list of these, or None.
    vcov
        A covariance as in ``coeftest``, or a list with one for each model.
    conf_level
        The level of the intervals, which are Wald's or, under ``firth=True``, profile intervals.
    exponentiate
        Whether to show ratios, with standard errors by the delta method; or a list by model.
    stars
        Whether to mark significance, or the thresholds by mark, such as ``{"*": 0.05}``.
    shape
        "term ~ model + response" for outcomes as columns, or "term + response ~ model" as rows.
    coef_map
        The terms to show, in order: a list, or a dict of their labels.
    coef_omit, gof_omit
        Regular expressions for the terms and the fit statistics to omit.
    coef_rename
        A dict or a function from terms to labels.
    gof_map
        The fit statistics to show: a list, a dict of their labels, "all" or "none".
    title, notes
        The caption, and one or several lines below the table.
    booktabs
        Whether a LaTeX table uses the rules of the package ``booktabs``.

    Returns
    -------
    ModelTable, str, DataFrame or None
        A report by default, a string for a format, and None after writing a file.

    Examples
    --------
    >>> fit = glm("Sex ~ Age", binomial, data("Arthritis"))
    >>> modelsummary({"Logit": fit}, statistic="conf.int", gof_map=["nobs"])
                      Logit
    -----------  ---------------
    (Intercept)      -0.692
                 [-2.695, 1.311]
    Age              -0.003
                 [-0.040, 0.034]
    -----------  ---------------
    Num.Obs.           84
    """
    named_models = _name_models(models)
    require_flag("booktabs", booktabs)
    formatter = CellFormatter.from_arguments(estimate, statistic, stars, fmt)
    covariances = _broadcast_to_models("vcov", vcov, len(named_models))
    exponentiate_flags = _broadcast_to_models("exponentiate", exponentiate, len(named_models))
    is_wide = _has_outcome_columns(shape)

    columns, penalized_names = [], []
    for (name, model), covariance, shows_ratios in zip(
        named_models.items(), covariances, exponentiate_flags, strict=True
    ):
        require_flag("exponentiate", shows_ratios)
        build_table = partial(
            tabulate_fit,
            vcov=covariance,
            level=conf_level,
            with_limits=formatter.needs_limits,
            shows_ratios=bool(shows_ratios),
        )
        model_columns = build_model_columns(name, model, build_table, is_wide)
        columns += model_columns
        if any(x.fit and uses_penalized_tests(x.fit, covariance) for x in model_columns):
            penalized_names.append(name)

    if coef_map is not None and not isinstance(coef_map, Mapping):
        coef_map = {term: term for term in convert_to_strings(coef_map)}
    label_term = build_term_labeller(coef_map, coef_omit, coef_rename)
    body = build_estimate_rows(columns, formatter, label_term, coef_map)
    footer = build_gof_rows(columns, select_gof_statistics(gof_map, gof_omit))
    omits_name = len(named_models) == 1 and not isinstance(models, Mapping)
    headers = [[x.outcome] if omits_name and x.outcome else x.header for x in columns]
    if output in ("data.frame", "dataframe"):
        return pd.DataFrame(body + footer, columns=[*KEY_COLUMNS, *map(" / ".join, headers)])

    rows = [
        [term if statistic_name in ("estimate", "") else "", *cells]
        for _, term, statistic_name, *cells in body + footer
    ]
    all_notes = [*formatter.legend, *list_convergence_notes(columns)]
    if penalized_names:
        all_notes.append(f"{', '.join(penalized_names)}: {PENALIZED_NOTE}")
    all_notes += convert_to_strings(notes)
    align = "l" + "c" * len(columns)
    table = TextTable([[""], *headers], rows, align, title and str(title), all_notes, len(footer))
    return _write_output(table, output, booktabs)


def _name_models(models: ModelsArgument) -> dict[str, FitOrSet]:
    if isinstance(models, Mapping):
        names, values = [str(name) for name in models], list[object](models.values())
    else:
        values = list(models) if isinstance(models, list | tuple) else [models]
        names = [f"({i + 1})" for i in range(len(values))]
    if not values:
        raise CatregError("modelsummary() needs at least one fitted model.")
    fits = [x if isinstance(x, FitSet) else require_fit(x, "modelsummary") for x in values]
    return dict(zip(make_unique(names), fits, strict=True))


def _broadcast_to_models(argument: str, value: object, model_count: int) -> list[Any]:
    if not isinstance(value, list | tuple):
        return [value] * model_count
    if len(value) != model_count:
        raise CatregError(
            f"{argument} has {len(value)} entries, but there are {model_count} models."
        )
    return list(value)


def _has_outcome_columns(shape: str) -> bool:
    left, _, right = (set(re.findall(r"[\w.]+", side)) for side in str(shape).partition("~"))
    outcome = {"response", "y.level"}
    if "term" not in left or left - {"term", "statistic", *outcome} or right - {"model", *outcome}:
        raise CatregError(
            f'shape={shape!r} is not available. Pass "term ~ model + response" for outcomes as '
            'columns, or "term + response ~ model" for outcomes as rows.'
        )
    return bool(right & outcome)


def _write_output(
    table: TextTable, output: str | os.PathLike[str], booktabs: bool
) -> ModelTable | Markup | None:
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    if path is None or not path.suffix:
        name = match_argument("output", output, OUTPUT_NAMES)
        return ModelTable(table) if name == "default" else table.render(name, booktabs=booktabs)
    if path.suffix not in FORMATS_BY_EXTENSION:
        raise CatregError(
            f"output={str(path)!r} must end in one of {format_list(FORMATS_BY_EXTENSION)}."
        )
    text = table.render(FORMATS_BY_EXTENSION[path.suffix], booktabs=booktabs)
    try:
        path.write_text(f"{text}\n", encoding="utf-8")
    except OSError as error:
        raise CatregError(
            f"Cannot write output={str(path)!r}: {error.strerror}. Check that its directory "
            "exists and is writable."
        ) from None
    return None
