"""Trials of advice for CuPy."""

import os
import shutil

import cupy as cp
import cupyx
import numpy as np
from trials import host_work, main, new_folder, start_clock, trial

MILLION = 1 << 20
SPIN = """
extern "C" __global__ void spin(float *values)
{
    for (long long start = clock64(); clock64() - start < 500000;) {}
    values[threadIdx.x] += 1;
}
"""


def random(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def busy_steps(values):
    """Steps with as much work for the host as for the GPU. A wait keeps them from overlapping."""
    kernel = cp.RawKernel(SPIN, "spin")
    for step in range(50):
        host_work(0.25)
        kernel((1,), (values.size,), (values,))
        yield step


def adding(count, each_step=lambda: None):
    values = cp.zeros(4 * MILLION, cp.float32)
    for _ in range(count):
        values = values + 1
        each_step()
    return float(values[-1])


@trial
def cupy_memory_pool(fixed):
    def without_pool():
        cp.cuda.set_allocator(None)
        try:
            return adding(20)
        finally:
            cp.cuda.set_allocator(cp.get_default_memory_pool().malloc)

    return (lambda: adding(20)) if fixed else without_pool


@trial
def cupy_free_all_blocks(fixed):
    if fixed:
        return lambda: adding(20)
    return lambda: adding(20, cp.get_default_memory_pool().free_all_blocks)


@trial
def cupy_out(fixed):
    def run():
        values = cp.zeros(4 * MILLION, cp.float32)
        for _ in range(20):
            values = cp.add(values, 1, out=values if fixed else None)
            cp.get_default_memory_pool().free_all_blocks()
        return float(values[-1])

    return run


@trial
def cupy_read_later(fixed):
    def run():
        values, total = cp.zeros(32, cp.float32), 0
        for _ in busy_steps(values):
            total = total + (values[0] if fixed else float(values[0]))
        return float(total)

    return run


@trial
def cupy_no_synchronize(fixed):
    def run():
        values = cp.zeros(32, cp.float32)
        for _ in busy_steps(values):
            if not fixed:
                cp.cuda.Device().synchronize()
        return float(values[0])

    return run


@trial
def cupy_empty_pinned(fixed):
    host = (cupyx.empty_pinned if fixed else np.empty)(4 * MILLION, np.float32)
    values = cp.empty(4 * MILLION, cp.float32)

    def run():
        host.fill(0)
        start_clock()
        for _ in range(8):
            values.set(host)
            cp.add(values, 1, out=values)
            values.get(out=host)
        return host[-1]

    return run


@trial
def cupy_asarray_once(fixed):
    table = cp.asarray(random(MILLION)) if fixed else random(MILLION)

    def run():
        total = cp.zeros(MILLION, cp.float32)
        for _ in range(40):
            total += cp.asarray(table)
        return float(total[-1])

    return run


def relax(values):
    return cp.sin(values) * 0.5 + cp.cos(values) * 0.25 + 0.125


@trial
def cupy_fuse(fixed):
    step, start = cp.fuse(relax) if fixed else relax, cp.asarray(random(1024))

    def run():
        values = start
        for _ in range(300):
            values = step(values)
        return values.get().mean()

    return run


@trial
def cupy_batch_dimension(fixed):
    items = cp.asarray(random(300, 256))

    def run():
        if fixed:
            return relax(items).get().mean()
        return cp.stack([relax(item) for item in items]).get().mean()

    return run


@trial
def cupy_begin_capture(fixed):
    stream = cp.cuda.Stream(non_blocking=True)

    def step():
        for _ in range(10):
            cp.add(values, 1, out=sums)
            cp.add(sums, 2, out=values)

    with stream:
        values, sums = cp.zeros(1024, cp.float32), cp.zeros(1024, cp.float32)
        step()
        if fixed:
            stream.begin_capture()
            try:
                step()
            finally:
                graph = stream.end_capture()

    def run():
        with stream:
            for _ in range(100):
                if fixed:
                    graph.launch(stream)
                else:
                    step()
            return float(values[0])

    return run


def cache(fixed):
    return {"CUPY_CACHE_DIR": new_folder(), "CUDA_CACHE_DISABLE": "1"}


@trial(process="cache", environment=cache)
def cupy_cache_dir(fixed):
    folder, values = os.environ["CUPY_CACHE_DIR"], cp.asarray(np.zeros(32, np.float32))

    def run():
        if not fixed:
            shutil.rmtree(folder)
            os.mkdir(folder)
        cp.clear_memo()  # the cache in memory, which a new process would lack
        start_clock()
        cp.RawKernel(SPIN, "spin")((1,), (values.size,), (values,))
        return values.get()[0]

    return run


if __name__ == "__main__":
    main()
