# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Nested dichotomies
#
# Some responses with several categories are really a series of yes-or-no questions. A woman works
# outside the home or she does not; if she does, she works part-time or full-time. Nested
# dichotomies give each question its own binary logit, fitted to the cases to which it applies.
#
# `Womenlf` has 263 married women from a Canadian survey of 1977: their work (`partic`), their
# husband's income in thousands of dollars (`hincome`), whether there are `children` at home, and
# their `region`. Comments that start with `R:` give the same call in R.

# %%
# R: library(nestedLogit); library(car); library(broom); library(effects); library(nnet)
import numpy as np
from matplotlib import pyplot as plt

from catreg import *

# R: data(Womenlf, package = "carData")
# R: Womenlf$partic <- factor(Womenlf$partic, levels = c("not.work", "parttime", "fulltime"))
Womenlf = data("Womenlf")
Womenlf["partic"] = factor(Womenlf["partic"], levels=["not.work", "parttime", "fulltime"])

# R: xtabs(~ children + partic, Womenlf)
print(xtabs("~ children + partic", Womenlf))

# %% [markdown]
# Most women without children work full-time (46 of 79). Most with children do not work (129 of
# 184).
#
# ## Define the dichotomies
#
# Three categories require two splits. In each `dichotomy` the first side is coded 0 and the second
# 1, so a positive coefficient will favour the second.

# %% A tree that splits not working from working, then part-time from full-time
# R: splits <- logits(work = dichotomy("not.work", working = c("parttime", "fulltime")),
# R:                  full = dichotomy("parttime", "fulltime"))
splits = logits(
    work=dichotomy("not.work", working=["parttime", "fulltime"]),
    full=dichotomy("parttime", "fulltime"),
)
# R: as.matrix(splits)
rprint(as_matrix(splits))
plot(splits)
plt.show()

# %% [markdown]
# The `NA` says that women who do not work are excluded from the second dichotomy.
#
# ## Fit, and read the odds ratios
#
# The model is a pair of logits:
#
# $$
# \operatorname{logit} P(\text{working}) = x'\beta_{\text{work}}, \qquad
# \operatorname{logit} P(\text{full-time} \mid \text{working}) = x'\beta_{\text{full}}
# $$

# %%
# R: nested <- nestedLogit(partic ~ hincome + children, dichotomies = splits, data = Womenlf)
nested = nestedlogit("partic ~ hincome + children", dichotomies=splits, data=Womenlf)

# R: print(coef(nested), digits = 3); print(exp(coef(nested)), digits = 3)
rprint(coef(nested), digits=3)
rprint(np.exp(coef(nested)), digits=3)

# %% [markdown]
# The first table is in log odds, and the second in odds ratios. Read each column by itself.
#
# - `work`: with or without children, another thousand dollars of husband's income
#   multiplies the odds of working by 0.959, a fall of 4%. At the same income, women with children
#   have 0.207 times the odds of those without.
# - `full`: **among women who work**, another thousand dollars multiplies the odds of full-time work
#   by 0.898, and children multiply them by 0.0705.
#
# On this scale, both predictors matter more for how much a woman works than for whether she does.
#
# ## Tests
#
# The likelihood is the product of the two logits' likelihoods, so their test statistics add up, and
# so do their degrees of freedom. `Anova` tests each term by the likelihood ratio.

# %%
# R: Anova(nested)
print(Anova(nested))

# %% [markdown]
# For income, 4.8264 and 8.981 make 13.808 (up to rounding) on 2 degrees of freedom. That row
# answers "does income matter at all?"; the two above it say where.
#
# `linearHypothesis` gives a Wald test of any linear hypothesis about the coefficients. Here: both
# slopes are zero.

# %%
# R: linearHypothesis(nested, c("hincome", "childrenpresent"))
print(linearHypothesis(nested, ["hincome", "childrenpresent"]))

# %% [markdown]
# ## Results as data
#
# `tidy` has a row for each coefficient and `glance` one for each dichotomy. Both are pandas data
# frames.

# %%
# R: tidy(nested); glance(nested)
rprint(tidy(nested), digits=3)
rprint(glance(nested), digits=4)

# %% [markdown]
# Look at `nobs`: the second logit is fitted to only the 108 women who work, which is one reason for
# its larger standard errors.
#
# ## Does region add anything?
#
# `update` refits with a changed formula, in which a dot stands for the corresponding side of the
# old formula.

# %%
# R: anova(nested, update(nested, . ~ . + region))
print(anova(nested, update(nested, ". ~ . + region")))

# %% [markdown]
# Five regions add four coefficients in each logit. Together they lower the deviance by 5.08 on 8
# degrees of freedom (p = 0.75), no more than expected by chance. We omit region.
#
# ## Probabilities
#
# A category's probability is the product along its branch of the tree:
# $P(\text{full-time}) = P(\text{working}) P(\text{full-time} \mid \text{working})$.

# %%
# R: newdata <- expand.grid(hincome = c(10, 30), children = c("absent", "present"))
# R: as.data.frame(predict(nested, newdata))
newdata = expand_grid(hincome=[10, 30], children=["absent", "present"])
rprint(as_data_frame(predict(nested, newdata)).round(3))

# %% [markdown]
# With a husband's income of 10,000 dollars, a woman without children has a probability of 0.654 of
# working full-time. With children it is 0.149. `se.p` is the standard error of the probability.
#
# An effect plot shows the same over the whole range, with pointwise 95% bands.

# %% The probability of each kind of work against husband's income, with and without children
# R: display <- Effect(c("hincome", "children"), nested, xlevels = 50)
# R: plot(display, lines = list(multiline = TRUE), confint = list(style = "bands"))
display = Effect(["hincome", "children"], nested, xlevels=50)
plot(display, style="lines", xlab="Husband's income (thousands of dollars)")
plt.show()

# %% [markdown]
# Full-time work falls with income in both panels. Part-time work rises at first, though both income
# coefficients are negative: fewer women work, but more of those who do are part-time. The bands
# widen on the right, where there are few women. Stacking the probabilities shows that they add to
# one.

# %% The same probabilities as stacked areas
# R: plot(display, axes = list(y = list(style = "stacked")))
plot(display, style="stacked", xlab="Husband's income (thousands of dollars)")
plt.show()

# %% [markdown]
# ## Another tree is another model
#
# We could first ask whether a woman works full-time, and then split the rest. Or we could use no
# tree, and fit a [multinomial logit](multinomial_logit.md). None of the three is a special case of
# another, so there is no likelihood-ratio test; compare them by AIC.

# %%
# R: other <- logits(full = dichotomy(c("not.work", "parttime"), "fulltime"),
# R:                 part = dichotomy("not.work", "parttime"))
# R: full_first <- nestedLogit(partic ~ hincome + children, dichotomies = other, data = Womenlf)
other = logits(
    full=dichotomy(["not.work", "parttime"], "fulltime"),
    part=dichotomy("not.work", "parttime"),
)
full_first = nestedlogit("partic ~ hincome + children", dichotomies=other, data=Womenlf)

# R: no_tree <- multinom(partic ~ hincome + children, Womenlf)
no_tree = multinom("partic ~ hincome + children", Womenlf)

# R: AIC(nested, full_first, no_tree)
rprint(AIC(nested, full_first, no_tree), digits=5)

# %% [markdown]
# Lower is better, but 436.23 against 434.88 is too small a difference to select a model. Do the
# models disagree about any woman? Here are the largest differences from the multinomial model's
# fitted probabilities.

# %% Fitted probabilities for women with children under the three models
for fit in nested, full_first:
    rprint((fitted(fit) - fitted(no_tree)).abs().max().round(3))

fits = {"Working first": nested, "Full-time first": full_first, "Multinomial": no_tree}
figure, axes = plt.subplots(1, 3, figsize=(10, 3.6), layout="constrained")
for ax, (title, fit) in zip(axes, fits.items(), strict=True):
    is_last = ax is axes[-1]
    plot(fit, "hincome", {"children": "present"}, ax=ax, main=title, ylim=(0, 1), legend=is_last)
plt.show()

# %% [markdown]
# The second tree is almost identical to the multinomial model: no probability differs by more than
# 0.001. The first differs by up to 0.149, for the few women whose husbands earn the most. The data
# cannot determine which model is correct there. Choose the tree that matches how the decision is
# made, and choose it before you look at the fit. If no tree is natural, use the multinomial model.
