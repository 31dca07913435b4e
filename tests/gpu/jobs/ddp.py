"""DistributedDataParallel on four batches a step: ddp.py nccl|gloo FAULT...

The faults are slow-host, collection and each-batch. Any other word, such as none, runs it mended.
"""

import contextlib
import gc
import json
import os
import sys

import torch
import torch.distributed as dist
from laps import STEPS, Lap, wait_for_turn
from torch import nn

rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
os.environ["NCCL_HOSTID"] = f"rank{rank}"  # so that NCCL lets the ranks share a GPU
dist.init_process_group(sys.argv[1])
torch.manual_seed(0)
layers = nn.Sequential(nn.Linear(512, 1024), nn.ReLU(), nn.Linear(1024, 512)).cuda()
model = nn.parallel.DistributedDataParallel(layers)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
batches = torch.randn(4, 256, 512, device="cuda")
text = json.dumps([n / 7 for n in range(120_000)])
gc.freeze()
cache = [[n] for n in range(500_000)]


def train(fault):
    lap = Lap(fault, rank)
    for step in range(STEPS):
        if fault == "slow-host" and rank == 1:
            json.loads(text)  # slow-host
        if fault == "collection" and step % size == rank:
            gc.collect()  # collection
        for number, batch in enumerate(batches):
            reduces = fault == "each-batch" or number == len(batches) - 1
            with contextlib.nullcontext() if reduces else model.no_sync():
                loss = nn.functional.mse_loss(model(batch), batch)
                loss.backward()  # each-batch
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        lap.step()


model(batches[0]).sum().backward()
optimizer.step()
torch.cuda.synchronize()
wait_for_turn(rank)
for fault in sys.argv[2:]:
    train(fault)
dist.destroy_process_group()
