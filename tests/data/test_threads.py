"""Fits from several threads are independent."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import numpy as np
import pytest

from catreg import *

women = data("Womenlf")
JOBS = [
    (multinom, "contr.sum", 3),
    (multinom, "contr.helmert", 5),
    (polr, "contr.treatment", 4),
    (clm, "contr.SAS", 6),
]


def run_fit_job(fitter, scheme, digits, wait=lambda: None):
    knot = 2 * digits  # noqa: F841
    formula = "partic ~ children + poly(hincome, 2) + I(hincome > knot + 8)"
    with options(contrasts=[scheme, "contr.poly"], digits=digits):
        wait()
        fits = [fitter(formula, women) for _ in range(5)]
        results = [(str(summary(fit)), fit.probabilities(women.head()).to_numpy()) for fit in fits]
        wait()
    return results


def test_each_thread_keeps_its_own_options_and_variables():
    serial_results = [run_fit_job(*job)[0] for job in JOBS]
    barrier = Barrier(len(JOBS), timeout=60)
    with ThreadPoolExecutor(len(JOBS)) as pool:
        parallel_results = list(pool.map(lambda job: run_fit_job(*job, barrier.wait), JOBS))
    for (text, p), results in zip(serial_results, parallel_results, strict=True):
        assert all(x == text and q == pytest.approx(p, rel=1e-12) for x, q in results)
    assert options()["digits"] == 7


def test_threads_may_predict_from_one_fit():
    fit = multinom("partic ~ scale(hincome) + region", women)
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda i: fit.probabilities(women.iloc[[i]]).iloc[0], range(40)))
    assert np.array(rows) == pytest.approx(fit.probabilities().to_numpy()[:40])


def test_option_contexts_are_invisible_to_other_threads():
    stop_event = Event()

    def enter_option_contexts():
        while not stop_event.is_set():
            with options(digits=3):
                pass

    with ThreadPoolExecutor(1) as pool:
        pool.submit(enter_option_contexts)
        observed_digits = {options()["digits"] for _ in range(30_000)}
        stop_event.set()
    assert observed_digits == {7}
