"""From an optimizer's solution to an `Estimate`."""

import numpy as np

from catreg.core.case_data import TrainingData
from catreg.core.estimate import ConvergenceStatus, Estimate, FitStatistics
from catreg.optimize.solution import Solution


def compute_fit_statistics(
    data: TrainingData, solution: Solution, nobs: float | None = None
) -> FitStatistics:
    """Return the statistics of a categorical likelihood; `nobs` defaults to the total weight."""
    if nobs is None:
        total_weight = float(data.weights.sum())
        nobs = int(total_weight) if total_weight.is_integer() else total_weight
    return FitStatistics(
        objective_value=solution.loglik,
        rank=solution.rank,
        nobs=nobs,
        df_residual=nobs - solution.rank,
        omitted_count=len(data.cases.omitted_indices),
    )


def build_estimate(solution: Solution, statistics: FitStatistics) -> Estimate:
    """Tests use the t distribution where the dispersion is estimated."""
    factor = solution.finite_covariance_factor
    if statistics.dispersion != 1:
        factor = factor * np.sqrt(statistics.dispersion)
    return Estimate(
        coefficients=solution.coefficients,
        finite_covariance_factor=factor,
        null_space=solution.compute_null_space(),
        test_df=statistics.df_residual if statistics.estimates_dispersion else np.inf,
        statistics=statistics,
        convergence=ConvergenceStatus(
            converged=solution.converged,
            iterations=solution.iterations,
            gradient=solution.gradient,
            infinite=solution.infinite,
            unidentified=solution.unidentified,
        ),
        is_penalized=solution.is_penalized,
    )
