"""An analysis as a user writes it; test_typing.py type-checks it and runs it."""

from typing import assert_type

import pandas as pd

import catreg
from catreg import *
from catreg.formatting.reports import Report, Table
from catreg.models.binary.result import Glm, GlmPrediction
from catreg.models.multinomial.result import Multinom
from catreg.models.nested.predictions import NestedPrediction


def analyze_binary_response(womenlf: pd.DataFrame) -> None:
    fit = glm("partic != 'not.work' ~ hincome + children", binomial, womenlf)
    newdata = {"hincome": [10, 20], "children": ["absent", "present"]}
    assert_type(coef(fit), pd.Series)
    assert_type(vcov(fit), pd.DataFrame)
    assert_type(summary(fit, dispersion=2.0).cov_scaled, pd.DataFrame)
    assert_type(fitted(fit), pd.Series)
    assert_type(residuals(fit, type="pearson"), pd.Series)
    assert_type(resid(fit, "partial"), pd.DataFrame)
    assert_type(weights(fit, "working"), pd.Series)
    assert_type(predict(fit, newdata, type="response"), pd.Series)
    assert_type(predict(fit, newdata, type="terms"), pd.DataFrame)
    assert_type(predict(fit, newdata, type="response", se_fit=True), GlmPrediction[pd.Series])
    assert_type(predict(fit, type="terms", se_fit=True).se_fit, pd.DataFrame)
    assert_type(update(fit, ". ~ . - children", family=quasibinomial(link="probit")), Glm)
    assert_type(update(fit.formula, ". ~ . + region"), str)
    assert_type(fit.null_deviance - fit.deviance, float)
    assert_type(fit.deviance(), float)
    assert_type(deviance(fit) / df_residual(fit) / nobs(fit), float)
    assert_type(as_data_frame(summary(fit)), pd.DataFrame)


def analyze_nominal_response(womenlf: pd.DataFrame) -> None:
    fit = multinom("partic ~ hincome + children", womenlf, ref="not.work")
    assert_type(coef(fit), pd.DataFrame)
    assert_type(summary(fit).standard_errors, pd.DataFrame)
    assert_type(update(fit, ". ~ hincome"), Multinom)

    fits = one_vs_rest("partic ~ hincome", womenlf, firth=True)
    assert_type(coef(fits), pd.DataFrame)
    assert_type(fits["fulltime"], Glm)

    splits = logits(
        work=dichotomy("not.work", ["parttime", "fulltime"]), full=dichotomy("parttime", "fulltime")
    )
    nested = nestedlogit("partic ~ hincome", splits, womenlf)
    assert_type(coef(nested), pd.DataFrame)
    assert_type(vcov(nested), dict[str, pd.DataFrame])
    assert_type(vcov(nested, as_matrix=True), pd.DataFrame)
    assert_type(predict(nested, womenlf.head()), NestedPrediction)
    assert_type(predict(nested, type="class"), pd.Series)
    assert_type(models(nested, "work"), Glm)
    assert_type(nested.models(), dict[str, Glm])


def analyze_ordinal_response(wine: pd.DataFrame) -> None:
    proportional = polr("rating ~ temp + contact", wine)
    assert_type(coef(proportional), pd.Series)
    assert_type(fitted(proportional), pd.DataFrame)
    assert_type(coef(clm("rating ~ temp", data=wine, scale="~ contact")), pd.Series)
    assert_type(coef(clmm("rating ~ temp + (1 | judge)", wine)), pd.Series)

    adjacent = vglm("rating ~ temp", acat(parallel=True), wine)
    assert_type(coef(adjacent), pd.Series)
    assert_type(coef(adjacent, matrix=True), pd.DataFrame)
    assert_type(predict(adjacent), pd.DataFrame)
    assert_type(predict(adjacent, type="response"), pd.DataFrame)
    assert_type(predict(adjacent, type="class"), pd.Series)


def analyze_choices(travel_mode: pd.DataFrame) -> None:
    choices = dfidx(travel_mode, idx=["individual", "mode"], choice="choice")
    fit = mlogit("choice ~ wait + gcost | income", choices)
    assert_type(coef(fit), pd.Series)
    assert_type(predict(fit), pd.Series)
    assert_type(predict(fit, choices), pd.DataFrame)


def apply_tools(arthritis: pd.DataFrame) -> None:
    fit = glm("Improved != 'None' ~ Treatment + Age", binomial(link="logit"), arthritis)
    smaller = fit.update(". ~ . - Age")
    assert_type(AIC(fit) - BIC(fit), float)
    assert_type(fit.AIC + fit.logLik, float)
    assert_type(coeftest(fit, vcov="HC0"), Table)
    assert_type(vcovHC(fit, type="HC1"), pd.DataFrame)
    assert_type(confint_default(fit, level=0.9), pd.DataFrame)
    assert_type(Anova(fit), Report)
    assert_type(lrtest(smaller, fit), Report)
    assert_type(fit.drop1(test="Chisq"), Table)
    assert_type(step(fit, trace=0), Glm)
    assert_type(PseudoR2(fit), pd.Series)
    assert_type(logitgof(fit).to_frame(), pd.DataFrame)
    assert_type(avg_slopes(fit, variables="Age").to_frame(), pd.DataFrame)
    assert_type(as_data_frame(Effect("Age", fit)), pd.DataFrame)
    assert_type(tidy(fit, conf_int=True), pd.DataFrame)
    assert_type(fit.glance(), pd.DataFrame)


if __name__ == "__main__":
    assert_type(catreg.__version__, str)
    analyze_binary_response(data("Womenlf"))
    analyze_nominal_response(data("Womenlf"))
    analyze_ordinal_response(data("wine"))
    analyze_choices(data("TravelMode"))
    apply_tools(data("Arthritis"))
