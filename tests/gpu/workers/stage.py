"""What these programs share: a model on the GPU, their turn there, and a clock.

With PLANTED_DOUBLE naming the CUPTI test double, that stands in for the GPU.
"""

import ctypes
import fcntl
import os
import sys
import time

DOUBLE = os.environ.get("PLANTED_DOUBLE")
if not DOUBLE:
    import torch


def take_turn():
    """Programs start together, and have the machine one at a time."""
    if "WORKERS_TURNS" in os.environ:
        fcntl.lockf(os.open(os.environ["WORKERS_TURNS"], os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)


def make_model():
    """Returns a function that takes a batch of 64 by 1,024, or None, and waits for its answer."""
    if "CUDA_INJECTION64_PATH" in os.environ:
        take_turn()
    if DOUBLE:
        double = ctypes.CDLL(DOUBLE)
        double.fake_init()

        def model(_batch):
            for _ in range(4):
                double.fake_launch(500)
            double.fake_sync()
    else:
        layers = [torch.nn.Linear(1024, 1024) for _ in range(4)]
        network = torch.nn.Sequential(*layers).cuda().requires_grad_(False)
        blank = torch.zeros(64, 1024)

        def model(batch):
            rows = (blank if batch is None else batch).cuda().repeat(128, 1)
            return network(rows).sum().item()

    model(None)
    take_turn()
    return model


def variants():
    """Whether each run is of the mended program."""
    return {"slow": [False], "mended": [True], "both": [False, True]}[sys.argv[2]]


def tell(mended, seconds, steps):
    print(f"{'mended' if mended else 'slow'}_ms {1000 * seconds / steps:.4f}", flush=True)


def grind(rounds):
    total = 0
    for number in range(rounds):
        total += number * number % 7
    return total


class Stopwatch:
    """Times all steps but the first ten."""

    def __init__(self, mended):
        self.mended, self.times = mended, []

    def step(self):
        self.times.append(time.perf_counter())

    def stop(self):
        tell(self.mended, self.times[-1] - self.times[9], len(self.times) - 10)
