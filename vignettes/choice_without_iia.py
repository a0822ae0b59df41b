# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Choice without IIA
#
# In a [conditional logit](conditional_logit.md), the odds of two alternatives do not depend on
# which other alternatives are available. This *independence of irrelevant alternatives* (IIA)
# follows from independent errors. It fails when some alternatives share unmeasured attributes, and
# so are close substitutes. Here we test it, and fit three models that relax it. Comments that start
# with `R:` give the same call in R.
#
# ## What IIA implies
#
# `TravelMode` has 210 trips between Sydney and Melbourne, with each mode's waiting time (`wait`)
# and generalised cost (`gcost`), and the household's `income`.

# %%
# R: library(mlogit); library(lmtest)
from matplotlib import pyplot as plt

from catreg import *

# R: data(TravelMode, package = "AER")
# R: trips <- dfidx(TravelMode, idx = c("individual", "mode"), choice = "choice")
trips = dfidx(data("TravelMode"), idx=["individual", "mode"], choice="choice")

# R: logit <- mlogit(choice ~ wait + gcost | income, trips, reflevel = "car")
# R: round(effects(logit, "gcost", type = "rr"), 2)
logit = mlogit("choice ~ wait + gcost | income", trips, reflevel="car")
rprint(effects(logit, "gcost", type="rr").round(2))

# %% [markdown]
# These are elasticities for an average traveller: the percentage change in the probability of the
# column's mode when the cost of the row's mode rises by 1%. When the train's cost rises, its
# probability falls by 1.03%, and those of car, air and bus each rise by 0.39%. The equality of the
# three is not an empirical finding: the model imposes it.
#
# If IIA holds, omitting air should change the other coefficients only by chance. That is Hausman
# and McFadden's test.

# %%
# R: hmftest(logit, update(logit, alt.subset = c("car", "train", "bus")))
print(hmftest(logit, ["car", "train", "bus"]))

# %% [markdown]
# They change by far more (34.4 on 6 degrees of freedom). The last line names the alternative
# hypothesis, and is printed whatever the result. The test is also sensitive to other
# misspecification, such as an omitted variable, and it does not say what to fit instead.
#
# ## Nested logit
#
# Put similar alternatives into a nest, within which the errors are correlated. IIA then holds
# within a nest, but not between nests. We use one nest for the three ground modes and one for air.
# (This is McFadden's model, not the [nested dichotomies](nested_dichotomies.md) of `nestedlogit`.)

# %%
# R: nests <- list(fly = "air", ground = c("train", "bus", "car"))
# R: nested <- mlogit(choice ~ wait + gcost | income, trips, reflevel = "car",
# R:                  nests = nests, un.nest.el = TRUE); summary(nested)
nests = {"fly": ["air"], "ground": ["train", "bus", "car"]}
nested = update(logit, nests=nests, un_nest_el=True)
print(summary(nested))

# %% [markdown]
# The new parameter is `iv`, often written $\lambda$. It is not identified for a nest of one
# alternative, so `un_nest_el` requests one value for all nests. At $\lambda = 1$ the model reduces
# to the conditional logit, and values between 0 and 1 are consistent with utility maximisation. The
# errors within a nest have correlation $1 - \lambda^2$, here $1 - 0.637^2 = 0.59$.
#
# The stars beside `iv` test $\lambda = 0$, which is of no interest. Test it against 1.

# %%
# R: lrtest(logit, nested)  # R's effects() fails on this fit
print(lrtest(logit, nested))
rprint(effects(nested, "gcost", type="rr").round(2))

# %% [markdown]
# The evidence for this nest is borderline (p = 0.055), yet it changes the forecast substantially. A
# 1% rise in the train's cost now adds 0.81% to car and to bus, and only 0.45% to air.
#
# R's standard errors for this model and the next two come from the outer product of the scores, and
# catreg's from the Hessian, so they differ. `optimizer="R"` gives R's.
#
# ## Multinomial probit
#
# The probit needs no nests: its errors are normal, with any covariance. Its probabilities have no
# closed form, and are simulated with `R` draws for each traveller.

# %%
# R: probit <- mlogit(choice ~ wait + gcost | income, trips, reflevel = "car",
# R:                  probit = TRUE, R = 100)  # other draws, so only roughly the same numbers
# R: coeftest(probit); round(effects(probit, "gcost", type = "rr"), 2)
# R: AIC(logit, nested, probit)  # R counts one parameter too many for the probit
probit = update(logit, probit=True, R=100)
print(coeftest(probit))
rprint(effects(probit, "gcost", type="rr").round(2))
rprint(AIC(logit, nested, probit), digits=4)

# %% [markdown]
# The last five coefficients are the Cholesky factor of the covariance of the errors' differences
# from the car's. The first variance is fixed at 1 to set the scale, so the slopes cannot be
# compared with the logit's; their ratios and the elasticities can. Now a rise in the train's cost
# shifts passengers mainly to the bus (1.88%, against 0.39% for air).
#
# That flexibility requires five more parameters, which 210 trips do not justify: AIC is 406.2,
# against 395.1 for the logit and 393.4 for the nested logit.
#
# ## Mixed logit
#
# IIA also fails when preferences vary between people. People who like one local firm will like
# another, so the two compete closely. A mixed logit gives each person their own coefficients, drawn
# from a distribution whose mean and standard deviation we estimate. It works best when each person
# makes several choices.
#
# In `Electricity`, 361 customers each chose up to 12 times among four hypothetical suppliers. An
# offer has a fixed price in cents per kWh (`pf`) or else time-of-day (`tod`) or seasonal (`seas`)
# rates; a contract length in years (`cl`); and a supplier that is local (`loc`), well known (`wk`)
# or neither. The suppliers' numbers are arbitrary labels, so `| 0` removes the intercepts.

# %%
# R: data(Electricity, package = "mlogit"); Electricity$chid <- seq_len(nrow(Electricity))
# R: offers <- dfidx(Electricity, idx = list(c("chid", "id")), choice = "choice",
# R:                 varying = 3:26, sep = "")
Electricity = data("Electricity")
varying = list(Electricity.columns[2:26])
Electricity["chid"] = Electricity.index
offers = dfidx(Electricity, idx=[["chid", "id"]], choice="choice", varying=varying, sep="")

# R: fixed <- mlogit(choice ~ pf + cl + loc + wk + tod + seas | 0, offers)
# R: random <- c(cl = "n", loc = "n", wk = "n", tod = "n", seas = "n")
# R: mixed <- mlogit(formula(fixed), offers, rpar = random, panel = TRUE, R = 100, halton = NA)
# R: summary(mixed); lrtest(fixed, mixed)
fixed = mlogit("choice ~ pf + cl + loc + wk + tod + seas | 0", offers)
random = {"cl": "n", "loc": "n", "wk": "n", "tod": "n", "seas": "n"}
mixed = update(fixed, rpar=random, panel=True, R=100)
print(summary(mixed))
print()
print(lrtest(fixed, mixed))

# %% [markdown]
# `"n"` makes a coefficient normal, and `panel=True` keeps a customer's coefficients the same in all
# their choices. Each random coefficient has a mean (`cl`) and a standard deviation (`sd.cl`). The
# log-likelihood rises from -4958.6 to -3961.7 for five parameters, so preferences clearly vary. (A
# standard deviation of zero is on the boundary, which makes this test conservative.)
#
# We kept the price coefficient fixed, so dividing by it converts the other coefficients to cents
# per kWh.

# %%
# R: -coef(mixed)[c("cl", "loc", "wk")] / coef(mixed)["pf"]
# R: stdev(rpar(mixed, "cl", norm = "pf"))
rprint(wtp(mixed, "pf", ["cl", "loc", "wk"]).round(2))
print(rpar(mixed, "cl", norm="pf"))

# %% [markdown]
# The average customer would pay 2.38 cents more for a local supplier than for an unknown one, and
# requires a discount of 0.25 cents for each year of contract. But the standard deviation of that
# last figure is 0.424, so a proportion $\Phi(-0.247 / 0.424) = 0.28$ of customers *prefer* a longer
# contract, which also guarantees the price. The plain logit cannot represent them.
#
# A customer's observed choices indicate where in the distribution they are likely to be.

# %% A histogram of the customers' expected coefficients for contract length
# R: customers <- fitted(mixed, type = "parameters"); hist(customers$cl)
customers = fitted(mixed, type="parameters")
figure, ax = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
ax.hist(customers["cl"], bins=25, edgecolor="white")
ax.axvline(0, color="black")
ax.set(xlabel="Expected coefficient of contract length", ylabel="Customers")
plt.show()

# %% [markdown]
# Those to the right of the line seem to like long contracts.
#
# We used 100 Halton draws so that this page runs in seconds. That is too few to publish: raise `R`
# until the estimates change by only a small fraction of their standard errors.
