# Writes measures.json, the expected values of test_measures_against_r.py.
# Run from the project's root: Rscript tests/diagnostics/measures.R
#
# The fits come from ordinal, MASS and nnet, and the pseudo R-squared measures from DescTools.
# The other measures and tests are computed here from their published definitions.
suppressMessages({
  library(DescTools)
  library(MASS)
  library(nnet)
  library(ordinal)
})
set.seed(1)
DRAW_COUNT <- 10000
GROUP_COUNT <- 10

beps <- read.csv("data/BEPS.csv")
beps$economy <- factor(pmin(pmax(beps$economic.cond.national, 2), 4))
beps$household <- factor(beps$economic.cond.household)
beps$national <- beps$economic.cond.national
beps$male <- as.numeric(beps$gender == "male")
case_count <- nrow(beps)

# A model is its response, estimates and covariance, and a function that predicts probabilities.
describe_ordinal <- function(formula) {
  fit <- clm(formula, data = beps, control = clm.control(gradTol = 1e-10))
  thresholds <- seq_along(fit$alpha)
  make_predictor <- function(data) {
    X <- model.matrix(formula, data)[, -1, drop = FALSE]
    function(theta) {
      below <- plogis(outer(-drop(X %*% theta[-thresholds]), theta[thresholds], "+"))
      unname(cbind(below, 1) - cbind(0, below))
    }
  }
  list(y = fit$y, theta = coef(fit), vcov = vcov(fit), make_predictor = make_predictor, fit = fit)
}

describe_nominal <- function(formula) {
  fit <- multinom(formula, beps, reltol = 1e-16, maxit = 5000, trace = FALSE, Hess = TRUE,
                  model = TRUE)
  fit$call$formula <- formula
  make_predictor <- function(data) {
    X <- model.matrix(formula, data)
    function(theta) {
      odds <- cbind(1, exp(X %*% matrix(theta, ncol(X))))
      unname(odds / rowSums(odds))
    }
  }
  list(y = model.response(fit$model), theta = c(t(coef(fit))), vcov = vcov(fit),
       make_predictor = make_predictor, fit = fit)
}

predict_probabilities <- function(model, data = beps) model$make_predictor(data)(model$theta)
draw_coefficients <- function(model) mvrnorm(DRAW_COUNT, model$theta, model$vcov)
reduce_error <- function(rate, baseline) (rate - baseline) / (1 - baseline)
summarize_draws <- function(x) unname(quantile(x, c(0.5, 0.025, 0.975)))

compute_rates <- function(p, y) {
  codes <- as.integer(y)
  c(mean(max.col(p, "first") == codes), mean(p[cbind(seq_along(y), codes)]))
}

simulate_rates <- function(model) {
  predictor <- model$make_predictor(beps)
  apply(draw_coefficients(model), 1, function(theta) compute_rates(predictor(theta), model$y))
}

compare_counts <- function(p, y, groups) {
  observed <- unclass(table(groups, y))
  expected <- rowsum(p, groups)
  c(pearson = sum((observed - expected)^2 / expected),
    deviance = 2 * sum(observed * log(observed / expected), na.rm = TRUE))
}

make_test <- function(statistic, df) unname(c(statistic, df, pchisq(statistic, df, lower.tail = FALSE)))

# Rounding gives equal covariate patterns exactly equal scores.
compute_scores <- function(p) round(drop(p %*% seq_len(ncol(p))), 12)

group_by_rank <- function(p, order = seq_len(case_count)) {
  ranks <- integer(case_count)
  ranks[order] <- rank(compute_scores(p)[order], ties.method = "first")
  pmax(1, ceiling(GROUP_COUNT * (ranks - 1) / (case_count - 1)))
}

group_by_quantile <- function(p, reference) {
  risk <- round(1 - p[, reference], 12)
  cut(risk, quantile(risk, 0:GROUP_COUNT / GROUP_COUNT), include.lowest = TRUE)
}

compute_measures <- function(model, null_model, pseudo_r2_fit, variable, values) {
  p <- predict_probabilities(model)
  rates <- compute_rates(p, model$y)
  baselines <- compute_rates(predict_probabilities(null_model), model$y)
  simulated <- reduce_error(simulate_rates(model), simulate_rates(null_model))
  rank <- length(model$theta)
  pseudo_r2 <- as.list(PseudoR2(pseudo_r2_fit, c(
    "logLik", "logLik0", "G2", "AIC", "BIC", "CoxSnell", "Nagelkerke", "McFadden"
  )))
  # DescTools has no adjusted McFadden measure for polr.
  pseudo_r2$McFaddenAdj <- 1 - (pseudo_r2$logLik - rank) / pseudo_r2$logLik0
  set_variable <- function(value) replace(beps, variable, value)
  predictor <- model$make_predictor(set_variable(min(beps[[variable]])))
  averages <- apply(draw_coefficients(model), 1, function(theta) mean(predictor(theta)[, 1]))
  errors <- sqrt(diag(model$vcov))
  list(
    counts = c(case_count, ncol(p), rank, round(case_count * c(rates[1], baselines[1]))),
    pseudo_r2 = pseudo_r2,
    rates = rates,
    baselines = baselines,
    reductions = reduce_error(rates, baselines),
    simulated_pre = summarize_draws(simulated[1, ]),
    simulated_epre = summarize_draws(simulated[2, ]),
    estimates = unname(model$theta),
    standard_errors = unname(errors),
    is_significant = unname(2 * pnorm(-abs(model$theta / errors)) < 0.05),
    variable = variable,
    average_probabilities = lapply(setNames(values, values), function(value) {
      colMeans(predict_probabilities(model, set_variable(value)))
    }),
    simulated_average = summarize_draws(averages)
  )
}

compute_mckelvey_zavoina <- function(formula, link, error_variance) {
  fit <- clm(formula, data = beps, link = link, control = clm.control(gradTol = 1e-10))
  explained <- var(drop(model.matrix(formula, beps)[, -1] %*% fit$beta))
  explained / (explained + error_variance)
}

# Brant (1990), for three outcomes: the omnibus statistic, then one for each slope.
compute_brant <- function(formula, y) {
  X <- model.matrix(formula, beps)
  fits <- lapply(1:2, function(j) {
    glm.fit(X, as.integer(y) > j, family = binomial(), control = list(epsilon = 1e-14))
  })
  compute_gram <- function(j, k) {
    crossprod(X, X * fits[[k]]$fitted.values * (1 - fits[[j]]$fitted.values))
  }
  first <- solve(compute_gram(1, 1))
  second <- solve(compute_gram(2, 2))
  between <- first %*% compute_gram(1, 2) %*% second
  covariance <- (first + second - between - t(between))[-1, -1]
  difference <- (fits[[1]]$coefficients - fits[[2]]$coefficients)[-1]
  unname(c(difference %*% solve(covariance, difference), difference^2 / diag(covariance)))
}

formula <- economy ~ Blair + male + age
model <- describe_ordinal(formula)
polr_fit <- polr(economy ~ Blair + male + age, beps, control = list(reltol = 1e-16))
ordinal <- compute_measures(model, describe_ordinal(economy ~ 1), polr_fit, "Blair", c(1, 5))
p <- predict_probabilities(model)
compute_ordinal_statistic <- function(...) compare_counts(p, model$y, group_by_rank(p, ...))[[1]]
ordinal$logitgof <- make_test(compute_ordinal_statistic(), 2 * (GROUP_COUNT - 2) + 1)
ordinal$logitgof_reversed <- compute_ordinal_statistic(case_count:1)
beps$group <- factor(group_by_rank(p))
extended <- describe_ordinal(update(formula, . ~ . + group))
ordinal$lipsitz <- make_test(2 * (extended$fit$logLik - model$fit$logLik), GROUP_COUNT - 1)
scores <- compute_scores(p)
statistics <- compare_counts(p, model$y, 2 * beps$male + (scores > ave(scores, beps$male, FUN = median)))
ordinal$pulkrob_chisq <- make_test(statistics["pearson"], 4)
ordinal$pulkrob_deviance <- make_test(statistics["deviance"], 4)
ordinal$mckelvey_zavoina <- list(
  logit = compute_mckelvey_zavoina(formula, "logit", pi^2 / 3),
  probit = compute_mckelvey_zavoina(formula, "probit", 1)
)
ordinal$brant <- compute_brant(formula, model$y)

model <- describe_nominal(household ~ national + male + age)
nominal <- compute_measures(model, describe_nominal(household ~ 1), model$fit, "age", 24)
p <- predict_probabilities(model)
nominal$logitgof_by_reference <- sapply(seq_len(ncol(p)), function(reference) {
  compare_counts(p, model$y, group_by_quantile(p, reference))[[1]]
})
nominal$logitgof <- make_test(nominal$logitgof_by_reference[1], (GROUP_COUNT - 2) * (ncol(p) - 1))

jsonlite::write_json(list(ordinal = ordinal, nominal = nominal), "tests/diagnostics/measures.json",
                     digits = I(12), auto_unbox = TRUE, pretty = TRUE)
