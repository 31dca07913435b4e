"""Trains a small network whose whole step is a captured graph, and keeps the losses."""

import torch
from stopwatch import Stopwatch
from torch import nn

watch = Stopwatch(torch.cuda.synchronize)

torch.manual_seed(0)
model = nn.Sequential(
    nn.Linear(512, 1024), nn.ReLU(), nn.Linear(1024, 512), nn.ReLU(), nn.Linear(512, 16)
).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-2)
batches = torch.randn(64, 256, 512, device="cuda")
answers = batches[:, :, :16].sin()
batch, answer = batches[0].clone(), answers[0].clone()


def train():
    loss = nn.functional.mse_loss(model(batch), answer)
    loss.backward()
    optimizer.step()
    return loss.detach()


side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    for _ in range(3):
        train()
        optimizer.zero_grad()
torch.cuda.current_stream().wait_stream(side)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    loss = train()

losses = []
for step in range(1400):
    batch.copy_(batches[step % len(batches)])
    answer.copy_(answers[step % len(answers)])
    graph.replay()
    losses.append(loss.item())
    watch.step()
watch.stop()
print(f"loss {losses[-1]:.5f}")
