"""The result of `clmm`, and the generics of its random effects: `ranef`, `condVar`, `VarCorr`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from catreg.arrays import Array
from catreg.core.capabilities import ColumnRole
from catreg.errors import CatregError, match_argument
from catreg.formatting.objects import format_object
from catreg.formatting.reports import Report
from catreg.formula.deparse import quote_name
from catreg.formula.terms import INTERCEPT
from catreg.formula.values import Factor
from catreg.models.ordinal.result import ClmBase
from catreg.models.ordinal.spec import CumulativeSpec, OrdinalData
from catreg.objectives.quadrature import RandomInterceptQuadrature
from catreg.optimize.solution import PointEstimate, SingleSolution
from catreg.summaries.clmm import ClmmLayout, compute_log_sd_jacobian


@dataclass(frozen=True, eq=False, kw_only=True)
class ClmmSpec(CumulativeSpec):
    """The last parameter is the standard deviation of the random intercept."""

    group_name: str
    group_count: int
    nAGQ: int

    @property
    def has_independent_cases(self) -> bool:
        return False

    @property
    def latent_link(self) -> None:
        return None

    @property
    def extendable_roles(self) -> tuple[ColumnRole, ...]:
        return ()


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupedData(OrdinalData):
    groups: Factor


@dataclass(frozen=True, eq=False, repr=False)
class GroupingList(Report):
    """R's list with one table, under the grouping's name: `x["judge"]` or `x.judge`."""

    name: str
    table: pd.DataFrame

    def __getitem__(self, name: str | list[str]) -> pd.DataFrame:
        match_argument("grouping", name, [self.name])
        return self.to_frame()

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name != self.__dict__.get("name"):
            raise AttributeError(name)
        return self.to_frame()

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def format_lines(self, digits: int | None = None) -> list[str]:
        lines = [f"${quote_name(self.name)}", *format_object(self.table, digits)]
        if (stddev := self.table.attrs.get("stddev")) is not None:
            lines += ['attr(,"stddev")', *format_object({INTERCEPT: stddev}, digits)]
        return lines


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clmm(ClmBase[ClmmSpec, GroupedData]):
    @property
    def layout(self) -> ClmmLayout:
        spec = self.spec
        return ClmmLayout(
            self,
            self.link.name,
            spec.family.thresholds,
            group_name=spec.group_name,
            group_count=spec.group_count,
            nAGQ=spec.nAGQ,
        )

    @property
    def nAGQ(self) -> int:
        return self.spec.nAGQ

    @property
    def sd(self) -> float:
        """The standard deviation of the random intercept."""
        return float(self.estimate.coefficients[-1])

    @property
    def ST(self) -> dict[str, pd.DataFrame]:
        return {self.spec.group_name: pd.DataFrame(self.sd, [INTERCEPT], [INTERCEPT])}

    def coef(self) -> pd.Series:
        return self._label_coefficients("threshold", "location")

    def vcov(self) -> pd.DataFrame:
        """As in R, `ST1` is here the log of the standard deviation; NaN if that is zero."""
        jacobian = compute_log_sd_jacobian(self.estimate.coefficients)
        return self.covariance * np.outer(jacobian, jacobian)

    def to_frame(self) -> pd.DataFrame:
        """Omit the standard deviation, for which a z test is invalid."""
        return super().to_frame().iloc[:-1]

    def fitted(self) -> pd.Series:
        """Return the probability of each case's observed category at its group's mode."""
        data, predictor = self.training_data, self.build_predictor()
        linear_predictors = predictor.compute_linear_predictors(self.estimates)
        linear_predictors[-2] += data.groups.map_levels(self._conditional_modes[0], 0.0)
        with np.errstate(all="ignore"):
            p = self.spec.family.compute_mean(linear_predictors)
        # A category that occurs only with zero weight has the code -1, which selects this row.
        p = np.vstack([p, np.full(self.n, np.nan)])
        return data.cases.to_series(p[data.response.codes, np.arange(self.n)])

    def ranef(self, condVar: bool = False) -> GroupingList:
        modes, variances = self._conditional_modes
        result = self._label_groups(modes)
        if condVar:
            result.table.attrs["condVar"] = variances.tolist()
        return result

    def condVar(self) -> GroupingList:
        return self._label_groups(self._conditional_modes[1])

    def VarCorr(self) -> GroupingList:
        table = pd.DataFrame(self.sd**2, [INTERCEPT], [INTERCEPT])
        table.attrs["stddev"] = self.sd
        return GroupingList(self.spec.group_name, table)

    @cached_property
    def _conditional_modes(self) -> tuple[Array, Array]:
        """Each group's most probable intercept, and its conditional variance."""
        assert isinstance(self.solution, SingleSolution)
        problem = self.solution.problem
        assert isinstance(problem.objective, RandomInterceptQuadrature)
        theta = problem.coefficient_transform @ np.nan_to_num(self.solution.coefficients)
        return problem.objective.compute_conditional_modes(theta)

    def _label_groups(self, values: Array) -> GroupingList:
        table = pd.DataFrame({INTERCEPT: values}, list(self.training_data.groups.levels))
        return GroupingList(self.spec.group_name, table)

    def _fit_null_model(self) -> PointEstimate:
        """Keep the random intercept with the thresholds."""
        return self.refit_without_terms(self.spec.terms)


def ranef(object: Clmm, condVar: bool = False) -> GroupingList:
    """Return each group's most probable intercept, like R's ``ordinal::ranef``.

    Parameters
    ----------
    object
        A fit from ``clmm``.
    condVar
        Whether to store the conditional variances in the table's ``attrs["condVar"]``.

    Returns
    -------
    GroupingList
        One table, under the grouping's name. A positive intercept favors higher categories.

    Examples
    --------
    >>> ranef(clmm("rating ~ temp + contact + (1 | judge)", data("wine")))["judge"].head(2).round(3)
       (Intercept)
    1        1.696
    2       -0.566
    """
    return _require_clmm(object, "ranef").ranef(condVar)


def condVar(object: Clmm) -> GroupingList:
    """Return the conditional variance of each group's intercept, like R's ``ordinal::condVar``.

    It is conditional on the data and the estimates, so it omits the estimates' uncertainty.

    Parameters
    ----------
    object
        A fit from ``clmm``.

    Returns
    -------
    GroupingList
        One table, under the grouping's name.

    Examples
    --------
    >>> condVar(clmm("rating ~ temp + contact + (1 | judge)", data("wine"))).judge.head(2).round(3)
       (Intercept)
    1        0.307
    2        0.378
    """
    return _require_clmm(object, "condVar").condVar()


def VarCorr(x: Clmm) -> GroupingList:
    """Return the variance of the random intercept, like R's ``ordinal::VarCorr``.

    Parameters
    ----------
    x
        A fit from ``clmm``.

    Returns
    -------
    GroupingList
        One table, under the grouping's name, with the standard deviation in ``attrs["stddev"]``.

    Examples
    --------
    >>> VarCorr(clmm("rating ~ temp + contact + (1 | judge)", data("wine")))["judge"].round(3)
                 (Intercept)
    (Intercept)        1.279
    """
    return _require_clmm(x, "VarCorr").VarCorr()


def _require_clmm(fit: object, tool: str) -> Clmm:
    if not isinstance(fit, Clmm):
        raise CatregError(
            f"{tool}() takes a fit with a random intercept from clmm(), not {type(fit).__name__}."
        )
    return fit
