"""Where R's packages give one tool different defaults or layouts for different models."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ToolDefaults:
    """They only choose among answers that every model can give."""

    uses_profile_intervals: bool = False
    """Whether ``confint`` profiles unless told otherwise."""
    drops_single_interval: bool = False
    """Whether one profile interval is a vector and not a row."""
    coef_has_thresholds: bool = True
    uses_t: bool = False
    """Whether ``coeftest`` and ``coefci`` refer to t on the residual degrees of freedom."""
    term_test: str = "LR"
    """The default statistic of ``Anova``."""
    wald_test: str = "Chisq"
    shows_deviance: bool = False
    """Whether tables of single terms have a column for it."""
    selection_criterion: Literal["loglik", "rss", "deviance"] = "loglik"
    """What ``extractAIC`` penalizes: -2 loglik, n log(RSS / n), or the deviance."""
    auxiliary_parameter_count: int = 0
    """The parameters other than coefficients that ``logLik`` counts, such as a shape."""

    @property
    def is_least_squares(self) -> bool:
        """Whether tools use sums of squares, t intervals and F tests, as for R's ``lm``."""
        return self.selection_criterion == "rss"
