"""Fits, from the DataFrame to estimates and standard errors."""

import os

import numpy as np
import peers
from case import Case
from peers import GlumPeer, PythonPeer, RPeer
from workloads import WORKLOADS, make_nominal_data, make_ordinal_data

from catreg import *


def compute_covariance(fit):
    vcov(fit)
    return fit


def format_summary(fit):
    str(summary(fit))
    return fit


def make_r_fit_peer(call, **options):
    return RPeer(f"m <- {call}; v <- vcov(m); m", **options)


def make_r_summary_peer(call):
    return RPeer(f"m <- {call}; s <- capture.output(print(summary(m))); m")


SKLEARN = {
    "scikit-learn newton": peers.make_sklearn_peer("newton-cholesky"),
    "scikit-learn lbfgs": peers.make_sklearn_peer("lbfgs"),
}
SPARSE_SKLEARN = {
    "scikit-learn sparse newton": peers.make_sklearn_peer("newton-cholesky", sparse=True),
    "scikit-learn sparse lbfgs": peers.make_sklearn_peer("lbfgs", sparse=True),
}
GLUM = {"glum": GlumPeer(path)} if (path := os.environ.get("GLUM_PYTHON")) else {}
R_GLM = {"R": make_r_fit_peer("glm(y ~ ., binomial, d)")}
R_MULTINOM = {
    "R": make_r_fit_peer("multinom(y ~ ., d, maxit = 1000, MaxNWts = 1e4, trace = FALSE)")
}
CHOICE = "y ~ x0 + x1 + x2 + x3 + x4 | z0 + z1 + z2"
NUMERIC_TERMS = " + ".join(f"x{i}" for i in range(2, 10))
SPLINE_FORMULA = f"y ~ ns(x0, df = 4) + poly(x1, 2) * f0 + {NUMERIC_TERMS} + f1"
R_DICHOTOMIES = """
    lapply(1:4, function(j) {
        fit <- glm(as.integer(y) > j ~ ., binomial, d, subset = as.integer(y) >= j); vcov(fit); fit
    })"""


def fit_glm(frame, **options):
    return compute_covariance(glm("y ~ .", binomial, frame, **options))


def fit_multinom(frame):
    return compute_covariance(multinom("y ~ .", frame))


LARGE = [
    Case(
        "glm, 1,000,000 x 20",
        WORKLOADS["glm"],
        fit_glm,
        SKLEARN | {"statsmodels": PythonPeer(peers.fit_statsmodels)} | GLUM | R_GLM,
    ),
    Case(
        "Poisson glm, 1,000,000 x 20",
        WORKLOADS["poisson"],
        lambda d: compute_covariance(glm("y ~ .", poisson, d)),
        {
            "scikit-learn newton": PythonPeer(peers.fit_sklearn_poisson),
            "fixest": make_r_fit_peer(
                f"fixest::fepois(y ~ x0 + x1 + {NUMERIC_TERMS} | f0 + f1, d, nthreads = 2)"
            ),
        }
        | GLUM,
    ),
    Case(
        "multinom, 500,000 x 20, 5 outcomes",
        WORKLOADS["multinom"],
        fit_multinom,
        SKLEARN | {"statsmodels": PythonPeer(peers.fit_statsmodels)} | R_MULTINOM,
    ),
    Case(
        "multinom, 50,000 x 50, 10 outcomes",
        WORKLOADS["multinom-wide"],
        fit_multinom,
        SKLEARN | {"statsmodels": PythonPeer(peers.fit_statsmodels)} | R_MULTINOM,
    ),
    Case(
        "polr logit, 500,000 x 19, 5 levels",
        WORKLOADS["polr"],
        lambda d: compute_covariance(polr("y ~ .", d)),
        {"R clm": make_r_fit_peer("clm(y ~ ., data = d)")},
    ),
    Case(
        "clm probit, 500,000 x 19, 5 levels",
        WORKLOADS["polr"],
        lambda d: compute_covariance(clm("y ~ .", data=d, link="probit")),
        {"R clm": make_r_fit_peer("clm(y ~ ., data = d, link = 'probit')")},
    ),
    Case(
        "clm with nominal and scale, 500,000 x 19",
        WORKLOADS["polr"],
        lambda d: compute_covariance(clm("y ~ . - x0", data=d, nominal="~ x0", scale="~ x1 + f0")),
        {
            "R": make_r_fit_peer(
                f"clm(y ~ x1 + {NUMERIC_TERMS} + f0 + f1, ~ x1 + f0, ~ x0, data = d)"
            )
        },
    ),
    Case(
        "nestedlogit, 500,000 x 20, 4 dichotomies",
        WORKLOADS["multinom"],
        lambda d: compute_covariance(
            nestedlogit("y ~ .", continuationLogits(list(d.y.cat.categories)), d)
        ),
        {"R": RPeer(R_DICHOTOMIES, "sum(sapply(m, logLik))")},
    ),
    Case(
        "mlogit, 100,000 cases x 5 alternatives",
        WORKLOADS["mlogit"],
        lambda d: compute_covariance(mlogit(CHOICE, d, idx=["id", "alt"])),
        {
            "xlogit": PythonPeer(peers.fit_xlogit),
            "R": make_r_fit_peer(f"mlogit({CHOICE}, d, idx = c('id', 'alt'))"),
        },
    ),
]


def make_untidy_data():
    rng = np.random.default_rng(2)
    frame = make_nominal_data(500_000, 10, [5, 6], outcome_count=2, seed=2).astype(
        {"f0": str, "f1": str}
    )
    return frame.assign(
        x0=frame.x0.mask(rng.random(len(frame)) < 0.05), w=rng.integers(1, 5, len(frame))
    )


SHAPES = [
    Case(
        "glm with strings, missing values and weights, 500,000 x 20",
        make_untidy_data,
        lambda d: compute_covariance(glm("y ~ . - w", binomial, d, weights="w")),
        SKLEARN | {"R": make_r_fit_peer("glm(y ~ . - w, binomial, d, weights = w)")},
    ),
    Case(
        "glm with a 200-level factor, 200,000 x 214",
        lambda: make_nominal_data(200_000, 10, [5, 200], outcome_count=2, seed=3),
        fit_glm,
        SKLEARN | SPARSE_SKLEARN | GLUM,
    ),
    Case(
        "glm with splines and interactions, 300,000 x 32",
        lambda: make_nominal_data(300_000, 10, [5, 6], outcome_count=2, seed=4),
        lambda d: compute_covariance(glm(SPLINE_FORMULA, binomial, d)),
        {"R": make_r_fit_peer(f"glm({SPLINE_FORMULA}, binomial, d)")},
    ),
    Case(
        "multinom, 50,000 x 10, 50 outcomes",
        lambda: make_nominal_data(50_000, 5, [5], outcome_count=50, seed=5),
        fit_multinom,
        SKLEARN,
    ),
    Case(
        "multinom with a 200-level factor, 100,000 x 205, 3 outcomes",
        lambda: make_nominal_data(100_000, 5, [200], outcome_count=3, seed=6),
        fit_multinom,
        SKLEARN | SPARSE_SKLEARN,
    ),
]


def load_long_data(name, choice, varying, sep):
    wide = data(name)
    long = dfidx(wide, choice=choice, varying=list(wide.columns[varying]), sep=sep)
    long = long.drop(columns=long.index.names, errors="ignore").rename_axis(["chid", "alt"])
    return long.reset_index().rename(columns={choice: "y"})


def load_fishing_data():
    return load_long_data("Fishing", "mode", slice(1, 9), ".")


def make_textbook_case(name, frame, call, formula, **options):
    r_options = "".join(f", {key} = {r_text}" for key, (_, r_text) in options.items())
    python_options = {key: value for key, (value, _) in options.items()}
    return Case(
        f"{call.__name__} and its printed summary, {name}",
        frame or (lambda: data(name)),
        lambda d: format_summary(call(formula, data=d, **python_options)),
        {"R": make_r_summary_peer(f"{call.__name__}({formula}, data = d{r_options})")},
        rtol=1e-6,
    )


IDX = (["chid", "alt"], "c('chid', 'alt')")
TEXTBOOK = [
    make_textbook_case(
        "Womenlf",
        None,
        glm,
        "partic != 'not.work' ~ hincome + children",
        family=(binomial, "binomial"),
    ),
    make_textbook_case(
        "Arthritis", None, polr, "Improved ~ Sex + Treatment + Age", Hess=(True, "TRUE")
    ),
    make_textbook_case("wine", None, clm, "rating ~ temp + contact"),
    make_textbook_case(
        "Womenlf", None, multinom, "partic ~ hincome + children", trace=(False, "FALSE")
    ),
    make_textbook_case("Fishing", load_fishing_data, mlogit, "y ~ price + catch | income", idx=IDX),
]

ATTRIBUTES = ["pf", "cl", "loc", "wk", "tod", "seas"]
NESTS = {"first": ["a00", "a01"], "second": ["a02", "a03", "a04"]}
R_NESTS = "list(first = c('a00', 'a01'), second = c('a02', 'a03', 'a04'))"


TRAVEL = "choice ~ wait + gcost | income"
TRAVEL_NESTS = {"public": ["train", "bus"], "other": ["air", "car"]}


def make_r_travel_peer(argument):
    return make_r_fit_peer(f"mlogit({TRAVEL}, d, idx = c('individual', 'mode'), {argument})")


def make_clustered_data():
    frame = make_ordinal_data(5_000, 3, [3], outcome_count=5, seed=8)
    # Sorting by a noisy copy of the response makes neighbours alike.
    noisy = frame.y.cat.codes + np.random.default_rng(8).normal(0, 4, len(frame))
    return frame.assign(g=factor((noisy.rank() - 1) // 20))


EXTENDED = [
    Case(
        "panel mixed logit, Electricity, 500 draws",
        lambda: load_long_data("Electricity", "choice", slice(2, 26), ""),
        lambda d: compute_covariance(
            mlogit(
                f"y ~ {' + '.join(ATTRIBUTES)} | 0",
                d,
                idx=[["chid", "id"], "alt"],
                rpar=dict.fromkeys(ATTRIBUTES, "n"),
                R=500,
                panel=True,
            )
        ),
        {"xlogit": PythonPeer(peers.fit_xlogit_mixed)},
        rtol=1e-6,
    ),
    Case(
        "nested logit, 20,000 cases x 5 alternatives",
        lambda: WORKLOADS["mlogit"]().head(100_000),
        lambda d: compute_covariance(mlogit(CHOICE, d, idx=["id", "alt"], nests=NESTS)),
        {"R": make_r_fit_peer(f"mlogit({CHOICE}, d, idx = c('id', 'alt'), nests = {R_NESTS})")},
    ),
    Case(
        "nested logit, TravelMode",
        lambda: data("TravelMode"),
        lambda d: compute_covariance(
            mlogit(TRAVEL, d, idx=["individual", "mode"], nests=TRAVEL_NESTS)
        ),
        {
            "R": make_r_travel_peer(
                "nests = list(public = c('train', 'bus'), other = c('air', 'car'))"
            )
        },
    ),
    Case(
        "multinomial probit, TravelMode, 40 draws",
        lambda: data("TravelMode"),
        lambda d: compute_covariance(
            mlogit(TRAVEL, d, idx=["individual", "mode"], probit=True, R=40)
        ),
        {"R": make_r_travel_peer("probit = TRUE")},
        rtol=2e-2,  # the two simulate with different draws
    ),
    Case(
        "clmm, 5,000 rows in 250 groups",
        make_clustered_data,
        lambda d: compute_covariance(clmm("y ~ x0 + x1 + x2 + f0 + (1 | g)", data=d)),
        {"R": make_r_fit_peer("clmm(y ~ x0 + x1 + x2 + f0 + (1 | g), data = d)")},
    ),
    Case(
        "clmm, wine",
        lambda: data("wine"),
        lambda d: compute_covariance(clmm("rating ~ temp + contact + (1 | judge)", data=d)),
        {"R": make_r_fit_peer("clmm(rating ~ temp + contact + (1 | judge), data = d)")},
    ),
]
