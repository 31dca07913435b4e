"""What recording costs, on a GPU: untraced, gpugap and nsys, interleaved.

PYTHONPATH=tests python3 tests/bench/recording.py [RUNS [CASE...]]
"""

import statistics
import sys
import tempfile

from harness import GPUGAP, NSYS_OPTIONS, PROGRAMS, WORKLOADS, figure, find_nsys, gpu_program, run

CASES = {
    "empty": [gpu_program("launches"), "empty", 100_000],
    "trivial": [gpu_program("launches"), "trivial", 100_000],
    "sort-reduce": [WORKLOADS / "sort-reduce", "cached"],
    "pytorch": [sys.executable, PROGRAMS / "torch_loop.py", "eager", 1000],
}


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 7
    print(run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout.strip())
    print(
        "| case | untraced, ms | gpugap | no call sites | nsys | added / nsys's | no call sites |"
    )
    with tempfile.TemporaryDirectory() as folder:
        record = [GPUGAP, "record", "--force", "-o", f"{folder}/t"]
        nsys = [find_nsys(), *NSYS_OPTIONS, f"{folder}/n"]
        tracers = [[], record, [*record, "--no-call-sites"], nsys]
        for name in sys.argv[2:] or CASES:
            times: list[list[float]] = [[] for _ in tracers]
            for turn in range(runs):
                for place in range(len(tracers)):
                    which = (place + turn) % len(tracers)
                    done = run(*tracers[which], *CASES[name], env={"WORKLOAD_ROUNDS": 1000})
                    times[which].append(figure(done, "measure_ms"))
            plain, sites, bare, theirs = medians = [statistics.median(row) for row in times]
            ratios = [(ours - plain) / (theirs - plain) for ours in (sites, bare)]
            cells = [f"{time:.0f}" for time in medians] + [f"{ratio:.2f}" for ratio in ratios]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            print([[round(time) for time in row] for row in times], file=sys.stderr, flush=True)


main()
