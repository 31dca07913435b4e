"""A training loop with rare spikes, or one that hangs: spiky_job.py SECONDS spikes|host|kernel

It prints its loss exactly every 500 steps, which no spike changes.
"""

import gc
import sys
import tempfile
import threading
import time

import torch

seconds, trouble = float(sys.argv[1]), sys.argv[2]
torch.manual_seed(0)
layers = [m for _ in range(8) for m in (torch.nn.Linear(1024, 1024), torch.nn.GELU())]
model = torch.nn.Sequential(*layers).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
batches = torch.randn(64, 2048, 1024, device="cuda")
history = [[number] for number in range(3_000_000)]
state = {"table": torch.zeros(64 << 20)}
large = torch.randn(16384, 16384, device="cuda")
gc.collect()


def collect():
    gc.collect()  # the collection


def checkpoint():
    with tempfile.TemporaryFile() as file:
        torch.save(state, file)  # the checkpoint


def evaluate():
    (large @ large @ large).sum().item()  # the evaluation


def deadlock():
    threading.Event().wait(25)  # the deadlock


def stuck_kernel():
    torch.cuda._sleep(25 * 1_900_000_000)
    torch.cuda.synchronize()  # the stuck kernel


evaluate()
troubles = {"spikes": [collect, checkpoint, evaluate], "host": [deadlock], "kernel": [stuck_kernel]}
due = [(seconds * (i + 1) / 4, act) for i, act in enumerate(troubles[trouble])]
start, step = time.monotonic(), 0
while (now := time.monotonic() - start) < seconds:
    batch = batches[step % len(batches)]
    loss = (model(batch) - batch).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    value = loss.item()
    if step % 500 == 0:
        print(step, value.hex(), flush=True)
    if due and now >= due[0][0]:
        due.pop(0)[1]()
    step += 1
