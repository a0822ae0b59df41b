"""`pre`: the proportional reduction in classification error, relative to a baseline model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from catreg.arguments import make_random_generator
from catreg.arrays import Array, TableLike
from catreg.core.model import FittedModel
from catreg.core.requirements import require_probabilities
from catreg.diagnostics.fit_tables import format_decimal_table
from catreg.diagnostics.observed_expected import (
    ObservedExpected,
    compute_accuracy,
    compute_error_reduction,
)
from catreg.formatting.reports import Report
from catreg.inference.comparability import require_same_cases
from catreg.inference.covariance import VcovArgument, resolve_covariance_factor
from catreg.inference.simulation import draw_coefficients, require_draw_count
from catreg.progress import map_with_progress

BATCH_CELLS = 2**16
QUANTILES = {"median": 0.5, "lower": 0.025, "upper": 0.975}


@dataclass(frozen=True, eq=False, repr=False)
class ErrorReduction(Report):
    """The result of `pre`, with the field names of R's DAMisc."""

    m1form: str
    m2form: str
    pcp: float
    epcp: float
    pmc: float
    epmc: float
    pre_sim: Array | None = None
    epre_sim: Array | None = None

    @property
    def pre(self) -> float:
        return float(compute_error_reduction(self.pcp, self.pmc))

    @property
    def epre(self) -> float:
        return float(compute_error_reduction(self.epcp, self.epmc))

    def to_frame(self) -> pd.DataFrame:
        names = "PMC", "PCP", "PRE", "ePMC", "ePCP", "ePRE"
        frame = pd.DataFrame({"Estimate": {name: getattr(self, name.lower()) for name in names}})
        return frame if self.pre_sim is None else frame.join(self._summarize_draws())

    def format_lines(self, digits: int | None = None) -> list[str]:
        estimates = self.to_frame()["Estimate"]
        lines = [f"mod1:  {self.m1form}", f"mod2:  {self.m2form}", "", "Analytical Results"]
        lines += [f"{name:>4} =  {x:.{digits or 3}f}" for name, x in estimates.items()]
        if self.pre_sim is not None:
            table = self._summarize_draws().rename({"PRE": " PRE"})
            lines += ["", "Simulated Results", *format_decimal_table(table, digits)]
        return lines

    def _summarize_draws(self) -> pd.DataFrame:
        draws = pd.DataFrame({"PRE": self.pre_sim, "ePRE": self.epre_sim})
        return draws.quantile(list(QUANTILES.values())).set_axis(list(QUANTILES)).T


def pre(
    mod1: FittedModel,
    mod2: FittedModel | None = None,
    sim: bool = False,
    R: int = 2500,
    data: TableLike | None = None,
    *,
    vcov: VcovArgument = None,
    seed: int | np.random.Generator | None = None,
) -> ErrorReduction:
    """Compute the proportional reduction in error (PRE), like R's ``DAMisc::pre``.

    PCP is the proportion of cases that ``mod1`` classifies correctly, and PMC is that of the
    baseline. Herron's ePCP and ePMC are the mean probabilities of the observed outcome.

    Parameters
    ----------
    mod1
        Any fitted model.
    mod2
        The baseline, fitted to the same cases. By default, the intercept-only model.
    sim
        Whether to add a median and a 95% interval from normal draws of the coefficients.
    R
        The number of draws.
    data
        Ignored; accepted for compatibility with R. The fit holds its training data.
    vcov
        The covariance of the draws. A name or a function applies to both fits, and a matrix only
        to ``mod1``.
    seed
        The seed or generator of the draws.

    Returns
    -------
    ErrorReduction
        With fields ``pcp``, ``pmc``, ``pre``, ``epcp``, ``epmc`` and ``epre``, and with ``sim``
        the draws ``pre_sim`` and ``epre_sim``.

    Examples
    --------
    >>> result = pre(polr("Improved ~ Sex + Treatment + Age", data("Arthritis")))
    >>> round(result.pmc, 3), round(result.pcp, 3), round(result.pre, 3)
    (0.5, 0.643, 0.286)
    """
    fits = [require_probabilities(fit, "pre") for fit in ([mod1] if mod2 is None else [mod1, mod2])]
    require_same_cases(fits, "pre")
    cases = ObservedExpected.from_fit(mod1)
    if mod2 is None:
        proportions = cases.outcome_totals[None] / cases.total_weight
        baseline_formula = f"{mod1.formula.response_label} ~ 1"
        pmc, epmc = _compute_rates(proportions, proportions).tolist()
    else:
        baseline, baseline_formula = ObservedExpected.from_fit(mod2), str(mod2.formula)
        pmc, epmc = _compute_rates(baseline.counts, baseline.probabilities).tolist()
    pcp, epcp = _compute_rates(cases.counts, cases.probabilities).tolist()
    result = ErrorReduction(str(mod1.formula), baseline_formula, pcp, epcp, pmc, epmc)
    if not sim:
        return result
    draw_count = require_draw_count("R", R, max(len(fit.spec.parameters) for fit in fits))
    generator = make_random_generator(seed)
    rates = _simulate_rates(mod1, draw_count, generator, vcov)
    if mod2 is None:
        baseline_rates = _simulate_null_rates(
            cases.outcome_totals, mod1.statistics.dispersion, draw_count, generator
        )
    else:
        baseline_vcov = vcov if callable(vcov) or isinstance(vcov, str) else None
        baseline_rates = _simulate_rates(mod2, draw_count, generator, baseline_vcov)
    pre_sim, epre_sim = compute_error_reduction(rates, baseline_rates).T
    return replace(result, pre_sim=pre_sim, epre_sim=epre_sim)


def _compute_rates(counts: Array, probabilities: Array) -> Array:
    """Return PCP and ePCP on the last axis."""
    expected_accuracy = np.einsum("ij,...ij->...", counts, probabilities) / counts.sum()
    return np.stack([compute_accuracy(counts, probabilities), expected_accuracy], axis=-1)


def _simulate_rates(
    fit: FittedModel, draw_count: int, generator: np.random.Generator, vcov: VcovArgument
) -> Array:
    """Return (draws, 2): PCP and ePCP."""
    draws = draw_coefficients(fit, resolve_covariance_factor(fit, vcov), draw_count, generator)
    predictor, counts = fit.build_predictor(), fit.training_data.counts
    batches = np.array_split(draws, min(draw_count, 1 + draw_count * counts.size // BATCH_CELLS))

    def compute_batch_rates(batch: Array) -> Array:
        return _compute_rates(counts, np.moveaxis(predictor.predict_draws(batch), 0, -1))

    return np.vstack(map_with_progress(compute_batch_rates, batches, "pre"))


def _simulate_null_rates(
    totals: Array, dispersion: float, draw_count: int, generator: np.random.Generator
) -> Array:
    """The intercept-only estimates are distributed as contrasts of independent log counts."""
    totals = totals[totals > 0]
    standard_errors = np.sqrt(dispersion / totals)
    log_counts = generator.normal(np.log(totals), standard_errors, (draw_count, len(totals)))
    proportions = totals / totals.sum()
    expected_accuracy = scipy.special.softmax(log_counts, axis=1) @ proportions
    return np.column_stack([proportions[log_counts.argmax(axis=1)], expected_accuracy])
