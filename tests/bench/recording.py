"""What recording costs, on a GPU: untraced, dormant, in a capture, the floor, gpugap and nsys.

PYTHONPATH=tests python3 tests/bench/recording.py [CASE...]

Several copies of a program under each tracer start together, and then have the GPU in turn.
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tracers import HEAD, YARDSTICKS, did_trace, prefix, ratios, slowdowns
from turns import Contestant

from corpus import ENVIRONMENT
from harness import PROGRAMS, gpu_program, run
from paused import start_capture

TRACERS = ["untraced", "dormant", "gpugap", "no-sites", "captured", *YARDSTICKS]
WAKING = 0.5  # seconds for each capture: a job that rests gives no records to wait for
# A turn's repeats, which take about a third of a second, and the command.
CASES: dict[str, tuple[int, list[object]]] = {
    "empty": (100_000, [gpu_program("launches"), "empty", 100_000]),
    "trivial": (100_000, [gpu_program("launches"), "trivial", 100_000]),
    "late": (25_000, [gpu_program("launches"), "late", 25_000]),
    "sort-reduce": (1000, ["env", "WORKLOAD_ROUNDS=1000", gpu_program("sort_turns")]),
    "pytorch": (300, [sys.executable, PROGRAMS / "torch_loop.py", "eager", 300]),
}


def time_case(name: str, copies: int, turns: int, scratch: Path) -> dict[str, list[float]]:
    """For each tracer, its copies' median turns, in microseconds a repeat."""
    repeats, command = CASES[name]
    tracers, contestants = TRACERS * copies, []
    with contextlib.ExitStack() as cleanup:
        for number, tracer in enumerate(tracers):
            folder = scratch / f"{name}-{number}"
            start = prefix(tracer, folder / "trace", scratch)
            contestants.append(Contestant([*start, *command], ENVIRONMENT, folder, -1))
            cleanup.callback(contestants[-1].kill)
        for contestant in contestants:
            contestant.wait_until_ready()
        jobs = [c for tracer, c in zip(tracers, contestants) if tracer == "captured"]
        captures = [start_capture(job.process, job.folder / "trace") for job in jobs]
        time.sleep(WAKING * len(jobs))
        seconds: dict[Contestant, list[float]] = {contestant: [] for contestant in contestants}
        for turn in range(turns):
            for contestant in contestants[::-1] if turn % 2 else contestants:
                seconds[contestant].append(contestant.take_turn())
        for contestant in contestants:
            contestant.dismiss()
        times: dict[str, list[float]] = {tracer: [] for tracer in TRACERS}
        for tracer, contestant in zip(tracers, contestants):
            done = contestant.outcome()
            assert done.returncode == 0 and did_trace(tracer, done.stderr), done
            times[tracer].append(1e6 * statistics.median(seconds[contestant]) / repeats)
        for capture in captures:
            _, errors = capture.communicate()
            assert capture.returncode == 0, errors
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE")
    parser.add_argument("--copies", type=int, default=3)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    print(run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout.strip())
    print(f"| Case, us | {' | '.join(TRACERS)} | {HEAD} |")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.cases:
            times = time_case(name, options.copies, options.turns, Path(scratch))
            cells = [
                f"{statistics.median(row):.4g} ({min(row):.4g} to {max(row):.4g})"
                for row in times.values()
            ]
            print(f"| {name} | {' | '.join(cells + ratios(slowdowns(times)))} |", flush=True)


if __name__ == "__main__":
    main()
