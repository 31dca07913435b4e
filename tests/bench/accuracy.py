"""How well savings are predicted, on a GPU: each slow case of gap-zoo against its fixed variant.

PYTHONPATH=tests python3 tests/bench/accuracy.py [gpugap|nsys [RUNS [FOLDER]]]

FOLDER receives the last trace of each variant.
"""

import shutil
import statistics
import sys
import tempfile
from typing import Any

from harness import GPUGAP, NSYS_OPTIONS, WORKLOADS, find_nsys, report, run

ZOO = WORKLOADS / "gap-zoo"


def record(tracer: str, variant: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/t.nsys-rep"
        start = [find_nsys(), *NSYS_OPTIONS] if tracer == "nsys" else [GPUGAP, "record", "-o"]
        run(*start, trace, ZOO, variant)
        if len(sys.argv) > 3:
            shutil.copy(trace, f"{sys.argv[3]}/{variant}")
        return report(trace, "--range", "measure")


def main() -> None:
    tracer = sys.argv[1] if len(sys.argv) > 1 else "gpugap"
    runs = int(sys.argv[2]) if len(sys.argv) > 2 else 3
    errors = []
    print("| case | ranked first | slow, ms | predicted | fixed | error, % of the window |")
    for case in run(ZOO, "--list").stdout.split():
        if case.startswith("decoy"):
            fixes = [f["fix"] for _ in range(runs) for f in record(tracer, case)["findings"]]
            print(f"| {case} | {', '.join(fixes) or 'no finding'} | | | | |", flush=True)
        elif not case.endswith(".fixed"):
            rows, firsts = [], 0
            for _ in range(runs):
                slow, fixed = record(tracer, case), record(tracer, f"{case}.fixed")
                window = slow["devices"][0]["window_ns"]
                top = (slow["findings"] or [{"fix": None, "saving_ns": 0}])[0]
                firsts += top["fix"] == case.split(".")[0]
                rows.append((window, window - top["saving_ns"], fixed["devices"][0]["window_ns"]))
            window, predicted, measured = (statistics.median(c) / 1e6 for c in zip(*rows))
            errors.append(100 * abs(predicted - measured) / window)
            figures = f"{window:.2f} | {predicted:.2f} | {measured:.2f} | {errors[-1]:.1f}"
            print(f"| {case} | {firsts} of {runs} | {figures} |", flush=True)
    print(f"median error {statistics.median(errors):.1f}%, worst {max(errors):.1f}%")


main()
