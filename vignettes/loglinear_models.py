# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # From contingency tables to loglinear models
#
# Did Berkeley's graduate school discriminate against women in 1973? The data count the applicants
# to its six largest departments by gender and by decision. We ask the question with a test, then
# with a loglinear model, and last with a logistic regression. Comments that start with `R:` give
# the same call in R.

# %%
# R: library(MASS)
import numpy as np
from matplotlib import pyplot as plt

from catreg import *

# R: UCB <- as.data.frame(UCBAdmissions); pooled <- xtabs(Freq ~ Gender + Admit, UCB)
# R: addmargins(pooled); round(prop.table(pooled, 1), 3)
UCB = data("UCBAdmissions")
pooled = xtabs("Freq ~ Gender + Admit", UCB)
print(addmargins(pooled))
print(round(prop_table(pooled, 1), 3))

# %% [markdown]
# Each row of `UCB` is a cell of the table, not a person, so the count `Freq` goes on the left of
# the formula. Margin 1 is the rows, as in R: 44.5% of the men were admitted, and 30.4% of the
# women.
#
# ## Two variables
#
# Pearson's test compares the counts with those expected if admission were independent of gender.

# %%
# R: chisq.test(pooled)
print(chisq_test(pooled))

# %% [markdown]
# A statistic of 91.61 on 1 degree of freedom is very strong evidence of an association. It does not
# say what causes it.
#
# ## Simpson's paradox
#
# Each department makes its own decisions, so add the department to the table.

# %%
# R: counts <- xtabs(Freq ~ Gender + Admit + Dept, UCB)
# R: round(ftable(prop.table(counts, c(1, 3)), row.vars = c("Admit", "Gender")), 2)
# R: round(prop.table(margin.table(counts, c(1, 3)), 1), 2)
counts = xtabs("Freq ~ Gender + Admit + Dept", UCB)
print(ftable(round(prop_table(counts, [1, 3]), 2), row_vars=["Admit", "Gender"]))
print(round(prop_table(margin_table(counts, [1, 3]), 1), 2))

# %% [markdown]
# The first table has the admission rates. That of women is the *higher* in four of the six
# departments, and in A by far: 0.82 against 0.62. The second table shows who applied where. A and
# B, which admit most of their applicants, received 31% and 21% of the men's applications, but only
# 6% and 1% of the women's. An association that reverses when a third variable is held constant is
# called Simpson's paradox.
#
# The Mantel-Haenszel test compares men and women within each department, and combines the results.

# %%
# R: mantelhaen.test(counts)
print(mantelhaen_test(counts))

# %% [markdown]
# Within a department, men have an estimated 0.905 times the odds of admission that women have, and
# the interval, 0.77 to 1.06, includes 1 (p = 0.23). But one odds ratio is a good summary only if
# the departments share it. A model can test that.
#
# ## Loglinear models
#
# A loglinear model explains the logarithm of each expected count, and an interaction is an
# association between two variables. With A for admission, G for gender and D for department,
#
# $$
# \log \mu_{agd} = \lambda + \lambda^A_a + \lambda^G_g + \lambda^D_d
# + \lambda^{AD}_{ad} + \lambda^{GD}_{gd}
# $$
#
# lets departments differ in their admission rates and in who applies. It has no $AG$ term, so
# admission and gender are *conditionally independent*, given the department. Adding that term gives
# *homogeneous association*: one odds ratio, common to all departments.

# %%
# R: conditional <- loglm(~ Dept * (Gender + Admit), counts); conditional
# R: homogeneous <- loglm(~ (Dept + Gender + Admit)^2, counts); anova(conditional, homogeneous)
conditional = loglm("~ Dept * (Gender + Admit)", counts)
homogeneous = loglm("~ (Dept + Gender + Admit)^2", counts)
print(conditional)
print(anova(conditional, homogeneous))

# %% [markdown]
# The statistics compare the model with the observed table, so **a small p-value means a poor fit**.
# Conditional independence is rejected (21.74 on 6 degrees of freedom). The common odds ratio
# removes only 1.53 of that deviance (p = 0.22, much as Mantel and Haenszel's test found), and the
# remaining 20.20 on 5 is still too large. So the odds ratio differs between departments.
#
# ## Which cells fit poorly?
#
# In a mosaic plot the area of a tile is proportional to its count. Its color shows the Pearson
# residual under a model, here conditional independence: blue for more applicants than expected, and
# red for fewer.

# %% A mosaic of department, gender and admission, shaded by residuals from conditional independence
# R: mosaicplot(xtabs(Freq ~ Dept + Gender + Admit, UCB), shade = TRUE,
# R:            margin = list(c(1, 2), c(1, 3)), dir = c("h", "v", "v"), main = "")
by_department = xtabs("Freq ~ Dept + Gender + Admit", UCB)
mosaicplot(by_department, shade=True, margin=[[1, 2], [1, 3]], dir=["h", "v", "v"], main="")
plt.show()

# %% [markdown]
# Each row is a department, with its men on the left and its women on the right, and each gender is
# divided into admitted and rejected. Only the women of department A are shaded: more of them were
# admitted than expected, and fewer rejected.
#
# ## The same model as a Poisson and as a logistic regression
#
# A loglinear model is a Poisson regression of the counts. If one variable is the response, it is
# also a logistic regression, provided that it includes the interaction of all the predictors
# (`Dept:Gender`). Each association with the response then becomes a term of the logit. In both
# calls, `Freq` must be given: as the response, or as the weights.

# %%
# R: UCB$Admit <- relevel(UCB$Admit, "Rejected")
# R: poisson_fit <- glm(Freq ~ (Dept + Gender + Admit)^2, poisson, UCB)
# R: logit_fit <- glm(Admit ~ Dept + Gender, binomial, UCB, weights = Freq)
UCB["Admit"] = relevel(UCB["Admit"], "Rejected")
poisson_fit = glm("Freq ~ (Dept + Gender + Admit)^2", poisson, UCB)
logit_fit = glm("Admit ~ Dept + Gender", binomial, UCB, weights="Freq")

# R: deviance(poisson_fit); round(coef(poisson_fit)["GenderFemale:AdmitAdmitted"], 4)
# R: round(coef(logit_fit)["GenderFemale"], 4)
rprint(deviance(poisson_fit))
rprint(coef(poisson_fit)[["GenderFemale:AdmitAdmitted"]].round(4))
rprint(coef(logit_fit)[["GenderFemale"]].round(4))

# %% [markdown]
# The Poisson deviance is `loglm`'s 20.20, and its gender-by-admission coefficient, 0.0999, is the
# logit's coefficient of gender. `relevel` makes rejection the reference level; without it, the
# logit would model the odds of being rejected.
#
# `glm` also takes terms that are not margins of the table. The mosaic suggests one: an effect of
# gender in department A only.

# %%
# R: UCB$admitted_woman_A <- with(UCB, 1 * (Dept == "A" & Gender == "Female" & Admit == "Admitted"))
# R: final <- glm(Freq ~ Dept * (Gender + Admit) + admitted_woman_A, poisson, UCB)
# R: vcdExtra::LRstats(final); round(exp(coef(final)["admitted_woman_A"]), 2)
# R: round(exp(confint(final, "admitted_woman_A")), 2)
UCB["admitted_woman_A"] = (
    (UCB["Dept"] == "A") & (UCB["Gender"] == "Female") & (UCB["Admit"] == "Admitted")
).astype(int)
final = glm("Freq ~ Dept * (Gender + Admit) + admitted_woman_A", poisson, UCB)
print(LRstats(final))
rprint(np.exp(coef(final)[["admitted_woman_A"]]).round(2))
rprint(np.exp(confint(final, "admitted_woman_A")).round(2))

# %% [markdown]
# This model has as many parameters as homogeneous association, and it fits: 2.68 on 5 degrees of
# freedom (p = 0.75). In department A women had 2.86 times the odds of admission that men had;
# elsewhere no difference is detectable. We chose the term after seeing the residuals, so the
# p-value and the interval are optimistic. Nor can these counts say why women applied to the more
# selective departments, or whether the applicants were equally qualified.
#
# [Building and checking a logistic model](logistic_model_building.md) continues with individual
# data and continuous predictors.
