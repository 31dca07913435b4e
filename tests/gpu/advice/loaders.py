"""Trials of advice for DataLoader, and for Python's threads, collector and event loop."""

import asyncio
import gc
import sys
import threading

import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, get_worker_info
from torch_parts import DEVICE, gpu_work, random, zero
from trials import host_work, main, stop_clock, trial


class Samples(Dataset):
    def __init__(self, count, milliseconds):
        self.count, self.milliseconds = count, milliseconds

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        host_work(self.milliseconds)
        return torch.full((64,), float(index))


class Stream(IterableDataset):
    def __iter__(self):
        worker, samples = get_worker_info(), Samples(64, 1)
        first, stride = (worker.id, worker.num_workers) if worker else (0, 1)
        return (samples[index] for index in range(first, len(samples), stride))


def epoch(loader):
    def run():
        total = zero()
        for batch in loader:
            total += batch.to(DEVICE).sum()
            gpu_work()
        return total.item()

    return run


def workers(count):
    return {"num_workers": count, "persistent_workers": count > 0}


@trial
def loader_num_workers(fixed):
    return epoch(DataLoader(Samples(64, 1), 4, **workers(4 if fixed else 0)))


@trial
def loader_more_workers(fixed):
    return epoch(DataLoader(Samples(64, 1), 4, **workers(4 if fixed else 1)))


@trial
def loader_get_worker_info(fixed):
    return epoch(DataLoader(Stream(), 4, **workers(4 if fixed else 0)))


@trial
def loader_persistent_workers(fixed):
    return epoch(DataLoader(Samples(32, 0), 4, num_workers=2, persistent_workers=fixed))


@trial
def loader_pin_memory(fixed):
    batches = [random(1 << 20, device="cpu")] * 40
    loader = DataLoader(batches, batch_size=None, pin_memory=fixed)

    def run():
        total = zero()
        for batch in loader:
            total += batch.to(DEVICE, non_blocking=fixed).sum()
            host_work(2)  # the step's own Python, which a blocking upload keeps from overlapping
            gpu_work(4096)
        return total.item()

    return run


def counting(count, each_step):
    total = zero()
    for step in range(count):
        each_step(step)
        total += 1
    return total.item()


@trial
def python_gc_freeze(fixed):
    def run():
        if fixed:
            gc.freeze()
        result = counting(1, lambda _: gc.collect())
        stop_clock()
        gc.unfreeze()
        return result

    return run


@trial
def python_gc_disable(fixed):
    def run():
        kept = []
        if fixed:
            gc.disable()
        result = counting(20, lambda _: kept.append([[n] for n in range(5000)]))
        if fixed:
            gc.collect(0)
        stop_clock()
        gc.enable()
        return result

    return run


@trial
def python_switch_interval(fixed):
    def run():
        usual, done = sys.getswitchinterval(), threading.Event()

        def compute():
            while not done.is_set():
                host_work(0.1)

        if fixed:
            sys.setswitchinterval(1e-4)
        thread = threading.Thread(target=compute, daemon=True)
        thread.start()
        try:
            return [counting(1, lambda _: None) for _ in range(4)]
        finally:
            done.set()
            thread.join()
            sys.setswitchinterval(usual)

    return run


@trial
def python_asyncio_create_task(fixed):
    async def fetch(number):
        await asyncio.sleep(0.003)
        return number

    def step(number):
        gpu_work(4096)
        return (zero() + number).item()

    async def one_by_one():
        return [step(await fetch(number)) for number in range(10)]

    async def ahead():
        results, task = [], asyncio.create_task(fetch(0))
        for following in range(1, 11):
            number = await task
            task = asyncio.create_task(fetch(following))
            results.append(await asyncio.to_thread(step, number))
        task.cancel()
        return results

    return lambda: asyncio.run(ahead() if fixed else one_by_one())


if __name__ == "__main__":
    main()
