"""The long table in which every prediction result reaches the plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report
from catreg.formula.values import Factor
from catreg.prediction.engine.catalog import VariableCatalog
from catreg.prediction.engine.intervals import IntervalEstimate
from catreg.prediction.engine.relations import describe_relations
from catreg.prediction.engine.variables import convert_for_display

VALUE_COLUMNS = ("outcome", "estimate", "lower", "upper")
MEAN_QUANTITY = "Mean"
"""Replaces "Probability" for a count or a continuous response."""
TERM_COLUMN = "term"
"""The focal column that names contrasts or hypotheses."""


@dataclass(frozen=True, eq=False, repr=False)
class Curves(Report):
    table: pd.DataFrame
    """The focal columns, then `outcome`, `estimate`, `lower` and `upper`."""
    focal: tuple[str, ...]
    """The first belongs on the horizontal axis."""
    response: str
    ordered: bool
    observed: pd.DataFrame
    """The training values of the focal variables, for a rug plot."""
    level: float = 0.95
    quantity: str = "Probability"
    fixed_values: Mapping[str, Any] = field(default_factory=dict)
    """The values of the non-focal variables, if each had one value."""
    null: float | None = None
    """The value that means no effect."""
    notes: tuple[str, ...] = ()
    """The lines below the printed result, which list the recomputed columns."""

    @classmethod
    def from_intervals(
        cls,
        catalog: VariableCatalog,
        focal: pd.DataFrame,
        intervals: IntervalEstimate,
        level: float,
        quantity: str = "Probability",
        held_values: Mapping[str, Any] | None = None,
        outcomes: Sequence[str] | None = None,
    ) -> Self:
        """`intervals` has the rows of `focal`, and a column for each reported outcome."""
        fit, outcomes = catalog.fit, outcomes or catalog.fit.spec.reported_outcomes
        if quantity == "Probability" and not fit.spec.family.mean_sums_to_one:
            quantity = MEAN_QUANTITY
        names = {name: name + "_" * (name in VALUE_COLUMNS) for name in focal.columns}
        rows = np.tile(np.arange(len(focal)), len(outcomes))
        columns: dict[str, Any] = {}
        observed = {}
        for name, output_name in names.items():
            values = focal[name]
            if catalog.has_variable(name):
                variable = catalog.get_variable(name)
                values = variable.convert_for_plot(values)
                # No single rug applies to panels that each change a different alternative.
                if not variable.spans_alternatives:
                    observed[output_name] = variable.values.reset_index(drop=True)
            columns[output_name] = convert_for_display(values).array.take(rows)
        outcome_codes = np.repeat(np.arange(len(outcomes)), len(focal))
        columns |= {
            "outcome": pd.Categorical.from_codes(outcome_codes, pd.Index(outcomes)),
            "estimate": intervals.estimate.T.ravel(),
            "lower": intervals.lower.T.ravel(),
            "upper": intervals.upper.T.ravel(),
        }
        response = fit.spec.frame_spec.prototypes.get(fit.formula.response_label)
        is_ordered_factor = isinstance(response, Factor) and response.kind == "ordered"
        return cls(
            table=pd.DataFrame(columns),
            focal=tuple(names.values()),
            response=fit.formula.response_label,
            ordered=fit.spec.is_ordinal or is_ordered_factor,
            observed=pd.DataFrame(observed),
            level=level,
            quantity=quantity,
            fixed_values={
                name: variable.convert_for_plot(pd.Series([value])).tolist()[0]
                for name, value in (held_values or {}).items()
                if (variable := catalog.get_variable(name)).column in catalog.predictors
            },
            notes=describe_relations(catalog.relations, list(names)),
        )

    @property
    def is_probability(self) -> bool:
        return self.quantity == "Probability"

    @property
    def curves(self) -> Self:
        """Every result that can be plotted has this attribute."""
        return self

    def sort_rows(self) -> Self:
        """Sort by outcome, with the first focal variable varying fastest."""
        keys = ["outcome", *reversed(self.focal)]
        return replace(self, table=self.table.sort_values(keys, ignore_index=True))

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def format_lines(self, digits: int | None = None) -> list[str]:
        return [*format_frame(self.table, digits), *self.notes]
