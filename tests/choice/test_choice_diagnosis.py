"""Bad arguments and bad data give specific errors and warnings."""

import numpy as np
import pytest

from catreg import *

NESTS = {"ab": ["a", "b"], "cd": ["c", "d"]}
NORMAL = {"rpar": {"x": "n"}}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"nests": [["a", "b"], ["c", "d"]]}, "must be a dict"),
        ({"nests": {"ab": ["a", "b"], "c": ["c"]}}, "omits 'd'"),
        ({"nests": {"ab": ["a", "b"], "bcd": ["b", "c", "d"]}}, "'b' more than once"),
        ({"nests": {"ab": ["a", "b"], "cd": ["c", "e"]}}, "'e', which is not an alternative"),
        ({"nests": {"all": list("abcd")}}, "two or more nests"),
        ({"nests": {x: x for x in "abcd"}}, "a choice of alternatives"),
        ({"nests": NESTS, "probit": True}, "different models"),
        ({"nests": NESTS, "unscaled": True}, "does not support unscaled"),
        ({"heterosc": True}, "does not support heterosc"),
        ({"ranked": True}, "does not support ranked"),
        ({"constPar": "x"}, "does not support constPar"),
        ({"probit": "yes"}, "True or False"),
        ({"method": "newton"}, "method='newton'"),
        ({"panel": True}, "need rpar"),
        ({"correlation": True}, "need rpar"),
        ({"rpar": ["x"]}, "must be a dict"),
        ({"rpar": {"X": "n"}}, "Did you mean 'x'"),
        ({"rpar": {"x": "cn"}}, "distribution 'cn'"),
        ({"rpar": {"x": "u"}, "correlation": True}, "Only normal and log-normal"),
        ({"rpar": {"I(-x)": "ln"}, "formula": "y ~ I(-x)"}, "Change the variable's sign"),
        ({"rpar": {"age": "n"}, "formula": "y ~ x + age"}, "cannot be random"),
        (NORMAL | {"correlation": ["z"]}, "not in rpar"),
        (NORMAL | {"R": 0}, "R must be an integer"),
        (NORMAL | {"R": "many"}, "R must be an integer"),
        (NORMAL | {"seed": 1.5}, "seed must be an integer"),
        (NORMAL | {"halton": "NA"}, "halton='NA'"),
        (NORMAL | {"halton": {"prime": 4}}, "different primes"),
        (NORMAL | {"random_nb": np.zeros((40, 1))}, "does not support random_nb"),
        (NORMAL | {"panel": True, "idx": ["case", "alt"]}, "respondent of each choice set"),
        (NORMAL | {"panel": True, "weights": "case + 1"}, "constant for each respondent"),
        (NORMAL | {"start": [0, 0]}, "needs 6"),
        ({"subset": "y"}, "No set offers more than one"),
        ({"iterlim": "ten"}, "iterlim"),
    ],
)
def test_bad_arguments(fit_choices, arguments, message):
    with pytest.raises(CatregError, match=message):
        fit_choices(**arguments)


def test_random_coefficients_need_a_mixed_logit(fit_choices):
    logit, mixed = fit_choices(), fit_choices(**NORMAL)
    for tool in (
        rpar,
        stdev,
        med,
        rg,
        cov_mlogit,
        cor_mlogit,
        lambda x: fitted(x, type="parameters"),
    ):
        with pytest.raises(CatregError, match="needs random coefficients"):
            tool(logit)
    with pytest.raises(CatregError, match="not a random coefficient"):
        rpar(mixed, "z")
    with pytest.raises(CatregError, match="not a fixed coefficient"):
        rpar(mixed, norm="x")


def test_elasticity_above_one_is_a_warning(fit_choices):
    with pytest.warns(CatregWarning, match=r"iv is 1\.\d+, but utility maximization"):
        fit_choices(nests={"ac": ["a", "c"], "bd": ["b", "d"]}, un_nest_el=True)


@pytest.mark.parametrize(
    "arguments",
    [{"nests": {"ab": ["a", "b"], "c": "c"}}, {"nests": NESTS}],
    ids=["explicit", "after_alt_subset"],
)
def test_a_nest_of_one_has_no_elasticity(fit_choices, arguments):
    with pytest.warns(CatregWarning, match="never offers more than one"):
        fit = fit_choices(alt_subset=["a", "b", "c"], **arguments)
    assert list(coef(fit, subset="iv").index) == ["iv:ab"]


@pytest.mark.parametrize("arguments", [{"nests": NESTS}, {"probit": True}])
def test_intercepts_alone_cannot_identify_the_errors(fit_choices, arguments):
    with pytest.warns(CatregWarning, match="Intercepts alone"):
        fit = fit_choices("y ~ 1", **arguments)
    assert coef(fit).equals(coef(fit_choices("y ~ 1")))


def test_aliased_column(fit_choices, model_arguments):
    with pytest.warns(CatregWarning, match="'age' are NA"):
        fit = fit_choices("y ~ x + z + age", **model_arguments)
    assert coef(fit).dropna().tolist() == pytest.approx(
        coef(fit_choices(**model_arguments)).tolist(), rel=1e-6
    )
    assert np.isfinite(fitted(fit)).all()


def test_separation_names_only_its_coefficient(fit_choices, frame, model_arguments):
    marked = frame.assign(mark=(frame.y & (frame.case % 20 == 0)).astype(int))
    with pytest.warns(CatregWarning, match="separation of y by 'mark'.*estimate for 'mark', so"):
        fit = fit_choices("y ~ x + z + mark", marked, **model_arguments)
    assert "because of separation: mark" in str(summary(fit))


def test_too_few_iterations(fit_choices, model_arguments):
    with pytest.warns(CatregWarning, match="did not converge"):
        assert not fit_choices(iterlim=1, **model_arguments).converged


def test_singular_probit_errors(make_choice_data, fit_choices):
    def compute_utilities(rng, x, z):
        return x + rng.normal(size=(len(x), 1, 1)) * np.arange(3)

    with pytest.warns(CatregWarning) as records:
        fit_choices(data=make_choice_data(80, 1, 3, compute_utilities), probit=True, R=5)
    assert "errors is singular" in str(records[0].message)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("panel", [False, True])
@pytest.mark.parametrize(("sign", "is_chosen"), [(1, True), (-1, False), (1, False)])
def test_outlier_does_not_set_the_scale_of_a_random_column(
    make_choice_data, fit_choices, sign, is_chosen, panel
):
    def compute_utilities(rng, x, z):
        return rng.normal(1.5, 0.8, (len(x), 1, 1)) * x + z + rng.gumbel(size=x.shape)

    frame = make_choice_data(100, 5, utility=compute_utilities)
    is_outlier = frame.index == frame.index[frame.y == is_chosen][3]
    # Either value saturates the probabilities of its choice set under every draw.
    expected, actual = (
        fit_choices(data=frame.assign(x=frame.x.mask(is_outlier, x)), R=50, panel=panel, **NORMAL)
        for x in (sign * 1e7, sign * 1e15)
    )
    assert actual.converged
    # That set's simulated probability is a step function, so local maxima differ by a few draws.
    assert actual.loglik == pytest.approx(expected.loglik, abs=0.5)
    assert (abs(actual.estimates - expected.estimates) < 0.5 * expected.standard_errors).all()
    assert actual.standard_errors == pytest.approx(expected.standard_errors, rel=0.1)
