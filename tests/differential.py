"""Fit seeded random models in R and in catreg, and compare names, numbers and printed text.

    python tests/differential.py [--models 500] [--first-seed 0] [--keep DIRECTORY]

It needs Rscript (or $RSCRIPT) with MASS, nnet, ordinal, mlogit, car and jsonlite, so CI does not
run it. Each model becomes steps of a transcript, which reference/record and reference/check run.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

REFERENCE = Path(__file__).parent / "reference"
MODELS_PER_FILE = 25
FACTORS = {
    "site": (["west", "East side", "north"], False),
    "sex": (["m", "f"], False),
    "edu": (["low", "mid", "high"], True),
}
NUMERIC_TERMS = {
    "x": ["x", "x", "poly(x, 2)", "x + I(x^2)", "scale(x)", "ns(x, df = 3)", "pmax(x, 0)"],
    "h.income": ["h.income", "log(h.income)", "sqrt(h.income)", "I(h.income/10)"],
    "age": ["age", "cut(age, c(17, 35, 60, 80))", "I(age > 45)", "bs(age, df = 4)", "I(age - 40)"],
}
FACTOR_TERMS = ["site", "sex", "edu", "job", "member", "factor(kids)", "relevel(site, 'north')"]


def make_predictors(rng, row_count):
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=row_count).round(3),
            "h.income": rng.lognormal(3, 0.4, row_count).round(1),
            "age": rng.integers(18, 80, row_count),
            "kids": rng.integers(0, 3, row_count),
            "job": rng.choice(["clerk", "Expert", "manual work"], row_count),
            "member": rng.choice([True, False], row_count),
            "w": rng.integers(1, 5, row_count),
            "incomplete": np.where(
                rng.random(row_count) < 0.05, np.nan, rng.normal(size=row_count).round(2)
            ),
        }
    )
    return frame.assign(
        **{name: rng.choice(levels, row_count) for name, (levels, _) in FACTORS.items()}
    )


def draw_right_hand_side(rng):
    names = rng.choice(list(NUMERIC_TERMS), rng.integers(1, 4), replace=False)
    terms = [rng.choice(NUMERIC_TERMS[name]) for name in names]
    factors = list(rng.choice(FACTOR_TERMS[:-1], rng.integers(0, 3), replace=False))
    terms += [FACTOR_TERMS[-1] if x == "site" and rng.random() < 0.3 else x for x in factors]
    terms += ["incomplete"] * (rng.random() < 0.3)
    if factors and "(" not in terms[0] and rng.random() < 0.4:
        terms.append(f"{names[0]}:{terms[len(names)]}")
    return " + ".join(rng.permutation(terms))


def quote_string(text):
    return json.dumps(str(text))


def draw_case_model(rng, kind):
    """Return the data, its factors, and the fitter's arguments as (name, R code, Python code)."""
    row_count, level_count = rng.integers(400, 900), 2 if kind == "glm" else rng.integers(3, 6)
    frame = make_predictors(rng, row_count)
    latent = rng.normal(0, 0.5) * frame.x + 0.4 * (frame.sex == "f") + 0.01 * frame.age
    levels = ["none", "Some", "a lot", "most", "all"][:level_count]
    frame["y"] = pd.qcut(latent + rng.logistic(size=row_count), level_count, labels=levels)
    response = rng.choice(["y", "y == 'Some'", "cbind(age %% 4, 3)"]) if kind == "glm" else "y"
    formula = f"{response} ~ {draw_right_hand_side(rng)}"
    if kind != "multinom" and rng.random() < 0.15:
        formula += " + offset(kids/10)"
    arguments = [("formula", formula, quote_string(formula))]
    if kind == "glm":
        family = rng.choice(["binomial", "binomial", "quasibinomial"])
        link = rng.choice(["logit", "probit", "cloglog", "cauchit"])
        arguments.append(("family", *[f'{family}(link = "{link}")'] * 2))
    if kind == "multinom":
        arguments.append(("trace", "FALSE", "False"))
    if kind == "polr":
        arguments.append(
            ("method", *[quote_string(rng.choice(["logistic", "probit", "cloglog", "loglog"]))] * 2)
        )
        arguments.append(("Hess", "TRUE", "True"))
    if kind == "clm":
        arguments.append(
            ("link", *[quote_string(rng.choice(["logit", "probit", "cloglog", "loglog"]))] * 2)
        )
        structure = rng.choice(["flexible", "flexible", "symmetric", "equidistant"])
        arguments.append(("threshold", *[quote_string(structure)] * 2))
        for name, part in ("scale", "~ sex"), ("nominal", "~ I(w > 2)"):
            if rng.random() < 0.3 and "offset" not in formula:
                arguments.append((name, part, quote_string(part)))
    for name, text in ("weights", "w"), ("subset", "age < 72 & (x > -1 | job != 'clerk')"):
        if rng.random() < 0.3:
            arguments.append((name, text, quote_string(text)))
    return frame, FACTORS | {"y": (levels, kind in ("polr", "clm"))}, arguments


def draw_choice_model(rng):
    case_count = rng.integers(300, 600)
    alternatives = ["bus", "car", "rail", "walk"][: rng.integers(3, 5)]
    respondents = make_predictors(rng, case_count).drop(columns="incomplete")
    frame = respondents.loc[respondents.index.repeat(len(alternatives))].reset_index(names="id")
    frame["alt"] = alternatives * case_count
    frame["cost"], frame["time"] = rng.lognormal([[1], [3]], 0.4, (2, len(frame))).round(2)
    utility = -0.5 * frame.cost - 0.03 * frame.time + rng.gumbel(size=len(frame))
    frame["y"] = utility == utility.groupby(frame.id).transform("max")
    parts = [
        rng.choice(["cost", "log(cost)", "cost + I(cost^2)", "I(cost/h.income)", "cost + cost:x"]),
        rng.choice(["1", "0", "x", "sex + age", "log(h.income) + site", "x - 1"]),
        rng.choice(["time", "sqrt(time)"]),
    ]
    if ":x" in parts[0] and parts[1].startswith("x"):  # R fails on this pair
        parts[1] = "age"
    formula = "y ~ " + " | ".join(parts[: rng.integers(1, 4)])
    arguments = [
        ("formula", formula, quote_string(formula)),
        ("idx", 'c("id", "alt")', '["id", "alt"]'),
    ]
    if rng.random() < 0.4:
        arguments.append(("reflevel", '"car"', '"car"'))
    return frame, FACTORS, arguments


def generate_queries(kind, call):
    """Yield the (R code, Python code) pairs that query the fit `m`."""
    yield from [("m", "m"), ("summary(m)", "summary(m)"), ("logLik(m)", "logLik(m)")]
    if "scale" not in call:  # catreg's scale labels are unique, and R's are not
        yield "coef(m)", "coef(m)  # values 1e-5"
        yield (
            "sqrt(diag(vcov(m)))",
            "pd.Series(np.diag(vcov(m)), vcov(m).index) ** 0.5  # values 1e-5",
        )
    newdata = "na.omit(d)[1:4, names(d) != 'y']", "d.dropna().drop(columns='y').head(4)"
    if kind == "glm":
        yield from [("anova(m)", "anova(m)"), ("Anova(m)", "Anova(m)")]
        yield (
            "Anova(m, type = 3, test.statistic = 'Wald')",
            "Anova(m, type=3, test_statistic='Wald')",
        )
        yield (
            f"predict(m, {newdata[0]}, 'response', TRUE)$se.fit",
            f"predict(m, {newdata[1]}, 'response', se_fit=True).se_fit  # values 1e-6",
        )
        yield "head(residuals(m))", "residuals(m).head(6)  # values 1e-6"
    elif kind == "mlogit":
        yield "head(fitted(m, outcome = FALSE))", "fitted(m, outcome=False).head(6)  # values 1e-6"
    elif "offset" in call:
        return  # R's predict drops the offset of these models
    elif kind == "clm":
        yield f"predict(m, {newdata[0]})$fit", f"predict(m, {newdata[1]}).fit  # values 1e-5"
    else:
        yield (
            f"predict(m, {newdata[0]}, type = 'probs')",
            f"predict(m, {newdata[1]}, type='probs')  # values 1e-5",
        )
        # car's Anova refits a polr by the logistic method, regardless of its `method`.
        if kind == "multinom" or "logistic" in call:
            yield "{capture.output(a <- Anova(m)); a}", "Anova(m)"  # discards R's refit trace
        elif "incomplete" not in call:  # R's drop1 fails on missing values
            yield "drop1(m, test = 'Chisq')", "drop1(m, test='Chisq')"


def generate_model_steps(seed, output_directory, metadata):
    rng = np.random.default_rng(seed)
    kind = ["glm", "multinom", "polr", "clm", "mlogit"][seed % 5]
    frame, factors, arguments = (
        draw_choice_model(rng) if kind == "mlogit" else draw_case_model(rng, kind)
    )
    name = f"set{seed}"
    frame.replace({True: "TRUE", False: "FALSE"}).to_csv(
        output_directory / f"{name}.csv", index=False, na_rep="NA"
    )
    metadata[name] = {
        "factors": {
            column: {"levels": levels, "ordered": is_ordered}
            for column, (levels, is_ordered) in factors.items()
        }
    }
    yield f'd <- dataset("{name}")', f'd = dataset("{name}")'
    r_arguments = ", ".join(f"{key} = {r}" for key, r, _ in arguments)
    python_arguments = ", ".join(f"{key}={python}" for key, _, python in arguments)
    yield f"m <- {kind}({r_arguments}, data = d)", f"m = {kind}({python_arguments}, data=d)"
    for r, python in generate_queries(kind, r_arguments):
        yield r, python if "#" in python else f"{python}  # seed {seed}"


def main(model_count, first_seed, output_directory):
    metadata, files = {}, []
    seeds = range(first_seed, first_seed + model_count)
    for start in range(0, model_count, MODELS_PER_FILE):
        packages = "c('MASS', 'nnet', 'ordinal', 'mlogit', 'car', 'splines')"
        steps = [
            (f"for (p in {packages}) library(p, character.only = TRUE)", 'options(optimizer="R")')
        ]
        steps += [
            step
            for seed in seeds[start : start + MODELS_PER_FILE]
            for step in generate_model_steps(seed, output_directory, metadata)
        ]
        files.append(output_directory / f"from{seeds[start]}.txt")
        files[-1].write_text("".join(f"R> {r}\n>>> {python}\n\n" for r, python in steps))
    (output_directory / "datasets.json").write_text(json.dumps(metadata))
    environment = os.environ | {"REFERENCE_DATA": str(output_directory), "LANG": "en_US.UTF-8"}

    def run_script(script, file):
        return subprocess.call([sys.executable, REFERENCE / script, file], env=environment)

    return max(run_script("record", file) or run_script("check", file) for file in files)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="keep the data and transcripts in this directory")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        (directory := arguments.keep or Path(temporary_directory)).mkdir(exist_ok=True)
        sys.exit(main(arguments.models, arguments.first_seed, directory))
