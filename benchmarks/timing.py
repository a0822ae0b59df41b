"""The timing loop that catreg and the Python peers share."""

import time

MEASUREMENT_SECONDS = 3
MAX_REPEATS = 200


def measure_best_time(function, argument, prepare_input=lambda x: x):
    """Repeat `function` for about MEASUREMENT_SECONDS; return its best time and last result."""
    durations = []
    while sum(durations) < MEASUREMENT_SECONDS and len(durations) < MAX_REPEATS:
        result = None  # so that two results are never in memory together
        prepared_input = prepare_input(argument)
        start_time = time.perf_counter()
        result = function(prepared_input)
        durations.append(time.perf_counter() - start_time)
    return min(durations), result
