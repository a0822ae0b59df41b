"""The statistics of a conditional logistic regression that need its rows."""

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.models.matched.spec import ClogitSpec, MatchedData
from catreg.optimize.solution import Solution
from catreg.summaries.clogit import ClogitStatistics, Concordance


def compute_clogit_statistics(
    spec: ClogitSpec, data: MatchedData, solution: Solution
) -> ClogitStatistics:
    zeros, weights = np.zeros(len(spec.parameters)), data.stratum_weights[data.codes]
    gradient, information = solution.evaluate_subspace(zeros, ~np.isnan(solution.coefficients))
    X, offset = spec.build_columns(data.frame)
    # A matrix product could round identical rows differently, which would break their tie.
    eta = (X * np.nan_to_num(solution.coefficients)[:, None]).sum(axis=0) + offset
    event_count = _convert_count(weights @ data.is_event)
    return ClogitStatistics(
        objective_value=solution.loglik,
        rank=solution.rank,
        nobs=event_count,
        df_residual=event_count - solution.rank,
        omitted_count=len(data.frame.cases.omitted_indices),
        row_count=_convert_count(weights.sum()),
        null_loglik=float(solution.evaluate(zeros).value),
        score_statistic=float(gradient @ np.linalg.pinv(information, hermitian=True) @ gradient),
        concordance=_compute_concordance(eta, data),
    )


def _convert_count(total: float) -> float:
    return int(total) if float(total).is_integer() else float(total)


def _compute_concordance(eta: Array, data: MatchedData) -> Concordance:
    """Compare events with non-events within strata; the error is the infinitesimal jackknife's."""
    codes, is_event, values = data.codes, data.is_event, pd.Series(eta)
    lower_counts, upper_counts = (
        values.groupby(codes).rank("min", ascending).to_numpy()
        - values.groupby(2 * codes + is_event).rank("min", ascending).to_numpy()
        for ascending in (True, False)
    )
    event_counts = np.bincount(codes, is_event)[codes]
    pair_counts = np.where(is_event, np.bincount(codes)[codes] - event_counts, event_counts)
    concordant = np.where(is_event, lower_counts, upper_counts)
    discordant = np.where(is_event, upper_counts, lower_counts)
    tied, weights = pair_counts - concordant - discordant, data.stratum_weights[codes]
    # Each pair is counted at both of its rows.
    totals = [float(weights @ x) / 2 for x in (concordant, discordant, tied)]
    estimate = (totals[0] + totals[2] / 2) / sum(totals)
    influence = (concordant + tied / 2 - estimate * pair_counts) / sum(totals)
    return Concordance(totals[0], totals[1], totals[2], estimate, np.sqrt(weights @ influence**2))
