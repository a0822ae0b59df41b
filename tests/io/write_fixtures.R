# Writes fixtures/ from invented data. Run it from this directory: Rscript write_fixtures.R
write_rds <- function(frame, name, ...) saveRDS(frame, sprintf("fixtures/%s.rds", name), ...)
counts <- data.frame(
  s = c(3, 8, 2, 5, 9, 4), f = c(7, 2, 8, 5, 3, 7),
  g = factor(rep(c("low", "mid", "high"), 2), c("low", "mid", "high"))
)

frame <- counts
Hmisc::label(frame$g) <- "Group"
Hmisc::label(frame$s) <- "Successes"
write_rds(frame, "hmisc")
write_rds(dplyr::group_by(counts, is_large = s > 3), "grouped")
write_rds(dplyr::rowwise(counts), "rowwise")
write_rds(data.table::as.data.table(counts), "data_table")
write_rds(readr::read_csv(I(readr::format_csv(counts)), col_types = "ddf"), "readr")
write_rds(model.frame(s ~ f + g, counts), "model_frame")
write_rds(counts, "xz", compress = "xz")
write_rds(counts, "ascii", ascii = TRUE)
write_rds(counts, "version_2", version = 2, compress = "bzip2")

frame <- counts
frame$h <- frame$g
contrasts(frame$g) <- contr.sum(3)
contrasts(frame$h) <- "contr.helmert"
write_rds(frame, "contrasts")
print(coef(glm(cbind(s, f) ~ g, binomial, frame)), digits = 10)

frame <- data.frame(descending = 3:1, row.names = c("a", "b", "c"))
frame$integer64 <- bit64::as.integer64(c("9007199254740993", NA, "-5"))
frame$na_level <- addNA(factor(c("x", NA, "y")))
frame$ordered <- ordered(c("high", NA, "low"), c("low", "high"))
frame$deferred <- as.character(c(1L, NA, 3L))
frame$logical <- c(TRUE, NA, FALSE)
frame$text <- I(c("\u00e9", NA, "NA"))
frame$named <- cbind(s = 1:3, f = 4:6)
frame$unnamed <- matrix(c(1, 2, 3, 4, 5, NA), 3)
frame$scaled <- scale(1:3)
frame$nested <- data.frame(x = 7:9)
frame$list <- list(1:2, "a", NULL)
frame$date <- as.Date(c("2024-02-29", NA, "1960-01-01"))
frame$time <- as.POSIXct(c("2024-07-01 12:00", NA, NA), tz = "Europe/Paris")
frame$local_time <- strptime(c("2024-07-01 12:30", NA, NA), "%F %R", "UTC")
frame$duration <- as.difftime(c(1.5, NA, 2), units = "weeks")
frame$hms <- hms::hms(c(90, NA, 0))
write_rds(frame, "column_types")

choices <- data.frame(set = rep(1:2, each = 2), alt = c("bus", "car"), price = c(1, 2, 3, 4))
write_rds(dfidx::dfidx(choices, idx = c("set", "alt")), "dfidx")

labels <- c(never = 0, some = 2, some = 10, daily = 30, skipped = -1, refused = 98)
survey <- data.frame(id = 1:6)
survey$amount <- haven::labelled_spss(
  c(30, 0, 2, 10, -1, 98), labels, na_values = -1, na_range = c(90, Inf)
)
survey$age <- haven::labelled_spss(c(20, 30, 40, 50, 60, 999), na_values = 999)
survey$code <- haven::labelled_spss(
  c("m", "f", "x", "m", "f", "f"), c(male = "m", female = "f", unknown = "x"), na_values = "x"
)
write_rds(survey, "survey")
haven::write_sav(survey, "fixtures/survey.sav")
haven::write_sav(survey, "fixtures/survey.zsav", compress = "zsav")
tags <- haven::tagged_na("a", "b")
survey <- data.frame(id = 1:6)
survey$amount <- haven::labelled(c(30, 0, 2, 10, tags), replace(labels, 5:6, tags))
haven::write_dta(survey, "fixtures/survey.dta")
write_rds(survey, "tagged_na")

helper <- compiler::cmpfun(function(x) for (i in x) print(i + 1))
fit <- glm(cbind(s, f) ~ g, binomial, counts)
crosstab <- table(counts$g, counts$s)
bytes <- as.raw(1:3)
environments <- list(new.env(), .BaseNamespaceEnv, as.environment("package:stats"))
suppressWarnings(
  save(helper, fit, crosstab, bytes, environments, counts, file = "fixtures/workspace.RData")
)

frame <- data.frame(x = c(1.5, NA, 3), `home town` = c("New York", 'a "b" c', "O'Neil #1"),
                    check.names = FALSE)
write.table(frame, "fixtures/write_table.txt")
