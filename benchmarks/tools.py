"""Tests, intervals and predictions on a finished fit."""

import numpy as np
from case import Case
from fits import NUMERIC_TERMS
from peers import RPeer
from workloads import make_ordinal_data

from catreg import *


def make_tool_case(
    name, outcome_count, run_tool, extract_result, r_expression, r_result, rtol=1e-5
):
    """On a fit of 100,000 rows, made beforehand: ``glm`` for two outcomes, otherwise ``clm``."""
    formula = f"y ~ x0 + x1 + {NUMERIC_TERMS} + f0 + f1"

    def fit_model(frame):
        return glm(formula, binomial, frame) if outcome_count == 2 else clm(formula, data=frame)

    r_fit = f"glm({formula}, binomial, d)" if outcome_count == 2 else f"clm({formula}, data = d)"
    return Case(
        f"{name}, 100,000 rows",
        lambda: make_ordinal_data(100_000, 10, [5, 6], outcome_count, seed=7),
        run_tool,
        {"R": RPeer(r_expression, r_result, setup=f"fit <- {r_fit}")},
        extract_result,
        fit_model,
        rtol,
    )


# R's brant package is not needed: its separate logits alone are a lower bound on its time.
R_BRANT = "lapply(1:4, function(j) glm(as.integer(y) > j ~ ., binomial, d))"

TOOLS = [
    make_tool_case(
        "Anova of glm", 2, Anova, lambda x: x["LR Chisq"].sum(), "car::Anova(fit)", "sum(m[, 1])"
    ),
    make_tool_case(
        "step of glm",
        2,
        lambda fit: step(fit, k=200, trace=0),
        lambda fit: float(logLik(fit)),
        "step(fit, k = 200, trace = 0)",
        "logLik(m)",
    ),
    make_tool_case(
        "profile confint of glm", 2, confint, lambda x: x.iloc[1, 1], "confint(fit)", "m[2, 2]"
    ),
    make_tool_case(
        "profile confint of clm", 5, confint, lambda x: x.iloc[1, 1], "confint(fit)", "m[2, 2]"
    ),
    make_tool_case("brant", 5, brant, lambda x: np.nan, R_BRANT, "NaN"),
    make_tool_case(
        "avg_slopes of glm",
        2,
        avg_slopes,
        lambda x: as_data_frame(x)["std.error"].sum(),
        "marginaleffects::avg_slopes(fit)",
        "sum(m$std.error)",
        rtol=1e-3,
    ),
    make_tool_case(
        "predict of glm with standard errors",
        2,
        lambda fit: predict(fit, fit.data, type="response", se_fit=True),
        lambda x: x.se_fit.sum(),
        "predict(fit, d, type = 'response', se.fit = TRUE)",
        "sum(m$se.fit)",
    ),
    make_tool_case(
        "Effect of glm",
        2,
        lambda fit: Effect(["x0", "f0"], fit),
        lambda x: as_data_frame(x)["fit"].sum(),
        "effects::Effect(c('x0', 'f0'), fit)",
        "sum(as.data.frame(m)$fit)",
    ),
    make_tool_case(
        "tidy of clm with intervals",
        5,
        lambda fit: tidy(fit, conf_int=True),
        lambda x: x["estimate"].sum(),
        "broom::tidy(fit, conf.int = TRUE)",
        "sum(m$estimate)",
    ),
]
