"""Time catreg beside its peers, check that their results agree, and print Markdown tables.

    python benchmarks/run.py [GROUP ...] [--only TEXT] [--no-peers] [--timeout SECONDS]

It needs the ``bench`` extra; Rscript (or $RSCRIPT) with MASS, nnet, ordinal, mlogit, car, broom,
effects, marginaleffects, fixest and data.table; and, to include glum, $GLUM_PYTHON: an
interpreter with glum and pyarrow.
"""

import argparse
import math
import warnings

import resources
from fits import EXTENDED, LARGE, SHAPES, TEXTBOOK
from tabulate import tabulate
from timing import measure_best_time
from tools import TOOLS

GROUPS = {
    "large": LARGE,
    "shapes": SHAPES,
    "tools": TOOLS,
    "textbook": TEXTBOOK,
    "extended": EXTENDED,
}


def format_duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def run_case(case, includes_peers, timeout_seconds):
    frame = case.make_frame()
    with warnings.catch_warnings(action="ignore"):  # the simulated data has no true nests
        catreg_seconds, result = measure_best_time(case.run_timed, frame, case.prepare_input)
    expected, agreeing_seconds, descriptions = case.extract_result(result), [], []
    for name, peer in case.peers.items() if includes_peers else {}:
        seconds, actual = peer.measure_time(frame, timeout_seconds)
        relative_error = abs(actual - expected) / abs(expected)
        if math.isnan(actual) and seconds >= timeout_seconds:
            descriptions.append((seconds, f"{name} over {timeout_seconds:g} s"))
        else:
            note = f" (differs by {relative_error:.0e})" if relative_error > case.rtol else ""
            descriptions.append((seconds, f"{name} {format_duration(seconds)}{note}"))
        if not relative_error > case.rtol:
            agreeing_seconds.append(seconds)
    ratio = f"{min(agreeing_seconds) / catreg_seconds:.1f}" if agreeing_seconds else ""
    peer_times = "; ".join(text for _, text in sorted(descriptions))
    return case.name, format_duration(catreg_seconds), peer_times, ratio


def print_table(title, rows, headers):
    print(f"## {title}\n\n{tabulate(rows, headers, 'github', disable_numparse=True)}\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join([*GROUPS, "resources"]))
    parser.add_argument("--only", default="", help="run the cases whose name contains this text")
    parser.add_argument("--no-peers", action="store_true", help="time catreg alone")
    parser.add_argument("--timeout", type=float, default=60, help="R's limit, in seconds")
    arguments = parser.parse_args()
    for group in arguments.groups or [*GROUPS, "resources"]:
        if group == "resources":
            headers = "model", "cases", "time", "peak extra memory", "over the dense design"
            print_table(group, list(resources.measure_scaling()), headers)
            modules = "pandas", "catreg"
            rows = [(x, format_duration(resources.measure_import_time(x))) for x in modules]
            print_table("import", rows, ("module", "time, with Python's start"))
        else:
            cases = [case for case in GROUPS[group] if arguments.only in case.name]
            rows = [run_case(case, not arguments.no_peers, arguments.timeout) for case in cases]
            print_table(group, rows, ("work", "catreg", "peers", "ratio"))


if __name__ == "__main__":
    main()
