"""`profile`: the profile likelihood of each coefficient, with its intervals and plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from catreg.arguments import require_count, require_defaults
from catreg.core.model import FittedModel
from catreg.core.requirements import require_fit
from catreg.errors import CatregError, emit_warning, format_list, match_argument
from catreg.formatting.objects import format_frame
from catreg.formatting.reports import Report
from catreg.inference.coefficients import ParmArgument, find_label_indices, select_reported_indices
from catreg.inference.distributions import compute_critical_value
from catreg.inference.intervals import compute_fit_confint
from catreg.inference.profile_traces import ProfileGrid, ProfileTrace, compute_profile_trace
from catreg.plots.canvas import PlotOutput
from catreg.plots.keywords import Numbers, PanelKeywords
from catreg.plots.options import OptionalAxes, parse_options
from catreg.plots.profiles import ProfileAxis, ProfileCurve, draw_profiles
from catreg.progress import map_with_progress
from catreg.summaries.clm import ClmLayout

MAX_STEP_COUNT = 1000
MAX_PLOT_POINT_COUNT = 100_000
LIKELIHOOD_ROOT = "lroot"
"""The ordinal package's name for the root, which decreases with the coefficient."""


class ProfileDefaults(NamedTuple):
    alpha: float
    nsteps: int
    maxsteps: int


STATS_DEFAULTS = ProfileDefaults(alpha=0.01, nsteps=5, maxsteps=10)
ORDINAL_DEFAULTS = ProfileDefaults(alpha=0.001, nsteps=8, maxsteps=50)


@dataclass(frozen=True, eq=False, repr=False)
class LikelihoodProfile(Report):
    """Indexed by label, it gives that coefficient's root statistic and constrained estimates."""

    fit: FittedModel
    traces: dict[str, ProfileTrace]
    test: str
    root_name: str

    def __getitem__(self, label: str | list[str]) -> Any:
        if not isinstance(label, str) or label not in self.traces:
            raise CatregError(
                f"There is no profile of {label!r}. Choose from {format_list(self.traces)}."
            )
        trace, spec = self.traces[label], self.fit.spec
        frame = pd.DataFrame(trace.coefficients, columns=[f"par.vals.{x}" for x in spec.labels])
        if not self.fit.layout.tool_defaults.coef_has_thresholds:
            frame = frame.loc[
                :, [p.block != "threshold" or p.label == label for p in spec.parameters]
            ]
        sign = -1 if self.root_name == LIKELIHOOD_ROOT else 1
        frame.insert(0, self.root_name, sign * trace.roots + 0.0)
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))

    def to_frame(self) -> pd.DataFrame:
        frames: dict[str, pd.DataFrame] = {label: self[label] for label in self.traces}
        return pd.concat(frames)

    def format_lines(self, digits: int | None = None) -> list[str]:
        return [line for x in self.traces for line in (f"${x}", *format_frame(self[x], digits), "")]

    def confint(self, parm: ParmArgument = None, level: float = 0.95) -> pd.DataFrame | pd.Series:
        """Return the limits of the profiled coefficients, solved exactly and not interpolated."""
        return compute_fit_confint(
            self.fit, self._select_labels(parm), level, "profile", test=self.test
        )

    def plot(
        self,
        which_par: ParmArgument = None,
        level: float | Sequence[float] = (0.95, 0.99),
        Log: bool = False,
        relative: bool = True,
        root: bool | None = None,
        fig: bool = True,
        approx: bool | None = None,
        n: int = 1000,
        *,
        ylim: Numbers | None = None,
        ax: OptionalAxes = None,
        **keywords: Unpack[PanelKeywords],
    ) -> PlotOutput:
        """Draw `n` points of each profile in `which_par`, with a line at each confidence `level`.

        `root` selects the signed root, which is the default except for `clm`. Otherwise `Log` and
        `relative` select the scale of the likelihood. `approx` adds the Wald approximation. `fig`
        supports only True.
        """
        require_defaults({"fig": fig}, fig=True)
        options, fit = parse_options(keywords, PanelKeywords, ax=ax, ylim=ylim), self.fit
        if root is None:
            root = self.root_name != LIKELIHOOD_ROOT and relative and not Log
        if not root and self.test == "Rao":
            raise CatregError('A profile with test="Rao" has no likelihood. Pass root=True.')
        if not (root or relative or fit.statistics.has_likelihood):
            raise CatregError("A quasi-likelihood has no absolute value. Pass relative=True.")
        curves = {}
        for label in self._select_labels(which_par):
            i, trace = fit.spec.labels.index(label), self.traces[label]
            curves[label] = ProfileCurve(
                trace.coefficients[:, i], trace.roots, fit.estimates[i], fit.standard_errors[i]
            )
        root_label = "Signed root statistic" if root else None
        return draw_profiles(
            curves,
            ProfileAxis(root_label, Log, None if relative else fit.loglik),
            [compute_critical_value(x) for x in np.ravel(level).tolist()],
            root if approx is None else approx,
            require_count("n", n, 2, MAX_PLOT_POINT_COUNT),
            options,
        )

    def _select_labels(self, parm: ParmArgument) -> list[str]:
        labels = list(self.traces)
        return [labels[i] for i in find_label_indices(parm, labels)]


def profile(
    fitted: FittedModel,
    which: ParmArgument = None,
    alpha: float | None = None,
    maxsteps: int | None = None,
    del_: float | None = None,
    trace: bool = False,
    test: str = "LRT",
    *,
    which_beta: ParmArgument = None,
    which_zeta: ParmArgument = None,
    max_steps: int | None = None,
    nsteps: int | None = None,
) -> LikelihoodProfile:
    """Profile the likelihood along each coefficient, like R's `profile`.

    Parameters
    ----------
    fitted
        A fitted model.
    which
        Labels, one-based indices or design columns; by default, all but the thresholds.
    alpha
        A profile ends where the test rejects at this level: 0.01, or 0.001 for `clm`.
    maxsteps, max_steps
        The maximum number of points in each direction, with the estimate: 10, or 50 for `clm`.
    del_
        R's `del`: the step, in standard errors.
    trace
        Accepted so that R calls run; it has no effect.
    test
        "LRT", or "Rao" for the score test.
    which_beta, which_zeta
        Instead of `which`, a selection among the location and among the scale coefficients.
    nsteps
        Instead of `del_`, the number of steps to the Wald limit: 5, or 8 for `clm`.

    Returns
    -------
    LikelihoodProfile
        An argument for `confint` and `plot`. Indexing it by a label gives that profile's points.

    Examples
    --------
    >>> confint(profile(clm("rating ~ temp + contact", data("wine")))).round(3)
                2.5 %  97.5 %
    tempwarm    1.510   3.595
    contactyes  0.616   2.492
    """
    fit, test = require_fit(fitted, "profile"), match_argument("test", test, ("LRT", "Rao"))
    root_name, defaults = "z" if np.isinf(fit.estimate.test_df) else "tau", STATS_DEFAULTS
    if isinstance(fit.layout, ClmLayout):
        root_name, defaults = LIKELIHOOD_ROOT, ORDINAL_DEFAULTS
    if None not in (maxsteps, max_steps) or None not in (del_, nsteps):
        raise CatregError("Pass only one of maxsteps and max_steps, and one of del_ and nsteps.")
    alpha = defaults.alpha if alpha is None else alpha
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise CatregError(f"alpha={alpha!r} must be between 0 and 1, such as 0.01.")
    max_root = compute_critical_value(1 - alpha, fit.estimate.test_df)
    if del_ is None:
        del_ = max_root / require_count(
            "nsteps", defaults.nsteps if nsteps is None else nsteps, 1, MAX_STEP_COUNT
        )
    if not (isinstance(del_, Real) and 0 < del_ < np.inf):
        raise CatregError(f"del_={del_!r} must be a positive step in standard errors, such as 0.5.")
    point_count = next(x for x in (maxsteps, max_steps, defaults.maxsteps) if x is not None)
    grid = ProfileGrid(
        del_, max_root, require_count("maxsteps", point_count, 2, MAX_STEP_COUNT) - 1
    )
    indices = _remove_undefined(fit, _select_indices(fit, which, which_beta, which_zeta))
    traces = map_with_progress(
        lambda i: compute_profile_trace(fit, i, grid, test), indices, "Profiling"
    )
    labels = [fit.spec.labels[i] for i in indices]
    return LikelihoodProfile(fit, dict(zip(labels, traces, strict=True)), test, root_name)


def _select_indices(
    fit: FittedModel, which: ParmArgument, which_beta: ParmArgument, which_zeta: ParmArgument
) -> list[int]:
    if which_beta is None and which_zeta is None:
        return select_reported_indices(fit, which, ("threshold", "nominal"))
    if which is not None:
        raise CatregError("Pass either which, or which_beta and which_zeta.")
    indices = []
    for block, parm in ("location", which_beta), ("scale", which_zeta):
        members = fit.spec.find_parameters(block)
        labels = [fit.spec.parameters[i].printed_label for i in members]
        indices += [members[i] for i in find_label_indices(parm, labels)]
    return indices


def _remove_undefined(fit: FittedModel, indices: Sequence[int]) -> list[int]:
    """Omit aliased coefficients and, with a warning, those without a finite standard error."""
    is_infinite = fit.estimate.convergence.infinite | ~(fit.standard_errors > 0)
    estimated = [i for i in indices if not np.isnan(fit.estimate.coefficients[i])]
    if labels := [fit.spec.labels[i] for i in estimated if is_infinite[i]]:
        emit_warning(
            f"The profile omits {format_list(labels)}, whose estimate is infinite or unidentified. "
            'For a one-sided interval, use confint(fit, method="profile").'
        )
    if not (finite := [i for i in estimated if not is_infinite[i]]):
        raise CatregError("There is no finite coefficient to profile. Select others with which.")
    return finite
