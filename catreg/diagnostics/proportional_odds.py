"""`poTest`: Brant's test in the layout of car."""

import pandas as pd

from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.diagnostics.parallel_slopes import brant
from catreg.errors import CatregError
from catreg.formatting.reports import Table, format_labels
from catreg.formatting.statistics import format_coefficient_table


def poTest(model: FittedModel) -> Table:
    """Test proportional odds and show the slopes at each threshold, like R's `car::poTest`.

    Parameters
    ----------
    model
        A cumulative fit with parallel slopes and at least three outcomes, as for `brant`.

    Returns
    -------
    Table
        An overall test and a row for each coefficient: the common slope, the slope of each binary
        model, and the Wald test of their equality. A positive slope favors higher outcomes.

    Examples
    --------
    >>> poTest(polr("Improved ~ Sex + Age", data("Arthritis")))["df"].tolist()
    [2, 1, 1]
    """
    fit = require_fit(model, "poTest")
    try:
        test = brant(fit)
    except CatregError as error:
        raise CatregError(str(error).replace("brant()", "poTest()")) from None
    split_count = len(fit.outcomes) - 1
    common = test.slopes.iloc[::split_count]
    slopes = pd.DataFrame(
        test.slopes["estimate"].to_numpy().reshape(-1, split_count),
        common["term"].tolist(),
        [f"b[>{outcome}]" for outcome in fit.outcomes[:-1]],
    )
    slopes.insert(0, f"b[{fit.call.function.__name__}]", common["common"].to_numpy())
    tests = test.tests.set_axis(["Chisquare", "df", "Pr(>Chisq)"], axis=1)
    tests.index = pd.Index(["Overall", *tests.index[1:]])
    frame = pd.concat([slopes.reindex(tests.index), tests], axis=1)
    heading = ["Tests for Proportional Odds", *fit.call.format_lines(), ""]
    return Table(frame, heading, _format_tests)


def _format_tests(frame: pd.DataFrame, digits: int | None) -> list[str]:
    # As in R, the statistics also determine the number of decimals of the slopes.
    statistic_index = frame.shape[1] - 3
    return format_coefficient_table(
        format_labels(frame.index),
        format_labels(frame.columns),
        frame.to_numpy(float),
        digits or 3,
        estimates=range(statistic_index + 1),
        statistics=(statistic_index,),
        missing="",
    )
