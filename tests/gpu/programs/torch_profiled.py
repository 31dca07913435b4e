"""Short profiles of a loop with a slow loader, and one of a loop that ends before its profile does.

torch_profiled.py FOLDER
"""

import sys
import time

import torch
from torch.profiler import profile, schedule

matrix = torch.randn(4096, 4096, device="cuda")


def loop(name, steps, active, load_seconds):
    with profile(
        schedule=schedule(wait=1, warmup=1, active=active, repeat=1),
        on_trace_ready=lambda done: done.export_chrome_trace(f"{sys.argv[1]}/{name}.json"),
    ) as profiler:
        for _ in range(2 + steps):
            time.sleep(load_seconds)
            for _ in range(4):
                product = matrix @ matrix
            if load_seconds:
                product.sum().item()
            profiler.step()


for steps in (1, 2, 3):
    loop(f"loader-{steps}", steps, steps, 0.1)
loop("ends-early", 5, 10, 0)
