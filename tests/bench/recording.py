"""What recording costs, on a GPU: untraced, the floor, gpugap and nsys, interleaved.

PYTHONPATH=tests python3 tests/bench/recording.py [RUNS [CASE...]]
"""

import statistics
import sys
import tempfile
from pathlib import Path

from tracers import HEAD, YARDSTICKS, did_trace, prefix, ratios, slowdowns

from harness import PROGRAMS, WORKLOADS, figure, gpu_program, run

TRACERS = ["untraced", "gpugap", "no-sites", *YARDSTICKS]
CASES = {
    "empty": [gpu_program("launches"), "empty", 100_000],
    "trivial": [gpu_program("launches"), "trivial", 100_000],
    "sort-reduce": [WORKLOADS / "sort-reduce", "cached"],
    "pytorch": [sys.executable, PROGRAMS / "torch_loop.py", "eager", 1000],
}


def time_case(name: str, runs: int, scratch: Path) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {tracer: [] for tracer in TRACERS}
    for turn in range(runs):
        for place in range(len(TRACERS)):
            tracer = TRACERS[(place + turn) % len(TRACERS)]
            start = prefix(tracer, scratch / "trace", scratch)
            done = run(*start, *CASES[name], env={"WORKLOAD_ROUNDS": 1000})
            assert did_trace(tracer, done.stderr), done.stderr
            times[tracer].append(figure(done, "measure_ms"))
    return times


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 7
    print(run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout.strip())
    print(f"| Case, ms | {' | '.join(TRACERS)} | {HEAD} |")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or CASES:
            times = time_case(name, runs, Path(scratch))
            cells = [
                f"{statistics.median(row):.0f} ({min(row):.0f} to {max(row):.0f})"
                for row in times.values()
            ]
            print(f"| {name} | {' | '.join(cells + ratios(slowdowns(times)))} |", flush=True)


main()
