"""Peak memory, scaling with the rows, and the import time."""

import os
import subprocess
import sys
import timeit
import tracemalloc
from functools import partial

from fits import CHOICE, fit_glm, fit_multinom
from timing import measure_best_time
from workloads import make_choice_data, make_nominal_data, make_ordinal_data

from catreg import mlogit, polr

# For each model: the data for n cases, the fit, and the dense design's values per case.
MODELS = {
    "glm": (lambda n: make_nominal_data(n, 10, [5, 6], 2), fit_glm, 20),
    "multinom": (lambda n: make_nominal_data(n, 10, [5, 6], 5), fit_multinom, 20),
    "polr": (lambda n: make_ordinal_data(n, 10, [5, 6], 5), lambda d: polr("y ~ .", d), 19),
    "mlogit": (
        lambda n: make_choice_data(n, 5, 5, 3),
        lambda d: mlogit(CHOICE, d, idx=["id", "alt"]),
        29,
    ),
}


def measure_scaling():
    """Yield table rows: time and peak extra memory at one size, and at ten times that size."""
    for name, (make_frame, fit_model, values_per_case) in MODELS.items():
        for case_count in 200_000, 2_000_000:
            frame = make_frame(case_count)
            seconds, _ = measure_best_time(fit_model, frame)
            tracemalloc.start()
            fit_model(frame)
            peak_bytes = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            ratio = peak_bytes / (8 * values_per_case * case_count)
            memory = f"{peak_bytes / 1e6:.0f} MB"
            yield name, f"{case_count:,}", f"{seconds:.3g} s", memory, f"{ratio:.2f}"


def measure_import_time(module):
    command = [sys.executable, "-c", f"import {module}"]
    # An installed package has cached bytecode, so the first run must be able to write it.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    run_import = partial(subprocess.run, command, check=True, env=environment)
    return min(timeit.repeat(run_import, number=1, repeat=5))
