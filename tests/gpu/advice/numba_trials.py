"""Trials of advice for Numba."""

import warnings

import numpy as np
from trials import host_work, main, start_clock, trial

np.row_stack = np.vstack  # numba-cuda still uses it, and NumPy 2.5 has dropped it
from numba import cuda  # noqa: E402

MILLION, THREADS = 1 << 20, 256


@cuda.jit
def add(values, amount):
    index = cuda.grid(1)
    if index < values.size:
        values[index] += amount


@cuda.jit
def add_three(values, first, second, third):
    index = cuda.grid(1)
    if index < values.size:
        values[index] = values[index] + first + second + third


@cuda.jit
def increment(source, target):
    index = cuda.grid(1)
    if index < source.size:
        target[index] = source[index] + 1


@cuda.jit
def iterate(values, first_row, rounds):
    row, column = first_row + cuda.blockIdx.x, cuda.threadIdx.x
    value = values[row, column]
    for _ in range(rounds):
        value = value * np.float32(0.5) + np.float32(1)
    values[row, column] += value


def over(kernel, values):
    return kernel[values.size // THREADS, THREADS]


def zeros(*shape):
    return cuda.to_device(np.zeros(shape, np.float32))


@trial
def numba_to_device(fixed):
    def run():
        host = np.zeros(MILLION, np.float32)
        values = cuda.to_device(host) if fixed else host
        for _ in range(15):
            over(add, values)(values, 1.0)
        return (values.copy_to_host() if fixed else host)[-1]

    return run


@trial
def numba_pinned_array(fixed):
    host = (cuda.pinned_array if fixed else np.empty)(4 * MILLION, np.float32)
    values = zeros(4 * MILLION)

    def run():
        host.fill(0)
        start_clock()
        for _ in range(8):
            values.copy_to_device(host)
            over(add, values)(values, 1.0)
            values.copy_to_host(host)
        return host[-1]

    return run


@trial
def numba_device_array_once(fixed):
    values, kept = zeros(MILLION), cuda.device_array(MILLION, np.float32)

    def run():
        for _ in range(60):
            spare = kept if fixed else cuda.device_array(MILLION, np.float32)
            over(increment, values)(values, spare)
            over(increment, values)(spare, values)
        return values.copy_to_host()[-1]

    return run


def busy_steps(values):
    """Steps with as much work for the host as for the GPU. A wait keeps them from overlapping."""
    for step in range(50):
        host_work(0.2)
        iterate[1, THREADS](values, 0, 100_000)
        yield step


@trial
def numba_no_synchronize(fixed):
    values = zeros(1, THREADS)

    def run():
        for _ in busy_steps(values):
            if not fixed:
                cuda.synchronize()
        return values.copy_to_host()[0, 0]

    return run


@trial
def numba_copy_to_host_less_often(fixed):
    values = zeros(1, THREADS)

    def run():
        for step in busy_steps(values):
            if not fixed or step % 25 == 24:
                last = values.copy_to_host()
        return last[0, 0]

    return run


@trial
def numba_one_kernel(fixed):
    values = zeros(4 * THREADS)

    def run():
        for _ in range(150):
            if fixed:
                over(add_three, values)(values, 1.0, 2.0, 3.0)
            else:
                for amount in (1.0, 2.0, 3.0):
                    over(add, values)(values, amount)
        return values.copy_to_host()[-1]

    return run


@trial
def numba_block_for_each_item(fixed):
    items = 100
    values = zeros(items, THREADS)

    def run():
        if fixed:
            iterate[items, THREADS](values, 0, 50_000)
        else:
            for item in range(items):
                iterate[1, THREADS](values, item, 50_000)
        return values.copy_to_host().mean()

    return run


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # about small grids and host arrays, which are meant
    main()
