"""The other libraries, each called as its own users would, starting from the same DataFrame.

A `fit_` function takes the frame, does the timed work, and returns a function that computes the
number by which the results are compared. That function is not timed.

Run as a script with a Parquet file, this module times glum in the current interpreter.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
from timing import MEASUREMENT_SECONDS, measure_best_time


def _encode_dummies(frame, sparse=False):
    predictors = frame.drop(columns=["y", "w"], errors="ignore")
    X = pd.get_dummies(predictors, drop_first=True, dtype=float, sparse=sparse)
    return X.astype(pd.SparseDtype(float, 0)).sparse.to_coo().tocsr() if sparse else X.to_numpy()


def _compute_loglik(frame, probabilities):
    observed = probabilities[np.arange(len(frame)), frame.y.cat.codes]
    return float(np.sum(np.log(observed) * frame.get("w", 1)))


def make_sklearn_peer(solver, sparse=False):
    """It computes no standard errors. ``lbfgs`` gets standardised columns."""

    def fit_sklearn(frame):
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import scale

        frame = frame.dropna()
        X = _encode_dummies(frame, sparse)
        X = scale(X, with_mean=not sparse) if solver == "lbfgs" else X
        model = LogisticRegression(C=np.inf, solver=solver, tol=1e-8, max_iter=10_000)
        model.fit(X, frame.y.cat.codes, sample_weight=frame.get("w"))
        return lambda: _compute_loglik(frame, model.predict_proba(X))

    return PythonPeer(fit_sklearn)


def _compute_poisson_loglik(frame, mean):
    return float(scipy.stats.poisson.logpmf(frame.y, mean).sum())


def fit_sklearn_poisson(frame):
    from sklearn.linear_model import PoissonRegressor

    X = _encode_dummies(frame)
    model = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-8).fit(X, frame.y)
    return lambda: _compute_poisson_loglik(frame, model.predict(X))


def fit_statsmodels(frame):
    import statsmodels.api as sm

    model = sm.Logit if len(frame.y.cat.categories) == 2 else sm.MNLogit
    X = np.column_stack([np.ones(len(frame)), _encode_dummies(frame)])
    result = model(frame.y.cat.codes.to_numpy(), X).fit(method="newton", disp=False)
    assert result.bse.size
    return lambda: result.llf


def fit_glum(frame):
    """It takes factors as they are. Its standard errors are not asked for."""
    from glum import GeneralizedLinearRegressor

    X = frame.drop(columns="y")
    family = "binomial" if frame.y.dtype == "category" else "poisson"
    model = GeneralizedLinearRegressor(family=family, drop_first=True, gradient_tol=1e-8)
    if family == "poisson":
        model.fit(X, frame.y)
        return lambda: _compute_poisson_loglik(frame, model.predict(X))
    model.fit(X, frame.y.cat.codes.to_numpy(float))
    return lambda: _compute_loglik(frame, np.column_stack([1 - (p := model.predict(X)), p]))


def fit_xlogit(frame):
    from xlogit import MultinomialLogit

    names = [name for name in frame if name[0] in "xz"]
    individual = [name for name in names if name[0] == "z"]
    model = MultinomialLogit()
    model.fit(
        frame[names],
        frame.y,
        names,
        frame.alt.astype(str),
        frame.id,
        isvars=individual,
        fit_intercept=True,
        verbose=0,
    )
    return lambda: model.loglikelihood


def fit_xlogit_mixed(frame):
    from xlogit import MixedLogit

    names = ["pf", "cl", "loc", "wk", "tod", "seas"]
    model = MixedLogit()
    model.fit(
        frame[names],
        frame.y,
        names,
        frame.alt,
        frame.chid,
        dict.fromkeys(names, "n"),
        panels=frame.id,
        n_draws=500,
        verbose=0,
    )
    return lambda: model.loglikelihood


@dataclass(frozen=True)
class PythonPeer:
    fit_model: Callable

    def measure_time(self, frame, timeout_seconds=None):
        """Return the best time and the result."""
        with warnings.catch_warnings(action="ignore"):
            seconds, compute_result = measure_best_time(self.fit_model, frame)
            return seconds, compute_result()


@dataclass(frozen=True)
class GlumPeer:
    """glum has no build for Python 3.15, so it runs in the environment of `interpreter`."""

    interpreter: str

    def measure_time(self, frame, timeout_seconds):
        with tempfile.TemporaryDirectory() as directory:
            frame.to_parquet(path := Path(directory, "d.parquet"))
            return _run_timing_process([self.interpreter, __file__, path], directory)


@dataclass(frozen=True)
class RPeer:
    """R code on the frame ``d``. R's own clock times ``expression``, whose value becomes ``m``."""

    expression: str
    result: str = "logLik(m)"
    setup: str = ""

    def measure_time(self, frame, timeout_seconds):
        factors = "".join(
            f"d${name} <- factor(d${name}, c({', '.join(map(repr, column.cat.categories))}), "
            f"ordered = {str(column.cat.ordered).upper()})\n"
            for name, column in frame.select_dtypes("category").items()
        )
        with tempfile.TemporaryDirectory() as directory:
            frame.to_csv(Path(directory) / "d.csv", index=False, na_rep="NA")
            script = f"""
                library(MASS); library(nnet); library(ordinal); library(mlogit); library(splines)
                d <- data.table::fread("d.csv", data.table = FALSE)
                {factors}{self.setup}
                times <- c()
                while (sum(times) < {MEASUREMENT_SECONDS}) {{
                    started <- Sys.time()
                    setTimeLimit(elapsed = {timeout_seconds})
                    m <- tryCatch({{{self.expression}}}, error = function(e) e)
                    setTimeLimit()
                    times <- c(times, as.numeric(Sys.time() - started, units = "secs"))
                }}
                # A package that catches the interruption continues, with a wrong result.
                stopped <- max(times) >= {timeout_seconds}
                if (inherits(m, "error") && !stopped) stop(m)
                cat("\n", min(times), if (stopped) "nan" else sprintf("%.12g", {self.result}))
            """
            (Path(directory) / "run.R").write_text(script)
            command = [os.environ.get("RSCRIPT", "Rscript"), "run.R"]
            return _run_timing_process(command, directory)


def _run_timing_process(command, directory):
    """Return the last two numbers that `command` prints: its best time and its result."""
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(process.stderr)
    return tuple(map(float, process.stdout.split()[-2:]))


if __name__ == "__main__":
    print(*PythonPeer(fit_glum).measure_time(pd.read_parquet(sys.argv[1])))
