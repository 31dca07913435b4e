"""32 workers that set the pace, in blocks with and without the sampling of them: many.py BLOCKS.

That sampling is a thread of gpugap, this program's parent, so stopping gpugap stops only that.
"""

import multiprocessing
import os
import signal
import statistics
import sys
import time
from pathlib import Path

from stage import grind, make_model

WORKERS, ROUNDS, BLOCK = 32, 200, 0.25


def produce(done, place, items):
    while True:
        grind(10_000)
        done[place] += 1
        if (done[place] + place * ROUNDS // WORKERS) % ROUNDS == 0:
            items.put(0)


def private_kilobytes(pid):
    rows = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(row.split()[1]) for row in rows if row.startswith("Private"))


def main():
    context = multiprocessing.get_context("fork")
    done, items = context.RawArray("q", WORKERS), context.Queue()
    model = make_model()
    workers = [
        context.Process(target=produce, args=(done, place, items), daemon=True)
        for place in range(WORKERS)
    ]
    for worker in workers:
        worker.start()
    is_traced, rates, sampled = "CUDA_INJECTION64_PATH" in os.environ, [], 0
    for block in range(int(sys.argv[1]) + 4):
        if is_traced:
            os.kill(os.getppid(), signal.SIGSTOP if block % 2 else signal.SIGCONT)
        start, before = time.perf_counter(), sum(done)
        while time.perf_counter() - start < BLOCK:
            items.get()
            model(None)
        sampled += 0 if block % 2 else time.perf_counter() - start
        rates.append((sum(done) - before) / (time.perf_counter() - start))
    os.kill(os.getppid(), signal.SIGCONT)
    costs = [100 * (off / on - 1) for on, off in zip(rates[4::2], rates[5::2], strict=True)]
    error = statistics.stdev(costs) / len(costs) ** 0.5
    print(f"added {statistics.mean(costs):.2f}% give or take {error:.2f}")
    for task in Path(f"/proc/{os.getppid()}/task").iterdir():
        if (task / "comm").read_text() == "gpugap-workers\n":
            used = int((task / "schedstat").read_text().split()[0]) / 1e9 / sampled
            print(f"sampler {100 * used:.1f}% of one of {len(os.sched_getaffinity(0))} CPUs")
    print(f"private {statistics.median(private_kilobytes(w.pid) for w in workers):.0f} kB a worker")


main()
