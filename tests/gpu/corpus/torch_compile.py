"""Trains a residual network on tabular data, under torch.compile."""

import torch
from stopwatch import Stopwatch
from torch import nn

watch = Stopwatch(torch.cuda.synchronize)


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.inner = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, values):
        return values + self.inner(values)


torch.manual_seed(0)
torch.set_float32_matmul_precision("high")
model = nn.Sequential(nn.Linear(64, 256), *(Block(256) for _ in range(8)), nn.Linear(256, 1)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
model = torch.compile(model)
rows = torch.randn(120, 256, 64, device="cuda")
targets = rows[..., :8].sum(-1, keepdim=True)

for batch, target in zip(rows, targets):
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(batch), target)
    loss.backward()
    optimizer.step()
    watch.step()
last = loss.item()
watch.stop()
print(f"loss {last:.5f}")
