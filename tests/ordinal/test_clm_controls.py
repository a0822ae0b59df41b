"""The controls of clm. Its fields are compared with R in transcripts."""

import numpy as np
import pytest

from catreg import *

WINE = data("wine")


def test_signs_change_coefficients_but_no_prediction():
    default = clm("rating ~ temp", WINE, nominal="~ contact")
    flipped = update(default, control={"sign.location": "positive", "sign_nominal": "negative"})
    assert flipped.estimates == pytest.approx(default.estimates * np.repeat([1, -1], [4, 5]))
    assert flipped.probabilities(WINE).to_numpy() == pytest.approx(
        default.probabilities().to_numpy()
    )
    assert flipped.Theta.iloc[:, 1:].to_numpy() == pytest.approx(
        default.Theta.iloc[:, 1:].to_numpy()
    )


def test_failure_can_stop_or_be_silent():
    with pytest.raises(CatregError, match="separation"):
        clm("rating ~ contact", WINE, nominal="~ temp", convergence="stop")
    silent_fit = clm("rating ~ temp", WINE, control=clm_control(maxIter=1, convergence="silent"))
    assert silent_fit.convergence.code == -1


def test_convergence_measures_the_distance_to_the_maximum():
    exact = clm("rating ~ temp + contact", WINE)
    truncated = update(exact, maxIter=3, convergence="silent")
    error = (coef(truncated) - coef(exact)).to_numpy()
    assert convergence(truncated)["Error"].to_numpy() == pytest.approx(error, rel=0.05)
    assert "(0) successful convergence" in str(convergence(exact))


def test_unsupported_controls_raise():
    with pytest.raises(CatregError, match="method"):
        clm("rating ~ temp", WINE, method="design")
    with pytest.raises(TypeError, match="maxIter"):
        clm_control(maxiter=3)
    with pytest.raises(CatregError, match="maxIter"):
        clm("rating ~ temp", WINE, control={"maxiter": 3})


def test_argument_overrides_the_control_list():
    control = clm_control(sign_location="positive")
    assert clm("rating ~ temp", WINE, control=control).beta.iloc[0] < 0
    assert clm("rating ~ temp", WINE, control=control, sign_location="negative").beta.iloc[0] > 0


def test_coef_can_omit_aliased_coefficients():
    with pytest.warns(CatregWarning, match="are NA"):
        fit = clm("rating ~ temp + I(temp == 'warm')", WINE)
    assert fit.aliased["beta"].tolist() == [False, True]
    assert list(coef(fit, na_rm=True).index) == list(fit.Hessian.index) == fit.spec.labels[:-1]
