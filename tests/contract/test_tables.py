"""Tidy frames, Stata's table and publication tables, on every model."""

import pickle
import re

import numpy as np
import pytest
from scipy import special

from catreg import *
from catreg.core.capabilities import get_choice_index, get_components


def find_x_index(fit):
    return next(i for i, p in enumerate(fit.spec.parameters) if p.column == "x")


def test_tidy(fit):
    table = tidy(fit, conf_int=True, conf_level=0.9, conf_type="Wald", exponentiate=True)
    errors = fit.standard_errors[table.index]
    assert table["std.error"].to_numpy() == pytest.approx(errors, nan_ok=True)
    i = find_x_index(fit)
    b, margin = fit.estimates[i], special.ndtri(0.95) * fit.standard_errors[i]
    assert table.loc[i, ["estimate", "conf.low", "conf.high"]].tolist() == pytest.approx(
        np.exp([b, b - margin, b + margin])
    )
    scaled = fit.tidy(vcov=4 * fit.covariance)
    assert scaled["statistic"][i] == pytest.approx(table["statistic"][i] / 2)


def test_tidy_takes_its_intervals_from_confint(fit):
    i = find_x_index(fit)
    limits = tidy(fit, conf_int=True).loc[i, ["conf.low", "conf.high"]]
    assert limits.tolist() == pytest.approx(np.ravel(confint(fit, [fit.spec.labels[i]])))


def test_tidy_of_a_report(fit):
    report = Anova(fit, test_statistic="Wald")
    row = tidy(report).query("term == 'x'").iloc[-1]
    assert row["statistic"] == report["Chisq"]["x"]
    assert row["p.value"] == report["Pr(>Chisq)"]["x"]


def test_glance(fit):
    table = glance(fit)
    assert table["AIC"].sum() == pytest.approx(AIC(fit))
    assert table["nobs"].tolist() == [nobs(x) for x in get_components(fit).values() or [fit]]


def test_augment(fit):
    p = fit.probabilities()
    if get_choice_index(fit):
        table = augment(fit)
        by_case = table.pivot(index="case", columns="alt", values=".probability").fillna(0)
        assert by_case[list(p)].to_numpy() == pytest.approx(p.to_numpy())
    else:
        table = augment(fit, type_predict="probs")
        assert table[[f".fitted.{x}" for x in p]].to_numpy() == pytest.approx(p.to_numpy())
    assert table.index.equals(fit.data.index)
    expected, actual = augment(fit).tail(6), augment(fit, newdata=fit.data.tail(6))
    assert actual[".fitted"].tolist() == pytest.approx(expected[".fitted"].tolist())
    assert actual.index.equals(expected.index)
    assert ".fitted" not in fit.data


def test_mnlsig(fit):
    assert f"{fit.estimates[find_x_index(fit)]:.3f}*" in str(mnlSig(fit))


def test_outcome_contrasts(fit):
    if fit.layout.conventions.reference is None:
        with pytest.raises(CatregError, match="compare each outcome with a reference"):
            outcome_contrasts(fit)
        return
    a, b = (i for i, p in enumerate(fit.spec.parameters) if p.column == "gb" and p.equation)
    row = outcome_contrasts(fit).query("term == 'gb'").iloc[-1]
    V = fit.covariance.to_numpy()
    assert row["estimate"] == pytest.approx(fit.estimates[b] - fit.estimates[a])
    assert row["std.error"] ** 2 == pytest.approx(V[a, a] + V[b, b] - 2 * V[a, b])


def test_stata_table(fit):
    i, report = find_x_index(fit), summary(fit, style="stata", eform=True)
    printed = re.search(r"^ +x \| +(\S+) +(\S+) +(\S+)", str(report), re.MULTILINE).groups()
    ratio, error = np.exp(fit.estimates[i]), fit.standard_errors[i]
    assert list(map(float, printed[:2])) == pytest.approx([ratio, ratio * error], rel=1e-5)
    assert printed[2] == f"{fit.estimates[i] / error:.2f}"
    loglik = re.search(r"likelihood = +(\S+)", str(report))[1]
    assert float(loglik) == pytest.approx(logLik(fit), rel=1e-7)
    assert len(report.to_frame()) == len(fit.spec.parameters)
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


@pytest.mark.parametrize("format", ["markdown", "html", "latex", "text"])
def test_publication_tables(fit, format):
    i = find_x_index(fit)
    assert f"{fit.estimates[i]:.3f}" in kable(fit, format, digits=3)
    table = modelsummary([fit], format)
    assert f"({fit.standard_errors[i]:.3f})" in table
    assert f"{AIC(fit):.1f}" in table


def test_equations(fit):
    latex = extract_eq(fit, use_coefs=True, coef_digits=4)
    assert f"{abs(fit.estimates[find_x_index(fit)]):.4f}" in latex
    assert r"(\mathrm{x})" in latex
    assert r"\beta_{1" in fit.extract_eq()
