"""Runs that give the comparison with a baseline much to do. Each function takes a size."""

import random

from made_up import MAIN, Run, Thread
from shapes import PERIOD, feed, letters, request


def add_step(run: Run, names: list[str], line: int = 10) -> None:
    """A request for each name, after all that the run has so far."""
    start = (run.calls[-1].end // PERIOD + 1) * PERIOD if run.calls else 0
    for n, name in enumerate(names):
        request(run, MAIN, start + n * PERIOD, name=name, line=line)


def periodic(count: int) -> Run:
    """An evaluation every tenth step."""
    run, layers = Run(), [f"layer_{letters(n)}" for n in range(16)]
    for step in range(count):
        add_step(run, [*layers, "backward", "update"])
        if step % 10 == 9:
            add_step(run, [*layers, "score"], line=20)
    return run


def varying_rounds(count: int) -> Run:
    run, chance = Run(), random.Random(1)
    for _ in range(count):
        add_step(run, ["assemble", "precondition"])
        add_step(run, ["solve"] * chance.randint(1, 9), line=20)
        add_step(run, ["advance", "measure"], line=30)
    return run


def bursts(count: int) -> Run:
    """By chance, ten steps in a row allocate and wait once more."""
    run, chance, left = Run(), random.Random(1), 0
    for now in range(0, count * PERIOD, PERIOD):
        request(run, MAIN, now)
        left = left - 1 if left else 10 * (chance.random() < 0.02)
        if left:
            run.call(MAIN, "cudaMalloc", now + 300, 20, 20)
            run.call(MAIN, "cudaDeviceSynchronize", now + 330, 5, 21)
    return run


def loops(count: int, steps: int, width: int = 2) -> Run:
    """One after another, each with kernels and lines of its own."""
    run = Run()
    for n in range(count):
        for _ in range(steps):
            add_step(run, [f"loop_{letters(n)}_{letters(k)}" for k in range(width)], 10 + 2 * n)
    run.kernels[1::2] = [
        second._replace(name=f"after_{first.name}")
        for first, second in zip(run.kernels[::2], run.kernels[1::2], strict=True)
    ]
    return run


def four_loops(count: int) -> Run:
    return loops(4, count)


def many_loops(count: int) -> Run:
    return loops(count, 25)


def wide_loops(count: int) -> Run:
    return loops(4, 10, width=count)


def like_sites(count: int) -> Run:
    """Ten steps, with the same calls around the same kernels on that many lines of one file."""
    run = Run()
    for _ in range(10):
        add_step(run, ["begin"], line=1)
        for n in range(count):
            add_step(run, ["kernel"], line=10 + 2 * n)
    return run


def kernel_names(count: int, own_lines: bool = False) -> Run:
    """Ten steps, each with that many kernels."""
    run = Run()
    for _ in range(10):
        for n in range(count):
            add_step(run, [f"kernel_{letters(n)}"], line=10 + 2 * n * own_lines)
    return run


def kernel_sites(count: int) -> Run:
    return kernel_names(count, own_lines=True)


def ranks(count: int) -> Run:
    """The others wait for the first in a collective."""
    run = feed([Thread(n, n) for n in range(1, count + 1)], steps=20)
    run.kernels[1::2] = [
        k._replace(name="ncclDevKernel_AllReduce", end=k.end + 35 * (k.device > 0))
        for k in run.kernels[1::2]
    ]
    return run


def earlier(run: Run) -> Run:
    """A baseline that the run fails: it does not allocate, and its lines lie one higher."""
    run.calls = [
        call._replace(api="cudaGetDevice", line=0)
        if call.api == "cudaMalloc"
        else call._replace(line=max(0, call.line - 1))
        for call in run.calls
    ]
    return run
