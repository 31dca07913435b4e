"""Trains a mixture of experts, in which each token goes to one expert of sixteen."""

import torch
from stopwatch import Stopwatch
from torch import nn

watch = Stopwatch(torch.cuda.synchronize)


class Mixture(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.router = nn.Linear(width, 16)
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
            for _ in range(16)
        )

    def forward(self, tokens):
        weights, choices = self.router(tokens).softmax(-1).max(-1)
        mixed = torch.zeros_like(tokens)
        for number, expert in enumerate(self.experts):
            (rows,) = torch.where(choices == number)
            if len(rows):
                mixed.index_add_(0, rows, expert(tokens[rows]) * weights[rows, None])
        return tokens + mixed


torch.manual_seed(0)
model = nn.Sequential(Mixture(512), nn.LayerNorm(512), Mixture(512), nn.Linear(512, 10)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
inputs = torch.randn(6, 8192, 512, device="cuda")
labels = torch.randint(10, (6, 8192), device="cuda")

for step in range(36):
    loss = nn.functional.cross_entropy(model(inputs[step % 6]), labels[step % 6])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    watch.step()
last = loss.item()
watch.stop()
print(f"loss {last:.5f}")
