"""Trains with an evaluation every tenth step and one at the end, on batches of varying length."""

import argparse
import random

import torch
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=60)
parser.add_argument("--tests", type=int, default=40)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--add", choices=["train", "evaluate", "upload"])
parser.add_argument("--no-graph", action="store_true")
options = parser.parse_args()
random.seed(options.seed)

model = nn.Sequential(nn.Linear(256, 512), nn.GELU(), nn.LayerNorm(512), nn.Linear(512, 16)).cuda()
optimizer = torch.optim.Adam(model.parameters())


def batch():
    rows = random.randrange(16, 4096)
    return torch.randn(rows, 256).cuda(), torch.randint(16, (rows,)).cuda()


@torch.no_grad()
def evaluate(batches):
    right = 0
    for _ in range(batches):
        inputs, labels = batch()
        scores = model(inputs)
        right += (scores.argmax(1) == labels).sum().item()
        if options.add == "evaluate":
            scores.sum().item()  # added: evaluate
    return right


for step in range(options.steps):
    inputs, labels = batch()
    if options.add == "upload":
        inputs += torch.randn(256).cuda()  # added: upload
    loss = nn.functional.cross_entropy(model(inputs), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if options.add == "train":
        loss.item()  # added: train
    if step % 10 == 9:
        evaluate(4)
evaluate(options.tests)

state = torch.randn(64, 256, device="cuda")


@torch.no_grad()
def relax():
    for _ in range(3):
        state.add_(model(state).repeat(1, 16).tanh(), alpha=0.01)


relax()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    relax()
for _ in range(4 * options.steps):
    relax() if options.no_graph else graph.replay()
    state.abs().max().item()
