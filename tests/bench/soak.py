"""A long recording, on a GPU: lost records, the collector's memory, and the wait for the trace.

PYTHONPATH=tests python3 tests/bench/soak.py [OPERATIONS [CASE...]]
"""

import subprocess
import sys
import tempfile
import time

from harness import GPUGAP, gpu_program, query, run

CASES = {"launches": ("empty", []), "nodes": ("graph", ["--graph-nodes"]), "graphs": ("graph", [])}


def resident_mb(line: str) -> list[float]:
    return [int(word) / 1024 for word in line.split()[1:]]


def main() -> None:
    count = sys.argv[1] if len(sys.argv) > 1 else "20000000"
    for name in sys.argv[2:] or CASES:
        mode, options = CASES[name]
        plain = resident_mb(run(gpu_program("launches"), mode, 10000).stdout.splitlines()[1])[-1]
        with tempfile.TemporaryDirectory() as folder:
            trace = f"{folder}/t"
            command = [
                GPUGAP,
                "record",
                "-o",
                trace,
                *options,
                gpu_program("launches"),
                mode,
                count,
            ]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as recorder:
                assert recorder.stdout
                took, memory = recorder.stdout.readline(), recorder.stdout.readline()
                ended = time.monotonic()
            wait = time.monotonic() - ended
            ((operations, untimed),) = query(
                trace, "SELECT count(*), sum(start_ns = 0 OR end_ns < start_ns) FROM operation"
            )
            ((lost,),) = query(trace, "SELECT total(records) FROM loss")
            added = " ".join(f"{size - plain:.0f}" for size in resident_mb(memory))
            print(
                f"{name}: {took.strip()}, {operations} operations, {untimed} untimed, {lost} lost"
            )
            print(f"  trace ready after {wait:.1f} s; MB added at each tenth: {added}", flush=True)


main()
