# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Multinomial logit
#
# A firm offers its staff three health insurance products, A, B and C, which have no order. Who
# chooses which? `health_insurance` has 1,453 employees, with their `age`, `gender`, `household`
# size, `position_level` and days `absent`. Comments that start with `R:` give the same call in R.

# %% Every pair of product, age, household size and gender, coloured by product
# R: library(nnet); library(car); library(DescTools)
import numpy as np
from matplotlib import pyplot as plt

from catreg import *

# R: data(health_insurance, package = "peopleanalyticsdata")
# R: insurance <- transform(health_insurance, product = factor(product), gender = factor(gender))
insurance = data("health_insurance")

# R: GGally::ggpairs(insurance, ggplot2::aes(color = product),
# R:                 columns = c("product", "age", "household", "gender"))
pairs(insurance, ["product", "age", "household", "gender"], color="product")
plt.show()

# %% [markdown]
# Look along the row and the column of `product`. Younger employees choose A. Those who choose B
# have small households, and are mostly women. Only five employees are non-binary, so expect to
# learn little about that group.
#
# ## A first attempt: each product against the rest
#
# We could fit three binary logits. In a formula, a dot stands for all the other columns.

# %%
# R: coef(glm(product == "A" ~ ., binomial, insurance))  # and likewise for B and C
binary_fits = one_vs_rest("product ~ .", insurance)
rprint(coef(binary_fits).T.round(3))

total = predict(binary_fits, type="response").sum(axis=1)
print(f"An employee's three probabilities add to between {total.min():.2f} and {total.max():.2f}")

# %% [markdown]
# Each column can be interpreted: a year of age lowers the log odds of A, against B or C, by 0.240.
# But the three fits are estimated separately, and an employee's probabilities add to anything from
# 0.51 to 1.57. We need one model for the whole choice.
#
# ## The multinomial model
#
# Take A as the reference, and give each other product $j$ an equation:
#
# $$
# \log \frac{P(j)}{P(A)} = x'\beta_j, \qquad
# P(j) = \frac{\exp(x'\beta_j)}{1 + \exp(x'\beta_B) + \exp(x'\beta_C)}
# $$

# %%
# R: full <- multinom(product ~ ., insurance); summary(full)
full = multinom("product ~ .", insurance)
print(summary(full))

# %% [markdown]
# Row B compares B with A, and row C compares C with A. The summary has no p-values, as in R.
# `coeftest` divides each estimate by its standard error, and refers that to the normal
# distribution.

# %%
# R: z <- coef(full) / summary(full)$standard.errors; 2 * pnorm(-abs(z))
print(coeftest(full))

# %% [markdown]
# Men are far less likely than women to choose B over A (z = -10.25), but there is no evidence that
# they differ on C against A (p = 0.62).
#
# ## Relative risk ratios
#
# $P(B)/P(A)$ is called a relative risk. A unit more of a predictor multiplies it by $\exp(\beta)$,
# with the other predictors held constant.

# %%
# R: round(t(exp(coef(full))), 3)
rprint(np.exp(coef(full)).T.round(3))

# %% [markdown]
# A year of age multiplies the relative risk of B against A by 1.276, and that of C against A by
# 1.310. One more person in the household multiplies the first by 0.380, a fall of 62%, and the
# second by 1.227. Many books call these odds ratios: they are, among those who choose one of the
# two.
#
# A ratio above one does not mean that the product's *probability* rises, since another product may
# gain faster. For probabilities, plot them.

# %% The probability of each product against age, for women in households of one and of five
# R: plot(effects::Effect(c("age", "household"), full, xlevels = list(household = c(1, 5)),
# R:      fixed.predictors = list(given.values = c(genderMale = 0, `genderNon-binary` = 0))))
plot(full, "age", others={"household": [1, 5], "gender": "Female"})
plt.show()

# %% [markdown]
# In both panels the probability of B falls after middle age, although its ratio against A is 1.276
# at every age. By then the probability of A is near zero, and C gains from B.
#
# ## Changing the reference
#
# To compare C with B, make B the reference. The model, its deviance and its probabilities stay the
# same; only the parameterisation changes.

# %%
# R: against_b <- multinom(relevel(product, "B") ~ ., insurance); round(t(coef(against_b)), 3)
against_b = update(full, ref="B")
rprint(coef(against_b).T.round(3))

# %% [markdown]
# Column A is the old row B with its signs changed. Column C is the old row C minus the old row B:
# for age, 0.270 - 0.244 = 0.026.
#
# ## Removing a variable safely
#
# A predictor has a coefficient in each equation, and their p-values change with the reference. So
# test them together. `Anova` does so by the likelihood ratio, which no reference affects.

# %%
# R: Anova(full)
print(Anova(full))

# %% [markdown]
# Only `absent` could be removed (p = 0.643). But a variable that predicts little may still be a
# confounder. Before removing it, see how far the other coefficients would change.

# %%
# R: reduced <- update(full, . ~ . - absent)
# R: round(100 * (coef(reduced) / coef(full)[, colnames(coef(reduced))] - 1), 1)
reduced = update(full, ". ~ . - absent")
rprint(change_in_coef(full, reduced), digits=2)

# %% [markdown]
# A common rule keeps the variable if a coefficient changes by more than about 20%. One does,
# `B:genderNon-binary`, from 0.253 to 0.171. That is negligible compared with its standard error of
# 1.226: a percentage of a number that cannot be distinguished from zero means little. No other
# coefficient changes by as much as 6%, so we remove `absent`. Remove one variable at a time, and
# repeat the check after each.
#
# ## How much does the model explain?

# %%
# R: PseudoR2(update(reduced, model = TRUE), c("McFadden", "CoxSnell", "Nagelkerke"))
rprint(PseudoR2(reduced, ["McFadden", "CoxSnell", "Nagelkerke"]), digits=3)

# R: table(insurance$product, predict(reduced))
print(classification_table(reduced))

# %% [markdown]
# All three measures compare the likelihood with that of a model with no predictors, and none is a
# proportion of variance. They range from 0.533 to 0.776 for one fit, so always say which you
# report. The most probable product is the observed one for 77.2% of employees, where predicting the
# most frequent product for everyone would be correct for about a third.
#
# ## Does it fit?
#
# A model can predict well and still have the wrong functional form. Hosmer and Lemeshow's test
# groups the employees by their fitted probabilities, and compares the counts with those expected. A
# *small* p-value indicates lack of fit.

# %%
# R: generalhoslem::logitgof(insurance$product, fitted(reduced))
print(logitgof(reduced))

# %% [markdown]
# The test rejects the model (62.4 on 16 degrees of freedom). The warning appears because the
# expected counts of A are near zero in the last groups, so treat the p-value as approximate. The
# pairs plot suggests a cause: A stops abruptly in the late thirties. Add a quadratic term in age.

# %%
# R: quadratic <- update(reduced, . ~ . + I(age^2)); lmtest::lrtest(reduced, quadratic)
quadratic = update(reduced, ". ~ . + I(age^2)")
print(lrtest(reduced, quadratic))

# R: generalhoslem::logitgof(insurance$product, fitted(quadratic))
print(logitgof(quadratic))

# %% [markdown]
# The two new coefficients improve the fit substantially (106.45 on 2 degrees of freedom), and the
# test of fit no longer rejects at the 5% level (p = 0.078). So the ratio of 1.276 a year was a
# summary over ages at which it really differs. Check the fit before you report the coefficients.
#
# ## Why the textbook's digits differ
#
# R's `multinom` stops iterating when the likelihood barely changes, slightly before the maximum.
# catreg converges to the maximum. The two differ most where the likelihood is flattest, which here
# is for the five non-binary employees. `optimizer="R"` uses R's algorithm and convergence
# criterion.

# %%
# R: round(coef(full)[, "genderNon-binary"], 4)
textbook = update(full, optimizer="R")
for fit in full, textbook:
    rprint(coef(fit)["genderNon-binary"].round(4))

# %% [markdown]
# The second pair is what R prints. The difference is about a thousandth of a standard error or
# less, and changes no conclusion. To follow a book digit for digit, call `options(optimizer="R")`
# once at the top of your script; see [Estimation](../docs/estimation.md).
