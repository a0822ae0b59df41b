"""The structure of ``modelsummary``: columns for the models, and rows for terms and statistics."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from catreg.core.model import FittedModel
from catreg.errors import CatregError, format_list
from catreg.inference.covariance import VcovArgument
from catreg.tables.estimates import (
    REGRESSION_BLOCKS,
    build_block_mask,
    build_coefficient_table,
    exponentiate_estimates,
    format_convergence_warning,
)
from catreg.tables.fit_sets import FitSet
from catreg.tables.modelsummary_cells import (
    CellFormatter,
    compile_pattern,
    format_gof_cells,
)

type FitOrSet = FittedModel | FitSet
type CoefRename = Mapping[str, str] | Callable[[str], str] | None


class ModelColumn(NamedTuple):
    model_name: str
    outcome: str
    estimates: pd.DataFrame
    """Indexed by term."""
    fit: FittedModel | None
    """The source of the fit statistics; None in all but the first column of a model."""

    @property
    def header(self) -> list[str]:
        return [self.model_name, self.outcome] if self.outcome else [self.model_name]


def tabulate_fit(
    fit: FittedModel, vcov: VcovArgument, level: float, with_limits: bool, shows_ratios: bool
) -> pd.DataFrame:
    table = build_coefficient_table(fit, vcov, level, with_limits)
    is_ratio = build_block_mask(fit, *REGRESSION_BLOCKS) & shows_ratios
    table = exponentiate_estimates(table, is_ratio, with_errors=True)
    table["is_ancillary"] = ~build_block_mask(fit, "location")
    return table


def build_model_columns(
    name: str, model: FitOrSet, build_table: Callable[[FittedModel], pd.DataFrame], is_wide: bool
) -> list[ModelColumn]:
    if isinstance(model, FitSet):
        return [ModelColumn(name, x, build_table(fit), fit) for x, fit in model.fits.items()]
    table = build_table(model)
    conventions, parameters = model.layout.conventions, model.spec.parameters
    if not (is_wide and conventions.equation_column and parameters):
        return [ModelColumn(name, "", table, model)]
    table = table.set_axis(conventions.list_term_names(parameters))
    groups = table.groupby(pd.Index([p.equation for p in parameters]), sort=False)
    return [
        ModelColumn(name, str(equation), rows, None if i else model)
        for i, (equation, rows) in enumerate(groups)
    ]


def build_term_labeller(
    coef_map: Mapping[str, str] | None, coef_omit: str | None, coef_rename: CoefRename
) -> Callable[[str], str | None]:
    """Return a function from a term to its label, or to None if the term is omitted."""
    if coef_map is not None and coef_rename is not None:
        raise CatregError("coef_map and coef_rename both label the terms. Pass only one of them.")
    if not (coef_rename is None or callable(coef_rename) or isinstance(coef_rename, Mapping)):
        raise CatregError('coef_rename must be a function, or a dict such as {"age": "Age"}.')
    omit_pattern = compile_pattern("coef_omit", coef_omit)

    def label_term(term: str) -> str | None:
        if omit_pattern.search(term):
            return None
        if coef_map is not None:
            return coef_map.get(term)
        return coef_rename(term) if callable(coef_rename) else (coef_rename or {}).get(term, term)

    return label_term


def build_estimate_rows(
    columns: Sequence[ModelColumn],
    formatter: CellFormatter,
    label_term: Callable[[str], str | None],
    coef_map: Mapping[str, str] | None,
) -> list[list[str]]:
    tables = []
    for column in columns:
        table = column.estimates.rename(label_term)
        table = table.loc[table.index.notna()].dropna(subset="estimate")
        if not table.index.is_unique:
            duplicates = table.index[table.index.duplicated()].unique()
            raise CatregError(
                f"Two terms of {column.model_name} have the label {format_list(duplicates)}. "
                "Pass distinct labels in coef_map or coef_rename."
            )
        tables.append(table.to_dict("index"))
    # Ancillary parameters, such as thresholds, follow the slopes of all the models.
    is_ancillary = {term: row["is_ancillary"] for table in tables for term, row in table.items()}
    terms = sorted(is_ancillary, key=is_ancillary.__getitem__)
    if coef_map is not None:
        terms = [term for term in dict.fromkeys(coef_map.values()) if term in is_ancillary]
        if not terms:
            all_terms = dict.fromkeys(term for x in columns for term in x.estimates.index)
            raise CatregError(f"coef_map names no term. Choose from {format_list(all_terms)}.")
    return [
        ["estimates", str(term), name]
        + [formatter.fill_template(template, table.get(term)) for table in tables]
        for term in terms
        for name, template in formatter.templates.items()
    ]


def build_gof_rows(columns: Sequence[ModelColumn], labels: Mapping[str, str]) -> list[list[str]]:
    rows = zip(labels.values(), *(format_gof_cells(x.fit, labels) for x in columns), strict=True)
    return [["gof", label, "", *cells] for label, *cells in rows if any(cells)]


def list_convergence_notes(columns: Sequence[ModelColumn]) -> list[str]:
    return [
        f"{' / '.join(column.header)}: {warning}"
        for column in columns
        if column.fit and (warning := format_convergence_warning(column.fit))
    ]
