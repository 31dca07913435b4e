"""What a paused job pays before, in and after a capture, and the step that it is told. Needs a GPU.

PYTHONPATH=tests python3 tests/bench/dormant.py [MODE...]

Paused and untraced copies stay alive, and have the GPU in turn for a tenth of a second. Copies keep
paces of their own, so what stays after a capture is measured within each.
"""

import argparse
import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from harness import GPUGAP, gpugap
from paused import JAX_SETTINGS, long_job


class Copy:
    def __init__(self, mode: str, is_paused: bool) -> None:
        tracer = [GPUGAP, "record", "--paused", "--"] if is_paused else []
        self.process = subprocess.Popen(
            [*tracer, *long_job(mode)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            env=os.environ | JAX_SETTINGS,
        )
        self.tell("rest")

    def tell(self, order: str) -> None:
        print(order, file=self.process.stdin, flush=True)

    def line(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline()

    def take_turn(self) -> float:
        self.tell("time")
        return float(self.line())

    def capture(self, trace: Path) -> tuple[float, float]:
        """The step as traced, and as told, in microseconds."""
        self.tell("go")
        options = ["--duration", "500ms", "--format", "json", "-o", trace]
        result = json.loads(gpugap("capture", self.process.pid, *options).stdout)
        self.tell("rest")
        steps = result["devices"][0]["iterations"]
        span, count = steps["span_ns"] / 1e3, steps["count"]
        return span / count, (span - steps["tracing_ns"] / 1e3) / count


def paces(copies: list[Copy], turns: int) -> dict[Copy, float]:
    """Each copy's median step, in microseconds."""
    steps: dict[Copy, list[float]] = {copy: [] for copy in copies}
    for turn in range(turns):
        for copy in copies[::-1] if turn % 2 else copies:
            steps[copy].append(copy.take_turn())
    return {copy: median(steps[copy]) for copy in copies}


def spread(values: list[float], yardstick: float) -> str:
    return f"({min(values) / yardstick - 1:+.1%} to {max(values) / yardstick - 1:+.1%})"


def cell(values: list[float], yardstick: float) -> str:
    return f"{median(values) / yardstick - 1:+.1%} {spread(values, yardstick)}"


def measure(mode: str, copies: list[Copy], turns: int, folder: Path) -> str:
    plain, paused = copies[::2], copies[1::2]
    before = paces(copies, turns)
    traced, told = zip(*(c.capture(folder / f"{mode}-{i}.gpugap") for i, c in enumerate(paused)))
    after = paces(copies, turns)
    step = median(before[copy] for copy in plain)
    drift = median(after[copy] / before[copy] for copy in plain)
    cells = [
        f"{step:.0f} us {spread([before[copy] for copy in plain], step)}",
        cell([before[copy] for copy in paused], step),
        cell(list(traced), step),
        cell(list(told), step),
        cell([after[copy] / before[copy] for copy in paused], drift),
    ]
    return f"| {mode} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modes", nargs="*", default=["torch", "jax"])
    parser.add_argument("--copies", type=int, default=4)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to keep the captures")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as cleanup:
        groups = {
            mode: [Copy(mode, is_paused) for is_paused in [False, True] * options.copies]
            for mode in options.modes
        }
        copies = [copy for group in groups.values() for copy in group]
        for copy in copies:
            cleanup.enter_context(copy.process)
        if any(copy.line() != "ready\n" for copy in copies):
            raise SystemExit("a job did not start; run tests/gpu/test_capture.py to see why")
        print("| Job | Untraced step | Dormant | In a capture | Told | After, against dormant |")
        print("|---|--:|--:|--:|--:|--:|")
        for mode, group in groups.items():
            print(measure(mode, group, options.turns, options.keep or Path(scratch)), flush=True)
        for copy in copies:
            copy.process.terminate()


if __name__ == "__main__":
    main()
