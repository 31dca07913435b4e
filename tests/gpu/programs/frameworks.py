"""Twenty launches and read-backs in the framework named: jax, cupy, triton or numba."""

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
