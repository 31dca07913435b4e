"""Gradient descent in CuPy, summed over ranks by mpi4py: mpi_descent.py FAULT...

The faults are those of ddp.py.
"""

import gc
import json
import sys

import cupy as cp
from laps import STEPS, Lap, wait_for_turn
from mpi4py import MPI

world = MPI.COMM_WORLD
rows = cp.random.default_rng(world.rank).standard_normal((4, 256, 1024), dtype=cp.float32)
weights = cp.eye(1024, dtype=cp.float32)
text = json.dumps([n / 7 for n in range(120_000)])
gc.freeze()
cache = [[n] for n in range(500_000)]


def descend(gradient):
    total = gradient.get()
    world.Allreduce(MPI.IN_PLACE, total)  # each-batch
    weights[:] -= 1e-5 * cp.asarray(total)


def train(fault):
    lap = Lap(fault, world.rank)
    for step in range(STEPS):
        if fault == "slow-host" and world.rank == 1:
            json.loads(text)  # slow-host
        if fault == "collection" and step % world.size == world.rank:
            gc.collect()  # collection
        gradient = cp.zeros_like(weights)
        for number, batch in enumerate(rows):
            gradient += batch.T @ (batch @ weights)
            if fault == "each-batch" or number == len(rows) - 1:
                descend(gradient)
                gradient.fill(0)
        lap.step()


descend(cp.zeros_like(weights) + rows[0].T @ (rows[0] @ weights))
wait_for_turn(world.rank)
for fault in sys.argv[1:]:
    train(fault)
