"""Run oversized calls under a memory limit, and print their outcomes as JSON."""

import json
import resource
import time

import numpy as np
import pandas as pd

from catreg import *

MEMORY_LIMIT_BYTES = 2 * 2**30
ROW_COUNT = 200_000

rng = np.random.default_rng(1)
large = pd.DataFrame({"y": rng.integers(0, 3, ROW_COUNT), "x": rng.normal(size=ROW_COUNT)})
large = large.assign(id=np.arange(ROW_COUNT), name=[f"person {i}" for i in range(ROW_COUNT)])
large = large.assign(g=large["id"] % 5000, h=large["id"] % 4999)
wide = pd.DataFrame(rng.normal(size=(30, 40))).add_prefix("x").assign(y=np.arange(30) % 3)


def format_sum(term_count):
    return " + ".join(f"x{i}" for i in range(term_count))


def make_fit_call(terms, frame=wide):
    return lambda: multinom(f"y ~ {terms}", frame)


CALLS = {
    "text identifier": make_fit_call("name", large),
    "numeric identifier": make_fit_call("factor(id)", large),
    "identifier in fewer rows": make_fit_call("name", large.head(5000)),
    "continuous factor": make_fit_call("factor(x)", large.head(90_000)),
    "continuous multinom": lambda: multinom("x ~ y", large),
    "continuous polr": lambda: polr("x ~ y", large),
    "continuous clm": lambda: clm("x ~ y", large),
    "integer response": lambda: clm("id ~ x", large),
    "text response": lambda: multinom("name ~ x", large),
    "crossed factors": make_fit_call("factor(g) * factor(h)", large),
    "far more columns than rows": make_fit_call("factor(g) * factor(h)", large.head(90)),
    "interaction": make_fit_call("interaction(g, h)", large),
    "parameters": lambda: multinom("g %% 900 ~ factor(h %% 900)", large),
    "power": make_fit_call(f"({format_sum(40)})^20"),
    "dot power": make_fit_call(".^20"),
    "product": make_fit_call(format_sum(40).replace("+", "*")),
    "repeated product": make_fit_call(" * ".join([f"({format_sum(13)})^13"] * 100)),
    "long sum": make_fit_call(format_sum(15_000)),
    "long text": make_fit_call("x1 + " * 10**6 + "x2"),
    "brackets": make_fit_call("(" * 5000 + "x1" + ")" * 5000),
    "calls": make_fit_call("log(" * 5000 + "x1" + ")" * 5000),
    "signs": make_fit_call("-" * 5000 + "x1"),
    "powers": make_fit_call("I(x1" + "^2" * 5000 + ")"),
    "indexes": make_fit_call("x1" + "[1]" * 5000),
    "every precedence": make_fit_call(
        "I" + "(" * 55 + "x1" + "^1:2 %% 3 * 4 + 5 < 6 & 7 | 8)" * 55
    ),
    "colon": make_fit_call("I(1:1e12)"),
    "subset": lambda: multinom("y ~ x1", wide, subset="1:1e12"),
    "seq": make_fit_call("seq(0, 1, by = 1e-12)"),
    "rep": make_fit_call("rep(x1, 1e12)"),
    "rep each": make_fit_call("rep(x1, each = 1e6, times = 1e6)"),
    "rep times": make_fit_call("rep(1:2, c(1e12, 1))"),
    "labels": make_fit_call("paste(1:1e7)"),
    "levels": make_fit_call("factor(x1, levels = 1:1e7)"),
    "gl": make_fit_call("gl(1e9, 1e9)"),
    "poly": make_fit_call("poly(x1, 1e9)"),
    "poly of several": make_fit_call("poly(x1, x2, x3, x4, degree = 500, raw = TRUE)"),
    "ns": make_fit_call("ns(x1, df = 1e9)"),
    "bs": make_fit_call("bs(x1, degree = 1e9)"),
    "knots": make_fit_call("bs(x1, knots = seq(0, 1, length.out = 1e6))"),
    "cut": make_fit_call("cut(x1, 1e9)"),
    "breaks": make_fit_call("cut(x1, 1:1e7)"),
    "contrasts": make_fit_call("C(factor(y), contr.sum(1e9))"),
    "matrix": make_fit_call("matrix(0, 1e6, 1e6)"),
    "cut alone": lambda: cut([1, 2], 1e9),
    "expand_grid": lambda: expand_grid(a=range(10**4), b=range(10**4), c=range(10**4)),
    "expand_grid of one": lambda: expand_grid(a=range(10**12)),
    "xtabs": lambda: xtabs("~ g + h", large),
    "alternatives": lambda: mlogit("y == 1 ~ x", large, idx=["g", "id"]),
    "wide alternatives": lambda: dfidx(large, choice="g", shape="wide"),
}

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    outcomes = {}
    for name, call in CALLS.items():
        start = time.process_time()
        try:
            call()
        except Exception as error:
            outcomes[name] = [type(error).__name__, str(error), time.process_time() - start]
        else:
            outcomes[name] = ["no error", "", time.process_time() - start]
    print(json.dumps(outcomes))
