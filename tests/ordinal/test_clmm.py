"""clmm: derivatives, the integral, edge cases and errors. R's results are in transcripts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special

from catreg import *
from catreg import parallel
from catreg.data.numeric.dataset import Dataset

FORMULA = "y ~ x + (1 | g)"
LINKS = ["logit", "probit", "cloglog", "loglog", "cauchit"]


def make_grouped_data(row_count=300, group_count=25, sd=1.0, seed=0):
    rng = np.random.default_rng(seed)
    g, x = rng.integers(0, group_count, row_count), rng.normal(size=row_count)
    latent = 0.8 * x + sd * rng.normal(size=group_count)[g] + rng.logistic(size=row_count)
    y = np.digitize(latent, [-1, 0, 1.5])
    return pd.DataFrame(
        {
            "y": y,
            "x": x,
            "g": g,
            "z": rng.normal(size=row_count),
            "w": rng.integers(0, 4, row_count),
        }
    )


@pytest.mark.parametrize("nAGQ", [1, 2, 7, -9])
@pytest.mark.parametrize("link", LINKS)
def test_derivatives_match_differences(link, nAGQ):
    # In small groups the cauchit's integrand can be flat at its mode, where Laplace's fails.
    frame = make_grouped_data(group_count=10)
    fit = clmm("y ~ x + offset(z/5) + (1 | g)", frame, weights="w", link=link, nAGQ=nAGQ)
    point, evaluate = 0.9 * fit.estimates, fit.solution.evaluate
    pairs = [(evaluate(point + h, 1), evaluate(point - h, 1)) for h in 1e-5 * np.eye(len(point))]
    exact = evaluate(point, 2)
    assert exact.gradient == pytest.approx([(a.value - b.value) / 2e-5 for a, b in pairs], abs=1e-6)
    numeric_information = np.array([(b.gradient - a.gradient) / 2e-5 for a, b in pairs])
    assert exact.information == pytest.approx(numeric_information, rel=1e-5, abs=1e-5)
    assert fit.compute_scores(point).sum(axis=0) == pytest.approx(exact.gradient)


def test_many_nodes_give_the_integral():
    frame = make_grouped_data(60, 6)
    fit = clmm(FORMULA, frame, nAGQ=25)
    thresholds = np.array([-np.inf, *fit.alpha, np.inf])

    def compute_density(u, rows):
        location = fit.beta["x"] * rows.x.to_numpy() + fit.sd * u
        p = special.expit(thresholds[rows.y + 1] - location) - special.expit(
            thresholds[rows.y] - location
        )
        return p.prod() * np.exp(-u * u / 2) / np.sqrt(2 * np.pi)

    integrals = [
        integrate.quad(compute_density, -8, 8, (rows,), epsabs=0)[0]
        for _, rows in frame.groupby("g")
    ]
    assert logLik(fit) == pytest.approx(np.log(integrals).sum(), rel=1e-9)


def test_recovers_true_parameters():
    fit = clmm(FORMULA, make_grouped_data(6000, 400, sd=1.3), nAGQ=7)
    assert fit.standard_errors.max() < 0.1
    assert np.abs((fit.estimates - [-1, 0, 1.5, 0.8, 1.3]) / fit.standard_errors).max() < 3


def test_weights_are_repeated_rows():
    frame = make_grouped_data()
    weighted = clmm(FORMULA, frame, weights="w", nAGQ=3)
    repeated = clmm(FORMULA, frame.loc[frame.index.repeat(frame.w)], nAGQ=3)
    assert weighted.estimates == pytest.approx(repeated.estimates, abs=1e-8)
    assert weighted.standard_errors == pytest.approx(repeated.standard_errors, rel=1e-6)


def test_blocks_do_not_split_groups(monkeypatch):
    frame = make_grouped_data(5000, 200)
    expected = clmm(FORMULA, frame)
    monkeypatch.setattr(parallel, "BLOCK_CELLS", 1)
    blocked = clmm(FORMULA, frame.sample(frac=1, random_state=1))
    assert blocked.estimates == pytest.approx(expected.estimates, abs=1e-8)
    assert ranef(blocked).g.to_numpy() == pytest.approx(ranef(expected).g.to_numpy(), abs=1e-7)
    assert blocked.compute_scores()[np.argsort(blocked.data.index)] == pytest.approx(
        expected.compute_scores(), abs=1e-6
    )


def test_a_variance_at_zero_gives_the_fixed_model():
    with pytest.warns(CatregWarning, match="bottle is estimated at zero"):
        fit = clmm("rating ~ temp + contact + (1 | bottle)", data("wine"))
    fixed = clm("rating ~ temp + contact", data("wine"))
    assert VarCorr(fit)["bottle"].iloc[0, 0] == 0
    assert not ranef(fit)["bottle"].to_numpy().any()
    assert summary(fit).coefficients.to_numpy() == pytest.approx(
        summary(fixed).coefficients.to_numpy(), rel=1e-5
    )
    assert "Correlation" in str(summary(fit, correlation=True))


def test_the_standard_deviation_is_never_negative():
    frames = [make_grouped_data(120, 12, sd=0.4, seed=seed) for seed in range(12)]
    with pytest.warns(CatregWarning, match="at zero"):
        fits = [clmm(FORMULA, frame, start=[-1, 0, 1, 0, 1]) for frame in frames]
    assert all(fit.converged and fit.sd >= 0 for fit in fits)


def test_predictions_are_for_a_typical_group():
    fit = clmm(FORMULA, make_grouped_data())
    cumulative_probabilities = predict(fit, {"x": [0.0]}, type="cum.prob").cprob1.iloc[0, :-1]
    assert cumulative_probabilities.to_numpy() == pytest.approx(special.expit(fit.alpha))


def test_rows_without_a_group_or_a_weight():
    frame = make_grouped_data().assign(
        w=lambda d: 1.0 * (d.g != 3), g=lambda d: d.g.where(d.index > 1)
    )
    fit = clmm(FORMULA, frame, weights="w", na_action="exclude")
    assert fitted(fit).isna().sum() == 2
    assert "3" not in ranef(fit).g.index
    assert ranef(fit, condVar=True).g.attrs["condVar"] == condVar(fit).g.iloc[:, 0].tolist()


def test_aliasing_separation_and_non_convergence_warn():
    with pytest.warns(CatregWarning, match="I\\(2 \\* x\\)' are NA"):
        aliased = clmm("y ~ x + I(2*x) + (1 | g)", make_grouped_data())
    assert logLik(aliased) == pytest.approx(logLik(clmm(FORMULA, make_grouped_data())))
    with pytest.warns(CatregWarning, match="separation"):
        separated = clmm("y ~ x + I(y == 3 & z > 0) + (1 | g)", make_grouped_data())
    assert separated.solution.infinite.tolist() == [False] * 4 + [True, False]
    with pytest.warns(CatregWarning, match="did not converge"):
        clmm(FORMULA, make_grouped_data(), control=clmm_control(iter_max=1))


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("x + (x | g)", "random slopes"),
        ("x + (1 | g/w)", "nested"),
        ("x + (1 | g) + (1 | w)", "crossed"),
        ("x * (1 | g)", "added to the other"),
        ("x + 1 | g", "parentheses"),
        ("x", "use clm"),
        ("x + (1 | z)", "never varies"),
        ("x + (1 | I(z > 0))", "at least 3"),
    ],
)
def test_other_structures_raise(right, message):
    with pytest.raises(CatregError, match=message):
        clmm(f"y ~ {right}", make_grouped_data())


def test_errors_of_fixed_effects_models_name_clmm():
    for fitter in clm, polr:
        with pytest.raises(CatregError, match="clmm"):
            fitter(FORMULA, make_grouped_data())
    with pytest.raises(CatregError, match="clmm"):
        ranef(clm("y ~ x", make_grouped_data()))


def test_groups_may_span_partitions():
    fit = clmm(FORMULA, make_grouped_data(), nAGQ=3)
    objective, theta = fit.solution.problem.objective, 0.9 * fit.solution.theta
    cases = objective.dataset.collect_cases()
    partitions = tuple(cases.select_cases(slice(i, i + 100)) for i in (0, 100, 200))
    partitioned = replace(objective, dataset=Dataset(partitions))
    actual, expected = partitioned.evaluate(theta, 2), objective.evaluate(theta, 2)
    assert actual.value == pytest.approx(expected.value, rel=1e-12)
    assert actual.information == pytest.approx(expected.information, rel=1e-6, abs=1e-6)
    assert partitioned.compute_scores(theta) == pytest.approx(objective.compute_scores(theta))
    assert partitioned.compute_margins(theta) == pytest.approx(objective.compute_margins(theta))
