"""`ordfit` and `mnlfit`: tables of the common measures of fit."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd

from catreg.arrays import TableLike
from catreg.core.model import FittedModel
from catreg.core.requirements import require_probabilities
from catreg.diagnostics.hosmer_lemeshow import compute_hosmer_lemeshow
from catreg.diagnostics.pseudo_r2 import FitMeasures
from catreg.errors import CatregError
from catreg.formatting.layout import format_matrix
from catreg.formatting.reports import Report, format_labels
from catreg.settings import get_option

GROUP_COUNT = 10
TEST_LABEL = "Fagerland, Hosmer and Bonfi"


@dataclass(frozen=True, eq=False, repr=False)
class FitTable(Report):
    result: pd.DataFrame
    permres: pd.DataFrame | None = None
    """The test with each outcome as the reference."""
    note: str = ""

    def format_lines(self, digits: int | None = None) -> list[str]:
        lines = format_decimal_table(self.result, digits)
        if self.permres is not None:
            lines += [
                "",
                f"{TEST_LABEL} by reference outcome",
                *format_decimal_table(self.permres, digits),
            ]
        return [*lines, "", *textwrap.wrap(self.note, get_option("width"))]

    def to_frame(self) -> pd.DataFrame:
        return self.result.copy()


def ordfit(obj: FittedModel, data: TableLike | None = None) -> FitTable:
    """Tabulate count and pseudo R-squared measures, like R's ``DAMisc::ordfit``.

    Parameters
    ----------
    obj
        Any fitted model.
    data
        Ignored; accepted for compatibility with R. The fit holds its training data.

    Returns
    -------
    FitTable
        A row for each measure. McKelvey and Zavoina's is blank unless the model has a single
        latent variable.

    Examples
    --------
    >>> ordfit(polr("Improved ~ Sex + Treatment + Age", data("Arthritis")))
                          Estimate
    Count R2              0.643
    Count R2 (Adj)        0.286
    ML R2                 0.253
    McFadden R2           0.144
    McFadden R2 (Adj)     0.085
    McKelvey & Zavoina R2 0.289
    """
    measures = FitMeasures(require_probabilities(obj, "ordfit"))
    values = _collect_common_measures(measures) | {
        "McKelvey & Zavoina R2": measures.mckelvey_zavoina
    }
    return FitTable(pd.DataFrame({"Estimate": values}))


def mnlfit(obj: FittedModel, permute: bool = False) -> FitTable:
    """Tabulate the test of ``logitgof`` and R-squared measures, like R's ``DAMisc::mnlfit``.

    Parameters
    ----------
    obj
        Any fitted model.
    permute
        Whether to repeat the test with each outcome as the reference, on which the test of a
        nominal model depends.

    Returns
    -------
    FitTable
        A row for the test and for each measure. ``permres`` holds the repeated tests.

    Examples
    --------
    >>> fit = multinom("vote ~ age + Blair + Hague", data("BEPS"))
    >>> mnlfit(fit)["Estimate"]["McFadden R2"].round(3).item()
    0.204
    """
    measures = FitMeasures(require_probabilities(obj, "mnlfit"))
    if permute and obj.spec.is_ordinal:
        raise CatregError("An ordinal model has no reference outcome. Omit permute.")
    references = range(len(obj.outcomes) if permute else 1)
    tests = [
        compute_hosmer_lemeshow(measures.cases, GROUP_COUNT, obj.spec.is_ordinal, reference)
        for reference in references
    ]
    rows = pd.DataFrame(
        [(test.statistic, test.p_value) for test in tests],
        list(obj.outcomes[: len(tests)]),
        ["Estimate", "p-value"],
    )
    note = tests[0].counts.warning
    if not obj.spec.has_independent_cases:
        rows[:], note = np.nan, "There is no test, because random effects make cases dependent."
    elif tests[0].df < 1:
        note = "There is no p-value, as the fitted probabilities take too few values."
    values = _collect_common_measures(measures) | {
        "Cragg-Uhler(Nagelkerke) R2": measures.nagelkerke
    }
    result = pd.concat([rows[:1].set_axis([TEST_LABEL]), pd.DataFrame({"Estimate": values})])
    return FitTable(result, rows if permute else None, note)


def format_decimal_table(frame: pd.DataFrame, digits: int | None) -> list[str]:
    """Left-align three decimals by default, as R prints a matrix of `sprintf` strings."""
    cells = [["" if np.isnan(x) else f"{x:.{digits or 3}f}" for x in frame[name]] for name in frame]
    return format_matrix(
        format_labels(frame.index), format_labels(frame.columns), cells, right=False
    )


def _collect_common_measures(measures: FitMeasures) -> dict[str, float]:
    return {
        "Count R2": measures.count_r2,
        "Count R2 (Adj)": measures.adjusted_count_r2,
        "ML R2": measures.cox_snell,
        "McFadden R2": measures.mcfadden,
        "McFadden R2 (Adj)": measures.adjusted_mcfadden,
    }
