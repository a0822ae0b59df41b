"""Generated formulas and frames give a fit or a CatregError: never another exception or warning.

CATREG_SEEDS=0:5000 runs more seeds than the quick set.
"""

import datetime
import decimal
import os
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from catreg import *
from catreg.formula.functions import FUNCTIONS

SEEDS = range(*map(int, os.environ.get("CATREG_SEEDS", "0:40").split(":")))
LEVELS = ["low", "mid", "high"]
MALFORMED_STRINGS = [
    "",
    " ",
    "n/a",
    "12,5",
    "1",
    "É",
    "a",
    "A ",
    "`",
    "<b>",
    "1e999",
    "NA",
    "\n",
    "{0}%s",
]


def choose_option(rng, options):
    return options[rng.integers(len(options))]


def generate_unusual_column(rng, n):
    x, words = rng.normal(size=n), rng.choice(LEVELS, n)
    integers, days = rng.integers(0, 4, n), pd.to_timedelta(rng.integers(0, 900, n), "D")
    generators = [
        lambda: x * choose_option(rng, [1e-300, 1e-40, 1e-12, 1e9, 1e40, 1e307]),
        lambda: x + 1e15,
        lambda: np.where(rng.random(n) < 0.1, choose_option(rng, [np.inf, -np.inf, 1e12]), x),
        lambda: np.full(n, choose_option(rng, [0, 1.5, np.nan, "a", True, None])),
        lambda: pd.array(x).astype(
            choose_option(rng, ["float16", "Float32", "double[pyarrow]", object])
        ),
        lambda: pd.array(
            integers, choose_option(rng, ["uint8", "Int8", "UInt64", "int64[pyarrow]", "category"])
        ),
        lambda: pd.array(
            x > 0, choose_option(rng, [bool, "boolean", "bool[pyarrow]", object, "category"])
        ),
        lambda: pd.array(
            words, choose_option(rng, [object, "string", "string[pyarrow]", "category"])
        ),
        lambda: pd.Categorical(words, [*LEVELS, "unused"], ordered=True),
        lambda: pd.arrays.SparseArray(integers),
        lambda: rng.choice(MALFORMED_STRINGS, n),
        lambda: [
            choose_option(rng, [1, 2.5, "a", None, True, b"x", (1, 2), pd.NA]) for _ in range(n)
        ],
        lambda: [choose_option(rng, [[1], {}, 1j, 10**400]) for _ in range(n)],
        lambda: [decimal.Decimal(int(i)) / 3 for i in integers],
        lambda: x + 1j,
        lambda: pd.Timestamp("2020-01-01", tz=choose_option(rng, [None, "Asia/Tokyo"])) + days,
        lambda: (pd.Timestamp("2020-01-01") + days).date,
        lambda: (pd.Timestamp("2020-01-01") + days).to_period("Y"),
        lambda: [datetime.time(int(i)) for i in integers],
        lambda: days,
        lambda: pd.cut(x, [-9, 0, 1]),
        lambda: [f"id{i}" for i in range(n)],
    ]
    column = pd.Series(choose_option(rng, generators)())
    if rng.random() < 0.3 and not isinstance(column.dtype, pd.SparseDtype):
        return column.reindex(np.where(rng.random(n) < 0.2, -1, np.arange(n))).array
    return column.array


def generate_frame(rng):
    n = 3 * choose_option(rng, [0, 1, 1, 2, 4, 10, 20, 20, 30, 30])
    chosen_indices = np.repeat(rng.integers(0, 3, n // 3), 3)
    columns = {
        "y": pd.Categorical(rng.choice(LEVELS, n), LEVELS, ordered=True),
        "ok": chosen_indices == np.arange(n) % 3,
        "case": np.arange(n) // 3,
        "alt": np.resize(LEVELS, n),
        "x": rng.normal(size=n),
        "z": rng.uniform(0.1, 5, n),
        "k": rng.integers(0, 4, n),
        "g": rng.choice(["a", "b", "c"], n),
    }
    for name in columns:
        if rng.random() < 0.05:
            columns[name] = generate_unusual_column(rng, n)
    frame = pd.DataFrame(
        columns | {"u": generate_unusual_column(rng, n), "v": generate_unusual_column(rng, n)}
    )
    indexes = [
        range(n),
        np.arange(n) // 2,
        [chosen_indices, np.arange(n) % 2],
        [f"r{i}" for i in range(n)],
    ]
    return frame.set_axis(choose_option(rng, indexes))


VARIABLES = [
    *("{}", "{}", "{}", "{}", "{}", "{}", "log({})", "I({}^2)", "factor({})", "scale({})"),
    *("poly({}, 2)", "ns({}, 2)", "bs({})", "cut({}, 3)", "I({} > 0)", "offset({})", "C({}, sum)"),
    *("as.numeric({})", "is.na({})", "ordered({})", "ave(x, {})", "interaction(g, {})"),
]
CONSTANTS = [
    *("0", "1", "2", "-1", "0.5", "1e9", "NA", "NULL", "Inf", "TRUE", "'a'", "''", "1:3", "c()"),
    *("c(0,1)", "sum", "cbind(x,z)"),
]
OPERATORS = [*"+-*/^:<&|$", "%in%", "%%", "==", ">="]
TOKENS = [*OPERATORS, *CONSTANTS, *"()()[],~.=`'xgyI!{#\\", "log", "::", "and"]


def choose_column_name(rng):
    return choose_option(rng, "xxzzkgguuvv")


def generate_expression(rng, depth=2):
    """Apply a random function or operator to random arguments."""
    draw = rng.random()
    if depth == 0 or draw < 0.25:
        return choose_column_name(rng) if rng.random() < 0.6 else choose_option(rng, CONSTANTS)
    arguments = [
        generate_expression(rng, depth - 1) for _ in range(choose_option(rng, [1, 1, 1, 2, 2, 3]))
    ]
    if draw < 0.4:
        return f"({f' {choose_option(rng, OPERATORS)} '.join(arguments)})"
    if draw < 0.45:
        return f"{arguments[0]}[{', '.join(arguments[1:])}]"
    name = choose_option(rng, list(FUNCTIONS))
    if rng.random() < 0.3:
        parameter = choose_option(rng, list(FUNCTIONS[name].parameters))
        arguments.append(f"{parameter} = {generate_expression(rng, 0)}")
    return f"{name}({', '.join(arguments)})"


def generate_terms(rng):
    if rng.random() < 0.04:
        return " ".join(choose_option(rng, TOKENS) for _ in range(rng.integers(1, 7)))
    text = choose_option(rng, ["", "", "", "", "", "0 + ", "1 + "])
    for i in range(choose_option(rng, [1, 1, 2, 2, 3])):
        text += choose_option(rng, [" + ", " + ", " + ", " * ", ":", "/", " - "]) if i else ""
        is_arbitrary = rng.random() < 0.1
        text += (
            generate_expression(rng)
            if is_arbitrary
            else choose_option(rng, VARIABLES).format(choose_column_name(rng))
        )
    return text


FITTERS = {
    "glm": lambda rng, y, terms: (glm, f"{y or 'ok'} ~ {terms}", {"family": binomial}),
    "multinom": lambda rng, y, terms: (multinom, f"{y or 'y'} ~ {terms}", {}),
    "polr": lambda rng, y, terms: (polr, f"{y or 'y'} ~ {terms}", {}),
    "clm": lambda rng, y, terms: (
        clm,
        f"{y or 'y'} ~ {terms}",
        choose_option(
            rng,
            [
                {},
                {"scale": f"~ {choose_column_name(rng)}"},
                {"nominal": f"~ {choose_column_name(rng)}"},
            ],
        ),
    ),
    "clmm": lambda rng, y, terms: (
        clmm,
        f"{y or 'y'} ~ {terms} + (1 | {choose_option(rng, 'kkgu')})",
        {},
    ),
    "vglm": lambda rng, y, terms: (
        vglm,
        f"{y or 'y'} ~ {terms}",
        {"family": choose_option(rng, [acat, cumulative, sratio, multinomial])()},
    ),
    "nestedlogit": lambda rng, y, terms: (
        nestedlogit,
        f"{y or 'y'} ~ {terms}",
        {"dichotomies": continuationLogits(LEVELS)},
    ),
    "mlogit": lambda rng, y, terms: (
        mlogit,
        f"{y or 'ok'} ~ {terms}{choose_option(rng, ['', '', ' | 0', ' | u', ' | 1 | x'])}",
        {"idx": ["case", "alt"]},
    ),
}


def generate_options(rng, frame):
    choices = {
        "weights": ["k", "z", "u", "case", frame["v"], frame["u"].to_numpy(), [1, 2]],
        "subset": [
            "x > 0",
            "u",
            "u == v",
            "1:5",
            frame["ok"],
            frame["u"],
            generate_expression(rng),
        ],
        "na_action": ["exclude", "fail"],
    }
    return {name: choose_option(rng, x) for name, x in choices.items() if rng.random() < 0.12}


@pytest.fixture(autouse=True)
def _ignore_catreg_warnings():
    pytest.importorskip("pyarrow")
    warnings.simplefilter("ignore", CatregWarning)


@pytest.mark.parametrize("name", FITTERS)
def test_generated_models_fit_or_are_rejected(name):
    fit_count = 0
    for seed in SEEDS:
        rng = np.random.default_rng([seed, list(FITTERS).index(name)])
        frame = generate_frame(rng)
        response = (
            choose_option(rng, ["u", "k", "g", "x", "cbind(k, 3 - k)"])
            if rng.random() < 0.15
            else ""
        )
        fitter, formula, arguments = FITTERS[name](rng, response, generate_terms(rng))
        arguments |= generate_options(rng, frame)
        original = frame.copy()
        try:
            with suppress(CatregError):
                fit = fitter(formula, data=frame, **arguments)
                fit_count += 1
                assert str(fit) and str(summary(fit))
                p = fit.probabilities().dropna().to_numpy()
                assert p.sum(axis=1) == pytest.approx(np.ones(len(p)))
                predict(fit, newdata=frame)
                predict(fit, newdata=generate_frame(rng))
        except Exception as error:
            error.add_note(f"seed {seed}: {formula!r} with {list(arguments)} on {len(frame)} rows")
            raise
        assert repr(frame.to_dict("list")) == repr(original.to_dict("list"))
    assert fit_count > len(SEEDS) / 10


def test_any_function_on_any_arguments_evaluates_or_is_rejected():
    design_count = 0
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        frame, new = generate_frame(rng), generate_frame(rng)
        for formula in (f"~ {generate_expression(rng)}" for _ in range(20)):
            try:
                with suppress(CatregError):
                    assert len(model_matrix(formula, frame, newdata=new)) == len(new)
                    design_count += 1
            except Exception as error:
                error.add_note(f"seed {seed}: {formula!r}")
                raise
    assert design_count > len(SEEDS)
