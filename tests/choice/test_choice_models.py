"""What the nested, mixed and probit models estimate, predict and report."""

import pickle

import numpy as np
import pytest

from catreg import *


def assert_recovers(fit, true_values):
    table = fit.to_frame().loc[list(true_values)]
    assert (table["Std. Error"] < 0.12).all()
    assert (abs(table["Estimate"] - list(true_values.values())) < 3 * table["Std. Error"]).all()


def test_nested_logit_recovers_its_parameters(make_choice_data, fit_choices):
    def compute_utilities(rng, x, z):
        scaled = (x - 0.5 * z).reshape(-1, 2, 2) / np.array([[0.4], [0.75]])
        inclusive = np.log(np.exp(scaled).sum(axis=2, keepdims=True))
        log_p = scaled + (np.array([[0.4], [0.75]]) - 1) * inclusive
        return log_p.reshape(x.shape) + rng.gumbel(size=x.shape)

    nests = {"ab": ["a", "b"], "cd": ["c", "d"]}
    fit = fit_choices(data=make_choice_data(5000, utility=compute_utilities), nests=nests)
    assert_recovers(fit, {"x": 1, "z": -0.5, "iv:ab": 0.4, "iv:cd": 0.75})
    errors = vcov(fit, what="errors", type="cor")
    assert errors.loc["a"].tolist() == pytest.approx([1, 1 - coef(fit)["iv:ab"] ** 2, 0, 0])


def test_mixed_logit_recovers_correlated_coefficients(make_choice_data, fit_choices):
    def compute_utilities(rng, x, z):
        first, second = rng.normal(size=(2, len(x), 1, 1))
        systematic = (1 + 0.8 * first) * x + np.exp(-0.2 + 0.3 * first + 0.5 * second) * z
        return systematic + rng.gumbel(size=x.shape)

    frame = make_choice_data(400, 10, 3, compute_utilities)
    fit = fit_choices(data=frame, rpar={"z": "ln", "x": "n"}, correlation=True, panel=True, R=80)
    assert_recovers(fit, {"x": 1, "z": -0.2, "chol.x:x": 0.8, "chol.x:z": 0.3, "chol.z:z": 0.5})
    # The order of rpar is the order of the labels, and does not change the estimates.
    assert list(cov_mlogit(fit)) == ["z", "x"]
    assert stdev(fit, "x") == pytest.approx(coef(fit)["chol.x:x"])
    means = fitted(fit, type="parameters")
    assert means["z"].mean() == pytest.approx(rpar(fit, "z").expectation(), rel=0.02)


@pytest.mark.parametrize("code", ["u", "t"])
def test_mixed_logit_recovers_bounded_coefficients(make_choice_data, fit_choices, code):
    def compute_utilities(rng, x, z):
        size = len(x), 1, 1
        variate = rng.uniform(-1, 1, size) if code == "u" else rng.triangular(-1, 0, 1, size)
        return (0.5 + 1.5 * variate) * x + z + rng.gumbel(size=x.shape)

    fit = fit_choices(
        data=make_choice_data(500, 10, 3, compute_utilities), rpar={"x": code}, panel=True, R=40
    )
    assert_recovers(fit, {"x": 0.5, "z": 1, "sd.x": 1.5})
    values = rpar(fit, "x").quantile((np.arange(10_000) + 0.5) / 10_000)
    assert stdev(fit)["x"] == pytest.approx(values.std(), rel=1e-4)
    assert cov_mlogit(fit).loc["x", "x"] == pytest.approx(values.var(), rel=1e-3)
    assert rg(fit, "x").tolist() == pytest.approx(coef(fit)["x"] + coef(fit)["sd.x"] * np.r_[-1, 1])


def test_probit_recovers_its_parameters(make_choice_data, fit_choices):
    def compute_utilities(rng, x, z):
        return 0.8 * x - 0.4 * z + rng.normal(size=(len(x), 1, 2)) @ [[0, 1, 0.7], [0, 0, 1.2]]

    fit = fit_choices(data=make_choice_data(3000, 1, 3, compute_utilities), probit=True, R=40)
    assert_recovers(fit, {"x": 0.8, "z": -0.4, "b.c": 0.7, "c.c": 1.2})


def test_predictions_are_the_likelihoods_probabilities(fit_choices, frame):
    incomplete = frame[frame.y | (frame.index % 25 > 0)]
    for arguments in {"rpar": {"x": "n", "z": "ln"}, "correlation": True}, {"probit": True}:
        fit = fit_choices(data=incomplete, R=150, **arguments)
        assert np.log(fitted(fit)).sum() == pytest.approx(logLik(fit), rel=1e-3)
        p = predict(fit, incomplete.drop(columns=["y", "person"]))
        assert p.to_numpy() == pytest.approx(fitted(fit, outcome=False).to_numpy())
        assert (p == 0).sum().sum() == len(frame) - len(incomplete)


def test_logsum_has_the_probabilities_as_its_slopes(fit_choices, model_arguments):
    fit = fit_choices(**model_arguments)
    predictor = fit.build_predictor()
    if "probit" in model_arguments:
        assert predictor.logsum is None
    else:
        slopes = predictor.replace_inverse_link(predictor.logsum).differentiate_inverse_link(
            fit.estimates
        )[:4, 0]
        assert pytest.approx(predictor(fit.estimates), abs=1e-7) == slopes.T


def test_units_and_row_order_do_not_matter(fit_choices, frame, model_arguments):
    fit = fit_choices(**model_arguments)
    rescaled = frame.assign(x=frame.x * 1e6 + 1e8).sample(frac=1, random_state=0)
    # With 20 draws, another start may lead to another local maximum.
    start = coef(fit) * [1e-6 if x in ("x", "sd.x", "chol.x:x") else 1 for x in fit.spec.labels]
    refit = fit_choices(data=rescaled, start=start, **model_arguments)
    assert logLik(refit) == pytest.approx(logLik(fit), rel=1e-9)
    assert refit.to_frame()["z-value"].tolist() == pytest.approx(
        fit.to_frame()["z-value"].tolist(), rel=1e-4
    )
    assert logLik(fit_choices(data=rescaled, **model_arguments)) == pytest.approx(
        logLik(fit), rel=5e-3
    )


def test_zero_weights_drop_cases(fit_choices, frame, model_arguments):
    weighted = fit_choices(
        data=frame.assign(w=frame.person % 9 > 0).astype({"w": int}), weights="w", **model_arguments
    )
    assert coef(weighted).tolist() == pytest.approx(
        coef(fit_choices(subset="person %% 9 > 0", **model_arguments)).tolist(), rel=1e-6
    )


def test_null_is_the_logits(fit_choices, model_arguments):
    fit = fit_choices(**model_arguments)
    assert (fit.null.loglik, fit.null.rank) == (pytest.approx(fit_choices().null.loglik), 3)
    shares = fit.build_predictor()(fit.null.coefficients).mean(axis=0)
    assert shares == pytest.approx(fit.training_data.observed.mean(axis=0), abs=0.02)


@pytest.mark.parametrize("code", ["n", "ln"])
def test_a_dropped_term_includes_its_standard_deviation(fit_choices, code):
    fit = fit_choices(rpar={"x": "n", "z": code}, correlation=True, panel=True)
    smaller = update(fit, ". ~ . - z")
    assert list(rpar(smaller)) == ["x"]
    row = Anova(fit, test_statistic="LR").to_frame().loc["z"]
    assert row["Df"] == 3
    assert row["LR Chisq"] == pytest.approx(2 * (logLik(fit) - logLik(smaller)), abs=1e-5)
    assert logLik(update(smaller, ". ~ . - x")) == pytest.approx(fit_choices().null.loglik)


def test_seed_changes_the_draws_reproducibly(fit_choices):
    def compute_loglik(**arguments):
        return float(logLik(fit_choices(rpar={"x": "n"}, R=40, **arguments)))

    assert (
        compute_loglik(seed=1)
        == compute_loglik(seed=1)
        != compute_loglik(seed=2)
        != compute_loglik()
    )
    assert (
        compute_loglik(halton=False)
        == compute_loglik(halton=False, seed=10)
        != compute_loglik(halton=False, seed=2)
    )
    assert (
        compute_loglik()
        == compute_loglik(halton=np.nan)
        == compute_loglik(halton={"prime": 2, "drop": 100})
    )
    assert compute_loglik() != compute_loglik(halton={"prime": [3]})


def test_fits_pickle_and_format_their_equations(fit_choices, frame, model_arguments):
    fit = fit_choices(**model_arguments)
    restored = pickle.loads(pickle.dumps(fit))
    assert str(summary(restored)) == str(summary(fit))
    assert f"{abs(coef(fit).iloc[-1]):.2f}" in str(extract_eq(fit, use_coefs=True))
    assert predict(restored, frame.head(0)).shape == (0, 4)


def test_wide_newdata_needs_no_training_data():
    wide = data("Fishing")
    varying = list(wide.columns[1:9])
    fit = mlogit("mode ~ price | income", wide, varying=varying, rpar={"price": "n"}, R=10)
    detached = pickle.loads(pickle.dumps(fit.drop_training_data()))
    assert predict(detached, wide.head()).equals(predict(fit, wide.head()))
    assert logsum(detached, wide.head()).equals(logsum(fit, wide.head()))
    assert rpar(detached) == rpar(fit)


def test_linear_predictors_use_the_mean_of_a_log_normal(fit_choices, frame):
    fit = fit_choices("y ~ z | 0", rpar={"z": "ln"}, R=20, panel=True)
    expected = rpar(fit, "z").expectation() * frame.z.to_numpy()
    assert fitted(fit, type="linpred").to_numpy().ravel() == pytest.approx(expected)
