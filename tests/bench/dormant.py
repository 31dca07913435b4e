"""What a paused job pays before its first capture, and between captures. Needs a GPU.

PYTHONPATH=tests python3 tests/bench/dormant.py [MODE...]

Several copies of each variant stay alive, and have the GPU in turn for a tenth of a second.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import GPUGAP, gpugap
from paused import JAX_SETTINGS, long_job

VARIANTS = ["untraced", "dormant", "captured"]


class Copy:
    def __init__(self, mode: str, variant: str) -> None:
        self.mode, self.variant = mode, variant
        self.steps: list[float] = []
        tracer = [] if variant == "untraced" else [GPUGAP, "record", "--paused", "--"]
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

    def prepare(self, scratch: Path) -> None:
        if self.line() != "ready\n":
            raise SystemExit(f"the {self.variant} job '{self.mode}' did not start")
        if self.variant == "captured":
            self.tell("go")
            pid = self.process.pid
            gpugap("capture", pid, "--duration", "500ms", "-o", scratch / f"{pid}.gpugap")
            self.tell("rest")

    def take_turn(self) -> None:
        self.tell("time")
        self.steps.append(float(self.line()))


def describe(copies: list[Copy]) -> str:
    """Each copy's median step: their median and range, against the untraced copies' median."""
    paces = {
        variant: [statistics.median(c.steps) for c in copies if c.variant == variant]
        for variant in VARIANTS
    }
    untraced = statistics.median(paces["untraced"])
    cells = []
    for variant in VARIANTS:
        shares = [pace / untraced - 1 for pace in paces[variant]]
        middle = (
            f"{untraced:.1f} us" if variant == "untraced" else f"{statistics.median(shares):+.1%}"
        )
        cells.append(f"{middle} ({min(shares):+.1%} to {max(shares):+.1%})")
    return f"| {copies[0].mode} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modes", nargs="*", default=["torch", "jax", "launches"])
    parser.add_argument("--copies", type=int, default=3)
    parser.add_argument("--turns", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as cleanup:
        groups = [[Copy(mode, v) for v in VARIANTS * options.copies] for mode in options.modes]
        copies = [copy for group in groups for copy in group]
        for copy in copies:
            cleanup.enter_context(copy.process)
        with ThreadPoolExecutor(len(copies)) as pool:
            list(pool.map(lambda copy: copy.prepare(Path(scratch)), copies))
        print("| Job | Untraced step | Dormant | After a capture |\n|---|--:|--:|--:|")
        for group in groups:
            for turn in range(options.turns):
                for copy in group[::-1] if turn % 2 else group:
                    copy.take_turn()
            print(describe(group), flush=True)
        for copy in copies:
            copy.process.terminate()


if __name__ == "__main__":
    main()
