"""Trains a small transformer on four batches a step, and evaluates it every tenth step."""

import torch
from stopwatch import Stopwatch
from torch import nn

watch = Stopwatch(torch.cuda.synchronize)

torch.manual_seed(0)
layer = nn.TransformerEncoderLayer(384, 6, 1536, dropout=0, batch_first=True)
model = nn.Sequential(
    nn.Embedding(2000, 384), nn.TransformerEncoder(layer, 3), nn.Linear(384, 2000)
).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
text = torch.randint(2000, (100_000,))


def batch_loss():
    starts = torch.randint(len(text) - 129, (24, 1))
    tokens = text[starts + torch.arange(129)].to("cuda")
    return nn.functional.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())


@torch.no_grad()
def evaluate():
    model.eval()
    losses = [batch_loss() for _ in range(12)]
    model.train()
    return torch.stack(losses).mean().item()


for step in range(40):
    total = 0
    for _ in range(4):
        loss = batch_loss() / 4
        loss.backward()
        total += loss.item()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    if step % 10 == 9:
        print(f"step {step}: train {total:.4f}, validation {evaluate():.4f}")
    watch.step()
watch.stop()
print(f"loss {total:.5f}")
