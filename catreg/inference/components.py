"""Tests of a model that consists of independent submodels: one for each, then their sum."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from catreg.arrays import Array
from catreg.core.capabilities import get_components
from catreg.core.model import FittedModel
from catreg.errors import CatregError
from catreg.formatting.reports import Report, Sections, Table

COMBINED_TITLE = "Combined Responses"


class ComponentTables(Sections):
    """`to_frame` stacks the tables. Indexing by column name reads the combined table."""

    def __getitem__(self, key: str | list[str]) -> Any:
        if isinstance(key, str) and key in self.reports:
            return self.reports[key]
        return self.reports[COMBINED_TITLE][key]


def tabulate_by_component(
    fits: Sequence[FittedModel],
    build_table: Callable[..., Table],
    heading: Sequence[str],
    blank_line_count: int = 2,
) -> Report:
    """Return `build_table(*fits)`, preceded by a table for each component if all have some."""
    if not all(get_components(fit) for fit in fits):
        return build_table(*fits)
    titles, *other_titles = (
        [fit.layout.format_component_title(name) for name in get_components(fit)] for fit in fits
    )
    if any(other != titles for other in other_titles):
        raise CatregError(
            "The models have different dichotomies, so they are not nested. Use AIC()."
        )
    tables = {
        name: replace(build_table(*(get_components(fit)[name] for fit in fits)), heading=[title])
        for name, title in zip(get_components(fits[0]), titles, strict=True)
    }
    tables[COMBINED_TITLE] = replace(build_table(*fits), heading=[COMBINED_TITLE])
    return ComponentTables(tables, heading, blank_line_count)


def split_by_component(fit: FittedModel, values: Array) -> dict[FittedModel, Array]:
    """Map `fit` and each of its components to its rows of `values`, which has one per parameter."""
    equations = np.array([parameter.equation for parameter in fit.spec.parameters])
    return {fit: values} | {
        component: values[equations == name] for name, component in get_components(fit).items()
    }
