"""Two pipelines of two stages, whose like stages sum their results. Rank 3 is slow."""

import json
import os

import torch
import torch.distributed as dist
from laps import STEPS, wait_for_turn

rank = int(os.environ["RANK"])
os.environ["NCCL_HOSTID"] = f"rank{rank}"  # so that NCCL lets the ranks share a GPU
dist.init_process_group("nccl")
like_stages = [dist.new_group([0, 2]), dist.new_group([1, 3])][rank % 2]
values, weights = torch.randn(2, 256, 256, device="cuda")
text = json.dumps([n / 7 for n in range(200_000)])


def step():
    if rank == 3:
        json.loads(text)  # slow-host
    if rank % 2 == 0:
        dist.send((values @ weights).tanh(), rank + 1)
        dist.recv(values, rank + 1)
    else:
        dist.recv(values, rank - 1)
        dist.send((values @ weights).tanh(), rank - 1)
    total = values.sum(0)
    dist.all_reduce(total, group=like_stages)
    return total[0].item()


step()
wait_for_turn(rank)
for _ in range(STEPS):
    step()
dist.destroy_process_group()
