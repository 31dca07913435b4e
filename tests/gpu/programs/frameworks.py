"""Twenty launches and read-backs in the way named: jax, cupy, triton, numba, nccl or forked."""

import sys

if sys.argv[1] == "jax":
    import jax

    step = jax.jit(lambda x: x * 2 + 1)
    values = jax.numpy.zeros(1024)
    for _ in range(20):
        values = step(values)
        last = float(values[0])
elif sys.argv[1] == "cupy":
    import cupy

    values = cupy.zeros(1024)
    for _ in range(20):
        values += 1
        last = float(values[0])  # cupy reads back
elif sys.argv[1] == "triton":
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def add_one(pointer):
        where = pointer + tl.arange(0, 1024)
        tl.store(where, tl.load(where) + 1)

    values = torch.zeros(1024, device="cuda")
    for _ in range(20):
        add_one[(1,)](values)
        last = values[0].item()  # triton reads back
elif sys.argv[1] == "nccl":
    import torch
    import torch.distributed as dist

    dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
    values = torch.zeros(1024, device="cuda")
    for _ in range(20):
        values += 1
        dist.all_reduce(values)
        last = values[0].item()
    dist.destroy_process_group()
elif sys.argv[1] == "forked":
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    import torch

    def work():
        values = torch.zeros(1024, device="cuda")
        return [values.add_(1)[0].item() for _ in range(20)][-1]

    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        last = pool.submit(work).result()
else:
    import numpy

    numpy.row_stack = numpy.vstack  # numba-cuda still uses it, and NumPy 2.5 has dropped it
    from numba import cuda

    @cuda.jit
    def add_one(array):
        array[cuda.grid(1)] += 1

    values = cuda.to_device(numpy.zeros(1024))
    for _ in range(20):
        add_one[4, 256](values)
        last = values.copy_to_host()[0]  # numba reads back
print(last)
