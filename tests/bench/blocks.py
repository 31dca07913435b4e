"""What gpugap.trace() costs a PyTorch process, and what stays: blocks.py [ROUNDS]

Each round runs one process with twenty short blocks and one with none, in turn. It needs a GPU and
the installed wheel.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

BLOCKS = 20


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1e3


def status(field: str) -> float:
    with open("/proc/self/status") as lines:
        return float(next(line.split()[1] for line in lines if line.startswith(field)))


def measure(has_blocks: bool) -> dict[str, float]:
    import torch

    import gpugap

    layer, batch = torch.nn.Linear(256, 256).cuda(), torch.ones(8, 256, device="cuda")

    def work(steps: int) -> None:
        with torch.no_grad():
            for _ in range(steps):
                layer(batch).relu()
        torch.cuda.synchronize()

    def state() -> dict[str, float]:
        return {
            "step (us)": statistics.median(milliseconds(lambda: work(1000)) for _ in range(15)),
            "memory (MB)": status("VmRSS") / 1024,
            "threads": status("Threads"),
            "GPU memory (MB)": -torch.cuda.mem_get_info()[0] / 2**20,
            "descriptors": len(os.listdir("/proc/self/fd")),
        }

    work(1000)
    before, times = state(), []
    for _ in range(BLOCKS * has_blocks):
        run = gpugap.trace()
        entering = milliseconds(run.__enter__)
        work(20)
        leaving = milliseconds(lambda run=run: run.__exit__(None, None, None))  # type: ignore[misc]
        checking = milliseconds(lambda run=run: run.check("count sync <= 1"))  # type: ignore[misc]
        times.append({"entering": entering, "leaving": leaving, "a check": checking})
    figures = {f"change in {name}": value - before[name] for name, value in state().items()}
    figures["step before (us)"] = before["step (us)"]
    for name in times[0] if times else []:
        figures[f"{name}, first (ms)"] = times[0][name]
        figures[f"{name}, later (ms)"] = statistics.median(later[name] for later in times[1:])
    return figures


def main() -> None:
    if sys.argv[1:] in (["blocks"], ["none"]):
        print(json.dumps(measure(sys.argv[1] == "blocks")))
        return
    runs: dict[str, list[dict[str, float]]] = {"blocks": [], "none": []}
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3):
        for kind, results in runs.items():
            results.append(json.loads(subprocess.check_output([sys.executable, __file__, kind])))
    for kind, results in runs.items():
        for name in results[0]:
            print(f"{kind:8}{name:28}", *(f"{result[name]:8.1f}" for result in results))


if __name__ == "__main__":
    main()
