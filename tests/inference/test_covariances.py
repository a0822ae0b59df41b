import pickle

import numpy as np
import pandas as pd
import pytest

from catreg import *


def extract_standard_errors(matrix):
    return np.sqrt(np.diag(matrix))


@pytest.mark.parametrize("fitter", [polr, clm, multinom])
def test_frequencies_equal_repeated_rows(fitter):
    table = data("housing")
    weighted = fitter("Sat ~ Infl + Cont", table, weights="Freq")
    repeated = fitter("Sat ~ Infl + Cont", table.loc[table.index.repeat(table.Freq)])
    for tool in sandwich, vcovOPG, bread, vcovCL, lambda fit: vcovCL(fit, "Type", type="HC1"):
        pd.testing.assert_frame_equal(tool(weighted), tool(repeated))


def test_glm_treats_weights_as_frequencies_on_request():
    table = data("housing")
    weighted = glm("Sat == 'High' ~ Infl", binomial, table, weights="Freq")
    repeated = glm("Sat == 'High' ~ Infl", binomial, table.loc[table.index.repeat(table.Freq)])
    pd.testing.assert_frame_equal(vcovHC(weighted, weight_type="frequency"), vcovHC(repeated))


def test_sampling_weights_are_scale_invariant(womenlf):
    weights = np.random.default_rng(0).uniform(0, 3, len(womenlf))
    small, large = (multinom("partic ~ hincome", womenlf, weights=weights * x) for x in (1, 1000))
    pd.testing.assert_frame_equal(sandwich(small), sandwich(large))


def test_clusters_follow_the_rows_used(womenlf):
    frame = womenlf.assign(
        hincome=womenlf.hincome.mask(womenlf.index % 7 == 0), w=womenlf.index % 3
    )
    fit = glm("partic != 'not.work' ~ hincome", binomial, frame, "w", "region != 'BC'")
    used = frame.dropna().query("region != 'BC' and w > 0")
    expected = vcovCL(update(fit, data=used), "~ region")
    for cluster in (
        "region",
        frame.region,
        frame.region[::-1],
        list(frame.region),
        frame[["region"]],
    ):
        pd.testing.assert_frame_equal(vcovCL(fit, cluster), expected)


def test_aliased_coefficients_are_omitted(binary_fit, aliased_fit):
    for tool in sandwich, vcovHC, vcovOPG, estfun, bread:
        pd.testing.assert_frame_equal(tool(aliased_fit), tool(binary_fit))
    standard_errors = coeftest(aliased_fit, Boot(aliased_fit, R=20, seed=1))["Std. Error"].dropna()
    assert standard_errors.to_numpy() == pytest.approx(
        extract_standard_errors(vcov(Boot(binary_fit, R=20, seed=1))), rel=1e-4
    )


@pytest.mark.parametrize(
    ("cluster", "message"),
    [
        ("regio", "Did you mean 'region'"),
        ([1, 2, 3], "has 3 values"),
        (np.ones(263), "1 distinct value"),
        (np.r_[np.nan, np.arange(262)], "missing for 1"),
        ("~ 1", "no variable"),
        (5, "value for each row"),
    ],
)
def test_invalid_clusters(binary_fit, cluster, message):
    with pytest.raises(CatregError, match=message):
        vcovCL(binary_fit, cluster)


def test_unsupported_requests_raise_with_the_reason(womenlf):
    with pytest.raises(CatregError, match="two outcomes"):
        vcovHC(multinom("partic ~ hincome", womenlf), "HC3")
    with pytest.raises(CatregError, match="within a choice set"):
        vcovCL(mlogit("choice ~ wait", data("TravelMode"), idx=["individual", "mode"]), "gcost")


def test_bootstrap_is_seeded_and_pickles(binary_fit):
    boot = Boot(binary_fit, R=30, seed=3)
    assert str(pickle.loads(pickle.dumps(boot))) == str(Boot(binary_fit, R=30, seed=3))
    assert str(boot) != str(Boot(binary_fit, R=30, seed=4))
    assert summary(boot)["bootSE"].to_numpy() == pytest.approx(extract_standard_errors(vcov(boot)))


def test_bootstrap_intervals(binary_fit):
    boot = Boot(binary_fit, R=399, seed=1)
    ordered, t0 = np.sort(boot.t["hincome"]), boot.t0["hincome"]
    limits = {
        x: confint(boot, "hincome", type=x).iloc[0].tolist() for x in ("perc", "basic", "bca")
    }
    assert limits["perc"] == pytest.approx(ordered[[9, 389]])
    assert limits["basic"] == pytest.approx(2 * t0 - ordered[[389, 9]])
    # A third of a standard error covers the noise of 399 resamples.
    assert limits["bca"] == pytest.approx(confint(binary_fit, "hincome").tolist(), abs=0.007)
    with pytest.warns(CatregWarning, match="Increase R"):
        confint(boot, level=0.9999)


def test_acceleration_of_a_proportion_matches_the_closed_form():
    fit = glm("y ~ 1", binomial, pd.DataFrame({"y": np.arange(200) < 40}))
    expected = (1 - 2 * 0.2) / (6 * np.sqrt(200 * 0.2 * 0.8))
    assert Boot(fit, R=9, seed=1).acceleration == pytest.approx([expected])
    proportion = Boot(fit, lambda refit: fitted(refit).mean(), ["proportion"], R=9, seed=1)
    assert proportion.acceleration == pytest.approx([expected])
    assert 200 * proportion.t["proportion"].to_numpy() == pytest.approx(
        (200 * proportion.t["proportion"]).round()
    )


def test_cluster_bootstrap_matches_the_clustered_sandwich():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"x": rng.normal(size=80), "id": np.arange(80)})
    frame = pd.concat([frame.assign(y=frame.x + rng.logistic(size=80) > 0)] * 9)
    fit = glm("y ~ x", binomial, frame)
    boot = Boot(fit, R=200, seed=1, cluster="id")
    assert extract_standard_errors(vcov(boot)) == pytest.approx(
        extract_standard_errors(vcovCL(fit, "id")), rel=0.25
    )


@pytest.mark.parametrize("row_count", [100, 30_000])
def test_resamples_that_miss_a_rare_level_are_counted(row_count):
    rng = np.random.default_rng(5)
    frame = pd.DataFrame({"x": rng.normal(size=row_count), "rare": np.arange(row_count) < 2})
    fit = glm("y ~ x + rare", binomial, frame.assign(y=np.arange(row_count) % 2))
    with pytest.warns(CatregWarning, match="of 20 resamples failed"):
        boot = Boot(fit, R=20, seed=1)
    assert boot.failed == boot.t.isna().any(axis=1).sum() > 5
    assert boot.t["rareTRUE"].abs().max() < 3
    assert f"{boot.failed} of 20" in str(summary(boot))
