"""The tools that the contract tests call on fits of a count or a continuous response."""

CATEGORICAL_TOOLS = {
    **dict.fromkeys(
        (
            *("brant", "classification_table", "lipsitz_test", "logitgof", "merge_test", "mnlfit"),
            *("nominal_test", "ordfit", "outcome_contrasts", "pre", "scale_test", "market_shares"),
            "logsum",
        ),
        (),
    ),
    **dict.fromkeys(("hmftest", "pulkrob_chisq", "pulkrob_deviance"), (["g"],)),
    "wtp": ("x",),
}
"""By name, the arguments that follow the fit."""
LIKELIHOOD_TOOLS = "lrtest", "step", "stepAIC", "PseudoR2"
GENERAL_TOOLS = {
    **dict.fromkeys(
        (
            *("AIC", "Anova", "BIC", "allEffects", "anova", "augment", "avg_comparisons", "bread"),
            *("avg_predictions", "avg_slopes", "coefci", "coefplot", "coeftest", "comparisons"),
            *("confint", "confint_default", "drop1", "estfun", "extractAIC", "extract_eq", "tidy"),
            *("glance", "kable", "logLik", "mnlSig", "modelsummary", "predictions", "slopes"),
            *("predictorEffects", "sandwich", "vcovHC", "vcovOPG", "vif", "waldtest"),
        ),
        (),
    ),
    **dict.fromkeys(("change_in_coef", "effects", "ggpredict", "linearHypothesis"), ("z",)),
    "add1": ("~ . + x:z",),
    "deltaMethod": ("2 * z",),
    "vcovCL": ("~ cluster", "HC3"),
}
