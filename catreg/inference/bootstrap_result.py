"""The result of `Boot`: the replicates, with R's summary, covariance and intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from catreg.arrays import Array
from catreg.errors import CatregError, emit_warning, match_argument
from catreg.formatting.numbers import resolve_summary_digits
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report, Table
from catreg.inference.coefficients import (
    ParmArgument,
    build_interval_frame,
    compute_wald_limits,
    find_label_indices,
)
from catreg.inference.covariance_factor import SignedFactor
from catreg.inference.distributions import compute_critical_value

INTERVAL_TYPES = ("bca", "norm", "basic", "perc")


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapResult(Report):
    t0: pd.Series
    """The statistics of the original fit."""
    t: pd.DataFrame
    """A row for each resample; NaN if it failed."""
    acceleration: Array
    linearized: Array
    """The valid rows of `t`, on the scale on which their covariance is computed."""

    @property
    def R(self) -> int:
        return len(self.t)

    @property
    def failed(self) -> int:
        """The number of resamples that have no estimates."""
        return self.R - len(self._valid_replicates)

    @property
    def _valid_replicates(self) -> pd.DataFrame:
        return self.t.dropna(subset=self.t0.dropna().index)

    def to_frame(self) -> pd.DataFrame:
        return self.summary().to_frame()

    def format_lines(self, digits: int | None = None) -> list[str]:
        frame = self.to_frame().iloc[:, :3].set_axis(["original", "bias", "std. error"], axis=1)
        heading = ["ORDINARY NONPARAMETRIC BOOTSTRAP", "", "", "Bootstrap Statistics :"]
        return [*heading, *format_frame(frame, digits), *self._format_failure_note()]

    def summary(
        self, parm: ParmArgument = None, high_moments: bool = False, extremes: bool = False
    ) -> Table:
        """Tabulate bias, standard error and median; optionally skewness, kurtosis and range."""
        t = self._valid_replicates
        columns = {"original": self.t0, "bootBias": t.mean() - self.t0}
        columns |= {"bootSE": t.std(), "bootMed": t.median()}
        if extremes:
            columns |= {"bootMin": t.min(), "bootMax": t.max(), "bootRange": t.max() - t.min()}
        if high_moments:
            z = (t - t.mean()) / t.std()
            columns |= {"bootSkew": (z**3).mean(), "bootKurtosis": (z**4).mean() - 3}
        frame = pd.DataFrame(columns).iloc[find_label_indices(parm, list(t.columns))]
        heading = [f"Number of bootstrap replications R = {len(t)}"]
        return Table(frame, heading, _format_summary, self._format_failure_note())

    def vcov(self) -> pd.DataFrame:
        """Return the covariance of the replicates; NaN where aliased."""
        is_estimated = self.t0.notna().to_numpy()
        deviations: Array = (self.linearized - self.linearized.mean(axis=0))[:, is_estimated]
        scaled: Array = deviations / np.sqrt(len(deviations) - 1)
        triangular = np.linalg.qr(scaled, mode="r")
        factor = np.full((len(is_estimated), len(triangular)), np.nan)
        factor[is_estimated] = triangular.T
        return SignedFactor.from_factor(factor).to_frame(list(self.t.columns))

    def confint(
        self, parm: ParmArgument = None, level: float | Sequence[float] = 0.95, type: str = "bca"
    ) -> pd.DataFrame:
        """Return intervals of `type` "bca", "norm", "basic" or "perc", at each `level`."""
        interval_type = match_argument("type", type, INTERVAL_TYPES)
        levels = np.ravel(level).tolist()
        frames = {x: self._compute_intervals(parm, x, interval_type) for x in levels}
        if not frames:
            raise CatregError("level is empty. Pass a confidence level, such as 0.95.")
        ordered = [frames[x] for x in sorted(frames)]
        lower_limits = [frame.iloc[:, :1] for frame in reversed(ordered)]
        return pd.concat([*lower_limits, *(frame.iloc[:, 1:] for frame in ordered)], axis=1)

    def _compute_intervals(
        self, parm: ParmArgument, level: float, interval_type: str
    ) -> pd.DataFrame:
        z = compute_critical_value(level)
        indices = find_label_indices(parm, list(self.t.columns))
        t: Array = self._valid_replicates.to_numpy()[:, indices]
        t0: Array = self.t0.to_numpy()[indices]
        z_limits: Array = np.tile([-z, z], (len(indices), 1))
        if interval_type == "bca":
            z_limits = _adjust_bca_limits(z_limits, t, t0, self.acceleration[indices])
        if interval_type == "norm":
            limits = compute_wald_limits(2 * t0 - t.mean(axis=0), t.std(axis=0, ddof=1), level)
        else:
            limits = _interpolate_quantiles(t, z_limits)
        if interval_type == "basic":
            limits = 2 * t0[:, None] - limits[:, ::-1]
        return build_interval_frame(limits, list(self.t.columns[indices]), level)

    def _format_failure_note(self) -> list[str]:
        if not self.failed:
            return []
        return [f"({self.failed} of {self.R} resamples failed, and are omitted)"]


def _adjust_bca_limits(z_limits: Array, t: Array, t0: Array, acceleration: Array) -> Array:
    """Correct normal quantiles for bias and acceleration (Efron 1987)."""
    ranks: Array = (t < t0).sum(axis=0) + (t == t0).sum(axis=0) / 2
    bias: Array = scipy.special.ndtri(ranks.clip(0.5, len(t) - 0.5) / len(t))[:, None]
    shifted: Array = bias + z_limits
    denominators: Array = 1 - acceleration[:, None] * shifted
    return np.asarray(bias + shifted / np.maximum(denominators, 1e-9))


def _interpolate_quantiles(t: Array, z_limits: Array) -> Array:
    """Interpolate order statistics on the normal scale (Davison and Hinkley 1997, eq. 5.8)."""
    normal_scores = scipy.special.ndtri(np.arange(1, len(t) + 1) / (len(t) + 1))
    if (np.abs(z_limits) > normal_scores[-1] + 1e-9).any():
        emit_warning("Some limits are extreme order statistics, which are unreliable. Increase R.")
    pairs = zip(z_limits, np.sort(t, axis=0).T, strict=True)
    limits: list[Array] = [np.interp(z, normal_scores, column) for z, column in pairs]
    return np.reshape(limits, (-1, 2))


def _format_summary(frame: pd.DataFrame, digits: int | None) -> list[str]:
    return format_frame(frame, resolve_summary_digits(2, digits))
