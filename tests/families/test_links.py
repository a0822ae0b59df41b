"""The links' log-probabilities are accurate in the extreme tails."""

import numpy as np
import pytest
from scipy import stats

from catreg.families.links import INFINITE_THRESHOLD, LINKS


@pytest.mark.parametrize(
    ("link", "distribution"),
    [
        ("logit", stats.logistic),
        ("probit", stats.norm),
        ("cloglog", stats.gumbel_l),
        ("loglog", stats.gumbel_r),
        ("cauchit", stats.cauchy),
    ],
)
def test_tail_log_probabilities_match_scipy(link, distribution):
    x = np.array([-300.0, -40, -9, 0, 9, 40, 300])
    infinite = np.full(len(x), INFINITE_THRESHOLD)
    with np.errstate(all="ignore"):
        assert LINKS[link].evaluate_lower_tail(x)[0] == pytest.approx(
            distribution.logcdf(x), rel=1e-10, abs=1e-15
        )
        assert LINKS[link].evaluate_interval(x, -infinite)[0] == pytest.approx(
            distribution.logcdf(x), rel=1e-10, abs=1e-15
        )
        assert LINKS[link].evaluate_interval(infinite, x)[0] == pytest.approx(
            distribution.logsf(x), rel=1e-10, abs=1e-15
        )
