"""The transform state is learned in one pass, and predicts without the training rows."""

import dataclasses
import gc
import pickle
import re
import weakref

import numpy as np
import pandas as pd
import pytest
from support import make_frame

from catreg import *
from catreg.formula.environment import Environment
from catreg.formula.functions import bases
from catreg.formula.parse import parse_expression

CONTEXT = {
    "zscore": lambda x: (x - np.mean(x)) / np.std(x),
    "square": np.square,
    "average": np.mean,
    "breaks": [-np.inf, 0, 0.5, np.inf],
    "threshold": 0.3,
}
SELF_CONTAINED_TERMS = [
    "scale(x)",
    "poly(x, 2)",
    "poly(x, z, degree = 2, raw = TRUE)",
    "poly(x, 2)[, 2]",
    "ns(x, 3)",
    "bs(z, 4)",
    "cut(x, 2)",
    "cut(x, breaks)",
    "cut(x, quantile(x, seq(0, 1, 0.5)), include.lowest = TRUE)",
    "g",
    "text",
    "factor(k > 0)",
    'factor(text, levels = c("c", "b", "a"), labels = c("u", "v", "v"))',
    "factor(text, levels = rev(sort(text[k > 0])[c(1, 200)]))",
    'relevel(text, "b")',
    "reorder(text, x)",
    "interaction(g, x > 0)",
    "C(g, sum)",
    "coded",
    "day",
    "time",
    "I(day - wait > as.Date('2024-02-01'))",
    'I(text %in% c("a", "c"))',
    "I(x > threshold)",
    "I((x - mean(z))^2)",
    "rank(x)",
    "ave(x, g)",
    "square(x)",
    "I((x - average(x))^2)",
]


@pytest.fixture
def frame():
    frame = make_frame()
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(len(frame)) % 90, "D")
    frame = frame.assign(
        text=frame.g.astype(str),
        coded=frame.g.astype("category"),
        day=day,
        time=day.tz_localize("Europe/Paris"),
        wait=pd.to_timedelta(frame.k, "D"),
    )
    frame.attrs["contrasts"] = {"coded": "contr.helmert"}
    return frame


def detach_fit(fit):
    return pickle.loads(pickle.dumps(fit.drop_training_data()))


@pytest.mark.parametrize("term", SELF_CONTAINED_TERMS)
def test_term_predicts_its_fitted_values_without_training_data(frame, term):
    fit = multinom(f"y ~ {term}", frame, context=CONTEXT)
    detached, expected = detach_fit(fit), fit.probabilities()
    for rows in expected.index[[7]], expected.index[::-9]:
        newdata = frame.loc[rows]
        newdata.attrs = {}
        np.testing.assert_allclose(detached.probabilities(newdata), expected.loc[rows], rtol=1e-6)


@pytest.mark.parametrize("term", ["I(abs(x - x[1]))", "I(k %in% round(z))", "match(k, k)"])
def test_lookup_in_the_training_rows_names_its_term(frame, term):
    detached = detach_fit(multinom(f"y ~ {term}", frame))
    with pytest.raises(CatregError, match=f"^{re.escape(term)} cannot .* drop_training_data"):
        detached.probabilities(frame)


@pytest.mark.parametrize("term", ["zscore(x)", "cumsum(x)", "gl(2, 200)", "block"])
def test_row_dependent_term_is_rejected_without_training_data(frame, term):
    context = CONTEXT | {"block": frame[["x", "z"]].to_numpy()}
    detached = multinom(f"y ~ {term}", frame, context=context).drop_training_data()
    for newdata in frame, frame.head(5):
        with pytest.raises(CatregError, match=f"^{re.escape(term)} cannot .* the other rows"):
            detached.probabilities(newdata)


def test_unchecked_context_function_is_rejected_without_training_data(frame):
    spec = multinom("y ~ zscore(x)", frame, context=CONTEXT).spec
    with pytest.raises(CatregError, match=r"^zscore\(x\) cannot be evaluated on newdata"):
        spec.evaluate_newdata(frame, None)


def test_newdata_is_validated_without_training_data(frame):
    detached = detach_fit(multinom("y ~ x + text + time", frame))
    row = {"x": 1, "text": "a", "time": "2024-01-05"}
    with pytest.raises(CatregError, match="new level 'd'"):
        detached.probabilities(row | {"text": "d"})
    with pytest.raises(CatregError, match=r"newdata has no column 'x'\. The model needs it"):
        detached.probabilities({"text": "a", "time": "2024-01-05"})


def test_frame_spec_releases_the_training_arrays():
    fit = multinom("y ~ x + g + poly(z, 2) + factor(k > 0)", make_frame())
    values = fit.training_data.frame.values
    arrays = [values["x"], values["g"].codes, values["poly(z, 2)"].columns]
    references = [weakref.ref(x if x.base is None else x.base) for x in arrays]
    frame_spec = fit.spec.frame_spec
    del fit, values, arrays
    gc.collect()
    assert [reference() is None for reference in references] == [True] * 3
    assert frame_spec.prototypes["g"].levels == ("a", "b", "c")


def test_frame_spec_omits_unused_columns_and_per_row_vectors(frame):
    data = frame[["y", "x"]].assign(confidential=frame.text)
    context = {"v": frame.z.to_numpy(), "sample": np.arange(9.0), "power": 2, "unused": 1}
    formula = "y ~ . - confidential + I(v^power) + I((x - mean(sample))^2)"
    frame_spec = multinom(formula, data, context=context).spec.frame_spec
    assert dict(frame_spec.scope) == {"power": 2}
    assert b"confidential" not in pickle.dumps(frame_spec)


def test_evaluation_does_not_change_the_state(frame):
    term, other_term = parse_expression("scale(x)"), parse_expression("scale(z)")
    environment, _ = Environment(frame).learn_state([term])
    environment.evaluate_column(other_term)
    environment.bind_newdata(frame.head(3)).evaluate_column(term)
    state = environment.state
    assert (list(state.column_types), list(state.call_states)) == (["x"], ["scale(x)"])
    with pytest.raises(TypeError):
        state.call_states["scale(z)"] = None
    with pytest.raises(dataclasses.FrozenInstanceError):
        state.call_states["scale(x)"].center = 0
    with pytest.raises(CatregError, match="not learned"):
        environment.bind_newdata(frame).evaluate_column(other_term)


def test_fit_evaluates_a_basis_once(frame, monkeypatch):
    compute_basis, row_counts = bases.compute_orthogonal_polynomials, []

    def record_call(x, *arguments, **options):
        row_counts.append(len(x))
        return compute_basis(x, *arguments, **options)

    monkeypatch.setattr(bases, "compute_orthogonal_polynomials", record_call)
    multinom("y ~ poly(x, 2) * g", frame)
    assert row_counts == [len(frame)]
