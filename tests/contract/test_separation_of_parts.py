"""The specification and the estimate hold no rows, and partitions do not change a fit."""

import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from support import MODELS

from catreg import *
from catreg.data.numeric.dataset import Dataset
from catreg.estimation import pipeline


def fit_on_copies(model_name, copy_count):
    make_data, fitter, arguments = MODELS[model_name]
    frame = make_data()
    copies = [frame.copy() for _ in range(copy_count)]
    for index, table in enumerate(copies if "case" in frame else []):
        table["case"] += index * len(frame)
    return fitter(data=pd.concat(copies, ignore_index=True), **arguments)


def test_fit_without_training_data_prints_and_predicts(fit, model_name):
    newdata = MODELS[model_name][0]().head(12)
    detached = pickle.loads(pickle.dumps(fit.drop_training_data()))
    assert str(detached) == str(fit)
    assert str(summary(detached)) == str(summary(fit))
    assert str(coeftest(detached)) == str(coeftest(fit))
    assert str(predict(detached, newdata)) == str(predict(fit, newdata))
    pd.testing.assert_frame_equal(detached.probabilities(newdata), fit.probabilities(newdata))
    with pytest.raises(CatregError, match="training data"):
        residuals(detached)


def test_one_vs_rest_without_training_data_prints_and_predicts():
    women = data("Womenlf")
    fits = one_vs_rest("partic ~ hincome + children", women)
    detached = pickle.loads(pickle.dumps(fits.drop_training_data()))
    assert str(detached) == str(fits)
    assert str(summary(detached)) == str(summary(fits))
    pd.testing.assert_frame_equal(predict(detached, women.head()), predict(fits, women.head()))
    with pytest.raises(CatregError, match="training data"):
        fitted(detached)


def test_size_without_training_data_is_independent_of_row_count(model_name):
    small, large = (
        len(pickle.dumps(fit_on_copies(model_name, copy_count).drop_training_data()))
        for copy_count in (1, 3)
    )
    assert abs(large - small) < 200


def test_three_partitions_give_the_same_fit(model_name, monkeypatch):
    expected = fit_on_copies(model_name, 1)
    fit_dataset, partition_counts = pipeline.fit_dataset, []

    def fit_partitioned(estimator, spec, data, dataset, *arguments):
        cases = dataset.collect_cases()
        bounds = pairwise([0, 7, cases.case_count // 2, cases.case_count])
        dataset = Dataset(tuple(cases.select_cases(np.arange(*x)) for x in bounds))
        partition_counts.append(len(dataset.partitions))
        return fit_dataset(estimator, spec, data, dataset, *arguments)

    monkeypatch.setattr(pipeline, "fit_dataset", fit_partitioned)
    actual = fit_on_copies(model_name, 1)
    assert set(partition_counts) == {3}
    assert actual.estimates == pytest.approx(expected.estimates, rel=1e-7, abs=1e-9)
    assert actual.standard_errors == pytest.approx(expected.standard_errors, rel=1e-6)
    assert actual.compute_scores() == pytest.approx(expected.compute_scores(), abs=1e-6)
    term = actual.spec.terms[:1]
    assert actual.refit_without_terms(term).loglik == pytest.approx(
        expected.refit_without_terms(expected.spec.terms[:1]).loglik
    )


def test_tools_read_a_replaced_estimate(fit):
    factor = 2 * fit.estimate.finite_covariance_factor
    inflated = fit.replace_estimate(replace(fit.estimate, finite_covariance_factor=factor))
    assert tidy(inflated)["std.error"].to_numpy() == pytest.approx(2 * tidy(fit)["std.error"])
    assert avg_predictions(inflated)["std.error"].to_numpy() == pytest.approx(
        2 * avg_predictions(fit)["std.error"].to_numpy()
    )


def test_update_without_training_data_needs_the_dropped_vectors():
    housing = data("housing")
    weights = housing["Freq"].to_numpy()
    fit = polr("Sat ~ Infl", housing, weights=weights)
    detached = fit.drop_training_data()
    with pytest.raises(CatregError, match="'weights'"):
        update(detached, data=housing)
    assert update(detached, data=housing, weights=weights).loglik == pytest.approx(fit.loglik)
