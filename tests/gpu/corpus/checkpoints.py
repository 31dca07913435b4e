"""Trains an autoencoder in plain PyTorch, and saves it every twentieth step."""

import tempfile

import torch
from stopwatch import Stopwatch
from torch import nn

watch = Stopwatch(torch.cuda.synchronize)

torch.manual_seed(0)
widths = [2048, 2048, 1024, 256, 1024, 2048, 2048]
layers = [part for a, b in zip(widths, widths[1:]) for part in (nn.Linear(a, b), nn.GELU())]
model = nn.Sequential(*layers[:-1]).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)
data = torch.randn(10, 2048, 2048, device="cuda")

with tempfile.TemporaryDirectory() as folder:
    for step in range(110):
        batch = data[step % len(data)]
        loss = nn.functional.mse_loss(model(batch), batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 20 == 10:
            torch.save(model.state_dict(), f"{folder}/step{step}.pt")
        watch.step()
    last = loss.item()
    watch.stop()
print(f"loss {last:.5f}")
