"""Central values, and probabilities averaged over the training cases, as in R's DAMisc package."""

from collections.abc import Callable
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from catreg.arrays import Array
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError
from catreg.formatting.objects import format_frame
from catreg.formula.inputs.columns import as_value
from catreg.formula.values import Factor
from catreg.inference.covariance import VcovArgument
from catreg.prediction.engine.case_frames import DeriveArgument
from catreg.prediction.engine.catalog import VariableCatalog
from catreg.prediction.engine.curves import Curves
from catreg.prediction.engine.estimands import AverageEstimand, CaseEstimand, CaseGroups
from catreg.prediction.engine.estimate_table import EstimateTable
from catreg.prediction.engine.grids import add_alternative_column, assign_grid_values, cross_values
from catreg.prediction.engine.intervals import IntervalEstimate, IntervalEstimator, SeedArgument
from catreg.progress import map_with_progress


@overload
def central(x: pd.DataFrame) -> pd.DataFrame: ...
@overload
def central(x: ArrayLike | pd.Series | pd.Categorical) -> Any: ...
def central(x: Any) -> Any:
    """Return the median of numbers or the mode of other values, like R's ``DAMisc::central``.

    Parameters
    ----------
    x
        A column, or a data frame. Missing values are omitted, and the first level wins a tie.

    Returns
    -------
    scalar or DataFrame
        For a data frame, one row with the central value of each column.

    Examples
    --------
    >>> central(data("Arthritis")[["Age", "Sex"]])
        Age     Sex
    0  57.0  Female
    """
    if isinstance(x, pd.DataFrame):
        row = pd.DataFrame({name: [central(column)] for name, column in x.items()})
        return row.astype({k: t for k, t in x.dtypes.items() if isinstance(t, pd.CategoricalDtype)})
    if np.ndim(x) != 1 or (values := pd.Series(x).dropna()).empty:
        raise CatregError(
            "x must be a column with at least one non-missing value, or a frame of such columns."
        )
    if isinstance(factor := as_value(values), Factor):
        modal_row = int(np.argmax(factor.codes == factor.count_levels().argmax()))
        return values.iloc[[modal_row]].tolist()[0]
    return values.median() if values.dtype.kind in "Mm" else float(values.median())


def simulate_average_effect(
    obj: FittedModel,
    varname: str,
    R: int = 1500,
    nvals: int = 25,
    summarize_draws: Callable[..., Array] = np.mean,
    *,
    level: float = 0.95,
    vcov: VcovArgument = None,
    seed: SeedArgument = None,
    derive: DeriveArgument = None,
) -> EstimateTable:
    """Return the table of `ordAveEffPlot` or `mnlAveEffPlot`; they differ in `summarize_draws`."""
    tool = "ordAveEffPlot" if summarize_draws is np.mean else "mnlAveEffPlot"
    catalog = VariableCatalog(require_fit(obj, tool), derive)
    estimator = IntervalEstimator.from_fit(obj, vcov, level, R, seed)
    if (draws := estimator.draws) is None:
        raise CatregError("Average effects are simulated, so R cannot be None, nor vcov False.")
    focal_values = {varname: catalog.get_focal_variable(varname).build_even_values(nvals)}
    grid = cross_values(add_alternative_column(catalog, focal_values))
    groups = CaseGroups.from_weights(catalog.case_weights)

    def simulate_row(row: int) -> IntervalEstimate:
        cases = assign_grid_values(catalog.training_cases, catalog, grid.iloc[[row]])
        average = AverageEstimand(CaseEstimand((cases.to_predictor(),)), groups)
        simulated = average.evaluate_draws(draws)
        lower, upper = estimator.compute_percentile_limits(simulated)
        estimate = summarize_draws(simulated, axis=1)
        return IntervalEstimate(estimate.T, simulated.std(axis=1).T, lower.T, upper.T)

    rows = map_with_progress(simulate_row, range(len(grid)), "Simulating")
    means = IntervalEstimate.concatenate_rows(rows).select_reported_outcomes(obj)
    curves = Curves.from_intervals(catalog, grid, estimator.clip_means(means), level)
    sources = {"mean": "estimate", "lower": "lower", "upper": "upper", "y": "outcome"}
    sources |= {"s": curves.focal[0]} | {name: name for name in curves.focal[1:]}
    columns = {name: curves.table[source] for name, source in sources.items()}
    return EstimateTable.from_columns(columns, format_frame, curves)
