"""Runs a job's loop once for each fault named on the command line, and times its steps.

With JOB_TURN set, each rank leaves a file in that folder, and waits for one named `go`.
"""

import os
import time
from pathlib import Path

STEPS, WARM_UP = 40, 5


def wait_for_turn(rank):
    if folder := os.environ.get("JOB_TURN"):
        Path(folder, f"ready-{rank}").touch()
        while not Path(folder, "go").exists():
            time.sleep(0.05)


class Lap:
    def __init__(self, fault, rank):
        self.fault, self.rank, self.ends = fault, rank, []

    def step(self):
        self.ends.append(time.perf_counter())
        if len(self.ends) == STEPS and self.rank == 0:
            step_ms = 1000 * (self.ends[-1] - self.ends[WARM_UP - 1]) / (STEPS - WARM_UP)
            print(f"{self.fault} step_ms {step_ms:.4f}", flush=True)
