"""`classification_table`: the confusion matrix of a fit."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from catreg.core.model import FittedModel
from catreg.core.requirements import require_probabilities
from catreg.data.numeric.compact import sum_by_code
from catreg.diagnostics.observed_expected import ObservedExpected
from catreg.errors import CatregError
from catreg.formatting.layout import format_matrix
from catreg.formatting.numbers import format_numbers
from catreg.formatting.reports import Report, format_labels


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Report):
    table: pd.DataFrame
    """Weighted counts, with observed outcomes in rows and predicted ones in columns."""

    @property
    def n(self) -> float:
        return float(self.table.to_numpy().sum())

    @property
    def correct(self) -> float:
        return float(np.trace(self.table))

    @property
    def share_correct(self) -> float:
        return self.correct / self.n

    @property
    def by_outcome(self) -> pd.Series:
        """The recall of each outcome; for two outcomes, specificity and sensitivity."""
        return pd.Series(np.diag(self.table), self.table.index) / self.table.sum(axis=1)

    def format_lines(self, digits: int | None = None) -> list[str]:
        counts = [format_numbers(column, digits) for column in self.table.to_numpy().T]
        recalls = [f"{x:.1%}" if np.isfinite(x) else "" for x in self.by_outcome]
        labels = format_labels(self.table.index)
        table = format_matrix(
            labels,
            [*labels, "Correct"],
            [*counts, recalls],
            row_title="Observed",
            column_title="Predicted",
        )
        correct, total = (f"{x:,.2f}".removesuffix(".00") for x in (self.correct, self.n))
        footer = f"Correctly classified: {correct} of {total} ({self.share_correct:.1%})"
        return [*table, "", footer]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()


def classification_table(fit: FittedModel, cutoff: float | None = None) -> Classification:
    """Cross-tabulate observed and predicted outcomes, like R's ``table(y, predict(fit))``.

    The counts are weighted. They describe the training cases, so they overstate the accuracy on
    new data.

    Parameters
    ----------
    fit
        A fitted model.
    cutoff
        For two outcomes, the probability above which success is predicted. By default the
        prediction is the most probable outcome.

    Returns
    -------
    Classification
        With fields ``table``, ``correct``, ``share_correct`` and ``by_outcome``.

    Examples
    --------
    >>> fit = glm("partic != 'not.work' ~ hincome + children", binomial, data("Womenlf"))
    >>> classification_table(fit)
            Predicted
    Observed FALSE TRUE Correct
    FALSE      132   23   85.2%
    TRUE        55   53   49.1%
    <BLANKLINE>
    Correctly classified: 185 of 263 (70.3%)
    """
    cases = ObservedExpected.from_fit(require_probabilities(fit, "classification_table"))
    if cutoff is None:
        predicted = cases.probabilities.argmax(axis=1)
    elif len(fit.outcomes) > 2:
        raise CatregError(
            f"cutoff={cutoff!r} needs two outcomes, but this model has {len(fit.outcomes)}. "
            "Omit cutoff to predict the most probable outcome."
        )
    elif not isinstance(cutoff, Real) or not 0 <= cutoff <= 1:
        raise CatregError(f"cutoff={cutoff!r} must be a probability, such as 0.5.")
    else:
        predicted = (cases.probabilities[:, 1] > cutoff).astype(np.intp)
    counts = sum_by_code(predicted, len(fit.outcomes), cases.counts.T).T
    rows, columns = (pd.Index(fit.outcomes, name=name) for name in ("Observed", "Predicted"))
    return Classification(pd.DataFrame(counts, rows, columns))
