"""What sampling adds to a recording: interleaved runs with it and without.

PYTHONPATH=tests python3 tests/bench/sampling.py RUNS COMMAND...

Time is that of the program's iterations, and memory its peak, which GNU time reports.
"""

import statistics
import sys
import tempfile

from harness import GPUGAP, figure, report, run


def measure(rate: int, command: list[str]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        trace = f"{folder}/t"
        done = run(GPUGAP, "record", "-o", trace, f"--sample-rate={rate}", "--", *command)
        (device,) = report(trace, "--steady")["devices"]
    return device["window_ns"] / 1e6, figure(done, "peak_kb") / 1024


def main() -> None:
    # A child's peak starts at its parent's size, so the parent must be a small program.
    command = ["time", "-o", "/dev/stdout", "-f", "peak_kb %M", *sys.argv[2:]]
    pairs = [
        {rate: measure(rate, command) for rate in ((1000, 0) if turn % 2 else (0, 1000))}
        for turn in range(int(sys.argv[1]))
    ]
    low, middle, high = statistics.quantiles([100 * (p[1000][0] / p[0][0] - 1) for p in pairs])
    added = statistics.median(pair[1000][1] - pair[0][1] for pair in pairs)
    print(f"time added: median {middle:.1f}%, quartiles {low:.1f}% to {high:.1f}%")
    print(f"memory added: {added:.1f} MB")


main()
